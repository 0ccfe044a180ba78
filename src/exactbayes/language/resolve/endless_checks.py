"""What a query may not ask of a model with endless families, as far as its syntax shows."""

from collections.abc import Container

from exactbayes.base.errors import QueryError, Span
from exactbayes.language.expand.steps import is_endless_item
from exactbayes.language.syntax import nodes
from exactbayes.language.syntax.nodes import Call, Name, has_parts, parts_within
from exactbayes.language.syntax.phrases import caption
from exactbayes.model.core.functions import QUERIES
from exactbayes.model.network.timeline import Timeline

_ABOUT_EVERY_TABLE = ("factorization", "parameters")
# These read the arrows or the tables of listed steps, and know nothing of the rule.
_ABOUT_GIVEN_STEPS = ("separated", "bounds")


def is_call_of(node: object, functions: Container[str]) -> bool:
    return isinstance(node, Call) and node.function.text in functions


def refuse_misuses(query: nodes.Expression, timeline: Timeline) -> None:
    """Raise an error for what would be answered as if the listed steps were all that there are."""
    for part in parts_within(query):
        if isinstance(part, nodes.Everything):
            raise timeline.refusal("`*`", part.span)
        if not isinstance(part, Call):
            continue
        function = part.function.text
        if function in _ABOUT_EVERY_TABLE:
            raise timeline.refusal(f"`{function}`", part.span)
        inner = list(parts_within(part))
        if function == "long_run" or function in _ABOUT_GIVEN_STEPS:
            given = [call for call in inner if is_call_of(call, _ABOUT_GIVEN_STEPS)]
            if given and any(is_endless_item(p) or is_call_of(p, ["long_run"]) for p in inner):
                raise QueryError(
                    f"`{given[0].function.text}` is only about given steps",
                    part.span,
                    "name each step by its number, and give each loop an upper end",
                )


def refuse_unasked(node: object, definitions: Container[str]) -> None:
    """Refuse an endless loop, or one of the `definitions`, that stands within no query function."""
    is_fold = isinstance(node, Call) and any(map(is_endless_item, node.arguments))
    if is_call_of(node, QUERIES):
        return
    if isinstance(node, Call | Name) and (is_fold or node[0] in definitions):
        shown = caption(node.span)
        hint = f"ask for E({shown}) if it is a number, or P({shown}) if it is an event"
        raise QueryError(f"{shown} is random, so it has no one value", node.span, hint)
    for part in node[isinstance(node, Call) :] if has_parts(node) else ():
        refuse_unasked(part, definitions)


def refuse_compared_totals(node: object, totals: set[str], comparison: Span | None = None) -> None:
    """Refuse a total within a comparison, unless a query stands between them."""
    if isinstance(node, Name) and node.text in totals and comparison:
        hint = "ask for its mean, with E(...), or give the loop an upper end"
        raise QueryError("the sum over an endless loop cannot be compared", comparison, hint)
    if isinstance(node, nodes.Comparison | nodes.Member):
        comparison = node.span
    elif is_call_of(node, QUERIES):
        comparison = None
    for part in node if totals and has_parts(node) else ():
        refuse_compared_totals(part, totals, comparison)
