"""The selected spectra: as they are in their files, as prepared, or one before and after."""

from enum import Enum

from PySide6.QtWidgets import QCheckBox

from specstudio.engine.errors import InputError
from specstudio.engine.progress import Progress
from specstudio.engine.spectra.sightline import Sightline
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.engine.table import DataTable
from specstudio.gui.plots import (
    Bands,
    ColourScale,
    Curve,
    CurveBundle,
    Layer,
    LineNames,
    Note,
    Overplot,
    Plot,
)
from specstudio.gui.tab import Tab
from specstudio.gui.theme import SERIES, Colour
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.label_choice import LabelChoice, axis_label
from specstudio.gui.widgets.layout import STRETCH, column, row
from specstudio.gui.widgets.text import Text, tooltip
from specstudio.project.batch import Row
from specstudio.project.catalogue import rows_for
from specstudio.project.preparation import before_and_after, resolution_for
from specstudio.project.sightlines import common_sightline, observed_sightline
from specstudio.project.store import Project
from specstudio.project.viewing import Overview, gaps, overview, typical_flux


class Stage(Enum):
    RAW = "As in the file"
    COMPARED = "Before and after"
    PREPARED = "Prepared"


class SpectrumView(Tab[DataTable]):
    def build(self) -> None:
        self.stage = Choice(
            {stage.value: stage for stage in Stage}, "Before or after preparation.", letters=12
        )
        self.colour_by = LabelChoice(
            "teff", tip="Colours the spectra when several are selected.", nothing="spectrum"
        )
        self.scaled = QCheckBox("Divide by the median")
        self.scaled.setToolTip(tooltip("For viewing only: brings bright and faint stars to one scale."))
        self.scaled.setChecked(True)
        self.plot = Plot("Spectra", "Wavelength (Å)", "Flux", zoom_x_only=True)
        controls = row(
            Text("Show"), self.stage, Text("Colour by", wrap=False), self.colour_by, self.scaled, STRETCH
        )
        self.setLayout(column(controls, (self.plot, 1), margin=4))
        for signal in (self.stage.chosen, self.colour_by.chosen, self.scaled.clicked):
            signal.connect(self.follow_selection)

    def redraw(self) -> None:
        self.colour_by.offer(self.state)

    def compare(self) -> None:
        self.stage.set_value(Stage.COMPARED)
        self._follow_if_drawn()

    def follow_selection(self) -> None:
        project, scaled, stage = self.project, self.scaled.isChecked(), self.stage.value()
        ids, shown, label = self.workspace.selection.ids, self.state, self.colour_by.value()

        def work(rows: DataTable, progress: Progress) -> tuple[str, dict[str, Layer]]:
            if stage is Stage.COMPARED:
                resolution = resolution_for(project, shown or rows)
                before, after = before_and_after(project, rows.take(slice(1)), resolution)
                sight = observed_sightline(project, after, _labels(rows, shown))
                return _comparison(before, after, sight, scaled)
            found = overview(project, rows, prepared=stage is Stage.PREPARED, progress=progress)
            title, layers = _spectra(found, label, scaled)
            return title, {**layers, "names": _line_names(project, found, shown, scaled).ready()}

        def drawing(progress: Progress) -> tuple[str, dict[str, Layer]]:
            rows = rows_for(project, ids) or shown.take(slice(1))
            if not len(rows):
                return "Spectra", {"note": Note("No spectrum passes the filter.")}
            try:
                return work(rows, progress)
            except InputError as error:
                return str(rows["name"][0]), {"note": Note(str(error))}

        self.run("view", "Reading spectra", drawing, self._draw, optional=False, over=[self.plot])

    def _draw(self, drawing: tuple[str, dict[str, Layer]]) -> None:
        self.plot.set_labels(
            title=drawing[0], y="Flux / median" if self.scaled.isChecked() else "Flux, as stored"
        )
        self.plot.draw(drawing[1], keep_zoom=True)


def _curve(spectrum: Spectrum, scale: float, colour: Colour, name: str = "") -> Curve:
    return Curve(spectrum.wave, spectrum.flux / scale, colour=colour, name=name, width=1, ignore_spikes=True)


def _describe(spectrum: Spectrum) -> str:
    info = spectrum.info
    facts = (
        info.medium or "medium unknown",
        info.frame or "frame unknown",
        info.resolution or "resolution unknown",
    )
    return ", ".join(map(str, facts))


def _gap_bands(spectrum: Spectrum) -> dict[str, Layer]:
    ranges = gaps(spectrum)
    return {"gaps": Bands(ranges, colour=Colour.GREY, name="No data")} if len(ranges) else {}


def _comparison(
    before: Spectrum, after: Spectrum, sight: Sightline, scaled: bool
) -> tuple[str, dict[str, Layer]]:
    scale = typical_flux(before) if scaled else 1.0
    curves = {
        "before": _curve(before, scale, Colour.ORANGE, f"Before: {_describe(before)}"),
        "after": _curve(after, scale, Colour.BLUE, f"After: {_describe(after)}"),
    }
    names = LineNames(sight, after.wave, after.flux / scale).ready()
    return before.info.name, {**_gap_bands(after), **curves, "names": names}


def _labels(rows: DataTable, shown: DataTable) -> Row:
    """Of the first row. The table on show may have results that tell what kind of star it is."""
    results = shown.take(shown["id"] == rows["id"][0])
    return (results.row(0) if results else {}) | rows.row(0)


def _line_names(project: Project, found: Overview, shown: DataTable, scaled: bool) -> LineNames:
    first, *others = found.spectra
    if others:
        widest = max(found.spectra, key=lambda spectrum: spectrum.wave[-1] - spectrum.wave[0])
        return LineNames(common_sightline([it.info for it in found.spectra], found.rows), widest.wave)
    sight = observed_sightline(project, first, _labels(found.rows, shown))
    return LineNames(sight, first.wave, first.flux / (typical_flux(first) if scaled else 1.0))


def _spectra(found: Overview, label: str | None, scaled: bool) -> tuple[str, dict[str, Layer]]:
    spectra, names = found.spectra, found.rows["name"].tolist()
    scales = [typical_flux(spectrum) if scaled else 1.0 for spectrum in spectra]
    if len(spectra) == 1:
        curve = _curve(spectra[0], scales[0], Colour.BLUE)
        return f"{names[0]}: {_describe(spectra[0])}", {**_gap_bands(spectra[0]), "flux": curve}
    title = f"{found.remark} spectra"
    if label is None and len(spectra) <= len(SERIES):
        curves = {
            f"flux {i}": _curve(*entry)
            for i, entry in enumerate(zip(spectra, scales, SERIES, names, strict=False))
        }
        return title, dict(curves)
    bundle = CurveBundle(
        [(spectrum.wave, spectrum.flux / scale) for spectrum, scale in zip(spectra, scales, strict=True)]
    )
    if label is None:
        return title, {"spectra": Overplot(bundle)}
    values = found.rows.numbers(label)
    return title, {
        "spectra": Overplot(bundle, values, scale=ColourScale.spanning(axis_label(found.rows, label), values))
    }
