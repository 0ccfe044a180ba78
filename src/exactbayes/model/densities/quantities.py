"""Functions of real variables and endless counts, built as chains of small factors.

A value may then be a closed form in symbols. Wherever an operator compares such values, a finite
link takes its outcome, with the regions as weights. So logic and counting stay finite. A long sum
or a running maximum goes through links that are symbols, so that each factor holds just a few.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any

from exactbayes.base.errors import Error
from exactbayes.model.core.expressions import (
    Aggregate,
    Expression,
    FlatOperation,
    NumericVariableValue,
    Operation,
    parts_of,
    variables_in,
)
from exactbayes.model.core.quantities import Quantities
from exactbayes.model.core.tabulated import Quantity, cases_of, union_of
from exactbayes.model.densities.symbols import ExtremeSymbol, held_at, indicator
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.folds import DISTINCT, MONOIDS
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import Infinity, Number, UndefinedError, symbols_of
from exactbayes.numbers.piecewise.branching import Outcome, joined_outcomes, outcomes
from exactbayes.numbers.piecewise.piecewise import piecewise
from exactbayes.numbers.piecewise.regions import EVERYWHERE, Region, Tie, WindowWidth
from exactbayes.numbers.piecewise.slabs import Edge, has_reals, is_whole
from exactbayes.numbers.symbolic.closed import added, number_of, quotient, terms_of
from exactbayes.numbers.symbolic.monomials import VariableSymbol
from exactbayes.numbers.terms import Undefined

# These compare nothing, and a mean is taken through them term by term.
_POLYNOMIAL_OPERATORS = ("+", "-", "*", "/", "^", "negative", "if")
_MOST_SUMMED_AT_ONCE = 2
# A maximum of no more values than this is one of them, on each of a few regions.
_MOST_COMPARED_IN_TURN = 3
_SIDES = {MONOIDS["max"]: 1, MONOIDS["min"]: -1}


class ContinuousQuantities(Quantities):
    """A builder of quantities whose values may have symbols."""

    # Whether its comparisons are a density's or a measurement's, whose edges are soft.
    _is_soft = False
    # Two extremes that are each one symbol make more pieces than two running ones do.
    _has_lone_extreme = True

    def measurement(
        self, difference: Expression, name: str, sides: tuple[int, ...] = (-1, 1)
    ) -> Factor:
        """The weight of measuring an expression as 0, in a window on these `sides` of that."""
        self._is_soft = True
        scope, values, *_ = self._with_short_sums(self.quantity(difference))
        window = WindowWidth(name)
        regions = {key: EVERYWHERE.tied(Tie(0 + v, window, sides)) for key, v in values.items()}
        return Factor(scope, {key: indicator(region) for key, region in regions.items() if region})

    def define(self, symbol: VariableSymbol, expression: Expression) -> None:
        """Add the factors that make a variable equal to an expression."""
        scope, values, *_ = self._with_short_sums(self.quantity(expression))
        weights = {key: indicator(held_at(symbol, 0 + value)) for key, value in values.items()}
        self.chain.append(Factor(scope, weights))

    def quantity(self, expression: Expression) -> Quantity:
        parts = parts_of(expression)
        extremes = [p for p in parts if isinstance(p, Aggregate) and p.monoid in _SIDES]
        self._has_lone_extreme = len(extremes) < 2
        return super().quantity(expression)

    def _evaluate(self, expression: Expression) -> Quantity:
        return super()._evaluate(_term_by_term(expression))

    def _item(self, item: Expression) -> Quantity:
        return self._of_one_variable(self._evaluate(item))

    def _apply(self, operation: Operation, operands: Sequence[Quantity]) -> Quantity:
        if operation.operator not in _POLYNOMIAL_OPERATORS:
            operands = list(map(self._with_short_sums, operands))
        return super()._apply(operation, operands)

    def _tabulated(
        self, function: Callable[..., Any], operands: Sequence[Quantity], operation: Operation
    ) -> Quantity:
        if not any(map(_varies, operands)):
            return super()._tabulated(function, operands, operation)
        scope = union_of(operands)
        failure: list[Undefined] = []

        def settled(outcome: Outcome[Any]) -> Outcome[Any]:
            if not isinstance(outcome.result, Error):
                return outcome
            failure.extend(
                [] if failure else [self._undefined(outcome.result, operation, operands)]
            )
            return Outcome(outcome.region, failure[0])

        found: dict[Key, list[Outcome[Any]]] = {}
        for key, case in zip(keys(scope), cases_of(operands, scope)):
            every = outcomes(partial(function, *case), EVERYWHERE, self._is_soft, (UndefinedError,))
            found[key] = joined_outcomes(list(map(settled, every)))
        span, caption = operation.span, operation.caption
        if all(outcome.region == EVERYWHERE for each in found.values() for outcome in each):
            return Quantity(
                scope, {key: each[0].result for key, each in found.items()}, span, caption
            )
        results = list(dict.fromkeys(outcome.result for each in found.values() for outcome in each))
        if set(results) <= {True, False} and type(results[0]) is bool:
            results, states = [True, False], ["true", "false"]
        else:
            states = list(map(str, range(len(results))))
        link = Variable(caption, states, "link", span)
        places = {result: place for place, result in enumerate(results)}
        regions: dict[Key, list[Region]] = {}
        for key, each in found.items():
            for region, result in each:
                regions.setdefault((*key, places[result]), []).append(region)
        weights = {key: piecewise((region, 1) for region in each) for key, each in regions.items()}
        self.chain.append(Factor((*scope, link), weights))
        return Quantity((link,), {(i,): result for i, result in enumerate(results)}, span, caption)

    def _folded(self, aggregate: Aggregate, parts: Sequence[Quantity]) -> Quantity:
        if not any(map(_varies, parts)):
            return super()._folded(aggregate, parts)
        monoid, _, _, span, caption = aggregate
        step = Operation("of", (), span, caption)
        if monoid == DISTINCT:
            return self._tabulated(lambda *values: monoid.of(values), parts, step)
        reals = [part.values[()] for part in parts if not part.scope and has_reals(part.values[()])]
        is_long = len(reals) == len(parts) > _MOST_COMPARED_IN_TURN
        if monoid in _SIDES and is_long and self._has_lone_extreme and not self._is_soft:
            return self._extreme(aggregate, reals)
        total = Quantity((), {(): monoid.zero}, span, caption)
        for part in parts:
            operands = [self._without_scope(total), part]
            total = self._tabulated(lambda a, b: monoid.add(a, monoid.lift(b)), operands, step)
        return self._tabulated(monoid.finish, [total], step)

    def _extreme(self, aggregate: Aggregate, values: Sequence[Number]) -> Quantity:
        """A maximum or a minimum as a new symbol, with which alone each value is compared.

        Each link tells whether a value so far has reached it.
        """
        monoid, _, _, span, caption = aggregate
        symbol = ExtremeSymbol(caption)
        before: tuple[Variable, ...] = ()
        for place, value in enumerate(values, 1):
            gap = _SIDES[monoid] * (number_of(symbol) - value)
            steps = {
                (0, 0): EVERYWHERE.where((gap, Edge.OPEN)),
                (0, 1): held_at(symbol, value),
                (1, 1): EVERYWHERE.where((gap, Edge.CLOSED)),
            }
            after = (Variable(caption, ["0", "1"], "link", span),) if place < len(values) else ()
            weights = {
                (*[was] * len(before), *[now] * len(after)): indicator(region)
                for (was, now), region in steps.items()
                if (before or not was) and (after or now)
            }
            self.chain.append(Factor((*before, *after), weights))
            before = after
        return Quantity((), {(): number_of(symbol)}, span, caption)

    def _of_one_variable(self, quantity: Quantity) -> Quantity:
        if len(quantity.scope) > 1 and _varies(quantity) and _is_finite(quantity):
            return self._without_scope(quantity)
        return super()._of_one_variable(quantity)

    def _without_scope(self, quantity: Quantity) -> Quantity:
        """The same quantity as a new symbol, or as a tuple of them if its values are tuples."""
        if not quantity.scope or not _is_finite(quantity):
            return quantity
        are_tuples = isinstance(next(iter(quantity.values.values())), tuple)
        rows = {key: v if are_tuples else (v,) for key, v in quantity.values.items()}
        symbols = [
            VariableSymbol(quantity.caption, all(map(is_whole, column)))
            for column in zip(*rows.values())
        ]
        weights = {}
        for key, row in rows.items():
            region: Region | None = EVERYWHERE
            for symbol, value in zip(symbols, row):
                region = region and held_at(symbol, value, region)
            weights[key] = indicator(region)
        self.chain.append(Factor(quantity.scope, weights))
        numbers = tuple(map(number_of, symbols))
        return quantity._replace(scope=(), values={(): numbers if are_tuples else numbers[0]})

    def _with_short_sums(self, quantity: Quantity) -> Quantity:
        """The same quantity, with each long sum as the last link of a chain of partial sums."""
        if all(
            len(symbols_of(value)) <= _MOST_SUMMED_AT_ONCE for value in quantity.values.values()
        ):
            return quantity
        distinct = dict.fromkeys(quantity.values.values())
        short = {value: self._chained(value, quantity.caption) for value in distinct}
        return quantity._replace(values={key: short[v] for key, v in quantity.values.items()})

    def _chained(self, value: Any, caption: str) -> Any:
        if len(symbols_of(value)) <= _MOST_SUMMED_AT_ONCE:
            return value
        constant, (total, *terms) = _separate_terms(value)
        if len(terms) < _MOST_SUMMED_AT_ONCE:
            return value
        for term in terms:
            symbol = VariableSymbol(caption, is_whole(total + term))
            self.chain.append(Factor((), {(): indicator(held_at(symbol, total + term))}))
            total = number_of(symbol)
        return total + constant


def _term_by_term(expression: Expression) -> Expression:
    """A comparison of a maximum or a minimum with a constant, as one for each term.

    So the terms are integrated one by one, and never compared with each other.
    """
    match expression:
        case FlatOperation(
            Aggregate(monoid, items) as fold,
            [Operation("<" | "<=" | ">" | ">=" as sign, [bound]) as comparison, *rest],
            span,
        ) if monoid in _SIDES and not variables_in([bound]):
            parts = (part for item in items for part in parts_of(item))
            if any(isinstance(part, NumericVariableValue) for part in parts):
                needs_all = (monoid == MONOIDS["max"]) == sign.startswith("<")
                events = tuple(FlatOperation(item, (comparison,), span) for item in items)
                joined = MONOIDS["all" if needs_all else "any"]
                event = Aggregate(joined, events, True, span, fold.caption)
                return FlatOperation(event, tuple(rest), span) if rest else event
    return expression


def _members(quantity: Quantity) -> Iterable[Any]:
    values: Iterable[Any] = quantity.values.values()
    return chain.from_iterable(value if type(value) is tuple else [value] for value in values)


def _varies(quantity: Quantity) -> bool:
    return any(map(symbols_of, _members(quantity)))


def _is_finite(quantity: Quantity) -> bool:
    """Whether every value is one that a symbol can stand for."""
    return not any(isinstance(value, Undefined | Infinity) for value in _members(quantity))


def _separate_terms(value: Number) -> tuple[Number, list[Number]]:
    """A sum's constant, and its other terms in groups that share no symbol, the oldest first."""
    groups: dict[frozenset[VariableSymbol], list[Number]] = {frozenset(): []}
    for monomial, coefficient in terms_of(value).items():
        terms = [quotient({monomial: coefficient})]
        symbols = symbols_of(terms[0])
        for other in [other for other in groups if other & symbols or other == symbols]:
            symbols, terms = symbols | other, terms + groups.pop(other)
        groups[symbols] = terms
    constant = added(groups.pop(frozenset()))
    oldest_first = sorted(groups, key=lambda symbols: min(symbol.serial for symbol in symbols))
    return constant, [added(groups[symbols]) for symbols in oldest_first]
