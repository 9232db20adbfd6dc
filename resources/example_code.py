"""An example of a command for specstudio: python example_code.py

It runs in a folder that holds point.json, and leaves spectrum.txt there. To use a real code, replace
`compute` by lines that write that code's input from `labels`, run it with subprocess.run([...], check=True),
and read its output. If anything goes wrong, end with an error: the point is then listed as failed.

The spectra of this example are a toy, with made-up lines. They are not of any star.
"""

import json
import math
from pathlib import Path

STEP = 0.02
"""Angstrom. At most half the FWHM that is asked of specstudio, which does the broadening."""


def compute(labels, blue, red):
    """Wavelengths and normalised flux, with a line at each whole Angstrom."""
    theta = 5040 / labels["teff"]
    width = 0.02 * math.hypot(1.5, labels.get("vturb", 1.0))
    for pixel in range(round((red - blue) / STEP) + 1):
        wave = blue + pixel * STEP
        centre = round(wave)
        excitation, ionised = centre % 5, centre % 3 == 0
        strength = labels.get("feh", 0.0) - (excitation - 5) * (theta - 0.87)
        strength -= 0.3 * ionised * (labels.get("logg", 4.4) - 4.4)
        opacity = 0.5 * 10**strength * math.exp(-(((wave - centre) / width) ** 2))
        yield wave, 1 / (1 + opacity)


point = json.loads(Path("point.json").read_text())
rows = [row for blue, red in point["ranges"] for row in compute(point["labels"], blue, red)]
Path("spectrum.txt").write_text("".join(f"{wave:.4f} {flux:.7f}\n" for wave, flux in rows))
