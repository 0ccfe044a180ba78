"""From an expression's syntax to a core expression: operators and functions, in any context.

`model/core/contexts.py` says what each context allows. A subclass says what its names mean.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction

from exactbayes.base.errors import Error, QueryError, Span
from exactbayes.base.text import counted
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Name
from exactbayes.language.syntax.phrases import caption
from exactbayes.model.core.contexts import ALLOWED, ContextName
from exactbayes.model.core.expressions import (
    Aggregate,
    Constant,
    Expression,
    FlatOperation,
    Operation,
    VariableValue,
    is_event,
    variables_in,
)
from exactbayes.model.core.functions import FUNCTIONS, prefix_operator
from exactbayes.model.core.operators import ARITHMETIC, LOGIC
from exactbayes.model.core.queries import misuse
from exactbayes.model.network.folds import MONOIDS, Monoid, of_ranked
from exactbayes.numbers.arithmetic import INFINITY, short_text, whole_if_possible

_OPERATORS = {"sum": "+", "product": "*", "min": "min", "max": "max"}


class Translator(ABC):
    """Turns syntax into core expressions, and refuses what its context does not allow."""

    def __init__(self, context: ContextName) -> None:
        self.allowed = ALLOWED[context]

    @abstractmethod
    def leaf(self, node: nodes.Expression) -> Expression:
        """Resolve a node that is no operator or arithmetic function, such as a name."""

    @abstractmethod
    def member(self, node: nodes.Member) -> Expression:
        """Resolve a membership test."""

    @abstractmethod
    def event(self, node: nodes.Expression) -> Expression:
        """Resolve a node that must be true or false."""

    @abstractmethod
    def check_commas(self, items: Sequence[nodes.Expression]) -> None:
        """Refuse the easy slips in a list whose commas mean `and`."""

    @abstractmethod
    def chains(self, function: str, items: int) -> bool:
        """Whether a sum or the like is taken step by step, as the working can show it."""

    @abstractmethod
    def refusal(self, span: Span) -> Error:
        """The error for something that the context does not allow."""

    @abstractmethod
    def unknown_function(self, call: nodes.Call) -> Error:
        """The error for a call of a function that the language lacks."""

    def resolve(self, node: nodes.Expression) -> Expression:
        try:
            return self._resolve(node)
        except Error as error:
            raise error.at(node.span) from None

    def _resolve(self, node: nodes.Expression) -> Expression:
        match node:
            case Name():
                pass
            case nodes.Literal(Fraction() as value):
                return Constant(whole_if_possible(value), node.span)
            case nodes.Literal():  # Only `first` makes another: its `oo`.
                return Constant(INFINITY, node.span)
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
            case nodes.Call():
                raise self.unknown_function(node)
            case nodes.Member() if "membership" in self.allowed:
                return self.member(node)
        return self.leaf(node)

    def _operation(self, operator: str, span: Span, operands: Sequence[Expression]) -> Operation:
        """One step of a `FlatOperation`. The first operand is the result so far."""
        allowed = self.allowed
        if "conditions" not in allowed and operator not in ARITHMETIC and operator != "if":
            raise self.refusal(span)
        if operator in LOGIC and "unchecked logic" not in allowed:
            for operand in operands:
                require_event(operand)
        # A step on variables may become a variable itself, which needs a name.
        name = caption(span) if "variables" in allowed else ""
        return Operation(operator, tuple(operands[1:]), span, name)

    def _function(self, name: str, arity: int, call: nodes.Call) -> Expression:
        if call.given or len(call.arguments) != arity:
            raise misuse(name, f"`{name}` takes {counted(arity, 'argument')}", call.span)
        first, *others = call.arguments
        head = self.event(first) if name == "if" else self.resolve(first)
        return self.apply(name, call.span, head, *map(self.resolve, others))

    def _list(self, name: str, call: nodes.Call) -> Expression:
        monoid, items = MONOIDS[name], call.arguments
        of_events = name in ("count", "any", "all")
        if of_events and "counts" not in self.allowed:
            raise self.refusal(call.span)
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
        is_condition = name in ("any", "all")
        if is_condition and "conditions" not in self.allowed:
            raise self.refusal(call.span)
        return Aggregate(monoid, parts, is_condition, call.span, caption(call.span))

    def item(self, node: nodes.Expression, monoid: Monoid) -> Expression:
        """Resolve one argument of an aggregate, such as `sum` or `max`."""
        return self.resolve(node)

    def apply(self, operator: str, span: Span, *operands: Expression) -> Expression:
        """The expression that applies `operator` to resolved operands."""
        return FlatOperation(operands[0], (self._operation(operator, span, operands),), span)

    def compare(self, comparison: nodes.Comparison) -> Expression:
        operator, left, right, span = comparison
        return self.apply(operator, span, self.resolve(left), self.resolve(right))

    def _fold(
        self, operators: Sequence[str], operands: Sequence[nodes.Expression], span: Span
    ) -> Expression:
        first = so_far = self.resolve(operands[0])
        operations = []
        for place, (operator, operand) in enumerate(zip(operators, operands[1:]), 2):
            # The last step is the whole, with any function's name or brackets round it.
            step_span = span if place == len(operands) else operands[0].span.to(operand.span)
            operations.append(self._operation(operator, step_span, [so_far, self.resolve(operand)]))
            so_far = FlatOperation(first, (operations[-1],), step_span)
        return FlatOperation(first, tuple(operations), span) if operations else first


def _number_kept(ranking: nodes.Call) -> int:
    """The k of `highest(k, ...)` or `lowest(k, ...)`."""
    end, arguments = ranking.function.text, ranking.arguments
    if arguments and isinstance(arguments[0], nodes.Literal):
        kept = arguments[0].value
        if kept.denominator == 1 and 1 <= kept < len(arguments):
            return int(kept)
    raise misuse(end, f"`{end}` keeps a whole number of its items, from 1 to all", ranking.span)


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
