"""Weka's ARFF, dense or sparse."""

import re
from collections.abc import Iterator

from exactbayes.base.errors import DataError, excerpt
from exactbayes.data.delimited import TextFile
from exactbayes.data.records import Record, Records
from exactbayes.data.table import clean

_VALUE = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,{}%]+"""
_TOKEN = re.compile(rf"{_VALUE}|[,{{}}]|%.*")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def read_arff(file: TextFile) -> tuple[Records, dict[str, list[str]]]:
    """The rows, with the attributes' names as the first, and each nominal attribute's values."""
    names: list[str] = []
    declared: dict[str, list[str]] = {}
    for start, text, tokens in _lines(file):
        match [tokens[0].lower(), *tokens[1:]]:
            case ["@attribute", name, kind, *rest] if kind.lower() != "relational":
                names.append(clean(_unquoted(name)))
                if kind == "{":
                    declared[names[-1]] = [clean(_unquoted(t)) for t in rest if t not in (",", "}")]
            case ["@data"] if names:
                break
            case ["@relation", *_]:
                pass
            case _:
                hint = "a header has @relation, plain @attribute lines, and @data"
                place = excerpt(file.name, start, text)
                raise DataError("this is not ARFF that can be read", place, hint)
    else:
        raise DataError(f"{file.name} has no @data line", help="the file may be cut short")
    zeros = {str(index): (declared.get(name) or ["0"])[0] for index, name in enumerate(names)}

    def read() -> Iterator[Record]:
        yield start, names
        for line, text, tokens in _lines(file):
            if line <= start:
                continue
            cells = _cells(tokens, zeros)
            if cells is None:
                hint = "write values, or {index value, ...}; a row's weight must be a column"
                raise DataError("this row cannot be read", excerpt(file.name, line, text), hint)
            yield line, cells

    return Records(file.name, read, is_bare=True), declared


def _lines(file: TextFile) -> Iterator[tuple[int, str, list[str]]]:
    for number, line in enumerate(file.lines(), 1):
        if tokens := [token for token in _TOKEN.findall(line) if not token.startswith("%")]:
            yield number, line.rstrip(), tokens


def _cells(tokens: list[str], zeros: dict[str, str]) -> list[str] | None:
    """The cells of a dense or sparse row, or None if it is malformed."""
    values = ["" if token == "?" else _unquoted(token) for token in tokens if token != ","]
    if "{" not in tokens:
        return values
    # A sparse row leaves out 0, which for a nominal attribute is its first value.
    cells = zeros | dict(zip(values[1:-1:2], values[2:-1:2]))
    is_braced = tokens[0] == "{" and tokens[-1] == "}" and tokens.count("}") == 1
    is_paired = len(values) % 2 == 0 and len(cells) == len(zeros)
    return list(cells.values()) if is_braced and is_paired else None


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
