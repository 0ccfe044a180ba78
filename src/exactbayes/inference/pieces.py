"""A query's factors, folds and draws, while they are being made smaller."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from exactbayes.inference.elimination import Shortcut, SourcedFactor
from exactbayes.inference.moment_series import MomentSeries
from exactbayes.model.network.draws import Draw
from exactbayes.model.network.factor import Factor
from exactbayes.model.network.folds import Fold
from exactbayes.model.network.variable import Variable

# The position of each fold that a variable is a term of, with that term.
Terms = tuple[tuple[int, tuple[Any, ...]], ...]


class Matching(NamedTuple):
    """Members of a draw that each match a different one of `states`, or do not.

    A `hit` and a `miss` give the position of each fold, with what a member then adds to it. `hit`
    is None if the evidence rules out every match.
    """

    members: Sequence[Variable]
    states: Collection[int]
    hit: tuple[tuple[int, Any], ...] | None
    miss: tuple[tuple[int, Any], ...]


class PendingDraw:
    """A draw that has no factors yet, the `members` that a query uses, and what passes have found.

    The members in `exchangeable` need only be tallied. For a member, `representatives` gives the
    state that stands for each state. If the exchangeable members have series, `weighed` holds the
    size of each group of them that have the same, and the series of each state.
    """

    def __init__(self, draw: Draw, members: Sequence[Variable]) -> None:
        self.draw = draw
        self.members = members
        self.matching: Matching | None = None
        self.exchangeable: Sequence[Variable] = ()
        self.weighed: Sequence[tuple[int, Sequence[MomentSeries]]] = ()
        self.representatives: dict[Variable, Sequence[int]] = {}


class Pieces:
    """A query's factors, folds and draws, which the passes of lowering rewrite in place.

    Each set in `tallies` counts how many of some variables show each value. `forgetful` holds the
    links of the folds that may forget values. `shortcuts` lists those that were taken.
    """

    def __init__(
        self, allowed: Mapping[Variable, frozenset[int]], keep: Collection[Variable]
    ) -> None:
        self.sourced_factors: list[SourcedFactor] = []
        self.folds: list[Fold] = []
        self.draws: list[PendingDraw] = []
        self.tallies: list[set[Variable]] = []
        self.forgetful: set[Variable] = set()
        self.allowed = allowed
        self.keep = set(keep)
        self.shortcuts: list[Shortcut] = []

    def add(self, piece: Factor | Fold) -> None:
        if isinstance(piece, Factor):
            self.sourced_factors.append((None, piece))
        else:
            self.folds.append(piece._replace(terms=dict(piece.terms)))

    def remove(self, factors: Iterable[Factor]) -> None:
        gone = set(map(id, factors))
        self.sourced_factors = [
            (table, factor) for table, factor in self.sourced_factors if id(factor) not in gone
        ]

    def states(self, variable: Variable) -> Sequence[int]:
        """The states of a variable that the evidence allows."""
        return sorted(self.allowed[variable]) if variable in self.allowed else range(variable.size)

    def uses(self) -> dict[Variable, list[Factor]]:
        """The factors that have each variable in their scope."""
        uses: dict[Variable, list[Factor]] = {}
        for _, factor in self.sourced_factors:
            for variable in factor.scope:
                uses.setdefault(variable, []).append(factor)
        return uses

    def possible_results(self) -> dict[Variable, set[int]]:
        """For each fold's link, the states that no evidence on that link alone rules out."""
        possible = {fold.link: set(self.states(fold.link)) for fold in self.folds}
        for _, (scope, weights, _) in self.sourced_factors:
            if len(scope) == 1 and scope[0] in possible:
                possible[scope[0]] &= {state for (state,) in weights}
        return possible

    def terms(self) -> dict[Variable, Terms]:
        """What each variable gives the folds that it is a term of."""
        terms: dict[Variable, Terms] = {}
        for place, fold in enumerate(self.folds):
            for variable, values in fold.terms.items():
                terms[variable] = (*terms.get(variable, ()), (place, values))
        return terms

    def set_terms(self, variable: Variable, terms: Iterable[tuple[int, tuple[Any, ...]]]) -> None:
        """Add to what a variable gives each fold."""
        for place, values in terms:
            fold = self.folds[place]
            fold_terms: Any = fold.terms
            earlier = fold_terms.get(variable)
            fold_terms[variable] = (
                tuple(map(fold.monoid.add, earlier, values)) if earlier else values
            )

    def drop_terms(self, variables: Iterable[Variable], terms: Terms) -> None:
        for variable in variables:
            for place, _ in terms:
                fold_terms: Any = self.folds[place].terms
                del fold_terms[variable]
