"""Plots on white for publication, as PNG, PDF and SVG, and their numbers as a table."""

from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QFont, QFontInfo, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.gui.plots.figure import Figure, FigureContent
from specstudio.gui.theme import PAPER, Colour
from specstudio.io.atomic import whole_file

FIGURE_FORMATS = {"PDF": (".pdf",), "SVG": (".svg",), "PNG": (".png",)}
LAYOUT_DPI = 96
"""Figures are laid out in pixels of this size."""
_PNG_SCALE = 4
_WIDTH = 680
"""Layout pixels: the text width of a journal page, 18 cm."""
_FLATTEST, _TALLEST = 0.42, 0.8
"""Height over width. Between these, a saved figure keeps the shape that it has on screen."""


def paint_figure(painter: QPainter, target: QRectF, content: FigureContent, *, type_size: int = 13) -> None:
    """Draw into `target`, which is in layout pixels, on any device. Only on the GUI thread."""
    font = QFont()
    font.setPixelSize(type_size)
    widget = pg.GraphicsView(background=None)
    figure = Figure(pg.ViewBox(enableMenu=False), PAPER, font, for_export=True)
    widget.scene().addItem(figure)
    if content.title:
        painter.save()
        painter.setFont(font)
        painter.setPen(PAPER.colour(Colour.INK))
        title = painter.fontMetrics().elidedText(
            content.title, Qt.TextElideMode.ElideRight, int(target.width())
        )
        painter.drawText(target, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop, title)
        painter.restore()
        target = target.adjusted(0, 1.3 * type_size, 0, 0)
    figure.set_content(content)
    figure.lay_out(target.size())
    widget.scene().prepareForPaint()
    widget.scene().render(painter, target, figure.geometry())
    widget.close()
    widget.deleteLater()


def _device(suffix: str, size: QSize, buffer: QBuffer) -> QPaintDevice:
    if suffix == ".pdf":
        pdf, inches = QPdfWriter(buffer), QSizeF(size) / LAYOUT_DPI
        pdf.setResolution(LAYOUT_DPI)
        pdf.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch))
        pdf.setPageMargins(QMarginsF())
        return pdf
    if suffix == ".svg":
        svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        svg.setOutputDevice(buffer)
        svg.setResolution(LAYOUT_DPI)
        svg.setSize(size)
        svg.setViewBox(QRectF(0, 0, size.width(), size.height()))
        return svg
    image = QImage(size * _PNG_SCALE, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_PNG_SCALE)
    return image


def draw_figure(suffix: str, content: FigureContent, on_screen: QSize) -> bytes | QImage:
    """On the GUI thread. Compressing a PNG is slow, and is left to `write_figure`."""
    aspect = np.clip(on_screen.height() / max(on_screen.width(), 1), _FLATTEST, _TALLEST)
    size = QSize(_WIDTH, int(_WIDTH * aspect))
    page, buffer = QRectF(0, 0, size.width(), size.height()), QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    device = _device(suffix.lower(), size, buffer)
    with QPainter(device) as painter:
        painter.fillRect(page, PAPER.background)
        paint_figure(painter, page.adjusted(4, 4, -8, -4), content)
    if isinstance(device, QImage):
        return device
    drawn = bytes(buffer.data().data())
    if isinstance(device, QSvgGenerator):
        # Qt writes an alias such as "Sans Serif", which other programs do not know.
        known = f"font-family=\"'{QFontInfo(QFont()).family()}', sans-serif\""
        return drawn.replace(f'font-family="{QFont().family()}"'.encode(), known.encode())
    return drawn


def write_figure(path: Path, drawn: bytes | QImage) -> None:
    """On any thread."""
    with whole_file(path) as scratch:
        if isinstance(drawn, bytes):
            scratch.write_bytes(drawn)
            return
        # Qt gives no reason for a file that it cannot create.
        scratch.touch()
        if not drawn.save(str(scratch)):
            raise OSError("the image could not be saved")


def column_meanings(content: FigureContent) -> dict[str, str]:
    """For the columns of `figure_numbers`."""
    colours = next((layer.scale.label for layer in content.layers.values() if layer.scale), "")
    return {"x": content.x.label, "y": content.y.label, "value": colours}


def figure_numbers(content: FigureContent) -> DataTable:
    """Every layer's numbers, one under the other."""
    tables = []
    for key, layer in content.layers.items():
        if layer.on_paper and len(numbers := layer.numbers()):
            columns = {"series": np.full(len(numbers), layer.name or key), **numbers.columns}
            for name, axis in (("x", content.x), ("y", content.y)):
                if axis.names and name in columns:
                    columns[f"{name}_name"] = np.take(
                        axis.names, np.rint(columns[name]).astype(int), mode="clip"
                    )
            tables.append(DataTable(columns))
    if not tables:
        raise InputError("This plot has no numbers to save yet.")
    return DataTable.concatenate(tables)
