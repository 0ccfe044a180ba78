"""Folds that hold all the terms of another, as the running totals of a random walk do."""

from collections.abc import Mapping
from typing import Any

from exactbayes.inference.pieces import Pieces
from exactbayes.model.network.folds import MONOIDS, SUM, Fold
from exactbayes.model.network.variable import Variable

# For these, a total that is added again changes nothing.
_IDEMPOTENT = [MONOIDS[name] for name in ("min", "max", "any", "all")]


def reuse_totals(pieces: Pieces) -> None:
    """Put another fold's total in the place of its terms, so that running totals form a chain.

    Condition: both folds are sums, or the same extreme or connective, and neither is capped. One
    has each term of the other, whose link has a state for each total.
    """
    folds = list(pieces.folds)
    # For each variable, the largest fold so far of each kind that has it as its first term.
    starting: dict[tuple[Variable, Any], Fold] = {}
    for place in sorted(range(len(folds)), key=lambda place: len(folds[place].terms)):
        fold = folds[place]
        if fold.is_capped or len(fold.terms) < 2 or fold.monoid not in (SUM, *_IDEMPOTENT):
            continue
        candidates = (starting.get((variable, fold.monoid)) for variable in fold.terms)
        parts = [part for part in candidates if part and _is_within(part, fold)]
        if parts:
            pieces.folds[place] = _built_on(max(parts, key=lambda part: len(part.terms)), fold)
        if len(set(fold.results.values())) == len(fold.results) == fold.link.size:
            starting[next(iter(fold.terms)), fold.monoid] = fold


def _is_within(part: Fold, fold: Fold) -> bool:
    return (
        all(fold.terms.get(variable) == values for variable, values in part.terms.items())
        and part.link not in fold.terms
        and (fold.monoid == SUM or fold.monoid.add(fold.start, part.start) == fold.start)
    )


def _built_on(part: Fold, fold: Fold) -> Fold:
    totals = tuple(sorted(part.results, key=part.results.__getitem__))
    others = {v: values for v, values in fold.terms.items() if v not in part.terms}
    terms: Mapping[Variable, tuple[Any, ...]] = {part.link: totals, **others}
    start = fold.start - part.start if fold.monoid == SUM else fold.start
    return fold._replace(start=start, terms=terms)
