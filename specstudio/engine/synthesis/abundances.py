"""A fit's labels as the table that a paper prints."""

from collections.abc import Sequence

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.label_text import label_title, usual_unit
from specstudio.engine.synthesis.composition import SOLAR, element_of
from specstudio.engine.table import DataTable

_SPEEDS = "rv", "broadening", "vsini"


def abundance_table(names: Sequence[str], values: Floats, covariance: Floats) -> DataTable:
    """A row for each parameter, with its `value` and `error`, where an element's is [X/Fe].

    Iron and the other elements also have `x_h` = [X/Fe] + [Fe/H], whose error counts the covariance of the
    two, and `log_eps` = [X/H] + the Sun's log N(X)/N(H) + 12.
    """
    rows, iron = [], np.array(names) == "feh"
    for index, name in enumerate(names):
        unit = "km/s" if name in _SPEEDS else usual_unit(name)
        row = {"label": label_title(name), "value": values[index], "error": covariance[index, index] ** 0.5}
        rows.append(row | {"unit": unit, "element": ""})
        if symbol := "Fe" if name == "feh" else element_of(name):
            both = 1.0 * (iron | (np.arange(len(names)) == index))
            x_h, error = both @ values, np.sqrt(both @ covariance @ both)
            rows[-1] |= {"element": symbol, "x_h": x_h, "e_x_h": error, "log_eps": x_h + SOLAR[symbol]}
    return DataTable.from_rows(rows)
