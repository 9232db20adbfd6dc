"""Where the lines fall in a project's spectra, found from the spectra themselves. For a job to call."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.ratios.measure import Measurement
from specstudio.engine.spectra.correlation import VelocitySettings, find_peak
from specstudio.engine.spectra.known_lines import find_tellurics
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.rest import RestFlag, rest_shift
from specstudio.engine.spectra.sampling import pixel_size
from specstudio.engine.spectra.sightline import LABELS, Sightline, label_of
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Medium, Spectrum, SpectrumInfo
from specstudio.engine.spectra.stand_ins import STAND_INS, StandIn, sketches
from specstudio.engine.table import DataTable
from specstudio.io.line_names import naming_list
from specstudio.io.templates import shipped_templates
from specstudio.project.batch import Row
from specstudio.project.store import Project
from specstudio.project.velocities import velocity_setup

_NO_VELOCITY = "The star's lines are not named: its velocity could not be measured"


def observed_sightline(project: Project, spectrum: Spectrum, labels: Row) -> Sightline:
    """The star's shift by the rule that preparation follows, and the air's from its oxygen lines."""
    setup, middle = velocity_setup(project), spectrum.wave[len(spectrum.wave) // 2]
    sight = with_tellurics(Sightline.of(spectrum.info, labels), spectrum)
    templates = setup.templates or shipped_templates()
    if not any(it.spectrum.wave[0] < middle < it.spectrum.wave[-1] for it in templates):
        templates = sketches(naming_list())
    try:
        rest = rest_shift(
            spectrum, templates, setup.settings, rv_label=label_of(labels, "rv"), teff=sight.teff
        )
        shift = rest.certain()
    except InputError:
        return replace(sight, star=None, remark=_NO_VELOCITY)
    source = "measured" if rest.measured else "from the rv label" if shift else ""
    source += ", as if in air" * (spectrum.info.medium is None)
    stand_in = _most_like(spectrum, shift, setup.settings) if np.isnan(sight.teff) else None
    return replace(sight, star=shift, remark=source and f"({source})", stand_in=stand_in)


def _most_like(spectrum: Spectrum, shift: float, settings: VelocitySettings) -> StandIn | None:
    """The one whose sketch correlates best, if its peak is clear and lies at the star's shift."""
    try:
        peak = find_peak(spectrum, sketches(naming_list()), settings)
    except InputError:
        return None
    agrees = peak.good_peak and abs(peak.shift - shift) < peak.width / 2
    return next(it for it in STAND_INS if it.name == peak.template) if agrees else None


def measured_sightline(spectrum: Spectrum, measurement: Measurement, labels: Row) -> Sightline:
    """With the shift that the thermometer took, and with its labels before the known ones."""
    fitted = {name: value for name, (value, _) in measurement.estimate.fitted.items()}
    info = replace(spectrum.info, resolution=measurement.resolution)
    sight = with_tellurics(Sightline.of(info, labels | fitted, measurement.shift), spectrum)
    return (
        replace(sight, star=None, remark=_NO_VELOCITY)
        if RestFlag.POOR_VELOCITY in measurement.flags
        else sight
    )


def common_sightline(infos: Sequence[SpectrumInfo], rows: DataTable) -> Sightline:
    """For spectra in one plot, by their median labels. Their lines have one place only if all are at rest."""
    labels = {
        name: float(np.median(known))
        for name in LABELS
        if name in rows.numeric_names() and len(known := rows[name][np.isfinite(rows[name])])
    }
    media, frames = {info.medium for info in infos}, {info.frame for info in infos}
    medium, frame = media.pop() if len(media) == 1 else None, frames.pop() if len(frames) == 1 else None
    sight = Sightline.of(SpectrumInfo(medium=medium, frame=frame, resolution=infos[0].resolution), labels)
    why = "The stars' lines are not named: select one spectrum, or show them prepared"
    return sight if sight.star is not None else replace(sight, remark=why)


def with_tellurics(sight: Sightline, spectrum: Spectrum) -> Sightline:
    """The oxygen lines, where they can be measured, know better than the header."""
    wave = spectrum.wave
    middle = wave[[len(wave) // 2]]
    pixel = float((pixel_size(wave, middle) / middle)[0]) * SPEED_OF_LIGHT
    found = find_tellurics(lambda *_: spectrum, (wave[0], wave[-1]), pixel)
    if found is None:
        return sight
    seen = found.wave * (1 + found.velocity / SPEED_OF_LIGHT)
    own = float(convert(np.array(found.wave), Medium.AIR, sight.medium))
    return sight.with_earth(SPEED_OF_LIGHT * (seen / own - 1), spectrum.info)
