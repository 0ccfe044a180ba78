"""Chooses the builder for some expressions' quantities."""

from collections.abc import Iterable

from exactbayes.model.core.expressions import Expression, varies_continuously
from exactbayes.model.core.quantities import Quantities, TablesByForm
from exactbayes.numbers.arithmetic import Values


def quantities_for(
    expressions: Iterable[Expression], values: Values, definitions: TablesByForm | None = None
) -> Quantities:
    """A builder that serves these expressions. The one for symbols loads only if they have any."""
    if not any(varies_continuously(expression, values) for expression in expressions):
        return Quantities(values, definitions)
    from exactbayes.model.densities.quantities import ContinuousQuantities

    return ContinuousQuantities(values)
