"""Every result against its spectrum's label."""

import numpy as np

from specstudio.engine.label_text import label_title, with_unit
from specstudio.gui.plots import Marker, Plot, Points
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.layout import column
from specstudio.gui.widgets.text import Text
from specstudio.project.thermometer.inspecting import Results, describe_residuals


class LabelsView(Tab[Results]):
    def build(self) -> None:
        self.summary, self.plot = Text(), Plot("Measured − label", selection=self.workspace.selection)
        self.setLayout(column(self.summary, (self.plot, 1), margin=4))

    def redraw(self) -> None:
        relations, table = self.state.measured.relations, self.state.table
        name, unit = label_title(relations.target), relations.unit
        self.plot.set_labels(x=with_unit(f"{name} label", unit), y=with_unit(f"Δ{name}", unit))
        table = table.take(np.isfinite(table["residual"]))
        if not len(table):
            self.summary.setText("")
            self.plot.say(f"None of the measured spectra has a {name} label. Join some in Data.")
            return
        sound, flagged = table.take(table["sound"]), table.take(~table["sound"])
        self.summary.setText(describe_residuals(relations, table))
        layers = {
            "zero": Marker(y=0.0),
            "sound": Points(sound["label"], sound["residual"], ids=sound["id"], size=5, name="no flags"),
        }
        if len(flagged):
            x, y = flagged["label"], flagged["residual"]
            layers["flagged"] = Points(
                x, y, ids=flagged["id"], symbol="ring", colour=Colour.RED, name="flagged"
            )
        self.plot.draw(layers)
