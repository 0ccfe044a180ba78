"""The cases of each class, by each label, range or word of the columns that the models use.

The counts are exact. Floats only put them in order, and judge whether chance could explain them.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from math import log
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactbayes.apps.pictures.scores import FEW_CASES
from exactbayes.apps.report.study import ModelStudy
from exactbayes.data.labels import cell_number
from exactbayes.data.scales import cut_text
from exactbayes.data.units import kept_units
from exactbayes.learning.cuts import even
from exactbayes.learning.evaluation import Evaluation
from exactbayes.learning.leaks import gives_away
from exactbayes.learning.reading import ABSENT
from exactbayes.learning.refitting import column_places
from exactbayes.learning.structures import information
from exactbayes.model.features import KINDS
from exactbayes.model.features.words import words_of
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import number_text

_MOST_LABELS, _MOST_WORDS, _BINS = 25, 12, 5
_CUT_SAMPLE = 10_000
# A rarer word, or a rarer label among many, could point to one person's row. So could labels
# that come once, which are pooled too.
_FEWEST_NAMED = 5
_UNKNOWN = "(blank or unknown)"


class LabelGroup(NamedTuple):
    """The cases with one label, and the `members` of one class among them.

    `usual` is that class's share of all cases. The group `is_clear` if it is large enough, and
    differs from the rest by more than chance would explain.
    """

    label: str
    state: str
    cases: Any
    members: Any
    usual: Fraction
    is_clear: bool

    @property
    def rate(self) -> Fraction:
        return Fraction(self.members, self.cases)

    @property
    def lift(self) -> Fraction:
        return self.rate / self.usual


class GroupedColumn(NamedTuple):
    """A column's groups. Those of a text overlap. `strength` only puts columns in order."""

    name: str
    groups: Sequence[LabelGroup]
    strength: float
    is_text: bool
    gives_away: bool


class _LabelCounts(NamedTuple):
    """A row of `counts` by class for each label. `tested` is how many labels they came from."""

    labels: Sequence[str]
    counts: NDArray[Any]
    tested: int
    is_ordered: bool = False
    is_text: bool = False


def grouped_columns(study: ModelStudy) -> list[GroupedColumn]:
    """The columns that any of the models reads, the most telling first."""
    tallies: dict[str, tuple[_Tallier, _LabelCounts]] = {}
    for evaluation in study.evaluations.values():
        tallier = _Tallier(evaluation, study.outcome)
        for variable in evaluation.reader.observed:
            if variable.name not in tallies:
                tallies[variable.name] = tallier, tallier.counts(variable)
    # By Bonferroni's rule, chance makes any group at all seem clear in one report of twenty.
    tests = sum(counts.tested * (len(tallier.states) - 1) for tallier, counts in tallies.values())
    needed = NormalDist().inv_cdf(0.025 / max(tests, 1)) ** 2
    columns = (tallier.column(name, counts, needed) for name, (tallier, counts) in tallies.items())
    return sorted((c for c in columns if c.groups), key=lambda column: -column.strength)


class _Tallier:
    """Counts the cases that one model reads: by class, or as the outcome and the rest."""

    def __init__(self, evaluation: Evaluation, outcome: str | None) -> None:
        self._cases = cases = evaluation.read_rows()[0]
        self._kept = np.flatnonzero((cases.weights != 0) & (cases.codes[:, -1] != ABSENT))
        self._weights, self._classes = cases.weights[self._kept], cases.codes[self._kept, -1]
        table = evaluation.reader.table
        units = kept_units(table, evaluation.data_options)
        self._units = {
            v: units.get(table.find(v.name) or "", "") for v in evaluation.reader.observed
        }
        self._coded, self._raw = column_places(evaluation.reader.observed)
        self.states, self._has_outcome = evaluation.target.states, outcome is not None
        if outcome is not None:
            self._classes = (self._classes != evaluation.target.state(outcome)).astype(np.int32)
            self.states = outcome, ""
        self._totals = self._by_class(np.zeros(len(self._kept), int), 1)[0]

    def _by_class(self, codes: NDArray[Any], size: int) -> NDArray[Any]:
        """A row for each code. The code -1 is the last row."""
        counts = np.zeros((size, len(self.states)), self._weights.dtype)
        np.add.at(counts, (codes, self._classes), self._weights)
        return counts

    def counts(self, variable: Variable) -> _LabelCounts:
        if variable.kind:
            cells = self._cases.raw[self._kept, self._raw[variable]].tolist()
            return (
                self._words(cells)
                if KINDS[variable.kind].is_text
                else self._numbers(cells, self._units[variable])
            )
        labels = [state or "(blank)" for state in variable.states]
        if variable.cuts:
            labels[: len(variable.cuts) + 1] = _ranges(
                variable.cuts, variable.scale, self._units[variable]
            )
        is_ordered = bool(variable.cuts) or None not in variable.values
        codes = self._cases.codes[self._kept, self._coded[variable]]
        return self._labels(labels, codes, is_ordered)

    def _labels(self, labels: Sequence[str], codes: NDArray[Any], is_ordered: bool) -> _LabelCounts:
        labels, counts = [*labels, _UNKNOWN], self._by_class(codes, len(labels) + 1)
        sizes = counts.sum(axis=1).tolist()
        shown = used = [place for place, size in enumerate(sizes) if size]
        if len(used) > _MOST_LABELS:
            commonest = sorted(used, key=lambda place: -sizes[place])[: _MOST_LABELS - 1]
            shown = sorted(place for place in commonest if sizes[place] >= _FEWEST_NAMED)
        elif not is_ordered and sizes.count(1) > 1:
            shown = [place for place in used if sizes[place] != 1]
        if shown != used:
            labels.append(f"({len(used) - len(shown):,} rarer labels)")
            counts = np.vstack([counts, self._totals - counts[shown].sum(axis=0)])
            shown.append(-1)
        return _LabelCounts([labels[p] for p in shown], counts[shown], len(shown), is_ordered)

    def _numbers(self, cells: Sequence[str], unit: str) -> _LabelCounts:
        values = {cell: cell_number(cell) or Fraction(0) for cell in set(cells) if cell}
        sample = Counter(values[cell] for cell in cells[:: len(cells) // _CUT_SAMPLE + 1] if cell)
        rising = sorted(sample)
        cuts = even(rising, np.array([[sample[value]] for value in rising], float), _BINS)
        bins = {cell: bisect_right(cuts, value) for cell, value in values.items()}
        codes = np.array([bins.get(cell, ABSENT) for cell in cells])
        return self._labels(_ranges(cuts, "", unit), codes, True)

    def _words(self, cells: Sequence[str]) -> _LabelCounts:
        by_class, rows = [Counter[str]() for _ in self.states], Counter[str]()
        texts = Counter(zip(cells, self._classes.tolist(), self._weights.tolist()))
        for (cell, state, weight), repeats in texts.items():
            for word in set(words_of(cell)):
                by_class[state][word] += weight * repeats
                rows[word] += repeats
        words = sorted(word for word, count in rows.items() if count >= _FEWEST_NAMED)
        counts = np.array([[each[word] for each in by_class] for word in words], object)
        surprises = [self._surprise(row, self._class_of(row)) for row in counts]
        shown = sorted(range(len(words)), key=lambda place: -surprises[place])[:_MOST_WORDS]
        return _LabelCounts([words[p] for p in shown], counts[shown], len(words), is_text=True)

    def _class_of(self, row: NDArray[Any]) -> int:
        """The outcome, or else the class whose share of a group most exceeds its usual share."""
        if self._has_outcome:
            return 0
        counts, totals = row.astype(float), self._totals.astype(float)
        excess = counts / counts.sum() - totals / totals.sum()
        return int(np.where(counts > 0, excess, -1).argmax())

    def _surprise(self, row: NDArray[Any], state: int) -> float:
        """The G statistic of a group against the rest, for one class against the others."""
        cases, whole, members = row.sum(), self._totals.sum(), self._totals[state]
        cells = (
            (row[state], cases, members),
            (cases - row[state], cases, whole - members),
            (members - row[state], whole - cases, members),
            (whole - cases - members + row[state], whole - cases, whole - members),
        )
        return 2 * sum(float(n) * log(n / across * whole / down) for n, across, down in cells if n)

    def column(self, name: str, tally: _LabelCounts, needed: float) -> GroupedColumn:
        groups, totals = list(self._groups(tally, needed)), self._totals.astype(float)
        if not tally.is_ordered:
            groups.sort(key=lambda group: (group.label.startswith("("), group.state, -group.rate))
        counts = tally.counts.astype(float)
        if tally.is_text:
            splits = (np.array([row, np.maximum(totals - row, 0)]) for row in counts)
            return GroupedColumn(
                name, groups, max(map(information, splits), default=0), True, False
            )
        return GroupedColumn(name, groups, information(counts), False, gives_away(counts))

    def _groups(self, tally: _LabelCounts, needed: float) -> Iterator[LabelGroup]:
        totals = self._totals.tolist()
        for label, row in zip(tally.labels, tally.counts):
            state, counts = self._class_of(row), row.tolist()
            is_clear = sum(counts) >= FEW_CASES and self._surprise(row, state) > needed
            usual = Fraction(totals[state], sum(totals))
            yield LabelGroup(label, self.states[state], sum(counts), counts[state], usual, is_clear)


def _ranges(cuts: Sequence[Fraction], scale: str, unit: str) -> list[str]:
    """The bins in words. Dates and times have a `scale`, and amounts may have a `unit`."""
    if scale:
        edges = [cut_text(cut, scale) for cut in cuts]
        between = (f"{low} to before {high}" for low, high in pairwise(edges))
        return [f"before {edges[0]}", *between, f"{edges[-1]} or later"]
    edges = [_amount(cut, unit) for cut in cuts]
    between = (f"{low} to under {high}" for low, high in pairwise(edges))
    return [f"under {edges[0]}", *between, f"{edges[-1]} or more"]


def _amount(number: Fraction, unit: str) -> str:
    if unit == "%":
        return f"{number_text(100 * number)}%"
    if unit in ("$", "£", "¥") and number >= 0:
        return f"{unit}{number_text(number)}"
    return f"{number_text(number)} {unit}".rstrip()
