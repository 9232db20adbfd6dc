"""PySME as its manual uses it, in one process. Prints the CPU seconds that a folder's requests take.

Run by the Python that has PySME, with the worker's script and the folder as arguments.
"""

import json
import runpy
import sys
import time
from pathlib import Path

import numpy as np
from pysme.synthesize import synthesize_spectrum

structure = runpy.run_path(sys.argv[1])["_structure"]
start = time.process_time()
for path in sorted(Path(sys.argv[2]).glob("request*.npz")):
    with np.load(path) as request:
        sme = structure(request, json.loads(request["star"].item()))
        sme.wave, sme.iptype, sme.ipres = [request["grid"]], "gauss", float(request["power"])
        np.save(path.with_suffix(".npy"), np.array(synthesize_spectrum(sme).synth[0]))
print(time.process_time() - start)
