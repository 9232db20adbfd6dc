"""The table of one star's published observations."""

from collections.abc import Sequence

import numpy as np

from specstudio.engine.table import DataTable

SAME_TIME = 6e-4
"""Days. A date rounded to three decimals on its way through a compilation is off by less."""


def merge_series(tables: Sequence[DataTable]) -> DataTable:
    """One series, in which an observation counts once, however many files or compilations repeat it."""
    series = DataTable.concatenate(tables).without("star")
    when = np.where(np.isnan(series["mjd"]), series.columns.get("phase", np.nan), series["mjd"])
    order = np.lexsort((when, series["value"], series["quantity"]))
    quantity, value, mjd = series["quantity"][order], series["value"][order], when[order]
    new = np.r_[True, (quantity[1:] != quantity[:-1]) | (np.diff(value) != 0) | (np.diff(mjd) > SAME_TIME)]
    return series.take(np.sort(np.minimum.reduceat(order, np.flatnonzero(new))))
