"""Runs and times commands, for the benchmarks beside this file."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
RUNS, SECONDS_PER_COMMAND = 11, 8


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:7.3f} s {self.mebibytes:5.0f} MiB"


def prepared(script: str) -> str:
    """The path that one of the scripts prints, once it has made what is there."""
    return subprocess.check_output([FOLDER / script], text=True).strip()


def start(command: list[str], scratch: str, stdout: int) -> subprocess.Popen[bytes]:
    """Analysis starts with an empty cache each time, so that no run profits from an earlier one."""
    cache = scratch if command[1] == "record" else tempfile.mkdtemp(dir=scratch)
    environment = {**os.environ, "XDG_CACHE_HOME": cache, "DEBUGINFOD_URLS": "", "LC_ALL": "C"}
    return subprocess.Popen(
        command, env=environment, stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.DEVNULL
    )


def run_once(command: list[str], scratch: str) -> Cost:
    begin = time.perf_counter()
    _, status, usage = os.wait4(start(command, scratch, subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return Cost(time.perf_counter() - begin, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def measure_in_turn(commands: list[list[str]], scratch: str) -> list[Cost]:
    """For each the median time, and the peak memory, which never reads less than this interpreter's own.

    They take turns, so that a busy spell of the machine falls on all of them.
    """
    costs: list[list[Cost]] = [[] for _ in commands]
    for _ in range(RUNS):
        for command, own in zip(commands, costs):
            if sum(cost.seconds for cost in own) < SECONDS_PER_COMMAND:
                own.append(run_once(command, scratch))
    return [
        Cost(
            statistics.median(cost.seconds for cost in own),
            max(cost.mebibytes for cost in own),
            statistics.median(cost.cpu_seconds for cost in own),
        )
        for own in costs
    ]


def measure(command: list[str], scratch: str) -> Cost:
    return measure_in_turn([command], scratch)[0]
