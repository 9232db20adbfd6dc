"""A run as it goes: its points, the latest spectrum, the model's error, and what failed."""

from typing import Any

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from specstudio.engine.synthesis.refining import Round
from specstudio.engine.table import DataTable
from specstudio.gui.panels.model.comparison import names_at_rest
from specstudio.gui.plots import Axis, Curve, Marker, Plot, Points
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.label_choice import LabelChoice, axis_label
from specstudio.gui.widgets.layout import column, split
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import Text
from specstudio.project.synthesis.computing import Outcome

_REDRAW_MS = 100
_SPARE = 5


class RunView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.points, self.failures = Plot("Points"), TableView()
        self.errors = Plot(
            "Error on the check points", "Spectra computed", Axis("Mean |flux error|", log=True)
        )
        self.spectrum = Plot("Latest spectrum", "Wavelength (Å)", "Flux", zoom_x_only=True)
        self.x_label, self.y_label = LabelChoice("teff"), LabelChoice("logg", "feh")
        for place, widget in enumerate((self.y_label, Text("against", wrap=False), self.x_label), 1):
            self.points.header.insertWidget(place, widget)
        upper = split((self.points, 1), (self.errors, 1))
        self.setLayout(column(split((upper, 3), (self.spectrum, 3), (self.failures, 1), vertical=True)))
        # Points from an earlier run arrive by the hundred.
        self._timer = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        for signal in (self._timer.timeout, self.x_label.chosen, self.y_label.chosen):
            signal.connect(self.redraw)
        self.begin(None, running=False)

    def begin(self, target: float | None, *, running: bool = True) -> None:
        self._target, self._planned, self._running = target, DataTable(), running
        self.outcomes: list[Outcome] = []
        self.rounds: list[Round] = []
        self.redraw()

    def end(self) -> None:
        self._running = False
        self.redraw()

    def take(self, news: DataTable | Outcome | Round) -> None:
        if isinstance(news, DataTable):
            self._planned = news
        elif isinstance(news, Outcome):
            self.outcomes.append(news)
        else:
            self.rounds.append(news)
        if not self._timer.isActive():
            self._timer.start()

    def redraw(self) -> None:
        done = [it for it in self.outcomes if it.spectrum is not None]
        failed = [it for it in self.outcomes if it.spectrum is None]
        failures = DataTable.from_rows([{"name": it.name, **it.labels, "reason": it.reason} for it in failed])
        self.failures.set_table(failures, formats=dict.fromkeys(failures.columns, ".4g"))
        self.failures.setVisible(bool(failed))
        self._draw_points(DataTable.from_rows([it.labels for it in done]), failures)
        self._draw_errors()
        if done and (latest := done[-1].spectrum):
            names = names_at_rest(latest.info, done[-1].labels, latest.wave, latest.flux)
            self.spectrum.draw(
                {"flux": Curve(latest.wave, latest.flux, width=1), "names": names}, keep_zoom=True
            )
        else:
            self.spectrum.say(
                "Computing the first spectrum…" if self._running else "No spectrum has been computed yet."
            )

    def _draw_points(self, done: DataTable, failed: DataTable) -> None:
        known = self._planned or done
        for choice in (self.x_label, self.y_label):
            choice.offer(known)
            choice.setEnabled(bool(known))
        if not known:
            self.points.say("Points fill in here as their spectra are computed.")
            return
        x, y = self.x_label.value(), self.y_label.value()
        planned = "On offer" if self._target else "Planned"
        styles: tuple[tuple[str, DataTable, dict[str, Any]], ...] = (
            (
                planned,
                self._planned,
                {"colour": Colour.GREY, "size": 2 if self._target else 6, "opacity": 0.4},
            ),
            (f"{len(done):,} computed", done, {}),
            (f"{len(failed):,} failed", failed, {"colour": Colour.RED, "symbol": "cross"}),
        )
        self.points.set_labels(x=axis_label(known, x), y=axis_label(known, y))
        layers = {
            name: Points(table[x], table[y], name=name, **style) for name, table, style in styles if table
        }
        self.points.draw(layers, keep_zoom=True)

    def _draw_errors(self) -> None:
        if not self.rounds:
            self.errors.say(
                "Computing the first round…"
                if self._running and self._target
                else "With a target error, the model is built and measured after each round."
            )
            return
        spectra, error, uncertainty = np.array(self.rounds, dtype=float).T
        self.errors.draw(
            {
                "target": Marker(y=self._target, text="target", dashed=True),
                "line": Curve(spectra, error),
                "rounds": Points(spectra, error, errors=uncertainty),
            },
            x_range=(spectra[0] - _SPARE, spectra[-1] + _SPARE),
            y_range=(min(error.min(), self._target or 1) / 2, max(error.max(), self._target or 0) * 2),
        )
