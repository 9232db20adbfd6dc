"""A small project with fits in it."""

from dataclasses import replace

import numpy as np

from specstudio.engine.psm.fit_settings import FitSettings, Nuisance
from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.io.models import write_model
from specstudio.io.spectra import write_stack
from specstudio.project.catalogue import Selection, select
from specstudio.project.loading import load_files
from specstudio.project.psm import fitting
from specstudio.project.psm.models import load_model
from tests.engine.psm.toy import INFO, WAVE, draw_labels, flux_of, table_of, toy_model

STARS = np.repeat(draw_labels(4, seed=7, reach=0.8), 2, axis=0)
OFFSETS = np.array([0, 0, 0, 0, 150, 150, 0, 0])
"""The known Teff of the third star is this much too low."""


def add_stars(project, folder):
    """Two spectra of each of four stars, on two nights, and the model that suits them."""
    labels = table_of(STARS)
    labels = labels.with_columns(
        {
            "name": np.array([f"visit {n}" for n in range(8)]),
            "star": np.repeat(["HD 1", "HD 2", "HD 3", "HD 4"], 2),
            "teff": labels["teff"] - OFFSETS,
            "mjd": np.tile([58000.1, 58001.2], 4),
        }
    )
    flux = np.array([flux_of(star) for star in STARS])
    flux += np.random.default_rng(0).normal(0, 0.002, flux.shape)
    write_stack(folder / "stars.fits", SpectrumStack(WAVE, flux, np.full(flux.shape, 0.002), INFO), labels)
    write_model(folder / "model.fits", toy_model())
    load_files(project, [folder / "stars.fits"])
    load_model(project, folder / "model.fits")


def fit(project, selection=Selection(), flags=None, **settings):
    """`flags` take the place of those that the fits got."""
    setup = fitting.FitSetup(settings=FitSettings(nuisance=Nuisance.NONE, **settings), selection=selection)
    project.put("Set up", fitting.FIT_SETUP, setup)
    rows = select(project, selection)
    table = fitting.fit_rows(project, rows, fitting.work_for(project, setup))
    table = table if flags is None else table.with_columns({"flags": np.array(flags)})
    fitting.store_batch(project, setup, fitting.batch_inputs(project, setup), rows, table)
    return table


def outdate_fits(project):
    setup = fitting.fit_setup(project)
    settings = replace(setup.settings, nuisance=Nuisance.ALL)
    project.put("Change the fit", fitting.FIT_SETUP, replace(setup, settings=settings))
