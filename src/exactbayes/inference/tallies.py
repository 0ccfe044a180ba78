"""Variables that are alike, as tallies of how many of them show each value."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from math import comb
from typing import Any, NamedTuple

from exactbayes.inference.convolution import require_additions
from exactbayes.inference.pieces import Pieces, Terms
from exactbayes.model.network.factor import Factor, scaled_factor
from exactbayes.model.network.folds import (
    DISTINCT,
    MONOIDS,
    PAIRS,
    SUM,
    Fold,
    helper,
    is_rational_extreme,
    require_few,
)
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, divide, over_common_denominator, product, total

# A weight that is a series takes as long to find as this many plain cases.
_CASES_A_SERIES = 50


class TalliedUrn(NamedTuple):
    """An urn, split by the kinds that are tallied, from which so many things are `taken`.

    It holds how many things, or what weight, each `tallied` kind has; then the `rest`, and the
    `whole`.
    """

    tallied: Sequence[Number]
    rest: Number
    whole: Number
    taken: int


def add_tallies(
    pieces: Pieces,
    tallies: Sequence[Variable],
    parents: tuple[Variable, ...],
    urns: Mapping[Key, TalliedUrn],
    replaces: bool,
) -> None:
    """Add the ways to fill each tally, a fold that sums them, and the ways to draw what is left."""
    ways: Callable[[Any, int], Number] = _power if replaces else comb
    most = max((urn.taken for urn in urns.values()), default=0)
    require_few(len(urns) * sum(tally.size for tally in tallies), None)

    @cache
    def fillings(size: int, *lots: Number) -> dict[Key, Number]:
        cells = (((*key, n), ways(lot, n)) for key, lot in zip(urns, lots) for n in range(size))
        return {key: weight for key, weight in cells if weight != 0}

    for index, tally in enumerate(tallies):
        lots = (urn.tallied[index] for urn in urns.values())
        pieces.add(Factor((*parents, tally), fillings(tally.size, *lots)))
    used = Variable("the number drawn", map(str, range(most + 1)), "link")
    terms = {tally: tuple(range(tally.size)) for tally in tallies}
    results = {n: n for n in range(most + 1)}
    merges = _merges if replaces else None
    pieces.add(Fold(used, results, SUM, 0, terms, is_capped=True, ways=merges))
    closing = {
        (*key, n): divide(
            (comb(taken, n) if replaces else 1) * ways(rest, taken - n), ways(whole, taken)
        )
        for key, (_, rest, whole, taken) in urns.items()
        for n in range(taken + 1)
    }
    pieces.add(scaled_factor((*parents, used), closing))


def _power(base: Number, times: int) -> Number:
    return base**times if isinstance(base, int) else product([base] * times)


def _merges(one: int, other: int) -> int:
    return comb(one + other, other)


def split_by_value(
    pieces: Pieces,
    members: Sequence[Variable],
    terms: Terms,
    urns: Mapping[Key, tuple[Sequence[Number], Number]],
    has_rest: bool = True,
) -> tuple[dict[tuple[Any, ...], list[int]], dict[Key, TalliedUrn]]:
    """The states of each kind, by what they give the folds, and the urns split by those kinds.

    `urns` hold the count or weight of each of a member's states, and the whole. States that give
    the folds nothing are the rest, if it `has_rest`.
    """
    kinds: dict[tuple[Any, ...], list[int]] = {}
    for state in pieces.states(members[0]):
        kinds.setdefault(tuple(values[state] for _, values in terms), []).append(state)
    monoids, count = [pieces.folds[place].monoid for place, _ in terms], len(members)
    idle = kinds.pop(tuple(monoid.zero for monoid in monoids), []) if has_rest else []
    lots = {
        key: TalliedUrn(
            [total(amounts[s] for s in states) for states in kinds.values()],
            total(amounts[s] for s in idle),
            whole,
            count,
        )
        for key, (amounts, whole) in urns.items()
    }
    return kinds, lots


def add_by_value(
    pieces: Pieces,
    members: Sequence[Variable],
    terms: Terms,
    parents: tuple[Variable, ...],
    urns: Mapping[Key, tuple[Sequence[Number], Number]],
    replaces: bool,
    weigh: Callable[[Sequence[Number], Collection[int], int], Sequence[Any]] | None = None,
) -> None:
    """Replace members that are alike by a tally of how many show each value.

    `urns` hold the count or weight of each of a member's states, and the whole. Given those counts,
    the states of a kind and its greatest tally, `weigh` gives a further weight to each tally.
    """
    kinds, lots = split_by_value(pieces, members, terms, urns, has_rest=not weigh)
    if weigh:
        each = members[0].size + _CASES_A_SERIES * len(members)
        require_few(len(urns) * len(kinds) * each, None)
    monoids, count = [pieces.folds[place].monoid for place, _ in terms], len(members)
    tallies = []
    pieces.drop_terms(members, terms)
    for index, kind in enumerate(kinds):
        present: list[Any] = [urn.tallied[index] for urn in lots.values()]
        most = count if replaces else min(count, max(present, default=0))
        tally = helper(members[0], most + 1)
        tallies.append(tally)
        if weigh:
            states = set(kinds[kind])
            rows = {key: weigh(amounts, states, most) for key, (amounts, _) in urns.items()}
            cells = {(*key, n): w for key, row in rows.items() for n, w in enumerate(row)}
            pieces.add(Factor((*parents, tally), cells))
        contributions = zip(terms, monoids, kind)
        pieces.set_terms(
            tally,
            (
                (place, m.multiples(value, most))
                for (place, _), m, value in contributions
                if value != m.zero
            ),
        )
    pieces.tallies.append(set(tallies))
    add_tallies(pieces, tallies, parents, lots, replaces)


def is_one_extreme(pieces: Pieces, terms: Terms) -> bool:
    """Whether these are the terms of just one fold, a minimum or a maximum of fractions."""
    return len(terms) == 1 and is_rational_extreme(pieces.folds[terms[0][0]].monoid, terms[0][1])


def add_extreme(
    pieces: Pieces,
    members: Sequence[Variable],
    terms: Terms,
    parents: tuple[Variable, ...],
    urns: Mapping[Key, tuple[Sequence[Number], Number]],
    replaces: bool,
) -> None:
    """Replace members that are alike by their maximum or minimum, which is all that they give.

    The maximum is at most x if all are, so its probabilities are differences of such powers.
    """
    ways: Callable[[Any, int], Number] = _power if replaces else comb
    [(place, _)], count = terms, len(members)
    kinds, lots = split_by_value(pieces, members, terms, urns)
    values = [value for (value,) in kinds]
    is_minimum = pieces.folds[place].monoid == MONOIDS["min"]
    order = sorted(range(len(values)), key=values.__getitem__, reverse=is_minimum)
    wholes = dict.fromkeys(urn.whole for urn in lots.values())
    bits = count * max((w.bit_length() for w in wholes if isinstance(w, int)), default=0)
    require_additions(len(lots) * len(values), bits // 2, bits // 2, pieces.folds[place].link.span)
    shares, scale = over_common_denominator([divide(1, ways(whole, count)) for whole in wholes])
    share_of, weights = dict(zip(wholes, shares)), dict[Key, Number]()
    for key, (amounts, _, whole, _) in lots.items():
        within: Number = 0
        earlier: Number = 0
        for kind in (kind for kind in order if amounts[kind] != 0):
            within += amounts[kind]
            if (so_far := ways(within, count)) != earlier:
                weights[*key, kind] = (so_far - earlier) * share_of[whole]
            earlier = so_far
    extreme = helper(members[0], len(values))
    pieces.drop_terms(members, terms)
    pieces.set_terms(extreme, [(place, tuple(values) or terms[0][1][:1])])
    pieces.add(Factor((*parents, extreme), weights, scale))


def add_occupancy(
    pieces: Pieces,
    place: int,
    values: int,
    parents: tuple[Variable, ...],
    urns: Mapping[Key, TalliedUrn],
) -> None:
    """Make the fold at `place` the number of values seen, of so many equally likely `values`.

    The things are drawn with replacement, and take the place of all the fold's terms.
    """
    fold = pieces.folds[place]
    count, ways = max((urn.taken for urn in urns.values()), default=0), [1]
    require_additions(count * min(count, values), count * values.bit_length(), 0, fold.link.span)
    for _ in range(count):
        # Each draw repeats one of the k values, or is the k-th.
        steps = zip(range(values + 1), [*ways, 0], [0, *ways])
        ways = [same * k + fewer * (values - k + 1) for k, same, fewer in steps]
    seen = helper(fold.link, len(ways))
    chances = {
        key: divide(_power(u.tallied[0], count), _power(u.whole, count)) for key, u in urns.items()
    }
    scope, each, scale = scaled_factor(parents, chances)
    weights = {(*key, k): w * n for key, w in each.items() for k, n in enumerate(ways) if n}
    pieces.add(Factor((*scope, seen), weights, scale))
    pieces.folds[place] = fold._replace(monoid=SUM, start=0, terms={seen: tuple(range(len(ways)))})


def sum_over_tallies(pieces: Pieces) -> None:
    """Make a sum of a fold that counts distinct values or equal pairs.

    Condition: its terms are all tallies of the same variables, and no two tallies share a value.
    """
    for place, fold in enumerate(pieces.folds):
        if fold.monoid not in (DISTINCT, PAIRS):
            continue
        if not any(fold.terms.keys() <= tallies for tallies in pieces.tallies):
            continue
        tallied_values = [value for values in fold.terms.values() for value in set(values[-1])]
        if len(set(tallied_values)) < len(tallied_values):
            continue
        _, add, _, finish = fold.monoid
        start = finish(fold.start)
        terms = {
            tally: tuple(finish(add(fold.start, value)) - start for value in values)
            for tally, values in fold.terms.items()
        }
        pieces.folds[place] = fold._replace(monoid=SUM, start=start, terms=terms)
