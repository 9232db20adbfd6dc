"""Accuracy and speed of IRSB, velocities and rephasing."""

import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
from astropy.timeseries import LombScargle
from PySide6.QtWidgets import QApplication

import specstudio
from specstudio.demo.cepheids import load_survey
from specstudio.demo.survey import simulate_survey
from specstudio.engine.cepheids.ephemeris import seasons
from specstudio.engine.cepheids.folding import fold_star
from specstudio.engine.cepheids.irsb import solve_irsb
from specstudio.engine.cepheids.irsb_result import IrsbFlag, IrsbSettings
from specstudio.engine.cepheids.period import search_period
from specstudio.engine.cepheids.rephasing import RephaseSettings, ShiftFlag, propose_shifts
from specstudio.engine.cepheids.star import StarSettings
from specstudio.engine.cepheids.template import train_template
from specstudio.engine.errors import InputError
from specstudio.engine.ratios.search_settings import SearchMethod, SearchSettings
from specstudio.engine.ratios.selection import apply_cuts
from specstudio.engine.spectra.velocity import measure_velocity
from specstudio.io.bolometric import bolometric_table
from specstudio.io.spectra import open_spectra
from specstudio.io.tables import read_table
from specstudio.io.templates import shipped_templates
from specstudio.project.catalogue import catalogue, positions
from specstudio.project.cepheids.edits import accept_shifts
from specstudio.project.cepheids.evidence import comparisons, describe_comparison
from specstudio.project.cepheids.importing import with_series
from specstudio.project.cepheids.labels import star_table
from specstudio.project.cepheids.stars import STARS, Star, fold, irsb
from specstudio.project.relations.searching import Request, run_search
from specstudio.project.store import Project
from tests.benchmarks.harness import best_time, duration
from tests.benchmarks.heartbeat import Heartbeat
from tests.cepheid_files import read_series


@cache
def real_stars(shared):
    """Each with its catalogue period, and with the reddening of Storm et al. or else a guess."""
    periods, known = (read_table(shared / f"cepheids/{name}.csv") for name in ("periods", "irsb_baseline"))
    reddening = dict(zip(known["star"], known["ebv"], strict=True))
    return {
        name: with_series(
            Star(name, StarSettings(period=period, ebv=reddening.get(name, 0.5))),
            read_series(shared / f"cepheids/series/{name}.csv"),
        )
        for name, period in zip(periods["star"].tolist(), periods["period_d"].tolist(), strict=True)
    }


def with_settings(star, **settings):
    return replace(star, settings=replace(star.settings, **settings))


def test_periods(shared, report):
    for dropped, target in ((0, 56), (0.3, 55)):
        rng, right, times = np.random.default_rng(0), 0, []
        for star in real_stars(shared).values():
            series, start = star.series.take(rng.random(len(star.series)) >= dropped), time.perf_counter()
            with suppress(InputError):
                right += abs(fold(Star("", series=series)).ephemeris.period / star.settings.period - 1) < 1e-3
            times.append(time.perf_counter() - start)
        work = f"Periods of 57 stars with no hint, {dropped:.0%} of the observations dropped"
        report(f"{work}: within 0.1%", str(right), "", f"{target} or more", right >= target)
        report(f"{work}: the slowest", duration(max(times)), "", "0.5 s", max(times) < 0.5)

    def peer(series):
        grid = np.arange(1 / 120, 1 / 1.3, 0.25 / np.ptp(series["mjd"]))
        for quantity in set(series["quantity"]):
            own = series.take(series["quantity"] == quantity)
            LombScargle(own["mjd"], own["value"]).power(grid, assume_regular_frequency=True)

    every = [star.series for star in real_stars(shared).values()]
    ours = best_time(lambda: [search_period(series, series["left_out"]) for series in every], 1) / 57
    theirs = best_time(lambda: [peer(series) for series in every], 1) / 57
    report(
        "A star's periodogram",
        duration(ours),
        f"{duration(theirs)} (astropy, one stretch)",
        "2x",
        theirs > 2 * ours,
    )


def test_irsb_accuracy(shared, report):
    stars, known = real_stars(shared), read_table(shared / "cepheids/irsb_baseline.csv")
    storm = read_table(shared / "cepheids/storm2011_irsb.csv")
    results = [irsb(stars[name]) for name in known["star"]]
    distance, error = np.transpose([(each.distance, each.error("distance")) for each in results])
    ours, baseline = distance / known["storm_d_pc"], known["d_pc"] / known["storm_d_pc"]
    sigma = np.hypot(error, storm["e_d_pc"][positions(storm["star"], known["star"])])
    median, close = np.median(ours), np.sum(np.abs(ours - 1) < 0.1)
    agree, quoted = np.sum(np.abs(distance - known["storm_d_pc"]) < 2 * sigma), np.median(error / distance)
    work = "IRSB against Storm et al., 29 stars"
    report(
        f"{work}: median ratio",
        f"{median:.3f}",
        f"{np.median(baseline):.3f}",
        "0.97-1.03",
        abs(median - 1) < 0.03,
    )
    report(
        f"{work}: within 10%", str(close), str(np.sum(np.abs(baseline - 1) < 0.1)), "24 or more", close >= 24
    )
    report(f"{work}: mean difference", *(f"{np.abs(np.log(each)).mean():.1%}" for each in (ours, baseline)))
    report(f"{work}: within two sigma", str(agree), "", "26 or more", agree >= 26)
    report(f"{work}: median quoted error", f"{quoted:.1%}", "", "under 7%", quoted < 0.07)
    far = [
        f"{n} {r:.2f} {' '.join(each.flags)}".strip()
        for n, r, each in zip(known["star"], ours, results, strict=True)
        if abs(r - 1) >= 0.1
    ]
    report(f"{work}: the others", ", ".join(far))

    adopted, lowered = (irsb(with_settings(stars["delta_Cep"], ebv=ebv)) for ebv in (0.075, 0.069))
    near = abs(adopted.distance / 267 - 1) < 0.06
    report("IRSB distance of delta Cep", f"{adopted.distance:.0f} pc", "267 pc (Storm)", "within 6%", near)
    drop = np.mean(adopted.curves["teff"] - lowered.curves["teff"])
    report(
        "Its Teff for 0.006 less E(B-V)", f"-{drop:.1f} K", "-23 K (paper)", "within 3 K", abs(drop - 23) <= 3
    )
    teff = irsb(stars["l_Car"]).curves["teff"]
    near = max(abs(teff.min() - 4578), abs(teff.max() - 5282)) < 100
    report(
        "IRSB Teff of l Car",
        f"{teff.min():.0f}-{teff.max():.0f} K",
        "4578-5282 K (paper)",
        "within 100 K",
        near,
    )


def test_dates_half_a_day_off(shared, report):
    """Each series both ways, and two sources of ten points or more one way, in each star."""
    stars = [star for star in real_stars(shared).values() if len(fold(star).curves) == 3]
    sound, rng, trials = [irsb(star) for star in stars], np.random.default_rng(0), defaultdict(list)
    for star, before in zip(stars, sound, strict=True):
        series = star.series
        names, counts = np.unique(series["source"], return_counts=True)
        slips = [
            (each, days * (series["quantity"] == each)) for each in ("rv", "V", "K") for days in (0.5, -0.5)
        ]
        for name in rng.choice(names[counts >= 10], 2, replace=False):
            slips.append(("one source", rng.choice([0.5, -0.5]) * (series["source"] == name)))
        for kind, days in slips:
            try:
                found = irsb(replace(star, series=series.with_columns({"mjd": series["mjd"] + days})))
            except InputError:
                trials[kind].append((True, 0, 0))
                continue
            flagged = not {IrsbFlag.HALF_DAY, IrsbFlag.OUT_OF_STEP}.isdisjoint(found.flags)
            moved = abs(found.distance - before.distance)
            trials[kind].append((flagged, moved / before.distance, moved / found.error("distance")))
    for kind, each in trials.items():
        caught, moved, sigmas = np.transpose(each)
        measured = (
            f"{caught.sum():.0f} of {len(each)} caught; {np.sum(moved[caught == 0] > 0.1)} others "
            f"move by over 10%; {np.sum(sigmas > 2)} by over two sigma"
        )
        report(f"Dates of {kind} half a day off", measured)
    alarms = [star.name for star, each in zip(stars, sound, strict=True) if IrsbFlag.HALF_DAY in each.flags]
    term = np.median([each.summary()["e_distance_dates"] / each.distance for each in sound])
    report(f"{len(stars)} unaltered stars flagged for half a day", f"{alarms}; median term {term:.1%}")


def test_the_velocity_template(shared, report):
    """Each star is held to a template made of the others. Nothing here looks at published distances."""
    stars = {
        name: fold(with_settings(star, velocity_template=False)) for name, star in real_stars(shared).items()
    }
    rng, radii, misses = np.random.default_rng(0), [], []
    for name, whole in stars.items():
        others = [star for other, star in stars.items() if other not in (name, "delta_Cep")]
        template, period, own = train_template(others), whole.ephemeris.period, whole.rows("rv")
        with suppress(InputError):
            both = (
                solve_irsb(s, 0.5, 0, bolometric_table(), IrsbSettings())
                for s in (template.applied_to(whole), whole)
            )
            radii.append(np.log([period, *(each.radius for each in both)]))
        for out in (own & (rng.random(len(own)) < 0.3), own & ((whole.phase - rng.random()) % 1 < 0.2)):
            if out.any() and np.sum(own & ~out) > 6:
                bare = fold_star(whole.series, period, left_out=out)
                residuals = (
                    whole.series["value"] - s.offset - s.curves["rv"](s.phase)
                    for s in (template.applied_to(bare), bare)
                )
                misses.append([np.minimum(np.abs(each[out]), 8).mean() for each in residuals])
    period, *both = np.transpose(radii)
    scatter = [np.abs(each - np.polyval(np.polyfit(period, each, 1), period)).mean() for each in both]
    report(
        f"IRSB: mean miss of a period-radius relation, {len(period)} stars",
        f"{scatter[0]:.1%}",
        f"{scatter[1]:.1%} with no template",
    )
    held = np.exp(np.log(misses).mean(axis=0))
    report("Miss of held-out velocities", f"{held[0]:.2f} km/s", f"{held[1]:.2f} km/s with no template")


def test_against_spectroscopy_and_interferometry(shared, report):
    temperatures = read_series(shared / "cepheids/teff_spectroscopic.csv")
    for name in read_table(shared / "cepheids/irsb_baseline.csv")["star"].tolist():
        star = with_series(real_stars(shared)[name], temperatures.take(temperatures["star"] == name))
        for each in comparisons(star):
            report(f"{name} at E(B-V) = {star.settings.ebv}", describe_comparison(each.summary()))


def test_the_whole_sample_in_the_window(app, shared, report):
    panel = app.panel("Phase")
    start = time.perf_counter()
    with Heartbeat() as heartbeat:
        app.drop(shared / "cepheids/series", shared / "cepheids/irsb_baseline.csv")
        app.tab("Sample")
    seconds, work = (
        time.perf_counter() - start,
        f"{len(panel.sample.table.table)} stars from files to the sample table",
    )
    report(f"{work}, periods not given", duration(seconds), "", "15 s", seconds < 15)
    report(f"{work}: longest stall", duration(heartbeat.longest), "", "100 ms", heartbeat.longest < 0.1)


def test_delta_cep_velocities(shared, report):
    star = fold(with_settings(real_stars(shared)["delta_Cep"], epoch=48304.736))
    table = specstudio.measure_velocities(shared / "cepheids/delta_cep_spectra", ra=337.2928, dec=58.4152)
    residual = np.array(table["rv"]) - star.curves["rv"](star.ephemeris.phase(np.array(table["mjd"])))
    measured = f"{residual.std():.2f} km/s rms, offset {residual.mean():+.1f}"
    report(
        f"{len(table)} delta Cep velocities about the 1980 curve", measured, "", "2 km/s", residual.std() < 2
    )


def test_injected_shifts(shared, report):
    """Each season in turn is left out of the reference curve, shifted, and rephased onto the rest."""
    rng, trials = np.random.default_rng(0), []
    for whole in map(fold, real_stars(shared).values()):
        series, rows = whole.series, np.flatnonzero(whole.rows("rv"))
        season = seasons(series["mjd"][rows])
        for own in (rows[season == number] for number in np.unique(season) if np.sum(season != number) >= 20):
            star = fold_star(series, whole.ephemeris.period, left_out=np.isin(np.arange(len(series)), own))
            shift = rng.uniform(-0.1, 0.1)
            columns = (
                star.phase[own] - shift,
                series["value"][own],
                series["error"][own],
                0 * own,
                series["source"][own],
            )
            found = propose_shifts(star.curves["rv"], *columns, RephaseSettings(), star.velocity_drift)[0]
            unfixed = not {ShiftFlag.UNCONSTRAINED, ShiftFlag.POOR_FIT}.isdisjoint(found.flags)
            trials.append((abs(found.shift - shift), found.e_shift, unfixed))
    miss, error, unfixed = np.transpose(trials)
    good, fixed = error < 0.01, unfixed == 0
    median = np.median(miss[good])
    report(
        f"Injected shifts, {good.sum()} real seasons quoted to 0.01",
        f"median miss {median:.4f}",
        "",
        "0.005",
        median <= 0.005,
    )
    report(
        f"Injected shifts, all {fixed.sum()} seasons not flagged", f"median miss {np.median(miss[fixed]):.4f}"
    )
    one, two = (np.mean(miss[~good] < sigmas * error[~good]) for sigmas in (1, 2))
    measured = f"{one:.0%} within 1 sigma, {two:.0%} within 2"
    report(
        f"Injected shifts, the other {np.sum(~good)} seasons",
        measured,
        "68%, 95%",
        "as quoted",
        one > 0.63 and two > 0.9,
    )


def test_full_survey(report, tmp_path):
    survey, request = simulate_survey(), Request(settings=SearchSettings(method=SearchMethod.PAPER))

    with Project.create() as project:
        load_survey(project, survey, tmp_path)
        before, n_before = (
            catalogue(project)["teff"],
            len(apply_cuts(run_search(project, request)[1]).independent),
        )
        accept_shifts(project, project.keys(STARS))
        (stored, search), rows, stars = run_search(project, request), catalogue(project), star_table(project)
    kept = apply_cuts(search).independent
    ratios = stored.training.ratios(search.candidates.take(kept), np.arange(len(rows))).T

    def scatter(teff):
        """The median over the same relations, each fitted afresh to these labels."""
        pairs = [(ratio[np.isfinite(ratio)].astype(float), teff[np.isfinite(ratio)]) for ratio in ratios]
        return np.median([np.std(y - np.polyval(np.polyfit(x, y, 2), x)) for x, y in pairs])

    work, truth = (
        "Simulated survey of 1324 raw spectra, rephased",
        survey.labels["teff"][positions(survey.labels["name"], rows["name"])],
    )
    report(
        f"{work}: independent relations",
        str(len(kept)),
        f"{n_before} before",
        "100 or more",
        len(kept) >= 100,
    )
    old, new = scatter(before), scatter(rows["teff"])
    report(f"{work}: their median scatter", f"{new:.0f} K", f"{old:.0f} K before", "lower", new < old)
    report(
        f"{work}: rms error of the labels",
        f"{np.std(rows['teff'] - truth):.0f} K",
        f"{np.std(before - truth):.0f} K before",
    )
    flagged, binaries = (
        stars["star"][stars["status"] == "orbit?"].tolist(),
        [s.name for s in survey.stars if s.orbit_amplitude],
    )
    report(f"{work}: flagged for orbits", ", ".join(flagged), "", ", ".join(binaries), flagged == binaries)


def test_harps_velocity(shared, report):
    spectrum = open_spectra(shared / "formats/harps_s1d_sun_ganymede.fits")[0]
    seconds = best_time(
        lambda: measure_velocity(replace(spectrum, wave=spectrum.wave.copy()), shipped_templates()), 5
    )
    report("Velocity of a HARPS spectrum, once read", duration(seconds), "", "50 ms", seconds < 0.05)


def test_demo_opens(app, report):
    start = time.perf_counter()
    app.window.open_demo("cepheids")
    app.settle()
    seconds = time.perf_counter() - start
    report("Cepheid demo, simulated and opened", duration(seconds), "", "10 s", seconds < 10)


def test_redraws(app, report, tmp_path):
    load_survey(app.project, simulate_survey(), tmp_path)
    panel = app.panel("Phase")

    def median_time(action):
        """From the action until everything that follows from it has been painted."""
        times = []
        for step in range(1, 16):
            start = time.perf_counter()
            action(step)
            app.settle()
            QApplication.processEvents()
            times.append(time.perf_counter() - start)
        return np.median(times)

    def type_reddening(step):
        panel.form.fields["ebv"].setText(f"{0.2 + step / 100:.2f}")
        panel.form.fields["ebv"].editingFinished.emit()

    drag = app.tab("Rephasing").plots.velocity.point_dragged.emit
    times = {
        "Dragging a season": median_time(lambda step: drag("after", 0, step / 200, 0, False)),
        "Dropping a season, stored and relabelled": median_time(
            lambda step: drag("after", 0, step / 900, 0, True)
        ),
    }
    app.tab("IRSB")
    times["An edit of E(B-V), stored and relabelled"] = median_time(type_reddening)
    for work, seconds in times.items():
        report(f"{work}, in a project of 1324 spectra", duration(seconds), "", "50 ms", seconds < 0.05)
