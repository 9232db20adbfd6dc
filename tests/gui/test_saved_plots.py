"""Every plot of both demos, saved through its menu."""

import re
import zlib
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QSize
from PySide6.QtGui import QFont, QImage
from PySide6.QtWidgets import QMenu, QTabWidget

from specstudio.gui.plots import Axis, ColourScale, Curve, FigureContent, Plot, Points
from specstudio.gui.plots.axis_item import PlainAxis
from specstudio.gui.plots.export import draw_figure, figure_numbers
from specstudio.io.tables import read_meta, read_table
from tests.small_spectra import labelled_stack

FIGURE, NUMBERS = 0, 1


def save(app, plot, what, path):
    menu = QMenu()
    plot.add_save_actions(menu)
    app.will_pick(path)
    menu.actions()[what].trigger()
    app.settle()
    return path


def words(svg):
    return {node.text.strip() for node in ElementTree.parse(svg).findall(".//{*}text") if node.text}


def plots_of(app, name):
    panel = app.panel(name)
    tabs = panel.findChild(QTabWidget)
    for title in map(tabs.tabText, range(tabs.count())):
        app.tab(title)
        if start := {"Accuracy": "Measure", "Stability": "Run the test"}.get(
            title if name == "Relations" else ""
        ):
            app.click(start)
        yield from (p for p in panel.findChildren(Plot) if p.isVisible() and not p.figure.content.is_blank)


@pytest.mark.parametrize(
    ("demo", "steps", "fewest"),
    [
        ("apogee", {"Model": "", "Fit": "Fit all"}, 19),
        (
            "cepheids",
            {"Phase": "For all stars", "Data": "", "Relations": "Search", "Thermometer": "Measure"},
            56,
        ),
    ],
)
def test_each_saved_plot_names_its_axes_and_says_that_it_is_simulated(app, tmp_path, demo, steps, fewest):
    app.window.open_demo(demo)
    app.settle()
    app.shorten_grid()
    saved = 0
    for name, button in steps.items():
        app.panel(name)
        if button:
            app.click(button)
        for plot in plots_of(app, name):
            content = plot.as_shown()
            assert (content.x.label or content.x.names) and (content.y.label or content.y.names)
            texts = words(save(app, plot, FIGURE, tmp_path / "plot.svg"))
            assert "Simulated data" in texts and (content.x.label or content.x.names[0]) in texts
            assert len(figure_numbers(content))
            saved += 1
    assert saved >= fewest


def test_a_plot_of_a_stale_result_says_so_in_its_files(app, tmp_path):
    app.drop(labelled_stack(tmp_path / "stack.fits"))
    panel = app.window.panel("Data")
    panel.messages.stale("Out of date.", ("Again", lambda: None))
    plot = panel.spectrum_view.plot
    assert "Out of date." in words(save(app, plot, FIGURE, tmp_path / "plot.svg"))
    assert QImage(str(save(app, plot, FIGURE, tmp_path / "plot.png"))).width() == 2720
    numbers = save(app, plot, NUMBERS, tmp_path / "plot.ecsv")
    assert read_meta(numbers)["warning"] == "Out of date." and len(read_table(numbers)) == 2001


def test_a_curve_that_is_mostly_missing_leaves_no_empty_path_in_a_pdf(app):
    x, y = np.arange(3000.0), np.full(3000, np.nan)
    y[:100] = np.sin(x[:100])
    pdf = draw_figure(".pdf", FigureContent(layers={"curve": Curve(x, y)}), QSize(680, 300))
    streams = re.findall(rb"/FlateDecode\s*>>\s*stream\n(.*?)endstream", pdf, re.S)
    pages = [zlib.decompress(stream) for stream in streams]
    assert any(b" l\n" in page for page in pages)
    assert not any(re.search(rb"[^lcm]\nh\n", page) for page in pages)


def test_crowded_categories_take_two_lines_and_keep_their_names_in_a_table(app):
    plot, names = Plot(), [f"category {i}" for i in range(20)]
    app.panel("Data").show_page(plot)
    plot.set_labels(x=Axis(names=names))
    plot.draw({"points": Points(np.arange(20.0), np.arange(20.0))})
    app.settle()
    assert figure_numbers(plot.figure.content)["x_name"].tolist() == names
    ticks = [text for _, text in plot.figure.x_axis._tickLevels[0]]
    assert all(left.count("\n") != right.count("\n") for left, right in pairwise(ticks))


@pytest.mark.parametrize(("low", "high"), [(0.95, 1.9), (0.981, 0.999), (3.1, 3.9), (1e-4, 10)])
def test_a_log_axis_always_has_two_labels(app, low, high):
    font = QFont()
    font.setPixelSize(11)
    [(_, ticks)] = PlainAxis("left", font).logTickValues(np.log10(low), np.log10(high), 70, None)
    assert len(ticks) >= 2 and low * 0.999 <= 10 ** min(ticks) and 10 ** max(ticks) <= high * 1.001


def test_an_svg_does_not_clip_away_its_colour_bar_and_names_a_font_that_others_know(app):
    points = Points(*[np.arange(3.0)] * 3, scale=ColourScale("Value", 0, 2))
    svg = ElementTree.fromstring(
        draw_figure(".svg", FigureContent(Axis("x"), Axis("y"), {"": points}), QSize(680, 300))
    )
    [clipped] = [group for group in svg.findall(".//{*}g[@clip-path]") if group.findall(".//{*}image")]
    outline = svg.find(f".//*[@id='{clipped.get('clip-path')[5:-1]}']/*").get("d")
    assert min(float(x) for x in re.findall(r"[ML]([\d.]+),", outline)) > 500
    assert all(text.get("font-family").endswith("sans-serif") for text in svg.findall(".//{*}text"))
