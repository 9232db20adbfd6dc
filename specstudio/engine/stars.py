"""Which star each spectrum is of.

Spectra are of one star if a chain of evidence links them: a name in any spelling, a position, a period or
repeated labels. Joining two stars by mistake only makes a fold a little larger. Splitting one puts it on
both sides of a test, and makes the error look smaller than it is. So doubt is settled by joining.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from specstudio.engine.arrays import Bools, Column, Floats, Ints
from specstudio.engine.star_names import star_key
from specstudio.engine.table import DataTable, as_text

SAME_POSITION = np.radians(3 / 3600)
"""A fibre's width: catalogue positions of one star agree to this, and two stars so close are one source."""
OTHER_POSITION = np.radians(0.5)
"""No pointing is this far off. An `object` seen at many places so far apart, as "science" is, is no star."""
MOST_ALIASES = 5
"""A position at which more names than this stand is that of a field, and not of a star."""
USUAL_LABELS = ("teff", "logg", "feh")
FEWEST_TELLING_LABELS = 3
"""Stars with different names are one only if this many labels are equal. Fewer often are, when rounded."""
CHANCE = 1e-4
"""That an unrelated star has labels close enough to count as repeated, were stars spread evenly. It is
small because real ones crowd, as clump giants do."""
WIDEST_REPEAT = 0.1
"""In standard deviations of a label. Many labels are correlated, which the even spread leaves out."""
EVEN_RANGE = np.sqrt(12)
"""The range of an even spread, in its standard deviations."""


class Evidence(StrEnum):
    NAME = "name"
    POSITION = "position"
    PERIOD = "period"
    LABELS = "repeated labels"


@dataclass(frozen=True, eq=False)
class Stars:
    number: Ints
    """For each spectrum, from 0. Stars are numbered in the order of their labels."""
    name: Column
    """For each spectrum, one spelling for all of its star's."""
    evidence: tuple[Evidence, ...] = ()
    """What joined any spectra."""

    @property
    def count(self) -> int:
        return len(np.unique(self.number))

    def take(self, rows: Ints | Bools | slice) -> "Stars":
        return Stars(self.number[rows], self.name[rows], self.evidence)

    def __str__(self) -> str:
        count = self.count
        how = f", matched by {' and '.join(self.evidence)}" if count < len(self.number) else ""
        return f"{len(self.number):,} spectra of {count:,} star{'s' * (count != 1)}{how}"


def stated_names(table: DataTable) -> Column:
    """What each spectrum's labels or header call its star: its `star`, or else its `object`, or nothing."""
    star = _text(table, "star")
    return np.where(star != "", star, _text(table, "object"))


def star_keys(names: Column) -> Column:
    """`star_key` of each."""
    distinct, which = np.unique(names, return_inverse=True)
    return np.array([star_key(name) for name in distinct.tolist()], dtype=str)[which]


def identify_stars(table: DataTable, labels: Sequence[str] = ()) -> Stars:
    """From the columns `star`, `object`, `name`, `ra`, `dec`, `period` or `logp`, these `labels` and the
    usual three, as far as the table has them."""
    if not len(table):
        return Stars(np.empty(0, int), np.empty(0, str))
    directions = _directions(table)
    stated = stated_names(table)
    stated = np.where((_text(table, "star") == "") & _scattered(stated, directions), "", stated)
    names = np.where(stated != "", stated, _text(table, "name"))
    keys, named = star_keys(names), stated != ""
    values = _numbers(table, list(dict.fromkeys([*labels, *USUAL_LABELS])))
    links = [
        (Evidence.NAME, _equal(keys[:, None], keys != "")),
        (Evidence.POSITION, _same_position(directions, np.where(named, keys, ""))),
        *((Evidence.PERIOD, _equal(p[:, None], np.isfinite(p) & ~named)) for p in _periods(table)),
        *((Evidence.LABELS, pairs) for pairs in _repeats(values, named)),
    ]
    group: Ints = np.arange(len(table))
    evidence = []
    for kind, pairs in links:
        if np.any(group[pairs[:, 0]] != group[pairs[:, 1]]):
            group = _connected(group[pairs], len(table))[group]
            evidence.append(kind)
    number = _numbered(group, values, keys)
    stated_first = np.argsort(~named, kind="stable")
    speaker = stated_first[np.unique(number[stated_first], return_index=True)[1]]
    return Stars(number, names[speaker][number], tuple(dict.fromkeys(evidence)))


def _text(table: DataTable, name: str) -> Column:
    return as_text(table[name]) if name in table else np.full(len(table), "")


def _numbers(table: DataTable, names: Sequence[str]) -> Floats:
    """[spectrum, label] for those of the columns that hold numbers which vary."""
    columns = [table.numbers(name) for name in names if name in table.numeric_names()]
    varying = [column for column in columns if len(np.unique(column[np.isfinite(column)])) > 1]
    return np.reshape(varying, (len(varying), len(table))).T


def _periods(table: DataTable) -> list[Floats]:
    """A Cepheid's Teff and log g change from one spectrum to the next, but its period does not."""
    return [table.numbers(name) for name in ("period", "logp") if name in table.numeric_names()]


def _directions(table: DataTable) -> Floats:
    """Unit vectors; NaN where the position is unknown, or is the (0, 0) that stands for that."""
    if not {"ra", "dec"} <= set(table.numeric_names()):
        return np.full((len(table), 3), np.nan)
    ra, dec = np.radians(table.numbers("ra")), np.radians(table.numbers("dec"))
    vectors = np.column_stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
    return np.where(((ra != 0) | (dec != 0))[:, None] & np.isfinite(ra)[:, None], vectors, np.nan)


def _scattered(names: Column, directions: Floats) -> Bools:
    """Whether each spectrum's name is found all over the sky."""
    which = np.unique(names, return_inverse=True)[1]
    placed = np.flatnonzero(np.isfinite(directions[:, 0]))
    places = _distinct(np.c_[which[placed], np.round(directions[placed] / OTHER_POSITION)])
    # One star at the corner of a cell can stand in all that meet there.
    return (np.bincount(places[:, 0].astype(int), minlength=which.max() + 1) > 2**3)[which]


def _equal(values: Column, among: Bools) -> Ints:
    """[pair, 2]: each of these rows, and the first of them with the same values."""
    # np.unique(axis=0) holds the interpreter, which stalls the window on a survey.
    rows = np.flatnonzero(among)
    rows = rows[np.lexsort(values[rows].T)]
    starts = np.ones(len(rows), bool)
    starts[1:] = (values[rows[1:]] != values[rows[:-1]]).any(axis=1)
    return np.column_stack([rows, rows[starts][np.cumsum(starts) - 1]])


def _distinct(values: Column) -> Column:
    return values[np.unique(_equal(values, np.ones(len(values), bool))[:, 1])]


def _near(points: Floats, among: Bools) -> Ints:
    """[pair, 2]: enough pairs to link all of these rows that lie within 1 on every axis."""
    from scipy.spatial import KDTree

    # Pairs are sought between small cells, or a star with many spectra would make their number squared.
    cells = _equal(np.round(8 * points), among)
    heads = np.unique(cells[:, 1])
    return np.r_[cells, heads[KDTree(points[heads]).query_pairs(1, p=np.inf, output_type="ndarray")]]


def _same_position(directions: Floats, stated_keys: Column) -> Ints:
    placed = np.isfinite(directions[:, 0])
    if not placed.any():
        return np.empty((0, 2), int)
    pairs = _near(directions / SAME_POSITION, placed)
    place = _connected(pairs, len(placed))
    aliases = _distinct(np.c_[place, np.unique(stated_keys, return_inverse=True)[1]])
    return pairs[np.bincount(aliases[:, 0])[place[pairs[:, 0]]] <= MOST_ALIASES]


def _repeats(values: Floats, named: Bools) -> Iterator[Ints]:
    """Pairs with repeated labels, among the spectra that know the same labels.

    Of n stars spread evenly in d labels, one lies within r standard deviations of a given star in all of
    them with the chance n (2 r / EVEN_RANGE)^d. Labels count as repeated within the r that gives CHANCE.
    """
    known = np.isfinite(values)
    if not known.any():
        return
    # From quantiles of the distinct values, so that neither a wild value nor a common one sets the scale.
    sigma = [np.diff(np.nanpercentile(np.unique(column), [16, 84]))[0] / 2 for column in values.T]
    scaled = values / sigma
    for pattern in _distinct(known[known.any(axis=1)]):
        rows, n_labels = (known == pattern).all(axis=1), int(pattern.sum())
        if n_labels >= FEWEST_TELLING_LABELS:
            yield _equal(values[:, pattern], rows)
        if (rows & ~named).any():
            reach = min(WIDEST_REPEAT, EVEN_RANGE / 2 * (CHANCE / rows.sum()) ** (1 / n_labels))
            pairs = _near(scaled[:, pattern] / reach, rows)
            yield pairs[~named[pairs].all(axis=1)]


def _connected(pairs: Ints, count: int) -> Ints:
    """For each of `count` items, the lowest that a chain of pairs links it to."""
    root = np.arange(count)
    while np.any((ends := root[pairs])[:, 0] != ends[:, 1]):
        np.minimum.at(root, ends.max(axis=1), ends.min(axis=1))
        while np.any(root != root[root]):
            root = root[root]
    return root


def _numbered(group: Ints, values: Floats, keys: Column) -> Ints:
    """The groups numbered by their labels, so that neither order nor spelling changes a number."""
    in_order = group[np.lexsort([keys, *values.T[::-1]])]
    distinct, first = np.unique(in_order, return_index=True)
    return np.argsort(np.argsort(first))[np.searchsorted(distinct, group)]
