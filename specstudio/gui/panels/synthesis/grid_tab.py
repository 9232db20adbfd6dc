"""Bring in a grid that was computed elsewhere."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QLineEdit

from specstudio.engine.errors import InputError
from specstudio.engine.progress import Progress
from specstudio.engine.table import DataTable
from specstudio.gui import dialogs
from specstudio.gui.panels.model.comparison import names_at_rest
from specstudio.gui.plots import Curve, Plot
from specstudio.gui.tab import Tab
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import button, row, settings_column, split
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import ElidedLabel, Text, heading
from specstudio.io.grids import Grid, GridOptions, open_grid
from specstudio.project.synthesis.importing import ImportedGrid, import_grid
from specstudio.project.synthesis.in_project import add_grid, grid_recipe
from specstudio.project.synthesis.running import StackSettings

_KINDS = (
    "A folder of spectra with labels in their headers or names, PHOENIX, or a file of FERRE or The Payne."
)


class GridTab(Tab[object]):
    def build(self) -> None:
        self._paths: Sequence[Path] = ()
        self.source, self.table = ElidedLabel(quiet=True), TableView()
        self.options, self.stack = SettingsForm(GridOptions()), SettingsForm(StackSettings())
        self.where = QLineEdit(placeholderText="where, e.g. teff < 6500 and alpha == 0")
        self.wavelengths = QLineEdit(placeholderText="all wavelengths, or e.g. 6100-6200")
        self.plot = Plot("First spectrum, as imported", "Wavelength (Å)", "Flux", zoom_x_only=True)
        self.plot.say("Open a grid, check its labels above, and import it.")
        self.recipe = RecipeButton(lambda: grid_recipe(*self._request()))
        side = settings_column(
            Text(_KINDS, quiet=True),
            row(button("Folder…", self._ask_for_folder), button("Files…", self._ask_for_files)),
            self.source,
            heading("What the files do not say"),
            self.options,
            heading("Keep"),
            self.where,
            self.wavelengths,
            heading("Degrade to"),
            self.stack,
            row(
                button(
                    "Import and build",
                    self._import,
                    "Add it to the project, and build its model.",
                    primary=True,
                ),
                self.recipe,
            ),
        )
        self.setLayout(row(side, (split((self.table, 1), (self.plot, 1), vertical=True), 1), margin=4))
        self.options.changed.connect(lambda: self._open(self._paths))

    def _ask_for_folder(self) -> None:
        if folder := dialogs.ask_folder(self, "Open a folder of computed spectra"):
            self._open([folder])

    def _ask_for_files(self) -> None:
        self._open(dialogs.ask_files(self, "Open a grid"))

    def _open(self, paths: Sequence[Path]) -> None:
        if not paths:
            return
        self._paths, options = paths, self.options.last_valid
        self.source.set_text(paths[0].name)
        self.table.set_table(DataTable())

        def done(grid: Grid) -> None:
            self.source.set_text(f"{paths[0].name}: {grid.format}, {len(grid.labels):,} spectra")
            self.table.set_table(grid.labels)

        self.run(
            "labels",
            "Reading the grid's labels",
            lambda progress: open_grid(paths, options, progress),
            done,
            over=[self.table],
        )

    def _request(self) -> tuple[Sequence[Path], GridOptions, str, str, StackSettings]:
        if not self._paths:
            raise InputError("Open a grid first.")
        return (
            self._paths,
            self.options.value(),
            self.where.text(),
            self.wavelengths.text(),
            self.stack.value(),
        )

    def _import(self) -> None:
        project, request = self.project, self._request()

        def work(progress: Progress) -> tuple[ImportedGrid, str]:
            grid = import_grid(*request, progress.part(0, 0.6))
            return grid, add_grid(project, grid, progress.part(0.6, 1))

        def done(result: tuple[ImportedGrid, str]) -> None:
            grid, model = result
            self.table.set_table(grid.labels)
            wave, flux = grid.stack.wave, grid.stack.flux[0]
            names = names_at_rest(grid.stack.info, grid.labels.row(0), wave, flux)
            self.plot.draw({"flux": Curve(wave, flux, width=1), "names": names})
            show = ("Show the model", lambda: self.workspace.panel_wanted.emit("Model"))
            self.messages.info("grid", f"{grid.summary} Built {model}.", show)

        self.run("grid", "Importing the grid", work, done, over=[self.plot])
