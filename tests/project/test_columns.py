import shlex
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import specstudio
from specstudio.cli.main import main
from specstudio.engine.errors import InputError, InputNote
from specstudio.engine.table import DataTable
from specstudio.io.tables import TABLE_FORMATS, read_table
from specstudio.project.catalogue import Selection, catalogue, save_subset, select, stellar_labels
from specstudio.project.cepheids.labels import label_table, store
from specstudio.project.cepheids.stars import Star
from specstudio.project.column_export import columns_recipe, columns_to_export
from specstudio.project.column_names import FIT, column_groups, column_title
from specstudio.project.columns import all_columns, out_of_date, project_columns
from specstudio.project.joining import Join, join_labels
from specstudio.project.listing import MAIN_COLUMNS, listing_of
from specstudio.project.loading import load_files, remove_spectra
from specstudio.project.plotting.points import plotted
from specstudio.project.plotting.presets import residuals
from specstudio.project.plotting.summary import summarise
from specstudio.project.psm.models import MODEL_ENTRIES, ModelOrigin, model_names
from specstudio.project.store import Project
from specstudio.project.synthesis.abundances import ABUNDANCES, measure_abundances
from specstudio.project.thermometer.measuring import current_setup, measure
from tests.cepheid_files import measured, survey_files  # noqa: F401
from tests.fitted_project import STARS, add_stars, fit, outdate_fits
from tests.small_spectra import labelled_stack

SOME = Selection(where="star != 'HD 1'")
FLAGS = ["", "uncalibrated", "at_bound poor_fit", "poor_fit", "failed", ""]


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "p.specstudio") as project:
        add_stars(project, tmp_path)
        yield project


def picked(project, where):
    return np.flatnonzero(project_columns(project).passing(project, Selection(where=where))).tolist()


def test_a_result_stands_beside_the_label_and_is_no_label(project):
    before = catalogue(project)
    fits, table = fit(project, SOME), all_columns(project)
    assert np.array_equal(table["teff"], before["teff"]) and catalogue(project) is before
    assert np.array_equal(table["e_fit_teff"], [np.nan, np.nan, *fits["e_teff"]], equal_nan=True)
    assert table["fit_teff"][2:] == pytest.approx(STARS[2:, 0], abs=30) and table.units["fit_teff"] == "K"
    assert picked(project, "fit_teff - teff > 100") == picked(project, "FIT_TEFF−Teff>100") == [4, 5]
    assert stellar_labels(table) == ["teff", "logg", "feh"]
    assert list(column_groups(table)) == ["Labels", "Fit", "Observation", "File"]
    assert column_title(table, "e_fit_feh_sys") == "Systematic error of fitted [Fe/H]"
    assert all_columns(project) is table


def test_no_result_and_a_failure_do_not_pass_as_unflagged(project):
    fit(project, SOME, FLAGS)
    assert picked(project, "fit_flags == ok") == [2, 7]
    assert picked(project, FIT.unflagged) == [2, 3, 7]
    assert picked(project, "fit_flagged == yes") == [4, 5, 6]
    assert picked(project, "fit_flags has poor_fit") == [4, 5]
    assert picked(project, "fit_flags lacks at_bound and teff > 0") == [2, 3, 5, 7]


def test_a_fit_of_a_whole_star_stands_with_each_spectrum_and_is_not_averaged_down(project):
    fits = fit(project, SOME, group_by="star")
    assert np.array_equal(all_columns(project)["fit_teff"][2:], np.repeat(fits["teff"], 2))
    means = columns_to_export(project, SOME, "star").table
    assert means["e_fit_teff"] == pytest.approx(fits["e_teff"]) and np.isnan(means["scatter_fit_teff"]).all()
    table = all_columns(project)
    summary = summarise(table, plotted(table, residuals(table, "fit_teff")))
    assert summary.headline.startswith("3 spectra") and len(summary.worst) == 3


def test_a_result_that_is_out_of_date_is_left_out_with_its_reason(project):
    fit(project)
    outdate_fits(project)
    export = columns_to_export(project, Selection())
    assert "fit_teff" not in all_columns(project) and "fit_teff" not in export.table
    assert "after a change to the settings" in export.remark == str(out_of_date(project)[0])
    with pytest.raises(InputError, match=r"Out of date.*Fit panel"):
        picked(project, "teff - fit_teff > 0")
    with pytest.raises(InputError, match=r"no ratio_teff yet. The Thermometer panel"):
        picked(project, "ratio_teff > 0")
    project.undo()
    assert "fit_teff" in all_columns(project) and not out_of_date(project)


def test_a_subset_from_results_keeps_its_spectra_and_one_from_labels_follows_them(project):
    fit(project)
    odd = Selection(where="fit_teff - teff > 100")
    with pytest.raises(InputError, match=r"fit_teff is a result.*Name a subset by it"):
        select(project, odd)
    save_subset(project, "odd", subset := project_columns(project).subset(project, odd))
    assert subset.chosen_by == odd.where and "biased" in str(subset)
    for where, is_cut in {
        "fit_teff > 0": False,
        "feh - logg < 0": False,
        "teff - fit_teff < 9": True,
    }.items():
        assert project_columns(project).subset(project, Selection(where=where)).by_residual == is_cut
    assert project_columns(project).subset(project, Selection("odd", FIT.unflagged)).by_residual
    fit(project, Selection("odd"))
    assert not out_of_date(project) and picked(project, "fit_teff > 0") == [4, 5]
    outdate_fits(project)
    assert select(project, Selection("odd"))["star"].tolist() == ["HD 3", "HD 3"]
    first = Selection(where="night == 2017-09-03")
    assert project_columns(project).subset(project, first).ids is None and len(select(project, first)) == 4


def test_an_exported_table_can_be_joined_again(project, tmp_path):
    old = fit(project)["teff"]
    columns_to_export(project, Selection()).write(path := tmp_path / "all.csv")
    join_labels(project, path, read_table(path), Join("name"))
    fit(project, SOME)
    table = all_columns(project)
    assert np.array_equal(table["known_fit_teff"], old) and np.isnan(table["fit_teff"][:2]).all()
    assert np.isfinite(table["e_known_fit_teff"]).all()
    assert stellar_labels(catalogue(project)) == stellar_labels(table) == ["teff", "logg", "feh"]
    outdate_fits(project)
    assert "fit_teff" not in all_columns(project) and "known_fit_teff" in all_columns(project)


def test_means_keep_identifiers_whole_and_their_own_counts(project):
    gaia = 5853498713190525697 + np.arange(8) // 2
    labels = {"name": catalogue(project)["name"], "gaia": gaia, "n_spectra": np.full(8, 77)}
    labels |= {"n_teff": np.full(8, 77), "source": np.array(list("aabbccde"))}
    join_labels(project, "Literature", DataTable(labels), Join("name"))
    means = columns_to_export(project, Selection(), "star").table
    assert means["gaia"].tolist() == gaia[::2].tolist() and means["table_source"].tolist() == [*"abc", ""]
    assert means["n_spectra"].tolist() == means["n_teff"].tolist() == [2] * 4


def test_a_label_that_is_replaced_does_not_keep_its_error(project):
    names = catalogue(project)["name"][:3]
    first = {"name": names, "teff": np.full(3, 5000.0), "e_teff": np.full(3, 20.0)}
    join_labels(project, "First", DataTable(first), Join("name"))
    second = {"name": names, "teff": np.array([5300, 5000, np.nan])}
    join_labels(project, "Second", DataTable(second), Join("name"))
    np.testing.assert_equal(all_columns(project)["e_teff"][:3], [np.nan, 20, 20])


def test_an_export_gives_nameless_stars_no_names(tmp_path):
    with Project.create() as project:
        load_files(project, [labelled_stack(tmp_path / "stack.fits", 3)])
        assert all_columns(project)["star"].tolist() == ["star 0", "star 1", "star 2"]
        assert "star" not in columns_to_export(project, Selection()).table


@pytest.mark.parametrize("count", [8, 5])
def test_a_gaia_source_id_survives_every_format(project, tmp_path, count):
    fit(project, SOME, FLAGS)
    ids = 5853498713190525696 + np.arange(1, count + 1)
    labels = DataTable({"name": catalogue(project)["name"][:count], "source_id": ids})
    join_labels(project, "Gaia", labels, Join("name"))
    assert picked(project, f"source_id == {ids[2]}") == [2]
    for suffix, *_ in TABLE_FORMATS.values():
        columns_to_export(project, Selection()).write(path := tmp_path / f"all{suffix}")
        if suffix == ".tex":
            assert all(str(it) in path.read_text() for it in ids)
        else:
            assert list(map(int, read_table(path)["source_id"][:count])) == ids.tolist()


def test_the_copied_command_and_function_give_the_table(project, tmp_path, monkeypatch):
    fits = fit(project, flags=[""] * 7 + ["poor_fit"])
    recipe = columns_recipe(project, Selection(where=FIT.unflagged), "star")
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(main, shlex.split(recipe.as_command())[1:]).exit_code == 0
    table = read_table(tmp_path / recipe.output)
    assert table["n_spectra"].tolist() == [2, 2, 2, 1]
    assert table["fit_teff"][0] == pytest.approx(fits["teff"][:2].mean())
    means = specstudio.export_columns(project.path, mean_by="star")
    assert means["n_fit_teff"].tolist() == [2, 2, 2, 1] and means["fit_teff"][3].value == fits["teff"][6]
    outdate_fits(project)
    with pytest.warns(InputNote, match=r"Out of date"):
        assert "fit_teff" not in specstudio.export_columns(project.path).colnames


def test_velocities_and_phases_are_columns_until_a_date_changes(measured):  # noqa: F811
    with Project.open(measured, snapshot=True) as project:
        table, labels = all_columns(project), label_table(project)
        rows = np.argsort(table["name"])[np.argsort(np.argsort(labels["name"]))]
        for name, own in {
            "velocity_rv": "rv",
            "cepheid_phase": "phase",
            "e_cepheid_shift": "e_phase_shift",
        }.items():
            assert np.array_equal(table[name][rows], labels[own], equal_nan=True)
        join_labels(
            project,
            "dates",
            DataTable({"name": table["name"][:1], "mjd": table["mjd"][:1] + 9}),
            Join("name"),
        )
        table = all_columns(project)
        assert (
            np.flatnonzero(np.isnan(table["velocity_rv"])).tolist() == [0]
            and table["velocity_flags"][0] == ""
        )
        assert [it.n_spectra for it in out_of_date(project)] == [1]
        remove_spectra(project, table["id"])
        assert not len(all_columns(project))


def test_temperatures_and_abundances_are_columns(project):
    rows, stars = catalogue(project), ("teff", "logg", "feh")
    measure_abundances(project, int(rows["id"][3]), model_names(project)[0])
    ratios = measure(project, current_setup(project)).table
    table = all_columns(project)
    assert [table[f"synthesis_{name}"][3] for name in stars] == project.get(ABUNDANCES).table["value"][
        :3
    ].tolist()
    assert np.flatnonzero(table["synthesis_flagged"] != "").tolist() == [3]
    assert np.array_equal(table["ratio_teff"], ratios["teff"], equal_nan=True)
    assert (ratios["flags"] != "").all() and not picked(project, "ratio_flagged == no")


def test_a_star_counts_as_trained_on_by_any_of_its_spectra(project):
    [(name, entry)] = project.items(MODEL_ENTRIES).items()
    origin = ModelOrigin(Selection(), catalogue(project)["id"][2:3], entry.labels)
    project.put("Pretend that it was built here", MODEL_ENTRIES, replace(entry, origin=origin), name)
    fit(project)
    assert picked(project, "fit_trained == yes") == [2, 3]


def test_a_cepheid_without_data_has_no_phases(project):
    store(project, "Add a star", stars={"hd1": Star("HD 1")})
    assert "cepheid_phase" not in all_columns(project)


@pytest.mark.parametrize(
    "columns", [{"fit_flagged": ["no"]}, {"fit_flagged": [""], "fit_flags": [""]}, {"fit_flagged": [np.nan]}]
)
def test_remains_of_results_in_a_joined_table_can_be_listed(project, columns):
    own = {"name": catalogue(project)["name"][:1], "vmag": [7.0], **columns}
    join_labels(project, "export.csv", DataTable({k: np.array(v) for k, v in own.items()}), Join("name"))
    listing = listing_of(project, project_columns(project), Selection(), "", MAIN_COLUMNS)
    assert "vmag" in listing.found
