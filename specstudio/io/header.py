"""A FITS header whose cards are parsed only when they are asked for.

astropy parses every card, and a HARPS file has thousands. This opens such a file several times faster.
"""

import math
import re
from collections.abc import Iterable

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
        self._lacking: set[str] = set()
        self._parsed: dict[str, tuple[str, str]] = {}

    def __contains__(self, keyword: str) -> bool:
        return keyword in self._starts or (" " in keyword and self._has_ending(keyword))

    def among(self, keywords: Iterable[str]) -> list[str]:
        """Those that it has. Most that are asked for are missing, and cost no call here."""
        return [key for key in keywords if key in self._starts or (" " in key and self._has_ending(key))]

    def over(self, other: "Header") -> "Header":
        """With the cards of `other` too, as an extension inherits those of the primary header."""
        return self if other is self else Header(self.raw + other.raw)

    def string(self, keyword: str) -> str:
        """A value as it is written, without its quotes or comment, or "" if there is none."""
        return self._card(keyword)[0] if keyword in self else ""

    def text(self, *keywords: str) -> str:
        """The first value that is not blank."""
        for keyword in self.among(keywords):
            if value := self._card(keyword)[0].strip():
                return value
        return ""

    def number(self, *keywords: str) -> float | None:
        """The first value that is a finite number, quoted or not."""
        for keyword in self.among(keywords):
            try:
                value = float(self._card(keyword)[0].upper().replace("D", "E"))
            except ValueError:
                continue
            if math.isfinite(value):
                return value
        return None

    def flag(self, *keywords: str) -> bool | None:
        return {"T": True, "1": True, "F": False, "0": False}.get(self.text(*keywords)[:1].upper())

    def comment(self, keyword: str) -> str:
        return self._card(keyword)[1] if keyword in self else ""

    def keywords(self) -> list[str]:
        """Of the cards that have a value, without the word HIERARCH."""
        cards = (self.raw[start : start + CARD].decode("latin-1") for start in range(0, len(self.raw), CARD))
        valued = (card for card in cards if card[8] == "=" or (card[:8] == "HIERARCH" and "=" in card))
        return list(dict.fromkeys(card.partition("=")[0].removeprefix("HIERARCH").strip() for card in valued))

    def _card(self, keyword: str) -> tuple[str, str]:
        """The value and the comment of a card that it has."""
        if keyword not in self._parsed:
            quoted = _QUOTED.match(field := self._continued(self._starts[keyword]))
            value, _, comment = field[quoted.end() if quoted else 0 :].partition("/")
            self._parsed[keyword] = quoted[1].replace("''", "'") if quoted else value.strip(), comment.strip()
        return self._parsed[keyword]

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

    def _has_ending(self, keyword: str) -> bool:
        """A HIERARCH card that is found is filed under this ending."""
        if not self._tails or keyword in self._lacking:
            return False
        wanted, found = b" " + keyword.strip().upper().encode(), -1
        # Scores of cards may end in NAME, and looking for the first word is the quickest way to pass them.
        first_word = wanted.split()[0]
        while (found := self._tails.find(wanted[-_TAIL:], found + 1)) >= 0:
            start = int(self._hierarch[found // _TAIL]) * CARD
            if first_word in self.raw[start : start + CARD].upper() and self._long_keyword(start).endswith(
                wanted
            ):
                self._starts[keyword] = start
                return True
        self._lacking.add(keyword)
        return False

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
