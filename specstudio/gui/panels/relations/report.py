"""The vetting report as PDF. A job lays out the pages; the window paints them, a figure at a time."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Semaphore

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, Qt
from PySide6.QtGui import QFont, QPageLayout, QPageSize, QPainter, QPdfWriter

from specstudio.engine.arrays import Ints
from specstudio.engine.progress import Progress
from specstudio.gui.panels.relations.relation_figures import usual_columns
from specstudio.gui.panels.relations.report_pages import HEIGHT, WIDTH, Page, Words, count_pages, report_pages
from specstudio.gui.plots.export import LAYOUT_DPI, paint_figure
from specstudio.gui.plots.figure import FigureContent
from specstudio.gui.theme import PAPER, Colour
from specstudio.gui.widgets.view import View
from specstudio.io.atomic import whole_file
from specstudio.project.relations.advice import Advised
from specstudio.project.relations.exporting import report_facts

_MARGIN = 40


class _Document:
    """Built in memory, so that a cancelled report leaves no file. Only for the GUI thread."""

    def __init__(self) -> None:
        self._buffer = QBuffer()
        self._buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        self._writer = QPdfWriter(self._buffer)
        self._writer.setTitle("Vetting report")
        self._writer.setCreator("specstudio")
        self._writer.setResolution(LAYOUT_DPI)
        a4 = QPageSize(QPageSize.PageSizeId.A4)
        self._writer.setPageLayout(QPageLayout(a4, QPageLayout.Orientation.Landscape, QMarginsF()))
        self._painter = QPainter(self._writer)
        self._painter.translate(_MARGIN, _MARGIN)
        self.content = b""

    def start_page(self, number: int, total: int, page: Page) -> None:
        """With all its words."""
        if number > 1:
            self._writer.newPage()
        footer = QRectF(0, HEIGHT + 6, WIDTH, 16), Words(f"Page {number} of {total}", 10, colour=Colour.GREY)
        for box, words in (*page, footer):
            if isinstance(words, Words):
                self._write(box, words)

    def _write(self, box: QRectF, words: Words) -> None:
        font = QFont()
        font.setPixelSize(words.size)
        font.setBold(words.bold)
        self._painter.setFont(font)
        self._painter.setPen(PAPER.colour(words.colour))
        cut = self._painter.fontMetrics().elidedText(
            words.text, Qt.TextElideMode.ElideRight, int(box.width())
        )
        self._painter.drawText(box, Qt.TextFlag.TextWordWrap, words.text if words.wrap else cut)

    def draw(self, box: QRectF, figure: FigureContent) -> None:
        paint_figure(self._painter, box, figure, type_size=11)

    def close(self) -> None:
        if self._painter.isActive():
            self._painter.end()
            self.content = bytes(self._buffer.data().data())


def save_report(view: View, state: Advised, rows: Ints, columns: list[str] | None, path: Path) -> None:
    """On these rows of the list, with their residuals against `columns`."""
    project, (vetting, advisor), document, painted = view.project, state, _Document(), Semaphore(0)
    name = f"export {path}"
    plotted = usual_columns(advisor.training, vetting.settings.target) if columns is None else columns

    def paint(step: Callable[[], None]) -> None:
        try:
            step()
        except BaseException:
            view.cancel(name)
            raise
        painted.release()

    def work(progress: Progress) -> None:
        def in_window(step: Callable[[], None], fraction: float) -> None:
            progress.partial(step)
            while not painted.acquire(timeout=0.1):
                progress.report(fraction)

        facts, rms = report_facts(project, vetting, rows, progress.part(0, 0.1))
        total = count_pages(rows)
        for number, page in enumerate(report_pages(vetting, advisor, rows, facts, rms, plotted), 1):
            fraction = 0.1 + 0.9 * number / total
            progress.report(fraction, f"page {number} of {total}")
            in_window(partial(document.start_page, number, total, page), fraction)
            for box, figure in page:
                if isinstance(figure, FigureContent):
                    in_window(partial(document.draw, box, figure), fraction)
        in_window(document.close, 1)
        with whole_file(path) as scratch:
            scratch.write_bytes(document.content)

    view.run(
        name,
        f"Writing {path.name}",
        work,
        lambda _: view.messages.info("saved", f"Saved {path}: {count_pages(rows):,} pages."),
        partial=paint,
        ended=document.close,
    )
