"""Columns that would flatter a model, and be no use on new rows."""

import numpy as np
from numpy.typing import NDArray

_FEWEST_ROWS = 20


def gives_away(counts: NDArray[np.float64]) -> bool:
    """Whether the commonest class of each state is all but always right, and not by chance."""
    cases = counts.sum()
    errors_without = cases - counts.sum(axis=0).max(initial=0)
    errors_with = cases - counts.max(axis=1).sum()
    has_enough_cases = cases >= max(_FEWEST_ROWS, 5 * len(counts))
    return bool(has_enough_cases and errors_without >= 5 and errors_with * 50 <= errors_without)
