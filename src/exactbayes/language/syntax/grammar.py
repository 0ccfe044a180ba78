"""Lark's parser for `grammar/nb.lark`, and its lexer."""

import sys
import zlib
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import lark
from lark import Lark, Token
from lark.lexer import PatternStr

from exactbayes.base.files import cache_folder


def grammar_path() -> Path:
    return Path(import_module("exactbayes.grammar").__path__[0], "nb.lark")


@cache
def lark_parser() -> Lark:
    """Its table is cached in the user's own folder, since Lark unpickles what it finds there."""
    text = grammar_path().read_text(encoding="utf-8")
    folder = cache_folder()
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Several installations may share the folder.
    version = f"{zlib.crc32(text.encode()):x}-{lark.__version__}-{sys.implementation.cache_tag}"
    return Lark(
        text,
        parser="lalr",
        lexer="basic",
        start=["start", "stray"],
        keep_all_tokens=True,
        cache=str(folder / f"grammar-{version}"),
    )


@cache
def spellings() -> dict[str, str]:
    """The text of each kind of token that has only one: the keywords and the signs."""
    return {
        terminal.name: terminal.pattern.value
        for terminal in lark_parser().terminals
        if isinstance(terminal.pattern, PatternStr)
    }


def interactive_parser(text: str = "") -> Any:
    """A parser of one statement, to be fed a token at a time. Lark gives it no types."""
    return lark_parser().parse_interactive(text, start="start")


def tokens_of(text: str) -> list[Token]:
    """Any text has tokens, whether or not it parses."""
    parser = interactive_parser(text)
    return list(parser.lexer_thread.lex(parser.parser_state))
