"""The Kiel diagram: one star with its error ellipse, among the stars that trained the set."""

from typing import Any

import numpy as np

from specstudio.engine.ratios.relations import RelationSet
from specstudio.gui.plots import ColourScale, Curve, Layer, Points
from specstudio.gui.plots.figure import Axis, FigureContent
from specstudio.gui.theme import Colour
from specstudio.project.thermometer.inspecting import error_ellipse, training_stars


def kiel_figure(relations: RelationSet, result: dict[str, Any]) -> FigureContent:
    stars, colour = training_stars(relations), Colour.INK if result["sound"] else Colour.RED
    served, margin = stars.take(stars["served"]), stars.take(~stars["served"])
    feh = served.columns.get("feh")
    scale = None if feh is None else ColourScale.spanning("[Fe/H]", feh)
    layers: dict[str, Layer] = {
        "margin": Points(
            margin["teff"], margin["logg"], colour=Colour.GREY, size=3, opacity=0.4, in_view=False
        ),
        "training": Points(served["teff"], served["logg"], feh, size=4, opacity=0.55, scale=scale),
        "ellipse": Curve(*error_ellipse(result), colour=colour, width=2, dashed=not result["sound"]),
        "star": Points(
            np.array([result["teff"]]), np.array([result["logg"]]), symbol="cross", size=9, colour=colour
        ),
    }
    x, y = Axis("Teff (K)", inverted=True), Axis("log g", inverted=True)
    return FigureContent(x, y, layers, "Among the training stars, 1σ")
