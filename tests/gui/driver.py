"""Using the window as a person would: real clicks, drags and keys."""

import time
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QCheckBox, QFileDialog, QScrollArea, QTabWidget

from specstudio.gui import dialogs
from specstudio.gui.jobs import TURN_MS
from specstudio.gui.widgets.veil import Veil
from specstudio.gui.window import MainWindow

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def pixel_at(plot, x, y):
    """Where a data point is in the plot's viewport."""
    view = plot.figure.view()
    pixel = QPointF(float(view.x.to_pixels(x)), float(view.y.to_pixels(y)))
    return plot.canvas.mapFromScene(plot.mouse.mapToScene(pixel))


def zoom_to(plot, x_range, y_range):
    """As the wheel would, on linear axes."""
    plot.mouse.setRange(xRange=x_range, yRange=y_range, padding=0)
    plot.mouse.sigRangeChangedManually.emit([True, True])


class Driver:
    def __init__(self, window, qtbot, monkeypatch):
        self.window, self.qtbot, self._monkeypatch = window, qtbot, monkeypatch

    @property
    def project(self):
        return self.window.project

    def show(self, size=(1280, 720)):
        """With None, at the size that the window chooses."""
        if size:
            self.window.resize(*size)
        self.window.show()
        self.window.activateWindow()
        self.qtbot.waitExposed(self.window)
        self.settle()

    def quit(self):
        self._monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
        self.window.close()
        # Here the process lives on, and the panels' parts without a parent would hold the project.
        for panel in self.window.pages.panels.values():
            panel.discard()
        self.window.deleteLater()

    def restart(self, size=(1280, 720)):
        self.quit()
        self.open(size)

    def open(self, size=(1280, 720)):
        self.window = MainWindow()
        self.show(size)

    def settle(self, timeout=120):
        """Wait until no job is running and every redraw that follows is done."""
        deadline, calm = time.monotonic() + timeout, 0
        while calm < 6:
            assert time.monotonic() < deadline, "the jobs did not end"
            QApplication.processEvents()
            calm = 0 if self.window.jobs.running else calm + 1
            if calm == 6 and self._is_between_steps():
                calm = 1
            elif not calm:
                self.qtbot.wait(5)

    def _is_between_steps(self):
        return any(it.isActive() and it.interval() == TURN_MS for it in self.window.findChildren(QTimer))

    def click_rail(self, text):
        """The name of a panel or of a task."""
        rail = self.window.rail
        QTest.mouseClick(rail.viewport(), LEFT, pos=rail.visualItemRect(rail.entries[text]).center())
        self.settle()

    def panel(self, name):
        self.click_rail(name)
        return self.window.panel(name)

    def click_tab(self, tabs, index):
        QTest.mouseClick(tabs.tabBar(), LEFT, pos=tabs.tabBar().tabRect(index).center())
        self.settle()

    def tab(self, title):
        for tabs in self.window.findChildren(QTabWidget):
            for index in range(tabs.count()):
                if tabs.isVisible() and tabs.tabText(index).startswith(title):
                    self.click_tab(tabs, index)
                    return tabs.widget(index)
        raise LookupError(f"no tab '{title}' is on view")

    def buttons(self):
        return [button for button in self.window.findChildren(QAbstractButton) if button.isVisible()]

    def button(self, text):
        """One of a message that has no room in the bar is found by opening the list of messages."""
        bar = self.window.message_bar
        if any(text in message.remedies for message in bar.messages) and not any(
            button.text() == text for button in self.buttons()
        ):
            self.click(bar.more, wait=False)
        found = [button for button in self.buttons() if button.text() == text]
        assert found, f"no button '{text}' is on view"
        return found[0]

    def said(self):
        """The texts of the messages that the bar holds now, whichever part of the window gave them."""
        return [message.text for message in self.window.message_bar.messages]

    def computing(self, widget):
        """What a plot or table says while it is being computed, or ""."""
        return " ".join(veil.text() for veil in widget.findChildren(Veil) if veil.isVisible())

    def _reach(self, widget):
        assert widget.isVisible() and widget.isEnabled(), "a person could not use this control now"
        for area in self.window.findChildren(QScrollArea):
            if area.isAncestorOf(widget):
                area.ensureWidgetVisible(widget)

    def click(self, button, wait=True):
        """A button, or its text."""
        widget = self.button(button) if isinstance(button, str) else button
        self._reach(widget)
        spot = QPoint(8, widget.height() // 2) if isinstance(widget, QCheckBox) else widget.rect().center()
        QTest.mouseClick(widget, LEFT, pos=spot)
        if wait:
            self.settle()

    def pick(self, menu, text, wait=True):
        """Open a menu, and click the entry that starts with this text."""
        menu.popup(self.window.mapToGlobal(QPoint(300, 100)))
        action = next(action for action in menu.actions() if action.text().startswith(text))
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
        if wait:
            self.settle()

    def type(self, field, text):
        """Replace what a field holds, and press Tab."""
        self._reach(field)
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        for letter in str(text):
            QTest.keyClicks(field, letter)
            QApplication.processEvents()
        QTest.keyClick(field, Qt.Key.Key_Tab)
        self.settle()

    def choose(self, combo, text):
        self._reach(combo)
        index = combo.findText(text)
        assert index >= 0, f"'{text}' is not among {[combo.itemText(i) for i in range(combo.count())]}"
        combo.setCurrentIndex(index)
        combo.activated.emit(index)
        self.settle()

    def keys(self, sequence, wait=True):
        """Such as "Ctrl+Z" or "A", sent to whatever has the focus."""
        QTest.keySequence(self.window.windowHandle(), sequence)
        if wait:
            self.settle()

    def click_row(self, table, row, modifier=PLAIN):
        index = table.model().index(row, 0)
        table.scrollTo(index)
        QTest.mouseClick(table.viewport(), LEFT, modifier, table.visualRect(index).center())
        self.settle()

    def _mouse(self, action, plot, pixel, *arguments):
        # pyqtgraph drops moves that come faster than a hand makes them.
        self.qtbot.wait(12)
        action(self.window.windowHandle(), *arguments, plot.canvas.viewport().mapTo(self.window, pixel))

    def click_plot(self, plot, x, y, modifier=PLAIN):
        self._mouse(QTest.mouseMove, plot, pixel_at(plot, x, y))
        self._mouse(QTest.mouseClick, plot, pixel_at(plot, x, y), LEFT, modifier)
        self.settle()

    def drag_plot(self, plot, start, end, modifier=PLAIN):
        """From one data point to another. Shift draws a box."""
        first, last = pixel_at(plot, *start), pixel_at(plot, *end)
        viewport = plot.canvas.viewport()
        self._mouse(QTest.mouseMove, plot, first)
        self._mouse(QTest.mousePress, plot, first, LEFT, modifier)
        for pixel in ((first + last) / 2, last):
            self.qtbot.wait(12)
            position = QPointF(pixel)
            move = QMouseEvent(
                QEvent.Type.MouseMove,
                position,
                viewport.mapToGlobal(position),
                Qt.MouseButton.NoButton,
                LEFT,
                modifier,
            )
            QApplication.sendEvent(viewport, move)
        self._mouse(QTest.mouseRelease, plot, last, LEFT, modifier)
        self.settle()

    def drop(self, *paths, wait=True, onto=None):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        spot = QPointF(onto.mapTo(self.window, onto.rect().center()) if onto else QPoint(600, 60))
        copy = Qt.DropAction.CopyAction
        QApplication.sendEvent(self.window, QDragEnterEvent(spot, copy, data, LEFT, PLAIN))
        QApplication.sendEvent(self.window, QDropEvent(spot, copy, data, LEFT, PLAIN))
        if wait:
            self.settle()

    def will_pick(self, *paths):
        """Answer the file dialogs that follow with these paths, and any confirmation with yes."""
        names = [str(path) for path in paths]
        for dialog, answer in {
            "getOpenFileNames": (names, ""),
            "getOpenFileName": (names[0], ""),
            "getSaveFileName": (names[0], ""),
            "getExistingDirectory": names[0],
        }.items():
            self._monkeypatch.setattr(QFileDialog, dialog, lambda *_, answer=answer: answer)
        self._monkeypatch.setattr(dialogs, "confirm", lambda *_: True)

    def shorten_grid(self):
        """A fifth of the pixels, for a test that needs a search of the demo but does not judge it."""
        # Here, so that the driver imports no more than the window does: a benchmark times the rest.
        from specstudio.engine.spectra.prepare import PrepareSettings
        from specstudio.project.preparation import set_prepare_settings

        set_prepare_settings(self.project, PrepareSettings(wave_min=4700, wave_max=5500))
        self.settle()

    def screenshot(self, path):
        self.settle()
        assert self.window.grab().save(str(Path(path)))
