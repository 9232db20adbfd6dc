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
from specstudio.project.thermometer.inspecting import Results
from specstudio.project.thermometer.rows import label_columns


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

    def show_result(self, results: Results) -> None:
        relations, table = results.measured.relations, results.table
        value, _, statistical, systematic, median = label_columns(relations)
        headings = {
            "name": "Spectrum",
            value: with_unit(label_title(relations.target), relations.unit),
            statistical: "± stat.",
            systematic: "± sys.",
            median: "Median",
            "label": "Label",
            "n_relations": "Relations",
            "rv": "rv (km/s)",
            "remark": "Flags",
        }
        if np.isnan(table["label"]).all():
            del headings["label"]
        formats = dict.fromkeys(
            [value, systematic, median, "label"], number_format(relations.unit, rough=True)
        )
        formats |= {"rv": ".1f", statistical: ".1f" if relations.unit == "K" else ".2g"}
        remarks = np.where(table["reason"] == "", table["flags"], table["reason"])
        self.table.set_table(table.with_columns({"remark": remarks}), headings=headings, formats=formats)
        self.tabs.present(results)
