"""What the compiler needs of any table of cases."""

import copy
import math
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, Protocol, Self, TypeAlias

from exactbayes.base.errors import DataError, Note, Span
from exactbayes.base.text import half_width, listed, name_text, nearest, quoted, suggestion
from exactbayes.data.labels import as_meant, cell_number, label
from exactbayes.data.options import file_advice
from exactbayes.numbers.arithmetic import label_value, whole_if_possible

# How many cases have each combination of cells.
Tally: TypeAlias = dict[tuple[str, ...], int | Fraction]

_EXCEL_ERRORS = "#n/a #div/0! #value! #ref! #name? #num! #null! #spill! #calc!"
MISSING = frozenset(["", "?", "na", "n/a", "nan", *_EXCEL_ERRORS.split()])
_DIGITS_ALIKE = str.maketrans("012345678", "9" * 9)


class Binned(NamedTuple):
    """A column of numbers that matter only by their bins.

    A table may put any number of the same bin in a cell's place, so as to have fewer to count.
    It must leave the `markers` as they are: those numbers may stand for a missing cell.
    With a `scale`, it holds dates or times, and the cuts are in seconds.
    Unless it `has_percentages`, any percentage is left as it is too, so that it is noticed.
    """

    name: str
    cuts: tuple[Fraction, ...]
    markers: tuple[Fraction, ...]
    scale: str = ""
    has_percentages: bool = False


Column: TypeAlias = str | Binned
Group: TypeAlias = tuple[Column, ...]


class CellNotation(Protocol):
    """How a column writes values whose plain spelling is a decimal, or ISO 8601 on a `scale`."""

    @property
    def scale(self) -> str: ...

    @property
    def has_zones(self) -> bool: ...

    def sql(self, cell: str) -> str:
        """SQL for the plain spelling of a cell. One that is no such value stays as it is."""

    def meanings(self, table: "DataTable", column: str) -> dict[str, str]:
        """The plain spellings of a column's cells."""


class DataTable(ABC):
    """A table of cases, which can count the rows that have each combination of cells.

    Cells are text, trimmed and NFC-normalised; an empty one is "".
    `declared` holds the states that the file itself lists for a column. `missing` holds the
    markers of a missing cell, if the user has stated them, and so may `dates` and `decimal` be.
    `marks` are the decimal marks of a file's columns whose numbers are not plain; in a column among
    `texts`, no reader has judged the marks. `formats` has the units that a workbook's formats show,
    each with a cell. The cells of a column in `notations` are given in their plain spelling, and
    `units` has a column's currency or percent sign, once it is read.
    In a column among `nearest`, a number means the nearest state.
    """

    may_lack_header = is_in_memory = True
    dates: Sequence[str] = ()
    decimal: str | None = None
    marks: Mapping[str, str] = {}
    texts: Container[str] = ()
    formats: Mapping[str, Mapping[str, str]] = {}
    units: Mapping[str, str] = {}
    nearest: Container[str] = ()

    def __init__(self, name: str, columns: Iterable[str], span: Span | None = None) -> None:
        self.name = name
        self.columns = tuple(columns)
        self.span = span
        self.notes: list[Note] = []
        self.declared: Mapping[str, Sequence[str]] = {}
        self.missing: Sequence[str] | None = None
        # For the columns where it is settled, whether letter case tells labels apart.
        self.keeps_case: dict[str, bool] = {}
        self._tallies: dict[tuple[Group, str | None], Tally] = {}
        self.notations: Mapping[str, CellNotation] = {}
        self._meanings: Mapping[str, Mapping[str, str]] = {}

    @abstractmethod
    def count(self, groups: Sequence[Group]) -> list[Tally]:
        """For each group of columns, the number of rows that have each combination of cells."""

    def is_missing(self, cell: str, column: str = "") -> bool:
        if cell in self.declared.get(column, ()):
            return False
        if self.missing is None:
            return half_width(cell).lower() in MISSING
        return not cell or label(cell) in map(label, self.missing)

    @property
    def missing_numbers(self) -> tuple[Fraction, ...]:
        return tuple(n for n in map(cell_number, self.missing or ()) if n is not None)

    def binned(self, column: str, cuts: tuple[Fraction, ...]) -> Column:
        if not cuts:
            return column
        has_percentages = self.units.get(column) == "%"
        return Binned(column, cuts, self.missing_numbers, self.scale(column), has_percentages)

    def scale(self, column: str) -> str:
        return self.notations[column].scale if column in self.notations else ""

    def texts_with_commas(self, kept: Mapping[str, Sequence[str]]) -> Container[str]:
        """The `texts`, if the user has stated a decimal comma, or else a model has `kept` one."""
        return self.texts if "," in (self.decimal or kept.get("decimal", ())) else ()

    def read_by(self, notations: Mapping[str, CellNotation]) -> Self:
        """A copy in which some more columns are read by their notations.

        This table stays as it is, since another model may take those columns for labels.
        """
        table = copy.copy(self)
        table.notations = {**self.notations, **notations}
        table._tallies = {
            (group, weight): tally
            for (group, weight), tally in self._tallies.items()
            if notations.keys().isdisjoint(map(column_name, group))
        }
        table._respell(notations, self)
        return table

    def _respell(self, notations: Mapping[str, CellNotation], original: Self) -> None:
        for column, notation in notations.items():
            blanks = {cell: "" for cell in original.distinct(column) if self.is_missing(cell)}
            meanings = notation.meanings(original, column) | blanks
            self._meanings = {**self._meanings, column: meanings}

    def meant(self, column: Column, cell: str) -> str:
        """The plain spelling of a cell as the table's engine gave it."""
        return self._meanings.get(column_name(column), {}).get(cell, cell)

    def first_cells(self, columns: Sequence[str]) -> list[Collection[str]]:
        """For each column, as many of its different cells as are cheap to get."""
        return [self.distinct(column) for column in columns]

    def examples(self, column: str) -> dict[str, int]:
        """A cell for each way in which a column is written, with its number of different cells.

        Cells that differ only in their digits are written in one way. None is missing.
        """
        ways: dict[str, list[str]] = {}
        for cell in self.distinct(column):
            if not self.is_missing(cell):
                ways.setdefault(cell.translate(_DIGITS_ALIKE), []).append(cell)
        return dict(sorted((min(cells), len(cells)) for cells in ways.values()))

    def state_case(self, keep: Iterable[str], ignore: Iterable[str]) -> None:
        """Take the user's word for the columns in which letter case counts, and does not."""
        self.keeps_case = dict.fromkeys(map(self.column, keep), True)
        for column in map(self.column, ignore):
            if self.keeps_case.setdefault(column, False):
                message = f"the case of {name_text(column)} cannot be both kept and ignored"
                raise DataError(message, self.span, "choose one")

    def inherit_case(self, options: Mapping[str, Sequence[str]]) -> None:
        """Follow a model's options, for the columns whose letter case is not settled."""
        for option, keeps in (("keep_case", True), ("ignore_case", False)):
            for column in filter(None, map(self.find, options.get(option, ()))):
                self.keeps_case.setdefault(column, keeps)

    def place(self, column: str, cell: str) -> Span | None:
        """The first row that has `cell` in `column`, if the table has lines to point to."""
        return None

    def fault(self, column: str, cell: str, message: str, help: str) -> DataError:
        """An error that points at the first row with `cell` in `column`, or at the table."""
        return DataError(message, self.place(column, cell) or self.span, help)

    def advice(self, option: str, in_a_model: str) -> str:
        """How to say something of this table: by an `option` of a command, or in a model."""
        return file_advice(option, in_a_model)

    @property
    def _no_header(self) -> str:
        cure = self.advice("`--no-header` or `--columns A,B,...`", "`columns A, B, ...`")
        return f"if the first row is data, {cure}"

    def tally(self, groups: Sequence[Group], weight: str | None = None) -> list[Tally]:
        """Like `count`, with each row counted as often as its `weight` cell says.

        Tallies are remembered, so asking for many at once first saves passes over the rows.
        """
        new = [group for group in dict.fromkeys(groups) if (group, weight) not in self._tallies]
        counted = self.count([group if weight is None else (*group, weight) for group in new])
        for group, tally in zip(new, counted):
            if not self._meanings.keys().isdisjoint(map(column_name, group)):
                keys = ((*map(self.meant, group, key), *key[len(group) :]) for key in tally)
                tally = summed(sorted(zip(keys, tally.values())))
            if weight is not None:
                weights = {cell: self.weight(weight, cell) for *_, cell in tally}
                tally = summed((key[:-1], rows * weights[key[-1]]) for key, rows in tally.items())
            self._tallies[group, weight] = tally
        return [self._tallies[group, weight] for group in groups]

    def distinct(self, column: Column) -> dict[str, int]:
        """How many rows have each different cell of a column."""
        return {cell: int(rows) for (cell,), rows in self.tally([(column,)])[0].items()}

    def weight(self, column: str, cell: str) -> int | Fraction:
        """The value of a cell in a column of weights, which must be a number, 0 or more."""
        value = None if self.is_missing(cell) else label_value(half_width(cell))
        if value is None or value < 0:
            message = f"the weight {quoted(cell)} is not a count"
            raise self.fault(column, cell, message, "write a number that is 0 or more")
        return whole_if_possible(value)

    @cached_property
    def _by_folded(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for column in self.columns:
            columns.setdefault(folded_heading(column), []).append(column)
        return columns

    def find(self, name: str) -> str | None:
        """The column with this heading, in another letter case or width if only one has it."""
        alike = self._by_folded.get(folded_heading(name), [])
        if name in alike:
            return name
        if len(alike) > 1:
            raise DataError(
                f"{name_text(name)} could be the column {listed(map(name_text, alike), 'or')}",
                self.span,
                "write it in the same letter case as its heading",
            )
        return alike[0] if alike else None

    def column(self, name: str, span: Span | None = None) -> str:
        """Like `find`, but it is an error if there is no such column."""
        if (column := self.find(name)) is None:
            hint = suggestion(name, self.columns, "columns")
            if not nearest(name, self.columns):
                hint += f"; {self._no_header}"
            raise DataError(f"{self.name} has no column {name_text(name)}", span, hint)
        return column

    def require_headings(self, column: str, cells: Container[str]) -> None:
        """Refuses a heading that is among its column's `cells`: the sign of a missing header."""
        if self.may_lack_header and column in cells:
            message = (
                f"the heading {name_text(column)} is also a value in its column, "
                "so the file seems to have no header, or to repeat it"
            )
            raise self.fault(
                column, column, message, f"remove any repeated header; {self._no_header}"
            )


def clean(cell: str) -> str:
    """The cell, trimmed and NFC-normalised."""
    return unicodedata.normalize("NFC", cell.strip())


def summed(counts: Iterable[tuple[tuple[str, ...], int | Fraction]]) -> Tally:
    """A tally in which the counts of equal keys are added up."""
    tally: Tally = {}
    for key, count in counts:
        tally[key] = tally.get(key, 0) + count
    return tally


def folded_heading(heading: str) -> str:
    return half_width(as_meant(heading)).casefold()


def column_name(column: Column) -> str:
    return column if isinstance(column, str) else column.name


def cell_text(value: object) -> str:
    """A typed value, from a workbook or a frame, as a CSV file would spell it."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        # The shortest decimal that names this float is the number that was typed.
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC)
    if isinstance(value, date):
        return clean(str(value).removesuffix(" 00:00:00"))
    return clean(str(value))
