"""Small files in each format, written with astropy from the formats' descriptions, and what they hold."""

import gzip
import io
from dataclasses import dataclass, field

import numpy as np
from astropy.io import fits
from astropy.table import Table

N = 200
PIXEL = np.arange(N)
WAVE = 5000 + 0.5 * PIXEL
LOG_WAVE = 10 ** (3.7 + 1e-4 * PIXEL)
FLUX = 100 - 40 * np.exp(-(((PIXEL - 80) / 4) ** 2)) + np.sin(PIXEL)
ERROR = np.full(N, 2.0)
AXIS = {"CRVAL1": 5000.0, "CDELT1": 0.5, "CRPIX1": 1.0}
START = {"MJD-OBS": 58000.25, "EXPTIME": 864.0}
MIDDLE = 58000.255


@dataclass
class Sample:
    content: bytes
    facts: dict
    """Cells of the file's summary."""
    wave: np.ndarray = field(default_factory=lambda: WAVE)
    flux: np.ndarray = field(default_factory=lambda: FLUX)
    error: np.ndarray | None = None


def with_cards(hdu, cards):
    for keyword, value in cards.items():
        hdu.header[f"HIERARCH {keyword}" if " " in keyword and "HIERARCH" not in keyword else keyword] = value
    return hdu


def fits_bytes(data, cards, *extensions):
    buffer = io.BytesIO()
    fits.HDUList([with_cards(fits.PrimaryHDU(data), cards), *extensions]).writeto(buffer)
    return buffer.getvalue()


def image(data, name=None, cards=()):
    return with_cards(fits.ImageHDU(np.array(data), name=name), dict(cards))


def table(columns, name=None, cards=()):
    return with_cards(fits.BinTableHDU(Table(columns), name=name), dict(cards))


def one_row(columns, name=None, cards=()):
    return table({key: [values] for key, values in columns.items()}, name, cards)


def phase3(instrument, columns, column_cards, **cards):
    primary = {
        "PRODCATG": "SCIENCE.SPECTRUM",
        "INSTRUME": instrument,
        "OBJECT": "l Car",
        "RA": 146.3,
        "DEC": -62.5,
    }
    primary |= {**START, "SPEC_RES": 50000.0, "SPECSYS": "BARYCENT", **cards}
    extension = {"VOCLASS": "SPECTRUM V1.0", "TMID": 58000.26, "TUNIT1": "angstrom", **column_cards}
    return fits_bytes(None, primary, one_row(columns, "SPECTRUM", extension))


def multispec(data, solutions, **cards):
    text = "wtype=multispec " + " ".join(f'spec{n + 1} = "{line}"' for n, line in enumerate(solutions))
    wat = {f"WAT2_{n + 1:03d}": text[at : at + 68] for n, at in enumerate(range(0, len(text), 68))}
    system = {"WAT0_001": "system=multispec", "WAT1_001": "wtype=multispec label=Wavelength units=angstroms"}
    return fits_bytes(np.array(data), {"CTYPE1": "MULTISPE", "CDELT1": 1.0, **system, **wat, **cards})


def lines(rows, heading="", separator=" "):
    return (
        heading + "".join(separator.join(map(str, row)) + "\n" for row in zip(*rows, strict=True))
    ).encode()


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def facts(format, medium="", frame="", resolving_power=np.nan, **others):
    return {"format": format, "medium": medium, "frame": frame, "resolving_power": resolving_power, **others}


def _eso():
    air, vacuum = {"TUCD1": "em.wl;obs.atmos"}, {"TUCD1": "em.wl;meta.main"}
    told = {"mjd": 58000.26, "object": "l Car", "ra": 146.3}
    in_air = facts("ESO Phase 3", "air", "barycentric", 50000, **told)
    no_errors = {"WAVE": WAVE, "FLUX": FLUX, "ERR": ERROR * np.nan}
    reduced = {"WAVE": WAVE, "FLUX_REDUCED": FLUX, "ERR_REDUCED": ERROR, "BGFLUX_REDUCED": FLUX / 50}
    calibrated = {**reduced, "FLUX_REDUCED": FLUX * 7, "ERR_REDUCED": ERROR * 7, "FLUX": FLUX, "ERR": ERROR}
    bad = np.where(PIXEL == 9, np.nan, 1)
    xshooter = {"WAVE": WAVE / 10, "FLUX": FLUX, "ERR": ERROR, "QUAL": (PIXEL == 9) * 4096, "SNR": FLUX / 2}
    espresso = {"WAVE": WAVE, "FLUX_EL": FLUX * 3, "ERR_EL": ERROR * 3, "FLUX_CAL": FLUX, "ERR_CAL": ERROR}
    main = {"TUCD4": "phot.flux.density;em.wl;meta.main", "TUTYP4": "spec:Data.FluxAxis.Value"}
    utypes = {"TUTYP2": "eso:Data.FluxAxis.Value", "TUTYP4": "spec:Data.FluxAxis.Value"}
    utypes |= {"TUTYP5": "spec:Data.FluxAxis.Accuracy.StatError"}
    pipeline = {"INSTRUME": "UVES", "ESO PRO CATG": "RED_SCI_POINT_REDL", "OBJECT": "RED_SCI_POINT_REDL"}
    pipeline |= {"ESO OBS TARG NAME": "l Car", "ESO INS SLIT3 WID": 0.5, "CTYPE1": "WAVELENGTH [Ang]"}
    return {
        "phase 3 HARPS": Sample(phase3("HARPS", no_errors, air), in_air),
        "phase 3 FEROS, old UCD": Sample(
            phase3("FEROS", no_errors, {"TUCD1": "em.wl"}, P3ORIG="IDP"), in_air
        ),
        "phase 3 UVES, reduced only": Sample(
            phase3("UVES", reduced, air, SPECSYS="TOPOCENT"), {**in_air, "frame": "topocentric"}, error=ERROR
        ),
        "phase 3 UVES, calibrated": Sample(phase3("UVES", calibrated, air), in_air, error=ERROR),
        "phase 3, named by UTYPE alone": Sample(
            phase3(
                "OTHER",
                {"WAVE": WAVE, "FLUX": FLUX * 2, "ERR": FLUX, "BEST": FLUX, "DELTA": ERROR},
                air | utypes,
            ),
            in_air,
            error=ERROR,
        ),
        "phase 3 X-shooter": Sample(
            phase3("XSHOOTER", xshooter, {**air, "TUNIT1": "nm"}), in_air, flux=FLUX * bad, error=ERROR * bad
        ),
        "phase 3 X-shooter, a team's own": Sample(
            phase3("XSHOOTER", no_errors, {"TUCD1": "em.wl"}, P3ORIG="EDP"), {**in_air, "medium": "vacuum"}
        ),
        "phase 3 ESPRESSO": Sample(
            phase3("ESPRESSO", {**espresso, "WAVE_AIR": WAVE - 1.4}, vacuum | main),
            {**in_air, "medium": "vacuum"},
            error=ERROR,
        ),
        "UVES pipeline": Sample(
            fits_bytes(FLUX, AXIS | START | pipeline),
            facts("UVES pipeline image", "air", "topocentric", 77400, object="l Car", mjd=MIDDLE),
        ),
        "ESPRESSO S1D": Sample(
            fits_bytes(
                None,
                {"INSTRUME": "ESPRESSO", "ESO QC BERV": 3.0},
                table({"wavelength": WAVE, "wavelength_air": WAVE - 1.4, "flux": FLUX, "error": ERROR}),
            ),
            facts("FITS table", "vacuum", "barycentric", 140000),
            error=ERROR,
        ),
    }


def _images():
    drs = {"ESO DRS BERV": 12.0, "CTYPE1": "Angstrom"}
    tng = {"INSTRUME": "HARPN", "TNG DRS BERV": 4.0, "TNG OBS TARG NAME": "X Cyg", "RA": 20.7, "DEC": 2.4}
    tng |= {"TNG TEL TARG ALPHA": "20h43m30.0", "TNG TEL TARG DELTA": "35:30:00.0"}
    ohp = {"OHP DRS VERSION": "0.50", "OHP DRS BERV": 1.0, "OHP INS FIBER": "HE", "OHP TARG ALPHA": 13000.0}
    ohp |= {"OHP TARG DELTA": -3000.0, "OHP OBS DATE START": "2017-09-04T06:00:00", "OHP CCD UIT": 864.0}
    hermes = {"INSTRUME": "HERMES", "DATE-AVG": "2017-09-04T06:07:12", "OBJ_RA": 10.0, "OBJ_DEC": 5.0}
    natural = {
        "CTYPE1": "log(wavelength)",
        "CRVAL1": np.log(LOG_WAVE[0]),
        "CDELT1": 1e-4 * np.log(10),
        "CRPIX1": 1,
    }
    bess = {
        "BSS_VHEL": -7.0,
        "BSS_ITRP": 15000,
        "OBJNAME": "del Cep",
        "DATE-OBS": "2017-09-04",
        "JD-MID": 2458000.755,
    }
    iraf = {"WAT0_001": "system=equispec", "WAT1_001": "wtype=linear label=Wavelength units=nanometers"}
    bands = {"BANDID1": "spectrum - background fit", "BANDID2": "background - fit", "BANDID3": "sigma - fit"}
    ispec = {
        "ORIGIN": "iSpec",
        "CTYPE1": "AWAV",
        "CUNIT1": "NM",
        "CRVAL1": 500.0,
        "CDELT1": 0.05,
        "CRPIX1": 1,
    }
    standard = {
        "CTYPE1": "WAVE-LOG",
        "CRVAL1": LOG_WAVE[0],
        "CDELT1": LOG_WAVE[0] * 1e-4 * np.log(10),
        "CRPIX1": 1,
    }
    return {
        "HARPS s1d, EGGS": Sample(
            fits_bytes(FLUX, AXIS | START | drs | {"INSTRUME": "HARPS", "ESO INS MODE": "EGGS"}),
            facts("HARPS s1d", "air", "barycentric", 80000, mjd=MIDDLE),
        ),
        "HARPS s1d, shifted": Sample(
            fits_bytes(FLUX, AXIS | drs | {"INSTRUME": "HARPS", "DOPCOR01": "12. all"}),
            facts("HARPS s1d", "air", "", 115000),
        ),
        "HARPS-N s1d": Sample(
            fits_bytes(FLUX, AXIS | tng),
            facts("HARPS-N s1d", "air", "barycentric", 115000, object="X Cyg", ra=310.875, dec=35.5),
        ),
        "SOPHIE": Sample(
            fits_bytes(FLUX, AXIS | ohp, image(FLUX[:50], "S1D_B")),
            facts("SOPHIE s1d", "air", "barycentric", 40000, mjd=MIDDLE, ra=22.5, dec=-0.5),
        ),
        "ELODIE": Sample(
            fits_bytes(FLUX, AXIS | {"INSTRUME": "ELODIE", "CUNIT1": "0.1 nm"}, image(ERROR, "NOISE")),
            facts("ELODIE s1d", "air", "topocentric", 42000),
            error=ERROR,
        ),
        "HERMES, logarithmic": Sample(
            fits_bytes(FLUX, hermes | natural),
            facts("HERMES", "air", "barycentric", 85000, mjd=MIDDLE, ra=10),
            LOG_WAVE,
        ),
        "HERMES, linear": Sample(
            fits_bytes(FLUX, hermes | AXIS), facts("HERMES", "air", "topocentric", 85000)
        ),
        "GALAH": Sample(
            fits_bytes(
                FLUX, AXIS | {"INSTRUME": "HERMES-2dF", "BARYEFF": 9.0}, image(ERROR / FLUX, "input_sigma")
            ),
            facts("GALAH", "air", "heliocentric", 28000),
            error=ERROR,
        ),
        "BeSS": Sample(
            fits_bytes(FLUX, AXIS | bess),
            facts("BeSS", "air", "heliocentric", 15000, object="del Cep", mjd=MIDDLE),
        ),
        "IRAF, CD1_1 and no CRPIX1": Sample(
            fits_bytes(FLUX[None], iraf | {"CRVAL1": 499.95, "CDELT1": 1.0, "CD1_1": 0.05}),
            facts("IRAF linear"),
        ),
        "IRAF, logarithmic": Sample(
            fits_bytes(
                FLUX, {"CTYPE1": "LINEAR", "DC-FLAG": 1, "CRVAL1": 3.701, "CDELT1": 1e-4, "CRPIX1": 11}
            ),
            facts("IRAF log-linear"),
            LOG_WAVE,
        ),
        "IRAF, bands": Sample(
            fits_bytes(np.array([[FLUX], [FLUX / 9], [ERROR]]), AXIS | bands),
            facts("IRAF linear"),
            error=ERROR,
        ),
        "rows named by ARRAYn": Sample(
            fits_bytes(
                np.array([FLUX, ERROR, FLUX / 3]),
                AXIS | {"ARRAY1": "Normalized flux spectrum", "ARRAY2": "Normalized error"},
            ),
            facts("IRAF linear"),
            error=ERROR,
        ),
        "multispec, sky first": Sample(
            multispec(
                [[FLUX[:100] / 9] * 2, [FLUX[100:], FLUX[99::-1]], [ERROR[:100]] * 2],
                ["1 1 0 5050 0.5 100 0. 1 2", "2 2 0 5049.5 -0.5 100 0. 3 4"],
                BANDID1="sky spectrum",
                BANDID2="object spectrum",
                BANDID3="noise spectrum",
            ),
            facts("IRAF multispec"),
            error=ERROR,
        ),
        "iSpec FITS": Sample(
            fits_bytes(FLUX, ispec, image(ERROR**2, "VARIANCE")), facts("iSpec FITS", "air"), error=ERROR
        ),
        "iSpec FITS table": Sample(
            fits_bytes(None, {"ORIGIN": "iSpec"}, table({"AWAV": WAVE / 10, "FLUX": FLUX, "SIGMA": ERROR})),
            facts("iSpec FITS", "air"),
            error=ERROR,
        ),
        "standard logarithmic axis": Sample(
            fits_bytes(FLUX, standard), facts("FITS image", "vacuum"), LOG_WAVE
        ),
        "falling axis, in an extension": Sample(
            fits_bytes(None, {}, image(FLUX[::-1], "SCI", {"CRVAL1": WAVE[-1], "CDELT1": -0.5, "CRPIX1": 1})),
            facts("FITS image"),
        ),
        "wavelength and flux in one image": Sample(
            fits_bytes(np.array([WAVE, FLUX, ERROR]), {}), facts("FITS image of columns"), error=ERROR
        ),
        "orders beside their wavelengths": Sample(
            fits_bytes(None, {}, image(FLUX.reshape(2, -1), "SPEC"), image(WAVE.reshape(2, -1), "WAVE")),
            facts("FITS echelle orders"),
        ),
        "stack": Sample(
            fits_bytes(
                np.array([FLUX, FLUX * 2]),
                {"AIRORVAC": "vac", "SPECSYS": "SOURCE", "FWHM": 1.0, "TELESCOP": "any"},
                image(WAVE / 10, "WAVELENGTH", {"BUNIT": "nm"}),
                image([ERROR**-2] * 2, "IVAR"),
                table({"Name": ["a", "b"], "T_eff": [5000, 6000]}, "LABELS"),
            ),
            facts("FITS stack", "vacuum", "rest", 5050, name="a"),
            error=ERROR,
        ),
        "gzipped": Sample(gzip.compress(fits_bytes(FLUX, AXIS), mtime=0), facts("FITS image")),
    }


def _surveys():
    lamost = {"TELESCOP": "LAMOST", "DESIG": "LAMOST J1", "DATE-OBS": "2017-09-04T06:07:12", "EXPTIME": 900.0}
    low = facts("LAMOST low-resolution", "vacuum", "heliocentric", 1800, object="LAMOST J1", mjd=MIDDLE)
    columns = {"FLUX": FLUX, "IVAR": ERROR**-2, "WAVELENGTH": LOG_WAVE, "ANDMASK": 0 * PIXEL, "ORMASK": PIXEL}
    halves = [
        {name: values[part] for name, values in columns.items()} for part in (slice(100), slice(100, N))
    ]
    sdss = {"flux": FLUX, "loglam": np.log10(LOG_WAVE), "ivar": ERROR**-2, "and_mask": PIXEL}
    grid, ones = {"CRVAL1": 4.179, "CDELT1": 6e-6, "CRPIX1": 1, "CTYPE1": "LOG-LINEAR"}, np.ones(8575, "f4")
    mask = np.zeros((4, 8575), "i2")
    mask[0], mask[1, 5], mask[1, 6] = 1, 1, 1 << 12
    bad = np.where(np.arange(8575) == 5, np.nan, 1)
    chips = [np.array([x[149:99:-1], x[99:49:-1], x[49::-1]]) for x in (FLUX, ERROR, 0 * PIXEL, WAVE * 3)]
    arms = [
        image(values, f"{arm}_{name}")
        for arm, part in (("B", slice(120)), ("R", slice(120, N)))
        for name, values in (
            ("WAVELENGTH", WAVE[part]),
            ("FLUX", [FLUX[part]] * 2),
            ("IVAR", [ERROR[part] ** -2] * 2),
        )
    ]
    exposures = table(
        {"TARGETID": [7, 2**60 + 1], "MJD": [1.0, 58000.25], "EXPTIME": [864.0] * 2}, "EXP_FIBERMAP"
    )
    gaia_wave, gaia_flux = np.round(846 + np.arange(2401) / 100, 2), np.ones(2401)
    return {
        "LAMOST image": Sample(
            fits_bytes(
                np.array([FLUX, ERROR**-2, FLUX / 3, 0 * FLUX, FLUX]),
                lamost | {"COEFF0": 3.7, "COEFF1": 1e-4},
            ),
            low,
            LOG_WAVE,
            error=ERROR,
        ),
        "LAMOST table": Sample(
            fits_bytes(None, lamost, one_row(columns | {"NORMALIZATION": FLUX / 100}, "COADD")),
            low,
            LOG_WAVE,
            error=ERROR,
        ),
        "LAMOST medium": Sample(
            fits_bytes(None, lamost, one_row(halves[0], "COADD_B"), one_row(halves[1], "COADD_R")),
            {**low, "format": "LAMOST medium-resolution", "resolving_power": 7500},
            LOG_WAVE,
            error=ERROR,
        ),
        "SDSS": Sample(
            fits_bytes(None, {"TELESCOP": "SDSS 2.5-M", "MJD": 51602}, table(sdss, "COADD")),
            facts("SDSS spec", "vacuum", "heliocentric", 2000, mjd=np.nan),
            LOG_WAVE,
            error=ERROR,
        ),
        "apStar": Sample(
            fits_bytes(
                None, {"OBJID": "2M1"}, *(image(x, None, grid) for x in ([ones] * 4, [ones / 8] * 4, mask))
            ),
            facts("APOGEE apStar", "vacuum", "rest", 22500, object="2M1"),
            10 ** (4.179 + 6e-6 * np.arange(8575)),
            bad,
            bad / 8,
        ),
        "apVisit": Sample(
            fits_bytes(
                None,
                {"JD-MID": 2458000.755},
                *map(image, chips[:3]),
                image(chips[3], None, {"BUNIT": "Wavelength (Ang)"}),
            ),
            facts("APOGEE apVisit", "vacuum", "topocentric", 22500, mjd=MIDDLE),
            WAVE[:150] * 3,
            FLUX[:150],
            ERROR[:150],
        ),
        "DESI": Sample(
            fits_bytes(None, {}, table({"TARGETID": [2**60 + 1, 7]}, "FIBERMAP"), exposures, *arms),
            facts("DESI coadd", "vacuum", "barycentric", 2805, name=str(2**60 + 1), mjd=MIDDLE),
            error=ERROR,
        ),
        "Gaia RVS, two sources": Sample(
            lines(
                [np.repeat([2**62 + 1, 5], 2401), np.tile(gaia_wave, 2), [1.0] * 4802, [0.5] * 4802],
                "source_id,wavelength,flux,flux_error\n",
                ",",
            ),
            facts("Gaia RVS", "vacuum", "rest", 11500, object=f"Gaia DR3 {2**62 + 1}"),
            gaia_wave * 10,
            gaia_flux,
            gaia_flux / 2,
        ),
    }


def _plain():
    no_flux = [f"{flux}" if pixel != 9 else "" for pixel, flux in enumerate(FLUX)]
    commas = [[str(value).replace(".", ",") for value in values] for values in (WAVE, FLUX)]
    votable = io.BytesIO()
    Table({"lambda": WAVE / 1e4, "flux": FLUX}, units={"lambda": "um"}).write(votable, format="votable")
    return {
        "two columns": Sample(lines([WAVE, FLUX]), facts("text")),
        "three columns, under a title": Sample(
            lines([WAVE, FLUX, ERROR], "delta Cep\n\n"), facts("text"), error=ERROR
        ),
        "ESPaDOnS text": Sample(
            lines([WAVE / 10, FLUX, ERROR], "***Reduced spectrum of 'del Cep'\n 200 2\n"),
            facts("Libre-ESpRIT", "air", "heliocentric", 65000, object="del Cep"),
            error=ERROR,
        ),
        "a continuum is no error": Sample(lines([WAVE, FLUX, FLUX * 0 + 100]), facts("text")),
        "rows without flux": Sample(
            lines([WAVE, no_flux]), facts("text"), flux=np.where(PIXEL == 9, np.nan, FLUX)
        ),
        "decimal commas": Sample(lines(commas), facts("text")),
        "named, in any order": Sample(
            lines([ERROR**-2, FLUX, WAVE / 10], "# A comment\n# IVAR Flux Wave_air (nm)\n"),
            facts("text", "air"),
            error=ERROR,
        ),
        "iSpec text": Sample(
            lines([WAVE / 10, FLUX, ERROR * 0], "waveobs\tflux\terr\n", "\t"), facts("iSpec text")
        ),
        "VOTable": Sample(votable.getvalue(), facts("text")),
        "npz": Sample(
            npz(
                wave=WAVE,
                flux=[FLUX] * 3,
                error=[ERROR] * 3,
                names=list("abc"),
                medium="air",
                resolving_power=5e3,
            ),
            facts("NumPy archive", "air", "", 5000, name="a"),
            error=ERROR,
        ),
    }


def _spectrographs():
    """Two orders each, in the layout that the instrument's documentation or public reading code gives."""
    wave, flux, error = (values.reshape(2, -1) for values in (WAVE, FLUX, ERROR))

    def images(cards, **arrays):
        return fits_bytes(
            None, cards, *(image(values, name.replace("__", " ")) for name, values in arrays.items())
        )

    def sample(content, *known, error=ERROR, **others):
        return Sample(content, facts(*known, **others), error=error)

    e2ds = {"INSTRUME": "HARPS", "ESO DRS BERV": 3.0, "ESO DRS CAL TH DEG LL": 1}
    e2ds |= {f"ESO DRS CAL TH COEFF LL{n}": term for n, term in enumerate((5000, 0.5, 5050, 0.5))}
    kpf = {
        f"{chip}_{fibre}_{name}{number}": values[None, order] * scale
        for order, chip in enumerate(("GREEN", "RED"))
        for fibre, number in (("SCI", 1), ("SCI", 2), ("SKY", ""))
        for name, values, scale in (
            ("FLUX", flux, 0.1 if fibre == "SKY" else 1),
            ("VAR", error**2, 2),
            ("WAVE", wave, 1),
        )
    }
    chips = [
        table(
            {
                f"0{n}_01_{name}": x[part]
                for n, part in enumerate(parts)
                for name, x in (("SPEC", FLUX), ("ERR", ERROR), ("WL", WAVE * 0.4))
            }
        )
        for parts in ((slice(50), slice(100, 150)), (slice(50, 100), slice(150, N)))
    ]
    pypeit = [
        table(
            {
                f"{way}_{name}": x[order]
                for way in ("BOX", "OPT")
                for name, x in (
                    ("WAVE", wave),
                    ("COUNTS", flux * (way == "OPT")),
                    ("COUNTS_IVAR", error**-2),
                    ("MASK", flux > 0),
                )
            },
            None,
            {"NAME": f"OBJ0500-DET01-ORDER00{order}", "VEL_TYPE": "heliocentric", "FWHM": 5.0},
        )
        for order in (0, 1)
    ]
    ceres = {
        "HIERARCH PIPELINE": "CERES",
        "HIERARCH RA": 12.0,
        "HIERARCH DEC": 5.0,
        "TARGET NAME": "l Car",
        "TEXP (S)": 864,
    }
    ceres |= {"SHUTTER START DATE": "2017-09-04", "SHUTTER START UT": "06:00:00", "HIERARCH MJD": MIDDLE}
    upena = {"INSTRUME": "ESPaDOnS"} | {
        f"COL{n + 1}": name for n, name in enumerate(("Wavelength", "Intensity", "ErrorBar") * 2)
    }
    visits = {"CRVAL": 3.7, "CDELT": 1e-4, "NPIXELS": N}
    return {
        "HARPS e2ds": sample(fits_bytes(flux, e2ds), "HARPS e2ds", "air", "topocentric", 115000, error=None),
        "ESPRESSO S2D": sample(
            images(
                {"INSTRUME": "ESPRESSO"},
                SCIDATA=flux,
                ERRDATA=error,
                QUALDATA=0 * flux,
                WAVEDATA_VAC_BARY=wave,
                WAVEDATA_AIR_BARY=wave - 1.4,
            ),
            "ESPRESSO echelle orders",
            "vacuum",
            "barycentric",
            140000,
        ),
        "NEID": sample(
            images(
                {"INSTRUME": "NEID"},
                SCIFLUX=flux,
                SKYFLUX=flux / 9,
                SCIVAR=error**2,
                SKYVAR=error,
                SCIWAVE=wave,
                SKYWAVE=wave + 60,
            ),
            "NEID echelle orders",
            "vacuum",
            "topocentric",
            110000,
        ),
        "KPF": sample(
            images({"INSTRUME": "KPF"}, **kpf), "KPF echelle orders", "vacuum", "topocentric", 98000
        ),
        "HPF": sample(
            images(
                {"INSTRUME": "HPF"},
                Sci__Flux=flux,
                Cal__Flux=flux / 9,
                Sci__Error=error,
                Sci__Wavl=wave,
                Cal__Wavl=wave,
            ),
            "HPF echelle orders",
            "vacuum",
            "topocentric",
            55000,
        ),
        "CARMENES": sample(
            images(
                {"INSTRUME": "CARMENES", "SUBSYS": "vis"}, SPEC=flux, CONT=0 * flux + 1, SIG=error, WAVE=wave
            ),
            "CARMENES echelle orders",
            "vacuum",
            "topocentric",
            94600,
        ),
        "HIRES": sample(
            fits_bytes(
                flux,
                {"INSTRUME": "HIRES: High Resolution", "DECKNAME": "C2"},
                image(error / flux),
                image(wave),
            ),
            "HIRES echelle orders",
            "",
            "",
            48000,
        ),
        "CHIRON": sample(
            fits_bytes(np.stack([wave, flux], axis=-1), {"FPA": "CHIRON", "DECKER": "slicer"}),
            "CHIRON cube",
            "",
            "topocentric",
            80000,
            error=None,
        ),
        "CERES": sample(
            fits_bytes(np.array([wave, flux * 3, error**-2 / 9, flux, error**-2, flux / 100]), ceres),
            "CERES cube",
            "vacuum",
            "barycentric",
            object="l Car",
            mjd=MIDDLE,
            ra=12,
        ),
        "ESPaDOnS FITS": sample(
            fits_bytes(np.array([WAVE / 10, FLUX, ERROR, WAVE / 10, 9 * FLUX, 9 * ERROR]), upena),
            "ESPaDOnS image of columns",
            "air",
            "heliocentric",
            68000,
        ),
        "Libre-ESpRIT polarimetry": sample(
            lines([WAVE / 10, FLUX, *[0 * FLUX] * 3, ERROR], "***Reduced spectrum of 'made star'\n 200 5\n"),
            "Libre-ESpRIT",
            "air",
            "heliocentric",
            65000,
        ),
        "PEPSI": sample(
            fits_bytes(
                None,
                {"INSTRUME": "PEPSI", "FIBER": "200"},
                table({"Arg": WAVE, "Fun": FLUX, "Var": ERROR**2}),
            ),
            "FITS table",
            "air",
            "topocentric",
            130000,
        ),
        "PypeIt": sample(
            fits_bytes(None, {"PYPELINE": "Echelle"}, *pypeit), "FITS table", "vacuum", "heliocentric"
        ),
        "GALAH DR4, fitted": sample(
            fits_bytes(None, {}, table({"wave": WAVE, "sob": FLUX, "uob": ERROR, "smod": FLUX / 2})),
            "FITS table",
        ),
        "CRIRES+": Sample(
            fits_bytes(None, {"INSTRUME": "CRIRES", "ESO PRO CATG": "OBS_NODDING_EXTRACTA"}, *chips),
            facts("FITS table", "vacuum", "topocentric"),
            WAVE * 4,
            error=ERROR,
        ),
        "SDSS-V mwmVisit": Sample(
            fits_bytes(
                None,
                {"SDSS_ID": 7},
                table({"flux": [FLUX] * 2, "ivar": [ERROR**-2] * 2}, "BOSS/APO", visits),
                table({"flux": np.ones(0)}, "APOGEE/APO"),
            ),
            facts("SDSS-V mwm", "vacuum", "rest", 2000, object="SDSS_ID 7"),
            LOG_WAVE,
            error=ERROR,
        ),
    }


SAMPLES = _eso() | _spectrographs() | _images() | _surveys() | _plain()
