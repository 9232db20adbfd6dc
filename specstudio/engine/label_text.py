"""Column names as astronomers write them, for axes and sentences."""

import re

_TITLES = {"teff": "Teff", "logg": "log g", "feh": "[Fe/H]", "logp": "log P", "mjd": "MJD", "snr": "S/N"}
_ABUNDANCE = re.compile(r"([a-z]{1,2})_(h|fe)")
_USUAL_UNITS = {"teff": "K", "logg": "dex", "feh": "dex", "logp": "dex", "vturb": "km/s"}
RESULT_WORDS = {
    "fit": "Fitted",
    "ratio": "Flux-ratio",
    "velocity": "Measured",
    "cepheid": "Cepheid",
    "synthesis": "Synthesis",
}
"""By the prefix of a result's columns, as in `fit_teff` and `e_fit_teff`: the word for it in a title."""
CARD_PREFIX, KNOWN_PREFIX = "header_", "known_"
_DERIVED = re.compile(f"(e_)?({KNOWN_PREFIX})*(({'|'.join(RESULT_WORDS)})_.+|{CARD_PREFIX}.+|airmass|night)")


def is_derived(name: str) -> bool:
    """Whether it is named as a result, a header card, the airmass or the night is, and so is no label.

    An exported table that is joined again brings such columns in among the labels.
    """
    return bool(_DERIVED.fullmatch(name))


def label_title(name: str) -> str:
    """ "feh" as "[Fe/H]", "mg_fe" as "[Mg/Fe]". Other names stay as they are."""
    if abundance := _ABUNDANCE.fullmatch(name):
        return f"[{abundance[1].title()}/{abundance[2].title()}]"
    return _TITLES.get(name, name)


def usual_unit(name: str) -> str:
    return _USUAL_UNITS.get(name, "dex" if _ABUNDANCE.fullmatch(name) else "")


def with_unit(title: str, unit: str) -> str:
    return f"{title} ({unit})" if unit else title
