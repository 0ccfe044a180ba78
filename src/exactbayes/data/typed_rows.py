"""A file's own columns as a DuckDB query, each with the type that keeps its cells as they are."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from exactbayes.data.cases import in_parts
from exactbayes.data.duck import Database

TEXT = "VARCHAR"
_FIRST_ROWS = 1_000
# For each type, SQL for whether the cell `{0}` is what its value `{1}` would be written as.
_READS_BACK = {
    "BIGINT": "{1}::VARCHAR = {0}",
    "DOUBLE": "isfinite({1}) AND {1}::VARCHAR IN ({0}, {0} || '.0')",
    "BOOLEAN": "{1}::VARCHAR = {0}",
    "DATE": "isfinite({1}) AND {1}::VARCHAR = {0}",
    "TIMESTAMP": "isfinite({1}) AND {1}::VARCHAR IN ({0}, {0} || ' 00:00:00')",
}


class TypedColumn(NamedTuple):
    """The SQL for a column's `value`, and the name of its type."""

    value: str
    kind: str


def typed_columns(database: Database, source: str, cells: Sequence[str]) -> list[TypedColumn]:
    """Each of a source's columns of text, as the first type in which it all reads back as written.

    So 007 and 1.10 stay text. A blank is NULL.
    """
    first_rows = f"(FROM {source} LIMIT {_FIRST_ROWS})"
    likely = _fitting(database, first_rows, {cell: list(_READS_BACK) for cell in cells})
    columns = []
    for cell, kinds in _fitting(database, source, likely).items():
        value = f"{_trimmed(cell)}::{kinds[0]}" if kinds else f"nullif({cell}, '')"
        columns.append(TypedColumn(value, kinds[0] if kinds else TEXT))
    return columns


def _fitting(
    database: Database, source: str, kinds: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    """Those of each column's `kinds` that all its cells fit, if it has any cells."""
    fitting: dict[str, list[str]] = {cell: [] for cell in kinds}
    for part in in_parts([(cell, kind) for cell in kinds for kind in kinds[cell]]):
        tests = []
        for cell, kind in part:
            text = _trimmed(cell)
            fits = _READS_BACK[kind].format(text, f"try_cast({text} AS {kind})")
            tests.append(f"bool_and(if({text} IS NULL, NULL, coalesce({fits}, false)))")
        [verdicts] = database.fetch(f"SELECT {', '.join(tests)} FROM {source}")
        for (cell, kind), fit in zip(part, verdicts):
            fitting[cell] += [kind] if fit else []
    return fitting


def _trimmed(cell: str) -> str:
    return f"nullif(trim({cell}), '')"
