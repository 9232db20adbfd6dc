"""`specstudio cepheid irsb`."""

from numbers import Real
from pathlib import Path
from typing import Any

import click

from specstudio.api.cepheids import solve_irsb
from specstudio.api.signatures import plain
from specstudio.cli.options import PATH, json_option, options_of, output_option
from specstudio.cli.printing import echo_json
from specstudio.engine.cepheids.irsb_result import budget_table, describe_irsb
from specstudio.project.cepheids.evidence import describe_comparison


@click.command()
@click.argument("series", nargs=-1, required=True, type=PATH)
@output_option("Teff, log g, radius and angular diameter against phase.", required=False)
@json_option
@click.option("--star", help="Which star, where the input holds several.")
@options_of(solve_irsb, without=("ra", "dec"))
def command(series: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Find distance, radius and Teff from SERIES: tables of velocities, V and K, or a project.

    --ebv is needed, unless a project gives it. The period is found if it is not given, and checked if it is.
    """
    meta = plain(solve_irsb)(series, **options).meta
    summary = {name: float(value) for name, value in meta.items() if isinstance(value, Real)}
    if as_json:
        echo_json(summary | {name: meta[name] for name in ("flags", "comparisons")})
        return
    budget = budget_table(summary)
    terms = (
        "{term:<9}{distance:8.1f}%{radius:7.1f}%{teff:6.0f} K".format(**budget.row(i))
        for i in range(len(budget))
    )
    lines = [describe_irsb(summary), "", "Errors    Distance  Radius    Teff", *terms]
    click.echo("\n".join([*lines, *map(describe_comparison, meta["comparisons"])]))
