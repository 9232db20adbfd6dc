import inspect
import runpy
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pytest

import specstudio
from specstudio.api.signatures import Given, public
from specstudio.engine.settings import About, Settings


@dataclass(frozen=True)
class Sizes(Settings):
    width: Annotated[float, About("Width", "", "Å", 0, 9)] = 2.0
    label_names: Annotated[str, About("Labels", "")] = ""


@public
def measure(name: str, *, sizes: Sizes, other: Annotated[Given[Sizes], "train_"]):
    return name, sizes, other.over(Sizes(5, "teff"))


def test_settings_become_keywords_with_their_types_and_defaults():
    parameters = inspect.signature(measure).parameters
    assert list(parameters) == ["name", "width", "label_names", "train_width", "train_label_names"]
    assert (parameters["width"].annotation, parameters["width"].default) == (float, 2)
    assert measure("a", label_names=["x", "y"], train_width=3) == ("a", Sizes(2, "x,y"), Sizes(3, "teff"))
    with pytest.raises(specstudio.InputError, match=r"no setting called 'widht'\. Did you mean 'width'"):
        measure("a", widht=1)


@pytest.mark.parametrize("name", [name for name in specstudio.__all__ if name.islower()])
def test_no_public_function_hides_its_parameters(name):
    for parameter in inspect.signature(getattr(specstudio, name)).parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert not inspect.formatannotation(parameter.annotation).startswith(("Any", "inspect._empty"))


def test_the_stub_is_current():
    script = runpy.run_path(Path(__file__).parents[1] / "packaging" / "stub.py")
    assert script["STUB"].read_text(encoding="utf-8") == script["stub"](), "Run packaging/stub.py."


def test_importing_the_package_imports_nothing_heavy():
    code = "import specstudio, sys; assert 'numpy' not in sys.modules and 'read_model' in dir(specstudio)"
    subprocess.run([sys.executable, "-c", code], check=True)
