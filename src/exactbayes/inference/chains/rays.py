"""Proves that a walk has endless states, by taking one step from a whole ray of them at once."""

import operator
from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from typing import Any

from exactbayes.base.errors import Error
from exactbayes.model.core.expressions import Expression, FlatOperation, parts_of
from exactbayes.model.core.operators import COMPARISONS, LOGIC
from exactbayes.numbers.arithmetic import Number, Operator, Rank, Symbolic, divide, sign

_State = tuple[Any, ...]
_ON_RAYS = {"+", "-", "*", "/", "negative", "min", "max", "abs", "if", "of", *COMPARISONS, *LOGIC}


class _UnevenError(Exception):
    """A step does not treat all the states of a ray alike."""


class Ray(Symbolic):
    """The numbers start + k·stride, for every whole k from 0 on. The stride is not 0."""

    rank = Rank.DEFERRED

    def __init__(self, start: Number, stride: Number) -> None:
        self.start, self.stride = start, stride

    def combine(self, operation: Operator, left: Number, right: Number) -> Number:
        (a, b), (c, d) = _parts(left), _parts(right)
        if operation in (operator.add, operator.sub):
            return _ray(operation(a, c), operation(b, d))
        if operation is operator.mul and 0 in (b, d):
            return _ray(a * c, a * d + b * c)
        if operation is operator.truediv and d == 0:
            return _ray(divide(a, c), divide(b, c))
        raise _UnevenError

    def sign(self) -> int:
        if sign(self.start) != sign(self.stride):
            raise _UnevenError
        return sign(self.start)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ray) and _parts(self) == _parts(other)

    def __hash__(self) -> int:
        return hash(_parts(self))


def _ray(start: Number, stride: Number) -> Number:
    return start if stride == 0 else Ray(start, stride)


def _parts(number: Number) -> tuple[Number, Number]:
    if isinstance(number, Ray):
        return number.start, number.stride
    if isinstance(number, Symbolic):
        raise _UnevenError
    return number, 0


def takes_rays(expression: Expression) -> bool:
    """Whether every operator in an expression can be applied to a `Ray`."""
    flat = (part for part in parts_of(expression) if isinstance(part, FlatOperation))
    return all(operation.operator in _ON_RAYS for part in flat for operation in part.operations)


def repeats_for_ever(
    state: _State, following: _State, successors: Callable[[_State], Iterable[_State | None]]
) -> bool:
    """Whether the move between two states can be made again and again, with the same stride."""
    pairs = list(zip(state, following))
    if not all(old == new or {type(old), type(new)} <= {int, Fraction} for old, new in pairs):
        return False
    ray = tuple(old if old == new else Ray(old, new - old) for old, new in pairs)
    moved = tuple(old if old == new else Ray(new, new - old) for old, new in pairs)
    with suppress(_UnevenError, Error):
        return moved in successors(ray)
    return False
