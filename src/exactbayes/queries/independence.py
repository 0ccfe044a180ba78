"""independent: whether a joint distribution is the product of its parts."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from exactbayes.inference.conditions import definitions
from exactbayes.inference.kernel import marginal
from exactbayes.inference.means import has_plain_values
from exactbayes.model.core.expressions import QuotedExpression
from exactbayes.model.core.quantities import Quantities
from exactbayes.model.core.queries import QueryCall
from exactbayes.model.derivation import Equation, Page
from exactbayes.model.network.graph import open_path
from exactbayes.model.network.variable import Key, Variable, keys
from exactbayes.numbers.arithmetic import Number, divide, is_zero, product, sign
from exactbayes.numbers.terms import (
    DisjunctionTerm,
    Part,
    Value,
    all_of,
    compound,
    phrase,
    probability,
)
from exactbayes.queries.answers import single
from exactbayes.queries.context import Context
from exactbayes.queries.question import Question

_MOST_CASES = 8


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
            for subject in call.subjects
        ]
        if len(set(self.variables)) < max(2, len(self.variables)):
            raise self.misuse("`independent` compares two different variables or more")
        self.require_rows([*self.variables, *self.given.bare])
        self.inferred = self.posterior(self.variables, None, definitions(quantities))
        self._margins = [marginal(self.inferred.top, (*self.given.bare, v)) for v in self.variables]
        self._failing: JointCell | None = None
        self.table = single(self.attempt(self.inferred, (), self._verdict))

    def _linked(self, quantities: Quantities, quantity: QuotedExpression) -> Variable:
        link, values = quantities.link(quantities.of(quantity.expression))
        if not has_plain_values(self.context.network, values):
            raise self.misuse(f"{quantity.term} has endless values, so compare it with a number")
        return link

    def _verdict(self) -> Value:
        # The margins hold only if no cell at all rests on an undefined row, so each is tried.
        cases = list(self._cases()) if self.inferred.gaps else self._cases()
        self._failing = next((case for case in cases if not case.factorizes), None)
        return not self._failing

    def _cases(self) -> Iterator[JointCell]:
        """Every cell under every condition that can occur."""
        masses = self.inferred.bottom.weights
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

    def derive(self, page: Page) -> None:
        if not self.given.has_events and self.variables == list(self.call.subjects):
            page.heading("The arrows")
            groups = [[variable] for variable in self.variables]
            path = open_path(self.context.network.causes, groups, self.given.bare)
            if path:
                page.remark(
                    f"They leave a path open between {path[0]} and {path[-1]}, "
                    "so the numbers must decide."
                )
            else:
                page.remark("They block every path between these variables, whatever the numbers.")
        page.heading("The numbers")
        if self._failing:
            page.remark("One joint probability that is not the product of its parts is enough:")
            self._write_case(page, self._failing)
        elif not isinstance(self.table.cells[()], tuple):
            page.remark("Every joint probability is the product of its parts:")
            cases = list(islice(self._cases(), _MOST_CASES + 1))
            for case in cases[:_MOST_CASES]:
                self._write_case(page, case)
            if len(cases) > _MOST_CASES:
                page.summary(f"it shows the first {_MOST_CASES} cases")

    def _write_case(self, page: Page, case: JointCell) -> None:
        given = self.given.at(case.row).terms
        events = list(map(_event, self.call.subjects, self.variables, case.key))
        joint, numbers = probability(all_of(events), given), compound("*", *case.margins)
        parts = compound("*", *(probability([event], given) for event in events))
        if case.factorizes:
            page.equation(joint, case.joint, numbers, parts)
        else:
            page.equation(joint, case.joint)
            page.equation(parts, numbers, product(case.margins))
            page.add(Equation((case.joint, product(case.margins)), "!="))


def _event(subject: Variable | QuotedExpression, variable: Variable, state: int) -> Part:
    if isinstance(subject, Variable):
        return variable.fixed(state)
    term, value = subject.term, variable.states[state]
    quantity: Part = DisjunctionTerm(term) if "or" in term.parts else phrase("(", term, ")")
    forms = {"true": quantity, "false": phrase("not", " ", quantity)}
    return forms.get(value, phrase(quantity, " = ", value))
