import numpy as np
import pytest
from astropy.io import fits
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from specstudio.engine.table import DataTable
from specstudio.gui.widgets.table_view import TableView
from specstudio.io.tables import read_table
from specstudio.project.catalogue import catalogue
from tests.small_spectra import labelled_stack, one_spectrum


@pytest.fixture
def data(app, tmp_path):
    app.will_pick(labelled_stack(tmp_path / "stack.fits"))
    app.click("Open spectra…")
    return app.panel("Data")


def names_shown(panel):
    return panel.table.table["name"][panel.table.order].tolist()


def test_filter_sort_and_export(app, data, tmp_path):
    app.type(data.filter.where, "Teff >= 5700")
    header = data.table.horizontalHeader()
    for _ in range(2):
        QTest.mouseClick(
            header.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(header.sectionPosition(1) + 15, 8)
        )
    assert names_shown(data) == ["star 9", "star 8", "star 7"]
    app.will_pick(tmp_path / "out.csv")
    app.click("Export…")
    assert read_table(tmp_path / "out.csv")["teff"].tolist() == [5900, 5800, 5700]


def test_an_export_never_replaces_an_input(app, data, tmp_path):
    before = (tmp_path / "stack.fits").read_bytes()
    app.click("Export…")
    assert "is an input" in data.messages.text("error") and (tmp_path / "stack.fits").read_bytes() == before


def test_table_scatter_and_viewer_share_the_selection(app, data):
    app.tab("Labels")
    app.click_plot(data.label_view.scatter, 5300, 1.3)
    assert data.table.selected_rows().tolist() == [3]
    app.tab("Spectra")
    assert data.spectrum_view.plot.title.text().startswith("star 3: air, rest")
    app.click_row(data.table, 9, Qt.KeyboardModifier.ShiftModifier)
    assert data.spectrum_view.plot.layers["spectra"].values.tolist() == list(range(5300, 6000, 100))


def test_subsets_removal_and_undo(app, data):
    app.click_row(data.table, 2)
    app.click_row(data.table, 4, Qt.KeyboardModifier.ControlModifier)
    app.type(data.subsets.name, "pair")
    app.click("From selected")
    assert names_shown(data) == ["star 2", "star 4"]
    app.click_row(data.table, 0)
    app.keys("Del")
    assert names_shown(data) == ["star 4"]
    app.keys("Ctrl+Z")
    assert names_shown(data) == ["star 2", "star 4"]


def test_a_dropped_label_table_shows_its_mismatches_before_it_is_joined(app, data, tmp_path):
    (tmp_path / "labels.csv").write_text("ID;[Fe/H]\nStar_1;-0,5\nstar 2;0,1\nstar 2;0,2\nSirius;0,4\n")
    app.drop(tmp_path / "labels.csv")
    titles = [data.join_view.lists.tabText(index) for index in range(4)]
    assert [title[title.index("(") :] for title in titles] == ["(1)", "(9)", "(1)", "(2)"]
    assert "feh" not in catalogue(app.project)
    app.click("Join")
    np.testing.assert_array_equal(catalogue(app.project)["feh"][:3], [np.nan, -0.5, np.nan])


def test_joining_by_row_order_must_be_asked_for(app, data, tmp_path):
    (tmp_path / "labels.csv").write_text("feh,mass\n" + "".join(f"{i / 10},1.5\n" for i in range(10)))
    app.will_pick(tmp_path / "labels.csv")
    app.click("Label table…")
    assert not data.join_view.join.isEnabled()
    app.choose(data.join_view.table_column, "(row order)")
    app.click("Join")
    assert "by row order" in data.messages.text("join") and catalogue(app.project)["feh"][7] == 0.7


def test_preparation_is_shown_before_and_after(app, data):
    app.type(data.preparation.form.fields["resolving_power"], "20o0")
    app.click("Prepare")
    assert "must be a number" in data.messages.text("error")
    app.type(data.preparation.form.fields["resolving_power"], "2000")
    app.click("Prepare")
    layers = data.spectrum_view.plot.layers
    assert np.nanmin(layers["before"].y) == pytest.approx(0.9) and 0.95 < np.nanmin(layers["after"].y) < 0.97
    assert data.preparation.state.text().startswith("10 of 10")


def test_a_folder_with_a_bad_file_and_files_that_move(app, tmp_path):
    folder = tmp_path / "raw"
    folder.mkdir()
    one_spectrum(folder / "good.fits")
    (folder / "bad.fits").write_bytes(b"")
    app.drop(folder)
    assert "bad.fits" in app.panel("Data").messages.text("load")
    app.will_pick(tmp_path / "work.specstudio")
    app.click("Name this project…")
    app.restart()
    folder.rename(tmp_path / "moved")
    app.click("work")
    data = app.panel("Data")
    assert "good.fits has been moved" in data.messages.text("missing")
    app.will_pick(tmp_path / "moved")
    app.click("Relink…")
    assert not data.messages.text("missing") and "flux" in data.spectrum_view.plot.layers


def test_a_moved_file_gets_one_message_and_its_plot_says_why(app, tmp_path):
    app.drop(labelled_stack(tmp_path / "stack.fits"))
    path = app.project.path
    app.restart()
    (tmp_path / "stack.fits").unlink()
    app.drop(path)
    panel = app.window.panel("Data")
    assert list(panel.messages.shown) == ["missing"]
    assert "stack.fits" in panel.spectrum_view.plot.layers["note"].text


def test_text_stands_clear_of_the_number_on_its_left(app):
    view = TableView()
    view.set_table(DataTable({"name": np.array(["a"]), "teff": np.array([5.0]), "flags": np.array(["b"])}))
    assert [view.model().index(0, column).data() for column in range(3)] == ["a", "5", "  b"]


def test_labels_come_from_a_part_of_the_name_from_names_and_from_cards(app, tmp_path):
    for number, name in enumerate(["m0272V_t5000", "m0007V_t6250"], 1):
        fits.setval(one_spectrum(tmp_path / f"{name}.fits", number / 10), "GRAVITY", value=number + 0.5)
    app.drop(tmp_path)
    data = app.panel("Data")
    (tmp_path / "labels.csv").write_text("ID,[Fe/H]\n7,9999\n272,-0.5\n")
    app.drop(tmp_path / "labels.csv")
    assert "missing for 7" in data.join_view.remarks.text()
    app.choose(data.join_view.table_column, "id")
    app.choose(data.join_view.part, "m[0007]V_t6250")
    app.click("Join")
    app.click("Labels from names or headers…")
    view = data.own_label_view
    assert view.pattern.text() == "m{feh}V_t{teff}"
    app.type(view.pattern, "_t{teff}")
    app.type(view.find_card, "grav")
    [card] = view.card_list.findItems("GRAVITY = 2.5", Qt.MatchFlag.MatchExactly)
    place = view.card_list.visualItemRect(card).center()
    QTest.mouseClick(view.card_list.viewport(), Qt.MouseButton.LeftButton, pos=place)
    app.type(view.cards, "logg=" + view.cards.text())
    app.click("Take these labels")
    labels = [catalogue(app.project)[name] for name in ("feh", "teff", "logg")]
    np.testing.assert_array_equal(labels, [[np.nan, -0.5], [6250, 5000], [2.5, 1.5]])
