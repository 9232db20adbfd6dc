"""The shift of a spectrum's lines against a template, by weighted cross-correlation.

With line depths d (see `lines`), template depths t and weights w on a grid of ln(wavelength),

    C(k) = sum(w_i d_i t_(i-k)) / sqrt(sum(w_i d_i^2) sum(w_i t_(i-k)^2)),

and the shift is at the top of the quartic through the five highest lags.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.flags import Flag
from specstudio.engine.settings import About, Settings
from specstudio.engine.spectra.lines import Lines, correlation_step, extract_lines, running_mean
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Spectrum
from specstudio.engine.spectra.tellurics import TELLURIC_BANDS, frame_margin

BALMER_LINES = (6562.80, 4861.33, 4340.47, 4101.74)
BALMER_REACH = 150.0
"""km/s: the core of a Balmer line. Its wings are too broad to draw the peak."""
FEWEST_PIXELS = 64
"""Twice the length over which the continuum is taken out."""
LINE_VARIANCE = 0.05**2
"""Parts of a spectrum that vary by more than this, through noise or blends, count for less."""
VARIANCE_PIXELS = 128
"""That variance is averaged over enough pixels to hold several lines."""
ERROR_BLOCK = 16
"""Pixels whose residuals may be correlated: a few line widths."""
CORRELATED_PIXELS = 3
"""The grid has at least this many pixels across the profile, which count as one against chance."""
LEAST_SIGNIFICANCE = 5.0
"""Sigmas. Noise reaches this at one of a few hundred lags less than once in 10,000 spectra."""
RIVAL_HEIGHT = 0.75
"""A second peak of this share of the first could be the star's. Side lobes stay well below it."""
NEWTON_STEPS = 3
"""From the highest lag, these reach the top of the quartic to a thousandth of a pixel."""
_QUARTIC = np.linalg.inv(np.vander(np.arange(-2, 3), increasing=True))
_NOT_COVERED = (
    "No template covers the usable part of this spectrum. Give a template that does, or the velocity."
)


class VelocityFlag(Flag):
    WEAK_PEAK = "weak_peak", "The correlation peak is no higher than chance could make it."
    RIVAL_PEAK = "rival_peak", "A second peak is nearly as high: a double-lined star, or too few lines."
    PEAK_AT_LIMIT = "peak_at_limit", "The peak lies at the end of the velocities searched."
    MEDIUM_UNKNOWN = (
        "medium_unknown",
        "Air and vacuum differ by 83 km/s, and the file does not say which it uses.",
    )
    MEDIUM_IN_DOUBT = (
        "medium_in_doubt",
        "The header says vacuum, but the velocity suggests air. They differ by 83 km/s: give the medium.",
    )
    FRAME_UNKNOWN = (
        "frame_unknown",
        "The file does not say whether the barycentric correction has been applied.",
    )
    NO_BARYCENTRIC_CORRECTION = (
        "no_barycentric_correction",
        "The barycentric correction needs the date and the star's coordinates.",
    )
    ALREADY_AT_REST = (
        "already_at_rest",
        "The spectrum has been shifted to rest, so this is not the star's velocity.",
    )


PEAK_FLAGS = frozenset({VelocityFlag.WEAK_PEAK, VelocityFlag.RIVAL_PEAK, VelocityFlag.PEAK_AT_LIMIT})


@dataclass(frozen=True)
class VelocitySettings(Settings):
    max_velocity: Annotated[
        float, About("Search within ±", "The largest velocity that is tried.", "km/s", 50, 5000)
    ] = 600.0
    mask_tellurics: Annotated[bool, About("Mask tellurics", "Leave out the telluric bands.")] = True
    mask_balmer: Annotated[
        bool,
        About(
            "Mask Balmer lines",
            "Leave out Hα to Hδ, which form high up and move differently in a pulsating star.",
        ),
    ] = True


@dataclass(frozen=True, eq=False)
class Template:
    """A spectrum at rest, in a known medium. It need not be normalised."""

    name: str
    spectrum: Spectrum
    teff: float | None = None
    teff_range: tuple[float, float] | None = None
    """The stars that it is meant for. Without it, the nearest `teff` decides."""
    _lines: dict[float, Lines] = field(default_factory=dict, init=False, repr=False)

    def lines(self, step: float) -> Lines:
        if step not in self._lines:
            self._lines[step] = extract_lines(self.spectrum, step)
        return self._lines[step]


@dataclass(frozen=True, eq=False)
class Peak:
    """All in km/s. A velocity v stretches wavelengths by 1 + v/c."""

    shift: float
    """In the spectrum's own frame. It absorbs an unknown medium or frame."""
    error: float
    template: str
    height: float
    """The correlation coefficient at the peak."""
    width: float
    """FWHM of the peak."""
    lags: Floats
    """The shifts tried."""
    correlation: Floats
    flags: tuple[VelocityFlag, ...]

    @property
    def good_peak(self) -> bool:
        return PEAK_FLAGS.isdisjoint(self.flags)

    def best_within(self, low: float, high: float) -> float:
        """The shift that matches best between two bounds."""
        if low <= self.shift <= high:
            return self.shift
        allowed = np.clip(self.lags, low, high)
        return float(allowed[np.argmax(np.interp(allowed, self.lags, self.correlation))])


def find_peak(
    spectrum: Spectrum,
    templates: Sequence[Template],
    settings: VelocitySettings = VelocitySettings(),
    teff: float | None = None,
) -> Peak:
    """Correlate with the template meant for `teff` or, without one, with the template that fits best."""
    if len(spectrum.wave) < FEWEST_PIXELS:
        raise InputError(f"A velocity needs at least {FEWEST_PIXELS} pixels; there are {len(spectrum.wave)}.")
    if not any(
        t.spectrum.wave[0] < spectrum.wave[-1] and spectrum.wave[0] < t.spectrum.wave[-1] for t in templates
    ):
        raise InputError(_NOT_COVERED)
    step = correlation_step(spectrum)
    lines = extract_lines(spectrum, step)
    reach = int(np.ceil(settings.max_velocity / step)) + 2
    weight = _weights(lines, spectrum, settings)
    template, model, curve = _best_template(_templates_for(templates, teff), lines, weight, reach)
    lag = int(np.argmax(curve))
    if settings.mask_balmer:
        # Where the lines lie is only known now, so the correlation is repeated.
        weight = _without_balmer(weight, lines, (lag - reach) * step)
        curve = _correlate(lines.depth, weight, model)
        lag = _climb(curve, lag)

    lags = SPEED_OF_LIGHT * np.expm1(np.arange(-reach, reach + 1) * step / SPEED_OF_LIGHT)
    inner = int(np.clip(lag, 2, 2 * reach - 2))
    offset, height, curvature = _vertex(curve[inner - 2 : inner + 3])
    shift = float(np.interp(inner + offset, np.arange(len(lags)), lags))
    error = step * _peak_error(lines.depth, weight, model, inner, offset, reach, height, curvature)
    width, flags = step * _width(curve, lag), _peak_flags(curve, lag, weight)
    return Peak(shift, error, template.name, height, width, lags.astype(np.float32), curve, flags)


def _templates_for(templates: Sequence[Template], teff: float | None) -> Sequence[Template]:
    if teff is None or not np.isfinite(teff):
        return templates
    meant = [t for t in templates if t.teff_range and t.teff_range[0] <= teff < t.teff_range[1]]
    distances = {t: abs(t.teff - teff) for t in templates if t.teff is not None}
    return meant or ([min(distances, key=distances.__getitem__)] if distances else templates)


def _best_template(
    templates: Sequence[Template], lines: Lines, weight: Floats, reach: int
) -> tuple[Template, Floats, Floats]:
    """The template that fits best at the peak that the middle one finds, aligned, and its curve."""
    aligned = {template: _aligned(template.lines(lines.step), lines, reach) for template in templates}
    used = weight > 0
    covering = [
        t for t in templates if np.count_nonzero(used & (aligned[t][reach:-reach] != 0)) >= FEWEST_PIXELS
    ]
    if not covering:
        raise InputError(_NOT_COVERED)
    middle = covering[len(covering) // 2]
    curve = _correlate(lines.depth, weight, aligned[middle])
    lag = int(np.argmax(curve))
    best = max(covering, key=lambda t: _correlate(lines.depth, weight, _at(aligned[t], lag, reach))[0])
    return best, aligned[best], curve if best is middle else _correlate(lines.depth, weight, aligned[best])


def _weights(lines: Lines, spectrum: Spectrum, settings: VelocitySettings) -> Floats:
    present = lines.present.copy()
    if settings.mask_tellurics:
        margin = frame_margin(spectrum.info.frame) / SPEED_OF_LIGHT
        for band in TELLURIC_BANDS:
            present[lines.pixels(band.blue * (1 - margin), band.red * (1 + margin))] = 0
    return present / (running_mean(lines.depth**2, VARIANCE_PIXELS) + np.float32(LINE_VARIANCE))


def _without_balmer(weight: Floats, lines: Lines, velocity: float) -> Floats:
    weight = weight.copy()
    blue, red = 1 + (velocity + np.array([-BALMER_REACH, BALMER_REACH])) / SPEED_OF_LIGHT
    for line in BALMER_LINES:
        weight[lines.pixels(line * blue, line * red)] = 0
    return weight


def _aligned(template: Lines, lines: Lines, reach: int) -> Floats:
    """The template under the spectrum's pixels and `reach` more on each side, zero where it has none."""
    model = np.zeros(len(lines.depth) + 2 * reach, np.float32)
    offset = template.start - (lines.start - reach)
    low, high = np.clip([offset, offset + len(template.depth)], 0, len(model))
    if high > low:
        model[low:high] = template.depth[low - offset : high - offset]
    return model


def _at(model: Floats, lag: int, reach: int) -> Floats:
    """The aligned template as it lies under the spectrum at one point of the curve."""
    return model[2 * reach - lag : len(model) - lag]


def _correlate(depth: Floats, weight: Floats, model: Floats) -> Floats:
    """The weighted correlation coefficient at every lag that `model` is long enough for."""
    weighted = weight * depth
    power = np.correlate(model * model, weight) * (weighted @ depth)
    return (np.correlate(model, weighted) / np.sqrt(np.maximum(power, np.float32(1e-30))))[::-1]


def _climb(curve: Floats, lag: int) -> int:
    """The top of the peak on whose side `lag` lies."""
    while True:
        low = max(lag - 1, 0)
        higher = low + int(np.argmax(curve[low : lag + 2]))
        if curve[higher] <= curve[lag]:
            return lag
        lag = higher


def _vertex(five: Floats) -> tuple[float, float, float]:
    """Offset, height and downward curvature at the top of the quartic through five points of the curve."""
    a, b, c, d, e = (_QUARTIC @ five).tolist()
    offset = 0.0
    for _ in range(NEWTON_STEPS):
        bend = -(2 * c + offset * (6 * d + offset * 12 * e))
        if bend <= 0:
            return 0.0, a, 0.0
        offset = min(2, max(-2, offset + (b + offset * (2 * c + offset * (3 * d + offset * 4 * e))) / bend))
    return offset, min(1.0, a + offset * (b + offset * (c + offset * (d + offset * e)))), bend


def _peak_error(
    depth: Floats,
    weight: Floats,
    model: Floats,
    lag: int,
    offset: float,
    reach: int,
    height: float,
    curvature: float,
) -> float:
    """In pixels, from how much the parts of the spectrum disagree, so template mismatch counts too.

    This is the sandwich estimate: the scatter of dC/dk over blocks of pixels, divided by |d²C/dk²|.
    """
    if curvature <= 0:
        return np.inf
    before, here, after = (_at(model, lag + side, reach) for side in (-1, 0, 1))
    slope = (after - before) / 2
    fitted = here + offset * slope
    data_power, model_power = (weight * depth) @ depth, (weight * fitted) @ fitted
    pulls = weight * slope * (depth - height * np.sqrt(data_power / model_power) * fitted)
    blocks = pulls[: len(pulls) // ERROR_BLOCK * ERROR_BLOCK].reshape(-1, ERROR_BLOCK)
    sums = blocks @ np.ones(ERROR_BLOCK, np.float32)
    return float(np.sqrt(sums @ sums / data_power / model_power) / curvature)


def _width(curve: Floats, lag: int) -> float:
    """FWHM of the peak in pixels."""
    half, width = curve[lag] / 2, 0.0
    for side in (curve[lag::-1], curve[lag:]):
        end = int(np.argmax(side < half))
        if end == 0:
            return np.inf
        width += end - float((half - side[end]) / (side[end - 1] - side[end]))
    return width


def _peak_flags(curve: Floats, lag: int, weight: Floats) -> tuple[VelocityFlag, ...]:
    peaks = np.flatnonzero((curve[1:-1] > curve[:-2]) & (curve[1:-1] >= curve[2:])) + 1
    rival = np.max(curve[peaks[peaks != lag]], initial=0)
    independent = weight.sum() ** 2 / max(weight @ weight, 1e-30) / CORRELATED_PIXELS
    found = {
        VelocityFlag.WEAK_PEAK: curve[lag] * np.sqrt(independent) < LEAST_SIGNIFICANCE,
        VelocityFlag.RIVAL_PEAK: rival > RIVAL_HEIGHT * curve[lag],
        VelocityFlag.PEAK_AT_LIMIT: lag in (0, len(curve) - 1),
    }
    return tuple(flag for flag, raised in found.items() if raised)
