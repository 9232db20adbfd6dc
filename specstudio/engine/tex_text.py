"""Any text as LaTeX that prints that text, with no package and in the fonts that every TeX has."""

import re
import unicodedata

UNPRINTABLE = r"\textsc{u}+"
"""Starts the code point that stands for a character which those fonts lack."""

_COMMANDS = "λlambda ΛLambda \\backslash ±pm ×times ≤leq ≥geq ≈approx ∼sim ≠neq ☉odot ⊙odot ∞infty ·cdot →to"
_OTHER_MATHS = "<< >> || −- οo °^\\circ ′' ″'' ¹^1 ²^2 ³^3 ⁻^-"
_LETTERS = "ÅAA åaa ØO øo ßss ÆAE æae ŒOE œoe ŁL łl ıi …ldots"
_MARKS = "[[ ** –-- —--- ‘` ’' “`` ”''"
"""Each word is a sign and what prints it. After \\\\, a bare [ or * would be taken for an option."""
_SIGNS = {
    **{sign: f"$\\{unicodedata.name(sign).split()[-1].lower()}$" for sign in "αβγδεζηθικμνξπρστυφχψω"},
    **{sign: f"$\\{unicodedata.name(sign).split()[-1].title()}$" for sign in "ΓΔΘΞΠΣΦΨΩ"},
    **{word[0]: f"$\\{word[1:]}$" for word in _COMMANDS.split()},
    **{word[0]: f"${word[1:]}$" for word in _OTHER_MATHS.split()},
    **{word[0]: f"\\{word[1:]}{{}}" for word in _LETTERS.split()},
    **{word[0]: f"{{{word[1:]}}}" for word in _MARKS.split()},
    **{sign: f"$\\{sign}$" for sign in "${}"},
    **{sign: f"\\{sign}" for sign in "&%#_"},
    **{sign: f"\\texttt{{\\symbol{{{ord(sign)}}}}}" for sign in '"^~`'},
}
_ACCENTS = {
    unicodedata.normalize("NFD", letter)[1]: command
    for letter, command in zip("àáâãāăȧäůőčç", "`'^~=u.\"rHvc", strict=True)
}
_LIGATURE = re.compile(r"([-'])(?=\1)")


def tex_text(text: str) -> str:
    pieces = _LIGATURE.split(" ".join(unicodedata.normalize("NFC", text).split()))
    # The odd pieces are the first signs of -- and '', which TeX would join into one.
    return "".join(f"{piece}{{}}" if n % 2 else "".join(map(_sign, piece)) for n, piece in enumerate(pieces))


def _sign(sign: str) -> str:
    if sign in _SIGNS or " " <= sign <= "}":
        return _SIGNS.get(sign, sign)
    parts = unicodedata.normalize("NFKD", sign)
    letter, mark = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and mark in _ACCENTS:
        return f"\\{_ACCENTS[mark]}{{{letter}}}"
    plain = unicodedata.normalize("NFKC", sign)
    return "".join(map(_sign, plain)) if plain != sign else f"{{[}}{UNPRINTABLE}{ord(sign):04X}]"
