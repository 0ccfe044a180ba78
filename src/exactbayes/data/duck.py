"""A table that DuckDB reads and counts, out of core."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import duckdb

from exactbayes.data import sql
from exactbayes.data.cases import BATCH_ROWS, PARTS, WIDE, Batch, CaseTable, Profile
from exactbayes.data.cells import csv_cell, with_point
from exactbayes.data.table import MISSING, Binned, Column, Group, Tally, clean, column_name
from exactbayes.errors import DataError
from exactbayes.text import name_text, quoted

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "memory_limit": "500MB",
}
_GROUPS_A_PASS = 100
_HEAD_ROWS = 20_000
# A row's codes travel as one string, a character each, from above the surrogates.
_FIRST_CODE = 0x10000


def connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={**_SETTINGS, "temp_directory": str(scratch / "spill")})
    connection.execute("SET enable_progress_bar = false")
    return connection


@contextmanager
def translating(name: str) -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, RuntimeError) as error:
        # DuckDB takes a Ctrl-C for itself, and has only these words to show for it.
        if isinstance(error, duckdb.InterruptException) or str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise DataError(f"cannot read {name}: {str(error).partition(chr(10))[0]}") from None


class DuckTable(CaseTable):
    """`source` is SQL for rows of text, with the column at position i called ci."""

    def __init__(self, name: str, columns: dict[str, int], source: str, scratch: Path) -> None:
        super().__init__(name, columns)
        self.decimal_comma = False
        self._positions = columns
        self._source = source
        self._connection = connect(scratch)
        self._raw: dict[Group, dict[tuple[str, ...], int]] = {}

    def _fetch(self, query: Callable[[str], str]) -> list[tuple[Any, ...]]:
        """`query` is given the source, which a subclass may have to replace and try again."""
        with translating(self.name):
            return self._connection.execute(query(self._source)).fetchall()

    def _cell(self, column: Column) -> str:
        cell = f"coalesce(c{self._positions[column_name(column)]}, '')"
        if isinstance(column, Binned):
            return sql.binned(cell, sql.as_double(cell, self.decimal_comma), column.cuts)
        return cell

    def clean(self, cell: str) -> str:
        return with_point(clean(cell)) if self.decimal_comma else clean(cell)

    def _count_raw(self, groups: Sequence[Group]) -> list[dict[tuple[str, ...], int]]:
        new = [group for group in dict.fromkeys([(), *groups]) if group not in self._raw]
        for start in range(0, len(new), _GROUPS_A_PASS):
            self._count_in_one_pass(new[start : start + _GROUPS_A_PASS])
        return [self._raw[group] for group in groups]

    def _count_in_one_pass(self, groups: Sequence[Group]) -> None:
        columns = list(dict.fromkeys(column for group in groups for column in group))
        places = {group: [columns.index(column) for column in group] for group in groups}
        sets = dict.fromkeys(tuple(sorted(set(own))) for own in places.values())
        keys = [f"k{index}" for index in range(len(columns))]
        cells = [f"{self._cell(column)} AS {key}" for column, key in zip(columns, keys)]
        grouping = ", ".join(f"({', '.join(keys[index] for index in own)})" for own in sets)
        rows = self._fetch(
            lambda source: (
                f"SELECT {', '.join([*keys, 'count(*)'])} FROM (SELECT {', '.join([*cells, '0'])}"
                f" FROM {source}) GROUP BY GROUPING SETS ({grouping})"
            )
        )
        # No cell is NULL, so the keys that are not tell which set a row counts.
        by_set: dict[tuple[int, ...], list[tuple[Any, ...]]] = {own: [] for own in sets}
        for row in rows:
            by_set[tuple(i for i, cell in enumerate(row[:-1]) if cell is not None)].append(row)
        for group, own in places.items():
            found = by_set[tuple(sorted(set(own)))]
            self._raw[group] = {tuple(row[index] for index in own): row[-1] for row in found}

    def count(self, groups: Sequence[Group]) -> list[Tally]:
        tallies = []
        for group, raw in zip(groups, self._count_raw(groups)):
            cleaned: list[dict[str, str]] = []
            for index, column in enumerate(group):
                cleaned.append({cell: self.clean(cell) for cell in {key[index] for key in raw}})
                if self.decimal_comma:
                    self._refuse_thousands(column_name(column), cleaned[-1])
            tally: Tally = {}
            for key, rows in sorted(raw.items()):
                cells = tuple(map(dict.__getitem__, cleaned, key))
                tally[cells] = tally.get(cells, 0) + rows
            tallies.append(tally)
        return tallies

    def _refuse_thousands(self, column: str, cells: Iterable[str]) -> None:
        """Beside decimal commas, 1.234 may be a thousand and more, or one and a bit."""
        dotted = (
            cell.strip() for cell in cells if re.fullmatch(r"\s*-?[1-9]\d{0,2}\.\d{3}\s*", cell)
        )
        if cell := min(dotted, default=None):
            raise self.fault(
                column,
                cell,
                f"this file has decimal commas, so {quoted(cell)} in {name_text(column)} is"
                " ambiguous",
                "save the numbers without thousands marks; if the point is decimal, give"
                " `--decimal .`",
            )

    def wide(self, columns: Sequence[str]) -> dict[str, Profile]:
        counts = ", ".join(f"count(DISTINCT {self._cell(column)})" for column in columns)
        [(rows, *distinct)] = self._fetch(
            lambda source: f"SELECT count(*), {counts} FROM (FROM {source} LIMIT {_HEAD_ROWS})"
        )
        wide = [column for column, count in zip(columns, distinct) if count > WIDE]
        if rows < _HEAD_ROWS or not wide:
            return {}
        rows = self._count_raw([()])[0][()]
        # Quantiles come from a sample chosen by a hash of the row, so that every run has the same.
        sampled = f"hash({', '.join(map(self._cell, self.columns))}) % {rows // 200_000 + 1} = 0"
        parts = [
            f"{self._cell(c)} AS t{i},"
            f" {sql.as_double(sql.cleaned(self._cell(c), self.decimal_comma), False)} AS d{i}"
            for i, c in enumerate(wide)
        ]
        [found] = self._fetch(
            lambda source: (
                f"SELECT {', '.join(_profile(index) for index in range(len(wide)))} "
                f"FROM (SELECT {', '.join(parts)}, {sampled} AS sampled FROM {source})"
            )
        )
        profiles = {}
        for column, (cells, distinct, numbers, whole, quantiles, words, stray) in zip(wide, found):
            ends = [Fraction(repr(value)) for value in quantiles or ()]
            profiles[column] = Profile(
                cells,
                min(distinct, cells),
                numbers,
                bool(whole),
                ends,
                words or 0,
                clean(stray or ""),
            )
        return profiles

    def batches(
        self,
        coded: Sequence[tuple[Column, Callable[[str], int]]],
        raw: Sequence[str],
        separator: str | None = None,
    ) -> Iterator[Batch]:
        import numpy as np

        seen = [
            [cell for (cell,) in t] for t in self._count_raw([(column,) for column, _ in coded])
        ]
        if not self._raw[()][()]:
            return
        codes = [
            np.array([code(self.clean(cell)) for cell in cells], np.int32)
            for (_, code), cells in zip(coded, seen)
        ]
        packed = [
            f"chr({_FIRST_CODE} +"
            f" enum_code({self._cell(column)}::ENUM({', '.join(map(sql.literal, cells))}))::INT)"
            for (column, _), cells in zip(coded, seen)
        ]
        outputs = [
            f"concat({', '.join(['NULL', *packed])})",
            self._line(separator),
            *map(self._cell, raw),
        ]
        with translating(self.name):
            result = self._connection.execute(f"SELECT {', '.join(outputs)} FROM {self._source}")
            while rows := result.fetchmany(BATCH_ROWS):
                text, lines, *cells = zip(*rows)
                found = np.frombuffer("".join(text).encode("utf-32-le"), np.int32) - _FIRST_CODE
                found = found.reshape(len(rows), len(coded))
                for index, own in enumerate(codes):
                    found[:, index] = own[found[:, index]]
                yield Batch(found, [list(map(self.clean, column)) for column in cells], lines)

    def _line(self, separator: str | None) -> str:
        if separator is None:
            return "''"
        cells = []
        for column in self.columns:
            cell, seen = self._cell(column), self._raw.get((column,))
            # Where every cell is known to be fit as it stands, no pattern need be tried.
            if not (seen and all(csv_cell(self.clean(own), separator) == own for (own,) in seen)):
                cell = sql.csv_cell(sql.cleaned(cell, self.decimal_comma), separator)
            cells.append(cell)
        return f"concat_ws({sql.literal(separator)}, {', '.join(cells)})"


def _profile(index: int) -> str:
    text, number = f"t{index}", f"d{index}"
    given = f"lower(trim({text})) NOT IN ({', '.join(map(sql.literal, sorted(MISSING)))})"
    levels = ", ".join(str(part / PARTS) for part in range(PARTS + 1))
    return (
        f"(count(*) FILTER ({given}), approx_count_distinct({text}), count({number}),"
        f" bool_and({number} = trunc({number})), quantile_disc({number}, [{levels}]) FILTER"
        f" (sampled), avg(len(string_split({text}, ' '))) FILTER (sampled AND {given}), min({text})"
        f" FILTER ({number} IS NULL AND {given}))"
    )
