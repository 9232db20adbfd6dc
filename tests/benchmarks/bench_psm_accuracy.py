"""The accuracy of models and fits. Every figure comes from spectra that no step of the build has seen."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import fourier_gaussian

from specstudio.demo.apogee import observed
from specstudio.engine.cores import one_blas_thread
from specstudio.engine.psm.build import BuildSettings, build_model
from specstudio.engine.psm.continuum import chips, continuum_basis
from specstudio.engine.psm.fit import Fitter
from specstudio.engine.psm.fit_settings import FitSettings
from specstudio.engine.psm.information import cramer_rao
from specstudio.engine.psm.plan import PlanSettings, plan_points
from specstudio.engine.psm.validate import validate_model
from specstudio.engine.spectra.resample import FWHM_PER_SIGMA
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT
from specstudio.io.spectra import open_spectra
from tests.benchmarks.psm_library import read_library, spectra_in, with_noise


def apogee(shared):
    return (read_library(shared / "models" / f"apogee_{name}.fits") for name in ("train", "test"))


def test_apogee(shared, report):
    training, test = apogee(shared)
    exact = build_model(*training, BuildSettings("paper", first=210)).model
    miss = np.abs(exact.predict(exact.label_values(training[1])[:210]) - training[0].flux[:210]).max()
    report("Paper model through 210 spectra, largest miss", f"{miss:.1e}", target="exact", met=miss < 1e-9)

    targets = {("paper", 250): 3.2e-3, ("paper", 1000): 1.3e-3, ("auto", 250): 6e-4, ("auto", 1000): 3e-4}
    for (method, count), target in targets.items():
        model = build_model(*training, BuildSettings(method, first=count)).model
        found, name = validate_model(model, *test), f"{method.capitalize()} model from {count}"
        error, own, rms = found.mean_abs_error, model.error.mean_abs, np.median(found.label_rms[4:])
        paper, limit = method == "paper", {250: 0.008, 1000: 0.003}[count]
        met = abs(error / target - 1) < 0.1 if paper else error <= target
        report(
            f"{name}: mean flux error",
            f"{error:.2e}",
            "",
            f"{'near' if paper else 'at most'} {target:.1e}",
            met,
        )
        report(
            f"{name}: its own estimate",
            f"{own:.2e}, {own / error - 1:+.0%}",
            "",
            "25%",
            abs(own / error - 1) < 0.25,
        )
        measured = f"{rms:.4f} dex (Teff {found.label_rms[0]:.1f} K)"
        report(
            f"{name}: median abundance rms",
            measured,
            "the paper: 0.02",
            *(() if paper else (f"{limit}", rms <= limit)),
        )

    nuisance(model, *test, report)
    for name, is_giant in (("apstar_r6_2M00005143", True), ("aspcapstar_r6_2M03122509", False)):
        fit = Fitter(model, FitSettings()).fit(open_spectra(shared / "formats" / f"{name}.fits")[0])
        teff, logg, feh = fit.values[[0, 1, model.labels.index("fe_h")]]
        measured = (
            f"{teff:.0f} K, log g {logg:.2f}, [Fe/H] {feh:.2f}; flags: {', '.join(fit.flags) or 'none'}"
        )
        met = abs(teff - 4870) < 150 and abs(logg - 3) < 0.3 if is_giant else "poor_fit" in fit.flags
        report(f"Observed {name}", measured, "", "a giant" if is_giant else "flagged", bool(met))


def broadened(rows, fwhm_pixels):
    padded = np.pad(rows, ((0, 0), (20, 20)), "reflect")
    transform = fourier_gaussian(np.fft.fft(padded), (0, fwhm_pixels / FWHM_PER_SIGMA))
    return np.fft.ifft(transform).real[:, 20:-20]


@one_blas_thread()
def nuisance(model, stack, labels, report):
    """The bounds come from finite differences here, not from the fitter's own derivatives."""
    truth, basis = model.label_values(labels), continuum_basis(stack.wave, chips(stack.wave), None)
    perturbed, extra = observed(stack, snr=100)
    pixel, bounds = np.log(stack.wave[1] / stack.wave[0]) * SPEED_OF_LIGHT, []
    for star, width in zip(truth[::4], extra["broadening"][::4], strict=True):
        sharp = np.vstack([model.predict(star), model.gradients(star)])
        flux, *gradients = np.hstack([broadened(sharp[:, span], width / pixel) for span in chips(stack.wave)])
        slope = np.concatenate([np.gradient(flux[span]) for span in chips(stack.wave)])
        bend = np.concatenate([np.diff(np.pad(flux[span], 1, "edge"), 2) for span in chips(stack.wave)])
        everything = np.vstack([gradients, slope, bend, basis * flux])
        bounds.append([cramer_rao(sharp[1:], 0.01), cramer_rao(everything, 0.01)[: len(star)]])
    bound_alone, bound_with = np.sqrt(np.mean(np.square(bounds), axis=0))

    error = np.full(stack.flux.shape, 0.01, np.float32)
    plain = replace(
        stack, flux=stack.flux + error * np.random.default_rng(1).standard_normal(error.shape), error=error
    )
    alone = Fitter(model, FitSettings(nuisance="none")).fit_all(spectra_in(plain))
    together = Fitter(model, FitSettings()).fit_all(spectra_in(perturbed))
    misses = np.array([fit.values for fit in together]) - np.c_[truth, extra["rv"], extra["broadening"]]
    scatter_alone = np.sqrt(
        np.mean([(fit.values - star) ** 2 for fit, star in zip(alone, truth, strict=True)], axis=0)
    )
    scatter = np.sqrt(np.mean(misses**2, axis=0))

    # Gaussian broadening and macroturbulence are all but the same thing, so vmacro is reported apart.
    vmacro = model.labels.index("vmacro")
    growth, allowed = scatter[:-2] / scatter_alone, bound_with / bound_alone
    excess = np.delete(growth / allowed, vmacro)
    sampling = 1 / np.sqrt(len(truth))
    report(
        "S/N 100: growth of label errors with nuisance parameters",
        f"median {np.median(np.delete(growth, vmacro)):.2f}x; "
        f"over the bound's growth {excess.min():.2f} to {excess.max():.2f}",
        f"Cramer-Rao: median {np.median(np.delete(allowed, vmacro)):.2f}x",
        f"1, within three sampling errors of {sampling:.2f}",
        excess.max() < 1 + 3 * sampling,
    )
    report(
        "S/N 100: vmacro error with broadening free",
        f"{scatter[vmacro]:.2f} km/s, from {scatter_alone[vmacro]:.2f}",
    )
    pulls = np.sqrt(np.mean(np.square(misses / [fit.errors for fit in together]), axis=0))
    others = np.delete(pulls, [vmacro, -1])
    report(
        "S/N 100: rms of error over uncertainty, star by star",
        f"{others.min():.2f} to {others.max():.2f}; vmacro {pulls[vmacro]:.2f}; broadening {pulls[-1]:.2f}",
    )
    ratio = scatter / np.sqrt(np.mean([fit.errors**2 for fit in together], axis=0))
    measured = f"labels {ratio[:-2].min():.2f} to {ratio[:-2].max():.2f}; "
    measured += f"velocity {ratio[-2]:.2f}; broadening {ratio[-1]:.2f}"
    report(
        "S/N 100: scatter over quoted uncertainty", measured, "", "within 20%", np.abs(ratio - 1).max() < 0.2
    )


def test_planning(shared, report):
    (stack, labels), (test, test_labels) = apogee(shared)
    pixels = np.s_[::6]
    stack = replace(stack, wave=stack.wave[pixels], flux=stack.flux[:, pixels])

    def errors(method, plan):
        rows = plan_points(labels, plan)
        model = build_model(stack.take(rows), labels.take(rows), BuildSettings(method, folds=2)).model
        by_star = np.abs(model.predict(model.label_values(test_labels)) - test.flux[:, pixels]).mean(axis=1)
        return by_star.mean(), np.percentile(by_star, 99)

    for method in ("paper", "auto"):
        random = np.mean(
            [errors(method, PlanSettings(strategy="random", seed=seed)) for seed in range(5)], axis=0
        )
        planned = errors(method, PlanSettings())
        report(
            f"250 planned points of 1000, {method}: mean flux error (99th percentile of stars)",
            f"{planned[0]:.2e} ({planned[1]:.2e})",
            f"five random choices: {random[0]:.2e} ({random[1]:.2e})",
        )


def test_other_libraries(shared, report):
    libraries = {
        "370 computed supergiants": read_library(shared / "models" / "supergiants.fits"),
    }
    for name, (stack, labels) in libraries.items():
        held = np.arange(len(stack)) % 5 == 0
        seen, unseen = ((stack.take(rows), labels.take(rows)) for rows in (~held, held))
        texts = []
        for method in ("auto", "paper"):
            found = validate_model(build_model(*seen, BuildSettings(method)).model, *unseen)
            teff, logg, feh = found.label_rms[:3]
            texts.append(
                f"flux {found.mean_abs_error:.1e}, Teff {teff:.0f} K, log g {logg:.3f}, [Fe/H] {feh:.3f}"
            )
        report(f"Auto on {name}, a fifth held out", texts[0], f"quadratic: {texts[1]}")

    (stack, labels), (test, test_labels) = apogee(shared)
    noisy = with_noise(stack)
    noisy.flux[np.random.default_rng(0).random(noisy.flux.shape) < 0.02] = np.nan
    models = (
        build_model(noisy, labels, BuildSettings(method, folds=2)).model for method in ("auto", "paper")
    )
    auto, paper = (
        np.abs(model.predict(model.label_values(test_labels)) - test.flux).mean() for model in models
    )
    report(
        "Auto from 1000 giants with noise and 2% gaps: mean flux error",
        f"{auto:.1e}",
        f"quadratic: {paper:.1e}",
    )
