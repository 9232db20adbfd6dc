"""One star's fit, with what is needed to judge it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from specstudio.engine.psm.fit_settings import VELOCITY, ErrorUse
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.regrid import relative_width
from specstudio.engine.psm.results import StarFit
from specstudio.engine.psm.star_result import Watch
from specstudio.engine.spectra.sightline import Sightline
from specstudio.engine.spectra.spectrum import Frame
from specstudio.engine.table import DataTable
from specstudio.project.batch import Item
from specstudio.project.psm import fitting
from specstudio.project.psm.fit_work import FitWork
from specstudio.project.psm.library import with_names
from specstudio.project.store import Project


@dataclass(frozen=True, eq=False)
class FittedStar:
    model: str
    fit: StarFit
    known: dict[str, float]
    """What the project's labels say of the fit's parameters."""
    trained_on: bool
    doubtful: bool
    """Whether the model left this star out, because its spectrum and its labels disagree."""
    counts_model_error: bool
    """Whether the sigma of chi-square and of the pulls holds the model's error, or the noise alone."""
    sight: Sightline
    """Where the fit puts the lines on the axis of its curves."""


def fit_one_star(
    project: Project, work: FitWork, setup: fitting.FitSetup, row: DataTable, watch: Watch | None = None
) -> FittedStar:
    """The star of a row of the catalogue, with any other visits that `setup` joins to it."""
    visits = fitting.items_of(project, fitting.visits_of(project, setup, row))
    name, fit = work.fit_one(visits, watch)
    model, known = work.models[name], fitting.known_labels(row, fit.names)
    # A label's velocity is barycentric, and a fit's is in the frame of its first spectrum.
    if len(visits) > 1 or visits[0].spectrum.info.frame != Frame.BARYCENTRIC:
        known.pop(VELOCITY, None)
    seen = bool(model.was_trained_on(with_names(row, model.labels))[0])
    weighted = work.settings.error_use(model) == ErrorUse.WEIGHT
    doubtful = model.trial is not None and row["name"][0] in model.trial.names[model.trial.left_out]
    return FittedStar(name, fit, known, seen, doubtful, weighted, _sightline(model, fit, visits))


def _sightline(model: SpectralModel, fit: StarFit, visits: Sequence[Item]) -> Sightline:
    """As the fit took things: an unknown medium is the model's, and the coarser resolution holds."""
    spectrum, fitted = visits[0].spectrum, dict(zip(fit.names, fit.values.tolist(), strict=True))
    coarser = spectrum if relative_width(spectrum, model.wave, model.info) > 1 else model
    info = replace(
        spectrum.info, medium=spectrum.info.medium or model.info.medium, resolution=coarser.info.resolution
    )
    shift = fitted.pop(VELOCITY, 0.0)
    sight = Sightline.of(info, visits[0].labels | fitted, shift if info.medium else None)
    return replace(sight, remark=sight.remark or ("(in its first spectrum)" if visits[1:] else "(fitted)"))
