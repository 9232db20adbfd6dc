import numpy as np
import pytest
from astropy.io import fits

import specstudio
from specstudio.io.relations import read_relations
from tests.engine.ratios.toy_library import write_toy_library


@pytest.fixture
def toy(tmp_path):
    return write_toy_library(tmp_path / "toy.fits")


def test_the_library_gives_independent_relations_good_to_60_k_on_unseen_stars(cli, shared, tmp_path):
    library, output = shared / "libraries/indous_fgk.fits", tmp_path / "r.ecsv"
    cuts = "--where", "feh > -0.6", "--min-rho", 0.9, "--max-precision", 200
    result = cli("relations", "search", library, *cuts, "-o", output)
    assert result.exit_code == 0, result.stderr
    relations = read_relations(output)
    assert len(relations) >= 80
    assert f"{len(relations)}  Independent" in result.stdout
    assert relations.precision.max() < 200
    assert np.abs(relations.rho).min() > 0.9
    windows = np.stack([relations.numerator, relations.denominator], axis=1)
    first, second = windows[:, None, :, None], windows[None, :, None, :]
    shared_width = np.minimum(first[..., 1], second[..., 1]) - np.maximum(first[..., 0], second[..., 0])
    assert np.array_equal((shared_width > 1e-3).any(axis=(2, 3)), np.eye(len(relations)))
    assert relations.cross_validated["covariance"] <= 60 < relations.cross_validated["median"]


def test_the_table_returned_measures_as_the_file_does(toy, tmp_path):
    table = specstudio.search_relations(toy, output=tmp_path / "r.fits", max_precision=150, folds=False)
    direct, loaded = (specstudio.apply_relations(given, toy, rv=0) for given in (table, tmp_path / "r.fits"))
    assert np.isfinite(direct["teff"]).mean() > 0.9
    np.testing.assert_allclose(direct["teff"], loaded["teff"])


def test_an_empty_cut_is_named_with_a_value_that_works(cli, toy, tmp_path):
    output = tmp_path / "r.csv"
    result = cli("relations", "search", toy, "--max-precision", 1, "-o", output)
    assert (result.exit_code, output.exists()) == (2, False)
    assert "Precision < 1 K" in result.stderr
    offer = result.stderr.strip().removesuffix(".").split("Try ")[1].split()
    assert cli("relations", "search", toy, *offer, "--no-folds", "-o", output).exit_code == 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--target", "mass"), "no column 'mass'"),
        (("--where", "teff > 9000"), "at least 20 spectra"),
        (("--teff-term",), "other labels"),
        (("--ranges", "blue"), "not a wavelength range"),
        (("--keep", "accepted", "--no-folds"), "Still unvetted"),
    ],
)
def test_bad_input_gets_one_message(cli, toy, tmp_path, options, words):
    result = cli("relations", "search", toy, *options, "-o", tmp_path / "r.ecsv")
    assert result.exit_code == 2
    assert words in result.stderr


def test_gravity_with_a_term_in_teff_at_a_chosen_resolution(toy, tmp_path):
    options = {
        "target": "log g",
        "teff_term": True,
        "min_rho": 0.8,
        "min_excursion": 0.05,
        "min_precision_ratio": 1,
    }
    table = specstudio.search_relations(
        toy, output=tmp_path / "g.fits", train_resolving_power=3000, ranges="5000-5130", **options
    )
    relations = read_relations(tmp_path / "g.fits")
    assert (relations.target, relations.unit, relations.resolution.power) == ("logg", "dex", 3000)
    assert relations.needs_teff
    assert len(table) == len(relations)
    assert table.meta["cross_validated"]["covariance"] < 0.3


@pytest.mark.filterwarnings("ignore::specstudio.engine.errors.InputNote")
def test_a_coarser_resolution_degrades_spectra_and_does_not_relabel_them(toy, tmp_path):
    def search(spectra=toy, **settings):
        found = specstudio.search_relations(spectra, min_rho=0.85, max_precision=400, folds=False, **settings)
        assert found.meta["resolution"] == {"power": 2000}
        return found["c1"].value.tolist()

    degraded = search(train_resolving_power=2000)
    relabelled = search(resolving_power=2000, train_resolving_power=2000)
    assert search(resolving_power=2000) == degraded != relabelled
    with fits.open(toy) as hdus:
        del hdus[0].header["SPEC_RES"]
        hdus.writeto(tmp_path / "unstated.fits")
    assert search(tmp_path / "unstated.fits", resolving_power=2000) == relabelled
