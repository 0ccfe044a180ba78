"""Whether the joint density of some quantities is the product of their own densities."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exactbayes.inference.conditions import Conditions, definitions
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.integration.overlay import conditional_density, overlay
from exactbayes.inference.integration.witnesses import nonzero_point
from exactbayes.inference.posterior import Posterior
from exactbayes.model.core.expressions import QuotedExpression
from exactbayes.model.densities.quantities import ContinuousQuantities
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import Number, Values, product, symbols_of
from exactbayes.numbers.piecewise.slabs import is_whole
from exactbayes.numbers.symbolic.closed import substituted
from exactbayes.numbers.symbolic.monomials import VariableSymbol
from exactbayes.queries.context import Context
from exactbayes.queries.question import impossibility


class DensityMismatch(NamedTuple):
    """A point at which a `joint` density is not the `product` of its marginals.

    It has one of its `values` for each quantity: a number, or the name of a state.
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
    """The joint distribution of some quantities, under conditions with no bare variable.

    Each has one of the `axes`: a finite variable, or else a symbol in which weights are densities.
    """

    def __init__(
        self, context: Context, given: Conditions, subjects: Sequence[Variable | QuotedExpression]
    ) -> None:
        self.axes, self._definitions = zip(
            *(_axis(subject, context.values) for subject in subjects)
        )
        self._finite = [axis for axis in self.axes if isinstance(axis, Variable)]
        self._symbols = [axis for axis in self.axes if isinstance(axis, VariableSymbol)]
        self.inferred = Posterior(
            context.engine,
            self._finite,
            (),
            given.evidence,
            definitions=Evidence().joined(*self._definitions),
            why_impossible=lambda _: impossibility(context.engine, given),
        )

    def _marginal(self, axis: Variable | VariableSymbol, definition: Evidence) -> dict[Key, Number]:
        if isinstance(axis, Variable):
            return conditional_density(self.inferred, [axis], [], [definition])
        return conditional_density(self.inferred, [], [axis], [definition])

    def mismatches(self) -> Iterator[DensityMismatch]:
        """A point in each cell on which the joint density is not the product."""
        joint = conditional_density(self.inferred, self._finite, self._symbols, self._definitions)
        margins = dict(zip(self.axes, map(self._marginal, self.axes, self._definitions)))
        curves = product(margins[symbol].get((), 0) for symbol in self._symbols)
        for key in keys(self._finite):
            states = dict(zip(self._finite, key))
            share = product(margins[v].get((state,), 0) for v, state in states.items())
            for cell in overlay([joint.get(key, 0), share * curves], self._symbols):
                point = nonzero_point(cell.values[0] - cell.values[1], cell.region, cell.free)
                if point is not None:
                    point |= {s: substituted(value, point) for s, value in cell.determined.items()}
                    values = [
                        axis.states[states[axis]] if isinstance(axis, Variable) else point[axis]
                        for axis in self.axes
                    ]
                    whole, parts = (substituted(value, point) for value in cell.values)
                    yield DensityMismatch(values, whole, parts, all(s.is_whole for s in cell.free))
