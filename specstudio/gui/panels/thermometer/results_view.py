"""The table of results, under the plots of one spectrum, one star, or all against their labels."""

import numpy as np

from specstudio.engine.label_text import label_title, with_unit
from specstudio.engine.ratios.number_text import number_format
from specstudio.gui.panels.thermometer.labels_view import LabelsView
from specstudio.gui.panels.thermometer.spectrum_view import MeasurementView
from specstudio.gui.panels.thermometer.star_view import StarView
from specstudio.gui.tab import Tabs
from specstudio.gui.widgets.layout import column, split
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.view import Context, View
from specstudio.project.column_names import RATIO
from specstudio.project.thermometer.inspecting import Results
from specstudio.project.thermometer.wording import labels_in


class ResultsView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.spectrum, self.star, self.labels = (
            MeasurementView(context),
            StarView(context),
            LabelsView(context),
        )
        self.tabs: Tabs[Results] = Tabs(
            {"One spectrum": self.spectrum, "One star": self.star, "All against labels": self.labels}
        )
        self.table = TableView(self.workspace.selection)
        self.setLayout(column(split((self.tabs, 7), (self.table, 3), vertical=True)))
        self.workspace.spectrum_wanted.connect(self._show_own_measurement)

    def _show_own_measurement(self, panel: str) -> None:
        if panel == RATIO.panel:
            self.tabs.setCurrentWidget(self.spectrum)

    def show_result(self, results: Results) -> None:
        relations, table = results.measured.relations, results.table
        headings, formats = {"name": "Spectrum"}, {"rv": ".1f"}
        for label in labels_in(table.columns):
            unit = relations.unit_of(label)
            headings |= {label: with_unit(label_title(label), unit * (unit != "dex")), f"e_{label}": "±"}
            formats |= dict.fromkeys([label, f"e_{label}"], number_format(unit, rough=True))
        others = {"label": f"Known {label_title(relations.target)}", "rv": "rv (km/s)"}
        formats["label"] = formats[relations.target]
        headings |= {name: title for name, title in others.items() if np.isfinite(table[name]).any()}
        headings["remark"] = "Flags"
        remarks = np.where(table["reason"] == "", table["flags"], table["reason"])
        self.table.set_table(table.with_columns({"remark": remarks}), headings=headings, formats=formats)
        self.tabs.present(results)
