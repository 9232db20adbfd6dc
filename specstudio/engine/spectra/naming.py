"""Which lines of a spectrum can be named, and what they are called.

A line is named where it is the strongest within the width of the profile, holds a fair share of the
absorption there, and would be deep enough to see. If the flux is given, it must also show a dip to match.
docs/lines.md has the method.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache, lru_cache

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.spectra.known_lines import OXYGEN_A, OXYGEN_B, OXYGEN_GAMMA
from specstudio.engine.spectra.line_strengths import LineList
from specstudio.engine.spectra.noise import estimate_noise
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.sampling import pixel_size
from specstudio.engine.spectra.sightline import Drift, Sightline, Star
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Spectrum
from specstudio.engine.spectra.tellurics import (
    INTERSTELLAR_LINES,
    TELLURIC_BANDS,
    WATER_LINES,
    WEAK_TELLURIC_BANDS,
    Band,
    touches,
)

STELLAR_WIDTH = 6.0
"""km/s: the FWHM of the narrowest stellar lines, which adds to the instrument's in quadrature."""
PIXELS_ACROSS = 2.5
"""The FWHM of a profile that is not known."""
LEAST_DEPTH, LEAST_SIGMAS = 0.02, 3.0
"""Of a dip that is worth a name: as a share of the flux, and in the noise of one pixel."""
LEAST_SHARE, UNBLENDED_SHARE = 0.3, 0.7
"""Of the absorption within the profile. Between the two, a line is marked as a blend."""
MOST_EXCESS, MOST_SHORTFALL = 3.0, 7.0
"""A dip this many times deeper or shallower than predicted is something else. Rotation makes them shallow."""
SIDES = np.array([0.7, 1.5, 2.5, 4.0])
"""In widths of a line: where the flux is looked at on each side of it."""
DECOYS = -7, -3, 3, 7
"""In widths of a line: places beside it, which show how often a dip would match by chance."""
DEPTH_CLASSES = 0.6, 0.2, 0.06
"""Chance is judged apart for lines of these depths, since it matters most for the shallow."""
PRIOR_LINES, PRIOR_FOUND, PRIOR_CHANCE = 2, 0.7, 0.1
"""Each class starts with this many lines of the usual shares, so that a handful is not judged on its luck."""
DOUBTFUL, HOPELESS = 0.25, 0.5
"""The share of names that chance would give: above the first they are marked, above the second left out."""
HOT = 10_000.0
"""K. Above this the widths of metal lines are far too large, and Ca II and Na I are mostly interstellar."""
HOTTEST = 27_000.0
"""K. Beyond the hottest model the metals are in stages that the list lacks, so only H and He are named."""
FOREIGN_WIDTH = 0.1
"""Angstrom. Telluric and interstellar lines vary, so they rank as a stellar line of this equivalent width."""
TELLURIC_DEPTH = 0.33
"""With the limits above, a telluric line is then named at any depth over 5%."""
TELLURIC_SHARE = 0.6
"""Of a set of telluric lines that must show. In a forest of TiO, chance matches up to half."""
MOST_PARTNERS, MOST_IN_WINDOW = 3, 2
"""Of a blend and of a window, to keep their descriptions short."""
WIDEST_WING = 50.0
"""Angstrom: how far a Balmer line reaches."""
_TELLURIC_SETS = ("O₂", OXYGEN_GAMMA), ("O₂", OXYGEN_B), ("O₂", OXYGEN_A), ("H₂O", np.array(WATER_LINES))


class Origin(Enum):
    STAR, EARTH, CLOUDS = range(3)


@dataclass(frozen=True)
class Feature:
    text: str
    about: str
    blue: float
    red: float
    """On the axis. The two are the same for a line whose place is known."""
    strength: float
    """An equivalent width in Angstrom, by which it ranks."""
    origin: Origin = Origin.STAR


@dataclass(frozen=True, eq=False)
class Predicted:
    """The lines of the list over some wavelengths, in one star. Each array has a value for each line."""

    lines: LineList
    first: int
    wave: Floats
    widths: Floats

    @property
    def kinds(self) -> Ints:
        return self.lines.kind[self.first : self.first + len(self.wave)]

    def text(self, index: int) -> str:
        return f"{_species_text(self.lines.species[self.kinds[index]])} {self.wave[index]:.1f}"

    def between(self, blue: Floats, red: Floats) -> tuple[Ints, Ints]:
        return np.searchsorted(self.wave, blue), np.searchsorted(self.wave, red, "right")


def _species_text(species: str) -> str:
    element, _, stage = species.partition(" ")
    return f"{element} {'I' * int(stage)}" if stage else element.replace("2", "₂")


def predict(lines: LineList, sight: Sightline, blue: float, red: float) -> list[Predicted]:
    """For each of the sightline's stars, between two wavelengths on the axis and a little beyond."""
    ends = np.array([blue * 0.998, red * 1.002]) / (1 + (sight.star or 0) / SPEED_OF_LIGHT)
    first, last = lines.wave.searchsorted((ends.round(-1) + np.array([-10, 10])).astype(lines.wave.dtype))
    # Like stars share one answer.
    stars = ((round(teff / 50) * 50, round(logg, 1), round(feh, 1)) for teff, logg, feh in sight.stars)
    return [_predict(lines, star, int(first), int(last)) for star in stars]


@lru_cache(maxsize=16)
def _predict(lines: LineList, star: Star, first: int, last: int) -> Predicted:
    rows = slice(first, last)
    return Predicted(lines, first, lines.wave[rows].astype(float), lines.widths(*star, rows))


def profile_width(resolution: Resolution | None, wave: Floats, at: Floats) -> Floats:
    """The FWHM of a weak line in Angstrom, in a spectrum with the pixels `wave`."""
    if resolution is None:
        probes = np.linspace(wave[0], wave[-1], 20)
        own = np.interp(at, probes, PIXELS_ACROSS * pixel_size(wave, probes))
    else:
        own = resolution.fwhm_at(at)
    return np.hypot(own, at * STELLAR_WIDTH / SPEED_OF_LIGHT)


def lines_in_window(lines: LineList, sight: Sightline, blue: float, red: float) -> list[str]:
    """The names of those that take the most light from a window at rest, the chief one first.

    One that is there in only some of the stars that the labels allow has a question mark.
    """
    stars = predict(lines, sight, blue - WIDEST_WING, red + WIDEST_WING)
    found = [_chief_lines(predicted, sight, blue, red) for predicted in stars]
    names = dict.fromkeys([*found[0], *(name for each in found for name in each[:1])])
    sure = [name for name in names if not sight.assumed and all(name in each for each in found)]
    return [name + "?" * (name not in sure) for name in names][:MOST_IN_WINDOW]


def _chief_lines(predicted: Predicted, sight: Sightline, blue: float, red: float) -> list[str]:
    """A weak line has the instrument's Gaussian profile, and a wider one a Lorentzian of full depth."""
    place, widths = sight.on_axis(predicted.wave, 0), predicted.widths
    edges = np.array([[blue], [red]]) - place
    profile = profile_width(sight.resolution, np.linspace(blue, red, 3), place)
    # The hyperbolic tangent is within 2% of the error function.
    gaussian, lorentzian = np.tanh(2 * edges / profile) / 2, np.arctan2(np.pi * edges, widths) / np.pi
    taken = widths * np.diff(np.where(widths > profile, lorentzian, gaussian), axis=0)[0] / (red - blue)
    names, kinds = {}, predicted.kinds
    # A molecule's many weak lines count as one.
    for kind in np.unique(kinds[taken > LEAST_DEPTH / 10]).tolist():
        if " " not in (molecule := str(predicted.lines.species[kind])):
            first, *others = np.flatnonzero(kinds == kind).tolist()
            taken[first], taken[others] = taken[kinds == kind].sum(), 0
            names[first] = f"{_species_text(molecule)} lines"
    chief = np.argsort(-taken)[:MOST_IN_WINDOW]
    chief = chief[taken[chief] > max(LEAST_DEPTH, LEAST_SHARE * taken.max(initial=0))]
    outside = np.maximum(edges[0], -edges[1]) > profile / 4
    return [names.get(row, predicted.text(row) + " (wing)" * bool(outside[row])) for row in chief.tolist()]


class NamedLines:
    """All that can be named in one spectrum, whose `wave` rises. Without `flux`, all that is predicted."""

    def __init__(self, lines: LineList, sight: Sightline, wave: Floats, flux: Floats | None = None) -> None:
        self._sight, self._wave, self._flux = sight, wave, flux
        self._noise = None if flux is None else estimate_noise(Spectrum(wave, flux))
        predicted, *others = predict(lines, sight, wave[0], wave[-1])
        self._predicted, self._feature = predicted, cache(self._stellar_feature)
        telluric = self._telluric_lines()
        self._foreign = [*self._ranges(), *telluric]

        rest, widths = predicted.wave, predicted.widths
        profile = profile_width(sight.resolution, wave, rest)
        known = np.isin(lines.species, ("H 1", "He 1", "He 2")) | (not sight.teff > HOTTEST)
        rows = np.flatnonzero(
            (widths > LEAST_DEPTH * profile) & known[predicted.kinds] & (sight.star is not None)
        )
        self._reach = reach = np.maximum(profile[rows], widths[rows])
        self._start, self._stop = predicted.between(rest[rows] - reach / 2, rest[rows] + reach / 2)
        summed = np.r_[0, np.cumsum(widths)]
        total = summed[self._stop] - summed[self._start]
        near = np.column_stack(predicted.between(rest[rows] - reach, rest[rows] + reach)).ravel()
        good, *in_others = (
            it.widths[rows] >= np.maximum.reduceat(np.r_[it.widths, 0], near)[::2]
            for it in (predicted, *others)
        )
        self._holds = np.all([good, *in_others], axis=0)
        self._rows, self._share = rows, widths[rows] / total
        self._place = place = sight.on_axis(rest[rows], sight.star or 0)
        good &= (self._share > LEAST_SHARE) & self._covered(place, reach)
        for line in telluric:
            good &= (np.abs(place - line.blue) > reach / 2) | (widths[rows] > 3 * line.strength)
        # Nothing that lies in the core of a far stronger line can be told from it.
        for core in np.flatnonzero(widths[rows] > 2 * profile[rows]).tolist():
            low, high = place.searchsorted(place[core] + reach[core] * np.array([-0.25, 0.25]))
            good[low:high] &= widths[rows[low:high]] >= widths[rows[core]]
        self._named, self._chance = np.flatnonzero(good), np.zeros(len(rows))
        if flux is not None:
            self._keep_those_shown(total / reach)

    def _keep_those_shown(self, expected: Floats) -> None:
        """And estimate from decoys how many of them only chance has matched.

        If a share p of the predicted lines shows a dip, and a share q of the places beside them, then
        q (1 - p) / (p (1 - q)) of the dips are chance. Wrong labels, a wrong velocity, fast rotation and a
        forest of unlisted lines all bring p down to q.
        """
        tried, species = self._named, self._predicted.lines.species
        place, reach, rows = self._place[tried], self._reach[tried], self._rows[tried]
        shown, *decoys = (self._dips(place + step * reach, reach, expected[tried]) for step in (0, *DECOYS))
        # The metals count together. Hydrogen and each molecule have lists of their own quality.
        metals = (np.char.find(species, " ") > 0) & (species != "H 1")
        family = np.where(metals, 0, 1 + np.arange(len(species)))[self._predicted.kinds[rows]]
        depth = np.digitize(self._predicted.widths[rows] / reach, DEPTH_CLASSES)
        counts = np.zeros((len(species) + 1, len(DEPTH_CLASSES) + 1, 3))
        np.add.at(counts, (family, depth), np.c_[np.ones(len(tried)), shown, np.mean(decoys, axis=0)])
        total, *hits = (counts + PRIOR_LINES * np.array([1, PRIOR_FOUND, PRIOR_CHANCE])).transpose(2, 0, 1)
        p, q = hits / total
        # Shallow lines are never surer than deeper ones.
        chance = np.maximum.accumulate(q * (1 - p) / (p * (1 - q)), axis=1)
        self._chance[tried] = chance[family, depth]
        self._named = tried[shown & (self._chance[tried] < HOPELESS)]

    def within(self, blue: float, red: float, weakest: float, most: int) -> list[Feature]:
        """Up to `most` of the star's lines, and all else that is in this range; the strongest first."""
        named = self._named[slice(*self._place[self._named].searchsorted([blue, red]))]
        widths = self._predicted.widths[self._rows[named]]
        found = [self._feature(index) for index in named[np.argsort(-widths)[:most]].tolist()]
        found += [it for it in self._foreign if it.red > blue and it.blue < red]
        return sorted((it for it in found if it.strength > weakest), key=lambda it: -it.strength)

    def _covered(self, place: Floats, reach: Floats) -> Bools:
        wave = self._wave
        pixel = wave.searchsorted(place).clip(1, len(wave) - 1)
        covered = (place > wave[0]) & (place < wave[-1]) & (wave[pixel] - wave[pixel - 1] < 2 * reach)
        return covered if self._flux is None else covered & np.isfinite(self._flux[pixel])

    @np.errstate(over="ignore", invalid="ignore")
    def _dips(self, place: Floats, reach: Floats, expected: Floats) -> Bools:
        """Whether the flux has a minimum at each place, and one of about the depth expected."""
        wave, flux = self._wave, self._flux
        assert flux is not None and self._noise is not None
        pixel = wave.searchsorted(place).clip(1, len(wave) - 1)
        centre = np.interp(place, wave, flux)
        sides = np.interp(place + np.multiply.outer([-SIDES, SIDES], reach), wave, flux)
        level = np.fmax.reduce(sides, axis=1).min(axis=0)
        dip = level - centre
        return (
            self._covered(place, reach)
            & (centre < sides[:, 0].min(axis=0))
            & (dip > np.maximum(LEAST_DEPTH * level, LEAST_SIGMAS * self._noise[pixel]))
            & (dip < level * (MOST_EXCESS * expected + LEAST_DEPTH))
            & (dip > level * np.minimum(expected, 1) / MOST_SHORTFALL)
        )

    def _stellar_feature(self, index: int) -> Feature:
        predicted, row, place = self._predicted, self._rows[index], float(self._place[index])
        lines, width, text = predicted.lines, float(predicted.widths[row]), predicted.text(row)
        level, loggf = lines.excitation[predicted.first + row], lines.loggf[predicted.first + row]
        about = [
            f"{text.rpartition(' ')[0]} {predicted.wave[row]:.2f} Å, in air and at rest",
            f"Excitation {level:.2f} eV, log gf {loggf:+z.2f}".replace("-", "−"),
        ]
        teff, logg, _ = self._sight.stars[0]
        if teff < HOT:
            about.append(
                f"Roughly {float(f'{1000 * width:.1g}'):,.0f} mÅ at {teff:.0f} K and log g {logg:z.1f}"
            )
        if self._share[index] < UNBLENDED_SHARE:
            near = np.arange(self._start[index], self._stop[index])
            partners = near[np.argsort(-predicted.widths[near])][1 : 1 + MOST_PARTNERS]
            about.append(f"A blend, of which it is {self._share[index]:.0%}.")
            about[-1] += f" Next: {', '.join(map(predicted.text, partners.tolist()))}"
            text += "+"
        doubts = self._doubts(index, width)
        return Feature(text + "?" * bool(doubts), "\n".join(about + doubts), place, place, width)

    def _doubts(self, index: int, width: float) -> list[str]:
        sight, reach = self._sight, self._reach[index] * np.array([-0.5, 0.5])

        def under(bands: Sequence[Band], drift: Drift) -> bool:
            place = self._place[index]
            blue, red = place / sight.on_axis(place, drift.velocity) * place + reach
            return bool(touches(blue, red, bands, drift.margin))

        air = (*TELLURIC_BANDS, *WEAK_TELLURIC_BANDS * (width < FOREIGN_WIDTH / 2))
        # In a hot star, only a Balmer line is surely stronger than the clouds'.
        faint = width < FOREIGN_WIDTH * (10 if sight.stars[0][0] > HOT else 3)
        gas = [band for band in INTERSTELLAR_LINES if faint and "diffuse" not in band.name]
        reasons = {
            "It lies in a telluric band, so the dip may be the air's": under(air, sight.earth),
            "An interstellar line may be part of the dip, or all of it": under(gas, sight.clouds),
            "The star may be quite unlike the Sun": sight.assumed,
            "For another Teff or log g, another line is stronger here": not self._holds[index],
            "In this spectrum, chance matches many lines as weak as this": self._chance[index] > DOUBTFUL,
        }
        return [reason for reason, holds in reasons.items() if holds]

    def _telluric_lines(self) -> list[Feature]:
        """Only where their shift is known, and the flux shows most of a set: a few dips are the star's."""
        sight, found = self._sight, list[Feature]()
        if self._flux is None or sight.earth.margin:
            return found
        for name, air in _TELLURIC_SETS:
            place, reach = (
                sight.on_axis(air, sight.earth.velocity),
                profile_width(sight.resolution, self._wave, air),
            )
            # At a low resolution each is lost among its neighbours.
            shown = self._dips(place, reach, np.array(TELLURIC_DEPTH)) & (reach < 6 * FOREIGN_WIDTH)
            shown &= shown.sum() >= TELLURIC_SHARE * max(self._covered(place, reach).sum(), len(air) / 2)
            for own, at in zip(air[shown].tolist(), place[shown].tolist(), strict=True):
                about = f"Telluric {name} {own:.2f} Å, in air and in the observer's frame"
                found.append(Feature(f"{name} {own:.1f}", about, at, at, FOREIGN_WIDTH, Origin.EARTH))
        return found

    def _ranges(self) -> list[Feature]:
        """Where the air and the clouds may absorb. Whether they do differs from one spectrum to the next."""
        bands = [self._range(band, Origin.EARTH) for band in TELLURIC_BANDS]
        found = [
            *(replace(band, strength=(band.red - band.blue) / 10) for band in bands),
            *(self._range(band, Origin.EARTH) for band in WEAK_TELLURIC_BANDS),
            *(self._range(band, Origin.CLOUDS, "?") for band in INTERSTELLAR_LINES),
        ]
        return [it for it in found if it.red > self._wave[0] and it.blue < self._wave[-1]]

    def _range(self, band: Band, origin: Origin, doubt: str = "") -> Feature:
        drift = self._sight.earth if origin is Origin.EARTH else self._sight.clouds
        blue, red = self._sight.on_axis(band[1:], drift.velocity + drift.margin * np.array([-1, 1])).tolist()
        about = f"Where the {band.name} would fall. This spectrum may not have it"
        about += f"\nIts shift is uncertain, so ±{drift.margin:.0f} km/s are allowed for" * bool(drift.margin)
        text = band.name.replace("diffuse interstellar band", "DIB") + doubt
        return Feature(text, about, blue, red, FOREIGN_WIDTH, origin)
