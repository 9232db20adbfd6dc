"""The one plot of a table's columns, for every panel."""

from specstudio.gui.column_plot.canvas import ColumnCanvas
from specstudio.gui.column_plot.widget import ColumnPlot

__all__ = ["ColumnCanvas", "ColumnPlot"]
