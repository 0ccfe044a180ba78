"""Hugin's NET, as Hugin, SamIam, GeNIe, bnlearn and aGrUM write it."""

import re
from collections.abc import Iterator
from itertools import pairwise

from exactbayes.base.errors import ModelError, ParseError, Source, Span
from exactbayes.model.network.network import Network
from exactbayes.output.network_files.cursor import END, STRING, Cursor, unquoted
from exactbayes.output.network_files.exporting import Export
from exactbayes.output.network_files.importing import NetworkBuilder, TableHeader, not_chance
from exactbayes.output.network_files.respelling import bare_word

_WRAPPER = re.compile(r"class\s+\w+\s*\{")
_BLOCK = re.compile(
    r"net\s*\{|potential\s*\((?P<family>[^(){}]*+)\)\s*\{"
    r"|(?P<kind>(?:(?:discrete|continuous)\s+)?(?:node|decision|utility|function|instance))\s+(?P<name>[^\s{}]++)[^{}]*+\{"
)
# aGrUM leaves even a state such as [0;4.5[ bare.
_INTERVAL = r"[\[(][\w.+-]++;[\w.+-]++[\[\]]"
_ATTRIBUTE = re.compile(rf'(\w++)\s*=((?>(?:{STRING}|{_INTERVAL}|[\[(]|[^;{{}}"\[(]+)*));')
_VALUE = re.compile(rf'{STRING}|[^\s(),"]+')
_is_bare = bare_word(
    "net|node|potential|data|states|class|label|name|discrete|continuous|decision|utility"
)


def read(source: Source) -> Network:
    if re.match(r"(?i)\s*(%.*\s*)?\*(vertices|network)", source.text):
        raise ParseError("this is a Pajek graph, which has no probabilities", Span(source, 0, 1))
    cursor, builder = Cursor(source, r"%[^\n]*", "Hugin NET"), NetworkBuilder(source)
    wrapped, potentials = cursor.take(_WRAPPER), []
    while not (cursor.take(END) if wrapped else cursor.is_done):
        if wrapped and cursor.take(_ATTRIBUTE):
            continue
        block = cursor.expect(_BLOCK, "`node` or `potential`")
        span, attributes = cursor.span(block), {}
        if block["kind"]:
            kind = block["kind"].removeprefix("discrete").strip()
            if kind != "node":
                raise not_chance(block["name"], kind.removesuffix(" node"), span)
        while not cursor.take(END):
            attribute = cursor.expect(_ATTRIBUTE, "`name = value;` or `}`")
            attributes[attribute[1]] = attribute
        if block["kind"]:
            builder.declare(block["name"], _states(attributes), span)
        elif block["family"] is not None:
            potentials.append((block["family"].replace("|", " ").split() or [""], span, attributes))
    if not cursor.is_done:
        raise cursor.unexpected("nothing after the one class")
    for (name, *others), span, attributes in potentials:
        heading = builder.heading(name, others, span)
        if not (data := attributes.get("data")):
            if "model_data" in attributes:
                message = f"the table of {heading.child} is given by expressions"
                raise ModelError(message, span, "have Hugin generate its numbers")
            raise ModelError(f"the table of {heading.child} has no `data`", span, "add its numbers")
        heading, numbers = heading._replace(span=cursor.span(data)), _VALUE.findall(data[2])
        rows = heading.cut(numbers)
        if _is_reordered(heading, others) and rows != heading.cut(numbers, first_fastest=True):
            raise ModelError(
                f"the comments on the rows of {heading.child} put them in another order than the"
                " format does, so the right order cannot be known",
                heading.span,
                "save it with a current aGrUM; or, if the format's order is right, remove the"
                " comments",
            )
        builder.table(heading, rows)
    return builder.network("Hugin NET")


def _states(attributes: dict[str, re.Match[str]]) -> list[str]:
    def words(name: str) -> list[str]:
        if name not in attributes:
            return []
        return list(map(unquoted, _VALUE.findall(attributes[name][2])))

    states, values = words("states"), words("state_values")
    if states and not any(states):  # A numbered or an interval node may leave its labels empty.
        ranges = [f"{low}..{high}" for low, high in pairwise(values)]
        return next((labels for labels in (values, ranges) if len(labels) == len(states)), states)
    return states


def _is_reordered(heading: TableHeader, names: list[str]) -> bool:
    """Whether the comments on the rows have the first parent changing fastest.

    Old versions of aGrUM label rows so, against the format.
    """
    if len(names) < 2 or heading.parents[0].size < 2:
        return False
    first_parent_states = re.findall(rf"%\s*{re.escape(names[0])}=(\S+)", heading.span.text)
    return len(set(first_parent_states[:2])) == 2


def write(export: Export) -> Iterator[str]:
    yield from export.respell(_is_bare, re.compile(r"\w+", re.ASCII).fullmatch, "% {}")
    yield "net\n{\n}"
    for variable in (table.variable for table in export.tables):
        states = " ".join(f'"{state}"' for state in variable.states)
        yield f"node {variable.name}\n{{\n  states = ( {states} );\n}}"
    for table in export.tables:
        parents = " ".join(parent.name for parent in table.parents)
        parts = [f"( {' '.join(export.decimals(row))} )" for row in table.rows.values()]
        for parent in reversed(table.parents):
            starts = range(0, len(parts), parent.size)
            parts = ["(" + "\n    ".join(parts[i : i + parent.size]) + ")" for i in starts]
        condition = f" | {parents}" if parents else ""
        yield f"potential ( {table.variable.name}{condition} )"
        yield f"{{\n  data = {parts[0]};\n}}"
