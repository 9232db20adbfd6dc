"""Accuracy and speed of IRSB, velocities and rephasing."""

import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QApplication

import specstudio
from specstudio.demo.cepheids import load_survey
from specstudio.demo.survey import simulate_survey
from specstudio.engine.cepheids.ephemeris import seasons
from specstudio.engine.cepheids.folding import fold_star
from specstudio.engine.cepheids.irsb import IrsbSettings, solve_irsb
from specstudio.engine.cepheids.rephasing import RephaseSettings, ShiftFlag, propose_shifts
from specstudio.engine.cepheids.series import merge_series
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
from specstudio.project.cepheids.labels import star_table
from specstudio.project.cepheids.stars import STARS
from specstudio.project.relations.searching import Request, run_search
from specstudio.project.store import Project
from tests.benchmarks.harness import best_time, duration
from tests.cepheid_files import read_series


def real_stars(shared, **options):
    periods = read_table(shared / "cepheids/periods.csv")
    for name, period in zip(periods["star"], periods["period_d"], strict=True):
        yield (
            name,
            fold_star(merge_series([read_series(shared / f"cepheids/series/{name}.csv")]), period, **options),
        )


def irsb(star, ebv, **settings):
    return solve_irsb(star, ebv, 0, bolometric_table(), IrsbSettings(**settings))


def test_irsb_accuracy(shared, report):
    stars, known = dict(real_stars(shared)), read_table(shared / "cepheids/irsb_baseline.csv")
    distances = [
        irsb(stars[name], ebv).distance for name, ebv in zip(known["star"], known["ebv"], strict=True)
    ]
    ours, baseline = (np.array(each) / known["storm_d_pc"] for each in (distances, known["d_pc"]))
    median, close = np.median(ours), np.sum(np.abs(ours - 1) < 0.1)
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

    adopted, lowered = (irsb(stars["delta_Cep"], ebv) for ebv in (0.075, 0.069))
    near = abs(adopted.distance / 267 - 1) < 0.06
    report("IRSB distance of delta Cep", f"{adopted.distance:.0f} pc", "267 pc (Storm)", "within 6%", near)
    drop = np.mean(adopted.curves["teff"] - lowered.curves["teff"])
    report(
        "Its Teff for 0.006 less E(B-V)", f"-{drop:.1f} K", "-23 K (paper)", "within 3 K", abs(drop - 23) <= 3
    )
    teff = irsb(stars["l_Car"], 0.146).curves["teff"]
    near = max(abs(teff.min() - 4578), abs(teff.max() - 5282)) < 100
    report(
        "IRSB Teff of l Car",
        f"{teff.min():.0f}-{teff.max():.0f} K",
        "4578-5282 K (paper)",
        "within 100 K",
        near,
    )

    def scatter(stars, **settings):
        """About a period-radius relation, which owes nothing to Storm et al. or to the reddening."""
        points = []
        for star in stars.values():
            with suppress(InputError):
                points.append(np.log([star.ephemeris.period, irsb(star, 0.5, **settings).radius]))
        period, radius = np.transpose(points)
        miss = np.abs(radius - np.polyval(np.polyfit(period, radius, 1), period))
        return f"{miss.mean():.1%}, {len(miss)} stars"

    work, steady = (
        "IRSB: mean miss of the period-radius relation",
        dict(real_stars(shared, follow_wander=False)),
    )
    report(work, scatter(stars), f"{scatter(steady)}, with a steady period")
    report(f"{work}, shock phases left out", scatter(stars, shock_weight=0))


def test_delta_cep_velocities(shared, report):
    star = fold_star(read_series(shared / "cepheids/series/delta_Cep.csv"), 5.36627863, 48304.736)
    table = specstudio.measure_velocities(shared / "cepheids/delta_cep_spectra", ra=337.2928, dec=58.4152)
    residual = np.array(table["rv"]) - star.curves["rv"](star.ephemeris.phase(np.array(table["mjd"])))
    measured = f"{residual.std():.2f} km/s rms, offset {residual.mean():+.1f}"
    report(
        f"{len(table)} delta Cep velocities about the 1980 curve", measured, "", "2 km/s", residual.std() < 2
    )


def test_injected_shifts(shared, report):
    """Each season in turn is left out of the reference curve, shifted, and rephased onto the rest."""
    rng, trials = np.random.default_rng(0), []
    for _, whole in real_stars(shared):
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
