"""What the public functions add to the engine's time, for one spectrum in memory."""

import time

import pytest

import specstudio
from specstudio.demo.apogee import computed_giants, observed
from specstudio.engine.cores import one_blas_thread
from specstudio.engine.psm.fit import Fitter
from specstudio.engine.psm.fit_settings import FitSettings
from specstudio.engine.ratios.measure import Thermometer, ThermometerSettings
from specstudio.io.templates import shipped_templates
from tests.benchmarks.harness import duration

pytestmark = pytest.mark.filterwarnings("ignore::specstudio.engine.errors.InputNote")


def compare(report, work, public, engine):
    """The least CPU time of 30 turns each. Both start from the model or the relations, and one spectrum."""
    times = {public: [], engine: []}
    for _ in range(30):
        for call, taken in times.items():
            start = time.process_time()
            call()
            taken.append(time.process_time() - start)
    ours, bare = (min(taken) for taken in times.values())
    report(
        work, f"{duration(ours)}, {ours / bare:.2f}x", f"engine {duration(bare)}", "1.2x", ours <= 1.2 * bare
    )


def test_one_fit(report):
    giants, labels, _ = computed_giants()
    model = specstudio.build_model(giants, labels=labels, method="paper")
    star = observed(giants.take(slice(1)), snr=100)[0].spectrum(0)
    compare(
        report,
        "One default fit of a simulated APOGEE spectrum in memory",
        lambda: specstudio.fit_spectra(model, star),
        one_blas_thread()(lambda: list(Fitter(model, FitSettings()).fit_all([star]))),
    )


def test_one_temperature(report, shared):
    [star] = specstudio.read_spectra(shared / "formats" / "harps_s1d_sun_ganymede.fits")
    relations = specstudio.read_relations("fgk")
    compare(
        report,
        "One temperature of a HARPS spectrum in memory, by the built-in set",
        lambda: specstudio.apply_relations(relations, star),
        one_blas_thread()(
            lambda: Thermometer(relations, shipped_templates(), ThermometerSettings()).measure(star)
        ),
    )
