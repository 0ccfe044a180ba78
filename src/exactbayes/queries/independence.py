"""independent: whether a joint distribution is the product of its parts."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from exactbayes.base.errors import Error
from exactbayes.inference.conditions import definitions
from exactbayes.inference.empty_rows import may_be_undefined
from exactbayes.inference.evidence import unconstrained
from exactbayes.inference.kernel import marginal
from exactbayes.model.core.builders import quantities_for
from exactbayes.model.core.expressions import QuotedExpression, parameters_in, variables_in
from exactbayes.model.core.quantities import Quantities
from exactbayes.model.core.queries import BareValue, FixedState, QueryCall
from exactbayes.model.network.graph import open_path
from exactbayes.model.network.variable import Key, Variable, combinations, keys
from exactbayes.numbers.arithmetic import Number, divide, is_zero, product, sign, symbols_of
from exactbayes.numbers.terms import (
    Value,
)
from exactbayes.queries.answers import single
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question, impossibility

if TYPE_CHECKING:
    from exactbayes.queries.joint_densities import DensityMismatch

# Up to this many cells of a joint table are compared, even if the arrows settle the answer.
_FEW_CASES = 4_000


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
    """`independent`: compares each joint probability with the product of its marginals.

    It `has_density` if a quantity has no list of states, or a bare condition has none, as do the
    `bare_values`. Densities are then compared, unless the arrows settle it. The `mismatch` is a row
    of the conditions, and a point at which they differ. If it `is_by_arrows`, nothing is compared.
    """

    def __init__(self, context: Context, call: QueryCall) -> None:
        self.bare_values = [
            clause.variable for clause in call.given if isinstance(clause, BareValue)
        ]
        others = [clause for clause in call.given if not isinstance(clause, BareValue)]
        super().__init__(context, call, context.conditions(others))
        subjects = call.subjects.compared
        written = [s.expression for s in subjects if isinstance(s, QuotedExpression)]
        quantities = quantities_for(written, context.values)
        links = [
            (s, [])
            if isinstance(s, Variable)
            else quantities.link(quantities.quantity(s.expression))
            for s in subjects
        ]
        self.variables = [variable for variable, _ in links]
        self.has_density = bool(self.bare_values) or any(
            symbols_of(value) for _, values in links for value in values
        )
        if len(set(self.variables)) < max(2, len(self.variables)):
            raise self.misuse("`independent` compares two different variables or more")
        self.is_by_arrows = self._may_go_by_arrows(quantities)
        if self.is_by_arrows:
            self.inferred = self.posterior((), None, unconstrained(self.variables))
            self.table = single(self.attempt(self._by_arrows))
            return
        self.require_rows([*self.variables, *self.given.bare])
        self.inferred = self.posterior(self.variables, None, definitions(quantities))
        self._margins = [
            marginal(self.inferred.numerator, (*self.given.bare, v)) for v in self.variables
        ]
        self.counterexample: JointCell | None = None
        self.mismatch: tuple[Key, DensityMismatch] | None = None
        self.table = single(self.attempt(self._by_densities if self.has_density else self._verdict))

    def _may_go_by_arrows(self, quantities: Quantities) -> bool:
        """Whether there are many cases, all of which have a value, and the arrows settle them."""
        if self.has_density or quantities.chain or combinations(self.variables) <= _FEW_CASES:
            return False
        variables, evidence = [*self.variables, *self.given.bare], self.given.evidence
        return self.are_separated and not may_be_undefined(self.context.engine, variables, evidence)

    def _by_arrows(self) -> Value:
        self.inferred.row(self._possible_rows()[0])  # This raises if no row can occur.
        return True

    def why_impossible(self) -> Callable[[Key], Error]:
        """The verdict is about all rows at once, so its error names no row."""
        engine, given = self.context.engine, self.given
        return lambda _: impossibility(engine, given)

    @cached_property
    def are_separated(self) -> bool:
        """Whether the arrows make the quantities independent, whatever the numbers."""
        network, given, subjects = self.context.network, self.given, self.call.subjects.compared
        if not all(isinstance(c.clause, FixedState) and c.kind != "do" for c in given.members):
            return False
        written = [subject for subject in subjects if not isinstance(subject, Variable)]
        if any(parameters_in(quantity) & network.priors.keys() for quantity in written):
            return False
        groups = [[s] if isinstance(s, Variable) else variables_in([s]) for s in subjects]
        known = [*self.bare_values, *given.bare, *given.evidence.allowed]
        named = [*dict.fromkeys(known), *(variable for group in groups for variable in group)]
        return len(set(named)) == len(named) and not open_path(network.causes, groups, known)

    def _by_densities(self) -> Value:
        from exactbayes.queries.joint_densities import JointDensity

        for row in self._possible_rows():
            self.inferred.row(row)  # This raises if the row is undefined.
            if not self.are_separated:
                density = JointDensity(
                    self.context, self.given.at(row), self.call.subjects.compared, self.bare_values
                )
                if mismatch := next(density.mismatches(), None):
                    self.mismatch = row, mismatch
                    return False
        return True

    def _possible_rows(self) -> list[Key]:
        """The rows of the conditions that can occur, or else one that cannot."""
        masses = self.inferred.denominator.weights
        rows = [row for row in sorted(masses) if not is_zero(masses[row])]
        return rows or [(0,) * len(self.given.bare)]

    def _verdict(self) -> Value:
        # The margins hold only if no cell at all rests on an undefined row, so each is tried.
        cases = list(self.cases()) if self.inferred.gaps else self.cases()
        self.counterexample = next((case for case in cases if not case.factorizes), None)
        return not self.counterexample

    def cases(self) -> Iterator[JointCell]:
        """Every cell under every condition that can occur."""
        masses = self.inferred.denominator.weights
        for row in self._possible_rows():
            for key in keys(self.variables):
                joint = self.inferred.probability(row, key)
                weights = (
                    margin.weights.get((*row, s), 0) for margin, s in zip(self._margins, key)
                )
                yield JointCell(
                    row, key, joint, [divide(weight, masses[row]) for weight in weights]
                )
