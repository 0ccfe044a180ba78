"""A table's rows as a model's variables see them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactbayes.base.errors import DataError, Note
from exactbayes.base.text import counted, half_width, listed, name_text, quoted
from exactbayes.data.cases import CaseTable
from exactbayes.data.labels import cell_number, is_plain_number, label
from exactbayes.data.options import Wanted
from exactbayes.data.states import late_versions, places
from exactbayes.learning.classifier import require_class
from exactbayes.learning.column_values import are_codes
from exactbayes.learning.magnitudes import check_magnitudes
from exactbayes.learning.percentages import check_units
from exactbayes.model.column_values import as_read_by, takes_values
from exactbayes.model.features import KINDS
from exactbayes.model.features.words import UNSPACED_NOTE, is_unspaced
from exactbayes.model.network.network import Network
from exactbayes.model.network.variable import Variable
from exactbayes.model.state_finder import StateFinder
from exactbayes.numbers.arithmetic import label_value

# The codes of cells that have no state.
ABSENT, _UNREADABLE, _UNLABELLED, _UNSEEN = -1, -2, -3, -4
_SERIAL_HINT = (
    "; a spreadsheet saves a date or a time as a number unless its cell has such a format, "
    "so format the column and save it again"
)


class CodedCases(NamedTuple):
    """Some rows, each with its `codes`, its `raw` cells, and its weight."""

    codes: NDArray[np.int32]
    raw: NDArray[np.object_]
    weights: NDArray[Any]

    def weighing(self, weights: NDArray[Any]) -> "CodedCases":
        """These cases with other weights, and without the rows that then have none."""
        kept = np.flatnonzero(weights)
        return CodedCases(self.codes[kept], self.raw[kept], weights[kept])


class CaseBatch(NamedTuple):
    """A batch of a table's rows, as cases and as `lines` of CSV.

    `unread` marks the rows with a number that cannot be read, and `unseen` the cells with a label
    that the model has never seen.
    """

    cases: CodedCases
    unread: NDArray[np.bool_]
    lines: Sequence[str]
    unseen: NDArray[np.bool_]


def wanted_by(network: Network, labelled: bool) -> Wanted:
    """The columns that a model looks for in a table."""
    target = network.target
    features = tuple(variable.name for variable in network.conditionals if variable is not target)
    decimal = min(network.data_options.get("decimal", ()), default=None)
    numeric = tuple(v.name for v in network.conditionals if v is not target and takes_values(v))
    return Wanted(target.name if target and labelled else "", features, decimal, numeric)


class CaseReader:
    """Matches a table's columns to a model's variables, and codes its cells as their states.

    `observed` are the variables that have a column. With `labelled`, the class comes last.
    """

    def __init__(self, network: Network, table: CaseTable, labelled: bool) -> None:
        self.table, self.target, self.unlabelled = table, require_class(network), 0
        if table.missing is None:
            table.missing = network.data_options.get("missing")
        table.inherit_case(network.data_options)
        self.markers, self.keeps_case = table.missing, table.keeps_case
        others = [variable for variable in network.conditionals if variable is not self.target]
        self._columns = {v: column for v in others if (column := table.find(v.name))}
        self.observed = list(self._columns)
        self.hidden = {v for v, column in self._columns.items() if column in table.hidden}
        self.absent = [v for v in others if v.role == "feature" and v not in self._columns]
        if others and not self.observed:
            # No variable has a column, so this raises the error for a missing one.
            table.column(next(iter(self.absent or others)).name)
        used = {*self._columns.values(), table.find(self.target.name)}
        self.unused = [column for column in table.columns if column not in used]
        self._refuse_misspelt([v for v in others if v.role != "define" and v not in self._columns])
        if labelled:
            self._columns[self.target] = table.column(self.target.name)
        self._strays = defaultdict[tuple[Variable, int], Counter[str]](Counter)
        self._unspaced: set[Variable] = set()
        self.table = table = as_read_by(table, self._columns, network.data_options)
        self._near: dict[Variable, Counter[str]] = {}
        coded = {v: table.binned(c, v.cuts) for v, c in self._columns.items() if not v.kind}
        table.tally([(column,) for column in coded.values()])
        valued = (v for v in self.observed if takes_values(v) and not v.scale)
        numeric = {self._columns[v]: network.conditionals[v] for v in valued}
        self._unit_notes = [
            *check_units(table, numeric, network.data_options),
            *check_magnitudes(table, numeric),
            *(
                Note(f"{name_text(column)} has time zones, so the model's times are taken as UTC")
                for column, notation in table.notations.items()
                if notation.has_zones
            ),
        ]
        self._coded = [(c, self._coder(v, table.distinct(c))) for v, c in coded.items()]

    def _coder(self, variable: Variable, cells: Mapping[str, int]) -> Callable[[str], int]:
        """A function from a cell to its code. `cells` has the number of rows with each cell."""
        table, column = self.table, self._columns[variable]
        finder = StateFinder(variable, table, column)
        is_code = not variable.cuts and are_codes(variable.name, variable.states)
        is_numeric = takes_values(variable) and not is_code

        @cache
        def code(cell: str) -> int:
            if (state := finder.find(cell)) is not None:
                return state
            if variable is self.target:
                return _UNLABELLED if table.is_missing(cell) else ABSENT
            if table.is_missing(cell):
                return ABSENT
            return _UNREADABLE if is_numeric and variable.value_of(label(cell)) is None else _UNSEEN

        strays = {cell: stray_code for cell in cells if (stray_code := code(cell)) < 0}
        if variable is self.target:
            table.require_headings(column, strays)
        if not variable.cuts:
            self._require_one_reading(finder, cells)
        if column in table.nearest and (near := list(filter(finder.is_near, cells))):
            self._near[variable] = Counter({cell: cells[cell] for cell in near})
        for cell, stray_code in strays.items():
            if stray_code == _UNLABELLED:
                self.unlabelled += cells[cell]
            elif not table.is_missing(cell):
                self._strays[variable, stray_code][cell] = cells[cell]
        return code

    def _require_one_reading(self, finder: StateFinder, cells: Iterable[str]) -> None:
        """Refuse a cell that could be either a known state respelt or a new label.

        0.50 is the state 0.5 in a column of fixed places. But 1.10 may be a new version.
        """
        spelt = {label(cell): cell for cell in cells if not self.table.is_missing(cell)}
        numbers = {text: value for text in spelt if (value := label_value(text)) is not None}
        fewest = min(filter(None, map(places, numbers)), default=0)
        spellings, late = Counter(numbers.values()), late_versions(numbers)
        for text in filter(finder.is_respelt, numbers):
            variable, cell, index = finder.variable, spelt[text], finder.find(text) or 0
            state = variable.states[index]
            if "%" in state + text:  # No version is written so.
                continue
            is_longer = places(text) > max(fewest, places(state))
            if spellings[numbers[text]] > 1 or is_longer or text in late:
                raise self.table.fault(
                    self._columns[variable],
                    cell,
                    f"{quoted(cell)} may be {variable.fixed(index)}, or a label that the model "
                    "has never seen",
                    f"write it as {state} if they are the same, or give `--missing {cell}`",
                )

    def _refuse_misspelt(self, absent: Sequence[Variable]) -> None:
        def digits(name: str) -> str:
            return re.sub(r"\D", "", half_width(name)).lstrip("0")

        def letters(name: str) -> str:
            """The name without marks, or a unit in brackets."""
            return re.sub(r"(?<=.)[(\[].*|[\W_]", "", half_width(name).casefold()[:200])

        # Q17 is no misspelling of Q117.
        alike: dict[str, dict[str, str]] = {}
        for column in self.unused:
            alike.setdefault(digits(letters(column)), {})[letters(column)] = column
        for variable in absent:
            name = letters(variable.name)
            known = alike.get(digits(name), {})
            swapped = [other for other in known if len(other) > 1 and sorted(other) == sorted(name)]
            matches = get_close_matches(name, known, 1, 0.8) or swapped
            if matches:
                near = matches[0]
                raise DataError(
                    f"{self.table.name} has no column {variable}, but has {name_text(known[near])}",
                    help=f"rename it; if it is something else, add an empty column {variable}",
                )

    def batches(self, separator: str = "", weight: str = "") -> Iterator[CaseBatch]:
        """The rows, coded. Where the class is read, a row without one weighs nothing."""
        others = [variable for variable in self._columns if variable.kind]
        columns = [self._columns[v] for v in others] + ([weight] if weight else [])
        weigh = cache(partial(self.table.weight, weight))
        for codes, raw, lines in self.table.batches(self._coded, columns, separator):
            unread = (codes == _UNREADABLE).any(axis=1)
            usable = np.empty((len(codes), len(others)), object)
            for index, variable in enumerate(others):
                usable[:, index] = self._usable(variable, raw[index], unread)
            weights: NDArray[Any] = np.ones(len(codes), np.int64)
            if weight:
                weights = np.array(list(map(weigh, raw[-1])), object)
            weights[(codes == _UNLABELLED).any(axis=1)] = 0
            yield CaseBatch(
                CodedCases(np.maximum(codes, ABSENT), usable, weights),
                unread,
                lines,
                codes == _UNSEEN,
            )

    def _usable(self, variable: Variable, cells: Sequence[str], unread: Any) -> NDArray[Any]:
        """The cells, with "" for those that are missing or unreadable.

        A row with an unreadable cell is marked in `unread`.
        """
        usable = {cell: "" if self.table.is_missing(cell) else cell for cell in set(cells)}
        if KINDS[variable.kind].is_text:
            if any(not cell.isascii() and is_unspaced(cell) for cell in usable):
                self._unspaced.add(variable)
        elif strays := {cell for cell in usable.values() if cell and cell_number(cell) is None}:
            self._strays[variable, _UNREADABLE].update(cell for cell in cells if cell in strays)
            unread |= [cell in strays for cell in cells]
            usable |= dict.fromkeys(strays, "")
        return np.array(list(map(usable.__getitem__, cells)), object)

    def notes_on_table(self) -> list[Note]:
        """Notes on how the table was read, and on the columns that it lacks."""
        if not self.absent:
            return list(self.table.notes)
        absent = f"{self.table.name} has no column for {listed(self.absent)}"
        return [*self.table.notes, Note(f"{absent}: missing in every row")]

    def notes(self, unseen_share: float = 0) -> list[Note]:
        """Notes on absent columns and stray cells.

        A feature's unseen values are told of if they fill over `unseen_share` of the rows.
        """
        notes = self.notes_on_table()
        for (variable, code), strays in self._strays.items():
            values = listed(map(quoted, sorted(strays)), most=5)
            fate = "counted as wrong" if variable.role == "class" else "treated as missing"
            what = f"the model has never seen, {fate}"
            hint = ""
            if code == _UNREADABLE:
                what = f"is no {variable.scale or 'number'}"
                if variable.scale and any(map(is_plain_number, strays)):
                    hint = _SERIAL_HINT
            cells = f"{counted(strays.total(), 'cell')} of {variable}"
            is_usual = code == _UNSEEN and variable.role != "class"
            is_rare = unseen_share > 0 and strays.total() <= unseen_share * self.table.rows
            if not (is_usual and is_rare):
                notes.append(Note(f"{cells} with a value that {what}: {values}{hint}"))
        notes += self._unit_notes
        for variable, near in self._near.items():
            if near.total() > unseen_share * self.table.rows:
                cells = f"{counted(near.total(), 'cell')} of {variable}"
                what = "the model has never seen, taken as the nearest that it has"
                values = listed(sorted(near), most=5)
                notes.append(Note(f"{cells} with a number that {what}: {values}"))
        unspaced = (variable for variable in self._columns if variable in self._unspaced)
        return notes + [Note(f"in {variable}, {UNSPACED_NOTE}") for variable in unspaced]
