"""What the tabs of the Phase panel have in common."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.progress import Progress
from specstudio.engine.table import DataTable
from specstudio.gui.plots import Axis, Curve, Envelope, Layer, Plot
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.text import tooltip
from specstudio.project.cepheids.edits import change_star, measure_stars
from specstudio.project.cepheids.phasing import Phasing
from specstudio.project.cepheids.sample import filtered

T = TypeVar("T")
STOPPED = "Stopped. Open this tab again to resume."
WHOLE_CYCLE = (-0.02, 1.02)
QUANTITIES = {"rv": "Velocity", "V": "V", "K": "K"}


class StarTab(Tab[Phasing]):
    edit_wanted = Signal(object)
    """With a function that makes the edit."""
    star_wanted = Signal(str)
    tab_wanted = Signal(str)
    tables_wanted = Signal(str)
    """For the star of this key."""
    _unfinished = ""
    """The title of a job of `compute` that has not given its result."""

    @property
    def same_star(self) -> bool:
        """As was drawn before. While it is, plots keep their zoom."""
        return self.previous is not None and self.previous.key == self.state.key

    def compute(
        self, title: str, work: Callable[[Progress], T], done: Callable[[T], object], over: Iterable[QWidget]
    ) -> None:
        """Work out what the tab shows. If that is stopped, what it showed before must not stand for it."""

        def finish(result: T) -> None:
            self._unfinished = ""
            done(result)

        def ended() -> None:
            if self._unfinished:
                self.show_nothing(STOPPED)

        self._unfinished = ""
        self.run(title, title, work, finish, ended=ended, asked=False, over=over)
        self._unfinished = title

    def show_nothing(self, why: str) -> None:
        """Take away what `compute` gave."""

    def enter(self) -> None:
        if self._unfinished and not self.is_running(self._unfinished):
            self.redraw()

    def measure(self, keys: list[str]) -> None:
        self.run(
            "measure", "Measuring velocities", lambda progress: measure_stars(self.project, keys, progress)
        )

    def edit(self, function: Callable[..., object], *arguments: object, **options: object) -> None:
        """Call a function of `project.cepheids.edits` on the project."""
        self.edit_wanted.emit(lambda: function(self.project, *arguments, **options))

    def change_star(self, description: str, **changes: object) -> None:
        self.edit(change_star, self.state.key, description, **changes)


class StarFilter(QLineEdit):
    def __init__(self, hint: str) -> None:
        super().__init__()
        self.setPlaceholderText(hint)
        self.setAccessibleName("Filter the stars")
        self.setClearButtonEnabled(True)

    def applied_to(self, table: DataTable) -> DataTable:
        """A condition that is half typed, or wrong, matches no star; the tooltip says why."""
        try:
            self.setToolTip(tooltip("Part of a name, status or flag, or a condition such as period > 20."))
            return filtered(table, self.text())
        except InputError as error:
            self.setToolTip(tooltip(str(error)))
            return table.take(slice(0))


def series_plots() -> dict[str, Plot]:
    """Velocity, V and K against phase."""
    axes = Axis("Velocity (km/s)"), Axis("V (mag)", inverted=True), Axis("K (mag)", inverted=True)
    plots = {quantity: Plot("", "Phase", axis) for quantity, axis in zip(QUANTITIES, axes, strict=True)}
    plots["rv"].link_x(plots["V"], plots["K"])
    return plots


def cycle_layers(
    phase: Floats, value: Floats, error: Floats | None = None, name: str = ""
) -> dict[str, Layer | None]:
    """A periodic curve from one edge of the plot to the other, with its uncertainty."""
    rows = np.r_[-1, : len(phase), 0]
    x, y = np.r_[phase[-1] - 1, phase, phase[0] + 1], value[rows]
    band = (
        None
        if error is None
        else Envelope(x, y - error[rows], y + error[rows], colour=Colour.GREY, opacity=0.35)
    )
    return {"uncertainty": band, "curve": Curve(x, y, colour=Colour.INK, width=1.2, name=name)}
