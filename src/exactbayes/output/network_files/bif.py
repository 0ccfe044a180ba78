"""BIF, as JavaBayes, bnlearn, pgmpy and aGrUM write it."""

import re
from collections.abc import Iterator

from exactbayes.base.errors import ModelError, Source, Span
from exactbayes.base.text import counted, name_text
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Key
from exactbayes.output.network_files.cursor import END, STRING, Cursor, unquoted
from exactbayes.output.network_files.exporting import Export
from exactbayes.output.network_files.importing import NetworkBuilder, TableHeader, Texts
from exactbayes.output.network_files.respelling import bare_word

_NAME = rf'{STRING}|[^\s,;(){{}}|"]++'
_LIST = rf'(?>(?:{STRING}|[^;(){{}}"]+)*)'
_BLOCK = re.compile(
    rf"network\b{_LIST}\{{|variable\s*(?P<name>{STRING}|[^{{}};]*?)\s*\{{"
    rf"|probability\s*\((?P<family>{_LIST})\)\s*\{{"
)
_PROPERTY = re.compile(rf'property\b(?>(?:{STRING}|[^;}}"]+)*);?|;')
_TYPE = re.compile(
    rf'type\s+discrete\s*\[\s*(\d{{1,9}})\s*\]\s*\{{((?>(?:{STRING}|[^{{}}"]+)*))\}}'
)
# A bare state may be an interval such as (40,90], so labels end only at a row's last bracket.
_LABELS = rf'(?>(?:{STRING}|[^;){{}}"]+|\)(?=[^;){{}}]*+\)))*)'
_ROW = re.compile(rf"(?:\(({_LABELS})\)|(table|default)\b)([^;{{}}]*+);")
_BOUND = r'\s*+[^\s,()\[\]"]++\s*+'
_INTERVAL = rf"[\[(]{_BOUND},{_BOUND}[\])\[]"
_is_bare = bare_word("network|variable|probability|property|type|discrete|table|default")


def read(source: Source) -> Network:
    cursor, builder = Cursor(source, r"//[^\n]*|/\*.*?(?:\*/|$)", "BIF"), NetworkBuilder(source)
    tables = []
    while not cursor.is_done:
        block = cursor.expect(_BLOCK, "`network`, `variable` or `probability`")
        span = cursor.span(block)
        if block["family"] is not None:
            tables.append((block["family"], span, list(_items(cursor, _ROW, "a row"))))
            continue
        types = list(_items(cursor, _TYPE, "`type discrete`"))
        if block["name"] is not None:
            size, listing = types[0].groups() if types else (0, "")
            name, states = unquoted(block["name"]), _labels(listing, int(size))
            if len(states) != int(size):
                counts = f"{counted(int(size), 'state')}, but lists {len(states)}"
                message = f"{name_text(name)} declares {counts}"
                raise ModelError(message, cursor.span(types[0]), "make them agree")
            builder.declare(name, states, span)
    for family, span, rows in tables:
        child, *parents = list(map(unquoted, re.findall(_NAME, family))) or [""]
        _add_table(builder, cursor, builder.heading(child, parents, span), rows)
    return builder.network("BIF")


def _items(cursor: Cursor, pattern: re.Pattern[str], what: str) -> Iterator[re.Match[str]]:
    """The matches of `pattern` up to the end of a block. Properties are skipped."""
    while not cursor.take(END):
        if item := cursor.take(pattern):
            yield item
            continue
        remark = cursor.expect(_PROPERTY, f"{what}, a property or `}}`")
        if remark[0].split()[1:] == ["function", "max;"]:
            raise ModelError(
                "this marks a noisy-max node that lists only some rows, in a dialect with no"
                " specification",
                cursor.span(remark),
                "export the network with full tables, or as XDSL",
            )
    cursor.take(_PROPERTY)  # JavaBayes may leave a `;` here.


def _labels(listing: str, count: int) -> list[str]:
    """The names in a list.

    Commas are optional, yet where they stand a bare name may hold spaces.
    """
    parts = [part.strip() for part in re.findall(rf"(?:[^,(\[]++|{_INTERVAL}|[^,])+", listing)]
    if '"' not in listing and len(parts) == count and listing.strip():
        return parts
    return list(map(unquoted, re.findall(rf'{STRING}|(?:{_INTERVAL}|[^\s,"])+', listing)))


def _add_table(
    builder: NetworkBuilder, cursor: Cursor, heading: TableHeader, items: list[re.Match[str]]
) -> None:
    child, parents, _ = heading
    rows: dict[Key, Texts] = {}
    places: dict[Key, Span] = {}
    default, keywords = None, set[str]()
    for item in items:
        labels, keyword, numbers = item.groups()
        texts, place = tuple(numbers.replace(",", " ").split()), cursor.span(item)
        if keyword and keyword in keywords:
            raise ModelError(f"{child} has `{keyword}` twice", place, "remove one")
        keywords.add(keyword)
        if keyword == "default":
            default = texts
        elif keyword:
            rows = heading._replace(span=place).cut(texts, child_slowest=True) | rows
        else:
            key = builder.key(parents, _labels(labels, len(parents)), place)
            if key in places:
                raise ModelError(f"this row of {child} is given twice", place, "remove one")
            rows[key], places[key] = texts, place
    builder.table(heading, rows, default, places)


def write(export: Export) -> Iterator[str]:
    is_number = re.compile("0|[1-9][0-9]{0,8}").fullmatch
    yield from export.respell(_is_bare, lambda state: _is_bare(state) or is_number(state), "// {}")
    yield "network unknown {\n}"
    for variable in (table.variable for table in export.tables):
        states = f"[ {variable.size} ] {{ {', '.join(variable.states)} }}"
        yield f"variable {variable.name} {{\n  type discrete {states};\n}}"
    for table in export.tables:
        parents = ", ".join(parent.name for parent in table.parents)
        condition = f" | {parents}" if parents else ""
        yield f"probability ( {table.variable.name}{condition} ) {{"
        for key, row in table.rows.items():
            labels = ", ".join(parent.states[state] for parent, state in zip(table.parents, key))
            opening = f"({labels})" if key else "table"
            yield f"  {opening} {', '.join(export.decimals(row))};"
        yield "}"
