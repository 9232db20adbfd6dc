"""The relation search and the vetting screen: speed on a simulated survey, accuracy on observed stars."""

import time
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from specstudio.demo.survey import simulate_survey
from specstudio.engine.ratios.search import search_relations
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.engine.ratios.selection import apply_cuts
from specstudio.engine.ratios.training import TrainingSet
from specstudio.io.spectra import write_stack
from specstudio.project.catalogue import Selection
from specstudio.project.loading import load_files
from specstudio.project.relations.searching import Request, run_search
from specstudio.project.store import Project
from tests.benchmarks.harness import best_time, duration, peak_memory
from tests.benchmarks.heartbeat import Heartbeat
from tests.engine.ratios.plain_search import plain_search
from tests.thermometry import paper_grid, unseen_errors

PAPER_SIZE = 1324
PAPER_CANDIDATES = 35_000
LIBRARY_CUTS = SearchSettings(min_rho=0.9, max_precision=200)
SEEDS = range(4)


def simulated(n_spectra):
    """24 stars with gaps, at S/N 200, and with labels that are off by 40 K rms from star to star."""
    survey = simulate_survey(n_spectra)
    stars = np.unique(survey.labels["star"], return_inverse=True)[1]
    teff = survey.labels["teff"] + np.random.default_rng(0).normal(0, 40, 24)[stars]
    return TrainingSet(survey.labels.with_columns({"teff": teff}), survey.prepared(paper_grid(), snr=200))


def whole_search(training, settings):
    search = search_relations(training, settings)
    return search, list(apply_cuts(search).funnel.values())


def paper_like(training):
    """The paper's method, with the cut on rho that leaves about as many candidates as the paper had."""
    loose = SearchSettings(method="paper", min_rho=0.8)
    rho = np.sort(np.abs(search_relations(training, loose).candidates.rho))
    return replace(loose, min_rho=round(float(rho[-PAPER_CANDIDATES]), 3))


def test_search_against_plain_numpy(report):
    training = simulated(PAPER_SIZE)
    settings = paper_like(training)
    ours = best_time(lambda: whole_search(training, settings), 5)
    curved = best_time(lambda: whole_search(training, SearchSettings()))
    memory = peak_memory()
    search, funnel = whole_search(training, settings)
    sample, start = search.sample, time.perf_counter()
    expected = plain_search(training.stack.flux[sample.rows], sample.label, sample.n_train, settings, 100)[0]
    plain = time.perf_counter() - start
    work = f"Relation search, 1324 x 13,333 with gaps, {funnel[3]:,} candidates"
    report(
        work,
        f"{duration(ours)}, {plain / ours:.0f}x",
        f"plain NumPy {duration(plain)}",
        "25x",
        plain >= 25 * ours,
    )
    report(
        "Its funnel",
        " > ".join(map(str, funnel)),
        " > ".join(map(str, expected)),
        "equal",
        funnel == expected,
    )
    report("Its peak memory", f"{memory / 1e9:.2f} GB", "", "1.5 GB", memory < 1.5e9)
    report("Relation search with the default, curved screening", duration(curved))


def test_search_at_ten_times_the_size(report):
    small, large = simulated(PAPER_SIZE), simulated(10 * PAPER_SIZE)
    for name, settings in (("paper", paper_like(small)), ("default", SearchSettings())):
        times = [best_time(lambda: whole_search(each, settings), 2) for each in (small, large)]  # noqa: B023
        ratio = times[1] / times[0]
        measured = f"{duration(times[1])}, {ratio:.1f}x"
        report(
            f"Relation search ({name}), 13,240 spectra",
            measured,
            f"1324: {duration(times[0])}",
            "12x",
            ratio <= 12,
        )
    report("Its peak memory", f"{peak_memory() / 1e9:.2f} GB", "", "4 GB", peak_memory() < 4e9)


def _turn(app, key):
    start = time.perf_counter()
    app.keys(key, wait=False)
    for _ in range(3):
        QApplication.processEvents()
    return time.perf_counter() - start


@pytest.mark.parametrize("n_spectra", [PAPER_SIZE, 10 * PAPER_SIZE])
def test_the_panel(app, report, tmp_path, n_spectra):
    training = simulated(n_spectra)
    write_stack(tmp_path / "survey.fits", training.stack, training.rows)
    del training
    app.drop(tmp_path / "survey.fits")
    panel, stalls, size = app.panel("Relations"), {}, f"{n_spectra:,} spectra"

    def watch(step, action):
        start = time.perf_counter()
        with Heartbeat() as beat:
            action()
        stalls[step] = beat.longest
        return time.perf_counter() - start

    searching = watch("search", lambda: app.click("Search"))
    report(f"Prepare, search and store in the window, {size}", duration(searching))
    watch("drag a cut", lambda: app.drag_plot(panel.search_tab.cuts, (100, 0), (95, 0)))
    watch("open Vet", lambda: app.tab("Vet"))
    for work, key in (("Turn to the next relation", "Right"), ("Accept, store and turn", "A")):
        median = float(np.median([_turn(app, key) for _ in range(25)]))
        targeted = n_spectra == PAPER_SIZE
        report(
            f"{work}, {size}", duration(median), "", "50 ms" * targeted, median < 0.05 if targeted else None
        )
    app.settle()
    for title, start in (("Accuracy", "Measure"), ("Stability", "Run the test"), ("Coverage", "")):
        watch(title, lambda title=title: app.tab(title))
        if start:
            watch(start, lambda start=start: app.click(start))
    app.will_pick(tmp_path / "relations.fits")
    watch("export", lambda: app.click(panel.export_tab.export_table))
    app.will_pick(tmp_path / "report.pdf")
    writing = watch("report", lambda: app.click(panel.export_tab.report))
    megabytes = (tmp_path / "report.pdf").stat().st_size / 1e6
    report(
        f"Vetting report, {len(panel.vetting.listed)} relations, {size}",
        f"{duration(writing)}, {megabytes:.0f} MB",
    )
    worst = max(stalls, key=stalls.get)
    print("Stalls in ms:", {step: round(1e3 * stall) for step, stall in stalls.items()})
    report(
        f"Longest stall in Relations, {size}",
        f"{duration(stalls[worst])} ({worst})",
        "",
        "100 ms",
        stalls[worst] < 0.1,
    )
    report(
        f"Peak memory of that window, {size}",
        f"{peak_memory() / 1e9:.2f} GB",
        "",
        "4 GB",
        peak_memory() < 4e9,
    )


@pytest.fixture
def library(shared):
    with Project.create() as project:
        load_files(project, [shared / "libraries/indous_fgk.fits"])
        return run_search(project, Request(Selection(where="feh > -0.6"), LIBRARY_CUTS))[0].training


def unseen_rms(training, settings, seeds=SEEDS):
    """By way of combining, over several deals of the folds; and covariance over median in each."""
    runs = [unseen_errors(training, replace(settings, seed=seed)).rms for seed in seeds]
    pooled = {
        method: float(np.sqrt(np.mean([run[method] ** 2 for run in runs])))
        for method in ("covariance", "median")
    }
    return pooled, [run["covariance"] / run["median"] for run in runs if run]


def test_accuracy_on_unseen_stars(report, library):
    for name, training, cuts in (
        ("Indo-US", library, LIBRARY_CUTS),
        ("Indo-US at the default cuts", library, SearchSettings()),
        ("simulated Cepheids", simulated(PAPER_SIZE), SearchSettings()),
    ):
        for method in ("paper", "auto"):
            settings = replace(cuts, method=method)
            (rms, shares), count = unseen_rms(training, settings), whole_search(training, settings)[1][-1]
            targeted = name == "Indo-US" and method == "auto"
            report(
                f"Teff of unseen stars, {name}, {method} method, {count} relations",
                f"{rms['covariance']:.1f} K",
                f"weighted median {rms['median']:.1f} K; share {min(shares):.2f}-{max(shares):.2f}",
                "60 K, and half the median's" * targeted,
                rms["covariance"] <= min(60, rms["median"] / 2) if targeted else None,
            )


def test_other_labels(report, library):
    for target, teff_term, min_rho in (
        ("logg", False, 0.8),
        ("logg", True, 0.8),
        ("feh", False, 0.8),
        ("feh", True, 0.8),
    ):
        settings = SearchSettings(target=target, teff_term=teff_term, min_rho=min_rho, min_excursion=0.05)
        count, rms = whole_search(library, settings)[1][-1], unseen_rms(library, settings, [0])[0]
        work = f"Unseen Indo-US {target}, {'with' if teff_term else 'no'} term in Teff, {count} relations"
        report(work, f"{rms['covariance']:.3f} dex" if rms else "none found")
