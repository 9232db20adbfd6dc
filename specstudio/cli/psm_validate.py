"""`specstudio psm validate`."""

from pathlib import Path
from typing import Any

import click

from specstudio.api.psm import validate_model
from specstudio.cli.options import (
    PATH,
    json_option,
    labels_option,
    options_of,
    output_option,
    spectra_argument,
)
from specstudio.cli.printing import echo_json
from specstudio.cli.progress_bar import progress_bar


@click.command("validate")
@click.argument("model", type=PATH)
@spectra_argument
@labels_option
@json_option
@click.option("--model-name", help="Which model, if MODEL is a project.")
@click.option("--unseen", is_flag=True, help="Leave out the stars that the model was built from.")
@output_option("A table of each label's rms.", required=False)
@options_of(validate_model)
def command(model: Path, spectra: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Measure the flux error of MODEL on labelled SPECTRA, and how well it recovers their labels."""
    with progress_bar() as progress:
        found = validate_model(model, spectra, progress=progress, **options)
    if as_json:
        echo_json(found)
        return
    click.echo(
        f"Absolute flux error over {found['n_spectra']:,} spectra: mean {found['mean_abs_error']:.2e}, "
        f"median {found['median_abs_error']:.2e}. The model's own estimate of the mean: "
        f"{found['estimated_mean_abs_error']:.2e}.\nRms error of the recovered labels:"
    )
    for name, rms in found["label_rms"].items():
        click.echo(f"  {name:12} {rms:.3g}")
