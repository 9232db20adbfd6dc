"""The error and the warnings that are meant for the user's eyes."""

import warnings
from typing import Any


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and says what to do."""

    def __reduce__(self) -> tuple[Any, ...]:
        """It comes back whole from a worker process, whatever arguments its subclass takes."""
        cause = self.__cause__ if isinstance(self.__cause__, InputError) else None
        return type(self).__new__, (type(self), *self.args), vars(self) | {"__cause__": cause}


class InputNote(UserWarning):
    """Something about the input that the caller of a command or function should know."""


class SkippedInput(InputNote):
    """The work went on without part of the input. A command then exits with 1."""


def note(text: str, *, skipped: bool = False) -> None:
    """Tell the caller of a command or function, if there is anything to say."""
    if text:
        warnings.warn(text, SkippedInput if skipped else InputNote, stacklevel=2)
