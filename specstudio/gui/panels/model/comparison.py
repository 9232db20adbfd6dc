"""What the tabs of the Model panel show: a model, perhaps beside another, and the names of its axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from specstudio.engine.arrays import Floats
from specstudio.engine.label_text import label_title, usual_unit, with_unit
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.spectra.sightline import Sightline
from specstudio.engine.spectra.spectrum import Frame, SpectrumInfo
from specstudio.gui.plots import LineNames
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.choice import Choice
from specstudio.project.psm.inspection import ErrorSummary, InspectedModel

MODEL_COLOURS = (Colour.BLUE, Colour.ORANGE)
"""Of the model, and of the one it is compared with."""
NO_ERRORS = "This model came from a file. Test it on labelled spectra to see its errors."


def unit_of(model: SpectralModel, label: int) -> str:
    return model.units[label] or usual_unit(model.labels[label])


def label_axis(model: SpectralModel, label: int) -> str:
    return with_unit(label_title(model.labels[label]), unit_of(model, label))


def short_title(name: str) -> str:
    """For a crowded axis: "Mg" for [Mg/H]."""
    title = label_title(name)
    return title[1:-3] if title.endswith("/H]") else title


def wavelength_axis(model: SpectralModel) -> str:
    return f"Wavelength (Å, {model.info.medium})" if model.info.medium else "Wavelength (Å)"


def names_for(model: SpectralModel, labels: Floats, flux: Floats | None = None) -> LineNames:
    """Of the lines of a star with these labels, on the model's grid."""
    return names_at_rest(model.info, dict(zip(model.labels, labels.tolist(), strict=True)), model.wave, flux)


def names_at_rest(
    info: SpectrumInfo, labels: Mapping[str, object], wave: Floats, flux: Floats | None
) -> LineNames:
    return LineNames(Sightline.of(replace(info, frame=Frame.REST), labels), wave, flux)


def offer_labels(choice: Choice, model: SpectralModel, preferred: int = 0) -> None:
    """The choice's value is the label's place in the model."""
    titles = [label_title(name) for name in model.labels]
    if len(set(titles)) < len(titles):
        titles = list(model.labels)
    choice.set_options({title: index for index, title in enumerate(titles)}, min(preferred, len(titles) - 1))


@dataclass(frozen=True, eq=False)
class Comparison:
    models: Sequence[InspectedModel]
    """The model, then any that it is compared with."""

    @property
    def model(self) -> SpectralModel:
        return self.models[0].model

    @property
    def errors(self) -> ErrorSummary | None:
        return self.models[0].errors

    def coloured(self) -> list[tuple[InspectedModel, Colour]]:
        return list(zip(self.models, MODEL_COLOURS, strict=False))

    def with_errors(self) -> list[tuple[InspectedModel, ErrorSummary, Colour]]:
        return [
            (shown, shown.errors, colour) for shown, colour in self.coloured() if shown.errors is not None
        ]

    def legend_name(self, shown: InspectedModel) -> str:
        """Says where the errors come from if that is not the same for both models."""
        sources = {errors.source for _, errors, _ in self.with_errors()}
        return f"{shown.name} ({shown.errors.source})" if len(sources) > 1 and shown.errors else shown.name
