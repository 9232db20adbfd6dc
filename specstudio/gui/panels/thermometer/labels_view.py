"""Every result against its spectrum's label, or against any other column."""

from specstudio.gui.column_plot import ColumnCanvas, ColumnPlot
from specstudio.gui.tab import Tab
from specstudio.gui.widgets.layout import column
from specstudio.project.plotting.tables import ratio_columns
from specstudio.project.thermometer.inspecting import Results


class LabelsView(Tab[Results]):
    def build(self) -> None:
        self.plot = ColumnPlot(ColumnCanvas(self))
        self.setLayout(column(self.plot, margin=4))

    def redraw(self) -> None:
        project, measured = self.project, self.state.measured
        self.run(
            "columns",
            "Gathering the columns",
            lambda _: ratio_columns(project, measured),
            self.plot.show_table,
            optional=False,
            over=[self.plot.canvas],
        )
