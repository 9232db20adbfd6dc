"""Which fold a spectrum goes to, for every held-out error."""

import numpy as np

from specstudio.engine.arrays import Ints


def assign_folds(stars: Ints, n_folds: int, seed: int = 0) -> Ints:
    """A fold for each spectrum, from 0 and the same for all of a star's: stratified group k-fold.

    `stars` is `Stars.number`, or some rows of it. Those numbers rise with the first label, and each run of
    `n_folds` stars is dealt out at random, so every fold spans that label's range. The folds therefore
    depend on neither the order of the spectra nor the spelling of their names. With fewer stars than
    `n_folds`, each star is a fold.
    """
    distinct, rank = np.unique(stars, return_inverse=True)
    n_folds = max(1, min(n_folds, len(distinct)))
    deals = np.tile(np.arange(n_folds), (-(-len(distinct) // n_folds), 1))
    return np.random.default_rng(seed).permuted(deals, axis=1).ravel()[rank]


def split_by_fold(stars: Ints, n_folds: int, seed: int = 0) -> list[tuple[Ints, Ints]]:
    """For each fold, the rows that are seen and the rows that are held out."""
    folds = assign_folds(stars, n_folds, seed)
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
