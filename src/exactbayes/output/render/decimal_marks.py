"""The language's decimal mark. Where it is a comma, a semicolon parts the numbers of a list."""

import re
from collections.abc import Iterator
from itertools import pairwise, starmap

from exactbayes.base.languages import decimal_mark, decimal_text
from exactbayes.model.derivation import Prose, Remark
from exactbayes.numbers.terms import (
    Atom,
    Identifier,
    Notation,
    Stacked,
    State,
    Term,
    atoms,
    is_caption,
)

NUMERAL = re.compile(r"-?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?%?(?:/[0-9.,]+)?")


def list_separator() -> str:
    """What parts the items of a list that holds numbers."""
    return ";" if decimal_mark() == "," else ","


def marked_atoms(term: Notation) -> list[Atom]:
    """The atoms of some notation, with the language's mark and its separator of lists."""
    if not has_marks(term):
        return list(atoms(term))

    places = list(_with_index_flags(term))
    has_numbers = _holds_numbers(term)

    def marked(atom: Atom, is_index: bool) -> Atom:
        if isinstance(atom, str) and atom.strip() == ",":
            return atom.replace(",", ";") if has_numbers or is_index else atom
        if isinstance(atom, str):
            return decimal_text(atom)
        return decimal_text(atom.text) if isinstance(atom, State) and _is_number(atom) else atom

    return list(starmap(marked, places))


def _with_index_flags(term: Notation) -> Iterator[tuple[Atom, bool]]:
    """Each atom, and whether it is within the index of a name."""
    depth = 0
    for last, atom in pairwise(["", *atoms(term)]):
        depth += atom == "[" and (depth > 0 or isinstance(last, Identifier))
        yield atom, depth > 0
        depth -= atom == "]" and depth > 0


def _holds_numbers(term: Notation) -> bool:
    """Whether some notation has a number. An index is only a part of a name."""
    return any(
        _holds_numbers(atom.flat) if isinstance(atom, Stacked) else _is_number(atom)
        for atom, is_index in _with_index_flags(term)
        if not is_index
    )


def has_marks(term: Notation) -> bool:
    """Whether the language changes how some notation is punctuated."""
    return decimal_mark() != "." and not is_caption(term) and any(map(_is_number, atoms(term)))


def _is_number(atom: Atom) -> bool:
    if isinstance(atom, Stacked):
        return any(map(_is_number, atoms(atom.flat)))
    if isinstance(atom, State):
        return "," not in atom.text and bool(NUMERAL.fullmatch(atom.text))
    return isinstance(atom, str) and bool(NUMERAL.fullmatch(atom.strip()))


def parts_of(remark: Remark) -> Iterator[Term | Prose]:
    """A remark's parts, with the language's separator in each series of numbers."""
    parts = remark.parts
    for place, part in enumerate(parts):
        is_joint = isinstance(part, str) and part == ", " and 0 < place < len(parts) - 1
        if is_joint and _is_numeric(parts[place - 1]) and _is_numeric(parts[place + 1]):
            yield f"{list_separator()} "
        else:
            yield part


def _is_numeric(part: Term | Prose) -> bool:
    if isinstance(part, Notation):
        return has_marks(part) and _holds_numbers(part)
    return not isinstance(part, str | Prose | Identifier)
