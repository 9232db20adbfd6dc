"""Medium and frame from the lines: filled in where the file gives none, and corrected where it is wrong."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.correlation import Peak, find_peak
from specstudio.engine.spectra.frame_check import LineEvidence, Verdict
from specstudio.engine.spectra.known_lines import find_tellurics
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Medium, Spectrum, SpectrumInfo
from specstudio.io.paper_templates import shipped_templates
from specstudio.io.spectra.contents import Contents
from specstudio.io.spectra.options import Doubt

Excerpt = Callable[[int, float, float], Spectrum | None]
"""The pixels of one spectrum between two wavelengths."""

_STELLAR_RANGE = (3900.0, 8690.0)
"""Å: where the templates have lines enough."""
_STELLAR_START, _STELLAR_WIDTH = 5100.0, 250.0
"""Å: a piece with strong lines in stars from F to M, and no tellurics. More would only cost time."""
_NARROWEST, _COARSEST_PIXEL = 250.0, 6.0
"""Å and km/s: to call a spectrum at rest of which nothing is stated, its velocity must be good to 1 km/s."""
_STACK_ROWS = 3
"""Stars of a stack that must agree."""


def check_lines(
    contents: Contents,
    excerpt: Excerpt,
    info_of: Callable[[int], SpectrumInfo],
    wave: np.ndarray,
    span: tuple[float, float],
) -> None:
    """`wave` is that of a middle order. In a stack, the lines may correct the header but fill in nothing."""
    stated = contents.info
    if {"medium", "frame"} <= contents.given or (contents.count > 1 and not (stated.medium and stated.frame)):
        return
    middle = len(wave) // 2
    pixel = float(SPEED_OF_LIGHT * (wave[middle] / wave[middle - 1] - 1))

    def verdict(row: int) -> Verdict:
        def find_star() -> tuple[Peak, float] | None:
            is_precise = pixel < _COARSEST_PIXEL and span[1] - span[0] > _NARROWEST
            return (
                _stellar_peak(lambda *ends: excerpt(row, *ends), span) if stated.frame or is_precise else None
            )

        tellurics = find_tellurics(lambda *ends: excerpt(row, *ends), span, pixel)
        evidence = LineEvidence(
            info_of(row), tellurics, find_star, pixel, contents.given, contents.vacuum_by_default
        )
        return evidence.verdict()

    first = verdict(0)
    if first.reason and all(
        replace(verdict(row), reason=first.reason) == first
        for row in np.unique(np.linspace(0, contents.count - 1, _STACK_ROWS).astype(int))[1:].tolist()
    ):
        _adopt(contents, first)


def _stellar_peak(
    excerpt: Callable[[float, float], Spectrum | None], span: tuple[float, float]
) -> tuple[Peak, float] | None:
    low, high = max(span[0], _STELLAR_RANGE[0]), min(span[1], _STELLAR_RANGE[1])
    low = max(low, min(_STELLAR_START, high - _STELLAR_WIDTH))
    if high <= low or (piece := excerpt(low, min(high, low + _STELLAR_WIDTH))) is None:
        return None
    try:
        peak = find_peak(
            replace(piece, info=replace(piece.info, medium=Medium.AIR, frame=None)), shipped_templates()
        )
    except InputError:
        return None
    return (peak, float(piece.wave[len(piece.wave) // 2])) if peak.good_peak else None


def _adopt(contents: Contents, verdict: Verdict) -> None:
    stated = contents.info
    for fact, found in (("medium", verdict.medium), ("frame", verdict.frame)):
        if found == (was := getattr(stated, fact)):
            continue
        if found is None:
            contents.withhold(
                fact, f"Frame left unknown: it should be {was}, but {verdict.reason}.", Doubt.FRAME
            )
        else:
            contents.state(**{fact: found})
            instead = f", not {was}" if was else ""
            contents.assumptions[fact] = f"{fact.capitalize()} taken as {found}{instead}: {verdict.reason}."
            contents.warnings |= {fact} if was and not verdict.medium_in_doubt else set()
    if verdict.medium_in_doubt:
        message = f"Medium taken as {verdict.medium}, but in doubt: {verdict.reason}."
        contents.state(medium_in_doubt=True)
        contents.assumptions["medium"], contents.doubts["medium"] = message, (Doubt.MEDIUM, message)
    elif contents.info == stated:
        contents.warn("lines", f"Medium and frame are kept, but {verdict.reason}.")
