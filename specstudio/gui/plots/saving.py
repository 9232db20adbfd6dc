"""The menu entries that save a plot."""

import re
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from specstudio.gui.plots.export import (
    FIGURE_FORMATS,
    column_meanings,
    draw_figure,
    figure_numbers,
    write_figure,
)
from specstudio.gui.plots.figure import FigureContent
from specstudio.gui.widgets.view import view_of
from specstudio.io.tables import TABLE_FORMATS, write_table
from specstudio.project.guide import GUIDE


def add_save_actions(menu: QMenu, canvas: QWidget, content: FigureContent) -> None:
    view = view_of(canvas)
    stem = re.sub(r"\W+", "_", content.title.lower()).strip("_")[:60] or "plot"
    # What the window says beside a plot, a file of it must say too. The title gives way to a caption.
    guide = view.project.get(GUIDE)
    caution = ". ".join(filter(None, (guide.notice if guide else "", view.messages.text("stale"))))

    def save_figure() -> None:
        if path := view.ask_output("Save figure", stem, FIGURE_FORMATS):
            drawn = draw_figure(path.suffix, replace(content, title=caution), canvas.size())
            view.write(path, lambda path: write_figure(path, drawn))

    def write_numbers(path: Path) -> None:
        about = {"warning": caution} if caution else None
        write_table(path, figure_numbers(content), about, column_meanings(content))

    menu.addAction("Save figure (PDF, SVG, PNG)…", save_figure)
    menu.addAction(
        "Save numbers as a table…",
        lambda: view.export("Save the plot's numbers", stem, TABLE_FORMATS, write_numbers),
    )
