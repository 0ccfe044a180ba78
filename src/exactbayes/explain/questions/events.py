"""The words for questions about events."""

from collections.abc import Sequence
from math import prod
from typing import Any

from exactbayes.explain.joints import write_facts
from exactbayes.explain.questions.bounds import write_ends
from exactbayes.explain.questions.summaries import events_cut_short, regions_cut_short
from exactbayes.explain.questions.writer import Writer
from exactbayes.explain.rules import RuleChain
from exactbayes.inference.facts.joints import Form
from exactbayes.inference.facts.knowledge import knowledge_of, literal
from exactbayes.model.derivation import Page, words
from exactbayes.numbers.terms import CompoundTerm, Range, Term, Value, compound, joined
from exactbayes.queries.events import (
    DecisionFromFacts,
    IndependenceFromFacts,
    ProbabilityFromFacts,
    RatioFromFacts,
    regions,
)

_MOST_REGIONS = 16


class ProbabilityFromFactsWriter(Writer[ProbabilityFromFacts]):
    def write(self, page: Page) -> None:
        question = self.question
        world, call = question.ratio.world, question.call
        write_facts(page, world)
        if question.bare:
            page.say("Each row is the same in every joint table that agrees with these facts.")
            return
        chain = RuleChain(knowledge_of(question.context.network), world)
        if call.function == "P" and chain.write(page, call.subjects.events, call.given):
            return
        if world.cells.size > _MOST_REGIONS:
            write_ends(page, question.ratio, question.table, ())
            return
        page.heading(words("The regions"))
        page.say("Each fact is linear in the regions' probabilities. Together they give these.")
        probabilities = regions(world)
        rows = [
            (joined(map(literal, world.cells.variables, key), " and "), value)
            for key, value in probabilities.items()
        ]
        page.table([words("region"), words("probability")], rows, regions_cut_short)
        values, forms = list(probabilities.values()), (question.ratio.top, question.ratio.bottom)
        page.heading(words("Sum"))
        needed = forms if call.given else (question.ratio.top,)
        if any(isinstance(values[cell], Range) for form in needed for cell in form if form[cell]):
            page.say("Some of the regions that it needs can vary, but every way gives the same:")
            page.equation(call.term, question.value, result=True)
            return
        top, bottom = (_written_sum(form, values) for form in forms)
        page.equation(
            call.term,
            CompoundTerm("/", (top, bottom)) if call.given else top,
            question.value,
            result=True,
        )


def _written_sum(form: Form, values: Sequence[Value]) -> Term:
    """A linear form with its cells' values put in. A coefficient of 1 is not written."""
    terms = []
    for cell, coefficient in form.items():
        if coefficient == 1:
            terms.append(compound("*", values[cell]))
        elif coefficient:
            terms.append(compound("*", coefficient, values[cell]))
    return compound("+", *terms)


class RatioFromFactsWriter(Writer[RatioFromFacts]):
    def write(self, page: Page) -> None:
        question = self.question
        for part in question.parts:
            ProbabilityFromFactsWriter(part).write(page)
        page.heading(words("Ratio"))
        quotient = [CompoundTerm("/", question.sides)] if question.sides[1] else []
        page.equation(question.call.term, *quotient, question.table.cells[()], result=True)


class DecisionFromFactsWriter(Writer[DecisionFromFacts]):
    def write(self, page: Page) -> None:
        write_facts(page, self.question.world)
        page.heading(words("Verdict"))
        page.say("No joint table that agrees with the facts makes another action best.")


class IndependenceFromFactsWriter(Writer[IndependenceFromFacts]):
    def write(self, page: Page) -> None:
        question = self.question
        write_facts(page, question.world)
        if question.given.members:
            page.heading(words("The numbers, given {conditions}", conditions=question.given))
        else:
            page.heading(words("The numbers"))
        names = [subject.term for subject in question.call.subjects.compared]
        joint: Any
        margins: list[Any]
        joint, *margins = (
            bounds.low if bounds.low == bounds.high else bounds
            for bounds in question.ranges(question.links, [0] * len(names), question.condition)
        )
        page.table(
            [words("event"), words("probability")],
            # Translators: The probability that all the events happen.
            [*zip(names, margins), (words("all together"), joint)],
            events_cut_short,
        )
        if not any(isinstance(value, Range) for value in (joint, *margins)):
            product = prod(margins)
            # Translators: The product of the events' probabilities.
            page.equation(words("their product"), CompoundTerm("*", tuple(margins)), product)
            if product != joint:
                page.say("That is not the probability of all together.")
                return
            if question.table.cells[()] and len(names) == 2:
                page.say("That is the probability of all together.")
                return
        if question.table.cells[()]:
            page.say("Every joint table that agrees with the facts is the product of its parts.")
        else:
            page.say("No joint table that agrees with the facts is the product of its parts.")
