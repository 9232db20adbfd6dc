"""A star's spectra on its curves: their groups, phases, proposed shifts and labels."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property, lru_cache

import numpy as np

from specstudio.engine.arrays import Bools, Column, Floats, Ints
from specstudio.engine.cepheids.ephemeris import in_phase_range, seasons, wrapped
from specstudio.engine.cepheids.folding import FoldedStar
from specstudio.engine.cepheids.labelling import ANY_PHASE, UNCHECKED_PHASE, label_at, teff_uncertainty
from specstudio.engine.cepheids.rephasing import Proposal, RephaseSettings, ShiftFlag, propose_shifts
from specstudio.engine.flags import flag_text, has_flag
from specstudio.engine.spectra.correlation import PEAK_FLAGS, VelocityFlag
from specstudio.engine.star_names import star_key
from specstudio.engine.table import DataTable, as_text
from specstudio.project.catalogue import positions
from specstudio.project.cepheids.spectra import decisions_for, matches, own_catalogue, stored_decisions
from specstudio.project.cepheids.stars import REMEMBERED, Solution, Star, get_star, is_solved, solve
from specstudio.project.codec import fingerprint
from specstudio.project.store import Project, Shelf
from specstudio.project.velocities import velocities

REPHASE_SETTINGS = Shelf("rephase_settings", RephaseSettings)
QUICK_SPECTRA = 60
"""For up to this many, shifts are proposed between two frames."""
UNITS = {
    "rv": "km/s",
    "e_rv": "km/s",
    "teff": "K",
    "e_teff": "K",
    "e_teff_phase": "K",
    "period": "d",
    "teff_change": "K",
    "rv_offset": "km/s",
}


@dataclass(frozen=True)
class _Velocities:
    """Compared by content, so that an edit which cannot change the proposals does not repeat them."""

    digest: str
    columns: list[Column] = field(compare=False)


@lru_cache(maxsize=REMEMBERED)
def _propose(folded: FoldedStar, measured: _Velocities, settings: RephaseSettings) -> dict[int, Proposal]:
    phase, rv, e_rv, group, instrument = measured.columns
    curve, drift = folded.curves["rv"], folded.velocity_drift
    return propose_shifts(curve, phase, rv, e_rv, group, instrument, settings, drift)


@dataclass(frozen=True, eq=False)
class Phasing:
    """`rows` has id, name, instrument, mjd, rv, e_rv, flags, and the decisions group, shift and excluded."""

    star: Star
    rows: DataTable
    settings: RephaseSettings

    @property
    def key(self) -> str:
        return star_key(self.star.name)

    @property
    def solution(self) -> Solution:
        return solve(self.star)

    @cached_property
    def before(self) -> Floats:
        """The phases that the ephemeris gives."""
        ephemeris = self.solution.ephemeris
        return ephemeris.phase(self.rows["mjd"]) if ephemeris else np.full(len(self.rows), np.nan)

    @property
    def shift(self) -> Floats:
        return np.nan_to_num(self.rows["shift"])

    @cached_property
    def group(self) -> Ints:
        """From 1, in order of date; 0 for a spectrum without one."""
        mjd, by_hand = self.rows["mjd"], self.rows["group"]
        dated, group = np.isfinite(mjd), np.zeros(len(mjd), int)
        season = -1 - seasons(mjd[dated], self.settings.season_gap)
        labels = np.where(by_hand[dated] >= 0, by_hand[dated], season)
        distinct, first = np.unique(labels[np.argsort(mjd[dated], kind="stable")], return_index=True)
        group[dated] = 1 + np.argsort(np.argsort(first))[np.searchsorted(distinct, labels)]
        return group

    @cached_property
    def trusted_rv(self) -> Floats:
        """NaN where the peak is bad, the medium in doubt, or the spectrum was at rest already."""
        bad = has_flag(
            self.rows["flags"], *PEAK_FLAGS, VelocityFlag.ALREADY_AT_REST, VelocityFlag.MEDIUM_IN_DOUBT
        )
        return np.where(bad, np.nan, self.rows["rv"])

    @cached_property
    def proposals(self) -> dict[int, Proposal]:
        """By group. Empty if the star has no velocity curve."""
        folded, dated = self.solution.folded, self.group > 0
        if folded is None or "rv" not in folded.curves:
            return {}
        rv = np.where(self.rows["excluded"], np.nan, self.trusted_rv)
        columns = [
            each[dated] for each in (self.before, rv, self.rows["e_rv"], self.group, self.rows["instrument"])
        ]
        return _propose(folded, _Velocities(fingerprint(*columns), columns), self.settings)

    def proposed(self, name: str) -> Floats:
        """A number from each spectrum's proposal."""
        values = np.full(self.group.max(initial=0) + 1, np.nan)
        for group, proposal in self.proposals.items():
            values[group] = getattr(proposal, name)
        return values[self.group]

    def accepted(self) -> "Phasing":
        """With the proposals adopted wherever nothing has been decided."""
        return self.with_shifts(np.where(self.undecided(), self.proposed("shift"), self.rows["shift"]))

    def undecided(self) -> Bools:
        return np.isnan(self.rows["shift"]) & np.isfinite(self.proposed("e_shift")) & ~self.unfixed()

    def unfixed(self) -> Bools:
        """In a season whose shift the data do not fix, and not placed by hand either."""
        doubtful = self.flagged(ShiftFlag.UNCONSTRAINED, ShiftFlag.POOR_FIT, ShiftFlag.NO_VELOCITY)
        return doubtful & (self.shift == 0)

    def with_shifts(self, shift: Floats) -> "Phasing":
        return replace(self, rows=self.rows.with_columns({"shift": shift}))

    def flagged(self, *flags: ShiftFlag) -> Bools:
        return np.isin(self.group, [n for n, each in self.proposals.items() if set(flags) & set(each.flags)])

    def left_out(self, shift: Floats) -> Bools:
        out = self.rows["excluded"] | self.star.excluded
        for start, end in self.star.excluded_phases:
            out = out | in_phase_range(self.before + shift, start, end)
        return out

    def teff_error_from_phase(self) -> Floats:
        """From the uncertainty of the proposed shift, and from any of that shift that was not adopted."""
        error = np.hypot(self.proposed("e_shift"), wrapped(self.proposed("shift") - self.shift))
        unchecked = np.full(len(error), UNCHECKED_PHASE)
        if (folded := self.solution.folded) and folded.flags:
            # A period from the observations is only as good as they are, and its error adds up in time.
            elapsed = folded.ephemeris.cycles(self.rows["mjd"]) - np.median(folded.cycles)
            unchecked = np.hypot(unchecked, elapsed * folded.steady().e_period / folded.ephemeris.period)
        error = np.where(np.isnan(error), np.minimum(unchecked, ANY_PHASE), error)
        return teff_uncertainty(self.solution.curves, self.before + self.shift, error)

    def labels(self) -> dict[str, Floats]:
        """A spectrum that is left out has no Teff or log g. `e_teff` is the curve's and the phase's."""
        phase, known, curves = (self.before + self.shift) % 1, self.star.settings, self.solution.curves
        kept = np.where(self.left_out(self.shift), np.nan, phase)
        teff, period = (
            label_at(curves, "teff", kept),
            getattr(self.solution.ephemeris, "period", known.period),
        )
        error = np.hypot(np.nan_to_num(label_at(curves, "e_teff", kept)), self.teff_error_from_phase())
        return {
            "teff": teff,
            "e_teff": np.where(np.isnan(teff), np.nan, error),
            "logg": label_at(curves, "logg", kept),
            "phase": phase,
            "logp": np.full(len(phase), np.log10(period) if period else np.nan),
            "feh": np.full(len(phase), np.nan if known.feh is None else known.feh),
        }

    def provenance(self) -> dict[str, float | str]:
        """All that it takes, beside the series, to make the star's curves again."""
        star, solution = self.star, self.solution
        numbers = asdict(solution.ephemeris) if solution.ephemeris else {}
        numbers |= {"ebv": star.settings.ebv, "e_ebv": star.settings.e_ebv}
        numbers |= {"p_factor": solution.irsb.p_factor if solution.irsb else None}
        options = [
            f"{each.name}={value}"
            for settings in (star.settings, star.irsb)
            for each in fields(settings)
            if (value := getattr(settings, each.name)) != each.default
            and each.name not in (*numbers, "feh", "ra", "dec")
        ]
        out = star.series.take(star.series["left_out"]) if star.series else DataTable()
        return {name: np.nan if value is None else value for name, value in numbers.items()} | {
            "irsb_flags": flag_text(solution.irsb.flags if solution.irsb else ()),
            "teff_source": str(star.label_source),
            "options": " ".join(options),
            "left_out": " ".join("{quantity}@{mjd:.5f}".format(**out.row(row)) for row in range(len(out))),
        }

    def seasons(self) -> DataTable:
        """A row for each group: its proposal, the uncertainty of that in phase and in K, and its state."""
        proposed, error = self.proposed("shift"), self.proposed("e_shift")
        e_teff = teff_uncertainty(self.solution.curves, self.before + np.nan_to_num(proposed), error)
        states = {
            "excluded": self.left_out(self.shift),
            "no velocity": self.unfixed() & self.flagged(ShiftFlag.NO_VELOCITY),
            "poor fit": self.unfixed() & self.flagged(ShiftFlag.POOR_FIT),
            "not fixed": self.unfixed(),
            "proposed": self.undecided(),
            "accepted": np.abs(self.rows["shift"] - proposed) <= error,
            "": np.isnan(self.rows["shift"]),
        }
        groups = np.unique(self.group[self.group > 0])
        members = [self.group == group for group in groups]

        def word(own: Bools) -> str:
            shifts = self.shift[own]
            by_hand = f"at {shifts[0]:+.3f}" if np.ptp(shifts) == 0 else "mixed"
            return next((name for name, holds in states.items() if holds[own].all()), by_hand)

        means = {
            "mjd": self.rows["mjd"],
            "proposed": proposed,
            "e_shift": error,
            "e_teff": e_teff,
        }
        return DataTable(
            {name: np.array([values[own].mean() for own in members]) for name, values in means.items()}
            | {
                "group": groups,
                "count": np.bincount(self.group)[groups],
                "state": np.array([*map(word, members)], str),
            }
        )

    def table(self) -> DataTable:
        """A row for each spectrum, as it is exported."""
        labels, error, curves = self.labels(), self.proposed("e_shift"), self.solution.curves
        words = {0: (ShiftFlag.NO_DATE,)} | {
            group: proposal.flags for group, proposal in self.proposals.items()
        }
        flags = [
            " ".join([*words.get(group, ()), *own.split(), *([ShiftFlag.EXCLUDED] if out else [])])
            for group, own, out in zip(self.group, self.rows["flags"], self.left_out(self.shift), strict=True)
        ]
        columns = {
            "name": self.rows["name"],
            "mjd": self.rows["mjd"],
            "phase": labels.pop("phase"),
            "phase_shift": self.shift,
            "e_phase_shift": error,
            "flags": np.array(flags, dtype=str),
            "star": np.full(len(self.rows), self.star.name),
            "season": self.group,
            "rv": self.rows["rv"],
            "e_rv": self.rows["e_rv"],
            "rv_offset": self.proposed("offset"),
            **labels,
            "teff_change": labels["teff"] - label_at(curves, "teff", self.before),
            "e_teff_phase": self.teff_error_from_phase(),
            **{name: np.full(len(self.rows), value) for name, value in self.provenance().items()},
        }
        return DataTable(columns, UNITS)


def spectrum_rows(project: Project, spectra: DataTable, decisions: DataTable) -> DataTable:
    """`Phasing.rows` for rows of `own_catalogue` that have been given their star's coordinates."""
    measured = velocities(project, spectra)
    columns = {
        "id": spectra["id"],
        "name": spectra["name"],
        "instrument": as_text(spectra["instrument"]),
        "mjd": spectra.numbers("mjd"),
        **{name: measured[name] for name in ("rv", "e_rv", "flags", "measured")},
        **decisions_for(decisions, spectra["id"]).columns,
    }
    return DataTable(columns)


def with_coordinates(spectra: DataTable, keys: Column, stars: Mapping[str, Star]) -> DataTable:
    """Each star's coordinates, for those of its spectra whose files have none."""
    found, columns = positions(np.array(list(stars), dtype=str), keys), {}
    for name in ("ra", "dec"):
        given = np.array([*(getattr(star.settings, name) for star in stars.values()), None], dtype=float)
        columns[name] = np.where(np.isnan(spectra.numbers(name)), given[found], spectra[name])
    return spectra.with_columns(columns)


def is_quick(project: Project, key: str) -> bool:
    """Whether `solved_phasing` needs no job."""
    return is_solved(get_star(project, key)) and int(np.sum(matches(project) == key)) <= QUICK_SPECTRA


def solved_phasing(project: Project, key: str) -> Phasing:
    """With the slow parts worked out, for a window to show."""
    state = phasing(project, key)
    state.proposed("shift")
    return state


def phasing(project: Project, key: str) -> Phasing:
    star, own = get_star(project, key), matches(project) == key
    spectra = with_coordinates(own_catalogue(project).take(own), matches(project)[own], {key: star})
    return Phasing(
        star, spectrum_rows(project, spectra, stored_decisions(project)), project.setup(REPHASE_SETTINGS)
    )
