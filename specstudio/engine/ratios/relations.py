"""A set of flux-ratio relations: what a search finds, a table stores and a thermometer applies."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any

import numpy as np

from specstudio.engine.arrays import Bools, Column, Floats, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.label_text import usual_unit
from specstudio.engine.ratios.joint_model import JointModel
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Medium


class Verdict(StrEnum):
    UNVETTED = "unvetted"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    SKIPPED = "skipped"

    @property
    def verb(self) -> str:
        return {"unvetted": "Reset", "accepted": "Accept", "rejected": "Reject", "skipped": "Skip"}[self]


_LEFT_OUT: Any = None
"""The default of a column that is then filled with its "missing" value."""


@dataclass(frozen=True, eq=False)
class RelationSet:
    """Relations, one to a row: label = polynomial(ratio) + teff_slope * (Teff - teff_pivot).

    The ratio is the mean flux in `numerator` over the mean flux in `denominator`, in a spectrum at rest
    and at `resolution`. A statistic that is not known is NaN; a count that is not known is 0.
    """

    numerator: Floats
    """[relation, (blue edge, red edge)] in Angstrom."""
    denominator: Floats
    coefficients: Floats
    """[relation, power of the ratio], the constant first."""
    resolution: Resolution
    medium: Medium
    target: str = "teff"
    unit: str = "K"

    ratio_min: Floats = field(default=_LEFT_OUT, metadata={"missing": np.nan})
    """With `ratio_max`, the ratios for which the relation is valid."""
    ratio_max: Floats = field(default=_LEFT_OUT, metadata={"missing": np.nan})
    precision: Floats = field(default=_LEFT_OUT, metadata={"missing": np.nan})
    """Standard deviation of the test residuals, which are prediction minus label."""
    accuracy: Floats = field(default=_LEFT_OUT, metadata={"missing": np.nan})
    """Mean of the test residuals."""
    rho: Floats = field(default=_LEFT_OUT, metadata={"missing": np.nan})
    excursion: Floats = field(default=_LEFT_OUT, metadata={"missing": np.nan})
    """Largest minus smallest ratio over all the spectra searched."""
    n_train: Ints = field(default=_LEFT_OUT, metadata={"missing": 0})
    n_test: Ints = field(default=_LEFT_OUT, metadata={"missing": 0})
    n_clipped: Ints = field(default=_LEFT_OUT, metadata={"missing": 0})
    teff_slope: Floats = field(default=_LEFT_OUT, metadata={"missing": 0.0})
    """Label units per kelvin. Zero unless the relation has a term in Teff."""
    verdict: Column = field(default=_LEFT_OUT, metadata={"missing": Verdict.UNVETTED.value})
    reason: Column = field(default=_LEFT_OUT, metadata={"missing": ""})
    note: Column = field(default=_LEFT_OUT, metadata={"missing": ""})

    predicts: Column = field(default=_LEFT_OUT)
    """Each relation's label. It is `target`, but in a set for several labels, where that is the first."""

    teff_pivot: float = 0.0
    joint: JointModel | None = None
    label_ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Where the set holds: the lowest and highest value of each label in the spectra searched."""
    cross_validated: dict[str, float] = field(default_factory=dict)
    """Rms error on stars that no step saw, for each way of combining, and of the joint fit's other labels."""
    provenance: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, missing in (_MISSING | {"predicts": self.target}).items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, np.full(len(self), missing))

    def __len__(self) -> int:
        return len(self.coefficients)

    @property
    def centres(self) -> Floats:
        """[relation, (numerator, denominator)] in Angstrom."""
        return np.stack([self.numerator.mean(axis=1), self.denominator.mean(axis=1)], axis=1)

    @property
    def wavelength(self) -> Floats:
        return self.centres.mean(axis=1)

    @property
    def spacing(self) -> Floats:
        return np.abs(np.subtract(*self.centres.T))

    @property
    def extent(self) -> Floats:
        """[relation, (bluest edge, reddest edge)] of both windows together."""
        edges = np.hstack([self.numerator, self.denominator])
        return np.stack([edges.min(axis=1), edges.max(axis=1)], axis=1)

    @property
    def needs_teff(self) -> bool:
        return bool(np.any(self.teff_slope != 0))

    @property
    def window_edges(self) -> Floats:
        """[(blue, red), window]: every numerator, then every denominator."""
        return np.vstack([self.numerator, self.denominator]).T

    def names(self) -> list[str]:
        """Each relation as "numerator/denominator", by the centres of its windows."""
        return [f"{top:.2f}/{bottom:.2f}" for top, bottom in self.centres.tolist()]

    def predict(self, ratios: Floats, teff: Floats | float | None = None) -> Floats:
        """The label from ratios[..., relation], in range or not. `teff` has a value for each spectrum."""
        label = np.zeros(np.shape(ratios))
        for coefficient in self.coefficients.T[::-1]:
            label = label * ratios + coefficient
        if not self.needs_teff:
            return label
        if teff is None:
            raise InputError(f"These {self.target} relations have a term in Teff, so they need a Teff.")
        return label + np.where(
            self.teff_slope != 0, self.teff_slope * (np.asarray(teff)[..., None] - self.teff_pivot), 0
        )

    def slope(self, ratios: Floats) -> Floats:
        """d label / d ratio at ratios[..., relation]."""
        slope = np.zeros(np.shape(ratios))
        for power in range(self.coefficients.shape[1] - 1, 0, -1):
            slope = slope * ratios + power * self.coefficients[:, power]
        return slope

    def take(self, rows: Ints | Bools | slice) -> "RelationSet":
        """Some of the relations. The cross-validated error belongs to the whole set, so it is dropped."""
        columns: Mapping[str, Any] = {name: getattr(self, name)[rows] for name in COLUMNS}
        return replace(self, **columns, joint=self.joint and self.joint.take(rows), cross_validated={})

    def one(self, row: int) -> "RelationSet":
        """A single relation, whose label is then the target."""
        label = str(self.predicts[row])
        return replace(self.take(np.array([row])), target=label, unit=self.unit_of(label))

    def unit_of(self, label: str) -> str:
        return self.unit if label == self.target else usual_unit(label)


_MISSING = {f.name: f.metadata["missing"] for f in fields(RelationSet) if "missing" in f.metadata}
COLUMNS = ("numerator", "denominator", "coefficients", "predicts", *_MISSING)
"""The fields that have a row for each relation."""
