"""A table on its way out through astropy, and notes on whatever the format cannot hold."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from specstudio.engine.table import DataTable, is_text
from specstudio.io.quantities import parse_unit
from specstudio.io.tables.raw import NOTES_VERSION, escape


def is_printable_ascii(text: str) -> bool:
    return text.isascii() and text.isprintable()


def for_format(
    table: DataTable, style: str, descriptions: Mapping[str, str], allows: Callable[[str], bool]
) -> tuple[Any, dict[str, Any]]:
    """An astropy table that a format can hold, and the notes with which it reads back as it was.

    `style` is astropy's name for the format's units. Text that it never `allows` gets backslash escapes.
    """
    from astropy.table import Column, Table

    columns, notes = [], dict[str, Any](units={}, escaped=[])
    for name, values in table.columns.items():
        unit = _unit_in(style, table.units.get(name, ""))
        if table.units.get(name, "") != str(unit or ""):
            notes["units"][name] = table.units[name]
        description = " ".join(descriptions.get(name, "").split())
        if not allows(description):
            description = escape(description.replace("Å", "Angstrom"))
        cells = values.tolist() if is_text(values) else []
        if not allows("".join([name, *cells])):
            name, values = escape(name), np.array(list(map(escape, cells))) if cells else values
            notes["escaped"].append(name)
        columns.append(Column(values, name, unit=unit, description=description or None))
    return Table(columns, copy=False), notes


def _unit_in(style: str, text: str) -> Any:
    """None if the format has no such unit."""
    unit = parse_unit(text) if text else None
    if unit is not None and style == "vounit" and unit == "Angstrom":
        return parse_unit("0.1 nm")  # The standard deprecates the name.
    with suppress(ValueError):
        return unit if unit is not None and unit.to_string(style) else None
    return None


def notes_text(**parts: Any) -> str:
    """As ASCII JSON, or "" if there is nothing to note."""
    parts = {key: part for key, part in parts.items() if part}
    return json.dumps({"version": NOTES_VERSION, **parts}, separators=(",", ":")) if parts else ""


def in_pieces(text: str, size: int) -> list[str]:
    """Between bars, which keep a piece's outer spaces."""
    return [f"|{text[start : start + size]}|" for start in range(0, len(text), size)]
