"""The one window: a rail of panels over one project."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QFileSystemWatcher, Signal
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QMainWindow, QMenu

from specstudio.demo import DEMOS, create_demo
from specstudio.engine.progress import Cancelled, Progress
from specstudio.gui import dialogs, remembered
from specstudio.gui.help_window import HelpWindow
from specstudio.gui.jobs import Callback, Job, JobRunner, explain, ignore
from specstudio.gui.keyboard import FocusRing, pass_focus, turn_tab
from specstudio.gui.menus import Menus, build_menus
from specstudio.gui.pages import Pages
from specstudio.gui.panel import Panel
from specstudio.gui.panels import PANELS
from specstudio.gui.rail import START
from specstudio.gui.start_screen import StartScreen
from specstudio.gui.status_bar import StatusBar
from specstudio.gui.style import apply_style
from specstudio.gui.tasks import TASKS
from specstudio.gui.widgets.messages import Messages
from specstudio.gui.widgets.splitter import SPLITTERS, Splitter
from specstudio.gui.widgets.text import menu_text
from specstudio.gui.workspace import Workspace
from specstudio.io.shipped import resource
from specstudio.project.guide import GUIDE
from specstudio.project.home import (
    close_project,
    is_unnamed,
    new_unnamed_project,
    recent_projects,
    remember_project,
)
from specstudio.project.store import PROJECT_SUFFIX, Project

_PROJECT_FORMAT = {"specstudio project": (PROJECT_SUFFIX,)}
_COLOURS = {"Colours follow the system": None, "Light colours": False, "Dark colours": True}
_KEPT_COLOURS = {"light": False, "dark": True}


def _read_project(path: Path) -> Project:
    """With what the first panel needs read already, so that showing it does not stall the window."""
    from specstudio.project.catalogue import described
    from specstudio.project.sources import SOURCES

    with ExitStack() as on_failure:
        project = on_failure.enter_context(Project.open(path))
        described(project)
        project.items(SOURCES)
        on_failure.pop_all()
    return project


class MainWindow(QMainWindow):
    project_closed = Signal()
    _dropped = Signal(object, str)

    def __init__(self) -> None:
        super().__init__()
        self.jobs = JobRunner(self)
        self._dark: bool | None = None
        openers = {"Open spectra…": self.ask_for_spectra, "Open a folder…": self.ask_for_folder}
        self.start = StartScreen(
            openers | {"Open a project…": self.ask_for_project}, self.open_demo, self.open_project
        )
        self.pages = pages = Pages(self.start, self.jobs)
        self.rail, self.message_bar = pages.rail, pages.message_bar
        self.panel, self.show_panel, self.current_name = pages.panel, pages.show_panel, pages.current_name
        self.setCentralWidget(pages)
        self.status = StatusBar(self.jobs, self.ask_to_save_as)
        self.setStatusBar(self.status)
        self._file_watcher = QFileSystemWatcher(self)
        self._file_watcher.fileChanged.connect(self._show_project_state)
        self.help = HelpWindow(self)
        self.commands = build_menus(self.menuBar(), self._menus())
        self.setWindowIcon(QIcon(str(resource("icon.svg"))))
        self.setAcceptDrops(True)
        self._dropped.connect(self._take_drop)
        remembered.restore_geometry(self)
        self._offer_colours()
        self.focus_ring = FocusRing(self)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._restyle)
        self._enter(new_unnamed_project())
        self.jobs.changed.connect(self._allow_undo)

    def _menus(self) -> Menus:
        return {
            "&File": [
                ("&New project", "Ctrl+N", self.new_project),
                ("&Open project…", "Ctrl+Shift+O", self.ask_for_project),
                ("Open &recent", self._fill_recent),
                ("&Save project as…", "Ctrl+S", self.ask_to_save_as),
                None,
                ("&Add spectra…", "Ctrl+O", self.ask_for_spectra),
                ("Add a &folder of spectra…", "", self.ask_for_folder),
                None,
                ("Save a &plot", self._fill_plots),
                None,
                ("&Quit", "Ctrl+Q", self.close),
            ],
            "&Edit": [
                ("&Undo", "Ctrl+Z", partial(self._retrace, "Undoing", Project.undo)),
                ("&Redo", "Ctrl+Shift+Z Ctrl+Y", partial(self._retrace, "Redoing", Project.redo)),
                None,
                ("&Cancel the running job", "Esc", self.jobs.cancel_for_user),
            ],
            "&View": [
                ("&Start", "Ctrl+0", partial(self.show_panel, START)),
                *((name, f"Ctrl+{i}", partial(self.pages.turn_to, name)) for i, name in enumerate(PANELS, 1)),
                None,
                ("&Next tab", "Ctrl+Tab Ctrl+PgDown", partial(turn_tab, self, 1)),
                ("&Previous tab", "Ctrl+Shift+Tab Ctrl+PgUp", partial(turn_tab, self, -1)),
                None,
                ("&Messages", "Ctrl+M", self.message_bar.show_list),
                ("Project &log", "Ctrl+L", lambda: self.help.show_log(self.project)),
                None,
                *((text, "", partial(self.set_dark, dark)) for text, dark in _COLOURS.items()),
                None,
                ("&Reset the dividers", "", self._reset_splitters),
            ],
            "&Help": [
                ("This &panel", "F1", self._show_panel_help),
                ("&Manual", "", self.help.show_page),
                None,
                *((f"Demo, {text}", "", partial(self.open_demo, name)) for name, text in DEMOS.items()),
                None,
                ("&About and citations", "", self.help.show_citations),
                ("&Error log", "", self.help.show_errors),
            ],
        }

    def _fill_recent(self, menu: QMenu) -> None:
        for path in recent_projects():
            menu.addAction(menu_text(str(path)), partial(self.open_project, path))

    def _fill_plots(self, menu: QMenu) -> None:
        from specstudio.gui.plots import Plot

        for plot in filter(Plot.isVisible, self.findChildren(Plot)):
            content = plot.figure.content
            title = content.title or f"{content.y.label} against {content.x.label}"
            plot.add_save_actions(menu.addMenu(menu_text(title)))

    def _show_panel_help(self) -> None:
        name = self.current_name()
        self.help.show_page(f"panel-{name.lower()}.md" if name in PANELS else "index.md")

    @property
    def project(self) -> Project:
        return self.workspace.project

    @property
    def panels(self) -> dict[str, Panel]:
        return self.pages.panels

    @property
    def messages(self) -> Messages:
        return self.pages.messages

    def show_error(self, error: BaseException) -> None:
        self.pages.show_failure(explain(error))

    def _offer_colours(self) -> None:
        self._dark, group = _KEPT_COLOURS.get(str(remembered.recall("colours"))), QActionGroup(self)
        for text, dark in _COLOURS.items():
            group.addAction(self.commands[text]).setCheckable(True)
            self.commands[text].setChecked(dark is self._dark)
        if self._dark is not None:
            self._restyle()

    def set_dark(self, dark: bool | None) -> None:
        self._dark = dark
        remembered.keep("colours", "system" if dark is None else "dark" if dark else "light")
        apply_style(dark)

    def _reset_splitters(self) -> None:
        remembered.forget(SPLITTERS)
        for splitter in self.findChildren(Splitter):
            splitter.reset()

    def _restyle(self) -> None:
        apply_style(self._dark)

    def _enter(self, project: Project) -> None:
        self.workspace = Workspace(project, self.jobs, self)
        self.workspace.edited.connect(self._show_project_state)
        self.workspace.files_wanted.connect(self.open_paths)
        self.workspace.demo_wanted.connect(self.open_demo)
        self._show_project_state()
        self.pages.enter(self.workspace)

    def _leave(self, *, for_good: bool = False) -> None:
        # A field acts on what was typed when it loses the focus, which must be while its project is open.
        if (focused := self.focusWidget()) is not None:
            focused.clearFocus()
        self.pages.job_messages.clear(*self.pages.job_messages.shown)
        self.jobs.stop_all(wait_for_all=for_good)
        self.workspace.blockSignals(True)
        close_project(self.project)

    def set_project(self, project: Project) -> None:
        self._leave()
        self.workspace.deleteLater()
        self._enter(project)
        self._remember()
        self.project_closed.emit()

    def _remember(self) -> None:
        if self.project.path is not None:
            remember_project(self.project.path)

    def _show_project_state(self) -> None:
        project = self.project
        name = project.path.stem if project.path and not is_unnamed(project.path) else "Unnamed project"
        self.setWindowTitle(f"{name} – specstudio")
        self.status.show_project(project)
        self._file_watcher.addPath(str(project.path))
        for verb, description in (("Undo", project.undo_description), ("Redo", project.redo_description)):
            self.commands[verb].setText(f"&{verb}: {menu_text(description)}" if description else f"&{verb}")
        self.commands["Redo"].setEnabled(project.redo_description is not None)
        self._allow_undo()

    def _allow_undo(self) -> None:
        self.commands["Undo"].setEnabled(self.project.undo_description is not None or self.jobs.is_editing)

    def _retrace(self, title: str, step: Callable[[Project], None]) -> None:
        """Undo or redo, after any edit that is still being worked out."""
        project = self.project
        if self.jobs.is_editing:
            failed = self.pages.show_failure
            self.jobs.start(
                object(), Job(title, lambda _: step(project), failed=failed, optional=False, is_edit=True)
            )
        else:
            step(project)

    def _run(
        self,
        key: Hashable,
        title: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object],
        ended: Callback = ignore,
    ) -> None:
        self.messages.clear("error")
        self.jobs.start((self, key), Job(title, work, done, failed=self.pages.show_failure, ended=ended))

    def _switch_to(self, title: str, make: Callable[[Progress], Project], files: Sequence[Path] = ()) -> None:
        unclaimed: list[Project] = []

        def let_go() -> None:
            """Of a project whose opening was cancelled, which would otherwise stay locked."""
            with suppress(IndexError):
                close_project(unclaimed.pop())

        def work(progress: Progress) -> None:
            unclaimed.append(make(progress))
            try:
                progress.report(1)
            except Cancelled:
                let_go()
                raise

        def done(_: None) -> None:
            guide = (project := unclaimed.pop()).get(GUIDE)
            first = next(iter(guide.hints if guide else PANELS))
            adding = [partial(self.open_paths, files)] if files else []
            self.set_project(project)
            self.pages.turn_to(first, *adding)

        # The second click of a double-click would find the project locked by the first.
        if files or self.jobs.title_of((self, "open")) != title:
            self._run("open", title, work, done, let_go)

    def new_project(self) -> None:
        self.set_project(new_unnamed_project())

    def open_project(self, path: Path, then_add: Sequence[Path] = ()) -> None:
        if path.resolve() != self.project.path:
            self._switch_to(f"Opening {path.name}", lambda _: _read_project(path), then_add)
        elif then_add:
            self.open_paths(then_add)
        elif self.current_name() == START:
            self.pages.turn_to("Data")

    def open_demo(self, name: str) -> None:
        self._switch_to(f"Making the demo: {DEMOS[name].partition(':')[0]}", partial(create_demo, name))

    def open_paths(self, paths: Sequence[Path], onto: str = "Data") -> None:
        """A project, spectra, or both. With none, ask for spectra."""
        if projects := [path for path in paths if path.suffix.lower() == PROJECT_SUFFIX]:
            self.open_project(projects[0], [path for path in paths if path not in projects])
        elif paths:
            self.pages.turn_to(onto, lambda: self.panel(onto).accept_files(paths))
        else:
            self.ask_for_spectra()

    def _take_drop(self, paths: Sequence[Path], task: str) -> None:
        if task:
            self.pages.begin_task(task)
        page = self.current_name() if self.current_name() in PANELS else "Data"
        if not (task and TASKS[task].takes_tables):
            self.open_paths(paths, page)
            return
        from specstudio.gui.dropping import sort_dropped

        def done(kinds: tuple[list[Path], list[Path]]) -> None:
            for files, onto in zip(kinds, (page, TASKS[task].home), strict=True):
                if files:
                    self.open_paths(files, onto)

        self._run(tuple(paths), "Looking at the files", partial(sort_dropped, paths), done)

    def ask_for_spectra(self) -> None:
        if paths := dialogs.ask_files(self, "Open spectra"):
            self.open_paths(paths)

    def ask_for_folder(self) -> None:
        if folder := dialogs.ask_folder(self, "Open a folder of spectra"):
            self.open_paths([folder])

    def ask_for_project(self) -> None:
        if path := dialogs.ask_file(self, "Open a project", _PROJECT_FORMAT):
            self.open_project(path)

    def ask_to_save_as(self) -> None:
        from specstudio.project.relinking import save_as

        project = self.project
        stem = str(project.path) if project.path and not is_unnamed(project.path) else "project"
        if path := dialogs.ask_save_path(self, "Save the project as", stem, _PROJECT_FORMAT):
            self._run(
                "save", f"Saving {path.name}", lambda _: save_as(project, path), lambda _: self._remember()
            )

    def focusNextPrevChild(self, forward: bool) -> bool:
        parts = self.rail, self.message_bar, self.pages.stack, *self.status.controls
        return pass_focus(*parts, forward=forward) or super().focusNextPrevChild(forward)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        under = self.childAt(event.position().toPoint())
        aimed = (name for name, target in self.start.targets.items() if target is under)
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self._dropped.emit(paths, next(aimed, ""))

    def closeEvent(self, event: QCloseEvent) -> None:
        titles = ", ".join(f"“{job.title}”" for job in self.jobs.in_order() if job.is_users)
        if titles and not dialogs.confirm(self, f"Quitting stops {titles}.", "Stop and quit"):
            event.ignore()
            return
        remembered.keep("geometry", self.saveGeometry())
        self.hide()
        self._file_watcher.blockSignals(True)
        self._leave(for_good=True)
