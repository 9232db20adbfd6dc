"""Column names as a journal sets them. Whatever needs no mathematics is as `label_text` has it."""

import re

from specstudio.engine.label_text import RESULT_WORDS, label_title
from specstudio.engine.tex_text import tex_text

_SYMBOLS = {
    "teff": r"T_\mathrm{eff}",
    "teff_mean": r"\langle T_\mathrm{eff}\rangle",
    "teff_min": r"T_\mathrm{min}",
    "teff_max": r"T_\mathrm{max}",
    "teff_change": r"\Delta T_\mathrm{eff}",
    "logg": r"\log g",
    "logp": r"\log P",
    "vturb": r"v_\mathrm{turb}",
    "vmacro": r"v_\mathrm{macro}",
    "vsini": r"v\sin i",
    "broadening": r"v_\mathrm{broad}",
    "rv": r"v_\mathrm{r}",
    "rv_offset": r"\Delta v_\mathrm{r}",
    "chi2_reduced": r"\chi^2_\nu",
    "log_eps": r"\log\epsilon",
    "period": "P",
    "period_change": r"\dot{P}",
    "epoch": "T_0",
    "phase": r"\phi",
    "phase_shift": r"\Delta\phi",
    "ebv": "E(B-V)",
    "p_factor": "p",
    "distance_pc": "d",
    "radius": "R",
    "radius_rsun": "R",
    "diameter": r"\theta",
    "abs_k": "M_K",
    "log_luminosity": r"\log L/L_\odot",
    "n_relations": r"N_\mathrm{rel}",
    "n_pixels": r"N_\mathrm{pix}",
    "n_clipped": r"N_\mathrm{clip}",
    "n_spectra": r"N_\mathrm{spec}",
    "wave_min": r"\lambda_\mathrm{min}",
    "wave_max": r"\lambda_\mathrm{max}",
    "lambda_1": r"\lambda_1",
    "lambda_2": r"\lambda_2",
    "width_1": "w_1",
    "width_2": "w_2",
    "teff_slope": "c_T",
    "ratio_min": r"r_\mathrm{min}",
    "ratio_max": r"r_\mathrm{max}",
    "rho": r"\rho",
    "x": "x",
    "y": "y",
}
_WORDS = {"relation": "No.", "id": "ID", "ra": "RA", "k_systems": "$K$ systems"}
_PLAIN_WORD = re.compile(r"[a-z]{3,}\b")
"""It may take a capital. A shorter one is likely a symbol, as v is beside V."""
_COEFFICIENT = re.compile(r"c(\d+)")
_CORRELATION = re.compile(r"corr_([^_]+)_(.+)")
_QUALIFIERS = {
    **RESULT_WORDS,
    "known": "Known",
    "uncalibrated": "Uncalibrated",
    "upper": "Upper limit",
    "median": "Median",
    "scatter": "Scatter of",
    "sem": "Standard error of",
    "n": "Number with",
}
ERROR_TERMS = {
    "stat": ("stat", "noise"),
    "sys": ("sys", "systematic errors"),
    "scale": ("scale", "the share of those that is from the scale of the training labels"),
    "repeat": ("rep", "what changes between spectra of one star"),
    "phase": (r"\phi", "the phase"),
    "data": ("data", "the scatter of the observations"),
    "ebv": ("red", "the reddening"),
    "p_factor": ("p", "the projection factor"),
    "relation": ("SB", "the surface-brightness relation"),
    "sources": ("src", "differences between observers"),
    "dates": ("date", "the time between the observations"),
}
"""The endings of e_X_ending: a subscript, and what that part of the error is due to."""
_ERROR = re.compile(rf"e_(.+?)(?:_({'|'.join(ERROR_TERMS)}))?")


def split_error(name: str) -> tuple[str, str]:
    """ "e_teff_stat" as "teff" and "stat". Both are empty if the name is not that of an error."""
    match = _ERROR.fullmatch(name)
    return (match[1], match[2] or "") if match else ("", "")


def sigma_tex(term: str) -> str:
    return rf"$\sigma_\mathrm{{{ERROR_TERMS[term][0]}}}$" if term else r"$\sigma$"


def split_qualifier(name: str) -> tuple[str, str]:
    """ "known_teff" as "Known" and "teff"."""
    first, _, rest = name.partition("_")
    start, _, last = name.rpartition("_")
    if name not in _SYMBOLS and label_title(name) == name:
        for word, quantity in ((first, rest), (last, start)):
            if word in _QUALIFIERS and quantity:
                return _QUALIFIERS[word], quantity
    return "", name


def label_tex(name: str) -> str:
    """LaTeX for a column's name. A line may break at a space outside the dollars."""
    qualifier, quantity = split_qualifier(name)
    if name in _SYMBOLS or name in _WORDS:
        return _WORDS.get(name) or f"${_SYMBOLS[name]}$"
    if (error := split_error(name))[0]:
        return error_tex(*error)
    if qualifier:
        words = label_tex(quantity)
        return f"{qualifier} {words[:1].lower() + words[1:] if words[1:2].islower() else words}"
    if len(terms := name.split(" - ")) == 2 and all(terms):
        return " $-$ ".join(map(label_tex, terms))
    if match := _COEFFICIENT.fullmatch(name):
        return f"$c_{{{match[1]}}}$"
    if match := _CORRELATION.fullmatch(name):
        return f"Correlation {label_tex(match[1])}, {label_tex(match[2])}"
    title = label_title(name).replace("_", " ").strip()
    return tex_text(title[:1].upper() + title[1:] if _PLAIN_WORD.match(title) else title)


def error_tex(name: str, term: str = "") -> str:
    """For the error of a column, or one of its `ERROR_TERMS`."""
    qualifier, quantity = split_qualifier(name)
    return f"{qualifier} {sigma_tex(term)}({label_tex(quantity)})".strip()


def with_symbols(tex: str) -> str:
    """A sentence in which "Teff" and "log g" are set as in the headings."""
    symbols = {label_title(name): label_tex(name) for name in ("teff", "logg", "logp")}
    return re.sub(rf"(?<![\w/])(?:{'|'.join(symbols)})\b", lambda word: symbols[word[0]], tex)
