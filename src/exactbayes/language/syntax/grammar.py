"""The LALR table that Lark makes of `grammar/nb.lark`, and a walk through it.

The table is kept between runs, since importing Lark would take a fifth of a short command's time.
"""

import marshal
import re
import sys
import zlib
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from exactbayes.base.errors import FileError
from exactbayes.base.files import write_bytes

# The kind of a character that starts no token.
STRAY = "STRAY"
END = "$END"

# A token's position, or a rule's name and its parts.
Tree: TypeAlias = "int | tuple[str, list[Tree]]"
# The symbol that it makes, from how many (never none), its node's name, and whether a lone part
# stands for it.
Rule: TypeAlias = tuple[str, int, str, bool]


class Grammar(NamedTuple):
    """`token` matches any one token, and `kinds` names each that has just one spelling.

    In each of the `states`, a symbol leads to another state, or ends a rule.
    """

    token: re.Pattern[str]
    kinds: dict[str, str]
    states: dict[int, dict[str, int | Rule]]
    start: int
    end: int


class Walk:
    def __init__(self) -> None:
        self._grammar, self._path = grammar(), [grammar().start]
        self.trees: list[Any] = []

    def choices(self) -> dict[str, int | Rule]:
        return self._grammar.states[self._path[-1]]

    def feed(self, kind: str, position: int) -> bool:
        """Whether a token of this kind fits here."""
        while isinstance(action := self.choices().get(kind), tuple):
            _, size, name, is_optional = action
            parts: list[Any] = []
            for part in self.trees[-size:]:
                # What a repetition has gathered is a bare list, which grows in place.
                if type(part) is list and not parts:
                    parts = part
                else:
                    parts += part if type(part) is list else [part]
            tree = parts if name[0] == "_" else (name, parts)
            self.trees[-size:] = [parts[0] if is_optional and len(parts) == 1 else tree]
            if self._reduce(self._path, action) and kind == END:
                return True
        if action is not None:
            self._path.append(action)
            self.trees.append(position)
        return action is not None

    def accepts(self) -> list[str]:
        """The kinds of token that would fit."""

        def fits(kind: str, path: list[int]) -> bool:
            while isinstance(action := self._grammar.states[path[-1]].get(kind), tuple):
                if self._reduce(path, action) and kind == END:
                    return True
            return action is not None

        return [kind for kind in self.choices() if kind.isupper() and fits(kind, [*self._path])]

    def _reduce(self, path: list[int], rule: Rule) -> bool:
        """Whether that makes a whole statement."""
        del path[-rule[1] :]
        state = self._grammar.states[path[-1]][rule[0]]
        assert isinstance(state, int)
        path.append(state)
        return state == self._grammar.end


def grammar_path() -> Path:
    return Path(import_module("exactbayes.grammar").__path__[0], "nb.lark")


@cache
def grammar() -> Grammar:
    text, python = grammar_path().read_bytes(), sys.implementation.cache_tag
    kept = grammar_path().parent / "__pycache__" / f"nb.{zlib.crc32(text)}.{python}.table"
    try:
        # A file that is cut short or damaged fails its checksum, and is made again.
        token, *table = marshal.loads(zlib.decompress(kept.read_bytes()))
    except (OSError, zlib.error):
        token, *table = built = _build(text.decode())
        with suppress(OSError, FileError):
            kept.parent.mkdir(exist_ok=True)
            write_bytes(kept, zlib.compress(marshal.dumps(built)))
    return Grammar(re.compile(token), *table)


def _build(text: str) -> tuple[Any, ...]:
    from lark import Lark

    built: Any = Lark(text, parser="lalr", lexer="basic", keep_all_tokens=True)
    terminals = [t for t in built.terminals if t.name not in built.ignore_tokens]
    kinds = {str(t.pattern.value): str(t.name) for t in terminals if t.pattern.type == "str"}
    signs = sorted((text for text in kinds if not text.isalpha()), key=len, reverse=True)
    patterns = [f"(?P<{t.name}>{t.pattern.value})" for t in terminals if t.pattern.type == "re"]
    token = "|".join([*patterns, *map(re.escape, signs), rf"(?P<{STRAY}>\S)"])

    @cache
    def plain(own: Any) -> int | Rule:
        if isinstance(own, int):
            return own
        symbol, is_optional = str(own.origin.name), own.options.expand1 and not own.alias
        return symbol, len(own.expansion), str(own.alias or symbol), is_optional

    table = built.parse_interactive("").parser_state.parse_conf
    states = {
        state: {sys.intern(str(symbol)): plain(own) for symbol, (_, own) in actions.items()}
        for state, actions in table.states.items()
    }
    return token, kinds, states, table.start_state, table.end_state
