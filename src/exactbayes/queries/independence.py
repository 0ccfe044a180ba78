"""independent: whether a joint distribution is the product of its parts."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from exactbayes.base.errors import Error
from exactbayes.inference.conditions import definitions
from exactbayes.inference.kernel import marginal
from exactbayes.inference.means import has_plain_values
from exactbayes.model.core.expressions import QuotedExpression
from exactbayes.model.core.quantities import Quantities
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import Number, divide, is_zero, product, sign
from exactbayes.numbers.terms import (
    Value,
)
from exactbayes.queries.answers import single
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question, impossibility


class JointCell(NamedTuple):
    """One cell of the joint distribution, with each variable's marginal probability there."""

    row: Key
    key: Key
    joint: Number
    margins: list[Number]

    @property
    def factorizes(self) -> bool:
        difference = self.joint - product(self.margins)
        # Asking its sign too lets a derivative see a tie that holds at one point only.
        return is_zero(difference) and not sign(difference)


class IndependenceTest(Question):
    """`independent`: compares each joint probability with the product of its marginals."""

    def __init__(self, context: Context, call: QueryCall) -> None:
        super().__init__(context, call)
        quantities = Quantities(context.values, context.network)
        self.variables: list[Variable] = [
            self._linked(quantities, subject) if isinstance(subject, QuotedExpression) else subject
            for subject in call.subjects.compared
        ]
        if len(set(self.variables)) < max(2, len(self.variables)):
            raise self.misuse("`independent` compares two different variables or more")
        self.require_rows([*self.variables, *self.given.bare])
        self.inferred = self.posterior(self.variables, None, definitions(quantities))
        self._margins = [
            marginal(self.inferred.numerator, (*self.given.bare, v)) for v in self.variables
        ]
        self.counterexample: JointCell | None = None
        self.table = single(self.attempt(self._verdict))

    def why_impossible(self) -> Callable[[Key], Error]:
        """The verdict is about all rows at once, so its error names no row."""
        engine, given = self.context.engine, self.given
        return lambda _: impossibility(engine, given)

    def _linked(self, quantities: Quantities, quantity: QuotedExpression) -> Variable:
        link, values = quantities.link(quantities.quantity(quantity.expression))
        if not has_plain_values(self.context.network, values):
            raise self.misuse(f"{quantity.term} has endless values, so compare it with a number")
        return link

    def _verdict(self) -> Value:
        # The margins hold only if no cell at all rests on an undefined row, so each is tried.
        cases = list(self.cases()) if self.inferred.gaps else self.cases()
        self.counterexample = next((case for case in cases if not case.factorizes), None)
        return not self.counterexample

    def cases(self) -> Iterator[JointCell]:
        """Every cell under every condition that can occur."""
        masses = self.inferred.denominator.weights
        rows = [row for row in sorted(masses) if not is_zero(masses[row])]
        for row in rows or [(0,) * len(self.given.bare)]:
            for key in keys(self.variables):
                joint = self.inferred.probability(row, key)
                weights = (
                    margin.weights.get((*row, s), 0) for margin, s in zip(self._margins, key)
                )
                yield JointCell(
                    row, key, joint, [divide(weight, masses[row]) for weight in weights]
                )
