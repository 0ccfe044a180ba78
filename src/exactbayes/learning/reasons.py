"""Why a row got its prediction: each feature's exact likelihood ratio between two classes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from math import inf, log
from typing import Any, NamedTuple

from exactbayes.base.text import counted, quoted, state_text
from exactbayes.data.labels import cell_number
from exactbayes.learning.classifier import Classifier
from exactbayes.learning.reading import CaseReader
from exactbayes.learning.thresholds import positive_class
from exactbayes.model.features.kind import FeatureKind
from exactbayes.model.features.words import BagOfWords, WordSet, words_of
from exactbayes.model.network.conditionals import Tabular
from exactbayes.model.network.graph import reach
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import (
    Number,
    as_fraction,
    divide,
    is_zero,
    product,
)
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.style import Style

HEADINGS = ("compared", "reasons", "ignored")
_MOST_REASONS = 3

Pair = tuple[int, int]


class _Reason(NamedTuple):
    """One likelihood ratio. `pull`, the size of its logarithm, only orders the reasons."""

    pull: float
    name: str
    ratio: str


class Reasons:
    """The features that weigh most in a row's prediction, and those that were ignored.

    By the chain rule, the odds of two classes are their prior odds times every feature's ratio.
    Each is given the features before it, so for most it is that of two cells of its own table.
    """

    def __init__(self, classifier: Classifier, reader: CaseReader, exact: bool) -> None:
        self._hidden = reader.hidden
        self._classifier, self._target, network = classifier, classifier.target, classifier.network
        self._tables, self._printer = network.conditionals, TextPrinter(Style(digits=3, exact=True))
        self._is_exact = exact
        # Two classes are named in the same order in every row.
        first = positive_class(self._target) or 0
        self._only_pair = (first, 1 - first) if self._target.size == 2 else None
        self._place = {variable: place for place, variable in enumerate(classifier.discrete)}
        self._order = [variable for variable in network.order if variable in self._place]
        causes = reach([self._target], network.parents.__getitem__)
        # The places of a feature's family in a row, if its own table can give its ratio.
        self._families: dict[Variable, list[int]] = {}
        for variable in self._order:
            table = self._tables[variable]
            is_varying = len(network.causes[variable]) > len(table.parents)
            if variable in causes or is_varying or not isinstance(table, Tabular):
                continue
            family = [member for member in (*table.parents, variable) if member is not self._target]
            if all(member in self._place for member in family):
                self._families[variable] = [self._place[member] for member in family]
        self._absent = [f"{variable} (no column)" for variable in reader.absent]
        self._from_table, self._of_word = cache(self._in_table), cache(self._in_words)

    def cells(
        self, codes: Sequence[int], raw: Sequence[str], unseen: Sequence[bool], pair: Pair
    ) -> list[str]:
        """A row's cells under `HEADINGS`, for one class of the `pair` against the other."""
        pair = self._only_pair or pair
        reasons = [
            reason._replace(name=f"{variable} (hidden)") if variable in self._hidden else reason
            for variable, reason in self._ratios(codes, raw, pair)
            if reason.pull
        ]
        reasons.sort(key=lambda reason: -reason.pull)
        compared = " vs ".join(state_text(self._target.states[state]) for state in pair)
        ignored = [
            f"{v} ({'never seen' if new else 'missing'})"
            for v, code, new in zip(self._classifier.discrete, codes, unseen)
            if code < 0
        ]
        for table, cell in zip(self._classifier.others, raw):
            if not cell:
                ignored.append(f"{table.variable} (missing)")
            elif isinstance(table, BagOfWords):
                new_words = len({*words_of(cell)} - table.vocabulary)
                if new_words:
                    ignored.append(f"{table.variable} ({counted(new_words, 'word')} never seen)")
        return [
            compared,
            "; ".join(f"{reason.name}: {reason.ratio}" for reason in reasons[:_MOST_REASONS]),
            "; ".join(ignored + self._absent),
        ]

    def _ratios(
        self, codes: Sequence[int], raw: Sequence[str], pair: Pair
    ) -> Iterator[tuple[Variable, _Reason]]:
        so_far, cells = [-1] * len(codes), [""] * len(raw)

        def inferred(name: str, update: list[Any], place: int, value: Any) -> _Reason:
            before = self._classifier.exact(tuple(so_far), tuple(cells)).posterior
            update[place] = value
            after = self._classifier.exact(tuple(so_far), tuple(cells)).posterior
            if not (before and after):
                return _Reason(0, "", "")
            return self._reason(
                name, pair, after[pair[0]] * before[pair[1]], after[pair[1]] * before[pair[0]]
            )

        for variable in self._order:
            place = self._place[variable]
            state = codes[place]
            if state < 0:
                continue
            key = tuple(codes[member] for member in self._families.get(variable, ()))
            if key and min(key) >= 0:
                so_far[place] = state
                yield variable, self._from_table(variable, key, pair)
            else:
                yield variable, inferred(str(variable.fixed(state)), so_far, place, state)
        for place, (table, cell) in enumerate(zip(self._classifier.others, raw)):
            is_apart = self._classifier.stands_apart(table) and table.parents == (self._target,)
            if cell and is_apart and isinstance(table, FeatureKind):
                cells[place] = cell
                yield from ((table.variable, reason) for reason in self._of_kind(table, cell, pair))
            elif cell:
                name = (
                    f"{table.variable}={cell}" if table.variable.is_numeric else str(table.variable)
                )
                yield table.variable, inferred(name, cells, place, cell)

    def _in_table(self, variable: Variable, key: Key, pair: Pair) -> _Reason:
        table: Any = self._tables[variable]

        def cell(state: int) -> Number:
            others = iter(key)
            row = table.row(
                tuple(state if parent is self._target else next(others) for parent in table.parents)
            )
            probability: Number = row[key[-1]] if row else 0
            return probability

        return self._reason(str(variable.fixed(key[-1])), pair, *map(cell, pair))

    def _of_kind(self, table: FeatureKind, cell: str, pair: Pair) -> Iterator[_Reason]:
        if not isinstance(table, BagOfWords):
            [factor] = table.observe(cell_number(cell) or 0).factors
            yield self._reason(
                f"{table.variable}={cell}",
                pair,
                *(factor.weights.get((state,), 0) for state in pair),
            )
            return
        words = table.known(cell)
        yield from (
            self._of_word(table, word, times, pair) for word, times in Counter(words).items()
        )
        if isinstance(table, WordSet):
            absences = table.absences(words, [(state,) for state in pair])
            if absences:
                yield self._reason(f"the words that {table.variable} lacks", pair, absences, 1)

    def _in_words(self, table: BagOfWords, word: str, times: int, pair: Pair) -> _Reason:
        name = f"{quoted(word)} in {table.variable}"
        if times > 1:
            name += f", {times} times"
        return self._reason(
            name, pair, *(product([table.probability((state,), word)] * times) for state in pair)
        )

    def _reason(self, name: str, pair: Pair, top: Number, bottom: Number) -> _Reason:
        """A fact's likelihoods under the two classes, as odds for the class that it favours."""
        if is_zero(top) and is_zero(bottom):
            return _Reason(0, name, "")
        first, second = (state_text(self._target.states[state]) for state in pair)
        if is_zero(top) or is_zero(bottom):
            return _Reason(inf, name, f"rules out {first if is_zero(top) else second}")
        # Dividing by 1 would look for common factors of very long numbers.
        ratio = top if bottom == 1 else divide(top, bottom)
        near = as_fraction(ratio)
        if near is None or near < 1:
            ratio, first = divide(1, ratio), second
        pull = abs(log(near.numerator) - log(near.denominator)) if near else inf
        if self._is_exact:
            odds = (self._printer.in_prose(ratio) + self._printer.beside(ratio)).strip()
        else:
            rounded = self._printer.decimal(ratio)
            odds = rounded.text if rounded else self._printer.term(ratio)
        return _Reason(pull, name, f"{odds} to 1 for {first}")
