"""`specstudio relations search`"""

from pathlib import Path
from typing import Any

import click

from specstudio.api.relations import search_relations
from specstudio.api.signatures import plain
from specstudio.cli.options import labels_option, options_of, output_option, spectra_argument
from specstudio.cli.progress_bar import progress_bar
from specstudio.io.relations.foreign import ColumnMapping
from specstudio.io.relations.native import relations_from_table
from specstudio.project.relations.exporting import describe


@click.command()
@spectra_argument
@labels_option
@output_option("The table of relations.")
@options_of(search_relations)
def command(spectra: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Search labelled spectra for independent flux ratios that predict Teff, or other labels.

    --target teff,logg,feh chooses ratios for all three, with looser cuts, to be fitted together.
    --resolution and --fwhm say what the spectra have; files that state something finer are degraded to it.
    With a --train option, which says what they are degraded to, these two correct every file.
    Given a project, its spectra, labels and verdicts are used.
    """
    with progress_bar() as progress:
        table, meta = plain(search_relations)(spectra, output=output, progress=progress, **options)
    relations = relations_from_table(table, dict(meta), ColumnMapping(), output.name)
    for step, count in meta["funnel"].items():
        click.echo(f"{count:>10,}  {step}")
    click.echo(f"Wrote {output}: {describe(relations)}")
