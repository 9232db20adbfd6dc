"""The shipped template of Cepheid velocity curves."""

from functools import cache

import numpy as np

from specstudio.engine.cepheids.template import VelocityTemplate
from specstudio.io.shipped import resource


@cache
def velocity_template() -> VelocityTemplate:
    with np.load(resource("velocity_template.npz")) as stored:
        return VelocityTemplate(**stored)
