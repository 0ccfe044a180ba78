"""The operators of any expression, and arithmetic on numbers and parameters."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, partial, reduce

from exactbayes.base.errors import Error, ModelError, QueryError, Span, UnknownNameError
from exactbayes.base.text import counted, listed, nearest
from exactbayes.language.resolve.scope import Scope, state_range
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Name
from exactbayes.language.syntax.phrases import caption
from exactbayes.model.core.expressions import (
    Aggregate,
    Constant,
    Expression,
    FlatOperation,
    Operation,
    VariableValue,
    number,
    parameters_in,
    variables_in,
)
from exactbayes.model.core.functions import FUNCTIONS, INSTEAD, OTHER_NAMES, prefix_operator
from exactbayes.model.core.operators import ARITHMETIC, LOGIC, is_among
from exactbayes.model.core.queries import misuse
from exactbayes.model.network.conditionals import Cell
from exactbayes.model.network.folds import MONOIDS, Monoid, of_ranked
from exactbayes.model.network.parameters import DeferredNumber
from exactbayes.numbers.arithmetic import Number, label_value, short_text, whole_if_possible

_OPERATORS = {"sum": "+", "product": "*", "min": "min", "max": "max"}
_LONGEST_CHAIN = 30


class Arithmetic:
    """Resolves arithmetic on numbers and parameters. Subclasses allow more."""

    takes_roots = False

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def resolve(self, node: nodes.Expression) -> Expression:
        try:
            return self._resolve(node)
        except Error as error:
            raise error.at(node.span) from None

    def _resolve(self, node: nodes.Expression) -> Expression:
        match node:
            case nodes.Literal(value):
                return Constant(whole_if_possible(value), node.span)
            case nodes.Chain(operators, operands):
                return self._fold(operators, operands, node.span)
            case nodes.Group(items):
                self.check_commas(items)
                return self._fold(["and"] * (len(items) - 1), items, node.span)
            case nodes.Prefix(sign, operand):
                return self.apply(prefix_operator(sign), node.span, self.resolve(operand))
            case nodes.Comparison():
                return self.compare(node)
            case nodes.Call(Name(name)) if name in FUNCTIONS:
                argument_kind, arity = FUNCTIONS[name].argument_kind, FUNCTIONS[name].arity
                if arity is not None:
                    return self._function(name, arity, node)
                if argument_kind == "list":
                    return self._list(name, node)
                if argument_kind == "ranking":
                    hint = f"write one such as sum({node.span.text})"
                    raise QueryError(
                        f"`{name}` stands alone inside `sum`, `min` or the like", help=hint
                    )
            case nodes.Call(function):
                raise _unknown_function(function, self.scope)
        return self.leaf(node)

    def leaf(self, node: nodes.Expression) -> Expression:
        """Resolve a node that is no operator or arithmetic function, such as a name."""
        if isinstance(node, Name):
            return self.scope.parameter(node)
        raise _not_a_number(node.span)

    def event(self, node: nodes.Expression) -> Expression:
        """Resolve a node that must be true or false. In this class it can only compare numbers."""
        return require_event(_NumberConditions(self.scope).resolve(node))

    def operation(self, operator: str, span: Span, operands: Sequence[Expression]) -> Operation:
        """One step of a `FlatOperation`. The first operand is the result so far."""
        if operator not in ARITHMETIC and operator != "if":
            raise _not_a_number(span)
        return Operation(operator, tuple(operands[1:]), span)

    def _function(self, name: str, arity: int, call: nodes.Call) -> Expression:
        if call.given or len(call.arguments) != arity:
            raise misuse(name, f"`{name}` takes {counted(arity, 'argument')}", call.span)
        if name == "sqrt" and not self.takes_roots:
            raise QueryError(
                "`sqrt` stands only in a query, outside P(...) and E(...)",
                help="a table's numbers and a variable's values are fractions",
            )
        first, *others = call.arguments
        head = self.event(first) if name == "if" else self.resolve(first)
        return self.apply(name, call.span, head, *map(self.resolve, others))

    def _list(self, name: str, call: nodes.Call) -> Expression:
        monoid, items = MONOIDS[name], call.arguments
        of_events = name in ("count", "any", "all")
        match items:
            case (nodes.Call(Name("highest" | "lowest" as end)) as ranking,) if not of_events:
                monoid = of_ranked(monoid, _number_kept(ranking), end == "highest")
                items = ranking.arguments[1:]
        if call.given:
            raise misuse(
                name,
                f"`{name}` takes no bar; the condition goes in the P(...) or E(...) round it",
                call.span,
            )
        if of_events and any(isinstance(item, nodes.Literal) for item in items):
            raise misuse(name, f"`{name}` takes only events", call.span)
        if not items and name in ("min", "max"):
            raise misuse(name, f"`{name}` needs one item or more", call.span)
        if monoid is MONOIDS[name] and name in _OPERATORS and self.chains(name, len(items)):
            return self._fold([_OPERATORS[name]] * len(items), items, call.span)
        parts = tuple(self.event(item) if of_events else self.item(item, monoid) for item in items)
        return self.aggregate(
            Aggregate(monoid, parts, name in ("any", "all"), call.span, caption(call.span))
        )

    def chains(self, function: str, items: int) -> bool:
        """Whether a sum or the like is taken step by step, as the working can show it."""
        return 0 < items <= _LONGEST_CHAIN

    def item(self, node: nodes.Expression, monoid: Monoid) -> Expression:
        """Resolve one argument of an aggregate, such as `sum` or `max`."""
        return self.resolve(node)

    def aggregate(self, aggregate: Aggregate) -> Expression:
        """The aggregate, if one of its kind is allowed here."""
        if aggregate.is_event and type(self) is Arithmetic:
            raise _not_a_number(aggregate.span)
        return aggregate

    def apply(self, operator: str, span: Span, *operands: Expression) -> Expression:
        """The expression that applies `operator` to resolved operands."""
        return FlatOperation(operands[0], (self.operation(operator, span, operands),), span)

    def compare(self, comparison: nodes.Comparison) -> Expression:
        operator, left, right, span = comparison
        return self.apply(operator, span, self.resolve(left), self.resolve(right))

    def member(self, node: nodes.Member) -> Expression:
        """Resolve a membership test: `x in {1, 2, k}` is `x in {1, 2} or x = k`."""
        subject, states, span = node
        if not isinstance(states, nodes.StateList):
            return self.among(node)
        names = [state for state in states.states if self.is_compared(subject, state)]
        rest = tuple(state for state in states.states if state not in names)
        tests = [self.among(node._replace(states=states._replace(states=rest)))] if rest else []
        tests += [self.compare(nodes.Comparison("=", subject, name, span)) for name in names]
        return reduce(partial(self.apply, "or", span), tests)

    def is_compared(self, subject: nodes.Expression, state: Name) -> bool:
        """Whether an item of a list is a name to compare the subject with, and no state."""
        return label_value(state.text) is None

    def among(self, node: nodes.Member) -> Expression:
        """Resolve a membership test whose list or range holds only constants."""
        subject, states, span = node
        if isinstance(states, nodes.StateList):
            allowed = {label_value(state.text) for state in states.states}
        else:
            allowed = set(map(Fraction, state_range(states)))
        test = Constant(partial(is_among, allowed), span)
        return self.apply("of", span, test, self.resolve(subject))

    def check_commas(self, items: Sequence[nodes.Expression]) -> None:
        """Refuse the easy slips in a list whose commas mean `and`."""
        if len(items) < 2:
            return
        for item in items:
            if isinstance(item, nodes.Chain) and item.operators[0] == "or":
                raise QueryError(
                    "an `or` beside a comma can be read in two ways",
                    item.span,
                    "add brackets: (A, B) or (C, D), or else A, (B or C), D",
                )

    def _fold(
        self, operators: Sequence[str], operands: Sequence[nodes.Expression], span: Span
    ) -> Expression:
        first = so_far = self.resolve(operands[0])
        operations = []
        for place, (operator, operand) in enumerate(zip(operators, operands[1:]), 2):
            # The last step is the whole, with any function's name or brackets round it.
            step_span = span if place == len(operands) else operands[0].span.to(operand.span)
            operations.append(self.operation(operator, step_span, [so_far, self.resolve(operand)]))
            so_far = FlatOperation(first, (operations[-1],), step_span)
        return FlatOperation(first, tuple(operations), span) if operations else first


class _NumberConditions(Arithmetic):
    """Resolves the condition of an `if`, which may compare numbers and parameters."""

    def leaf(self, node: nodes.Expression) -> Expression:
        return self.member(node) if isinstance(node, nodes.Member) else super().leaf(node)

    def operation(self, operator: str, span: Span, operands: Sequence[Expression]) -> Operation:
        if operator in LOGIC:
            for operand in operands:
                require_event(operand)
        return Operation(operator, tuple(operands[1:]), span)


def _number_kept(ranking: nodes.Call) -> int:
    """The k of `highest(k, ...)` or `lowest(k, ...)`."""
    end, arguments = ranking.function.text, ranking.arguments
    if arguments and isinstance(arguments[0], nodes.Literal):
        kept = arguments[0].value
        if kept.denominator == 1 and 1 <= kept < len(arguments):
            return int(kept)
    raise misuse(end, f"`{end}` keeps a whole number of its items, from 1 to all", ranking.span)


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


def require_event(expression: Expression) -> Expression:
    if is_event(expression):
        return expression
    text, span = caption(expression.span), expression.span
    if not variables_in([expression]):
        hint = "write X=value; for one of several values, write X in {1, 2}"
        raise QueryError(f"{text} is a number, not an event", span, hint)
    if isinstance(expression, VariableValue):
        text = str(expression.variable)
        hint = f"write {text}={short_text(expression.values[0])}, say"
    else:
        hint = f"write {text} >= 1, say"
    if isinstance(expression, Aggregate):
        hint += f"; for its distribution, name it: `define X = {text}`"
    raise QueryError(f"{text} alone is not an event", span, hint)


def _unknown_function(name: Name, scope: Scope) -> Error:
    known = [
        spelling for spelling, function in FUNCTIONS.items() if function.argument_kind != "table"
    ]
    folded = name.text.casefold()
    if name.text in scope.families:
        hint = f"an index goes in square brackets, as in {scope.families[name.text][0]}"
    elif scope.knows(name.text) and folded not in ("p", "e"):
        hint = f"write `*` to multiply: {name.text} * (...)"
    elif folded in INSTEAD:
        hint = INSTEAD[folded]
    elif near := OTHER_NAMES.get(folded) or nearest(name.text, list(FUNCTIONS), 0.8):
        hint = f"did you mean {near}?"
        if near.casefold() != folded:
            hint += f" It is written {near}{FUNCTIONS[near].example}"
    else:
        hint = f"the functions are {listed(known, most=50)}"
    return UnknownNameError(f"there is no function called {name.text}", name.span, hint)


def _not_a_number(span: Span) -> Error:
    hint = "it may be arithmetic on numbers and parameters"
    return ModelError("a number is needed here", span, hint)


def cell(node: nodes.Expression, scope: Scope) -> Cell:
    """A table's number. One that mentions a parameter is kept until a query gives values."""
    span, text = node.span, node.span.text
    if (value := _plain_number(text)) is not None:
        return Cell(value, span, text)
    expression = Arithmetic(scope).resolve(node)
    names = parameters_in(expression)
    if names:
        return Cell(DeferredNumber(names, partial(number, expression)), span, text)
    return Cell(number(expression, {}), span, text)


def is_plain_number(node: nodes.Expression) -> bool:
    """Whether a node is a single number or fraction, which needs no resolving."""
    return _plain_number(node.span.text) is not None


@lru_cache(10_000)
def _plain_number(text: str) -> Number | None:
    """Most cells are a number or fraction, and many are alike."""
    value = label_value(text)
    return None if value is None else whole_if_possible(value)
