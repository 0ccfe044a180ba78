"""Matches the cells of a column of data to a variable's states."""

from fractions import Fraction

from exactbayes.base.text import quoted, state_text, suggestion
from exactbayes.data.labels import label, plain
from exactbayes.data.states import nearest_number
from exactbayes.data.table import DataTable
from exactbayes.model.network.variable import Variable
from exactbayes.numbers.arithmetic import label_value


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
        if table.keeps_case and table.keeps_case.get(table.find(column) or ""):
            self._by_folded.clear()
        # A file's thousands marks are dropped as it is read, but a state may be spelt with them.
        for state, index in variable.places.items():
            self._by_label.setdefault(plain(state, "."), index)
        # States that include both 1.1 and 1.10 are no quantity, so 1.20 is not their 1.2.
        values = [value for value in variable.values if value is not None]
        self._is_quantity = len(set(values)) == len(values)

    def find(self, cell: str) -> int | None:
        """The position of the state that a cell means, or None if there is none."""
        text = label(cell)
        if (index := self.variable.places.get(cell, self._by_label.get(text))) is not None:
            return index
        # A declared `Na` must not swallow the NA that marks a missing cell.
        if self._table.is_missing(cell, self._column):
            has_blank_state = self.variable.states[-1:] == ("",)
            return self.variable.size - 1 if has_blank_state else None
        if (value := self.variable.value_of(text)) is None:
            return self._by_folded.get(text.casefold())
        index = self.variable.find(text) if self._is_quantity else None
        if index is None and self._column in self._table.nearest:
            return nearest_number(self.variable.values, Fraction(value))
        return index

    def is_near(self, cell: str) -> bool:
        """Whether the cell is a number that is taken for the nearest state, which it is not."""
        index, value = self.find(cell), label_value(label(cell))
        if self.variable.cuts or index is None or self._table.is_missing(cell):
            return False
        return value not in (None, self.variable.values[index])

    def is_respelt(self, cell: str) -> bool:
        """Whether only its value tells the cell's state, as with 0.50 for 0.5."""
        is_found = self.find(cell) is not None and not self.is_near(cell)
        return is_found and label(cell) not in self._by_label

    def state(self, cell: str) -> int | None:
        """Like `find`, but only a missing cell may have no state."""
        index, variable = self.find(cell), self.variable
        if index is None and not self._table.is_missing(cell):
            if variable.cuts:
                fault = (
                    f"{quoted(cell)} is no {variable.scale or 'number'}, and {variable} has bins"
                )
                hint = "mend the cell"
            else:
                fault = f"{variable} has no state {state_text(cell)}"
                hint = suggestion(cell, variable.states, f"states of {variable}")
            raise self._table.fault(self._column, cell, fault, hint)
        return index
