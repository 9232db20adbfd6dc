"""How many digits a number gets in print, and cells whose decimal points line up."""

import numpy as np

from specstudio.engine.arrays import Floats, Ints

MISSING = r"\ldots"
_ERROR_DIGITS, _PLAIN_DIGITS, _STEP_DIGITS = 2, 3, 2
"""Significant digits of an error, of a number without one, and of the usual step from row to row."""
_SMALL_SHARE = 0.1
"""No more of a column than this may round to zero."""
_TYPED_DIGITS = 6
"""A column whose numbers all end within this many decimals was typed so, and is printed whole."""
_MOST_DECIMALS, _LARGEST_FIXED, _FLOAT_DIGITS = 9, 1e12, 15
"""Past the first two, a column gets powers of ten."""


def decimals_for(size: Floats | float, digits: int) -> Ints:
    """The decimals that show numbers of this size to so many significant digits. Negative for tens."""
    return np.asarray(digits - 1 - np.floor(np.log10(size)), dtype=int)


def _sizes(values: Floats) -> Floats:
    return np.abs(values[np.isfinite(values) & (values != 0)])


def _quantile(sizes: Floats, share: float = 0.5) -> float:
    return float(np.quantile(sizes, share, method="lower"))


def decimals_by_errors(errors: Floats) -> Ints | None:
    """For each row: those that give the median error two digits, or its own two if that is far off."""
    if not len(sizes := _sizes(errors)):
        return None
    usual = decimals_for(_quantile(sizes), _ERROR_DIGITS)
    own = decimals_for(
        np.where(np.isfinite(errors) & (errors != 0), np.abs(errors), _quantile(sizes)), _ERROR_DIGITS
    )
    return np.where(np.abs(own - usual) <= 1, usual, own)


def decimals_of_term(term: Floats, of_total: Ints) -> Ints:
    """A part of an error gets one decimal more than the whole where it would usually round to nothing."""
    return of_total + int(
        len(_sizes(term)) > 0 and _quantile(_sizes(term * 10.0 ** of_total.clip(0, 30))) < 1
    )


def typed_decimals(values: Floats) -> int | None:
    """Those that lose nothing, if they are few. A number may have been stored in single precision."""
    sizes = _sizes(values)
    if sizes.max(initial=0) >= _LARGEST_FIXED:
        return None
    is_single = np.array_equal(sizes.astype(np.float32), sizes)
    for decimals in range(_TYPED_DIGITS + 1):
        rounded = sizes.round(decimals)
        if np.array_equal(rounded.astype(np.float32) if is_single else rounded, sizes):
            return decimals
    return None


def plain_decimals(values: Floats) -> int:
    """For numbers without errors: enough to tell neighbours apart, and to show the small ones."""
    if not len(sizes := _sizes(values)):
        return 0
    steps = _sizes(np.diff(values[np.isfinite(values)] / 2))
    wanted = [
        decimals_for(_quantile(sizes), _PLAIN_DIGITS),
        decimals_for(_quantile(sizes, _SMALL_SHARE), 1),
    ]
    wanted += [decimals_for(2 * _quantile(steps), _STEP_DIGITS)] if len(steps) else []
    return int(max(wanted))


def number_cells(values: Floats, decimals: Ints | int) -> list[str]:
    """Padded so that, set flush right, they line up at the point."""
    places, finite = np.broadcast_to(decimals, values.shape), np.isfinite(values)
    most = int(places[finite].max(initial=0))
    if most > _MOST_DECIMALS or _sizes(values).max(initial=0) >= _LARGEST_FIXED:
        numbers = _with_powers(values[finite], places[finite])
    else:
        pads = [_hidden("." * (n == 0 < most) + "0" * (most - n)) for n in range(most + 1)]
        pairs = zip(values[finite].tolist(), places[finite].clip(0).tolist(), strict=True)
        numbers = [f"${value:z.{n}f}{pads[n]}$" for value, n in pairs]
    others = {np.inf: r"$\infty$", -np.inf: r"$-\infty$"}
    cells = iter(numbers)
    return [
        next(cells) if ok else others.get(value, MISSING) for ok, value in zip(finite, values, strict=True)
    ]


def _with_powers(values: Floats, places: Ints) -> list[str]:
    sizes = np.where(values != 0, np.abs(values), np.abs(values).max() or 1)
    needed = np.median(places - decimals_for(sizes, 1))
    # Where sizes differ that much, no number of decimals suits them all.
    is_spread = np.ptp(np.log10(sizes)) > _TYPED_DIGITS
    digits = _PLAIN_DIGITS if is_spread else int(np.clip(needed, _ERROR_DIGITS - 1, _FLOAT_DIGITS))
    parts = [f"{value:z.{digits}e}".split("e") for value in values.tolist()]
    powers = [int(power) for _, power in parts]
    longest, signed = max(len(str(abs(power))) for power in powers), min(powers) < 0
    pads = ["{-}" * (signed and power >= 0) + "0" * (longest - len(str(abs(power)))) for power in powers]
    return [
        rf"${mantissa}\times10^{{{power}{_hidden(pad)}}}$"
        for (mantissa, _), power, pad in zip(parts, powers, pads, strict=True)
    ]


def _hidden(signs: str) -> str:
    return rf"\phantom{{{signs}}}" if signs else ""
