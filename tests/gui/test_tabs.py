import pytest

from specstudio.gui.panel import Panel
from specstudio.gui.plots import Plot
from specstudio.gui.tab import Tab, Tabs
from specstudio.gui.widgets.layout import column


class Recording(Tab[str]):
    def __init__(self, context):
        super().__init__(context)
        self.calls = []

    def build(self):
        self.calls.append("build")
        self.setLayout(column(Plot()))

    def redraw(self):
        self.calls.append((self.previous, self.state))

    def follow_selection(self):
        self.calls.append(self.workspace.selection.ids.tolist())


@pytest.fixture
def tabs(app):
    panel = Panel(app.window.workspace)
    tabs = Tabs({"One": Recording(panel.context), "Two": Recording(panel.context)})
    panel.show_page(tabs)
    app.window.panels["Data"] = panel
    app.window.pages.stack.addWidget(panel)
    app.panel("Data")
    return tabs


def test_a_hidden_tab_does_nothing_and_then_shows_only_the_latest(app, tabs):
    one, two = tabs.pages.values()
    tabs.present("a")
    tabs.present("b")
    app.window.workspace.selection.set([7])
    assert one.calls == ["build", (None, "a"), [], ("a", "b"), [], [7]]
    assert two.calls == []
    app.tab("Two")
    assert two.calls == ["build", (None, "b"), [7]]
    tabs.present("c")
    assert one.state == "b"


def test_a_tab_without_a_state_is_disabled_until_it_has_one(app, tabs):
    one = tabs.pages["One"]
    assert not one.isEnabled()
    tabs.present(None, "Build a model.")
    app.window.workspace.selection.set([7])
    assert one.calls == ["build"] and not one.isEnabled()
    tabs.present("a")
    assert one.isEnabled()


def test_a_tab_shares_the_jobs_and_messages_of_its_panel(app, tabs):
    panel, one = app.window.panels["Data"], tabs.pages["One"]
    one.run("sum", "Adding", lambda _: 1 + 1, lambda total: one.messages.info("sum", str(total)))
    assert panel.is_running("sum")
    app.settle()
    assert panel.messages.text("sum") == "2"
