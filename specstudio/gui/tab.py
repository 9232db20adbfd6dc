"""Tabs that are built and drawn only when on view. State comes down to them, and wishes go up as signals."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QTabBar, QTabWidget, QWidget

from specstudio.gui.jobs import in_turns
from specstudio.gui.plots import Plot
from specstudio.gui.widgets.view import Context, View

State = TypeVar("State")


class Tab(View, Generic[State]):
    state: State
    """What `redraw` is to show. It does not change while the tab is hidden, so it matches the widgets."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.previous: State | None = None
        """During `redraw`, the state that the widgets still show: to keep a zoom, or to skip work."""
        self.is_built = False
        # One that draws a state may be built and on view before its first has been read.
        self.setEnabled(type(self).redraw is Tab.redraw)
        self.__due: tuple[State | None, str] | None = None
        self.shown.connect(self._on_appearing)
        self.workspace.selection.changed.connect(self._follow_if_drawn)

    def build(self) -> None:
        """Make the widgets."""

    def redraw(self) -> None:
        """Show `state`."""

    def blank(self, why: str) -> None:
        """Show that there is no state."""
        self.setEnabled(False)
        for plot in self.findChildren(Plot):
            plot.say(why)

    def follow_selection(self) -> None:
        """Mark the selected spectra. Called only on view and with a state, and after each `redraw`."""

    def enter(self) -> None:
        """The user has turned to this tab, and it is drawn."""

    def present(self, state: State | None, why_none: str = "") -> None:
        """Show a state: now if the tab is on view, and otherwise when it next is."""
        self.__due = state, why_none
        if self.isVisible():
            self.__draw()
            self._follow_if_drawn()

    def ensure_built(self) -> None:
        if not self.is_built:
            self.is_built = True
            self.build()

    def __draw(self) -> None:
        if self.__due is None:
            return
        (state, why_none), self.__due = self.__due, None
        self.ensure_built()
        self.setEnabled(True)
        if state is None:
            self.blank(why_none)
        else:
            self.state = state
            self.redraw()
        self.previous = state

    def _on_appearing(self) -> None:
        self.__draw()
        self._follow_if_drawn()
        if self.previous is not None:
            self.enter()

    def _follow_if_drawn(self) -> None:
        if self.isVisible() and self.previous is not None:
            self.follow_selection()


class _TabBar(QTabBar):
    pressed = Signal(int)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.tabAt(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and self.isTabEnabled(index):
            self.pressed.emit(index)


class Tabs(QTabWidget, Generic[State]):
    def __init__(self, pages: Mapping[str, QWidget]) -> None:
        super().__init__()
        self.setTabBar(bar := _TabBar())
        self.setDocumentMode(True)
        bar.pressed.connect(self._turn_to)
        self.pages = pages
        for title, page in pages.items():
            self.addTab(page, title)
        if isinstance(first := self.currentWidget(), Tab):
            first.context.preparations.append(first.ensure_built)

    def _turn_to(self, index: int) -> None:
        """A new tab is built in one turn of the event loop, and drawn in the next."""
        self._wanted, page = index, self.widget(index)
        building = [page.ensure_built] if isinstance(page, Tab) and not page.is_built else []
        # By then, a later click may have overtaken this one.
        in_turns(self, *building, lambda: self.setCurrentIndex(self._wanted))

    def present(self, state: State | None, why_none: str = "") -> None:
        for page in self.pages.values():
            if isinstance(page, Tab):
                page.present(state, why_none)
