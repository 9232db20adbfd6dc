import numpy as np
import pytest

from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Medium, Spectrum
from specstudio.io.spectra import open_spectra, write_spectrum
from specstudio.io.templates import shipped_templates

OXYGEN = [
    6883.83,
    6885.75,
    6886.74,
    6888.95,
    6889.9,
    6892.37,
    6893.31,
    6896.04,
    6896.97,
    6899.95,
    6900.87,
    6904.12,
]
OXYGEN += [6905.02, 6908.53, 6909.43, 6913.2, 6914.09]


@pytest.fixture
def found(tmp_path):
    """The medium and frame read from a simulated star in a file that states neither."""

    def observe(velocity, medium, telluric_velocity=None, step=0.03):
        wave = np.arange(4800, 7000, step)
        flux = np.random.default_rng(1).normal(1, 0.01, len(wave))
        if velocity is not None:
            star = shipped_templates()[1].spectrum
            flux *= np.interp(wave, star.wave * (1 + velocity / SPEED_OF_LIGHT), star.flux)
        for line in OXYGEN if telluric_velocity is not None else ():
            flux *= 1 - 0.6 * np.exp(-(((wave - line * (1 + telluric_velocity / SPEED_OF_LIGHT)) / 0.1) ** 2))
        write_spectrum(tmp_path / "star.fits", Spectrum(convert(wave, Medium.AIR, Medium(medium)), flux))
        file = open_spectra(tmp_path / "star.fits")
        assert file[0].info == file.info()
        assert any("lines lie" in note for note in file.assumptions) == bool(file.info().medium)
        return file.info().medium, file.info().frame

    return observe


@pytest.mark.parametrize("medium", ["air", "vacuum"])
def test_lines_give_what_they_show_and_no_more(found, medium):
    assert found(0, medium) == (medium, "rest")
    assert found(-20, medium, telluric_velocity=0) == (medium, "topocentric")
    assert found(83, medium, telluric_velocity=0) == (medium, "topocentric")
    assert found(-20, medium, telluric_velocity=25) == (medium, None)
    assert found(-20, medium) == (None, None)
    assert found(None, medium) == (None, None)
    assert found(0, medium, step=0.5) == (None, None)
