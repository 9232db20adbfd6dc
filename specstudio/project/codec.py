"""Values as JSON text, with their arrays set aside under a digest of their contents."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from cattrs import Converter

from specstudio.engine.arrays import Column
from specstudio.engine.settings import Settings
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Site, Spectrum, SpectrumInfo, SpectrumStack
from specstudio.engine.table import DataTable

T = TypeVar("T")

_ARRAY_KEY = "$array"
ARRAY_REFERENCE = r'\{"\$array": "([0-9a-f]+)"\}'
"""Finds the digests in an encoded record."""

_converter = Converter()
_converter.register_structure_hook_func(
    lambda hint: (get_origin(hint) or hint) is np.ndarray, lambda array, _: array
)
_explicit: set[type] = set()


def stored_as(kind: type[T], to_record: Callable[[T], Any], from_record: Callable[[Any], T]) -> None:
    """Give a class of the engine a stored form of its own: dicts, lists, text, numbers and arrays.

    That form is part of the file format, and the class is not. Call this beside the shelf that needs it.
    """
    _explicit.add(kind)
    _converter.register_unstructure_hook(kind, lambda value: plain(to_record(value)))
    _converter.register_structure_hook(kind, lambda record, _: from_record(record))


def stored_fields(kind: type[T], names: str) -> None:
    """A stored form that is, for now, just these fields."""
    hints = {name: get_type_hints(kind)[name] for name in names.split()}
    stored_as(
        kind,
        lambda value: {name: getattr(value, name) for name in hints},
        lambda record: kind(**{name: typed(record[name], hints[name]) for name in hints if name in record}),
    )


def plain(value: object) -> Any:
    """A value as dicts, lists, text, numbers and arrays."""
    return _converter.unstructure(value)


def typed(record: Any, kind: type[T]) -> T:
    """The reverse. A field that the record lacks takes its default, and one too many is ignored."""
    return _converter.structure(record, kind)


stored_fields(DataTable, "columns units")
stored_fields(Resolution, "power fwhm table")
stored_fields(Site, "longitude latitude height")
stored_fields(
    SpectrumInfo,
    "name object instrument medium frame resolution normalised mjd ra dec site berv medium_in_doubt",
)
stored_fields(Spectrum, "wave flux error info")
stored_fields(SpectrumStack, "wave flux error info")


def classes_in(hint: Any) -> Iterator[type]:
    """The dataclasses and enums that are stored field by field, or member by member, in such a value."""
    if isinstance(hint, type) and (is_dataclass(hint) or issubclass(hint, Enum)):
        if hint in _explicit:
            return
        yield hint
        parts = get_type_hints(hint).values() if is_dataclass(hint) else ()
    else:
        parts = get_args(hint)
    for part in parts:
        yield from classes_in(part)


def layout_of(kind: type) -> list[Any]:
    """Changes whenever a stored value of this kind might no longer be read right."""
    return [
        [(field.name, str(field.type)) for field in fields(each)] if is_dataclass(each) else list(each)  # type: ignore[call-overload]
        for each in classes_in(kind)
    ]


def array_digest(array: Column) -> str:
    digest = hashlib.sha256(f"{array.dtype.str}{array.shape}".encode())
    digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()[:32]


def encode(value: object, converter: Converter = _converter) -> tuple[str, dict[str, Column]]:
    """The JSON text of a value, and the arrays that the text refers to."""
    arrays: dict[str, Column] = {}

    def set_aside(item: object) -> object:
        if isinstance(item, np.generic):
            return item.item()
        if not isinstance(item, np.ndarray):
            raise TypeError(f"a project cannot store {type(item).__name__}")
        digest = array_digest(item)
        arrays[digest] = item
        return {_ARRAY_KEY: digest}

    return json.dumps(converter.unstructure(value), default=set_aside), arrays


def decode(text: str, load_array: Callable[[str], Column]) -> Any:
    """The plain value that `encode` gave this text for."""

    def with_array(item: dict[str, Any]) -> Any:
        return load_array(item[_ARRAY_KEY]) if item.keys() == {_ARRAY_KEY} else item

    return json.loads(text, object_hook=with_array)


_for_fingerprints = Converter()
_for_fingerprints.register_unstructure_hook_func(
    lambda hint: isinstance(hint, type) and issubclass(hint, Settings),
    # Without the defaults, a setting that a later release adds makes no result stale.
    lambda settings: {
        field.name: _for_fingerprints.unstructure(getattr(settings, field.name))
        for field in sorted(fields(settings), key=lambda field: field.name)
        if getattr(settings, field.name) != field.default
    },
)
_for_fingerprints.register_unstructure_hook_func(
    lambda hint: isinstance(hint, type) and hint in _explicit, lambda value: plain(value)
)


def fingerprint(*values: Any) -> str:
    """A short digest of arrays, dataclasses and plain values that changes when any of them does."""
    return hashlib.sha256(encode(values, _for_fingerprints)[0].encode()).hexdigest()[:16]
