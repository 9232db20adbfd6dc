"""Relation sets for tests and benchmarks, each trained the way a user would train it."""

from dataclasses import replace
from functools import cache

import numpy as np

from specstudio.demo.survey import simulate_survey
from specstudio.engine.ratios.calibration import calibrated
from specstudio.engine.ratios.folds import held_out_errors, search_in_folds
from specstudio.engine.ratios.search import search_relations
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.engine.ratios.selection import apply_cuts
from specstudio.engine.ratios.training import TrainingSet
from specstudio.engine.spectra.prepare import PAPER_POWER, common_grid
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Frame


def paper_grid():
    return common_grid(Resolution(power=PAPER_POWER))


def trained(training, settings):
    search = search_relations(training, settings)
    return calibrated(search.candidates.take(apply_cuts(search).independent), training, search.sample.rows)


def unseen_errors(training, settings):
    return held_out_errors(
        training, settings, search_in_folds(training, settings), trained(training, settings)
    )


@cache
def cepheid_relations(n_spectra=480):
    """The paper's settings on a simulated survey whose labels err by 40 K from star to star."""
    survey = simulate_survey(n_spectra, 24, seed=0)
    stars = np.unique(survey.labels["star"], return_inverse=True)[1]
    labels = survey.labels.with_columns(
        {"teff": survey.labels["teff"] + np.random.default_rng(0).normal(0, 40, 24)[stars]}
    )
    return trained(TrainingSet(labels, survey.prepared(paper_grid(), snr=1000)), SearchSettings())


def unseen_cepheids(count, instrument=None):
    """Pairs of a noise-free raw spectrum, at rest, and its true Teff."""
    survey = simulate_survey(120, 12, seed=5)
    rows = np.flatnonzero(survey.labels["instrument"] == instrument) if instrument else np.arange(120)
    for row in rows[:: len(rows) // count][:count]:
        spectrum, truth = survey.spectrum(row, np.inf, cosmic_rays=0), survey.labels.row(row)
        wave = spectrum.wave / (1 + truth["rv"] / 299_792.458)
        yield replace(spectrum, wave=wave, info=replace(spectrum.info, frame=Frame.REST)), truth["teff"]


def noisy_copies(spectrum, snr, count, seed=0):
    """With photon noise of `snr` per Angstrom in the mean flux nearby."""
    rng, box = np.random.default_rng(seed), np.ones(401)
    present = np.maximum(np.convolve(np.isfinite(spectrum.flux), box, "same"), 1)
    level = np.convolve(np.nan_to_num(spectrum.flux), box, "same") / present
    error = np.sqrt(spectrum.flux * level / np.gradient(spectrum.wave)) / snr
    for _ in range(count):
        yield replace(spectrum, flux=spectrum.flux + error * rng.standard_normal(len(error)), error=error)
