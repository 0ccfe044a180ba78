"""What is to be integrated or summed, piece by piece, and the limits of each piece."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice, permutations
from typing import NamedTuple, TypeAlias

from exactbayes.base.errors import Error
from exactbayes.explain.continuous.drafts import UnsuitedError, require
from exactbayes.explain.continuous.laws import times
from exactbayes.explain.continuous.scenario import (
    Fixing,
    Scenario,
    branches,
    is_measurement,
    line_of,
    root_of,
    unbranched,
)
from exactbayes.inference.conditions import Condition
from exactbayes.inference.integration.bounding import ranges_of
from exactbayes.inference.integration.isolating import Limits
from exactbayes.inference.integration.substitution import parts_at
from exactbayes.model.core.queries import Measurement
from exactbayes.model.densities.laws import JOINT_NORMAL, Law
from exactbayes.model.densities.symbols import symbol_of, value_of
from exactbayes.model.densities.tables import DensityTable, JointMember
from exactbayes.model.network.conditionals import Tabular
from exactbayes.model.network.variable import Variable, combinations, keys
from exactbayes.numbers.arithmetic import Number, divide, product, sign, symbols_of, total
from exactbayes.numbers.piecewise.piecewise import parts_in
from exactbayes.numbers.piecewise.regions import EVERYWHERE, Region
from exactbayes.numbers.symbolic.closed import ClosedForm, substituted
from exactbayes.numbers.symbolic.monomials import NoClosedFormError, VariableSymbol
from exactbayes.numbers.terms import CompoundTerm, Term, compound

MOST_PIECES = 6
_MOST_VARIABLES = 3
_MOST_CASES = 64
_MOST_ADDED = 4

# Gives a number in each case, which may compare variables.
Function: TypeAlias = Callable[[Scenario], Number]


class Weight(NamedTuple):
    """One factor of an integrand, as it is shown and as a number."""

    term: Term
    number: Number


class WeightedRegion(NamedTuple):
    """An integrand on one region."""

    region: Region
    weight: Weight


class IteratedIntegral(NamedTuple):
    """An integrand, with the limits of each variable from the innermost out.

    `regions` holds, for each variable, the region of the outer ones on which it has those limits.
    """

    weight: Weight
    symbols: tuple[VariableSymbol, ...]
    limits: tuple[Limits, ...]
    regions: tuple[Region, ...]


class JointWeight:
    """The joint density of some `events` and the variables that they rest on, times a function.

    A measured variable is not integrated: its value is put in. `symbols` are those that are left.
    """

    def __init__(
        self, scenario: Scenario, events: Sequence[Condition], others: Sequence[Variable] = ()
    ) -> None:
        self._variables = scenario.random([*scenario.mentioned(events), *others])
        self._supposed = scenario
        self._events: list[Condition] = []
        self._stretch: Number = 1
        for event in events:
            fixing = scenario.fixed_by(event)
            if isinstance(event.clause, Measurement):
                fixing = self._solved(scenario, event.clause)
            if fixing and not scenario.is_fixed(fixing.variable):
                scenario = scenario.fixing([fixing])
            else:
                require(not is_measurement(event))
                self._events.append(event)
        self._scenario = scenario
        free = [variable for variable in self._variables if not scenario.is_fixed(variable)]
        self._finite = [variable for variable in free if not variable.is_numeric]
        self.symbols = [symbol_of(variable) for variable in free if variable.is_numeric]
        require(len(self.symbols) <= _MOST_VARIABLES and combinations(self._finite) <= _MOST_CASES)

    def _solved(self, scenario: Scenario, measurement: Measurement) -> Fixing:
        """A measurement, solved for the last real variable in it."""
        difference = unbranched(lambda: scenario.value(measurement.difference))
        reals = [v for v in self._variables if v.is_real and v.symbol in symbols_of(difference)]
        require(reals)
        _, slope = line_of(difference, reals[-1].symbol)
        self._stretch *= sign(slope) * slope
        return Fixing(reals[-1], root_of(difference, reals[-1].symbol))

    def pieces(
        self, function: Function = lambda _: 1, truth: bool | None = True
    ) -> list[WeightedRegion]:
        """The integrand where the events hold, or where they fail, or with None everywhere."""
        require(truth or self._scenario == self._supposed)
        added: dict[tuple[Region, tuple[Weight, ...]], list[list[Weight]]] = {}
        for key in keys(self._finite):
            scenario = self._scenario.fixing(map(Fixing, self._finite, key))

            def value(scenario: Scenario = scenario) -> Number:
                is_kept = truth is None or scenario.holds(self._events) is truth
                return 0 + function(scenario) if is_kept else 0

            for region, result in branches(value):
                for where, weights in self._weighted(scenario, region) if result != 0 else ():
                    if isinstance(result, Error):
                        raise UnsuitedError
                    pairs = list(zip(self._variables, weights))
                    densities = tuple(weight for v, weight in pairs if v.is_numeric)
                    entries = [weight for v, weight in pairs if not v.is_numeric]
                    added.setdefault((where, densities), []).append(
                        [Weight(result, result), *entries]
                    )
        stretch = Weight(divide(1, self._stretch), divide(1, self._stretch))
        pieces = [
            WeightedRegion(
                region, _product([_sum(list(map(_product, cases))), *densities, stretch])
            )
            for (region, densities), cases in added.items()
        ]
        for region, weight in pieces:
            require(not region.ties and set(self.symbols) >= region.symbols)
            require(set(self.symbols) >= symbols_of(weight.number))
        return pieces

    def _weighted(self, scenario: Scenario, region: Region) -> list[tuple[Region, list[Weight]]]:
        """The parts of a region on which each variable's table is one formula, with those."""
        found: list[tuple[Region, list[Weight]]] = [(region, [])]
        for variable in self._variables:
            found = [
                (met, [*weights, weight])
                for part, weight in self._pieces_of(scenario, variable)
                for where, weights in found
                if (met := where.meet(part))
            ]
            require(len(found) <= _MOST_CASES)
        return found

    def _pieces_of(self, scenario: Scenario, variable: Variable) -> list[WeightedRegion]:
        """A variable's density, or its probability, in a case that fixes its finite parents."""
        table, term = scenario.table(variable), None
        if isinstance(table, JointMember):
            require(not self._supposed.is_fixed(table.first))
            return [WeightedRegion(EVERYWHERE, Weight(1, 1))]
        if isinstance(table, DensityTable):
            if law := scenario.posteriors.get(variable):
                number = Law(*law).weight([symbol_of(variable)], {})
            else:
                number = table.weight(scenario.row(table))
                unmeasured = self._supposed.fixing(map(Fixing._make, scenario.case.items()))
                is_joint = table.law(scenario.row(table)).name == JOINT_NORMAL
                law = None if is_joint else unmeasured.law(variable)
            term = (
                law.formula(scenario.known.get(variable.symbol, value_of(variable)))
                if law
                else None
            )
        elif isinstance(table, Tabular) and (cells := table.row(row := scenario.row(table))):
            number = cells[scenario.case[variable]]
            if len(parts_in(number)) == 1 and table.distribution(row):
                term = next(iter(table.worked(row, scenario.case[variable])), None)
        else:
            raise UnsuitedError
        parts = parts_in(number)
        for symbol, value in scenario.known.items():
            parts = [moved for part in parts for moved in parts_at(part, symbol, value)]
        shown = (
            None if term is None else with_values(term, lambda n: substituted(n, scenario.known))
        )
        return [
            WeightedRegion(region, Weight(height if shown is None else shown, height))
            for region, height in parts
        ]

    def cells(
        self, function: Function = lambda _: 1, truth: bool | None = True
    ) -> list[IteratedIntegral]:
        """The `pieces` as iterated integrals."""
        return cells_of(self.pieces(function, truth), self.symbols)


def cells_of(
    pieces: Sequence[WeightedRegion], symbols: Sequence[VariableSymbol]
) -> list[IteratedIntegral]:
    """The pieces as iterated integrals, in the order that takes the fewest."""
    choices = []
    for order in permutations(reversed(symbols)):
        each = (
            _cells(region, IteratedIntegral(weight, (), (), ()), order) for region, weight in pieces
        )
        try:
            cells = list(islice((cell for cells in each for cell in cells), MOST_PIECES + 1))
        except NoClosedFormError:
            continue
        if len(cells) <= MOST_PIECES:
            choices.append(cells)
    require(choices)
    return min(choices, key=len)


def _cells(
    region: Region, inner: IteratedIntegral, order: Sequence[VariableSymbol]
) -> Iterator[IteratedIntegral]:
    if not order:
        yield inner
        return
    for where, limits in ranges_of(region, order[0]):
        if not inner.symbols and limits.low == limits.high:  # A sum of one term is that term.
            at = partial(substituted, values={order[0]: limits.low})
            weight = Weight(with_values(inner.weight.term, at), at(inner.weight.number))
            yield from _cells(where, inner._replace(weight=weight), order[1:])
            continue
        symbols, every = (*inner.symbols, order[0]), (*inner.limits, limits)
        yield from _cells(
            where,
            IteratedIntegral(inner.weight, symbols, every, (*inner.regions, where)),
            order[1:],
        )


def _product(weights: Sequence[Weight]) -> Weight:
    return Weight(times(*(w.term for w in weights)), product(w.number for w in weights))


def _sum(weights: Sequence[Weight]) -> Weight:
    number = total(weight.number for weight in weights)
    is_short = len(weights) <= _MOST_ADDED
    return Weight(compound("+", *(w.term for w in weights)) if is_short else number, number)


def with_values(term: Term, change: Callable[[Number], Term]) -> Term:
    """A term with each closed form in it changed."""
    if isinstance(term, CompoundTerm):
        return term._replace(terms=tuple(with_values(part, change) for part in term.terms))
    return change(term) if isinstance(term, ClosedForm) else term
