"""long_run, for a chain whose start is not known: the answer that every start gives."""

from exactbayes.base.errors import QueryError
from exactbayes.base.text import listed
from exactbayes.inference.kernel import picker
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.network.variable import Key, assignment
from exactbayes.numbers.terms import Undefined, Value
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.context import Context
from exactbayes.queries.evaluator import QueryEvaluator
from exactbayes.queries.question import Question


class LongRun(Question):
    """The query is answered for each state of the `starts`, and those answers must agree."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        [self.query], self.starts = call.subjects.expressions, call.subjects.variables
        self.evaluator = QueryEvaluator(context)
        self.by_start = table = self.evaluator.table(self.query)
        self.is_probability = all(q.is_probability for q in self.evaluator.questions.values())
        others = tuple(variable for variable in table.variables if variable not in self.starts)
        row_of = picker(table.variables, others)
        first_keys: dict[Key, Key] = {}
        for key, value in table.cells.items():
            first = first_keys.setdefault(row_of(key), key)
            if not _agree(value, table.cells[first]):
                raise self._disagreement(first, key)
        cells = {row: table.cells[key] for row, key in first_keys.items()}
        self.table = AnswerTable(others, cells, table.subjects)

    def _disagreement(self, *keys: Key) -> QueryError:
        start_of = picker(self.by_start.variables, self.starts)
        one, other = (assignment(self.starts, start_of(key)) for key in keys)
        names = listed(map(str, self.starts))
        return QueryError(
            f"the long run depends on {names}, which has no table: "
            f"it is not the same from {one} as from {other}",
            self.call.span,
            f"add the condition {one}, or list {names} bare among the conditions, for every start",
        )


def _agree(one: Value, other: Value) -> bool:
    return one == other or (isinstance(one, Undefined) and isinstance(other, Undefined))
