"""The rows of a DuckDB table with the cells of its narrow columns packed into whole numbers.

Counting and sorting text is slow. So a cell is replaced by its rank among its column's spellings,
and the ranks of neighbouring columns are the bits of one key, which sorts as those columns would.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from exactbayes.data import cases, sql

_KEY_BITS = 63


def cell_order(cell: str) -> str:
    """The terms of an ORDER BY that puts numbers first, by value, then text, and then NULL."""
    # A cast that fails is slow, and a column of dates would fail in every row.
    return f"if(contains({cell}, ':'), NULL, try_cast({cell} AS DOUBLE)), {cell}"


def spellings_query(source: str, cells: Sequence[str]) -> str:
    """A query with a row for each of the `cells`, which lists its spellings in `cell_order`.

    A list is cut short once it is too long to rank.
    """
    spellings = f"list(v0 ORDER BY {cell_order('v0')}) FILTER (v0 IS NOT NULL)"
    distinct = f"SELECT DISTINCT * FROM (SELECT {sql.stacked(cells)} FROM {source})"
    most = cases.MANY_VALUES + 1
    return f"SELECT coalesce({spellings}, [])[:{most}] FROM ({distinct}) {sql.BY_PLACE}"


def can_rank(spellings: Collection[str]) -> bool:
    """Whether these different cells can all be written in a query."""
    return 0 < len(spellings) <= cases.MANY_VALUES and "\0" not in "".join(spellings)


def _bits(spellings: Sequence[str]) -> int:
    return (len(spellings) + 1).bit_length()


class _Field(NamedTuple):
    """The bits of a `key` that hold a cell's rank among its `spellings`.

    NULL has the next rank. A new spelling sets all these bits, and the key's lowest.
    """

    key: str
    shift: int
    spellings: Sequence[str]

    @property
    def mask(self) -> int:
        return (1 << _bits(self.spellings)) - 1

    @property
    def rank(self) -> str:
        return f"(({self.key} >> {self.shift}) & {self.mask})"

    @property
    def is_new(self) -> str:
        return f"{self.rank} = {self.mask}"

    def packed(self, cell: str) -> str:
        """SQL for a cell's part of the key."""
        return sql.rank(cell, self.spellings, self.shift, self.mask << self.shift | 1)

    def cells(self, keys: Sequence[int]) -> list[str | None]:
        texts, shift, mask = [*self.spellings, None], self.shift, self.mask
        return [texts[key >> shift & mask] for key in keys]


class PackedRows(NamedTuple):
    """A `source` that holds some `cells`: in keys if they have `fields`, or else as text."""

    source: str
    cells: Sequence[str]
    fields: Mapping[str, _Field]

    def without(self, cells: Collection[str]) -> "PackedRows":
        fields = {cell: field for cell, field in self.fields.items() if cell not in cells}
        return PackedRows(self.source, [cell for cell in self.cells if cell not in cells], fields)

    def text(self, cell: str) -> str:
        """SQL for a cell as it was before packing."""
        field = self.fields.get(cell)
        return f"{sql.text_list(field.spellings)}[{field.rank} + 1]" if field else cell

    def outputs(self, part: Callable[[_Field, str], str] = _Field.packed) -> str:
        """SQL for the source's columns, from that for each cell's `part` of a key."""
        terms: dict[str, list[str]] = {}
        for cell, field in self.fields.items():
            terms.setdefault(field.key, []).append(f"({part(field, cell)})")
        keys = [f"{' | '.join(parts)} AS {key}" for key, parts in terms.items()]
        return ", ".join(keys + [c for c in self.cells if c not in self.fields])

    def _masks(self, cells: Sequence[str]) -> dict[str, int]:
        """The bits of each key that hold any of these cells."""
        masks: dict[str, int] = {}
        for field in filter(None, map(self.fields.get, cells)):
            masks[field.key] = masks.get(field.key, 0) | field.mask << field.shift
        return masks

    def _needed(self, cells: Sequence[str]) -> dict[str, str]:
        """SQL for the columns that hold just these cells, by name."""
        keys = {key: f"{key} & {mask} AS {key}" for key, mask in self._masks(cells).items()}
        return keys | {cell: cell for cell in cells if cell not in self.fields}

    def unpacked(self, cells: Sequence[str], columns: Sequence[Any]) -> list[Sequence[str | None]]:
        """The values of each of the `cells`, from the `columns` of a query for them."""
        named = dict(zip(self._needed(cells), columns))
        fields = zip(cells, map(self.fields.get, cells))
        return [field.cells(named[field.key]) if field else named[cell] for cell, field in fields]

    def counts(self, cells: Sequence[str], fetch: Callable[[str], list[Any]]) -> list[Any]:
        """Each combination of these cells, and its number of rows."""
        needed = ", ".join(self._needed(cells).values())
        *columns, rows = zip(*fetch(f"SELECT {needed}, count(*) FROM {self.source} GROUP BY ALL"))
        texts = ([cell or "" for cell in column] for column in self.unpacked(cells, columns))
        return list(zip(zip(*texts), rows))

    def sample_query(self, cells: Sequence[str], rows: int, most: int) -> str:
        """A query for these `cells`, still packed, of about `most` of the `rows` sorted by them."""
        source = f"(SELECT {', '.join(self._needed(cells).values())} FROM {self.source})"
        return f"FROM {sql.sample(source, rows, most, self._order(list(dict.fromkeys(cells))))}"

    def _order(self, cells: Sequence[str]) -> Iterator[str]:
        """The terms that sort by these cells. Those that lie in that order in a key share one."""
        mask, masks = 0, self._masks(cells)
        for cell, following in pairwise([*cells, ""]):
            field, after = self.fields.get(cell), self.fields.get(following)
            if not field:
                yield cell_order(cell)
                continue
            mask |= field.mask << field.shift
            if not (after and after.key == field.key and after.shift < field.shift):
                # Sorting by a column itself takes half the memory that an expression does.
                yield field.key if mask == masks[field.key] else f"{field.key} & {mask}"
                mask = 0


def _layout(source: str, spellings: Mapping[str, Sequence[str]]) -> PackedRows:
    fields, key, shift = {}, 0, _KEY_BITS
    for cell, texts in spellings.items():
        if can_rank(texts):
            if (bits := _bits(texts)) >= shift:
                key, shift = key + 1, _KEY_BITS
            shift -= bits
            fields[cell] = _Field(f"k{key}", shift, texts)
    return PackedRows(source, list(spellings), fields)


def packed(source: str, spellings: Mapping[str, Sequence[str]]) -> PackedRows:
    """Some cells of the source, each with all its `spellings` in `cell_order`, or with none."""
    rows = _layout(source, spellings)
    return rows._replace(source=f"(SELECT {rows.outputs()} FROM {source})")


def stored(
    source: str, first: Mapping[str, Sequence[str]], name: str, fetch: Callable[[str], list[Any]]
) -> PackedRows:
    """Like `packed`, as a table of this `name`, given only the spellings of the `first` rows.

    The source is read once. A row with a new spelling keeps its text too, and is packed again.
    """
    draft = _layout(name, first)
    keys = " | ".join(dict.fromkeys(field.key for field in draft.fields.values()))
    kept = ", ".join(draft.fields)
    fetch(
        f"CREATE TABLE {name} AS SELECT * EXCLUDE ({kept}), if(({keys}) & 1 = 1, [{kept}], NULL)"
        f" AS late FROM (SELECT {draft.outputs()}, {kept} FROM {source})"
    )
    tests = ", ".join(f"bool_or({field.is_new})" for field in draft.fields.values())
    [have_new] = fetch(f"SELECT {tests} FROM {name} WHERE ({keys}) & 1 = 1")
    late = {cell: f"late[{i + 1}]" for i, cell in enumerate(draft.fields) if have_new[i]}
    if not late:
        return draft
    cells = ", ".join(f"{text} AS {cell}" for cell, text in late.items())
    known = ", ".join(f"unnest({sql.text_list(first[cell])})" for cell in late)
    seen = f"(SELECT {cells} FROM {name} WHERE late IS NOT NULL UNION ALL SELECT {known})"
    found = fetch(spellings_query(seen, list(late)))
    rows = _layout(f"{name}_whole", {**first, **{c: row[0] for c, row in zip(late, found)}})

    def text(cell: str) -> str:
        old = draft.text(cell)
        return f"if({draft.fields[cell].is_new}, {late[cell]}, {old})" if cell in late else old

    def part(field: _Field, cell: str) -> str:
        return field.packed(cell) if cell in late else f"{draft.fields[cell].rank} << {field.shift}"

    whole = f"SELECT *, {', '.join(f'{text(cell)} AS {cell}' for cell in late)} FROM {name}"
    fetch(f"CREATE TABLE {rows.source} AS SELECT {rows.outputs(part)} FROM ({whole})")
    fetch(f"DROP TABLE {name}")
    return rows
