"""The words for independent."""

from itertools import islice

from exactbayes.explain.questions.writer import Writer
from exactbayes.model.core.expressions import QuotedExpression
from exactbayes.model.derivation import Equation, Page, words
from exactbayes.model.network.graph import open_path
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import product
from exactbayes.numbers.terms import (
    DisjunctionTerm,
    Part,
    State,
    all_of,
    compound,
    phrase,
    probability,
)
from exactbayes.queries.independence import IndependenceTest, JointCell

_MOST_CASES = 8


class IndependenceTestWriter(Writer[IndependenceTest]):
    def write(self, page: Page) -> None:
        question = self.question
        if question.has_density or question.is_by_arrows:
            self._write_densities(page)
            return
        if not question.given.has_events and question.variables == list(
            question.call.subjects.compared
        ):
            page.heading(words("The arrows"))
            groups = [[variable] for variable in question.variables]
            path = open_path(question.context.network.causes, groups, question.given.bare)
            if path:
                page.say(
                    "They leave a path open between {start} and {end}, so the numbers must decide.",
                    start=str(path[0]),
                    end=str(path[-1]),
                )
            else:
                page.say("They block every path between these variables, whatever the numbers.")
        page.heading(words("The numbers"))
        if question.counterexample:
            page.say("One joint probability that is not the product of its parts is enough:")
            self._write_case(page, question.counterexample)
        elif not isinstance(question.table.cells[()], tuple):
            page.say("Every joint probability is the product of its parts:")
            cases = list(islice(question.cases(), _MOST_CASES + 1))
            for case in cases[:_MOST_CASES]:
                self._write_case(page, case)
            if len(cases) > _MOST_CASES:
                page.say(
                    "This is a summary: it shows the first {count} cases.", count=str(_MOST_CASES)
                )

    def _write_densities(self, page: Page) -> None:
        question = self.question
        if question.are_separated:
            page.heading(words("The arrows"))
            page.say("They block every path between these variables, whatever the numbers.")
            return
        page.heading(words("The densities"))
        if not question.mismatch:
            if question.table.cells[()] is True:
                page.say("Everywhere, the joint distribution is the product of its parts.")
            return
        row, (values, joint, parts, is_mass) = question.mismatch
        page.say("The joint distribution is not the product of its parts at this point:")
        for subject, value in zip(
            [*question.call.subjects.compared, *question.bare_values], values
        ):
            page.equation(subject.term, State(value) if isinstance(value, str) else value)
        page.heading(self.in_row(words("At that point"), row))
        page.equation(words("joint probability") if is_mass else words("joint density"), joint)
        page.equation(words("product of the marginals"), parts)
        page.add(Equation((joint, parts), "!="))

    def _write_case(self, page: Page, case: JointCell) -> None:
        question = self.question
        given = question.given.at(case.row).terms
        events = list(map(_event, question.call.subjects.compared, question.variables, case.key))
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
