"""XMLBIF 0.3, and 0.2, whose tables are in the opposite order."""

from collections.abc import Iterator
from functools import partial
from html import escape

from exactbayes.base.text import name_text
from exactbayes.model.network.network import Network
from exactbayes.output.network_files.exporting import Export
from exactbayes.output.network_files.importing import NetworkBuilder, not_chance
from exactbayes.output.network_files.xml import DECLARATION, Element

_escape = partial(escape, quote=False)


def read(root: Element) -> Network:
    builder, network = NetworkBuilder(root.span.source), root.one("network")
    for variable in network.each("variable"):
        name = variable.one("name").text
        kind = variable.attributes["type"] or " ".join(variable.words("type"))
        if kind.lower() not in ("", "nature", "chance", "discrete"):
            raise not_chance(name_text(name), kind, variable.span)
        states = [_state(state.text) for state in variable.each("outcome", "value")]
        builder.declare(name, states, variable.span)
    for table in network.each("definition", "probability"):
        parents = [parent.text for parent in table.each("given")]
        heading = builder.heading(table.one("for").text, parents, table.span)
        rows, default = {}, None
        if table.each("table"):
            rows = heading.cut(table.words("table"), child_slowest=table.tag == "probability")
        for entry in table.each("entry"):
            labels = [_state(value.text) for value in entry.each("value")]
            rows[builder.key(heading.parents, labels, entry.span)] = tuple(entry.words("table"))
        for entry in table.each("default"):
            default = tuple(entry.words("table"))
        builder.table(heading, rows, default)
    return builder.network("XMLBIF")


def _state(text: str) -> str:
    """A state's name without ARFF's quotes, in which Weka wraps it, sometimes twice."""
    while len(text) > 2 and text[0] == text[-1] == "'":
        text = text[1:-1].replace("\\'", "'")
    return text


def _fits(name: str) -> bool:
    """Whether a name would be read back unchanged."""
    is_kept = name == name.strip() == _state(name) != ""
    return is_kept and name.isprintable() and "exactbayes-name" not in name


def write(export: Export) -> Iterator[str]:
    yield DECLARATION
    yield from export.respell(_fits, _fits, "<!-- {} -->")
    yield '<BIF VERSION="0.3">\n<NETWORK>\n<NAME>unknown</NAME>'
    for variable in (table.variable for table in export.tables):
        yield f'<VARIABLE TYPE="nature">\n  <NAME>{_escape(variable.name)}</NAME>'
        yield from (f"  <OUTCOME>{_escape(state)}</OUTCOME>" for state in variable.states)
        yield "</VARIABLE>"
    for table in export.tables:
        yield f"<DEFINITION>\n  <FOR>{_escape(table.variable.name)}</FOR>"
        yield from (f"  <GIVEN>{_escape(parent.name)}</GIVEN>" for parent in table.parents)
        yield f"  <TABLE>{export.flat(table)}</TABLE>\n</DEFINITION>"
    yield "</NETWORK>\n</BIF>"
