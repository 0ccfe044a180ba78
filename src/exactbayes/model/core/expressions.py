"""Resolved expressions, and the one walk that applies them to numbers, tables or quantities."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar, Union, cast

from exactbayes.base.errors import Error, QueryError, Span
from exactbayes.model.core.operators import ARITHMETIC, OPERATIONS, SETTLING_VALUES
from exactbayes.model.network.folds import Monoid
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Number, Values, symbols_of
from exactbayes.numbers.terms import Identifier, Phrase, phrase

if TYPE_CHECKING:
    from exactbayes.model.core.queries import ByState, QueryCall

T = TypeVar("T")


class Constant(NamedTuple):
    """A literal value in an expression."""

    value: Any
    span: Span


class ParameterValue(NamedTuple):
    """A reference to a parameter, by name."""

    name: str
    span: Span


class VariableValue(NamedTuple):
    """A number, a label or a truth value for each state of one variable."""

    variable: Variable
    values: Sequence[Any]
    span: Span
    caption: str


class NumericVariableValue(NamedTuple):
    """The value of a variable that has too many to list: a real one, or an endless count.

    `value` is its symbol, as a number.
    """

    variable: Variable
    value: Number
    span: Span


class Aggregate(NamedTuple):
    """A sum, a count, a maximum or the like, of any number of items."""

    monoid: Monoid
    items: "tuple[Expression, ...]"
    is_event: bool
    span: Span
    caption: str


class Operation(NamedTuple):
    """One step of a `FlatOperation`: an operator on the result so far and further `operands`.

    `caption` names its result.
    """

    operator: str
    operands: "tuple[Expression, ...]"
    span: Span
    caption: str = ""


class FlatOperation(NamedTuple):
    """A chain of operations applied from the left, flat so that long sums need no recursion."""

    first: "Expression"
    operations: tuple[Operation, ...]
    span: Span


class QuotedExpression(NamedTuple):
    """An expression together with its wording, for the working to quote."""

    expression: "Expression"
    term: Phrase
    span: Span


class InnerQuery(NamedTuple):
    """A query that stands as a quantity inside another: a function of its bare conditions.

    The `arguments` give each one's value, or the position of its state. The `function` of those
    is known once the `call` has been answered.
    """

    call: "QueryCall"
    arguments: tuple[VariableValue | NumericVariableValue, ...]
    span: Span
    caption: str
    function: Callable[..., Number] | None = None

    @property
    def applied(self) -> FlatOperation:
        """The function of the arguments, as an operation."""
        if self.function is None:
            hint = f"ask {self.caption} first, and write its value here"
            raise QueryError("one query cannot stand inside another here", self.span, hint)
        operation = Operation("of", self.arguments, self.span, self.caption)
        return FlatOperation(Constant(self.function, self.span), (operation,), self.span)


Expression: TypeAlias = Union[
    Constant,
    ParameterValue,
    VariableValue,
    NumericVariableValue,
    Aggregate,
    FlatOperation,
    QuotedExpression,
    InnerQuery,
    "QueryCall",
    "ByState",
]


def evaluate(
    expression: Expression,
    leaf: Callable[[Any], T],
    apply: Callable[[Operation, Sequence[T]], T],
    truth: Callable[[T], object] = lambda _: None,
    settling: Mapping[str, bool] = {},
) -> T:
    """The value of an expression, in whichever type `leaf` and `apply` compute.

    `leaf` gives the value of anything but a `FlatOperation`, and `apply` that of one of its
    operations. Where `truth` says that the condition of an `if` is simply true or false, only one
    branch is evaluated. An operator in `settling` short-circuits if its left side has the value
    given there.
    """
    if isinstance(expression, InnerQuery):
        expression = expression.applied
    try:
        if not isinstance(expression, FlatOperation):
            return leaf(expression)
        result = evaluate(expression.first, leaf, apply, truth, settling)
        for operation in expression.operations:
            if operation.operator == "if" and isinstance(holds := truth(result), bool):
                branch = operation.operands[0] if holds else operation.operands[1]
                result = evaluate(branch, leaf, apply, truth, settling)
            elif truth(result) is not settling.get(operation.operator, NotImplemented):
                others = [
                    evaluate(operand, leaf, apply, truth, settling)
                    for operand in operation.operands
                ]
                result = apply(operation, [result, *others])
        return result
    except Error as error:
        raise error.at(expression.span) from None


def number(
    expression: Expression, values: Values, case: Mapping[Variable, int] | None = None
) -> Number:
    """The value of some arithmetic, with any variables in the states of `case`."""

    def leaf(part: Any) -> Any:
        if isinstance(part, Aggregate):
            return part.monoid.of(number(item, values, case) for item in part.items)
        if isinstance(part, VariableValue) and case:
            return part.values[case[part.variable]]
        if isinstance(part, NumericVariableValue):
            return cast(Mapping[object, Number], values).get(part.variable, part.value)
        return values[part.name] if isinstance(part, ParameterValue) else part.value

    result: Number = evaluate(
        expression,
        leaf,
        lambda operation, operands: OPERATIONS[operation.operator](*operands),
        lambda value: value,
        SETTLING_VALUES,
    )
    return result


def is_event(expression: Expression) -> bool:
    """Whether an expression is true or false, and not a number."""
    match expression:
        case FlatOperation(operations=(*_, Operation("if", branches))):
            return all(map(is_event, branches))
        case FlatOperation(operations=(*_, last)):
            return last.operator not in ARITHMETIC
        case VariableValue(values=values):
            return isinstance(values[0], bool)
    return isinstance(expression, Aggregate) and expression.is_event


def parts_of(expression: Expression) -> Iterator[Expression]:
    """An expression and all that is within it, but for the arguments of queries."""
    pending = [expression]
    while pending:
        yield (part := pending.pop())
        if type(part) is FlatOperation:
            for operation in reversed(part.operations):
                pending += reversed(operation.operands)
            pending.append(part.first)
        elif type(part) is QuotedExpression:
            pending.append(part.expression)
        elif type(part) is Aggregate:
            pending += reversed(part.items)
        elif type(part) is InnerQuery:
            pending += reversed(part.arguments)


def variables_in(expressions: Iterable[Expression]) -> list[Variable]:
    """The variables that some expressions mention, once each and in order of appearance."""
    parts = (part for expression in expressions for part in parts_of(expression))
    return list(
        dict.fromkeys(
            p.variable for p in parts if isinstance(p, VariableValue | NumericVariableValue)
        )
    )


def form_of(expression: Expression, variables: Sequence[Variable]) -> Hashable:
    """A key shared by expressions that are the same but for which `variables` they use.

    Each variable is replaced by its position in `variables`.
    """
    match expression:
        case VariableValue(variable, values):
            # True equals 1, so the values alone do not tell an event from a number.
            return variables.index(variable), is_event(expression), tuple(values)
        case Constant(value):
            return "constant", value
        case ParameterValue(name):
            return name
        case Aggregate(monoid, items):
            return monoid, expression.is_event, *(form_of(item, variables) for item in items)
        case FlatOperation(first, operations):
            steps = [
                (step.operator, *(form_of(operand, variables) for operand in step.operands))
                for step in operations
            ]
            return "chain", form_of(first, variables), *steps
    return object()


def parameters_in(expression: Expression) -> frozenset[str]:
    return frozenset(part.name for part in parts_of(expression) if isinstance(part, ParameterValue))


def varies_continuously(expression: Expression, values: Values) -> bool:
    """Whether an expression holds a numeric variable, or a parameter whose value is one."""
    return any(
        isinstance(part, NumericVariableValue)
        or (isinstance(part, ParameterValue) and symbols_of(values[part.name]))
        for part in parts_of(expression)
    )


def plain_variable(expression: Expression) -> Variable | None:
    """The variable, if the expression is just that variable's value."""
    if isinstance(expression, VariableValue):
        is_plain = (
            not isinstance(expression.values[0], bool)
            and tuple(expression.values) == expression.variable.labels
        )
        return expression.variable if is_plain else None
    return expression.variable if isinstance(expression, NumericVariableValue) else None


def as_written(expression: Expression) -> QuotedExpression:
    """An expression with a short name attached, for the working to quote."""
    if variable := plain_variable(expression):
        return QuotedExpression(expression, phrase(variable.term), expression.span)
    if (
        isinstance(expression, VariableValue)
        and list(expression.values).count(True) == 1
        and isinstance(expression.values[0], bool)
    ):
        event = expression.variable.fixed(list(expression.values).index(True))
        return QuotedExpression(expression, phrase(event), expression.span)
    last = expression.operations[-1] if isinstance(expression, FlatOperation) else expression
    caption = getattr(last, "caption", "") or getattr(last, "name", "…")
    # With two parts, it gets brackets where it is a factor.
    return QuotedExpression(expression, Phrase((Identifier(caption), ""), caption), expression.span)
