"""`specstudio cepheid rephase`."""

from pathlib import Path
from typing import Any

import click

from specstudio.api.cepheids import rephase
from specstudio.api.signatures import plain
from specstudio.cli.options import PATH, options_of, output_option


@click.command()
@click.argument("tables", nargs=-1, required=True, type=PATH, metavar="SERIES... VELOCITIES")
@output_option("Each spectrum's phase, shift and labels.")
@click.option("--star", help="Which star, where the input holds several.")
@click.option("--teff-curve", type=PATH, help="Your own table of Teff against phase, in place of IRSB.")
@options_of(rephase, without=("ra", "dec"))
def command(tables: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Shift each season of VELOCITIES onto the velocity curve of SERIES.

    With --ebv or --teff-curve, the spectra get Teff labels too. A project, given alone, yields its labels
    as they were decided in the window.
    """
    series, velocities = (tables[:-1], tables[-1]) if tables[1:] else (tables, None)
    table, _ = plain(rephase)(series, velocities, output=output, **options)
    click.echo(f"Wrote the phases of {len(table):,} spectra to {output}.")
