"""What a question asks of a chain, row by row, and how its answers are named."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from exactbayes.explain.chains.equations import Letters
from exactbayes.explain.chains.states import member_term, variables_named
from exactbayes.explain.continuous.drafts import require, require_equal
from exactbayes.inference.conditions import Conditions
from exactbayes.model.chains.folds import outputs_of
from exactbayes.model.chains.outputs import ChainOutput, Snapshot
from exactbayes.model.core.operators import square_root
from exactbayes.model.core.queries import Clause, FixedState, variables_of
from exactbayes.model.derivation import MOST_ROWS, Page, words
from exactbayes.model.network.variable import Key, keys
from exactbayes.numbers.arithmetic import Number
from exactbayes.numbers.terms import (
    CompoundTerm,
    Event,
    Identifier,
    Notation,
    Part,
    State,
    Term,
    Undefined,
    atoms,
    joined,
    phrase,
    probability,
)
from exactbayes.queries.probability import Probability
from exactbayes.queries.question import Question


class AnswerRow(NamedTuple):
    """A row of an answer. Its conditions are on `listed` steps, or on `later` ones."""

    key: Key
    listed: Conditions
    later: Sequence[Clause]

    @property
    def listed_clauses(self) -> list[Clause]:
        return [condition.clause for condition in self.listed.members]


class Request:
    """A question that uses some `outputs` of a chain, with the `rows` that get a working."""

    def __init__(self, page: Page, question: Question) -> None:
        self.question, self.context = question, question.context
        self.network = network = question.context.network
        self.function = "P" if isinstance(question, Probability) else question.call.function
        self.letters = Letters(page, network)
        self.outputs = outputs_of(variables_of(question.call), network)
        self.is_late = any(_snapshot(table).is_late for table in self.snapshots)
        self.all_rows = [row for row in keys(question.given.bare) if self._is_defined(row)]
        self.rows = list(map(self._row, self.all_rows[:MOST_ROWS]))

    @property
    def snapshots(self) -> list[ChainOutput]:
        return [table for table in self.outputs if isinstance(table.content, Snapshot)]

    def _is_defined(self, row: Key) -> bool:
        cells = (self.question.table.cells[key + row] for key, _ in self.events)
        return not any(isinstance(cell, Undefined) for cell in cells)

    def _row(self, key: Key) -> AnswerRow:
        members = self.question.given.at(key).members
        listed = [each for each in members if not self.is_later(each.clause)]
        later = [each.clause for each in members if self.is_later(each.clause)]
        return AnswerRow(key, Conditions(listed), later)

    def is_later(self, clause: Clause) -> bool:
        """Whether a clause is about what the chain does after the listed steps."""
        return bool(outputs_of(variables_named([clause]), self.network))

    @property
    def events(self) -> list[tuple[Key, list[Clause]]]:
        """Each event of a row, with its part of the answer's key. A mean has one, of no clauses."""
        if not isinstance(self.question, Probability):
            return [((), [])]
        asked = self.question.events
        return [(key, [c.clause for c in asked.at(key).members]) for key in keys(asked.bare)]

    def value(self, row: AnswerRow, key: Key = ()) -> Any:
        return self.question.table.cells[key + row.key]

    def term(self, clause: Clause) -> Notation:
        """A clause as written. A late member keeps its index, and is no quoted name."""
        if isinstance(clause, FixedState) and clause.state is not None and self.is_late:
            for table in outputs_of([clause.variable], self.network):
                series, step, _ = _snapshot(table)
                index = clause.variable.name.partition("[")[2].split(", ")[series.axis]
                index = index.rstrip("]").removesuffix(f"{step:+}")
                member = phrase(member_term(series, step, index))
                return Event(member, State(clause.variable.states[clause.state]))
        return clause.term

    def name(self, function: str, subjects: Sequence[Part], given: Sequence[Clause]) -> Notation:
        """The notation for a query on the same chain."""
        term = probability(subjects, map(self.term, given), function)
        return phrase(Identifier("long_run"), " ", term) if self.is_late else term

    def chance(self, asked: Sequence[Clause], given: Sequence[Clause]) -> Notation:
        return self.name("P", list(map(self.term, asked)), given)

    def given(self, row: AnswerRow) -> list[Clause]:
        """All the conditions of a row, as they were ordered."""
        return [condition.clause for condition in self.question.given.at(row.key).members]

    def moment(self, function: str, row: AnswerRow, is_square: bool = False) -> Notation:
        """The notation for a function of the question's quantities, or of the square of the one."""
        terms: list[Part] = [quantity.term for quantity in self.question.call.subjects.expressions]
        subjects = [phrase(_bracketed(terms[0]), "^", "2")] if is_square else terms
        return self.name(function, subjects, self.given(row))

    def write_heading(self, page: Page, title: str, row: AnswerRow) -> None:
        """Start a section. If the answer has several rows, the heading says which this is."""
        if row.key:
            conditions = joined(map(self.term, self.given(row)))
            # Translators: As in "Likelihoods, given S=1".
            title = words("{heading}, given {conditions}", heading=title, conditions=conditions)
        page.heading(title)

    def write_quotient(
        self,
        page: Page,
        row: AnswerRow,
        key: Key,
        asked: Sequence[Clause],
        top: Number,
        bottom: Number,
    ) -> None:
        """Write a probability as a ratio, for the conditions on later steps."""
        value, listed = self.value(row, key), row.listed_clauses
        require_equal(top, value * bottom)
        names = self.chance([*asked, *row.later], listed), self.chance(row.later, listed)
        sides = CompoundTerm("/", names), CompoundTerm("/", (top, bottom))
        page.equation(self.chance(asked, self.given(row)), *sides, value, result=True)

    def write_moments(self, page: Page, row: AnswerRow, *moments: Sequence[Any]) -> None:
        """Write the answer from the sides of an equation for the mean, and any for the square."""
        means: list[Term] = [sides[-1] for sides in moments]
        page.equation(self.moment("E", row), *moments[0], result=self.function == "E")
        value = moments[0][-1]
        if self.function != "E":
            require(len(moments) == 2)
            page.equation(self.moment("E", row, is_square=True), *moments[1])
            value = moments[1][-1] - value * value
            difference = CompoundTerm("-", (means[1], CompoundTerm("^", (means[0], 2))))
            page.equation(self.moment("Var", row), difference, value, result=True)
        if self.function == "sd":
            root, value = CompoundTerm("sqrt", (value,)), square_root(value)
            page.equation(self.moment("sd", row), root, value, result=True)
        require_equal(value, self.value(row))


def _snapshot(table: ChainOutput) -> Snapshot:
    assert isinstance(table.content, Snapshot)
    return table.content


def _bracketed(term: Part) -> Part:
    return phrase("(", term, ")") if len(list(atoms(term))) > 1 else term
