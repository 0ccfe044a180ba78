"""classify: a table's own columns, then `predicted` and each class's probability."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from exactbayes.base.errors import DataError, Note
from exactbayes.base.text import counted, listed, name_text
from exactbayes.data.cases import CaseTable
from exactbayes.data.labels import csv_cell
from exactbayes.learning.classifier import IMPOSSIBLE, UNDEFINED, Classifier, Verdict, Verdicts
from exactbayes.learning.decimals import decimal_lines, decimal_text
from exactbayes.learning.reading import CaseBatch, CaseReader
from exactbayes.learning.reasons import HEADINGS, Reasons
from exactbayes.numbers.arithmetic import Number, as_fraction, exact_text
from exactbayes.output.render.printer import has_only_digits
from exactbayes.queries.context import Setting

_UNREAD = "(unreadable)"
_MARKS = {
    IMPOSSIBLE: "with probability 0 under the model, marked {}; smoothing may avoid this",
    UNDEFINED: "depending on a model's row with no cases, marked {}; smoothing may avoid this",
    _UNREAD: "with a number that cannot be read, marked {}; `--missing` names cells to pass over",
    "tie": "with a tie, whose best actions are joined by |",
}


class Predictions:
    """The cells that `classify` adds to each row of a table, worked out a batch at a time."""

    def __init__(
        self, setting: Setting, table: CaseTable, places: int, exact: bool, reasons: bool = False
    ) -> None:
        self.reader = CaseReader(setting.network, table, labelled=False)
        self.headings = ["predicted", *(f"P({state})" for state in self.reader.target.states)]
        self._numbers = len(self.headings) - 1
        if reasons:
            self.headings += HEADINGS
        if taken := [heading for heading in self.headings if heading in table.columns]:
            message = f"{table.name} already has a column {name_text(taken[0])}"
            raise DataError(message, help="rename or remove it, or classify the original file")
        self._classifier = Classifier(setting, self.reader.observed)
        self.actions = self._classifier.policy.actions
        self._reasons = Reasons(self._classifier, self.reader, exact) if reasons else None
        self._places, self.is_exact = places, exact
        self._marks = Counter[str]()

    def _batches(
        self, separator: str
    ) -> Iterator[tuple[Verdicts, Sequence[str], Iterator[list[str]]]]:
        """Each row's verdict and line, and any cells of its reasons."""
        for batch in self.reader.batches(separator):
            cases, unread, lines, _ = batch
            verdicts = self._classifier.decide(cases.codes, cases.raw, self._places, self.is_exact)
            exact = verdicts.exact
            exact |= dict.fromkeys(np.flatnonzero(unread).tolist(), Verdict(mark=_UNREAD))
            for verdict in exact.values():
                if verdict.mark:
                    self._marks[verdict.mark] += 1
                elif len(verdict.actions) > 1:
                    self._marks["tie"] += 1
            yield verdicts, lines, self._why(batch, verdicts)

    def _why(self, batch: CaseBatch, verdicts: Verdicts) -> Iterator[list[str]]:
        """For each row, the reasons for its likeliest class against the next likeliest."""
        if not self._reasons:
            return
        pairs = np.argsort(-verdicts.shares, axis=1, kind="stable")[:, :2].tolist()
        rows = zip(
            batch.cases.codes.tolist(), batch.cases.raw.tolist(), batch.unseen.tolist(), pairs
        )
        for row, (codes, raw, unseen, pair) in enumerate(rows):
            if exact := verdicts.exact.get(row):
                chances = [-(as_fraction(probability) or 0) for probability in exact.posterior]
                pair = sorted(range(len(chances)), key=chances.__getitem__)[:2]
            if len(pair) > 1:
                yield self._reasons.cells(codes, raw, unseen, tuple(pair))
            else:
                yield [""] * len(HEADINGS)

    def _cells(self, verdict: Verdict) -> list[str]:
        if verdict.mark:
            return [verdict.mark] + [""] * self._numbers
        best, places = "|".join(self.actions[action] for action in verdict.actions), self._places
        if self.is_exact:
            return [best, *map(self._exact_cell, verdict.posterior)]
        return [best, *(decimal_text(p, places) for p in verdict.posterior)]

    def _exact_cell(self, probability: Number) -> str:
        if has_only_digits(probability):
            return f"≈ {decimal_text(probability, self._places)}"
        return exact_text(probability)

    def _decimals(self, verdicts: Verdicts, separator: str) -> list[str]:
        if len(verdicts.exact) == len(verdicts.units):
            return [""] * len(verdicts.units)
        return decimal_lines(verdicts.units, verdicts.longer, self._places, separator)

    def columns(self) -> Iterator[list[str]]:
        """The added cells of each row."""
        for verdicts, _, reasons in self._batches(""):
            decimals = self._decimals(verdicts, ",")
            for row, (action, cells) in enumerate(zip(verdicts.best.tolist(), decimals)):
                exact = verdicts.exact.get(row)
                shares = cells[1:-1].split(",")
                prediction = self._cells(exact) if exact else [self.actions[action], *shares]
                yield prediction + next(reasons, [])

    def csv(self, separator: str, advance: Callable[[int], None]) -> Iterator[str]:
        """The output file, in parts. `advance` is called with each number of rows done."""

        def joined(cells: Sequence[str]) -> str:
            return separator.join(csv_cell(cell, separator) for cell in cells)

        yield joined([*self.reader.table.visible_columns, *self.headings]) + "\n"
        yield from self._lines(separator, joined, advance, with_input=True)

    def added_csv(self, advance: Callable[[int], None]) -> Iterator[str]:
        """Only the added cells, each after a comma, and with no guard against formulas."""

        def joined(cells: Sequence[str]) -> str:
            return ",".join('"' + cell.replace('"', '""') + '"' for cell in cells)

        return self._lines(",", joined, advance, with_input=False)

    def _lines(
        self,
        separator: str,
        joined: Callable[[Sequence[str]], str],
        advance: Callable[[int], None],
        with_input: bool,
    ) -> Iterator[str]:
        actions = np.array([separator + joined([action]) for action in self.actions], object)
        for verdicts, lines, reasons in self._batches(separator if with_input else ""):
            # Three pieces make each row: its own cells, its action, and the rest of its line.
            output = [""] * (3 * len(lines))
            output[::3], output[1::3] = lines, actions[verdicts.best].tolist()
            output[2::3] = self._decimals(verdicts, separator)
            for row, verdict in verdicts.exact.items():
                output[3 * row + 1 : 3 * row + 3] = separator, joined(self._cells(verdict)) + "\n"
            for row, cells in enumerate(reasons):
                output[3 * row + 2] = f"{output[3 * row + 2][:-1]}{separator}{joined(cells)}\n"
            yield "".join(output)
            advance(len(lines))

    def notes(self) -> list[Note]:
        """What there is to say once every row is done."""
        marked = ((self._marks[mark], reason.format(mark)) for mark, reason in _MARKS.items())
        notes = [Note(f"{counted(n, 'row')} {why}") for n, why in marked if n]
        table = self.reader.table
        if hidden := [name_text(column) for column in table.columns if column in table.hidden]:
            notes.append(Note(f"hidden in {table.name}, and so left out here: {listed(hidden)}"))
        return self.reader.notes() + notes
