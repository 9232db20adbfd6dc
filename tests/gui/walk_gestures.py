"""What a hand does to each kind of control. Every gesture says what it will do before it does it."""

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QLineEdit, QRadioButton, QScrollArea
from shiboken6 import isValid

from specstudio.gui.plots import Plot
from specstudio.gui.plots.layers import Marker
from specstudio.gui.plots.points import Points
from specstudio.project.catalogue import catalogue
from tests.gui.driver import LEFT, PLAIN, pixel_at
from tests.gui.walk_texts import text_for

SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
_ROW_KEYS = (
    "Down",
    "Up",
    "End",
    "Home",
    "PgDown",
    "Right",
    "Shift+Down",
    "Space",
    "Ctrl+A",
    "Ctrl+C",
    "Ctrl+R",
)
_PLOT_KEYS = (
    "Left",
    "Right",
    "Up",
    "Down",
    "Shift+Left",
    "Shift+Up",
    "+",
    "-",
    "Home",
    "Return",
    "Ctrl+Space",
)
PLOT_GESTURES = ("click", "add", "box", "keys", "menu", "drag", "wheel", "double-click")
_NO_BUTTON = Qt.MouseButton.NoButton
_NOTCH = 120


class Hand:
    """Has a method for each kind of control. Events go to the window, which finds what lies under them."""

    def __init__(self, app, random, say):
        self._app, self._random, self._say = app, random, say
        self.spoiled = {}
        """By the name of each field that was typed in, what it held before."""

    def use(self, control):
        widget = area = control.widget
        while area := area.parentWidget():
            if isinstance(area, QScrollArea):
                area.ensureWidgetVisible(widget)
        getattr(self, f"_{control.kind}")(control)

    def _one_of(self, *options):
        chosen = self._random.choice(options)
        self._say(getattr(chosen, "name", chosen))
        return chosen

    def _spot(self, widget):
        return QPoint(*(int(self._random.random() * size) for size in widget.size().toTuple()))

    def click(self, widget, spot, modifier=PLAIN, how=QTest.mouseClick):
        top = widget.window()
        how(top.windowHandle(), LEFT, modifier, widget.mapTo(top, spot))

    def _drag(self, widget, start, end, modifier=PLAIN):
        self._say(f"from {start.toTuple()} to {end.toTuple()}")
        top = widget.window()
        handle, first, last = top.windowHandle(), widget.mapTo(top, start), widget.mapTo(top, end)
        QTest.mouseMove(handle, first)
        QTest.mousePress(handle, LEFT, modifier, first)
        for spot in map(QPointF, ((first + last) / 2, last)):
            move = QMouseEvent(QEvent.Type.MouseMove, spot, top.mapToGlobal(spot), _NO_BUTTON, LEFT, modifier)
            QApplication.sendEvent(handle, move)
        QTest.mouseRelease(handle, LEFT, modifier, last)

    def _wheel(self, widget, spot, notches):
        """Not by QTest, which would paint at every notch."""
        turn, phase = QPoint(0, _NOTCH if notches > 0 else -_NOTCH), Qt.ScrollPhase.NoScrollPhase
        place = QPointF(spot), QPointF(widget.mapToGlobal(spot))
        for _ in range(abs(notches)):
            QApplication.sendEvent(
                widget, QWheelEvent(*place, QPoint(), turn, _NO_BUTTON, PLAIN, phase, False)
            )

    def _context_menu(self, widget, spot):
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, spot, widget.mapToGlobal(spot))
        QApplication.sendEvent(widget, event)

    def _keys(self, widget, *keys):
        handle = widget.window().windowHandle()
        widget.setFocus()
        for key in keys:
            QTest.keySequence(handle, key)

    def _button(self, control):
        button = control.widget
        boxed = isinstance(button, QCheckBox | QRadioButton)
        self.click(button, QPoint(8, button.height() // 2) if boxed else button.rect().center())

    _menu = _button

    def _shortcut(self, control):
        self._keys(control.widget, *[control.part] * self._one_of(1, 1, 4))

    def _tab(self, control):
        self.click(control.widget, control.widget.tabRect(control.part).center())

    def _choice(self, control):
        combo = control.widget
        model = combo.model()
        offered = [
            n for n in range(combo.count()) if model.flags(model.index(n, 0)) & Qt.ItemFlag.ItemIsEnabled
        ]
        if others := [index for index in offered if index != combo.currentIndex()]:
            self._say(combo.itemText(index := self._random.choice(others)))
            combo.setFocus()
            combo.setCurrentIndex(index)
            combo.activated.emit(index)

    def _field(self, control):
        field = control.widget
        present = field.text() if isinstance(field, QLineEdit) else field.toPlainText()
        if control.name in self.spoiled:
            text = self.spoiled.pop(control.name)
        else:
            text = self._text_for(field, present)
            # Much of what the walk types is refused, and would bar every job until it was put back.
            self.spoiled[control.name] = present
        self._type(field, text, self._random.choice(("Return", "Tab", "Tab", "")))

    def _text_for(self, field, present):
        return text_for(self._random, field, present, catalogue(self._app.project))

    def _type(self, field, text, ending):
        self._say(f"{text[:60]!r} {ending}")
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        # QTest has keys for ASCII alone.
        QApplication.sendEvent(field, QKeyEvent(QEvent.Type.KeyPress, 0, PLAIN, text))
        if ending and isValid(field):
            self._keys(field, ending)

    def _spinner(self, control):
        self._keys(control.widget, self._one_of("Up", "Down", "PgUp", "PgDown"))

    def _slider(self, control):
        slider = control.widget
        if (key := self._one_of("Home", "End", "PgUp", "Left", "drag")) == "drag":
            self._drag(slider, slider.rect().center(), self._spot(slider))
        else:
            self._keys(slider, key)

    def _splitter(self, control):
        middle, reach = control.widget.rect().center(), self._random.randint(-500, 500)
        self._drag(control.widget, middle, middle + QPoint(reach, reach))

    def _header(self, control):
        viewport = control.widget.viewport()
        spot = self._spot(viewport)
        self._say(f"section {control.widget.logicalIndexAt(spot)}")
        self.click(viewport, spot)

    def _rows(self, control):
        view, viewport = control.widget, control.widget.viewport()
        model = view.model()
        rows, columns = model.rowCount(), model.columnCount() if hasattr(view, "columnWidth") else 1
        spot = self._spot(viewport)
        if rows and columns:
            row = self._random.choice((0, rows - 1, *self._random.choices(range(rows), k=4)))
            index = model.index(row, self._random.randrange(columns))
            self._say(f"cell {index.row()}, {index.column()}")
            view.scrollTo(index)
            cell = view.visualRect(index)
            ticked = index.data(Qt.ItemDataRole.CheckStateRole) is not None
            spot = QPoint(cell.left() + 10, cell.center().y()) if ticked else cell.center()
        match self._one_of("click", "click", "click", "add", "double-click", "double-click", "key", "menu"):
            case "click":
                self.click(viewport, spot)
            case "add":
                self.click(viewport, spot, self._one_of(SHIFT, CONTROL))
            case "double-click":
                self.click(viewport, spot, how=QTest.mouseDClick)
                if isinstance(editor := QApplication.focusWidget(), QLineEdit) and view.isAncestorOf(editor):
                    self._type(editor, self._text_for(editor, editor.text()), "Return")
            case "key":
                self._keys(view, self._one_of(*_ROW_KEYS))
            case "menu":
                self._context_menu(viewport, spot)

    def _page(self, control):
        browser, links = control.widget, self._random.randint(1, 12)
        self._say(f"link {links}")
        for _ in range(links):
            browser.focusNextPrevChild(True)
        QTest.keyClick(browser, Qt.Key.Key_Return)

    def _plot(self, control):
        self.use_plot(control, self._random.choice((*PLOT_GESTURES, "click", "drag", "box", "wheel")))

    def use_plot(self, control, gesture):
        self._say(gesture)
        viewport, plot = control.widget.viewport(), control.widget.parentWidget()
        spot = self._target(plot, viewport)
        match gesture:
            case "click" | "add" as how:
                self._say(spot.toTuple())
                self.click(viewport, spot, CONTROL if how == "add" else PLAIN)
            case "double-click":
                self.click(viewport, spot, how=QTest.mouseDClick)
            case "drag":
                self._drag(viewport, spot, self._spot(viewport) * self._random.choice((1, 1, 1, 3, -1)))
            case "box":
                self._drag(viewport, self._spot(viewport), self._spot(viewport), SHIFT)
            case "wheel":
                self._say(spot.toTuple())
                self._wheel(viewport, spot, self._one_of(3, -3, 12, -12, 40, -40, 200, -200))
            case "keys":
                self._keys(plot, *(self._one_of(*_PLOT_KEYS) for _ in range(5)))
            case "menu":
                self._context_menu(viewport, spot)

    def _target(self, plot, viewport):
        """Mostly a point or a marker, which a random pixel would seldom hit."""
        spot, layers = self._spot(viewport), plot.layers.values() if isinstance(plot, Plot) else ()
        targets = [it for it in layers if isinstance(it, Marker) or (isinstance(it, Points) and len(it.x))]
        if not targets or self._random.random() < 0.3:
            return spot
        layer = self._random.choice([it for it in targets if it.draggable] * 3 + targets)
        if isinstance(layer, Points):
            row = self._random.randrange(len(layer.x))
            x, y = layer.x[row], layer.y[row]
        else:
            middle = plot.mouse.data_at(plot.mouse.rect().center())
            x, y = middle.x() if layer.x is None else layer.x, middle.y() if layer.y is None else layer.y
        view = plot.figure.view()
        inside = 0 <= view.x.to_pixels(x) <= view.x.pixels and 0 <= view.y.to_pixels(y) <= view.y.pixels
        return pixel_at(plot, x, y) if inside else spot
