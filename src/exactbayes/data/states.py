"""From the cells of a column to a variable's states."""

import re
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction

from exactbayes.base import limits
from exactbayes.base.errors import DataError
from exactbayes.base.text import half_width, name_text, quoted, state_text
from exactbayes.data.labels import as_meant, cell_number, label
from exactbayes.data.table import DataTable

# Numbers with no more different values than this are each a state.
FEW_VALUES = 10
_VERSION = re.compile(r"[0-9]+(\.[1-4]?[0-9])?")
_LATE = re.compile(r"\.[1-4]0$")
# The regions beside which NA is North America.
_REGIONS = ("emea", "apac", "latam", "europe", "asia")


def states_of(table: DataTable, column: str, cells: Collection[str]) -> list[str]:
    """The states that a column shows: numbers by value, then text."""
    markers = {cell for cell in cells if table.is_missing(cell, column)}
    state_of: dict[str, str] = {}
    for cell in sorted(set(cells) - markers, key=lambda c: (len(c), c)):
        # A state is narrowed only where a query could name it without quotes.
        text = half_width(cell)
        state = text if state_text(text) == text else as_meant(cell)
        state_of.setdefault(label(cell), state)
    if len(set(map(str.casefold, state_of))) < len(state_of):
        from exactbayes.data.letter_case import one_spelling_each

        spelling = one_spelling_each(table, column, state_of.values())
        state_of = {key: state for key, state in state_of.items() if spelling[state] == state}
    limits.require(len(state_of), limits.STATES, f"{name_text(column)} has {{}} values", table.span)
    states = sorted(state_of.values(), key=_numbers_first)
    if table.missing is None and column not in table.declared:
        for marker in sorted(markers):
            if _is_like(marker, states):
                raise marker_or_label(table, column, marker)
    # In a column that is ticked or left empty, the blank is the other answer.
    return ["", *states] if len(states) == 1 and "" in markers else states


def _numbers_first(state: str) -> tuple[bool, Fraction | int, str]:
    number = cell_number(state)
    return number is None, number or 0, state


def refuse_padding(table: DataTable, column: str, states: Sequence[str]) -> None:
    """Refuses two states that differ only in trailing zeros, unless one looks like a version.

    1.10 beside 1.1 is a later version, but 0.50 beside 0.5 may be the same dose.
    """
    known, heading = set(states), name_text(column)
    for state in states:
        short = state.rstrip("0")
        if short != state and short in known and places(short) and not _LATE.search(state):
            raise table.fault(
                column,
                state,
                f"in {heading}, {short} and {state} may be one number or two labels",
                "spell them alike, or "
                + table.advice(
                    f"`--categorical {heading}` to keep both",
                    f"`in {{{short}, ...}}` to make them one, or `in {{{short}, {state}, ...}}`",
                ),
            )


def late_versions(numbers: Collection[str]) -> list[str]:
    """The numbers such as 1.10, if every one of the numbers could be a version."""
    return list(filter(_LATE.search, numbers)) if all(map(_VERSION.fullmatch, numbers)) else []


def _is_like(marker: str, labels: Sequence[str]) -> bool:
    """Whether a marker of a missing cell looks like one more of these labels.

    NA does beside EU or EMEA, and Na beside Cl. Beside YES and NO it is what R writes.
    """

    def shape(text: str) -> str:
        return re.sub("[a-z]", "a", re.sub("[A-Z]", "A", text))

    if not marker.isalpha() or marker in ("nan", "NaN"):
        return False
    return any(
        (shape(other) == shape(marker) and other.lower() not in ("no", "ok", "yes"))
        or (marker == "NA" and other.lower() in _REGIONS)
        or (marker.istitle() and other.istitle())
        for other in labels
    )


def marker_or_label(table: DataTable, column: str, marker: str) -> DataError:
    """The error for a cell such as NA that may be a label or may be missing."""
    return table.fault(
        column,
        marker,
        f"{quoted(marker)} in {name_text(column)} may be a label, or may mark a missing cell",
        table.advice(
            f'`--missing ""` if it is a label, or `--missing {marker}` if it is not',
            f'`missing ""` or `missing {quoted(marker)}` after `data`',
        ),
    )


def places(number: str) -> int:
    """How many decimal places a number is written with."""
    match = re.search(r"\.([0-9]+)$", number)
    return len(match[1]) if match else 0


def nearest_number(numbers: Sequence[Fraction | None], value: Fraction) -> int | None:
    """The position of the number that is nearest to a value, or of two the greater."""
    gaps = ((abs(n - value), -n, place) for place, n in enumerate(numbers) if n is not None)
    return min(gaps, default=(None,))[-1]


def stray_cell(table: DataTable, column: str, cell: str, noun: str = "number") -> DataError:
    """The error for a cell that is not what the rest of its column is."""
    name = name_text(column)
    return table.fault(
        column,
        cell,
        f"{name} holds {noun.split()[0]}s, but {quoted(cell)} is not one",
        f"mend the cell, or give `--missing {quoted(cell)}`, `--categorical {name}` or"
        f" `--ignore {name}`",
    )


def require_numbers(table: DataTable, column: str, cells: Iterable[str]) -> None:
    for cell in cells:
        if not table.is_missing(cell) and cell_number(cell) is None:
            message = f"{quoted(cell)} is not a number, which {name_text(column)} must be"
            raise table.fault(column, cell, message, "mend the cell, or name it in `--missing`")
