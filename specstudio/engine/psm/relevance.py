"""Let the data choose the terms: automatic relevance determination with a prior that knows the labels.

Every term has a prior variance, shared by all pixels and learnt by maximising the evidence (MacKay 1992).
A few hundred spectra cannot fix thousands of variances, so each is pulled towards a trend that depends only
on the term's degree and on which labels it holds. The same trend says which higher terms to offer next.
Last, pixels are grouped by the label that they respond to, and each group adjusts the prior to itself.

With m and S the posterior mean and covariance of the coefficients, and p a term's prior, one update is
    gamma = 1 - S_tt / p,    noise = |f - X m|^2 / (n - sum gamma),    alone = |m_t|^2 / (gamma noise),
    log p <- (gamma log alone + w log trend) / (gamma + w).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.regression import posterior_spread
from specstudio.engine.terms import Monomials, all_terms, count_terms

UPDATES = 3
"""Of the priors in each round. They need not settle, since the next round carries on from them."""
OFFERED = 600
"""New terms on offer in each round: about as many as are kept, for the cost grows as the cube."""
TREND_WEIGHT, GROUP_TREND_WEIGHT = 0.2, 0.5
"""w above, where a term that the data determine fully has weight 1. A group has less data of its own."""
NEGLIGIBLE = 0.005
"""The weakest terms are dropped until they add up to this share of the degrees of freedom."""
SKETCH_COLUMNS, GROUP_COLUMNS = 64, 32
"""Random mixtures that stand for all pixels, or a group's. k of them give a variance to sqrt(2 / k)."""
SMALLEST_GROUP = 8
"""Fewer pixels than this say too little about a prior, and join the largest group."""
LOG_PRIOR_RANGE = (-45, 23)
"""Beyond this a term is off, or free, to double precision."""
FIRST_PRIOR, PRIOR_PER_DEGREE = 1e3, 0.03
"""Where the priors start: far above the noise, and falling with the degree as a Taylor series does."""
LARGEST_START = 2000
"""The search starts from the whole quadratic if it has no more terms than this, and else from the plane."""


class TermLimits(NamedTuple):
    order: int
    n_terms: int


@dataclass(frozen=True, eq=False)
class _Trend:
    """log variance = by_degree[degree] + exponents @ by_power + (exponents > 0) @ by_presence"""

    by_degree: Floats
    by_label: Floats

    @classmethod
    def fit(cls, exponents: Ints, log_variance: Floats, weights: Floats) -> "_Trend":
        degree = exponents.sum(axis=1)
        features = np.hstack([np.eye(degree.max() + 1)[degree], exponents, exponents > 0])
        by_degree, by_label = np.split(_regress(features, log_variance, weights), [degree.max() + 1])
        return cls(np.append(by_degree, 2 * by_degree[-1] - by_degree[-2]), by_label)

    def __call__(self, exponents: Ints) -> Floats:
        return self.by_degree[exponents.sum(axis=1)] + np.hstack([exponents, exponents > 0]) @ self.by_label


class _Evidence:
    """One step of MacKay's update at a time, for a summary of some pixels."""

    def __init__(self, flux: Floats, row_weights: Floats, columns: int) -> None:
        self._targets = _summarise(flux, columns) * np.sqrt(row_weights)[:, None]
        self._gaps = np.isnan(self._targets)
        self._targets[self._gaps] = 0

    def weigh(self, design: Floats, gram: Floats, prior: Floats) -> tuple[Floats, Floats]:
        """The log prior that each term would choose alone, and how well it is determined, from 0 to 1."""
        if 2 * len(design) < len(prior):
            # With far fewer spectra than terms, the same comes quicker from a matrix of spectra.
            scaled = design * np.sqrt(prior)
            spread = posterior_spread(scaled @ scaled.T, np.ones(len(design)))
            whitened = scaled.T @ spread
            determined = np.vecdot(whitened, whitened).clip(1e-9, 1)
            solution = np.sqrt(prior)[:, None] * (whitened @ (spread.T @ self._targets))
        else:
            spread = posterior_spread(gram, prior)
            determined = np.clip(1 - np.vecdot(spread, spread) / prior, 1e-9, 1)
            solution = spread @ (spread.T @ (design.T @ self._targets))
        fitted = design @ solution
        self._targets[self._gaps] = fitted[self._gaps]
        freedom = max(len(design) - determined.sum(), 1e-3) * (1 - self._gaps.mean())
        noise = max(float(np.square(self._targets - fitted).sum() / freedom), 1e-9)
        return np.log(np.maximum(np.vecdot(solution, solution) / determined / noise, 1e-20)), determined


def choose_terms(
    points: Floats, flux: Floats, row_weights: Floats, limits: TermLimits, progress: Progress = SILENT
) -> tuple[Ints, Floats]:
    """The terms worth having, and the prior variance of each in units of the residual variance."""
    n_labels = points.shape[1]
    evidence = _Evidence(flux, row_weights, SKETCH_COLUMNS)
    order = min(limits.order, 2 if count_terms(n_labels, 2) <= LARGEST_START else 1)
    exponents = all_terms(n_labels, order)
    log_prior = np.log(FIRST_PRIOR) + np.log(PRIOR_PER_DEGREE) * exponents.sum(axis=1)
    # The last two rounds offer nothing new: one weighs the last offer, and one settles what is kept.
    n_rounds = limits.order - order + 2
    for round_ in range(n_rounds):
        design = Monomials(exponents)(points) * np.sqrt(row_weights)[:, None]
        gram = design.T @ design
        for update in range(UPDATES):
            progress.report((round_ + update / UPDATES) / n_rounds)
            alone, determined = evidence.weigh(design, gram, np.exp(log_prior))
            trend = _Trend.fit(exponents, alone, determined)
            log_prior = _pulled(alone, determined, trend(exponents), TREND_WEIGHT)
        kept = _strongest(exponents, determined, limits.n_terms, NEGLIGIBLE if round_ == n_rounds - 1 else 0)
        exponents, log_prior = exponents[kept], log_prior[kept]
        if round_ < n_rounds - 2:
            offered, offered_prior = _offer(points, exponents, log_prior, trend)
            exponents, log_prior = np.vstack([exponents, offered]), np.r_[log_prior, offered_prior]
    log_prior[0] = log_prior.max()
    by_degree = np.argsort(exponents.sum(axis=1), kind="stable")
    return exponents[by_degree], np.exp(log_prior[by_degree])


def pixel_groups(slopes: Floats) -> list[Ints]:
    """Pixels grouped by the label that stands out most in them, from slopes[label, pixel].

    A label's share of a pixel is taken against its near-largest (the 99.9th percentile) and its median, so
    that an element with a few lines can win them from Teff, which acts everywhere.
    """
    share = np.abs(slopes) / np.linalg.norm(slopes, axis=0).clip(1e-30)
    share /= np.percentile(share, 99.9, axis=1, keepdims=True).clip(1e-30)
    owner = np.argmax(share / (np.median(share, axis=1, keepdims=True) + 0.05), axis=0)
    owner[np.bincount(owner)[owner] < SMALLEST_GROUP] = np.bincount(owner).argmax()
    return [np.flatnonzero(owner == label) for label in np.unique(owner)]


def adapt_prior(
    design: Floats, gram: Floats, exponents: Ints, prior: Floats, flux: Floats, row_weights: Floats
) -> Floats:
    """The prior for one group of pixels. A sodium line needs the sodium terms, and other pixels do not."""
    evidence = _Evidence(flux, row_weights, GROUP_COLUMNS)
    features = np.column_stack([np.ones(len(prior)), exponents.sum(axis=1), exponents > 0])
    shared = log_prior = np.log(prior)
    for _ in range(UPDATES):
        alone, determined = evidence.weigh(design, gram, np.exp(log_prior))
        trend = shared + features @ _regress(features, alone - shared, determined)
        log_prior = _pulled(alone, determined, trend, GROUP_TREND_WEIGHT)
    log_prior[0] = log_prior.max()
    return np.exp(log_prior)


def _regress(features: Floats, values: Floats, weights: Floats) -> Floats:
    weighted = features.T * weights
    return np.linalg.solve(weighted @ features + 1e-3 * np.eye(len(weighted)), weighted @ values)


def _pulled(alone: Floats, determined: Floats, trend: Floats, pull: float) -> Floats:
    return np.clip((determined * alone + pull * trend) / (determined + pull), *LOG_PRIOR_RANGE)


def _summarise(flux: Floats, count: int) -> Floats:
    """A few columns that vary between spectra as the pixels do, with a total variance of 1.

    Complete pixels are mixed at random. Pixels with gaps cannot be, so a sample stands for them.
    """
    coverage = np.isfinite(flux).mean(axis=0)
    complete = np.flatnonzero(coverage == 1)
    gappy = np.flatnonzero((coverage < 1) & (coverage >= min(0.8, np.median(coverage[coverage > 0]))))
    sample = gappy[:: len(gappy) // (4 * count) + 1]
    mixing = np.random.default_rng(0).standard_normal((len(complete), count), dtype=np.float32)
    mixed = np.zeros((len(flux), count if len(complete) else 0))
    for start in range(0, len(complete), 2048):
        block = flux.take(complete[start : start + 2048], axis=1)
        mixed += (block - block.mean(axis=0)) @ mixing[start : start + 2048] / np.sqrt(count)
    sampled = flux[:, sample].astype(float)
    sampled = (sampled - np.nanmean(sampled, axis=0)) * np.sqrt(len(gappy) / max(len(sample), 1))
    columns = np.hstack([mixed, sampled])
    return columns / max(np.sqrt(np.nansum(np.square(columns)) / len(flux)), 1e-100)


def _strongest(exponents: Ints, determined: Floats, count: int, negligible: float) -> Ints:
    """Indices of the terms to keep, which always include the constant and the linear ones."""
    essential = exponents.sum(axis=1) <= 1
    ranked = np.argsort(-(determined + essential), kind="stable")
    needed = np.searchsorted(np.cumsum(determined[ranked]), (1 - negligible) * determined.sum()) + 1
    return np.sort(ranked[: max(min(count, needed), essential.sum())])


def _offer(points: Floats, exponents: Ints, log_variance: Floats, trend: _Trend) -> tuple[Ints, Floats]:
    """The most promising products of a present term and a label, and a first guess of their variance."""
    n_terms, n_labels = exponents.shape
    products = (exponents[:, None] + np.eye(n_labels, dtype=int)).reshape(-1, n_labels)
    everything = np.vstack([exponents, products]).astype(np.uint8)
    keys = everything.view(np.dtype((np.void, n_labels))).ravel()
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    # A product inherits its parents' excess over the trend.
    excess = np.bincount(group[n_terms:], np.repeat(log_variance - trend(exponents), n_labels), len(first))
    new = first >= n_terms
    offered = products[first[new] - n_terms]
    guess = trend(offered) + excess[new] / np.count_nonzero(offered, axis=1)
    log_rms = np.log([np.mean(points ** (2 * power), axis=0) + 1e-30 for power in range(offered.max() + 1)])
    promise = guess + log_rms[offered, np.arange(n_labels)].sum(axis=1) / 2
    best = np.argsort(-promise, kind="stable")[:OFFERED]
    return offered[best], guess[best].clip(LOG_PRIOR_RANGE[0], log_variance.max())
