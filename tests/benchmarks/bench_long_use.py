"""Hours of random use without the pauses: no fault, and memory that levels off.

SPECSTUDIO_WALK_SEEDS lists the seeds, and SPECSTUDIO_WALK_ACTIONS gives the actions of each.
"""

import gc
import os
import re
import time

import numpy as np
import psutil

from tests.gui.walk import Walk
from tests.gui.walk_projects import walk_folders  # noqa: F401 - a fixture

SEEDS = [
    int(seed) for seed in os.environ.get("SPECSTUDIO_WALK_SEEDS", "").replace(",", " ").split()
] or range(2)
ACTIONS = int(os.environ.get("SPECSTUDIO_WALK_ACTIONS", 5000))


def test_a_long_random_walk(app, walk_folders, monkeypatch, report):  # noqa: F811
    process, held, start = psutil.Process(), [], time.process_time()

    def measure():
        # The application does this after closing a project, which the walk does every few seconds.
        if len(held) % 100 == 0:
            gc.collect()
        held.append(process.memory_info().rss)

    walks = [Walk(app, *walk_folders, seed).run(ACTIONS, monkeypatch, measure) for seed in SEEDS]
    seen = set().union(*(walk.seen for walk in walks))
    untried = sorted(seen.difference(*(walk.tries for walk in walks)))
    faulty = [walk for walk in walks if walk.faults]
    plots, tabs = (
        {name for name in seen if re.search(f" > {kind} [^>]*$", name)} for kind in ("plot", "tab")
    )
    with_data = set().union(*(walk.used_with_data for walk in walks))
    print("Not used with data:", *sorted(plots - with_data), sep="\n  ")
    print("Not tried:", *untried, sep="\n  ")
    timed = sorted(
        (seconds, walk.seed, walk.trail[n]) for walk in walks for n, seconds in enumerate(walk.seconds)
    )
    print("Slowest:", *("{:.1f} s, seed {}, {}".format(*action) for action in timed[:-11:-1]), sep="\n  ")
    report(
        f"{len(held):,} random actions, with seeds {', '.join(map(str, SEEDS))}",
        f"{sum(len(walk.faults) for walk in walks)} faults; "
        f"{len(seen) - len(untried)} of the {len(seen)} controls and menu entries that came into view "
        f"were used, with {len(tabs.difference(untried))} of {len(tabs)} tabs, "
        f"and {len(with_data)} of {len(plots)} plots while they showed data; "
        f"{sum(walk.pacer.capped for walk in walks)} long jobs were cancelled; "
        f"{time.process_time() - start:.0f} CPU seconds",
        "",
        "no fault",
        not faulty,
    )
    quarters = [np.median(quarter) / 1e6 for quarter in np.array_split(held, 4)]
    report(
        "Memory in each quarter of those actions",
        ", ".join(f"{megabytes:.0f}" for megabytes in quarters) + " MB",
        "",
        "levels off: under 2% more in the last",
        quarters[3] < 1.02 * quarters[2],
    )
    assert not faulty, "\n".join(map(str, faulty))


def test_every_gesture_in_every_plot(app, walk_folders, monkeypatch, report):  # noqa: F811
    walk = Walk(app, *walk_folders, SEEDS[0]).sweep(monkeypatch)
    plots = {name for name in walk.seen if re.search(" > plot [^>]*$", name)}
    print("Not used with data:", *sorted(plots - walk.used_with_data), sep="\n  ")
    report(
        f"Each gesture in each plot: {walk.step:,} actions",
        f"{len(walk.faults)} faults; {len(walk.used_with_data)} of {len(plots)} plots showed data",
        "",
        "no fault",
        not walk.faults,
    )
    assert not walk.faults, str(walk)
