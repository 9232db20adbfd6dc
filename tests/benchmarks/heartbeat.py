"""Measuring how long the window goes without turning its event loop."""

import time

from PySide6.QtCore import QObject, Qt, QTimer


class Heartbeat(QObject):
    """`with Heartbeat() as beat:` leaves the longest silence, in seconds, in `beat.longest`."""

    def __init__(self, clock=time.perf_counter):
        super().__init__()
        self._clock = clock

    def __enter__(self):
        self.longest, self._last = 0.0, self._clock()
        self._timer = QTimer(self, interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)
        self._timer.start()
        return self

    def _beat(self):
        now = self._clock()
        self.longest, self._last = max(self.longest, now - self._last), now

    def __exit__(self, *_):
        self._beat()
        self._timer.stop()
