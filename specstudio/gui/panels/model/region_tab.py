"""The error over two labels, and the choice of a region to rebuild in."""

import numpy as np
from PySide6.QtCore import QRectF, Signal

from specstudio.gui.panels.model.comparison import NO_ERRORS, Comparison, label_axis, offer_labels
from specstudio.gui.plots import Axis, ColourScale, Curve, Layer, Plot, Points
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import button, column, row, split
from specstudio.gui.widgets.text import ElidedLabel, Text
from specstudio.project.psm.inspection import errors_within

HINT = "Shift-drag a box around the region to keep."


class RegionTab(Tab[Comparison]):
    rebuild_wanted = Signal(str)

    def build(self) -> None:
        self.x_label, self.y_label = Choice(tip="Along the bottom."), Choice(tip="Up the side.")
        self.region = ElidedLabel(HINT, quiet=True)
        self.rebuild = button(
            "Rebuild in this region",
            lambda: self.rebuild_wanted.emit(self.condition),
            "Build another model from the training spectra in the box.",
        )
        selection = self.workspace.selection
        self.plane = Plot(selection=selection)
        error = Axis("Mean |error|", log=True)
        self.along_x, self.along_y = Plot(y=error, selection=selection), Plot(y=error, selection=selection)
        controls = row(
            self.y_label, Text("against", wrap=False), self.x_label, (self.region, 1), self.rebuild
        )
        sides = split((self.along_x, 1), (self.along_y, 1), vertical=True)
        self.setLayout(column(controls, (split((self.plane, 3), (sides, 2)), 1), margin=4))
        self.x_label.chosen.connect(self.redraw)
        self.y_label.chosen.connect(self.redraw)
        self.plane.box_drawn.connect(self._take_box)

    def redraw(self) -> None:
        model, errors = self.state.model, self.state.errors
        self._set_condition("")
        if errors is None:
            self.blank(NO_ERRORS)
            return
        offer_labels(self.x_label, model)
        offer_labels(
            self.y_label,
            model,
            next((i for i, name in enumerate(model.labels) if name in ("feh", "fe_h")), 1),
        )
        x, y, stored = self.x_label.value(), self.y_label.value(), errors.stored
        size = np.log10(errors.profile.mean_by_spectrum.clip(1e-30))
        self.plane.set_labels(
            title="Each spectrum's mean error", x=label_axis(model, x), y=label_axis(model, y)
        )
        scale = ColourScale.spanning("log₁₀ mean |error|", size)
        self.plane.draw(
            {
                "errors": Points(
                    stored.labels[:, x], stored.labels[:, y], size, ids=stored.ids, scale=scale, size=7
                )
            }
        )
        for plot, label in ((self.along_x, x), (self.along_y, y)):
            layers: dict[str, Layer | None] = {}
            for shown, found, colour in self.state.with_errors():
                if model.labels[label] in shown.model.labels:
                    values = found.stored.labels[:, shown.model.labels.index(model.labels[label])]
                    layers[shown.name] = Points(
                        values,
                        found.profile.mean_by_spectrum,
                        ids=found.stored.ids,
                        size=4,
                        colour=colour,
                        name=self.state.legend_name(shown),
                    )
            plot.set_labels(x=label_axis(model, label))
            plot.draw(layers)

    def _take_box(self, box: QRectF) -> None:
        if (errors := self.state.errors) is None:
            return
        labels = self.state.model.labels
        x, y = labels[self.x_label.value()], labels[self.y_label.value()]
        left, right, low, high = box.left(), box.right(), box.top(), box.bottom()
        self._set_condition(
            f"{x} > {left:.4g} and {x} < {right:.4g} and {y} > {low:.4g} and {y} < {high:.4g}"
        )
        # The rings of a selection would hide the colours, which are the point of this plot.
        self.workspace.selection.set([])
        axes = [self.x_label.value(), self.y_label.value()]
        mean, count = errors_within(errors, axes, np.array([left, low]), np.array([right, high]))
        if count:
            self.plane.set_labels(title=f"Mean error in the box: {mean:.2e}, over {count:,} spectra")
        corners = np.array([[left, right, right, left, left], [low, low, high, high, low]])
        self.plane.put("box", Curve(corners[0], corners[1], colour=Colour.RED, in_view=False))

    def _set_condition(self, condition: str) -> None:
        self.condition = condition
        self.region.set_text(condition or HINT)
        self.rebuild.setEnabled(bool(condition))
