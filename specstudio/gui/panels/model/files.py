"""Files of models and of windows that are picked or dropped, in either panel."""

from collections.abc import Callable, Sequence
from pathlib import Path

from specstudio.engine.ranges import Intervals
from specstudio.gui import dialogs
from specstudio.gui.widgets.view import View
from specstudio.io.models import SUFFIXES, is_model_file
from specstudio.project.psm.fit_options import read_windows
from specstudio.project.psm.models import load_model

MODEL_FORMAT = {"Model": SUFFIXES}
_FEW_FILES = 20
"""Among more files than this, none is looked at as a model."""


def ask_for_models(view: View) -> list[Path]:
    return dialogs.ask_files(view, "Load models", MODEL_FORMAT)


def load_models(view: View, paths: Sequence[Path], loaded: Callable[[str], object]) -> None:
    """`loaded` gets the name of the last."""
    project = view.project
    if paths:
        view.run(
            f"load {paths[0]}",
            "Loading models",
            lambda _: [load_model(project, path) for path in paths][-1],
            loaded,
        )


def take_models(view: View, paths: Sequence[Path], loaded: Callable[[str], object]) -> list[Path]:
    """Load the models among dropped files, and return the others."""
    models = [path for path in paths if len(paths) <= _FEW_FILES and is_model_file(path)]
    load_models(view, models, loaded)
    return [path for path in paths if path not in models]


def ask_for_windows(view: View, title: str = "Open a table of windows") -> Intervals:
    path = dialogs.ask_file(view, title)
    return read_windows(path) if path else ()
