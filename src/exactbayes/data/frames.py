"""The caller's data frame as a table. Counting happens in the frame's own engine."""

import math
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any

import narwhals.stable.v2 as nw

from exactbayes.base.errors import DataError
from exactbayes.data import sql
from exactbayes.data.cases import (
    MANY_ROWS,
    Batch,
    CaseTable,
    Coded,
    Profile,
    in_parts,
    sampled,
    sorted_sample,
)
from exactbayes.data.labels import cell_number
from exactbayes.data.notations import may_be_value
from exactbayes.data.table import Binned, Column, Group, Tally, cell_text, column_name, summed

_SAMPLE_ROWS = 200


class FrameTable(CaseTable):
    """A pandas, Polars, DuckDB or PySpark frame, read through Narwhals.

    Back ends turn values into text differently, so values are grouped first and spelt here.
    """

    def __init__(self, native: Any) -> None:
        try:
            self.frame: Any = nw.from_native(native)
        except (TypeError, nw.exceptions.NarwhalsError):
            hint = "give a path, or a pandas, Polars, DuckDB or PySpark frame with unique headings"
            raise DataError(f"this {type(native).__name__} is not a table", help=hint) from None
        schema = self.frame.collect_schema()
        super().__init__("the frame", map(cell_text, schema))
        if len(set(self.columns)) < len(self.columns):
            raise DataError("two columns of the frame have the same heading", help="rename one")
        if any(isinstance(name, tuple) for name in schema):
            raise DataError("the frame's headings are in tiers", help="give each column one name")
        self._names = {column: f"c{index}" for index, column in enumerate(self.columns)}
        self._original = self.frame.rename(dict(zip(schema, self._names.values())))
        for column, name, kind in zip(self.columns, self._names.values(), schema.values()):
            if _holds_lists(self._original, name, kind):
                message = f"the column {column} holds lists or records"
                raise DataError(message, help="drop it from the frame")
        self._frame = _widened(self._original)
        self._types = self._frame.collect_schema()
        kinds = zip(self.columns, schema.values())
        self.texts = {c for c, kind in kinds if kind in (nw.String, nw.Categorical, nw.Enum)}
        self.rows = next(_rows(self._frame.select(nw.len())))[0] if schema else 0
        # pandas numbers the columns of a table that has no header.
        self.may_lack_header = all(isinstance(name, str) for name in schema)

    def _expression(self, column: Column) -> Any:
        name = self._names[column_name(column)]
        value, kind = nw.col(name), self._types[name]
        is_number = kind.is_integer() or kind.is_float()
        if not isinstance(column, Binned) or column.markers or column.scale or not is_number:
            return value
        # A float stands for its shortest decimal, so it compares with a round cut as that does.
        cuts = [math.ceil(cut) if kind.is_integer() else float(cut) for cut in column.cuts]
        stand_in = nw.lit(cuts[0] - max(1, abs(cuts[0])))
        for cut in cuts:
            stand_in = nw.when(value >= cut).then(nw.lit(cut)).otherwise(stand_in)
        return nw.when(~value.is_null() & value.is_finite()).then(stand_in)

    def count(self, groups: Sequence[Group]) -> list[Tally]:
        """On a lazy frame, groups that differ only in a last column of one type share a query."""
        is_lazy = isinstance(self._frame, nw.LazyFrame)
        is_lasting: dict[tuple[Group, str], list[Column]] = {}
        for *shared, last in groups:
            kind = self._types[self._names[last]] if is_lazy and isinstance(last, str) else last
            is_lasting.setdefault((tuple(shared), repr(kind)), []).append(last)
        tallies = {
            (*shared, last): dict(sorted(tally.items()))
            for (shared, _), last_columns in is_lasting.items()
            for part in in_parts(last_columns)
            for last, tally in zip(part, self._count_together(shared, part))
        }
        return [tallies[group] for group in groups]

    def _count_together(self, shared: Group, is_lasting: Sequence[Column]) -> list[Tally]:
        keys = {f"k{index}": self._expression(column) for index, column in enumerate(shared)}
        values = {f"v{index}": self._expression(column) for index, column in enumerate(is_lasting)}
        needed = {self._names[column_name(column)] for column in (*shared, *is_lasting)}
        frame = self._frame.select(sorted(needed)).select(**keys, **values)
        if len(is_lasting) == 1:
            return [_tally(frame, [*keys, *values])]
        counts = _tally(frame.unpivot(list(values), index=list(keys)), ["variable", *keys, "value"])
        totals = self.tally([shared])[0] if shared else {(): self.rows}
        # Some back ends drop nulls in an unpivot, so each cell found is taken from the missing.
        tallies = {name: {(*key, ""): rows for key, rows in totals.items()} for name in values}
        for (name, *key, cell), rows in counts.items():
            tallies[name][*key, ""] -= rows
            tallies[name][*key, cell] = tallies[name].get((*key, cell), 0) + rows
        return [{key: rows for key, rows in tally.items() if rows} for tally in tallies.values()]

    def profiles(self, columns: Sequence[str]) -> dict[str, Profile]:
        counts = [nw.col(self._names[column]).n_unique() for column in columns]
        distinct = [n for part in in_parts(counts) for n in next(_rows(self._frame.select(*part)))]
        varied = {column: n for column, n in zip(columns, distinct) if n > MANY_ROWS}
        profiles = {column: self._profile(self._names[column], n) for column, n in varied.items()}
        return {column: profile for column, profile in profiles.items() if profile}

    def _profile(self, name: str, distinct: int) -> Profile | None:
        value, kind = nw.col(name), self._types[name]
        present = self._frame.select(value).drop_nulls()
        if not kind.is_numeric():
            sample = [cell_text(cell) for (cell,) in _rows(present.head(_SAMPLE_ROWS))]
            if all(self.is_missing(cell) or cell_number(cell) is not None for cell in sample):
                return None  # Numbers held as text can only be placed here.
            if sum(map(may_be_value, sample)) * 2 > len(sample):
                return None  # So can money and dates.
            words = sum(len(cell.split()) for cell in sample) / len(sample)
            (cells,) = next(_rows(present.select(nw.len())))
            return Profile(cells, distinct, 0, False, 0, words, "")
        number = value.cast(nw.Float64)
        for marker in self.missing_numbers:
            present = present.filter(number != float(marker))
        finite = present.filter(number.is_finite())
        cells, most, least = next(
            _rows(finite.select(nw.len(), most=number.max(), least=number.min()))
        )
        return Profile(cells, distinct, cells, kind.is_integer(), most - least, 1, "")

    def values(self, columns: Sequence[str], most: int) -> Iterator[Sequence[Sequence[Any]]]:
        names = [self._names[column] for column in columns]
        frame = self._frame.select(list(dict.fromkeys(names)))
        if self.rows > most:
            frame = _sample(frame, self.rows, most)
        outputs = (nw.col(name).alias(f"v{place}") for place, name in enumerate(names))
        rows = list(_rows(frame.select(*outputs)))
        yield list(zip(*rows)) or [()] * len(names)

    def head(self, rows: int) -> Iterator[Sequence[object]]:
        return _rows(self._frame.head(rows))

    def labels(self, name: str) -> dict[str, object]:
        """The value behind each different cell of a column."""
        distinct = self._original.select(cell=self._names[self.column(name)]).unique()
        pairs = _rows(_widened(distinct.with_columns(value="cell"), "cell"))
        return {cell_text(cell): value for cell, value in pairs if value is not None}

    def batches(self, coded: Coded, raw: Sequence[str], separator: str = "") -> Iterator[Batch]:
        import numpy as np

        for start in range(0, self.rows, self.batch_rows):
            part = self._frame[start : start + self.batch_rows]
            codes, part = np.empty((len(part), len(coded)), np.int32), part.to_dict()
            for index, (column, code) in enumerate(coded):
                values = _values(part[self._names[column_name(column)]])
                known = {value: code(self.meant(column, cell_text(value))) for value in set(values)}
                codes[:, index] = list(map(known.__getitem__, values))
            yield Batch(codes, [self._cells(c, part[self._names[c]]) for c in raw], ())

    def _cells(self, column: str, series: Any) -> list[str]:
        cells = list(map(cell_text, _values(series)))
        return [self.meant(column, cell) for cell in cells] if column in self.notations else cells

    def first_cells(self, columns: Sequence[str]) -> list[Collection[str]]:
        heads = (
            self._frame.select(self._names[c]).drop_nulls().head(_SAMPLE_ROWS) for c in columns
        )
        return [{cell_text(value) for (value,) in _rows(head)} for head in heads]


def _sample(frame: Any, rows: int, most: int) -> Any:
    """About `most` of the rows, drawn as `CaseTable.values` says.

    Narwhals cannot number the rows of a lazy frame, so each engine has its own way.
    """
    native, engine = frame.to_native(), frame.implementation
    if engine.is_duckdb():
        query = f"FROM {sql.sample('frame', rows, most, frame.columns)}"
        return nw.from_native(native.query("frame", query))
    if engine.is_spark_like():
        # Sorted within one partition, its seeded sample meets the rows in one order.
        ordered = native.repartition(1).sortWithinPartitions(*frame.columns)
        return nw.from_native(ordered.sample(fraction=most / rows, seed=0))
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    if any(kind in (nw.Object, nw.Categorical, nw.Enum) for kind in frame.schema.values()):
        # The frame would sort these by their codes, or not at all.
        return frame[sorted_sample(list(map(_values, frame.iter_columns())), most)]
    return frame.sort(frame.columns, nulls_last=True)[sampled(rows, most)]


def columns_of(native: Any) -> list[list[Any]]:
    """The columns of a frame that is not lazy, as Python values."""
    return list(map(_values, FrameTable(native)._frame.to_dict().values()))


def _widened(frame: Any, *only: str) -> Any:
    """The frame with its columns, or `only` some, cast to types that spell and stack plainly.

    Short floats go through their shortest decimals, or 0.1 would become 0.10000000149.
    """
    schema, changed = frame.collect_schema(), list[Any]()
    for name in only or schema:
        kind, text = schema[name], nw.col(name).cast(nw.String)
        is_short = kind.is_float() and kind != nw.Float64
        is_coded = kind in (nw.Categorical, nw.Enum)
        if isinstance(frame, nw.LazyFrame):
            if is_coded:
                changed.append(text)
            elif is_short:
                changed.append(text.cast(nw.Float64))
        elif is_short or kind == nw.Unknown or (is_coded and frame.implementation.is_pandas_like()):
            values = frame.get_column(name).to_numpy()
            if values.dtype.name in ("float16", "float32"):
                values = values.astype(str).astype(float)
                changed.append(nw.new_series(name, values, backend=frame.implementation))
    return frame.with_columns(*changed) if changed else frame


def _holds_lists(frame: Any, name: str, kind: Any) -> bool:
    if kind == nw.Object and isinstance(frame, nw.DataFrame):
        return not all(isinstance(cell, Hashable) for cell in frame.get_column(name).to_list())
    return bool(kind.is_nested())


def _tally(frame: Any, keys: Sequence[str]) -> Tally:
    counts = frame.group_by(*keys).agg(nw.len())
    return summed((tuple(map(cell_text, values)), rows) for *values, rows in _rows(counts))


def _values(series: Any) -> list[Any]:
    """A column as Python values, with None for each of the ways to be missing."""
    return [None if null else v for v, null in zip(series.to_list(), series.is_null().to_list())]


def _rows(frame: Any) -> Iterator[tuple[Any, ...]]:
    """A small result's rows. Narwhals would collect them through Arrow, which may be absent."""
    if not isinstance(frame, nw.LazyFrame):
        return zip(*(_values(frame[name]) for name in frame.columns))
    if frame.implementation.is_duckdb():
        return map(tuple, frame.to_native().fetchall())
    if frame.implementation.is_spark_like():
        return map(tuple, frame.to_native().collect())
    return _rows(frame.collect())
