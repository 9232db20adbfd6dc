"""Public functions whose keywords are the fields of settings classes, so each setting is declared once."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from enum import Enum
from functools import wraps
from typing import Annotated, Any, Generic, Literal, NamedTuple, TypeVar, get_args, get_origin

from specstudio.api.outputs import Result
from specstudio.engine.errors import InputError
from specstudio.engine.settings import Setting, Settings, described_settings
from specstudio.io.interop import to_astropy

S = TypeVar("S", bound=Settings)
_KEYWORD = inspect.Parameter.KEYWORD_ONLY


@dataclass(frozen=True)
class Given(Generic[S]):
    """Only the settings that the caller gave, for where the rest come from a project."""

    values: dict[str, Any]

    def over(self, base: S) -> S:
        return replace(base, **self.values)


class _Group(NamedTuple):
    settings: dict[str, Setting]
    """By keyword."""
    make: Callable[..., Any]


def _groups(function: Callable[..., Any]) -> dict[str, _Group]:
    parameters, groups = inspect.signature(function).parameters, {}
    for name, parameter in parameters.items():
        hint = parameter.annotation
        hint, prefix = get_args(hint) if get_origin(hint) is Annotated else (hint, "")
        kind, make = (
            (get_args(hint)[0], lambda **given: Given(given)) if get_origin(hint) is Given else (hint, hint)
        )
        if inspect.isclass(kind) and issubclass(kind, Settings):
            groups[name] = _Group({prefix + each.name: each for each in described_settings(kind)}, make)
    return groups


def public(function: Callable[..., Any]) -> Callable[..., Any]:
    """Replace each parameter that is a settings class, or `Given[one]`, by a keyword for each of its fields.

    `Annotated[..., "train_"]` puts a prefix on those keywords. A `Result` comes back as an astropy table.
    """
    groups, signature = _groups(function), inspect.signature(function)
    own = {name: parameter for name, parameter in signature.parameters.items() if name not in groups}
    settings = {
        key: each for group in groups.values() for key, each in group.settings.items() if key not in own
    }

    def without_astropy(*arguments: Any, **keywords: Any) -> Any:
        if unknown := next((key for key in keywords if key not in own and key not in settings), None):
            hints = [f" Did you mean '{key}'?" for key in get_close_matches(unknown, [*own, *settings], 1)]
            raise InputError(f"There is no setting called '{unknown}'.{''.join(hints)}")
        given = {key: _as_text(settings[key], keywords.pop(key)) for key in keywords.keys() & settings}
        for name, group in groups.items():
            keywords[name] = group.make(
                **{each.name: given[key] for key, each in group.settings.items() if key in given}
            )
        return function(*arguments, **keywords)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        result = without_astropy(*arguments, **keywords)
        return to_astropy(*result) if isinstance(result, Result) else result

    added = [
        inspect.Parameter(key, _KEYWORD, default=_default(each), annotation=_hint(each))
        for key, each in settings.items()
    ]
    returns = "astropy.table.QTable" if signature.return_annotation is Result else signature.return_annotation
    vars(call).update(
        __signature__=inspect.Signature([*own.values(), *added], return_annotation=returns),
        plain=without_astropy,
        settings=settings,
    )
    return call


def plain(function: Callable[..., Any]) -> Callable[..., Result]:
    """A public function that leaves its `Result` as it is: importing astropy's tables takes half a second."""
    return vars(function)["plain"]


def _lists_labels(setting: Setting) -> bool:
    return setting.kind is str and setting.name.endswith(("label_names", "_labels"))


def _as_text(setting: Setting, value: Any) -> Any:
    return ",".join(value) if _lists_labels(setting) and isinstance(value, list | tuple) else value


def _default(setting: Setting) -> Any:
    return setting.default.value if isinstance(setting.default, Enum) else setting.default


def _hint(setting: Setting) -> Any:
    hint: Any = str | Sequence[str] if _lists_labels(setting) else setting.kind
    if issubclass(setting.kind, Enum):
        hint = Literal[tuple(member.value for member in setting.kind)]
    return hint | None if setting.optional else hint
