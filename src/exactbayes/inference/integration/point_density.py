"""The density of a quantity at one point, which needs no formula for its density elsewhere.

It is the probability of a narrow window on one side of the point, over that window's width.
"""

from collections.abc import Callable, Sequence

from exactbayes.inference.conditions import definitions
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.integration.conditions import measured
from exactbayes.inference.integration.windows import leading_order, narrowed, windows_in
from exactbayes.inference.posterior import Posterior
from exactbayes.model.core.builders import quantities_for
from exactbayes.model.core.expressions import Expression
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, Values, divide, is_zero, symbols_of
from exactbayes.numbers.symbolic.closed import terms_of


class PointDensities:
    """The density of an expression at 0, for each state of some bare conditions.

    `posterior` gives that of some links, which its evidence defines, under those conditions.
    """

    def __init__(
        self,
        expression: Expression,
        values: Values,
        posterior: Callable[[Sequence[Variable], None, Evidence], Posterior],
    ) -> None:
        linker = quantities_for([expression], values)
        link, _ = linker.link(linker.quantity(expression))
        self.inferred = inferred = posterior([link], None, definitions(linker))
        windows = [measured(expression, link.name, values, (side,)) for side in (-1, 1)]
        self._whole, *self._sides = (
            inferred.engine.joint(inferred.conditions, inferred.evidence.joined(w), inferred.gaps)
            for w in (Evidence(), *windows)
        )

    def given(self, row: Key) -> tuple[Number, Number] | None:
        """The density just below 0 and just above, or None if 0 has a mass."""
        inferred = self.inferred
        if inferred.empty_rows.passes_through_a_gap([row + key for key in inferred.row(row)]):
            raise inferred.empty_rows.error(row)
        whole = self._whole.weights[row]
        order, others = leading_order([whole]), windows_in(symbols_of(whole))
        densities = []
        for joint in self._sides:
            weight = joint.weights.get(row, 0)
            windows = windows_in(symbols_of(weight))
            orders = {windows_in(atom for atom, _ in term.powers) for term in terms_of(weight)}
            masses = (narrowed(weight, o, windows) for o in orders if len(o) <= len(order))
            if not all(map(is_zero, masses)):
                return None
            top = narrowed(weight, order | (windows - others), windows | others)
            bottom = narrowed(whole, order, others)
            densities.append(divide(top * self._whole.scale, bottom * joint.scale))
        return densities[0], densities[1]
