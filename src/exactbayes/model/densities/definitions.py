"""Definitions that use real variables, endless counts or priors."""

from collections.abc import Iterable

from exactbayes.base.errors import Span
from exactbayes.model.core.expressions import Expression
from exactbayes.model.densities.quantities import ContinuousQuantities
from exactbayes.model.densities.symbols import symbol_of
from exactbayes.model.network.conditionals import Conditional, DefinedTable
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import Values


class ContinuousDefinition(DefinedTable):
    """A defined event or number whose states no parameter can change.

    So its factors wait for the parameters' values, and it may be solved for them.
    """

    def __init__(
        self,
        variable: Variable,
        parents: Iterable[Variable],
        span: Span,
        text: str,
        expression: Expression,
    ) -> None:
        super().__init__(variable, parents, span, (), text, expression)

    def bind(self, values: Values) -> Conditional:
        quantities = ContinuousQuantities(values)
        if self.variable.is_numeric:
            quantities.define(symbol_of(self.variable), self.expression)
        else:
            scope, truths, *_ = quantities.quantity(self.expression)
            weights = {(*key, 0 if holds else 1): 1 for key, holds in truths.items()}
            quantities.chain.append(Factor((*scope, self.variable), weights))
        assert self.span
        table = DefinedTable(
            self.variable, self.parents, self.span, quantities.chain, self.text, self.expression
        )
        table.undefined_cases = tuple(quantities.undefined_cases)
        return table
