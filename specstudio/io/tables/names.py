"""One spelling for each usual column name."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from specstudio.engine.table import DataTable

IN_DOUBT = "_unit_unknown"
"""Ends the name of a column whose unit is in doubt, so that nothing takes it for the usual one."""
ERROR_WORDS = ("e", "err", "error", "sig", "sigma", "σ", "unc", "uncertainty")

_SPELLINGS = {
    "teff": "teff teffk teffective effectivetemperature",
    "logg": "logg loggravity surfacegravity",
    "feh": "feh",
    "vturb": "vturb vmic vmicro microturbulence",
    "vmacro": "vmacro vmac macroturbulence",
    "vsini": "vsini",
    "mjd": "mjd",
    "rv": "rv vrad radialvelocity",
    "ra": "ra raj2000 radeg raicrs",
    "dec": "dec dej2000 decj2000 dedeg decdeg deicrs",
    "snr": "snr sn signaltonoise",
    "name": "name",
    "star": "star starname objname objectname targetname",
}
_CANONICAL = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
NUMERIC_LABELS = frozenset(
    f"{prefix}{name}" for name in ("teff", "logg", "feh", "vturb", "rv") for prefix in ("", "e_")
)
_OTHER_HEADING = re.compile(
    r"wave.*|lambda|flux.*|err.*|value|quantity|[hb]?jd|date|time|id|file.*|object|period"
)
_ERROR = re.compile(r"(?:e|err|error|sig|sigma)_(.+)|(.+?)_?(?:err|error|unc|uncertainty)")
_ABUNDANCE = re.compile(r"(?!m_|fe_)[a-z]{1,2}_h")
_BRACKETED_UNIT = re.compile(r"(.*?[^\s_/])[\s/]*(?:\(((?:[^()]|\([^()]*\))+)\)|\[([^\[\]]+)\])\s*")
_ZONE = r" ?[-+−] ?\d\d?(?::?\d\d)?"
_WORDED_UNIT = re.compile(
    rf"(?i)(.+?) +(?:in +(?=k?m ?/ ?s$|hours$|days$|degrees$)|(?=(?:utc?|gmt){_ZONE}$))(.+)"
    rf"|(utc?|gmt)({_ZONE})"
)
"""Without brackets: "RV in m/s", and the zones of "Time UTC+2" and "UT-3"."""
_NOT_A_UNIT = re.compile(r"(?i)g|p|teff|[a-z]{1,5}/(?:h|fe|m)|[UBVRIJHK] ?[-−–] ?[UBVRIJHK]")
_UNIT_SUFFIX = re.compile(
    r"(.+?)_(k?m_?s(?:ec)?(?:_?1)?|k?mps|m?mag|mas|arcsec|deg(?:rees)?|rad|h|hrs?|hours|min|d|days|yr|years|k)"
)
_BAND = re.compile(r"(?:e_?|err_?|sig_?)?[a-z](?:_?mag)?(?:_err)?")


def split_unit(heading: str) -> tuple[str, str]:
    """ "Teff (K)" as its name and unit. The brackets of "log(g)" and "e [Fe/H]" hold no unit."""
    match = _BRACKETED_UNIT.fullmatch(heading)
    if match is None and (worded := _WORDED_UNIT.fullmatch(heading)):
        return worded[1] or worded[3], worded[2] or worded[3] + worded[4]
    if match and match[1].lower() not in ("log", "log10", "ln"):
        unit = (match[2] or match[3]).strip()
        if not _NOT_A_UNIT.fullmatch(unit):
            return match[1], unit
    return heading, ""


def split_suffix(name: str) -> tuple[str, str]:
    """ "rv_m_s" as "rv" and "m/s", where a name ends in a unit."""
    match = _UNIT_SUFFIX.fullmatch(name)
    if match is None:
        return name, ""
    return match[1], re.sub(r"^(k?m)_?s(?:ec)?(?:_?1)?$", r"\1/s", match[2])


@lru_cache(maxsize=4096)
def canonical_name(text: str) -> str:
    """Lower case with underscores, and one spelling for the usual names: "[Fe/H]" gives "feh"."""
    plain = _plain(text)
    if (error := _ERROR.fullmatch(plain)) and (label := _usual(error[1] or error[2])):
        return f"e_{label}"
    return _usual(plain) or plain


def is_usual_name(text: str) -> bool:
    """Whether a cell is the heading of a well-known column, and so not part of a title."""
    name = canonical_name(text)
    return name.removeprefix("e_") in _SPELLINGS or bool(_OTHER_HEADING.fullmatch(name))


def find_column(names: Iterable[str], wanted: str) -> str | None:
    """The name that is `wanted` in any of its spellings: "FeH" finds "fe_h"."""
    names = list(names)
    if wanted in names:
        return wanted
    return next((name for name in names if canonical_name(name) == canonical_name(wanted)), None)


def first_column(table: DataTable, names: tuple[str, ...]) -> str | None:
    """The first of these that the table has, as it is or with a unit at its end: "value_m_s"."""
    stems = {split_suffix(name)[0]: name for name in table.columns} | {name: name for name in table.columns}
    return next((stems[name] for name in names if name in stems), None)


def error_column(table: DataTable, name: str, alone: bool) -> str | None:
    """A bare "error" column belongs to the value only if that is the table's one measurement."""
    stem = split_suffix(name.removesuffix(IN_DOUBT))[0]
    stems = [name, stem, stem.removesuffix("mag").strip("_"), f"{stem}mag", *["vrad"] * (stem == "rv")]
    names = [
        joint.join(pair)
        for word in ERROR_WORDS
        for stem in filter(None, stems)
        for pair in ((word, stem), (stem, word))
        for joint in ("_", "")
    ]
    names += [f"{word}{stem}" for word in "sd" for stem in stems if len(stem) > 1]
    return first_column(table.without(name), (*names, *((*ERROR_WORDS, "col3") if alone else ())))


def column_names(headings: Sequence[str]) -> list[str]:
    """Distinct canonical names. Among other abundances such as mg_h, iron stays fe_h.

    Of bands that differ only in case, Johnson's capital keeps the plain name: V is v, and v is v_2.
    """
    plain = [_plain(heading) or f"col{index + 1}" for index, heading in enumerate(headings)]
    abundances = any(_ABUNDANCE.fullmatch(name) for name in plain)
    spelled = set(plain)
    names: dict[str, int] = {}
    is_small = [bool(_BAND.fullmatch(split_unit(heading)[0])) for heading in headings]
    has_capital = {own for own, small in zip(plain, is_small, strict=True) if not small}
    for index in sorted(range(len(plain)), key=lambda n: is_small[n] and plain[n] in has_capital):
        own = plain[index]
        name = canonical_name(own)
        if name in spelled or name in names or (abundances and own in ("fe_h", "e_fe_h")):
            name = own
        stem, copy = name, 1
        while name in names or (copy > 1 and name in spelled):
            copy += 1
            name = f"{stem}_{copy}"
        names[name] = index
    return sorted(names, key=names.__getitem__)


def column_spellings(headings: Sequence[str]) -> dict[str, str]:
    """The headings by their canonical names, where they can name a column in any format: not "[Fe/H]"."""
    return {
        name: heading
        for name, heading in zip(column_names(headings), headings, strict=True)
        if heading.isascii() and heading.isidentifier() and headings.count(heading) == 1
    }


def _plain(text: str) -> str:
    return re.sub(r"[\W_]+", "_", split_unit(text.strip())[0].lower()).strip("_")


def _usual(plain: str) -> str | None:
    return _CANONICAL.get(plain.replace("_", ""))
