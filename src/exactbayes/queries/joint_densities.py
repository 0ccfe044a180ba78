"""Whether the joint density of some quantities is the product of their own densities."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from exactbayes.base.errors import QueryError
from exactbayes.base.text import listed
from exactbayes.inference.conditions import Conditions, definitions
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.integration.overlay import (
    OverlayCell,
    conditional_density,
    is_inside,
    overlay,
)
from exactbayes.inference.integration.witnesses import Point, nonzero_point
from exactbayes.inference.posterior import Posterior
from exactbayes.model.core.expressions import QuotedExpression
from exactbayes.model.densities.quantities import ContinuousQuantities
from exactbayes.model.densities.symbols import symbol_of
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import (
    Number,
    Values,
    divide,
    product,
    symbols_of,
    total,
    whole_power,
)
from exactbayes.numbers.piecewise.piecewise import parts_in
from exactbayes.numbers.piecewise.slabs import is_whole
from exactbayes.numbers.symbolic.closed import substituted
from exactbayes.numbers.symbolic.monomials import VariableSymbol
from exactbayes.queries.context import Context
from exactbayes.queries.question import impossibility


class DensityMismatch(NamedTuple):
    """A point at which a `joint` density is not the `product` of its marginals.

    Its `values` are numbers or the names of states: each quantity's, and then the bare values.
    """

    values: Sequence[Number | str]
    joint: Number
    product: Number
    is_mass: bool


def _axis(
    subject: Variable | QuotedExpression, values: Values
) -> tuple[Variable | VariableSymbol, Evidence]:
    """A finite variable or a symbol that equals a quantity, with the evidence that makes it so."""
    if isinstance(subject, Variable):
        return subject, Evidence()
    builder = ContinuousQuantities(values)
    quantity = builder.quantity(subject.expression)
    if not any(map(symbols_of, quantity.values.values())):
        return builder.link(quantity)[0], definitions(builder)
    is_count = all(is_whole(0 + value) for value in quantity.values.values())
    builder, symbol = ContinuousQuantities(values), VariableSymbol(str(subject.term), is_count)
    builder.define(symbol, subject.expression)
    return symbol, definitions(builder)


class JointDensity:
    """The joint distribution of some quantities, given some conditions and any `bare_values`.

    Each has one of the `axes`: a finite variable, or else a symbol in which weights are densities.
    """

    def __init__(
        self,
        context: Context,
        given: Conditions,
        subjects: Sequence[Variable | QuotedExpression],
        bare_values: Sequence[Variable],
    ) -> None:
        self._known = list(map(symbol_of, bare_values))
        self.axes, self._definitions = zip(*(_axis(s, context.values) for s in subjects))
        self._finite = [axis for axis in self.axes if isinstance(axis, Variable)]
        self.inferred = Posterior(
            context.engine,
            self._finite,
            (),
            given.evidence,
            definitions=Evidence(dict.fromkeys(bare_values, frozenset())).joined(
                *self._definitions
            ),
            why_impossible=lambda _: impossibility(context.engine, given),
        )

    def _density(self, places: Sequence[int]) -> dict[Key, Number]:
        """The joint density of the bare values and of the axes in these places."""
        axes = [self.axes[place] for place in places]
        finite = [axis for axis in axes if isinstance(axis, Variable)]
        symbols = [*self._known, *(axis for axis in axes if axis not in finite)]
        definitions = [self._definitions[place] for place in places]
        return conditional_density(self.inferred, finite, symbols, definitions)

    def _density_of_known(self) -> Number:
        density = self._density([]).get((), 0) if self._known else 1
        if any(region.ties for region, _ in parts_in(density)):
            names = listed(symbol.name for symbol in self._known)
            raise QueryError(
                f"`independent` needs a density for {names}, and here there is a mass",
                help=f"ask at one value or on a range, as in {self._known[0].name} > 1",
            )
        return density

    def mismatches(self) -> Iterator[DensityMismatch]:
        """A point in each cell on which the joint density is not the product."""
        places, known = range(len(self.axes)), self._density_of_known()
        joint, margins = self._density(places), [self._density([place]) for place in places]
        symbols = [*self._known, *(axis for axis in self.axes if axis not in self._finite)]
        for key in keys(self._finite):
            states = dict(zip(self._finite, key))
            parts = (
                margin.get((states[axis],) if axis in states else (), 0)
                for axis, margin in zip(self.axes, margins)
            )
            # Both sides are multiplied by the density of the bare values, once for each axis.
            sides = [product([joint.get(key, 0), *[known] * (len(places) - 1)]), product(parts)]
            for cell in overlay(sides, symbols):
                point = nonzero_point(cell.values[0] - cell.values[1], cell.region, cell.free)
                if point is not None:
                    yield self._mismatch(cell, states, point, known)

    def _mismatch(
        self, cell: OverlayCell, states: Mapping[Variable, int], point: Point, known: Number
    ) -> DensityMismatch:
        point = point | {s: substituted(value, point) for s, value in cell.determined.items()}
        values = [
            axis.states[states[axis]] if isinstance(axis, Variable) else point[axis]
            for axis in (*self.axes, *self._known)
        ]
        scale = whole_power(_height(known, point), len(self.axes)) or 1
        joint, parts = (divide(substituted(value, point), scale) for value in cell.values)
        is_mass = all(symbol.is_whole or symbol in self._known for symbol in cell.free)
        return DensityMismatch(values, joint, parts, is_mass)


def _height(density: Number, point: Point) -> Number:
    """The value of a density with no ties at a point."""
    return total(
        substituted(value, point) for region, value in parts_in(density) if is_inside(region, point)
    )
