"""`specstudio cepheid irsb`."""

from numbers import Real
from pathlib import Path
from typing import Any

import click

from specstudio.api.cepheids import solve_irsb
from specstudio.api.signatures import plain
from specstudio.cli.options import PATH, json_option, options_of, output_option
from specstudio.cli.printing import echo_json
from specstudio.engine.cepheids.irsb import describe_irsb


@click.command()
@click.argument("series", nargs=-1, required=True, type=PATH)
@output_option("Teff, log g, radius and angular diameter against phase.", required=False)
@json_option
@click.option("--star", help="Which star, where the input holds several.")
@options_of(solve_irsb, without=("ra", "dec"))
def command(series: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Find distance, radius and Teff from SERIES: tables of velocities, V and K, or a project.

    --period and --ebv are needed, unless a project gives them.
    """
    meta = plain(solve_irsb)(series, **options).meta
    summary = {name: float(value) for name, value in meta.items() if isinstance(value, Real)}
    if as_json:
        echo_json(summary)
    else:
        click.echo(describe_irsb(summary))
