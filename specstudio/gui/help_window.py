"""A second window for what is only read: the manual, the citations and the logs."""

import html
import json

from PySide6.QtWidgets import QDialog, QWidget

from specstudio import __version__
from specstudio.engine.citations import CREDITS
from specstudio.gui.manual_browser import PAGE_WIDTH, ManualBrowser
from specstudio.gui.widgets.layout import STRETCH, button, column, row
from specstudio.project.home import error_log
from specstudio.project.store import Project


class HelpWindow(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.browser = ManualBrowser()
        self.browser.sourceChanged.connect(lambda: self._present("Manual"))
        controls = row(
            button("Back", self.browser.backward),
            button("Contents", self.show_page),
            button("Glossary", lambda: self.show_page("glossary.md")),
            STRETCH,
            button("Close", self.close),
        )
        self.setLayout(column((self.browser, 1), controls, margin=6))
        self.resize(PAGE_WIDTH + 70, 660)

    def _present(self, title: str) -> None:
        self.setWindowTitle(f"{title} – specstudio")
        self.show()
        self.raise_()

    def show_page(self, name: str = "index.md") -> None:
        self._present("Manual")
        self.browser.open_page(name)

    def _show_entries(self, title: str, introduction: str, entries: list[tuple[str, str]]) -> None:
        body = "".join(f"<p><b>{html.escape(head)}</b><br>{html.escape(text)}</p>" for head, text in entries)
        self.browser.setHtml(f"<h2>{title}</h2><p>{introduction}</p>{body}")
        self._present(title)

    def show_citations(self) -> None:
        introduction = f"specstudio {__version__}, under the BSD 3-Clause licence. Please cite what you use."
        self._show_entries("About and citations", introduction, list(CREDITS.items()))

    def show_log(self, project: Project) -> None:
        entries = [
            (f"{time[:19]}  {action}", "; ".join(filter(None, map(_settings_text, json.loads(settings)))))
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
    if isinstance(settings, list):
        return ", ".join(map(_settings_text, settings))
    if not isinstance(settings, dict):
        return str(settings)
    texts = {name: _settings_text(value) for name, value in settings.items() if value is not None}
    return ", ".join(
        f"{name} = ({text})" if isinstance(settings[name], dict | list) else f"{name} = {text}"
        for name, text in texts.items()
        if text
    )
