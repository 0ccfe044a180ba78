"""`first`, as the least of the indices at which an event holds."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from exactbayes.base.errors import Span
from exactbayes.language.syntax.nodes import Call, Expression, Literal, Name
from exactbayes.numbers.arithmetic import INFINITY


def numeral(value: int, span: Span) -> Literal:
    return Literal(Fraction(value), str(value), span)


def never(span: Span) -> Literal:
    """The value of `first` for an event that never holds."""
    infinity: Any = INFINITY
    return Literal(infinity, "oo", span)


def first_of(events: Sequence[tuple[int, Expression]], span: Span) -> Expression:
    """The least index whose event holds, or infinity."""
    choices = tuple(
        Call(
            Name("if", False, span), (event, numeral(index, span), never(span)), (), (), event.span
        )
        for index, event in events
    )
    return Call(Name("min", False, span), choices or (never(span),), (), (), span)
