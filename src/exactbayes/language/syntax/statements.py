"""The statements of a .nb file."""

from typing import Any, NamedTuple, TypeAlias

from exactbayes.base.errors import Error, Span
from exactbayes.data.options import Wanted
from exactbayes.language.syntax.nodes import (
    Call,
    Comparison,
    Expression,
    Loop,
    Name,
    StateList,
    StateRange,
    SteppedRange,
)


class Bins(NamedTuple):
    """The domain `in bins(18, 65)`."""

    cuts: tuple[Name, ...]
    span: Span


class As(NamedTuple):
    """The domain `as normal`, `as words` and so on."""

    kind: str
    span: Span


Domain: TypeAlias = StateList | StateRange | Bins | As


class Declare(NamedTuple):
    """The declaration of some variables, perhaps with a distribution after `~`.

    Each has a copy of the distribution, unless it `is_joint`, as brackets round the names make it.
    """

    role: str  # class, feature, variable or event
    names: tuple[Name, ...]
    domain: Domain | None
    distribution: Expression | None
    span: Span
    is_joint: bool = False


class DeclareRest(NamedTuple):
    """`feature * except ...`."""

    domain: Domain | None
    excepted: tuple[Name, ...]
    span: Span


class Define(NamedTuple):
    """`define name = expression`."""

    name: Name
    expression: Expression
    span: Span


class Param(NamedTuple):
    """The declaration of some parameters."""

    names: tuple[Name, ...]
    value: Expression | None
    is_prior: bool  # whether the value follows `~`
    choices: StateList | StateRange | SteppedRange | None  # what follows `vary`
    span: Span


class DrawStatement(NamedTuple):
    """`draw`. With a `size` only numbers drawn are kept. Expanded, its `urn` is `Entries`."""

    names: tuple[Name, ...]
    size: Expression | None
    urn: Any
    replaces: bool
    span: Span


class Naive(NamedTuple):
    """`assume naive`."""

    span: Span


class IndependenceStatement(NamedTuple):
    """The groups are mutually independent, given `given`."""

    groups: tuple[tuple[Name, ...], ...]
    given: tuple[Name, ...]
    is_mutual: bool  # whether it was written without `of`
    span: Span


class Disjoint(NamedTuple):
    """`assume A, B disjoint`."""

    names: tuple[Name, ...]
    span: Span


class AssumedComparison(NamedTuple):
    """`assume`, and comparisons of probabilities."""

    comparisons: tuple[Comparison, ...]
    span: Span


class Depends(NamedTuple):
    """`assume names depends on parents`."""

    names: tuple[Name, ...]
    parents: tuple[Name, ...]
    span: Span


class Line(NamedTuple):
    """`P(...) = value` or `N(...) = value`. One that `is_open`, from `~`, takes any parents."""

    target: Call
    value: Expression
    span: Span
    is_open: bool = False


class Label(NamedTuple):
    """`X=v` in a block, or a word alone: `total`, `else` or an action."""

    name: Name
    state: Name | None
    span: Span

    def is_word(self, word: str) -> bool:
        return self.state is None and self.name.is_word(word)


class BlockRow(NamedTuple):
    """One row of a block: its labels, and a cell under each heading."""

    labels: tuple[Label, ...]
    cells: tuple[Expression, ...]
    span: Span


class Block(NamedTuple):
    """A table between braces, with a line of headings."""

    kind: str  # probabilities, counts, joint, loss or utility
    headings: tuple[Label, ...]
    rows: tuple[BlockRow, ...]
    span: Span


class Transitions(NamedTuple):
    """A family's matrix. Each row is labelled with the state before, and `states` head it."""

    name: Name
    states: tuple[Name, ...]
    rows: tuple[BlockRow, ...]
    span: Span


class Data(NamedTuple):
    """`data "path"`, or inline CSV, whose text `body` lines up with `body_span`.

    The resolver fills in the columns that are `wanted` of it.
    """

    path: Name | None
    options: dict[str, tuple[Name, ...]]
    body: str
    body_span: Span
    span: Span
    wanted: Wanted = Wanted()


class AnyData(NamedTuple):
    """`data *`: options for every table that the model reads or is given."""

    options: dict[str, tuple[Name, ...]]
    span: Span


class Include(NamedTuple):
    """`include "path"`, perhaps with the file's `encoding`."""

    path: Name
    encoding: Name | None
    span: Span


class Smooth(NamedTuple):
    """`smooth names by amount`."""

    names: tuple[Name, ...]
    amount: Expression
    span: Span


class BackoffStatement(NamedTuple):
    """`smooth X by 10 towards P(X | C)`. Each of the `steps` is an amount and a table."""

    names: tuple[Name, ...]
    steps: tuple[tuple[Expression, Expression], ...]
    span: Span


class QueryStatement(NamedTuple):
    """A query as it is written. `bindings` follow `where`, and `solve` seeks the `unknown`.

    Each of those names a parameter, or is a call that names a cell of a table.
    """

    mode: str  # ask, check, require, formula or solve
    expression: Expression
    unknown: Name | Call | None
    bindings: tuple[tuple[Name | Call, Expression], ...]
    loops: tuple[Loop, ...]
    explain: bool
    subject: Span  # without `explain`
    span: Span
    candidates: StateList | StateRange | None = None  # the `1..9` of `solve ... for n in 1..9`

    @property
    def parameter_bindings(self) -> list[tuple[Name, Expression]]:
        return [(name, value) for name, value in self.bindings if not isinstance(name, Call)]

    @property
    def cell_bindings(self) -> list[tuple[Call, Expression]]:
        return [(cell, value) for cell, value in self.bindings if isinstance(cell, Call)]

    @property
    def unknown_parameter(self) -> Name | None:
        return None if isinstance(self.unknown, Call) else self.unknown


class Repeated(NamedTuple):
    """A statement with `for` after it."""

    statement: "Statement"
    loops: tuple[Loop, ...]
    span: Span


class Unreadable(NamedTuple):
    """A statement with a syntax error."""

    error: Error
    span: Span


Statement: TypeAlias = (
    Declare
    | DeclareRest
    | Define
    | Param
    | DrawStatement
    | Repeated
    | Naive
    | IndependenceStatement
    | Disjoint
    | AssumedComparison
    | Depends
    | Line
    | Block
    | Transitions
    | Data
    | AnyData
    | Include
    | Smooth
    | BackoffStatement
    | QueryStatement
    | Unreadable
)
