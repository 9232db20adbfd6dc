"""Telling the user of raw files that have moved or changed, with the way to mend each."""

from pathlib import Path

from specstudio.gui import dialogs
from specstudio.gui.widgets.view import View
from specstudio.project.loading import LoadReport
from specstudio.project.relinking import lost_files, relink, reload_changed
from specstudio.project.sources import Whereabouts


def _counted(files: dict[str, Path]) -> str:
    first, *others = files.values()
    return f"{first.name} and {len(others):,} more files have" if others else f"{first.name} has"


def check_files(view: View) -> None:
    project, messages = view.project, view.messages

    def ask_to_relink() -> None:
        if folder := dialogs.ask_folder(view, "The folder that holds the files now"):
            view.run(
                "relink",
                "Looking for the files",
                lambda progress: relink(project, folder, progress),
                lambda count: messages.info("relink", f"Found {count:,} of the files in {folder}."),
            )

    def reload() -> None:
        def tell(report: LoadReport) -> None:
            messages.warning("load", str(report) if report.needs_attention or report.n_spectra else "")

        view.run(
            "relink", "Reading the changed files", lambda progress: reload_changed(project, progress), tell
        )

    def done(states: dict[Whereabouts, dict[str, Path]]) -> None:
        messages.clear("missing", "changed")
        if missing := states[Whereabouts.MISSING]:
            text = f"{_counted(missing)} been moved or deleted. Stored results are still here."
            messages.warning("missing", text, ("Relink…", ask_to_relink))
        if changed := states[Whereabouts.CHANGED]:
            text = f"{_counted(changed)} changed since loading. Reload, or relink to a copy of the original."
            messages.warning("changed", text, ("Reload", reload), ("Relink…", ask_to_relink))

    view.run(
        "check", "Checking the raw files", lambda progress: lost_files(project, progress), done, asked=False
    )
