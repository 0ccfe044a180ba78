"""GeNIe's XDSL, with its deterministic and noisy-max nodes."""

import re
from collections.abc import Iterator
from functools import partial

from exactbayes.base.errors import ModelError
from exactbayes.base.text import counted, name_text
from exactbayes.model.network.graph import parents_first
from exactbayes.model.network.network import Network
from exactbayes.model.network.noisy import NoisyMax
from exactbayes.model.network.variable import combinations
from exactbayes.output.network_files.exporting import Export
from exactbayes.output.network_files.importing import NetworkBuilder, TableHeader, row_title
from exactbayes.output.network_files.xml import DECLARATION, Element

_KINDS = ("cpt", "deterministic", "noisymax")
# aGrUM has had the first parent fastest, against the format, from its first XDSL up to this.
_LAST_KNOWN_AGRUM = (3, 3, 1)
_is_identifier = re.compile(r"[A-Za-z]\w*", re.ASCII).fullmatch


def read(root: Element) -> Network:
    builder, nodes = NetworkBuilder(root.span.source), root.one("nodes").children
    if slices := root.each("dynamic"):
        raise ModelError("this network has time slices", slices[0].span, "unroll it in GeNIe")
    agrum = _agrum_version(root)
    for node in nodes:
        name = node.attributes["id"]
        if node.tag not in _KINDS:
            message = f"{name_text(name)} is a node of the kind {node.tag}, which cannot be read"
            raise ModelError(message, node.span, "the kinds are cpt, deterministic and noisymax")
        builder.declare(name, [state.attributes["id"] for state in node.each("state")], node.span)
    for node in nodes:
        heading = builder.heading(node.attributes["id"], node.words("parents"), node.span)
        child, numbers = heading.child, node.words("probabilities")
        if node.tag == "noisymax":
            builder.add(_noisy_max(builder, node, heading))
            continue
        if node.tag == "deterministic":
            words = _counted_words(combinations(heading.parents), node, "resultingstates")
            results = [builder.state(child, word, node.span) for word in words]
            numbers = [str(int(s == result)) for result in results for s in range(child.size)]
        rows = heading.cut(numbers, first_fastest=bool(agrum))
        if agrum > _LAST_KNOWN_AGRUM and rows != heading.cut(numbers):
            raise ModelError(
                f"the order of the rows of {child} cannot be known: older versions of aGrUM go"
                " against the format, and this one may not",
                node.span,
                "save it as BIF, which labels its rows",
            )
        builder.table(heading, rows)
    return builder.network("XDSL")


def _agrum_version(root: Element) -> tuple[int, ...]:
    """The version of aGrUM that wrote the file, or () for any other program.

    aGrUM signs a file twice. GeNIe puts its own name there when it saves one.
    """
    apps = [e.attributes["app"] for part in root.each("extensions") for e in part.children]
    comments = re.findall(r"<!-- This network was created by (pyAgrum \S+)", root.span.source.text)
    sign = re.match(r"(?:aGrUM|pyAgrum) ([\d.]+)", [*apps, *comments, ""][0])
    return tuple(map(int, re.findall(r"\d{1,9}", sign[1]))) if sign else ()


def _counted_words(needed: int, node: Element, tag: str) -> list[str]:
    """The words under a tag, of which there must be exactly `needed`."""
    if len(words := node.words(tag)) != needed:
        counts = f"{counted(len(words), 'value')}, but needs {needed:,}"
        raise ModelError(f"<{tag}> of {name_text(node.attributes['id'])} has {counts}", node.span)
    return words


def _noisy_max(builder: NetworkBuilder, node: Element, heading: TableHeader) -> NoisyMax:
    """Each parent has a row for each state, in the order of its strengths. The leak comes last."""
    child, parents, span = heading
    strengths, size = node.words("strengths"), child.size
    numbers = _counted_words(
        (sum(parent.size for parent in parents) + 1) * size, node, "parameters"
    )
    title, starts = partial(row_title, child, "one cause"), range(0, len(numbers), size)
    rows = [builder.row(child, tuple(numbers[i : i + size]), title, span) for i in starts]
    causes, start = [], 0
    for parent in parents:
        natural = [str(state) for state in range(parent.size)]
        order = strengths[start : start + parent.size] if strengths else natural
        if sorted(order) != sorted(natural):
            message = f"the <strengths> of {parent} do not list each of its states once"
            raise ModelError(message, span)
        causes.append([rows[start + order.index(state)] for state in natural])
        start += parent.size
    return NoisyMax(child, parents, span, causes, rows[-1])


def write(export: Export) -> Iterator[str]:
    yield DECLARATION
    yield from export.respell(_is_identifier, _is_identifier, "<!-- {} -->")
    yield '<smile version="1.0" id="Network" numsamples="1000">\n<nodes>'
    tables = {table.variable: table for table in export.tables}
    order, _ = parents_first({v: table.parents for v, table in tables.items()})
    for variable in order:
        table = tables[variable]
        yield f'  <cpt id="{variable.name}">'
        yield from (f'    <state id="{state}" />' for state in variable.states)
        if table.parents:
            yield f"    <parents>{' '.join(p.name for p in table.parents)}</parents>"
        yield f"    <probabilities>{export.flat(table)}</probabilities>\n  </cpt>"
    yield '</nodes>\n<extensions>\n<genie version="1.0" app="exactbayes" name="Network">'
    for index, name in enumerate(variable.name for variable in tables):
        x, y = 20 + 140 * (index % 8), 20 + 90 * (index // 8)
        yield (
            f'  <node id="{name}"><name>{name}</name><interior color="e5f6f7" />'
            '<outline color="000080" /><font color="000000" name="Arial" size="8" />'
            f"<position>{x} {y} {x + 110} {y + 50}</position></node>"
        )
    yield "</genie>\n</extensions>\n</smile>"
