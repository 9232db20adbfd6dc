import shutil
import warnings
from ast import literal_eval
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import specstudio
from specstudio.engine.cepheids.irsb_result import IrsbSettings
from specstudio.engine.cepheids.rephasing import RephaseSettings
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.io.tables import read_table, write_table
from specstudio.project.catalogue import catalogue, put_labels
from specstudio.project.cepheids import edits
from specstudio.project.cepheids.evidence import comparisons
from specstudio.project.cepheids.exports import write_labels
from specstudio.project.cepheids.importing import import_tables
from specstudio.project.cepheids.labels import label_table, star_table, sync_labels
from specstudio.project.cepheids.phasing import phasing
from specstudio.project.cepheids.reddening import implied_reddening
from specstudio.project.cepheids.spectra import NO_STAR
from specstudio.project.cepheids.stars import STARS, LabelSource, get_star
from specstudio.project.loading import remove_spectra
from specstudio.project.preparation import prepare
from specstudio.project.store import Project
from specstudio.project.velocities import velocities
from tests.cepheid_files import SURVEY, measured, survey_files, truth  # noqa: F401 - fixtures


@pytest.fixture
def project(measured, tmp_path):  # noqa: F811
    with Project.open(Path(shutil.copy(measured, tmp_path))) as project:
        yield project


def labels(project, name="teff", star="Sim 01"):
    table = catalogue(project)
    return table[name][table["object"] == star]


def set_parameters(project, **changes):
    edits.set_star_settings(project, "sim1", replace(get_star(project, "sim1").settings, **changes))


def test_rephasing_brings_the_labels_to_the_truth_and_can_be_undone(project):
    set_parameters(project, ebv=SURVEY.stars[0].ebv)
    true, before = truth("teff", labels(project, "name")), labels(project)
    assert star_table(project)["status"].tolist() == ["to rephase", "orbit?", "to rephase"]
    edits.accept_shifts(project, ["sim1"])
    assert np.std(labels(project) - true) < 15 < 30 < np.std(before - true)
    assert labels(project, "logp") == pytest.approx(np.log10(SURVEY.stars[0].period))
    project.undo()
    assert np.array_equal(labels(project), before)


def test_everything_survives_reopening(project):
    edits.accept_shifts(project, project.keys(STARS))
    edits.toggle_observations(project, "sim1", np.array([3]))
    edits.change_star(project, "sim1", "Exclude", excluded_phases=((0.9, 0.2),))
    with Project.open(project.path, snapshot=True) as again:
        revision = again.revision(STARS)
        sync_labels(again)
        assert again.revision(STARS) == revision
        np.testing.assert_array_equal(label_table(again)["teff"], label_table(project)["teff"])
        np.testing.assert_array_equal(labels(again), labels(project))


def test_a_new_ephemeris_leaves_rephased_spectra_where_they_are_on_the_curve(project):
    edits.accept_shifts(project, ["sim1"])
    before, known = labels(project), get_star(project, "sim1").settings
    set_parameters(project, period=known.period + 3e-5, epoch=known.epoch + 0.3 * known.period)
    assert labels(project) == pytest.approx(before, abs=3)


def test_exclusions_take_away_even_a_teff_that_the_spectrum_brought(project):
    ids = labels(project, "id")
    with project.edit("Join") as edit:
        put_labels(project, edit, "mine", DataTable({"id": ids, "teff": np.full(len(ids), 5000.0)}))
    edits.decide(project, ids[:2], "Exclude", excluded=True)
    edits.change_star(project, "sim1", "Exclude", excluded_phases=((0.8, 0.2),))
    phase = labels(project, "phase")
    assert np.array_equal(
        np.isnan(labels(project)), (np.arange(len(ids)) < 2) | (phase >= 0.8) | (phase < 0.2)
    )
    set_parameters(project, ebv=None)
    assert set(labels(project)[np.isfinite(labels(project))]) == {5000}


def test_matches_can_be_corrected_and_labels_follow_the_catalogue(project):
    ids = labels(project, "id")
    edits.match_spectra(project, ids[:1], "sim3")
    edits.match_spectra(project, ids[1:2], NO_STAR)
    assert labels(project, "star")[:3].tolist() == ["Sim 03", "", "Sim 01"]
    remove_spectra(project, ids[2:6])
    sync_labels(project)
    assert star_table(project)["spectra"].tolist() == [10, 16, 17]
    for key in project.keys(STARS):
        edits.remove_star(project, key)
    assert "teff" not in catalogue(project)


def test_regrouping_changes_the_proposals(project):
    state = phasing(project, "sim1")
    edits.group_together(project, state.rows["id"][state.group == 1][:1])
    regrouped = phasing(project, "sim1")
    assert len(regrouped.proposals) == len(state.proposals) + 1
    assert regrouped.proposed("e_shift").max() > state.proposed("e_shift").max()


def test_a_teff_table_gives_the_labels_only_once_chosen_and_a_bad_file_stops_nothing(project, tmp_path):
    (tmp_path / "sim_1.csv").write_text("phase,teff\n0,6000\n0.25,5500\n0.5,5000\n0.75,5500\n")
    (tmp_path / "notes.csv").write_text("a,b\n1,2\n")
    before = labels(project)
    report = import_tables(project, [tmp_path / "notes.csv", tmp_path / "sim_1.csv"])
    assert report.stars == ("sim1",)
    assert "notes.csv" in report.problems[tmp_path / "notes.csv"]
    assert np.array_equal(labels(project), before)
    edits.choose_labels(project, "sim1", LabelSource.TABLE)
    assert labels(project) == pytest.approx(5000 + 2000 * np.abs(labels(project, "phase") - 0.5))
    with pytest.raises(InputError, match="come from your table"):
        implied_reddening(project, "Sim 01", 20)


def test_spectroscopic_temperatures_dated_or_phased_are_compared_and_replace_nothing(project, tmp_path):
    star = SURVEY.stars[0]
    set_parameters(project, ebv=star.ebv)
    mjd, before = star.epoch + np.arange(20) * 1.1, labels(project)
    dated = np.arange(20) < 10
    columns = {"mjd": np.where(dated, mjd, np.nan), "phase": np.where(dated, np.nan, star.phase(mjd))}
    columns |= {"teff_K": star.at("teff", mjd) + 150, "error_K": np.full(20, 20.0)}
    write_table(tmp_path / "sim_1.csv", DataTable(columns))
    import_tables(project, [tmp_path / "sim_1.csv"])
    [found] = comparisons(get_star(project, "sim1"))
    assert np.array_equal(labels(project), before)
    assert (len(found.value), found.difference.offset) == (20, pytest.approx(150, abs=15))
    assert (found.difference.lag, found.difference.scale) == pytest.approx((0, 1), abs=0.03)
    set_parameters(project, ebv=found.ebv)
    assert comparisons(get_star(project, "sim1"))[0].difference.offset == pytest.approx(0, abs=2)
    set_parameters(project, ebv=star.ebv)
    edits.choose_labels(project, "sim1", LabelSource.SPECTROSCOPIC)
    assert np.mean(labels(project) - before) == pytest.approx(150, abs=25)


def test_an_export_and_the_series_alone_give_every_label_again(project, survey_files, tmp_path):  # noqa: F811
    set_parameters(project, period=None, epoch=None, e_ebv=0.01)
    edits.change_star(project, "sim3", "Change", irsb=IrsbSettings(p_factor=1.25, mass=9))
    edits.toggle_observations(project, "sim3", np.arange(100, 130))
    edits.accept_shifts(project, project.keys(STARS))
    write_labels(tmp_path / "labels.csv", label_table(project), RephaseSettings())

    exported, series = read_table(tmp_path / "labels.csv"), read_table(survey_files[1][1])
    marks = np.array(
        [f"{each}@{mjd:.5f}" for each, mjd in zip(series["quantity"], series["mjd"], strict=True)]
    )
    assert len(exported) == 48
    for star in set(exported["star"]):
        rows = exported.take(exported["star"] == star)
        first = rows.row(0)
        given = {
            name: first[name]
            for name in ("period", "epoch", "period_change", "ebv", "e_ebv", "p_factor", "feh")
        }
        given |= {
            name: literal_eval(value)
            for name, value in (pair.split("=") for pair in first["options"].split())
        }
        with warnings.catch_warnings(action="ignore"):
            kept = series.take(~np.isin(marks, first["left_out"].split()))
            curves = specstudio.solve_irsb(kept, star=str(star), **given)
        phase = (rows["mjd"] - first["epoch"]) / first["period"] + rows["phase_shift"]
        again = {
            name: np.interp(phase, curves["phase"], np.array(curves[name]), period=1)
            for name in ("teff", "e_teff", "logg")
        }
        assert rows["teff"] == pytest.approx(again["teff"], abs=1)
        assert rows["logg"] == pytest.approx(again["logg"], abs=0.002)
        assert rows["e_teff"] == pytest.approx(np.hypot(again["e_teff"], rows["e_teff_phase"]), abs=1)


def test_a_shift_that_is_not_adopted_counts_in_the_error_and_one_that_is_goes_in_the_log(project):
    before = labels(project, "e_teff")
    edits.accept_shifts(project, ["sim1"])
    assert (labels(project, "e_teff") < before + 10).all() and (before - labels(project, "e_teff")).max() > 20
    log, state = " ".join(action for _, action, _ in project.log()), phasing(project, "sim1")
    assert "series.csv: 810 rows" in log
    assert all(f"a shift of {shift:+.4f} for" in log for shift in state.shift)


def test_missing_rough_and_wrong_periods_are_replaced_for_all_stars(project):
    for key, star, factor in zip(project.keys(STARS), SURVEY.stars, (None, 1.01, 2), strict=True):
        known = replace(get_star(project, key).settings, period=factor and factor * star.period)
        edits.set_star_settings(project, key, known)
    assert star_table(project)["status"][2] == "needs period"
    assert edits.adopt_periods(project, project.keys(STARS)) == []
    assert star_table(project)["period"] == pytest.approx([star.period for star in SURVEY.stars], rel=5e-5)


def test_a_star_without_k_needs_data_and_every_remark_is_logged(project, tmp_path):
    series = SURVEY.series()
    series = series.take((series["star"] == "Sim 01") & (series["quantity"] != "K")).without("star")
    write_table(tmp_path / "RS_Pup.csv", series.with_columns({"airmass": np.ones(len(series))}))
    (tmp_path / "list.csv").write_text("star,period,excess\nRS Pup,,0.4\n")
    report = import_tables(project, [tmp_path / "RS_Pup.csv", tmp_path / "list.csv"])
    log = " ".join(action for _, action, _ in project.log())
    assert ("column excess" in report.remark(), "column airmass" in log) == (True, True)
    assert star_table(project)["status"][0] == "needs data"
    assert "K magnitudes" in phasing(project, "rspup").solution.problem


def test_the_implied_reddening_gives_the_offset_asked_for(project):
    before, found = labels(project), implied_reddening(project, "sim_01", -90)
    set_parameters(project, ebv=found.ebv + found.ebv_change)
    assert np.mean(labels(project) - before) == pytest.approx(-90, abs=0.5)
    assert np.interp(labels(project, "phase"), found.phase, found.teff_shift, period=1) == pytest.approx(
        labels(project) - before
    )


def test_preparation_weighs_an_rv_label_against_the_lines(project):
    rows = catalogue(project).take(slice(2))
    true = truth("rv", rows["name"])
    with project.edit("Join") as edit:
        put_labels(project, edit, "mine", DataTable({"id": rows["id"], "rv": true + np.array([1, 30])}))
    rows = catalogue(project).take(slice(2))
    prepare(project, rows)
    assert velocities(project, rows)["shift"] == pytest.approx(true + np.array([1, 0]), abs=0.4)


def test_prepared_spectra_keep_only_what_they_cover_and_are_reused_on_a_wider_part(project):
    rows = catalogue(project)
    red = rows["wave_min"] > 4700
    narrow, wide = prepare(project, rows.take(red)).stack, prepare(project, rows).stack
    assert 4650 < narrow.wave[0] < 4790 and wide.wave[0] == 3800
    np.testing.assert_array_equal(wide.flux[red][:, np.isin(wide.wave, narrow.wave)], narrow.flux)
    assert np.isfinite(wide.flux[red]).sum() == np.isfinite(narrow.flux).sum()
