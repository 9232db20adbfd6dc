"""Where the Earth's atmosphere and the interstellar medium absorb. Wavelengths are in air."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Frame


class Band(NamedTuple):
    name: str
    blue: float
    red: float


TELLURIC_BANDS = (
    Band("telluric O₂ γ band", 6275.0, 6320.0),
    Band("telluric O₂ B band", 6866.0, 6945.0),
    Band("telluric H₂O", 6945.0, 7060.0),
    Band("telluric H₂O", 7160.0, 7340.0),
    Band("telluric O₂ A band", 7592.0, 7700.0),
    Band("telluric H₂O", 8125.0, 8380.0),
    Band("telluric H₂O", 8925.0, 9850.0),
    Band("telluric H₂O", 11_100.0, 11_650.0),
    Band("telluric O₂", 12_600.0, 12_750.0),
    Band("telluric H₂O", 13_300.0, 15_000.0),
    Band("telluric H₂O", 17_800.0, 19_700.0),
)
"""Deep enough to spoil a velocity or a ratio at any site. These are masked."""

WEAK_TELLURIC_BANDS = (
    Band("night-sky [O I]", 5576.3, 5578.3),
    Band("weak telluric H₂O", 5880.0, 5990.0),
    Band("weak telluric H₂O", 6465.0, 6575.0),
    Band("weak telluric H₂O", 7340.0, 7400.0),
    Band("weak telluric H₂O", 7880.0, 8125.0),
    Band("telluric CO₂", 15_685.0, 15_810.0),
    Band("telluric CO₂", 15_985.0, 16_145.0),
    Band("telluric CH₄", 16_400.0, 16_860.0),
    Band("telluric CO₂", 19_950.0, 20_800.0),
    Band("telluric CH₄ and H₂O", 22_000.0, 25_000.0),
)
"""Lines of a few per cent, and those that infrared pipelines divide out. They are pointed out, not masked."""

WATER_LINES = (6532.359, 6542.313, 6543.907, 6548.622, 6552.629, 6572.072, 6574.847, 6586.597)
"""Around Hα, from Buil's list for calibrating spectra, as SpcAudace has it."""

INTERSTELLAR_LINES = (
    Band("interstellar Ca II K", 3933.2, 3934.2),
    Band("interstellar Ca II H", 3968.0, 3969.0),
    Band("diffuse interstellar band 4428", 4420.0, 4437.0),
    Band("diffuse interstellar band 5780", 5779.0, 5782.0),
    Band("diffuse interstellar band 5797", 5796.4, 5797.8),
    Band("interstellar Na I D2", 5889.4, 5890.5),
    Band("interstellar Na I D1", 5895.4, 5896.5),
    Band("diffuse interstellar band 6196", 6195.6, 6196.4),
    Band("diffuse interstellar band 6203", 6202.0, 6205.0),
    Band("diffuse interstellar band 6284", 6281.0, 6287.0),
    Band("diffuse interstellar band 6379", 6378.8, 6379.8),
    Band("diffuse interstellar band 6614", 6612.9, 6614.4),
    Band("interstellar K I", 7664.4, 7665.4),
    Band("interstellar K I", 7698.5, 7699.5),
    Band("diffuse interstellar band 8621", 8618.0, 8623.0),
    Band("diffuse interstellar band 15273", 15_266.5, 15_270.5),
)

ORBITAL_SPEED = 30.0
USUAL_STELLAR_SPEED = 80.0
"""km/s: how far a band may have moved in a spectrum that was shifted by an unknown amount."""


def frame_margin(frame: Frame | None) -> float:
    """How far, in km/s, the telluric bands may lie from their own wavelengths in this frame."""
    if frame == Frame.TOPOCENTRIC:
        return 0.0
    return ORBITAL_SPEED if frame in (Frame.BARYCENTRIC, Frame.HELIOCENTRIC) else USUAL_STELLAR_SPEED


def touches(blue: Floats, red: Floats, bands: Sequence[Band] = TELLURIC_BANDS, margin: float = 0.0) -> Bools:
    """Which of the ranges from `blue` to `red` overlap a band that is widened by `margin` km/s."""
    touched = np.zeros(np.shape(blue), bool)
    for band in bands:
        widening = band.red * margin / SPEED_OF_LIGHT
        touched |= (red > band.blue - widening) & (blue < band.red + widening)
    return touched


def contaminants(blue: float, red: float, margin: float = USUAL_STELLAR_SPEED) -> list[str]:
    """The names of all telluric and interstellar features that may fall in one window at rest."""
    bands = (*TELLURIC_BANDS, *WEAK_TELLURIC_BANDS, *INTERSTELLAR_LINES)
    found = (band.name for band in bands if touches(np.array(blue), np.array(red), [band], margin))
    return list(dict.fromkeys(found))
