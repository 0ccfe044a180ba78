"""`solve ... for n in 1..100`: the whole numbers at which a comparison holds."""

from fractions import Fraction
from typing import NamedTuple

from exactbayes.base.errors import Error, QueryError
from exactbayes.model.core.queries import Candidate, Query, is_invalid_model, sides_of
from exactbayes.model.network.variable import Key
from exactbayes.numbers.terms import Interval, Solution, Undefined, Value
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.context import Setting, context_of
from exactbayes.queries.evaluator import QueryEvaluator


class Trial(NamedTuple):
    """A comparison at one number: whether it holds, and its two `sides` if it has just two."""

    verdicts: AnswerTable
    sides: tuple[AnswerTable, ...]


class SearchedComparison:
    """For each row of a comparison, the set of a query's candidates at which it holds.

    `trials` holds what came of each candidate, or why the model is invalid there.
    """

    def __init__(self, setting: Setting, query: Query) -> None:
        self.setting, self.query, self.name = setting, query, query.unknown or ""
        self.trials = {candidate.value: self._trial(candidate) for candidate in query.candidates}
        tables = {n: t.verdicts for n, t in self.trials.items() if isinstance(t, Trial)}
        if not tables:
            raise next(trial for trial in self.trials.values() if isinstance(trial, Error))
        first = next(iter(tables.values()))
        if any(_layout(table) != _layout(first) for table in tables.values()):
            raise QueryError(
                f"the rows of this comparison change with {self.name}",
                query.body.span,
                "give each bare variable a state",
            )
        cells = {
            key: self._solution({n: t.cells[key] for n, t in tables.items()}) for key in first.cells
        }
        self.table = AnswerTable(first.variables, cells)

    def _trial(self, candidate: Candidate) -> Trial | Error:
        if isinstance(resolved := candidate.resolve(), Error):
            return resolved
        network, query = resolved
        try:
            answers = QueryEvaluator(context_of(self.setting._replace(network=network), query))
            verdicts = answers.table(query.body)
        except Error as error:
            if is_invalid_model(error):
                return error
            raise
        if not all(isinstance(value, bool | Undefined) for value in verdicts.cells.values()):
            hint = f"write one such as `solve P(A=1) > 1/2 for {self.name} in 1..100`"
            raise QueryError("`solve` needs a comparison", self.query.body.span, hint)
        comparison = sides_of(query.body.expression)
        return Trial(verdicts, tuple(map(answers.table, comparison[::2])) if comparison else ())

    def _solution(self, verdicts: dict[int, Value]) -> Value:
        if not any(isinstance(verdict, bool) for verdict in verdicts.values()):
            return next(iter(verdicts.values()))
        numbers = (Fraction(number) for number, verdict in verdicts.items() if verdict is True)
        return Solution(self.name, tuple(Interval(n, n, True, True) for n in numbers), True)


def _layout(table: AnswerTable) -> tuple[list[object], list[Key]]:
    """What two tables share if they have the same rows, though their models were built apart."""
    return [(variable.name, variable.states) for variable in table.variables], list(table.cells)
