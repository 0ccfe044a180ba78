"""The factors of a draw, as small as a query's use of its members allows."""

import itertools
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from math import comb, perm, prod
from typing import Any, NamedTuple, TypeAlias

from exactbayes.base import limits
from exactbayes.inference.convolution import require_additions
from exactbayes.inference.pieces import Pieces, Terms
from exactbayes.model.network.draws import Draw
from exactbayes.model.network.factor import Factor, scaled_factor
from exactbayes.model.network.folds import DISTINCT, PAIRS, SUM, Fold, helper, require_few
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, divide, product, total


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


def add_counts(pieces: Pieces, draw: Draw, members: Sequence[Variable]) -> None:
    """Add the factors of an unordered draw, whose members count the things of each kind."""
    place = {member: index for index, member in enumerate(draw.members)}
    urns = {}
    for key, (lots, taken) in draw.urns.items():
        tallied = [lots[place[member]] for member in members]
        urns[key] = TalliedUrn(tallied, sum(lots) - sum(tallied), sum(lots), taken)
    add_tallies(pieces, members, draw.parents, urns, draw.replaces)


def add_by_value(
    pieces: Pieces,
    members: Sequence[Variable],
    terms: Terms,
    parents: tuple[Variable, ...],
    urns: Mapping[Key, tuple[Sequence[Number], Number]],
    replaces: bool,
) -> None:
    """Replace members that are alike by a tally of how many show each value.

    `urns` hold the count or weight of each of a member's states, and the whole.
    """
    kinds: dict[tuple[Any, ...], list[int]] = {}
    for state in pieces.states(members[0]):
        kinds.setdefault(tuple(values[state] for _, values in terms), []).append(state)
    monoids, count = [pieces.folds[place].monoid for place, _ in terms], len(members)
    idle = kinds.pop(tuple(monoid.zero for monoid in monoids), [])
    lots = {
        key: TalliedUrn(
            [total(amounts[s] for s in states) for states in kinds.values()],
            total(amounts[s] for s in idle),
            whole,
            count,
        )
        for key, (amounts, whole) in urns.items()
    }
    tallies = []
    pieces.drop_terms(members, terms)
    if replaces and not idle and _add_occupancy(pieces, terms, list(kinds), parents, lots):
        return
    for index, kind in enumerate(kinds):
        present: list[Any] = [urn.tallied[index] for urn in lots.values()]
        most = count if replaces else min(count, max(present, default=0))
        tally = helper(members[0], most + 1)
        tallies.append(tally)
        contributions = zip(terms, monoids, kind)
        pieces.set_terms(
            tally,
            (
                (place, m.multiples(value, most))
                for (place, _), m, value in contributions
                if value != m.zero
            ),
        )
    for place, _ in terms:
        pieces.folds[place] = _counting_values(pieces.folds[place], tallies)
    add_tallies(pieces, tallies, parents, lots, replaces)


def _add_occupancy(
    pieces: Pieces,
    terms: Terms,
    kinds: Sequence[tuple[Any, ...]],
    parents: tuple[Variable, ...],
    urns: Mapping[Key, TalliedUrn],
) -> bool:
    """If all that matters is how many of some equally likely values come up, follow just that."""
    place, fold = terms[0][0], pieces.folds[terms[0][0]]
    if len(terms) > 1 or fold.monoid != DISTINCT or fold.terms or fold.start:
        return False
    if {len(value_set) for [value_set] in kinds} != {1}:
        return False
    if any(len(set(urn.tallied)) > 1 for urn in urns.values()):
        return False
    values, count, ways = len(kinds), max((urn.taken for urn in urns.values()), default=0), [1]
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
    return True


def _counting_values(fold: Fold, tallies: Sequence[Variable]) -> Fold:
    """Where no two tallies share a value, their distinct values or equal pairs just add up."""
    if fold.monoid not in (DISTINCT, PAIRS) or not fold.terms.keys() <= set(tallies):
        return fold
    tallied_values = [value for values in fold.terms.values() for value in set(values[-1])]
    if len(set(tallied_values)) < len(tallied_values):
        return fold
    _, add, _, finish = fold.monoid
    start = finish(fold.start)
    terms = {
        tally: tuple(finish(add(fold.start, value)) - start for value in values)
        for tally, values in fold.terms.items()
    }
    return fold._replace(monoid=SUM, start=start, terms=terms)


def add_ordered(pieces: Pieces, draw: Draw, members: Sequence[Variable]) -> None:
    """Add the factors of an ordered draw without replacement.

    Its members may be taken in any order, and the others ignored.
    """
    uses, terms = pieces.uses(), pieces.terms()
    if _add_matches(pieces, draw, members, uses.keys() | pieces.keep):
        return
    alike: dict[Hashable, list[Variable]] = {}
    for member in (m for m in members if m not in uses and m not in pieces.keep):
        alike.setdefault((terms.get(member, ()), pieces.allowed.get(member)), []).append(member)
    group = max((group for group in alike.values() if len(group) > 1), key=len, default=[])
    roles = {
        m: _roles(pieces, m, terms.get(m, ()), uses.get(m, ()))
        for m in [*(m for m in members if m not in group), *group[:1]]
    }
    named = sorted((m for m in members if m not in group), key=lambda m: -max(roles[m]))
    last, left = _add_named(pieces, draw, named, [roles[m] for m in [*named, *group[:1]]])
    if group:
        urns: dict[Key, Any] = {(index,): (lots, sum(lots)) for index, lots in enumerate(left)}
        add_by_value(pieces, group, terms.get(group[0], ()), (last,), urns, replaces=False)


def _numbered(things: Iterable[Hashable]) -> list[int]:
    """For each thing, the position of the first that equals it."""
    firsts: dict[Hashable, int] = {}
    return [firsts.setdefault(thing, index) for index, thing in enumerate(things)]


def _roles(pieces: Pieces, member: Variable, terms: Terms, factors: Sequence[Factor]) -> list[int]:
    """For each state, the first that the query cannot tell from it."""
    allowed = set(pieces.states(member))
    is_kept = member in pieces.keep
    slices: list[list[Any]] = [[state] if is_kept else [] for state in range(member.size)]
    for number, (scope, weights, _) in enumerate(factors):
        at = scope.index(member)
        for key, weight in weights.items():
            slices[key[at]].append((number, key[:at], key[at + 1 :], weight))
    return _numbered(
        (frozenset(cells), *(values[state] for _, values in terms)) if state in allowed else None
        for state, cells in enumerate(slices)
    )


# A row of the parents, and the kinds that are gone from its urn.
_History: TypeAlias = tuple[Key, tuple[int, ...]]


def _add_named(
    pieces: Pieces, draw: Draw, members: Sequence[Variable], roles: Sequence[list[int]]
) -> tuple[Variable, list[list[int]]]:
    """Add a chain of factors that remembers only what later members can tell apart.

    One state stands for its kind. The result is the chain's last link and, if there are `roles` to
    come, what each state of that leaves.
    """
    kinds = [[0] * draw.members[0].size]
    for role in reversed(roles):
        kinds.insert(0, _numbered(zip(role, kinds[0])))
    histories: dict[_History, int] = {(key, ()): index for index, key in enumerate(draw.urns)}
    link, cells = helper(draw.members[0], len(histories)), 0
    orders = {
        (*key, i): Fraction(1, perm(sum(draw.urns[key].lots), len(members)))
        for (key, _), i in histories.items()
    }
    pieces.add(scaled_factor((*draw.parents, link), orders))
    for member, current_kinds, later_kinds in zip(members, kinds, kinds[1:]):
        states = [state for state in pieces.states(member) if current_kinds[state] == state]
        cells += len(histories) * len(states)
        require_few(cells, draw.span)
        lots = {key: _by_kind(urn.lots, current_kinds) for key, urn in draw.urns.items()}
        weights: dict[Key, Number] = {}
        earlier, histories = histories, {}
        for (key, gone), before in earlier.items():
            known = [later_kinds[kind] for kind in gone]
            for state in states:
                if ways := lots[key][state] - gone.count(state):
                    history = key, tuple(sorted([*known, later_kinds[state]]))
                    weights[before, state, histories.setdefault(history, len(histories))] = ways
        next_link = helper(member, len(histories))
        pieces.add(Factor((link, member, next_link), weights))
        link = next_link
    left = []
    if len(roles) > len(members):
        for key, gone in histories:
            remaining = _by_kind(draw.urns[key].lots, kinds[len(members)])
            for state in gone:
                remaining[state] -= 1
            left.append(remaining)
    return link, left


def _by_kind(lots: Sequence[int], kinds: Sequence[int]) -> list[int]:
    counts = [0] * len(lots)
    for lot, kind in zip(lots, kinds):
        counts[kind] += lot
    return counts


def _add_matches(
    pieces: Pieces, draw: Draw, members: Sequence[Variable], used: Collection[Variable]
) -> bool:
    """If most members match a state of their own or not, as hats do heads, count the matches."""
    terms = pieces.terms()
    named = [m for m in members if m in used or len(pieces.states(m)) == 1]
    others = [m for m in members if m not in named]
    member_matches = [_match(pieces, member, terms.get(member, ())) for member in others]
    matched_states = {match[0] for match in member_matches if match}
    contributions = {match[1:] for match in member_matches if match}
    count, rows = len(others), len(draw.urns) * prod(len(pieces.states(m)) for m in named)
    if (
        len(contributions) != 1
        or len(matched_states) < count
        or rows * count**2 > limits.ADDITIONS // 5
    ):
        return False
    [(hit, miss)] = contributions
    weights: dict[Key, Number] = {}
    for key, urn in draw.urns.items():
        for gone in itertools.product(*map(pieces.states, named)):
            lots, first = list(urn.lots), 1
            for state in gone:
                first, lots[state] = first * lots[state], lots[state] - 1
            if first:
                ways = _matchings([lots[state] for state in matched_states], sum(lots))
                for k in range(1 if hit is None else count + 1):
                    orders = perm(sum(urn.lots), len(members))
                    weights[*key, *gone, k] = Fraction(first * ways[k], orders)
    matches = helper(members[0], count + 1)
    pieces.add(scaled_factor((*draw.parents, *named, matches), weights))
    pieces.drop_terms(others, terms.get(others[0], ()))
    for (place, value), (_, other) in zip(hit or miss, miss):
        monoid = pieces.folds[place].monoid
        hits, misses = monoid.multiples(value, count), monoid.multiples(other, count)
        pieces.set_terms(matches, [(place, tuple(map(monoid.add, hits, reversed(misses))))])
    pieces.remarks.append(
        "The ways to get each number of matches are counted by inclusion and exclusion."
    )
    return True


def _match(pieces: Pieces, member: Variable, terms: Terms) -> tuple[int, Any, Any] | None:
    """The one state that differs from the rest; what it gives the folds, or None if it is ruled
    out; and what the rest give.
    """
    allowed, kinds = set(pieces.states(member)), dict[Hashable, list[int]]()
    for state in range(member.size):
        gives = (
            tuple((place, values[state]) for place, values in terms) if state in allowed else None
        )
        kinds.setdefault(gives, []).append(state)
    hit, *misses = sorted(kinds, key=lambda kind: len(kinds[kind]))
    is_match = len(kinds[hit]) == len(misses) == 1 and misses[0] is not None
    return (kinds[hit][0], hit, misses[0]) if is_match else None


def _matchings(lots: Sequence[int], whole: int) -> list[int]:
    """The ways to get each number of matches, where each member has so many things to match."""
    count, chosen = len(lots), [1]
    for lot in lots:
        chosen = [a + lot * b for a, b in zip([*chosen, 0], [0, *chosen])]
    # The ways in which some j members are sure to match, as a polynomial in x, are taken at x - 1.
    ways: list[int] = []
    for j in reversed(range(count + 1)):
        ways = [b - a for a, b in zip([*ways, 0], [chosen[j] * perm(whole - j, count - j), *ways])]
    return ways
