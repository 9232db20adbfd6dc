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
CLOUD_SPEED = 25.0
"""km/s: nearby interstellar clouds mostly move at less than this."""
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
    """The kind of star that the spectrum is most like. Without it, the Sun stands in for unknown labels."""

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

    @property
    def parameters(self) -> Floats:
        """Teff, log g and [Fe/H], with the stand-in's for those that are not known."""
        own = [self.teff, self.logg, self.feh]
        return np.where(np.isnan(own), (self.stand_in or SUN)[1:], own)

    def caption(self) -> str:
        """What the names rest on."""
        if self.star is None:
            return self.remark
        teff, logg, feh = self.parameters
        unknown, how = (
            np.isnan([self.teff, self.logg, self.feh]),
            "best match" if self.stand_in else "assumed",
        )
        parts = f"{teff:.0f} K", f"log g {logg:z.1f}", f"[Fe/H] {feh:z.1f}".replace("-", "−")
        star = ", ".join(
            text + f" ({how})" * guess for text, guess in zip(parts, unknown.tolist(), strict=True)
        )
        words = (
            "Lines for" if self.medium is Medium.AIR else "Lines, by air wavelength, for",
            f"{(self.stand_in or SUN).name} ({how})" if unknown.all() else star,
            f"at {self.star:+z.1f} km/s".replace("-", "−") if self.star else "",
            self.remark,
        )
        return " ".join(filter(None, words))


def label_of(labels: Mapping[str, Any] | None, name: str) -> float:
    """NaN if it is absent, or is no number."""
    values = ((labels or {}).get(key) for key in (name, *_OTHER_NAMES.get(name, ())))
    return next((float(it) for it in values if isinstance(it, int | float | np.number) and it == it), np.nan)


def _foreground(info: SpectrumInfo, rv: float) -> tuple[Drift, Drift]:
    """The air is at rest in the topocentric frame, and the clouds nearly so in the barycentric one."""
    berv = info.berv
    if berv is None:
        with suppress(InputError):
            correction = remaining_correction(replace(info, frame=Frame.TOPOCENTRIC))
            berv = None if correction is None else correction.velocity
    orbit = Drift(0.0, frame_margin(Frame.BARYCENTRIC)) if berv is None else Drift(berv)
    if info.frame is Frame.TOPOCENTRIC:
        return Drift(), Drift(-orbit.velocity, CLOUD_SPEED + orbit.margin)
    # An `rv` of zero on a spectrum at rest says only that it is at rest.
    if info.frame is None or (info.frame is Frame.REST and not abs(rv) > 0):
        return _ANYWHERE, _ANYWHERE
    moved = rv if info.frame is Frame.REST else 0.0
    return Drift(orbit.velocity - moved, orbit.margin), Drift(-moved, CLOUD_SPEED)
