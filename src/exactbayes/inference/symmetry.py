"""Shrinks folds, by what their terms have in common and by how little is asked of their totals."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from itertools import islice
from math import prod
from typing import NamedTuple

from exactbayes.inference.convolution import Convolution, Totals, Weights
from exactbayes.inference.kernel import contract, restrict
from exactbayes.inference.pieces import Pieces, Terms
from exactbayes.inference.tallies import (
    add_by_value,
    add_extreme,
    add_occupancy,
    is_one_extreme,
    split_by_value,
)
from exactbayes.model.network.conditionals import DefinedTable
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.folds import (
    DISTINCT,
    MONOIDS,
    PAIRS,
    Fold,
    as_factors,
    helper,
    is_rational_extreme,
    too_many_to_tabulate,
)
from exactbayes.model.network.variable import Key, Variable, combinations
from exactbayes.numbers.arithmetic import Number, product

# Up to these sizes, sets of values and joint totals are cheaper than a tally for each value.
_FEW_VALUES, _FEW_TOTALS = 8, 5_000


class _AlikeGroup(NamedTuple):
    """Variables that only folds use, each with one factor, all the same but for their names."""

    members: list[Variable]
    factors: list[Factor]
    terms: Terms


def inline(pieces: Pieces) -> None:
    """Put a function of one variable into the terms of folds. A fold of one term is one too.

    Condition: only folds use the function's value, and it is neither observed nor asked about.
    """
    while _inline_once(pieces):
        pass


def _inline_once(pieces: Pieces) -> bool:
    for place, fold in reversed(list(enumerate(pieces.folds))):
        if len(fold.terms) < 2 and not fold.is_capped:
            del pieces.folds[place]
            [factor] = as_factors(fold, {})
            pieces.sourced_factors.append(
                (DefinedTable(fold.link, fold.terms, fold.link.span, [factor], ""), factor)
            )
    uses, terms, gone = pieces.uses(), pieces.terms(), list[Factor]()
    for owner, factor in pieces.sourced_factors:
        if not (isinstance(owner, DefinedTable) and len(factor.scope) == 2):
            continue
        source, link = factor.scope
        if (
            link in terms
            and len(uses[link]) == 1
            and link not in pieces.keep
            and link not in pieces.allowed
        ):
            # A state that the function leaves out cannot occur.
            function = dict.fromkeys(range(source.size), 0) | dict(factor.weights.keys())  # type: ignore[arg-type]
            pieces.drop_terms([link], terms[link])
            pieces.set_terms(
                source,
                ((p, tuple(values[s] for s in function.values())) for p, values in terms[link]),
            )
            gone.append(factor)
    pieces.remove(gone)
    return bool(gone)


def absorb(pieces: Pieces) -> None:
    """Sum a variable out of a term, so that such terms can be alike.

    Condition: the variable has no parents and is not asked about. Its one use is in a term that is
    a function of it and of one other variable.
    """
    uses, terms = pieces.uses(), pieces.terms()
    summed: dict[Hashable, tuple[Factor, Factor]] = {}
    gone: dict[int, Factor] = {}
    for variable, factors in uses.items():
        if len(factors) != 2 or variable in terms or variable in pieces.keep:
            continue
        table, use = sorted(factors, key=lambda factor: factor.scope[-1] is not variable)
        is_term = table.scope[-1] is variable and use.scope[-1] in terms
        if not is_term or len(use.scope) != 3 or len(table.scope) > 1 or id(use) in gone:
            continue
        scope = tuple(other for other in use.scope if other is not variable)
        key = id(use.weights), use.scope.index(variable), pieces.allowed.get(variable)
        if key not in summed or summed[key][0].weights != table.weights:
            possible = restrict(table, pieces.allowed, [variable])
            summed[key] = table, contract(use, possible, scope)
        gone |= {id(table): table, id(use): use}
        pieces.add(Factor(scope, summed[key][1].weights, table.scale * use.scale))
    pieces.remove(gone.values())


def settle_fixed(pieces: Pieces) -> None:
    """Make a constant of a term.

    Condition: the evidence leaves its variable one state, and the fold is not capped.
    """
    for place, fold in enumerate(pieces.folds):
        start, terms = fold.start, dict(fold.terms)
        if not fold.is_capped:
            for variable in fold.terms:
                states = pieces.states(variable)
                if len(states) == 1:
                    start = fold.monoid.add(start, terms.pop(variable)[states[0]])
        pieces.folds[place] = fold._replace(start=start, terms=terms)


def split_conjunctions(pieces: Pieces) -> None:
    """Replace a fold by a condition on each of its terms, which ties none of them together.

    Condition: it is an `all` that must hold or an `any` that must not, and no constant settles it.
    """
    uses = pieces.uses()

    def is_conjunction(fold: Fold) -> bool:
        if fold.monoid not in (MONOIDS["all"], MONOIDS["any"]) or fold.start != fold.monoid.zero:
            return False
        only = {(fold.result(fold.start),)}
        return any(factor.weights.keys() == only for factor in uses.get(fold.link, ()))

    folds, pieces.folds = pieces.folds, []
    for fold in folds:
        if not is_conjunction(fold):
            pieces.folds.append(fold)
            continue
        for variable, values in fold.terms.items():
            states = ((state,) for state, value in enumerate(values) if value == fold.start)
            pieces.add(Factor((variable,), dict.fromkeys(states, 1)))


def blur_extremes(pieces: Pieces) -> None:
    """Merge the values of a minimum or maximum that lie between the same two bounds.

    Condition: its terms are rational, and it is only compared with numbers, which are the bounds.
    """
    uses, terms = pieces.uses(), pieces.terms()
    for place, fold in enumerate(pieces.folds):
        link, factors = fold.link, uses.get(fold.link, ())
        is_compared = (
            link not in pieces.keep
            and link not in terms
            and all(len(f.scope) == 1 for f in factors)
        )
        values = (value for term in (*fold.terms.values(), [fold.start or 0]) for value in term)
        if not (is_compared and is_rational_extreme(fold.monoid, values)):
            continue
        # Each value is rounded down to the last at which some comparison changes its outcome.
        thresholds, previous = [], None
        for value, state in sorted(fold.results.items()):
            outcomes = [factor.weights.get((state,)) for factor in factors]
            if outcomes != previous:
                thresholds.append(value)
            previous = outcomes
        blurred = {
            variable: tuple(thresholds[max(bisect_right(thresholds, x) - 1, 0)] for x in values)
            for variable, values in fold.terms.items()
        }
        pieces.folds[place] = fold._replace(terms=blurred)


def _alike(pieces: Pieces) -> list[_AlikeGroup]:
    uses, links = pieces.uses(), {fold.link for fold in pieces.folds}
    groups: dict[Hashable, list[_AlikeGroup]] = {}
    for variable, terms in pieces.terms().items():
        match uses.get(variable):
            case [factor] if factor.scope[-1] is variable and not (
                variable in links or variable in pieces.keep
            ):
                # A few weights tell most tables apart, and hashing them all is slow.
                some = tuple(islice(factor.weights.items(), 4))
                key = factor.scope[:-1], some, factor.scale, terms, pieces.allowed.get(variable)
                like = groups.setdefault(key, [])
                group = next((g for g in like if g.factors[0].weights == factor.weights), None)
                if not group:
                    group = _AlikeGroup([], [], terms)
                    like.append(group)
                group.members.append(variable)
                group.factors.append(factor)
    return [group for like in groups.values() for group in like]


def _rows(factor: Factor) -> dict[Key, list[Number]]:
    rows: dict[Key, list[Number]] = {}
    for (*key, state), weight in factor.weights.items():
        if tuple(key) not in rows:
            rows[tuple(key)] = [0] * factor.scope[-1].size
        rows[tuple(key)][state] = weight
    return rows


def _urns(factor: Factor) -> dict[Key, tuple[list[Number], Number]]:
    """Each row of a table as an urn: the weight of each state, and the whole."""
    return {key: (row, factor.scale) for key, row in _rows(factor).items()}


def _is_worth_tallying(pieces: Pieces, group: _AlikeGroup) -> bool:
    """Whether a tally for each value is cheaper than the joint totals of a group's folds."""
    folds = [pieces.folds[place] for place, _ in group.terms]
    if len(group.members) < 2 or any(fold.is_capped for fold in folds):
        return False
    has_many_sets = any(
        fold.monoid == PAIRS or (fold.monoid == DISTINCT and len(set(values)) > _FEW_VALUES)
        for fold, (_, values) in zip(folds, group.terms)
    )
    has_many_totals = len(folds) > 2 and prod(fold.link.size for fold in folds) > _FEW_TOTALS
    return has_many_sets or has_many_totals


def count_occupancy(pieces: Pieces) -> None:
    """Follow just how many different values have come up.

    Condition: variables with like tables are all that a `distinct` counts, and have no other use.
    Each gives it one of many values, which are equally likely.
    """
    if not any(fold.monoid == DISTINCT and not fold.start for fold in pieces.folds):
        return
    for group in _alike(pieces):
        members, factors, terms = group
        place, _ = terms[0]
        fold = pieces.folds[place]
        is_whole_fold = len(terms) == 1 and len(fold.terms) == len(members) and not fold.start
        if fold.monoid != DISTINCT or not is_whole_fold or not _is_worth_tallying(pieces, group):
            continue
        if {len(terms[0][1][state]) for state in pieces.states(members[0])} != {1}:
            continue
        kinds, urns = split_by_value(pieces, members, terms, _urns(factors[0]))
        if all(len(set(urn.tallied)) == 1 for urn in urns.values()):
            pieces.remove(factors)
            add_occupancy(pieces, place, len(kinds), factors[0].scope[:-1], urns)
            pieces.shortcuts.append("tallied_values")


def tally_values(pieces: Pieces) -> None:
    """Replace variables by counts of how often each value comes up.

    Condition: they have like tables and only folds use them, none of which is capped. Those folds
    would otherwise have many joint totals.
    """
    for group in _alike(pieces):
        if _is_worth_tallying(pieces, group):
            members, factors, terms = group
            parents = factors[0].scope[:-1]
            pieces.remove(factors)
            add_by_value(pieces, members, terms, parents, _urns(factors[0]), replaces=True)
            pieces.shortcuts.append("tallied_values")


def take_extremes(pieces: Pieces) -> None:
    """Replace variables by their maximum or minimum.

    Condition: they have like tables, and are used only by that fold, to which they give fractions.
    """
    if not any(is_rational_extreme(fold.monoid, ()) for fold in pieces.folds):
        return
    for members, factors, terms in _alike(pieces):
        if len(members) > 1 and is_one_extreme(pieces, terms):
            pieces.remove(factors)
            add_extreme(pieces, members, terms, factors[0].scope[:-1], _urns(factors[0]), True)


def forget_spent_values(pieces: Pieces) -> None:
    """Let `convolve` forget which values came up, once no later term can repeat them.

    Condition: the fold is a `distinct`, so only how many of them came up matters.
    """
    pieces.forgetful = {fold.link for fold in pieces.folds if fold.monoid == DISTINCT}


def convolve(pieces: Pieces) -> None:
    """Replace variables by one, whose states are their joint totals.

    Condition: they have the same parents, and only folds use them. They are terms of the same
    folds, or of the same capped ones.
    """
    together: dict[Hashable, list[_AlikeGroup]] = {}
    for group in _alike(pieces):
        places = [place for place, _ in group.terms]
        pools = [place for place in places if pieces.folds[place].is_capped]
        together.setdefault((group.factors[0].scope[:-1], *(pools or places)), []).append(group)
    for groups in together.values():
        members = [member for group in groups for member in group.members]
        fold_count = len({place for group in groups for place, _ in group.terms})
        # In several folds, two variables have about as many joint totals as pairs of states.
        is_pair = len(members) == 2 and fold_count > 1
        if len(members) > 1 and not (is_pair and too_many_to_tabulate(combinations(members))):
            _merge(pieces, sorted(groups, key=lambda group: -len(group.members)))


def _by_values(
    pieces: Pieces, groups: Sequence[_AlikeGroup], places: Sequence[int]
) -> tuple[Sequence[_AlikeGroup], int, list[list[int]]]:
    """Order the groups by their values in the largest `distinct` that may forget values.

    The result is the groups; which total that `distinct` is; and after each group, the values that
    can come up no more.
    """
    sets = [place for place in places if pieces.folds[place].link in pieces.forgetful]
    if not sets:
        return groups, 0, [[] for _ in groups]
    place = max(sets, key=lambda place: pieces.folds[place].link.size)
    fold, merged = pieces.folds[place], {m for group in groups for m in group.members}
    values = {variable: frozenset().union(*term) for variable, term in fold.terms.items()}
    groups = sorted(groups, key=lambda group: sorted(values.get(group.members[0], ())))
    every = frozenset().union(*values.values())
    later = fold.start.union(*(held for v, held in values.items() if v not in merged))
    spent = []
    for group in reversed(groups):
        spent.append(sorted(every - later))
        later |= values.get(group.members[0], frozenset())
    return groups, places.index(place), spent[::-1]


def _forgetting(weights: Weights, at: int, spent: Sequence[int]) -> Weights:
    """Merge totals that differ only in which `spent` values came up.

    Those can come up no more, so only how many did matters, and the first few will do.
    """
    gone, merged = frozenset(spent), dict[Totals, Number]()
    for totals, weight in weights.items():
        seen = (totals[at] - gone).union(spent[: len(totals[at] & gone)])
        key = (*totals[:at], seen, *totals[at + 1 :])
        merged[key] = merged.get(key, 0) + weight
    return merged


def _merge(pieces: Pieces, groups: Sequence[_AlikeGroup]) -> None:
    """Replace the members of these groups by one variable for their joint totals."""
    places = sorted({place for group in groups for place, _ in group.terms})
    convolution = Convolution([pieces.folds[place] for place in places])
    groups, distinct_at, spent = _by_values(pieces, groups, places)
    tables = [_rows(group.factors[0]) for group in groups]
    totals: dict[Totals, int] = {}
    weights: dict[Key, Number] = {}
    for key in (key for key in tables[0] if all(key in table for table in tables)):
        so_far: Weights = {convolution.zero: 1}
        for (members, _, terms), table, spent_values in zip(groups, tables, spent):
            one: dict[Totals, Number] = {}
            term_of = dict(terms)
            for state in (s for s in pieces.states(members[0]) if table[key][s] != 0):
                values = tuple(
                    term_of[p][state] if p in term_of else zero
                    for p, zero in zip(places, convolution.zero)
                )
                one[values] = one.get(values, 0) + table[key][state]
            so_far = convolution.with_copies(so_far, one, len(members))
            if spent_values:
                so_far = _forgetting(so_far, distinct_at, spent_values)
        weights |= {
            (*key, totals.setdefault(total, len(totals))): w
            for total, w in so_far.items()
            if w != 0
        }
    merged = helper(groups[0].members[0], len(totals))
    factors = [factor for group in groups for factor in group.factors]
    pieces.remove(factors)
    pieces.add(Factor((*factors[0].scope[:-1], merged), weights, product(f.scale for f in factors)))
    for members, _, terms in groups:
        pieces.drop_terms(members, terms)
    pieces.set_terms(merged, zip(places, zip(*(totals or [convolution.zero]))))
