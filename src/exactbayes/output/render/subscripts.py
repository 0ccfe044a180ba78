"""Indices in running text, where `D[3]` is set with a subscript."""

import re
from collections.abc import Callable

# What is in quotes is the user's own text, and what is in backticks is to be typed. The
# brackets after `uniform` hold an interval.
_INDEX = re.compile(
    r'"(?:[^"\\]|\\.)*+"|`[^`]*+`|(?<=\w)(?<!\buniform)\[([^\[\]"`]++)\]'
    # Kana may follow an index, but no letter of a longer name may.
    r"(?![^\W\u3041-\u30ff]|\.\w)"
)


def subscripted(text: str, escape: Callable[[str], str], opening: str, closing: str) -> str:
    """Escaped text, with each index between `opening` and `closing` instead of brackets."""
    parts, position = [], 0
    for index in (match for match in _INDEX.finditer(text) if match[1]):
        parts += [escape(text[position : index.start()]), opening, escape(index[1]), closing]
        position = index.end()
    return "".join([*parts, escape(text[position:])])
