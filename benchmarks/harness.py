"""Timing and reporting that the benchmarks share."""

import compileall
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import exactbayes

ROOT = Path(__file__).parent.parent


class Run(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float


def script(name: str) -> str:
    """A command of this environment."""
    return str(Path(sys.executable).with_name(name))


def process(*command: object) -> Run:
    """The wall time, peak memory and CPU time of a whole process."""
    start = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as child:
        messages = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command[:3]} failed: {messages.decode()[-2000:]}")
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def in_turn(times: int, *commands: list[object]) -> list[Run]:
    """Each command's median times and greatest memory. They take turns, to share any noise."""
    rounds = [[process(*command) for command in commands] for _ in range(times)]
    return [
        Run(
            statistics.median(r.seconds for r in runs),
            max(r.megabytes for r in runs),
            statistics.median(r.cpu_seconds for r in runs),
        )
        for runs in zip(*rounds)
    ]


def seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


class Targets:
    """Prints each figure beside its target, and exits with 1 if any is missed."""

    def __enter__(self) -> "Targets":
        self.missed = False
        # pip compiles what it installs, peers included, but not an editable install.
        compileall.compile_dir(Path(exactbayes.__file__).parent, quiet=1)
        print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
        return self

    def at_most(self, what: str, figure: float, target: float) -> None:
        self.missed |= figure > target
        print(
            f"{what}: {figure:.2f} (at most {target:.4g}: {'MISSED' if figure > target else 'met'})"
        )

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None:
            sys.exit(int(self.missed))
