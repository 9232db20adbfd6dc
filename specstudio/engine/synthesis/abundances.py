"""A fit as the table that a paper prints."""

import numpy as np

from specstudio.engine.label_text import label_title, usual_unit
from specstudio.engine.psm.fit_rows import upper_limits
from specstudio.engine.psm.labels import element_of
from specstudio.engine.psm.results import StarFit
from specstudio.engine.synthesis.composition import SOLAR
from specstudio.engine.table import DataTable

_SPEEDS = "rv", "broadening", "vsini", "vmacro"


def abundance_table(fit: StarFit) -> DataTable:
    """A row for each parameter, with its `value` and `error`, and an `upper_limit` if it is not detected.

    A detected element also has `x_h`, which from [X/Fe] + [Fe/H] gets an error that counts the covariance
    of the two, and `log_eps` = [X/H] + the Sun's log N(X)/N(H) + 12.
    """
    assert fit.covariance is not None
    kinds = [element_of(name) or ("", "") for name in fit.names]
    rows, limits, iron = [], upper_limits(fit), np.array([kind == ("fe", "h") for kind in kinds])
    for index, (name, (element, against)) in enumerate(zip(fit.names, kinds, strict=True)):
        unit = "km/s" if name in _SPEEDS else usual_unit(name)
        row = {
            "label": label_title(name),
            "value": fit.values[index],
            "error": fit.errors[index],
            "unit": unit,
        }
        row |= {"upper_limit": limits.get(name), "element": "", "x_h": None, "e_x_h": None, "log_eps": None}
        if (symbol := element.title()) in SOLAR and name not in limits and (against == "h" or iron.any()):
            terms = 1.0 * ((np.arange(len(kinds)) == index) | (iron & (against != "h")))
            x_h, error = terms @ fit.values, np.sqrt(terms @ fit.covariance @ terms)
            row |= {"element": symbol, "x_h": x_h, "e_x_h": error, "log_eps": x_h + SOLAR[symbol]}
        rows.append(row)
    return DataTable.from_rows(rows)
