"""Sums, counts, maxima and the like of many variables, kept whole until a query is known."""

import operator
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cmp_to_key, partial, reduce
from heapq import merge, nlargest
from itertools import accumulate, islice, repeat
from math import comb, lcm, prod
from typing import Any, NamedTuple

from exactbayes.base import limits
from exactbayes.base.errors import Span
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import (
    Number,
    Symbolic,
    are_equal,
    are_rational,
    compare,
    divide,
    greatest,
    least,
)

# Adding two formulas counts as this many cases.
_FORMULA_COST = 20
_MOST_TABULATED = 100_000
FEWER_CASES = "combine fewer variables, or give them fewer states, as by counting in larger units"


class Monoid(NamedTuple):
    """A way to aggregate values, such as a sum or a maximum.

    Values are `lift`ed, `add`ed up in any order from `zero`, and the total is `finish`ed.
    """

    zero: Any
    add: Callable[[Any, Any], Any]
    lift: Callable[[Any], Any]
    finish: Callable[[Any], Any]

    def of(self, values: Iterable[Any]) -> Any:
        """The aggregate of some values."""
        return self.finish(reduce(self.add, map(self.lift, values), self.zero))

    def multiples(self, value: Any, most: int) -> tuple[Any, ...]:
        """The totals of none to `most` copies of a lifted value."""
        return tuple(accumulate([self.zero, *[value] * most], self.add))


def _same(value: Any) -> Any:
    return value


def _number(value: Any) -> Any:
    """An event counts as 1 or 0."""
    return 0 + value


def _extreme(is_max: bool, one: Any, other: Any) -> Any:
    if one is None or other is None:
        return other if one is None else one
    if type(one) is type(other) is int:
        return one if (one > other) == is_max else other
    return greatest((one, other)) if is_max else least((one, other))


def _alone(value: Any) -> tuple[Any]:
    return (value,)


def _number_alone(value: Any) -> tuple[Any]:
    return (_number(value),)


def _set_of(value: Any) -> frozenset[Any]:
    return frozenset([value])


def _ranked(count: int, highest: bool, one: tuple[Any, ...], other: tuple[Any, ...]) -> Any:
    values = one + other
    if any(isinstance(value, Symbolic) for value in values):
        # Each is in order already, and a comparison of variables is costly.
        return tuple(islice(merge(one, other, key=cmp_to_key(compare), reverse=highest), count))
    return tuple(sorted(values, reverse=highest)[:count])


def representatives(values: Collection[Any]) -> dict[Any, Any]:
    """For each formula or closed form among some values, the first value that equals it."""
    symbolic = [value for value in values if isinstance(value, Symbolic)]
    if not symbolic:
        return {}
    numbers = [value for value in values if isinstance(value, int | Fraction)] + symbolic
    return {form: next(n for n in numbers if are_equal(form, n)) for form in symbolic}


def _count_distinct(values: frozenset[Any]) -> int:
    return len(values) - sum(form is not same for form, same in representatives(values).items())


def _merged(one: tuple[int, ...], other: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(sorted(one + other))


def _equal_pairs(values: Iterable[int]) -> int:
    return sum(comb(times, 2) for times in Counter(values).values())


SUM = Monoid(0, operator.add, _number, _same)
DISTINCT = Monoid(frozenset(), operator.or_, _set_of, _count_distinct)
# How many pairs of the values are equal.
PAIRS = Monoid((), _merged, _alone, _equal_pairs)
MONOIDS = {
    "sum": SUM,
    "count": SUM,
    "product": Monoid(1, operator.mul, _number, _same),
    "min": Monoid(None, partial(_extreme, False), _number, _same),
    "max": Monoid(None, partial(_extreme, True), _number, _same),
    "any": Monoid(False, operator.or_, _same, _same),
    "all": Monoid(True, operator.and_, _same, _same),
    "distinct": DISTINCT,
}


def is_rational_extreme(monoid: Monoid, values: Iterable[Any]) -> bool:
    """Whether this is a minimum or a maximum, and these values can simply be sorted."""
    is_extreme = monoid in (MONOIDS["min"], MONOIDS["max"])
    return is_extreme and are_rational(values)


def saturating_sum(ceiling: Any) -> Monoid:
    """A sum of values that are 0 or more, which goes no higher than a ceiling."""
    return SUM._replace(add=partial(_add_up_to, ceiling))


def _add_up_to(ceiling: Any, one: Any, other: Any) -> Any:
    return min(one + other, ceiling)


def is_steady(monoid: Monoid) -> bool:
    """Whether a fold of this kind has no more totals on the way than at the end."""
    is_saturating = isinstance(monoid.add, partial) and monoid.add.func is _add_up_to
    return is_saturating or monoid in (SUM, MONOIDS["any"], MONOIDS["all"])


def of_ranked(outer: Monoid, count: int, highest: bool) -> Monoid:
    """The monoid that applies `outer` to the `count` highest or lowest values."""
    return Monoid((), partial(_ranked, count, highest), _number_alone, outer.of)


class Fold(NamedTuple):
    """A constraint that makes the variable `link` an aggregate of other variables.

    `link` is in the state that `results` gives for the monoid's total of `start` and the terms.
    `terms` hold a lifted value for each state of each variable. `results` has every total that
    can occur, unless the fold `is_capped`: then one that it lacks has weight 0, and so has any that
    passes through one. `ways` weighs each addition.
    """

    link: Variable
    results: Mapping[Any, int]
    monoid: Monoid
    start: Any
    terms: Mapping[Variable, tuple[Any, ...]]
    is_capped: bool = False
    ways: Callable[[Any, Any], int] | None = None

    @property
    def scope(self) -> tuple[Variable, ...]:
        return *self.terms, self.link

    @property
    def most_cells(self) -> int:
        """A bound on the cells of its factors, if its monoid `is_steady`."""
        return len(self.results) * sum(map(len, self.terms.values()))

    @property
    def is_rational_sum(self) -> bool:
        """Whether it is a sum of fractions that is not capped."""
        numbers = (*self.terms.values(), [self.start], self.results)
        is_sum = self.monoid == SUM and not self.is_capped
        return is_sum and all(map(are_rational, numbers))

    @property
    def has_many_pairs(self) -> bool:
        """Whether its two longest terms alone would make a large table."""
        return too_many_to_tabulate(prod(nlargest(2, map(len, self.terms.values()))))

    def result(self, total: Any) -> int | None:
        """The state of `link` for a total, or None if that total has weight 0."""
        return self.results.get(self.monoid.finish(total))


def as_factors(piece: Factor | Fold, allowed: Mapping[Variable, Collection[int]]) -> list[Factor]:
    """A fold as small factors, with a link for the total so far after each term."""
    if isinstance(piece, Factor):
        return [piece]
    link, results, monoid, start, terms, is_capped, ways = piece
    if not terms:
        result = piece.result(start)
        return [Factor((link,), {} if result is None else {(result,): 1})]
    if monoid == SUM and not is_capped:
        require_few(_fewest_cells(terms, allowed), link.span)
    factors, cells = [], 0
    before: tuple[Variable, ...] = ()
    totals: dict[Any, Key] = {start: ()}
    for number, (variable, values) in enumerate(terms.items(), 1):
        states = sorted(allowed.get(variable, range(variable.size)))
        cells += len(totals) * len(states)
        require_few(cells, link.span)
        added = [values[state] for state in states]
        rows = [
            (total, key, list(map(monoid.add, repeat(total), added)))
            for total, key in totals.items()
        ]
        reached = dict.fromkeys(
            t for *_, sums in rows for t in sums if not is_capped or t in results
        )
        is_first, is_last = number == 1, number == len(terms)
        is_one_to_one = len(reached) == len(states)
        if is_first and not is_last and is_one_to_one and piece.has_many_pairs and not is_capped:
            # A copy of the first variable would hide from a plan that other factors have it too.
            before = (variable,)
            totals = {total: (state,) for state, total in zip(states, reached)}
            continue
        if is_last:
            after = link
            possible = allowed.get(link, range(link.size))
            ends = {total: piece.result(total) for total in reached}
            totals = {t: (end,) for t, end in ends.items() if end is not None and end in possible}
        else:
            after = helper(link, len(reached))
            totals = {total: (state,) for state, total in enumerate(reached)}
        weights: dict[Key, Number] = {
            (*key, state, *totals[total]): ways(so_far, value) if ways else 1
            for so_far, key, sums in rows
            for state, value, total in zip(states, added, sums)
            if total in totals
        }
        factors.append(Factor((*before, variable, after), weights))
        before = (after,)
    return factors


def _fewest_cells(
    terms: Mapping[Variable, tuple[Any, ...]], allowed: Mapping[Variable, Collection[int]]
) -> int:
    """A lower bound on the cells of a sum's factors, by which one too large is refused at once."""
    cells, totals = 0, 1
    for variable, values in terms.items():
        states = allowed.get(variable, range(variable.size))
        cells += totals * len(states)
        # Adding one of n values to one of m gives m + n - 1 sums at least.
        totals += len({values[state] for state in states}) - 1
    return cells


def helper(of: Variable, size: int) -> Variable:
    """A variable for a step on the way to another."""
    return Variable(f"part of {of.name}", map(str, range(max(size, 1))), "link", of.span)


def too_many_to_tabulate(cases: int) -> bool:
    """Whether arithmetic with so many cases is better kept as a fold, which may need no table."""
    return cases > _MOST_TABULATED


def require_few(cases: int, span: Span | None, help: str = FEWER_CASES) -> None:
    """Refuse arithmetic that has too many cases."""
    limits.require(cases, limits.TABLE_CELLS, "this arithmetic has {} cases or more", span, help)


def totals_of(monoid: Monoid, start: Any, terms: Sequence[tuple[Any, ...]], span: Span) -> set[Any]:
    """The finished totals that could be reached if the terms were independent."""
    if monoid == PAIRS:
        return set(range(comb(len(terms), 2) + 1))
    choices = list(map(set, terms))
    if monoid == DISTINCT:
        every = start.union(*(value for choice in choices for value in choice))
        most = len(start) + sum(max(map(len, choice)) for choice in choices)
        fewest = max(len(start), 1) if terms else len(start)
        return set(range(fewest, min(len(every), most) + 1))
    if start is None and is_rational_extreme(monoid, every := set().union(*choices)):
        # A value can be the maximum if it is at least each term's least.
        is_maximum = monoid == MONOIDS["max"]
        end = monoid.of(min(choice) if is_maximum else max(choice) for choice in choices)
        return {value for value in every if monoid.add(value, end) == value}
    if monoid == SUM and are_rational(every := {start}.union(*choices)):
        denominator = lcm(*{value.denominator for value in every})
        if denominator * sum(max(choice) - min(choice) for choice in choices) <= limits.STATES:
            wholes = [{int(value * denominator) for value in choice} for choice in choices]
            sums = _whole_sums(int(start * denominator), wholes)
            return sums if denominator == 1 else {divide(whole, denominator) for whole in sums}
    reached, cases = {start}, 0
    settled = None  # A choice that added no new total, and so adds none if it comes again.
    for choice in choices:
        if choice != settled:
            is_slow = any(isinstance(value, Symbolic) for value in choice)
            cases += len(reached) * len(choice) * (_FORMULA_COST if is_slow else 1)
            require_few(cases, span)
            reached, earlier = {monoid.add(a, b) for a in reached for b in choice}, reached
            settled = choice if reached == earlier else None
    return set(map(monoid.finish, reached))


def _whole_sums(start: int, choices: Sequence[set[int]]) -> set[int]:
    """The reachable sums of integers, kept as a bit set so that adding a number is a shift."""
    bits = 1
    for choice in choices:
        low = min(choice)
        bits = reduce(operator.or_, (bits << (value - low) for value in choice))
        start += low
    return {start + place for place, bit in enumerate(reversed(f"{bits:b}")) if bit == "1"}
