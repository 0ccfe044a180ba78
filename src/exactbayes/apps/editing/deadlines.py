"""Gives up on a long computation, so that the quick ones behind it need not wait."""

import signal
import sys
import traceback
from _thread import interrupt_main
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from time import monotonic
from types import FrameType
from typing import TypeVar

T = TypeVar("T")

# Every platform has this signal, and Python ignores a simulated one while it has no handler.
# A browser has no threads, so there web/page/worker.js sends it.
_TICK = signal.SIGABRT
_SECONDS_A_TICK = 0.02


class _OutOfTime(BaseException):
    """Interrupts a computation. It is not an `Exception`, so that no library swallows it."""


def within(seconds: float, compute: Callable[[], T]) -> T | None:
    """The result of `compute`, or None if it takes longer than `seconds`.

    An import is not counted, since half of one would do harm.
    """
    end, is_running, is_late = monotonic() + seconds, True, False

    def on_tick(_: int, frame: FrameType | None) -> None:
        nonlocal end, is_running, is_late
        if any(
            "importlib" in caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame)
        ):
            end = monotonic() + seconds
        elif is_running and monotonic() > end:
            is_running, is_late = False, True
            raise _OutOfTime

    with _ticking(on_tick):
        try:
            try:
                result = compute()
            finally:
                is_running = False
        except BaseException:
            # Compiled code may report the interruption as an error of its own.
            if not is_late:
                raise
    return None if is_late else result


@contextmanager
def _ticking(on_tick: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    done = Event()

    def tick() -> None:
        while not done.wait(_SECONDS_A_TICK):
            interrupt_main(_TICK)

    earlier = signal.signal(_TICK, on_tick)
    has_threads = sys.platform != "emscripten"
    clock = Thread(target=tick, daemon=True)
    if has_threads:
        clock.start()
    try:
        yield
    finally:
        done.set()
        if has_threads:
            clock.join()
        signal.signal(_TICK, earlier or signal.SIG_DFL)
