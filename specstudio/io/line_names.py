"""The shipped list from which lines are named."""

from functools import cache

import numpy as np

from specstudio.engine.spectra.line_strengths import LineList
from specstudio.io.shipped import resource


@cache
def naming_list() -> LineList:
    with np.load(resource("line_names.npz")) as stored:
        return LineList(**stored)
