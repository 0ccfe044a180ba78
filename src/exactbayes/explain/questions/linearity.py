"""The working of a sum's mean term by term, and of its variance where the terms are independent."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from exactbayes.base.languages import count_text
from exactbayes.explain.questions.summaries import terms_left_out
from exactbayes.explain.questions.writer import Writer
from exactbayes.model.core.expressions import as_written
from exactbayes.model.derivation import Heading, Page, and_list, words
from exactbayes.model.network.variable import Key
from exactbayes.numbers.terms import CompoundTerm, Term, compound, probability, raised
from exactbayes.queries.linearity import LinearTerm, answered_terms, independent_items
from exactbayes.queries.moments import Mean, Moments, Variance

if TYPE_CHECKING:
    from exactbayes.explain.questions.moments import MomentsWriter


def _signed(multiple: Any, *factors: Term) -> Term:
    if isinstance(multiple, int | Fraction) and multiple < 0:
        return CompoundTerm("minus", (_signed(-multiple, *factors),))
    return compound("*", *raised(multiple, 1), *factors)


def _write_parts(
    page: Page,
    row: Key,
    parts: Sequence[tuple[LinearTerm, Moments | None]],
    kind: type[MomentsWriter],
) -> None:
    random_parts = [(part, moments) for part, moments in parts if moments]
    for part, moments in page.first(random_parts, left_out=terms_left_out):
        if part.copies > 1:
            page.say(
                "{count} terms have the same distribution as {term}.",
                count=count_text(part.copies),
                term=moments.quantities[0].term,
            )
        section, writer = Page(page.has_decimals), kind(moments)
        writer.write_givens(section, row, with_table=False)
        writer.write_row(section, row)
        for step in section.steps:
            if not isinstance(step, Heading):
                page.add(step)


def write_by_linearity(page: Page, writer: Writer[Mean], kind: type[MomentsWriter]) -> bool:
    """Write a mean term by term, and return whether that could be done.

    `kind` writes the mean of a term.
    """
    question = writer.question
    parts: Sequence[tuple[LinearTerm, Moments | None]] = [
        (LinearTerm(1, moments.quantities[0], copies), moments)
        for copies, moments in question.parts
    ] or answered_terms(question, Moments)
    if not parts:
        return False
    for row, value in page.first(question.table.defined):
        page.heading(writer.in_row(words("Linearity of the mean"), row))
        page.say(
            "The mean of a sum is the sum of the means, whether or not its terms are independent."
        )
        _write_parts(page, row, parts, kind)
        terms = []
        for part, moments in parts:
            mean = [moments.table.cells[row]] if moments else []
            terms.append(_signed(part.multiple * part.copies, *mean))
        name = probability(
            [question.call.subjects.expressions[0].term], question.given.at(row).terms, "E"
        )
        page.sum(name, terms, value, result=True)
    return True


def write_by_independence(page: Page, question: Moments, kind: type[MomentsWriter]) -> bool:
    """Write a variance as the sum of its terms' variances, and return whether that could be done.

    It can if no two terms have a cause in common, and there is no condition to link them. `kind`
    writes the variance of a term.
    """
    network, parts = question.context.network, answered_terms(question, Variance)
    if question.given.members or not parts:
        return False
    leaves = independent_items(network, [part for part, _ in parts])
    if leaves is None:
        return False
    page.heading(words("Variance of a sum"))
    if len(leaves) > 1:
        names = and_list((as_written(leaf).term for leaf in leaves), most=6)
        page.say("{terms} are taken as independent, so the variances add.", terms=names)
    else:
        page.say("A constant adds no variance, and a factor is squared.")
    _write_parts(page, (), parts, kind)
    terms = [
        compound("*", *raised(part.copies, 1), *raised(part.multiple, 2), moments.table.cells[()])
        for part, moments in parts
        if moments
    ]
    variance = question.covariance((), 0, 0)
    page.sum(question.term((), "Var"), terms, variance, result=True)
    if question.call.function == "sd":
        root = CompoundTerm("sqrt", (variance,))
        page.equation(question.term((), "sd"), root, question.table.cells[()], result=True)
    return True
