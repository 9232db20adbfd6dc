"""One star's fit as it runs: data, model, residuals, chi-square, labels and their correlations."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QWidget

from specstudio.engine.label_text import label_title
from specstudio.engine.psm.fit_settings import BROADENING, FitSettings
from specstudio.engine.psm.results import FitFlag, StarFit
from specstudio.engine.ranges import Intervals
from specstudio.engine.spectra.sightline import Sightline
from specstudio.gui.panels.fit.parameters import ParameterTable
from specstudio.gui.panels.model.comparison import short_title
from specstudio.gui.plots import (
    Axis,
    Bands,
    ColourScale,
    Curve,
    Image,
    LineNames,
    Marker,
    Plot,
    Points,
    PooledImage,
)
from specstudio.gui.tab import Tab, Tabs
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.layout import boxed, column, row
from specstudio.gui.widgets.messages import Messages
from specstudio.gui.widgets.text import ElidedLabel, Readout, tooltip
from specstudio.gui.widgets.view import Context
from specstudio.project.psm.fitting import Parameter
from specstudio.project.psm.one_star import FittedStar

TRAINED_ON = "The model was made from this star, so agreement with its known labels is no test."
UNSEEN = "This star is not among those that the model was made from."
DOUBTFUL = "The model left this star out as doubtful: its spectrum and its known labels disagree."
SIGMAS = {True: "noise and model error", False: "noise alone"}


class StarTab(Tab[None]):
    def __init__(self, context: Context, recipe: QWidget) -> None:
        super().__init__(context)
        self.fit: StarFit | None = None
        self.history: list[float] = []
        self._masks: Intervals = ()
        self._drawn_normalised = False
        self._sight: Sightline | None = None
        self.status, self.flags = ElidedLabel(), Messages()
        self.spectrum = Plot(y="Flux", zoom_x_only=True)
        self.residuals = Plot(
            "Residuals",
            "Wavelength (Å, as observed)",
            "(Data − model) / σ",
            zoom_x_only=True,
        )
        self.spectrum.link_x(self.residuals)
        self.correlation = Plot("Correlation between the parameters")
        self.progress = Plot("Convergence", Axis("Iteration", counts=True), Axis("Reduced χ²", log=True))
        self.progress.setFixedHeight(128)
        self.residuals.setToolTip(
            tooltip(
                "As χ² counts them. Where σ has the model's error, its correlated part is taken off first."
            )
        )
        self.parameters, self.training = ParameterTable(), Readout(lines=2)
        self._any_known = False
        self.bounds = QCheckBox("Bounds")
        self.bounds.setToolTip(
            tooltip("Show columns in which to type each parameter's least and greatest value.")
        )
        self.bounds.toggled.connect(self._show_columns)
        self.normalised = QCheckBox("Normalised")
        self.normalised.setToolTip(tooltip("Divide the data and the model by the fitted continuum."))
        self.normalised.toggled.connect(self._show_curves)
        curves = boxed(column((self.spectrum, 2), (self.residuals, 1), spacing=2))
        self.views: Tabs[None] = Tabs({"Spectrum": curves, "Correlations": self.correlation})
        numbers = boxed(column((self.parameters, 1), self.training, self.progress, spacing=2))
        numbers.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        self.progress.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        bar = row((self.status, 1), self.normalised, self.bounds, recipe)
        self.setLayout(column(self.flags, bar, (row((self.views, 1), numbers), 1), spacing=3, margin=4))

    def show_setup(
        self, parameters: Mapping[str, Parameter], settings: FitSettings, *, any_known: bool
    ) -> None:
        self.parameters.set_parameters(parameters, settings)
        self._any_known = any_known
        # A bound that is in force must not be out of sight.
        bounded = any(not limit.is_fixed for limit in settings.limits)
        self.bounds.setChecked(bounded or self.bounds.isChecked())
        self.bounds.setEnabled(not bounded)
        self._show_columns()

    def _show_columns(self) -> None:
        self.parameters.show_columns(known=self._any_known, bounds=self.bounds.isChecked())

    def blank(self, why: str) -> None:
        self.fit, self.history = None, []
        self.status.set_text("")
        self.training.setText("")
        self.flags.clear("flags")
        self.parameters.show_fit(None)
        self.spectrum.set_labels(title="")
        for plot in (self.residuals, self.progress):
            plot.draw({})
        for plot in (self.spectrum, self.correlation):
            plot.say(why)

    def show_masks(self, masks: Intervals) -> None:
        self._masks = masks
        if self.fit is not None:
            for plot in (self.spectrum, self.residuals):
                plot.put("masks", self._bands())

    def _bands(self) -> Bands | None:
        return Bands(self._masks, colour=Colour.ORANGE, in_view=False) if self._masks else None

    def show_step(self, name: str, fit: StarFit, history: list[float]) -> None:
        self.history = history
        if name != self.spectrum.title.text():
            self._sight = None
        self._show(name, fit, f"Iteration {fit.iterations}: reduced χ² {fit.chi2_reduced:.4g}")
        self.correlation.say("Known once the fit has finished.")

    @property
    def is_midway(self) -> bool:
        return self.fit is not None and self.fit.covariance is None

    def show_stopped(self) -> None:
        if self.is_midway:
            self.flags.warning("flags", "Stopped before it converged. These values are not a result.")

    def show_result(self, name: str, star: FittedStar, history: list[float]) -> None:
        self.history, fit, sigma = history, star.fit, SIGMAS[star.counts_model_error]
        clipped = f", {fit.n_clipped:,} clipped" if fit.n_clipped else ""
        notes = "".join(f"; {note}" for note in fit.notes)
        quality = f"reduced χ² {fit.chi2_reduced:.2f} (σ: {sigma}) on {fit.n_pixels:,} pixels"
        self._sight = star.sight
        self._show(name, fit, f"{star.model}: {quality}{clipped}{notes}", star.known)
        self.residuals.set_labels(title=f"Residuals (σ: {sigma})")
        standing = DOUBTFUL if star.doubtful else TRAINED_ON if star.trained_on else UNSEEN
        self.training.setText(standing if star.known or star.trained_on else "")
        bounds = f"At a bound: {', '.join(map(label_title, fit.at_bounds))}."
        self.flags.warning(
            "flags", " ".join(bounds if it == FitFlag.AT_BOUND else it.meaning for it in fit.flags)
        )
        numbers = [str(number) for number in range(1, len(fit.names) + 1)]
        rows = [
            f"{'FWHM' if name == BROADENING else short_title(name)[:6]} {number}"
            for name, number in zip(fit.names, numbers, strict=True)
        ]
        self.correlation.set_labels(x=Axis(names=numbers), y=Axis(names=rows, inverted=True))
        scale = ColourScale("Correlation", -1, 1, "diverging")
        self.correlation.draw({"matrix": Image(PooledImage(fit.correlation), scale=scale)})

    def _show(self, name: str, fit: StarFit, status: str, known: Mapping[str, float] | None = None) -> None:
        self.fit = fit
        self.spectrum.set_labels(title=name)
        self.status.set_text(status)
        self.flags.clear("flags")
        self.training.setText("")
        self.parameters.show_fit(fit, known)
        steps, chi2 = np.arange(len(self.history), dtype=float), np.array(self.history)
        self.progress.draw({"line": Curve(steps, chi2), "steps": Points(steps, chi2, size=5)})
        self._show_curves()

    def _show_curves(self) -> None:
        if self.fit is None or self.fit.curves is None:
            return
        normalised = self.normalised.isChecked()
        curves = self.fit.curves.normalised() if normalised else self.fit.curves
        pull, same_units = curves.pull, self._drawn_normalised == normalised
        self._drawn_normalised = normalised
        # No line joins the end of one of a star's spectra to the start of the next.
        onward = np.diff(curves.wave, prepend=0) > 0
        used, unused = (np.where(chosen & onward, 1, np.nan) for chosen in (curves.used, ~curves.used))
        model = np.where(onward, curves.model, np.nan)
        # Sky lines and cosmic rays must not set the scale.
        low, high = np.nanpercentile(curves.flux, [0.5, 99])
        low, high = min(low, np.nanmin(model)), max(high, np.nanmax(model))
        self.spectrum.set_labels(y="Flux over the continuum" if normalised else "Flux")
        self.spectrum.draw(
            {
                "masks": self._bands(),
                "unused": Curve(
                    curves.wave, curves.flux * unused, colour=Colour.GREY, in_view=False, opacity=0.6
                ),
                "data": Curve(curves.wave, curves.flux * used, name="Data", colour=Colour.INK),
                "model": Curve(curves.wave, model, name="Model", colour=Colour.BLUE),
                "names": LineNames(self._sight, curves.wave, curves.flux) if self._sight else None,
                "clipped": Points(
                    curves.wave[curves.clipped],
                    curves.flux[curves.clipped],
                    name="Clipped",
                    symbol="cross",
                    colour=Colour.RED,
                    size=5,
                    in_view=False,
                )
                if curves.clipped.any()
                else None,
            },
            y_range=(low - 0.1 * (high - low), high + 0.2 * (high - low)),
            x_range=None if same_units else self.spectrum.as_shown().x_range,
            keep_zoom=same_units,
        )
        reach = (
            max(5.0, 1.2 * float(np.percentile(np.abs(pull[curves.used]), 99.8)))
            if curves.used.any()
            else 5.0
        )
        self.residuals.draw(
            {
                "masks": self._bands(),
                "residuals": Curve(curves.wave, pull * used, colour=Colour.GREY),
                "zero": Marker(y=0, colour=Colour.BLUE),
            },
            x_range=self.spectrum.as_shown().x_range,
            y_range=(-reach, reach),
        )
