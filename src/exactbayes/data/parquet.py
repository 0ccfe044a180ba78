"""Parquet, with each value spelt as it is in a frame."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from exactbayes.base.errors import DataError
from exactbayes.data import sql
from exactbayes.data.duck import Database, DuckTable
from exactbayes.data.table import cell_text, clean

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def parquet_table(path: Path, database: Database) -> DuckTable:
    arguments, fetch = sql.file_arguments(path), database.fetch
    file, path_argument = f"read_parquet({arguments})", arguments.rpartition(",")[0]
    # DuckDB renames a heading that differs from another only in case; the schema does not.
    root, *schema = fetch(
        f"SELECT name, logical_type, num_children FROM parquet_schema({path_argument})"
    )
    fields, columns, cells = _fields(iter(schema), root[2]), dict[str, int](), []
    kinds = [kind for _, kind, *_ in fetch(f"DESCRIBE FROM {file}")]
    for i, (field, kind) in enumerate(zip(fields, kinds)):
        cell, heading = _text(f"#{i + 1}", kind), clean(field[0])
        if "float16" in str(field[1]).lower():
            cell = _half(cell, fetch(f"SELECT DISTINCT coalesce({cell}, '') FROM {file}"))
        cells.append(f"{cell} AS c{i}")
        if not _UNNAMED_INDEX.fullmatch(heading) and columns.setdefault(heading, i) != i:
            message = f"two columns of {database.name} have the same heading"
            raise DataError(message, help="rename one")
    source = f"(SELECT {', '.join(cells)} FROM {file})"
    table = DuckTable(database, columns, source, database.count(file))
    values = ", ".join(f"#{i + 1} AS c{i}" for i in columns.values())
    table.stored = f"(SELECT {values} FROM {file})", [(f"c{i}", kinds[i]) for i in columns.values()]
    table.texts = {heading for heading, i in columns.items() if kinds[i] == "VARCHAR"}
    stored = fetch(f"SELECT value FROM parquet_kv_metadata({path_argument}) WHERE key = 'pandas'")
    with suppress(LookupError, TypeError, ValueError):
        named = json.loads(stored[0][0])["index_columns"]
        table.index = {clean(str(name)) for name in named}.intersection(columns)
    return table


def _fields(schema: Iterator[Any], count: int | None) -> Iterator[Any]:
    """The next `count` fields, skipping the parts that the schema lists after a nested one."""
    for _ in range(count or 0):
        field = next(schema)
        yield field
        list(_fields(schema, field[2]))


def _text(value: str, kind: str) -> str:
    """What `cell_text` does, for every row at once."""
    text = f"{value}::VARCHAR"
    if kind in ("FLOAT", "DOUBLE"):
        # By way of text, so that 0.1 in 32 bits does not become 0.10000000149.
        if kind == "FLOAT":
            text += "::DOUBLE::VARCHAR"
        return rf"regexp_replace({text}, '\.0$|^-?nan$', '')"
    if kind.startswith("DECIMAL") and kind.endswith(")"):
        return rf"regexp_replace({text}, '^(-?)\.', '\10.')"
    if kind.startswith("TIME") and not kind.endswith("]"):
        is_instant = kind == "TIMESTAMP WITH TIME ZONE"
        if is_instant:  # In UTC, whatever the machine's zone.
            text = f"make_timestamp(epoch_us({value}))::VARCHAR"
        # A fraction of a second has six digits, or nine.
        padded = rf"regexp_replace({text}, '(\.\d+)', '\100000000')"
        text = rf"regexp_replace({padded}, '(\.\d{{6}})(?:0+$|(\d{{3}})0*$)', '\1\2')"
        return f"{text} || '+00:00'" if is_instant else f"regexp_replace({text}, ' 00:00:00$', '')"
    return f"replace({text}, chr(0), '')"


def _half(text: str, distinct: list[Any]) -> str:
    """SQL for a 16-bit float's shortest decimal. It is looked up, as DuckDB widens them."""
    import numpy as np

    widened = ["", *(cell for (cell,) in distinct if cell)]
    labels = (cell_text(float(str(np.float16(cell)))) if cell else "" for cell in widened)
    return f"[{', '.join(map(sql.literal, labels))}][{sql.position(text, widened)} + 1]"
