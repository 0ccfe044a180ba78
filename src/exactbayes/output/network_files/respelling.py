"""Names that a format cannot hold. A plain one is written, and a comment keeps the original."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import TypeAlias
from unicodedata import normalize
from urllib.parse import quote, unquote

from exactbayes.model.network.variable import Variable

# Whether a format can hold a name.
Fits: TypeAlias = Callable[[str], object]

# The plain name of a variable, then perhaps of its state, then the original in URL encoding.
_COMMENT = re.compile(r"exactbayes-name ([\w.%~-]+)(?: (\w+))? = ([\w.%~]*)", re.ASCII)
_SIGNS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "+": "plus"}


def bare_word(keywords: str) -> Fits:
    """A test for the names that BIF and NET can hold. `keywords` is a pattern."""
    return re.compile(rf"(?!(?:{keywords})$)[A-Za-z_]\w*", re.ASCII).fullmatch


def original_names(text: str) -> dict[tuple[str, str], str]:
    """The original names that a file's comments record.

    A key is the plain name of a variable, with that of its state or else an empty string.
    """
    return {
        (unquote(name), state): unquote(original)
        for name, state, original in _COMMENT.findall(text)
    }


def comments(original: Variable, plain: Variable) -> Iterator[str]:
    """The comments that record each name of a variable or its states that was changed."""
    if plain.name != original.name:
        yield f"exactbayes-name {plain.name} = {_encoded(original.name)}"
    for state, original_state in zip(plain.states, original.states):
        if state != original_state:
            yield f"exactbayes-name {_encoded(plain.name)} {state} = {_encoded(original_state)}"


def _encoded(name: str) -> str:
    return quote(name, safe="").replace("-", "%2D")  # An XML comment cannot hold two hyphens.


def plain_names(names: Sequence[str], fits: Fits, prefix: str) -> Iterator[str]:
    """The names, with each that does not fit replaced by a distinct one that does."""
    taken = set(filter(fits, names))
    for name in names:
        if fits(name):
            yield name
            continue
        unaccented = re.sub("[\u0300-\u036f]", "", normalize("NFKD", name))
        spelt = re.sub(r"[<>]=?|\+", lambda sign: f"_{_SIGNS[sign[0]]}_", unaccented)
        letters = re.sub("[^A-Za-z0-9]+", "_", spelt).strip("_")
        stem = letters if fits(letters) else f"{prefix}_{letters}".rstrip("_")
        spellings = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        plain = next(spelling for spelling in spellings if spelling not in taken)
        taken.add(plain)
        yield plain
