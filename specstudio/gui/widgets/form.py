"""A form made from a settings class."""

from collections.abc import Callable, Collection
from dataclasses import replace
from enum import Enum
from typing import Any, Generic, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QToolButton, QWidget

from specstudio.engine.errors import InputError
from specstudio.engine.label_text import with_unit
from specstudio.engine.settings import Setting, Settings, described_settings, parse_setting
from specstudio.gui.theme import Colour, Theme
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.messages import Messages
from specstudio.gui.widgets.text import Text, tooltip

S = TypeVar("S", bound=Settings)
_FIELD_WIDTH = 96


class SettingsForm(QWidget, Generic[S]):
    """Numbers are typed, so that 1e-3 and 22500 both fit; an emptied field goes back to its default."""

    changed = Signal()
    """The user gave a new, valid value."""

    def __init__(
        self, initial: S, *, only: Collection[str] | None = None, without: Collection[str] = ()
    ) -> None:
        super().__init__()
        self._value = initial
        self.last_change: dict[str, Any] = {}
        """The name and the new value of the one setting that `changed` is about."""
        self._settings = {
            setting.name: setting
            for setting in described_settings(type(initial))
            if setting.name not in without and (only is None or setting.name in only)
        }
        self.fields: dict[str, Any] = {}
        self.problems = Messages()
        self._rows: dict[str, list[QWidget]] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(4)
        self._grid.setColumnStretch(0, 1)
        advanced = [setting for setting in self._settings.values() if setting.about.advanced]
        for setting in self._settings.values():
            if not setting.about.advanced:
                self._add_row(setting)
        self.more = QToolButton()
        if advanced:
            self.more.setText("More settings")
            self.more.setCheckable(True)
            self.more.setAutoRaise(True)
            self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            self.more.toggled.connect(self._show_advanced)
            self._grid.addWidget(self.more, self._grid.rowCount(), 0, 1, 2, Qt.AlignmentFlag.AlignLeft)
            for setting in advanced:
                self._add_row(setting)
            self._show_advanced(False)
        self._grid.addWidget(self.problems, self._grid.rowCount(), 0, 1, 2)
        self._show_values(*self.fields)

    def _add_row(self, setting: Setting) -> None:
        about, line = setting.about, self._grid.rowCount()
        field: QWidget
        if setting.kind is bool and not setting.optional:
            field = box = QCheckBox(about.label)
            box.clicked.connect(lambda: self._take(setting, box.isChecked))
            self._grid.addWidget(field, line, 0, 1, 2)
            self._rows[setting.name] = [field]
        else:
            field = self._choice(setting) if issubclass(setting.kind, Enum | bool) else self._entry(setting)
            usual = _FIELD_WIDTH if setting.kind in (int, float) else _FIELD_WIDTH + 24
            hint = self.fontMetrics().horizontalAdvance(about.unset) + 10
            field.setFixedWidth(max(usual, min(hint, _FIELD_WIDTH + 32)))
            field.setAccessibleName(about.label)
            label = Text(f"{about.label} ({about.unit})" if about.unit else about.label)
            self._grid.addWidget(label, line, 0)
            self._grid.addWidget(field, line, 1, Qt.AlignmentFlag.AlignRight)
            self._rows[setting.name] = [label, field]
        default = about.unset if setting.default is None else _shown(setting.default)
        for widget in self._rows[setting.name]:
            widget.setToolTip(tooltip(f"{about.help}\nDefault: {default}" if default else about.help))
        self.fields[setting.name] = field

    def _choice(self, setting: Setting) -> Choice:
        kind = setting.kind
        options = {_shown(value): value for value in (kind if issubclass(kind, Enum) else (True, False))}
        choice = Choice({setting.about.unset: None, **options} if setting.optional else options)
        choice.chosen.connect(lambda: self._take(setting, choice.value))
        return choice

    def _entry(self, setting: Setting) -> QLineEdit:
        entry = QLineEdit()
        entry.setPlaceholderText(setting.about.unset if setting.optional else "")
        entry.editingFinished.connect(lambda: self._take_text(setting))
        return entry

    def _take_text(self, setting: Setting) -> None:
        text = self.fields[setting.name].text()
        if text == _shown(getattr(self._value, setting.name)):
            self._mark(setting.name, "")
        else:
            self._take(setting, lambda: parse_setting(setting, text))

    def _take(self, setting: Setting, read: Callable[[], object]) -> None:
        try:
            new = replace(self._value, **{setting.name: read()})
        except InputError as error:
            self._mark(setting.name, str(error))
            return
        self._mark(setting.name, "")
        old, self._value = self._value, new
        self._show_values(setting.name)
        if new != old:
            self.last_change = {setting.name: getattr(new, setting.name)}
            self.changed.emit()

    def _mark(self, name: str, problem: str) -> None:
        """The message is in the window's bar, so a tint shows which field it is about."""
        self.problems.error(name, problem)
        field, palette = self.fields[name], QPalette()
        if problem:
            palette.setColor(QPalette.ColorRole.Base, Theme.current().colour(Colour.RED, 0.3))
        if problem or field.testAttribute(Qt.WidgetAttribute.WA_SetPalette):
            field.setPalette(palette)

    def _show_advanced(self, shown: bool) -> None:
        self.more.setArrowType(Qt.ArrowType.DownArrow if shown else Qt.ArrowType.RightArrow)
        for name, setting in self._settings.items():
            if setting.about.advanced:
                self.show_field(name, shown)

    def set_unit(self, name: str, unit: str) -> None:
        """For a setting whose unit depends on the data."""
        label = self._rows[name][0]
        assert isinstance(label, Text)
        label.setText(with_unit(self._settings[name].about.label, unit))

    def show_field(self, name: str, shown: bool) -> None:
        for widget in self._rows[name]:
            widget.setVisible(shown)

    def _show_values(self, *names: str) -> None:
        for name in names:
            field, value = self.fields[name], getattr(self._value, name)
            if isinstance(field, QCheckBox):
                field.setChecked(value)
            elif isinstance(field, Choice):
                field.set_value(value)
            else:
                field.setText(_shown(value))

    def value(self) -> S:
        """Raises InputError while a field holds what cannot be used, so no job runs on other values."""
        for name, field in self.fields.items():
            if isinstance(field, QLineEdit):
                self._take_text(self._settings[name])
                if problem := self.problems.text(name):
                    raise InputError(problem)
        return self._value

    @property
    def last_valid(self) -> S:
        return self._value

    def set_value(self, value: S) -> None:
        """What is being typed into a field whose value stays the same is left alone."""
        if value != self._value:
            old, self._value = self._value, value
            for name in self.fields:
                if getattr(old, name) != getattr(value, name) or self.problems.text(name):
                    self._mark(name, "")
                    self._show_values(name)


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
