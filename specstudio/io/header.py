"""A FITS header whose cards are parsed only when they are asked for.

astropy parses every card, and a HARPS file has thousands. This opens such a file several times faster.
"""

import math
import re

import numpy as np

CARD = 80
_QUOTED = re.compile(r"\s*'((?:[^']|'')*)'")
_HIERARCH = int.from_bytes(b"HIERARCH", "little")
_TAIL = 4
"""HIERARCH cards are indexed by the last letters of their keyword."""


class Header:
    """Cards by keyword. A keyword with a space is the end of a HIERARCH one, whatever its observatory.

    Of two cards with one keyword, the first counts.
    """

    def __init__(self, raw: bytes) -> None:
        self.raw = raw
        keywords = np.frombuffer(raw, "S8")[:: CARD // 8]
        is_hierarch = keywords.view("<u8") == _HIERARCH
        plain, self._hierarch = np.flatnonzero(~is_hierarch)[::-1], np.flatnonzero(is_hierarch)
        names = keywords[plain].tobytes().decode("latin-1")
        self._starts = {
            names[8 * n : 8 * n + 8].rstrip(): start
            for n, start in enumerate((plain * CARD).tolist())
            if raw[start + 8] == ord("=")
        }
        self._tails = self._index_hierarch() if len(self._hierarch) else b""
        self._endings: dict[str, int | None] = {}
        self._parsed: dict[int, tuple[str, str]] = {}

    def __contains__(self, keyword: str) -> bool:
        return self._start(keyword) is not None

    def over(self, other: "Header") -> "Header":
        """With the cards of `other` too, as an extension inherits those of the primary header."""
        return self if other is self else Header(self.raw + other.raw)

    def string(self, keyword: str) -> str:
        """A value as it is written, without its quotes or comment, or "" if there is none."""
        return self._card(keyword)[0]

    def text(self, *keywords: str) -> str:
        """The first value that is not blank."""
        for keyword in keywords:
            if value := self.string(keyword).strip():
                return value
        return ""

    def number(self, *keywords: str) -> float | None:
        """The first value that is a finite number, quoted or not."""
        for text in filter(None, map(self.string, keywords)):
            try:
                value = float(text.upper().replace("D", "E"))
            except ValueError:
                continue
            if math.isfinite(value):
                return value
        return None

    def flag(self, *keywords: str) -> bool | None:
        return {"T": True, "1": True, "F": False, "0": False}.get(self.text(*keywords)[:1].upper())

    def comment(self, keyword: str) -> str:
        return self._card(keyword)[1]

    def keywords(self) -> list[str]:
        """Of the cards that have a value, without the word HIERARCH."""
        cards = (self.raw[start : start + CARD].decode("latin-1") for start in range(0, len(self.raw), CARD))
        valued = (card for card in cards if card[8] == "=" or (card[:8] == "HIERARCH" and "=" in card))
        return list(dict.fromkeys(card.partition("=")[0].removeprefix("HIERARCH").strip() for card in valued))

    def _start(self, keyword: str) -> int | None:
        if " " not in keyword or not self._tails:
            return self._starts.get(keyword)
        if keyword not in self._endings:
            self._endings[keyword] = self._find_ending(keyword)
        return self._endings[keyword]

    def _card(self, keyword: str) -> tuple[str, str]:
        """Its value and its comment."""
        if (start := self._start(keyword)) is None:
            return "", ""
        if start not in self._parsed:
            quoted = _QUOTED.match(field := self._continued(start))
            value, _, comment = field[quoted.end() if quoted else 0 :].partition("/")
            self._parsed[start] = quoted[1].replace("''", "'") if quoted else value.strip(), comment.strip()
        return self._parsed[start]

    def _continued(self, start: int) -> str:
        """What follows the equals sign. A long string ends in "&", and goes on in CONTINUE cards."""
        parts = [self.raw[start : start + CARD].partition(b"=")[2].decode("latin-1")]
        while self.raw.startswith(b"CONTINUE", start := start + CARD):
            quoted = _QUOTED.match(parts[-1] if len(parts) == 1 else "'" + parts[-1])
            if quoted is None or not quoted[1].rstrip().endswith("&"):
                break
            parts[-1] = "'" * (len(parts) == 1) + quoted[1].rstrip()[:-1]
            parts.append(self.raw[start : start + CARD].partition(b"'")[2].decode("latin-1"))
        return "".join(parts)

    def _find_ending(self, keyword: str) -> int | None:
        wanted, found = b" " + keyword.strip().upper().encode(), -1
        while (found := self._tails.find(wanted[-_TAIL:], found + 1)) >= 0:
            start = int(self._hierarch[found // _TAIL]) * CARD
            if self._long_keyword(start).endswith(wanted):
                return start
        return None

    def _long_keyword(self, start: int) -> bytes:
        return b" ".join(self.raw[start : start + CARD].partition(b"=")[0].upper().split())

    def _index_hierarch(self) -> bytes:
        """Returns the last letters of each keyword. Those of one word are filed with the plain ones."""
        letters, starts = np.frombuffer(self.raw, "u1"), self._hierarch * CARD
        lengths = (letters.reshape(-1, CARD) == ord("=")).argmax(axis=1)[self._hierarch]
        padded = np.flatnonzero(lengths)
        while len(padded := padded[letters[starts[padded] + lengths[padded] - 1] == ord(" ")]):
            lengths[padded] -= 1
        # ESO's thousands of cards all have a space after their first three letters.
        for start in starts[(lengths > 0) & ((letters[starts + 12] != ord(" ")) | (lengths <= 12))].tolist():
            self._starts.setdefault(self._long_keyword(start)[9:].decode("latin-1"), start)
        words = np.ndarray(len(letters) - _TAIL + 1, f"S{_TAIL}", self.raw, strides=(1,))
        return words[starts + lengths - _TAIL].tobytes().upper()
