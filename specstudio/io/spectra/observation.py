"""What a FITS header says about an observation: object, time, position, site, medium and frame."""

import re

from specstudio.engine.angles import sexagesimal_degrees
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Frame, Medium, Site
from specstudio.io import quantities
from specstudio.io.fits import Header
from specstudio.io.spectra.contents import Contents

SPECSYS = {
    Frame.TOPOCENTRIC: "TOPOCENT",
    Frame.HELIOCENTRIC: "HELIOCEN",
    Frame.BARYCENTRIC: "BARYCENT",
    Frame.REST: "SOURCE",
}

_DAY = 86_400.0
_DEGREES, _PACKED = "degrees", "hhmmss"
# HARPS-N has hours in RA, and SDSS has the plate's centre there, so others come first.
_POSITIONS = (
    ("RA-DEG", "DEC-DEG", _DEGREES),
    ("RA-D", "DEC-D", _DEGREES),
    ("PLUG_RA", "PLUG_DEC", _DEGREES),
    ("TNG TEL TARG ALPHA", "TNG TEL TARG DELTA", _DEGREES),
    ("OBJ_RA", "OBJ_DEC", _DEGREES),
    ("RA", "DEC", _DEGREES),
    ("ALPHA", "DELTA", _DEGREES),
    ("TARG ALPHA", "TARG DELTA", _PACKED),
    ("OBJCTRA", "OBJCTDEC", _DEGREES),
    ("BSS_RA", "BSS_DEC", _DEGREES),
)
_SITES = (
    ("OBSGEO-L", "OBSGEO-B", "OBSGEO-H"),
    ("TEL GEOLON", "TEL GEOLAT", "TEL GEOELEV"),
    ("GEOLON", "GEOLAT", "GEOELEV"),
    ("GEO_LONG", "GEO_LAT", "GEO_ELEV"),
    ("BSS_LONG", "BSS_LAT", "BSS_ELEV"),
    ("SITELONG", "SITELAT", "SITEALT"),
    ("LONG_OBS", "LAT_OBS", "ALT_OBS"),
    ("LONGITUD", "LATITUDE", "ALTITUDE"),
)


def describe(contents: Contents, header: Header) -> None:
    """Add what a header states, over whatever was known before."""
    ra, dec = _position(header)
    contents.state(
        object=_object(header) or None,
        instrument=header.text("INSTRUME", "BSS_INST") or None,
        medium=_medium(header),
        frame=_frame(header),
        resolution=_resolution(header, contents.labels is not None),
        normalised=header.flag("CONTNORM"),
        ra=ra,
        dec=dec,
        site=_site(header),
        berv=header.number("DRS BERV", "QC BERV", "BERV", "BVCOR", "BC", "QC VRAD BARYCOR"),
    )
    _describe_time(contents, header)
    contents.shifted |= "DOPCOR01" in header or "DOPCOR" in header


def named_medium(text: str) -> Medium | None:
    return {"air": Medium.AIR, "vac": Medium.VACUUM}.get(text.lower()[:3])


def named_frame(text: str) -> Frame | None:
    word = text.upper()[:4]
    return (
        Frame.REST if word == "REST" else next((f for f, name in SPECSYS.items() if name[:4] == word), None)
    )


def _object(header: Header) -> str:
    # Some pipelines put the kind of product, or a list of settings, in OBJECT.
    names = (
        header.text(key) for key in ("DESIG", "OBJNAME", "OBJID", "OBJ", "OBJECT", "TARG NAME", "TARGNAME")
    )
    return next((name for name in names if name and "," not in name and not _is_product(header, name)), "")


def _is_product(header: Header, name: str) -> bool:
    return "_" in name and name == header.text("PRO CATG")


def _medium(header: Header) -> Medium | None:
    if header.text("CTYPE1").upper().startswith("AWAV") or header.flag("VACUUM") is False:
        return named_medium(header.text("AIRORVAC")) or Medium.AIR
    return named_medium(header.text("AIRORVAC")) or (Medium.VACUUM if header.flag("VACUUM") else None)


def _frame(header: Header) -> Frame | None:
    if frame := named_frame(header.text("SPECSYS")):
        return frame
    if (applied := header.number("BSS_VHEL")) is not None:
        return Frame.HELIOCENTRIC if applied else Frame.TOPOCENTRIC
    return Frame.HELIOCENTRIC if header.text("HELIO") == "T" else None


def _resolution(header: Header, is_stack: bool) -> Resolution | None:
    powers = (
        header.number(key) for key in ("SPEC_RES", "SPEC_RP", "BSS_ITRP", "SPE_RPOW", "BSS_ESRP", "RESOL")
    )
    if power := next((power for power in powers if power and power >= 10), None):
        return Resolution(power)
    # In a telescope's own header, FWHM is the seeing.
    fwhm = header.number("FWHM") if "TELESCOP" not in header or is_stack else None
    return Resolution(fwhm=fwhm) if fwhm and fwhm > 0 else None


def _describe_time(contents: Contents, header: Header) -> None:
    middle = _mjd(header, "TMID", "MJD-AVG", "MJD-MID", "JD-MID") or moment_as_mjd(header.text("DATE-AVG"))
    if middle is None and (start := _start(header)) is not None:
        end = _mjd(header, "MJD-END")
        exposure = header.number("EXPTIME", "EXPOSURE", "EXPOSED", "CCD UIT", "CCD DKTM")
        frames = header.number("NCOMBINE", "PRO DATANCOM") or 1
        if end is not None and end >= start:
            middle = (start + end) / 2
        elif frames > 1:
            contents.assumptions["mjd"] = (
                f"Time left unknown: it combines {frames:g} exposures, and dates only one."
            )
        elif exposure is None:
            contents.assume("this is the start, since no exposure time is given", mjd=round(start, 6))
        else:
            middle = start + exposure / 2 / _DAY
    contents.state(mjd=middle)


def _start(header: Header) -> float | None:
    start = _mjd(header, "MJD-OBS", "MJD-BEG", "UTMJD") or moment_as_mjd(
        header.text("OBS DATE START", "DATE-OBS")
    )
    if start is not None:
        return start
    day = header.text("UT-DATE", "DATE-OBS")
    clocks = (header.text(key) for key in ("UT-START", "TIME-OBS", "UTSTART", "UT-TIME", "UT"))
    dated = (moment_as_mjd(f"{day}T{clock}") for clock in clocks if ":" in clock)
    return next(filter(None, dated), None) or _mjd(header, "JD-OBS", "MJD", "JD")


def _mjd(header: Header, *keywords: str) -> float | None:
    """The first that is a modern MJD or JD with a time of day. A whole number only names the night."""
    for keyword in keywords:
        value = header.number(keyword) or 0.0
        mjd = value - quantities.JD_OF_MJD_ZERO if value > quantities.JD_OF_MJD_ZERO else value
        if 15_000 < mjd < 90_000 and (value % 1 or keyword != "MJD"):
            return mjd
    return None


def moment_as_mjd(text: str) -> float | None:
    """None for a date without a time of day."""
    return quantities.date_as_mjd(text) if ":" in text else None


def _position(header: Header) -> tuple[float | None, float | None]:
    for ra_key, dec_key, style in _POSITIONS:
        ra = _angle(header, ra_key, style)
        if ra is None or (dec := _angle(header, dec_key, style)) is None:
            continue
        if header.number(ra_key) is None:
            ra = sexagesimal_degrees(header.text(ra_key), in_hours=True) or 0
        elif style == _PACKED or re.search(r"hour|\[h\]", header.comment(ra_key), re.IGNORECASE):
            ra *= 15
        if 0 <= ra <= 360 and abs(dec) <= 90 and (ra or dec):
            return _precessed(ra, dec, header.number("EQUINOX") or 2000)
    return None, None


def _precessed(ra: float, dec: float, equinox: float) -> tuple[float, float]:
    if equinox == 2000 or not 1800 < equinox < 2200:
        return ra, dec
    from astropy.coordinates import FK5, SkyCoord

    position = SkyCoord(ra, dec, unit="deg", frame=FK5(equinox=f"J{equinox}")).icrs
    return float(position.ra.deg), float(position.dec.deg)


def _angle(header: Header, keyword: str, style: str = _DEGREES) -> float | None:
    number = header.number(keyword)
    if number is not None and style == _PACKED:
        whole, rest = divmod(abs(number), 10_000)
        return (whole + rest // 100 / 60 + rest % 100 / 3600) * (-1 if number < 0 else 1)
    return sexagesimal_degrees(header.text(keyword)) if number is None else number


def _site(header: Header) -> Site | None:
    for longitude_key, latitude_key, height_key in _SITES:
        # A sexagesimal longitude with no E or W may be counted either way.
        if header.number(longitude_key) is None and not header.text(longitude_key).endswith(("E", "W")):
            continue
        longitude, latitude = _angle(header, longitude_key), _angle(header, latitude_key)
        if longitude is not None and latitude and abs(latitude) <= 90 and abs(longitude) <= 360:
            return Site(longitude, latitude, header.number(height_key) or 0.0)
    return None
