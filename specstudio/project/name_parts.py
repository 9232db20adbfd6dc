"""Finding the part of the spectra's names that a table's column holds: 0272 in MILES_star_m0272V."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

Part = tuple[int, int]
"""The first and the last word of a name. Negative numbers count from its end."""

_WORD = re.compile(r"\d+|[^\W\d_]+")
_MOST_WORDS = 8
"""In a star's name: 2MASS J12345678+1234567 has five."""
_SHORTEST_NAME = 4
"""Letters. A shorter one that all spectra share is more likely a band or a spectral type."""


@lru_cache(maxsize=1024)
def _words(name: str) -> list[tuple[int, int]]:
    return [word.span() for word in _WORD.finditer(name)]


def split_at(name: str, part: Part) -> tuple[str, str, str]:
    """What stands before the part, the part, and what follows. The part is empty if the name has none."""
    words = _words(name)
    if not all(-len(words) <= end < len(words) for end in part):
        return name, "", ""
    start, stop = words[part[0]][0], words[part[1]][1]
    # HD1234B is not HD1234.
    is_cut = not name[start:stop].isdigit() and name[stop : stop + 1].isalpha()
    return (name, "", "") if is_cut or stop <= start else (name[:start], name[start:stop], name[stop:])


def marked(name: str, part: Part) -> str:
    return "{}[{}]{}".format(*split_at(name, part))


def parts_of(names: Sequence[str]) -> dict[Part, tuple[str, ...]]:
    """Each way to cut the first name, and what it gives of every name. Of ways that agree, one is kept."""
    count = len(_words(names[0])) if names else 0
    spans = [
        (first, last) for first in range(count) for last in range(first, min(first + _MOST_WORDS, count))
    ]
    ways = [(a - count * x, b - count * y) for a, b in spans for x in (0, 1) for y in (0, 1)]
    found = {tuple(split_at(name, way)[1] for name in names): way for way in reversed(ways)}
    return {way: texts for texts, way in reversed(found.items()) if texts[0]}


def telling_parts(
    names: Sequence[str], parts: dict[Part, tuple[str, ...]], heading: str, find: Callable[[str], int]
) -> dict[Part, tuple[int, ...]]:
    """The parts that tie most of the names to rows, and those rows. `find` gives a text's row, or -1.

    A bare number could be a date's, and fit any column that counts rows. So it must be all that differs
    between the names, or follow the column's heading, as in HD 1234.
    """
    telling = {}
    for part, texts in parts.items():
        rows = tuple(map(find, texts))
        found = [(name, text) for name, text, row in zip(names, texts, rows, strict=True) if row >= 0]
        if 2 * len(found) <= len(names):
            continue
        varies = len({text for _, text in found}) > 1
        if all(text.isdigit() for _, text in found):
            around = {split_at(name, part)[::2] for name in names}
            is_headed = all(before.lower().rstrip("_- ").endswith(heading.lower()) for before, _ in around)
            is_telling = (is_headed and len(heading) > 1) or (len(around) == 1 and (varies or not names[1:]))
        else:
            is_telling = varies or len(found[0][1]) >= _SHORTEST_NAME
        if is_telling:
            telling[part] = rows
    return telling
