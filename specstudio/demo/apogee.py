"""The APOGEE demo: computed giants, three models of them, and some simulated observations to fit."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.build import BuildSettings
from specstudio.engine.psm.continuum import chips
from specstudio.engine.psm.model import Method
from specstudio.engine.spectra.resample import FWHM_PER_SIGMA
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Frame, Medium, SpectrumInfo, SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.shipped import resource
from specstudio.io.spectra import write_stack
from specstudio.project.catalogue import Selection, Subset, save_subset
from specstudio.project.guide import GUIDE, Guide
from specstudio.project.loading import load_files
from specstudio.project.psm.fitting import FIT_SETUP, FitSetup
from specstudio.project.psm.models import BUILD_SETUP, BuildSetup, add_model, run_test
from specstudio.project.store import Project

N_TEST, N_OBSERVED = 200, 60
INFO = SpectrumInfo(medium=Medium.VACUUM, frame=Frame.REST, resolution=Resolution(22_500.0), normalised=True)
HINTS = {
    "Model": "Two models from the same 250 simulated giants. Click the error map, or build from all 1000.",
    "Fit": "Simulated observations at S/N 100. Press Fit to watch one, or Fit all to compare with the truth.",
}


def computed_giants() -> tuple[SpectrumStack, DataTable, int]:
    """The shipped spectra, their labels, and how many of them come first as the training set."""
    with np.load(resource("apogee_demo.npz")) as data:
        flux = data["mean"] + (data["amounts"] * data["step"]).T @ data["components"].astype(np.float32)
        names = data["names"].tolist()
        labels = DataTable(
            dict(zip(names, data["labels"], strict=True)),
            dict(zip(names, data["units"].tolist(), strict=True)),
        )
        return SpectrumStack(data["wave"], flux, None, INFO), labels, int(data["n_train"])


def observed(stack: SpectrumStack, snr: float, seed: int = 0) -> tuple[SpectrumStack, DataTable]:
    """The spectra shifted, broadened, noisy and on a curved continuum; and their `rv` and `broadening`."""
    from scipy.interpolate import CubicSpline
    from scipy.ndimage import gaussian_filter1d

    random = np.random.default_rng(seed)
    velocities, widths = random.uniform(-80, 80, len(stack)), random.uniform(3, 12, len(stack))
    flux, continuum = np.empty((2, *stack.flux.shape), np.float32)
    for span in chips(stack.wave):
        speed = np.log(stack.wave[span]) * SPEED_OF_LIGHT
        fine, step = np.linspace(speed[0], speed[-1], 4 * len(speed), retstep=True)
        for row, (velocity, width) in enumerate(zip(velocities, widths, strict=True)):
            smooth = gaussian_filter1d(
                CubicSpline(speed, stack.flux[row, span])(fine), width / FWHM_PER_SIGMA / step
            )
            shifted = fine + np.log1p(velocity / SPEED_OF_LIGHT) * SPEED_OF_LIGHT
            flux[row, span] = CubicSpline(shifted, smooth, extrapolate=False)(speed)
            continuum[row, span] = 1000 * (
                1 + np.polyval(random.normal(0, 0.04, 4), np.linspace(-1, 1, len(speed)))
            )
    noisy = continuum * (flux + random.standard_normal(flux.shape, np.float32) / snr)
    info = replace(stack.info, frame=Frame.BARYCENTRIC, normalised=False)
    return SpectrumStack(stack.wave, noisy, continuum / snr, info), DataTable(
        {"rv": velocities, "broadening": widths}
    )


def populate(project: Project, folder: Path, progress: Progress = SILENT) -> None:
    progress.report(0, "Writing the simulated spectra")
    giants, labels, n_train = computed_giants()
    parts = {
        "training": slice(n_train),
        "test": slice(n_train, n_train + N_TEST),
        "observed": slice(n_train + N_TEST, n_train + N_TEST + N_OBSERVED),
    }
    for name, rows in parts.items():
        stack, table = replace(giants, flux=giants.flux[rows]), labels.take(rows)
        if name == "observed":
            stack, nuisance = observed(stack, snr=100)
            table = table.with_columns(nuisance.columns)
        names = np.array([f"{name}_{number:04}" for number in range(1, len(table) + 1)])
        path = folder / f"simulated_{name}.fits"
        if not path.exists():
            write_stack(path, stack, DataTable({"name": names, **table.columns}, table.units))
        load_files(project, [path])
        save_subset(project, name, Subset(f"file == '{path.name}'"))

    training, test = Selection("training"), Selection("test")
    paper, _ = add_model(
        project, training, BuildSettings(method=Method.PAPER, first=250), progress.part(0.05, 0.1)
    )
    auto, _ = add_model(project, training, BuildSettings(first=250, folds=4), progress.part(0.1, 0.8))
    run_test(project, paper, test, progress.part(0.8, 0.9))
    run_test(project, auto, test, progress.part(0.9, 1))
    with project.edit("Set up the demo") as edit:
        edit.put(BUILD_SETUP, BuildSetup(training, BuildSettings(), test))
        edit.put(FIT_SETUP, FitSetup(selection=Selection("observed")))
        edit.put(GUIDE, Guide("Simulated data", HINTS))
