"""Runs other programs, such as LaTeX. None runs past its limit, or outlives this process."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from exactbayes.base import limits
from exactbayes.base.errors import LimitError

_POLL_SECONDS = 0.01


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


class _Process:
    """A job's process, running in a folder of its own."""

    def __init__(self, job: Job, folder: Path) -> None:
        self._job, self._folder, self._deadline = job, folder, time.monotonic() + job.seconds
        folder.mkdir()
        (folder / job.source).write_text(job.text, encoding="utf-8")
        for name, content in job.other_files.items():
            (folder / name).write_bytes(content)
        with (folder / "printed").open("wb") as log:
            # In a session of its own, whatever it starts can be ended with it.
            self._process = subprocess.Popen(
                job.command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def outcome(self, cure: str) -> JobResult | None:
        """The job's outcome, or None while it is still running."""
        if (status := self._process.poll()) is None:
            if time.monotonic() > self._deadline:
                name, seconds = self._job.command[0], self._job.seconds
                raise LimitError(f"{name} ran for {seconds:,} seconds, the limit", help=cure)
            return None
        result, log = self._folder / self._job.result, (self._folder / "printed").read_bytes()
        content = result.read_bytes() if status == 0 and result.exists() else None
        return JobResult(content, log.decode(errors="replace"))

    def stop(self) -> None:
        if os.name == "posix":
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()


def run_all(jobs: Sequence[Job], cure: str) -> list[JobResult]:
    """Run the jobs, one on each core at a time. `cure` is the hint if one takes too long."""
    outcomes: dict[int, JobResult] = {}
    running: dict[int, _Process] = {}
    with TemporaryDirectory(prefix="exactbayes-") as scratch:
        try:
            while len(outcomes) < len(jobs):
                started = len(outcomes) + len(running)
                if started < len(jobs) and len(running) < (os.cpu_count() or 1):
                    running[started] = _Process(jobs[started], Path(scratch, str(started)))
                    continue
                time.sleep(_POLL_SECONDS)
                for place, run in list(running.items()):
                    if outcome := run.outcome(cure):
                        outcomes[place] = outcome
                        del running[place]
        finally:
            for run in running.values():
                run.stop()
    return [outcomes[place] for place in range(len(jobs))]
