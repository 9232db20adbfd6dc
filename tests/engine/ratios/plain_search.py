"""The search written the slow, plain way: the tests' independent answer and the benchmark's baseline."""

import warnings

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def plain_search(flux, label, n_train, settings, max_precision, teff=None):
    """The funnel's counts, the fit of each (blue, red) pair, and the independent pairs, best first.

    The first `n_train` spectra are the training set.
    """
    width = settings.window_pixels
    means = sliding_window_view(flux.astype(float), width, axis=1).mean(axis=2)
    means[means <= 0] = np.nan
    counts, pairs = np.zeros(4, int), []
    for separation in range(1, settings.max_separation + 1):
        ratios = means[:, :-separation] / means[:, separation:]
        covered = np.isfinite(ratios).sum(axis=0) >= max(20, settings.min_coverage * len(label))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            excursion = np.nanmax(ratios, axis=0) - np.nanmin(ratios, axis=0)
            if settings.method == "paper" and teff is None:
                rho = _pearson(ratios, label)
            else:
                rho = np.zeros(len(covered))
                rho[covered] = [_by_fitting(r, label, teff, settings.method) for r in ratios.T[covered]]
        correlated = covered & (np.abs(rho) > settings.min_rho)
        large = correlated & (excursion > settings.min_excursion)
        counts += [len(covered), covered.sum(), correlated.sum(), large.sum()]
        pairs += [(blue, blue + separation, rho[blue]) for blue in np.flatnonzero(large)]

    fits = {
        (blue, red): {"rho": rho, **_fit(means[:, blue] / means[:, red], label, teff, n_train, settings)}
        for blue, red, rho in pairs
    }
    precise = [pair for pair, fit in fits.items() if fit["precision"] < max_precision]
    accurate = [
        pair
        for pair in precise
        if fits[pair]["precision"] / abs(fits[pair]["accuracy"]) > settings.min_precision_ratio
    ]
    independent, taken = [], set()
    for pair in sorted(accurate, key=lambda pair: fits[pair]["precision"]):
        pixels = {first + offset for first in pair for offset in range(width)}
        if not pixels & taken:
            independent.append(pair)
            taken |= pixels
    return [*counts.tolist(), len(precise), len(accurate), len(independent)], fits, independent


def _pearson(ratios, label):
    labels = np.where(np.isfinite(ratios), label[:, None], np.nan)
    x, y = ratios - np.nanmean(ratios, axis=0), labels - np.nanmean(labels, axis=0)
    return np.nansum(x * y, axis=0) / np.sqrt(np.nansum(x * x, axis=0) * np.nansum(y * y, axis=0))


def _by_fitting(ratio, label, teff, method):
    good = np.isfinite(ratio)
    x, y = ratio[good] - ratio[good].mean(), label[good]
    known = [np.ones(len(x))] + ([] if teff is None else [teff[good] - teff.mean()])

    def fitted(*terms):
        design = np.transpose([*known, *terms])
        solution = np.linalg.lstsq(design, y)[0]
        return solution[-1], np.sum((design @ solution - y) ** 2)

    slope, left = fitted(x)
    if method != "paper":
        left = fitted(x, x**2)[1]
    return np.sign(slope) * np.sqrt(max(1 - left / fitted()[1], 0))


def _without_corrupt(good, ratio, label, teff):
    known = [label - label.mean()] + ([] if teff is None else [teff - teff.mean()])
    design = np.transpose(
        [np.ones(len(label)), *((x / x.std()) ** power for x in known for power in (1, 2))]
    )[good]
    misses = np.abs(ratio[good] - design @ np.linalg.lstsq(design, ratio[good])[0])
    return good[misses <= 8 * misses.mean()]


def _fit(ratio, label, teff, n_train, settings):
    measured, sound = np.flatnonzero(np.isfinite(ratio)), settings.method == "auto"
    good = _without_corrupt(measured, ratio, label, teff) if sound and settings.max_clipped else measured
    train, test = good[good < n_train], good[good >= n_train]
    if len(train) < 8 or len(test) < 4:
        return {"precision": np.nan}

    def residuals_of_fit(rows):
        if teff is None:
            return np.polyval(np.polyfit(ratio[rows], label[rows], 2), ratio) - label
        design = np.transpose([ratio**2, ratio, np.ones(len(ratio)), teff - teff.mean()])
        return design @ np.linalg.lstsq(design[rows], label[rows])[0] - label

    def monotonic(rows, ends):
        others = [np.ones(len(ratio))] + ([] if teff is None else [teff - teff.mean()])
        design = np.transpose([ratio**2, ratio, *others])
        curvature, slope = np.linalg.lstsq(design[rows], label[rows])[0][:2]
        if ends.min() < (vertex := -slope / (2 * curvature)) < ends.max():
            design = np.transpose([(ratio - ends[np.abs(ends - vertex).argmin()]) ** 2, *others])
        return design @ np.linalg.lstsq(design[rows], label[rows])[0] - label

    def unclipped(rows, residuals):
        size = np.abs(residuals[rows] - residuals[rows].mean())
        worst = np.argsort(-size)[: settings.max_clipped]
        return np.delete(rows, worst[size[worst] > settings.clip_sigma * residuals[rows].std(ddof=1)])

    train = unclipped(train, residuals_of_fit(train))
    kept = ratio[np.r_[train, test]]
    residuals = monotonic(train, np.array([kept.min(), kept.max()])) if sound else residuals_of_fit(train)
    test = unclipped(test, residuals)
    used = ratio[np.r_[train, test]]
    return {
        "precision": residuals[test].std(ddof=1),
        "accuracy": residuals[test].mean(),
        "n_train": len(train),
        "n_test": len(test),
        "n_clipped": len(measured) - len(used),
        "ratio_min": used.min(),
        "ratio_max": used.max(),
    }


def pixels_of(search, candidate):
    firsts = int(search.blue[candidate]), int(search.red[candidate])
    return {first + step for first in firsts for step in range(search.settings.window_pixels)}
