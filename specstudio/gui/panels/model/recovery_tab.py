"""Label recovery beside the Cramer-Rao bounds (the paper's Fig. 2)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.label_text import label_title
from specstudio.engine.psm.information import label_limits, strongest_pixels
from specstudio.engine.ranges import Intervals, inside
from specstudio.engine.settings import About, Settings
from specstudio.engine.table import DataTable
from specstudio.gui.panels.model.comparison import Comparison, short_title, unit_of
from specstudio.gui.panels.model.files import ask_for_windows
from specstudio.gui.plots import Axis, Curve, Layer, Plot, Points
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import button, column, row, split
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import ElidedLabel
from specstudio.project.psm.models import validation_recipe


@dataclass(frozen=True)
class BoundSettings(Settings):
    snr: Annotated[float, About("S/N", "Per pixel, for the Cramér–Rao bounds.", low=0.1, high=1e6)] = 100.0


class RecoveryTab(Tab[Comparison]):
    def build(self) -> None:
        self._windows: Intervals = ()
        self.form = SettingsForm(BoundSettings())
        self.form.changed.connect(self.redraw)
        self.windows = ElidedLabel(quiet=True)
        load = button(
            "Load windows…",
            self._load_windows,
            "A table of the rest wavelengths where windows start and end.",
        )
        self.forget = button("Forget", lambda: self._set_windows(()), "Go back to the most telling pixels.")
        self.recipe = RecipeButton(lambda: validation_recipe(self.project, self.state.models[0].name))
        self.plot = Plot(y=Axis("Error, in each label's unit", log=True))
        self.table = TableView()
        controls = row(self.form, load, self.forget, (self.windows, 1), self.recipe)
        self.setLayout(column(controls, (split((self.plot, 2), (self.table, 1), vertical=True), 1), margin=4))

    def blank(self, why: str) -> None:
        super().blank(why)
        self.table.set_table(DataTable())

    def _load_windows(self) -> None:
        if windows := ask_for_windows(self):
            if not inside(self.state.model.wave, windows).any():
                raise InputError("None of these windows lies within the model's wavelengths.")
            self._set_windows(windows)

    def _set_windows(self, windows: Intervals) -> None:
        self._windows = windows
        self.redraw()

    def redraw(self) -> None:
        model, snr, windows = self.state.model, self.form.last_valid.snr, self._windows
        self.forget.setEnabled(bool(windows))

        def work(_: object) -> tuple[Floats, Floats, float]:
            pixels = inside(model.wave, windows) if windows else strongest_pixels(model)
            return label_limits(model, snr), label_limits(model, snr, pixels), float(pixels.mean())

        def done(result: tuple[Floats, Floats, float]) -> None:
            if self.state.model is model:
                kind = f"{len(windows)} loaded" if windows else "each label's most telling pixels"
                self.windows.set_text(f"Windows: {kind}, {result[2]:.0%} of the spectrum")
                self._plot(*result[:2], snr)

        self.run(
            "bounds", "Computing Cramér–Rao bounds", work, done, optional=False, over=(self.plot, self.table)
        )

    def _plot(self, whole: Floats, windowed: Floats, snr: float) -> None:
        model = self.state.model
        places, titles = (
            np.arange(len(model.labels), dtype=float),
            [label_title(name) for name in model.labels],
        )
        columns = {
            "Label": np.array(titles),
            "Unit": np.array([unit_of(model, i) for i in range(len(titles))]),
        }
        layers: dict[str, Layer | None] = {
            "whole": Curve(places, whole, name=f"Bound at S/N {snr:g}, whole spectrum", colour=Colour.INK),
            "windows": Curve(places, windowed, name="in windows", colour=Colour.GREY, dashed=True),
        }
        test_sets = {shown.test.ids.tobytes() for shown in self.state.models if shown.test is not None}
        for shown, colour in self.state.coloured():
            if shown.test is not None:
                # Errors on different stars must not pass for a comparison of the models.
                title = shown.name + f", on its own {len(shown.test.ids):,} spectra" * (len(test_sets) > 1)
                by_name = dict(zip(shown.model.labels, shown.test.label_rms, strict=True))
                columns[f"rms, {title}"] = rms = np.array(
                    [by_name.get(name, np.nan) for name in model.labels]
                )
                layers[f"rms {shown.name}"] = Points(places, rms, name=title, colour=colour, size=8)
        tested = self.state.models[0].test is not None
        self.plot.set_labels(
            title="Rms error of labels fitted to the test spectra, with the noise that they have"
            if tested
            else "Cramér–Rao bounds. Test the model to see its label recovery beside them.",
            x=Axis(names=titles if len(titles) < 9 else [short_title(name) for name in model.labels]),
        )
        self.plot.draw(layers, x_range=(-0.6, len(places) - 0.4))
        columns |= {"Bound, whole spectrum": whole, "Bound, windows": windowed}
        self.table.set_table(DataTable(columns), formats=dict.fromkeys(columns, ".4g"))
