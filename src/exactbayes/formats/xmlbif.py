"""XMLBIF 0.3, and 0.2, whose tables are in the opposite order."""

from collections.abc import Iterator
from xml.sax.saxutils import escape

from exactbayes.errors import ModelError
from exactbayes.formats.plain import Plain
from exactbayes.formats.sketch import Sketch
from exactbayes.formats.xml import Element
from exactbayes.network.network import Network
from exactbayes.text import name_text


def read(root: Element) -> Network:
    sketch, network = Sketch(root.span.source), root.one("network")
    for variable in network.each("variable"):
        name = variable.one("name").text
        kind = variable.attributes.get("type") or " ".join(variable.words("type"))
        if kind.lower() not in ("", "nature", "chance", "discrete"):
            message = f"{name_text(name)} is a {kind} node, so this is no discrete Bayesian network"
            raise ModelError(message, variable.span, "only chance nodes with states can be read")
        sketch.declare(
            name, [_state(state.text) for state in variable.each("outcome", "value")], variable.span
        )
    for table in network.each("definition", "probability"):
        given = [parent.text for parent in table.each("given")]
        child, parents = sketch.family(table.one("for").text, given, table.span)
        rows, default = {}, None
        if any(table.each("table")):
            rows = sketch.cut(
                child,
                parents,
                table.words("table"),
                table.span,
                child_slowest=table.tag == "probability",
            )
        for entry in table.each("entry"):
            labels = [_state(value.text) for value in entry.each("value")]
            rows[sketch.key(parents, labels, entry.span)] = tuple(entry.words("table"))
        for entry in table.each("default"):
            default = tuple(entry.words("table"))
        sketch.table(child, parents, rows, table.span, default)
    return sketch.network("XMLBIF")


def _state(text: str) -> str:
    """Weka wraps a state in ARFF's quotes, sometimes twice."""
    while len(text) > 2 and text[0] == text[-1] == "'":
        text = text[1:-1].replace("\\'", "'")
    return text


def _fits(name: str) -> bool:
    return (
        name.isprintable()
        and name == name.strip() == _state(name) != ""
        and "exactbayes-name" not in name
    )


def write(plain: Plain) -> Iterator[str]:
    spelling = plain.spelling(_fits, _fits)
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield from (f"<!-- {comment} -->" for comment in spelling.comments)
    yield '<BIF VERSION="0.3">\n<NETWORK>\n<NAME>unknown</NAME>'
    for variable, name in spelling.names.items():
        yield f'<VARIABLE TYPE="nature">\n  <NAME>{escape(name)}</NAME>'
        yield from (f"  <OUTCOME>{escape(state)}</OUTCOME>" for state in spelling.states[variable])
        yield "</VARIABLE>"
    for table in plain.tables:
        yield f"<DEFINITION>\n  <FOR>{escape(spelling.names[table.variable])}</FOR>"
        yield from (
            f"  <GIVEN>{escape(spelling.names[parent])}</GIVEN>" for parent in table.parents
        )
        yield f"  <TABLE>{plain.flat(table)}</TABLE>\n</DEFINITION>"
    yield "</NETWORK>\n</BIF>"
