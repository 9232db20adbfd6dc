"""Visiting every panel and every tab, whichever there are."""

from functools import partial

from PySide6.QtWidgets import QTabWidget

from specstudio.gui.panels import PANELS


def _tabs_in(page, name, app):
    shown = [tabs for tabs in page.findChildren(QTabWidget) if tabs.isVisible()]
    for tabs in [it for it in shown if not any(other.isAncestorOf(it) for other in shown if other is not it)]:
        first = tabs.currentIndex()
        yield from _tabs_in(tabs.currentWidget(), f"{name} > {tabs.tabText(first)}", app)
        for index in range(tabs.count()):
            if index != first and tabs.isTabEnabled(index):
                title = f"{name} > {tabs.tabText(index)}"
                yield title, partial(app.click_tab, tabs, index)
                yield from _tabs_in(tabs.widget(index), title, app)


def every_view(app, panels=PANELS):
    """(Name, what opens it). Each must be opened before the next is asked for, as tabs are built on view."""
    for name in panels:
        yield name, partial(app.click_rail, name)
        yield from _tabs_in(app.window.panel(name), name, app)
