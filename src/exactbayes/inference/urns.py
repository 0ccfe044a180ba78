"""The factors of a draw, as small as a query's use of its members allows."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from math import comb, perm
from typing import Any, TypeAlias

from exactbayes.inference.matches import add_matches
from exactbayes.inference.moment_series import MomentSeries, SampleSeries
from exactbayes.inference.pieces import PendingDraw, Pieces, Terms
from exactbayes.inference.tallies import (
    TalliedUrn,
    add_by_value,
    add_extreme,
    add_tallies,
    is_one_extreme,
)
from exactbayes.model.network.draws import Draw
from exactbayes.model.network.factor import Factor, scaled_factor
from exactbayes.model.network.folds import helper, require_few
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number

# So many counts of what an urn has left take as long as one case of arithmetic.
_COUNTS_A_CASE = 8


def group_members(pieces: Pieces) -> None:
    """Have the largest group of a draw's exchangeable members tallied, not followed one by one.

    Condition: the draw is ordered, and is not counted by its matches. Two or more members are used
    only by folds, give those the same terms, and are allowed the same states.
    """
    chained = _chained(pieces)
    if not chained:
        return
    uses, terms = pieces.uses(), pieces.terms()
    for pending in chained:
        alike: dict[Hashable, list[Variable]] = {}
        for member in pending.members:
            if member not in uses and member not in pieces.keep:
                key = terms.get(member, ()), pieces.allowed.get(member)
                alike.setdefault(key, []).append(member)
        groups = (group for group in alike.values() if len(group) > 1)
        pending.exchangeable = max(groups, key=len, default=[])


def weigh_members(pieces: Pieces) -> None:
    """Have the members of a draw that only add to some moments taken together, as one sample.

    Condition: the draw is ordered, and is not counted by its matches. The members are not asked
    about, and each has one factor, of series. They are allowed the same states. No fold uses them,
    or else they have the same series and give the folds the same terms. They are more than the
    members that would otherwise be tallied.
    """
    chained = _chained(pieces)
    if not chained:
        return
    uses, terms = pieces.uses(), pieces.terms()
    for pending in chained:
        alike: dict[Hashable, list[Variable]] = {}
        for member in pending.members:
            match uses.get(member):
                case [Factor((_,), weights)] if isinstance(weights.get((0,)), MomentSeries):
                    in_folds = member in terms and (terms[member], id(weights))
                    if member not in pieces.keep:
                        alike.setdefault((in_folds, pieces.allowed.get(member)), []).append(member)
        members = max(alike.values(), key=len, default=[])
        if len(members) > len(pending.exchangeable):
            factors = [uses[member][0] for member in members]
            sizes = Counter(id(factor.weights) for factor in factors)
            groups: dict[int, Any] = {id(factor.weights): factor.weights for factor in factors}
            pending.weighed = [(sizes[key], [*weights.values()]) for key, weights in groups.items()]
            pending.exchangeable = members
            pieces.remove(factors)


def merge_states(pieces: Pieces) -> None:
    """Let one state of a draw's member stand for several.

    Condition: the draw is ordered, and is not counted by its matches. The member is not asked
    about, and no factor, fold or evidence tells those states apart.
    """
    chained = _chained(pieces)
    if not chained:
        return
    uses, terms = pieces.uses(), pieces.terms()
    for pending in chained:
        for member in [*_named(pending), *pending.exchangeable[:1]]:
            pending.representatives[member] = _representatives(
                pieces, member, terms.get(member, ()), uses.get(member, ())
            )


def add_draws(pieces: Pieces) -> None:
    """Turn each draw into factors, using what earlier passes have found about it.

    Condition: none. Unlike the other passes, this one cannot be left out.
    """
    for pending in pieces.draws:
        if not pending.draw.is_ordered:
            _add_counts(pieces, pending.draw, pending.members)
        elif pending.matching:
            add_matches(pieces, pending.draw, pending.members, pending.matching)
        else:
            _add_ordered(pieces, pending)
    pieces.draws = []


def _chained(pieces: Pieces) -> list[PendingDraw]:
    """The draws that are to become chains of factors."""
    return [pending for pending in pieces.draws if pending.draw.is_ordered and not pending.matching]


def _named(pending: PendingDraw) -> list[Variable]:
    """The members that are followed one by one."""
    exchangeable = set(pending.exchangeable)
    return [member for member in pending.members if member not in exchangeable]


def _add_counts(pieces: Pieces, draw: Draw, members: Sequence[Variable]) -> None:
    """Add the factors of an unordered draw, whose members count the things of each kind."""
    place = {member: index for index, member in enumerate(draw.members)}
    urns = {}
    for key, (lots, taken) in draw.urns.items():
        tallied = [lots[place[member]] for member in members]
        urns[key] = TalliedUrn(tallied, sum(lots) - sum(tallied), sum(lots), taken)
    add_tallies(pieces, members, draw.parents, urns, draw.replaces)


def _add_ordered(pieces: Pieces, pending: PendingDraw) -> None:
    """Add the factors of an ordered draw without replacement.

    Its members may be taken in any order, and the others ignored.
    """
    named, group = _named(pending), pending.exchangeable
    roles = {m: pending.representatives.get(m, range(m.size)) for m in [*named, *group[:1]]}
    if pending.weighed:
        by_state = zip(roles[group[0]], *(series for _, series in pending.weighed))
        roles[group[0]] = _numbered(by_state)
    named.sort(key=lambda member: -max(roles[member]))
    last, left = _add_named(pieces, pending.draw, named, [roles[m] for m in [*named, *group[:1]]])
    if group:
        urns: dict[Key, Any] = {(index,): (lots, sum(lots)) for index, lots in enumerate(left)}
        terms = pieces.terms().get(group[0], ())
        if pending.weighed:
            _add_weighed(pieces, pending, terms, last, urns)
        else:
            add = add_extreme if is_one_extreme(pieces, terms) else add_by_value
            add(pieces, group, terms, (last,), urns, False)


def _add_weighed(
    pieces: Pieces, pending: PendingDraw, terms: Terms, last: Variable, urns: Mapping[Key, Any]
) -> None:
    """Add the factors of a draw's weighed members, for each of the `urns` that the others leave."""
    members, (sizes, weights) = pending.exchangeable, zip(*pending.weighed)
    sample, states = SampleSeries(weights), range(members[0].size)
    products = comb(len(sizes) + weights[0][0].truncation.degree, len(sizes))
    require_few(products * len(states), pending.draw.span)

    def only(lots: Sequence[Number], kind: Collection[int]) -> list[Any]:
        return [lots[state] if state in kind else 0 for state in states]

    def means(lots: Sequence[Number], kind: Collection[int], most: int) -> list[Any]:
        return sample.means(only(lots, kind), [[taken] for taken in range(most + 1)])

    if terms:
        add_by_value(pieces, members, terms, (last,), urns, replaces=False, weigh=means)
        return
    allowed, cells = set(pieces.states(members[0])), dict[Key, Any]()
    for key, (lots, whole) in urns.items():
        within = only(lots, allowed)
        if ways := comb(sum(within), len(members)):
            [mean] = sample.means(within, [sizes])
            cells[key] = mean * Fraction(ways, comb(whole, len(members)))
    pieces.add(Factor((last,), cells))


def _numbered(things: Iterable[Hashable]) -> list[int]:
    """For each thing, the position of the first that equals it."""
    firsts: dict[Hashable, int] = {}
    return [firsts.setdefault(thing, index) for index, thing in enumerate(things)]


def _representatives(
    pieces: Pieces, member: Variable, terms: Terms, factors: Sequence[Factor]
) -> list[int]:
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
    pieces: Pieces, draw: Draw, members: Sequence[Variable], roles: Sequence[Sequence[int]]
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
        (*key, i): Fraction(1, perm(sum(draw.urns[key].copies), len(members)))
        for (key, _), i in histories.items()
    }
    pieces.add(scaled_factor((*draw.parents, link), orders))
    for member, current_kinds, later_kinds in zip(members, kinds, kinds[1:]):
        states = [state for state in pieces.states(member) if current_kinds[state] == state]
        cells += len(histories) * len(states)
        require_few(cells, draw.span)
        lots = {key: _by_kind(urn.copies, current_kinds) for key, urn in draw.urns.items()}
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
        require_few(len(histories) * draw.members[0].size // _COUNTS_A_CASE, draw.span)
        for key, gone in histories:
            remaining = _by_kind(draw.urns[key].copies, kinds[len(members)])
            for state in gone:
                remaining[state] -= 1
            left.append(remaining)
    return link, left


def _by_kind(lots: Sequence[int], kinds: Sequence[int]) -> list[int]:
    counts = [0] * len(lots)
    for lot, kind in zip(lots, kinds):
        counts[kind] += lot
    return counts
