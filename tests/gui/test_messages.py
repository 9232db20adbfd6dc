from PySide6.QtGui import QGuiApplication

from specstudio.gui.widgets.text import Readout
from tests.small_spectra import labelled_stack

LONG = " ".join(f"word{number}" for number in range(300))


def on_view(app):
    return [tile.message.text for tile in app.window.message_bar.tiles.values() if tile.isVisible()]


def test_an_error_and_an_out_of_date_warning_stay_on_view_among_many_messages(app):
    messages, bar = app.panel("Data").messages, app.window.message_bar
    messages.stale("Out of date: the labels changed.", ("Search again", lambda: None))
    messages.error("old", f"An older error. {LONG}")
    messages.error("new", f"The newest error. {LONG}", ("A remedy with a long name", lambda: None))
    for number in range(6):
        messages.warning(str(number), f"Warning {number}. {LONG}")
    app.settle()
    assert {messages.text(name) for name in ("stale", "old", "new")} == set(on_view(app))
    assert bar.more.text() == "⚠ 6 ▾" and app.window.size().toTuple() == (1280, 720)


def test_the_list_has_every_message_whole_with_its_remedy(app):
    messages, bar, mended = app.panel("Data").messages, app.window.message_bar, []
    for number in range(8):
        messages.warning(
            str(number), f"{number} <b>{LONG}", (f"Mend {number}", lambda n=number: mended.append(n))
        )
    app.click(bar.more)
    assert all(
        tile.label.height() >= tile.label.heightForWidth(tile.label.width()) for tile in bar.list.tiles
    )
    app.click("Copy all")
    assert sorted(QGuiApplication.clipboard().text().split("\n\n")) == [f"{n} <b>{LONG}" for n in range(8)]
    app.click(bar.list.tiles[0].findChildren(type(app.button("×")))[0])
    assert len(bar.list.tiles) == len(messages.shown) == 7
    app.click("Mend 0")
    assert mended == [0] and not bar.list.isVisible()


def test_the_messages_of_a_part_are_shown_only_while_it_is_on_view(app, tmp_path):
    app.drop(labelled_stack(tmp_path / "stack.fits"))
    form = app.panel("Data").preparation.form
    app.type(form.fields["resolving_power"], "many")
    assert (problem := form.problems.text("resolving_power")) in on_view(app)
    app.panel("Fit")
    assert problem not in app.said()
    app.panel("Data")
    app.click("Prepare")
    assert on_view(app).count(problem) == 1


def test_a_readout_keeps_its_height_and_offers_what_it_cuts(qtbot):
    readout = Readout("Short.", lines=2)
    qtbot.addWidget(readout)
    readout.resize(200, 500)
    height = readout.height()
    assert readout.shown_text() == "Short."
    readout.setText(LONG)
    readout.grab()
    assert readout.height() == height and LONG in readout.toolTip()
    assert readout.shown_text().endswith("…") and LONG.startswith(readout.shown_text()[:-1])
    assert readout.fontMetrics().horizontalAdvance(readout.shown_text()) > 200


def test_a_new_message_is_not_cut_short_for_an_old_long_one(app):
    messages, text = app.panel("Data").messages, "Rephasing needs the velocities of the spectra. " * 2
    messages.info("old", "It goes on and on. " * 40)
    messages.warning("new", text, ("Measure the velocities", lambda: None))
    app.settle()
    shown = [tile.label.shown_text() for tile in app.window.message_bar.tiles.values()]
    assert len(shown) == 2 and text in shown
