"""What to compute for one star: which wavelengths, which labels, and which elements those can measure."""

from collections.abc import Mapping

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.ranges import Intervals, inside
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Spectrum
from specstudio.engine.spectra.tellurics import TELLURIC_BANDS, WEAK_TELLURIC_BANDS
from specstudio.engine.synthesis.atmospheres import AtmosphereGrid
from specstudio.engine.synthesis.composition import METALS
from specstudio.engine.synthesis.coverage import merged
from specstudio.engine.synthesis.lines import hydrogen_lines
from specstudio.engine.table import DataTable

GREEN = 5160, 5280
"""Angstrom. The wings of Mg b and many lines of Fe II give log g."""
COOLEST_IN_GREEN = 5000.0
"""K. In cooler stars MgH, which the shipped list lacks, covers that stretch."""
PREFERRED: Intervals = ((6130, 6270), (5680, 5720), (6000, 6130), (5300, 6860), (5300, 8900), (0, np.inf))
"""The rest, the best first: a clear continuum, and lines of Na, Mg, Si, Ca and the iron group."""
WIDTH, WIDEST = 300.0, 1500.0
SHARP = 20_000
"""Below this resolving power lines blend, and the width grows as its inverse square root."""
STEP, SHORTEST = 1.0, 20.0
"""Angstrom: ranges begin and end at whole steps, and a shorter one would be all edge."""
HYDROGEN_CORE = 15.0
"""Angstrom either side. LTE cannot give the cores."""

HALF_RANGES = {"teff": 250.0, "logg": 0.5, "feh": 0.3}
"""The least reach of a model either side of the estimate: three times what computed spectra are off by."""
SIGMAS = 3
VTURB = ((3.5, (0.4, 2.0)), (2.0, (0.8, 2.6)), (-np.inf, (1.0, 5.0)))
"""km/s, for log g above the first number: dwarfs, giants and supergiants."""
ELEMENT_RANGE = -0.4, 0.6
"""Of [X/Fe]: both disks and most of the halo."""

STELLAR_FWHM = 7.0
"""km/s: a weak line's own width in a slowly turning star."""
NARROW_FWHM = 4.0
"""km/s: that without macroturbulence, to which the code's depths belong."""
LEAST_SHARE, WEAKEST = 0.7, 0.01
"""A line counts if this share of the absorption at its centre is its element's, and it is this deep alone."""
DEEPEST = 0.9
"""A saturated line still answers by its wings."""
WORST_ERROR = 0.15
"""dex. An element that noise alone would leave less certain is not offered."""
DEPTH_ERROR = 0.02
"""A computed line's depth is no better than this, whatever the S/N."""
USUAL = ("Mg", "Si", "Ca", "Ti", "Ni", "Na", "Cr", "Al", "Sc", "Y", "Zr", "Zn")
"""The first few of these are chosen. Other elements need hyperfine structure, molecules or non-LTE."""
CHOSEN = 5


def choose_wavelengths(at_rest: Spectrum, lines: DataTable, resolution: Resolution, teff: float) -> Intervals:
    """The best stretches that the spectrum, in air, and the list both cover, clear of the Earth's lines."""
    blue = np.arange(np.ceil(lines["wave"].min()), lines["wave"].max() - STEP, STEP)
    middle = blue + STEP / 2
    covered = inside(middle, tuple((wave[0] + STEP, wave[-1] - STEP) for wave in _stretches(at_rest)))
    spoilt = [(band.blue, band.red) for band in (*TELLURIC_BANDS, *WEAK_TELLURIC_BANDS)]
    spoilt += [(wave - HYDROGEN_CORE, wave + HYDROGEN_CORE) for wave in hydrogen_lines()["wave"][:4]]
    free = covered & ~inside(middle, tuple(spoilt))
    power = np.median(at_rest.wave / resolution.fwhm_at(at_rest.wave))
    left = round(min(WIDTH * max(np.sqrt(SHARP / power), 1), WIDEST) / STEP)
    chosen: list[tuple[float, float]] = []
    for ends in (GREEN, *PREFERRED) if teff >= COOLEST_IN_GREEN else PREFERRED:
        edges = np.flatnonzero(np.diff(free & inside(middle, (ends,)), prepend=False, append=False))
        for start, stop in sorted(edges.reshape(-1, 2).tolist(), key=lambda run: run[0] - run[1]):
            if (count := min(stop - start, left)) * STEP >= SHORTEST:
                chosen.append((float(blue[start]), float(blue[start] + count * STEP)))
                free[start : start + count], left = False, left - count
    if not chosen:
        raise InputError(
            f"The line list spans {blue[0]:.0f}–{blue[-1]:.0f} Å, and the spectrum has no clean "
            f"{SHORTEST:g} Å in that. Give a line list for its wavelengths."
        )
    return merged(tuple(chosen))


def _stretches(spectrum: Spectrum) -> list[Floats]:
    """Wavelengths with flux. A few bad pixels do not end a stretch."""
    wave = spectrum.wave[np.isfinite(spectrum.flux)]
    widest = max(SHORTEST / 4, 3 * float(np.median(np.diff(spectrum.wave))))
    return np.split(wave, np.flatnonzero(np.diff(wave) > widest) + 1)


def label_ranges(
    estimate: Mapping[str, float], errors: Mapping[str, float], grid: AtmosphereGrid | None
) -> dict[str, tuple[float, float]]:
    """Around an estimate of Teff, log g and [Fe/H], within the atmospheres."""
    ranges = {}
    for index, (name, least) in enumerate(HALF_RANGES.items()):
        half = max(least, min(SIGMAS * errors.get(name, 0), 2 * least))
        low, high = grid.axes[index][[0, -1]] if grid else (-np.inf, np.inf)
        if not low - least <= estimate[name] <= high + least:
            raise InputError(
                f"The star's {name} is {estimate[name]:g}, and the atmospheres span {low:g} to {high:g}."
            )
        digits = -1 if name == "teff" else 2
        ranges[name] = tuple(
            np.round(np.clip([estimate[name] - half, estimate[name] + half], low, high), digits).tolist()
        )
    return ranges | {"vturb": next(ends for above, ends in VTURB if estimate["logg"] > above)}


def measurable_elements(lines: DataTable, resolution: Resolution, noise: float) -> DataTable:
    """Each `element`, its number of clean `lines`, the `error` that noise leaves, and whether it is `chosen`.

    `lines` have their `depth` alone, and `noise` is that of a resolution element, over the continuum. A line
    of depth d deepens by ln(10) d (1 - d) for each dex, as on the curve of growth 1/d = 1/opacity + 1.
    """
    lines = lines.take(lines["depth"] > WEAKEST / 10)
    wave, depth = lines["wave"], lines["depth"].clip(max=1)
    element = np.char.partition(lines["species"], " ")[:, 0]
    fwhm = np.hypot(resolution.fwhm_at(wave), wave * STELLAR_FWHM / SPEED_OF_LIGHT)
    dilution = wave * NARROW_FWHM / SPEED_OF_LIGHT / fwhm
    first, last = np.searchsorted(wave, wave - fwhm / 2), np.searchsorted(wave, wave + fwhm / 2)

    def around(values: Floats) -> Floats:
        total = np.r_[0, np.cumsum(values)]
        return total[last] - total[first]

    rows = []
    for symbol in (symbol for symbol in METALS if symbol in element and symbol != "Fe"):
        own = element == symbol
        together = around(depth * own)
        clean = own & (together > WEAKEST) & (together >= LEAST_SHARE * around(depth))
        # Hyperfine components, and other close neighbours, are one line between them.
        share, deep = 1 / around(own * 1.0)[clean], together[clean].clip(max=DEEPEST)
        signal = np.log(10) * deep * (1 - deep) / np.hypot(noise / dilution[clean], DEPTH_ERROR)
        if (weight := float(share @ signal**2)) * WORST_ERROR**2 > 1:
            rows.append({"element": symbol, "lines": max(round(share.sum()), 1), "error": weight**-0.5})
    offered = [row["element"] for row in rows]
    chosen = [symbol for symbol in USUAL if symbol in offered][:CHOSEN]
    return DataTable.from_rows([row | {"chosen": row["element"] in chosen} for row in rows])
