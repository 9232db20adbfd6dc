"""Starting the window."""

import gc
import inspect
import logging
import signal
import sys
import threading
from collections.abc import Sequence
from logging.handlers import RotatingFileHandler
from pathlib import Path

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from specstudio.gui.pages import panel_class
from specstudio.gui.panels import PANELS
from specstudio.gui.style import apply_style
from specstudio.gui.window import MainWindow
from specstudio.project.home import error_log

_SWITCH_INTERVAL = 0.00005
"""Seconds. The window asks for the interpreter hundreds of times a frame, and waits this long each time."""
_COLLECTION_INTERVAL_MS = 2000
_FIRST_PAINT_MS = 100
"""Time for the first screen to be drawn, before imports compete with it."""


def _collect_garbage() -> None:
    """The oldest generation that Python itself would collect by now."""
    counts = zip(gc.get_count(), gc.get_threshold(), strict=True)
    if due := [generation for generation, (count, most) in enumerate(counts) if count > most]:
        gc.collect(due[-1])


def _free_closed_project() -> None:
    """Its panels are in the oldest generation, whose turn comes only every few minutes."""
    gc.collect()


def configure_process() -> QTimer:
    """Keep the result: it collects garbage on the GUI thread, where alone Qt objects may be freed."""
    sys.setswitchinterval(_SWITCH_INTERVAL)
    apply_style()
    gc.disable()
    collector = QTimer(interval=_COLLECTION_INTERVAL_MS)
    collector.timeout.connect(_collect_garbage)
    collector.start()
    return collector


def _make_qt_classes() -> None:
    """PySide makes each on first use. Left to the thread of imports, the window might meet one half made."""
    for module in (QtCore, QtGui, QtWidgets):
        inspect.getmembers(module)


def _import_panels() -> None:
    """And pyqtgraph with them, which the first screen does not need."""
    for name in PANELS:
        panel_class(name)
    # What has been imported never becomes garbage, and walking it would make each collection a stall.
    gc.freeze()


def run(paths: Sequence[Path] = (), demo: str | None = None) -> int:
    application = QApplication(["specstudio"])
    application.setDesktopFileName("specstudio")
    collector = configure_process()
    _make_qt_classes()
    handler = RotatingFileHandler(error_log(), maxBytes=2**20, backupCount=1, encoding="utf-8", delay=True)
    logging.basicConfig(handlers=[handler, logging.StreamHandler()], format="%(asctime)s %(message)s")
    # Every edit is stored already, so Ctrl+C in the terminal can simply end the process.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = MainWindow()
    sys.excepthook = lambda _, error, __: window.show_error(error)
    window.project_closed.connect(lambda: QTimer.singleShot(_COLLECTION_INTERVAL_MS, _free_closed_project))
    window.show()
    if demo:
        window.open_demo(demo)
    elif paths:
        QTimer.singleShot(0, lambda: window.open_paths(paths))
    # Kept in a name, because the timer holds its slot only weakly.
    imports = threading.Thread(target=_import_panels, name="imports")
    QTimer.singleShot(_FIRST_PAINT_MS, imports.start)
    status = application.exec()
    collector.stop()
    return status
