import numpy as np
import pytest

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.spectrum import Frame, Medium, Spectrum, SpectrumInfo, SpectrumStack
from specstudio.io.spectra import ReadOptions, spectra_in_memory
from tests.io.spectra.samples import ERROR, FLUX, WAVE


def test_a_spectrum_in_memory_follows_the_rules_of_a_file_and_is_left_untouched():
    wave, flux = WAVE[::-1].copy(), FLUX[::-1].copy()
    flux[:3] = 0
    info = SpectrumInfo(name="HD 1/2.txt", medium=Medium.AIR, frame=Frame.REST, mjd=58000.5)
    [read] = spectra_in_memory(Spectrum(wave, flux, ERROR, info), ReadOptions(medium="vacuum"))
    np.testing.assert_array_equal([read.wave, read.flux], [WAVE, np.r_[FLUX[:-3], [np.nan] * 3]])
    assert (read.info.name, read.info.medium, read.info.mjd) == ("HD 1/2.txt", "vacuum", 58000.5)
    assert flux[0] == 0 and wave.flags.writeable


def test_a_stack_in_memory_numbers_its_spectra():
    file = spectra_in_memory(SpectrumStack(WAVE, np.array([FLUX, 2 * FLUX])), name="grid")
    assert file.summary["name"].tolist() == ["grid-1", "grid-2"]
    np.testing.assert_array_equal(file[1].flux, 2 * FLUX)


def test_arrays_that_do_not_belong_together_are_refused():
    with pytest.raises(InputError, match="200 wavelengths, but 199 fluxes"):
        spectra_in_memory(Spectrum(WAVE, FLUX[1:]))[0]
