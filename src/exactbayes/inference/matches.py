"""Draws whose members each match one state or not, as hats do heads."""

import itertools
from collections.abc import Hashable, Sequence
from fractions import Fraction
from math import perm, prod
from typing import Any

from exactbayes.base import limits
from exactbayes.inference.pieces import Matching, Pieces, Terms
from exactbayes.model.network.draws import Draw
from exactbayes.model.network.factor import scaled_factor
from exactbayes.model.network.folds import helper
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number


def find_matches(pieces: Pieces) -> None:
    """Have a draw's matches counted by inclusion and exclusion.

    Condition: the draw is ordered. Each member that only folds use, unless it is observed, has one
    state that differs from the rest, and no two have the same. They all give the folds the same for
    a match, and the same for a miss. The other members have few combinations.
    """
    ordered = [pending for pending in pieces.draws if pending.draw.is_ordered]
    if not ordered:
        return
    used, terms = pieces.uses().keys() | pieces.keep, pieces.terms()
    for pending in ordered:
        named = [m for m in pending.members if m in used or len(pieces.states(m)) == 1]
        others = [m for m in pending.members if m not in named]
        matches = [_match(pieces, member, terms.get(member, ())) for member in others]
        states = {match[0] for match in matches if match}
        contributions = {match[1:] for match in matches if match}
        rows = len(pending.draw.urns) * prod(len(pieces.states(m)) for m in named)
        if (
            len(contributions) == 1
            and len(states) == len(others)
            and rows * len(others) ** 2 <= limits.ADDITIONS // 5
        ):
            [(hit, miss)] = contributions
            pending.matching = Matching(others, states, hit, miss)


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


def add_matches(
    pieces: Pieces, draw: Draw, members: Sequence[Variable], matching: Matching
) -> None:
    """Add a draw as one factor, over the number of matches and the members outside `matching`."""
    others, matched_states, hit, miss = matching
    count, matching_members = len(others), set(others)
    named = [member for member in members if member not in matching_members]
    weights: dict[Key, Number] = {}
    for key, urn in draw.urns.items():
        for gone in itertools.product(*map(pieces.states, named)):
            lots, first = list(urn.copies), 1
            for state in gone:
                first, lots[state] = first * lots[state], lots[state] - 1
            if first:
                ways = _matchings([lots[state] for state in matched_states], sum(lots))
                for k in range(1 if hit is None else count + 1):
                    orders = perm(sum(urn.copies), len(members))
                    weights[*key, *gone, k] = Fraction(first * ways[k], orders)
    matches = helper(members[0], count + 1)
    pieces.add(scaled_factor((*draw.parents, *named, matches), weights))
    pieces.drop_terms(others, miss)
    for (place, value), (_, other) in zip(hit or miss, miss):
        monoid = pieces.folds[place].monoid
        hits, misses = monoid.multiples(value, count), monoid.multiples(other, count)
        pieces.set_terms(matches, [(place, tuple(map(monoid.add, hits, reversed(misses))))])
    pieces.shortcuts.append("counted_matches")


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
