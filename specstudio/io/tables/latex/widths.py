"""An upper limit on how wide LaTeX sets a cell, so that a table can be fitted to the page without it."""

import re
from functools import lru_cache

TYPE_SIZE = 8
"""Points: that of the journals' own tables."""

_EMS = {
    **dict.fromkeys("ijl.,:;'`!|[]", 0.33),
    **dict.fromkeys("ftrsI() ", 0.43),
    **dict.fromkeys("0123456789/acegoz*?", 0.535),
    **dict.fromkeys("bdhknpquvxyJS", 0.6),
    **dict.fromkeys("mMW", 1.1),
}
"""The widest of each group in Computer Modern of 8 points, which is wider than the journals' Times."""
_OTHER_EMS = 0.86
_COMMAND = re.compile(r"\\([a-zA-Z]+|.)")
_STANDS_FOR = {
    **dict.fromkeys(("mathrm", "mathring", "dot", "phantom", "texttt", "textsc", "symbol", "allowbreak"), ""),
    **dict.fromkeys(("times", "ldots", "AE", "OE"), "MI"),
    **dict.fromkeys(("infty", "to"), "M"),
    **dict.fromkeys(("langle", "rangle", ","), "t"),
    **dict.fromkeys(("sigma", "_"), "b"),
    "log": "log.",
    "sin": ".sin.",
}
"""Letters as wide as what a command prints. Any other prints one sign."""
_MARKUP = str.maketrans("", "", "${}^_")
_WORD = re.compile(r"(?:\$(?:\\.|[^$\\])*\$|\\.|[^\s$\\])+")
_UNBREAKABLE = re.compile(
    r"\$(?:\\.|[^$\\])*\$|\\texttt\{\\symbol\{\d+\}\}|\\(?:[a-zA-Z]+|.)(?:\{\w?\})?|\{[^{}]*\}|."
)


@lru_cache(maxsize=4096)
def width_of(tex: str) -> float:
    """In points."""
    signs = _COMMAND.sub(lambda command: _STANDS_FOR.get(command[1], "A"), tex).translate(_MARKUP)
    return TYPE_SIZE * sum(_EMS.get(sign, _OTHER_EMS) for sign in signs)


def lines_of(tex: str, width: float) -> list[str]:
    """Broken between words, and within those that are wider than two lines."""
    return _filled([piece for word in _WORD.findall(tex) for piece in _pieces(word, 2 * width)], " ", width)


def breakable(tex: str, width: float) -> str:
    """With places to break in any word that is wider than a line, such as a path."""
    return _WORD.sub(lambda word: r"\allowbreak{}".join(_pieces(word[0], width)), tex)


def _pieces(word: str, width: float) -> list[str]:
    """Broken after an underscore, hyphen or slash where that is enough."""
    if width_of(word) <= width:
        return [word]
    runs: list[list[str]] = [[]]
    for sign in _UNBREAKABLE.findall(word):
        runs[-1].append(sign)
        if sign in (r"\_", "-", "/"):
            runs.append([])
    return _filled([piece for run in runs for piece in _filled(run, "", width)], "", width)


def _filled(items: list[str], joint: str, width: float) -> list[str]:
    lines: list[str] = []
    for item in items:
        if lines and width_of(lines[-1] + joint + item) <= width:
            lines[-1] += joint + item
        else:
            lines.append(item)
    return lines
