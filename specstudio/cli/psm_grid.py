"""`specstudio psm grid`."""

from pathlib import Path
from typing import Any

import click

from specstudio.api.signatures import plain
from specstudio.api.synthesis import import_grid
from specstudio.cli.options import PATH, options_of
from specstudio.cli.progress_bar import progress_bar


@click.command("grid")
@click.argument("paths", nargs=-1, required=True, type=PATH)
@click.option(
    "--range", "--ranges", "ranges", multiple=True, metavar="LOW:HIGH", help="The wavelengths to keep, in Å."
)
@click.option(
    "--where", default="", help="Comparisons that pick spectra, such as: teff < 6500 and alpha == 0"
)
@click.option("-o", "--output", type=PATH, required=True, help="The stack's FITS file.")
@options_of(import_grid)
def command(paths: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Crop and degrade a grid, and write it as a stack. PATHS are files or folders of spectra with labels in
    their headers or names, as PHOENIX has, or one file of FERRE or The Payne."""
    with progress_bar() as progress:
        _, meta = plain(import_grid)(paths, output=output, progress=progress, **options)
    click.echo(f"{meta['summary']} Wrote {output}.")
