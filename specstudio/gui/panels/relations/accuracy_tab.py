"""The Accuracy tab: the set's error on stars that no step of the search has seen."""

from functools import partial
from typing import Any

import numpy as np

from specstudio.engine.label_text import label_title, with_unit
from specstudio.engine.ratios.combine import BEST_N, Combination
from specstudio.engine.ratios.folds import HeldOutErrors
from specstudio.engine.ratios.inspection import running_median
from specstudio.engine.ratios.number_text import amount, number_format
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.ratios.training import TrainingSet
from specstudio.gui.panels.relations.showing import Findings, show_figure
from specstudio.gui.plots.figure import Axis, FigureContent
from specstudio.gui.plots.layers import Bars, Curve, Marker
from specstudio.gui.plots.plot import Plot
from specstudio.gui.plots.points import Points
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.empty import EmptyState
from specstudio.gui.widgets.label_choice import LabelChoice, axis_label
from specstudio.gui.widgets.layout import boxed, button, row, settings_column, split
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import Readout, heading
from specstudio.project.catalogue import stellar_labels
from specstudio.project.relations.advice import Advised
from specstudio.project.relations.exporting import working_rows, working_text
from specstudio.project.relations.validation import errors_on_unseen_stars, known_errors

METHODS = {
    Combination.MEDIAN: ("Weighted median", Colour.ORANGE),
    Combination.BEST: (f"Best {BEST_N}", Colour.GREEN),
    Combination.COVARIANCE: ("Joint fit", Colour.BLUE),
}
_HOW = "The whole search is repeated five times, each time without a fifth of the stars."
_PLOTTED = (Combination.MEDIAN, Combination.COVARIANCE)


def error_lines(rms: dict[str, float], relations: RelationSet) -> list[str]:
    """By each way of combining the first label, and then the joint fit's other labels."""
    names = {str(method): METHODS[method][0] for method in reversed(METHODS)}
    return [f"{names[key]}: {amount(rms[key], relations.unit)}" for key in names if key in rms] + [
        f"Joint fit, {label_title(key)}: {amount(error, relations.unit_of(key))}"
        for key, error in rms.items()
        if key not in names
    ]


class AccuracyTab(Tab[Advised]):
    def build(self) -> None:
        selection = self.workspace.selection
        self.by_label, self.by_other = Plot(selection=selection), Plot(selection=selection)
        self.histogram, self.worst = Plot(), TableView(selection)
        self.summary, self.method = Readout(lines=5, bold=True), Readout(lines=12, quiet=True)
        self.other = LabelChoice("feh", "logg", "phase", tip="The column for the second plot.")
        self.measure = button("Measure", self._measure, "Repeat the search in five folds.", primary=True)
        controls = settings_column(
            *(heading("Error on unseen stars (rms)"), self.measure, self.summary),
            *(heading("Plot against"), self.other, heading("How it is measured"), self.method),
        )
        upper, lower = (
            split((self.by_label, 1), (self.by_other, 1)),
            split((self.histogram, 1), (self.worst, 1)),
        )
        invitation = EmptyState(
            "Not measured yet",
            "Press Measure for the error of this set on stars that it has not seen: the one to quote.",
        )
        self.findings = Findings(split((upper, 5), (lower, 4), vertical=True), invitation)
        self.area = boxed(row(self.findings))
        self.setLayout(row(controls, (self.area, 1), margin=4))
        self.other.chosen.connect(self.redraw)

    def redraw(self) -> None:
        vetting, advisor = self.state
        target, training = vetting.settings.labels[0], advisor.training
        worth_plotting = {*stellar_labels(training.rows), "snr"} - {target}
        self.other.offer(training.rows.without(*training.rows.columns.keys() - worth_plotting))
        result = known_errors(self.project, vetting, working_rows(vetting))
        waiting = self.is_running("folds")
        self.measure.setEnabled(result is None and not waiting)
        self.findings.show_state(done=result is not None, running=waiting)
        if result is None:
            self.summary.setText("")
            self.method.setText(f"{working_text(vetting)} {_HOW}")
        else:
            self._show(result, training, target)

    def _measure(self) -> None:
        vetting = self.state.vetting
        work = partial(errors_on_unseen_stars, self.project, vetting, working_rows(vetting))
        self.run("folds", "Measuring the error on unseen stars", work, ended=self.redraw, over=[self.area])
        self.redraw()

    def _show(self, result: HeldOutErrors, training: TrainingSet, target: str) -> None:
        unit, rms, errors = training.unit(target), result.rms, result.errors[Combination.COVARIANCE]
        vetting = self.state.vetting
        self.summary.setText("\n".join(error_lines(rms, vetting.listed.relations)))
        self.method.setText(f"{working_text(vetting)} {result.describe(vetting.training)}")
        y = Axis(with_unit("Measured − label", unit))
        styles: dict[str, Any] = {m.value: {"name": METHODS[m][0], "colour": METHODS[m][1]} for m in _PLOTTED}
        table = training.rows.take(result.rows).with_columns({"error": errors})
        for plot, name in ((self.by_label, target), (self.by_other, self.other.value())):
            if name is not None:
                x, axis = table.numbers(name), Axis(axis_label(table, name))
                points = {
                    m: Points(x, result.errors[m], ids=table["id"], size=4, **styles[m]) for m in styles
                }
                trend = Curve(*running_median(x, errors), colour=Colour.INK, name="Running median")
                layers = {"zero": Marker(y=0), **points, "running median": trend}
                show_figure(plot, FigureContent(axis, y, layers, f"Unseen stars by {label_title(name)}"))
        edges = np.linspace(-3, 3, 49) * max(rms.get(method, 0) for method in styles)
        bars = {
            m: Bars(edges, np.histogram(result.errors[m], edges)[0], opacity=0.4, **styles[m]) for m in styles
        }
        show_figure(self.histogram, FigureContent(y, Axis("Spectra"), bars, "Errors"))
        self.worst.set_table(
            table.take(np.argsort(-np.abs(errors))),
            headings={
                "name": "Largest errors",
                target: axis_label(training.rows, target),
                "error": y.label,
            },
            formats={target: ".4g", "error": f"+{number_format(unit)}"},
        )
