"""Gradient spectra, and how each label's information is spread over the pixels."""

from specstudio.engine.label_text import label_title
from specstudio.engine.psm.information import InformationMap
from specstudio.gui.panels.model.comparison import (
    Comparison,
    names_for,
    offer_labels,
    unit_of,
    wavelength_axis,
)
from specstudio.gui.plots import Axis, ColourScale, Curve, Image, Layer, Marker, Plot, PooledImage
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import column, row, split
from specstudio.gui.widgets.text import ElidedLabel, Text

SHARE = 0.8
"""Of a label's information, as in section 4 of the paper."""


class GradientTab(Tab[Comparison]):
    _information: InformationMap | None

    def build(self) -> None:
        self.label, self.summary = Choice(tip="Or click a row of the image."), ElidedLabel()
        self.gradient = Plot("Gradient spectrum at the median labels", zoom_x_only=True)
        self.where = Plot("Where each label's information lies", zoom_x_only=True)
        self.where.link_x(self.gradient)
        self.gradient.figure.leave_room_for_colour_bar()
        self.spread = Plot(
            "How it is spread", Axis("Share of pixels, most telling first", log=True), "Share of information"
        )
        linked = split((self.gradient, 4), (self.where, 5), vertical=True)
        controls = row(Text("Label", wrap=False), self.label, (self.summary, 1))
        self.setLayout(column(controls, (split((linked, 5), (self.spread, 2)), 1), margin=4))
        self.label.chosen.connect(self._draw_label)
        self.where.clicked.connect(self._pick_label)

    def redraw(self) -> None:
        model, self._information = self.state.model, None
        self.run(
            "gradients",
            "Computing gradients",
            lambda _: InformationMap(model),
            self._show,
            optional=False,
            over=(self.gradient, self.where, self.spread),
        )

    def _show(self, information: InformationMap) -> None:
        model, self._information = self.state.model, information
        offer_labels(self.label, model)
        self.where.set_labels(
            x=wavelength_axis(model),
            y=Axis(names=[label_title(name) for name in model.labels], inverted=True),
        )
        scale = ColourScale("|Gradient| over its peak", 0, 1, "heat")
        self.where.draw({"information": Image(PooledImage(information.strength, model.wave), scale=scale)})
        self._draw_label()

    def _pick_label(self, _: float, height: float) -> None:
        self.label.set_value(round(height))
        self._draw_label()

    def _draw_label(self) -> None:
        if (information := self._information) is None:
            return
        model, label = self.state.model, self.label.value()
        name, title = model.labels[label], label_title(model.labels[label])
        gradients: dict[str, Layer | None] = {"names": names_for(model, model.centre)}
        for shown, colour in reversed(self.state.coloured()):
            if name in shown.model.labels:
                slopes = shown.model.gradients(shown.model.centre)[shown.model.labels.index(name)]
                gradients[shown.name] = Curve(
                    shown.model.wave,
                    slopes,
                    colour=colour,
                    name=shown.name if len(self.state.models) > 1 else "",
                )
        self.gradient.set_labels(y=f"Flux per {unit_of(model, label) or 'unit'}")
        self.gradient.draw(
            gradients, x_range=self.where.as_shown().x_range or (model.wave[0], model.wave[-1])
        )

        pixels, held = information.pixel_shares, information.held
        layers: dict[str, Layer | None] = {
            f"other {other}": Curve(pixels, curve, colour=Colour.GREY, opacity=0.5, width=1)
            for other, curve in zip(model.labels, held, strict=True)
        }
        self.spread.draw(
            layers | {"share": Marker(y=SHARE), "label": Curve(pixels, held[label], name=title, width=2.5)}
        )
        needed = information.pixels_holding(label, SHARE)
        self.summary.set_text(
            f"{SHARE:.0%} of the information on {title} lies in {needed:,} pixels, "
            f"{needed / model.covered.sum():.1%} of them."
        )
