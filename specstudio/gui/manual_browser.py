"""The manual's Markdown pages, laid out for reading, with links that lead to their headings."""

import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextTable,
)
from PySide6.QtWidgets import QTextBrowser

from specstudio.gui.theme import Colour, Theme

MANUAL = Path(str(files("specstudio.manual") / "index.md")).parent
PAGE_WIDTH = 840
_ENLARGEMENT = 1.17
"""Of the window's font, at whose size the subscripts of equations cannot be told apart."""


def heading_anchor(heading: str) -> str:
    """As GitHub makes it, so that one link serves both."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


class ManualBrowser(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * _ENLARGEMENT)
        self.setFont(font)
        self.setOpenLinks(False)
        self.document().setDocumentMargin(16)
        self.anchorClicked.connect(self._follow_link)
        self.sourceChanged.connect(self._typeset)

    def open_page(self, name: str, anchor: str = "") -> None:
        address = QUrl.fromLocalFile(MANUAL / name)
        if address == self.source():
            # The same address is not loaded again, even after a log has taken its place.
            self.reload()
        else:
            self.setSource(address, QTextDocument.ResourceType.MarkdownResource)
        # Qt makes no anchors for headings.
        for block in self._blocks():
            if block.blockFormat().headingLevel() and heading_anchor(block.text()) == anchor:
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(int(top))
                break

    def _follow_link(self, link: QUrl) -> None:
        if link.scheme().startswith("http"):
            QDesktopServices.openUrl(link)
        else:
            self.open_page(link.fileName() or self.source().fileName(), link.fragment())

    def _blocks(self) -> Iterator[QTextBlock]:
        block = self.document().begin()
        while block.isValid():
            yield block
            block = block.next()

    def _typeset(self) -> None:
        """Qt sets headings, equations and tables tight against the text, and links in one fixed colour."""
        theme, editing = Theme.current(), QTextCursor(self.document())
        editing.beginEditBlock()
        for block in self._blocks():
            _set_off(block, theme)
            _colour_links(block, theme)
        for frame in self.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _rule(frame, theme)
        editing.endEditBlock()
        # Asking for the size finishes the layout, so that the end of a long page can be scrolled to.
        self.document().documentLayout().documentSize()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._typeset()

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        """Screenshots are wider than the page."""
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        picture = QImage(str(MANUAL / "images" / QUrl(name).fileName()))
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        width = min(picture.width(), int(PAGE_WIDTH * self.devicePixelRatioF()))
        return picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)


def _is_code(block: QTextBlock) -> bool:
    return block.isValid() and block.blockFormat().hasProperty(QTextFormat.Property.BlockCodeLanguage)


def _set_off(block: QTextBlock, theme: Theme) -> None:
    look = QTextBlockFormat()
    if block.blockFormat().headingLevel():
        look.setTopMargin(16)
        look.setBottomMargin(6)
    elif _is_code(block):
        # Each line of an equation or a command is a block of its own.
        look.setTopMargin(0 if _is_code(block.previous()) else 10)
        look.setBottomMargin(0 if _is_code(block.next()) else 10)
        look.setTextIndent(12)
        look.setBackground(theme.colour(Colour.GREY, 0.12))
    QTextCursor(block).mergeBlockFormat(look)


def _colour_links(block: QTextBlock, theme: Theme) -> None:
    look, cursor = QTextCharFormat(), QTextCursor(block)
    look.setForeground(theme.colour(Colour.BLUE))
    for span in block.textFormats():
        if span.format.isAnchor():
            cursor.setPosition(block.position() + span.start)
            cursor.setPosition(cursor.position() + span.length, QTextCursor.MoveMode.KeepAnchor)
            cursor.mergeCharFormat(look)


def _rule(table: QTextTable, theme: Theme) -> None:
    look = table.format()
    look.setBorder(1)
    look.setBorderCollapse(True)
    look.setBorderBrush(theme.colour(Colour.GREY, 0.5))
    look.setCellPadding(4)
    look.setTopMargin(6)
    look.setBottomMargin(10)
    table.setFormat(look)
