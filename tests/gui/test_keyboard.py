"""Both walk-throughs, and the plots, with no mouse."""

import numpy as np
from PySide6.QtWidgets import QApplication, QSpacerItem, QWidgetItem
from shiboken6 import Shiboken

from specstudio.gui.plots import Plot, Points
from specstudio.io.relations import read_relations
from specstudio.io.tables import read_table
from specstudio.project.catalogue import catalogue
from specstudio.project.psm.fitting import fit_setup
from tests.small_spectra import labelled_stack


def tab_to(app, target):
    """A widget, or a button's text."""
    widget = app.button(target) if isinstance(target, str) else target
    for _ in range(80):
        if widget.hasFocus():
            return
        app.keys("Tab", wait=False)
    raise AssertionError(f"Tab never reaches {target}")


def press(app, text, key="Return"):
    tab_to(app, text)
    app.keys(key)


def type_keys(app, *keys):
    for key in keys:
        app.keys(key)


def test_cepheid_spectra_to_a_relation_table(app, tmp_path):
    press(app, "Cepheids: from simulated spectra to a relation table")
    app.shorten_grid()
    phase = app.window.panel("Phase")
    press(app, "For all stars", "Space")
    tab_to(app, phase.star_list)
    type_keys(app, *["Down"] * phase.star_list.table["status"].tolist().index("orbit?"))
    press(app, "Exclude this star", "Space")
    assert np.isfinite(catalogue(app.project)["teff"]).sum() == 432 - 18

    press(app, "Next: Relations")
    relations = app.window.panel("Relations")
    press(app, "Search")
    press(app, relations.search_tab.vet_button)
    type_keys(app, *"AAAA1A")
    here = relations.vet_tab.current
    tab_to(app, relations.vet_tab.view.ratio_residuals)
    type_keys(app, *["Shift+Left", "Shift+Up"] * 5, "Return")
    assert relations.vet_tab.current == here and len(app.window.workspace.selection.ids) > 0

    tab_to(app, relations.tabs.tabBar())
    type_keys(app, "Left", "Right", "Left")
    assert relations.tabs.currentIndex() == 0
    app.keys("Ctrl+PgUp")
    app.will_pick(tmp_path / "relations.ecsv")
    press(app, "Export the table…")
    assert len(read_relations(tmp_path / "relations.ecsv")) == 5


def test_computed_spectra_to_a_fitted_star(app, tmp_path):
    press(app, "APOGEE: from simulated spectra to a fitted star")
    model = app.window.panel("Model")
    tab_to(app, model.errors.map)
    app.keys("Return")
    assert "exact" in model.errors.pixel_flux.layers
    app.keys("Ctrl+Tab")
    tab_to(app, model.region.plane)
    type_keys(app, *["Shift+Right", "Shift+Up"] * 5, "Return")
    assert "teff >" in model.region.condition and model.region.rebuild.isEnabled()

    app.keys("Ctrl+3")
    fit = app.window.panel("Fit")
    tab_to(app, fit.star.spectrum)
    type_keys(app, "Shift+Right", "Shift+Right", "Return")
    assert len(fit_setup(app.project).settings.masks) == 1
    press(app, "Fit all")
    app.will_pick(tmp_path / "fits.ecsv")
    press(app, "Export…")
    assert len(read_table(tmp_path / "fits.ecsv")) == 60
    tab_to(app, fit.batch.table)
    type_keys(app, "Down", "Return")
    assert fit.star.isVisible()


def test_tab_goes_round_in_reading_order_and_a_ring_follows_it(app, tmp_path):
    app.drop(labelled_stack(tmp_path / "stack.fits"))
    window, panel, stops = app.window, app.window.panel("Data"), []
    panel.messages.info("late", "Made after all the rest.", ("Mend", lambda: None))
    app.settle()
    tab_to(app, window.rail)
    while window.rail not in stops:
        app.keys("Tab", wait=False)
        stops.append(focused := QApplication.focusWidget())
        assert window.focus_ring.isVisible() and len(stops) < 60
        assert window.focus_ring.pos() == focused.mapTo(window, focused.rect().topLeft())
    assert stops[0] is app.button("Mend")
    assert stops[-3:-1] == [panel.table, window.status.name_project]
    app.click_row(panel.table, 1)
    assert not window.focus_ring.isVisible()


def test_a_table_sorts_by_keys(app, tmp_path):
    app.drop(labelled_stack(tmp_path / "stack.fits"))
    table = app.window.panel("Data").table
    tab_to(app, table)
    type_keys(app, "Right", "Ctrl+R", "Ctrl+R")
    assert table.order.tolist() == list(range(9, -1, -1))


def test_a_plot_zooms_by_keys_and_its_crosshair_leaves_with_the_focus(app):
    plot = Plot()
    app.panel("Data").show_page(plot)
    plot.draw({"points": Points(np.arange(3.0), np.arange(3.0))}, x_range=(0, 2))
    tab_to(app, plot)
    app.keys("+")
    np.testing.assert_allclose(plot.as_shown().x_range, (0.5, 1.5), atol=0.01)
    app.keys("Home")
    assert plot.as_shown().x_range == (0, 2) and plot.figure.pointer
    app.keys("Tab")
    assert not plot.figure.pointer


def test_tab_leaves_no_wrapper_of_a_layout_item_to_crash_on_later(app):
    def wrapped_items():
        return sum(isinstance(it, QWidgetItem | QSpacerItem) for it in Shiboken.getAllValidWrappers())

    before = wrapped_items()
    tab_to(app, "Open a project…")
    assert wrapped_items() <= before
