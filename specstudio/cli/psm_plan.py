"""`specstudio psm plan`."""

from pathlib import Path
from typing import Any

import click

from specstudio.api.psm import plan_models
from specstudio.api.signatures import plain
from specstudio.cli.options import PATH, options_of, output_option
from specstudio.cli.progress_bar import progress_bar
from specstudio.engine.psm.plan import MAX_POINTS, PlanSettings


@click.command("plan")
@click.option("--labels", type=PATH, help="A catalogue of labels to choose points from.")
@click.option(
    "--ranges", multiple=True, metavar="LABEL=LOW:HIGH,...", help="Ranges, alone or added to a catalogue."
)
@click.option("--where", default="", help="Comparisons that narrow the catalogue, such as: fe_h > -1")
@click.option("--model", type=PATH, help="Propose the next points for this model, or for a project's.")
@click.option("--model-name", help="Which of a project's models.")
@click.option(
    "-n",
    "--count",
    type=click.IntRange(1, MAX_POINTS),
    default=PlanSettings.count,
    show_default=True,
    help="How many points.",
)
@options_of(plan_models)
@output_option("The table of points.")
def command(output: Path, **options: Any) -> None:
    """Choose the label points at which to run a synthesis code, the most useful first."""
    with progress_bar() as progress:
        points, _ = plain(plan_models)(output=output, progress=progress, **options)
    click.echo(f"Wrote {len(points):,} points to {output}, with the columns {', '.join(points.columns)}.")
