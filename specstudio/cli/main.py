"""The `specstudio` command. Each command's module is imported only when it is run, so --help is instant."""

import sys
import warnings
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from typing import Any

import click

from specstudio import __version__
from specstudio.engine.errors import InputError, InputNote, SkippedInput

_COMMANDS = {
    "demo": "Open the window on a demo.",
    "info": "Say what is understood of files of spectra.",
    "columns": "Write a project's labels and results as one table.",
    "psm": "Plan, build, validate and fit polynomial spectral models.",
    "psm plan": "Choose the label points at which to compute models.",
    "psm synthesize": "Compute spectra at label points.",
    "psm grid": "Bring in a grid of spectra that was computed elsewhere.",
    "psm build": "Build a model from labelled spectra.",
    "psm validate": "Measure a model's error on test spectra.",
    "psm calibrate": "Calibrate a model on stars whose labels are known.",
    "psm fit": "Fit the labels of spectra.",
    "cepheid": "Velocities, IRSB temperatures and rephasing.",
    "cepheid period": "Find a Cepheid's period from its series.",
    "cepheid sample": "Solve many Cepheids into one table.",
    "cepheid velocity": "Measure barycentric velocities by cross-correlation.",
    "cepheid irsb": "Find distance, radius and Teff from velocities, V and K.",
    "cepheid rephase": "Shift spectra onto the reference velocity curve.",
    "relations": "Find flux-ratio relations, and apply them.",
    "relations search": "Search labelled spectra for relations.",
    "relations apply": "Measure temperatures with a table of relations.",
}


def _below(group: str) -> dict[str, str]:
    return {path.rpartition(" ")[2]: path for path in _COMMANDS if path.rpartition(" ")[0] == group}


class _LazyGroup(click.Group):
    """The command "psm fit" is `command` in the module `psm_fit`."""

    def __init__(self, *arguments: Any, path: str = "", **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._paths = _below(path)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._paths)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        path = self._paths.get(cmd_name)
        if path is None:
            return None
        if _below(path):
            return _LazyGroup(cmd_name, path=path, help=_COMMANDS[path])
        return import_module(f"specstudio.cli.{path.replace(' ', '_')}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, _COMMANDS[path]) for name, path in self._paths.items()])


class _Root(_LazyGroup):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in self._paths:
            return super().resolve_command(ctx, args)
        if not Path(args[0]).exists():
            raise InputError(
                f"'{args[0]}' is neither a command nor a file. The commands: {', '.join(self._paths)}."
            )
        return "", _open, args

    def invoke(self, ctx: click.Context) -> None:
        """Exit 2 for bad input, 1 if the work went on without some of the input, and 130 on Ctrl+C."""
        skipped = False
        if isinstance(sys.stdout, TextIOWrapper):
            # A pipe on Windows has no Greek letters.
            sys.stdout.reconfigure(errors="backslashreplace")

        def show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
            nonlocal skipped
            skipped |= issubclass(category, SkippedInput)
            click.echo(f"{'Note' if issubclass(category, InputNote) else 'Warning'}: {message}", err=True)

        with warnings.catch_warnings():
            warnings.simplefilter("always", InputNote)
            warnings.showwarning = show
            try:
                super().invoke(ctx)
            except (InputError, MemoryError) as error:
                click.echo(f"Error: {str(error) or 'There is not enough memory for this.'}", err=True)
                ctx.exit(2)
            except KeyboardInterrupt:
                click.echo("\nInterrupted.", err=True)
                ctx.exit(130)
        ctx.exit(1 if skipped else 0)


def open_window(paths: tuple[Path, ...] = (), demo: str | None = None) -> None:
    from specstudio.gui.system_libraries import check_system

    check_system()
    from specstudio.gui.application import run

    sys.exit(run(paths, demo))


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
def _open(paths: tuple[Path, ...]) -> None:
    open_window(paths)


@click.group(
    "specstudio",
    cls=_Root,
    invoke_without_command=True,
    subcommand_metavar="[PROJECT | FILE... | COMMAND]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__)
@click.pass_context
def main(context: click.Context) -> None:
    """Spectral models and flux-ratio thermometers for stars.

    With no command, open the window, on a project or on files of spectra. Commands need no display.
    """
    if context.invoked_subcommand is None:
        open_window()
