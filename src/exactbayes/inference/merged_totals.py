"""Large sums of which little is asked, such as whether three or more of 2,000 parts fail."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from exactbayes.inference.pieces import Pieces
from exactbayes.model.network.conditionals import DefinedTable
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.folds import Fold, helper, saturating_sum, too_many_to_tabulate
from exactbayes.model.network.variable import Variable

# With more totals than this before its ceiling, a sum is quicker by the methods for plain sums.
_MOST_KEPT_TOTALS = 50


def _is_large_sum(fold: Fold) -> bool:
    return too_many_to_tabulate(fold.most_cells) and fold.is_rational_sum


def merge_totals(pieces: Pieces) -> None:
    """Give one state to all those totals of a fold that no factor tells apart.

    Condition: it is a large rational sum, whose result is neither asked about nor a term of another
    fold.
    """
    for place, fold in enumerate(pieces.folds):
        if _is_large_sum(fold):
            pieces.folds[place] = _with_merged_totals(pieces, fold)


def _with_merged_totals(pieces: Pieces, fold: Fold) -> Fold:
    link = fold.link
    if link in pieces.keep or any(link in other.terms for other in pieces.folds):
        return fold
    sourced = [(owner, factor) for owner, factor in pieces.sourced_factors if link in factor.scope]
    factors = [factor for _, factor in sourced]
    match sourced:
        case [(DefinedTable(variable=defined), factor)] if (
            factor.scope == (link, defined)
            and len(factor.weights) == link.size
            and link not in pieces.allowed
        ):
            pieces.remove(factors)
            function = {key[0]: key[1] for key in factor.weights}
            return _with_merged_totals(pieces, _relinked(fold, defined, function))
    if link in pieces.allowed:
        factors.append(Factor((link,), {(state,): 1 for state in pieces.allowed[link]}))
    kinds = _kinds_of_state(link, factors)
    if max(kinds) + 1 == link.size:
        return fold
    merged = helper(link, max(kinds) + 1)
    pieces.remove(factors)
    for scope, weights, scale in factors:
        axis = scope.index(link)
        by_kind = {
            (*key[:axis], kinds[key[axis]], *key[axis + 1 :]): w for key, w in weights.items()
        }
        pieces.add(Factor((*scope[:axis], merged, *scope[axis + 1 :]), by_kind, scale))
    return _relinked(fold, merged, dict(enumerate(kinds)))


def _relinked(fold: Fold, link: Variable, function: Mapping[int, int]) -> Fold:
    results = {total: function[state] for total, state in fold.results.items()}
    return fold._replace(link=link, results=results)


def _kinds_of_state(variable: Variable, factors: Sequence[Factor]) -> list[int]:
    """A number for each state, which states share if each factor weighs them alike."""
    cells: list[set[Hashable]] = [set() for _ in range(variable.size)]
    for place, factor in enumerate(factors):
        axis = factor.scope.index(variable)
        for key, weight in factor.weights.items():
            cells[key[axis]].add((place, key[:axis], key[axis + 1 :], weight))
    kinds: dict[Hashable, int] = {}
    return [kinds.setdefault(frozenset(column), len(kinds)) for column in cells]


def saturate_sums(pieces: Pieces) -> None:
    """Stop a sum from rising once its result is settled. One may be counted down from its top.

    Condition: it is a large rational sum, and all but a few totals at one end have the same result.
    """
    for place, fold in enumerate(pieces.folds):
        if len(fold.terms) > 2 and _is_large_sum(fold):
            saturated = min(_saturated(fold, 1), _saturated(fold, -1), key=lambda f: len(f.results))
            if len(saturated.results) <= min(_MOST_KEPT_TOTALS, len(fold.results) // 2):
                pieces.folds[place] = saturated


def _saturated(fold: Fold, sign: int) -> Fold:
    """The fold as the distance of its total from the least, or with `sign` -1 from the greatest."""
    base, terms = sign * fold.start, dict[Variable, tuple[Any, ...]]()
    for variable, values in fold.terms.items():
        least = min(sign * value for value in values)
        terms[variable] = tuple(sign * value - least for value in values)
        base += least
    results = sorted((sign * total - base, state) for total, state in fold.results.items())
    ceiling, settled_state = results[-1]
    for distance, state in reversed(results):
        if distance < 0 or state != settled_state:
            break
        ceiling = distance
    kept = {distance: state for distance, state in results if distance <= ceiling}
    return fold._replace(monoid=saturating_sum(ceiling), start=0, terms=terms, results=kept)
