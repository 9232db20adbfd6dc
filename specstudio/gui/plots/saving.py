"""The menu entries that save a plot."""

import re
from pathlib import Path

from PySide6.QtWidgets import QMenu

from specstudio.gui.plots.export import FIGURE_FORMATS, column_meanings, figure_numbers, write_figure
from specstudio.gui.plots.plot import Plot
from specstudio.gui.widgets.view import View, view_of
from specstudio.io.tables import TABLE_FORMATS, write_table
from specstudio.project.guide import GUIDE


def _caution(view: View) -> str:
    """What the window says beside a plot, and a file of it must say too."""
    guide = view.project.get(GUIDE)
    return ". ".join(filter(None, (guide.notice if guide else "", view.messages.text("stale"))))


def add_save_actions(menu: QMenu, plot: Plot) -> None:
    view = view_of(plot)
    stem = re.sub(r"\W+", "_", plot.figure.content.title.lower()).strip("_")[:60] or "plot"

    def save_figure() -> None:
        if path := view.ask_output("Save figure", stem, FIGURE_FORMATS):
            drawn = plot.drawn_as(path.suffix, _caution(view))
            view.write(path, lambda path: write_figure(path, drawn))

    def save_numbers() -> None:
        content, caution = plot.standing_alone(), _caution(view)

        def write(path: Path) -> None:
            write_table(
                path,
                figure_numbers(content),
                {"warning": caution} if caution else None,
                column_meanings(content),
            )

        view.export("Save the plot's numbers", stem, TABLE_FORMATS, write)

    menu.addAction("Save figure (PDF, SVG, PNG)…", save_figure)
    menu.addAction("Save numbers as a table…", save_numbers)
