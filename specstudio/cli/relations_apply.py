"""`specstudio relations apply`."""

from pathlib import Path
from typing import Any

import click

from specstudio.api.signatures import plain
from specstudio.api.thermometer import apply_relations
from specstudio.cli.options import PATH, labels_option, options_of, output_option, spectra_argument
from specstudio.cli.printing import echo_batch
from specstudio.cli.progress_bar import progress_bar


@click.command()
@click.argument("relations")
@spectra_argument
@output_option("The table of results.")
@labels_option
@options_of(apply_relations)
@click.option("--templates", type=PATH, help="Spectra at rest, to measure velocities with.")
@click.option(
    "--relation-set",
    help="If RELATIONS is a project: the labels searched (by default Teff), or an imported table's name.",
)
def command(relations: str, spectra: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Measure Teff, log g and [Fe/H] with a table of relations.

    RELATIONS is a table, a project, or a built-in set: fgk, cepheid or athos2018.
    A table
    made elsewhere needs --set-resolution, at which its relations hold; --resolution is the spectra's own.

    SPECTRA is any mix of files, folders and stacks, or a project. Run an interrupted command again to
    resume it.
    """
    with progress_bar() as progress:
        table, _ = plain(apply_relations)(relations, spectra, output=output, progress=progress, **options)
    echo_batch("Measured", table, output)
