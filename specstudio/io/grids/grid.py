"""A grid whose labels are known, and whose spectra are read only when they are wanted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated

from specstudio.engine.arrays import Ints
from specstudio.engine.settings import About, Settings
from specstudio.engine.spectra.spectrum import Medium, Spectrum
from specstudio.engine.table import DataTable


@dataclass(frozen=True)
class GridOptions(Settings):
    name_pattern: Annotated[
        str | None,
        About(
            "Labels in names",
            "Where each label stands in a name, such as t{teff}_g{logg/10}_z{feh}. /10 divides the number.",
            unset="automatic",
        ),
    ] = None
    label_names: Annotated[
        str, About("Label names", "For a file of The Payne, which has none: in order, separated by commas.")
    ] = ""
    medium: Annotated[
        Medium | None,
        About("Medium", "Air and vacuum wavelengths differ by 83 km/s.", unset="from the files"),
    ] = None
    own_resolution: Annotated[
        float | None,
        About("Its resolving power", "That the grid has already.", low=100, high=1e7, unset="from the files"),
    ] = None


@dataclass(frozen=True, eq=False)
class Grid:
    format: str
    labels: DataTable
    spectra: Callable[[Ints], Iterator[Spectrum]]
    """Those of these rows, which rise."""
