"""`specstudio cepheid velocity`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from specstudio.api.signatures import plain
from specstudio.api.velocities import measure_velocities
from specstudio.cli.options import PATH, labels_option, options_of, output_option, spectra_argument
from specstudio.cli.progress_bar import progress_bar


@click.command()
@spectra_argument
@output_option("The table of velocities.")
@labels_option
@click.option(
    "--templates", type=PATH, help="A file of your own templates, at rest, in place of the paper's."
)
@options_of(measure_velocities)
def command(spectra: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Measure the barycentric velocities of SPECTRA (files, folders or a project) by cross-correlation."""
    with progress_bar() as progress:
        table, _ = plain(measure_velocities)(spectra, output=output, progress=progress, **options)
    click.echo(f"Wrote {np.isfinite(table['rv']).sum():,} velocities to {output}.")
