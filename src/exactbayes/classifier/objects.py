"""Predictions as Python objects: a frame with more columns, or a list of dicts."""

import re
import warnings
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from exactbayes import limits
from exactbayes.classifier.predictions import Predictions
from exactbayes.data.cases import CaseTable
from exactbayes.errors import DataError, QueryError
from exactbayes.queries.context import Setting


def classified(setting: Setting, table: CaseTable, digits: int, exact: bool) -> Any:
    if not 0 <= digits <= limits.SHOWN_DIGITS:
        raise QueryError(f"`digits` must be from 0 to {limits.SHOWN_DIGITS:,}")
    frame: Any = getattr(table, "frame", None)
    if frame is not None and not hasattr(frame, "iter_rows"):
        raise DataError(
            "a lazy frame has no order of rows to keep", help="collect it, or save it as Parquet"
        )
    predictions = Predictions(setting, table, digits, exact)
    result = _dicts(predictions, exact) if frame is None else _frame(frame, predictions, exact)
    for note in predictions.notes():
        warnings.warn(note.message, stacklevel=3)
    return result


def _dicts(predictions: Predictions, exact: bool) -> list[dict[str, Any]]:
    table = predictions.reader.table
    number: Callable[[str], Any] = _exact if exact else Decimal
    own = [row for batch in table.batches([], table.columns) for row in zip(*batch.raw)]
    headings = [*table.columns, *predictions.headings]
    return [
        dict(zip(headings, [*cells, predicted, *(number(p) if p else None for p in posterior)]))
        for cells, (predicted, *posterior) in zip(own, predictions.columns(), strict=True)
    ]


def _exact(text: str) -> object:
    """A fraction, or the text of a closed form. `Decimal` reads more digits than `int` will."""
    top, _, bottom = text.partition("/")
    return (
        Fraction(int(Decimal(top)), int(Decimal(bottom or 1))) if (top + bottom).isdigit() else text
    )


def _frame(frame: Any, predictions: Predictions, exact: bool) -> Any:
    import narwhals.stable.v2 as nw

    predicted, *posteriors = list(zip(*predictions.columns())) or [()] * len(predictions.headings)
    kind, number = (nw.String, str) if exact else (nw.Float64, float)
    columns: list[tuple[list[Any], Any]] = [_typed(frame, predictions, list(predicted))]
    columns += [([number(p) if p else None for p in own], kind) for own in posteriors]
    series = (
        nw.new_series(heading, values, dtype, backend=frame.implementation)
        for heading, (values, dtype) in zip(predictions.headings, columns)
    )
    return frame.with_columns(*series).to_native()


def _typed(frame: Any, predictions: Predictions, predicted: list[str]) -> tuple[list[Any], Any]:
    """Whole numbers and truth values go back as such, or `predicted == label` would never hold."""
    import narwhals.stable.v2 as nw

    actions, values = predictions.actions, dict[str, object]()
    kind: Any = nw.Int64
    if set(actions) <= {"true", "false"}:
        values, kind = {"true": True, "false": False}, nw.Boolean
    elif all(re.fullmatch("0|-?[1-9][0-9]{0,17}", action) for action in actions):
        values = {action: int(action) for action in actions}
    # A tie or a mark is text, and only pandas can hold that beside numbers.
    is_mixed = not values.keys() >= set(predicted)
    has_text_labels = frame.schema.get(predictions.target.name) == nw.String
    if not values or has_text_labels or (is_mixed and not frame.implementation.is_pandas()):
        return predicted, nw.String
    return [values.get(text, text) for text in predicted], nw.Object if is_mixed else kind
