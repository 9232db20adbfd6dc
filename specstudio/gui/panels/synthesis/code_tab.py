"""Which code computes the spectra, with what data, and where."""

from dataclasses import replace

from PySide6.QtWidgets import QLineEdit

from specstudio.gui.panels.synthesis.controls import PathChoice
from specstudio.gui.tab import Tab
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import STRETCH, boxed, button, column, row
from specstudio.gui.widgets.text import Text, heading
from specstudio.project.batch import BatchSettings
from specstudio.project.synthesis.codes import CodeSettings, with_example
from specstudio.project.synthesis.in_project import CODE_SETUP

_COLUMN_WIDTH = 440
_BUILT_IN = (
    "PySME, in one-dimensional LTE. The shipped atmospheres span 3500–8000 K. The shipped lines span "
    "4200–9200 Å and have no molecules, so they are poor below about 4800 K and in the blue."
)
_CONTRACT = (
    "For Turbospectrum, MOOG, Korg and the like. It is run once for each point, with no shell, in a folder "
    "of its own that holds point.json, and must write wavelength in Å and unbroadened flux to spectrum.txt. "
    "{teff}, {logg} and any other label stand for its value, and {start} and {end} for the wavelengths."
)


class CodeTab(Tab[CodeSettings]):
    def build(self) -> None:
        self.line_list = PathChoice(
            "Line list…", "A VALD extract, or the Gaia-ESO list.", "Gaia-ESO, atoms only"
        )
        self.atmospheres = PathChoice(
            "Atmospheres…", "A folder of MARCS or ATLAS models.", "ATLAS9", folder=True
        )
        self.command = QLineEdit(placeholderText="none: the built-in code is used", clearButtonEnabled=True)
        self.physics = SettingsForm(CodeSettings(), only=["vturb"])
        self.about_command = SettingsForm(CodeSettings(), only=["code_medium", "code_version"])
        self.limit = SettingsForm(CodeSettings(), only=["time_limit"])
        # Not stored: a project from elsewhere must not name a machine to connect to.
        self.batch = SettingsForm(BatchSettings())
        self.built_in = boxed(column(self.line_list, self.atmospheres, self.physics))
        example = button(
            "Use the example", lambda: self._keep(with_example(self.state)), "A short script to start from."
        )
        left = column(heading("The built-in code"), Text(_BUILT_IN), self.built_in, STRETCH)
        right = column(
            *(heading("Another code"), Text(_CONTRACT), row((self.command, 1), example), self.about_command),
            *(heading("Running"), self.limit, self.batch, STRETCH),
        )
        sides = [boxed(side) for side in (left, right)]
        for side in sides:
            side.setFixedWidth(_COLUMN_WIDTH)
        self.setLayout(row(*sides, STRETCH, spacing=40, margin=12))
        for control in (self.line_list, self.atmospheres, self.physics, self.about_command, self.limit):
            control.changed.connect(self._store)
        self.command.editingFinished.connect(self._store)

    def redraw(self) -> None:
        code = self.state
        self.line_list.set_path(code.line_list)
        self.atmospheres.set_path(code.atmospheres)
        self.command.setText(code.command or "")
        for form in (self.physics, self.about_command, self.limit):
            form.set_value(code)
        self.built_in.setEnabled(not code.command)
        self.about_command.setEnabled(bool(code.command))

    def _store(self) -> None:
        self._keep(
            replace(
                self.about_command.last_valid,
                line_list=self.line_list.path or None,
                atmospheres=self.atmospheres.path or None,
                command=self.command.text().strip() or None,
                vturb=self.physics.last_valid.vturb,
                time_limit=self.limit.last_valid.time_limit,
            )
        )

    def _keep(self, code: CodeSettings) -> None:
        if code != self.state:
            self.project.put("Change the synthesis code", CODE_SETUP, code)
