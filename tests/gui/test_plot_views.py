"""Zooming, ticks and the names of lines, in the plot that every panel shares."""

from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QImage, QPainter, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QPushButton

from specstudio.engine.spectra.naming import Feature
from specstudio.engine.spectra.sightline import Sightline
from specstudio.gui.plots import Axis, ColourScale, Curve, CurveBundle, LineNames, Overplot, Plot, Points
from specstudio.gui.plots.export import draw_figure
from specstudio.gui.plots.line_names import place_flags
from specstudio.gui.plots.viewport import Scale
from specstudio.gui.widgets.layout import boxed, column
from tests.gui.driver import pixel_at
from tests.small_spectra import AT_REST

WAVE = np.linspace(5000, 6000, 5001)


@pytest.fixture
def show(qtbot, _configured):
    pages = []

    def show(*plots, size=(700, 500)):
        pages.append(page := boxed(column(*plots)))
        qtbot.addWidget(page)
        page.resize(*size)
        page.show()
        qtbot.waitExposed(page)
        return plots[0]

    return show


def wheel(plot, notches, at=None):
    viewport = plot.canvas.viewport()
    at, turn = QPointF(at or viewport.rect().center()), QPoint(0, 120 if notches > 0 else -120)
    for _ in range(abs(notches)):
        keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
        QApplication.sendEvent(
            viewport, QWheelEvent(at, viewport.mapToGlobal(at), QPoint(), turn, *keys, False)
        )


def labels_of(axis):
    """As they would be painted, after a check that none touch."""
    QApplication.processEvents()
    axis.getViewWidget().grab()
    image = QImage(8, 8, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        labels = axis.generateDrawSpecs(painter)[2]
    assert not any(a[0].intersects(b[0]) for a, b in combinations(labels, 2))
    texts = [text for *_, text in labels]
    assert len(set(texts)) == len(texts) and not any("-" in text for text in texts)
    return texts


@pytest.mark.parametrize("log", [False, True])
def test_zooming_has_an_end_either_way(show, log):
    plot = show(Plot("", Axis(log=log), Axis(log=log)))
    plot.draw({"points": Points(np.array([0.1, 10]), np.array([3e3, 7e3]))})
    plot.setFocus()
    plot.focusInEvent(None)
    for turn, key in ((-135, Qt.Key.Key_Minus), (200, Qt.Key.Key_Plus)):
        for zoom in (
            lambda n=turn: wheel(plot, n),
            lambda k=key: [QTest.keyClick(plot, k) for _ in range(70)],
        ):
            plot.reset_view()
            zoom()
            span = np.ptp(plot.mouse.viewRange(), axis=1) / plot.figure.home_spans
            assert np.all((span > 4) & (span < 101) if turn < 0 else (span > 1e-10) & (span < 1e-7))
            assert labels_of(plot.figure.x_axis) and labels_of(plot.figure.y_axis)


@pytest.mark.parametrize(
    "values",
    [
        [4295806720_000000000, 6917528997577384320],
        [5853498713190525696] * 2,
        [4e18, 4e18 + 1024],
        [0, 0],
        [-1e308, 1e308],
        [2459000.5, 2459000.6],
        [-3e-17, 2e-17],
    ],
)
def test_any_values_get_readable_axes(show, values):
    plot, values = show(Plot(), size=(600, 300)), np.array(values)
    plot.draw({"points": Points(values, values, values, scale=ColourScale.spanning("id", values))})
    assert all(len(labels_of(axis)) > 1 for axis in (plot.figure.x_axis, plot.figure.y_axis))
    wheel(plot, -40)
    assert labels_of(plot.figure.x_axis) and labels_of(plot.figure.y_axis)


@pytest.mark.parametrize("flux", [[1e308, 1.7e308], [1, np.inf], [np.nan, np.nan], [1e-320, 0], [1, 1]])
def test_any_flux_can_be_zoomed(show, flux):
    plot, flux = show(Plot(zoom_x_only=True)), np.resize(flux, len(WAVE)).astype(float)
    plot.draw({"flux": Curve(WAVE, flux, ignore_spikes=True)})
    wheel(plot, 12)
    assert np.ptp(plot.mouse.viewRange()[0]) < 40 and len(labels_of(plot.figure.y_axis)) > 1


@pytest.mark.parametrize("width", [150, 230, 330])
def test_tick_labels_keep_apart_on_a_narrow_plot(show, width):
    plot = show(Plot("Funnel", Axis(log=True), Axis(names=[f"-{i}.5" for i in range(40)])), size=(width, 200))
    plot.draw({}, x_range=(1, 3e7), y_range=(0, 40))
    assert len(labels_of(plot.figure.x_axis)) > 1 and len(labels_of(plot.figure.y_axis)) > 3


def test_flux_follows_the_zoom_until_the_user_sets_it(show):
    upper, lower = Plot(zoom_x_only=True), Plot(zoom_x_only=True)
    upper.link_x(lower)
    show(upper, lower)
    upper.draw({"flux": Curve(WAVE, WAVE, ignore_spikes=True)}, y_range=(0, 9000))
    lower.draw({"many": Overplot(CurveBundle([(WAVE, -WAVE)] * 10))})
    wheel(upper, 12, pixel_at(upper, 5200, 4000))
    (blue, red), flux = upper.mouse.viewRange()
    assert red - blue < 40 and flux == pytest.approx([blue, red], abs=4)
    assert lower.mouse.viewRange()[1] == pytest.approx([-red, -blue], abs=4)
    upper.draw({"flux": Curve(WAVE, 2 * WAVE)}, keep_zoom=True)
    assert upper.mouse.viewRange()[1] == pytest.approx([2 * blue, 2 * red], abs=8)

    wheel(upper, -3, QPoint(40, 100))
    chosen = upper.mouse.viewRange()[1]
    wheel(lower, 3)
    assert upper.mouse.viewRange()[1] == chosen and np.ptp(lower.mouse.viewRange()[1]) < 20
    QTest.mouseDClick(upper.canvas.viewport(), Qt.MouseButton.LeftButton)
    upper.reset_view()
    wheel(upper, 12)
    assert np.ptp(upper.mouse.viewRange()[1]) < 90


def test_the_readout_moves_nothing(show):
    plot, control = show(Plot("Title")), QPushButton("Control")
    plot.header.insertWidget(1, control)
    plot.draw({"line": Curve(-WAVE, WAVE)})
    QApplication.processEvents()
    before = control.geometry(), plot.canvas.geometry()
    QTest.mouseMove(plot.canvas.viewport(), pixel_at(plot, -5500, 5500))
    QApplication.processEvents()
    assert plot.readout.isVisible() and plot.readout.text().startswith("−5")
    assert (control.geometry(), plot.canvas.geometry()) == before


def test_handles_are_left_off_paper(show):
    plot, line = show(Plot()), Curve(WAVE, WAVE)
    saved = []
    for handle in (None, Points(WAVE[[900]], WAVE[[3000]], draggable=True, on_paper=False)):
        plot.draw({"line": line, "handle": handle})
        saved.append(draw_figure(".png", plot.as_shown(), plot.size()))
    assert saved[0] == saved[1]


@given(st.lists(st.tuples(st.floats(0, 500), st.sampled_from([0, 0, 80])), max_size=25), st.integers(2, 3))
def test_no_flag_touches_another_or_its_stem(qapp, places, rows):
    features = [Feature("Fe I 6173.3", "", blue, blue + width, 1) for blue, width in places]
    flags = place_flags(features, Scale(0, 500, 500), QFontMetricsF(QFont()), rows)
    assert [it.feature for it in flags[:1]] == features[:1]
    for flag in flags:
        assert (
            flag.feature.blue <= flag.stem <= flag.feature.red + 1e-9 and 0 <= flag.left < flag.right <= 500
        )
    for low, high in (sorted(pair, key=lambda it: it.row) for pair in combinations(flags, 2)):
        crossed = (high.left, high.right) if low.row == high.row else (high.stem, high.stem)
        assert crossed[1] < low.left or crossed[0] > low.right


def test_names_come_with_the_zoom_tell_more_are_saved_and_can_be_switched_off(show):
    plot, wave = show(Plot(zoom_x_only=True), size=(900, 280)), np.arange(5800, 6700, 0.02)
    sun = Sightline.of(AT_REST, {"teff": 5772, "logg": 4.4})
    plot.draw({"flux": Curve(wave, np.ones(len(wave))), "names": LineNames(sun, wave)})
    strip = plot.figure.names

    def flags():
        return {it.feature.text.rstrip("+"): it for it in strip.placed()}

    def saved():
        return "".join(ElementTree.fromstring(draw_figure(".svg", plot.as_shown(), plot.size())).itertext())

    assert "H I 6562.8" in flags() and "Ca I 6162.2" not in flags()
    frame = plot.mouse.geometry()
    wheel(plot, 13, pixel_at(plot, 6165, 1))
    flag = flags()["Ca I 6162.2"]
    assert (
        plot.mouse.geometry() == frame and strip.mapToScene(strip.box_of(flag).bottomLeft()).y() < frame.top()
    )
    QTest.mouseMove(
        plot.canvas.viewport(), plot.canvas.mapFromScene(strip.mapToScene(strip.box_of(flag).center()))
    )
    assert "Excitation 1.90 eV, log gf −0." in strip.toolTip()
    clicks = []
    plot.clicked.connect(lambda x, _: clicks.append(x))
    QTest.mouseClick(plot.canvas.viewport(), Qt.MouseButton.LeftButton, pos=pixel_at(plot, 6165, 1))
    assert clicks == pytest.approx([6165], abs=0.1)
    assert "Ca I 6162.2" in saved() and "Lines for 5772 K, log g 4.4" in saved()

    # Saving to a file needs a panel around the plot.
    plot.add_save_actions = lambda _: None
    QTest.mouseClick(plot.header.itemAt(1).widget(), Qt.MouseButton.LeftButton)
    menu = plot.findChild(QMenu)
    action = next(it for it in menu.actions() if it.text() == "Name the lines")
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())
    assert not flags() and "Ca I" not in saved()
