"""`specstudio columns`."""

from pathlib import Path
from typing import Any

import click

from specstudio.api.columns import export_columns
from specstudio.api.signatures import plain
from specstudio.cli.options import PATH, options_of, output_option


@click.command()
@click.argument("project", type=PATH)
@output_option("The table to write.")
@click.option("--mean-by", default="", metavar="COLUMN", help="Write means by star, night or another column.")
@options_of(export_columns)
def command(project: Path, output: Path, **options: Any) -> None:
    """Write the spectra of a project with their labels and results. --where may name results."""
    table, _ = plain(export_columns)(project, output=output, **options)
    click.echo(f"Wrote {len(table):,} rows to {output}.")
