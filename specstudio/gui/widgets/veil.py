"""How a plot or table says that it is being computed."""

from PySide6.QtCore import QEvent, QObject, QRect, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from specstudio.gui.jobs import BLINK_MS, Job, JobRunner
from specstudio.gui.theme import Theme

_OPACITY = 0.85
"""What lay there before shows through, too faintly to be taken for the result."""
_BAND_LINES = 5
"""The height of the opaque band, which covers any note in the middle of a plot."""


class Veil(QWidget):
    """Lies over a widget until a job ends, and names the job and its progress."""

    def __init__(self, covered: QWidget, jobs: JobRunner, job: Job) -> None:
        super().__init__(covered)
        self._jobs, self._job = jobs, job
        self._said = self.text()
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setGeometry(covered.rect())
        covered.installEventFilter(self)
        jobs.changed.connect(self._follow)
        # A redraw that is over in a blink would only flicker.
        self.setVisible(job.optional)
        QTimer.singleShot(BLINK_MS, self, self._appear)

    def text(self) -> str:
        job = self._job
        return f"{job.status}… {job.fraction:.0%}" if job.fraction else f"{job.status}…"

    def _appear(self) -> None:
        self.setVisible(self._job in self._jobs.running.values())

    def _follow(self) -> None:
        if self._job not in self._jobs.running.values():
            self.hide()
            self.deleteLater()
        elif self.text() != self._said:
            # What lies beneath is drawn again with it, and any job's progress leads here.
            self._said = self.text()
            self.update(self._band())

    def _band(self) -> QRect:
        band = QRect(0, 0, self.width(), _BAND_LINES * self.fontMetrics().lineSpacing())
        band.moveCenter(self.rect().center())
        return band

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.setGeometry(watched.rect())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        background, band = Theme.current().background, self._band()
        with QPainter(self) as painter:
            painter.fillRect(band, background)
            background.setAlphaF(_OPACITY)
            painter.fillRect(self.rect(), background)
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(band.adjusted(8, 0, -8, 0), flags, self.text())
