"""From tables and evidence that hold draws and folds, to plain factors for one query."""

from collections.abc import Mapping, Sequence
from math import prod

from exactbayes.inference import symmetry, urns
from exactbayes.inference.elimination import LoweringMethod, SourcedFactor
from exactbayes.inference.evidence import Evidence
from exactbayes.inference.pieces import Pieces
from exactbayes.model.network.conditionals import Conditional, DefinedTable
from exactbayes.model.network.draws import Draw, DrawnTable
from exactbayes.model.network.folds import Fold, as_factors, require_few
from exactbayes.model.network.variable import Variable, combinations

# Up to this many cases the tables stay whole, so that the working can list them.
_FEW_CASES = 2_000


def lowered(
    plain: Sequence[SourcedFactor],
    tables: Sequence[Conditional],
    evidence: Evidence,
    keep: Sequence[Variable],
) -> tuple[list[SourcedFactor], LoweringMethod]:
    """All of a query's factors, with its draws and folds made plain, and a record of how.

    `plain` holds the factors that need no lowering, and `tables` all that the query draws on.
    """
    pieces = Pieces(evidence.allowed, keep)
    pieces.sourced_factors += plain
    draws: dict[Draw, list[Variable]] = {}
    for table in tables:
        if isinstance(table, DrawnTable):
            draws.setdefault(table.draw, []).append(table.variable)
    for draw, members in list(draws.items()):
        place = {member: index for index, member in enumerate(draw.members)}
        members.sort(key=place.__getitem__)
        if draw.is_ordered and (
            draw.replaces or combinations([*draw.parents, *members]) <= _FEW_CASES
        ):
            pieces.sourced_factors += [
                (table, table.factors[0]) for table in draw.in_turn(draws.pop(draw))
            ]
            if not draw.replaces and place[members[-1]] >= len(members):
                pieces.remarks.append(
                    "Draws that are not mentioned change nothing: any "
                    "place in the order is as good as the first."
                )
    definitions = [
        table for table in tables if isinstance(table, DefinedTable) and not table.is_plain
    ]
    asked = [piece for piece in evidence.factors if isinstance(piece, Fold)]
    folds = [
        *(piece for table in definitions for piece in table.chain if isinstance(piece, Fold)),
        *asked,
    ]
    sizes = (
        len(pieces.states(table.variable))
        for table in tables
        if not isinstance(table, DefinedTable)
    )
    is_whole = not draws and (not folds or prod(sizes) <= _FEW_CASES)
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
        _condense(pieces, draws)
    # Links that share a table were made for nothing, but each costs its size from here on.
    links = (f for _, f in pieces.sourced_factors if f.scope and f.scope[-1].role == "link")
    cells = [(id(factor.weights), len(factor.weights)) for factor in links]
    require_few(sum(size for _, size in cells) - sum(dict(cells).values()), None)
    pieces.sourced_factors += [
        (None, f) for fold in pieces.folds for f in as_factors(fold, evidence.allowed)
    ]
    return pieces.sourced_factors, LoweringMethod(
        is_whole, bool(folds or draws), folds, list(dict.fromkeys(pieces.remarks))
    )


def _condense(pieces: Pieces, draws: Mapping[Draw, Sequence[Variable]]) -> None:
    # The draws have no factors yet to show that their parents are used.
    pieces.keep.update(parent for draw in draws for parent in draw.parents)
    symmetry.settle_fixed(pieces)
    symmetry.inline(pieces)
    symmetry.blur_extremes(pieces)
    for draw, members in draws.items():
        if draw.is_ordered:
            urns.add_ordered(pieces, draw, members)
        else:
            urns.add_counts(pieces, draw, members)
    symmetry.tally_values(pieces)
    symmetry.absorb(pieces)
    symmetry.inline(pieces)
    symmetry.convolve(pieces)
