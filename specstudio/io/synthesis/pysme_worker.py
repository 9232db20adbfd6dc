"""Runs PySME in a process of its own, because some input makes its library end the process.

It imports nothing of specstudio, so any Python that has PySME can run it. Each line of its input names a
folder that holds `request.npz`. It writes `result.npz` there and answers with an empty line, or with why not.
"""

import fcntl
import json
import logging
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

BOLTZMANN, ATOMIC_MASS = 1.380649e-16, 1.66054e-24
MEAN_MASS = 1.26
"""Of a particle of neutral solar gas, in atomic masses. SME computes the density again from the state."""
RAYS = 3
"""Gauss-Legendre nodes in mu. The flux is then within 1e-4 of that from six."""
STEP = 1e-6
"""In ln(wavelength): 0.3 km/s, a fifth of a metal line's thermal width."""


def _structure(request: Any, star: dict[str, Any]) -> Any:
    import pandas as pd
    from pysme.abund import Abund
    from pysme.atmosphere.atmosphere import Atmosphere
    from pysme.linelist.linelist import LineList
    from pysme.sme import SME_Structure

    sme = SME_Structure()
    sme.abund = Abund(monh=0, pattern="asplund2009")
    sme.abund.update_pattern(star["abundances"])
    sme.teff, sme.logg, sme.vmic = star["teff"], star["logg"], star["vturb"]
    sme.vsini, sme.vmac = star["vsini"], star["vmacro"]
    mass, temperature, pressure, electrons = request["atmosphere"].T
    atoms = pressure / (BOLTZMANN * temperature) - electrons
    sme.atmo = Atmosphere(
        teff=sme.teff, logg=sme.logg, monh=0, method="embedded", geom="PP", depth="RHOX", interp="RHOX",
        rhox=mass, temp=temperature, xne=electrons, xna=atoms, rho=atoms * MEAN_MASS * ATOMIC_MASS,
    )  # fmt: skip
    names = {"species": "species", "wlcent": "wave", "excit": "excitation", "gflog": "loggf"}
    names |= {"gamrad": "radiative", "gamqst": "stark", "gamvw": "waals"}
    lines = pd.DataFrame({theirs: request[ours] for theirs, ours in names.items()})
    stage = lines["species"].str[-1].astype(float)
    lines = lines.assign(ionization=stage, atom_number=1.0, lande=1.0, depth=0.5, reference="")
    sme.linelist = LineList(lines, lineformat="short", medium="air")
    sme.wave = [np.exp(np.arange(np.log(blue), np.log(red), STEP)) for blue, red in request["ranges"]]
    return sme


def _compute(request: Any) -> dict[str, Any]:
    from pysme.synthesize import Synthesizer
    from scipy.interpolate import CubicSpline

    nodes, weights = np.polynomial.legendre.leggauss(RAYS)
    mu = (1 - nodes) / 2

    class OverRays(Synthesizer):
        """With no velocity field the disk needs no annuli: the flux is the integral of I(mu) mu."""

        def synthesize_segment(self, *arguments: Any, **options: Any) -> tuple[Any, ...]:
            wave, line, continuum, *rest = super().synthesize_segment(*arguments, **options)
            return wave, weights * mu @ line, weights * mu @ continuum, *rest

    sme = _structure(request, json.loads(request["star"].item()))
    waves = [np.array(wave) for wave in sme.wave]
    if sme.vsini or sme.vmac:
        synthesizer = Synthesizer()
        flux = [np.array(part) for part in synthesizer.synthesize_spectrum(sme).synth]
    else:
        synthesizer, sme.mu = OverRays(), mu
        sme.specific_intensities_only, sme.normalize_by_continuum = True, False
        sme = synthesizer.synthesize_spectrum(sme)
        flux = [
            CubicSpline(own, line / continuum)(wave.clip(own[0], own[-1]))
            for wave, own, line, continuum in zip(waves, sme.wint, sme.sint, sme.cint, strict=True)
        ]
    result = {"wave": np.concatenate(waves), "flux": np.concatenate(flux)}
    if request["with_depths"]:
        result["depths"] = synthesizer.get_dll().CentralDepth(sme.mu, sme.accrt)
    return result


def main(home: str) -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    # The library prints and leaves a log where it runs, and PySME's first import writes to the home folder.
    os.dup2(2, 1)
    os.chdir(home)
    os.environ["HOME"] = home
    with Path(home, "lock").open("w") as lock:
        # Or one process would read the files that another has half written.
        fcntl.flock(lock, fcntl.LOCK_EX)
        import pysme

    logging.getLogger(pysme.__name__).setLevel(logging.ERROR)
    for line in sys.stdin:
        folder, problem = Path(json.loads(line)), ""
        try:
            with np.load(folder / "request.npz") as request:
                np.savez(folder / "result.npz", **_compute(request))
        except Exception as error:  # noqa: BLE001 - whatever it is, it is this point's reason
            problem = " ".join(f"{type(error).__name__}: {error}".split())
        print(problem, file=answers)


if __name__ == "__main__":
    main(sys.argv[1])
