"""Runs the grammar over each statement of a text.

Statements whose tokens are of the same kinds have the same tree. So one of each shape is parsed,
and the order in which its nodes are built serves for the others. Likewise only a few items are
parsed of a long list whose items are all of one shape.
"""

import re
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from functools import lru_cache
from operator import itemgetter
from typing import Any, TypeAlias

from exactbayes.base import limits
from exactbayes.base.errors import Error, Source, grouped
from exactbayes.base.keywords import RESERVED, keywords
from exactbayes.language.syntax.builder import Builder
from exactbayes.language.syntax.grammar import END, Tree, Walk, grammar
from exactbayes.language.syntax.messages import syntax_error
from exactbayes.language.syntax.scanner import Chunk, chunks
from exactbayes.language.syntax.statements import Statement, Unreadable

# A method of `Builder`, and what picks its parts from the tokens and the nodes built so far.
Instruction: TypeAlias = tuple[Callable[..., Any], Callable[[list[Any]], Sequence[Any]]]

# In these statements a name may follow a name, where LALR's merged states would admit a keyword.
_BLOCKS = [word.upper() for word in keywords("block")]
_LETTERS = {"COMMA": ",", "EQUAL": "=", "COLON": ":", "NAME": "a", "STRING": "s", "NUMBER": "n"}
_RUN = re.compile(r"(,[asn](?:[=:][asn])?)\1{5,}(?=,)")


class _MisfitError(Exception):
    """The kinds of the tokens that fit, and those that could have come next."""


def tokens_of(text: str) -> list[re.Match[str]]:
    return list(grammar().token.finditer(text))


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
    built: list[Any] = tokens_of(chunk.text)
    kind_of = grammar().kinds.get
    builder = Builder(chunk, built[0].start())
    try:
        instructions = _instructions(tuple([kind_of(t[0], t.lastgroup) for t in built]))
    except _MisfitError as misfit:
        kinds, accepted = misfit.args
        spellings = {kind: text for text, kind in grammar().kinds.items()}
        raise syntax_error(
            chunk, built, kinds, {k: spellings.get(k, "") for k in accepted}
        ) from None
    for method, parts in instructions:
        built.append(method(builder, *parts(built)))
    statement: Statement = built[-1]
    return statement


@lru_cache(256)
def _instructions(shape: tuple[str, ...]) -> list[Instruction]:
    # Quotes beside `=` make no difference to the tree, so all such evidence is of one shape.
    plain = tuple(
        "NAME" if kind == "STRING" and "EQUAL" in (before, after) and after != "LPAR" else kind
        for before, kind, after in zip(("", *shape), shape, (*shape[1:], ""))
    )
    if plain != shape and shape[0] == "NAME":
        with suppress(_MisfitError):
            return _instructions(plain)
    instructions: list[Instruction] = []
    runs = _runs(shape)
    skipped = {
        p
        for start, (size, count) in runs.items()
        for p in range(start + size, start + size * count)
    }

    def place_of(node: Tree, shift: int, depth: int) -> int:
        if isinstance(node, int):
            return node + shift
        # Prefixes and powers nest without brackets, so the scanner has not counted them.
        if depth > 3 * limits.NESTING:
            limits.require(depth // 3, limits.NESTING, "operators nest {} deep or more", None)
        places: list[int] = []
        for child in node[1]:
            size, count = runs.get(places[-1], (0, 1)) if places and not shift else (0, 1)
            places.append(place_of(child, shift, depth + 1))
            for later in range(size, size * count, size or 1):
                places += places[-2] + size, place_of(child, later, depth + 1)
        parts = itemgetter(*places) if places[1:] else itemgetter(slice(places[0], places[0] + 1))
        instructions.append((getattr(Builder, node[0]), parts))
        return len(shape) + len(instructions) - 1

    place_of(_tree(shape, skipped), 0, 0)
    return instructions


def _runs(shape: Sequence[str]) -> dict[int, tuple[int, int]]:
    """Where a comma and an item are repeated between two more such: their tokens, and how often."""
    letters = "".join([_LETTERS.get(kind, " ") for kind in shape])
    runs = ((run.start(), len(run[1]), run.end()) for run in _RUN.finditer(letters))
    return {start + size: (size, (end - start) // size - 2) for start, size, end in runs}


def _tree(shape: Sequence[str], skipped: Container[int]) -> Tree:
    try:
        return _parsed(shape, skipped)
    except _MisfitError as misfit:
        # A word that opens statements may also be a parameter's name, as in `draw * 2`.
        if shape[0].lower() not in keywords("statement", "block"):
            raise
        with suppress(_MisfitError):
            return _parsed(["NAME", *shape[1:]], skipped)
        raise misfit from None


def _parsed(shape: Sequence[str], skipped: Container[int]) -> Tree:
    walk = Walk()
    soft = {
        kind for text, kind in grammar().kinds.items() if text.isalpha() and text not in RESERVED
    }
    kinds: list[str] = []
    for position, kind in enumerate(shape):
        if position in skipped:
            kinds.append(kind)
            continue
        in_block = kinds and kinds[0] in _BLOCKS
        own = "NAME" if kind in soft and (in_block or kind not in walk.choices()) else kind
        # A parameter may be called `bounds` or `require`, as in `bounds - 1`.
        if own in ("BOUNDS", "REQUIRE") and not {"NAME", "NUMBER", "LPAR", *soft}.intersection(
            shape[position + 1 : position + 2]
        ):
            own = "NAME"
        if not walk.feed(own, position):
            break
        kinds.append(own)
    if len(kinds) < len(shape) or not walk.feed(END, len(shape)):
        raise _MisfitError(kinds, walk.accepts())
    tree: Tree = walk.trees[0]
    return tree
