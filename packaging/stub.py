"""Write specstudio/__init__.pyi, from which editors complete the public names. Run it when those change."""

import ast
import inspect
import textwrap
from pathlib import Path

import specstudio

STUB = Path(specstudio.__file__).with_suffix(".pyi")
HEAD = """\
# Written by packaging/stub.py from the functions and their settings classes. Do not edit.
# ruff: noqa
# fmt: off
from typing import TYPE_CHECKING, Literal, Optional
from collections.abc import Sequence
from astropy.table import QTable
from astropy.units import Quantity

if TYPE_CHECKING:  # So that mypy follows these last: the modules import the version from here.
"""


def declaration(name: str, imports: dict[str, str]) -> str:
    """The function's own parameters as its source spells them, and then its settings."""
    function = getattr(specstudio, name)
    node = ast.parse(inspect.getsource(function)).body[0]
    assert isinstance(node, ast.FunctionDef) and node.returns
    shown, settings = inspect.signature(function).parameters, getattr(function, "settings", {})
    own = [
        pair for pair in zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True) if pair[0].arg in shown
    ]
    node.args.kwonlyargs, node.args.kw_defaults = [pair[0] for pair in own], [pair[1] for pair in own]
    returns = "QTable" if ast.unparse(node.returns) == "Result" else ast.unparse(node.returns)
    module = inspect.unwrap(function).__globals__
    for used in (*ast.walk(node.args), *ast.walk(ast.parse(returns))):
        if (
            isinstance(used, ast.Name)
            and used.id in module
            and used.id not in (*specstudio.__all__, "Sequence")
        ):
            imports.setdefault(used.id, module["__name__"])
    for key, setting in settings.items():
        hint = inspect.formatannotation(shown[key].annotation).replace("collections.abc.", "")
        hint += " | Quantity" if setting.kind is float else ""
        node.args.kwonlyargs.append(ast.arg(key, ast.Name(hint)))
        node.args.kw_defaults.append(ast.Constant(shown[key].default))
    text = f"def {name}({ast.unparse(node.args)})"
    lines = textwrap.wrap(
        text, 110, subsequent_indent=" " * 8, break_long_words=False, break_on_hyphens=False
    )
    lines[-1] += f" -> {returns}:"
    return "\n".join([*lines, f'    """{inspect.getdoc(function).splitlines()[0]}"""\n'])


def stub() -> str:
    imports: dict[str, str] = {}
    classes = [name for name in specstudio.__all__ if inspect.isclass(getattr(specstudio, name))]
    functions = [declaration(name, imports) for name in specstudio.__all__ if name not in classes]
    imports |= {f"{name} as {name}": getattr(specstudio, name).__module__ for name in classes}
    lines = [
        f"    from {module} import {', '.join(name for name in sorted(imports) if imports[name] == module)}"
        for module in sorted(set(imports.values()))
    ]
    return "\n".join([HEAD + "\n".join(lines), "\n__version__: str\n", *functions])


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8")
