"""Which shift brings a spectrum to rest: one rule for preparation, the thermometer, training and fits.

1. A velocity that the user gives is used, if the frame and the medium say what it amounts to.
2. A claim, that the spectrum is at rest or that its star has the velocity in an `rv` label, is believed
   unless the lines clearly lie elsewhere. If they cannot be measured, it stands.
3. Anything else is measured. An unknown frame is never taken to be at rest.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.flags import Flag
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.spectra.barycentric import add_velocities, remaining_correction, shift_from_barycentric
from specstudio.engine.spectra.correlation import Peak, Template, VelocitySettings, find_peak
from specstudio.engine.spectra.spectrum import Frame, Spectrum, SpectrumInfo

CLEAR_SIGMAS, CLEAR_WIDTHS = 5.0, 0.1
"""Lines clearly lie elsewhere if they are off by this many errors and this share of the peak's width.
The width counts because a template of another kind of star moves the peak by a few per cent of it."""
STILL_WIDTHS = 0.03
"""A library is at rest if its median spectrum is off by less than this share of the peak's width."""
VACUUM_SHIFT, VACUUM_SPREAD = 83.0, 2.0
"""km/s: how far to the red of their places in air lines lie in vacuum, and its range from 3800 Å on."""
REFERENCES_TRIED = 3
"""One spectrum of a library may be too odd or too noisy to measure the others against."""
_REMEDY = "If it is at rest, set its frame to 'rest' and give its medium; or else give a template."


class RestFlag(Flag):
    POOR_VELOCITY = "poor_velocity", "The correlation peak is doubtful, so the lines may be misplaced."
    NOT_AT_REST = (
        "not_at_rest",
        "The file says that it is at rest, but its lines are not. They were shifted to rest.",
        True,
    )
    VELOCITY_MEASURED = (
        "velocity_measured",
        "The file's frame, medium or lines left the given velocity in doubt, so it was measured.",
        True,
    )
    RELATIVE_VELOCITY = (
        "relative_velocity",
        "No template fits the library, so it was aligned on its own median velocity, which may not be zero.",
    )


@dataclass(frozen=True, eq=False)
class RestShift:
    shift: float
    """km/s, in the spectrum's own frame: divide its wavelengths by 1 + shift/c."""
    measured: bool = False
    """Whether it comes from the lines, and so absorbs an unknown medium."""
    flags: tuple[RestFlag, ...] = ()
    peak: Peak | None = None
    """The correlation, if one was made."""

    def certain(self) -> float:
        """The shift, for training, where a doubtful spectrum must be left out and not merely flagged."""
        if self.peak is not None and RestFlag.POOR_VELOCITY in self.flags:
            raise InputError(f"Its velocity cannot be measured ({' '.join(self.peak.flags)}). {_REMEDY}")
        return self.shift

    def rv(self, info: SpectrumInfo) -> float:
        """The star's barycentric velocity. NaN if the spectrum cannot tell it."""
        correction = remaining_correction(info)
        if correction is None or info.medium is None or info.frame == Frame.REST:
            return np.nan
        return add_velocities(self.shift, correction.velocity)


def rest_shift(
    spectrum: Spectrum,
    templates: Sequence[Template],
    settings: VelocitySettings = VelocitySettings(),
    *,
    rv: float | None = None,
    rv_label: float = np.nan,
    teff: float | None = None,
) -> RestShift:
    """The rule above, for one spectrum. Raises if the shift must be measured and no template covers it.

    `rv` is the user's barycentric velocity. `rv_label` is one from a table, which may be another epoch's.
    """
    info = spectrum.info
    if rv is not None and not (info.frame == Frame.REST and rv) and (given := _claim(info, rv)) is not None:
        return RestShift(given)
    peak = _attempt(spectrum, templates, settings, teff)
    found = choose_shift(info, peak, rv_label)
    if rv is None:
        return found
    return replace(found, flags=tuple(dict.fromkeys((*found.flags, RestFlag.VELOCITY_MEASURED))))


def choose_shift(info: SpectrumInfo, peak: Peak | InputError, rv_label: float = np.nan) -> RestShift:
    """Steps 2 and 3 of the rule, from a correlation that has been made already, or has failed."""
    claim = _claim(info, rv_label)
    return _weigh(claim, peak, info.frame == Frame.REST, bool(np.isfinite(rv_label)))


def _claim(info: SpectrumInfo, rv: float) -> float | None:
    """The shift that the file and a barycentric velocity, which may be NaN, imply. None if they do not."""
    if info.medium is None:
        return None
    if info.frame == Frame.REST:
        return 0.0
    return shift_from_barycentric(rv, info) if np.isfinite(rv) and remaining_correction(info) else None


def _weigh(claim: float | None, peak: Peak | InputError, at_rest: bool, labelled: bool) -> RestShift:
    if isinstance(peak, InputError):
        if claim is None:
            raise InputError(f"Its velocity cannot be measured. {peak} {_REMEDY}")
        return RestShift(claim)
    clearly = max(CLEAR_SIGMAS * peak.error, CLEAR_WIDTHS * peak.width)
    if claim is not None and not (peak.good_peak and abs(peak.shift - claim) > clearly):
        return RestShift(claim, peak=peak)
    found = {
        RestFlag.POOR_VELOCITY: not peak.good_peak,
        RestFlag.NOT_AT_REST: at_rest and claim is not None,
        RestFlag.VELOCITY_MEASURED: labelled and not at_rest,
    }
    return RestShift(peak.shift, True, tuple(flag for flag, raised in found.items() if raised), peak)


def _attempt(
    spectrum: Spectrum, templates: Sequence[Template], settings: VelocitySettings, teff: float | None
) -> Peak | InputError:
    try:
        return find_peak(spectrum, templates, settings, teff)
    except InputError as error:
        # Its traceback would keep the spectrum in memory.
        return error.with_traceback(None)


def library_shifts(
    read: Callable[[int], Spectrum],
    rv_labels: Floats,
    templates: Sequence[Template],
    settings: VelocitySettings = VelocitySettings(),
    progress: Progress = SILENT,
) -> list[RestShift | InputError]:
    """The rule for spectra `read(0)`, `read(1)`, ... that must line up with one another, as for a model.

    A library tells two things that one spectrum cannot. Where the templates fail most of those that must
    be measured, as in the infrared, one of its own spectra stands in for them. And where those of unknown
    frame prove to be at rest as a whole, as computed spectra do, each counts as said to be at rest, so
    that the noise of measuring does not move it. Such spectra stay in their own medium, known or not.
    """
    infos: dict[int, SpectrumInfo] = {}

    def correlate_all(templates: Sequence[Template]) -> list[Peak | InputError]:
        peaks: list[Peak | InputError] = []
        for row in range(len(rv_labels)):
            progress.report(row / len(rv_labels))
            try:
                spectrum = read(row)
            except InputError as error:
                peaks.append(error)
                continue
            infos[row] = spectrum.info
            peaks.append(_attempt(spectrum, templates, settings, None))
        return peaks

    peaks, zero, relative = correlate_all(templates), 0.0, False
    claims = {
        row: 0.0 if info.frame == Frame.REST else _claim(info, rv_labels[row]) for row, info in infos.items()
    }
    unclaimed = [row for row, claim in claims.items() if claim is None]
    if not _mostly_good(peaks, unclaimed):
        for row in unclaimed[:: -(-len(unclaimed) // REFERENCES_TRIED)]:
            own = correlate_all([Template(infos[row].name, read(row))])
            if _mostly_good(own, unclaimed):
                peaks, (zero, relative) = own, _zero_point(_good(own, list(infos)), claims, rv_labels)
                break
    elif not any(info.medium for info in infos.values()):
        good = _good(peaks, list(infos))
        if _still(good, VACUUM_SHIFT, VACUUM_SPREAD):
            zero = float(np.median([peak.shift for peak in good.values()]))

    still = _still(_good(peaks, [row for row in unclaimed if infos[row].frame is None]), zero)
    shifts: list[RestShift | InputError] = []
    for row, peak in enumerate(peaks):
        try:
            if row not in infos:
                raise InputError(str(peak))
            said = infos[row].frame == Frame.REST
            claim = 0.0 if still and infos[row].frame is None else claims[row]
            moved = replace(peak, shift=peak.shift - zero) if isinstance(peak, Peak) else peak
            found = _weigh(claim, moved, said, bool(np.isfinite(rv_labels[row])))
            doubt = [RestFlag.RELATIVE_VELOCITY] * (relative and not still)
            shifts.append(replace(found, flags=(*found.flags, *doubt)))
        except InputError as error:
            shifts.append(error)
    return shifts


def _good(peaks: Sequence[Peak | InputError], rows: Sequence[int]) -> dict[int, Peak]:
    return {row: peak for row in rows if isinstance(peak := peaks[row], Peak) and peak.good_peak}


def _mostly_good(peaks: Sequence[Peak | InputError], rows: Sequence[int]) -> bool:
    return 2 * len(_good(peaks, rows)) >= len(rows)


def _still(peaks: dict[int, Peak], zero: float, slack: float = 0.0) -> bool:
    offsets = [(abs(peak.shift - zero) - slack) / peak.width for peak in peaks.values()]
    return bool(offsets) and bool(np.median(offsets) < STILL_WIDTHS)


def _zero_point(peaks: dict[int, Peak], claims: dict[int, float | None], rv: Floats) -> tuple[float, bool]:
    """The shift of a spectrum at rest against the library's own reference, and whether it is a guess.

    It comes from spectra whose shifts are known; else from `rv` labels, if the shifts follow them.
    """
    if known := [peak.shift - claim for row, peak in peaks.items() if (claim := claims[row]) is not None]:
        return float(np.median(known)), False
    shifts, labels = np.array([peak.shift for peak in peaks.values()]), rv[list(peaks)]
    listed = np.isfinite(labels)
    offsets = (shifts - labels)[listed]
    if len(offsets) > 1 and offsets.std() < shifts[listed].std():
        return float(np.median(offsets)), False
    return float(np.median(shifts)), True
