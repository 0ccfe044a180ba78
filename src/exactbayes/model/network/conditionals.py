"""A variable's table, P(variable | parents), which remembers where its numbers came from."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import Error, ModelError, Span, grouped
from exactbayes.base.languages import count_text
from exactbayes.model.derivation import Page, rows_cut_short, words
from exactbayes.model.network.distributions import NamedDistribution
from exactbayes.model.network.factor import Factor, UndefinedCases, scaled_factor, symbols_in
from exactbayes.model.network.folds import Fold, as_factors
from exactbayes.model.network.parameters import DeferredNumber, resolve
from exactbayes.model.network.variable import (
    Key,
    Variable,
    combinations,
    events,
    keys,
    labels,
    terms_of,
)
from exactbayes.numbers.arithmetic import (
    Number,
    Symbolic,
    Values,
    divide,
    is_negative,
    is_zero,
    label_value,
    short_text,
    total,
)
from exactbayes.numbers.terms import CompoundTerm, FunctionTerm, Term, probability

Row: TypeAlias = tuple[Number, ...]
Rows: TypeAlias = Mapping[Key, Row]

_DESCRIBED_ROWS = 16
DESCRIBED_STATES = 12
FEWER_STATES = (
    "give it or a parent fewer states, as `bins` does for a column of data, or make a long range "
    "continuous, as in uniform[0, N]"
)


class Cell(NamedTuple):
    """A number of a table, with its place and its spelling."""

    value: Number
    span: Span
    text: str


def check_cell(counts: bool, cell: Cell, value: Number) -> None:
    """Raise an error unless `value` is a valid probability or, with `counts`, a valid count."""
    if type(value) is Fraction and 0 <= value.numerator <= value.denominator:
        return
    try:
        _check_range(counts, cell, value)
    except Error as error:
        raise error.at(cell.span) from None


def _check_range(counts: bool, cell: Cell, value: Number) -> None:
    if is_negative(value):
        noun = "count" if counts else "probability"
        raise ModelError(f"a {noun} cannot be negative, and this is {short_text(value)}", cell.span)
    if not counts and is_negative(1 - value):
        hint = None
        if label_value(cell.text):
            hint = "write a percentage with its sign, as 80%, and counts with `N(...)` or `counts`"
        message = f"a probability cannot be more than 1, and this is {short_text(value)}"
        raise ModelError(message, cell.span, hint)


class Conditional:
    """The distribution of a variable given its parents, in any representation.

    It is not an `ABC`, whose `isinstance` is slow enough to show in every query.
    """

    # The cases in which it has no value, if it does not mark them as rows with no cases.
    undefined_cases: Sequence[UndefinedCases] = ()

    def __init__(self, variable: Variable, parents: Iterable[Variable], span: Span | None) -> None:
        self.variable = variable
        self.parents = tuple(parents)
        self.span = span

    @property
    @abstractmethod
    def factors(self) -> Sequence[Factor]:
        """Factors whose product, summed over their links, is this table."""

    @cached_property
    def symbols(self) -> frozenset[Any]:
        """The symbols of the variables that its numbers vary with."""
        return frozenset().union(*map(symbols_in, self.factors if self.is_plain else ()))

    @property
    def is_plain(self) -> bool:
        """Whether `factors` serve every query as they are."""
        return True

    @property
    def has_gaps(self) -> bool:
        """Whether some row is undefined. `factors` give such a row weight 0."""
        return False

    def distribution(self, key: Key) -> NamedDistribution | None:
        """The named distribution that a row was written as."""
        return None

    def unsmoothed(self) -> "Conditional":
        return self

    def bind(self, values: Values) -> "Conditional":
        """This table with the parameters' values put in."""
        return self

    @property
    def cells(self) -> int:
        return combinations(self.parents) * self.variable.size

    @property
    def free_parameters(self) -> int:
        return combinations(self.parents) * (self.variable.size - 1)

    @property
    def term(self) -> FunctionTerm:
        return probability([self.variable.term], terms_of(self.parents))

    def row_term(self, key: Key, function: str = "P") -> FunctionTerm:
        return probability([self.variable.term], events(self.parents, key), function)

    def __str__(self) -> str:
        return str(self.term)

    def describe(self, page: Page) -> None:
        """Lay this table out for reading."""
        raise NotImplementedError

    def _describe_rows(
        self, page: Page, headings: Sequence[Term], row: Callable[[Key], Row | None]
    ) -> None:
        rows = []
        for key in islice(keys(self.parents), _DESCRIBED_ROWS):
            cells = row(key) or [words("undefined")] * len(headings)
            rows.append((*labels(self.parents, key), *cells[: len(headings)]))
        page.table([*terms_of(self.parents), *headings], rows, rows_cut_short, len(self.parents))
        if self.cells > len(rows) * len(headings):
            page.say(
                "This is a summary: {table} has {cells} cells.",
                table=str(self),
                cells=count_text(self.cells),
            )


class Tabular(Conditional):
    """A table of rows, one for each combination of the parents' states."""

    @abstractmethod
    def row(self, key: Key) -> Row | None:
        """The probability of each state, or None where the row is undefined."""

    def cell(self, key: Key, state: int) -> Number | None:
        """The probability of one state, or None where the row is undefined."""
        return row[state] if (row := self.row(key)) else None

    def describe(self, page: Page) -> None:
        states = range(min(self.variable.size, DESCRIBED_STATES))
        self._describe_rows(page, list(map(self.variable.fixed, states)), self.row)

    def worked(self, key: Key, state: int) -> list[Term]:
        """How one cell comes about, if it was not simply stated."""
        return []

    def steps(self, key: Key, state: int) -> list[tuple[Term, ...]]:
        """The sides of any equations that `worked` draws on."""
        return []

    def shown(self, key: Key, states: Iterable[int]) -> Term:
        """The probability of some states as a product shows it, where counts stay counts."""
        row = self.row(key) or ()
        return total(row[state] for state in states)

    def _factor(self, rows: Iterable[tuple[Key, Row | None]]) -> Factor:
        cells = {(*key, state): cell for key, row in rows for state, cell in enumerate(row or ())}
        return scaled_factor((*self.parents, self.variable), cells)


class StatedTable(Tabular):
    """A table of probabilities as they were written.

    `rows` holds every key, and `named` the rows that were written as a named distribution.
    """

    def __init__(
        self,
        variable: Variable,
        parents: Iterable[Variable],
        span: Span | None,
        rows: Rows,
        named: Mapping[Key, NamedDistribution] | None = None,
    ) -> None:
        super().__init__(variable, parents, span)
        self.rows = rows
        self.named = named or {}

    def row(self, key: Key) -> Row:
        return self.rows[key]

    def worked(self, key: Key, state: int) -> list[Term]:
        return self.named[key].worked(self.variable.values[state]) if key in self.named else []

    def distribution(self, key: Key) -> NamedDistribution | None:
        return self.named.get(key)

    @cached_property
    def factors(self) -> Sequence[Factor]:
        return (self._factor(self.rows.items()),)

    def bind(self, values: Values) -> Conditional:
        if (rows := _resolved(self.rows, values)) is self.rows:
            return self
        named = {
            key: NamedDistribution(name, tuple(resolve(argument, values) for argument in arguments))
            for key, (name, arguments) in self.named.items()
        }
        return StatedTable(self.variable, self.parents, self.span, rows, named)


class CountedTable(Tabular):
    """Probabilities estimated from counts. A key that `counts` lacks has no cases."""

    # Whether the counts are real cases, from which no other table is copied.
    has_sole_cases = True

    def __init__(
        self,
        variable: Variable,
        parents: Iterable[Variable],
        span: Span | None,
        counts: Rows,
        smoothing: Number,
    ) -> None:
        super().__init__(variable, parents, span)
        self.counts = counts
        self.smoothing = smoothing

    @classmethod
    def fitted(
        cls,
        variable: Variable,
        parents: Sequence[Variable],
        span: Span | None,
        cases: Iterable[tuple[Sequence[int], Number]],
        smoothing: Number,
    ) -> "CountedTable":
        """A table from `cases`: the count of each combination of parents' states and state."""
        rows: dict[Key, list[Number]] = {}
        for (*key, state), count in cases:
            if (row := rows.get(tuple(key))) is None:
                require_size(variable, (len(rows) + 1) * variable.size, span, len(parents))
                row = rows[tuple(key)] = [0] * variable.size
            row[state] += count
        return cls(variable, parents, span, {k: tuple(row) for k, row in rows.items()}, smoothing)

    def recounted(self, counts: Rows, smoothing: Number | None = None) -> "CountedTable":
        """The same kind of table with other counts, and other smoothing if that is given."""
        new_smoothing = self.smoothing if smoothing is None else smoothing
        return CountedTable(self.variable, self.parents, self.span, counts, new_smoothing)

    def unsmoothed(self) -> "CountedTable":
        return self if self.smoothing == 0 else self.recounted(self.counts, 0)

    def without(self, key: Key, state: int) -> "CountedTable":
        """This table with one case fewer in one cell."""
        row = list(self.counts[key])
        row[state] -= 1
        return self.recounted({**self.counts, key: tuple(row)})

    def written_keys(self) -> Iterable[Key]:
        """The keys whose rows may be defined. Without smoothing, only those that were counted."""
        return self.counts if self.smoothing == 0 else keys(self.parents)

    def denominator(self, key: Key) -> Number:
        """A row's cases, with those that smoothing adds."""
        return total(self.counts.get(key, ())) + self.smoothing * self.variable.size

    def row(self, key: Key) -> Row | None:
        counts, cases = self.counts.get(key) or (0,) * self.variable.size, self.denominator(key)
        if is_zero(cases):
            return None
        return tuple(divide(count + self.smoothing, cases) for count in counts)

    def worked(self, key: Key, state: int) -> list[Term]:
        counts = self.counts.get(key) or (0,) * self.variable.size
        return [share_of(counts[state], total(counts), self.smoothing, len(counts))]

    def shown(self, key: Key, states: Iterable[int]) -> Term:
        observed = self.counts.get(key) or (0,) * self.variable.size
        counts = [count + self.smoothing for count in observed]
        top, bottom = total(counts[state] for state in states), total(counts)
        are_whole = all(not isinstance(n, Symbolic) and n.denominator == 1 for n in (top, bottom))
        return CompoundTerm("/", (top, bottom)) if are_whole else divide(top, bottom)

    @cached_property
    def _rows(self) -> dict[Key, Row]:
        return {key: row for key in self.written_keys() if (row := self.row(key))}

    @cached_property
    def factors(self) -> Sequence[Factor]:
        return (self._factor(self._rows.items()),)

    @cached_property
    def has_gaps(self) -> bool:
        return len(self._rows) < combinations(self.parents)

    @cached_property
    def filled(self) -> Factor:
        """The table with each undefined row made uniform, to trace what depends on one."""
        limits.require(
            self.cells,
            limits.TABLE_CELLS,
            f"{self} has rows with no cases, and {{}} cells in all",
            self.span,
            _hint_for_size(len(self.parents)),
        )
        uniform = (divide(1, self.variable.size),) * self.variable.size
        return self._factor((key, self._rows.get(key, uniform)) for key in keys(self.parents))

    def varied(self, changes: Sequence[tuple[Key, int]]) -> Factor:
        """`filled`, with an extra variable that selects one of `changes`.

        In state 0 nothing is changed. In state i, the row of the i-th change gives all its
        probability to that change's state.
        """
        scope, cells, scale = self.filled
        weights = {(*key, 0): weight for key, weight in cells.items()}
        for trial, (row, state) in enumerate(changes, 1):
            weights |= {(*key, trial): weight for key, weight in cells.items() if key[:-1] != row}
            weights[*row, state, trial] = scale
        trials = Variable("trial", map(str, range(len(changes) + 1)), "link")
        return Factor((*scope, trials), weights, scale)

    def bind(self, values: Values) -> Conditional:
        counts, smoothing = _resolved(self.counts, values), resolve(self.smoothing, values)
        if counts is self.counts and smoothing is self.smoothing:
            return self
        return self.recounted(counts, smoothing)


def share_of(count: Number, cases: Number, smoothing: Number, outcomes: int) -> Term:
    """A count out of its cases, with any smoothing, not yet worked out."""
    if smoothing == 0:
        return CompoundTerm("/", (count, cases))
    added = CompoundTerm("*", (smoothing, outcomes))
    return CompoundTerm(
        "/", (CompoundTerm("+", (count, smoothing)), CompoundTerm("+", (cases, added)))
    )


class DefinedTable(Conditional):
    """A function of other variables, as a chain of small factors rather than one table."""

    def __init__(
        self,
        variable: Variable,
        parents: Iterable[Variable],
        span: Span,
        chain: Iterable[Factor | Fold],
        text: str,
        expression: Any = None,
    ) -> None:
        super().__init__(variable, parents, span)
        self.expression = expression
        self.chain = tuple(chain)
        self.text = text

    def describe(self, page: Page) -> None:
        page.quote(f"define {self.text}")

    @cached_property
    def symbols(self) -> frozenset[Any]:
        return frozenset().union(*(symbols_in(f) for f in self.chain if isinstance(f, Factor)))

    @cached_property
    def is_plain(self) -> bool:
        return Fold not in map(type, self.chain)

    @cached_property
    def factors(self) -> Sequence[Factor]:
        return [factor for piece in self.chain for factor in as_factors(piece, {})]


class UnfinishedTable(Conditional):
    """A placeholder for a table that is still to be given. Using it raises `errors`."""

    def __init__(self, variable: Variable, errors: Sequence[Error]) -> None:
        super().__init__(variable, (), variable.span)
        self.errors = errors
        self.symbols = frozenset()

    @property
    def factors(self) -> Sequence[Factor]:
        raise grouped(self.errors)


class EventPlaceholder(UnfinishedTable):
    """The placeholder table of an event, of which only facts are known."""

    def __init__(self, variable: Variable) -> None:
        message = f"{variable} is an event, so it has facts and no table"
        hint = f"ask `P` or `bounds` of it; or declare `variable {variable} in {{true, false}}`"
        super().__init__(variable, [ModelError(message, variable.span, hint)])


class TableWithoutPrior(UnfinishedTable):
    """The placeholder table of a parent with no prior, which a query must fix to a state."""


class ArrowsAlone(UnfinishedTable):
    """The placeholder table of a variable in a model that has a graph, and no numbers at all."""

    def __init__(self, variable: Variable, parents: Iterable[Variable], error: Error) -> None:
        super().__init__(variable, [error])
        self.parents = tuple(parents)


def _resolved(rows: Rows, values: Values) -> Rows:
    if not any(isinstance(cell, DeferredNumber) for row in rows.values() for cell in row):
        return rows
    return {key: tuple(resolve(cell, values) for cell in row) for key, row in rows.items()}


def require_finished(tables: Iterable[Conditional]) -> None:
    """Raise the errors of all the unfinished tables among these, not just of the first."""
    unfinished = (table for table in tables if isinstance(table, UnfinishedTable))
    errors = [error for table in unfinished for error in table.errors]
    if errors:
        raise grouped(errors)


def require_size(variable: Variable, cells: int, span: Span | None, parents: int) -> None:
    """Refuse a table with too many cells."""
    if cells > limits.TABLE_CELLS:
        what = f"the table of {variable} has {{}} cells"
        limits.require(cells, limits.TABLE_CELLS, what, span, _hint_for_size(parents))


def _hint_for_size(parents: int) -> str:
    if parents > 1:
        return "give it fewer parents, with `assume naive` or `depends on`"
    return FEWER_STATES
