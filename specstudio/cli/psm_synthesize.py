"""`specstudio psm synthesize`."""

from pathlib import Path
from typing import Any

import click

from specstudio.api.signatures import plain
from specstudio.api.synthesis import synthesize_spectra
from specstudio.cli.options import PATH, options_of
from specstudio.cli.progress_bar import progress_bar


@click.command("synthesize")
@click.argument("points", type=PATH, required=False)
@click.option(
    "--range",
    "--ranges",
    "ranges",
    multiple=True,
    required=True,
    metavar="LOW:HIGH",
    help="In Å. May be repeated.",
)
@click.argument("more_ranges", nargs=-1, metavar="")
@click.option("--label-names", default="", help="The columns to use. [default: all that look like labels]")
@click.option(
    "--label-ranges", default="", help="Choose the points within these, such as teff=5200:6200,feh=-0.5:0.3."
)
@click.option("--choose", is_flag=True, help="Compute only the --most-points most useful rows of POINTS.")
@click.option("-o", "--output", type=PATH, required=True, help="The stack's FITS file.")
@options_of(synthesize_spectra)
def command(
    points: Path | None, ranges: tuple[str, ...], more_ranges: tuple[str, ...], output: Path, **options: Any
) -> None:
    """Compute a spectrum for each row of the table POINTS. Run it again to resume, or to add points."""
    with progress_bar() as progress:
        _, meta = plain(synthesize_spectra)(
            points, ranges=ranges + more_ranges, output=output, progress=progress, **options
        )
    click.echo(f"{meta['summary']} Wrote {output}.")
