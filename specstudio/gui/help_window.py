"""A second window for what is only read: the manual, the citations and the logs."""

import html
import json
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextBlock, QTextBlockFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from specstudio import __version__
from specstudio.engine.citations import CREDITS
from specstudio.gui.widgets.layout import STRETCH, button, column, row
from specstudio.project.home import error_log
from specstudio.project.store import Project

MANUAL = Path(str(files("specstudio.manual") / "index.md")).parent
_PICTURE_WIDTH = 840


class _Browser(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.sourceChanged.connect(self._space_headings)

    def _headings(self) -> Iterator[QTextBlock]:
        block = self.document().begin()
        while block.isValid():
            if block.blockFormat().headingLevel():
                yield block
            block = block.next()

    def _space_headings(self) -> None:
        """Qt sets the headings of Markdown tight against what comes before."""
        spacing = QTextBlockFormat()
        spacing.setTopMargin(16)
        spacing.setBottomMargin(6)
        for block in self._headings():
            QTextCursor(block).mergeBlockFormat(spacing)

    def scroll_to_heading(self, fragment: str) -> None:
        """Qt makes no anchors for them."""
        for block in self._headings():
            if re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-") == fragment:
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(int(top))

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        """Screenshots are wider than the page."""
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        picture = QImage(str(MANUAL / "images" / QUrl(name).fileName()))
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        width = min(picture.width(), int(_PICTURE_WIDTH * self.devicePixelRatioF()))
        return picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)


class HelpWindow(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.browser = _Browser()
        self.browser.setOpenLinks(False)
        self.browser.document().setDocumentMargin(16)
        self.browser.anchorClicked.connect(self._follow_link)
        back, contents = button("Back", self.browser.backward), button("Contents", self.show_page)
        controls = row(back, contents, STRETCH, button("Close", self.close))
        self.setLayout(column((self.browser, 1), controls, margin=6))
        self.resize(_PICTURE_WIDTH + 70, 660)

    def _follow_link(self, link: QUrl) -> None:
        if link.scheme().startswith("http"):
            QDesktopServices.openUrl(link)
        else:
            self.show_page(link.fileName() or self.browser.source().fileName())
            self.browser.scroll_to_heading(link.fragment())

    def _present(self, title: str) -> None:
        self.setWindowTitle(f"{title} – specstudio")
        self.show()
        self.raise_()

    def show_page(self, name: str = "index.md") -> None:
        self.browser.setSource(QUrl.fromLocalFile(MANUAL / name), QTextDocument.ResourceType.MarkdownResource)
        # The same address is not loaded again, even after a log has taken its place.
        self.browser.reload()
        self._present("Manual")

    def _show_entries(self, title: str, introduction: str, entries: list[tuple[str, str]]) -> None:
        body = "".join(f"<p><b>{html.escape(head)}</b><br>{html.escape(text)}</p>" for head, text in entries)
        self.browser.setHtml(f"<h2>{title}</h2><p>{introduction}</p>{body}")
        self._present(title)

    def show_citations(self) -> None:
        introduction = f"specstudio {__version__}, under the BSD 3-Clause licence. Please cite what you use."
        self._show_entries("About and citations", introduction, list(CREDITS.items()))

    def show_log(self, project: Project) -> None:
        entries = [
            (f"{time[:19]}  {action}", "; ".join(map(_settings_text, json.loads(settings))))
            for time, action, settings in reversed(project.log())
        ]
        self._show_entries(
            "Project log", "What was run and with which settings, newest first. Times are UTC.", entries
        )

    def show_errors(self) -> None:
        path = error_log()
        self.browser.setPlainText(f"{path}\n\n{path.read_text('utf-8') if path.exists() else 'No errors.'}")
        self._present("Error log")


def _settings_text(settings: object) -> str:
    if not isinstance(settings, dict):
        return str(settings)
    return ", ".join(f"{name} = {value}" for name, value in settings.items() if value is not None)
