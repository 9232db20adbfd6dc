"""Sliders that redraw the spectrum as the labels move."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QSlider

from specstudio.engine.arrays import Floats
from specstudio.engine.psm.results import TrainingRegion
from specstudio.gui.panels.model.comparison import Comparison, label_axis, names_for, wavelength_axis
from specstudio.gui.plots import Curve, Plot
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.layout import boxed, button, column, row, settings_column
from specstudio.gui.widgets.text import Text

STEPS = 400


class SliderTab(Tab[Comparison]):
    def build(self) -> None:
        self.sliders: list[QSlider] = []
        self._names: list[Text] = []
        self._readings: list[Text] = []
        self._labels: Floats = np.empty(0)
        self._region: TrainingRegion | None = None
        self._grid = QGridLayout()
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnStretch(1, 1)
        self.spectrum = Plot(y="Flux", zoom_x_only=True)
        self.change = Plot("Change from the median star", y="Flux difference", zoom_x_only=True)
        self.spectrum.link_x(self.change)
        sliders = settings_column(button("Back to the median", self.redraw), boxed(self._grid))
        self.setLayout(row(sliders, (column((self.spectrum, 3), (self.change, 2)), 1), margin=4))

    def _add_slider(self) -> None:
        index, slider = len(self.sliders), QSlider(Qt.Orientation.Horizontal)
        slider.setMaximum(STEPS)
        slider.setPageStep(STEPS // 10)
        slider.valueChanged.connect(lambda step: self._move(index, step))
        name, reading = Text(wrap=False), Text(wrap=False)
        reading.setFixedWidth(reading.fontMetrics().horizontalAdvance("-0.0000"))
        reading.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        for place, widget in enumerate((name, slider, reading)):
            self._grid.addWidget(widget, index, place)
        self.sliders.append(slider)
        self._names.append(name)
        self._readings.append(reading)

    def redraw(self) -> None:
        model = self.state.model
        self._labels, self._region = model.centre.copy(), TrainingRegion(model)
        while len(self.sliders) < len(model.labels):
            self._add_slider()
        low, high = model.label_range
        for index, (name, slider, reading) in enumerate(
            zip(self._names, self.sliders, self._readings, strict=True)
        ):
            for widget in (name, slider, reading):
                widget.setVisible(index < len(model.labels))
            if index < len(model.labels):
                name.setText(label_axis(model, index))
                slider.setAccessibleName(name.text())
                slider.blockSignals(True)
                slider.setValue(
                    round(STEPS * (model.centre[index] - low[index]) / (high[index] - low[index]))
                )
                slider.blockSignals(False)
        self.change.set_labels(x=wavelength_axis(model))
        self._plot()

    def _move(self, index: int, step: int) -> None:
        low, high = self.state.model.label_range
        self._labels[index] = low[index] + (high[index] - low[index]) * step / STEPS
        self._plot()

    def _plot(self) -> None:
        model = self.state.model
        for reading, value, scale in zip(self._readings, self._labels, model.scale, strict=False):
            reading.setText(f"{value:.{max(0, 1 - int(np.floor(np.log10(scale))))}f}")
        median, flux = model.predict(np.array([model.centre, self._labels]))
        outside = self._region and self._region.excludes_exact(model.scaled(self._labels)[None])[0]
        self.spectrum.set_labels(
            title="No training spectrum is like this one: the model extrapolates"
            if outside
            else "Model spectrum"
        )
        layers = {
            "names": names_for(model, self._labels, flux),
            "median": Curve(model.wave, median, name="Median star", colour=Colour.GREY),
            "model": Curve(
                model.wave, flux, name="These labels", colour=Colour.RED if outside else Colour.BLUE
            ),
        }
        self.spectrum.draw(layers, keep_zoom=True)
        self.change.draw(
            {"change": Curve(model.wave, flux - median)}, x_range=self.spectrum.as_shown().x_range
        )
