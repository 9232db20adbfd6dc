"""Trains and tests The Cannon on an observed library. In its own environment: python THIS IN OUT"""

import logging
import sys

import numpy as np
import thecannon
from astropy.table import Table

logging.disable(logging.WARNING)
data = np.load(sys.argv[1])
names = data["names"].tolist()


def flux_and_weight(flux):
    """A S/N of 100, and no weight in gaps."""
    return np.nan_to_num(flux, nan=1).astype(float), np.isfinite(flux) * 1e4


vectorizer = thecannon.vectorizer.PolynomialVectorizer(names, 2)
model = thecannon.CannonModel(
    Table(data["labels"], names=names), *flux_and_weight(data["training"]), vectorizer
)
model.train()
fitted = model.test(*flux_and_weight(data["flux"]))[0]
np.savez(sys.argv[2], fitted=fitted)
