"""The kinds of number in which a linear system is solved."""

from collections.abc import Collection
from fractions import Fraction
from typing import Any, Protocol

from exactbayes.inference.chains.budget import fraction_cost, plain_cost
from exactbayes.numbers.arithmetic import Number, Symbolic
from exactbayes.numbers.long_numbers import from_lowest_terms

# With no more unknowns than this, loading FLINT costs more than it saves.
FEW_UNKNOWNS = 30


class Field(Protocol):
    """Numbers of a quicker type, whose quotients are exact. `lift` leads there, `lower` back."""

    def lift(self, number: Number) -> Any: ...

    def lower(self, value: Any) -> Number: ...

    def cost(self, value: Any) -> int:
        """The nanoseconds to multiply and add values like this one."""


class PlainFractions:
    """Python's own fractions."""

    def lift(self, number: Number) -> Number:
        return Fraction(number) if isinstance(number, int) else number

    def lower(self, value: Number) -> Number:
        return value

    def cost(self, value: Number) -> int:
        return number_cost(value)


class FlintFractions:
    """FLINT's fractions."""

    def __init__(self) -> None:
        from flint import fmpq

        self._fraction = fmpq

    def lift(self, number: Any) -> Any:
        return self._fraction(number.numerator, number.denominator)

    def lower(self, value: Any) -> Number:
        return from_lowest_terms(int(value.p), int(value.q))

    def cost(self, value: Any) -> int:
        return fraction_cost(value.height_bits())


def field_for(numbers: Collection[Number], unknowns: int) -> Field:
    """The quickest field that holds the numbers of a system."""
    if any(issubclass(kind, Symbolic) for kind in set(map(type, numbers))):
        from exactbayes.inference.chains.quotients import PolynomialQuotients

        return PolynomialQuotients(numbers)
    return FlintFractions() if unknowns > FEW_UNKNOWNS else PlainFractions()


def number_cost(number: Number) -> int:
    """The nanoseconds to multiply and add numbers like this one, as they are."""
    if isinstance(number, Symbolic):
        terms = sum(len(getattr(number, part, ())) for part in ("top", "bottom"))
        return 20_000 + 1_000 * terms**2
    return plain_cost(max(number.numerator.bit_length(), number.denominator.bit_length()))
