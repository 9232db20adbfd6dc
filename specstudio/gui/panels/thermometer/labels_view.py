"""Every result against its spectrum's label."""

from specstudio.engine.label_text import label_title, with_unit
from specstudio.gui.plots import Marker, Plot, Points
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import column, row
from specstudio.gui.widgets.text import Text
from specstudio.project.thermometer.inspecting import Results, against_label, describe_residuals
from specstudio.project.thermometer.wording import labels_in


class LabelsView(Tab[Results]):
    def build(self) -> None:
        self.summary, self.plot = Text(), Plot("Measured − label", selection=self.workspace.selection)
        self.label = Choice(tip="Which of the measured labels to compare.", letters=8)
        self.label.chosen.connect(self.redraw)
        self.setLayout(column(row(self.label, (self.summary, 1)), (self.plot, 1), margin=4))

    def redraw(self) -> None:
        self.label.set_options({label_title(label): label for label in labels_in(self.state.table.columns)})
        name, unit = (
            label_title(self.label.value()),
            self.state.measured.relations.unit_of(self.label.value()),
        )
        self.plot.set_labels(x=with_unit(f"{name} label", unit), y=with_unit(f"Δ{name}", unit))
        table = against_label(self.state.table, self.label.value())
        if not len(table):
            self.summary.setText("")
            self.plot.say(f"None of the measured spectra has a {name} label. Join some in Data.")
            return
        sound, flagged = table.take(table["sound"]), table.take(~table["sound"])
        self.summary.setText(describe_residuals(table, unit))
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
