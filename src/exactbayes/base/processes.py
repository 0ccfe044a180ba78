"""Runs other programs, such as LaTeX. None runs past its limit, or outlives this process."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import NamedTuple

from exactbayes.base import limits
from exactbayes.base.errors import LimitError

_POLL_SECONDS = 0.01
_LOG = "printed"


class Job(NamedTuple):
    """A `command` that reads `text` from the file `source` in its folder, and writes `result`.

    The folder also holds the `other_files`, by name.
    """

    command: Sequence[str]
    source: str
    text: str
    result: str
    other_files: Mapping[str, bytes] = {}

    @property
    def seconds(self) -> int:
        """The time limit, which grows with the text."""
        return limits.PROGRAM_SECONDS + len(self.text) // limits.PROGRAM_CHARACTERS_A_SECOND


class JobResult(NamedTuple):
    """What a job wrote as its result and what it printed. `content` is None if it failed."""

    content: bytes | None
    log: str


@contextmanager
def _started(command: Sequence[str], folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Start a program, which prints into `_LOG`. On leaving, end it and whatever it has started."""
    with (folder / _LOG).open("wb") as log:
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        if process.poll() is None and os.name == "posix":
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()


def _run(job: Job, cure: str, cancelled: Event) -> JobResult:
    with TemporaryDirectory(prefix="exactbayes-") as scratch:
        folder, deadline = Path(scratch), time.monotonic() + job.seconds
        (folder / job.source).write_text(job.text, encoding="utf-8")
        for name, content in job.other_files.items():
            (folder / name).write_bytes(content)
        with _started(job.command, folder) as process:
            while process.poll() is None and not cancelled.wait(_POLL_SECONDS):
                if time.monotonic() > deadline:
                    message = f"{job.command[0]} ran for {job.seconds:,} seconds, the limit"
                    raise LimitError(message, help=cure)
        result = folder / job.result
        succeeded = process.returncode == 0 and result.exists()
        log = (folder / _LOG).read_bytes().decode(errors="replace")
        return JobResult(result.read_bytes() if succeeded else None, log)


def run_all(jobs: Sequence[Job], cure: str) -> list[JobResult]:
    """Run the jobs, one on each core at a time. `cure` is the hint if one takes too long."""
    cancelled = Event()
    # Signals interrupt only the main thread. There, one that came while a program was starting
    # would leave it running, with nothing that knows of it.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        try:
            return list(pool.map(partial(_run, cure=cure, cancelled=cancelled), jobs))
        finally:
            cancelled.set()
