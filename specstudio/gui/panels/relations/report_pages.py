"""What stands on each page of the vetting report."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QRectF

from specstudio import __version__
from specstudio.engine.arrays import Ints
from specstudio.engine.citations import FLUX_RATIOS
from specstudio.engine.label_text import label_title
from specstudio.engine.ratios.number_text import amount, titles
from specstudio.engine.ratios.relations import Verdict
from specstudio.gui.panels.relations.accuracy_tab import error_lines
from specstudio.gui.panels.relations.coverage_figures import coverage_figures
from specstudio.gui.panels.relations.queue_view import VERDICT_COLOURS
from specstudio.gui.panels.relations.relation_figures import RelationFigures, equation, statistics
from specstudio.gui.panels.relations.search_figures import cuts_figure, funnel_figure, split_figure
from specstudio.gui.plots.axis_item import true_minus
from specstudio.gui.plots.figure import FigureContent
from specstudio.gui.theme import Colour
from specstudio.project.catalogue import NO_IDS
from specstudio.project.relations.advice import Advisor
from specstudio.project.relations.exporting import UNTESTED
from specstudio.project.relations.vetting import Vetting

WIDTH, HEIGHT = 1040, 710
"""Of what is printed on an A4 page on its side, in layout pixels."""
_INDEX_ROWS, _LINE = 40, 16
_LETTERS = 120
"""About as many as fill a line."""


@dataclass(frozen=True)
class Words:
    text: str
    size: int = 12
    bold: bool = False
    colour: Colour = Colour.INK
    wrap: bool = True


Page = list[tuple[QRectF, Words | FigureContent]]


def _title(text: str) -> tuple[QRectF, Words]:
    return QRectF(0, 0, WIDTH, 30), Words(text, 20, bold=True)


def _grid(figures: Sequence[FigureContent], area: QRectF, rows: int) -> Page:
    """Down each column, then across."""
    width, height = area.width() / -(-len(figures) // rows), area.height() / rows
    first = QRectF(area.left(), area.top(), width - 6, height - 6)
    return [
        (first.translated(n // rows * width, n % rows * height), figure) for n, figure in enumerate(figures)
    ]


def count_pages(rows: Ints) -> int:
    """Two pages on the search, an index of the set, and a page for each of its relations."""
    return 2 + -(-len(rows) // _INDEX_ROWS) + len(rows)


def report_pages(
    vetting: Vetting,
    advisor: Advisor,
    rows: Ints,
    facts: dict[str, str],
    rms: dict[str, float],
    columns: Sequence[str],
) -> Iterator[Page]:
    """`rows` of the list are the set, `facts` is the provenance, and `columns` go against residuals."""
    yield _summary(vetting, rows, facts, rms)
    figures = [cuts_figure(vetting, for_print=True), *coverage_figures(vetting, rows, ())]
    yield [
        _title("Cuts, and the relations against wavelength"),
        *_grid(figures, QRectF(0, 36, WIDTH, HEIGHT - 36), 2),
    ]
    for start in range(0, len(rows), _INDEX_ROWS):
        yield _index(vetting, rows, start)
    for row in rows.tolist():
        yield _relation(vetting, advisor, row, columns)


def _summary(vetting: Vetting, rows: Ints, facts: dict[str, str], rms: dict[str, float]) -> Page:
    listed, relations = vetting.listed, vetting.listed.relations
    settings = replace(vetting.settings, max_precision=vetting.search.precision_limit(vetting.settings))
    verdicts = ", ".join(
        f"{listed.count(verdict):,} {verdict}" for verdict in Verdict if listed.count(verdict)
    )
    lines = [
        f"This report is of a set of {len(rows):,} relations, from a list of {len(listed):,}: {verdicts}.",
        f"Searched {facts['searched']} in {facts['spectra']}"
        + (f" ({facts['selection']})." if "selection" in facts else "."),
        f"The spectra are at rest, in {relations.medium}, at {relations.resolution}.",
    ]
    if "left out" in facts:
        lines.append(f"Left out while vetting: {textwrap.shorten(facts['left out'], _LETTERS)}.")
    if rms:
        lines.append(f"Rms error of the set on unseen stars. {'; '.join(error_lines(rms, relations))}.")
        lines.append(
            "Quote that error, which is never put below the unvetted list's. "
            "A relation's own precision flatters it: the search chose it for that."
        )
    else:
        lines.append(UNTESTED)
    lines.append(f"Method: {FLUX_RATIOS}. Made with specstudio {__version__}.")
    page: Page = [
        _title(f"Vetting report: flux-ratio relations for {titles(vetting.settings.target)}"),
        (QRectF(0, 38, WIDTH, 156), Words("\n".join(lines), 13)),
        (QRectF(0, 196, WIDTH, 18), Words(facts.get("notice", ""), 13, bold=True, colour=Colour.RED)),
        (QRectF(0, 220, 400, 20), Words("Settings", 14, bold=True)),
        *_grid(
            [funnel_figure(vetting), split_figure(vetting)], QRectF(420, 215, WIDTH - 420, HEIGHT - 215), 2
        ),
    ]
    for line, (setting, value) in enumerate(settings.described()):
        top = 246 + 20 * line
        unit = relations.unit if setting.name == "max_precision" else setting.about.unit
        text = {"True": "yes", "False": "no", "": "all"}.get(str(value), f"{value} {unit}")
        page += [
            (QRectF(0, top, 200, 20), Words(setting.about.label)),
            (QRectF(200, top, 210, 20), Words(text, wrap=False)),
        ]
    return page


def _index(vetting: Vetting, rows: Ints, start: int) -> Page:
    relations, first_page = vetting.listed.relations, count_pages(rows) - len(rows) + 1
    names = relations.names()
    lines: list[tuple[str, ...]] = [
        ("Page", "Windows (Å)", "Label", "Precision", "Accuracy", "ρ", "Verdict", "Reason and note")
    ]
    for number, row in enumerate(rows[start : start + _INDEX_ROWS].tolist(), first_page + start):
        unit = relations.unit_of(str(relations.predicts[row]))
        numbers = (
            label_title(str(relations.predicts[row])),
            amount(relations.precision[row], unit),
            amount(relations.accuracy[row], unit, "+"),
            true_minus(f"{relations.rho[row]:+.3f}"),
        )
        words = ". ".join(filter(None, (relations.reason[row], relations.note[row])))
        verdict = relations.verdict[row] + " ?" * bool(vetting.listed.second_look[row])
        lines.append((str(number), names[row], *numbers, verdict, words))
    lefts = (0, 50, 170, 240, 330, 420, 480, 570, WIDTH)
    page: Page = [_title("The relations of the set, most precise first")]
    for line, cells in enumerate(lines):
        for cell, left, right in zip(cells, lefts, lefts[1:], strict=False):
            box = QRectF(left, 40 + _LINE * line, right - left, _LINE)
            page.append((box, Words(cell, 11, bold=not line, wrap=False)))
    return page


def _relation(vetting: Vetting, advisor: Advisor, row: int, columns: Sequence[str]) -> Page:
    listed = vetting.listed
    candidate, relation = int(listed.candidates[row]), listed.relations.one(row)
    inspection, hints = advisor.inspect(candidate)
    figures = RelationFigures(advisor.search, advisor.training, candidate, inspection)
    verdict, (blue, red) = Verdict(relation.verdict[0]), relation.centres[0]
    outcome = f"{verdict.title()}{': ' * bool(relation.reason[0])}{relation.reason[0]}"
    outcome += " (the fit has changed since)" * bool(listed.second_look[row])
    lines = [
        statistics(inspection),
        equation(relation),
        figures.contents(),
        f"Hints: {'; '.join(hint.text for hint in hints) or 'none'}.",
    ]
    lines += [f"Note: {textwrap.shorten(relation.note[0], 2 * _LETTERS)}"] * bool(relation.note[0])
    plots = [figures.image(), figures.spectra(NO_IDS), figures.fit(), figures.ratio_residuals()]
    return [
        _title(f"{blue:.2f} Å / {red:.2f} Å"),
        (
            QRectF(330, 4, WIDTH - 330, 26),
            Words(outcome, 16, True, VERDICT_COLOURS[verdict], wrap=False),
        ),
        (QRectF(0, 34, WIDTH, 104), Words("\n".join(lines))),
        *_grid([*plots, *map(figures.residuals, columns)], QRectF(0, 140, WIDTH, HEIGHT - 140), 2),
    ]
