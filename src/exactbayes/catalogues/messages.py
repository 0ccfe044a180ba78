"""Finds the templates in the source that are to be translated.

This follows imports, since a printer has methods called `words` and `say` that translate nothing.
"""

import ast
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from exactbayes.base.languages import CATALOGUES

_PACKAGE = CATALOGUES.parent
_MODULES = ("exactbayes.base.languages", "exactbayes.model.derivation")
# What the first arguments of each function are, by the names that a catalogue has for them.
_KEYS = {
    **dict.fromkeys(["translated", "sentence", "words", "say"], ("msgid",)),
    **dict.fromkeys(["translated_plural", "plural", "plural_words"], ("msgid", "msgid_plural")),
    **dict.fromkeys(["translated_as", "words_as"], ("msgctxt", "msgid")),
}
_TAG = "Translators:"


class TemplateUse(NamedTuple):
    """A call that translates. `key` is None if its template is no literal, and so cannot be."""

    key: dict[str, str] | None
    path: str
    line: int
    comment: str


def uses(package: Path = _PACKAGE) -> Iterator[TemplateUse]:
    """Every call that translates, by file and then by line."""
    for path in sorted(file.relative_to(package).as_posix() for file in package.rglob("*.py")):
        source = (package / path).read_text(encoding="utf-8")
        for call, function in sorted(_calls(ast.parse(source), path), key=_place):
            fields, key = _KEYS[function], {}
            for field, argument in zip(fields, call.args):
                if isinstance(argument, ast.Constant) and isinstance(argument.value, str):
                    key[field] = argument.value
            comment = _comment(source.split("\n")[: call.lineno - 1])
            yield TemplateUse(key if len(key) == len(fields) else None, path, call.lineno, comment)


def _place(found: tuple[ast.Call, str]) -> tuple[int, int]:
    return found[0].lineno, found[0].col_offset


def _calls(tree: ast.Module, path: str) -> Iterator[tuple[ast.Call, str]]:
    """Each call that translates, with the name of its function."""
    imported = {
        alias.asname or alias.name: alias.name
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module in _MODULES
        for alias in node.names
    }
    passing_on: set[ast.AST] = set()
    if f"exactbayes.{path.removesuffix('.py').replace('/', '.')}" in _MODULES:
        imported = dict(zip(_KEYS, _KEYS))
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef) and node.name in _KEYS:
                passing_on.update(ast.walk(node))
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and node not in passing_on:
            match node.func:
                case ast.Name(name) if imported.get(name) in _KEYS:
                    yield node, imported[name]
                case ast.Attribute(ast.Name("derivation" | "languages"), name) if name in _KEYS:
                    yield node, name
                case ast.Attribute(_, "say") if not path.startswith("apps/cli/"):
                    yield node, "say"


def _comment(lines: Sequence[str]) -> str:
    """The comment for translators with which some lines end, if they do."""
    block = takewhile(lambda line: line.startswith("#"), map(str.strip, reversed(lines)))
    text = " ".join(line.removeprefix("#").strip() for line in reversed(list(block)))
    return text.partition(_TAG)[2].strip()
