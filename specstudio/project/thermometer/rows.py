"""A spectrum's row in a table of results, and the batch that makes such rows from files."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from specstudio.engine.citations import FLUX_RATIOS
from specstudio.engine.errors import InputError
from specstudio.engine.flags import flag_text
from specstudio.engine.ratios.combine import chosen_combination
from specstudio.engine.ratios.measure import Thermometer, ThermometerSettings
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.spectra.correlation import Template
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.io.templates import shipped_templates
from specstudio.project.batch import Item, Row, failure
from specstudio.project.thermometer.sets import describe_set


def label_columns(relations: RelationSet) -> list[str]:
    return [name.format(relations.target) for name in ("{}", "e_{}", "e_{}_stat", "e_{}_sys", "{}_median")]


@dataclass(frozen=True, eq=False)
class ThermometerWork:
    relations: RelationSet
    settings: ThermometerSettings
    templates: tuple[Template, ...] = ()
    """The user's own. Without any, the paper's three are used."""

    def __post_init__(self) -> None:
        if not len(self.relations):
            raise InputError("This set has no relations that are not rejected. Choose another.")
        chosen_combination(self.relations, self.settings.combine)

    @cached_property
    def thermometer(self) -> Thermometer:
        return Thermometer(self.relations, self.templates or shipped_templates(), self.settings)

    def __call__(self, items: Iterable[Item]) -> Iterator[Row]:
        for spectrum, labels in items:
            teff = labels.get("teff")
            yield self.row(spectrum, teff if isinstance(teff, int | float) else None)

    def row(self, spectrum: Spectrum, teff: float | None) -> Row:
        try:
            reading = self.thermometer.measure(spectrum, teff)
        except InputError as error:
            return failure(error)
        estimate = reading.estimate
        values = (estimate.value, reading.error, reading.statistical, estimate.systematic, estimate.median)
        return dict(zip(label_columns(self.relations), values, strict=True)) | {
            "n_relations": estimate.n_used,
            "mjd": np.nan if spectrum.info.mjd is None else spectrum.info.mjd,
            "rv": reading.rv,
            "flags": flag_text(reading.flags),
        }

    def blank_row(self) -> Row:
        return dict.fromkeys(label_columns(self.relations), np.nan) | {
            "n_relations": 0,
            "mjd": np.nan,
            "rv": np.nan,
            "flags": "",
        }

    def units(self) -> dict[str, str]:
        return dict.fromkeys(label_columns(self.relations), self.relations.unit) | {"rv": "km/s"}

    def meta(self) -> dict[str, Any]:
        """What an exported table says of how it was made."""
        return {
            "method": FLUX_RATIOS,
            "combined_by": str(chosen_combination(self.relations, self.settings.combine)),
            "relations": describe_set(self.relations, self.settings.combine),
            "provenance": self.relations.provenance,
        }
