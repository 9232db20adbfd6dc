"""Loading the files that are dropped on a panel: the spectra at once, and any tables by the panel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from specstudio.engine.arrays import Ints
from specstudio.engine.progress import Progress
from specstudio.gui.widgets.view import View
from specstudio.project.catalogue import catalogue
from specstudio.project.joining import is_label_table
from specstudio.project.loading import LoadReport, load_files

_FEW_FILES = 6
"""Among more files than this, none is looked at as a table."""


@dataclass(frozen=True, eq=False)
class Dropped:
    report: LoadReport | None
    """None if there were only tables."""
    new_ids: Ints
    tables: list[Path]

    def tell_of_failures(self, view: View) -> None:
        failed = self.report is not None and self.report.needs_attention
        view.messages.warning(
            "load", str(self.report) if failed else "", ("Show", view.workspace.readings_wanted.emit)
        )


def sort_dropped(paths: Sequence[Path], progress: Progress) -> tuple[list[Path], list[Path]]:
    """(Spectra, tables). A folder is judged by its first few files."""
    from specstudio.project.cepheids.importing import table_files

    tables = []
    for number, path in enumerate(paths):
        progress.report(number / len(paths))
        if (files := table_files([path])) and all(map(is_label_table, files[:_FEW_FILES])):
            tables.append(path)
    return [path for path in paths if path not in tables], tables


def load_dropped(
    view: View, paths: Sequence[Path], is_table: Callable[[Path], bool], done: Callable[[Dropped], object]
) -> None:
    project = view.project

    def work(progress: Progress) -> Dropped:
        tables = [path for path in paths if len(paths) <= _FEW_FILES and is_table(path)]
        spectra, before = [path for path in paths if path not in tables], len(catalogue(project))
        report = load_files(project, spectra, progress=progress) if spectra else None
        return Dropped(report, catalogue(project)["id"][before:], tables)

    # Named by its files, so that a second drop does not cancel the first.
    view.run(f"load {hash(tuple(paths))}", "Loading spectra", work, done)
