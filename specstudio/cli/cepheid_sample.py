"""`specstudio cepheid sample`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from specstudio.api.cepheids import solve_cepheids
from specstudio.api.signatures import plain
from specstudio.cli.options import PATH, options_of, output_option
from specstudio.cli.progress_bar import progress_bar


@click.command()
@click.argument("tables", nargs=-1, required=True, type=PATH)
@output_option("A row for each star.")
@click.option(
    "--where", default="", help="Only these stars: part of a name or flag, or such as 'period > 20'."
)
@options_of(solve_cepheids)
def command(tables: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Find every star's period, distance, radius and Teff.

    TABLES are series, folders of them, and lists of stars that give E(B-V); or a project.
    """
    with progress_bar() as progress:
        table, _ = plain(solve_cepheids)(tables, output=output, progress=progress, **options)
    periods, radii, distances = (
        np.isfinite(table[name]).sum() for name in ("period", "radius_rsun", "distance_pc")
    )
    click.echo(
        f"Of {len(table):,} stars, {periods:,} have a period, {radii:,} a radius and "
        f"{distances:,} a distance. Wrote {output}."
    )
