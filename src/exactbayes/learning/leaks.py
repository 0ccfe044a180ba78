"""Columns that would flatter a model, and be no use on new rows."""

import numpy as np
from numpy.typing import NDArray

_FEWEST_ROWS = 20


def gives_away(counts: NDArray[np.float64]) -> bool:
    """Whether the commonest class of each state is all but always right, and not by chance."""
    cases = counts.sum()
    guessed, wrong = cases - counts.sum(axis=0).max(initial=0), cases - counts.max(axis=1).sum()
    return bool(
        cases >= max(_FEWEST_ROWS, 5 * len(counts)) and guessed >= 5 and wrong * 50 <= guessed
    )
