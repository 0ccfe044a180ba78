"""A table's rows as a model's variables see them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from exactbayes.classifier.classifier import Rows
from exactbayes.data.cases import CaseTable
from exactbayes.data.states import StateFinder
from exactbayes.data.table import Binned, Column, is_missing
from exactbayes.errors import Note
from exactbayes.network.families import UNSPACED_NOTE, is_unspaced
from exactbayes.network.network import Network
from exactbayes.network.variable import Variable
from exactbayes.numbers import decimal_value
from exactbayes.text import counted, listed, quoted


class Reader:
    """`observed` are the variables that have a column. With `labelled`, the class comes last."""

    def __init__(self, network: Network, table: CaseTable, labelled: bool) -> None:
        self.table = table
        target = network.target
        assert target
        others = [variable for variable in network.conditionals if variable is not target]
        self._columns = {v: column for v in others if (column := table.find(v.name))}
        self.observed = list(self._columns)
        self._absent = [v for v in others if v.role == "feature" and v not in self._columns]
        if others and not self.observed:
            table.column(next(iter(self._absent or others)).name)
        if labelled:
            self._columns[target] = table.column(target.name)
        self._coded: dict[Variable, Column] = {
            v: Binned(column, v.cuts) if v.cuts else column
            for v, column in self._columns.items()
            if not v.family
        }
        # This pass also finds any fault in the file, before a single row is written.
        count, *tallies = table.tally([(), *((column,) for column in self._coded.values())])
        self.rows = int(count[()])
        self._finders = {variable: StateFinder(variable) for variable in self._coded}
        self._unseen = {
            v: Counter(
                {
                    c: int(n)
                    for (c,), n in tally.items()
                    if not is_missing(c) and self._finders[v].find(c) is None
                }
            )
            for v, tally in zip(self._coded, tallies)
        }
        self._unspaced: set[Variable] = set()
        if labelled:
            table.require_headings(self._columns[target], self._unseen[target])

    def batches(self, separator: str | None = None) -> Iterator[tuple[Rows, Sequence[str]]]:
        """The rows, and with a `separator` their own cells as lines of CSV."""
        coded = [(column, self._finders[v].code) for v, column in self._coded.items()]
        others = [variable for variable in self._columns if variable.family]
        for codes, raw, lines in self.table.batches(
            coded, [self._columns[v] for v in others], separator
        ):
            yield Rows(codes, [self._usable(v, cells) for v, cells in zip(others, raw)]), lines

    def _usable(self, variable: Variable, cells: Sequence[str]) -> list[str]:
        usable = ["" if is_missing(cell) else cell for cell in cells]
        if variable.is_text:
            if any(not cell.isascii() and is_unspaced(cell) for cell in usable):
                self._unspaced.add(variable)
            return usable
        is_stray = cache(lambda cell: cell and decimal_value(cell) is None)
        self._unseen.setdefault(variable, Counter()).update(filter(is_stray, usable))
        return ["" if is_stray(cell) else cell for cell in usable]

    def notes(self) -> list[Note]:
        notes = list(self.table.notes)
        if self._absent:
            absent = listed(map(str, self._absent))
            notes.append(
                Note(f"{self.table.name} has no column for {absent}: missing in every row")
            )
        for variable, unseen in self._unseen.items():
            if unseen:
                values = listed(map(quoted, sorted(unseen)), most=5)
                cells = f"{counted(unseen.total(), 'cell')} of {variable}"
                notes.append(
                    Note(
                        f"{cells} with a value that the model has never seen, treated as missing:"
                        f" {values}"
                    )
                )
        return notes + [
            Note(f"in {v}, {UNSPACED_NOTE}") for v in self._columns if v in self._unspaced
        ]
