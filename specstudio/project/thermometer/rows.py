"""A spectrum's row in a table of results, and the batch that makes such rows from files."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from specstudio.engine.citations import FLUX_RATIOS
from specstudio.engine.errors import InputError
from specstudio.engine.flags import flag_text
from specstudio.engine.ratios.combine import chosen_combination
from specstudio.engine.ratios.estimate import Estimator, Teff
from specstudio.engine.ratios.measure import Thermometer, ThermometerSettings
from specstudio.engine.ratios.number_text import titles
from specstudio.engine.ratios.outsiders import is_wide
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.spectra.correlation import Template
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.io.relations.native import WIDE_SET, shipped_relations
from specstudio.io.templates import shipped_templates
from specstudio.project.batch import Item, Row, failure
from specstudio.project.thermometer.sets import describe_set

REPEAT_FLOOR = 7.3
"""K: what 268 HARPS spectra of alpha Cen B scatter by between nights (7.6), less their noise (2.0)."""


def given_teff(labels: Row) -> Teff | None:
    value, error = (labels.get(name) for name in ("teff", "e_teff"))
    if not (isinstance(value, int | float) and value > 0):
        return None
    return Teff(value, error) if isinstance(error, int | float) and error > 0 else Teff(value)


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
        wide = None if is_wide(self.relations) else shipped_relations(WIDE_SET)
        return Thermometer(self.relations, self.templates or shipped_templates(), self.settings, wide)

    @cached_property
    def _labels(self) -> tuple[str, ...]:
        return Estimator(self.relations, self.settings.combine).labels

    @cached_property
    def _columns(self) -> dict[str, str]:
        """The names that hold a label or its errors, in order, with their units."""
        relations, labels = self.relations, self._labels
        scaled = relations.joint is not None and bool(relations.joint.scale_errors.any())
        groups = [("{}", "e_{}"), ("e_{}_stat", "e_{}_sys", *["e_{}_scale"] * scaled)]
        columns = {
            form.format(name): relations.unit_of(name)
            for forms in groups
            for name in labels
            for form in forms
        }
        columns |= {"e_teff_repeat": "K"} if "teff" in labels else {}
        columns |= {f"corr_{first}_{second}": "" for first, second in combinations(labels, 2)}
        return columns | {f"{relations.target}_median": relations.unit}

    def __call__(self, items: Iterable[Item]) -> Iterator[Row]:
        return (self.row(spectrum, given_teff(labels)) for spectrum, labels in items)

    def row(self, spectrum: Spectrum, teff: Teff | None) -> Row:
        try:
            found = self.thermometer.measure(spectrum, teff)
        except InputError as error:
            return failure(error)
        estimate, cells = found.estimate, {f"{self.relations.target}_median": found.estimate.median}
        forms = {
            "{}": estimate.values,
            "e_{}": found.errors,
            "e_{}_stat": found.statistical,
            "e_{}_sys": found.systematic,
            "e_{}_scale": estimate.scale_errors,
            "e_{}_repeat": np.hypot(found.statistical, REPEAT_FLOOR),
        }
        for number, label in enumerate(estimate.labels):
            cells |= {form.format(label): values[number] for form, values in forms.items()}
            cells |= {
                f"corr_{label}_{other}": value
                for other, value in zip(estimate.labels, found.correlation[number], strict=True)
            }
        return {name: float(cells[name]) for name in self._columns} | {
            "n_relations": estimate.n_used,
            "mjd": np.nan if spectrum.info.mjd is None else spectrum.info.mjd,
            "rv": found.rv,
            "flags": flag_text(found.flags),
        }

    def blank_row(self) -> Row:
        return dict.fromkeys(self._columns, np.nan) | {
            "n_relations": 0,
            "mjd": np.nan,
            "rv": np.nan,
            "flags": "",
        }

    def units(self) -> dict[str, str]:
        return {name: unit for name, unit in self._columns.items() if unit} | {"rv": "km/s"}

    def meta(self) -> dict[str, Any]:
        """What an exported table says of how it was made."""
        caution = self.relations.provenance.get("caution")
        return {
            "title": f"{titles(', '.join(self._labels))} from flux ratios",
            "method": FLUX_RATIOS,
            "combined_by": str(chosen_combination(self.relations, self.settings.combine)),
            "relations": describe_set(self.relations, self.settings.combine),
            "provenance": self.relations.provenance,
        } | ({"warning": caution} if caution else {})
