"""Variables and their states."""

import itertools
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from math import prod
from typing import Any, TypeAlias

from exactbayes.base.errors import Span, UnknownNameError
from exactbayes.base.text import half_width, state_text, suggestion
from exactbayes.numbers.arithmetic import Number, label_value, number_text, whole_if_possible
from exactbayes.numbers.terms import Event, Identifier, Phrase, State

# One state's position for each of some variables.
Key: TypeAlias = tuple[int, ...]

# The kinds of variable that are numbers, but have no list of states.
REAL, COUNT = "continuous", "unbounded"
_NUMERIC_KINDS = (REAL, COUNT, "normal", "normal(mle)")
_TRUTHS: dict[tuple[str, ...], tuple[bool, bool]] = {
    ("true", "false"): (True, False),
    ("false", "true"): (False, True),
}


class Variable:
    """A node of a network. Variables are equal only if they are the same object.

    `role` is the word that declared it, `link` for a step in a chain of arithmetic, or `label`
    for a column of an answer whose states are prose. One with a `kind` has no states, and that
    kind's table does what differs. One with `cuts` has bins, of numbers or of the seconds on a
    `scale` of dates or times.
    """

    # What stands for it in arithmetic, if it is numeric. `densities.symbols` makes that.
    symbol: Any = None

    def __init__(
        self,
        name: str,
        states: Iterable[str],
        role: str = "variable",
        span: Span | None = None,
        cuts: Sequence[Fraction] = (),
        kind: str = "",
        scale: str = "",
    ) -> None:
        self.name = name
        self.states = tuple(states)
        self.role = role
        self.span = span
        self.cuts = tuple(cuts)
        self.kind = kind
        self.scale = scale
        self.term = Phrase((Identifier(name),), name) if role == "link" else Identifier(name)
        self.size = len(self.states)
        self.places = {state: index for index, state in enumerate(self.states)}

    @property
    def is_numeric(self) -> bool:
        """Whether it is a real number, or a count with no upper end."""
        return self.kind in _NUMERIC_KINDS

    @property
    def is_count(self) -> bool:
        return self.kind == COUNT

    @property
    def is_real(self) -> bool:
        return self.is_numeric and not self.is_count

    @property
    def truths(self) -> tuple[bool, bool] | None:
        """Each state as a truth value, if its two states are true and false in any letter case."""
        return _TRUTHS.get(tuple(map(str.lower, self.states))) if self.size == 2 else None

    @cached_property
    def values(self) -> tuple[Fraction | None, ...]:
        """The number that each state spells, if any."""
        return _values_of(self.states)

    @cached_property
    def labels(self) -> tuple[Number | str, ...]:
        """Each state as its number if it has one, so that 1 equals 1.0, or else as its text.

        A definition with irrational values sets these, since no state's text is read as one.
        """
        return _labels_of(self.states)

    @cached_property
    def _by_value(self) -> dict[Fraction | int, int | None]:
        positions: dict[Fraction | int, int | None] = {}
        for index, value in enumerate(self.values):
            if value is not None:
                positions[value] = None if value in positions else index
        return positions

    @cached_property
    def whole_places(self) -> dict[int, int]:
        """The position of the state that each whole number stands for, from the least up."""
        values = () if self.cuts else self.values
        wholes = sorted(int(v) for v in values if v is not None and v.denominator == 1)
        places = ((value, self.find(str(value))) for value in wholes)
        return {value: place for value, place in places if place is not None}

    @cached_property
    def _whole_ranks(self) -> dict[int, int]:
        return {value: rank for rank, value in enumerate(self.whole_places)}

    def has_all(self, values: range) -> bool:
        """Whether every whole number of a range is a state."""
        ranks, low, high = self._whole_ranks, values[0], values[-1]
        return low in ranks and high in ranks and ranks[high] - ranks[low] == high - low

    @property
    def cut_texts(self) -> list[str]:
        """The cuts, as a model writes them."""
        from exactbayes.data.scales import cut_text

        return [
            state_text(cut_text(cut, self.scale)) if self.scale else number_text(cut)
            for cut in self.cuts
        ]

    def value_of(self, text: str) -> Fraction | int | None:
        """The number that a text spells on this variable's scale, if any."""
        if not self.scale:
            return label_value(text)
        from exactbayes.data.scales import seconds

        return seconds(text, self.scale)

    def find(self, text: str) -> int | None:
        """A state's position: by its text, else by the number that `text` spells."""
        if text in self.places:
            return self.places[text]
        text = half_width(text)
        value = self.value_of(text)
        if value is None:
            return self.places.get(text)
        return bisect_right(self.cuts, value) if self.cuts else self._by_value.get(value)

    def state(self, text: str, span: Span | None = None) -> int:
        """Like `find`, but an unknown state is an error."""
        index = self.find(text)
        if index is None:
            hint = suggestion(text, self.states, f"states of {self}")
            if self.size > 6 and None not in (label_value(text), *self.values):
                hint = f"the states of {self} run from {self.states[0]} to {self.states[-1]}"
            if self.scale:
                hint = f"write a {self.scale} in the form of {self.cut_texts[0]}, or name a bin"
            raise UnknownNameError(f"{self} has no state {state_text(text)}", span, hint)
        return index

    def fixed(self, index: int) -> Event:
        """The event that this variable is in one state, as notation."""
        return Event(self.term, State(self.states[index]))

    def __str__(self) -> str:
        return str(self.term)

    def __repr__(self) -> str:
        return f"Variable({self.name!r}, {self.states!r})"


@lru_cache(8)  # The members of a family have the same states.
def _values_of(states: tuple[str, ...]) -> tuple[Fraction | None, ...]:
    return tuple(map(label_value, states))


@lru_cache(8)
def _labels_of(states: tuple[str, ...]) -> tuple[Number | str, ...]:
    pairs = zip(states, _values_of(states))
    return tuple(text if value is None else whole_if_possible(value) for text, value in pairs)


def keys(variables: Iterable[Variable]) -> Iterator[Key]:
    """Every combination of states, with the last variable changing fastest."""
    return itertools.product(*(range(variable.size) for variable in variables))


def combinations(variables: Iterable[Variable]) -> int:
    """How many combinations of states some variables have."""
    return prod(variable.size for variable in variables)


def events(variables: Iterable[Variable], key: Key) -> list[Event]:
    return [variable.fixed(index) for variable, index in zip(variables, key)]


def assignment(variables: Iterable[Variable], key: Key) -> str:
    """The text `X=a, Y=b`, for prose."""
    return ", ".join(map(str, events(variables, key)))


def labels(variables: Iterable[Variable], key: Key) -> list[State]:
    """The states alone, to start a row of a table."""
    return [State(variable.states[index]) for variable, index in zip(variables, key)]


def terms_of(variables: Iterable[Variable]) -> list[Identifier | Phrase]:
    return [variable.term for variable in variables]


def names(variables: Iterable[Variable]) -> str:
    return ", ".join(map(str, variables))


def binned_variable(
    name: str,
    cuts: Sequence[str],
    has_blank: bool = False,
    role: str = "feature",
    span: Span | None = None,
) -> Variable:
    """A variable whose states are the bins between `cuts`, which are rising values as written."""
    from exactbayes.data.scales import cut_value, scale_of

    scale = scale_of(cuts[0])
    states = [f"<{cuts[0]}", *(f"{a}..{b}" for a, b in itertools.pairwise(cuts)), f">={cuts[-1]}"]
    if has_blank:
        states.append("")
    values = [cut_value(cut, scale) or Fraction(0) for cut in cuts]
    return Variable(name, states, role, span, values, scale=scale)
