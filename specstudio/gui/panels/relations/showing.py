"""How the panel's tabs show figures and numbers."""

from specstudio.gui.plots.figure import FigureContent
from specstudio.gui.plots.plot import Plot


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


def show_note(text: str, first: Plot, *others: Plot) -> None:
    first.say(text)
    for plot in others:
        plot.draw({})
