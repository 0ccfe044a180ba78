"""A `define` that holds an endless loop. It is no variable, and is put in place of its name."""

from collections.abc import Container, Iterator, Mapping, Sequence

from exactbayes.base.errors import QueryError
from exactbayes.base.text import name_text
from exactbayes.language.expand.steps import is_endless_item
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Expression, Name, has_parts, parts_within, rewritten
from exactbayes.language.syntax.statements import Define, Statement


def endless_definitions(written: Sequence[Statement], states: Container[str]) -> dict[str, Define]:
    """The definitions that hold an endless loop, or use one that does. `states` are the model's."""
    plain = [s for s in written if isinstance(s, Define) and type(s.name) is Name]
    found: dict[str, Define] = {}
    while more := {
        statement.name.text: statement
        for statement in reversed(plain)
        if statement.name.text not in found
        and (
            any(map(is_endless_item, parts_within(statement.expression)))
            or any(uses_of(statement.expression, found, states))
        )
    }:
        found |= more
    return found


def uses_of(node: object, names: Container[str], states: Container[str]) -> Iterator[Name]:
    """Where some names stand for values, and not for a function, a loop or one of the `states`."""
    match node:
        case Name(text):
            yield from [node] if text in names else []
        case nodes.Comparison("=" | "!=", Name() | nodes.Indexed() as left, Name(text)) if (
            text in states
        ):
            yield from uses_of(left, names, states)
        case nodes.Call() | nodes.Loop():
            yield from uses_of(node[1:], names, states)
        case nodes.Entries(entries):
            yield from uses_of(tuple(value for _, value in entries), names, states)
        case _ if has_parts(node) and not isinstance(node, nodes.StateList):
            for part in node:
                yield from uses_of(part, names, states)


def with_definitions(
    expression: Expression,
    definitions: Mapping[str, Expression],
    states: Container[str],
    outer: tuple[str, ...] = (),
) -> Expression:
    """An expression with each of the `definitions` in place of its name, within `outer` ones."""
    uses = set(map(id, uses_of(expression, definitions, states)))

    def replacement(node: object) -> Expression | None:
        match node:
            case nodes.Indexed() | nodes.StateRange() if use := next(
                uses_of(node, definitions, states), None
            ):
                raise QueryError(
                    f"{name_text(use.text)} is random, so it cannot be an index or a range's end",
                    use.span,
                    "to ask where a chain stops, make it stay there, as with if(...), and ask "
                    "about the `long_run`; to ask which event comes first, compare two `first`s",
                )
            case nodes.Comparison(
                "=" | "!=" as sign, Name() as name, Name("true" | "false" as truth), span
            ) if event := replacement(name):
                holds = (sign == "=") == (truth == "true")
                return nodes.Group((event,), span) if holds else nodes.Prefix("not", event, span)
            case Name(text, _, span) if id(node) in uses:
                if text in outer:
                    message = f"the definition of {name_text(text)} goes round in a circle"
                    raise QueryError(message, span)
                inner = with_definitions(definitions[text], definitions, states, (*outer, text))
                return nodes.Group((inner,), span)
        return None

    return rewritten(expression, replacement) if uses else expression
