"""A query or a cell as a sheet's reader sees it, with numbers where its author wrote parameters."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from exactbayes.base.errors import Span
from exactbayes.base.languages import ENGLISH, in_language
from exactbayes.language.resolve.arithmetic import Arithmetic
from exactbayes.language.resolve.queries import QueryStatement, read_query
from exactbayes.language.resolve.scope import Scope
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.phrases import DECIMAL, one_line
from exactbayes.language.syntax.scanner import words_in
from exactbayes.model.core.expressions import number
from exactbayes.model.derivation import (
    Equation,
    Grid,
    Heading,
    Prose,
    QuotedStatement,
    Remark,
    Step,
    Tree,
)
from exactbayes.model.network.network import Network
from exactbayes.numbers.arithmetic import Number, decimal_value, exact_text, number_text
from exactbayes.numbers.terms import Term
from exactbayes.output.render.printer import TextPrinter
from exactbayes.output.render.style import Style

_BESIDE_SIGN = re.compile(r"\w+ ?(?=[=<>≤≥≠+*/^]|!=)|(?<=[=<>≤≥≠+*/^]) ?\w+|(?<=\w)[(\[].*?[)\]]")


def with_numbers(
    asked: QueryStatement, network: Network, written: Mapping[str, str]
) -> QueryStatement:
    """The query with its parameters spelt as numbers.

    It means what it did, since only the spelling of its spans changes.
    """
    if asked.mode != "ask" or "derivative" in words_in(asked.span.text):
        return asked
    states = {state for variable in network.variables.values() for state in variable.states}
    names = written.keys() - states - {name.text for name, _ in asked.parameter_bindings}
    query = read_query(asked.span.text)
    source, spelt = query.span.source, _spellings(query.expression, names, network, written)
    source.cause, source.spelt = "this sheet", spelt
    return query


def cell_text(cell: nodes.Expression, network: Network, written: Mapping[str, str]) -> str:
    """A block's cell as its value, or with as many values in it as are known."""
    if isinstance(cell, nodes.Name) and cell.text in written:
        return written[cell.text]
    if any(nodes.names_in(cell)) and all(name.text in written for name in nodes.names_in(cell)):
        texts = [cell.span.text, *(written[name.text] for name in nodes.names_in(cell))]
        is_in_fractions = "/" in "".join(texts) and not any(map(DECIMAL.search, texts))
        return (exact_text if is_in_fractions else number_text)(_value(cell, network))
    span = cell.span.under("this sheet")
    span.source.spelt = _spellings(cell, set(written), network, written)
    return one_line(span)


def _spellings(
    expression: nodes.Expression, names: set[str], network: Network, written: Mapping[str, str]
) -> dict[int, tuple[int, str]]:
    spelt = {}
    for node in _constants(expression, names):
        text = (
            written[node.text]
            if isinstance(node, nodes.Name)
            else number_text(_value(node, network))
        )
        is_plain = text.startswith('"') or (decimal_value(text) is not None and text[0] != "-")
        spelt[node.span.start] = node.span.end, text if is_plain else f"({text})"
    return spelt


def _value(node: nodes.Expression, network: Network) -> Number:
    return number(Arithmetic(Scope({}, network.parameters, {})).resolve(node), network.defaults)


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
        yield from (constant for part in parts for constant in _constants(part, names))


def _is_constant(part: nodes.Expression, names: set[str]) -> bool:
    match part:
        case nodes.Name(text):
            return text in names
        case nodes.Chain((operator, *_)):
            return operator in "+-*/"
        case nodes.Group():
            return len(part.items) <= 1
    return isinstance(part, nodes.Literal)


def names_in(step: Step) -> list[str]:
    """The names in a step's notation. A word of its prose is none, unless it touches a sign."""
    match step := step.grid if isinstance(step, Tree) else step:
        case Heading(text):
            terms: Sequence[Term | Prose] = [text]
        case Remark(parts) | Equation(parts):
            terms = parts
        case Grid(headings, rows):
            terms = [term for row in (headings, *rows) for term in row]

    def notation(term: Term | Prose) -> str:
        if isinstance(term, QuotedStatement):
            return term.source
        if isinstance(term, str):
            return " ".join(_BESIDE_SIGN.findall(term))
        return "" if isinstance(term, Prose) else TextPrinter(Style()).term(term)

    # A translation's words for a range or an integral, such as the Spanish "a", may be names too.
    with in_language(ENGLISH):
        return [name for term in terms for name in words_in(notation(term))]
