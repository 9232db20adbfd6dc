"""`specstudio psm build`."""

from pathlib import Path
from typing import Any

import click

from specstudio.api.psm import build_model
from specstudio.cli.options import PATH, labels_option, options_of, spectra_argument
from specstudio.cli.progress_bar import progress_bar
from specstudio.engine.psm.trial_table import trial_summary


@click.command("build")
@spectra_argument
@labels_option
@click.option("-o", "--output", type=PATH, required=True, help="The model's FITS file.")
@click.option(
    "--label-window", multiple=True, metavar="LABEL=LOW:HIGH", help="Where alone a label changes the flux."
)
@click.option("--label-window-file", type=PATH, help="A table of such windows: label, start and end.")
@click.option("--star-table", type=PATH, help="A table of observed stars' labels, fitted while held out.")
@options_of(build_model)
def command(spectra: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Build a polynomial spectral model from labelled SPECTRA: files, folders, stacks or a project."""
    with progress_bar() as progress:
        model = build_model(spectra, output=output, progress=progress, **options)
    click.echo(f"{model}.\nLabels: {', '.join(model.labels)}.")
    if summary := trial_summary(model):
        click.echo(summary)
    click.echo(f"Mean flux error on held-out stars: {model.error.mean_abs:.2e}. Wrote {output}.")
