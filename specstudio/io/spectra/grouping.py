"""Which parts of a file are orders or arms of one spectrum, and which are spectra of their own."""

from collections.abc import Iterable, Iterator

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.io.limits import check_limit
from specstudio.io.spectra.contents import Contents

Span = tuple[float, float]

_REPEATED = 0.85
"""Of the shorter range. The bluest orders of an echelle overlap by up to 70%."""
MOST_GRIDS = 2000
"""In one file. Each costs a millisecond or two on every opening."""


def span(*waves: Floats) -> Span:
    """The lowest and highest wavelength. Zeros and NaN are padding."""
    ends = [(wave.min(), wave.max()) for wave in waves]
    if not all(0 < low <= high < np.inf for low, high in ends):
        ends = [
            (known.min(), known.max()) for wave in waves if len(known := wave[(wave > 0) & (wave < np.inf)])
        ]
    return (float(min(low for low, _ in ends)), float(max(high for _, high in ends))) if ends else (0.0, 0.0)


def repeats(one: Span, other: Span) -> bool:
    shared = min(one[1], other[1]) - max(one[0], other[0])
    return shared > _REPEATED * min(one[1] - one[0], other[1] - other[0])


def regroup(parts: Iterable[tuple[Contents, str]]) -> list[Contents]:
    """Each part comes with the name of its target, if the file gives one.

    Parts of one target and instrument are joined where they cover different wavelengths. Parts that cover
    the same are other exposures or other stars, and stay apart.
    """
    groups: dict[object, list[tuple[Contents, list[Span]]]] = {}
    found: list[Contents] = []
    for whole, target in parts:
        for part in _apart(whole):
            info = part.info
            key = (target, info.object, info.instrument, info.medium, info.frame, info.resolution, part.unit)
            is_single = part is whole and part.count == 1 and part.labels is None
            alike = groups.setdefault(key, []) if is_single else []
            if not any(_join(group, spans, part) for group, spans in alike):
                alike.append((part, []))
                found.append(part)
                check_limit(len(found), MOST_GRIDS, "spectra on wavelengths of their own")
    return found


def _join(group: Contents, spans: list[Span], part: Contents) -> bool:
    """Unless most of the part's orders are there already. `spans` keeps those of the group's orders."""
    spans += [span(segment.wave) for segment in group.segments[len(spans) :]]
    own = [span(segment.wave) for segment in part.segments]
    if 2 * sum(any(repeats(ends, other) for other in spans) for ends in own) > len(own):
        return False
    group.segments = group.segments + part.segments
    group.unused += [name for name in part.unused if name not in group.unused]
    return True


def _apart(contents: Contents) -> Iterator[Contents]:
    """Rows that all cover the same wavelengths are fibres or exposures, not orders."""
    segments, labels = contents.segments, contents.labels
    if len(segments) == 1 or contents.count > 1:
        yield contents
        return
    first = span(segments[0].wave)
    if not all(repeats(first, span(segment.wave)) for segment in segments[1:]):
        yield contents.copy(labels=None) if labels is not None and len(labels) == len(segments) else contents
        return
    check_limit(len(segments), MOST_GRIDS, "spectra on wavelengths of their own")
    for row, segment in enumerate(segments):
        own = (
            labels.take(slice(row, row + 1))
            if labels is not None and len(labels) == len(segments)
            else labels
        )
        yield contents.copy(segments=[segment], labels=own)
