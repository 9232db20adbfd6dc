"""What is true of an instrument's pipeline products, where their headers do not say it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Frame, Medium, Site
from specstudio.io.header import Header
from specstudio.io.spectra.axis import is_logarithmic
from specstudio.io.spectra.contents import Contents
from specstudio.io.spectra.options import AngleUnit


@dataclass(frozen=True)
class Instrument:
    name: str
    medium: Medium | None
    frame: Frame | Callable[[Header], Frame | None] | None
    resolution: float | Callable[[Header], float | Resolution | None] | None
    site: Site | None = None
    ra_unit: AngleUnit | None = None
    """Of a bare number."""
    arrays: tuple[str, ...] = ()
    """Names for its extensions, or the planes of its cube, where the file gives none."""
    wave_unit: str = ""


def _drs_frame(header: Header) -> Frame | None:
    """The Geneva pipelines give barycentric wavelengths, but for the older one's unmerged orders (e2ds)."""
    if "DRS BERV" in header and "QC BERV" not in header:
        return (
            Frame.BARYCENTRIC
            if header.number("NAXIS") == 1
            else Frame.TOPOCENTRIC
            if "CAL TH DEG LL" in header
            else None
        )
    return Frame.BARYCENTRIC if "QC BERV" in header else None


def _by_setting(
    keyword: str, powers: dict[str, float], usual: float | None = None
) -> Callable[[Header], float | None]:
    """The resolving power by a pattern for a card's value."""
    return lambda header: next(
        (
            power
            for pattern, power in powers.items()
            if re.fullmatch(pattern, header.text(keyword), re.IGNORECASE)
        ),
        usual,
    )


def _eso_pipeline_frame(header: Header) -> Frame | None:
    return Frame.TOPOCENTRIC if "PRO CATG" in header else None


def _extracted_frame(header: Header) -> Frame | None:
    """Orders as they were extracted. Whoever merged them may also have shifted them."""
    return Frame.TOPOCENTRIC if header.text("CTYPE1") == "MULTISPE" else None


def _leading_number(text: str) -> float | None:
    match = re.match(r"\d+\.?\d*", text)
    return float(match[0]) or None if match else None


def _uves_power(header: Header) -> float | None:
    """The product of resolving power and slit width in arcseconds is fixed, up to each arm's limit."""
    blue = "BLUE" in header.text("PRO CATG", "DISPELEM", "INS PATH").upper()
    slit = header.number("INS SLIT2 WID" if blue else "INS SLIT3 WID")
    return (
        round(min(41_400 / slit, 80_000) if blue else min(38_700 / slit, 110_000), -2)
        if slit and slit > 0
        else None
    )


_XSHOOTER_SLITS = {
    "UVB": ("INS OPTI3 NAME", {0.5: 9700, 0.8: 6700, 1.0: 5400, 1.3: 4100, 1.6: 3200}),
    "VIS": ("INS OPTI4 NAME", {0.4: 18_400, 0.7: 11_400, 0.9: 8900, 1.2: 6500, 1.5: 5000}),
    "NIR": ("INS OPTI5 NAME", {0.4: 11_600, 0.6: 8100, 0.9: 5600, 1.2: 4300}),
}


def _xshooter_power(header: Header) -> float | None:
    keyword, powers = _XSHOOTER_SLITS.get(header.text("SEQ ARM", "DISPELEM"), ("", {}))
    return powers.get(_leading_number(header.text(keyword)) or 0)


def _mike_resolution(header: Header) -> float | Resolution | None:
    slit = _leading_number(header.text("SLITSIZE"))
    if slit is None:
        return None
    blue, red = round(28_000 / slit, -2), round(22_000 / slit, -2)
    if header.text("CTYPE1") == "MULTISPE":
        return red if "RED" in header.text("INSTRUME").upper() else blue
    # A merged spectrum may hold both arms, whichever its header names.
    return Resolution(
        table=tuple((w, w / r) for w, r in ((3200, blue), (4900, blue), (5000, red), (10_000, red)))
    )


def _mage_power(header: Header) -> float | None:
    slit = _leading_number(header.text("SLITNAME"))
    return round(4100 / slit, -2) if slit else None


def _hermes_frame(header: Header) -> Frame:
    return Frame.BARYCENTRIC if is_logarithmic(header) else Frame.TOPOCENTRIC


_HAUTE_PROVENCE = Site(5.7133, 43.9317, 650)
_LA_PALMA = Site(-17.8792, 28.7603, 2350)
_MAUNA_KEA = Site(-155.4747, 19.8263, 4145)
_AIR, _VACUUM, _TOPOCENTRIC = Medium.AIR, Medium.VACUUM, Frame.TOPOCENTRIC
_CERES_PLANES = ("wave", "raw", "raw_ivar", "flux", "ivar", "norm", "norm_ivar", "continuum", "snr")

# By INSTRUME, without its punctuation.
_INSTRUMENTS = {
    "HARPN|HARPSN": Instrument("HARPS-N", _AIR, _drs_frame, 115_000, _LA_PALMA),
    "HARPS": Instrument("HARPS", _AIR, _drs_frame, _by_setting("INS MODE", {"EGGS": 80_000}, 115_000)),
    "CORALIE": Instrument("CORALIE", _AIR, _drs_frame, 60_000),
    "SOPHIE": Instrument(
        "SOPHIE", _AIR, _drs_frame, _by_setting("INS FIBER", {"HR": 75_000, "HE": 40_000}), _HAUTE_PROVENCE
    ),
    "ELODIE": Instrument("ELODIE", _AIR, _TOPOCENTRIC, 42_000, _HAUTE_PROVENCE),
    "ESPRESSO": Instrument(
        "ESPRESSO",
        None,
        _drs_frame,
        _by_setting("INS MODE", {"SINGLEUHR": 190_000, "MULTIMR": 70_000}, 140_000),
    ),
    "UVES": Instrument("UVES", _AIR, _eso_pipeline_frame, _uves_power),
    "XSHOOTER|SHOOT": Instrument("X-shooter", _AIR, _eso_pipeline_frame, _xshooter_power),
    "FEROS": Instrument("FEROS", _AIR, None, 48_000),
    "GIRAFFE": Instrument("GIRAFFE", _AIR, None, None),
    "CRIRES": Instrument(
        "CRIRES",
        _VACUUM,
        _eso_pipeline_frame,
        _by_setting("INS SLIT1 NAME", {"w_0.2": 100_000, "w_0.4": 50_000}),
        wave_unit="nm",
    ),
    "HERMES2DF": Instrument(
        "GALAH",
        _AIR,
        lambda h: Frame.HELIOCENTRIC if "BARYEFF" in h else None,
        _by_setting("SLITMASK", {"IN": 50_000}, 28_000),
        ra_unit=AngleUnit.DEGREES,
    ),
    "HERMES": Instrument("HERMES", _AIR, _hermes_frame, 85_000, _LA_PALMA),
    "MIKE.*": Instrument("MIKE", _AIR, _extracted_frame, _mike_resolution),
    "MAGE": Instrument("MagE", None, None, _mage_power),
    "TRES": Instrument("TRES", _AIR, _extracted_frame, 44_000, Site(-110.8775, 31.6809, 2320)),
    "TLSECHELLE": Instrument(
        "TLS", _AIR, _extracted_frame, None, Site(11.7112, 50.9801, 341), AngleUnit.HOURS
    ),
    "STELLA|SES": Instrument("STELLA", None, _extracted_frame, 55_000, Site(-16.5097, 28.3, 2390)),
    "PEPSI": Instrument(
        "PEPSI",
        _AIR,
        lambda h: Frame.REST if "SSTVEL" in h else _TOPOCENTRIC,
        _by_setting("FIBER", {"300": 50_000, "200": 130_000, "100": 250_000}),
    ),
    "HIRES.*": Instrument(
        "HIRES",
        None,
        None,
        _by_setting(
            "DECKNAME", {"B[1-4]": 67_000, "B5|C[1-3]": 48_000, "C[45]|D[12]": 36_000, r"E\d": 86_000}
        ),
        _MAUNA_KEA,
        arrays=("flux", "relative_error", "wave"),
    ),
    "CARMENES": Instrument(
        "CARMENES", _VACUUM, _TOPOCENTRIC, _by_setting("SUBSYS", {"vis": 94_600, "nir": 80_400})
    ),
    "HPF": Instrument("HPF", _VACUUM, _TOPOCENTRIC, 55_000, Site(-104.0147, 30.6814, 2025), AngleUnit.HOURS),
    "IGRINS2?": Instrument("IGRINS", _VACUUM, _TOPOCENTRIC, 45_000),
    "NEID": Instrument(
        "NEID",
        _VACUUM,
        _TOPOCENTRIC,
        _by_setting("OBS-MODE", {"HE": 70_000}, 110_000),
        Site(-111.6006, 31.9581, 2090),
    ),
    "KPF": Instrument("KPF", _VACUUM, _TOPOCENTRIC, 98_000, _MAUNA_KEA),
    "CHIRON": Instrument(
        "CHIRON",
        None,
        _TOPOCENTRIC,
        _by_setting("DECKER", {"fiber": 28_000, "slicer": 80_000, "slit": 95_000, "narrow_slit": 136_000}),
        Site(-70.8068, -30.1693, 2200),
    ),
    "ESPADONS": Instrument("ESPaDOnS", _AIR, Frame.HELIOCENTRIC, 68_000, _MAUNA_KEA),
    "NARVAL": Instrument("NARVAL", _AIR, Frame.HELIOCENTRIC, 65_000, Site(0.1333, 42.9333, 2869)),
}

# Pipelines that serve many instruments, and sources that name none: by a card, and a pattern for its value.
_BY_CARD = {
    ("PIPELINE", "CERES"): Instrument(
        "CERES", _VACUUM, Frame.BARYCENTRIC, None, None, AngleUnit.DEGREES, _CERES_PLANES
    ),
    ("PYPELINE", ".+"): Instrument("PypeIt", _VACUUM, None, None, None, AngleUnit.DEGREES),
    ("DBTABLE", "CRSPECTRUM"): Instrument("CALSPEC", _VACUUM, None, None),
    ("OHP DRS VERSION", ".+"): _INSTRUMENTS["SOPHIE"],
    ("FPA", "CHIRON"): _INSTRUMENTS["CHIRON"],
    ("TELESCOP", "STELLA.*"): _INSTRUMENTS["STELLA|SES"],
}


@lru_cache(maxsize=4)
def find_instrument(header: Header) -> Instrument | None:
    for (keyword, pattern), found in _BY_CARD.items():
        if keyword in header and re.fullmatch(pattern, header.text(keyword), re.IGNORECASE):
            return found
    name = re.sub(r"[\W_]", "", header.text("INSTRUME", "DETECTOR")).upper()
    if name == "HERMES" and "ANGLO" in header.text("TELESCOP").upper():
        name = "HERMES2DF"
    return next((found for pattern, found in _INSTRUMENTS.items() if re.fullmatch(pattern, name)), None)


def apply_conventions(contents: Contents, header: Header, instrument: Instrument) -> None:
    """Fill in what is still unknown from what the instrument's pipeline is known to write."""
    contents.state(instrument=instrument.name, site=instrument.site)
    contents.unit = contents.unit or instrument.wave_unit
    frame = instrument.frame(header) if callable(instrument.frame) else instrument.frame
    nominal = instrument.resolution(header) if callable(instrument.resolution) else instrument.resolution
    contents.follow_convention(instrument.name, instrument.medium, frame, nominal)
