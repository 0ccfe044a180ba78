"""Columns that would flatter a model, and be no use on new rows."""

import numpy as np
from numpy.typing import NDArray

from exactbayes.classifier.columns import Column, Rows

_FEWEST_ROWS = 20


def gives_away(counts: NDArray[np.float64]) -> bool:
    """Whether the commonest class of each state is all but always right, and not by chance."""
    cases = counts.sum()
    guessed, wrong = cases - counts.sum(axis=0).max(initial=0), cases - counts.max(axis=1).sum()
    return bool(
        cases >= max(_FEWEST_ROWS, 5 * len(counts)) and guessed >= 5 and wrong * 50 <= guessed
    )


def numbers_the_rows(column: Column, rows: Rows) -> bool:
    """Whole numbers that never repeat, and run with the rows or, as codes do, with the classes."""
    codes, values = column.codes, column.values
    if column.kind != "bins" or column.is_stated or not len(codes) == len(values) >= _FEWEST_ROWS:
        return False
    if any(value != int(value) for value in values) or (rows.weights != 1).any():
        return False
    steps = np.diff(codes)
    are_codes = values[0] >= 1000 and len(str(int(values[0]))) == len(str(int(values[-1])))
    runs = np.count_nonzero(np.diff(rows.labels[codes.argsort()])) + 1
    is_sorted = np.count_nonzero(np.diff(rows.labels)) < rows.classes
    return bool(
        (steps > 0).all()
        or (steps < 0).all()
        or (are_codes and is_sorted and 1 < runs <= rows.classes)
    )
