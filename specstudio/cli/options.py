"""Arguments and options that commands share. Those for settings are made from the settings classes."""

from collections.abc import Callable, Collection
from enum import Enum
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from specstudio.engine.settings import Setting, described_settings, parse_setting

Command = TypeVar("Command", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
_ALIASES = {"resolving_power": "--resolution"}

spectra_argument = click.argument("spectra", nargs=-1, required=True, type=PATH)
labels_option = click.option(
    "--labels", type=PATH, help="A table of labels, joined by a column that matches."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def output_option(what: str, *, required: bool = True) -> Callable[[Command], Command]:
    return click.option(
        "-o", "--output", type=PATH, required=required, help=f"{what} The suffix picks the format."
    )


class _SettingOption(click.Option):
    """Passed on only if it was typed, so that defaults live in the settings class alone."""

    def handle_parse_result(self, ctx: click.Context, opts: Any, args: list[str]) -> tuple[Any, list[str]]:
        result = super().handle_parse_result(ctx, opts, args)
        assert self.name is not None
        if ctx.get_parameter_source(self.name) is ParameterSource.DEFAULT:
            ctx.params.pop(self.name, None)
        return result


def _option(name: str, setting: Setting) -> Callable[[Command], Command]:
    about = setting.about
    flag = "--" + name.replace("_", "-")
    default = about.unset if setting.default is None else setting.default
    text = f"{about.label}{f' ({about.unit})' if about.unit else ''}. {about.help}"
    text += f" [default: {default}]" if default != "" else ""
    if setting.kind is bool:
        return click.option(f"{flag}/--no-{flag[2:]}", name, cls=_SettingOption, help=text)
    kind = setting.kind
    metavar = "|".join(member.value for member in kind) if issubclass(kind, Enum) else kind.__name__.upper()
    return click.option(
        *filter(None, (flag, _ALIASES.get(name))),
        name,
        cls=_SettingOption,
        metavar=metavar,
        help=text,
        callback=lambda _, __, typed: None if typed is None else parse_setting(setting, typed),
    )


def options_of(source: Callable[..., Any], without: Collection[str] = ()) -> Callable[[Command], Command]:
    """An option for each setting of a public function or a settings class. Only those given are passed on."""
    settings = (
        {it.name: it for it in described_settings(source)}
        if isinstance(source, type)
        else vars(source)["settings"]
    )

    def decorate(command: Command) -> Command:
        for name in reversed([name for name in settings if name not in without]):
            command = _option(name, settings[name])(command)
        return command

    return decorate
