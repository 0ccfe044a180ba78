"""Lark's parser for `grammar/nb.lark`, and the tokens that it is fed."""

import io
import pickle
import re
import sys
import zlib
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import lark
from lark import Lark
from lark.lexer import PatternStr
from lark.parsers.lalr_analysis import Reduce, Shift

from exactbayes.base.errors import Error
from exactbayes.base.files import cache_folder, write_bytes

_OPTIONS = {
    "parser": "lalr",
    "lexer": "basic",
    "start": ["start", "stray"],
    "keep_all_tokens": True,
    "maybe_placeholders": False,
}
# A parser refers to these, which must be the same objects after it is unpickled.
_SINGLETONS = {"re": re, "Shift": Shift, "Reduce": Reduce}


class Token(NamedTuple):
    """A word, a number or a sign: the name of its terminal, its text, and its place."""

    type: str
    value: str
    start_pos: int
    end_pos: int


class _ParserPickler(pickle.Pickler):
    def persistent_id(self, obj: object) -> str | None:
        return next((name for name, singleton in _SINGLETONS.items() if obj is singleton), None)


class _ParserUnpickler(pickle.Unpickler):
    # This is called thousands of times, so it is no Python function.
    persistent_load = _SINGLETONS.__getitem__


def grammar_path() -> Path:
    return Path(import_module("exactbayes.grammar").__path__[0], "nb.lark")


@cache
def lark_parser() -> Lark:
    """The parser, which is cached in the user's own folder, since what is there gets unpickled.

    It is pickled whole. That loads three times as fast as Lark's own cache, which holds only what
    a parser is built from.
    """
    text = grammar_path().read_text(encoding="utf-8")
    # Several installations may share the folder.
    checksum = zlib.crc32(f"{text}{_OPTIONS}".encode())
    version = f"{checksum:x}-{lark.__version__}-{sys.implementation.cache_tag}"
    path = cache_folder() / f"grammar-{version}"
    # A damaged pickle can raise any exception.
    with suppress(Exception), path.open("rb") as file:
        if isinstance(cached := _ParserUnpickler(file).load(), Lark):
            return cached
    parser = _new_parser(text)
    with suppress(OSError, Error, pickle.PicklingError):
        _ParserPickler(pickled := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(parser)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_bytes(path, pickled.getvalue())
    return parser


def _new_parser(grammar: str) -> Lark:
    """A parser that holds all that parsing needs, and no more."""
    # Saving leaves out the grammar's analysis.
    Lark(grammar, **_OPTIONS).save(saved := io.BytesIO())
    parser: Lark = Lark.load(io.BytesIO(saved.getvalue()))
    return parser


@cache
def spellings() -> dict[str, str]:
    """The text of each kind of token that has only one: the keywords and the signs."""
    return {
        terminal.name: terminal.pattern.value
        for terminal in lark_parser().terminals
        if isinstance(terminal.pattern, PatternStr)
    }


def interactive_parser() -> Any:
    """A parser of one statement, to be fed a token at a time. Lark gives it no types."""
    return lark_parser().parse_interactive("", start="start")


def tokens_of(text: str) -> list[Token]:
    """Any text has tokens, whether or not it parses."""
    pattern, spelt_kinds = _lexicon()
    new, kind_of = tuple.__new__, spelt_kinds.get
    return [
        new(Token, (kind_of(word := match[0], match.lastgroup), word, match.start(), match.end()))
        for match in pattern.finditer(text)
    ]


@cache
def _lexicon() -> tuple[re.Pattern[str], dict[str, str]]:
    """A pattern for any of the grammar's terminals, and the kind of each keyword and sign.

    It finds what Lark's own lexer does, which is several times as slow, as it counts lines. A
    keyword matches as a NAME and a sign of one character as a STRAY, and blanks match nothing.
    """
    parser, spelt = lark_parser(), spellings()
    terminals = [
        terminal
        for terminal in sorted(parser.terminals, key=lambda terminal: -terminal.priority)
        if terminal.name not in parser.lexer_conf.ignore
        and not re.fullmatch(r".|\w+", spelt.get(terminal.name, ""))
    ]
    pattern = "|".join(f"(?P<{t.name}>{t.pattern.to_regexp()})" for t in terminals)
    return re.compile(pattern), {text: kind for kind, text in spelt.items()}


def load_grammar() -> None:
    """Do now what the first statement to be read would otherwise wait for."""
    _lexicon()
