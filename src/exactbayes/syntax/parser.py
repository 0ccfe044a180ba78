"""Runs the grammar over each statement of a text."""

from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from lark import Lark, Token, UnexpectedInput

from exactbayes import limits
from exactbayes.errors import Error, Source, Span, grouped
from exactbayes.syntax.builder import Builder
from exactbayes.syntax.messages import syntax_error
from exactbayes.syntax.scanner import Chunk, chunks
from exactbayes.syntax.statements import Statement, Unreadable
from exactbayes.text import RESERVED

# In these statements a name may follow a name, where LALR's merged states would admit a keyword.
_BLOCKS = ("PROBABILITIES", "COUNTS", "LOSS", "DATA")


def grammar_path() -> Path:
    return Path(import_module("exactbayes.grammar").__path__[0], "nb.lark")


@cache
def _grammar() -> Lark:
    # The tables are a pickle, so they lie beside the bytecode, not in the shared temp folder.
    path = grammar_path()
    tables = path.parent / "__pycache__" / "nb.tables"
    with suppress(OSError):
        tables.parent.mkdir(exist_ok=True)
    return Lark(
        path.read_text(encoding="utf-8"),
        parser="lalr",
        lexer="basic",
        keep_all_tokens=True,
        cache=str(tables),
    )


def parse(source: Source) -> list[Statement]:
    """The statements of a text. One that has a syntax error becomes an `Unreadable`."""
    statements: list[Statement] = []
    errors: list[Error] = []
    for chunk in chunks(source):
        try:
            statements.append(_statement(chunk))
        except Error as error:
            statements.append(Unreadable(error, chunk.span))
            errors.append(error)
            if len(errors) == limits.SYNTAX_ERRORS:
                raise grouped(errors) from None
    return statements


def _statement(chunk: Chunk) -> Statement:
    if chunk.error:
        raise chunk.error
    parser: Any = _grammar().parse_interactive(chunk.text)
    tokens: list[Token] = []
    try:
        for token in parser.iter_parse():
            is_soft_keyword = token.type == token.upper() and token not in RESERVED
            in_block = tokens and tokens[0].type in _BLOCKS
            if is_soft_keyword and (in_block or token.type not in parser.choices()):
                token.type = "NAME"
            tokens.append(token)
        tree = parser.feed_eof()
    except UnexpectedInput as failure:
        accepted = parser.accepts()
        spellings = {t.name: t.pattern.value for t in _grammar().terminals}
        raise syntax_error(
            chunk, failure, tokens, {t: spellings.get(t, "") for t in accepted}
        ) from None
    offset = chunk.span.start
    span = Span(
        chunk.span.source, offset + (tokens[0].start_pos or 0), offset + len(chunk.text.rstrip())
    )
    return Builder(chunk, span).statement(tree)
