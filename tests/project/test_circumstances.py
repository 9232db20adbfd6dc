import numpy as np
import pytest
from astropy.io import fits

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.engine.table import DataTable
from specstudio.io.spectra import ReadOptions
from specstudio.project.catalogue import Selection, catalogue, described, select, stellar_labels
from specstudio.project.circumstances import with_circumstances
from specstudio.project.loading import LoadReport, load_files
from specstudio.project.notices import Notice
from specstudio.project.relinking import reload_changed
from specstudio.project.sources import read_spectrum
from specstudio.project.store import Project
from specstudio.project.taking_labels import add_header_column, header_cards
from specstudio.project.viewing import signal_range
from tests.small_spectra import WAVE, line_flux, one_spectrum


@pytest.mark.parametrize("longitude", [149.07, -70.73, 204.53, 5.7])
@pytest.mark.parametrize("is_stated", [True, False])
def test_a_night_is_not_cut_in_two_anywhere_on_earth(longitude, is_stated):
    local_hours = np.array([19, 24, 29.5, 24 + 19, 24 + 28])
    mjd = 58849 + local_hours / 24 - ((longitude + 180) % 360 - 180) / 360
    site = {"site_longitude": np.full(5, longitude)} if is_stated else {}
    nights = with_circumstances(DataTable({"mjd": mjd, **site}))["night"]
    assert nights.tolist() == ["2020-01-01"] * 3 + ["2020-01-02"] * 2


def test_a_bare_date_is_its_own_night_and_no_date_is_none():
    assert with_circumstances(DataTable({"mjd": np.array([58849, np.nan])}))["night"].tolist() == [
        "2020-01-01",
        "",
    ]


def test_the_computed_airmass_is_what_observatories_state(shared):
    names = ("elodie_s1d_gj436", "uves_pipeline_1d_blue", "iraf_loglin_mage_qso")
    with Project.create() as project:
        load_files(project, [shared / "formats" / f"{name}.fits" for name in names])
        stated = described(project)["airmass"]
        assert sorted(stated) == pytest.approx([1.047, 1.069, 1.149], abs=1e-3)
        computed = with_circumstances(catalogue(project).without("stated_airmass"))["airmass"]
        assert computed == pytest.approx(stated, abs=0.02) and not np.array_equal(computed, stated)


def test_a_picked_card_is_a_column_and_no_label(tmp_path):
    for number in (1, 2):
        with fits.open(one_spectrum(tmp_path / f"{number}.fits", number / 5), "update") as file:
            file[0].header.update({"TEFF": 5000 + number, "HIERARCH ESO TEL AMBI FWHM": 0.5 * number})
    with Project.create() as project:
        load_files(project, [tmp_path])
        assert {"TEFF", "ESO TEL AMBI FWHM"} <= header_cards(project).keys()
        assert add_header_column(project, "TEFF") == "header_teff"
        seeing = add_header_column(project, "ESO TEL AMBI FWHM")
        assert select(project, Selection(where=f"{seeing} > 0.8"))["header_teff"].tolist() == [5002]
        assert "teff" not in catalogue(project) and not stellar_labels(catalogue(project))


def test_an_edited_wavelength_file_marks_its_spectra_as_changed(tmp_path):
    fits.writeto(tmp_path / "star.fits", line_flux(0.5))
    fits.writeto(tmp_path / "wave.fits", WAVE)
    with Project.create() as project:
        load_files(project, [tmp_path / "star.fits"], ReadOptions(wave_file="wave.fits"))
        before = catalogue(project).row(0)
        fits.writeto(tmp_path / "wave.fits", WAVE + 1, overwrite=True)
        with pytest.raises(InputError, match=r"wave\.fits has changed"):
            read_spectrum(project, before["id"])
        reload_changed(project)
        assert read_spectrum(project, before["id"]).wave[0] == 5001
        assert catalogue(project)["reading"][0] != before["reading"]


def test_a_header_card_follows_its_file(tmp_path):
    one_spectrum(path := tmp_path / "star.fits", 0.5)
    fits.setval(path, "EXPTIME", value=10)
    with Project.create() as project:
        load_files(project, [path])
        name = add_header_column(project, "EXPTIME")
        fits.setval(path, "EXPTIME", value=20)
        reload_changed(project)
        assert catalogue(project)[name].tolist() == [20]


def test_remarks_on_a_load_stand_on_lines_of_their_own():
    told = {Notice(text, text): [name] for text, name in {"One.": "a", "Two.": "a", "Three.": "b"}.items()}
    lines = str(LoadReport(2, (), {}, told=told)).splitlines()
    assert lines == ["Loaded 2 spectra. 2 remarks on a:", "• One.", "• Two.", "b: Three."]


def test_noise_at_the_end_of_a_spectrum_does_not_set_the_range_of_its_preview():
    noise = np.where(np.arange(20_000) < 1000, 5, 0.01) * np.random.default_rng(0).normal(size=20_000)
    low, high = signal_range(Spectrum(np.arange(20_000.0), 1 + noise))
    assert -0.2 < low < 0.9 and 1.03 < high < 2
