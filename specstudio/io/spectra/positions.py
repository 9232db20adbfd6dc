"""Where the star and the telescope were, and the barycentric correction that a header states."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from specstudio.engine.angles import DEGREES_PER_HOUR, sexagesimal_degrees
from specstudio.engine.errors import InputError
from specstudio.engine.spectra.barycentric import MJD_RANGE, barycentric_correction
from specstudio.engine.spectra.frame_check import EARTHS_SPEED
from specstudio.engine.spectra.sky import altitude
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Site, SpectrumInfo
from specstudio.io.header import Header
from specstudio.io.quantities import angle_in_degrees, is_packed, unit_in_words, unpacked
from specstudio.io.spectra.contents import Contents
from specstudio.io.spectra.options import AngleUnit, Doubt
from specstudio.io.spectra.times import card_quantity

Position = tuple[float, float]

_POSITIONS = (
    ("RA-DEG", "DEC-DEG", "deg"),
    ("RA-D", "DEC-D", "deg"),
    ("RA_DEG", "DEC_DEG", "deg"),
    ("PLUG_RA", "PLUG_DEC", "deg"),
    ("TNG TEL TARG ALPHA", "TNG TEL TARG DELTA", ""),
    ("OBJ_RA", "OBJ_DEC", "deg"),
    ("RA_TARG", "DEC_TARG", "deg"),
    ("RA_OBJ", "DEC_OBJ", ""),
    ("OBJRA", "OBJDEC", ""),
    ("TARGRA", "TARGDEC", ""),
    ("TARG_RA", "TARG_DEC", ""),
    ("QRA", "QDEC", ""),
    ("CAT-RA", "CAT-DEC", ""),
    ("RA2000", "DE2000", ""),
    ("RA2000", "DEC2000", ""),
    ("RA_2000", "DEC_2000", ""),
    ("RAJ2000", "DEJ2000", ""),
    ("RAJ2000", "DECJ2000", ""),
    ("RA_ICRS", "DE_ICRS", "deg"),
    ("RA", "DEC", ""),
    ("ALPHA", "DELTA", ""),
    ("TARG ALPHA", "TARG DELTA", "hhmmss"),
    ("OBJCTRA", "OBJCTDEC", ""),
    ("BSS_RA", "BSS_DEC", "deg"),
    ("MEANRA", "MEANDEC", "deg"),
    ("RA-RAD", "DEC-RAD", "rad"),
    ("TELRA", "TELDEC", ""),
)
"""The target before the telescope, each with the unit that its keyword has by definition, if any."""
_SITES = (
    ("OBSGEO-L", "OBSGEO-B", "OBSGEO-H"),
    ("GEOLON", "GEOLAT", "GEOELEV"),
    (" GEOLON", " GEOLAT", " GEOELEV"),
    ("GEO_LONG", "GEO_LAT", "GEO_ELEV"),
    ("BSS_LONG", "BSS_LAT", "BSS_ELEV"),
    ("SITELONG", "SITELAT", "SITEALT"),
    ("LONG_OBS", "LAT_OBS", "ALT_OBS"),
    ("LONGITUD", "LATITUDE", "ALTITUDE"),
    ("OBSERVATORY LONGITUDE", "OBSERVATORY LATITUDE", "OBSERVATORY ALTITUDE"),
)
_AIRMASSES = (("TEL AIRM START", "TEL AIRM END"), ("AMSTART", "AMEND"), ("AIRMASS",), ("SECZ",))
_CORRECTIONS = [
    " BERV",
    "BERV",
    "BVCOR",
    "BC",
    "BARYCORR",
    "BRVCORR",
    "SSBRV100",
    "HELCOR",
    "BARYCENTRIC CORRECTION (KM/S)",
    "QC VRAD BARYCOR",
]
"""All with the sign of what is added to a measured velocity."""
_SAME_CORRECTION = 1.0
"""km/s: the spin, and the Sun's motion about the barycentre, which a stated correction may lack."""
_SAME_RA = 3.0
"""Degrees: precession, and cards that were written minutes apart."""
_LOWEST_ALTITUDE, _SAME_ALTITUDE = 5.0, 10.0
"""Degrees: no telescope works lower; and AIRMASS may be for another moment of a long exposure."""


def describe_position(
    contents: Contents, header: Header, usual: AngleUnit | None, answer: AngleUnit | None
) -> None:
    """The time must be known already. `usual` is the pipeline's unit for a bare RA, `answer` the user's."""
    contents.state(site=_site(header))
    _describe_correction(contents, header)
    problem: tuple[str, Doubt | None] | None = None
    for ra_key, dec_key, unit in _POSITIONS:
        if ra_key not in header or dec_key not in header:
            continue
        try:
            readings = _readings(header, ra_key, dec_key, unit)
        except InputError as error:
            problem = problem or (str(error), None)
            continue
        if len(readings) > 1:
            readings = _fitting(readings, header, ra_key, contents, usual)
        if len(readings) > 1 and answer and answer in readings:
            readings = {answer: readings[answer]}
        if len(readings) == 1:
            ra, dec = _in_icrs(*readings.popitem()[1], header, ra_key)
            contents.state(ra=ra, dec=dec)
            _check_correction(contents)
            return
        if readings and not (problem and problem[1]):
            problem = f"{ra_key} = {header.text(ra_key)} may be in {' or '.join(readings)}.", Doubt.RA_UNIT
    if problem and contents.info.ra is None:
        contents.withhold("ra", f"Position left unknown. {problem[0]}", problem[1])
        contents.warnings |= set() if problem[1] else {"ra"}


def _readings(header: Header, ra_key: str, dec_key: str, by_definition: str) -> dict[str, Position]:
    """What the two cards can mean, by the unit of the RA."""
    texts = [header.text(ra_key), header.text(dec_key)]
    ra_unit, dec_unit = (
        unit_in_words(header.comment(key), "deg") or header.text(f"{key}_UNIT") for key in (ra_key, dec_key)
    )
    if is_packed(layout := ra_unit if is_packed(ra_unit) else by_definition):
        numbers = map(header.number, (ra_key, dec_key))
        texts = [text if n is None else unpacked(n, layout) for n, text in zip(numbers, texts, strict=True)]
    ra_unit = ra_unit or by_definition
    is_bare = header.number(ra_key) is not None and not ra_unit
    readings = {}
    for unit in map(str, AngleUnit) if is_bare else [ra_unit]:
        in_radians = unit.lower().startswith("rad")
        if (
            is_bare
            and in_radians
            and (header.number(dec_key) is None or dec_unit[:3].lower() not in ("", "rad"))
        ):
            continue
        ra = _angle(texts[0], unit, ra_key, is_ra=True)
        dec = _angle(texts[1], dec_unit or ("rad" if in_radians else ""), dec_key)
        if ra is not None and dec is not None and 0 <= ra <= 360 and abs(dec) <= 90 and (ra or dec):
            readings[unit] = ra, dec
    return (
        {"rad": readings["rad"]}
        if is_bare and dec_unit[:3].lower() == "rad" and "rad" in readings
        else readings
    )


def _angle(text: str, unit: str, keyword: str, is_ra: bool = False) -> float | None:
    """Hours and radians, which every bare RA is tried in, need no astropy."""
    factor = {AngleUnit.HOURS: DEGREES_PER_HOUR, AngleUnit.RADIANS: 180 / math.pi}.get(unit)  # type: ignore[call-overload]
    with suppress(ValueError, TypeError):
        return float(float(text) * factor)
    return angle_in_degrees(text, unit, f"Card {keyword}", is_ra)


def _fitting(
    readings: dict[str, Position], header: Header, ra_key: str, contents: Contents, usual: AngleUnit | None
) -> dict[str, Position]:
    """Each piece of evidence rules out what it can. One that fits no reading is itself wrong."""
    for reason, fits in _evidence(header, ra_key, contents.info, readings.get(usual or "")):
        readings = {unit: position for unit, position in readings.items() if fits(*position)} or readings
        if len(readings) == 1:
            contents.assumptions["ra_unit"] = f"{ra_key} taken as in {next(iter(readings))}: {reason}."
            break
    return readings


def _evidence(
    header: Header, ra_key: str, info: SpectrumInfo, usual: Position | None
) -> Iterator[tuple[str, Callable[[float, float], bool]]]:
    def near(known: float) -> Callable[[float, float], bool]:
        return lambda ra, _dec: abs((ra - known + 180) % 360 - 180) < _SAME_RA

    repeated = re.search(r"\b\d\d?[:h] ?\d\d[:m] ?\d\d[.\d]*", header.comment(ra_key))
    if repeated and (known := sexagesimal_degrees(repeated[0], in_hours=True)) is not None:
        yield f"its comment says {repeated[0]}", lambda ra, _dec: abs(ra - known) < 0.1
    if usual:
        yield "so the pipeline writes it", lambda ra, dec: (ra, dec) == usual
    sidereal, hour_angle = (_hours_as_degrees(header, *keys) for keys in (("LST", "ST"), ("HA",)))
    if sidereal is not None and hour_angle is not None:
        yield "that fits the sidereal time and the hour angle", near(sidereal - hour_angle)
    if (mjd := info.mjd) is None or not MJD_RANGE[0] <= mjd <= MJD_RANGE[1]:
        return
    if (berv := info.berv) is not None:
        yield (
            "that fits the barycentric correction",
            lambda ra, dec: abs(barycentric_correction(mjd, ra, dec) - berv) < _SAME_CORRECTION,
        )
    if site := info.site:
        yield "otherwise the star had set", lambda ra, dec: _altitude(ra, dec, mjd, site) > _LOWEST_ALTITUDE
        if (airmass := header.number("AIRMASS") or 0) >= 1:
            stated = math.degrees(math.asin(1 / airmass))
            yield (
                "that fits the airmass",
                lambda ra, dec: abs(_altitude(ra, dec, mjd, site) - stated) < _SAME_ALTITUDE,
            )


def _hours_as_degrees(header: Header, *keywords: str) -> float | None:
    value = header.number(*keywords)
    if value is None:
        return sexagesimal_degrees(header.text(*keywords), in_hours=True)
    return value * DEGREES_PER_HOUR if abs(value) <= 24 else None


def _altitude(ra: float, dec: float, mjd: float, site: Site) -> float:
    return float(altitude(ra, dec, mjd, site.longitude, site.latitude))


def stated_airmass(header: Header) -> float | None:
    """The mean of the start and the end, where both are given. Under 1 or over 40 is a placeholder."""
    for keywords in _AIRMASSES:
        if stated := [it for key in header.among(keywords) if 1 <= (it := header.number(key) or 0) <= 40]:
            return round(sum(stated) / len(stated), 4)
    return None


def _in_icrs(ra: float, dec: float, header: Header, ra_key: str) -> Position:
    """Precessed from EQUINOX or, as the standard says where that is missing, from EPOCH (IAU 2006).

    For B1950 this leaves out the difference of FK4 from FK5, which is under 2 arcseconds.
    """
    years = (re.fullmatch(r"[JB]?([\d.]+)", header.text(key)) for key in ("EQUINOX", "EPOCH"))
    equinox = next((float(year[1]) for year in years if year and 1800 < float(year[1]) < 2200), 2000)
    is_modern = "2000" in ra_key + header.comment(ra_key) or header.text("RADESYS", "RADECSYS") == "ICRS"
    if equinox == 2000 or is_modern:
        return ra, dec
    import erfa

    longitude, latitude = erfa.c2s(erfa.pmat06(*erfa.epj2jd(equinox)).T @ erfa.s2c(*np.radians([ra, dec])))
    return math.degrees(longitude) % 360, math.degrees(latitude)


def _describe_correction(contents: Contents, header: Header) -> None:
    """A bare value that is too large for km/s is in m/s. Zero is a placeholder."""
    keyword = next((key for key in header.among(_CORRECTIONS) if re.search("[1-9]", header.text(key))), None)
    if keyword is None:
        return
    try:
        berv = card_quantity(header, keyword, "km/s") or 0.0
    except InputError as error:
        contents.withhold("berv", f"The stated barycentric correction is not used. {error}")
        return
    if not berv:
        return
    comment = header.comment(keyword)
    if "redshift" in comment.lower() and abs(berv) * SPEED_OF_LIGHT <= EARTHS_SPEED:
        berv *= SPEED_OF_LIGHT
    if abs(berv) > EARTHS_SPEED and not unit_in_words(f"{comment} {header.text(keyword)}", "km/s"):
        berv /= 1000
        contents.assumptions["berv_unit"] = f"{keyword.strip()} taken as in m/s: it is too large for km/s."
    if abs(berv) <= EARTHS_SPEED:
        contents.state(berv=berv)
    else:
        contents.withhold("berv", f"{keyword.strip()} is not used: the Earth does not move at {berv:g} km/s.")


def _check_correction(contents: Contents) -> None:
    """With no site, the stated correction is the one applied, so its sign and unit must be right."""
    info = contents.info
    if info.site or not info.berv or info.mjd is None or info.ra is None or info.dec is None:
        return
    if MJD_RANGE[0] <= info.mjd <= MJD_RANGE[1]:
        computed = barycentric_correction(info.mjd, info.ra, info.dec)
        if abs(computed - info.berv) > _SAME_CORRECTION:
            contents.withhold(
                "berv",
                f"The stated barycentric correction, {info.berv:+.2f} km/s, is not used: "
                f"the time and the position give {computed:+.2f}.",
            )


def _site(header: Header) -> Site | None:
    if None not in (geocentric := [header.number(f"OBSGEO-{axis}") for axis in "XYZ"]) and any(geocentric):
        import erfa

        longitude, latitude, height = erfa.gc2gd(erfa.WGS84, geocentric)
        return Site(math.degrees(longitude), math.degrees(latitude), float(height))
    for keys in _SITES:
        with suppress(InputError):
            if keys[0] in header and (site := _site_from(header, *keys)):
                return site
    return None


def _site_from(header: Header, longitude_key: str, latitude_key: str, height_key: str) -> Site | None:
    text, comment = header.text(longitude_key), header.comment(longitude_key).lower()
    counted = re.search(r"east|west", comment)
    unit = unit_in_words(comment, "deg")
    # A sexagesimal longitude with no word for its direction may be counted either way.
    if header.number(longitude_key) is None and not text.endswith(("E", "W")) and not counted:
        return None
    longitude = angle_in_degrees(text, unit, f"Card {longitude_key}", is_ra=unit.lower().startswith("h"))
    latitude_unit = unit_in_words(header.comment(latitude_key), "deg")
    latitude = angle_in_degrees(header.text(latitude_key), latitude_unit, f"Card {latitude_key}")
    if longitude is None or not latitude or abs(latitude) > 90 or abs(longitude) > 360:
        return None
    westward = (
        counted and counted[0] == "west" and not text.endswith(("E", "W")) and not re.search("neg|-", comment)
    )
    return Site(-longitude if westward else longitude, latitude, header.number(height_key) or 0.0)
