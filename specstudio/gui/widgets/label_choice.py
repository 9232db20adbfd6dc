"""Choosing one of a table's labels, and naming it on an axis."""

from specstudio.engine.label_text import label_title, usual_unit, with_unit
from specstudio.engine.table import DataTable
from specstudio.gui.widgets.choice import Choice
from specstudio.project.catalogue import label_names


def axis_label(table: DataTable, name: str) -> str:
    return with_unit(label_title(name), table.units.get(name) or usual_unit(name))


class LabelChoice(Choice):
    """Its value is a column's name, or None where `nothing` offers that."""

    def __init__(self, *preferred: str, tip: str = "", nothing: str = "") -> None:
        super().__init__(tip=tip)
        self._preferred, self._nothing = list(preferred), nothing
        self.chosen.connect(lambda: self._preferred.clear())

    def offer(self, table: DataTable) -> None:
        """Until the user picks a label, the most preferred one is taken as soon as it appears."""
        names = label_names(table)
        titles = [label_title(name) for name in names]
        options = {
            title if titles.count(title) == 1 else name: name
            for title, name in zip(titles, names, strict=True)
        }
        self.set_options(({self._nothing: None} if self._nothing else {}) | options)
        for name in reversed(self._preferred):
            self.set_value(name)
