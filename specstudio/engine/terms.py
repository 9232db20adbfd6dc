"""The terms of a polynomial in several labels. A term is a row of exponents, one for each label."""

import math
from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.errors import InputError

MAX_TERMS = 5000
MAX_COEFFICIENTS = 250_000_000
"""Terms times pixels."""


def count_terms(n_labels: int, order: int, n_raised: int = 0, raised_order: int = 0) -> int:
    """Terms up to `order` in all labels, and up to `raised_order` in `n_raised` of them."""
    extra = math.comb(n_raised + raised_order, n_raised) - math.comb(n_raised + order, n_raised)
    return math.comb(n_labels + order, order) + max(extra, 0)


def check_size(n_terms: int, n_pixels: int = 1) -> None:
    if n_terms > MAX_TERMS:
        raise InputError(
            f"This polynomial has {n_terms:,} terms, and the limit is {MAX_TERMS:,}. "
            "Lower the order, or use fewer labels."
        )
    if n_terms * n_pixels > MAX_COEFFICIENTS:
        raise InputError(
            f"{n_terms:,} terms at {n_pixels:,} pixels are more than the limit of {MAX_COEFFICIENTS:,} "
            "coefficients. Lower the order, or use a shorter range of wavelengths."
        )


def all_terms(n_labels: int, order: int, raised: Sequence[int] = (), raised_order: int = 0) -> Ints:
    """The terms that `count_terms` counts, by rising degree. The constant comes first."""
    check_size(count_terms(n_labels, order, len(raised), raised_order))
    products = [
        factors
        for degree in range(max(order, raised_order) + 1)
        for factors in combinations_with_replacement(range(n_labels) if degree <= order else raised, degree)
    ]
    return np.array([np.bincount(np.array(factors, dtype=int), minlength=n_labels) for factors in products])


def term_name(exponents: Ints, labels: Sequence[str]) -> str:
    factors = [name if e == 1 else f"{name}^{e}" for name, e in zip(labels, exponents, strict=True) if e]
    return "*".join(factors) or "1"


class Monomials:
    """Evaluates a set of terms at many points. Only the labels that a term contains cost time."""

    def __init__(self, exponents: Ints) -> None:
        self._degree = int(exponents.max(initial=0))
        width = max(int(np.count_nonzero(exponents, axis=1).max(initial=0)), 1)
        labels = np.argsort(exponents == 0, axis=1, kind="stable")[:, :width]
        self._factors = (np.take_along_axis(exponents, labels, 1) * exponents.shape[1] + labels).T

    def __call__(self, points: Floats) -> Floats:
        """values[point, term] from points[point, label]."""
        powers = np.ones((self._degree + 1, *points.T.shape), points.dtype)
        for power in range(self._degree):
            powers[power + 1] = powers[power] * points.T
        table = powers.reshape((self._degree + 1) * points.shape[1], len(points))
        values = table[self._factors[0]]
        for factor in self._factors[1:]:
            values *= table[factor]
        return values.T


class Derivatives:
    """First derivatives of a set of terms. Most are zero, so they are kept as a list sorted by label."""

    def __init__(self, exponents: Ints) -> None:
        self._n_terms, self._n_labels = exponents.shape
        self._label, self._term = np.nonzero(exponents.T)
        self._factor = exponents[self._term, self._label].astype(np.float32)
        self._lowered = Monomials(exponents[self._term] - np.eye(self._n_labels, dtype=int)[self._label])
        edges = np.searchsorted(self._label, np.arange(self._n_labels + 1))
        self._spans = [slice(*edges[label : label + 2]) for label in range(self._n_labels)]

    def dense(self, points: Floats) -> Floats:
        """d term / d label, as [point, label, term]."""
        slopes = np.zeros((len(points), self._n_labels, self._n_terms), points.dtype)
        slopes[:, self._label, self._term] = self._lowered(points) * self._factor
        return slopes

    def of_sum(self, points: Floats, amounts: Floats) -> Floats:
        """Gradient [point, label] of the sum of the terms, each times amounts[point, term]."""
        parts = self._lowered(points) * self._factor * amounts[:, self._term]
        return parts @ (self._label[:, None] == np.arange(self._n_labels)).astype(parts.dtype)

    def arrange(self, coefficients: Floats) -> Floats:
        """coefficients[term, column] in the form that `jacobian` takes."""
        return coefficients[self._term] * self._factor[:, None]

    def jacobian(self, points: Floats, arranged: Floats, out: Floats | None = None) -> Floats:
        """d column / d label, as [point, label, column]."""
        lowered = self._lowered(points).astype(arranged.dtype)
        shape = (len(points), self._n_labels, arranged.shape[1])
        slopes = np.empty(shape, arranged.dtype) if out is None else out
        for label, span in enumerate(self._spans):
            np.matmul(lowered[:, span], arranged[span], out=slopes[:, label])
        return slopes
