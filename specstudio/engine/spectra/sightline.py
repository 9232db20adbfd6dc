"""Where the lines of a star, of the air and of interstellar clouds fall on one wavelength axis."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.spectra.barycentric import remaining_correction
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.rest import VACUUM_SHIFT, choose_shift
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Frame, Medium, SpectrumInfo
from specstudio.engine.spectra.stand_ins import SUN, StandIn
from specstudio.engine.spectra.tellurics import USUAL_STELLAR_SPEED, frame_margin

LABELS = "teff", "logg", "feh"
Star = tuple[float, float, float]
CLOUD_SPEED = 25.0
"""km/s: nearby interstellar clouds mostly move at less than this."""
GRAVITIES = 3.0, 1.5, 4.5
"""Where log g is not known: the one taken, and a supergiant's and a dwarf's, where a name must hold too."""
GUESS_FACTOR = 1.15
"""How far off a guessed Teff may be. Its mean error in the MILES and Indo-US stars is about 10%."""
_POSSIBLE = {"teff": (1500, 90_000), "logg": (-2, 10), "feh": (-8, 2), "rv": (-5000, 5000)}
"""Anything else is a table's mark for a missing value, or is in other units."""
_OTHER_NAMES = {
    "teff": ("fit_teff", "ratio_teff"),
    "logg": ("fit_logg", "ratio_logg"),
    "feh": ("fe_h", "m_h", "mh", "fit_feh", "ratio_feh"),
}


class Drift(NamedTuple):
    """A shift in km/s, and how far to either side of it the truth may lie."""

    velocity: float = 0.0
    margin: float = 0.0


_ANYWHERE = Drift(0.0, USUAL_STELLAR_SPEED)


@dataclass(frozen=True)
class Sightline:
    medium: Medium
    """Of the axis. Where it is not known this is air, and the shifts take up the difference."""
    star: float | None
    """The shift of the star's lines in km/s. Without it they are not named."""
    earth: Drift
    clouds: Drift
    teff: float = np.nan
    logg: float = np.nan
    feh: float = np.nan
    resolution: Resolution | None = None
    remark: str = ""
    """How the star's shift was found, or why it was not."""
    stand_in: StandIn | None = None
    """Without a Teff, the kind of star that the spectrum is most like. Failing that, the Sun is taken."""

    @classmethod
    def of(
        cls, info: SpectrumInfo, labels: Mapping[str, Any] | None = None, shift: float | None = None
    ) -> "Sightline":
        """For the axis of a spectrum with this `info`. `labels` may give `teff`, `logg`, `feh` and `rv`.

        `shift` is where the star's lines were found on that axis, in km/s. Without it the frame and `rv`
        must tell.
        """
        rv, remark = label_of(labels, "rv"), ""
        if shift is None:
            try:
                shift = choose_shift(info, InputError(""), rv).shift
            except InputError:
                unknown = "velocity is not known" if info.medium else "medium, air or vacuum, is not known"
                remark = f"The star's lines are not named: the {unknown}"
        earth, clouds = _foreground(info, rv)
        if info.medium is None:
            half = VACUUM_SHIFT / 2
            earth, clouds = (Drift(it.velocity + half, it.margin + half) for it in (earth, clouds))
        teff, logg, feh = (label_of(labels, name) for name in LABELS)
        return cls(info.medium or Medium.AIR, shift, earth, clouds, teff, logg, feh, info.resolution, remark)

    def at_rest(self, medium: Medium) -> "Sightline":
        """The same spectrum, once it has been shifted to rest and put in this medium."""
        if self.star is None:
            return replace(self, medium=medium, earth=_ANYWHERE, clouds=_ANYWHERE)
        earth, clouds = (Drift(it.velocity - self.star, it.margin) for it in (self.earth, self.clouds))
        return replace(self, medium=medium, star=0.0, earth=earth, clouds=clouds)

    def on_axis(self, air: Any, velocity: Any) -> Floats:
        return convert(np.asarray(air, dtype=float), Medium.AIR, self.medium) * (
            1 + velocity / SPEED_OF_LIGHT
        )

    def with_earth(self, velocity: float, info: SpectrumInfo) -> "Sightline":
        """With the air's shift as measured, which also places the clouds in a spectrum at rest."""
        orbit = _orbit(info)
        clouds = Drift(velocity - orbit.velocity, CLOUD_SPEED + orbit.margin)
        return replace(self, earth=Drift(velocity), clouds=min(clouds, self.clouds, key=lambda it: it.margin))

    @property
    def assumed(self) -> bool:
        """Whether nothing tells what kind of star it is."""
        return bool(np.isnan(self.teff)) and self.stand_in is None

    @property
    def stars(self) -> list[Star]:
        """The star for which lines are predicted; then others that it may as well be, for want of labels."""
        own, unknown = [self.teff, self.logg, self.feh], np.isnan([self.teff, self.logg, self.feh])
        usual = (self.stand_in or SUN)[1:] if unknown[0] else (self.teff, GRAVITIES[0], 0.0)
        teff, logg, feh = np.where(unknown, usual, own).tolist()
        return [
            (teff, logg, feh),
            *((teff * GUESS_FACTOR**sign, logg, feh) for sign in (-1, 1) if unknown[0]),
            *((teff, other, feh) for other in GRAVITIES[1:] if unknown[1]),
        ]

    def caption(self) -> str:
        """What the names rest on. A stand-in is too rough a match to be named as the star's type."""
        if self.star is None:
            return self.remark
        if np.isnan(self.teff):
            star = "for the Sun, as Teff is not known" if self.assumed else "guessed without a Teff"
        else:
            star = f"for {self.teff:.0f} K, " + (
                "any log g" if np.isnan(self.logg) else f"log g {self.logg:z.1f}"
            )
            star += "" if np.isnan(self.feh) else f", [Fe/H] {self.feh:z.1f}"
        shift = (
            f", shifted by {self.star:+.0f} km/s" if round(self.star) else ", not shifted" * bool(self.remark)
        )
        air = " (air wavelengths)" * (self.medium is not Medium.AIR)
        return f"Lines{air} {star}{shift}".replace("-", "−") + f" {self.remark}".rstrip()


def label_of(labels: Mapping[str, Any] | None, name: str) -> float:
    """NaN if it is absent, or is no value that a star could have."""
    low, high = _POSSIBLE[name]
    values = ((labels or {}).get(key) for key in (name, *_OTHER_NAMES.get(name, ())))
    numbers = (float(it) for it in values if isinstance(it, int | float | np.number))
    return next((it for it in numbers if low < it < high), np.nan)


def _orbit(info: SpectrumInfo) -> Drift:
    """The air's shift in the barycentric frame."""
    if info.berv is not None:
        return Drift(info.berv)
    with suppress(InputError):
        if correction := remaining_correction(replace(info, frame=Frame.TOPOCENTRIC)):
            return Drift(correction.velocity)
    return Drift(0.0, frame_margin(Frame.BARYCENTRIC))


def _foreground(info: SpectrumInfo, rv: float) -> tuple[Drift, Drift]:
    """The air is at rest in the topocentric frame, and the clouds nearly so in the barycentric one."""
    orbit = _orbit(info)
    if info.frame is Frame.TOPOCENTRIC:
        return Drift(), Drift(-orbit.velocity, CLOUD_SPEED + orbit.margin)
    # An `rv` of zero on a spectrum at rest says only that it is at rest.
    if info.frame is None or (info.frame is Frame.REST and not abs(rv) > 0):
        return _ANYWHERE, _ANYWHERE
    moved = rv if info.frame is Frame.REST else 0.0
    return Drift(orbit.velocity - moved, orbit.margin), Drift(-moved, CLOUD_SPEED)
