"""Which features a model has, and which depend on which. Floats choose; they are in no answer."""

from collections.abc import Iterator, Mapping, Sequence
from heapq import heapify, heappop, heappush
from itertools import combinations
from math import prod
from typing import Any, NamedTuple

import numpy as np

from exactbayes.learning.columns import Codes, Rows, entropy
from exactbayes.learning.features import LEAN, Feature, forms_of

STRUCTURES = ("naive", "tan", "best")

# Only the columns that tell most by themselves are searched, and no table is larger than this.
_MOST_SEARCHED = 100
_MOST_CELLS = 2_500
_MOST_TREE_CELLS = 20_000
_DOUBTS = (3, 30)
# How far a feature must lower the total log loss, by its number of other parents. The best of
# several tries gains a little by chance, and one with none is kept unless it does harm.
_HURDLES = (-0.5, 2, 4)


class Design(NamedTuple):
    """The chosen features, and by column the `reasons` why each has its place or was left out."""

    features: tuple[Feature, ...]
    reasons: Mapping[str, str] = {}


class _Form(NamedTuple):
    """One way to make a feature of a column, with each row's state under it."""

    feature: Feature
    codes: Codes


def design_of(every: Rows, structure: str) -> Design:
    """The features that one of the `STRUCTURES` makes of some rows."""
    rows = every.to_choose_by()
    forms = [forms_of(column, rows, structure) for column in rows.columns]
    if len(rows.labels) < np.count_nonzero(every.weights):
        # A state that the sample lacks is still one of the model's.
        whole = every._replace(
            weights=every.weights * (every.labels >= 0), labels=every.labels.clip(0)
        )
        forms = [
            forms_of(column, whole, structure) if column.kind == "categorical" else sampled_forms
            for column, sampled_forms in zip(every.columns, forms)
        ]
    plain = {options[0].name: options[0] for options in forms}
    if structure == "naive" or not len(rows.labels):
        return Design(tuple(plain.values()))
    coded = [
        [_Form(feature, feature.codes(column).clip(0)) for feature in options]
        for column, options in zip(rows.columns, forms)
        if options[0].size
    ]

    def information_of(form: _Form) -> float:
        return round(information(rows.by_class(form.codes, form.feature.size)), 9)

    coded.sort(key=lambda options: -information_of(options[0]))
    search = _Search(rows, [form for options in coded[:_MOST_SEARCHED] for form in options])
    chosen, reasons = search.tree() if structure == "tan" else search.selection()
    if structure == "best":
        plain = {
            name: feature for name, feature in plain.items() if name in chosen or not feature.size
        }
        for form, *_ in coded[_MOST_SEARCHED:]:
            reasons[form.feature.name] = f"left out: {_MOST_SEARCHED} other columns tell more"
    return Design(tuple((plain | chosen).values()), reasons)


def information(counts: Any) -> float:
    """The share of the entropy of the class that a row of `counts` removes, beyond chance."""
    bits = float(entropy(counts.sum(axis=0)))
    return max(_mutual_information(counts[None]) / bits, 0) if bits > 1e-9 else 0


def _mutual_information(counts: Any, chance: float = 0.72) -> float:
    """The mutual information of the last two axes given the first, in bits, beyond chance.

    By Miller and Madow, `chance` alone gives 0.72 for each degree of freedom.
    """
    across, down = counts.sum(axis=1), counts.sum(axis=2)
    free = [np.maximum(np.count_nonzero(margin, axis=1) - 1, 0) for margin in (across, down)]
    bits = entropy(across) + entropy(down) - entropy(counts.reshape(len(counts), -1))
    return float(bits.sum() - chance * (free[0] * free[1]).sum())


class _Search:
    """A search for features and their parents. A form is named by its index in `forms`."""

    def __init__(self, rows: Rows, forms: Sequence[_Form]) -> None:
        self._rows, self._forms = rows, forms
        self._related: dict[tuple[int, int], float] = {}
        # What each row takes from its own class's counts when it is left out. Classes come first,
        # since sums over them are then sums of long rows.
        self._held_out = np.minimum(rows.weights, 1)
        self._places = rows.labels.astype(np.int64), np.arange(len(rows.labels))

    def _cells(self, *forms: int) -> int:
        return self._rows.classes * prod(self._forms[form].feature.size for form in forms)

    def _relatedness(self, one: int, other: int) -> float:
        pair = min(one, other), max(one, other)
        if pair not in self._related:
            (first, codes), (second, others) = (self._forms[form] for form in pair)
            counts = self._rows.by_class(codes * second.size + others, first.size * second.size)
            by_class = counts.T.reshape(-1, first.size, second.size)
            self._related[pair] = round(_mutual_information(by_class), 7)
        return self._related[pair]

    def tree(self) -> tuple[dict[str, Feature], dict[str, str]]:
        """Chow and Liu's tree, by Prim's method, from the feature that tells most."""
        linked, reasons = dict[str, Feature](), dict[str, str]()
        nearest = dict.fromkeys(range(len(self._forms)), (-np.inf, -1))
        while nearest:
            new = max(nearest, key=lambda form: nearest[form][0])
            feature, (_, parent) = self._forms[new].feature, nearest.pop(new)
            if parent >= 0:
                name = self._forms[parent].feature.name
                linked[feature.name] = feature._replace(parents=(name,))
                reasons[feature.name] = "in the tree of the most related pairs"
            for other in nearest:
                if self._cells(new, other) > _MOST_TREE_CELLS:
                    continue
                bits = self._relatedness(new, other)
                if bits > nearest[other][0]:
                    nearest[other] = bits, new
        return linked, reasons

    def selection(self) -> tuple[dict[str, Feature], dict[str, str]]:
        """Add whichever feature most lowers the log loss of each row, with that row left out.

        A feature's gain seldom grows, so it is worked out again only when it comes to the top.
        """
        rows, chosen, reasons = self._rows, dict[int, Feature](), dict[str, str]()
        prior = np.bincount(rows.labels, rows.weights, rows.classes)
        scores = np.repeat(prior[:, None] / prior.sum(), len(rows.labels), axis=1)
        loss, cases = self._loss(scores), rows.weights.sum()
        waiting = [(-np.inf, form) for form in range(len(self._forms))]
        fresh: dict[int, tuple[float, Feature]] = {}
        while waiting:
            change, form = heappop(waiting)
            if form not in fresh:
                fresh[form] = self._best_option(form, list(chosen), scores, loss)
                heappush(waiting, (fresh[form][0], form))
                continue
            if change >= 0:
                if len(fresh) > len(waiting):
                    break
                waiting = [
                    (last_change if other in fresh else -np.inf, other)
                    for last_change, other in [*waiting, (change, form)]
                ]
                heapify(waiting)
                continue
            feature = fresh[form][1]
            scores = scores * next(
                table for option, table in self._tables(form, list(chosen)) if option == feature
            )
            scores /= scores.sum(axis=0)
            chosen[form], after = feature, self._loss(scores)
            reasons[feature.name] = (
                f"choice {len(chosen)}: log loss {loss / cases:z.3f} to {after / cases:z.3f}"
            )
            waiting = [
                (last_change, other)
                for last_change, other in waiting
                if self._forms[other].feature.name != feature.name
            ]
            heapify(waiting)
            loss, fresh = after, {}
        for feature, _ in self._forms:
            reasons.setdefault(
                feature.name, "left out: it does not improve on the features that were chosen"
            )
        return {feature.name: feature for feature in chosen.values()}, reasons

    def _best_option(
        self, form: int, chosen: Sequence[int], scores: Any, loss: float
    ) -> tuple[float, Feature]:
        """The least change in the loss, hurdle included, and the feature that gives it."""
        changes = (
            (round(self._loss(scores * table) - loss + _HURDLES[len(option.parents)], 7), option)
            for option, table in self._tables(form, chosen)
        )
        return min(changes, key=lambda pair: pair[0])

    def _loss(self, scores: Any) -> float:
        shares = scores[self._places] / scores.sum(axis=0)
        return float(-(np.log(np.maximum(shares, 1e-300)) * self._rows.weights).sum())

    def _tables(self, form: int, chosen: Sequence[int]) -> Iterator[tuple[Feature, Any]]:
        """Each way to add a feature, with what its table says of each row under each class."""
        feature, codes = self._forms[form]
        fitting = (other for other in chosen if self._cells(other, form) <= _MOST_CELLS)
        related = sorted(fitting, key=lambda other: -self._relatedness(other, form))[:2]
        pairs = [
            pair for pair in combinations(related, 2) if self._cells(*pair, form) <= _MOST_CELLS
        ]
        singles = [(parent,) for parent in related]
        counted = {parents: self._left_out(form, parents) for parents in [(), *singles, *pairs]}
        alike = np.bincount(codes, self._rows.weights)[codes] - self._held_out
        overall = (alike + 1) / (self._rows.weights.sum() - self._held_out + feature.size)
        for doubt in _DOUBTS:
            tables: dict[tuple[int, ...], Any] = {}
            for parents, (count, cases) in counted.items():
                lean, towards = (LEAN, tables[parents[:-1]]) if parents else (doubt, overall)
                tables[parents] = (count + lean * towards) / (cases + lean)
                names = tuple(self._forms[parent].feature.name for parent in parents)
                yield feature._replace(parents=names, doubt=doubt), tables[parents]

    def _left_out(self, form: int, parents: Sequence[int]) -> list[Any]:
        """By class and row: the other cases like it in state and parents, and in those alone."""
        keys, size = np.zeros_like(self._forms[form].codes), 1
        for parent in parents:
            feature, codes = self._forms[parent]
            keys, size = keys * feature.size + codes, size * feature.size
        feature, codes = self._forms[form]
        both = keys * feature.size + codes
        counts = self._rows.by_class(both, size * feature.size).T
        like_cases = [
            counts.take(both, axis=1),
            counts.reshape(-1, size, feature.size).sum(axis=2).take(keys, axis=1),
        ]
        for array in like_cases:
            array[self._places] -= self._held_out
        return like_cases
