"""A probability under a flat density: the event's length or area, over the whole."""

from collections.abc import Sequence

from exactbayes.explain.continuous.chances import Chance
from exactbayes.explain.continuous.drafts import require
from exactbayes.explain.continuous.integrals import (
    DummyVariables,
    in_order,
    plainer_side,
    value_of_cell,
    write_laws,
)
from exactbayes.explain.continuous.integrands import IteratedIntegral, JointWeight
from exactbayes.explain.continuous.laws import less, over
from exactbayes.model.derivation import Grid, Page, words, words_as
from exactbayes.numbers.arithmetic import Infinity, Number, divide, symbols_of, total
from exactbayes.numbers.symbolic.closed import substituted
from exactbayes.numbers.symbolic.collecting import coefficients_of
from exactbayes.numbers.terms import Term, compound


def by_area(page: Page, chance: Chance) -> Number:
    """Divide the size of the event's region by that of the region where the density is not 0."""
    require(1 <= len(chance.variables) <= 2 and not chance.is_density)
    require(all(variable.is_real for variable in chance.variables))
    integrand = JointWeight(chance.scenario, chance.events)
    support = integrand.pieces(truth=None)
    heights = {piece.weight.number for piece in support}
    require(len(heights) == 1 and not symbols_of(height := heights.pop()))
    whole, is_line = divide(1, height), len(integrand.symbols) == 1
    if is_line:
        cells, is_complement = integrand.cells(), False
    else:
        cells, is_complement = plainer_side(integrand)
    require(cells)
    cells = in_order(cells)
    sizes = [value_of_cell(cell, 1) for cell in cells]
    # Translators: Headings: a probability is found as a ratio of lengths, or of areas.
    page.heading(words("Lengths") if is_line else words("Areas"))
    if not chance.is_part:
        write_laws(page, chance.scenario, chance.variables)
    if is_line:
        if not chance.is_part:
            page.say("The density is flat, so a probability is a length over the whole length.")
        share = over(_lengths(cells), _lengths(in_order(integrand.cells(truth=None))))
    else:
        page.say(
            "The density is flat, so a probability is an area over the whole area, {whole}.",
            whole=whole,
        )
        _write_areas(page, chance, cells, sizes, is_complement)
        share = over(compound("+", *sizes), whole)
    worked = divide(total(sizes), whole)
    if is_complement:
        return chance.conclude(page, 1 - worked, less(1, share))
    return chance.conclude(page, worked, share)


def _lengths(cells: Sequence[IteratedIntegral]) -> Term:
    return compound("+", *(less(cell.limits[0].high, cell.limits[0].low) for cell in cells))


def _write_areas(
    page: Page,
    chance: Chance,
    cells: Sequence[IteratedIntegral],
    areas: Sequence[Number],
    is_complement: bool,
) -> None:
    event = chance.name._replace(given=()).parts[2]
    if is_complement:
        page.say("It is plainer to take the region where {event} fails:", event=event)
    else:
        page.say("The region where {event} holds:", event=event)
    dummies = DummyVariables(chance.scenario, cells[0].symbols)
    headings: list[Term] = []
    for symbol in reversed(cells[0].symbols):
        headings += (
            # Translators: The headings of two columns, "x from" and "to": the ends of a range of x.
            words("{variable} from", variable=dummies.name(symbol)),
            words_as("the upper end of a range", "to"),
        )
    rows = tuple(
        (*map(dummies.shown, (*cell.limits[1], *cell.limits[0])), _area(cell, dummies), area)
        for cell, area in zip(cells, areas)
    )
    page.add(Grid((*headings, words("working"), words("area")), rows, 4, False))


def _area(cell: IteratedIntegral, dummies: DummyVariables) -> Term:
    """The area of a rectangle, a triangle or a trapezium by its formula, or else an integral."""
    (bottom, top), (left, right) = cell.limits
    require(not any(isinstance(end, Infinity) for end in (bottom, top)))
    across, height = cell.symbols[1], top - bottom
    if len(coefficients_of(height, across) or ()) not in (1, 2):
        return dummies.iterated(height, cell, 1)
    first, last = (substituted(height, {across: end}) for end in (left, right))
    if first == last:
        return compound("*", right - left, first)
    sides = compound("+", *(side for side in (first, last) if side != 0))
    return over(compound("*", right - left, sides), 2)
