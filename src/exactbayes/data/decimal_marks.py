"""Which mark in a file's numbers is decimal, and which parts the thousands."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from exactbayes.base.errors import DataError, Span
from exactbayes.base.text import quoted
from exactbayes.data.labels import NUMERAL, plain
from exactbayes.data.options import Wanted
from exactbayes.data.records import Body, Record
from exactbayes.data.table import folded_heading

_AS_POINT, _AS_COMMA = (re.compile(NUMERAL[mark]).fullmatch for mark in ".,")
# 10.100.200.250 is far likelier a host than ten thousand million.
_is_address = re.compile(r"((25[0-5]|2[0-4][0-9]|1?[0-9]{1,2})(\.(?!$)|$)){4}").fullmatch
may_have_thousands_dot = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}").fullmatch
_BATCH_ROWS = 1_000
# The marks are judged from this many cells, if those settle them.
_SURVEYED_CELLS = 50_000


class Numerals:
    """How the cells of one column are written.

    `sure` holds the decimal marks that some cell proves. `open` holds a cell, such as 1.018, for
    each mark that could be of either kind.
    """

    def __init__(self) -> None:
        self.kinds = Counter[str]()
        self.sure: set[str] = set()
        self.open: dict[str, str] = {}

    def add(self, cell: str) -> None:
        point = _AS_POINT(cell)
        comma = None if _is_address(cell) else _AS_COMMA(cell)
        self.kinds["number" if point or comma else "text"] += bool(cell)
        numeral = point or comma
        if not numeral:
            self.kinds["list"] += "," in cell and cell.replace(",", "").isdigit()
            return
        self.kinds["grouped"] += not numeral[1].isdigit()
        self.kinds["hundreds"] += cell.isdigit() and len(cell) in (2, 3)
        if not (point and comma):
            self.sure.add("." if point else ",")
            self.kinds["fraction"] += numeral[1].isdigit()
        elif mark := next((mark for mark in ".," if mark in cell), None):
            self.open.setdefault(mark, cell)

    @property
    def is_numeric(self) -> bool:
        return self.kinds["number"] >= self.kinds["text"] and not self.kinds["list"]

    def ambiguous_cell(self, sure: set[str], separator: str) -> str | None:
        """A cell that could still be read two ways, given the `sure` decimal marks."""
        for mark, cell in self.open.items():
            if separator == ",":
                doubt = mark == "," and "," in sure and not self.sure
            elif sure and (self.sure or mark not in sure):
                # One number format would not give both 1,5 and 1.234.
                doubt = len(sure) > 1 or (mark not in sure and self.kinds["fraction"] > 0)
            else:
                usual = sure or {"," if separator == ";" else "."}
                doubt = usual != {mark} or self.kinds["hundreds"] > 0
            if doubt:
                return cell
        return None


def decimal_marks(body: Body, wanted: Wanted) -> dict[int, str]:
    """The decimal mark of each column whose numbers are not plain."""
    stated, separator = body.options.decimal, body.records.separator
    head = body.head(_SURVEYED_CELLS)
    columns = _survey(body, head)
    names = set(map(folded_heading, wanted.numeric if wanted.decimal and not stated else ()))
    features = [i for i, heading in enumerate(body.headings) if folded_heading(heading) in names]
    if separator == ",":
        is_open = wanted.decimal == "," and not all(columns[i].sure for i in features)
    else:
        is_open = not stated and len(_proven(columns)) != 1
    if is_open and (len(head) + 1) * len(columns) > _SURVEYED_CELLS:
        ends = rf"[0-9]+[ '\"%]*({re.escape(separator)}|$)"
        if any(body.records.may_hold(mark + ends) for mark in (r"\.", ",")):
            columns = _survey(body, body)
    marks, proven_in_file = {}, _proven(columns)
    # Other columns do not overrule a model: `classify` adds its own, with points, to any table.
    is_kept = not _proven([columns[index] for index in features])
    for index, column in enumerate(columns):
        has_commas = column.kinds["fraction"] and "," in column.sure and not column.kinds["list"]
        if index in body.records.typed or not (column.is_numeric or has_commas):
            continue
        sure = {stated} if stated else (column.sure or proven_in_file)
        cell = None if stated else column.ambiguous_cell(sure, separator)
        if wanted.decimal and index in features and column.open and is_kept:
            usual = sure or {"," if separator == ";" else "."}
            has_convention = sure or (len(columns) > 1 and not cell)
            if not has_convention or usual == {wanted.decimal}:
                marks[index] = wanted.decimal
                continue
            cell = min(column.open.values())
        if cell:
            raise ambiguous_number(cell, body.place(index, cell.__eq__))
        is_comma = "," in sure or (not sure and separator == ";" and "," in column.open)
        if not is_comma:
            if "," in column.open or (column.kinds["grouped"] and column.is_numeric):
                marks[index] = "."
        elif stated or separator != "," or (index in features and wanted.decimal == ","):
            # Between commas, "1,5" may otherwise well be a list.
            marks[index] = ","
    return marks


def ambiguous_number(cell: str, place: Span | None) -> DataError:
    """The error for a number, with no currency, that could have either decimal mark."""
    return ambiguous_mark(cell, {mark: plain(cell, mark) for mark in ",."}, place)


def ambiguous_mark(cell: str, readings: Mapping[str, str], place: Span | None) -> DataError:
    """The error for a cell that has these `readings`, by decimal mark."""
    options = (f"`--decimal {mark}` reads it as {number}" for mark, number in readings.items())
    return DataError(
        f"{quoted(cell)} is ambiguous: its mark may be decimal, or part the thousands",
        place,
        f'{", and ".join(options)} (in a model, `decimal ","` or `decimal "."`)',
    )


def _survey(body: Body, rows: Iterable[Record]) -> list[Numerals]:
    columns, rest = [Numerals() for _ in body.headings], iter(rows)
    while batch := [cells for _, cells in islice(rest, _BATCH_ROWS)]:
        for index, cells in enumerate(zip(*batch)):
            if index in body.records.typed:
                continue
            for cell in dict.fromkeys(cells):
                columns[index].add(cell.strip())
    return columns


def _proven(columns: Sequence[Numerals]) -> set[str]:
    """The marks that some cell of a numeric column proves to be decimal."""
    return {mark for column in columns if column.is_numeric for mark in column.sure}
