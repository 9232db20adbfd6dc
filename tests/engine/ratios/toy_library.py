"""A small simulated library whose lines follow Teff, [Fe/H] and log g in known ways."""

import numpy as np

from specstudio.engine.ratios.training import TrainingSet
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Frame, Medium, SpectrumInfo, SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.spectra import write_stack


def toy_library(n_spectra=120, n_pixels=420, n_stars=30, seed=0, gaps=True, noise=0.003, start=5000.0):
    rng = np.random.default_rng(seed)
    star = np.arange(n_spectra) % n_stars
    teff = 4500 + 2000 * rng.beta(1.3, 2, n_spectra)
    feh, logg = rng.normal(0, 0.15, n_stars)[star], rng.uniform(1, 3, n_spectra)
    heat = (teff - 5500) / 1000
    pixel = np.arange(n_pixels)
    optical_depth = np.zeros((n_spectra, n_pixels))
    for number, centre in enumerate(range(20, n_pixels - 10, 45)):
        strength = -rng.uniform(0.6, 1.4) * heat + rng.normal(0, 0.5) * feh
        if number % 4 == 3:
            strength = 0.6 * (logg - 2) - 0.4 * heat
        optical_depth += 0.3 * np.exp(strength)[:, None] * np.exp(-0.5 * ((pixel - centre) / 2.5) ** 2)
    flux = np.exp(-optical_depth) * (1 + noise * rng.standard_normal(optical_depth.shape))
    flux *= 10 ** rng.uniform(-15, -12, (n_spectra, 1))
    if gaps:
        flux[rng.random(n_spectra) < 0.4, 100:160] = np.nan
        flux[15:, 320:345] = np.nan
        flux[rng.random(flux.shape) < 0.002] = np.nan
        flux[rng.random(flux.shape) < 0.002] *= 1.6
        flux[3, 50:70] = 0
    info = SpectrumInfo(medium=Medium.AIR, frame=Frame.REST, resolution=Resolution(power=5000))
    labels = {
        "name": np.array([f"toy{row:04d}" for row in range(n_spectra)]),
        "star": np.array([f"Star {number}" for number in star]),
        "teff": teff,
        "logg": logg,
        "feh": feh,
    }
    wave = start * 10 ** (2.7e-5 * pixel)
    return TrainingSet(DataTable(labels), SpectrumStack(wave, flux.astype(np.float32), None, info))


def write_toy_library(path, **options):
    library = toy_library(**options)
    write_stack(path, library.stack, library.rows)
    return path
