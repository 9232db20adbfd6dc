from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit


def places_of(app):
    """Where each control of the panel on view is."""
    panel = next(panel for panel in app.window.panels.values() if panel.isVisible())
    controls = (it for kind in (QAbstractButton, QComboBox, QLineEdit) for it in panel.findChildren(kind))
    return {it: it.mapTo(app.window, QPoint()) for it in controls if it.isVisible()}
