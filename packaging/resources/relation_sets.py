"""Rebuild a built-in relation set: python packaging/resources/relation_sets.py fgk|cepheid DATA_FOLDER

The folder holds libraries/indous_fgk.fits and libraries/indous_hot_and_cool.fits (Valdes et al. 2004, with
the labels of Wu et al. 2011), and tables/gaia_benchmark_v2.1.fits (Heiter et al. 2015; Jofre et al. 2018).
Every error comes from folds in which the search and the joint model are repeated.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from specstudio.engine.folds import split_by_fold
from specstudio.engine.ratios.calibration import calibrated, errors_of, fit_of, labels_of, rms
from specstudio.engine.ratios.folds import FOLDS
from specstudio.engine.ratios.joint_model import PER_POINT, PER_RATIO
from specstudio.engine.ratios.joint_training import with_tested_errors
from specstudio.engine.ratios.relations import COLUMNS
from specstudio.engine.ratios.search import search_relations
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.engine.ratios.selection import apply_cuts
from specstudio.engine.ratios.training import TrainingSet
from specstudio.engine.spectra.correlation import find_peak
from specstudio.engine.spectra.prepare import prepare_spectrum
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, SpectrumStack
from specstudio.engine.spectra.tellurics import INTERSTELLAR_LINES, TELLURIC_BANDS, WEAK_TELLURIC_BANDS
from specstudio.engine.stars import star_keys
from specstudio.engine.table import DataTable
from specstudio.io.relations import write_relations
from specstudio.io.spectra import open_spectra
from specstudio.io.tables import read_table
from specstudio.io.templates import shipped_templates
from specstudio.project.catalogue import positions

LABELS = ("teff", "logg", "feh")
LOW_RESOLUTION = Resolution(table=((3800.0, 2.55), (4590.0, 2.55), (8710.0, 4.84)))
"""The coarser of FWHM 2.55 Å and R = 1800. Finer sets do worse on unseen stars, whose line widths differ."""
WIDTH_JITTER, VELOCITY_JITTER, JITTER_SPAN = 0.07, 5.0, 400.0
"""A share of the FWHM, and km/s: once for a whole spectrum, and once more for each stretch of so many Å."""
JITTERED_ONE_IN = 5
"""More of them cost precision and add little."""
BLUEST = 4000.0
"""Below it the library's lines are a tenth wider than it states, against two other spectrographs."""
H_ALPHA = 6563.0
H_ALPHA_WINGS = "6539-6559.8, 6565.8-6594"
"""All that many spectra of Cepheids cover, less the core, which forms high up and moves by itself. The wings
hold enough ratios only at the library's own resolution."""
FINE_AT_H_ALPHA = Resolution(
    table=(
        *LOW_RESOLUTION.table[:2],
        (6525.0, 3.63),
        (6530.0, 1.4),
        (6605.0, 1.4),
        (6610.0, 3.68),
        (8710.0, 4.84),
    )
)
BENCHMARK_NEIGHBOURS, FAR_BENCHMARK = 3, 0.02
"""Twelve benchmark stars are in the library. The nearest few count most, and every one a little."""
TRAINING = "the Indo-US library (Valdes et al. 2004), with the labels of Wu et al. (2011)"


def indo_us(data, resolution):
    """All 1233 stars, without the wavelengths at which the sky or the interstellar gas may absorb.

    Some come again (`jittered`), at a slightly wrong resolution and velocity, as another
    spectrograph's would. The joint model then learns to disregard both.
    """
    files = [open_spectra(data / "libraries" / f"indous_{part}.fits") for part in ("fgk", "hot_and_cool")]
    spectra = [spectrum for file in files for spectrum in file]
    # A thermometer measures the shift of most spectra, so the set is trained in the templates' frame.
    peaks = [find_peak(spectrum, shipped_templates()) for spectrum in spectra]
    shifts, rng = np.array([peak.shift * peak.good_peak for peak in peaks]), np.random.default_rng(0)
    prepared = [
        prepare_spectrum(each, shift, resolution) for each, shift in zip(spectra, shifts, strict=True)
    ]
    again = np.arange(0, len(spectra), JITTERED_ONE_IN)
    nodes = np.arange(3800.0, 9000.0, JITTER_SPAN)
    for row in again:
        spectrum, (widths, speeds) = spectra[row], rng.normal(size=(2, 1)) + rng.normal(size=(2, len(nodes)))
        knots = np.union1d(nodes, [wave for wave, _ in resolution.table])
        fwhm = resolution.fwhm_at(knots) * np.exp(WIDTH_JITTER * np.interp(knots, nodes, widths))
        wrong = Resolution(table=tuple(zip(knots.tolist(), np.maximum(fwhm, 1.35).tolist(), strict=True)))
        stretch = 1 + VELOCITY_JITTER * np.interp(spectrum.wave, nodes, speeds) / SPEED_OF_LIGHT
        prepared.append(prepare_spectrum(replace(spectrum, wave=spectrum.wave * stretch), shifts[row], wrong))
    wave, flux = prepared[0].wave, np.array([each.flux for each in prepared])
    flux[:, wave < BLUEST] = np.nan
    for band in (*TELLURIC_BANDS, *WEAK_TELLURIC_BANDS, *INTERSTELLAR_LINES):
        if not band.blue < H_ALPHA < band.red:
            flux[:, (wave > band.blue - 3) & (wave < band.red + 3)] = np.nan
    rows = DataTable.concatenate([file.labels for file in files]).take(np.r_[: len(spectra), again])
    rows = rows.without("e_teff", "e_logg", "e_feh").with_columns(
        {"jittered": np.arange(len(rows)) >= len(spectra)}
    )
    return TrainingSet(rows, SpectrumStack(wave, flux, None, prepared[0].info))


def inside(rows, ranges):
    return np.all(
        [(rows[name] >= low) & (rows[name] <= high) for name, (low, high) in ranges.items()], axis=0
    )


def fgk_emphasis(rows):
    """Stars outside the served range are there only to be recognised."""
    return np.where(inside(rows, {"teff": (3900, 7400)}), 1.0, 0.02)


def supergiants(rows):
    """With the bright giants among the warmer stars."""
    return inside(rows, CEPHEID.served) & ((rows["logg"] < 2) | (rows["teff"] > 5200))


def cepheid_emphasis(rows):
    """Giants give the polynomials their shape, which so few supergiants cannot."""
    return np.where(supergiants(rows), 1.0, inside(rows, GIANTS) / 4)


@dataclass(frozen=True)
class Design:
    resolution: Resolution
    served: dict
    emphasis: Callable
    searched: dict
    """The stars among which the ratios are chosen."""
    searches: tuple
    """Pairs of settings, and how many of the relations that they find are kept."""
    provenance: dict

    def train(self, training, rows):
        chosen = training.choosing(
            rows[(inside(training.rows, self.searched) & ~training.rows["jittered"])[rows]]
        )
        parts = []
        for settings, count in self.searches:
            search = search_relations(chosen, settings)
            parts.append(search.candidates.take(apply_cuts(search).independent[:count]))
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in COLUMNS}
        relations, emphasis = (
            replace(parts[0], **columns, label_ranges=self.served),
            self.emphasis(training.rows),
        )
        return calibrated(relations, training, rows[emphasis[rows] > 0], emphasis=emphasis)

    def folds(self, training):
        """Pairs of a set and the rows that it has not seen."""
        splits = split_by_fold(training.stars.number, FOLDS)
        return [(self.train(training, seen), unseen) for seen, unseen in splits]


GIANTS = {"teff": (4400, 8000), "logg": (-1, 3.3), "feh": (-0.8, 1)}
JOINT = SearchSettings.usual(",".join(LABELS))
FGK = Design(
    LOW_RESOLUTION,
    {"teff": (4000.0, 7000.0), "logg": (0.0, 5.0), "feh": (-2.5, 0.4)},
    fgk_emphasis,
    {"teff": (3900, 7400)},
    ((JOINT, 480),),
    {
        "name": "FGK dwarfs and giants (Indo-US)",
        "training": f"1233 observed stars of every type from {TRAINING}",
        "vetting": "Not vetted.",
    },
)
CEPHEID = Design(
    FINE_AT_H_ALPHA,
    {"teff": (4500.0, 7000.0), "logg": (0.0, 2.4), "feh": (-0.6, 0.4)},
    cepheid_emphasis,
    GIANTS,
    (
        (replace(JOINT, ranges="4000-6520, 6615-8700"), 340),
        (
            SearchSettings(
                ranges=H_ALPHA_WINGS,
                min_rho=0.3,
                min_excursion=0.01,
                max_precision=1000,
                min_precision_ratio=0,
            ),
            20,
        ),
    ),
    {
        "name": "Cepheids and yellow supergiants (Indo-US)",
        "training": f"23 observed supergiants, three of them Cepheids, and 382 giants from {TRAINING}",
        "caution": "Trained on 23 observed supergiants and 382 giants, with spectroscopic labels. "
        "On delta Cep's Hα wings its Teff is about 120 K above IRSB.",
        "vetting": "Not vetted.",
    },
)


def held_out(training, folds):
    """For every row: the labels found, their formal errors, the misfit, and the errors of the two medians."""
    found = np.empty((len(training), 9))
    for relations, rows in folds:
        fit = fit_of(relations, training, rows)
        medians = [errors_of(relations, training, rows, method) for method in ("median", "best")]
        formal = np.sqrt(np.diagonal(fit.formal, axis1=1, axis2=2))
        found[rows] = np.column_stack([fit.labels, formal, fit.misfit, *medians])
    return np.split(found, [3, 6, 7], axis=1)


def with_errors(relations, training, folds, among):
    """The set with the errors that the rows `among` have in the folds."""
    found, formal, misfit, medians = (part[among] for part in held_out(training, folds))
    labels = labels_of(training, np.flatnonzero(among), LABELS)
    joint = with_tested_errors(relations.joint, labels, (found - labels) / formal, misfit[:, 0], len(labels))
    quoted = inside(training.rows, relations.label_ranges)[among] & (misfit[:, 0] <= joint.misfit_limit)
    errors = np.hstack([found - labels, medians])[quoted].T
    keys = "covariance", "logg", "feh", "median", "best"
    return replace(relations, joint=joint, cross_validated=dict(zip(keys, map(rms, errors), strict=True)))


def with_scale_errors(relations, training, data):
    """The rms of the library's labels less the fundamental ones, in the nearest benchmark stars."""
    table = read_table(data / "tables" / "gaia_benchmark_v2.1.fits")
    keys, first = np.unique(star_keys(table["starid2"]), return_index=True)
    rows = positions(star_keys(training.rows["name"]), keys)
    labels = labels_of(training, rows[rows >= 0], LABELS)
    misses = labels - np.column_stack([table[name][first[rows >= 0]] for name in ("teff", "logg", "fe_h")])
    space = relations.joint.space
    distances = space.distances(space.coordinates(labels)).T
    nearness = np.exp(-distances / np.sort(distances, axis=1)[:, [BENCHMARK_NEIGHBOURS]]) + FAR_BENCHMARK
    errors = np.sqrt(nearness @ np.nan_to_num(misses) ** 2 / (nearness @ np.isfinite(misses)))
    return replace(relations, joint=replace(relations.joint, scale_errors=errors))


def write(name, relations):
    """Five digits halve the file, and change no result by a hundredth of its error."""
    short = np.vectorize(lambda value: float(f"{value:.5g}"))
    joint = replace(
        relations.joint, **{n: short(getattr(relations.joint, n)) for n in (*PER_RATIO, *PER_POINT)}
    )
    path = Path(__file__).parents[2] / "resources" / f"{name}_relations.csv"
    write_relations(path, replace(relations, joint=joint))
    print(len(relations), "relations; rms on unseen stars:", relations.cross_validated)


def build(name, data):
    """The set, its training spectra and its folds."""
    design = {"fgk": FGK, "cepheid": CEPHEID}[name]
    training = indo_us(data, design.resolution)
    folds, relations = design.folds(training), design.train(training, np.arange(len(training)))
    tested = (design.emphasis(training.rows) == 1) & ~training.rows["jittered"]
    relations = with_scale_errors(with_errors(relations, training, folds, tested), training, data)
    return replace(relations, provenance=design.provenance), training, folds


if __name__ == "__main__":
    write(sys.argv[1], build(sys.argv[1], Path(sys.argv[2]))[0])
