"""Rows that sum up or annotate a table, and are not its cases."""

import math
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from exactbayes.base.errors import DataError, Note
from exactbayes.base.text import counted
from exactbayes.data.labels import plain
from exactbayes.data.records import Body, Record, filled

_SUM = re.compile(
    r"(?i)\b((sub|sous-?|del)?tota+l(e?s|e|t)?|(zwischen|gesamt)?summ?[ae]?|(ins)?gesamt|ergebnis"
    r"|gesamtergebnis|somm[ae]|soma|razem|celkem|összesen|yhteensä|i alt|toplam|jumlah|итого?"
    r"|всего|σύνολο|المجموع)\b|^\s*(all|overall)\s*$|[合小总總][計计]|総計|[합소총]계"
)
_MEAN = (
    "mean|average|avg|mittelwert|durchschnitt|moyenne|m[eé]dia|promedio|gemiddelde|średnia"
    "|среднее|平均值?|평균"
)
_STATISTIC = re.compile(rf"(?i)\W*(({_MEAN})|median|min|max|m..imum|count|std|st\.? ?dev)\W*")
TAIL_ROWS = 12
_SAMPLED_CELLS = 5_000


class _Row(NamedTuple):
    """A row, parsed for the search for totals.

    The `label` is a cell such as Total or Mean, if there is one. `numbers` are by column.
    """

    line: int
    cells: list[str]
    label: str
    numbers: dict[int, float]

    @property
    def may_be_footer(self) -> bool:
        if self.label:
            return True
        # In a table of three columns or more, a remark may stand alone in the first.
        must_be_blank = self.cells[1:] if len(self.cells) > 2 else self.cells
        return not filled(must_be_blank)

    def is_mostly(self, columns: Iterable[int]) -> bool:
        """Whether these columns hold at least half of the row's numbers, and at least one."""
        return len(list(columns)) * 2 >= max(len(self.numbers), 1)


class _Sums:
    """The sum of each column over some cases, and how many of its addends are not 0."""

    def __init__(self) -> None:
        self.total, self.addends = defaultdict[int, float](float), defaultdict[int, int](int)

    def add(self, row: _Row) -> None:
        for index, number in row.numbers.items():
            self.total[index] += number
            self.addends[index] += number != 0

    def summed(self, row: _Row, addends: int, leeway: float = 1e-9) -> set[int]:
        """The columns in which the row has the sum of at least so many `addends`."""
        near = (i for i, n in row.numbers.items() if math.isclose(n, self.total[i], rel_tol=leeway))
        return {index for index in near if self.addends[index] >= addends}


class _Totals:
    """The rows of a table that are surely no cases (`certain`), or may be none (`doubtful`).

    A word such as Total proves nothing alone: the numbers must add up, and the row must lack what
    a case has.
    """

    def __init__(self, records: Iterable[Record], marks: Mapping[int, str]) -> None:
        self.certain, self.doubtful, self.subtotals = list[_Row](), list[_Row](), list[_Row]()
        # The subtotals part the cases into sections.
        self.whole, self._sections, self.labels = _Sums(), [_Sums()], set[str]()
        self._cases, self._blanks, self._counts, self._line = 0, set[int](), Counter[int](), 0
        self.footers = footers = deque[_Row]()
        for line, cells in records:
            row = _read(line, cells, marks)
            is_in_run = footers and row.may_be_footer and footers[0].may_be_footer
            kept = TAIL_ROWS - 2 if is_in_run else 0
            while len(footers) > kept:
                self._add(footers.popleft())
            footers.append(row)
        if len(footers) > 1 and not self.labels:  # The first row is no footer.
            self._add(footers.popleft())
        if footers[0].may_be_footer:
            self._judge_subtotals()
            self._judge_footers()
        else:  # The last row may be totals with no label, or else counts towards those above it.
            self._judge_footers()
            self._add(footers[0])
            self._judge_subtotals()

    def _add(self, row: _Row) -> None:
        self.labels.add(row.label)
        self._line = row.line
        if _SUM.search(row.label):
            self.subtotals.append(row)
            self._sections.append(_Sums())
        elif any(row.cells):
            self._cases += 1
            self._blanks |= self._gaps(row)
            self._counts.update(row.numbers.keys())
            self.whole.add(row)
            self._sections[-1].add(row)

    def _adds_up(self, row: _Row, section: int, addends: int) -> bool:
        """Whether the row holds the sums of the whole, or of the section just above or below."""
        groups = (self.whole, *self._sections[section : section + 2])
        return any(row.is_mostly(sums.summed(row, addends)) for sums in groups)

    def _gaps(self, row: _Row) -> set[int]:
        """The columns in which the row is blank, and no case is."""
        return {index for index, cell in enumerate(row.cells) if not cell} - self._blanks

    def _has_gap(self, row: _Row) -> bool:
        return self._cases > 1 and bool(self._gaps(row))

    def _lacks_text(self, row: _Row) -> bool:
        """The row has no text but its label, or none in a column where every case has some."""
        texts = {cell.strip() for index, cell in enumerate(row.cells) if index not in row.numbers}
        return texts <= {"", row.label} or not self._gaps(row) <= self._counts.keys()

    def _judge_subtotals(self) -> None:
        # Among many rows labelled Total, a few add up by chance.
        fit = [self._adds_up(row, section, 1) for section, row in enumerate(self.subtotals)]
        is_telling = any(self._adds_up(row, s, 2) for s, row in enumerate(self.subtotals))
        if is_telling and sum(fit) * 2 > len(fit):
            for row, fits in zip(self.subtotals, fit):
                self.labels.discard(row.label)
                is_sure = fits and self._has_gap(row) and self._lacks_text(row)
                (self.certain if is_sure else self.doubtful).append(row)

    def _judge_footers(self) -> None:
        whole, is_below_totals, previous_line = self.whole, False, self._line
        new_labels = {row.label for row in self.footers} - self.labels - {""}
        for row in (row for row in self.footers if any(row.cells)):
            line, cells, label, numbers = row
            gap, is_new = self._has_gap(row), label in new_labels
            is_bare = is_new and self._lacks_text(row)
            means = {i: whole.total[i] / self._counts[i] for i in numbers if self._counts[i] > 1}
            near = {i for i in means if math.isclose(numbers[i], means[i], rel_tol=0.02)}
            is_sure = is_below_totals and (filled(cells) < 2 or is_bare)
            if _SUM.search(label):
                adds_up = self._adds_up(row, len(self.subtotals), 1 if self.certain else 2)
                is_sure |= adds_up and is_bare
                is_stale = row.is_mostly(whole.summed(row, 3, 0.25))
                is_suspect = (is_new and adds_up) or (is_stale and (gap or is_bare))
                is_unlike = gap or self._cases in numbers.values()  # It may count the rows.
                is_suspect |= is_bare and is_unlike and bool(_SUM.fullmatch(label.rstrip(":")))
            elif statistic := _STATISTIC.fullmatch(label):
                is_mean = bool(statistic[2]) and row.is_mostly(near)
                is_suspect = is_bare and (is_mean or len(new_labels) > 1)
            elif numbers:
                summed = whole.summed(row, 3)
                # A column of 0 and 1 may have too few addends to tell, but must agree.
                all_agree = (whole.summed(row, 0) | near) == set(numbers)
                is_suspect = all_agree and len(summed) > (0 if gap else 1)
            else:
                is_prose = ": " in cells[0] or (
                    " " in cells[0].strip() and line > previous_line + 1
                )
                is_suspect = gap and filled(cells) == 1 and is_prose
            if is_sure or is_suspect:
                (self.certain if is_sure else self.doubtful).append(row)
            is_below_totals, previous_line = is_below_totals or is_sure, line


def drop_totals(body: Body, marks: Mapping[int, str]) -> bool:
    """Drops the rows of totals and remarks from the body, and says whether there were any.

    A doubtful row is refused, unless `skip_last` has settled it.
    """
    totals = _Totals(body, marks)
    if totals.doubtful and body.options.skip_last is None:
        first = totals.doubtful[0]
        rest = sum(row.line >= first.line and any(row.cells) for row in totals.footers)
        cure = f"`--skip-last {rest}` leaves out the last {counted(rest, 'row')}"
        if first not in totals.footers:
            cure = "remove such rows"
        raise DataError(
            "this row seems to hold totals or a remark, and not a case",
            body.span(first[:2]),
            f"{cure}; `--skip-last 0` reads every row as a case (in a model, `skip_last 0`)",
        )
    dropped = totals.certain
    if dropped:
        message = f"{counted(len(dropped), 'row')} of totals or remarks skipped"
        body.notes.append(Note(f"{message}; `--skip-last 0` reads all", body.span(dropped[0][:2])))
        body.dropped = {row.line for row in dropped}
    return bool(dropped)


def may_have_totals(body: Body, tail: Sequence[Record], marks: Mapping[int, str]) -> bool:
    """Whether the table's two ends suggest totals. This check spares most files a full pass."""
    if not tail or body.records.is_bare or body.options.skip_last == 0:
        return False
    ends = _Totals([*body.head(_SAMPLED_CELLS)[:-TAIL_ROWS], *tail], marks)
    last, sums = ends.footers[-1], ends.whole.total
    has_new_footer = last.may_be_footer and last.label not in ends.labels - {""}
    if ends.certain or ends.doubtful or has_new_footer:
        return True
    for row in (last, *ends.subtotals):
        included = row.numbers if row is last and not last.may_be_footer else {}
        large = [i for i, n in row.numbers.items() if abs(n) > abs(sums[i] - included.get(i, 0))]
        if row.is_mostly(large) and (len(large) > 1 or row.label or not all(row.cells)):
            return True
    return False


def _read(line: int, cells: list[str], marks: Mapping[int, str]) -> _Row:
    numbers = {}
    for index, cell in enumerate(cells):
        text = plain(cell.strip("$€£¥% \u00a0"), marks.get(index))
        if text.replace(".", "", 1).removeprefix("-").isdecimal():
            numbers[index] = float(text)
    label = next((c.strip() for c in cells if not c[:1].isdigit() and _is_label(c)), "")
    return _Row(line, cells, label, numbers)


@lru_cache(maxsize=10_000)
def _is_label(cell: str) -> bool:
    return len(cell) < 40 and bool(_SUM.search(cell) or _STATISTIC.fullmatch(cell))
