"""The only modal dialogs: choosing files, and confirming a loss."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from specstudio.gui import remembered
from specstudio.gui.remembered import last_folder

Formats = Mapping[str, Sequence[str]]
"""Suffixes by the name of the format. The first of each is the default."""


def _filters(formats: Formats) -> dict[str, Sequence[str]]:
    return {f"{name} ({' '.join(f'*{s}' for s in suffixes)})": suffixes for name, suffixes in formats.items()}


def _for_opening(formats: Formats | None) -> str:
    return ";;".join([*_filters(formats or {}), "All files (*)"])


def _chosen(name: str) -> Path | None:
    """The next dialog opens where this one was answered."""
    if name:
        remembered.keep("folder", str(Path(name).parent))
    return Path(name) if name else None


def ask_files(parent: QWidget, title: str, formats: Formats | None = None) -> list[Path]:
    names = QFileDialog.getOpenFileNames(parent, title, str(last_folder()), _for_opening(formats))[0]
    return [Path(name) for name in names] if names and _chosen(names[0]) else []


def ask_file(parent: QWidget, title: str, formats: Formats | None = None) -> Path | None:
    return _chosen(QFileDialog.getOpenFileName(parent, title, str(last_folder()), _for_opening(formats))[0])


def ask_folder(parent: QWidget, title: str) -> Path | None:
    return _chosen(QFileDialog.getExistingDirectory(parent, title, str(last_folder())))


def ask_save_path(parent: QWidget, title: str, stem: str, formats: Formats) -> Path | None:
    """A name typed without a known suffix gets that of the format chosen."""
    filters = _filters(formats)
    name, chosen = QFileDialog.getSaveFileName(parent, title, str(last_folder() / stem), ";;".join(filters))
    if not _chosen(name):
        return None
    if any(Path(name).suffix.lower() in suffixes for suffixes in formats.values()):
        return Path(name)
    path = Path(name + filters.get(chosen, next(iter(formats.values())))[0])
    # The dialog has asked about the name as typed, not about this one.
    return path if not path.exists() or confirm(parent, f"{path.name} exists already.", "Replace") else None


def confirm(parent: QWidget, loss: str, verb: str) -> bool:
    box = QMessageBox(QMessageBox.Icon.Warning, "specstudio", loss, QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    go_ahead = box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole)
    # So that an Enter meant for something else loses nothing.
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    box.exec()
    return box.clickedButton() is go_ahead
