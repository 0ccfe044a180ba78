"""evaluate: a model's decisions and probabilities for the rows of a table that has the labels."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactbayes.base import limits
from exactbayes.base.errors import DataError, Note
from exactbayes.base.text import counted, listed, name_text, quoted
from exactbayes.data.cases import BATCH_ROWS, CaseTable
from exactbayes.learning.classifier import Classifier, Verdict
from exactbayes.learning.leaving_out import CaseRemover
from exactbayes.learning.reading import ABSENT, CaseReader, CodedCases
from exactbayes.learning.recipe import recipe_in
from exactbayes.learning.refitting import CodedCounts, FittedModel, estimated_tables, refitted
from exactbayes.learning.relearning import Features, Relearner
from exactbayes.learning.scores import NONE, ONE, PERCENT, PLACES, SMALL, TIE, Scored
from exactbayes.learning.thresholds import Threshold, threshold_of
from exactbayes.learning.weights import weight_column
from exactbayes.model.network.conditionals import Conditional, CountedTable, Rows
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import as_fraction, compare, number_text
from exactbayes.queries.context import Context, Setting

Weights = NDArray[Any]
# An included model may have been learnt too, and its choices cannot be made again.
_MAY_BE_LEARNT = re.compile(r'^# Learnt from|^\s*include\s*"', re.MULTILINE)
_USUAL_FOLDS = 10
_COMPARED_TABLES = 9


def dealt(
    cases: Weights, labels: NDArray[Any], folds: int, seed: int
) -> Callable[[], Iterator[Weights]]:
    """Each row's share of its `cases` in each fold, with every label spread evenly."""
    deck = np.repeat(np.arange(len(cases)), cases.astype(np.int64))
    # Of `random`, only random() is promised to give the same numbers in every version.
    draws = np.fromiter(iter(random.Random(seed).random, None), float, len(deck))
    deck = deck[np.lexsort((draws, labels[deck]))]
    return lambda: (np.bincount(deck[fold::folds], minlength=len(cases)) for fold in range(folds))


class Evaluation:
    """Scores a model on a labelled table: as it stands, in folds, or leaving one case out.

    `advance` is called with each number of rows done.
    A `weight` of None is the one that the model's `text` names, and "" is none.
    """

    def __init__(self, setting: Setting, text: str, table: CaseTable, weight: str | None) -> None:
        self._setting, self.text, network = setting, text, setting.network
        self.reader = CaseReader(network, table, labelled=True)
        self.target, self.data_options = self.reader.target, network.data_options
        if weight is None:
            weight = weight_column(network, text, table, self.reader.unused)
        self.weight = weight and table.column(weight)
        if self.weight and self.weight not in self.reader.unused:
            message = f"{name_text(self.weight)} cannot be both a variable and the weight"
            raise DataError(message, help="learn the model again, with `--weight`")
        self.advance: Callable[[int], None] = lambda rows: None
        self.method, self.recipe = "the model as it stands", recipe_in(text, network)
        self.is_edited = not self.recipe and bool(_MAY_BE_LEARNT.search(text))
        self._relearner: Relearner | None = None
        self._rows: tuple[CodedCases, NDArray[np.bool_]] | None = None
        loss = network.losses.get(self.target)
        self._use_loss = loss is None or None not in map(self.target.find, loss.costs)

    def _bound_network(self) -> Network:
        return Context(self._setting, self._setting.network.defaults).network

    def _classifier(self, network: Network, observed: Sequence[Variable]) -> Classifier:
        return Classifier(self._setting._replace(network=network), observed, self._use_loss)

    def _score(
        self, classifier: Classifier, cases: CodedCases, unread: NDArray[np.bool_]
    ) -> Scored:
        """The decisions and probabilities for some cases.

        The class is the last column of the codes. A row that is `unread` has no decision.
        """
        states = np.array([self.target.state(action) for action in classifier.policy.actions])
        parts = []
        for start in range(0, len(cases.codes), BATCH_ROWS):
            codes, raw, weights = CodedCases._make(
                array[start : start + BATCH_ROWS] for array in cases
            )
            verdicts = classifier.decide(codes[:, :-1], raw, PLACES)
            scored = Scored(
                codes[:, -1].copy(),
                states[verdicts.best],
                verdicts.units.astype(np.int32),
                np.full(len(codes), None),
                weights,
            )
            exact = verdicts.exact | dict.fromkeys(
                np.flatnonzero(unread[start : start + BATCH_ROWS]).tolist(), Verdict()
            )
            is_small = (scored.chances < SMALL) & (scored.actual != ABSENT)
            is_on_edge = _is_whole_percent(scored.units).any(axis=1)
            for row, verdict in exact.items():
                self._settle(scored, [row], classifier, verdict)
            is_open = is_small | is_on_edge
            is_open[list(exact)] = False
            alike = defaultdict[tuple[Key, tuple[str, ...]], list[int]](list)
            rows = np.flatnonzero(is_open)
            for row, key, cells in zip(rows.tolist(), codes[rows].tolist(), raw[rows].tolist()):
                alike[tuple(key), tuple(cells)].append(row)
            for (key, cells), group in alike.items():
                self._settle(scored, group, classifier, classifier.exact(key[:-1], cells))
            parts.append(scored)
            self.advance(len(codes))
        return Scored.joined(parts, self.target.size)

    def _settle(
        self, scored: Scored, rows: list[int], classifier: Classifier, verdict: Verdict
    ) -> None:
        """Write an exact verdict into some rows of `scored`, which are of one class."""
        actions, posterior, _ = verdict
        if not actions:
            scored.decided[rows] = NONE
        elif len(actions) > 1:
            scored.decided[rows] = TIE
        else:
            scored.decided[rows] = self.target.state(classifier.policy.actions[actions[0]])
        scored.units[rows] = [
            units - (_is_whole_percent(units) and compare(chance, Fraction(units, ONE)) < 0)
            for units, chance in zip(verdict.units(PLACES), posterior)
        ] or 0
        state = scored.actual[rows[0]]
        if posterior and scored.units[rows[0], state] < SMALL:
            scored.small[rows] = as_fraction(posterior[state])

    def as_it_stands(self) -> Scored:
        """The scores of the model's own tables, with nothing estimated again."""
        classifier = self._classifier(self._setting.network, self.reader.observed)
        streamed = (batch[:2] for batch in self.reader.batches(weight=self.weight))
        parts = []
        for cases, unread in [self._rows] if self._rows else streamed:
            parts.append(
                self._score(classifier, cases.weighing(cases.weights), unread[cases.weights != 0])
            )
        return Scored.joined(parts, self.target.size)

    def read_rows(self) -> tuple[CodedCases, NDArray[np.bool_]]:
        """Every row as the model reads it, and a mask of those that it cannot. They are kept."""
        if not self._rows:
            batches = list(self.reader.batches(weight=self.weight))
            if not any(batch.cases.weights.any() for batch in batches):
                raise self.no_rows()
            cases = CodedCases(*map(np.concatenate, zip(*(batch.cases for batch in batches))))
            self._rows = cases, np.concatenate([batch.unread for batch in batches])
        return self._rows

    @cached_property
    def estimated(self) -> list[Conditional]:
        """The model's tables that these rows could estimate again."""
        return estimated_tables(self._bound_network(), [*self.reader.observed, self.target])

    @cached_property
    def has_seen_rows(self) -> bool:
        """Whether most of the model's tables of counts are just those of these rows."""

        def filled(rows: Rows) -> Rows:
            return {key: tuple(row) for key, row in rows.items() if any(row)}

        cases = self.read_rows()[0]
        counts = CodedCounts([*self.reader.observed, self.target], cases.weighing(cases.weights))
        tables = [table for table in self.estimated if isinstance(table, CountedTable)]
        matches = [
            filled(table.counts) == filled(counts.by_state(table.variable, table.parents, None))
            for table in tables[:_COMPARED_TABLES]
        ]
        return 2 * sum(matches) > len(matches)

    def usual_folds(self) -> int | None:
        """Ten folds, or as many as there are cases. None if the cases cannot be dealt."""
        weights = self.read_rows()[0].weights.tolist()
        is_whole, count = all(weight.denominator == 1 for weight in weights), sum(weights)
        can_deal = is_whole and 1 < count <= max(limits.DEALT_CASES, len(weights))
        return min(_USUAL_FOLDS, int(count)) if can_deal else None

    def _read(self) -> None:
        """Read every row, and prepare to make the model again without some."""
        network, (cases, unread) = self._bound_network(), self.read_rows()
        if self.weight:
            self._require_whole(cases.weights)
        self._network, self._cases, self._unread = network, cases, unread.copy()
        if self.recipe:
            self._relearner = Relearner(network, self.recipe, self.reader.table, self.target)
            self._unread |= self._relearner.unread
        self._usable = np.where(self._unread | (cases.codes[:, -1] == ABSENT), 0, cases.weights)

    def _require_whole(self, weights: Weights) -> None:
        fraction = next((weight for weight in weights if weight.denominator > 1), None)
        if fraction is not None:
            raise DataError(
                f"cases are left out one by one, but {name_text(self.weight)} has the weight "
                f"{number_text(fraction)}",
                help='give `--weight ""` to count each row once, or score the model as it stands',
            )

    def _fitted(self, weights: Weights, features: Features | None = None) -> FittedModel:
        """The model fitted to the rows with these weights. A learnt one is chosen again too."""
        if self._relearner:
            chosen = self._relearner.features(weights) if features is None else features
            return self._relearner.fitted(chosen, weights)
        observed, cases = self.reader.observed, self._cases
        network = refitted(self._network, [*observed, self.target], cases.weighing(weights))
        return FittedModel(network, observed, cases)

    def _set_method(self, method: str) -> None:
        self.method = f"{method}, each time learnt anew" if self._relearner else method

    def deal(self, folds: int, seed: int) -> Callable[[], Iterator[Weights]]:
        """Each row's cases in each fold. They are dealt singly, as if each had a row of its own."""
        self._read()
        cases = self._cases
        # Dealing takes memory for each case, however few rows count them.
        count, most = int(cases.weights.sum()), max(limits.DEALT_CASES, len(cases.codes))
        limits.require(count, most, "the folds would hold {} cases", None, "use `--leave-one-out`")
        if folds > count:
            raise DataError(f"{folds} folds are more than the {counted(count, 'labelled case')}")
        return dealt(cases.weights, cases.codes[:, -1], folds, seed)

    def in_folds(self, folds: Iterable[Weights], name: str) -> Scored:
        """Cross-validation: each fold is scored by a model fitted to the other cases."""
        if not hasattr(self, "_cases"):
            self._read()
        self._set_method(name)
        parts = []
        for held in folds:
            rest = np.maximum(self._usable - held, 0)
            network, observed, cases = self._fitted(rest)
            classifier = self._classifier(network, observed)
            parts.append(self._score(classifier, cases.weighing(held), self._unread[held != 0]))
        return Scored.joined(parts, self.target.size)

    def leaving_one_out(self) -> Scored:
        """Each row scored by a model that lacks one of its cases.

        Rows for which the same features would be chosen share one model, and take their counts
        away from it.
        """
        self._read()
        self._set_method("leave-one-out")
        weights, usable = self._cases.weights, np.flatnonzero(self._usable).tolist()
        groups: dict[Features | None, list[int]] = {
            None: np.flatnonzero((weights != 0) & (self._usable == 0)).tolist()
        }
        advance = self.advance
        choices: Iterable[Features | None]
        if self._relearner:
            # Progress follows the choosing, so the scoring must not count the rows again.
            self.advance = lambda rows: None
            choices = self._relearner.without_each(self._usable)
        else:
            choices = [None] * len(usable)
        for row, features in zip(usable, choices):
            groups.setdefault(features, []).append(row)
            advance(1 if self._relearner else 0)
        parts, order = [], list[int]()
        for features, rows in groups.items():
            if not rows:
                continue
            model = self._fitted(self._usable, features)
            model = model._replace(cases=model.cases._replace(weights=weights))
            for scored_rows, scored in self._left_out(model, np.array(rows)):
                parts.append(scored)
                order += scored_rows.tolist()
        return Scored._make(
            array[np.argsort(order)] for array in Scored.joined(parts, self.target.size)
        )

    def _left_out(
        self, model: FittedModel, rows: NDArray[Any]
    ) -> Iterator[tuple[NDArray[Any], Scored]]:
        fitted, observed, cases = model
        remover = CaseRemover(fitted, [*observed, self.target])

        @cache
        def verdict(codes: Key, cells: tuple[str, ...]) -> tuple[Classifier, Verdict]:
            classifier = self._classifier(remover.without(codes, cells), observed)
            return classifier, classifier.exact(codes[:-1], cells)

        labels = np.where(self._usable[rows] == 0, ABSENT, cases.codes[rows, -1])
        for state in np.unique(labels).tolist():
            class_rows = rows[labels == state]
            class_cases = CodedCases._make(array[class_rows] for array in cases)
            shared: Network | None = None
            if state == ABSENT:
                shared = fitted
            elif len(class_rows) > 1:
                shared = remover.without_any_of(state)
            if shared:
                classifier = self._classifier(shared, observed)
                scored = self._score(classifier, class_cases, self._unread[class_rows])
            else:
                scored = Scored.blank(
                    class_cases.codes[:, -1], class_cases.weights, self.target.size
                )
                codes_and_cells = zip(class_cases.codes.tolist(), class_cases.raw.tolist())
                for row, (codes, cells) in enumerate(codes_and_cells):
                    self._settle(scored, [row], *verdict(tuple(codes), tuple(cells)))
                    self.advance(1)
            yield class_rows, scored

    def no_rows(self) -> DataError:
        return DataError(
            f"no row of {self.reader.table.name} has a class that the model knows",
            help=f"those are {listed(map(quoted, self.target.states), most=10)}",
        )

    @cached_property
    def costs(self) -> NDArray[Any] | None:
        """The loss of each decision in each class, if the model decides by one."""
        loss = self._bound_network().losses.get(self.target)
        if not loss or not self._use_loss:
            return None
        costs = np.full((self.target.size,) * 2, None)
        for action, row in loss.costs.items():
            costs[self.target.state(action)] = [as_fraction(cost) for cost in row]
        return costs

    @property
    def threshold(self) -> Threshold | None:
        loss = self._setting.network.losses.get(self.target)
        return threshold_of(loss) if loss else None

    def as_stated(self, loss: Fraction) -> tuple[str, Fraction]:
        """A loss in the model's own terms: its word for it, and the number with that sign."""
        is_utility = self._setting.network.losses[self.target].is_utility
        return ("utility", -loss) if is_utility else ("loss", loss)

    def mean_loss(self, scored: Scored) -> Fraction | None:
        """The mean loss of the cases with one decision, if there is a loss and such a case."""
        if self.costs is None or not (decided := scored.with_one_decision()).cases:
            return None
        return decided.mean(self.costs[decided.decided, decided.actual])

    def reading_notes(self) -> list[Note]:
        # States are learnt anew from this table, so none of its values is new.
        return self.reader.notes(unseen_share=1 if self._relearner else 0)

    def notes(self, name: str, scored: Scored) -> list[Note]:
        notes = self.reading_notes()
        if threshold := self.threshold:
            event = self.target.fixed(self.target.state(threshold.state))
            level = number_text(threshold.level)
            notes.append(Note(f"{name} predicts {event} if its probability is at least {level}"))
        elif (loss := self.mean_loss(scored)) is not None:
            word, mean = self.as_stated(loss)
            message = f"{name} decides by its {word}, whose mean is {number_text(mean)}"
            notes.append(Note(f"{message} over the cases with one decision"))
        if not self._use_loss:
            message = "the loss's actions are not classes, so the most probable class is scored"
            notes.append(Note(message))
        if unscored := self.reader.unlabelled:
            notes.append(Note(f"{counted(unscored, 'row')} with no known {self.target} left out"))
        return notes


def _is_whole_percent(units: Any) -> Any:
    """Whether a probability in these units is one of 1%, 2%, ... 99%."""
    return (units % PERCENT == 0) & (units % ONE != 0)
