"""The names of lines in observed stars, with and without their labels."""

import numpy as np
import pytest

from specstudio.engine.spectra.naming import NamedLines, Origin
from specstudio.io.line_names import naming_list
from specstudio.io.spectra import open_spectra
from specstudio.project.home import new_unnamed_project
from specstudio.project.sightlines import observed_sightline

EVERY = 12


def names_in(project, spectrum, labels):
    """Each stellar line's place, and its species and wavelength."""
    sight = observed_sightline(project, spectrum, labels)
    found = NamedLines(naming_list(), sight, spectrum.wave, spectrum.flux).within(0, np.inf, 0, 10_000)
    return {it.blue: it.text.rstrip("+?") for it in found if it.origin is Origin.STAR}


@pytest.mark.parametrize("library", ["indous_fgk", "indous_hot_and_cool", "miles_odd"])
def test_names_without_labels(shared, report, library):
    file = open_spectra(shared / "libraries" / f"{library}.fits")
    stars = same = other = total = 0
    with new_unnamed_project() as project:
        for row, spectrum in enumerate(file):
            if row % EVERY or not np.isfinite(file.labels["teff"][row]):
                continue
            known, guessed = (names_in(project, spectrum, it) for it in (file.labels.row(row), {}))
            places, reach = np.array([*known, np.inf]), spectrum.info.resolution.fwhm / 2
            agreeing = sum(text in known.values() for text in guessed.values())
            rivals = sum(
                np.abs(places - at).min() < reach for at, it in guessed.items() if it not in known.values()
            )
            stars, same, other, total = stars + 1, same + agreeing, other + rivals, total + len(guessed)
    measured = (
        f"{same / total:.0%} of {total:,} names are given with labels too; {other / total:.1%} then differ"
    )
    report(f"Line names in {stars} stars of {library}, without their labels", measured)
