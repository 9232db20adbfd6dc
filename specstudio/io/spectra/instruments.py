"""What is true of an instrument's pipeline products, where their headers do not say it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Frame, Medium, Site
from specstudio.io.fits import Header
from specstudio.io.spectra.axis import is_logarithmic
from specstudio.io.spectra.contents import Contents


@dataclass(frozen=True)
class Instrument:
    name: str
    medium: Medium | None
    frame: Frame | Callable[[Header], Frame | None] | None
    resolution: float | Callable[[Header], float | Resolution | None]
    site: Site | None = None


def _drs_frame(header: Header) -> Frame | None:
    """The Geneva pipeline of HARPS and its siblings merges orders in the barycentric frame."""
    return Frame.BARYCENTRIC if "DRS BERV" in header and header.number("NAXIS") == 1 else None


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


def _harps_power(header: Header) -> float:
    return 80_000 if header.text("INS MODE") == "EGGS" else 115_000


def _espresso_power(header: Header) -> float:
    return {"SINGLEUHR": 190_000, "MULTIMR": 70_000}.get(header.text("INS MODE"), 140_000)


def _sophie_power(header: Header) -> float | None:
    return {"HR": 75_000, "HE": 40_000}.get(header.text("INS FIBER"))


def _hermes_frame(header: Header) -> Frame:
    return Frame.BARYCENTRIC if is_logarithmic(header) else Frame.TOPOCENTRIC


_HAUTE_PROVENCE = Site(5.7133, 43.9317, 650)
_LA_PALMA = Site(-17.8792, 28.7603, 2350)
_AIR = Medium.AIR

# By INSTRUME, without its punctuation.
_INSTRUMENTS = {
    "HARPN|HARPSN": Instrument("HARPS-N", _AIR, _drs_frame, 115_000, _LA_PALMA),
    "HARPS": Instrument("HARPS", _AIR, _drs_frame, _harps_power),
    "CORALIE": Instrument("CORALIE", _AIR, _drs_frame, 60_000),
    "SOPHIE": Instrument("SOPHIE", _AIR, _drs_frame, _sophie_power, _HAUTE_PROVENCE),
    "ELODIE": Instrument("ELODIE", _AIR, Frame.TOPOCENTRIC, 42_000, _HAUTE_PROVENCE),
    "ESPRESSO": Instrument(
        "ESPRESSO", None, lambda h: Frame.BARYCENTRIC if "QC BERV" in h else None, _espresso_power
    ),
    "UVES": Instrument("UVES", _AIR, _eso_pipeline_frame, _uves_power),
    "XSHOOTER|SHOOT": Instrument("X-shooter", _AIR, _eso_pipeline_frame, _xshooter_power),
    "FEROS": Instrument("FEROS", _AIR, None, 48_000),
    "GIRAFFE": Instrument("GIRAFFE", _AIR, None, lambda _: None),
    "HERMES2DF": Instrument(
        "GALAH",
        _AIR,
        lambda h: Frame.HELIOCENTRIC if "BARYEFF" in h else None,
        lambda h: 50_000 if h.text("SLITMASK") == "IN" else 28_000,
    ),
    "HERMES": Instrument("HERMES", _AIR, _hermes_frame, 85_000, _LA_PALMA),
    "MIKE.*": Instrument("MIKE", _AIR, _extracted_frame, _mike_resolution),
    "MAGE": Instrument("MagE", None, None, _mage_power),
    "TRES": Instrument("TRES", _AIR, _extracted_frame, 44_000, Site(-110.8775, 31.6809, 2320)),
}


def find_instrument(header: Header) -> Instrument | None:
    name = re.sub(r"[\W_]", "", header.text("INSTRUME", "DETECTOR")).upper()
    if not name and "OHP DRS VERSION" in header:
        name = "SOPHIE"
    if name == "HERMES" and "ANGLO" in header.text("TELESCOP").upper():
        name = "HERMES2DF"
    return next((found for pattern, found in _INSTRUMENTS.items() if re.fullmatch(pattern, name)), None)


def apply_conventions(contents: Contents, header: Header) -> None:
    """Fill in what is still unknown from what the instrument's pipeline is known to write."""
    instrument = find_instrument(header)
    if instrument is None:
        return
    contents.state(instrument=instrument.name, site=contents.info.site or instrument.site)
    frame = instrument.frame(header) if callable(instrument.frame) else instrument.frame
    nominal = instrument.resolution(header) if callable(instrument.resolution) else instrument.resolution
    contents.follow_convention(instrument.name, instrument.medium, frame, nominal)
