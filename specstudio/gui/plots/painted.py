"""Painting that cannot take the window down with it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def errors_reported() -> Iterator[None]:
    """For an override of `paint`: an exception that escapes one can crash PySide."""
    try:
        yield
    except Exception as error:  # noqa: BLE001 - the window's own handler shows and logs it
        sys.excepthook(type(error), error, error.__traceback__)
