"""Regions: where some slabs meet, and some equations hold."""

from collections.abc import Iterable
from typing import NamedTuple

from exactbayes.numbers.arithmetic import Number, is_zero, symbols_of
from exactbayes.numbers.piecewise.pruning import pruned
from exactbayes.numbers.piecewise.slabs import Edge, Slab, has_reals, slab_of
from exactbayes.numbers.symbolic.closed import quotient, terms_of
from exactbayes.numbers.symbolic.monomials import Monomial, VariableSymbol


class WindowWidth(VariableSymbol):
    """The width of the narrow window in which something was measured.

    A density at the measured value is a probability once it is multiplied by this. So the fewer of
    these a weight has, the greater it is.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name, is_positive=True)


def widths_of(weight: Number) -> Number:
    """The products of widths in a weight, which are all that matters of one that is infinite."""
    every = (
        Monomial(0, frozenset(factor for factor in powers if isinstance(factor[0], WindowWidth)))
        for _, powers in terms_of(weight)
    )
    return quotient(dict.fromkeys(every, 1))


class Tie(NamedTuple):
    """Dirac's delta of `function`, which ties real variables together.

    It defines one of them, or with a `window` it is a measurement. The window lies on these `sides`
    of 0.
    """

    function: Number
    window: WindowWidth | None = None
    sides: tuple[int, ...] = (-1, 1)


class Region(NamedTuple):
    """Where all the `slabs` meet and the `ties` hold.

    A weight on it is a density in its `variables`, which are still to be integrated or summed. One
    that `is_infinite` is where an integral diverged.
    """

    slabs: frozenset[Slab] = frozenset()
    ties: frozenset[Tie] = frozenset()
    variables: frozenset[VariableSymbol] = frozenset()
    is_infinite: bool = False

    @property
    def symbols(self) -> frozenset[VariableSymbol]:
        functions = (*(s.direction for s in self.slabs), *(tie.function for tie in self.ties))
        return self.variables.union(*map(symbols_of, functions))

    def meet(self, other: "Region") -> "Region | None":
        """What two regions share, or None if that is found to be nothing."""
        slabs = _met(self.slabs, other.slabs)
        if slabs is None:
            return None
        is_infinite = self.is_infinite or other.is_infinite
        return Region(slabs, self.ties | other.ties, self.variables | other.variables, is_infinite)

    def where(self, *sides: tuple[Number, Edge]) -> "Region | None":
        """The part in which each of some functions is positive, with those edges."""
        added = []
        for function, edge in sides:
            if (slab := slab_of(function, edge)) is False:
                return None
            if slab is not True:
                added.append(slab)
        slabs = _met(self.slabs, added)
        return None if slabs is None else self._replace(slabs=slabs)

    def where_zero(self, function: Number) -> "Region | None":
        return self.where((function, Edge.CLOSED), (0 - function, Edge.CLOSED))

    def tied(self, tie: Tie) -> "Region | None":
        """This region with one more tie. One with no real variable is a mass, and no density."""
        if has_reals(tie.function):
            return self._replace(ties=self.ties | {tie})
        if symbols_of(tie.function):
            return self.where_zero(tie.function)
        return self if is_zero(tie.function) else None

    def over(self, *variables: VariableSymbol) -> "Region":
        """This region, as that of a density in some more variables."""
        return self._replace(variables=self.variables.union(variables))


EVERYWHERE = Region()


def _met(slabs: frozenset[Slab], more: Iterable[Slab]) -> frozenset[Slab] | None:
    if not more:
        return slabs
    by_direction = {slab.direction: slab for slab in slabs}
    for slab in more:
        parallel = by_direction.get(slab.direction)
        if (met := slab.meet(parallel) if parallel else slab) is None:
            return None
        by_direction[slab.direction] = met
    return pruned(frozenset(by_direction.values()))


def with_neighbours_joined(regions: Iterable[Region]) -> list[Region]:
    """The same regions, with any two that differ only by abutting in one direction made one."""
    pending = list(regions)
    # Each region, under what is left of it without each of its slabs.
    waiting: dict[tuple[Region, Number], list[tuple[Slab, Region]]] = {}
    kept: dict[Region, None] = {}
    while pending:
        region = pending.pop()
        if region in kept:
            # Both copies count, so neither may take the other's place.
            return [*kept, region, *pending]
        if found := _neighbour(region, waiting, kept):
            del kept[found[0]]
            pending.append(found[1])
            continue
        kept[region] = None
        for slab in region.slabs:
            rest = region._replace(slabs=region.slabs - {slab})
            waiting.setdefault((rest, slab.direction), []).append((slab, region))
    return list(reversed(kept))


def _neighbour(
    region: Region,
    waiting: dict[tuple[Region, Number], list[tuple[Slab, Region]]],
    kept: dict[Region, None],
) -> tuple[Region, Region] | None:
    """A kept region that abuts this one, and their union."""
    for slab in region.slabs:
        rest = region._replace(slabs=region.slabs - {slab})
        for other, neighbour in waiting.get((rest, slab.direction), ()):
            if neighbour in kept and (union := slab.joined(other) or other.joined(slab)):
                slabs = rest.slabs | {union} if union.low or union.high else rest.slabs
                return neighbour, rest._replace(slabs=slabs)
    return None
