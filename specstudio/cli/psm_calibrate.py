"""`specstudio psm calibrate`."""

from pathlib import Path
from typing import Any

import click

from specstudio.api.psm import calibrate_model
from specstudio.cli.options import PATH, labels_option, options_of, spectra_argument
from specstudio.cli.progress_bar import progress_bar
from specstudio.engine.psm.trial_table import trial_summary


@click.command("calibrate")
@click.argument("model", type=PATH)
@spectra_argument
@labels_option
@click.option("-o", "--output", type=PATH, required=True, help="The calibrated model's FITS file.")
@click.option("--model-name", help="Which model, if MODEL is a project.")
@click.option("--mask", multiple=True, metavar="LOW:HIGH", help="Observed wavelengths to leave out (Å).")
@click.option("--window", multiple=True, metavar="LOW:HIGH", help="Keep only these rest wavelengths (Å).")
@click.option("--star-table", type=PATH, help="A table of each star's labels: known, before and after.")
@options_of(calibrate_model)
def command(model: Path, spectra: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Calibrate MODEL on observed SPECTRA of stars of which some or all labels are known."""
    with progress_bar() as progress:
        calibrated = calibrate_model(model, spectra, output=output, progress=progress, **options)
    click.echo("\n".join(filter(None, (f"{calibrated}.", trial_summary(calibrated), f"Wrote {output}."))))
