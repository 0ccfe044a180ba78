"""What the rest of the package asks of a feature that is observed as a number or a text."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

from exactbayes.base.errors import Span
from exactbayes.model.derivation import Page
from exactbayes.model.network.conditionals import Cell, Conditional
from exactbayes.model.network.factor import Factor, UndefinedCases
from exactbayes.model.network.variable import Key, Variable
from exactbayes.numbers.arithmetic import Number, UndefinedError

# The parents' states, a cell that is not missing, and how many cases have them.
CellCounts: TypeAlias = Iterable[tuple[Key, str, int | Fraction]]


class FeatureStatement(NamedTuple):
    """The rows that a model states for a feature, and what they may draw on.

    A row is a `Law`, or the counts of words. A joint density has several `members`.
    `require(check, *numbers)` runs a check, once any parameters in the numbers have values.
    """

    variable: Variable
    parents: tuple[Variable, ...]
    span: Span
    rows: Mapping[Key, Any]
    smoothing: Number
    tables: Mapping[Variable, Conditional]
    require: Callable[..., None]
    members: Sequence[Variable] = ()


class Observation(NamedTuple):
    """An observed feature. Its `factors` give the likelihood of `value` for each parent state."""

    table: "FeatureKind"
    value: Any
    factors: tuple[Factor, ...]
    notes: Sequence[str] = ()


class FeatureKind(Conditional):
    """The table of a feature that has no list of states, such as a number or a text."""

    # Whether it is observed as a text, with rows of counts, or as a number, with rows like calls.
    is_text: ClassVar[bool]
    # Whether it takes only whole numbers, so that `X=3` is an event like any other.
    is_whole: ClassVar[bool] = False
    # What a row starts with, and what follows its `=`: in a hint, and in an example.
    row_function: ClassVar[str]
    row_hint: ClassVar[str]
    row_example: ClassVar[str]
    # What the working calls the number that it weighs a case by.
    weight_name: ClassVar[str]
    smoothing: Number = 0

    @classmethod
    def cells_of(
        cls, call: str, entries: Sequence[tuple[str | None, Span, Cell]]
    ) -> dict[str, Cell] | None:
        """One row's cells from `call(name=..., ...)`, or with no call `{name: ..., ?: ...}`."""
        return None

    @classmethod
    @abstractmethod
    def stated(cls, statement: FeatureStatement) -> Self:
        """The table whose rows are written in the model."""

    @classmethod
    def fitted(
        cls,
        variable: Variable,
        parents: Sequence[Variable],
        span: Span | None,
        cell_counts: CellCounts,
        smoothing: Number,
    ) -> Self:
        """The table fitted to data. Every kind that can be declared with `as` provides this."""
        raise NotImplementedError

    def later_members(self) -> Sequence[Conditional]:
        """The tables of the other variables that share this one's joint density."""
        return ()

    def refitted(self, cell_counts: CellCounts) -> Self:
        """A table with the same settings, fitted to other data."""
        return self.fitted(self.variable, self.parents, self.span, cell_counts, self.smoothing)

    def without(self, key: Key, cell: str) -> Self:
        """A fitted table with one case fewer, for leaving one out."""
        raise NotImplementedError

    def observe(self, value: Any) -> Observation:
        """The evidence that this feature has `value`, as factors over its parents.

        Every kind that can be declared with `as` provides this. The others are measured.
        """
        raise NotImplementedError

    def derive(self, page: Page, observation: Observation, rivals: Sequence[Key]) -> None:
        """The working of an observation. `rivals` are rows of this table, the likeliest first."""

    @property
    @abstractmethod
    def empty_rows(self) -> Sequence[Key]:
        """The rows with no cases. Their numbers are stand-ins, which no answer rests on."""

    @property
    def factors(self) -> Sequence[Factor]:
        return ()

    @property
    def undefined_cases(self) -> tuple[UndefinedCases, ...]:  # type: ignore[override]
        """The error for each empty row, to be raised if an answer depends on that row."""
        hint = "add cases for that row"
        if self.is_text:
            hint += f", or add `smooth {self.variable} by 1`"
        return tuple(
            UndefinedCases(
                Factor(self.parents, {key: 1}),
                UndefinedError(
                    f"the answer depends on {self.row_term(key)}, which has no cases to go by",
                    help=hint,
                    related=[(self.span, "its counts are here")],
                ),
            )
            for key in self.empty_rows
        )
