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
@click.option("--model-name", multiple=True, help="Which models of a project. [default: its Fit panel's]")
@click.option("--fix", multiple=True, metavar="NAME=VALUE", help="Fix a parameter. VALUE may be a column.")
@click.option("--prior", multiple=True, metavar="NAME=VALUE+-SIGMA", help="A Gaussian; each may be a column.")
@click.option("--bound", multiple=True, metavar="NAME=LOW:HIGH", help="Bound one. Either end may be empty.")
@click.option("--mask", multiple=True, metavar="LOW:HIGH", help="Observed wavelengths to leave out (Å).")
@click.option("--window", multiple=True, metavar="LOW:HIGH", help="Fit only these rest wavelengths (Å).")
@click.option("--window-file", type=PATH, help="A table of the starts and ends of such windows.")
@click.option("--rest-mask", multiple=True, metavar="LOW:HIGH", help="Rest wavelengths to leave out (Å).")
@click.option("--mask-file", type=PATH, help="A table of the starts and ends of such masks.")
@click.option(
    "--label-window", multiple=True, metavar="LABEL=LOW:HIGH", help="Fit a label again, alone, in these."
)
@click.option("--label-window-file", type=PATH, help="A table of such windows: label, start and end.")
@click.option("--save-fits", type=PATH, help="A folder for best-fit spectra, residuals and covariances.")
@options_of(fit_spectra)
def command(
    model: Path, spectra: tuple[Path, ...], also_model: tuple[Path, ...], output: Path, **options: Any
) -> None:
    """Fit SPECTRA with MODEL. If a run is interrupted, the same command resumes it."""
    with progress_bar() as progress:
        table, _ = plain(fit_spectra)(
            [model, *also_model], spectra, output=output, progress=progress, **options
        )
    echo_batch("Fitted", table, output)
