"""One column against another, and the histogram of each, linked to the table."""

from specstudio.engine.table import DataTable
from specstudio.gui.column_plot import ColumnCanvas, ColumnPlot
from specstudio.gui.tab import Tab
from specstudio.gui.widgets.layout import boxed, column
from specstudio.project.plotting.presets import histogram_of, labels_plot


class LabelView(Tab[DataTable]):
    by_residual = False

    def build(self) -> None:
        self.scatter = ColumnCanvas(self)
        self.histograms = ColumnCanvas(self), ColumnCanvas(self)
        self.plot = ColumnPlot(self.scatter, labels_plot, beside=boxed(column(*self.histograms, spacing=0)))
        self.plot.changed.connect(self._show_histograms)
        self.setLayout(column(self.plot, margin=4))

    def redraw(self) -> None:
        self.plot.by_residual = self.by_residual
        self.plot.show_table(self.state)

    def _show_histograms(self) -> None:
        spec = self.plot.spec
        for canvas, along in zip(self.histograms, (spec.x, spec.y), strict=True):
            if along.quantity:
                canvas.show_columns(self.state, histogram_of(spec, along), "Histogram")
            else:
                canvas.say("")
