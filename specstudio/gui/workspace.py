"""What all the panels of one open project share."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal

from specstudio.engine.arrays import Ints
from specstudio.gui.jobs import JobRunner
from specstudio.project.store import Project


class SharedSelection(QObject):
    """The ids of the spectra that are selected in every table and plot."""

    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.ids: Ints = np.empty(0, dtype=np.int64)

    def set(self, ids: Ints | Iterable[int]) -> None:
        chosen = np.asarray(ids if isinstance(ids, np.ndarray) else list(ids), dtype=np.int64)
        if not np.array_equal(chosen, self.ids):
            self.ids = chosen
            self.changed.emit()


class Workspace(QObject):
    edited = Signal(object)
    """With the names of the shelves that changed; always on the GUI thread, and after the edit returns."""
    panel_wanted = Signal(str)
    files_wanted = Signal(object)
    """Load these paths into the Data panel, or ask the user for some if there are none."""
    readings_wanted = Signal()
    """Show how the files were read, and why any failed."""
    demo_wanted = Signal(str)
    own_result_wanted = Signal(str)
    """Turn to the panel of this name, and then emit `spectrum_wanted`."""
    spectrum_wanted = Signal(str)
    """The panel of this name, now on view, is to show the selected spectrum's own result."""
    _edited_anywhere = Signal(object)

    def __init__(self, project: Project, jobs: JobRunner, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.project, self.jobs = project, jobs
        self.selection = SharedSelection(self)
        self._edited_anywhere.connect(self.edited, Qt.ConnectionType.QueuedConnection)
        project.listeners.append(self._edited_anywhere.emit)
