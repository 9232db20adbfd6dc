"""`specstudio psm fit`."""

from pathlib import Path
from typing import Any

import click

from specstudio.api.psm import fit_spectra
from specstudio.api.signatures import plain
from specstudio.cli.options import PATH, labels_option, options_of, output_option, spectra_argument
from specstudio.cli.printing import echo_batch
from specstudio.cli.progress_bar import progress_bar


@click.command("fit")
@click.argument("model", type=PATH)
@spectra_argument
@labels_option
@output_option("The table of results.")
@click.option("--also-model", type=PATH, multiple=True, help="Another model. Each star gets the best one.")
@click.option("--model-name", multiple=True, help="Which models, if MODEL is a project. [default: all]")
@click.option("--fix", multiple=True, metavar="NAME=VALUE", help="Fix a label, rv or broadening (km/s).")
@click.option("--bound", multiple=True, metavar="NAME=LOW:HIGH", help="Bound one. Either end may be empty.")
@click.option("--mask", multiple=True, metavar="LOW:HIGH", help="Observed wavelengths to leave out (Å).")
@click.option("--window", multiple=True, metavar="LOW:HIGH", help="Fit only these rest wavelengths (Å).")
@click.option("--window-file", type=PATH, help="A table of the starts and ends of such windows.")
@options_of(fit_spectra)
def command(
    model: Path, spectra: tuple[Path, ...], also_model: tuple[Path, ...], output: Path, **options: Any
) -> None:
    """Fit SPECTRA with MODEL. If a run is interrupted, the same command resumes it."""
    with progress_bar() as progress:
        table, _ = plain(fit_spectra)(
            [model, *also_model], spectra, output=output, processes=True, progress=progress, **options
        )
    echo_batch("Fitted", table, output)
