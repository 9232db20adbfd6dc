"""A grid of model atmospheres, and the model between its nodes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError

Node = tuple[float, float, float]
"""Teff, log g and [Fe/H]."""
_AXES = "Teff", "log g", "[Fe/H]"


@dataclass(frozen=True, eq=False)
class AtmosphereGrid:
    name: str
    axes: tuple[Floats, ...]
    models: Floats
    """[teff, logg, feh, layer, quantity]: log10 of column mass, temperature, gas pressure and electron
    density, in cgs. A layer is at the same Rosseland depth in every model. NaN where there is no model."""

    @classmethod
    def of(cls, name: str, models: Mapping[Node, Floats]) -> "AtmosphereGrid":
        if len(layers := {len(model) for model in models.values()}) > 1:
            raise InputError(f"The atmospheres must have the same layers, and these have {sorted(layers)}.")
        axes, places = zip(
            *(np.unique(axis, return_inverse=True) for axis in zip(*models, strict=True)), strict=True
        )
        grid = np.full((*map(len, axes), *layers, 4), np.nan, np.float32)
        grid[places] = list(models.values())
        return cls(name, axes, grid)

    def at(self, node: Node) -> Floats:
        """[layer, quantity], not as logarithms.

        Cubic Hermite interpolation along each axis in turn. Unlike a linear one it has no kink at the
        nodes, which a polynomial model of the spectra could not follow.
        """
        values = self.models
        for name, axis, value in zip(_AXES, self.axes, node, strict=True):
            if not axis[0] <= value <= axis[-1]:
                raise InputError(
                    f"{name} is {value:g}, and the atmospheres span {axis[0]:g} to {axis[-1]:g}."
                )
            values = _hermite(axis, values, value)
        if not np.isfinite(values).all():
            raise InputError(
                "The grid has no atmospheres around Teff {:g}, log g {:g}, [Fe/H] {:g}.".format(*node)
            )
        return 10**values


def _hermite(axis: Floats, values: Floats, at: float) -> Floats:
    low = int(np.searchsorted(axis, at, "right")) - 1
    if axis[low] == at:
        return values[low].astype(float)

    def secant(first: int) -> Floats:
        return (values[first + 1].astype(float) - values[first]) / (axis[first + 1] - axis[first])

    def slope(node: int, outer: int) -> Floats:
        """Of the parabola through a node and its neighbours, or of the chord if a neighbour is missing."""
        if not 0 <= outer < len(axis):
            return chord
        reach = abs(axis[outer] - axis[node])
        both = (reach * chord + step * secant(min(node, outer))) / (reach + step)
        return np.where(np.isnan(both), chord, both)

    step, chord = axis[low + 1] - axis[low], secant(low)
    t = (at - axis[low]) / step
    bend = (1 - t) * (slope(low, low - 1) - chord) - t * (slope(low + 1, low + 2) - chord)
    return values[low] + step * t * (chord + (1 - t) * bend)
