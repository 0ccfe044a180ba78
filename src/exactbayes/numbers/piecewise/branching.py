"""Runs any arithmetic on variables, once for each way in which its comparisons can come out.

The arithmetic is the ordinary one. When it asks for the sign of something that varies, it is given
one answer, and the others that are possible are noted, to be given in later runs. So `min`, `abs`,
`if` and every check on a distribution's arguments serve variables as they stand.
"""

from collections.abc import Callable, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from exactbayes.base import limits
from exactbayes.base.errors import Error, ModelError
from exactbayes.numbers.arithmetic import Number, UndefinedError, floor_of, sign, symbols_of
from exactbayes.numbers.piecewise.piecewise import piecewise
from exactbayes.numbers.piecewise.regions import EVERYWHERE, Region, with_neighbours_joined
from exactbayes.numbers.piecewise.slabs import Edge, Slab, is_seldom_zero, is_whole, slab_of
from exactbayes.numbers.symbolic.closed import SIGN_ORACLE, number_of, substituted
from exactbayes.numbers.symbolic.collecting import without_denominators
from exactbayes.numbers.symbolic.monomials import VariableSymbol

T = TypeVar("T")

# The errors that say that some values are invalid, and so may hold on just a part of a region.
VALUE_ERRORS = (ModelError, UndefinedError)


class Outcome(NamedTuple, Generic[T]):
    """What a computation gives on one region."""

    region: Region
    result: T


class _Run:
    """One run, which first follows a `script` of signs. `others` gets the scripts still to try."""

    def __init__(
        self,
        region: Region,
        is_soft: bool,
        script: list[int],
        others: list[list[int]],
        floors: dict[Number, VariableSymbol],
        point: Mapping[VariableSymbol, Number],
    ) -> None:
        self.region, self._point = region, point
        self._is_soft, self._script, self._others, self._floors = is_soft, script, others, floors
        self._given: list[int] = []
        self._known: dict[Number, int] = {}

    def _at_point(self, function: Number) -> Number:
        return substituted(function, self._point) if self._point else function

    def sign(self, function: Number) -> int:
        numerator, divisors = without_denominators(self._at_point(function))
        result = self._chosen(numerator)
        for divisor, times in divisors:
            result *= self._chosen(divisor) if times % 2 else 1
        return result

    def _chosen(self, function: Number) -> int:
        if not symbols_of(function):
            return sign(function)
        if function not in self._known:
            parts = self._parts(function)
            if len(self._given) < len(self._script):
                choice = self._script[len(self._given)]
            else:
                choice, *rest = parts
                self._others += ([*self._given, other] for other in reversed(rest))
            self._given.append(choice)
            self.region = parts[choice] if len(parts) > 1 else self.region
            self._known |= {function: choice, 0 - function: -choice}
        return self._known[function]

    def _parts(self, function: Number) -> dict[int, Region]:
        """The part of the region that has each sign. Some part is found, even if it is empty."""
        is_soft = self._is_soft and is_seldom_zero(function)
        edge = Edge.SOFT if is_soft else Edge.OPEN
        parts = {
            1: self.region.where((function, edge)),
            0: None if is_soft else self.region.where_zero(function),
            -1: self.region.where((0 - function, edge)),
        }
        return {side: part for side, part in parts.items() if part} or {1: self.region}

    def floor(self, function: Number) -> Number:
        """A new count, which is held to be the whole part of a function."""
        if not symbols_of(function := self._at_point(function)):
            return floor_of(function)
        if is_whole(function):
            return function
        symbol = self._floors.setdefault(function, VariableSymbol(f"floor({function})", True))
        rest = function - number_of(symbol)
        is_soft = self._is_soft and is_seldom_zero(function)
        edges = (Edge.SOFT, Edge.SOFT) if is_soft else (Edge.CLOSED, Edge.OPEN)
        self.region = self.region.over(symbol).where(*zip((rest, 1 - rest), edges)) or self.region
        return number_of(symbol)


def outcomes(
    compute: Callable[[], T],
    region: Region = EVERYWHERE,
    is_soft: bool = False,
    caught: tuple[type[Error], ...] = (),
    point: Mapping[VariableSymbol, Number] = {},
) -> list[Outcome[T | Error]]:
    """What `compute` gives, or which of the `caught` errors it raises, on each part of a region.

    If it `is_soft`, as a density is, no part is kept for where two real functions are just equal.
    Comparisons are made with the values of the `point` put in.
    """
    scripts: list[list[int]] = [[]]
    floors: dict[Number, VariableSymbol] = {}
    found: list[Outcome[T | Error]] = []
    while scripts:
        run = _Run(region, is_soft, scripts.pop(), scripts, floors, point)
        token = SIGN_ORACLE.set(run)
        try:
            result: T | Error = compute()
        except caught as error:
            result = error
        finally:
            SIGN_ORACLE.reset(token)
        found.append(Outcome(run.region, result))
        limits.require(len(found), limits.PIECES, "this has {} pieces or more", None)
    return found


def is_above_zero(function: Number) -> bool:
    """Whether a function is positive in this run, which a soft sign says on its very edge too."""
    if sign(function) <= 0:
        return False
    run = SIGN_ORACLE.get(None)
    if not (isinstance(run, _Run) and symbols_of(function)):
        return True
    edges = (slab for slab in run.region.slabs if slab.is_point)
    return not any(_is_zero_on(function, edge) for edge in edges)


def _is_zero_on(function: Number, point: Slab) -> bool:
    inside = slab_of(function, Edge.OPEN)
    return (
        isinstance(inside, Slab) and inside.direction == point.direction and not point.meet(inside)
    )


def joined_outcomes(found: list[Outcome[Any]]) -> list[Outcome[Any]]:
    """The same outcomes, with neighbours that have one result made one."""
    regions: dict[Any, list[Region]] = {}
    for region, result in found:
        regions.setdefault(result, []).append(region)
    return [
        Outcome(region, result)
        for result, alike in regions.items()
        for region in with_neighbours_joined(alike)
    ]


def as_piecewise(compute: Callable[[], Number], is_soft: bool = False) -> Number:
    """What `compute` gives, as one function. It is 0 wherever that raises an error.

    If that is at a single point, a measurement there gets the mean of the two sides.
    """
    every = outcomes(compute, is_soft=is_soft, caught=VALUE_ERRORS)
    faulty = (slab for region, value in every if isinstance(value, Error) for slab in region.slabs)
    if not is_soft and any(slab.is_point and is_seldom_zero(slab.direction) for slab in faulty):
        return as_piecewise(compute, is_soft=True)
    found = joined_outcomes(every)
    return piecewise((region, value) for region, value in found if not isinstance(value, Error))
