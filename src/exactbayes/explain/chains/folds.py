"""A query about all the steps: which equations suit it, and the answer from the start."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from math import ceil
from typing import Any

from exactbayes.base.errors import Error
from exactbayes.explain.chains.conditioned import ConditionedWalk
from exactbayes.explain.chains.hitting import (
    Verdict,
    from_start,
    write_ever,
    write_open_starts,
    write_race,
)
from exactbayes.explain.chains.requests import Request
from exactbayes.explain.chains.totals import Total
from exactbayes.explain.chains.waiting import write_first_steps
from exactbayes.explain.chains.walks import Reading, Walk
from exactbayes.explain.continuous.drafts import UnsuitedError, require, require_equal
from exactbayes.explain.problem import states_left_out
from exactbayes.inference.conditions import Conditions
from exactbayes.model.chains.folds import folds_of, sole_fold, with_values
from exactbayes.model.chains.outputs import EndlessFold
from exactbayes.model.core.expressions import Constant, Expression, FlatOperation, number, parts_of
from exactbayes.model.core.operators import COMPARISONS
from exactbayes.model.core.queries import Clause, EventClause, probability_call
from exactbayes.model.derivation import MOST_ROWS, Page, words
from exactbayes.numbers.arithmetic import INFINITY, Number
from exactbayes.numbers.terms import compound
from exactbayes.queries.probability import Probability

# Writes the probability of some clauses under the conditions at a place in a list, and returns it.
_ChanceWriter = Callable[[Page, int], Number]


def write_moment(page: Page, request: Request) -> None:
    """Write the working of the mean, the variance or the standard deviation of one fold."""
    context, rows = request.context, request.rows
    [quantity] = request.question.call.subjects.expressions
    fold = sole_fold(quantity, request.network)
    require(fold and fold.function in ("first", "count", "sum"))
    assert fold
    givens = [row.listed for row in rows]
    if later := rows[0].later:
        [condition] = _folds(request, later, ("any", "all"))[:1] or [fold]
        require(_folds(request, later, ("any", "all")) == [condition])
        walk: Any = ConditionedWalk(context, [fold, condition], givens)
        names = [request.chance(later, row.listed_clauses) for row in rows]
        walk.write_condition(page, request.letters, _needs_event(request, later, condition), names)
    else:
        walk = Walk(context, [fold], givens)
    added = Total(walk, request.letters, context.values)
    added.write_mean(page)
    powers = [False] if request.function == "E" else [False, True]
    if len(powers) > 1:
        added.write_square(page)
    for row, starts in zip(rows, walk.starts):
        request.write_heading(page, words("From the start"), row)
        added.write_start(page, starts)
        request.write_moments(page, row, *(added.from_start(starts, power) for power in powers))


def write_chance(page: Page, request: Request) -> None:
    """Write the working of a probability in which some events or conditions are about all steps."""
    require(not request.snapshots)
    events = request.events[:MOST_ROWS]
    # Each probability that is needed, by its clauses on later steps: the conditions that it is under.
    needed: dict[tuple[int, ...], tuple[list[Clause], list[list[Clause]]]] = {}

    def need(clauses: Sequence[Clause], given: list[Clause]) -> tuple[tuple[int, ...], int]:
        later = [clause for clause in clauses if request.is_later(clause)]
        _, givens = needed.setdefault(key := tuple(map(id, later)), (later, []))
        givens.append([*(clause for clause in clauses if not request.is_later(clause)), *given])
        return key, len(givens) - 1

    plan = []
    for row in request.rows:
        listed = row.listed_clauses
        bottom = need(row.later, listed) if row.later else None
        tops = []
        for key, asked in events:
            early = [clause for clause in asked if not request.is_later(clause)]
            weight = _value(request, early, listed) if early else 1
            top = need([*asked, *row.later], listed) if weight != 0 else None
            tops.append((key, asked, early, weight, top))
        plan.append((row, bottom, tops))
    writers = {
        key: _chance_writer(page, request, later, givens, not request.rows[0].later)
        for key, (later, givens) in needed.items()
    }
    require(any(writers.values()))

    def write(key: tuple[int, ...], place: int) -> Number:
        if writer := writers[key]:
            return writer(page, place)
        later, givens = needed[key]
        page.say("This is a summary: the next probability takes a larger system of such equations.")
        value = _value(request, later, givens[place])
        page.equation(request.chance(later, givens[place]), value)
        return value

    for row, bottom, tops in plan:
        request.write_heading(page, words("From the start"), row)
        below = write(*bottom) if bottom else 1
        for key, asked, early, weight, top in tops:
            above = write(*top) if top else 0
            if early:
                listed, both = row.listed_clauses, [*asked, *row.later]
                later = [clause for clause in both if request.is_later(clause)]
                factors = request.chance(early, listed), request.chance(later, [*early, *listed])
                sides = [compound("*", *factors), compound("*", weight, above)] if top else []
                above *= weight
                page.equation(request.chance(both, listed), *sides, above, result=not bottom)
            if bottom:
                request.write_quotient(page, row, key, asked, above, below)
            else:
                require_equal(above, request.value(row, key))
    if left_out := len(request.events) - len(events):
        page.add(states_left_out(left_out))


def _value(request: Request, asked: Sequence[Clause], given: Sequence[Clause]) -> Number:
    value: Any = Probability(request.context, probability_call(asked, given)).table.cells[()]
    return value  # type: ignore[no-any-return]


def _events(clauses: Sequence[Clause]) -> list[Expression]:
    require(all(isinstance(clause, EventClause) for clause in clauses))
    return [clause.event for clause in clauses if isinstance(clause, EventClause)]


def _folds(
    request: Request, clauses: Sequence[Clause], functions: Sequence[str]
) -> list[EndlessFold]:
    """The folds that some clauses are a function of, if all are calls of these functions."""
    each = [folds_of(event, request.network) for event in _events(clauses)]
    folds = list({fold.span: fold for some in each for fold in some}.values())
    return folds if all(each) and all(fold.function in functions for fold in folds) else []


def _holds(
    request: Request, clauses: Sequence[Clause], *values: tuple[EndlessFold, object]
) -> bool:
    """Whether some clauses hold, if their folds have these values."""
    known = {fold.span: value for fold, value in values}
    return all(number(with_values(e, known), request.context.values) for e in _events(clauses))


def _needs_event(request: Request, clauses: Sequence[Clause], fold: EndlessFold) -> bool:
    """Whether some clauses say that the event of an `any` or an `all` happens, or that it does not."""
    if_so, if_not = (_holds(request, clauses, (fold, truth)) for truth in (True, False))
    require(if_so != if_not)
    return if_so == (fold.function == "any")


def _compared(event: Expression, folds: Sequence[EndlessFold]) -> tuple[Expression, Expression]:
    """The sides of a comparison. A side that is one of the folds is a constant that holds it."""
    match with_values(event, {fold.span: fold for fold in folds}):
        case FlatOperation(left, [(sign, [right], _, _)]) if sign in COMPARISONS:
            return left, right
    raise UnsuitedError


def _is_fold(side: Expression) -> bool:
    return isinstance(side, Constant) and isinstance(side.value, EndlessFold)


def _chance_writer(
    page: Page, request: Request, clauses: list[Clause], givens: list[list[Clause]], is_result: bool
) -> _ChanceWriter | None:
    """Write any equations that some clauses need. Return what writes their probability, if any."""
    conditions = [request.context.conditions(given) for given in givens]
    ever, firsts = _folds(request, clauses, ("any", "all")), _folds(request, clauses, ("first",))
    names = [request.chance(clauses, given) for given in givens]
    try:
        if len(firsts) == 1:
            return _by_first_steps(request, clauses, firsts[0], conditions, names, is_result)
        if len(ever) != 1 and (len(firsts), len(clauses)) != (2, 1):
            return None
        walk = Walk(request.context, ever or firsts, conditions)
        if ever:
            is_denied = not _needs_event(request, clauses, ever[0])
            verdict: Verdict = _first_reading
        else:
            is_denied, verdict = False, _race(request, clauses, firsts)
    except (UnsuitedError, Error):
        return None
    if ever:
        unknown = write_ever(page, request.letters, walk)
    else:
        unknown = write_race(page, request.letters, walk, verdict, clauses[0].term)

    def write(page: Page, place: int) -> Number:
        starts = walk.starts[place]
        write_open_starts(page, walk, starts, verdict)
        *sides, value = from_start(unknown, starts, verdict, is_denied)
        page.equation(names[place], *sides, value, result=is_result)
        return value

    return write


def _first_reading(reading: Reading) -> bool | None:
    return reading[0] or None


def _race(request: Request, clauses: Sequence[Clause], folds: Sequence[EndlessFold]) -> Verdict:
    """How a reading settles a comparison of two `first`s, which must fail if neither happens."""
    require(all(map(_is_fold, _compared(_events(clauses)[0], folds))))
    require(not _holds(request, clauses, *((fold, INFINITY) for fold in folds)))

    def verdict(reading: Reading) -> bool | None:
        times = (int(not happens) for happens in reading)
        return _holds(request, clauses, *zip(folds, times)) if any(reading) else None

    return cache(verdict)


def _by_first_steps(
    request: Request,
    clauses: Sequence[Clause],
    fold: EndlessFold,
    conditions: Sequence[Conditions],
    names: Sequence[Any],
    is_result: bool,
) -> _ChanceWriter:
    """What writes the probability of some comparisons of one `first` with numbers."""
    bounds: list[Any] = []
    for event in _events(clauses):
        bound, other = sorted(_compared(event, [fold]), key=_is_fold)
        require(_is_fold(other) and not any(map(_is_fold, parts_of(bound))))
        bounds.append(number(bound, request.context.values))
    require(all(isinstance(bound, int | Fraction) for bound in bounds))
    walk = Walk(request.context, [fold], conditions)

    def holds(index: int) -> bool:
        return _holds(request, clauses, (fold, index))

    def write(page: Page, place: int) -> Number:
        walk.write_start(page, walk.starts[place])
        term, value = write_first_steps(page, walk, walk.starts[place], holds, ceil(max(bounds)))
        page.equation(names[place], term, value, result=is_result)
        return value

    return write
