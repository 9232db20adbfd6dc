"""Tables typeset for a paper. astropy's writer has no continued parts, stacked headings or page breaks."""

from specstudio.io.tables.latex.columns import printed_columns, unit_tex
from specstudio.io.tables.latex.source import FIRST_WORDS, Printed, printed_table, sentence, write_latex

__all__ = [
    "FIRST_WORDS",
    "Printed",
    "printed_columns",
    "printed_table",
    "sentence",
    "unit_tex",
    "write_latex",
]
