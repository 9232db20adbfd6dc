"""Rebuild the template of velocity curves: python packaging/resources/velocity_template.py SERIES...

The shipped one is from the 56 Cepheids of 10 to 39 d compiled by Pejcha & Kochanek (2012).
"""

import sys
from pathlib import Path

import numpy as np

from specstudio.engine.cepheids.star import StarSettings
from specstudio.engine.cepheids.template import train_template
from specstudio.io.series import series_and_remark
from specstudio.io.tables import read_table
from specstudio.project.cepheids.importing import with_series
from specstudio.project.cepheids.stars import Star, fold

SHORTEST = 10.0
"""Days. The bump crosses maximum light here, and the curves of shorter periods have another shape."""

blank = Star("", StarSettings(velocity_template=False))
stars = [
    fold(with_series(blank, series_and_remark(read_table(path), path)[0])) for path in map(Path, sys.argv[1:])
]
template = train_template([star for star in stars if star.ephemeris.period > SHORTEST])
np.savez(Path(__file__).parents[2] / "resources" / "velocity_template.npz", **vars(template))
