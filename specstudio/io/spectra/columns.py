"""Which column, extension or band holds what, going by its name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.spectrum import Frame, Medium
from specstudio.io.spectra.options import ErrorKind, ReadOptions
from specstudio.io.tables.names import canonical_name, split_unit

_UNIT_SUFFIX = re.compile(r".*_(nm|um|microns?|aa|ang|angstroms?|a|å)")
_WAVENUMBER = r"wave_?numbers?|wavn|wn"
_WAVE = (
    r"wave|wavelength|wavelengths",
    r"(?:\w+_)?(?:wave|wavedata|wavelength|waveobs|wavelen|wavl|awav|lambda|lam|λ|wl|wvl|wav|wv)s?(?:_\w+)?",
    rf"log_?(?:lam|lambda|wave)|disp|dispersion|spectral_axis|angstroms?|w|arg|{_WAVENUMBER}|freq(?:uency)?",
    r"sci_?wave|wave\d+",
)
_FLUX = (
    r"flux|fluxes",
    r"flux_reduced",
    r"(?:norm|normali[sz]ed|rel|relative|obs|opt|sci)_?(?:flux|intensity|flam|data|counts)",
    r"flux_?\w+",
    r"intensity|spec|spectrum|spectra|counts|f_?lam|f_?lambda|fnu|fl|flx|f|data|sci|sob|fun",
    r"\w+_(?:flux|spec|counts)\d*",
)
"""Each in order of preference."""

_FLUX_WORD = re.compile(r"flux|flam|counts|spec(?:trum)?|intensity|sci|data")
_WAVE_WORDS = ("wave", "wavelength", "wavl", "wav", "wl", "wvl", "lambda")
_MASK_WORDS = (
    *("qual", "quality", "mask", "andmask", "pixmask", "dq", "dataqual", "bpm", "gpm"),
    *("bad", "badpix", "good", "goodpix", "valid"),
)
_ERROR_WORDS = {
    ErrorKind.SIGMA: "err error errs errors e sig sigma noise unc uncert uncertainty std staterr staterror "
    "stat_err stat_error uob σ dflux",
    ErrorKind.RELATIVE: "input_sigma relative_error rel_error rel_err relerr frac_err",
    ErrorKind.VARIANCE: "var variance stat",
    ErrorKind.INVERSE_VARIANCE: "ivar ivars invvar inv_var inverse_variance inversevariance",
    ErrorKind.SNR: "snr",
}
_ERROR_KINDS = {word: kind for kind, words in _ERROR_WORDS.items() for word in words.split()}
_BESIDE_THE_STAR = re.compile(
    r"(?:^|_)(?:sky|bg|back|model|blaze|cont(?:_|$)|continuum|tell|cal_?(?:flux|wav))|sky$"
)
"""The sky, a calibration fibre or a model, which have the names of a flux too."""
_MOST_LISTED = 10
_NO_CHOICE = ReadOptions()


@dataclass(frozen=True)
class Roles:
    """Positions in a list of names."""

    wave: int | None
    flux: int | None
    error: int | None = None
    mask: int | None = None

    @property
    def used(self) -> tuple[int | None, ...]:
        return self.wave, self.flux, self.error, self.mask


def find_roles(headings: Sequence[str], options: ReadOptions, flux: int | None = None) -> Roles:
    """By the user's choice, or else by the usual names. `flux` is the format's own default."""
    return _find_roles(tuple(headings), options, flux)


def usual_roles(headings: Sequence[str]) -> Roles:
    return _find_roles(tuple(headings), _NO_CHOICE, None)


@lru_cache(maxsize=256)
def _find_roles(headings: tuple[str, ...], options: ReadOptions, usual_flux: int | None) -> Roles:
    names = [canonical_name(heading) for heading in headings]
    if usual_flux is None:
        usual_flux = _first([name if may_be_flux(name) else "" for name in names], _FLUX)
    flux = chosen(headings, options.flux_column) if options.flux_column else usual_flux
    own = Roles(None, None) if flux is None else own_roles(positions_by_name(headings), names[flux])
    others = ["" if index == flux else name for index, name in enumerate(names)]
    # A plain ERR goes with the usual flux, and a relative one with any.
    words = [word for word, kind in _ERROR_KINDS.items() if flux == usual_flux or kind is ErrorKind.RELATIVE]
    found = []
    for choice, position, patterns in (
        (options.wave_column, own.wave, _WAVE),
        (options.error_column, own.error, [f"{word}(?:_?flux)?|flux_?{word}" for word in words]),
        (options.mask_column, own.mask, ["|".join(_MASK_WORDS)]),
    ):
        if choice:
            found.append(None if choice.lower() == "none" else chosen(headings, choice))
        else:
            found.append(_first(others, patterns) if position is None else position)
    return Roles(found[0], flux, *found[1:])


def positions_by_name(headings: Sequence[str]) -> dict[str, int]:
    return {canonical_name(heading): index for index, heading in reversed(list(enumerate(headings)))}


def own_roles(positions: dict[str, int], flux: str) -> Roles:
    """The names made from that of a flux: SCIFLUX has SCIVAR, 02_SPEC has 02_WL, and FLUX_B has ERR_B."""
    forms = [f"{flux}_{{}}", f"{{}}_{flux}", f"{flux}{{}}", f"{{}}{flux}"] if flux else []
    for word in _FLUX_WORD.finditer(flux):
        before, after = flux[: word.start()], flux[word.end() :]
        forms += [f"{before}{{}}{after}", f"{before}{word[0]}_{{}}{after}"]
    wave, error, mask = (
        next(
            (positions[name] for word in words for form in forms if (name := form.format(word)) in positions),
            None,
        )
        for words in (_WAVE_WORDS, _ERROR_KINDS, _MASK_WORDS)
    )
    return Roles(wave, positions.get(flux), error, mask)


@lru_cache(maxsize=4096)
def may_be_flux(name: str) -> bool:
    """False for the canonical name of wavelengths, errors, a mask, the sky or a model."""
    is_other = any(word in _ERROR_KINDS or word in _MASK_WORDS for word in _words(name))
    return not (is_other or _BESIDE_THE_STAR.search(name) or _first([name], _WAVE) is not None)


def error_kind_of(heading: str) -> ErrorKind:
    """Of two words for an error, as in "err_var", the one that says more."""
    kinds = [_ERROR_KINDS[word] for word in _words(canonical_name(heading)) if word in _ERROR_KINDS]
    return next((kind for kind in kinds if kind is not ErrorKind.SIGMA), ErrorKind.SIGMA)


def _words(name: str) -> list[str]:
    """Without the words for a flux, or SCIVAR would end in IVAR. Known pairs of words stay whole."""
    if name in _ERROR_KINDS or name in _MASK_WORDS:
        return [name]
    pairs = "|".join(word for word in _ERROR_KINDS if "_" in word)
    return re.findall(f"{pairs}|[a-z]+", _FLUX_WORD.sub("_", name))


def chosen(headings: Sequence[str], choice: str) -> int:
    """The position of a name, in any letter case, or of a number counted from 1."""
    for spell in (str, canonical_name):
        if spell(choice) in (names := [spell(heading) for heading in headings]):
            return names.index(spell(choice))
    if choice.isdecimal() and 1 <= int(choice) <= len(headings):
        return int(choice) - 1
    raise InputError(f"It has no column '{choice}'. It has: {listed(headings)}.")


def listed(headings: Sequence[str]) -> str:
    """For a message."""
    names = [name[:30] for name in numbered(headings)]
    return ", ".join(names[:_MOST_LISTED]) + (
        f" and {len(names) - _MOST_LISTED} more" if names[_MOST_LISTED:] else ""
    )


def numbered(headings: Sequence[str]) -> list[str]:
    """What the user can choose from: each heading, or its number where it has none."""
    return [heading or str(index + 1) for index, heading in enumerate(headings)]


def unit_of_column(heading: str, declared: str = "") -> str:
    """The unit that is declared, or else the one that the heading gives or implies."""
    name = canonical_name(heading)
    if name.startswith("log"):
        return "log10"
    suffix = _UNIT_SUFFIX.fullmatch(name)
    implied = suffix[1] if suffix else "1/cm" if re.fullmatch(_WAVENUMBER, name) else ""
    return declared or split_unit(heading)[1] or implied


def facts_in_name(headings: Sequence[str], wave: int) -> dict[str, Medium | Frame | None]:
    """From the wavelengths' name, or from that of their twin: WAVE beside WAVE_AIR is in vacuum."""
    names = [canonical_name(heading) for heading in headings]
    words = set(re.findall("[a-z]+", headings[wave].lower()))
    in_air = words & {"air", "awav"} or f"{names[wave]}_vac" in names
    in_vacuum = words & {"vac", "vacuum"} or f"{names[wave]}_air" in names
    return {
        "medium": Medium.AIR if in_air else Medium.VACUUM if in_vacuum else None,
        "frame": Frame.BARYCENTRIC if "bary" in words else None,
    }


def _first(names: Sequence[str], patterns: Sequence[str]) -> int | None:
    return next(
        (n for pattern in patterns for n, name in enumerate(names) if name and re.fullmatch(pattern, name)),
        None,
    )
