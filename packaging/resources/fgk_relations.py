"""Rebuild the shipped FGK thermometer: python packaging/resources/fgk_relations.py INDOUS_FGK.fits

The file is a stack of Indo-US spectra (Valdes et al. 2004) with the labels of Wu et al. (2011).
The error stated with the set comes from folds in which the whole search is repeated.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from specstudio.engine.ratios.calibration import calibrated
from specstudio.engine.ratios.folds import held_out_errors, search_in_folds
from specstudio.engine.ratios.search import search_relations
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.engine.ratios.selection import apply_cuts
from specstudio.engine.ratios.training import TrainingSet
from specstudio.engine.spectra.prepare import common_resolution, prepare_spectrum
from specstudio.engine.spectra.rest import rest_shift
from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.io.relations import write_relations
from specstudio.io.relations.native import BUILT_IN
from specstudio.io.spectra import open_spectra
from specstudio.io.templates import shipped_templates

# Loose cuts leave enough relations for spectra that lack the blue.
SETTINGS = SearchSettings(min_rho=0.85, min_excursion=0.1, max_precision=200)

library = open_spectra(Path(sys.argv[1]))
rows = np.flatnonzero(library.labels["feh"] > -0.6)
spectra = [library.spectra[row] for row in rows]
resolution = common_resolution([spectra[0].info])
prepared = [
    prepare_spectrum(spectrum, rest_shift(spectrum, shipped_templates()).shift, resolution)
    for spectrum in spectra
]
stack = SpectrumStack(prepared[0].wave, np.array([each.flux for each in prepared]), None, prepared[0].info)
training = TrainingSet(library.labels.take(rows), stack)

search = search_relations(training, SETTINGS)
found = search.candidates.take(apply_cuts(search).independent)
relations = replace(
    calibrated(found, training, search.sample.rows),
    cross_validated=held_out_errors(training, SETTINGS, search_in_folds(training, SETTINGS), found).rms,
    provenance={
        "name": "FGK dwarfs and giants (Indo-US)",
        "caution": "For stable FGK dwarfs and giants. This is not a calibration for Cepheids.",
        "training": f"{len(rows)} stars of the Indo-US library (Valdes et al. 2004) with [Fe/H] > -0.6, "
        "with the labels of Wu et al. (2011)",
        "cuts": f"|rho| > {SETTINGS.min_rho}, excursion > {SETTINGS.min_excursion}, "
        f"precision < {SETTINGS.max_precision} K; not vetted",
    },
)
write_relations(Path(__file__).parents[2] / "resources" / BUILT_IN["fgk"], relations)
print(len(relations), "relations; rms on unseen stars:", relations.cross_validated)
