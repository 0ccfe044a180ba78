"""Arithmetic on numbers and parameters, as in a table's cell."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, partial, reduce

from exactbayes.base.errors import Error, ModelError, QueryError, Span, UnknownNameError
from exactbayes.base.text import listed, nearest
from exactbayes.language.expand.translation import Translator, require_event
from exactbayes.language.resolve.scope import Scope, state_range
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Name
from exactbayes.model.core.contexts import ContextName
from exactbayes.model.core.expressions import Constant, Expression, number, parameters_in
from exactbayes.model.core.functions import FUNCTIONS, INSTEAD, OTHER_NAMES
from exactbayes.model.core.operators import is_among, pi
from exactbayes.model.network.conditionals import Cell
from exactbayes.model.network.parameters import DeferredNumber
from exactbayes.numbers.arithmetic import Number, label_value, whole_if_possible

_LONGEST_CHAIN = 30


class Arithmetic(Translator):
    """Resolves expressions whose names are the parameters of a scope."""

    def __init__(self, scope: Scope, context: ContextName = "number") -> None:
        super().__init__(context)
        self.scope = scope

    def resolve(self, node: nodes.Expression) -> Expression:
        return Constant(pi(), node.span) if self.scope.is_pi(node) else super().resolve(node)

    def leaf(self, node: nodes.Expression) -> Expression:
        if isinstance(node, Name):
            return self.scope.parameter(node)
        raise self.refusal(node.span)

    def event(self, node: nodes.Expression) -> Expression:
        if "conditions" not in self.allowed:
            return Arithmetic(self.scope, "test").event(node)
        expression = self.resolve(node)
        return expression if "unchecked logic" in self.allowed else require_event(expression)

    def chains(self, function: str, items: int) -> bool:
        return 0 < items <= _LONGEST_CHAIN

    def refusal(self, span: Span) -> Error:
        hint = "it may be arithmetic on numbers and parameters"
        return ModelError("a number is needed here", span, hint)

    def unknown_function(self, call: nodes.Call) -> Error:
        return _unknown_function(call.function, self.scope)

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
        if len(items) < 2:
            return
        for item in items:
            if is_bare_or(item):
                raise QueryError(
                    "an `or` beside a comma can be read in two ways",
                    item.span,
                    "add brackets: (A, B) or (C, D), or else A, (B or C), D",
                )


def is_bare_or(item: nodes.Expression) -> bool:
    """Whether an item of a list is an `or` with no brackets round it."""
    return isinstance(item, nodes.Chain) and item.operators[0] == "or"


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
        if folded in ("mean", "average", "avg") and scope.families:
            family, members = next(iter(scope.families.items()))
            hint += f"; a sample's mean is sum({family})/{len(members)}"
    else:
        hint = f"the functions are {listed(known, most=50)}"
    return UnknownNameError(f"there is no function called {name.text}", name.span, hint)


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
