"""A progress bar, which shows only on a terminal and is wiped when the work ends."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import click

from exactbayes.inference.costs import Advance
from exactbayes.inference.engine import unwatched

_STEPS = 1_000
_NOTICEABLE_SECONDS = 0.7


@contextmanager
def progress(length: float) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with how much more of `length` is done. A length of 0 has no bar."""
    if not (length and sys.stderr.isatty()):
        yield lambda amount: None
        return
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done
        done += amount
        if (steps := int(done / length * _STEPS) - bar.pos) > 0:
            bar.update(steps)

    try:
        with click.progressbar(length=_STEPS, file=sys.stderr) as bar:
            yield advance
    finally:
        sys.stderr.write("\x1b[A\x1b[2K")


def watching(seconds: float) -> AbstractContextManager[Advance]:
    """A progress bar, if work of this many seconds is long enough to notice."""
    return progress(1) if seconds > _NOTICEABLE_SECONDS else unwatched(seconds)
