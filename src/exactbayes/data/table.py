"""What the compiler needs of any table of cases."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

from exactbayes.errors import DataError, Span
from exactbayes.numbers import label_value
from exactbayes.text import listed, name_text, quoted, suggestion

# How many cases have each combination of cells.
Tally: TypeAlias = dict[tuple[str, ...], int | Fraction]

_MISSING = frozenset(["", "?", "na", "n/a", "nan"])


class DataTable(ABC):
    """Cells are text, trimmed and NFC-normalised; an empty one is ""."""

    name: str
    columns: tuple[str, ...]
    span: Span | None = None

    @abstractmethod
    def count(self, groups: Sequence[tuple[str, ...]]) -> list[Tally]:
        """For each group of columns, the number of rows that have each combination of cells."""

    @abstractmethod
    def fault(self, column: str, cell: str, message: str, help: str) -> DataError:
        """An error placed at the first row that has `cell` in `column`."""

    def tally(self, groups: Sequence[tuple[str, ...]], weight: str | None = None) -> list[Tally]:
        """Like `count`, with each row counted as often as its `weight` cell says.

        Tallies are remembered, so asking for many at once first saves passes over the rows.
        """
        if new := [
            group for group in dict.fromkeys(groups) if (group, weight) not in self._tallies
        ]:
            found = self.count(new) if weight is None else self._weighted(new, weight)
            self._tallies.update(zip(((group, weight) for group in new), found))
        return [self._tallies[group, weight] for group in groups]

    @cached_property
    def _tallies(self) -> dict[tuple[tuple[str, ...], str | None], Tally]:
        return {}

    def _weighted(self, groups: Sequence[tuple[str, ...]], weight: str) -> list[Tally]:
        tallies = []
        for counts in self.count([(*group, weight) for group in groups]):
            tally: Tally = {}
            for (*cells, cell), rows in counts.items():
                key = tuple(cells)
                tally[key] = tally.get(key, 0) + rows * self._weight(weight, cell)
            tallies.append(tally)
        return tallies

    def _weight(self, column: str, cell: str) -> int | Fraction:
        value = label_value(cell)
        if value is None or value < 0:
            message = f"the weight {quoted(cell)} is not a count"
            raise self.fault(column, cell, message, "write a number that is 0 or more")
        return value.numerator if value.denominator == 1 else value

    @cached_property
    def _by_folded(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for column in self.columns:
            found.setdefault(column.casefold(), []).append(column)
        return found

    def find(self, name: str) -> str | None:
        """The column with this heading, in another letter case if only one has it."""
        alike = self._by_folded.get(name.casefold(), [])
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
        if (column := self.find(name)) is None:
            hint = suggestion(name, self.columns, "columns")
            raise DataError(f"{self.name} has no column {name_text(name)}", span, hint)
        return column


def clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING
