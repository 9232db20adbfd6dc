"""The names of lines in observed stars, with and without their labels, and zooming through them."""

import time
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from specstudio.engine.spectra.naming import NamedLines, Origin
from specstudio.io.line_names import naming_list
from specstudio.io.spectra import open_spectra
from specstudio.project.home import new_unnamed_project
from specstudio.project.sightlines import observed_sightline
from tests.benchmarks.heartbeat import Heartbeat
from tests.gui.driver import pixel_at
from tests.gui.test_plot_views import wheel

EVERY = 12
WRONG_SHIFTS = -1500, -900, 700, 1300


def sure_names(sight, spectrum):
    """The place, and the species and wavelength, of each stellar line that has no question mark."""
    found = NamedLines(naming_list(), sight, spectrum.wave, spectrum.flux).within(0, np.inf, 0, 10_000)
    return {it.blue: it.text.rstrip("+") for it in found if it.origin is Origin.STAR and it.text[-1] != "?"}


@pytest.mark.parametrize("library", ["indous_fgk", "indous_hot_and_cool", "miles_odd"])
def test_names_without_labels_and_at_wrong_velocities(shared, report, library):
    file = open_spectra(shared / "libraries" / f"{library}.fits")
    stars = labelled = other = total = chance = 0
    with new_unnamed_project() as project:
        for row, spectrum in enumerate(file):
            if row % EVERY or not np.isfinite(file.labels["teff"][row]):
                continue
            sight, blind = (observed_sightline(project, spectrum, it) for it in (file.labels.row(row), {}))
            known, guessed = sure_names(sight, spectrum), sure_names(blind, spectrum)
            places, reach = np.array([*known, np.inf]), spectrum.info.resolution.fwhm / 2
            other += sum(
                np.abs(places - at).min() < reach for at, it in guessed.items() if it not in known.values()
            )
            chance += np.mean([len(sure_names(replace(sight, star=it), spectrum)) for it in WRONG_SHIFTS])
            stars, labelled, total = stars + 1, labelled + len(known), total + len(guessed)
    measured = (
        f"{labelled:,} with labels, and {chance / labelled:.1%} as many at a wrong velocity; "
        f"{total:,} without labels, of which {other / total:.1%} contradict one with labels"
    )
    report(f"Line names without a question mark in {stars} stars of {library}", measured)


def test_zooming_through_named_lines(app, shared, report):
    app.drop(shared / "formats/sophie_s1d_gj436.fits")
    data = app.panel("Data")
    app.tab("Spectr")
    # As for the first spectrum that is shown.
    naming_list.cache_clear()
    with Heartbeat() as beat:
        app.click_row(data.table, 0)
    assert naming_list.cache_info().currsize
    plot, frames = data.spectrum_view.plot, []
    for notches in 28 * [1] + 28 * [-1]:
        start = time.perf_counter()
        wheel(plot, notches, pixel_at(plot, 5200, 1))
        QApplication.processEvents()
        frames.append(1000 * (time.perf_counter() - start))
    assert plot.figure.names.placed()
    longest = max(1000 * beat.longest, *frames)
    measured = f"{np.median(frames):.0f} ms a frame; longest stall {longest:.0f} ms, with the first drawing"
    report("Zoom an M dwarf of 300,000 pixels, with its names", measured, "", "100 ms", longest <= 100)
