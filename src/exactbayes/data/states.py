"""From the cells of a column to a variable's states."""

import re
from collections.abc import Collection, Iterable, Sequence

from exactbayes import limits
from exactbayes.data.labels import as_meant, cell_number, label, plain
from exactbayes.data.table import DataTable
from exactbayes.errors import DataError
from exactbayes.network.variable import Variable
from exactbayes.numbers import label_value
from exactbayes.text import name_text, narrow, quoted, state_text, suggestion

_VERSION = re.compile(r"[0-9]+(\.[1-4]?[0-9])?")
_LATE = re.compile(r"\.[1-4]0$")
# The regions beside which NA is North America.
_REGIONS = ("emea", "apac", "latam", "europe", "asia")


def states_of(table: DataTable, column: str, cells: Collection[str]) -> list[str]:
    """The states that a column shows: numbers by value, then text."""
    markers = {cell for cell in cells if table.is_missing(cell, column)}
    found: dict[str, str] = {}
    for cell in sorted(set(cells) - markers, key=lambda c: (len(c), c)):
        # A state is narrowed only where a query could name it without quotes.
        text = narrow(cell)
        state = text if state_text(text) == text else as_meant(cell)
        key = label(cell) if cell_number(cell) is not None else label(cell).casefold()
        if label(other := found.setdefault(key, state)) != label(cell):
            raise table.fault(
                column,
                cell,
                f"{name_text(column)} has the values {quoted(other)} and {quoted(cell)}, "
                "which differ only in case",
                f"declare the states: `in {{{state_text(cell)}, ...}}` makes them one, and "
                f"`in {{{state_text(other)}, {state_text(cell)}, ...}}` keeps them apart",
            )
    limits.require(len(found), limits.STATES, f"{name_text(column)} has {{}} values", table.span)
    states = sorted(found.values(), key=lambda s: ((n := cell_number(s)) is None, n or 0, s))
    if table.missing is None and column not in table.declared:
        for marker in sorted(markers):
            if _is_like(marker, states):
                raise marker_or_label(table, column, marker)
    # In a column that is ticked or left empty, the blank is the other answer.
    return ["", *states] if len(states) == 1 and "" in markers else states


def refuse_padding(table: DataTable, column: str, states: Sequence[str]) -> None:
    """1.10 beside 1.1 is a later version, but 0.50 beside 0.5 may be the same dose."""
    known, shown = set(states), name_text(column)
    for state in states:
        short = state.rstrip("0")
        if short != state and short in known and places(short) and not _LATE.search(state):
            raise table.fault(
                column,
                state,
                f"in {shown}, {short} and {state} may be one number or two labels",
                "spell them alike, or "
                + table.advice(
                    f"`--categorical {shown}` to keep both",
                    f"`in {{{short}, ...}}` to make them one, or `in {{{short}, {state}, ...}}`",
                ),
            )


def late_versions(numbers: Collection[str]) -> list[str]:
    """Those such as 1.10, if every one of the numbers could be a version."""
    return list(filter(_LATE.search, numbers)) if all(map(_VERSION.fullmatch, numbers)) else []


def _is_like(marker: str, labels: Sequence[str]) -> bool:
    """NA beside EU or EMEA, or Na beside Cl. Beside YES and NO it is what R writes."""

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
    return table.fault(
        column,
        marker,
        f"{quoted(marker)} in {name_text(column)} may be a label, or may mark a missing cell",
        table.advice(
            f'`--missing ""` if it is a label, or `--missing {marker}` if it is not',
            f'`missing ""` or `missing {quoted(marker)}` after `data`',
        ),
    )


class StateFinder:
    """Finds the state of a variable that a cell in its column means."""

    def __init__(self, variable: Variable, table: DataTable, column: str) -> None:
        self.variable, self._table, self._column = variable, table, column
        self._by_label: dict[str, int | None] = {}
        self._by_folded: dict[str, int | None] = {}
        for state, index in variable.places.items():
            text = label(state)
            for known, key in ((self._by_label, text), (self._by_folded, text.casefold())):
                known[key] = None if key in known else index
        # A file's thousands marks are dropped as it is read, but a state may be spelt with them.
        for state, index in variable.places.items():
            self._by_label.setdefault(plain(state, "."), index)
        # States that include both 1.1 and 1.10 are no quantity, so 1.20 is not their 1.2.
        values = [value for value in variable.values if value is not None]
        self._is_quantity = len(set(values)) == len(values)

    def find(self, cell: str) -> int | None:
        text = label(cell)
        if (index := self.variable.places.get(cell, self._by_label.get(text))) is not None:
            return index
        # A declared `Na` must not swallow the NA that marks a missing cell.
        if self._table.is_missing(cell, self._column):
            return self.variable.size - 1 if self.variable.states[-1:] == ("",) else None
        if label_value(text) is None:
            return self._by_folded.get(text.casefold())
        return self.variable.find(text) if self._is_quantity else None

    def is_respelt(self, cell: str) -> bool:
        """Whether only its value tells the cell's state, as with 0.50 for 0.5."""
        return label(cell) not in self._by_label and self.find(cell) is not None

    def state(self, cell: str) -> int | None:
        """Like `find`, but only a missing cell may have no state."""
        index, variable = self.find(cell), self.variable
        if index is None and not self._table.is_missing(cell):
            if variable.cuts:
                fault = f"{quoted(cell)} is no number, and {variable} has bins"
                hint = "mend the cell"
            else:
                fault = f"{variable} has no state {state_text(cell)}"
                hint = suggestion(cell, variable.states, f"states of {variable}")
            raise self._table.fault(self._column, cell, fault, hint)
        return index


def places(number: str) -> int:
    return len(match[1]) if (match := re.search(r"\.([0-9]+)$", number)) else 0


def require_numbers(table: DataTable, column: str, cells: Iterable[str]) -> None:
    for cell in cells:
        if not table.is_missing(cell) and cell_number(cell) is None:
            message = f"{quoted(cell)} is not a number, which {name_text(column)} must be"
            raise table.fault(column, cell, message, "mend the cell, or name it in `--missing`")
