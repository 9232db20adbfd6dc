"""Colours that follow the system's light or dark look and are safe for colour-blind readers."""

from dataclasses import dataclass
from enum import Enum

from PySide6.QtGui import QColor, QGuiApplication, QPalette


class Colour(Enum):
    """(on light, on dark), after Okabe & Ito (2008)."""

    INK = "#1c1f24", "#e8eaed"
    GREY = "#676e78", "#959ca6"
    BLUE = "#0072b2", "#56b4e9"
    ORANGE = "#e69f00", "#f0b030"
    GREEN = "#009e73", "#2fc79b"
    RED = "#d55e00", "#ff7f3a"
    PURPLE = "#cc79a7", "#e09ac2"
    SKY = "#56b4e9", "#3d84b8"


SERIES = (Colour.BLUE, Colour.ORANGE, Colour.GREEN, Colour.RED, Colour.PURPLE, Colour.SKY)
"""For telling a few series apart, in this order."""


@dataclass(frozen=True)
class Theme:
    dark: bool

    @classmethod
    def current(cls) -> "Theme":
        return cls(QGuiApplication.palette().window().color().lightness() < 128)

    @property
    def background(self) -> QColor:
        return QColor("#1b1d21" if self.dark else "white")

    def colour(self, colour: Colour, opacity: float = 1.0) -> QColor:
        resolved = QColor(colour.value[self.dark])
        resolved.setAlphaF(opacity)
        return resolved

    def palette(self) -> QPalette:
        palette = QPalette(
            QColor("#34383f" if self.dark else "#f7f8f9"), QColor("#26292e" if self.dark else "#f0f1f3")
        )
        role = QPalette.ColorRole
        ink, grey = self.colour(Colour.INK), self.colour(Colour.GREY)
        for text in (role.Text, role.WindowText, role.ButtonText, role.ToolTipText):
            palette.setColor(text, ink)
            palette.setColor(QPalette.ColorGroup.Disabled, text, grey)
        for surface in (role.Base, role.ToolTipBase):
            palette.setColor(surface, self.background)
        palette.setColor(role.AlternateBase, QColor("#22252a" if self.dark else "#f6f7f9"))
        palette.setColor(role.PlaceholderText, grey)
        palette.setColor(role.Link, self.colour(Colour.BLUE))
        for accent in (role.Highlight, role.Accent):
            palette.setColor(accent, QColor("#0072b2"))
        palette.setColor(role.HighlightedText, QColor("white"))
        return palette


PAPER = Theme(dark=False)
