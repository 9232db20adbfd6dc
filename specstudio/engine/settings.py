"""Settings declared once, from which the forms, the command options and the scripts are all made."""

import math
from dataclasses import dataclass, fields
from enum import Enum
from functools import cache
from numbers import Real
from types import NoneType
from typing import Any, get_args, get_type_hints

from specstudio.engine.angles import sexagesimal_degrees
from specstudio.engine.errors import InputError

_ASTROPY_UNITS = {"Å": "Angstrom", "M☉": "solMass", "σ": "", "pixels": "pix"}


@dataclass(frozen=True)
class About:
    """What a user needs to know about a setting. Attach it with `Annotated`."""

    label: str
    help: str
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    advanced: bool = False
    """Folded away in forms until asked for."""
    unset: str = "automatic"
    """What None means, for a setting that may be None."""


@dataclass(frozen=True)
class Setting:
    """One field of a settings class. `kind` is bool, int, float, str or a StrEnum."""

    name: str
    kind: type
    optional: bool
    default: Any
    about: About


@dataclass(frozen=True)
class Settings:
    """Base of the frozen settings classes: checks each described field against its limits."""

    def __post_init__(self) -> None:
        for setting in described_settings(type(self)):
            value, about = getattr(self, setting.name), setting.about
            if value is None and setting.optional:
                continue
            if issubclass(setting.kind, Enum):
                object.__setattr__(self, setting.name, _choice(setting.kind, value, about))
            elif setting.kind in (int, float):
                object.__setattr__(self, setting.name, _number(setting.kind, value, about))
            elif setting.kind is str and value is None:
                object.__setattr__(self, setting.name, setting.default)


def in_unit(value: Any, unit: str, what: str) -> Any:
    """An astropy quantity as a plain number, and anything else as it is. With no unit, kelvin will do."""
    if not hasattr(value, "to_value"):
        return value
    wanted = _ASTROPY_UNITS.get(unit, unit) or ("K" if value.unit == "K" else "")
    if not value.unit.is_equivalent(wanted):
        raise InputError(f"{what} must be in {unit or 'plain numbers'}, not {value.unit}.")
    return value.to_value(wanted)


def _number(kind: type, value: Any, about: About) -> float:
    value = in_unit(value, about.unit, about.label)
    if not (isinstance(value, Real) and math.isfinite(value) and about.low <= float(value) <= about.high):
        raise InputError(f"{about.label} must be a number from {about.low:g} to {about.high:g}, not {value}.")
    if kind(value) != value:
        raise InputError(f"{about.label} must be a whole number, not {value}.")
    return kind(value)


def _choice(kind: type[Enum], value: object, about: About) -> Enum:
    choices = [member.value for member in kind]
    if value not in choices:
        raise InputError(f"{about.label} must be one of {', '.join(choices)}, not {value!r}.")
    return kind(value)


def described_settings(settings_class: type) -> tuple[Setting, ...]:
    """The fields that carry an `About`, in order. Others, such as masks, need controls of their own."""
    return _described(settings_class)


@cache
def _described(settings_class: type) -> tuple[Setting, ...]:
    hints = get_type_hints(settings_class, include_extras=True)
    described = []
    for field in fields(settings_class):
        match get_args(hints[field.name]):
            case (hint, About() as about):
                kinds = get_args(hint) or (hint,)
                described.append(Setting(field.name, kinds[0], NoneType in kinds, field.default, about))
    return tuple(described)


def parse_setting(setting: Setting, text: str) -> Any:
    """A value as typed in a form or on the command line. Nothing, or "none", unsets or resets it."""
    text = text.strip()
    if setting.kind is str:
        return text or (None if setting.optional else "")
    if text.lower() in ("", "none") and not issubclass(setting.kind, Enum):
        return None if setting.optional else setting.default
    if issubclass(setting.kind, Enum):
        choices = {str(member.value).lower(): member for member in setting.kind}
        return choices.get(text.lower(), None if setting.optional and text.lower() == "none" else text)
    angle = sexagesimal_degrees(text, in_hours=setting.name == "ra") if setting.about.unit == "deg" else None
    if angle is not None:
        return round(angle, 6)
    try:
        return (int if setting.kind is int else float)(text.replace("−", "-"))
    except ValueError:
        wanted = "a whole number" if setting.kind is int else "a number, with a point for decimals"
        raise InputError(f"{setting.about.label} must be {wanted}, not '{text}'.") from None
