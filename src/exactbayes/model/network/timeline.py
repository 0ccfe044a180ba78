"""What is known of a model's endless families, apart from the members that are spelt out."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from exactbayes.base.errors import QueryError, Span
from exactbayes.base.text import family_of, member_name


class Series(NamedTuple):
    """The members of an endless family that differ only in their step, which is at `axis`."""

    family: str
    axis: int
    others: tuple[str, ...] = ()

    def at(self, step: object) -> str:
        """The name of one member. The step may be a text, such as `t-1`."""
        indices = [*self.others[: self.axis], step, *self.others[self.axis :]]
        return member_name(self.family, indices)


class Timeline(NamedTuple):
    """The endless families, by which of each one's indices is its step.

    Members are spelt out up to the `horizon`. From `rule_step` on, every step follows one rule,
    which looks `lookback` steps back, and names no fixed step past `anchor`. But `time_users` holds
    the families whose rule uses the step's number, with where it does.

    `definitions` holds the syntax of each `define` that is about all the steps.
    """

    axes: Mapping[str, int]
    horizon: int
    rule_step: int
    lookback: int
    anchor: int | None
    time_users: Mapping[str, Span]
    definitions: Mapping[str, Any]

    def place_of(self, name: str) -> tuple[Series, int] | None:
        """The series and the step of a member of an endless family, and None for any other name."""
        family, indices = family_of(name)
        axis = self.axes.get(family)
        if axis is None or axis >= len(indices) or not indices[axis].lstrip("-").isdecimal():
            return None
        step = int(indices.pop(axis))
        return Series(family, axis, tuple(indices)), step

    def refusal(self, subject: str, span: Span | None = None) -> QueryError:
        """The error for a `subject` that is about all of a model's variables."""
        family = next(iter(self.axes))
        return QueryError(
            f"{subject} is about every variable, and {family} has no last member",
            span,
            f"name the variables, as in {family}[1..5], or give {family} an upper end",
        )


class Unrolling(NamedTuple):
    """How far to spell out the endless families, if further than their rule needs.

    The `loose_members` may take any number, and each is listed with whether that is whole.
    """

    horizon: int | None = None
    loose_members: Mapping[str, bool] = {}


NO_UNROLLING = Unrolling()
