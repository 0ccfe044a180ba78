"""A query about all the steps: which equations suit it, and the answer from the start."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, partial
from math import ceil
from typing import Any, NamedTuple

from exactbayes.explain.chains.conditioned import ConditionedWalk
from exactbayes.explain.chains.equations import Unknown
from exactbayes.explain.chains.hitting import (
    Verdict,
    from_start,
    has_happened,
    write_ever,
    write_open_starts,
    write_race,
)
from exactbayes.explain.chains.requests import Request
from exactbayes.explain.chains.totals import Total
from exactbayes.explain.chains.visits import Visits
from exactbayes.explain.chains.waiting import write_first_steps
from exactbayes.explain.chains.walks import Reading, Walk
from exactbayes.explain.continuous.drafts import UnsuitedError, by_first, require, require_equal
from exactbayes.explain.problem import states_left_out
from exactbayes.inference.conditions import Conditions
from exactbayes.model.chains.folds import folds_of, sole_fold, with_values
from exactbayes.model.chains.outputs import EndlessFold
from exactbayes.model.core.expressions import Constant, Expression, FlatOperation, number, parts_of
from exactbayes.model.core.operators import COMPARISONS
from exactbayes.model.core.queries import Clause, EventClause, probability_call
from exactbayes.model.derivation import MOST_ROWS, Page, words
from exactbayes.numbers.arithmetic import INFINITY, Number
from exactbayes.numbers.terms import Notation, compound, phrase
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
        condition, happens = _ever(request, later)
        walk: Any = ConditionedWalk(context, [fold, condition], givens)
        names = [request.chance(later, row.listed_clauses) for row in rows]
        walk.write_condition(page, request.letters, happens, names)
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
    # For the clauses on later steps of each probability that is needed, the conditions it is under.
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
        key: _chance_writer(page, request, later, givens) for key, (later, givens) in needed.items()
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


def _ever(request: Request, clauses: Sequence[Clause]) -> tuple[EndlessFold, bool]:
    """The fold whose event some clauses only say to happen or not, and whether they say it does."""
    folds = _folds(request, clauses, ("any", "all", "first"))
    require(len(folds) == 1)
    [fold] = folds
    values: tuple[object, object] = fold.function == "any", fold.function != "any"
    if fold.function == "first":
        require(all(bound == INFINITY for bound in _bounds(request, clauses, fold)))
        values = 0, INFINITY
    if_so, if_not = (_holds(request, clauses, (fold, value)) for value in values)
    require(if_so != if_not)
    return fold, if_so


def _bounds(request: Request, clauses: Sequence[Clause], fold: EndlessFold) -> list[Any]:
    """The number that each of some clauses compares a fold with."""
    bounds = []
    for event in _events(clauses):
        bound, other = sorted(_compared(event, [fold]), key=_is_fold)
        require(_is_fold(other) and not any(map(_is_fold, parts_of(bound))))
        bounds.append(number(bound, request.context.values))
    return bounds


def _compared(event: Expression, folds: Sequence[EndlessFold]) -> tuple[Expression, Expression]:
    """The sides of a comparison. A side that is one of the folds is a constant that holds it."""
    match with_values(event, {fold.span: fold for fold in folds}):
        case FlatOperation(left, [(sign, [right], _, _)]) if sign in COMPARISONS:
            return left, right
    raise UnsuitedError


def _is_fold(side: Expression) -> bool:
    return isinstance(side, Constant) and isinstance(side.value, EndlessFold)


class _Chance(NamedTuple):
    """The probability of some `clauses` under each of some `givens`, which is named by `names`."""

    request: Request
    clauses: Sequence[Clause]
    givens: Sequence[Conditions]
    names: Sequence[Notation]

    @property
    def is_result(self) -> bool:
        return not self.request.rows[0].later


def _chance_writer(
    page: Page, request: Request, clauses: list[Clause], givens: list[list[Clause]]
) -> _ChanceWriter | None:
    """Write any equations that some clauses need. Return what writes their probability, if any."""
    conditions = [request.context.conditions(given) for given in givens]
    names = [request.chance(clauses, given) for given in givens]
    try:
        methods = _by_ever, _by_race, _by_values
        return by_first(page, methods, _Chance(request, clauses, conditions, names))
    except UnsuitedError:
        return None


def _by_ever(page: Page, chance: _Chance) -> _ChanceWriter:
    request = chance.request
    fold, happens = _ever(request, chance.clauses)
    walk = Walk(request.context, [fold], chance.givens)
    unknown = write_ever(page, request.letters, walk)
    return _from_equations(chance, walk, unknown, has_happened, not happens)


def _from_equations(
    chance: _Chance, walk: Walk, unknown: Unknown, verdict: Verdict, is_denied: bool
) -> _ChanceWriter:
    def write(page: Page, place: int) -> Number:
        write_open_starts(page, walk, walk.starts[place], verdict)
        *sides, value = from_start(unknown, walk.starts[place], verdict, is_denied)
        page.equation(chance.names[place], *sides, value, result=chance.is_result)
        return value

    return write


def _by_race(page: Page, chance: _Chance) -> _ChanceWriter:
    """A comparison of two `first`s. If it holds where neither happens, its opposite is worked."""
    request, clauses = chance.request, chance.clauses
    folds = _folds(request, clauses, ("first",))
    require(len(folds) == 2 and len(clauses) == 1)
    require(all(map(_is_fold, _compared(_events(clauses)[0], folds))))
    is_denied = _holds(request, clauses, *((fold, INFINITY) for fold in folds))

    @cache
    def verdict(reading: Reading) -> bool | None:
        times = (int(not happens) for happens in reading)
        return _holds(request, clauses, *zip(folds, times)) != is_denied if any(reading) else None

    walk, term = Walk(request.context, folds, chance.givens), clauses[0].term
    outcome = phrase("not", " ", "(", term, ")") if is_denied else term
    unknown = write_race(page, request.letters, walk, verdict, outcome)
    return _from_equations(chance, walk, unknown, verdict, is_denied)


def _by_values(page: Page, chance: _Chance) -> _ChanceWriter:
    """Some comparisons of one `first` or one `count` with numbers."""
    request, clauses = chance.request, chance.clauses
    folds = _folds(request, clauses, ("first", "count"))
    require(len(folds) == 1)
    bounds = _bounds(request, clauses, folds[0])
    require(all(isinstance(bound, int | Fraction) for bound in bounds))
    walk = Walk(request.context, folds, chance.givens)
    is_count = folds[0].function == "count"
    method = (
        Visits(page, request.letters, walk).write if is_count else partial(write_first_steps, walk)
    )

    def holds(index: int) -> bool:
        return _holds(request, clauses, (folds[0], index))

    def write(page: Page, place: int) -> Number:
        term, value = method(page, walk.starts[place], holds, ceil(max(bounds)))
        page.equation(chance.names[place], term, value, result=chance.is_result)
        return value

    return write
