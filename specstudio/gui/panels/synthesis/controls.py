"""Controls that the panel's tabs share."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from specstudio.gui import dialogs
from specstudio.gui.widgets.layout import SETTINGS_WIDTH, button, column, row
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.text import ElidedLabel, Readout
from specstudio.gui.widgets.view import Context, View
from specstudio.project.recipe import Recipe

RUN = "run"
"""The name of the one job that computes spectra."""
KEPT = "Finished points are kept: start again to resume."


class PathChoice(QWidget):
    changed = Signal()

    def __init__(self, text: str, tip: str, unset: str, *, folder: bool = False) -> None:
        super().__init__()
        self._unset, self.name = unset, ElidedLabel(quiet=True)
        self.forget = button("Forget", lambda: self._choose(""))

        def ask() -> None:
            if path := (dialogs.ask_folder if folder else dialogs.ask_file)(self, text.rstrip("…")):
                self._choose(str(path.resolve()))

        self.setLayout(row(button(text, ask, tip), (self.name, 1), self.forget))
        self.set_path("")

    def set_path(self, path: str | None) -> None:
        self.path = path or ""
        self.name.set_text(Path(self.path).name or self._unset)
        self.forget.setEnabled(bool(path))

    def _choose(self, path: str) -> None:
        self.set_path(path)
        self.changed.emit()


class RunControls(View):
    """The estimate of the time, above the buttons that start, stop and copy a run."""

    def __init__(
        self, context: Context, text: str, start: Callable[[], object], recipe: Callable[[], Recipe]
    ) -> None:
        super().__init__(context)
        self.estimate, self.start = Readout(lines=3), button(text, start, primary=True)
        self.stop = button("Stop", lambda: self.cancel(RUN), KEPT)
        self.recipe = RecipeButton(recipe)
        self.setLayout(column(self.estimate, self.start, row(self.stop, self.recipe), spacing=4, margin=2))
        self.setFixedWidth(SETTINGS_WIDTH)
        self.workspace.jobs.changed.connect(self._follow_jobs)
        self._follow_jobs()

    def _follow_jobs(self) -> None:
        running = self.is_running(RUN)
        leaving, coming = (self.start, self.stop) if running else (self.stop, self.start)
        coming.setEnabled(True)
        if leaving.hasFocus():
            coming.setFocus()
        leaving.setEnabled(False)
