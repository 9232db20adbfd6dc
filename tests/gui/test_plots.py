from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from specstudio.gui.plots import (
    Axis,
    ColourScale,
    Curve,
    CurveBundle,
    Image,
    Marker,
    Overplot,
    Plot,
    Points,
    PooledImage,
)
from specstudio.gui.plots.decimate import break_at_gaps, column_spans, visible_curve
from specstudio.gui.plots.export import draw_figure, figure_numbers, write_figure
from specstudio.gui.plots.viewport import Scale
from tests.gui.driver import pixel_at


@pytest.fixture
def plot(app):
    plot = Plot("<i>Title</i>", "Wavelength (Å)", "Flux <b>", selection=app.window.workspace.selection)
    app.panel("Data").show_page(plot)
    app.settle()
    return plot


def colour_at(plot, x, y):
    return plot.canvas.viewport().grab().toImage().pixelColor(pixel_at(plot, x, y)).name()


@given(st.integers(0, 2**32), st.integers(5, 3000), st.integers(1, 60))
def test_spans_match_a_plain_loop(seed, count, columns):
    random = np.random.default_rng(seed)
    x, y = np.sort(random.random(count)), random.normal(size=(count, 2))
    edges = np.linspace(x[0], x[-1], columns + 1)
    together = column_spans(x, y, y, edges)
    for curve in range(2):
        alone = column_spans(x, y[:, curve], y[:, curve], edges)
        for column in range(columns):
            ends = edges[column : column + 2]
            seen = np.r_[y[(x >= ends[0]) & (x < ends[1]), curve], np.interp(ends, x, y[:, curve])]
            for low, high in ([side[column] for side in alone], [side[column, curve] for side in together]):
                assert (low, high) == pytest.approx((seen.min(), seen.max()), abs=1e-6)


def test_scattered_nan_blanks_nothing_but_a_gap_stays_open():
    x, y = np.arange(300_000.0), np.ones(300_000)
    y[::100], y[1234], y[100_000:110_000] = np.nan, 7, np.nan
    shown_x, shown_y = visible_curve(x, y, np.linspace(0, 299_999, 1001))
    assert np.nanmax(shown_y) == 7
    np.testing.assert_array_equal(np.isnan(shown_y), (shown_x > 100_150) & (shown_x < 109_850))


def test_no_line_is_drawn_between_chips():
    wave, flux = break_at_gaps(np.r_[0:10, 500:510].astype(float), np.ones(20))
    assert wave[np.isnan(flux)].tolist() == [254.5]


@pytest.mark.parametrize("shown", [(-0.5, 7213.5), (1000, 4000), (0, 300)])
def test_every_spike_of_a_large_image_stays_visible(shown):
    values = np.full((1500, 7214), 1e-4, dtype=np.float32)
    rows, columns = np.arange(50) * 29 + 7, np.arange(50) * 143 + 11
    values[rows, columns] = -1
    x, y = Scale(*shown, 900), Scale(1499.5, -0.5, 300)
    codes = PooledImage(values).codes_for(x, y)
    inside = (columns > shown[0]) & (columns < shown[1])
    at_spikes = codes[y.to_pixels(rows[inside]).astype(int), x.to_pixels(columns[inside]).astype(int)]
    assert np.all(at_spikes == codes.max()) and np.mean(codes == codes.max()) < 0.005


def test_an_image_is_drawn_where_its_values_are(plot):
    values = np.array([[-1.0, np.nan], [0.0, 1.0]])
    scale = ColourScale("error", -1, 1, "diverging")
    plot.draw({"map": Image(PooledImage(values, np.array([10.0, 20.0])), scale=scale)})
    assert colour_at(plot, 10, 0) == f"#{scale.colours[0] & 0xFFFFFF:06x}"
    assert colour_at(plot, 20, 1) == f"#{scale.colours[127] & 0xFFFFFF:06x}"
    assert colour_at(plot, 20, 0) == "#ffffff"


def test_each_point_is_stamped_at_its_place_in_its_colour(plot):
    values, scale = np.arange(5.0), ColourScale("teff", 0, 4)
    plot.draw({"stars": Points(values, values**2, values, scale=scale, size=10)})
    expected = [f"#{colour & 0xFFFFFF:06x}" for colour in scale.colours[[0, 32, 64, 96, 127]]]
    assert [colour_at(plot, x, x**2) for x in values] == expected


def test_overplotted_curves_take_their_colours(plot):
    x, scale = np.linspace(0, 1, 5000), ColourScale("teff", 0, 19)
    zigzag = 0.3 * (-1) ** np.arange(5000)
    plot.draw(
        {"all": Overplot(CurveBundle([(x, i + zigzag) for i in range(20)]), np.arange(20.0), scale=scale)}
    )
    assert colour_at(plot, 0.5, 4.5) == "#ffffff"
    assert len({colour_at(plot, 0.5, i) for i in range(20)} - {"#ffffff"}) == 20


def test_clicks_and_boxes_set_the_shared_selection(app, plot):
    plot.set_labels(y=Axis("error", log=True))
    plot.draw({"stars": Points(np.arange(4.0), 10.0 ** np.arange(4), ids=np.array([10, 11, 12, 13]))})
    selection = app.window.workspace.selection
    app.click_plot(plot, 2, 100)
    assert selection.ids.tolist() == [12] and plot.readout.text().startswith(("2", "1.99"))
    app.drag_plot(plot, (0.5, 5), (2.5, 500), Qt.KeyboardModifier.ShiftModifier)
    assert selection.ids.tolist() == [11, 12]


def test_the_axis_on_screen_follows_the_view(app, plot):
    def axis_for(x_range):
        plot.draw({}, x_range=x_range, y_range=(0, 1))
        app.settle()
        return plot.canvas.viewport().grab().toImage()

    assert axis_for((4000, 5000)) != axis_for((6000, 7000))


def test_a_cut_can_be_dragged(app, plot):
    moves = []
    plot.marker_dragged.connect(lambda *move: moves.append(move))
    plot.draw({"cut": Marker(x=2, draggable=True)}, x_range=(0, 10), y_range=(0, 1))
    app.drag_plot(plot, (2, 0.5), (7, 0.5))
    assert moves[-1] == ("cut", pytest.approx(7, abs=0.02), True) and not moves[0][2]


def test_exports_are_white_vector_and_keep_text_as_text(app, plot, tmp_path):
    app.window.set_dark(True)
    plot.draw({"line": Curve(np.arange(3.0), np.array([1.0, 3, 2]), name="a & b")})
    for suffix in ("png", "pdf", "svg"):
        write_figure(tmp_path / f"plot.{suffix}", draw_figure(f".{suffix}", plot.as_shown(), plot.size()))
    app.window.set_dark(None)
    assert QImage(str(tmp_path / "plot.png")).pixelColor(0, 0).name() == "#ffffff"
    assert b"/Font" in (pdf := (tmp_path / "plot.pdf").read_bytes()) and b"/Subtype /Image" not in pdf
    words = "".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    assert all(text in words for text in ("Wavelength (Å)", "Flux <b>", "a & b"))
    assert figure_numbers(plot.figure.content)["y"].tolist() == [1, 3, 2]
