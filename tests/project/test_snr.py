from dataclasses import replace

import numpy as np
import pytest

from specstudio.api.inputs import chosen, opened
from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.spectra import spectra_in_memory, write_spectrum, write_stack
from specstudio.project.catalogue import Selection, catalogue
from specstudio.project.loading import load_files
from specstudio.project.quality import snr_of
from specstudio.project.store import Project
from tests.small_spectra import AT_REST
from tests.test_roads import run

SNRS = np.array([10.0, 40, 70, 300])


def noisy(with_errors=False, step=0.09):
    """Lines of the stated width every 10 Å, on a sloping continuum in cgs units."""
    wave, random = np.arange(5000, 6000, step), np.random.default_rng(1)
    lines = 1 - 0.5 * np.exp(-0.5 * ((wave % 10 - 5) / 0.13) ** 2)
    continuum = 1e-13 * wave / 5000
    error = continuum / SNRS[:, None]
    flux = continuum * lines + error * random.normal(size=error.shape)
    return SpectrumStack(wave, flux, error if with_errors else None, AT_REST)


@pytest.mark.parametrize("with_errors", [False, True])
@pytest.mark.parametrize("step", [0.09, 0.03])
def test_it_is_the_snr_that_was_put_in(with_errors, step):
    stack = noisy(with_errors, step)
    alone = [snr_of(spectra_in_memory(stack.spectrum(row)))[0] for row in range(len(stack))]
    assert alone == snr_of(spectra_in_memory(stack)).tolist()
    assert alone == pytest.approx(SNRS.tolist(), rel=0.15)


def test_a_gap_at_the_usual_place_and_an_empty_spectrum():
    stack = noisy()
    stack.flux[0, (stack.wave > 5200) & (stack.wave < 5800)] = np.nan
    stack.flux[1] = np.nan
    snr = snr_of(spectra_in_memory(stack))
    assert snr[0] == pytest.approx(10, rel=0.15) and np.isnan(snr[1])


def test_it_is_a_filter_on_every_road(tmp_path):
    stack = noisy()
    spectra = [
        replace(stack.spectrum(row), info=replace(AT_REST, name=name)) for row, name in enumerate("abcd")
    ]
    for spectrum in spectra:
        write_spectrum(tmp_path / f"{spectrum.info.name}.fits", spectrum)
    files = sorted(tmp_path.iterdir())
    with Project.create(tmp_path / "p.specstudio") as project:
        load_files(project, files)
    for given in (files, project.path, spectra):
        assert run(given, where="SNR > 50")["name"].tolist() == ["c", "d"]
        with opened(given) as scratch:
            assert chosen(scratch, Selection(where="snr > 50"))["name"].tolist() == ["c", "d"]


def test_a_stacks_own_snr_stands(tmp_path):
    write_stack(tmp_path / "s.fits", noisy(), DataTable({"snr": np.array([1, np.nan, 3, 4])}))
    with Project.create() as project:
        load_files(project, [tmp_path / "s.fits"])
        assert catalogue(project)["snr"] == pytest.approx([1, 40, 3, 4], rel=0.15)
