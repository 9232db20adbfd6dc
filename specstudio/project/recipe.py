"""The command, and the script, that reproduce a result."""

import shlex
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

from specstudio.engine.settings import Settings, described_settings


@dataclass(frozen=True)
class Recipe:
    """A command and its API function take the same arguments, and options of the same names."""

    command: str
    """Such as "relations search"."""
    function: str
    """Such as "search_relations"."""
    arguments: tuple[Path | str | tuple[Path, ...] | None, ...]
    """Usually the project's path, which stands for its spectra. A tuple is one argument of many paths."""
    output: str
    options: dict[str, Any] = field(default_factory=dict)
    """A list stands for an option that is repeated."""

    def as_command(self) -> str:
        words = ["specstudio", *self.command.split()]
        for argument in self.arguments:
            words += map(str, argument if isinstance(argument, tuple) else [argument])
        for name, value in self.options.items():
            flag = name.replace("_", "-")
            if isinstance(value, bool):
                words.append(f"--{flag}" if value else f"--no-{flag}")
            else:
                words += [f"--{flag}={item}" for item in (value if isinstance(value, list) else [value])]
        return shlex.join([*words, "-o", self.output])

    def as_python(self) -> str:
        arguments = [repr([*map(str, it)] if isinstance(it, tuple) else str(it)) for it in self.arguments]
        arguments += [f"{name}={value!r}" for name, value in {**self.options, "output": self.output}.items()]
        body = "".join(f"    {argument},\n" for argument in arguments)
        return f"import specstudio\n\nresult = specstudio.{self.function}(\n{body})\n"


def changed_settings(*all_settings: Settings, prefix: str = "") -> dict[str, Any]:
    """The described settings that differ from their defaults, as plain values."""
    changed = {}
    for settings in all_settings:
        for setting in described_settings(type(settings)):
            value = getattr(settings, setting.name)
            if value != setting.default:
                changed[prefix + setting.name] = value.value if isinstance(value, Enum) else value
    return changed
