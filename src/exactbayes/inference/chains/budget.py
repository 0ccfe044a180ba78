"""The limit on a chain's work, which shows only as its numbers grow."""

from collections.abc import Collection, Iterator
from math import isqrt
from typing import TypeVar

from exactbayes.base import limits
from exactbayes.base.errors import LimitError
from exactbayes.inference.costs import NANOSECONDS_A_UNIT

T = TypeVar("T")

# A loop's pace is trusted once it has used one part in this many of the limit.
_SAMPLE = 50


class Budget:
    """Adds up estimates of time, in nanoseconds, and refuses what would pass `max_work`."""

    def __init__(self, max_work: int = limits.WORK) -> None:
        self._max_work = max_work
        self._most = max_work * NANOSECONDS_A_UNIT
        self._spent = 0

    def spend(self, nanoseconds: int) -> None:
        self._spent += nanoseconds
        if self._spent > self._most:
            raise self._refusal(self._spent)

    def foresee(self, nanoseconds: int) -> None:
        """Refuse now if this much more would pass the limit."""
        if self._spent + nanoseconds > self._most:
            raise self._refusal(self._spent + nanoseconds)

    def paced(self, items: Collection[T]) -> Iterator[T]:
        """Each item in turn, unless the rest would pass the limit at the pace so far."""
        before, count = self._spent, len(items)
        for done, item in enumerate(items):
            used = self._spent - before
            if used * _SAMPLE > self._most:
                self.foresee(used * (count - done) // done)
            yield item

    def _refusal(self, nanoseconds: int) -> LimitError:
        work = limits.rough(nanoseconds // NANOSECONDS_A_UNIT)
        return LimitError(
            f"this query is too large: the chain's exact numbers need {work} units of work or "
            f"more, and the limit is {self._max_work:,}",
            help=(
                "use fewer states, earlier steps or simpler probabilities, or raise the limit "
                "with `--max-work` (`max_work=` in Python)"
            ),
        )


def fraction_cost(bits: int) -> int:
    """The time to multiply and add fractions of this length in FLINT."""
    words = bits >> 6
    return 700 + 60 * words * isqrt(words)


def plain_cost(bits: int) -> int:
    """The same for Python's own fractions."""
    return 3_000 + bits * bits // 300
