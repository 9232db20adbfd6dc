"""`specstudio relations apply`."""

from pathlib import Path
from typing import Any

import click

from specstudio.api.outputs import plain
from specstudio.api.thermometer import apply_relations
from specstudio.cli.options import PATH, output_option, settings_options, spectra_argument
from specstudio.cli.printing import echo_batch
from specstudio.cli.progress_bar import progress_bar
from specstudio.engine.ratios.measure import ThermometerSettings
from specstudio.io.relations import ColumnMapping
from specstudio.io.spectra import ReadOptions
from specstudio.project.batch import BatchSettings
from specstudio.project.catalogue import Selection


@click.command()
@click.argument("relations")
@spectra_argument
@output_option("The table of results.")
@settings_options(ThermometerSettings, ReadOptions, BatchSettings, ColumnMapping, Selection)
@click.option("--templates", type=PATH, help="Spectra at rest, to measure velocities with.")
@click.option(
    "--relation-set",
    default="teff",
    show_default=True,
    help="If RELATIONS is a project: the label searched, or the name of an imported table.",
)
def command(relations: str, spectra: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Measure temperatures with a table of relations.

    RELATIONS is a table, a project, or a built-in set: fgk or athos2018. A table made
    elsewhere needs --set-resolution, at which its relations hold; --resolution is the spectra's own.

    SPECTRA is any mix of files, folders and stacks, or a project. Run an interrupted command again to
    resume it.
    """
    with progress_bar() as progress:
        table, _ = plain(apply_relations)(
            relations, spectra, output=output, processes=True, progress=progress, **options
        )
    echo_batch("Measured", table, output)
