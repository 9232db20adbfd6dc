"""Compute spectra over any labels and wavelengths, and refine their model."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from specstudio.gui.panels.synthesis.controls import PathChoice, RunControls
from specstudio.gui.panels.synthesis.run_view import RunView
from specstudio.gui.tab import Tab
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import button, column, row, settings_column
from specstudio.gui.widgets.text import heading, tooltip
from specstudio.gui.widgets.view import Context
from specstudio.project.recipe import Recipe
from specstudio.project.synthesis.in_project import SynthesisSetup


class ComputeTab(Tab[SynthesisSetup]):
    changed = Signal()
    run_wanted = Signal()
    trial_wanted = Signal()

    def __init__(self, context: Context, recipe: Callable[[SynthesisSetup | None], Recipe]) -> None:
        super().__init__(context)
        self._recipe = recipe

    def build(self) -> None:
        self.wavelengths, self.label_ranges = QLineEdit(), QPlainTextEdit(tabChangesFocus=True)
        self.wavelengths.setToolTip(tooltip("In Å, such as 6100-6200, 6400-6450, or a survey: Gaia RVS."))
        self.label_ranges.setToolTip(
            tooltip(
                "A label on each line: teff, logg, feh, alpha, vturb, vsini, vmacro, mg_fe, ba_h and so on."
            )
        )
        self.label_ranges.setPlaceholderText("teff=5200:6200\nmg_fe=-0.2:0.4")
        self.label_ranges.setFixedHeight(7 * self.fontMetrics().height())
        self.catalogue = PathChoice(
            "Catalogue…", "A table of points, or of real stars. Ranges add labels to it.", "none"
        )
        self.stack, self.refining = SettingsForm(SynthesisSetup.stack), SettingsForm(SynthesisSetup.refining)
        self.controls = RunControls(
            self.context, "Compute", self.run_wanted.emit, lambda: self._recipe(self.setup())
        )
        self.view = RunView()
        side = settings_column(
            heading("Wavelengths (Å)"),
            self.wavelengths,
            self.stack,
            heading("Labels"),
            self.label_ranges,
            self.catalogue,
            heading("How many"),
            self.refining,
            button(
                "Try one point", self.trial_wanted.emit, "To see that the code works, and how long it takes."
            ),
        )
        self.setLayout(row(column((side, 1), self.controls), (self.view, 1), margin=4))
        for changed in (self.wavelengths.editingFinished, self.stack.changed, self.refining.changed):
            changed.connect(self.changed)
        self.catalogue.changed.connect(self._drop_example_ranges)

    def _drop_example_ranges(self) -> None:
        """They would replace the catalogue's own labels."""
        if self._ranges() == SynthesisSetup.label_ranges:
            self.label_ranges.clear()

    def _ranges(self) -> str:
        return ", ".join(filter(None, map(str.strip, self.label_ranges.toPlainText().splitlines())))

    def redraw(self) -> None:
        if (setup := self.state) != self.previous:
            self.wavelengths.setText(setup.wavelengths)
            self.label_ranges.setPlainText(setup.label_ranges.replace(", ", "\n"))
            self.catalogue.set_path(setup.catalogue)
            self.stack.set_value(setup.stack)
            self.refining.set_value(setup.refining)

    def setup(self) -> SynthesisSetup:
        return SynthesisSetup(
            self.wavelengths.text(),
            self.stack.value(),
            self._ranges(),
            self.catalogue.path,
            self.refining.value(),
        )
