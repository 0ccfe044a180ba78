"""From tables and evidence that hold draws and folds, to plain factors for one query.

A small query keeps its tables whole. A large one goes through `PASSES`.
"""

from collections.abc import Callable, Collection, Sequence
from math import prod
from typing import TypeAlias

from exactbayes.base import limits
from exactbayes.inference import (
    matches,
    merged_totals,
    partial_totals,
    ranges,
    symmetry,
    tallies,
    urns,
)
from exactbayes.inference.elimination import LoweringMethod, SourcedFactor
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.pieces import PendingDraw, Pieces
from exactbayes.model.network.conditionals import Conditional, DefinedTable
from exactbayes.model.network.draws import Draw, DrawnTable
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.folds import (
    FEWER_CASES,
    Fold,
    as_factors,
    is_steady,
    require_few,
    too_many_to_tabulate,
)
from exactbayes.model.network.variable import Variable, combinations
from exactbayes.numbers.arithmetic import Rank

# Up to this many cases the tables stay whole, so that the working can list them.
_FEW_CASES = 2_000

# A pass rewrites a query's pieces in place and keeps its answer. Its docstring gives its condition.
Pass: TypeAlias = Callable[[Pieces], None]

PASSES: Sequence[Pass] = (
    # Simplify the terms of folds.
    symmetry.settle_fixed,
    symmetry.inline,
    symmetry.blur_extremes,
    # Find the smallest form of each draw, and add its factors. These refer to folds by position, so
    # no pass between them may remove one.
    matches.find_matches,
    urns.group_members,
    urns.weigh_members,
    urns.merge_states,
    urns.add_draws,
    partial_totals.reuse_totals,
    # Count values, where that is cheaper than following totals.
    symmetry.count_occupancy,
    symmetry.tally_values,
    tallies.sum_over_tallies,
    # Merge the variables that only folds use.
    symmetry.absorb,
    symmetry.inline,
    symmetry.take_extremes,
    symmetry.forget_spent_values,
    # Ranges are quicker than convolving, which in turn may leave two terms of many.
    merged_totals.merge_totals,
    merged_totals.saturate_sums,
    ranges.sum_over_ranges,
    symmetry.convolve,
    symmetry.inline,
    merged_totals.merge_totals,
    ranges.sum_over_ranges,
    symmetry.split_conjunctions,
)


def lowered(
    plain: Sequence[SourcedFactor],
    tables: Sequence[Conditional],
    evidence: Evidence,
    keep: Sequence[Variable],
    wants_tables: bool,
) -> tuple[list[SourcedFactor], LoweringMethod]:
    """All of a query's factors, with its draws and folds made plain, and a record of how.

    `plain` holds the factors that need no lowering, and `tables` all that the query draws on.
    A query that `wants_tables` keeps them whole however many they are, if its folds are short.
    """
    pieces = Pieces(evidence.allowed, keep)
    pieces.sourced_factors += plain
    _collect_draws(pieces, tables)
    has_draws = bool(pieces.draws)
    definitions = [
        table for table in tables if isinstance(table, DefinedTable) and not table.is_plain
    ]
    asked = [piece for piece in evidence.factors if isinstance(piece, Fold)]
    defined = [piece for table in definitions for piece in table.chain if isinstance(piece, Fold)]
    folds = defined + asked
    sizes = (
        len(pieces.states(table.variable)) or 1
        for table in tables
        if not isinstance(table, DefinedTable)
    )
    # A definition's own factors have all its cases, whatever the evidence rules out.
    is_small = prod(sizes) <= _FEW_CASES and not any(fold.has_many_pairs for fold in defined)
    is_whole = not has_draws and (
        not folds or (wants_tables and all(map(_is_short, folds))) or is_small
    )
    if is_whole:
        pieces.sourced_factors += [
            (table, factor) for table in definitions for factor in table.factors
        ]
        pieces.folds += asked
    else:
        pieces.sourced_factors += [
            (t, piece) for t in definitions for piece in t.chain if not isinstance(piece, Fold)
        ]
        for fold in folds:
            pieces.add(fold)
        withheld = _withhold_piecewise(pieces)
        if wants_tables and not has_draws:
            merged_totals.merge_totals(pieces)
            merged_totals.saturate_sums(pieces)
            is_whole = all(map(_is_short, pieces.folds))
        if not is_whole:
            for rewrite in PASSES:
                rewrite(pieces)
        pieces.sourced_factors += withheld
    # Links that share a table were made for nothing, but each costs its size from here on.
    links = (f for _, f in pieces.sourced_factors if f.scope and f.scope[-1].role == "link")
    cells = [(id(factor.weights), len(factor.weights)) for factor in links]
    require_few(sum(size for _, size in cells) - sum(dict(cells).values()), None)
    fold_cells = 0
    allowed = {**evidence.allowed, **pieces.possible_results()}
    for fold in pieces.folds:
        factors = as_factors(fold, allowed)
        if fold.has_many_pairs and len(allowed[fold.link]) == 1:
            factors[-1:] = _with_link_apart(factors[-1], allowed[fold.link])
        fold_cells += sum(len(factor.weights) for factor in factors)
        what = "this arithmetic has {} cases or more in all"
        limits.require(fold_cells, limits.ALL_CELLS, what, fold.link.span, FEWER_CASES)
        pieces.sourced_factors += [(None, factor) for factor in factors]
    return pieces.sourced_factors, LoweringMethod(
        is_whole, bool(folds) or has_draws, folds, list(dict.fromkeys(pieces.shortcuts))
    )


def _with_link_apart(factor: Factor, state: Collection[int]) -> list[Factor]:
    """A factor whose last variable has just this one `state`, as two that a plan need not join."""
    *terms, link = factor.scope
    weights = {key[:-1]: weight for key, weight in factor.weights.items()}
    return [Factor(tuple(terms), weights), Factor((link,), {(*state,): 1})]


def _is_short(fold: Fold) -> bool:
    """Whether a fold's own factors are cheaper than a query for each of its tables."""
    return is_steady(fold.monoid) and not too_many_to_tabulate(fold.most_cells)


def _withhold_piecewise(pieces: Pieces) -> list[SourcedFactor]:
    """Take out the factors whose weights have regions, and keep their variables.

    A pass would multiply them before any variable was integrated, and so multiply their pieces.
    """
    kept: list[SourcedFactor] = []
    withheld: list[SourcedFactor] = []
    for sourced in pieces.sourced_factors:
        ranks = {getattr(weight, "rank", None) for weight in sourced[1].weights.values()}
        (withheld if Rank.PIECEWISE in ranks else kept).append(sourced)
    pieces.sourced_factors = kept
    pieces.keep.update(variable for _, factor in withheld for variable in factor.scope)
    return withheld


def _collect_draws(pieces: Pieces, tables: Sequence[Conditional]) -> None:
    """Add an ordered draw as a table for each member, if those are small. Others are pending."""
    draws: dict[Draw, list[Variable]] = {}
    for table in tables:
        if isinstance(table, DrawnTable):
            draws.setdefault(table.draw, []).append(table.variable)
    for draw, members in draws.items():
        place = {member: index for index, member in enumerate(draw.members)}
        members.sort(key=place.__getitem__)
        if draw.is_ordered and (
            draw.replaces or combinations([*draw.parents, *members]) <= _FEW_CASES
        ):
            pieces.sourced_factors += [(table, table.factors[0]) for table in draw.in_turn(members)]
            if not draw.replaces and place[members[-1]] >= len(members):
                pieces.shortcuts.append("skipped_draws")
        else:
            pieces.draws.append(PendingDraw(draw, members))
            # The draw has no factors yet to show that its parents are used.
            pieces.keep.update(draw.parents)
