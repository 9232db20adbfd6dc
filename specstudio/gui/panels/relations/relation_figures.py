"""The figures by which one relation is judged (the paper's Figs. 4 and 6), for the screen and the report."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.label_text import label_title, with_unit
from specstudio.engine.ratios.hints import window_contents
from specstudio.engine.ratios.inspection import (
    Region,
    RelationDetail,
    Role,
    pseudo_normalised,
    region_of,
    running_median,
)
from specstudio.engine.ratios.number_text import amount
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.ratios.search import RatioSearch
from specstudio.engine.ratios.training import TrainingSet
from specstudio.engine.spectra.sightline import Sightline
from specstudio.engine.table import is_missing, is_text
from specstudio.gui.panels.relations.layers import CategoryNames, RegionImage
from specstudio.gui.plots.axis_item import true_minus
from specstudio.gui.plots.colour_scale import ColourScale
from specstudio.gui.plots.figure import Axis, FigureContent, Range
from specstudio.gui.plots.image import Image, PooledImage
from specstudio.gui.plots.layers import Bands, Curve, Layer, Marker
from specstudio.gui.plots.line_names import LineNames
from specstudio.gui.plots.points import Points, Symbol
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.label_choice import axis_label
from specstudio.io.line_names import naming_list

USUAL_COLUMNS = ("phase", "logg", "feh", "logp", "teff")
MOST_COLUMNS = 4
_ROLES: dict[Role, tuple[str, Colour, Symbol]] = {
    Role.OUTSIDE: ("Not searched", Colour.PURPLE, "cross"),
    Role.TRAIN: ("Training", Colour.BLUE, "dot"),
    Role.TEST: ("Test", Colour.ORANGE, "dot"),
    Role.CLIPPED: ("Clipped", Colour.RED, "cross"),
}
_MOST_SELECTED = 3
_CROWD = 2000


def usual_columns(training: TrainingSet, target: str) -> list[str]:
    labels = training.rows
    known = [name for name in USUAL_COLUMNS if name in labels and not is_missing(labels[name]).all()]
    return [name for name in known if name != target][:MOST_COLUMNS]


def statistics(inspection: RelationDetail) -> str:
    relation, unit = inspection.relation, inspection.relation.unit
    return (
        f"precision {amount(relation.precision[0], unit)}"
        f" · accuracy {amount(relation.accuracy[0], unit, '+')}"
        f" · rms of both sets {amount(inspection.rms, unit)}"
        f" · ρ {amount(relation.rho[0], '', '+')} · excursion {relation.excursion[0]:.2f}"
        f" · {relation.n_train[0]:,} training, {relation.n_test[0]:,} test, {relation.n_clipped[0]} clipped"
    )


def equation(relation: RelationSet) -> str:
    constant, slope, curvature = relation.coefficients[0]
    text = f"{label_title(relation.target)} = {constant:.7g} {slope:+.7g} r {curvature:+.7g} r²"
    text += f" {relation.teff_slope[0]:+.5g} (Teff − {relation.teff_pivot:g} K)" * relation.needs_teff
    text = text.replace(" -", " − ").replace(" +", " + ").replace("= − ", "= −")
    return f"{text}, for a ratio r from {relation.ratio_min[0]:.3f} to {relation.ratio_max[0]:.3f}"


@dataclass(frozen=True, eq=False)
class RelationFigures:
    search: RatioSearch
    training: TrainingSet
    candidate: int
    inspection: RelationDetail
    star: int | None = None
    """The number of the star to highlight."""
    outsiders: bool = False

    @cached_property
    def region(self) -> Region:
        return region_of(self.search, self.training, self.candidate, self.inspection)

    @property
    def _relation(self) -> RelationSet:
        return self.inspection.relation

    @property
    def _label_axis(self) -> Axis:
        return Axis(axis_label(self.training.rows, self._relation.target))

    @property
    def _wave_range(self) -> Range:
        return self.training.edges[self.region.pixels.start], self.training.edges[self.region.pixels.stop]

    @property
    def _windows(self) -> Floats:
        return np.vstack([self._relation.numerator, self._relation.denominator])

    def _sightline(self, end: int) -> Sightline:
        """Of the spectrum with the lowest (0) or the highest (-1) label."""
        return Sightline.of(self.training.stack.info, self.training.rows.row(self.region.rows[end]), 0.0)

    def _name_of(self, end: int) -> str:
        return true_minus(f"{self.region.label[end]:.4g} {self._relation.unit}".strip())

    def contents(self) -> str:
        """What is in the two windows, in words."""
        stars = {self._name_of(end): self._sightline(end) for end in (0, -1)}
        return window_contents(self._relation, naming_list(), stars)

    def image(self) -> FigureContent:
        target, (levels, flux) = self._relation.target, self.region.image()
        pooled = PooledImage(flux, self.training.stack.wave[self.region.pixels], levels, centre=1.0)
        scale = ColourScale("", float(np.nanmin(flux)), 1.0, "heat")
        image = RegionImage(Image(pooled, scale=scale), self._windows)
        title, ends = f"Spectra by {label_title(target)}", tuple(self.region.label[[0, -1]])
        return FigureContent(
            Axis("Wavelength (Å)"), self._label_axis, {"flux": image}, title, self._wave_range, ends
        )

    def spectra(self, selected: Ints) -> FigureContent:
        """The two extremes, and the spectra in the rows `selected`."""
        region, unit = self.region, self._relation.unit
        wave, names = self.training.stack.wave[region.pixels], self.training.rows["name"]
        layers: dict[str, Layer] = {"windows": Bands(self._windows, colour=Colour.SKY, opacity=0.3)}
        for key, end, colour in (("lowest", 0, Colour.RED), ("highest", -1, Colour.BLUE)):
            layers[key] = Curve(wave, region.flux[end], name=self._name_of(end), colour=colour)
        richer = max((0, -1), key=lambda end: np.nansum(np.abs(np.diff(region.flux[end]))))
        layers["names"] = LineNames(self._sightline(richer), wave, region.flux[richer], self._windows)
        shown = selected[:_MOST_SELECTED]
        for row, flux in zip(
            shown, pseudo_normalised(self.training.stack.flux[shown, region.pixels]), strict=True
        ):
            residual = self.inspection.residual[row]
            remark = "not covered" if np.isnan(residual) else amount(residual, unit, "+")
            layers[f"selected {row}"] = Curve(wave, flux, name=f"{names[row]}: {remark}", colour=Colour.INK)
        title = "Coolest and hottest" if self._relation.target == "teff" else "Lowest and highest"
        return FigureContent(Axis("Wavelength (Å)"), Axis("Scaled flux"), layers, title, self._wave_range)

    def fit(self) -> FigureContent:
        seen, target = self.inspection, self._relation.target
        layers = self._points(seen.ratio, seen.label, named=True)
        layers["curve"] = Curve(*seen.curve(), colour=Colour.INK)
        fixed = f"{label_title(target)} at Teff = {self._relation.teff_pivot:g} K"
        title = fixed if self._relation.needs_teff else "Fit"
        return FigureContent(Axis("Flux ratio"), self._label_axis, layers, title, self._ratio_range)

    def ratio_residuals(self) -> FigureContent:
        content = self._residuals(self.inspection.ratio, Axis("Flux ratio"), "ratio")
        if (highlighted := self._highlighted) is not None and highlighted.any():
            residuals, unit = self.inspection.residual[highlighted], self._relation.unit
            scatter = f" ± {amount(residuals.std(ddof=1), unit)}" if len(residuals) > 1 else ""
            name = (
                f"{self.training.stars.name[highlighted][0]}: {amount(residuals.mean(), unit, '+')}{scatter}"
            )
            content = replace(
                content, layers={**content.layers, "star": replace(content.layers["star"], name=name)}
            )
        return replace(content, x_range=self._ratio_range)

    def residuals(self, column: str) -> FigureContent:
        values = self.training.rows[column]
        if not is_text(values):
            return self._residuals(
                values.astype(float), Axis(axis_label(self.training.rows, column)), label_title(column)
            )
        names, numbers = np.unique(values, return_inverse=True)
        jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(values))
        content = self._residuals(numbers + jitter, Axis(column, names=("",)), column, trend=False)
        layers = {**content.layers, "names": CategoryNames(names.tolist())}
        return replace(content, layers=layers, x_range=(-0.8, len(names) - 0.5))

    def _residuals(self, x: Floats, axis: Axis, title: str, *, trend: bool = True) -> FigureContent:
        seen = self.inspection
        layers = {"zero": Marker(y=0), **self._points(x, seen.residual)}
        beyond = self._shown & (np.abs(seen.residual) > self._residual_reach)
        if beyond.any():
            edge = 0.97 * self._residual_reach * np.sign(seen.residual[beyond])
            ids = self.training.rows["id"][beyond]
            layers["off the scale"] = Points(
                x[beyond], edge, ids=ids, colour=Colour.RED, symbol="square", size=5
            )
        if trend:
            layers["running median"] = Curve(
                *running_median(x[seen.used], seen.residual[seen.used]), colour=Colour.INK
            )
        y = Axis(with_unit("Fit − label", self._relation.unit))
        return FigureContent(
            axis, y, layers, f"Residuals: {title}", y_range=(-self._residual_reach, self._residual_reach)
        )

    @cached_property
    def _shown(self) -> Bools:
        role = self.inspection.role
        return (role != Role.UNMEASURED) & (self.outsiders | (role != Role.OUTSIDE))

    @cached_property
    def _residual_reach(self) -> float:
        """All that was used and most of the rest, but not so far that one wild point flattens the others."""
        size = np.abs(self.inspection.residual)
        usual = self.inspection.rms
        return 1.08 * min(float(size[self._shown].max()), (12 if self.outsiders else 6) * usual) or 1.0

    @cached_property
    def _ratio_range(self) -> Range:
        """The valid range, and the spectra that lie not far outside it."""
        low, high = self._relation.ratio_min[0], self._relation.ratio_max[0]
        shown, span = self.inspection.ratio[self._shown], high - low
        near = shown[np.abs(shown - (low + high) / 2) <= span]
        return near.min() - 0.03 * span, near.max() + 0.03 * span

    @cached_property
    def _highlighted(self) -> Bools | None:
        return None if self.star is None else self._shown & (self.training.stars.number == self.star)

    def _points(self, x: Floats, y: Floats, *, named: bool = False) -> dict[str, Layer]:
        ids, layers = self.training.rows["id"], dict[str, Layer]()
        size = 2.5 if len(ids) > _CROWD else 3.5 if len(ids) > 200 else 5
        for role, (name, colour, symbol) in _ROLES.items():
            if len(rows := np.flatnonzero(self._shown & (self.inspection.role == role))):
                layers[name.lower()] = Points(
                    x[rows],
                    y[rows],
                    ids=ids[rows],
                    name=name * named,
                    colour=colour,
                    symbol=symbol,
                    size=size if symbol == "dot" else 5,
                    opacity=1.0 if self.star is None else 0.35,
                )
        if (star := self._highlighted) is not None:
            layers["star"] = Points(x[star], y[star], ids=ids[star], colour=Colour.GREEN, size=6.5)
        return layers
