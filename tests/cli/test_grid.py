"""Grids from elsewhere. Each has one Gaussian line, whose depth tells its labels."""

import itertools

import numpy as np
import pytest
from astropy.io import fits

from specstudio.api.synthesis import import_grid
from specstudio.engine.errors import InputError
from specstudio.io.grids.files import labels_in_name
from specstudio.io.spectra import open_spectra

WAVE = np.arange(6000, 6010, 0.01)
NODES = list(itertools.product((5000, 5500, 6000), (4.0, 4.5), (-0.5, 0.0)))


def flux(teff, logg, feh, wave=WAVE, fwhm=0.1):
    depth = (0.3 + (6000 - teff) / 5000 + logg / 50 + feh / 3) * 0.1 / fwhm
    return 1 - depth * np.exp(-4 * np.log(2) * ((wave - 6005) / fwhm) ** 2)


def texts(folder):
    for teff, logg, feh in NODES:
        name = f"t{teff}g{logg * 10:.0f}z{'m' if feh < 0 else 'p'}{abs(feh) * 100:03.0f}.spec"
        np.savetxt(folder / name, np.c_[WAVE, flux(teff, logg, feh), np.full(len(WAVE), 1e15)])
    return folder, {"name_pattern": "t{teff}g{logg/10}z{feh/100}", "medium": "air"}


def headers(folder):
    for number, (teff, logg, feh) in enumerate(NODES):
        cards = {
            "CRVAL1": 6000,
            "CDELT1": 0.01,
            "CRPIX1": 1,
            "CTYPE1": "AWAV",
            "TEFF": teff,
            "LOG_G": logg,
            "FEH": feh,
        }
        fits.writeto(folder / f"{number}.fits", flux(teff, logg, feh), fits.Header(cards))
    return folder, {}


def phoenix(folder):
    fits.writeto(folder / "WAVE_PHOENIX-ACES-AGSS-COND-2011.fits", WAVE)
    for teff, logg, feh in NODES:
        (own := folder / "PHOENIX-ACES-AGSS-COND-2011" / f"Z-{abs(feh)}").mkdir(parents=True, exist_ok=True)
        header = fits.Header({"PHXTEFF": teff, "PHXLOGG": logg, "PHXM_H": feh, "PHXALPHA": 0.0})
        fits.writeto(
            own / f"lte0{teff}-{logg:.2f}-{abs(feh)}.PHOENIX-HiRes.fits", flux(teff, logg, feh), header
        )
    return folder / "PHOENIX-ACES-AGSS-COND-2011", {}


def ferre(folder):
    whole = "N_OF_DIM = 3\n N_P = 3 2 2\n LABEL(1) = 'TEFF'\n LABEL(2) = 'LOGG'\n LABEL(3) = 'METALS'\n"
    whole += " LLIMITS = 5000. 4.0 -0.5\n STEPS = 500. 0.5 0.5"
    chips = [
        f"{whole}\n NPIX = 500\n WAVE = {start} 1.0d-2\n LOGW = 0\n VACUUM = 1" for start in (6000, 6005)
    ]
    header = "".join(f" &SYNTH\n {part}\n /\n" for part in (f"MULTI = 2\n {whole}", *chips))
    np.savetxt(folder / "f_grid.dat", [flux(*node) for node in NODES], header=header.rstrip(), comments="")
    return folder / "f_grid.dat", {}


def payne(folder):
    np.savez(folder / "training.npz", spectra=[flux(*node) for node in NODES], labels=np.transpose(NODES))
    np.savez(folder / "my_wavelength.npz", wavelength=WAVE)
    return folder / "training.npz", {"label_names": "Teff, logg, [Fe/H]", "medium": "vacuum"}


@pytest.mark.parametrize(
    ("make", "medium"),
    [(texts, "air"), (headers, "air"), (phoenix, "vacuum"), (ferre, "vacuum"), (payne, "vacuum")],
)
def test_a_grid_keeps_its_labels_when_picked_cropped_and_degraded(tmp_path, make, medium):
    (tmp_path / "grid").mkdir()
    path, options = make(tmp_path / "grid")
    import_grid(
        path, output=tmp_path / "stack.fits", ranges="6003-6007", fwhm=0.3, where="teff > 5000", **options
    )
    file = open_spectra(tmp_path / "stack.fits")
    stack, labels = file.stack(), file.labels
    nodes = list(zip(*(labels[name].tolist() for name in ("teff", "logg", "feh")), strict=True))
    assert sorted(nodes) == NODES[4:] and labels.numeric_names() == ["teff", "logg", "feh"]
    expected = [flux(*node, stack.wave, np.hypot(0.1, 0.3)) for node in nodes]
    np.testing.assert_allclose(stack.flux, expected, atol=1e-3)
    assert (stack.info.medium, stack.info.resolution.fwhm, stack.wave[0]) == (medium, 0.3, 6003)


def test_without_a_resolution_the_pixels_stay_and_a_model_follows(tmp_path, cli):
    path, _ = ferre(tmp_path)
    assert cli("psm", "grid", path, "--range", "6004:6006", "-o", tmp_path / "stack.fits").exit_code == 0
    np.testing.assert_allclose(
        open_spectra(tmp_path / "stack.fits")[3].flux[100], flux(*NODES[3])[500], rtol=1e-6
    )
    assert "3 labels" in cli("psm", "build", tmp_path / "stack.fits", "-o", tmp_path / "model.fits").output


def test_what_a_grid_does_not_say_is_asked_for(tmp_path):
    archive, named = payne(tmp_path)
    (tmp_path / "texts").mkdir()
    folder, _ = texts(tmp_path / "texts")
    for path, options, problem in (
        (archive, {}, "names of its 3 labels"),
        (archive, {"label_names": named["label_names"]}, "air or vacuum"),
        (archive, named | {"own_resolution": 5000, "resolving_power": 20_000}, "coarser"),
        (folder, {}, "Say where they stand"),
    ):
        with pytest.raises(InputError, match=problem):
            import_grid(path, output=tmp_path / "stack.fits", **options)


def test_names_that_spell_out_their_labels_need_no_pattern():
    assert labels_in_name("Teff5750_logg4p5_FeHm0.25_mg_fe+0.2.txt", None) == {
        "teff": 5750,
        "logg": 4.5,
        "feh": -0.25,
        "mg_fe": 0.2,
    }
