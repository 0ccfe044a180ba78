"""Starts the command, and ends it cleanly whatever happens to its streams."""

import atexit
import gc
import io
import os
import signal
import sys
import threading


def _unwind_on(*numbers: int) -> None:
    """Let these signals remove drafts and temporary folders before they end the process."""
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        # A library or a finalizer may swallow the exit, so it is tried again each second.
        signal.signal(signal.SIGALRM, unwind)
        signal.alarm(1)
        # `timeout` sends its signal twice, and the second must not stop the cleaning up.
        if not sys.exception() and threading.main_thread().is_alive():
            sys.exit(128 + received[0])

    @atexit.register  # The first to be registered is the last to run.
    def end() -> None:
        if received:
            signal.signal(received[0], signal.SIG_DFL)
            signal.raise_signal(received[0])

    for number in numbers:
        if signal.getsignal(number) == signal.SIG_DFL:  # `nohup` has had SIGHUP ignored.
            signal.signal(number, unwind)


def _reopen_closed_streams() -> None:
    """Replace each closed standard stream, or a file opened later would take its descriptor."""
    if sys.stdin is None:
        sys.stdin = open(os.devnull)  # noqa: PTH123, SIM115
    if sys.stdout is None:
        # Writing to the reading end of a pipe fails, as it should: the answers would be lost.
        unwritable, other_end = os.pipe()
        os.close(other_end)
        sys.stdout = open(unwritable, "w")  # noqa: PTH123, SIM115
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115


def main() -> None:
    _reopen_closed_streams()
    # A large model is many small objects in no cycles, which the default would scan over and over,
    # and once more on the way out.
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)
    # Lark imports this if it can, though only to check a new grammar's patterns.
    sys.modules["interegular"] = None  # type: ignore[assignment]
    if os.name == "posix":
        _unwind_on(signal.SIGTERM, signal.SIGHUP)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        from exactbayes.apps.cli.main import commands

        commands(prog_name="exactbayes", windows_expand_args=False)
    except KeyboardInterrupt:
        sys.exit("Aborted!")
    except OSError as error:
        # Click deals with a closed pipe. This is any other failure to print, such as a full disk.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(f"error: cannot write the output: {error.strerror}")


if __name__ == "__main__":
    main()
