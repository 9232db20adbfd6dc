"""Kinds of star that stand in for one whose labels are not known, and sketches of their spectra."""

from functools import cache
from typing import NamedTuple

import numpy as np

from specstudio.engine.spectra.correlation import Template
from specstudio.engine.spectra.line_strengths import LineList
from specstudio.engine.spectra.lines import FINEST_STEP, running_mean
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Frame, Medium, Spectrum, SpectrumInfo

SKETCH_PIXELS = 2
"""The FWHM of a sketch's lines: 10 km/s."""


class StandIn(NamedTuple):
    name: str
    teff: float
    logg: float
    feh: float


SUN = StandIn("the Sun", 5772.0, 4.44, 0.0)
STAND_INS = (
    StandIn("an M dwarf", 3600.0, 4.5, 0.0),
    StandIn("a cool giant", 3900.0, 1.2, -0.2),
    StandIn("a K giant", 4700.0, 2.5, -0.2),
    StandIn("a K dwarf", 4700.0, 4.5, 0.0),
    StandIn("a metal-poor giant", 4700.0, 1.5, -2.0),
    SUN,
    StandIn("a metal-poor dwarf", 5900.0, 4.0, -2.0),
    StandIn("a yellow supergiant", 5800.0, 1.5, 0.0),
    StandIn("an F star", 6800.0, 4.0, -0.2),
    StandIn("an A star", 9500.0, 4.0, 0.0),
    StandIn("a B star", 18_000.0, 3.5, 0.0),
)
"""The correlation looks for its peak with the one in the middle."""


@cache
def sketches(lines: LineList) -> tuple[Template, ...]:
    """Each stand-in as exp(-τ), with τ its lines' equivalent widths for each Angstrom, smoothed."""
    step = FINEST_STEP / SPEED_OF_LIGHT
    place = np.log(lines.wave.astype(float) / lines.wave[0]) / step
    pixel = place.astype(np.intp)
    wave = float(lines.wave[0]) * np.exp(step * np.arange(pixel[-1] + 2))
    info = SpectrumInfo(medium=Medium.AIR, frame=Frame.REST)

    def sketch(star: StandIn) -> Template:
        widths = lines.widths(*star[1:])
        # Each line is shared between the two pixels beside it, which keeps its centre.
        redward = widths * (place - pixel)
        depth = np.bincount(np.r_[pixel, pixel + 1], np.r_[widths - redward, redward]) / (wave * step)
        flux = np.exp(-running_mean(depth, SKETCH_PIXELS)).astype(np.float32)
        return Template(star.name, Spectrum(wave, flux, None, info))

    return tuple(map(sketch, STAND_INS))
