"""Sexagesimal angles, as they are typed in a form, a header or a table."""

import re

DEGREES_PER_HOUR = 15

_SEXAGESIMAL = re.compile(
    r"(?P<sign>[-+−–]?)\s*(?P<whole>\d{1,3})(?P<mark>[:hd°º\s])\s*(?P<minutes>[0-5]?\d(?:\.\d*)?)"
    r"(?:[:m'′\s]\s*(?P<seconds>(?:[0-5]?\d|60)(?:[.,]\d*)?))?[ms'′\"″]{0,2}\s*(?P<side>[NSEW]?)"
)


def sexagesimal_degrees(text: str, in_hours: bool = False) -> float | None:
    """ "22:29:10.3", "22h29m10.3s" or "58 24 55 S" in degrees, or None for any other text.

    `in_hours` says what the first field counts where no h or d does. It agrees with astropy's `Angle`,
    which takes half a second to import: too long for every header and form.
    """
    match = _SEXAGESIMAL.fullmatch(text.strip())
    if match is None:
        return None
    seconds = float((match["seconds"] or "0").replace(",", "."))
    size = int(match["whole"]) + float(match["minutes"]) / 60 + seconds / 3600
    if match["mark"] == "h" or (in_hours and match["mark"] not in "d°º"):
        size *= DEGREES_PER_HOUR
    return -size if match["sign"] not in ("", "+") or match["side"] in ("S", "W") else size
