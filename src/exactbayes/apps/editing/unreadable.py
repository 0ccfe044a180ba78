"""Tells a faulty query, which spoils no other answer, from a line that may be of the model."""

from collections.abc import Sequence
from itertools import accumulate

from exactbayes.base.errors import Error, Source
from exactbayes.base.keywords import keywords
from exactbayes.language.syntax.grammar import tokens_of
from exactbayes.language.syntax.nodes import Comparison
from exactbayes.language.syntax.scanner import chunks
from exactbayes.language.syntax.statements import QueryStatement, Statement, Unreadable
from exactbayes.model.core.functions import FUNCTIONS
from exactbayes.program import CompiledModel

_DEPTH = {"(": 1, ")": -1}
_AFTER_CALL = {"", *"+-*/^)", "where", "for"}
_AFTER_STATE = {"", *",|)", "and", "or", "vs", "for"}


def is_of_model(statement: Statement) -> bool:
    """Whether a statement is part of the model. An unreadable one is, unless clearly a query."""
    if not isinstance(statement, Unreadable):
        return not isinstance(statement, QueryStatement)
    # An open bracket may have taken in the lines below it.
    if "\n" in statement.span.text.strip():
        return True
    text = " ".join(chunk.text for chunk in chunks(Source("", statement.span.text))).strip()
    words = [token.value for token in tokens_of(text)]
    if words and words[0] in keywords("prefix"):
        return False
    is_call = words[1:2] == ["("] and words[0] in FUNCTIONS
    return not is_call or _gives_a_value(words)


def is_mistyped_row(query: QueryStatement, compiled: CompiledModel) -> bool:
    """Whether a query is like `p(X=a) = 1/2`: read as a comparison, but meaningless as one."""
    is_equation = isinstance(query.expression, Comparison) and query.expression.operator == "="
    if query.mode != "ask" or not is_equation:
        return False
    try:
        compiled.resolve(query)
    except Error:
        return True
    return False


def _gives_a_value(words: Sequence[str]) -> bool:
    """Whether a call is, but for a slip, like `P(X=a) = 1/2`."""
    padded = [*words, "", ""]
    for place, depth in enumerate(accumulate(_DEPTH.get(word, 0) for word in words)):
        word, following, last = padded[place : place + 3]
        if depth <= 0 and word in ("where", "for"):
            break
        if depth <= 0 and word == ")" and following not in _AFTER_CALL:
            return True
        is_state = following in _AFTER_STATE or (
            (following.isalnum() or following.isidentifier() or following[0] == '"')
            and last in _AFTER_STATE
        )
        if word == "=" and (depth <= 0 or not is_state):
            return True
    return False
