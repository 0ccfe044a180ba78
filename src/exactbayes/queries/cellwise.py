"""Arithmetic on tables: cell by cell, matched by variable."""

from collections.abc import Callable, Sequence

from exactbayes.base.errors import QueryError, Span
from exactbayes.inference.kernel import picker
from exactbayes.model.network.variable import Key, combinations, keys
from exactbayes.numbers.arithmetic import UndefinedError
from exactbayes.numbers.terms import Undefined, Value
from exactbayes.queries.answers import AnswerTable
from exactbayes.queries.context import Context


def cellwise(
    context: Context, function: Callable[..., Value], tables: Sequence[AnswerTable], span: Span
) -> AnswerTable:
    """Apply `function` to the tables' matching cells. An undefined operand is passed on."""
    variables = tuple(dict.fromkeys(variable for table in tables for variable in table.variables))
    widest = next((table for table in tables if table.variables == variables), None)
    if widest is None:
        context.engine.require_rows(combinations(variables), "its answer would have {} rows")
    picks = [(table.cells, picker(variables, table.variables)) for table in tables]
    cells: dict[Key, Value] = {}
    for key in widest.cells if widest else keys(variables):
        try:
            operands = [table_cells[pick(key)] for table_cells, pick in picks]
        except KeyError:
            hint = "`map` gives only its best rows, so combine it with single numbers"
            raise QueryError("these tables do not have the same rows", span, hint) from None
        try:
            undefined = next((value for value in operands if isinstance(value, Undefined)), None)
            cells[key] = undefined or function(*operands)
        except UndefinedError as error:
            cells[key] = Undefined.from_error(error, span)
    return AnswerTable(variables, cells, widest.subjects if widest else 0)
