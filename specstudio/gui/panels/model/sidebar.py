"""What to build a model from, how, and what to test it on."""

from dataclasses import replace

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from specstudio.engine.errors import InputError
from specstudio.engine.label_text import label_title
from specstudio.engine.psm.build import BuildSettings, full_grid_size, models_needed
from specstudio.engine.psm.labels import is_circumstance, split_names
from specstudio.engine.psm.model import Method
from specstudio.gui import dialogs
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import SETTINGS_WIDTH, button, column
from specstudio.gui.widgets.selection_box import SelectionBox
from specstudio.gui.widgets.text import Readout, heading, tooltip
from specstudio.gui.workspace import Workspace
from specstudio.project.catalogue import label_names, select
from specstudio.project.column_names import is_label
from specstudio.project.psm.fit_options import label_windows
from specstudio.project.psm.library import default_labels, spelled_as_in

_NAME = Qt.ItemDataRole.UserRole
_ACROSS, _MOST_LINES = 3, 7
"""Of the list of labels."""
_ONLY_FOR = {
    Method.PAPER: ("order", "raised_labels", "raised_order"),
    Method.AUTO: ("max_order", "max_terms", "folds", "drop_doubtful"),
}


class BuildControls(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._project = workspace.project
        self._picked: list[str] | None = None
        """The labels that the user has ticked, once that differs from what was proposed."""
        self.training = SelectionBox(workspace)
        self.labels = QListWidget()
        self.labels.setToolTip(tooltip("The labels of the model."))
        self.labels.setFlow(QListWidget.Flow.LeftToRight)
        self.labels.setWrapping(True)
        self.labels.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.form = SettingsForm(BuildSettings(), without=["label_names"])
        self.needed = Readout(lines=3, quiet=True)
        self.windows = button(
            "", self._toggle_windows, "A table of label, start and end: where alone it changes the flux."
        )
        self.setLayout(
            column(
                heading("Build from"),
                self.training,
                self.labels,
                self.form,
                self.windows,
                self.needed,
                spacing=4,
            )
        )
        self.training.changed.connect(self.refresh)
        self.labels.itemChanged.connect(self._take_ticks)
        self.form.changed.connect(self._follow_settings)
        self.form.more.toggled.connect(self._follow_settings)

    def settings(self) -> BuildSettings:
        if self.labels.count() and not self._ticked():
            raise InputError("Tick at least one label.")
        settings = replace(
            self.form.value(), label_names="" if self._picked is None else ",".join(self._ticked())
        )
        # Settings that the method ignores would only clutter the log and the copied scripts.
        unused = [name for method, names in _ONLY_FOR.items() if method != settings.method for name in names]
        return replace(settings, **{name: getattr(BuildSettings(), name) for name in unused})

    def set_settings(self, settings: BuildSettings) -> None:
        self._picked = split_names(settings.label_names) or None
        self.form.set_value(settings)
        self.refresh()

    def refresh(self) -> None:
        try:
            rows = select(self._project, self.training.value())
        except InputError:
            return
        ticked = default_labels(rows) if self._picked is None else self._picked
        names = [
            name
            for name in label_names(rows)
            if name in ticked or (is_label(name) and not is_circumstance(name))
        ]
        self.labels.blockSignals(True)
        self.labels.clear()
        height, lines = self.fontMetrics().height() + 3, max(-(-len(names) // _ACROSS), 1)
        # Left to itself, the list wraps for a scroll bar, and then needs one.
        policy, scrolls = Qt.ScrollBarPolicy, lines > _MOST_LINES
        self.labels.setVerticalScrollBarPolicy(
            policy.ScrollBarAlwaysOn if scrolls else policy.ScrollBarAlwaysOff
        )
        width = (
            SETTINGS_WIDTH - 28 - scrolls * self.labels.verticalScrollBar().sizeHint().width()
        ) // _ACROSS
        for name in sorted(names, key=lambda name: name not in ticked):
            item = QListWidgetItem(label_title(name), self.labels)
            item.setData(_NAME, name)
            item.setSizeHint(QSize(width, height))
            item.setToolTip(tooltip(name))
            item.setCheckState(Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked)
        self.labels.blockSignals(False)
        self.labels.setFixedHeight(height * min(lines, _MOST_LINES) + 6)
        self._follow_settings()

    def _toggle_windows(self) -> None:
        settings = self.form.value()
        path = (
            None if settings.label_windows else dialogs.ask_file(self, "Open a table of each label's windows")
        )
        self.form.set_value(replace(settings, label_windows=label_windows(self._ticked(), path=path)))
        self._follow_settings()

    def _ticked(self) -> list[str]:
        items = (self.labels.item(row) for row in range(self.labels.count()))
        return [item.data(_NAME) for item in items if item.checkState() == Qt.CheckState.Checked]

    def _take_ticks(self) -> None:
        self._picked = self._ticked()
        self._follow_settings()

    def _follow_settings(self) -> None:
        settings, labels = self.form.last_valid, self._ticked()
        count = len(settings.label_windows)
        self.windows.setText(f"Clear {count} label windows" if count else "Load label windows…")
        self.windows.setVisible(bool(count) or self.form.more.isChecked())
        for method, names in _ONLY_FOR.items():
            for name in names:
                self.form.show_field(
                    name, method == settings.method and (method == Method.PAPER or self.form.more.isChecked())
                )
        self.form.show_field("raised_order", settings.method == Method.PAPER and bool(settings.raised_labels))
        try:
            raised = spelled_as_in(select(self._project, self.training.value()), settings.raised_labels)
            needed = models_needed(labels, replace(settings, raised_labels=raised))
        except InputError as error:
            self.needed.setText(str(error))
            return
        quadratic = models_needed(labels, BuildSettings(Method.PAPER))
        beside = f" (a plain quadratic: {quadratic:,})" if settings.method == Method.AUTO else ""
        grid = full_grid_size(labels)
        self.needed.setText(
            f"{len(labels)} labels need at least {needed:,} spectra{beside}. "
            f"A grid of 3 values each would take {grid:{',' if grid < 1e12 else '.1e'}}." if labels else ""
        )  # fmt: skip
