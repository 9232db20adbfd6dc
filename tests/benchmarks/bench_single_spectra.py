"""What single observed spectra show of the noise estimate, the velocity zero point and the label scale."""

import numpy as np
import pytest

import specstudio
from specstudio.engine.spectra.correlation import find_peak
from specstudio.engine.spectra.noise import estimate_noise
from specstudio.io.spectra import open_spectra
from specstudio.io.templates import shipped_templates
from tests.benchmarks.bench_parameters import LABELS, SUNS, cells

pytestmark = pytest.mark.filterwarnings("ignore::specstudio.engine.errors.InputNote")
WITH_ERRORS = (
    "apstar_r6_2M00005143.fits",
    "aspcapstar_r6_2M03122509.fits",
    "galah_blue_170407005201267.fits",
    "elodie_s1d_gj436.fits",
    "gaia_rvs_hd176650.csv",
)


def test_estimated_noise(shared, report):
    for name in WITH_ERRORS:
        spectrum = open_spectra(shared / "formats" / name)[0]
        ratio = np.nanmedian(estimate_noise(spectrum) / spectrum.error)
        report(f"Estimated over stated noise, {name}", f"{ratio:.2f}")


def test_velocity_zero_point(shared, report):
    for name in SUNS:
        peak = find_peak(open_spectra(shared / "formats" / name)[0], shipped_templates())
        report(f"Velocity of the Sun at rest, {name}", f"{peak.shift:+.2f} km/s")


def test_error_of_the_label_scale(shared, report):
    for name in (SUNS[0], "gbs_harps_aldebaran.fits"):
        table = specstudio.apply_relations("fgk", shared / "formats" / name)
        report(f"fgk's scale error, {name}", cells(np.array(table[f"e_{it}_scale"])[0] for it in LABELS))
