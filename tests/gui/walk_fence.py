"""What keeps the walk inside its folder and off other programs, and what notices its faults."""

import logging
import re
import resource
import signal
import sys
import tempfile
import threading
import traceback
import warnings
from contextlib import ExitStack, contextmanager

import numpy as np
import psutil
from PySide6.QtCore import QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QDesktopServices

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.io.synthesis.built_in import BuiltIn
from specstudio.io.synthesis.command import Command

SPARE_MEMORY = 3 * 2**30
"""Bytes. A typed 1e9 must not take the machine's memory."""
_NOT_OURS = re.compile("This plugin does not support|Mouse event at .* outside target window")
"""Said by the offscreen platform, and by QTest of a drag that leaves the window."""
_LOST_NUMBER = "(?!overflow)"
"""NumPy's warnings, but for overflow: infinity is the right product of a typed 1e308."""


def _toy_spectrum(code, labels, _patience):
    """In place of a synthesis code: a line at each Angstrom, which deepens with the labels."""
    wave = np.concatenate([np.arange(blue, red + 0.04, 0.02) for blue, red in code.ranges])
    depth = 0.4 + 0.3 * np.tanh(np.cos(np.round(wave)) * labels.get("teff", 0) / 1e4 + labels.get("feh", 0))
    return Spectrum(wave, 1 - depth * np.exp(-(((wave - np.round(wave)) / 0.06) ** 2)))


def _toy_depths(code, *_):
    lines = code.lines.take(slice(None, None, 10))
    return lines.with_columns({"depth": np.full(len(lines), 0.3)})


def _refuse_program(arguments, **_):
    raise AssertionError(f"the walk must not run {arguments}")


@contextmanager
def fenced(folder, monkeypatch):
    """Home, scratch files and relative paths all lie in `folder`. No code, browser or cluster is reached."""
    with monkeypatch.context() as patch, ExitStack() as undo:
        patch.chdir(folder)
        patch.setenv("SPECSTUDIO_HOME", str(folder / "home"))
        patch.setattr(tempfile, "tempdir", str(folder))
        patch.setattr(QDesktopServices, "openUrl", lambda _: True)
        patch.setitem(sys.modules, "distributed", None)
        # Another process would have none of these stand-ins.
        patch.setattr("specstudio.project.batch.sharing.may_start_processes", lambda: False)
        patch.setattr("specstudio.project.synthesis.codes.pysme_version", lambda: "stand-in")
        patch.setattr(BuiltIn, "line_depths", _toy_depths)
        for code in (BuiltIn, Command):
            patch.setattr(code, "spectrum", _toy_spectrum)
            patch.setattr(f"{code.__module__}.start", _refuse_program)
        if psutil.LINUX:
            limits = resource.getrlimit(resource.RLIMIT_DATA)
            undo.callback(resource.setrlimit, resource.RLIMIT_DATA, limits)
            most = psutil.Process().memory_info().data + SPARE_MEMORY
            resource.setrlimit(resource.RLIMIT_DATA, (most, limits[1]))
        yield


def _place(path, line):
    return f"{path.rpartition('specstudio/')[2]}:{line}"


class _Log(logging.Handler):
    def __init__(self, raised, said):
        super().__init__(logging.ERROR)
        self._raised, self._said = raised, said

    def emit(self, record):
        self._raised(record.exc_info[1]) if record.exc_info else self._said(record.getMessage())


@contextmanager
def watching(note, show_error, monkeypatch):
    """Call `note(kind, details)` at each fault. An InputError from a slot is shown, as in the application."""

    def raised(error):
        frames = traceback.extract_tb(error.__traceback__)
        place = [_place(it.filename, it.lineno) for it in frames if "specstudio/" in it.filename]
        note(f"{type(error).__name__} at {''.join(place[-1:])}", "".join(traceback.format_exception(error)))

    def said(text):
        note(text, "".join(traceback.format_stack(limit=12)))

    def from_slot(_kind, error, _traceback):
        show_error(error) if isinstance(error, InputError) else raised(error)

    def from_qt(level, _context, text):
        if level not in (QtMsgType.QtDebugMsg, QtMsgType.QtInfoMsg) and not _NOT_OURS.search(text):
            said(f"Qt: {text}")

    def from_numpy(message, _category, path, line, *_):
        said(f"{message} at {_place(path, line)}")

    def frozen(*_):
        raise TimeoutError("the window is frozen")

    with monkeypatch.context() as patch, ExitStack() as undo:
        patch.setattr(sys, "excepthook", from_slot)
        patch.setattr(sys, "unraisablehook", lambda it: raised(it.exc_value))
        patch.setattr(threading, "excepthook", lambda it: raised(it.exc_value))
        patch.setattr(logging.getLogger("specstudio"), "handlers", [_Log(raised, said)])
        patch.setattr(logging.getLogger("specstudio"), "propagate", False)
        # Not raised, so that what follows is what follows in the application.
        undo.enter_context(warnings.catch_warnings(action="ignore"))
        warnings.filterwarnings("always", _LOST_NUMBER, RuntimeWarning, "specstudio")
        warnings.showwarning = from_numpy
        undo.callback(qInstallMessageHandler, qInstallMessageHandler(from_qt))
        undo.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, frozen))
        undo.callback(signal.alarm, 0)
        yield
