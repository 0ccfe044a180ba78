"""A mean whose integral or sum does not converge: it is infinite, or does not exist."""

from collections.abc import Callable, Sequence
from functools import partial

from exactbayes.inference.means import weighted_sums
from exactbayes.inference.posterior import Posterior
from exactbayes.model.core.expressions import QuotedExpression
from exactbayes.model.network.variable import Key
from exactbayes.numbers.arithmetic import Infinity, Number, UndefinedError, greatest
from exactbayes.numbers.piecewise.branching import as_piecewise


def by_signs(
    inferred: Posterior,
    value: Callable[[Key], Number],
    row: Key,
    subjects: Sequence[QuotedExpression],
) -> Number:
    """A weighted sum, as that of the function's positive part less that of its negative part."""

    def part(side: int, key: Key) -> Number:
        return as_piecewise(lambda: greatest([side * value(key), 0]), is_soft=True)

    above, below = (weighted_sums(inferred, partial(part, side)).get(row, 0) for side in (1, -1))
    if isinstance(above, Infinity) and isinstance(below, Infinity):
        name = " * ".join(str(subject.term) for subject in subjects)
        raise UndefinedError(
            f"the mean of {name} does not exist: its positive and its negative part are both "
            "infinite",
            help="ask for its median, or for its mean within a range",
        )
    return above - below
