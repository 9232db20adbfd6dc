"""Labels joined by a part of the name, and taken from names and header cards."""

import numpy as np
import pytest
from astropy.io import fits

from specstudio.api.inputs import opened
from specstudio.engine.errors import InputError, InputNote
from specstudio.io.spectra import ReadOptions
from specstudio.project.catalogue import catalogue
from specstudio.project.joining import match_rows, propose_join
from specstudio.project.own_labels import labels_in, suggested_pattern
from tests.project.test_identity import table
from tests.small_spectra import labelled_stack, one_spectrum
from tests.test_roads import run

MILES = [f"MILES_res2.50_star_m{number:04}V" for number in (272, 2, 50)]
TIMES = [f"HARPS.2019-01-{day:02}T03_{minute}_17" for day, minute in ((3, 41), (9, 12), (27, 55))]


@pytest.mark.parametrize(
    ("names", "columns", "rows"),
    [
        (MILES, {"id": ["0002", "0050", "0272"]}, [2, 0, 1]),
        (MILES, {"no": np.arange(1, 986), "type": ["V"] * 985}, [271, 1, 49]),
        (["HD1234_2019-01-05", "HD77_2020-11-30"], {"hd": [77, 5, 1234]}, [2, 0]),
        (
            ["red_tau_Cet_001", "red_BD+20_5_001", "red_Sun_002"],
            {"star": ["Sun", "τ Ceti", "BD+20 5"]},
            [1, 2, 0],
        ),
        (["delCep0008-noh2o", "delCep0009-noh2o"], {"star": ["eta Aql", "del Cep"]}, [1, 1]),
        (["HD1_a", "HD2_a", "HD2B_a"], {"star": ["HD 1", "HD 2"]}, [0, 1, -1]),
        # Each of these would be a guess.
        (MILES[:1], {"no": np.arange(1, 986)}, None),
        (TIMES, {"n": np.arange(1, 32)}, None),
        ([f"spec{n}" for n in range(40)], {"n": np.arange(1, 41)}, None),
        (["a_V", "b_V"], {"band": ["V", "K"]}, None),
    ],
)
def test_a_part_of_the_name_is_proposed_only_where_it_is_plain(names, columns, rows):
    spectra, labels = table(name=names), table(**columns)
    join = propose_join(spectra, labels)
    assert (join and match_rows(spectra, labels, join).rows.tolist()) == rows


def test_a_nameless_stack_is_never_joined_by_its_numbering(tmp_path):
    with pytest.warns(InputNote, match="row order"):
        found = run(
            labelled_stack(tmp_path / "s.fits", 3, named=False), {"id": [3, 1, 2], "teff": [4e3, 5e3, 6e3]}
        )
    assert found["teff"].tolist() == [4000, 5000, 6000]


def test_a_command_says_which_part_it_joined_by_and_can_be_told(tmp_path):
    files = [one_spectrum(tmp_path / f"{name}.fits", depth / 10) for depth, name in enumerate(MILES, 1)]
    (labels := tmp_path / "labels.csv").write_text("ID,Teff\n0002,4002\n0050,4050\n0272,4272\n")
    with pytest.warns(InputNote, match=r"m\[0272\]V"):
        assert run(files, labels)["teff"].tolist() == [4272, 4002, 4050]
    with pytest.raises(InputError, match="--name-labels"):
        run(files[0], labels)
    assert run(files[0], labels, name_labels="_m{id}V")["teff"].tolist() == [4272]


@pytest.mark.parametrize(
    ("name", "pattern", "expected"),
    [
        ("lte05000-4.50-0.5.PHOENIX", "lte{teff}-{logg}{feh}", {"teff": 5000, "logg": 4.5, "feh": -0.5}),
        (
            "p5250_g+4.5_m0.0_t01_z-0.25",
            "p{Teff}_g{log g}*_z{feh}",
            {"teff": 5250, "logg": 4.5, "feh": -0.25},
        ),
        ("T4750G25Zm0p50", "t{teff}g{logg/10}z{feh}", {"teff": 4750, "logg": 2.5, "feh": -0.5}),
        ("RS_Pup_ph0.25", "{star}_ph{phase}", {"star": "RS_Pup", "phase": 0.25}),
        ("night3-l Car", "night*-{name}", {"star": "l Car"}),
    ],
)
def test_patterns(name, pattern, expected):
    assert labels_in([name], pattern, {}).row(0) == expected


@pytest.mark.parametrize("pattern", ["teff", "t{teff", "{teff}}", "*a*b*c*d*e*{teff}"])
def test_patterns_that_cannot_be_used(pattern):
    with pytest.raises(InputError, match="pattern"):
        labels_in(["t5000"], pattern, {})


def test_a_name_that_does_not_fit_is_named():
    found = labels_in(["t5000", "sun"], "t{teff}", {})
    assert np.isnan(found["teff"][1]) and "does not fit sun" in found.remarks[0]


def test_the_suggested_pattern_has_a_field_for_what_varies():
    assert suggested_pattern(["v2_t5000_g4.5_z-0.5", "v2_t5250_g4.0_z+0.0"]) == "v2_t{teff}_g{logg}_z{feh}"
    assert suggested_pattern(["sun", "vega"]) == ""


def test_names_and_cards_give_labels_on_every_road(tmp_path):
    for number, (logg, teff) in enumerate([(10, 4000), (20, 9999), (30, 6000)], 1):
        fits.setval(one_spectrum(tmp_path / f"g{logg}.fits", number / 10), "HIERARCH SYN T", value=teff)
    read = {"name_labels": "g{logg/10}", "header_labels": "teff=SYN T"}
    with pytest.warns(InputNote, match="missing for g20"):
        assert run(tmp_path, where="logg > 1.5 and teff > 0", **read)["teff"].tolist() == [6000]
    with (
        pytest.warns(InputNote, match="missing for g20"),
        opened(tmp_path, None, ReadOptions(**read)) as project,
    ):
        np.testing.assert_array_equal(catalogue(project)["teff"], [4000, np.nan, 6000])
