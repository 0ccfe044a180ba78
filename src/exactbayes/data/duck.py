"""A table that DuckDB reads and counts, out of core."""

import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count, zip_longest
from math import prod
from pathlib import Path
from typing import Any, Self

import duckdb

from exactbayes.base.errors import DataError
from exactbayes.data import cases, packing, sql
from exactbayes.data.cases import Batch, CaseTable, Coded, Profile, in_parts
from exactbayes.data.labels import csv_cell
from exactbayes.data.table import (
    MISSING,
    Binned,
    CellNotation,
    Column,
    Group,
    Tally,
    clean,
    column_name,
    summed,
)

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
# Each thread holds buffers of its own, so memory must grow with their number.
_MOST_THREADS, _MEGABYTES_A_THREAD = 8, 125
_GROUPS_A_PASS = _FIRST_ROWS = 1_000
_JOINING_ROWS, _JOINED_CELLS = 50_000, 1_500
# A narrower file takes too few passes to be worth storing, and a wider one too much memory.
_KEPT_WIDTHS = range(500, 3_000)
_COPY_NUMBERS = count()


class Database:
    """A DuckDB connection and its scratch folder, for the file that errors call `name`."""

    def __init__(self, name: str) -> None:
        self.name, self.scratch = name, Path(tempfile.mkdtemp(prefix="exactbayes-"))
        weakref.finalize(self, shutil.rmtree, self.scratch, ignore_errors=True)
        threads = min(os.cpu_count() or 1, _MOST_THREADS)
        resources: dict[str, Any] = {
            "threads": threads,
            "memory_limit": f"{max(threads, 4) * _MEGABYTES_A_THREAD}MB",
            "temp_directory": str(self.scratch / "spill"),
        }
        self._connection = duckdb.connect(config=_SETTINGS | resources)
        self._connection.execute("SET enable_progress_bar = false")

    def stream(self, query: str, size: int, *parameters: str) -> Iterator[list[Any]]:
        try:
            result = self._connection.execute(query, parameters or None)
            while rows := result.fetchmany(size):
                yield rows
        except (duckdb.Error, RuntimeError) as error:
            # DuckDB takes a Ctrl-C for itself, and has only these words to show for it.
            if isinstance(error, duckdb.InterruptException) or str(error) == "Query interrupted":
                raise KeyboardInterrupt from None
            reason = str(error).partition("\n")[0]
            raise DataError(f"cannot read {self.name}: {reason}") from None

    def fetch(self, query: str, *parameters: str) -> list[Any]:
        return [row for rows in self.stream(query, cases.BATCH_ROWS, *parameters) for row in rows]

    def query_texts(self, texts: Iterable[str], query: str) -> list[Any]:
        """The answer to a query of `cells`, which has each of the texts as a `cell`."""
        # One string is bound far faster than a list.
        cells = "SELECT unnest(from_json(?, '[\"VARCHAR\"]')) AS cell"
        return self.fetch(f"WITH cells AS ({cells}) {query}", json.dumps(list(texts)))

    def kept(self, source: str) -> str:
        """The name of a table that holds the rows of a source, in their order."""
        name = f"kept{abs(hash(source))}"
        self.fetch(f"CREATE TABLE IF NOT EXISTS {name} AS FROM {source}")
        return name

    def count(self, source: str) -> int:
        return int(self.fetch(f"SELECT count(*) FROM {source}")[0][0])


class DuckTable(CaseTable):
    """A table whose rows come from a DuckDB query.

    `source` is SQL for so many `rows` of text, with the column at position i called ci.
    Where i is among the `_respelt`, ci has plain spellings, and wi has the cells as written.
    """

    is_in_memory = False
    _respelt: Collection[int] = ()
    _packed = packing.PackedRows("", (), {})
    # If the file has types: SQL for its rows, and for each column its value and its type.
    stored: tuple[str, list[tuple[str, str]]] | None = None

    def __init__(self, database: Database, columns: dict[str, int], source: str, rows: int) -> None:
        super().__init__(database.name, columns)
        self._database, self._positions, self._source, self.rows = database, columns, source, rows
        # For each column that has been counted, its different cells before cleaning.
        self._spellings: dict[Column, list[str]] = {}
        self._first: dict[str, list[str]] = {}

    def _replace(self, cells: Mapping[int, str]) -> None:
        """Put these expressions in the place of some columns, and keep those as written too."""
        if cells:
            plain = ", ".join(f"{cell} AS c{i}" for i, cell in cells.items())
            written = "".join(f", c{i} AS w{i}" for i in cells if i not in self._respelt)
            self._source = f"(SELECT * REPLACE ({plain}){written} FROM {self._source})"
            self._respelt = {*self._respelt, *cells}
            self._packed = self._packed.without([f"c{i}" for i in cells])

    def _respell(self, notations: Mapping[str, CellNotation], original: Self) -> None:
        places = {self._positions[column]: notation for column, notation in notations.items()}
        # The first step spares each expression from trimming its cell many times.
        self._replace({self._positions[column]: self._given(column) for column in notations})
        self._replace({i: notation.sql(f"c{i}") for i, notation in places.items()})
        if notations:
            # Parsing costs more than reading, so it is done once and not in every pass.
            self._source = self._database.kept(self._source)
        self._first = {c: cells for c, cells in self._first.items() if c not in notations}
        self._spellings = {
            c: cells for c, cells in self._spellings.items() if column_name(c) not in notations
        }

    def _given(self, column: str) -> str:
        """SQL for a cell as it was written, but trimmed, and empty if it is a stated marker."""
        cell = f"trim({self._as_written(column)})"
        return f"if({cell} IN {sql.text_list(self.missing)}, '', {cell})" if self.missing else cell

    def first_cells(self, columns: Sequence[str]) -> list[Collection[str]]:
        cells = ", ".join(map(self._cell, columns))
        query = f"SELECT {cells} FROM {self._source} LIMIT {_FIRST_ROWS}"
        return [set(map(clean, c)) for c in zip(*self._database.fetch(query))] if columns else []

    def examples(self, column: str) -> dict[str, int]:
        way = "translate(cell, '012345678', '999999999')"
        ways = self.query_cells(column, f"SELECT min(cell), count(*) FROM cells GROUP BY {way}")
        return dict(sorted((cell, n) for cell, n in ways if not self.is_missing(clean(cell))))

    def query_cells(self, column: str, query: str) -> list[Any]:
        """The answer to a query of `cells`, which has each different `cell` of a column."""
        # Kept, since a column is asked about more than once. All copies of the table share it.
        name = f"cells{self._positions[column]}_{abs(hash(tuple(self.missing or ())))}"
        cells = f"SELECT DISTINCT {self._given(column)} AS cell FROM {self._source}"
        self._database.fetch(f"CREATE TABLE IF NOT EXISTS {name} AS {cells}")
        return self._database.fetch(f"WITH cells AS (FROM {name}) {query}")

    def _cell(self, column: Column) -> str:
        position = self._positions[column_name(column)]
        cell = f"coalesce(c{position}, '')"
        if isinstance(column, Binned):
            return sql.binned(cell, f"d{position}", column)
        return cell

    def _with_numbers(self, columns: Iterable[Column]) -> str:
        """The source, with a double di for each binned column ci.

        A CASE would otherwise parse the cell again in every branch.
        """
        binned = {self._positions[c.name]: c for c in columns if isinstance(c, Binned)}
        numbers = "".join(
            f", {sql.as_double(f'c{i}', c.scale, c.has_percentages)} AS d{i}"
            for i, c in binned.items()
        )
        return f"(SELECT *{numbers} FROM {self._source})"

    def prepare(self, columns: Sequence[str]) -> None:
        if self.rows < _JOINING_ROWS or len(columns) > cases.COLUMNS_A_PASS:
            return
        spellings = self._first_spellings(columns)
        first = {self._raw(column): spellings[column] for column in columns}
        if any(map(packing.can_rank, first.values())):
            name = f"packed{next(_COPY_NUMBERS)}"
            self._packed = packing.stored(self._source, first, name, self._database.fetch)

    def _raw(self, column: Column) -> str:
        """SQL for a cell that may be NULL, unless it is binned."""
        return f"c{self._positions[column]}" if isinstance(column, str) else self._cell(column)

    def count(self, groups: Sequence[Group]) -> list[Tally]:
        has_bins = any(isinstance(column, Binned) for group in groups for column in group)
        joined = self._joined_groups(groups)
        cells_of = {group: list(map(self._raw, group)) for group in dict.fromkeys(joined.values())}
        counts_of = {
            group: self._packed.counts(cells, self._database.fetch)
            for group, cells in cells_of.items()
            if all(cell in self._packed.fields for cell in cells)
        }
        wide = [group for group in cells_of if group not in counts_of]
        parts = in_parts(wide, cases.COLUMNS_A_PASS if has_bins else _GROUPS_A_PASS)
        wide_counts = (counts for part in parts for counts in self._count_in_one_pass(part))
        counts_of.update(zip(wide, wide_counts))
        tallies = []
        for group in groups:
            whole, found = joined[group], counts_of[joined[group]]
            columns = ([cells[place] for cells, _ in found] for place in map(whole.index, group))
            counts = sorted(summed(zip(zip(*columns), (rows for _, rows in found))).items())
            for place, column in enumerate(group):
                if column not in self._spellings:
                    self._spellings[column] = list({cells[place] for cells, _ in counts})
            tallies.append(summed((tuple(map(clean, key)), rows) for key, rows in counts))
        return tallies

    def _joined_groups(self, groups: Sequence[Group]) -> dict[Group, Group]:
        """For each group, the wider group that it is counted as part of.

        Counting costs the same for each group, so in a long table several narrow ones join.
        """
        if self.rows < _JOINING_ROWS:
            return {group: group for group in groups}
        first = self._first_spellings(list({column_name(c) for group in groups for c in group}))
        runs: list[tuple[dict[Column, None], list[Group]]] = [({}, [])]
        for group in groups:
            both = {**runs[-1][0], **dict.fromkeys(group)}
            cells = (len(first[c]) if isinstance(c, str) else len(c.cuts) + 2 for c in both)
            if prod(max(size, 2) for size in cells) > _JOINED_CELLS:
                runs.append(({}, []))
            runs[-1][0].update(dict.fromkeys(group))
            runs[-1][1].append(group)
        return {group: tuple(columns) for columns, members in runs for group in members}

    def _first_spellings(self, columns: Sequence[str]) -> dict[str, list[str]]:
        """Each column's different cells in the first rows, as `spellings_query` lists them."""
        new = [column for column in columns if column not in self._first]
        first_rows = f"(FROM {self._source} LIMIT {cases.MANY_ROWS})"
        for part in in_parts(new, _GROUPS_A_PASS):
            query = packing.spellings_query(first_rows, list(map(self._cell, part)))
            self._first.update((c, cells) for c, (cells,) in zip(part, self._database.fetch(query)))
        return self._first

    def _count_in_one_pass(self, groups: Sequence[Group]) -> list[list[tuple[list[str], int]]]:
        columns = dict.fromkeys(column for group in groups for column in group)
        keys = {column: f"k{index}" for index, column in enumerate(columns)}
        cells = ", ".join(f"{self._raw(column)} AS {key}" for column, key in keys.items())
        # A short group repeats its first column, to be as long as the others.
        width = max(map(len, groups))
        padded = ([keys[c] for c in group[:1] * (width - len(group)) + group] for group in groups)
        source = f"SELECT {cells} FROM {self._with_numbers(columns)}"
        long = f"SELECT {sql.stacked(*zip(*padded))} FROM ({source})"
        query = f"SELECT *, count(*) FROM ({long}) GROUP BY ALL"
        counts: list[list[Any]] = [[] for _ in groups]
        for place, *values, rows in self._database.fetch(query):
            counts[place].append(([value or "" for value in values[-len(groups[place]) :]], rows))
        return counts

    def profiles(self, columns: Sequence[str]) -> dict[str, Profile]:
        first = self._first_spellings(columns)
        varied = [column for column in columns if len(first[column]) > cases.MANY_VALUES]
        profiles = (profile for part in in_parts(varied) for profile in self._profiles(part))
        return dict(zip(varied, profiles))

    def _profiles(self, columns: Sequence[str]) -> Iterator[Profile]:
        markers = MISSING if self.missing is None else {"", *self.missing}
        is_present = "lower(text)" if self.missing is None else "text"
        is_present += f" NOT IN ({', '.join(map(sql.literal, sorted(markers)))})"
        number = "value"
        for marker in self.missing_numbers:
            number = f"nullif({number}, {sql.double(marker)})"
        source = self._source
        for outputs in (
            sql.stacked(list(map(self._cell, columns))),
            f"*, {sql.narrow('v0')} AS narrowed",
            f"*, {sql.cleaned('narrowed')} AS text",
            f"*, {sql.as_double('text', percentages=False)} AS value",
            f"*, {number} AS number, if(value IS NULL, {is_present}, number IS NOT NULL) AS given",
        ):
            source = f"(SELECT {outputs} FROM {source})"
        for cells, distinct, *rest, stray in self._database.fetch(
            "SELECT count(*) FILTER (given), approx_count_distinct(v0), count(number),"
            " bool_and(number = trunc(number)), max(number) - min(number),"
            " coalesce(avg(len(string_split(v0, ' '))) FILTER (given AND number IS NULL), 0),"
            f" min(v0) FILTER (number IS NULL AND given) FROM {source} {sql.BY_PLACE}"
        ):
            yield Profile._make([cells, min(distinct, cells), *rest, clean(stray or "")])

    def values(self, columns: Sequence[str], most: int) -> Iterator[Sequence[Sequence[Any]]]:
        cells = list(map(self._raw, columns))
        if self.rows <= most:
            query = f"SELECT {', '.join(cells)} FROM {self._source}"
            return (list(zip(*rows)) for rows in self._database.stream(query, self.batch_rows))
        packed = self._packed
        if not set(cells) <= set(packed.cells):
            spellings = map(self._sorted_spellings, columns)
            packed = packing.packed(self._source, dict(zip(cells, spellings)))
        sample = self._database.stream(packed.sample_query(cells, self.rows, most), self.batch_rows)
        return (packed.unpacked(cells, list(zip(*rows))) for rows in sample)

    def _sorted_spellings(self, column: str) -> list[str]:
        """All of a column's different cells, if they are known and can be ranked."""
        if not packing.can_rank(spellings := self._spellings.get(column, ())):
            return []
        source = f"(SELECT unnest({sql.text_list(spellings)}) AS cell)"
        return list(self._database.fetch(packing.spellings_query(source, ["cell"]))[0][0])

    def batches(self, coded: Coded, raw: Sequence[str], separator: str = "") -> Iterator[Batch]:
        import numpy as np

        if not self.rows:
            return
        columns = [column for column, _ in coded]
        self.tally([(column,) for column in columns])
        lookups = [[code(clean(cell)) for cell in self._spellings[c]] for c, code in coded]
        lookup = np.array([spelling_code for codes in lookups for spelling_code in codes], np.int32)
        starts = np.cumsum([0, *map(len, lookups)])[:-1]
        starts -= np.array([sql.first_code(len(codes)) for codes in lookups], int)
        for rows in self._database.stream(self._joined(columns, raw, separator), self.batch_rows):
            text, lines, *cells = ([row[i] for row in rows] for i in range(2 + len(raw)))
            places = np.frombuffer("".join(text).encode("utf-32-le"), np.int32)
            codes = lookup.take(places.reshape(len(rows), len(coded)) + starts)
            yield Batch(
                codes,
                [[clean(cell or "") for cell in column_cells] for column_cells in cells],
                lines,
            )

    def _joined(self, coded: Sequence[Column], raw: Sequence[str], separator: str) -> str:
        """A query for each row's codes, line and raw cells. Several passes are stored first."""
        cells = "".join(f", c{self._positions[column]}" for column in raw)
        line_columns = in_parts(self.visible_columns if separator else ())
        parts = list(zip_longest(in_parts(coded), line_columns, fillvalue=())) or [((), ())]
        if len(parts) == 1:
            return self._one_pass(*parts[0], separator, cells)
        if len(self.columns) in _KEPT_WIDTHS and self.rows <= self.batch_rows:
            # Each pass over a file would set up a reader for every column.
            with suppress(DataError):  # What does not fit in memory is read where it lies.
                self._source = self._database.kept(self._source)
        names = [f"p{index}" for index in range(len(parts))]
        for name, part in zip(names, parts):
            query = self._one_pass(*part, separator, "")
            self._database.fetch(f"CREATE OR REPLACE TABLE {name} AS {query}")
        codes, lines = (", ".join(f"{name}.{part}" for name in names) for part in ("codes", "line"))
        sources = [*names, self._source] if raw else names
        tables = " POSITIONAL JOIN ".join(sources)
        line = f"concat_ws({sql.literal(separator)}, {lines})"
        return f"SELECT concat({codes}), {line}{cells} FROM {tables}"

    def _one_pass(
        self, coded: Sequence[Column], line_columns: Any, separator: str, more: str
    ) -> str:
        places = (sql.code(self._cell(c), self._spellings[c], isinstance(c, str)) for c in coded)
        codes = "".join(f", {place}" for place in places)
        cells = "".join(f", {self._written(column, separator)}" for column in line_columns)
        outputs = f"concat(NULL{codes}) AS codes, concat_ws({sql.literal(separator)}, NULL{cells})"
        return f"SELECT {outputs} AS line{more} FROM {self._with_numbers(coded)}"

    def _as_written(self, column: str) -> str:
        position = self._positions[column]
        prefix = "w" if position in self._respelt else "c"
        return f"coalesce({prefix}{position}, '')"

    @property
    def database(self) -> Database:
        return self._database

    def as_written(self) -> tuple[str, list[str]]:
        """SQL for the rows, and for each visible column's cell as it was written."""
        return self._source, list(map(self._as_written, self.visible_columns))

    def written_rows(self) -> Iterator[Sequence[str]]:
        cells = ", ".join(map(self._as_written, self.visible_columns)) or "NULL"
        for rows in self._database.stream(f"SELECT {cells} FROM {self._source}", self.batch_rows):
            yield from ([cell.strip() for cell in row if cell is not None] for row in rows)

    def _written(self, column: str, separator: str) -> str:
        """SQL for a column's cell in a line of CSV.

        Where every cell is known to be fit for CSV as it stands, no pattern need be tried.
        """
        cell = self._as_written(column)
        seen = None if self._positions[column] in self._respelt else self._spellings.get(column)
        is_fit = seen and all(csv_cell(clean(spelling), separator) == spelling for spelling in seen)
        return cell if is_fit else sql.csv_cell(sql.cleaned(cell), separator)
