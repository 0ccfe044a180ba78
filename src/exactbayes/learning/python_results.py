"""Predictions as Python objects: a frame with more columns, or a list of dicts."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import count
from typing import Any

from exactbayes.base import limits
from exactbayes.base.errors import DataError, QueryError
from exactbayes.data.cases import CaseTable
from exactbayes.data.table import cell_text
from exactbayes.learning.predictions import Predictions
from exactbayes.model.state_finder import StateFinder
from exactbayes.queries.context import Setting


def classified(
    setting: Setting,
    table: CaseTable,
    digits: int,
    exact: bool,
    labels: Mapping[str, object],
    reasons: bool,
) -> Any:
    """The table with its predictions added: a frame if it was one, or else a list of dicts.

    `labels` are the classes as the frame that the model was learnt from held them.
    """
    if digits not in range(limits.SHOWN_DIGITS + 1):
        raise QueryError(f"`digits` must be from 0 to {limits.SHOWN_DIGITS:,}")
    frame: Any = getattr(table, "frame", None)
    if frame is not None and not hasattr(frame, "iter_rows"):
        hint = "collect it, or save it as Parquet"
        raise DataError("a lazy frame has no order of rows to keep", help=hint)
    predictions = Predictions(setting, table, int(digits), exact, reasons)
    if frame is None:
        result = _dicts(table, predictions, exact)
    else:
        result = _frame(table, predictions, exact, labels)
    for note in predictions.notes():
        warnings.warn(note.message, stacklevel=3)
    return result


def _dicts(table: CaseTable, predictions: Predictions, exact: bool) -> list[dict[str, Any]]:
    number: Callable[[str], Any] = _exact if exact else Decimal
    rows = list(table.written_rows())
    headings = [*table.visible_columns, *predictions.headings]
    stop = predictions.reader.target.size + 1
    records = []
    for cells, added in zip(rows, predictions.columns(), strict=True):
        posterior = [number(text) if text else None for text in added[1:stop]]
        records.append(dict(zip(headings, [*cells, added[0], *posterior, *added[stop:]])))
    return records


def _exact(text: str) -> object:
    """A fraction, or the text of a closed form. `Decimal` reads more digits than `int` will."""
    top, _, bottom = text.partition("/")
    is_fraction = (top + bottom).isdigit()
    return Fraction(int(Decimal(top)), int(Decimal(bottom or 1))) if is_fraction else text


def _frame(table: Any, predictions: Predictions, exact: bool, labels: Mapping[str, object]) -> Any:
    """The table's frame with the predictions as more columns.

    `predicted` has the type of the class column, or `predicted == label` would never hold.
    """
    import narwhals.stable.v2 as nw

    frame, target = table.frame, predictions.reader.target
    heading, *headings = predictions.headings
    series = partial(nw.new_series, backend=frame.implementation)
    predicted, *posteriors = list(zip(*predictions.columns())) or [()] * len(predictions.headings)
    kind, number = (nw.String, str) if exact else (nw.Float64, float)
    values = ([number(p) if p else None for p in texts] for texts in posteriors[: target.size])
    added = [series(name, numbers, kind) for name, numbers in zip(headings, values)]
    added += [
        series(name, list(texts), nw.String)
        for name, texts in [*zip(headings, posteriors)][target.size :]
    ]
    finder = StateFinder(target, table, target.name)

    def by_state(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        # Of No and no, the model's own spelling comes last, and so stands.
        cells = sorted(dict(pairs).items(), key=lambda pair: (pair[0] in target.places, pair[0]))
        states = ((finder.find(cell), value) for cell, value in cells)
        return {target.states[state]: value for state, value in states if state is not None}

    rows: dict[str, int] = {}
    if column := table.find(target.name):
        cells = [cell for batch in table.batches([], [column]) for cell in batch.raw[0]]
        rows = by_state(zip(cells, count()))
        labels = {**labels, **table.labels(column)}
    if column and rows.keys() >= set(predicted):
        typed = frame[:, table.columns.index(column)][[rows[text] for text in predicted]]
        return frame.with_columns(typed.alias(heading), *added).to_native()
    known = by_state(labels.items())
    if not known.keys() >= set(predictions.actions):
        is_text = any(isinstance(value, str) for value in labels.values())
        known = {} if is_text else _guessed(predictions.actions)
    # A tie or a mark is text, and only pandas can hold that beside numbers.
    is_mixed = not known.keys() >= set(predicted)
    cells = [known.get(text, text) for text in predicted]
    if all(isinstance(value, str) for value in known.values()):
        typed = series(heading, cells, nw.String)
    elif is_mixed and not frame.implementation.is_pandas():
        typed = series(heading, list(predicted), nw.String)
    else:
        typed = series(heading, cells, nw.Object if is_mixed else None)
    return frame.with_columns(typed, *added).to_native()


def _guessed(actions: Sequence[str]) -> dict[str, object]:
    """Truth values, whole numbers or floats, if all the actions are spelt just as those are."""
    readers: list[Callable[[str], object]] = ["true".__eq__, int, float]
    for read in readers:
        with suppress(ValueError):
            values = {action: read(action) for action in actions}
            if all(cell_text(v) == a.removesuffix(".0") and len(a) < 19 for a, v in values.items()):
                return values
    return {}
