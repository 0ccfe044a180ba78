"""Whether a region of a network's numeric variables has a probability above 0.

That probability is found as any other is. But a curved side in several variables seldom has an
integral, so a polynomial one is first tried on the box that holds the variables' values.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from math import lcm
from typing import Any

from exactbayes.base.errors import LimitError, ModelError, Span
from exactbayes.base.text import listed
from exactbayes.inference.engine import Engine
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.integration.substitution import region_at
from exactbayes.model.core.model import Condition
from exactbayes.model.densities.symbols import indicator, symbol_of
from exactbayes.model.densities.tables import DensityTable
from exactbayes.model.network.conditionals import TableWithoutPrior
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.network import BoundNetwork
from exactbayes.numbers.arithmetic import Number, Symbolic, is_zero, symbols_of
from exactbayes.numbers.piecewise.piecewise import parts_in
from exactbayes.numbers.piecewise.regions import EVERYWHERE, Region
from exactbayes.numbers.piecewise.slabs import Edge
from exactbayes.numbers.symbolic.bernstein import is_negative_somewhere
from exactbayes.numbers.symbolic.closed import number_of, substituted, terms_of
from exactbayes.numbers.symbolic.monomials import NoClosedFormError, VariableSymbol


class Possibility:
    """Answers whether regions can happen in one network, each just once.

    The `interventions` are the evidence of any `do`. The `point` has the numbers that they set.
    """

    def __init__(self, network: BoundNetwork, interventions: Evidence | None = None) -> None:
        self._engine = Engine(network)
        self._interventions = interventions or Evidence()
        self.point = {symbol_of(v): value for v, value in self._interventions.known.items()}
        self._tables = {
            table.variable: table
            for table in (*network.conditionals.values(), *network.priors.values())
        }
        priorless = (v for v, table in self._tables.items() if isinstance(table, TableWithoutPrior))
        self._supposed = tuple(v for v in priorless if v not in self._interventions.forced)
        self._known: dict[object, bool] = {}

    def can_happen(self, region: Region, row: Condition, span: Span | None) -> bool:
        """Whether a region can happen in a row. Its own `variables` may take any value."""
        key = region, frozenset(row.items())
        if key not in self._known:
            verdict = self._on_box(region) if region.symbols else True
            self._known[key] = self._by_integral(region, row, span) if verdict is None else verdict
        return self._known[key]

    def enclosing(self, symbols: Iterable[VariableSymbol]) -> Region:
        """A region that holds all the values of some variables, by the ends that all rows share."""
        sides = []
        for symbol in sorted(symbols, key=lambda symbol: symbol.serial):
            regions = [] if symbol in self.point else self._regions(symbol)
            shared = frozenset.intersection(*(r.slabs for r in regions)) if regions else frozenset()
            own_slabs = (slab for slab in shared if slab.direction == number_of(symbol))
            sides += [side for slab in own_slabs for side in slab.sides()]
        return EVERYWHERE.where(*sides) or EVERYWHERE

    def _by_integral(self, region: Region, row: Condition, span: Span | None) -> bool:
        # The region's own variables are not weighed by their tables, so they get new symbols.
        free = {s: VariableSymbol(s.name, s.is_whole) for s in region.variables if s.owner}
        unweighed: Region | None = region.over(*free.values())
        for symbol, other in free.items():
            unweighed = unweighed and region_at(unweighed, symbol, number_of(other))
        within = Factor((), {(): indicator(unweighed)})
        evidence = self._interventions.joined(Evidence(row, (within,), self._supposed))
        try:
            weights = self._engine.joint((), evidence).weights
        except (NoClosedFormError, LimitError):
            names = listed(sorted(symbol.name for symbol in region.symbols))
            raise ModelError(
                f"it cannot be proved that this is in range for every value of {names}",
                span,
                "keep it clear of the ends of its range, or make it a product of simpler parts",
            ) from None
        return not all(map(is_zero, weights.values()))

    def _on_box(self, region: Region) -> bool | None:
        """Whether a region can happen, if Bernstein's bounds on a curved side settle that."""
        sides = [side for slab in region.slabs for side in slab.sides()]
        for function, edge in sides:
            symbols = sorted(symbols_of(function), key=lambda symbol: symbol.serial)
            if edge is not Edge.SOFT or len(symbols) < 2 or not _is_curved_polynomial(function):
                continue
            ranges = [_own_range(region, s) or self._support(s) for s in symbols]
            if all(ranges) and (polynomial := _on_unit_cube(0 - function, symbols, ranges)):
                is_reached = is_negative_somewhere(polynomial)
                if is_reached is False:
                    return False
                if is_reached and len(sides) == 1 and all(map(self._fills_its_range, symbols)):
                    return True
        return None

    def _regions(self, symbol: VariableSymbol) -> list[Region]:
        table = self._tables.get(symbol.owner)
        factors = table.factors if isinstance(table, DensityTable) else ()
        weights = (weight for factor in factors for weight in factor.weights.values())
        return [region for weight in weights for region, _ in parts_in(weight)]

    def _support(self, symbol: VariableSymbol) -> tuple[Fraction, Fraction] | None:
        """The ends of a variable's values, if each of its rows states them."""
        ranges: list[Any] = [_own_range(region, symbol) for region in self._regions(symbol)]
        if not (ranges and all(ranges)):
            return None
        return min(low for low, _ in ranges), max(high for _, high in ranges)

    def _fills_its_range(self, symbol: VariableSymbol) -> bool:
        """Whether a variable can take any value between its ends, whatever the others are."""
        regions = self._regions(symbol)
        return len(regions) == 1 and regions[0].symbols == {symbol} and len(regions[0].slabs) == 1


def _is_curved_polynomial(function: Number) -> bool:
    """Whether a function is a polynomial with rational coefficients, and is not linear."""
    terms = terms_of(function)
    return any(sum(times for _, times in monomial.powers) > 1 for monomial in terms) and all(
        not isinstance(coefficient, Symbolic)
        and exponent == 0
        and all(isinstance(a, VariableSymbol) and n > 0 and n.denominator == 1 for a, n in powers)
        for (exponent, powers), coefficient in terms.items()
    )


def _own_range(region: Region, symbol: VariableSymbol) -> tuple[Fraction, Fraction] | None:
    """The two rational ends that a region gives a variable by itself."""
    for direction, low, high in region.slabs:
        if low and high and direction == number_of(symbol):
            ends: Any = low.value, high.value
            return None if any(isinstance(end, Symbolic) for end in ends) else ends
    return None


def _on_unit_cube(function: Number, symbols: list[VariableSymbol], ranges: list[Any]) -> Any:
    """A positive multiple of a polynomial, in SymPy's ring, with each range moved to 0..1."""
    from sympy import ZZ, ring

    moved = {s: low + (high - low) * number_of(s) for s, (low, high) in zip(symbols, ranges)}
    terms: Mapping[Any, Any] = terms_of(substituted(function, moved))
    common = lcm(*(coefficient.denominator for coefficient in terms.values()))
    polynomials = ring([f"x{place}" for place in range(len(symbols))], ZZ)[0]
    return polynomials(
        {
            tuple(int(dict(monomial.powers).get(s, 0)) for s in symbols): int(coefficient * common)
            for monomial, coefficient in terms.items()
        }
    )
