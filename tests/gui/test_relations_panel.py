import re

import numpy as np
import pytest
from PySide6.QtCore import Qt

from specstudio.engine.ratios.looser_cuts import FEWEST
from specstudio.engine.ratios.measure import ThermometerSettings
from specstudio.engine.table import DataTable
from specstudio.gui.panels.relations.report_pages import Words, report_pages
from specstudio.io.relations import read_relations
from specstudio.project.catalogue import catalogue, put_labels
from specstudio.project.loading import remove_spectra
from specstudio.project.relations.exporting import UNTESTED, report_facts, vetted_set
from specstudio.project.relations.validation import TESTED
from specstudio.project.thermometer.measuring import ThermometerSetup, measure
from tests.engine.ratios.toy_library import write_toy_library
from tests.gui.places import places_of
from tests.recipes import run_copied


@pytest.fixture
def panel(app, tmp_path):
    app.drop(write_toy_library(tmp_path / "toy.fits"))
    panel = app.panel("Relations")
    app.type(panel.search_tab.form.fields["max_precision"], 150)
    app.click("Search")
    return panel


def verdicts(panel, count):
    return panel.vetting.listed.relations.verdict[:count].tolist()


def place(panel):
    return panel.vetting.listed.row_of(panel.vet_tab.current)


def press(app, keys):
    for key in keys:
        app.keys(key)


def bulk(app, queue, words):
    queue.bulk_menu.aboutToShow.emit()
    next(action for action in queue.bulk_menu.actions() if re.match(words, action.text())).trigger()
    app.settle()


def test_from_the_library_to_a_table_and_back_after_quitting(app, shared, tmp_path):
    app.will_pick(shared / "libraries/indous_fgk.fits")
    app.panel("Relations")
    app.click("Open spectra…")
    panel = app.panel("Relations")
    app.type(panel.search_tab.selection.where, "feh > -0.1")
    app.type(panel.search_tab.form.fields["ranges"], "4000-4400")
    app.type(panel.search_tab.form.fields["min_rho"], 0.9)
    app.type(panel.search_tab.form.fields["max_precision"], 200)
    app.click("Search")
    total = len(panel.vetting.listed)
    assert total >= 20
    app.click(panel.search_tab.vet_button)
    press(app, "AA1S")
    app.type(panel.vet_tab.bar.note, "Balmer wing")
    app.click("Accept (A)")
    before = panel.vetting.listed.relations

    app.tab("Coverage and export")
    app.will_pick(tmp_path / "r.ecsv")
    app.click("Export the table…")
    assert f"Still unvetted: {total - 4} " in panel.messages.text("saved")
    exported = read_relations(tmp_path / "r.ecsv")
    assert exported.names() == [before.names()[row] for row in (0, 1, 4)]

    app.will_pick(tmp_path / "indo.specstudio")
    app.click("Name this project…")
    app.restart()
    app.window.open_project(tmp_path / "indo.specstudio")
    app.settle()
    panel = app.panel("Relations")
    after = panel.vetting.listed.relations
    assert verdicts(panel, 6) == ["accepted", "accepted", "rejected", "skipped", "accepted", "unvetted"]
    assert (after.reason[2], after.note[4]) == ("Trend with another label", "Balmer wing")
    assert after.names() == before.names()
    assert not panel.messages.text("stale")


def test_keys_decide_advance_go_back_and_undo(app, panel):
    tab = app.tab("Vet")
    press(app, "ARS")
    assert (verdicts(panel, 4), place(panel)) == (["accepted", "rejected", "skipped", "unvetted"], 3)
    assert tab.queue.progress.value() == 2
    press(app, "BB")
    assert (place(panel), tab.heading.verdict.text()) == (1, "✗ Rejected")
    for key, expected in (("S", 2), ("Right", 3), ("Down", 4), ("Left", 3)):
        app.keys(key)
        assert place(panel) == expected, key
    assert (verdicts(panel, 2), place(panel)) == (["accepted", "rejected"], 3)
    press(app, ["Ctrl+Z", "Ctrl+Z"])
    assert (verdicts(panel, 3), place(panel)) == (["accepted", "unvetted", "unvetted"], 1)
    app.keys("Ctrl+Y")
    assert verdicts(panel, 2) == ["accepted", "rejected"]


def test_typing_a_note_decides_nothing_and_stays_with_its_relation(app, panel):
    tab = app.tab("Vet")
    press(app, "NARS1")
    assert app.window.focusWidget() is tab.bar.note
    app.click_row(tab.queue.table, 2)
    assert verdicts(panel, 3) == ["unvetted"] * 3
    assert [note.lower() for note in panel.vetting.listed.relations.note[:3]] == ["ars1", "", ""]
    assert (place(panel), tab.bar.note.text()) == (2, "")
    press(app, ["N", "Return", "A"])
    assert (verdicts(panel, 3)[2], place(panel)) == ("accepted", 3)


def test_rejecting_offers_the_runner_up(app, panel):
    tab, total = app.tab("Vet"), len(panel.vetting.listed)
    rejected = tab.current
    app.choose(tab.bar.reason, "7  Outliers")
    app.click("Reject (R)")
    offered = panel.vetting.runner_up(rejected)
    assert panel.vetting.name(offered) in tab.outcome.text()
    app.click(tab.runner_up)
    assert (tab.current, len(panel.vetting.listed)) == (offered, total + 1)
    assert panel.vetting.listed.relations.reason[0] == "Outliers"
    app.keys("Ctrl+Z")
    assert len(panel.vetting.listed) == total


def test_the_gain_follows_the_accepted_set(app, panel):
    tab = app.tab("Vet")
    app.qtbot.waitUntil(lambda: "alone" in tab.advice.gain_detail.text())
    alone = tab.advice.gain.text()
    app.keys("A")
    app.qtbot.waitUntil(lambda: "if accepted" in tab.advice.gain_detail.text())
    assert tab.advice.gain.text().startswith(f"{alone} → ")


def test_filter_order_and_bulk_decisions(app, panel):
    tab = app.tab("Vet")
    queue, relations = tab.queue, panel.vetting.listed.relations
    app.qtbot.waitUntil(lambda: len(panel.advisor.known_hints) == len(relations))
    app.choose(queue.order, "Bluest")
    assert place(panel) == relations.wavelength.argmin()
    app.choose(queue.order, "Most doubtful")
    assert "⚠" in tab.advice.hints.text()
    assert set(relations.verdict) == {"unvetted"}
    app.choose(queue.filter, "With hints")
    app.click_row(queue.table, 0)
    app.click_row(queue.table, 3, Qt.KeyboardModifier.ShiftModifier)
    hinted = set(queue.rows[:4].tolist())
    bulk(app, queue, "Reject the 4 selected")
    app.choose(queue.filter, "To do")
    bulk(app, queue, "Accept the .* still to do")
    assert verdicts(panel, None) == [
        "rejected" if row in hinted else "accepted" for row in range(len(relations))
    ]
    assert tab.finish.isVisible()
    app.keys("Ctrl+Z")
    assert "accepted" not in verdicts(panel, None)
    app.choose(queue.filter, "Rejected")
    app.click_row(queue.table, 0)
    app.click_row(queue.table, 1, Qt.KeyboardModifier.ShiftModifier)
    bulk(app, queue, "Reset the 2 selected")
    assert verdicts(panel, None).count("rejected") == len(hinted) - 2


def test_a_click_shows_the_spectrum_and_its_star_can_be_highlighted(app, panel):
    view, table = app.tab("Vet").view, catalogue(app.project)
    points = view.fit.layers["training"]
    hottest = points.y.argmax()
    app.click_plot(view.fit, points.x[hottest], points.y[hottest])
    [chosen] = panel.workspace.selection.ids
    row = table.take(table["id"] == chosen).row(0)
    assert any(layer.name.startswith(row["name"]) for layer in view.spectra.layers.values())
    app.keys("H")
    assert view.star.currentText() == row["star"]
    assert set(view.residuals[0].layers["star"].ids) <= set(table["id"][table["star"] == row["star"]])
    app.click_plot(view.image, view.figures.inspection.relation.wavelength[0], 5000)
    assert table["teff"][table["id"] == panel.workspace.selection.ids[0]] == pytest.approx(5000, abs=60)
    assert view.columns == ["logg", "feh"]
    next(action for action in view.columns_menu.actions() if action.text() == "star").trigger()
    assert view.residuals[2].title.text() == "Residuals: star"


def test_dragging_a_cut_changes_the_list_without_a_search(app, panel):
    tab, search, total = panel.search_tab, panel.vetting.search, len(panel.vetting.listed)
    limit = np.median(panel.vetting.listed.relations.precision)
    app.drag_plot(tab.cuts, (150, 0), (limit, 0))
    assert float(tab.form.fields["max_precision"].text()) == pytest.approx(limit, abs=2)
    assert 0 < len(tab.table.table) == len(panel.vetting.listed) < total
    handle = tab.cuts.layers["min_precision_ratio"]
    app.drag_plot(tab.cuts, (handle.x[0], handle.y[0]), (handle.x[0], handle.y[0] / 2))
    assert panel.vetting.settings.min_precision_ratio == pytest.approx(6, abs=0.7)
    assert panel.vetting.search is search
    press(app, ["Ctrl+Z", "Ctrl+Z"])
    assert (len(tab.table.table), tab.form.fields["max_precision"].text()) == (total, "150")


@pytest.mark.parametrize(
    ("setting", "value", "words"), [("max_precision", 1, "Precision < 1 K"), ("min_rho", 0.99999, "|ρ|")]
)
def test_an_empty_cut_leads_to_cuts_that_give_a_set(app, panel, setting, value, words):
    app.type(panel.search_tab.form.fields[setting], value)
    assert words in panel.messages.text("empty")
    assert not panel.tabs.isTabEnabled(1)
    app.click("Search" if setting == "min_rho" else "Find looser cuts", wait=False)
    assert setting == "min_rho" or not panel.messages.shown["empty"].remedies
    app.settle()
    promise = panel.messages.text("empty")
    assert panel.search_tab.why_empty.isVisible() and panel.search_tab.why_empty.text() == promise
    app.click("Use these cuts")
    assert f"about {len(panel.vetting.listed)} pass" in promise
    assert len(panel.vetting.listed) >= FEWEST
    assert not panel.messages.text("empty")


def test_a_short_list_is_remarked_on_and_only_labels_are_offered(app, panel):
    tab, ids = panel.search_tab, catalogue(app.project)["id"]
    app.type(tab.form.fields["max_precision"], np.mean(panel.vetting.listed.relations.precision[:2]))
    assert panel.messages.text("empty").startswith("Only 1 relation passes")
    with app.project.edit("Add columns") as edit:
        more = dict.fromkeys(["mjd", "ra", "e_teff", "snr", "mass"], np.linspace(1, 2, len(ids)))
        put_labels(app.project, edit, "more", DataTable({"id": ids, **more}))
    app.settle()
    offered = {tab.target.itemText(index) for index in range(tab.target.count())}
    assert offered == {"Teff, log g, [Fe/H]", "Teff", "log g", "[Fe/H]", "mass"}
    other = app.tab("Accuracy").other
    assert {other.itemText(index) for index in range(other.count())} == {"log g", "[Fe/H]", "S/N", "mass"}


def test_removing_spectra_marks_the_search_and_a_new_one_asks_for_a_second_look(app, panel):
    tab = app.tab("Vet")
    press(app, "AAAA")
    remove_spectra(app.project, catalogue(app.project)["id"][:6])
    app.settle()
    assert "Out of date" in panel.messages.text("stale")
    app.keys("Right")
    app.click("Search again")
    assert not panel.messages.text("stale")
    app.tab("Vet")
    app.choose(tab.queue.filter, "Second look")
    waiting = len(tab.queue.rows)
    assert 0 < waiting == 4 - panel.vetting.listed.n_accepted_elsewhere
    assert "look again" in tab.heading.verdict.text()
    app.keys("A")
    assert len(tab.queue.rows) == waiting - 1


def test_each_label_keeps_its_own_search_and_a_cancelled_one_leaves_nothing(app, panel):
    tab, search = panel.search_tab, panel.vetting.search
    app.choose(tab.target, "log g")
    assert (panel.vetting, tab.form.fields["max_precision"].text()) == (None, "")
    app.click(tab.form.fields["teff_term"])
    app.click("Search", wait=False)
    app.keys("Esc")
    assert panel.vetting is None
    app.click("Search")
    assert panel.vetting.search.candidates.needs_teff
    app.choose(tab.target, "Teff")
    assert panel.vetting.search is search
    assert tab.form.fields["max_precision"].text() == "150"


def test_accuracy_and_stability_wait_for_a_click_and_say_when_they_run(app, panel):
    app.panel("Thermometer")
    assert "has not been measured" in app.window.panel("Thermometer").sidebar.description.text()
    app.panel("Relations")
    for title, button in (("Stability", "Run the test"), ("Accuracy", "Measure")):
        tab = app.tab(title)
        invitation = tab.findings.currentWidget()
        assert button in invitation.text.text() and not app.project.keys(TESTED)
        app.click(button, wait=False)
        assert app.computing(tab.area) and not invitation.isVisible()
        app.keys("Esc")
        assert invitation.isVisible() and "Stopped" in " ".join(app.said())
    accuracy = app.tab("Accuracy")
    app.click("Measure")
    errors = accuracy.by_label.layers["covariance"].y
    assert f"Joint fit: {np.sqrt(np.nanmean(errors**2)):.1f} K" in accuracy.summary.text()
    whole = accuracy.summary.text()
    app.tab("Vet")
    press(app, "AA")
    app.tab("Accuracy")
    assert not accuracy.summary.text()
    app.click("Measure")
    assert "The 2 relations accepted" in accuracy.method.text() and "of 30 stars" in accuracy.method.text()
    assert accuracy.summary.text() != whole
    quoted = vetted_set(app.project, "teff").cross_validated["covariance"]
    assert f"Joint fit: {quoted:.1f} K" in accuracy.summary.text()
    stability = app.tab("Stability")
    app.click("Run the test")
    one, combined = (stability.scatter.layers[name].y for name in ("This relation", "Set, joint fit"))
    assert one[0] / one[-1] == pytest.approx(1000 / 25, rel=0.3)
    assert combined[0] < one[0]
    assert np.ptp(stability.slope.layers["This relation"].y) > 0


def test_an_export_kept_to_a_range_is_reproduced_by_the_copied_scripts(app, panel, tmp_path):
    app.tab("Vet")
    press(app, "AR")
    tab = app.tab("Coverage and export")
    app.choose(tab.which, "All but the rejected")
    app.choose(tab.survey, "Your own")
    app.type(tab.own, "five thousand")
    assert "not a wavelength range" in tab.problems.text("ranges")
    app.type(tab.own, "5000-5090")
    app.click(tab.restrict)
    app.will_pick(tmp_path / "r.fits")
    app.click(tab.export_table)
    exported = read_relations(tmp_path / "r.fits")
    assert 1 < len(exported) < len(panel.vetting.listed) - 1
    assert exported.extent.max() <= 5090
    for output in run_copied(app, tab.recipe, tmp_path):
        copied = read_relations(output)
        assert copied.verdict.tolist() == exported.verdict.tolist()
        np.testing.assert_allclose(copied.coefficients, exported.coefficients)
        np.testing.assert_allclose(copied.joint.coefficients, exported.joint.coefficients, rtol=1e-5)
        assert copied.cross_validated == pytest.approx(exported.cross_validated)


def test_the_report_has_a_page_for_each_relation_and_a_cancelled_one_leaves_no_file(app, panel, tmp_path):
    app.tab("Vet")
    press(app, "ARAA")
    tab, path = app.tab("Coverage and export"), tmp_path / "report.pdf"
    app.will_pick(path)
    app.click(tab.report, wait=False)
    app.keys("Esc")
    assert not path.exists() and "report.pdf" in " ".join(app.said())
    assert tab.pages.text().startswith("A PDF of 6 pages")
    app.click(tab.report, wait=False)
    # Cancelling a later job leaves the report alone.
    panel.tabs.setCurrentWidget(panel.stability_tab)
    app.qtbot.wait(1)
    app.click(panel.stability_tab.again, wait=False)
    app.keys("Esc")
    assert len(re.findall(rb"/Type /Page\b", path.read_bytes())) == 6


def test_the_report_names_the_lines_and_accuracy_shows_the_error_that_it_measured(app, panel, tmp_path):
    app.tab("Vet")
    press(app, "AA")
    contents, accuracy = panel.vet_tab.view.contents, app.tab("Accuracy")
    app.tab("Coverage and export")
    app.will_pick(tmp_path / "report.pdf")
    app.click("Save a vetting report…")
    app.tab("Accuracy")
    facts, rms = report_facts(app.project, panel.vetting, rows := np.arange(2))
    assert f"Joint fit: {rms['covariance']:.1f} K" in accuracy.summary.text()
    app.click_row(app.tab("Vet").queue.table, 1)
    *_, last = report_pages(panel.vetting, panel.advisor, rows, facts, rms, [])
    assert contents.text().startswith("Numerator")
    assert any(contents.text() in part.text for _, part in last if isinstance(part, Words))


def test_a_set_that_no_unseen_star_can_test_says_so_wherever_it_goes(app, tmp_path):
    app.drop(write_toy_library(tmp_path / "toy.fits", n_spectra=40, n_stars=1))
    app.panel("Relations")
    app.click("Search")
    thermometer = app.panel("Thermometer")
    assert UNTESTED in thermometer.sidebar.caution.text()
    app.type(thermometer.sidebar.form.fields["rv"], 0)
    app.click("Measure")
    app.will_pick(tmp_path / "t.tex")
    app.click("Export…")
    assert UNTESTED in re.search(r"\\caption\{.*", (tmp_path / "t.tex").read_text())[0]


def test_nothing_moves_when_a_relation_or_a_star_is_picked(app, panel):
    tab = app.tab("Vet")
    press(app, "RA")
    before = places_of(app), tab.view.geometry()
    for row in (0, 1, 5):
        app.click_row(tab.queue.table, row)
        points = tab.view.fit.layers["training"]
        app.click_plot(tab.view.fit, points.x[row], points.y[row])
        assert len(panel.workspace.selection.ids) == 1
        now = places_of(app)
        assert all(now[control] == place for control, place in before[0].items() if control in now)
        assert tab.view.geometry() == before[1]


def test_a_search_that_is_out_of_date_is_not_exported(app, panel, tmp_path):
    tab = app.tab("Coverage and export")
    app.choose(tab.which, "All but the rejected")
    remove_spectra(app.project, catalogue(app.project)["id"][:1])
    for control, path in ((tab.export_table, tmp_path / "r.csv"), (tab.report, tmp_path / "r.pdf")):
        app.will_pick(path)
        app.click(control)
        assert not path.exists()
        assert "Bring the search up to date" in panel.messages.text(f"export {path}")
    assert "the search" in app.panel("Thermometer").messages.text("stale")


def test_results_go_stale_when_only_the_joint_model_changes(app, panel):
    setup = ThermometerSetup("teff", settings=ThermometerSettings(rv=0.0))
    before, table = measure(app.project, setup), catalogue(app.project)
    with app.project.edit("Relabel") as edit:
        put_labels(app.project, edit, "new", DataTable({"id": table["id"], "logg": table["logg"] + 1}))
    app.settle()
    app.click("Search again")
    assert "the relations" in app.panel("Thermometer").messages.text("stale")
    after = measure(app.project, setup).relations
    np.testing.assert_array_equal(after.coefficients, before.relations.coefficients)
    assert np.subtract(after.label_ranges["logg"], 1) == pytest.approx(before.relations.label_ranges["logg"])


def test_a_spectrum_that_many_relations_miss_is_named_and_left_out(app, panel):
    table = catalogue(app.project)
    with app.project.edit("Relabel") as edit:
        teff = table["teff"] + 700 * (table["name"] == "toy0031")
        put_labels(app.project, edit, "typo", DataTable({"id": table["id"], "teff": teff}))
    app.click("Search")
    outliers = app.tab("Vet").outliers
    app.qtbot.waitUntil(lambda: "(" in outliers.button.text())

    def choose(spectrum, words):
        outliers.menu.aboutToShow.emit()
        entry = next(action for action in outliers.menu.actions() if action.text().startswith(spectrum))
        next(action for action in entry.menu().actions() if action.text() == words).trigger()
        app.settle()

    choose("toy0031: outlier in", "Leave it out")
    assert len(panel.vetting.search.sample) == 119 and not panel.messages.text("stale")
    assert panel.tabs.currentWidget() is panel.vet_tab
    assert vetted_set(app.project, "teff").provenance["left out"] == "toy0031"
    choose("toy0031: left out", "Put it back")
    assert len(panel.vetting.search.sample) == 120


def test_ratios_for_several_labels_are_vetted_in_one_list_and_measure_them_all(app, panel):
    app.choose(panel.search_tab.target, "Teff, log g, [Fe/H]")
    app.click("Search")
    tab, labels = app.tab("Vet"), panel.vetting.listed.relations.predicts.tolist()
    app.click_row(tab.queue.table, labels.index("logg"))
    assert tab.view.fit.figure.content.y.label.startswith("log g")
    app.keys("R")
    assert verdicts(panel, None).index("rejected") == labels.index("logg")
    accuracy = app.tab("Accuracy")
    app.click("Measure")
    assert "Joint fit, log g" in accuracy.summary.text()
    for title in ("Stability", "Coverage and export"):
        app.tab(title)
    found = measure(
        app.project, ThermometerSetup("teff, logg, feh", settings=ThermometerSettings(rv=0.0))
    ).table
    assert np.median(np.abs(found["logg"] - catalogue(app.project)["logg"])) < 0.1
