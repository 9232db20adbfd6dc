"""Plot widgets shared by every panel."""

from specstudio.gui.plots.colour_scale import ColourScale
from specstudio.gui.plots.figure import Axis, FigureContent
from specstudio.gui.plots.image import Image, PooledImage
from specstudio.gui.plots.layers import Bands, Bars, Curve, Envelope, Layer, Marker, Note
from specstudio.gui.plots.line_names import LineNames
from specstudio.gui.plots.overplot import CurveBundle, Overplot
from specstudio.gui.plots.plot import Plot
from specstudio.gui.plots.points import Points

__all__ = [
    "Axis", "Bands", "Bars", "ColourScale", "Curve", "CurveBundle", "Envelope", "FigureContent", "Image",
    "Layer", "LineNames", "Marker", "Note", "Overplot", "Plot", "Points", "PooledImage",
]  # fmt: skip
