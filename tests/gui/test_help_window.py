"""The manual as the app shows it."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton

from specstudio.gui.manual_browser import MANUAL, heading_anchor
from specstudio.gui.style import apply_style
from specstudio.gui.theme import Colour, Theme
from tests.test_manual import anchors


@pytest.fixture
def manual(app):
    app.keys("F1")
    return app.window.help


def press(manual, text):
    [button] = [it for it in manual.findChildren(QPushButton) if it.text() == text]
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


def within(browser, words):
    """A cursor inside these words."""
    found = browser.document().find(words)
    assert not found.isNull(), words
    found.setPosition(found.selectionStart() + 2)
    return found


def follow(browser, words):
    browser.setTextCursor(within(browser, words))
    browser.ensureCursorVisible()
    QTest.mouseClick(browser.viewport(), Qt.MouseButton.LeftButton, pos=browser.cursorRect().center())


def top_line(browser):
    return browser.cursorForPosition(QPoint(20, 8)).block().text()


def test_links_lead_to_their_headings_and_back_returns(manual):
    browser = manual.browser
    manual.show_page("method-cepheids.md")
    follow(browser, "The budget of δ Cep")
    assert (browser.source().fileName(), top_line(browser)) == ("validation.md", "The error budget of δ Cep")
    press(manual, "Back")
    assert browser.source().fileName() == "method-cepheids.md"
    assert browser.viewport().rect().contains(browser.cursorRect(within(browser, "The budget of δ Cep")))
    follow(browser, "half a day off")
    assert top_line(browser) == "Dates half a day off"
    press(manual, "Glossary")
    assert browser.toPlainText().startswith("Glossary")


def test_the_contents_return_after_a_log(manual):
    manual.show_errors()
    press(manual, "Contents")
    assert manual.browser.toPlainText().startswith("specstudio manual")
    assert manual.windowTitle().startswith("Manual")


def test_qt_finds_the_headings_that_github_does(qapp):
    for page in MANUAL.glob("*.md"):
        document = QTextDocument()
        document.setMarkdown(page.read_text("utf-8"))
        blocks = map(document.findBlockByNumber, range(document.blockCount()))
        assert [heading_anchor(it.text()) for it in blocks if it.blockFormat().headingLevel()] == anchors(
            page
        )


def test_links_follow_a_change_of_colours(manual, qapp):
    try:
        apply_style(dark=True)
        qapp.processEvents()
        colour = within(manual.browser, "Validation").charFormat().foreground().color()
        assert colour == Theme(dark=True).colour(Colour.BLUE)
    finally:
        apply_style()
