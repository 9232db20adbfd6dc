"""`specstudio info`."""

from pathlib import Path
from typing import Any

import click

from specstudio.cli.options import json_option, options_of, spectra_argument
from specstudio.cli.printing import echo_json
from specstudio.engine.errors import InputError, note
from specstudio.io.source import UnreadableFile
from specstudio.io.spectra import ReadOptions, SpectrumFile, open_spectra, search_paths
from specstudio.io.spectra.columns import listed
from specstudio.io.spectra.description import describe_file

_FIELDS = (
    "format",
    "object",
    "n_pixels",
    "wave_min",
    "wave_max",
    "medium",
    "frame",
    "mjd",
    "resolving_power",
    "has_errors",
)


@click.command()
@spectra_argument
@json_option
@options_of(ReadOptions)
def command(spectra: tuple[Path, ...], as_json: bool, **settings: Any) -> None:
    """Say what is understood of files of spectra, and what is assumed.

    SPECTRA is any mix of files, folders and stacks. The options correct how they are read, here as in
    every command that reads spectra. Pixels and wavelengths (Angstrom) are as stored, over all orders.
    """
    options, (paths, skipped) = ReadOptions(**settings), search_paths(spectra)
    if skipped:
        names = listed([path.name for path in skipped])
        note(f"{len(skipped):,} other files in the folders do not look like spectra: {names}.")
    if not paths:
        raise InputError("No files that look like spectra were found there.")
    rows: list[dict[str, Any]] = []
    for path in paths:
        try:
            file = open_spectra(path, options)
        except UnreadableFile as error:
            if len(paths) == 1:
                raise
            note(str(error), skipped=True)
            rows.append({"file": str(path), **dict.fromkeys(_FIELDS), "error": error.reason})
            continue
        if as_json:
            rows += _rows(file)
        else:
            click.echo(_text(file))
    if as_json:
        echo_json(rows)


def _rows(file: SpectrumFile) -> list[dict[str, Any]]:
    columns = {name: column.tolist() for name, column in file.summary.columns.items()}
    return [
        {
            "file": str(file.path),
            **{name: None if value == "" else value for name, value in zip(columns, values, strict=True)},
            "assumptions": file.assumptions,
            "unused": file.unused,
            "doubts": list(map(str, file.doubts)),
        }
        for values in zip(*columns.values(), strict=True)
    ]


def _text(file: SpectrumFile) -> str:
    facts = [*describe_file(file).items(), *(("Assumed", note) for note in file.assumptions)]
    facts += [("In doubt", f"{doubt.meaning} Give --{doubt.replace('_', '-')}.") for doubt in file.doubts]
    lines = [str(file.path), *(f"  {label:<12} {text}" for label, text in facts)]
    # A header must not be able to send control codes to the terminal.
    return "".join("".join(sign for sign in line if sign.isprintable()) + "\n" for line in lines)
