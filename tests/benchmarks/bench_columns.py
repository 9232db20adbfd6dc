"""Results as columns: 100,000 spectra with 134 columns of fits each, and a project of 1324 files."""

import gc
import time

import numpy as np
from PySide6.QtCore import Qt

from specstudio.engine.psm.fit_rows import column_units
from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.spectra import write_stack
from specstudio.project.catalogue import Subset, catalogue, save_subset
from specstudio.project.columns import all_columns
from specstudio.project.loading import load_files
from specstudio.project.means import means_by
from specstudio.project.psm import fitting
from specstudio.project.store import Project
from tests.benchmarks.harness import best_time, duration
from tests.benchmarks.heartbeat import Heartbeat
from tests.small_spectra import AT_REST, one_spectrum

ROWS = 100_000
ELEMENTS = ["c", "n", "o", "na", "mg", "al", "si", "s", "k", "ca", "ti", "v", "mn", "ni", "cr", "co"]


def fill(project, folder, count=ROWS):
    """Made-up numbers in the columns of a fit of 19 labels, for four visits to each star."""
    random = np.random.default_rng(2)
    labels = {
        name: random.normal(mean, mean / 9, count)
        for name, mean in {"teff": 5500, "logg": 3, "feh": 1}.items()
    }
    numbers = random.permutation(count)
    labels |= {
        "name": np.char.add("visit ", numbers.astype("U6")),
        "mjd": random.uniform(58000, 59000, count),
    }
    labels["star"] = np.char.add("HD ", (numbers // 4).astype("U6"))
    stack = SpectrumStack(np.linspace(5000, 5010, 200), np.ones((count, 200), np.float32), None, AT_REST)
    write_stack(folder / "long.fits", stack, DataTable(labels))
    load_files(project, [folder / "long.fits"])
    rows, setup = catalogue(project), fitting.FitSetup()
    names = column_units(dict.fromkeys(["teff", "logg", "feh", *(f"{it}_h" for it in ELEMENTS), "rv"], ""))
    fits = {name: random.uniform(0.01, 0.1, count) for name in list(names)[:132]}
    fits |= {"teff": labels["teff"] + random.normal(0, 80, count), "chi2_reduced": np.ones(count)}
    fits |= {"flags": random.choice(["", "poor_fit", "at_bound poor_fit"], count), "id": rows["id"]}
    fitting.store_batch(project, setup, fitting.batch_inputs(project, setup), rows, DataTable(fits))


def test_gathering(report, tmp_path):
    with Project.create() as project:
        fill(project, tmp_path)
        start = time.perf_counter()
        table = all_columns(project)
        first, fits = time.perf_counter() - start, project.get(fitting.FIT_BATCH).table
        copied = sum(it.nbytes for name, it in table.columns.items() if "fit_" in name)
        copied -= sum(
            it.nbytes for it in fits.columns.values() if any(it is own for own in table.columns.values())
        )
        again = best_time(lambda: (save_subset(project, "all", Subset()), all_columns(project)))
        report(
            f"Gather {len(table.columns)} columns of 100,000 spectra",
            f"{duration(first)}, and {duration(again)} after an edit; {copied / 1e6:.0f} MB copied",
        )
        report(
            "Means of a difference by star, 100,000 spectra",
            duration(best_time(lambda: means_by(table, "star", ["fit_teff - teff"]))),
        )


def report_stalls(app, report, what, steps):
    stalls = {}
    for name, step in steps.items():
        with Heartbeat() as beat:
            step()
            app.settle()
        stalls[name] = beat.longest
    print({name: duration(seconds) for name, seconds in stalls.items()})
    worst = max(stalls, key=stalls.get)
    report(f"Longest stall {what}", f"{duration(stalls[worst])} ({worst})", "", "100 ms", stalls[worst] < 0.1)


def test_long_table_of_results(app, report, tmp_path):
    data = app.panel("Data")
    # As the application does once it has imported its panels.
    gc.freeze()
    fill(app.project, tmp_path)
    header, where = data.table.horizontalHeader(), data.filter.where
    steps = {
        "show": app.settle,
        "sort by name": lambda: header.setSortIndicator(0, Qt.SortOrder.DescendingOrder),
        "find a name": lambda: app.type(data.find_name, "visit 12"),
        "clear it": lambda: app.type(data.find_name, ""),
        "all columns": lambda: app.choose(data.spectra.group, "All columns"),
        "type a difference": lambda: app.type(where, "fit_teff-teff>100"),
        "type flags": lambda: app.type(where, "fit_flags lacks at_bound"),
        "type a name": lambda: app.type(where, "name!=visit 12"),
        "type a star": lambda: app.type(where, "star!=hd12"),
        "select all": lambda: app.click("Select all"),
        "sort the selection": lambda: header.setSortIndicator(1, Qt.SortOrder.AscendingOrder),
        "name a subset": lambda: app.click("From shown"),
    }
    report_stalls(app, report, "in a table of 100,000 fits", steps)


def test_reopening(app, report, tmp_path):
    (folder := tmp_path / "raw").mkdir()
    for number in range(1324):
        one_spectrum(folder / f"{number}.fits", number / 2000)
    app.panel("Data")
    app.drop(folder)
    app.will_pick(tmp_path / "many.specstudio")
    app.click("Name this project…")
    app.restart()
    report_stalls(app, report, "in reopening a project of 1324 files", {"reopen": lambda: app.click("many")})
