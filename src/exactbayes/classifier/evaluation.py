"""evaluate: how a model's decisions compare with a table's own labels."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cache

import numpy as np

from exactbayes import limits
from exactbayes.classifier.classifier import Classifier, Verdict
from exactbayes.classifier.reading import ABSENT, Cases, Reader
from exactbayes.classifier.refitting import Refitter
from exactbayes.classifier.weights import weight_column
from exactbayes.data.cases import BATCH_ROWS, CaseTable
from exactbayes.derivation import Remark
from exactbayes.errors import DataError, ModelError, Note, QueryError
from exactbayes.network.network import Network
from exactbayes.network.variable import Key, Variable
from exactbayes.numbers import number_text
from exactbayes.queries.answers import Answer, Table, single
from exactbayes.queries.context import Setting
from exactbayes.terms import Name, Undefined, Value, phrase
from exactbayes.text import counted, name_text

# What a row is counted under when it has no single decision.
_TIE, _NONE = -1, -2


class Evaluation:
    """`advance` hears of the rows done. `outcomes` counts each true state and decision.

    A `weight` of None is the one that the model's `text` names, and "" is none.
    """

    def __init__(self, setting: Setting, text: str, table: CaseTable, weight: str | None) -> None:
        self._setting, network = setting, setting.network
        self.reader = Reader(network, table, labelled=True)
        self.target = self.reader.target
        if weight is None:
            weight = weight_column(network, text, table, self.reader.unused)
        self._weight = weight and table.column(weight)
        if self._weight and self._weight not in self.reader.unused:
            message = f"{name_text(self._weight)} cannot be both a variable and the weight"
            raise DataError(message, help="learn the model again, with `--weight`")
        self.outcomes = Counter[tuple[int, int]]()
        self.advance: Callable[[int], None] = lambda rows: None
        self._method = "the model as it stands"
        loss = network.losses.get(self.target)
        self._use_loss = loss is None or None not in map(self.target.find, loss.costs)

    def _classifier(self, network: Network) -> Classifier:
        setting = self._setting._replace(network=network)
        return Classifier(setting, self.reader.observed, self._use_loss)

    def _labelled(self) -> Iterator[Cases]:
        """The class is the last column of the codes. An unreadable row is scored here, as wrong."""
        for cases, unread, _ in self.reader.batches(weight=self._weight):
            for row in np.flatnonzero(unread).tolist():
                self.outcomes[cases.codes.item(row, -1), _NONE] += cases.weights.item(row)
            yield cases.weighing(np.where(unread, 0, cases.weights))

    def _score(self, network: Network, batches: Iterable[Cases]) -> None:
        classifier = self._classifier(network)
        states = np.array([self.target.state(action) for action in classifier.policy.actions])
        for codes, raw, weights in (part for cases in batches for part in _in_parts(cases)):
            verdicts = classifier.decide(codes[:, :-1], raw, None)
            decided = states[verdicts.best]
            for row, verdict in verdicts.exact.items():
                decided[row] = self._decision(classifier, verdict)
            outcomes = zip(codes[:, -1].tolist(), decided.tolist())
            for outcome, weight in zip(outcomes, weights.tolist()):
                self.outcomes[outcome] += weight
            self.advance(len(decided))

    def _decision(self, classifier: Classifier, verdict: Verdict) -> int:
        if len(verdict.actions) == 1:
            return self.target.state(classifier.policy.actions[verdict.actions[0]])
        return _TIE if verdict.actions else _NONE

    def as_it_stands(self) -> None:
        self._score(self._setting.network, self._labelled())

    def _for_refitting(self) -> tuple[Refitter, Cases]:
        network = self._setting.network
        refitter = Refitter(network.bind(network.defaults), [*self.reader.observed, self.target])
        if not refitter.tables:
            hint = "its tables are all stated, so leave out `--folds` and `--leave-one-out`"
            raise ModelError("this model has no counts to estimate again", help=hint)
        if not (batches := [cases for cases in self._labelled() if len(cases.codes)]):
            raise self._no_rows()
        cases = Cases(*map(np.concatenate, zip(*batches)))
        if self._weight and (part := next((w for w in cases.weights if w.denominator > 1), None)):
            raise DataError(
                f"cases are left out one by one, but {name_text(self._weight)} has the weight "
                f"{number_text(part)}",
                help='give `--weight ""` to count each row once, or score the model as it stands',
            )
        return refitter, cases

    def in_folds(self, folds: int, seed: int) -> None:
        """A row's cases are dealt out singly, just as if each had a row of its own."""
        refitter, cases = self._for_refitting()
        # Dealing takes memory for each case, however few rows count them.
        count, most = int(cases.weights.sum()), max(limits.DEALT_CASES, len(cases.codes))
        limits.require(count, most, "the folds would hold {} cases", None, "use `--leave-one-out`")
        if folds > count:
            raise DataError(f"{folds} folds are more than the {counted(count, 'labelled case')}")
        self._method = f"{folds} stratified folds, seed {seed}"
        weights = cases.weights.astype(np.int64)
        deck = np.repeat(np.arange(len(weights)), weights)
        # Of `random`, only random() is promised to give the same numbers in every version.
        draws = np.fromiter(iter(random.Random(seed).random, None), float, count)
        deck = deck[np.lexsort((draws, cases.codes[deck, -1]))]
        for fold in range(folds):
            held = np.bincount(deck[fold::folds], minlength=len(weights))
            self._score(refitter.fitted(cases.weighing(weights - held)), [cases.weighing(held)])

    def leaving_one_out(self) -> None:
        refitter, cases = self._for_refitting()
        fitted, self._method = refitter.fitted(cases), "leave-one-out"

        @cache
        def decision(codes: Key, cells: tuple[str, ...]) -> int:
            classifier = self._classifier(refitter.without(fitted, codes, cells))
            return self._decision(classifier, classifier.exact(codes[:-1], cells))

        for state in np.unique(cases.codes[:, -1]).tolist():
            own = cases.weighing(np.where(cases.codes[:, -1] == state, cases.weights, 0))
            if state != ABSENT and (shared := refitter.without_any_of(fitted, state)):
                self._score(shared, [own])
                continue
            for codes, cells, weight in zip(*(array.tolist() for array in own)):
                self.outcomes[state, decision(tuple(codes), tuple(cells))] += weight
                self.advance(1)

    def _no_rows(self) -> DataError:
        return DataError(f"no row of {self.reader.table.name} has a class that the model knows")

    def notes(self) -> list[Note]:
        notes = self.reader.notes()
        if not self._use_loss:
            message = "the loss's actions are not classes, so the most probable class is scored"
            notes.append(Note(message))
        if unscored := self.reader.unlabelled:
            notes.append(Note(f"{counted(unscored, 'row')} with no known {self.target} left out"))
        return notes

    def answers(self) -> list[Answer]:
        target, outcomes, rows = self.target, self.outcomes, self.outcomes.total()
        states, actual, decided = range(target.size), Counter[int](), Counter[int]()
        for (state, decision), count in outcomes.items():
            actual[state] += count
            decided[decision] += count
        if rows == actual[ABSENT]:
            raise self._no_rows()
        unseen = [ABSENT] * bool(actual[ABSENT])
        right, commonest = sum(outcomes[s, s] for s in states), max(states, key=actual.__getitem__)
        apart = {code: word for code, word in ((_TIE, "(tie)"), (_NONE, "(none)")) if decided[code]}
        sides = (
            Variable("predicted", [*target.states, *apart.values()]),
            Variable("actual", [*target.states, *["(unseen)"] * len(unseen)]),
        )
        confusion: dict[Key, Value] = {
            (i, j): outcomes[s, d]
            for j, s in enumerate([*states, *unseen])
            for i, d in enumerate([*states, *apart])
        }

        def share(of: Counter[int], lack: str) -> Table:
            undefined = Undefined(lambda: QueryError(lack))
            shares = {s: Fraction(outcomes[s, s], of[s]) for s in states if of[s]}
            return Table((target,), {(s,): shares.get(s, undefined) for s in states})

        score = f"{number_text(right)} of {number_text(rows)} cases right"
        score += f", weighted by {name_text(self._weight)}"
        if not self._weight:
            score = f"{right:,} of {counted(rows, 'row')} right"
        guess = f"Always guessing the commonest class, {target.fixed(commonest)}."
        tie = "A tie is not counted as right." * bool(decided[_TIE])
        return [
            _figure("accuracy", single(Fraction(right, rows)), f"{score}, by {self._method}."),
            _figure("baseline", single(Fraction(actual[commonest], rows)), guess),
            _figure("ties", single(decided[_TIE]), tie),
            _figure("confusion", Table(sides, confusion, 1))._replace(heading="rows"),
            _figure("precision", share(decided, "that class is never predicted")),
            _figure("recall", share(actual, "no row has that class")),
        ]


def _figure(name: str, table: Table, remark: str = "") -> Answer:
    title = phrase(Name(name))
    return Answer(title, title, table, name, details=[Remark((remark,))] * bool(remark))


def _in_parts(cases: Cases) -> Iterator[Cases]:
    for start in range(0, len(cases.codes), BATCH_ROWS):
        yield Cases._make(array[start : start + BATCH_ROWS] for array in cases)
