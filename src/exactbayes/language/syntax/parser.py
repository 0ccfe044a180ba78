"""Parses each statement of a text by itself, so that a syntax error spoils no other.

A statement's shape is the kinds of its tokens. Statements of one shape have the same tree, so Lark
parses each shape once, and `Builder` makes the nodes from that tree and a statement's own tokens.
"""

from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

import lark
from lark import Tree, UnexpectedToken

from exactbayes.base import limits
from exactbayes.base.errors import Error, Source, grouped
from exactbayes.base.keywords import RESERVED, keywords
from exactbayes.language.syntax.builder import Builder
from exactbayes.language.syntax.grammar import Token, interactive_parser, spellings, tokens_of
from exactbayes.language.syntax.messages import syntax_error
from exactbayes.language.syntax.scanner import Chunk, chunks
from exactbayes.language.syntax.statements import Statement, Unreadable

_BLOCKS = [word.upper() for word in keywords("block")]
# Prefixes and powers nest without brackets, so the scanner has not counted them.
_RULES_A_LEVEL = 3
# In `1..if(a, b, c)` the `if` gives the upper end. Any other `if` there starts a filter.
_COMMAS_OF_IF = 2


class _TreeNode(NamedTuple):
    """A node of a shape's tree. Each of its parts is another, or the position of a token."""

    build: Callable[..., Any]
    parts: Sequence["int | _TreeNode"]


class _ShapeError(Exception):
    """A shape that is no statement's: the kinds that fit, and those that could have come next."""

    def __init__(self, fitting: list[str], accepted: set[str]) -> None:
        self.fitting, self.accepted = fitting, accepted


def parse(source: Source) -> list[Statement]:
    """The statements of a text. One that has a syntax error becomes an `Unreadable`."""
    statements: list[Statement] = []
    errors: list[Error] = []
    for chunk in chunks(source):
        try:
            statements.append(parse_statement(chunk))
        except Error as error:
            statements.append(Unreadable(error.at(chunk.span), chunk.span))
            errors.append(error)
            if len(errors) == limits.SYNTAX_ERRORS:
                raise grouped(errors) from None
    return statements


def parse_statement(chunk: Chunk) -> Statement:
    if chunk.error:
        raise chunk.error
    tokens = tokens_of(chunk.text)
    try:
        root = _root_of(tuple([token.type for token in tokens]))
    except _ShapeError as error:
        accepted = {kind: spellings().get(kind, "") for kind in sorted(error.accepted)}
        raise syntax_error(chunk, tokens, error.fitting, accepted) from None
    statement: Statement = _built(root, tokens, Builder(chunk))
    return statement


def _built(node: _TreeNode, tokens: Sequence[Token], builder: Builder) -> Any:
    parts: list[Any] = [builder]
    for place in node.parts:
        parts.append(tokens[place] if isinstance(place, int) else _built(place, tokens, builder))
    return node.build(*parts)


@lru_cache(256)
def _root_of(shape: tuple[str, ...]) -> _TreeNode:
    try:
        return _as_node(_tree(shape))
    except _ShapeError as error:
        # A word that opens statements may also be a parameter's name, as in `draw * 2`.
        if shape[0].lower() in keywords("statement", "block"):
            with suppress(_ShapeError):
                return _as_node(_tree(["NAME", *shape[1:]]))
        raise error from None


def _as_node(tree: Tree[lark.Token], depth: int = 0) -> _TreeNode:
    if depth > _RULES_A_LEVEL * limits.NESTING:
        levels = depth // _RULES_A_LEVEL
        limits.require(levels, limits.NESTING, "operators nest {} deep or more", None)
    parts = [
        _as_node(child, depth + 1) if isinstance(child, Tree) else int(child.value)
        for child in tree.children
    ]
    return _TreeNode(getattr(Builder, tree.data), parts)


def _tree(shape: Sequence[str]) -> Tree[lark.Token]:
    """Each of its tokens has its position for a value."""
    parser = interactive_parser()
    soft_keywords = _soft_keywords()
    fitting: list[str] = []
    try:
        for position, kind in enumerate(shape):
            is_name = kind in soft_keywords and _is_name(shape, position, fitting, parser.choices())
            parser.feed_token(token := lark.Token("NAME" if is_name else kind, position))
            fitting.append(token.type)
        tree: Tree[lark.Token] = parser.feed_eof()
    except UnexpectedToken:
        raise _ShapeError(fitting, parser.accepts()) from None
    return tree


def _is_name(
    shape: Sequence[str], position: int, before: Sequence[str], expected: Container[str]
) -> bool:
    """Whether a keyword that is not reserved is used as a name at this position."""
    kind = shape[position]
    # In a block a name may follow a name, where LALR's merged states would admit a keyword.
    if kind not in expected or (before and before[0] in _BLOCKS):
        return True
    # A parameter may be called `bounds` or `require`, as in `bounds - 1`.
    following = shape[position + 1] if position + 1 < len(shape) else ""
    starts_query = following in ("NAME", "NUMBER", "LPAR") or following in _soft_keywords()
    if kind == "LONG_RUN":
        names_function = following == "NAME" or following in _soft_keywords()
        return not names_function or "LPAR" not in shape[position + 2 : position + 3]
    if kind == "IF" and spellings().get(before[-1]) == "..":
        return _commas_in_brackets(shape[position + 1 :]) == _COMMAS_OF_IF
    return kind in ("BOUNDS", "REQUIRE") and not starts_query


def _commas_in_brackets(shape: Sequence[str]) -> int:
    """How many commas stand directly within the bracket that a shape opens with, if it does."""
    depth = commas = 0
    for kind in shape:
        if kind in ("LPAR", "LBRACE", "LSQB"):
            depth += 1
        elif kind in ("RPAR", "RBRACE", "RSQB"):
            depth -= 1
        elif kind == "COMMA" and depth == 1:
            commas += 1
        if depth == 0:
            break
    return commas


@cache
def _soft_keywords() -> frozenset[str]:
    """The kinds of those keywords that are not reserved."""
    words = spellings().items()
    return frozenset(kind for kind, text in words if text.isidentifier() and text not in RESERVED)
