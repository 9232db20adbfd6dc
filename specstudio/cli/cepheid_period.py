"""`specstudio cepheid period`."""

from pathlib import Path
from typing import Any

import click

from specstudio.api.cepheids import find_period
from specstudio.api.signatures import plain
from specstudio.cli.options import PATH, json_option, output_option
from specstudio.cli.printing import echo_json


@click.command()
@click.argument("series", nargs=-1, required=True, type=PATH)
@output_option("The highest peaks of the periodogram.", required=False)
@json_option
@click.option("--star", help="Which star, where the input holds several.")
def command(series: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Find the period of SERIES: tables of velocities, V and K, or a project.

    For many stars at once, use `specstudio cepheid sample`.
    """
    meta = plain(find_period)(series, **options).meta
    if as_json:
        echo_json({name: meta[name] for name in ("period", "e_period", "epoch", "flags")})
    else:
        click.echo("Period {period:.6f} ± {e_period:.6f} d\nEpoch MJD {epoch:.3f}".format(**meta))
