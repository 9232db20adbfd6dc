"""A project of 1324 HARPS-size files: loading, preparing, saving and reopening it in the window."""

import time

import numpy as np
from astropy.io import fits

from specstudio.demo.survey import simulate_survey
from specstudio.project.catalogue import catalogue
from specstudio.project.preparation import PREPARED_INDEX
from tests.benchmarks.harness import duration, peak_memory
from tests.benchmarks.heartbeat import Heartbeat

FILES, PIXELS, HEADER_CARDS = 1324, 313_000, 2700
"""A real HARPS s1d file has about this many pixels and cards."""


def write_harps_files(folder, count=FILES):
    survey, random = simulate_survey(n_spectra=count, seed=5), np.random.default_rng(5)
    wave = 3782.0 + 0.01 * np.arange(PIXELS)
    header = fits.Header(
        {"CRVAL1": wave[0], "CDELT1": 0.01, "CRPIX1": 1.0, "CTYPE1": "Angstrom", "INSTRUME": "HARPS"}
    )
    header.update({"MJD-OBS": 55000.0, "EXPTIME": 300.0, "HIERARCH ESO DRS BERV": 11.0})
    for number in range(HEADER_CARDS):
        header.append((f"HIERARCH ESO DRS CAL TH COEFF LL{number}", random.random(), "coefficient"), end=True)
    fits.PrimaryHDU(np.zeros(PIXELS, np.float32), header).writeto(folder / "blank")
    head = (folder / "blank").read_bytes()[: fits.open(folder / "blank").fileinfo(0)["datLoc"]]
    (folder / "blank").unlink()
    for row in range(count):
        star = survey.spectrum(row, snr=np.inf, cosmic_rays=0)
        known = np.isfinite(star.flux)
        flux = np.interp(wave, star.wave[known], star.flux[known]) * random.normal(1, 0.01, PIXELS)
        flux[152_000:155_300] = 0
        data = flux.astype(">f4").tobytes()
        (folder / f"HARPS.{row:04d}_s1d_A.fits").write_bytes(head + data + bytes(-len(data) % 2880))


def bare_read(folder):
    for path in sorted(folder.iterdir()):
        with fits.open(path, memmap=False) as file:
            file[0].header["CRVAL1"], file[0].data


def timed(step):
    start = time.perf_counter()
    with Heartbeat() as beat:
        step()
    return time.perf_counter() - start, beat.longest


def test_harps_project(app, report, tmp_path):
    (folder := tmp_path / "raw").mkdir()
    write_harps_files(folder)
    bare = min(timed(lambda: bare_read(folder))[0] for _ in range(2))
    app.panel("Data")
    load, load_stall = timed(lambda: app.drop(folder))
    prepare, prepare_stall = timed(lambda: app.click("Prepare"))
    assert len(app.project.get(PREPARED_INDEX).ids) == FILES
    total, gigabytes = load + prepare, peak_memory() / 1e9
    report(
        "Load, measure velocities for and prepare 1324 simulated HARPS-size files, in the window",
        f"{duration(load)} + {duration(prepare)}, {total / bare:.2f}x; {gigabytes:.2f} GB",
        f"bare astropy read, {duration(bare)}",
        "2x; 2 GB",
        total < 2 * bare and gigabytes < 2,
    )

    app.will_pick(tmp_path / "harps.specstudio")
    save_stall = timed(lambda: app.click("Name this project…"))[1]
    app.restart()
    reopen, reopen_stall = timed(lambda: app.click("harps"))
    assert len(catalogue(app.project)) == FILES
    report("Reopen that project, to the first spectrum on view", duration(reopen), "", "2 s", reopen < 2)

    stalls = {"load": load_stall, "prepare": prepare_stall, "save as": save_stall, "reopen": reopen_stall}
    stalls["overplot"] = timed(lambda: app.click("Select all"))[1]
    print(stalls)
    worst = max(stalls, key=stalls.get)
    report(
        f"Longest stall in that project: {', '.join(stalls)}",
        f"{duration(stalls[worst])} ({worst})",
        "",
        "100 ms",
        stalls[worst] < 0.1,
    )
