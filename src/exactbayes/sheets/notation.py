"""A query as a sheet's reader sees it, with numbers where its author wrote parameters."""

from collections.abc import Iterator, Mapping
from typing import Any

from exactbayes.core.expressions import number
from exactbayes.errors import Span
from exactbayes.network.network import Network
from exactbayes.numbers import decimal_value, number_text
from exactbayes.resolve.arithmetic import Arithmetic
from exactbayes.resolve.queries import Asked, read_query
from exactbayes.resolve.scope import Scope
from exactbayes.syntax import nodes
from exactbayes.syntax.scanner import words_in


def with_numbers(asked: Asked, network: Network, written: Mapping[str, str]) -> Asked:
    """It means what it did, since only the spelling of its spans changes."""
    if asked.mode != "ask" or "derivative" in words_in(asked.span.text):
        return asked
    states = {state for variable in network.variables.values() for state in variable.states}
    names = written.keys() - states - {name.text for name, _ in asked.bindings}
    query, spelt = read_query(asked.span.text), {}
    for node in _constants(query.expression, names):
        value = number(
            Arithmetic(Scope({}, network.parameters, {})).resolve(node), network.defaults
        )
        text = written[node.text] if isinstance(node, nodes.Name) else number_text(value)
        is_plain = decimal_value(text) is not None and not text.startswith("-")
        spelt[node.span.start] = node.span.end, text if is_plain else f"({text})"
    query.span.source.cause, query.span.source.spelt = "this sheet", spelt
    return query


def _constants(node: Any, names: set[str]) -> Iterator[nodes.Expression]:
    """The largest pieces of arithmetic that hold these names and no other."""
    if (
        isinstance(node, nodes.Name | nodes.Chain | nodes.Group)
        and any(nodes.names_in(node))
        and all(_is_constant(part, names) for part in nodes.parts_of(node))
    ):
        yield node
    elif isinstance(node, tuple) and not isinstance(node, Span):
        parts = node[1:] if isinstance(node, nodes.Call) else node
        yield from (own for part in parts for own in _constants(part, names))


def _is_constant(part: nodes.Expression, names: set[str]) -> bool:
    match part:
        case nodes.Name(text):
            return text in names
        case nodes.Chain((operator, *_)):
            return operator in "+-*/"
    return isinstance(part, nodes.Literal) or (isinstance(part, nodes.Group) and not part.items[1:])
