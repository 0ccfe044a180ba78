"""Words as people read them: widths, lists, quoting and near misses."""

import re
from collections.abc import Iterable, Sequence
from unicodedata import category, east_asian_width, normalize

from exactbayes.base.keywords import RESERVED

# Controls, line separators, bidirectional overrides and lone surrogates act on a terminal.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_NUMERAL = re.compile(r"-?([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]+)?%?|-?[0-9]+/[1-9][0-9]*")
_GREEK = dict(zip(("alpha", "beta", "gamma", "theta", "lambda", "mu", "pi", "sigma"), "αβγθλμπσ"))
# A table for `str.translate`, from full-width characters and the minus sign to ASCII.
NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}
# The kana, the ideographs and their punctuation, for a class of a regular expression.
WIDE = "\u3001-\u9fff\uff01-\uff60"
_OPENING = "「『（【〔"
_CLOSING = "、。，．・：；？！）」』】〕ー々ぁぃぅぇぉっゃゅょァィゥェォッャュョ"
# A Japanese line may end at any character, but not after an opening or before a closing one.
WIDE_BREAK = (
    rf"(?<=[{WIDE}])(?<![{_OPENING}])(?![{_CLOSING}\s,.:;!?)])"
    rf"|(?<=[A-Za-z0-9])(?=[{WIDE}])(?![{_CLOSING}])"
)


def printable(text: str) -> str:
    """`text` with the characters that can alter what a terminal shows written as escapes."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, _escaped, text)


def _escaped(match: re.Match[str]) -> str:
    character = match[0]
    return " " if character == "\t" else f"\\u{ord(character):04x}"


def width(text: str) -> int:
    """The terminal columns that `text` takes."""
    if text.isascii():
        return len(text)
    columns = 0
    for character in normalize("NFC", text):
        # Combining marks and format characters take no room.
        if category(character) not in ("Mn", "Me", "Cf"):
            columns += 2 if east_asian_width(character) in "WF" else 1
    return columns


def quoted(text: str) -> str:
    """`text` as a .nb string."""
    import json

    return printable(json.dumps(text, ensure_ascii=False))


def unquoted(string: str) -> str:
    """The text that a .nb string spells. A faulty escape raises `ValueError`."""
    if "\\" not in string:
        return string[1:-1]
    import json

    text: str = json.loads(string, strict=False)
    return text


def name_text(name: str) -> str:
    """A name as one would type it."""
    base, indices = family_of(name)
    words = [base, *(index for index in indices if not re.fullmatch("0|-?[1-9][0-9]*", index))]
    plain = all(word.isidentifier() and word not in RESERVED for word in words)
    return name if plain and half_width(name) == name else quoted(name)


def member_name(family: str, indices: Iterable[object]) -> str:
    """The name of one member of a family of variables, such as `X[1, 2]`."""
    return f"{family}[{', '.join(map(str, indices))}]"


def family_of(name: str) -> tuple[str, list[str]]:
    """The family and the indices of a name such as `X[1, 2]`. Any other name has no indices."""
    base, bracket, rest = name.partition("[")
    return (base, rest[:-1].split(", ")) if bracket and rest.endswith("]") else (name, [])


def state_text(state: str) -> str:
    """A state as one would type it."""
    if len(state) < 100 and _NUMERAL.fullmatch(state):
        return state
    return quoted(state) if "[" in state else name_text(state)


def listed(words: Iterable[object], last: str = "and", most: int = 12) -> str:
    """`a, b and c`, cut short after `most` words."""
    items = list(map(str, words))
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1:,} more"]
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as `1 row` or `2 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def nearest(word: str, known: Sequence[str], likeness: float = 0.6) -> str | None:
    """The known word that `word` most likely misspells."""
    from difflib import get_close_matches

    folded = {other.casefold(): other for other in known}
    matches = get_close_matches(word.casefold()[:200], list(folded), 1, likeness)
    return folded[matches[0]] if matches else None


def suggestion(word: str, known: Sequence[str], kind: str) -> str:
    """A hint for an unknown `word`: the nearest of the `known` ones, or else all of them."""
    spell = name_text if kind in ("variables", "names") else state_text
    if near := nearest(word, known):
        return f"did you mean {spell(near)}?"
    return f"the {kind} are {listed(map(spell, known))}" if known else f"there are no {kind}"


def greek(name: str) -> str:
    """The letter that a name such as `theta` spells, or else the name."""
    return _GREEK.get(name, name)


def half_width(text: str) -> str:
    """`text` with full-width characters as ASCII, which is how a model reads them."""
    return text if text.isascii() else text.translate(NARROW)


def wrapped(text: str, columns: int) -> list[str]:
    """`text` in lines of that width, which break at spaces and between Japanese characters."""
    text = re.sub(r"[\t-\r]", " ", text)
    breaks = "(?<= )(?! )" if text.isascii() else f"(?<= )(?! )|{WIDE_BREAK}"
    lines = [""]
    for piece in re.split(breaks, text):
        if lines[-1].strip() and width(lines[-1] + piece.rstrip(" ")) > columns:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip(" ") for line in lines if line.strip(" ")]
