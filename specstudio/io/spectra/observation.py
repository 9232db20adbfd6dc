"""What a FITS header says about an observation: object, time, position, medium, frame and resolution."""

import re

from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Frame, Medium
from specstudio.io.header import Header
from specstudio.io.quantities import is_unit_of, unit_in_words
from specstudio.io.spectra.axis import axis_type
from specstudio.io.spectra.contents import Contents
from specstudio.io.spectra.instruments import apply_conventions, find_instrument
from specstudio.io.spectra.options import AngleUnit, ReadOptions
from specstudio.io.spectra.positions import describe_position
from specstudio.io.spectra.times import card_quantity, describe_time

SPECSYS = {
    Frame.TOPOCENTRIC: "TOPOCENT",
    Frame.HELIOCENTRIC: "HELIOCEN",
    Frame.BARYCENTRIC: "BARYCENT",
    Frame.REST: "SOURCE",
}

_FRAMES = {name[:4]: frame for frame, name in SPECSYS.items()} | {
    "REST": Frame.REST,
    "OBSE": Frame.TOPOCENTRIC,
}
_NAMES = (
    "DESIG",
    "OBJNAME",
    "OBJID",
    "OBJ",
    "OBJECT",
    "TARG NAME",
    "TARGNAME",
    "TARGET NAME",
    "TARGET",
    "TARGETID",
)
_POWERS = ("SPEC_RES", "SPEC_RP", "BSS_ITRP", "SPE_RPOW", "BSS_ESRP", "RESOL")
_LOWEST_POWER = 10
"""Smaller values under these keywords are widths."""
_SPATIAL = re.compile(r"arcsec|pix|seeing|spatial|\"")


def describe(
    contents: Contents, header: Header, options: ReadOptions, ra_unit: AngleUnit | None = None
) -> None:
    """Add what a header states, and then what its instrument is known to write.

    What the name of the wavelengths says has precedence. `ra_unit` is that of the format.
    """
    contents.header, instrument = header, find_instrument(header)
    contents.state(
        object=_object(header) or None,
        instrument=header.text("INSTRUME", "INSTRMNT", "BSS_INST") or None,
        medium=None if contents.info.medium else _medium(header),
        frame=None if contents.info.frame else _frame(header),
        resolution=_resolution(contents, header),
        normalised=header.flag("CONTNORM"),
    )
    if contents.info.frame is None:
        contents.standard_of_rest = header.text("SPECSYS").upper()
    contents.shifted |= "DOPCOR01" in header or "DOPCOR" in header
    if instrument:
        apply_conventions(contents, header, instrument)
    if header.text("ORIGIN").startswith("ESO") or "PRODCATG" in header or "PRO CATG" in header:
        ra_unit = AngleUnit.DEGREES
    describe_time(contents, header, options)
    describe_position(
        contents, header, ra_unit or (instrument.ra_unit if instrument else None), options.ra_unit
    )


def named_medium(text: str) -> Medium | None:
    return {"air": Medium.AIR, "vac": Medium.VACUUM}.get(text.lower()[:3])


def named_frame(text: str) -> Frame | None:
    return _FRAMES.get(text.upper()[:4])


def _object(header: Header) -> str:
    # Some pipelines put the kind of product or a list of settings in OBJECT, and a counter in OBJID.
    names = (header.text(key) for key in _NAMES if key != "OBJID" or len(header.text(key)) > 2)
    return next((name for name in names if name and "," not in name and not _is_product(header, name)), "")


def _is_product(header: Header, name: str) -> bool:
    return "_" in name and name == header.text("PRO CATG")


def _medium(header: Header) -> Medium | None:
    if axis_type(header).startswith("AWAV") or header.text("VACUUM") in ("F", "0"):
        return named_medium(header.text("AIRORVAC")) or Medium.AIR
    return named_medium(header.text("AIRORVAC")) or (
        Medium.VACUUM if header.text("VACUUM") in ("T", "1") else None
    )


def _frame(header: Header) -> Frame | None:
    if said := header.text("SPECSYS", "VEL_TYPE"):
        return named_frame(said)
    if (applied := header.number("BSS_VHEL")) is not None:
        return Frame.HELIOCENTRIC if applied else Frame.TOPOCENTRIC
    return Frame.HELIOCENTRIC if header.text("HELIO") == "T" else None


def _resolution(contents: Contents, header: Header) -> Resolution | None:
    if powers := [
        power for key in header.among(_POWERS) if (power := header.number(key) or 0) >= _LOWEST_POWER
    ]:
        return Resolution(powers[0])
    if (fwhm := header.number("FWHM") or 0) <= 0:
        return None
    comment = header.comment("FWHM").lower()
    if not _SPATIAL.search(comment):
        for unit in ("Angstrom", "km/s"):
            if (said := unit_in_words(comment, unit)) and is_unit_of(said, unit):
                width = card_quantity(header, "FWHM", unit) or fwhm
                return Resolution(SPEED_OF_LIGHT / width) if unit == "km/s" else Resolution(fwhm=width)
        # Outside the convention of stacks, a bare FWHM is as often the seeing or the width of the trace.
        is_stack = contents.count > 1 or contents.labels is not None
        as_stack = "TELESCOP" not in header and ("AIRORVAC" in header or "CONTNORM" in header)
        if is_stack or as_stack or re.search("resol|spectral", comment):
            return Resolution(fwhm=fwhm)
    contents.assumptions["resolution"] = (
        f"FWHM = {fwhm:g} is not used: nothing shows it to be the spectral resolution."
    )
    return None
