"""Starting the window."""

import gc
import logging
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from logging.handlers import RotatingFileHandler
from pathlib import Path

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from specstudio.gui.panels import PANELS, panel_module
from specstudio.gui.style import apply_style
from specstudio.gui.window import MainWindow
from specstudio.project.home import error_log

_SWITCH_INTERVAL = 0.0005
"""Seconds. The window asks for the interpreter many times a frame, and waits this long each time."""


def configure_process() -> GarbageCollector:
    """Keep the result: it collects garbage on the GUI thread, where alone Qt objects may be freed."""
    sys.setswitchinterval(_SWITCH_INTERVAL)
    apply_style()
    return GarbageCollector(interval=2.0)


def _import_panels() -> None:
    for name in PANELS:
        import_module(panel_module(name))
    # What has been imported never becomes garbage, and walking it would make each collection a stall.
    gc.freeze()


def run(paths: Sequence[Path] = (), demo: str | None = None) -> int:
    application = QApplication(["specstudio"])
    application.setDesktopFileName("specstudio")
    collector = configure_process()
    handler = RotatingFileHandler(error_log(), maxBytes=2**20, backupCount=1, encoding="utf-8", delay=True)
    logging.basicConfig(handlers=[handler, logging.StreamHandler()], format="%(asctime)s %(message)s")
    # Every edit is stored already, so Ctrl+C in the terminal can simply end the process.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = MainWindow()
    sys.excepthook = lambda _, error, __: window.show_error(error)
    window.show()
    if demo:
        window.open_demo(demo)
    elif paths:
        QTimer.singleShot(0, lambda: window.open_paths(paths))
    # Kept in a name, because the timer holds its slot only weakly.
    imports = threading.Thread(target=_import_panels, name="imports")
    QTimer.singleShot(100, imports.start)
    status = application.exec()
    collector.timer.stop()
    return status
