"""The error of every spectrum at every pixel, and what is linked to it (the paper's Fig. 1)."""

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.label_text import label_title
from specstudio.gui.panels.model.comparison import (
    NO_ERRORS,
    Comparison,
    label_axis,
    names_for,
    offer_labels,
    wavelength_axis,
)
from specstudio.gui.plots import (
    Axis,
    Bars,
    ColourScale,
    Curve,
    Image,
    Layer,
    Marker,
    Plot,
    Points,
    PooledImage,
)
from specstudio.gui.tab import Tab, Tabs
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import STRETCH, boxed, column, row, split
from specstudio.gui.widgets.text import Text
from specstudio.project.catalogue import rows_for
from specstudio.project.psm.inspection import error_limit

BY_ERROR = -1
PERCENTILES = {"99.9% of errors": 99.9, "99% of errors": 99.0, "90% of errors": 90.0, "all errors": 100.0}
BINS = 40


class ErrorTab(Tab[Comparison]):
    def build(self) -> None:
        self._selection = self.workspace.selection
        self._pooled: PooledImage | None = None
        self._pixel: int | None = None
        self.sort = Choice(tip="The order of the map's rows, from the bottom up.")
        self.sign = Choice({"signed": True, "absolute": False}, "Signed is model minus data.")
        self.limit = Choice(PERCENTILES, "What the colour scale spans.", letters=11)
        self.against = Choice(tip="The label to plot this pixel against.")
        self.spectrum = Plot(y="Flux", zoom_x_only=True)
        self.map = Plot("Error map: click to pick a spectrum and a pixel")
        self.error = Plot(y="Error", zoom_x_only=True)
        self.map.link_x(self.spectrum, self.error)
        self.by_pixel = Plot("By pixel", Axis("Mean |error|", log=True), "Share of pixels")
        self.by_spectrum = Plot("By spectrum", Axis("Median |error|", log=True), "Share of spectra")
        self.pixel_flux = Plot(y="Flux", selection=self._selection)
        self.pixel_error = Plot("Its error", y="Model − data", selection=self._selection)
        distributions = split((self.by_pixel, 1), (self.by_spectrum, 1), vertical=True)
        against = row(Text("Against", wrap=False), (self.against, 1))
        pixel = boxed(column(against, (self.pixel_flux, 1), (self.pixel_error, 1), margin=2))
        self.side: Tabs[None] = Tabs({"Distributions": distributions, "Pixel": pixel})
        controls = row(
            Text("Sort by", wrap=False),
            self.sort,
            self.sign,
            Text("Colours span", wrap=False),
            self.limit,
            STRETCH,
        )
        linked = column(controls, (self.spectrum, 5), (self.map, 5), (self.error, 4), spacing=2)
        self.setLayout(column(split((boxed(linked), 5), (self.side, 2)), margin=4))

        for choice in (self.sort, self.sign, self.limit):
            choice.chosen.connect(self._make_map)
        self.against.chosen.connect(self._draw_pixel)
        self.map.clicked.connect(self._pick_cell)
        for plot in (self.spectrum, self.error):
            plot.figure.leave_room_for_colour_bar()
            plot.clicked.connect(self._pick_pixel)

    def redraw(self) -> None:
        model = self.state.model
        self._pooled = None
        if self.state.errors is None:
            self.blank(NO_ERRORS)
            return
        if self._pixel is not None and self._pixel >= len(model.wave):
            self._pixel = None
        offer_labels(self.against, model)
        self.sort.set_options(
            {label_title(name): i for i, name in enumerate(model.labels)} | {"error": BY_ERROR}
        )
        self.error.set_labels(x=wavelength_axis(model))
        self._draw_distribution(
            self.by_pixel, [it.profile.mean_by_pixel for _, it, _ in self.state.with_errors()]
        )
        self._draw_distribution(
            self.by_spectrum, [it.profile.median_by_spectrum for _, it, _ in self.state.with_errors()]
        )
        self._draw_pixel()
        self._make_map()

    def _make_map(self) -> None:
        if (errors := self.state.errors) is None:
            return
        model, label = self.state.model, self.sort.value()
        signed, percentile = self.sign.value(), self.limit.value()
        key = errors.profile.mean_by_spectrum if label == BY_ERROR else errors.stored.labels[:, label]
        sorted_by = "error" if label == BY_ERROR else label_title(model.labels[label])

        def work(_: object) -> Image:
            residuals = errors.stored.residuals
            limit = error_limit(residuals, percentile)
            pooled = PooledImage(
                residuals if signed else np.abs(residuals), model.wave, order=np.argsort(key)
            )
            if signed:
                return Image(pooled, scale=ColourScale("Model − data", -limit, limit, "diverging"))
            return Image(pooled, scale=ColourScale("|Error|", 0, limit, "heat"))

        def done(image: Image) -> None:
            if self.state.errors is errors:
                self._pooled = image.pooled
                self.map.set_labels(y=f"Spectra, by {sorted_by}")
                self.map.draw({"map": image}, keep_zoom=True)
                self._mark()

        self.run("map", "Drawing the error map", work, done, optional=False, over=[self.map])

    def _draw_distribution(self, plot: Plot, samples: list[Floats]) -> None:
        samples = [sample[sample > 0] for sample in samples]
        if not len(everything := np.concatenate(samples)):
            plot.say("There is no error at all.")
            return
        edges = np.geomspace(np.percentile(everything, 0.2) / 1.05, everything.max() * 1.05, BINS + 1)
        layers: dict[str, Layer | None] = {}
        for (shown, _, colour), sample in zip(self.state.with_errors(), samples, strict=True):
            heights = np.histogram(sample.clip(edges[0]), edges)[0] / max(len(sample), 1)
            layers[shown.name] = Bars(
                edges, heights, name=shown.name if len(samples) > 1 else "", colour=colour
            )
        plot.draw(layers)

    def _selected_row(self, ids: Ints) -> int | None:
        rows = np.flatnonzero(np.isin(ids, self._selection.ids))
        return int(rows[0]) if len(rows) and len(self._selection.ids) == 1 else None

    def follow_selection(self) -> None:
        """The mean of all spectra or, if one is selected, that one."""
        if (first := self.state.errors) is None:
            return
        one = self._selected_row(first.stored.ids)
        exact = first.mean_flux if one is None else first.stored.flux[one]
        labels = self.state.model.centre if one is None else first.stored.labels[one]
        spectra: dict[str, Layer | None] = {
            "names": names_for(self.state.model, labels, exact),
            "exact": Curve(self.state.model.wave, exact, name="Data", colour=Colour.INK),
        }
        errors: dict[str, Layer | None] = {}
        for shown, found, colour in reversed(self.state.with_errors()):
            flux, error = found.mean_prediction, found.profile.mean_by_pixel
            if one is not None:
                if (at := self._selected_row(found.stored.ids)) is None:
                    continue
                flux, error = found.stored.flux[at] + found.stored.residuals[at], found.stored.residuals[at]
            name = self.state.legend_name(shown)
            spectra[f"model {shown.name}"] = Curve(shown.model.wave, flux, name=name, colour=colour)
            errors[shown.name] = Curve(shown.model.wave, error, colour=colour)
        names = rows_for(self.project, self._selection.ids[: int(one is not None)])["name"]
        self.spectrum.set_labels(title=str(names[0]) if len(names) else "Mean spectrum")
        self.error.set_labels(
            title="Mean absolute error" if one is None else "Its residual",
            y=Axis("|Error|", log=True) if one is None else Axis("Model − data"),
        )
        wave = self.state.model.wave
        for plot, layers in ((self.spectrum, spectra), (self.error, errors)):
            plot.draw(layers, x_range=self.map.as_shown().x_range or (wave[0], wave[-1]))
        self._mark()

    def _pick_cell(self, wavelength: float, height: float) -> None:
        errors = self.state.errors
        if errors and self._pooled and (cell := self._pooled.cell_at(wavelength, height)):
            self._selection.set([errors.stored.ids[cell[0]]])
            self._pick_pixel(wavelength)

    def _pick_pixel(self, wavelength: float, _: float = 0.0) -> None:
        self._pixel = int(np.abs(self.state.model.wave - wavelength).argmin())
        self.side.setCurrentIndex(1)
        self._draw_pixel()
        self._mark()

    def _mark(self) -> None:
        if (errors := self.state.errors) is None:
            return
        wave, one = self.state.model.wave, self._selected_row(errors.stored.ids)
        for plot in (self.spectrum, self.map, self.error):
            plot.put(
                "pixel",
                None
                if self._pixel is None
                else Marker(x=wave[self._pixel], in_view=False, colour=Colour.GREEN),
            )
        if self._pooled is not None:
            height = None if one is None else float(np.flatnonzero(self._pooled.order == one)[0])
            self.map.put("row", None if one is None else Marker(y=height, in_view=False, colour=Colour.GREEN))

    def _draw_pixel(self) -> None:
        if (first := self.state.errors) is None:
            return
        if self._pixel is None:
            self.pixel_flux.set_labels(title="One pixel")
            for plot in (self.pixel_flux, self.pixel_error):
                plot.say("Click a wavelength in any plot on the left.")
            return
        model, label, pixel = self.state.model, self.against.value(), self._pixel
        self.pixel_flux.set_labels(title=f"{model.wave[pixel]:.2f} Å", x=label_axis(model, label))
        self.pixel_error.set_labels(x=label_axis(model, label))
        stored = first.stored
        line = np.tile(model.centre, (50, 1))
        line[:, label] = np.linspace(model.label_range[0][label], model.label_range[1][label], len(line))
        self.pixel_flux.draw(
            {
                "exact": Points(
                    stored.labels[:, label],
                    stored.flux[:, pixel],
                    ids=stored.ids,
                    size=4,
                    colour=Colour.GREY,
                    name="Data",
                ),
                "model": Curve(
                    line[:, label],
                    model.predict(line)[:, pixel],
                    name="Model at the median",
                    in_view=False,
                ),
            }
        )
        layers: dict[str, Layer | None] = {"zero": Marker(y=0)}
        for shown, found, colour in reversed(self.state.with_errors()):
            if model.labels[label] in shown.model.labels and np.array_equal(shown.model.wave, model.wave):
                values = found.stored.labels[:, shown.model.labels.index(model.labels[label])]
                layers[f"error {shown.name}"] = Points(
                    values, found.stored.residuals[:, pixel], ids=found.stored.ids, size=4, colour=colour
                )
        self.pixel_error.draw(layers)
