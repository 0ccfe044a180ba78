"""An event as a function of the quantities that its picture has on its axes."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from exactbayes.inference.integration.distribution import Stretch, stretches_of, summed
from exactbayes.model.core.expressions import (
    Aggregate,
    Expression,
    FlatOperation,
    NumericVariableValue,
    ParameterValue,
    QuotedExpression,
    VariableValue,
    form_of,
    is_event,
    number,
    parts_of,
    varies_continuously,
)
from exactbayes.model.core.operators import OPERATIONS
from exactbayes.numbers.arithmetic import Number, UndefinedError, Values, symbols_of
from exactbayes.numbers.piecewise.branching import joined_outcomes, outcomes
from exactbayes.numbers.piecewise.regions import EVERYWHERE, Region
from exactbayes.numbers.symbolic.closed import number_of
from exactbayes.numbers.symbolic.monomials import NoClosedFormError, VariableSymbol


class DrawnEvent:
    """The event that all of some expressions hold.

    Its `variables` are the random ones that it names. Its `quantities` are the random numbers that
    it compares, such as X + Y.
    """

    def __init__(self, expressions: Sequence[Expression], values: Values) -> None:
        self._expressions, self._values = expressions, values
        parts = (part for expression in expressions for part in parts_of(expression))
        self.variables = _distinct(filter(self._is_variable, parts))
        self.quantities = _distinct(q for each in expressions for q in self._compared(each))

    def _is_variable(self, part: Expression) -> bool:
        if isinstance(part, ParameterValue):
            return bool(symbols_of(self._values[part.name]))
        return isinstance(part, VariableValue | NumericVariableValue)

    def _compared(self, expression: Expression) -> Iterator[Expression]:
        if is_event(expression) and (operands := _operands(expression)):
            for operand in operands:
                yield from self._compared(operand)
        elif any(map(self._is_variable, parts_of(expression))):
            yield expression

    def is_about_one_number(self) -> bool:
        """Whether it only compares one quantity, which has no list of states, with constants."""
        first, *others = self.quantities
        return not others and not is_event(first) and varies_continuously(first, self._values)

    def value(
        self, expression: Expression, axes: Sequence[Expression], at: Sequence[Number]
    ) -> Any:
        """The value of an expression, where each of the `axes` has a value."""
        known = dict(zip(map(_key, axes), at))

        def value(part: Expression) -> Any:
            if _key(part) in known:
                return known[_key(part)]
            if not (operands := _operands(part)):
                return number(part, self._values)
            if isinstance(part, FlatOperation) and part.operations:
                return OPERATIONS[part.operations[-1].operator](*map(value, operands))
            if isinstance(part, Aggregate):
                return part.monoid.of(map(value, operands))
            return value(operands[0])

        return value(expression)

    def holds(self, axes: Sequence[Expression], at: Sequence[Number]) -> bool:
        try:
            return all(self.value(expression, axes, at) for expression in self._expressions)
        except UndefinedError:
            return False

    def regions(
        self, axes: Sequence[Expression], symbols: Sequence[VariableSymbol]
    ) -> list[Region]:
        """Where it holds, with a symbol for each of the `axes`."""
        at = list(map(number_of, symbols))
        every = outcomes(lambda: self.holds(axes, at), EVERYWHERE, True)
        regions = [region for region, holds in joined_outcomes(every) if holds]
        if any(region.symbols - set(symbols) for region in regions):
            raise NoClosedFormError(
                "the edges of this event cannot be drawn, since it rounds a variable",
                "write it with `<` and `>`, or compare just one quantity with a number",
            )
        return regions

    def intervals(self, axis: Expression) -> list[Stretch]:
        """The intervals of one quantity on which it holds."""
        symbol = VariableSymbol("x")
        return summed(stretches_of([(r, 1) for r in self.regions([axis], [symbol])], symbol))


def _operands(expression: Expression) -> Sequence[Expression]:
    """What the last step of an expression works on."""
    match expression:
        case QuotedExpression(inner) | FlatOperation(inner, ()):
            return [inner]
        case FlatOperation(first, (*earlier, last), span):
            head = FlatOperation(first, tuple(earlier), span) if earlier else first
            return [head, *last.operands]
        case Aggregate(items=items):
            return items
    return []


def _key(expression: Expression) -> Hashable:
    """A key that expressions share if they are the same, wherever they were written."""
    match expression:
        case NumericVariableValue(variable):
            return variable
        case VariableValue(variable, values):
            return variable, tuple(values)
        case QuotedExpression(inner):
            return _key(inner)
        case Aggregate(monoid, items):
            return monoid, *map(_key, items)
        case FlatOperation(first, operations):
            return _key(first), *((o.operator, *map(_key, o.operands)) for o in operations)
    return form_of(expression, ())


def _distinct(expressions: Iterable[Expression]) -> list[Expression]:
    return list({_key(expression): expression for expression in expressions}.values())
