"""Evaluates a query's expression: calls of the query functions, and arithmetic on their answers."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from fractions import Fraction
from functools import partial
from typing import Any

from exactbayes.base.errors import NotFixedError, QueryError, Span
from exactbayes.base.text import listed
from exactbayes.model.core.expressions import (
    Aggregate,
    Expression,
    FlatOperation,
    Operation,
    ParameterValue,
    QuotedExpression,
    evaluate,
)
from exactbayes.model.core.functions import FUNCTIONS
from exactbayes.model.core.operators import LOGIC, OPERATIONS
from exactbayes.model.core.queries import ByState, QueryCall, has_inner_query
from exactbayes.model.network.folds import Monoid
from exactbayes.model.network.variable import Key
from exactbayes.numbers.arithmetic import Symbolic, are_identical
from exactbayes.numbers.terms import Actions, Phrase, PiecewiseFormula, Range, Solution, Value
from exactbayes.queries.answers import AnswerTable, single
from exactbayes.queries.cellwise import cellwise
from exactbayes.queries.context import Context
from exactbayes.queries.loading import answerer
from exactbayes.queries.question import Question


class _ValueKind(StrEnum):
    """The kinds of value, as an error message names them."""

    TRUTH = "true or false"
    NUMBER = "a number"
    RANGE = "a range"
    DECISION = "a decision"
    TEXT = "text"
    SET = "a set of several values"
    PIECES = "a formula in pieces"


# Equal values of these kinds may differ in form.
_NOT_BY_FORM = (_ValueKind.NUMBER, _ValueKind.SET, _ValueKind.PIECES)


class QueryEvaluator:
    """The evaluator of one query's expression.

    It keeps the `questions` that it has answered, and the table of each subexpression, by identity.
    If what is `checked` is an equation, it holds only if it does for all values of any symbols.
    """

    def __init__(self, context: Context, checked: Expression | None = None) -> None:
        self.context = context
        self._checked = checked.operations[-1] if isinstance(checked, FlatOperation) else None
        self.questions: dict[int, Question] = {}
        # The questions that have another query inside them.
        self.outer_questions: list[Question] = []
        self._tables: dict[int, AnswerTable] = {}

    def table(self, expression: Expression) -> AnswerTable:
        """The value of an expression, computed once."""
        if id(expression) not in self._tables:
            try:
                self._tables[id(expression)] = evaluate(
                    expression, self._leaf, self._apply, truth_of
                )
            except NotFixedError:
                if not self._fix_whole(expression):
                    raise
        return self._tables[id(expression)]

    def _question(self, call: QueryCall) -> Question:
        """The question that answers a call: from the facts about events, or else from tables."""
        from_facts = self.context.is_of_events([call])
        path = "events.question_of" if from_facts else _answerer_path(call)
        make: Callable[[Context, QueryCall], Question] = answerer(path)
        if not has_inner_query(call):
            return make(self.context, call)
        answered = answerer("inner_queries.with_inner_answers")(call, self)
        self.outer_questions.append(make(self.context, answered))
        return self.outer_questions[-1]

    def _fix_whole(self, expression: Expression) -> bool:
        """Try to answer a sum as one question: facts may fix it, and none of its terms."""
        if not isinstance(expression, QuotedExpression):
            return False
        question: Question | None = answerer("events.linear_question")(self.context, expression)
        if question is None:
            return False
        self.questions[id(expression)] = question
        self._tables[id(expression)] = question.table
        return True

    def _leaf(self, leaf: Any) -> AnswerTable:
        match leaf:
            case QuotedExpression(ByState()):
                return single(0)  # `_apply` lays it out, once the other side is known.
            case QuotedExpression(expression):
                return self.table(expression)
            case ParameterValue(name):
                return single({**self.context.values, **self.context.bare_values}[name])
            case QueryCall():
                if id(leaf) not in self.questions:
                    self.questions[id(leaf)] = self._question(leaf)
                return self.questions[id(leaf)].table
            case Aggregate(monoid, items, _, span):
                wanted = _ValueKind.TRUTH if leaf.is_event else None
                return cellwise(
                    self.context,
                    partial(_folded, monoid, wanted, span),
                    list(map(self.table, items)),
                    span,
                )
            case ByState():
                raise _not_a_query(leaf)
        return single(leaf.value)

    def _apply(self, operation: Operation, operands: Sequence[AnswerTable]) -> AnswerTable:
        operator, others, span, _ = operation
        match others:
            case [QuotedExpression(ByState() as listing) as side]:
                operands = [operands[0], self._by_state(listing, operands[0])]
                self._tables[id(side)] = operands[1]

        _require_one_list_of_values(operands, span)

        def checked(*values: Value) -> Value:
            values = tuple(map(_sole_member, values))
            kinds = {_kind(value) for value in values}
            if operator in ("=", "!=") and len(kinds) == 1 and kinds.isdisjoint(_NOT_BY_FORM):
                left, right = map(_comparable, values)
                are_equal = left == right
                return are_equal if operator == "=" else not are_equal
            wanted = _ValueKind.TRUTH if operator in LOGIC else _ValueKind.NUMBER
            if operator == "if":
                kinds, wanted = {_kind(values[0])}, _ValueKind.TRUTH
            if other := kinds - {wanted}:
                raise QueryError(f"this needs {wanted}, not {min(other)}", span)
            is_identity = operator == "=" and operation is self._checked
            function: Callable[..., Value] = are_identical if is_identity else OPERATIONS[operator]
            return function(*values)

        return cellwise(self.context, checked, operands, span)

    def _by_state(self, listing: ByState, like: AnswerTable) -> AnswerTable:
        """A list of values by state, as a table over the one variable of `like`."""
        if len(like.variables) != 1:
            raise _not_a_query(listing)
        [variable] = like.variables
        cells: dict[Key, Value] = {}
        for state, span, value in listing.entries:
            key, entry = (variable.state(state, span),), self.table(value)
            if key in cells or entry.variables:
                raise QueryError("give each state one value", span.to(value.span))
            cells[key] = entry.cells[()]
        if absent := [variable.fixed(key[0]) for key in like.cells if key not in cells]:
            raise QueryError(f"there is no value for {listed(absent)}", listing.span, "add it")
        return AnswerTable((variable,), cells)


def _answerer_path(call: QueryCall) -> str:
    """Where a call's question is made. For `pdf`, that goes by the form of its subject."""
    if call.subjects.may_be_discrete:
        return "distributions.probabilities_or_density"
    if call.function == "pdf" and len(call.subjects.expressions) == 2:
        return "distributions.DensityAtPoint"
    return FUNCTIONS[call.function].answered_by


def truth_of(table: AnswerTable) -> Value | None:
    """The value of a table that has just one, and otherwise None."""
    return table.cells.get(())


def _folded(monoid: Monoid, wanted: _ValueKind | None, span: Span, *values: Value) -> Value:
    allowed = {wanted} if wanted else {_ValueKind.NUMBER, _ValueKind.TRUTH}
    if other := {_kind(value) for value in values} - allowed:
        raise QueryError(f"this needs {wanted or _ValueKind.NUMBER}, not {min(other)}", span)
    result: Value = monoid.of(values)
    return result


def _require_one_list_of_values(tables: Sequence[AnswerTable], span: Span) -> None:
    """Refuse to match the tables of quantities whose values differ, since rows go by variable."""
    variables = {variable for table in tables for variable in table.variables}
    if len({variable.name for variable in variables}) < len(variables):
        hint = "ask about one value, as in P(X + Y = 3)"
        raise QueryError("these tables do not have the same rows", span, hint)


def _sole_member(value: Value) -> Value:
    """The member of a set that has just one, such as most modes. Any other value is as it was."""
    if isinstance(value, Solution) and len(value.intervals) == 1:
        [interval] = value.intervals
        if interval.is_point and interval.low is not None:
            return interval.low
    return value


def _comparable(value: Value) -> object:
    """What `=` compares, of a value that is not a number."""
    if isinstance(value, Phrase):
        return str(value)
    if isinstance(value, Actions):
        return value.names
    return value


def _not_a_query(listing: ByState) -> QueryError:
    return QueryError("this is not a query", listing.span, "an event goes inside P(...)")


def _kind(value: Value) -> _ValueKind:
    if isinstance(value, bool):
        return _ValueKind.TRUTH
    if isinstance(value, int | Fraction | Symbolic):
        return _ValueKind.NUMBER
    if isinstance(value, Range):
        return _ValueKind.RANGE
    if isinstance(value, Solution):
        return _ValueKind.SET
    if isinstance(value, PiecewiseFormula):
        return _ValueKind.PIECES
    return _ValueKind.DECISION if isinstance(value, Actions) else _ValueKind.TEXT
