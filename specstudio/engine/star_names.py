"""One key for the many spellings of a star's name."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

GREEK = {
    "alpha": "α alf alp", "beta": "β bet", "gamma": "γ gam", "delta": "δ del", "epsilon": "ε eps",
    "zeta": "ζ zet", "eta": "η", "theta": "θ tet the", "iota": "ι iot", "kappa": "κ kap", "lambda": "λ lam",
    "mu": "μ", "nu": "ν", "xi": "ξ ksi", "omicron": "ο omi", "pi": "π", "rho": "ρ", "sigma": "σ sig",
    "tau": "τ", "upsilon": "υ ups", "phi": "φ", "chi": "χ khi", "psi": "ψ", "omega": "ω ome",
}  # fmt: skip
LETTERS = {spelling: name for name, others in GREEK.items() for spelling in (name, *others.split())}
LETTERS |= {"ell": "l", "el": "l"}

# Genitives that do not begin with their abbreviation, or whose first three letters are another's.
ABBREVIATIONS = {
    "apodis": "aps", "aquarii": "aqr", "aquilae": "aql", "cancri": "cnc", "canumvenaticorum": "cvn",
    "canismajoris": "cma", "canisminoris": "cmi", "coronaeaustralis": "cra", "coronaeborealis": "crb",
    "corvi": "crv", "crateris": "crt", "hydrae": "hya", "hydri": "hyi", "leonisminoris": "lmi",
    "phoenicis": "phe", "piscium": "psc", "piscisaustrini": "psa", "sagittae": "sge", "sagittarii": "sgr",
    "sculptoris": "scl", "scuti": "sct", "trianguliaustralis": "tra", "ursaemajoris": "uma",
    "ursaeminoris": "umi",
}  # fmt: skip
REGULAR_GENITIVES = (
    "andromedae antliae arae arietis aurigae bootis caeli camelopardalis capricorni carinae cassiopeiae "
    "centauri cephei ceti chamaeleontis circini columbae comaeberenices crucis cygni delphini doradus "
    "draconis equulei eridani fornacis geminorum gruis herculis horologii indi lacertae leonis leporis "
    "librae lupi lyncis lyrae mensae microscopii monocerotis muscae normae octantis ophiuchi orionis pavonis "
    "pegasi persei pictoris puppis pyxidis reticuli scorpii serpentis sextantis tauri telescopii trianguli "
    "tucanae velorum virginis volantis vulpeculae"
)
ABBREVIATIONS |= {genitive: genitive[:3] for genitive in REGULAR_GENITIVES.split()}
GENITIVE = re.compile(f"(?<=.)({'|'.join(ABBREVIATIONS)})$")
_SIGN = re.compile(r"\+|(?<![a-z])-(?=\d)|-(?=\d+\.\d)")


@lru_cache(maxsize=65_536)
def star_key(name: str) -> str:
    """The same text for "del Cep", "delta_Cep", "δ Cephei" and "V* del Cep"."""
    text = re.sub(r"^\s*(v\*|\*|name\s)", "", unicodedata.normalize("NFKC", name).lower())
    # A sign or a point between digits is part of a catalogue number, as in BD+56 2806.
    text = re.sub(r"(?<=\d)[\W_]+(?=\d)", ".", text)
    text = re.sub(r"(?<!\d)\.|\.(?!\d)|[^\w.+]|_", "", text)
    text = re.sub(r"(?<![\d.])0+(?=\d)", "", text)
    text = GENITIVE.sub(lambda match: ABBREVIATIONS[match[0]], text)
    return LETTERS.get(text[:-3], text[:-3]) + text[-3:]


def spectrum_key(name: str) -> str:
    """As `star_key`, but with the signs that tell a grid's models apart: lte05000-4.50-0.5 is not …+0.5."""
    return star_key(_SIGN.sub(lambda sign: "plus" if sign[0] == "+" else "minus", name.lower()))


def find_star(texts: Iterable[str], keys: Iterable[str]) -> str | None:
    """The key that the first telling text names: all of it, or its start, as in "delCep0008-noh2o.fit"."""
    known = set(keys)
    for text in texts:
        # A name ends where a word does, or where letters give way to digits.
        ends = [match.end() for match in re.finditer(r"[^\W\d_]+|\d+", text)]
        for end in reversed(ends):
            if (key := star_key(text[:end])) in known:
                return key
    return None
