"""evaluate: how a model's decisions compare with a table's own labels."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache

import numpy as np
from numpy.typing import NDArray

from exactbayes.classifier.classifier import Classifier, Rows, Verdict, require_class
from exactbayes.classifier.reading import Reader
from exactbayes.classifier.refitting import Refitter
from exactbayes.data.cases import BATCH_ROWS, CaseTable
from exactbayes.errors import DataError, ModelError, Note, QueryError
from exactbayes.network.network import Network
from exactbayes.network.variable import Key, Variable
from exactbayes.queries.answers import Answer, Remark, Table, Undefined, Value, single
from exactbayes.queries.context import Setting
from exactbayes.text import counted

# What a row is counted under when it has no single decision.
_TIE, _NONE = -1, -2


class Evaluation:
    """`advance` hears of the rows done. `outcomes` counts each true state and decision."""

    def __init__(self, setting: Setting, table: CaseTable) -> None:
        self.target = require_class(setting)
        self._setting = setting
        self.reader = Reader(setting.network, table, labelled=True)
        self.outcomes = Counter[tuple[int, int]]()
        self.advance: Callable[[int], None] = lambda rows: None
        self._method = "the model as it stands"
        loss = setting.network.losses.get(self.target)
        self._use_loss = loss is not None and None not in map(self.target.find, loss.costs)
        self._notes = []
        if loss and not self._use_loss:
            self._notes.append(
                Note("the loss's actions are not classes, so the most probable class is scored")
            )

    def _classifier(self, network: Network) -> Classifier:
        return Classifier(
            self._setting._replace(network=network), self.reader.observed, self._use_loss
        )

    def _labelled(self) -> Iterator[Rows]:
        """The class is the last column of the codes."""
        for rows, _ in self.reader.batches():
            yield _picked(rows, np.flatnonzero(rows.codes[:, -1] >= 0))

    def _score(self, network: Network, batches: Iterator[Rows]) -> None:
        classifier = self._classifier(network)
        states = np.array([self.target.state(action) for action in classifier.policy.actions])
        for rows in (rows for rows in batches if len(rows.codes)):
            verdicts = classifier.decide(Rows(rows.codes[:, :-1], rows.raw), None)
            decided = states[verdicts.best]
            for row, verdict in verdicts.exact.items():
                decided[row] = self._decision(classifier, verdict)
            self.outcomes.update(zip(rows.codes[:, -1].tolist(), decided.tolist()))
            self.advance(len(decided))

    def _decision(self, classifier: Classifier, verdict: Verdict) -> int:
        if len(verdict.actions) == 1:
            return self.target.state(classifier.policy.actions[verdict.actions[0]])
        return _TIE if verdict.actions else _NONE

    def as_it_stands(self) -> None:
        self._score(self._setting.network, self._labelled())

    def _for_refitting(self) -> tuple[Refitter, Rows]:
        network = self._setting.network
        refitter = Refitter(network.bind(network.defaults), [*self.reader.observed, self.target])
        if not refitter.tables:
            hint = "its tables are all stated, so leave out `--folds` and `--leave-one-out`"
            raise ModelError("this model has no counts to estimate again", help=hint)
        if not (batches := list(self._labelled())):
            raise self._no_rows()
        raw = [
            [cell for batch in column for cell in batch]
            for column in zip(*(b.raw for b in batches))
        ]
        return refitter, Rows(np.concatenate([batch.codes for batch in batches]), raw)

    def in_folds(self, folds: int, seed: int) -> None:
        refitter, rows = self._for_refitting()
        if folds > len(rows.codes):
            raise DataError(
                f"{folds} folds are more than the {counted(len(rows.codes), 'labelled row')}"
            )
        self._method = f"{folds} stratified folds, seed {seed}"
        # Of `random`, only random() is promised to give the same numbers in every version.
        draw = random.Random(seed).random
        order = np.lexsort((np.array([draw() for _ in rows.codes]), rows.codes[:, -1]))
        for fold in range(folds):
            training = _picked(rows, np.delete(order, np.s_[fold::folds]))
            self._score(refitter.fitted(training), _batched(rows, order[fold::folds]))

    def leaving_one_out(self) -> None:
        refitter, rows = self._for_refitting()
        fitted, self._method = refitter.fitted(rows), "leave-one-out"

        @cache
        def decision(codes: Key, cells: tuple[str, ...]) -> int:
            classifier = self._classifier(refitter.without(fitted, codes, cells))
            return self._decision(classifier, classifier.exact(codes[:-1], cells))

        for state in np.unique(rows.codes[:, -1]).tolist():
            members = np.flatnonzero(rows.codes[:, -1] == state)
            if shared := refitter.without_any_of(fitted, state):
                self._score(shared, _batched(rows, members))
                continue
            for row in members.tolist():
                cells = tuple(column[row] for column in rows.raw)
                self.outcomes[state, decision(tuple(rows.codes[row].tolist()), cells)] += 1
                self.advance(1)

    def _no_rows(self) -> DataError:
        return DataError(f"no row of {self.reader.table.name} has a class that the model knows")

    def notes(self) -> list[Note]:
        unscored = self.reader.rows - self.outcomes.total()
        left = [Note(f"{counted(unscored, 'row')} with no known {self.target} left out")] * bool(
            unscored
        )
        return self.reader.notes() + self._notes + left

    def answers(self) -> list[Answer]:
        target, outcomes, rows = self.target, self.outcomes, self.outcomes.total()
        if not rows:
            raise self._no_rows()
        states, actual, decided = range(target.size), Counter[int](), Counter[int]()
        for (state, decision), count in outcomes.items():
            actual[state] += count
            decided[decision] += count
        right, commonest = sum(outcomes[s, s] for s in states), max(states, key=actual.__getitem__)
        apart = {code: word for code, word in ((_TIE, "(tie)"), (_NONE, "(none)")) if decided[code]}
        sides = (
            Variable("predicted", [*target.states, *apart.values()]),
            Variable("actual", target.states),
        )
        confusion: dict[Key, Value] = {
            (i, s): outcomes[s, d] for s in states for i, d in enumerate([*states, *apart])
        }

        def share(of: Counter[int], lack: str) -> Table:
            undefined = Undefined(lambda: QueryError(lack))
            cells: dict[Key, Value] = {
                (s,): Fraction(outcomes[s, s], of[s]) if of[s] else undefined for s in states
            }
            return Table((target,), cells)

        return [
            Answer(
                "accuracy",
                single(Fraction(right, rows)),
                details=(Remark(f"{right:,} of {counted(rows, 'row')} right, by {self._method}."),),
            ),
            Answer(
                "baseline",
                single(Fraction(actual[commonest], rows)),
                details=(
                    Remark(f"Always guessing the commonest class, {target.fixed(commonest)}."),
                ),
            ),
            Answer(
                "ties",
                single(decided[_TIE]),
                details=(Remark("A tie is not counted as right."),) * bool(decided[_TIE]),
            ),
            Answer("confusion", Table(sides, confusion, 1), "rows"),
            Answer("precision", share(decided, "that class is never predicted"), "precision"),
            Answer("recall", share(actual, "no row has that class"), "recall"),
        ]


def _picked(rows: Rows, chosen: NDArray[np.intp]) -> Rows:
    return Rows(
        rows.codes[chosen], [[column[row] for row in chosen.tolist()] for column in rows.raw]
    )


def _batched(rows: Rows, chosen: NDArray[np.intp]) -> Iterator[Rows]:
    return (
        _picked(rows, chosen[start : start + BATCH_ROWS])
        for start in range(0, len(chosen), BATCH_ROWS)
    )
