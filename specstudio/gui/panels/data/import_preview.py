"""What was understood of each file, what was assumed, and the user's corrections."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFormLayout, QFrame, QScrollArea, QWidget

from specstudio.engine.table import DataTable
from specstudio.gui import dialogs
from specstudio.gui.plots import Curve, Plot
from specstudio.gui.tab import Tab
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import STRETCH, boxed, button, column, row, settings_column, split
from specstudio.gui.widgets.messages import Messages
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import ElidedLabel, Text, heading
from specstudio.io.spectra import Doubt, ReadOptions
from specstudio.project.corrections import FileStatus, Preview, correct, file_statuses, preview, status_table
from specstudio.project.loading import LoadReport, forget_failures
from specstudio.project.sources import FAILURES, SOURCES

_COLUMNS = {
    "wave_column": "Wavelength",
    "flux_column": "Flux",
    "error_column": "Error",
    "mask_column": "Mask",
}
_ELSEWHERE = ("wave_file", "name_labels", "header_labels")
_BROWSE = "Choose…"
_FILTERS: dict[str, Callable[[FileStatus], bool]] = {
    "All files": lambda _: True,
    "Failed": lambda file: bool(file.failure),
    "In doubt": FileStatus.doubts,
    "Something unknown": lambda file: file.is_incomplete,
}


class Corrections(QWidget):
    """`ReadOptions`, with the file's own columns to choose from."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.form = SettingsForm(ReadOptions(), without=(*_COLUMNS, *_ELSEWHERE))
        self.form.changed.connect(self.changed)
        self.columns = {
            name: Choice(tip=f"The column, extension or band that holds the {label.lower()}.")
            for name, label in _COLUMNS.items()
        }
        self.wave_file = Choice(tip="For a spectrum whose wavelengths are in a file of their own.")
        self.wave_file.chosen.connect(self._take_wave_file)
        choices = {f"{_COLUMNS[name]} column": choice for name, choice in self.columns.items()}
        rows = []
        for label, choice in {**choices, "Wavelength file": self.wave_file}.items():
            choice.setAccessibleName(label)
            choice.setFixedWidth(self.form.fields["unit"].width())
            choice.chosen.connect(self.changed)
            rows.append(row((Text(label), 1), choice))
        self.setLayout(column(*rows, self.form, spacing=4))

    def _take_wave_file(self) -> None:
        if self.wave_file.value() == _BROWSE:
            path = dialogs.ask_file(self, "The file that holds the wavelengths")
            self._show_wave_file(str(path) if path else None)

    def _show_wave_file(self, path: str | None) -> None:
        self.wave_file.set_options(
            {"none": None, **({Path(path).name: path} if path else {}), _BROWSE: _BROWSE}
        )
        self.wave_file.set_value(path)

    def value(self) -> ReadOptions:
        return self._with_columns(self.form.value())

    @property
    def last_valid(self) -> ReadOptions:
        return self._with_columns(self.form.last_valid)

    def _with_columns(self, options: ReadOptions) -> ReadOptions:
        columns = {name: choice.value() for name, choice in self.columns.items()}
        return replace(options, wave_file=self.wave_file.value(), **columns)

    def set_value(self, options: ReadOptions, columns: tuple[str, ...] = ()) -> None:
        self.form.set_value(options)
        self._show_wave_file(options.wave_file)
        for name, choice in self.columns.items():
            chosen = getattr(options, name)
            names = [
                *columns,
                *(["none"] if name in ("error_column", "mask_column") and columns else []),
                *filter(None, [chosen]),
            ]
            choice.set_options({"from the file": None, **{text: text for text in names}})
            choice.set_value(chosen)
            choice.setEnabled(bool(names))


class Facts(QScrollArea):
    """What was understood of one file, beside what was assumed."""

    def __init__(self) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.problem, self.assumed, self.unused = Messages(), Text(), Text()
        self.understood: dict[str, ElidedLabel] = {}
        self._form = QFormLayout(verticalSpacing=1, horizontalSpacing=10)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._both = boxed(
            row(
                (column(heading("Understood"), self._form, STRETCH, spacing=3), 1),
                (
                    column(
                        heading("Assumed"), self.assumed, heading("Not used"), self.unused, STRETCH, spacing=3
                    ),
                    1,
                ),
                spacing=12,
            )
        )
        self.setWidget(boxed(column(self.problem, self._both, STRETCH, spacing=0)))

    def show_preview(self, found: Preview) -> None:
        self.problem.error("file", found.problem)
        self._both.setVisible(bool(found.facts))
        while self._form.rowCount():
            self._form.removeRow(0)
        self.understood = {
            name: ElidedLabel(text, bold=text == "unknown") for name, text in found.facts.items()
        }
        for name, label in self.understood.items():
            self._form.addRow(Text(name, quiet=True, wrap=False), label)
        self.assumed.setText("\n".join(f"• {note}" for note in found.assumptions) or "Nothing.")
        self.unused.setText(", ".join(found.unused) or "Nothing.")


class ImportPreview(Tab[DataTable]):
    """Corrections are previewed at once, and change the project only when they are applied."""

    def build(self) -> None:
        self._files: list[FileStatus] = []
        self._table = DataTable()
        self._shown: list[FileStatus] = []
        self._current: FileStatus | None = None
        self._revision: tuple[int, ...] | None = None
        self._asked: Doubt | None = None
        self.filter = Choice(_FILTERS, "Unknown: the medium, the frame or the resolution.", letters=14)
        self.filter.chosen.connect(self._show_files)
        self.count = ElidedLabel(quiet=True)
        self.forget = button("Clear failed", self._forget, "Take the failed files off this list.")
        self.table = TableView()
        self.table.rows_selected.connect(self._take_selection)
        self.facts = Facts()
        self.plot = Plot("", "Wavelength (Å)", "Flux", zoom_x_only=True)
        self.corrections = Corrections()
        self.corrections.changed.connect(self._preview)
        self.pending = Text("previewed, not yet applied", wrap=False)
        self.pending.setContentsMargins(0, 6, 0, 0)
        self.apply = button("Apply to this file", lambda: self._apply(self._selected()), primary=True)
        self.apply_to_all = button(
            "Apply to all like it",
            lambda: self._apply(self._alike()),
            "Files of this format and instrument, or failed files with these columns.\n"
            "Coordinates go only to files that name the same object.",
        )
        self.reset = button("Reset", self._reset, "Take everything from the file again. Apply it to keep it.")
        self._form = settings_column(row(heading("Corrections"), STRETCH, self.pending), self.corrections)
        buttons = column(row((self.apply, 1), self.reset), self.apply_to_all, spacing=4)
        self._controls = boxed(column((self._form, 1), buttons, spacing=4))
        self._controls.setEnabled(False)
        files = boxed(column(row(self.filter, (self.count, 1), self.forget), (self.table, 1), spacing=4))
        views = split((self.facts, 56), (self.plot, 44), vertical=True)
        details = boxed(row((views, 1), self._controls))
        self.setLayout(column(split((files, 30), (details, 70), vertical=True), margin=4))

    def redraw(self) -> None:
        project, revision = self.project, self.project.revision(SOURCES, FAILURES)
        if revision == self._revision:
            return

        def done(result: tuple[list[FileStatus], DataTable]) -> None:
            self._revision, (self._files, self._table) = revision, result
            self._show_files()

        self.run(
            "files",
            "Listing files",
            lambda _: (files := file_statuses(project), status_table(files)),
            done,
            optional=False,
            over=[self.table, self.plot],
        )

    def show_doubtful(self, doubt: Doubt) -> None:
        """Select every file that leaves this open, so that one answer goes to them all."""
        self._asked, self._revision = doubt, None
        self.filter.set_value(FileStatus.doubts)
        self.corrections.form.more.setChecked(True)
        self.redraw()

    def _show_files(self) -> None:
        passes = self.filter.value()
        rows = [row for row, file in enumerate(self._files) if passes(file)]
        self._shown = [self._files[row] for row in rows]
        self.table.set_table(self._table.take(np.array(rows, dtype=int)))
        failed, unknown = (sum(map(_FILTERS[name], self._files)) for name in ("Failed", "Something unknown"))
        counts = [f"{len(self._files):,} file{'s' * (len(self._files) != 1)}"]
        counts += [
            f"{count:,} {text}"
            for count, text in ((failed, "failed"), (unknown, "with something unknown"))
            if count
        ]
        self.count.set_text(", ".join(counts))
        self.forget.setVisible(failed > 0)
        wanted = self._current and self._current.path
        same = (row for row, file in enumerate(self._shown) if file.path == wanted)
        doubtful = [row for row, file in enumerate(self._shown) if self._asked and file.doubts(self._asked)]
        self.table.select_rows(np.array(doubtful or [next(same, 0)]))
        if self._asked:
            self._form.ensureWidgetVisible(self.corrections.form.fields[self._asked])
        self._asked = None
        self._take_selection()

    def _selected(self) -> list[FileStatus]:
        return [self._shown[row] for row in self.table.selected_rows()]

    def _alike(self) -> list[FileStatus]:
        kind = self._current and self._current.kind
        return [file for file in self._files if file.kind == kind]

    def _take_selection(self) -> None:
        selected = self._selected()
        if self._current not in selected:
            self._current = selected[0] if selected else None
            self.corrections.set_value(self._current.options if self._current else ReadOptions())
        alike = len(self._alike())
        self.apply.setText(
            f"Apply to the {len(selected):,} selected" if selected[1:] else "Apply to this file"
        )
        self.apply_to_all.setText(f"Apply to all {alike:,} like it" if alike > 1 else "Apply to all like it")
        self.apply_to_all.setEnabled(alike > 1)
        self._controls.setEnabled(self._current is not None)
        self._preview()

    def _preview(self) -> None:
        project, file, options = self.project, self._current, self.corrections.last_valid
        self.pending.setVisible(file is not None and options != file.options)
        self.reset.setEnabled(options != ReadOptions())
        if file is None:
            self.cancel("preview")
            self._show(Preview((), {}))
        else:
            self.run(
                "preview",
                f"Reading {file.path.name}",
                lambda _: preview(project, file, options),
                self._show,
                optional=False,
                over=[self.plot],
            )

    def _show(self, found: Preview) -> None:
        self.corrections.set_value(self.corrections.last_valid, found.columns)
        self.facts.show_preview(found)
        self.plot.set_labels(title=self._current.path.name if self._current else "")
        if found.spectrum is None:
            self.plot.say("No spectrum to show." if self._current else "No file is selected.")
        else:
            curve = Curve(found.spectrum.wave, found.spectrum.flux, width=1, ignore_spikes=True)
            self.plot.draw({"flux": curve}, y_range=found.flux_range)

    def _reset(self) -> None:
        self.corrections.set_value(ReadOptions())
        self._preview()

    def _apply(self, files: list[FileStatus]) -> None:
        project, model, options = self.project, self._current, self.corrections.value()
        assert model is not None

        def done(report: LoadReport) -> None:
            text = f"{len(files) - len(report.failed):,} of {len(files):,} read again."
            if report.failed:
                self.messages.warning("load", f"{text} The others are listed with their reasons.")
            else:
                self.messages.info("load", f"{text} Edit > Undo takes it back.")

        self.run(
            f"correct {model.path}",
            "Reading files again",
            lambda progress: correct(project, model, options, files, progress),
            done,
        )

    def _forget(self) -> None:
        project = self.project
        self.run("forget", "Clearing failed files", lambda _: forget_failures(project))
