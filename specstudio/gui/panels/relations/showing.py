"""How the panel's tabs show figures and numbers."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from specstudio.gui.plots.figure import FigureContent
from specstudio.gui.plots.plot import Plot
from specstudio.gui.widgets.empty import EmptyState


def show_figure(plot: Plot, content: FigureContent, *, keep_zoom: bool = False) -> None:
    shown = plot.figure.content
    if (shown.title, shown.x, shown.y) != (content.title, content.x, content.y):
        plot.set_labels(title=content.title, x=content.x, y=content.y)
    plot.draw(content.layers, x_range=content.x_range, y_range=content.y_range, keep_zoom=keep_zoom)


def hide_y_axis(plot: Plot) -> None:
    """On the screen only: a saved figure keeps it."""
    axis = plot.figure.y_axis
    axis.setStyle(showValues=False)
    axis.label.setOpacity(0)
    axis.setWidth(1)


class Findings(QStackedWidget):
    """The plots of a test that runs only on a click, or in their place what it would show."""

    def __init__(self, plots: QWidget, invitation: EmptyState) -> None:
        super().__init__()
        self._plots, self._invitation, self._blank = plots, invitation, QWidget()
        for page in (invitation, plots, self._blank):
            self.addWidget(page)

    def show_state(self, *, done: bool, running: bool) -> None:
        """While it runs, the job's veil does the talking."""
        self.setCurrentWidget(self._plots if done else self._blank if running else self._invitation)
