"""Start the app, open every panel and tab once, and print each one's longest stall as JSON.

python -m tests.benchmarks.first_openings [PROJECT]

It is a process of its own so that nothing is imported yet. Without a project, the first click comes at once.
On a busy machine, STALL_CLOCK=thread_time counts only the CPU time of the window's thread.
"""

import json
import os
import sys
import time
from itertools import chain
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from specstudio.gui import application
from specstudio.gui.window import MainWindow
from tests.benchmarks.heartbeat import Heartbeat
from tests.gui.driver import Driver
from tests.gui.tour import every_view


class Waiter:
    """What the driver needs of pytest-qt."""

    def wait(self, milliseconds):
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()


def tour():
    window = next(it for it in QApplication.topLevelWidgets() if isinstance(it, MainWindow))
    app, stalls = Driver(window, Waiter(), None), {}
    window.resize(1280, 720)
    app.settle()

    def open_project():
        window.open_project(Path(sys.argv[1]))
        app.settle()

    for name, open_view in chain([("the project", open_project)] * len(sys.argv[1:]), every_view(app)):
        with Heartbeat(clock=getattr(time, os.environ.get("STALL_CLOCK", "perf_counter"))) as beat:
            open_view()
            # Some tabs start their work after a pause.
            app.qtbot.wait(200)
            app.settle()
        stalls[name] = beat.longest
    print(json.dumps(stalls))
    window.close()
    return 0


if __name__ == "__main__":
    QApplication.exec = staticmethod(tour)
    application.run()
