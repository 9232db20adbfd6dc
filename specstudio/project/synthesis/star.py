"""A model for one star, and the star's abundances from it."""

from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.label_text import label_title
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ranges import Intervals, inside, parse_intervals
from specstudio.engine.ratios.flags import RatioFlag
from specstudio.engine.ratios.measure import ThermometerSettings
from specstudio.engine.settings import About, Settings
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.noise import estimate_noise
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.rest import rest_shift
from specstudio.engine.spectra.sampling import pixel_size
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Medium, Spectrum
from specstudio.engine.synthesis import for_a_star
from specstudio.engine.synthesis.refining import RefineSettings
from specstudio.engine.table import DataTable
from specstudio.io.relations.native import WIDE_SET, shipped_relations
from specstudio.io.synthesis.processes import Patience
from specstudio.io.templates import shipped_templates
from specstudio.project.batch import Item
from specstudio.project.catalogue import rows_for
from specstudio.project.sources import spectra_of
from specstudio.project.store import Project
from specstudio.project.synthesis.codes import CodeSettings, built_in, line_list, missing_code
from specstudio.project.synthesis.in_project import SynthesisSetup
from specstudio.project.synthesis.running import StackSettings
from specstudio.project.thermometer.rows import ThermometerWork

TARGET_ERROR = 1e-3
"""A tenth of what computed spectra differ from real ones."""
BASE_POINTS, POINTS_PER_LABEL = 18, 8
"""The most spectra: 90 for four parameters and five elements."""
_HELP = "A first estimate. If it is left empty, the thermometer gives it."
_GUESS = "measured"


@dataclass(frozen=True)
class StarSettings(Settings):
    """What is None is taken from the star."""

    teff: Annotated[float | None, About("Teff", _HELP, "K", 2000, 50_000, unset=_GUESS)] = None
    logg: Annotated[float | None, About("log g", _HELP, "", -1, 6, unset=_GUESS)] = None
    feh: Annotated[float | None, About("[Fe/H]", _HELP, "", -6, 1.5, unset=_GUESS)] = None
    resolving_power: Annotated[
        float | None, About("Resolving power", "The spectrum's.", low=100, high=1e6, unset="from the file")
    ] = None
    wavelengths: Annotated[
        str | None,
        About("Wavelengths", "At rest and in air, such as 6100-6250, 6400-6450.", "Å", unset="the best"),
    ] = None


@dataclass(frozen=True, eq=False)
class Proposal:
    star: int
    """The spectrum's id."""
    setup: SynthesisSetup
    """Without any element."""
    elements: DataTable
    description: str
    doubt: str

    def with_elements(self, symbols: Iterable[str]) -> SynthesisSetup:
        ranges = _as_text({f"{symbol.lower()}_fe": for_a_star.ELEMENT_RANGE for symbol in symbols})
        text = ", ".join(filter(None, (self.setup.label_ranges, ranges)))
        refining = RefineSettings(TARGET_ERROR, BASE_POINTS + POINTS_PER_LABEL * text.count("="))
        return replace(self.setup, label_ranges=text, refining=refining)


def propose(
    project: Project, star: int, settings: StarSettings, code: CodeSettings, progress: Progress = SILENT
) -> Proposal:
    if missing := missing_code(replace(code, command=None)):
        why = "Choosing the elements takes the built-in code. Any labels runs your command without it. "
        raise InputError(f"{why if code.command else ''}{missing}")
    row = rows_for(project, np.array([star]))
    spectrum = _at_rest(observed := next(spectra_of(project, row)))
    resolution = (
        Resolution(settings.resolving_power) if settings.resolving_power else spectrum.info.resolution
    )
    if resolution is None:
        raise InputError("The file does not state the spectrum's resolution. Type its resolving power.")
    progress.report(0.1, "Estimating Teff, log g and [Fe/H]")
    estimate, errors, doubt = _estimate(
        replace(observed, info=replace(observed.info, resolution=resolution)), settings
    )
    ranges = parse_intervals(settings.wavelengths or ()) or for_a_star.choose_wavelengths(
        spectrum, line_list(code), resolution, estimate["teff"]
    )
    ends = np.clip(np.ravel(ranges), spectrum.wave[0], spectrum.wave[-1])
    # The sharpest that it is anywhere: a fit can broaden a model, but not sharpen it.
    power = round(float(np.max(ends / resolution.fwhm_at(ends))), -1)
    stack = StackSettings(fwhm=resolution.fwhm) if resolution.fwhm else StackSettings(power)
    coverage, noise = stack.coverage(ranges), _noise(spectrum, ranges, resolution)

    progress.report(0.3, "Finding the elements that show")
    with closing(built_in(code, coverage.padded, progress.part(0.3, 0.4))) as sme:
        box = for_a_star.label_ranges(estimate, errors, sme.atmospheres)
        middle = {name: sum(ends) / 2 for name, ends in box.items()}
        lines = sme.line_depths(middle, Patience(code.time_limit, lambda: progress.report(0.5)))
    elements = for_a_star.measurable_elements(lines.take(inside(lines["wave"], ranges)), resolution, noise)
    wavelengths = ", ".join(f"{blue:g}-{red:g}" for blue, red in coverage.ranges)
    guess = "Teff {teff:.0f} K, log g {logg:.2f}, [Fe/H] {feh:+.2f}".format(**estimate)
    setup = SynthesisSetup(wavelengths, stack, _as_text(box))
    lacking = "" if len(elements) else " No element but iron has clean lines there."
    return Proposal(star, setup, elements, f"Around {guess}. {coverage}.{lacking}", doubt)


def _as_text(box: dict[str, tuple[float, float]]) -> str:
    return ", ".join(f"{name}={low:g}:{high:g}" for name, (low, high) in box.items())


def _at_rest(spectrum: Spectrum) -> Spectrum:
    """And in air, well enough to choose ranges by. Where no template reaches, it stays where it is."""
    wave = convert(spectrum.wave, spectrum.info.medium or Medium.AIR, Medium.AIR)
    with suppress(InputError):
        wave = wave / (1 + rest_shift(spectrum, shipped_templates()).shift / SPEED_OF_LIGHT)
    return replace(spectrum, wave=wave)


def _noise(spectrum: Spectrum, ranges: Intervals, resolution: Resolution) -> float:
    """Of a resolution element, as a share of the flux."""
    used = inside(spectrum.wave, ranges) & (spectrum.flux > 0)
    if not used.any():
        raise InputError("The spectrum has no flux at those wavelengths.")
    error, wave = estimate_noise(spectrum) if spectrum.error is None else spectrum.error, spectrum.wave[used]
    pixels = np.median(resolution.fwhm_at(wave[::100]) / pixel_size(spectrum.wave, wave[::100]))
    return float(np.median(error[used] / spectrum.flux[used]) / np.sqrt(pixels))


def _estimate(spectrum: Spectrum, settings: StarSettings) -> tuple[dict[str, float], dict[str, float], str]:
    """Teff, log g and [Fe/H] as typed, or else from the thermometer; their errors; and any doubt of them."""
    typed = {name: value for name in for_a_star.HALF_RANGES if (value := getattr(settings, name)) is not None}
    if len(typed) == len(for_a_star.HALF_RANGES):
        return typed, {}, ""
    work = ThermometerWork(shipped_relations(WIDE_SET), ThermometerSettings())
    found = next(iter(work([Item(spectrum, {})])))
    estimate = {name: found.get(name, np.nan) for name in for_a_star.HALF_RANGES} | typed
    if missing := [label_title(name) for name, value in estimate.items() if not np.isfinite(value)]:
        raise InputError(
            f"The thermometer gives no {' or '.join(missing)}. {found.get('reason', '')} Type an estimate."
        )
    errors = {name: found[f"e_{name}"] for name in estimate if name not in typed}
    doubts = [flag.meaning for flag in RatioFlag.among(found["flags"]) if not flag.harmless]
    return estimate, errors, " ".join(["The thermometer's estimate is in doubt.", *doubts]) if doubts else ""
