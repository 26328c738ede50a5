"""Finds what grows faster than its job: the case `growth` of load.py.

Each command runs on an input of size N and on one of 10 N. The job has grown tenfold, or by as much as the
output has. CPU time and peak memory may grow by SLACK times that, for sorting and for caches that no longer
hold it all; what is quadratic grows by ten times that.
"""

import multiprocessing
import os
import resource
import shlex
import subprocess
import tempfile
from functools import partial
from typing import NamedTuple

from cores import WITH_TRACEFS
from dimensions import DIMENSIONS, Dimension

FACTOR, SLACK = 10, 2.5
LEAST_SECONDS = 0.01  # shorter times are mostly noise
MOST_SECONDS = 20
TRIES = 3


class Run(NamedTuple):
    seconds: float
    mebibytes: float
    output_size: int
    failure: str


def limit_time() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


def run(dimension: Dimension, line: str, folder: str) -> Run:
    command = [*(WITH_TRACEFS if dimension.needs_root else []), "cohort", *shlex.split(line)]
    environment = {**os.environ, "XDG_CACHE_HOME": folder, "DEBUGINFOD_URLS": ""}
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            preexec_fn=limit_time,
        )
        assert process.stdout
        size = sum(map(len, iter(partial(process.stdout.read, 1 << 16), b"")))
        _, status, usage = os.wait4(process.pid, 0)
        errors.seek(0)
        failure = f"status {os.waitstatus_to_exitcode(status)} {errors.read(200)!r}" if status else ""
    return Run(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, size, failure)


def fault_of(small: Run, large: Run) -> str:
    allowed = SLACK * max(FACTOR, large.output_size / max(small.output_size, 1))
    if small.failure or large.failure:
        return f"FAILED with {small.failure or large.failure}"
    if large.seconds > allowed * max(small.seconds, LEAST_SECONDS):
        return "TIME GROWS TOO FAST"
    return "MEMORY GROWS TOO FAST" if large.mebibytes > allowed * small.mebibytes else ""


def make_input(name: str, n: int, folder: str) -> list[str]:
    os.chdir(folder)
    return DIMENSIONS[name].make(n)


def check_line(dimension: Dimension, lines: tuple[str, str], folders: tuple[str, str]) -> bool:
    """A busy machine only ever adds time, so a fault must show in each of several tries."""
    for _ in range(TRIES):
        small, large = (run(dimension, line, folder) for line, folder in zip(lines, folders))
        fault = fault_of(small, large)
        if not fault or large.failure:
            break
    print(
        f"  {lines[0].replace(' --symfs .', ''):46.46} {small.seconds:5.2f} to {large.seconds:5.2f} s,",
        f"{small.mebibytes:4.0f} to {large.mebibytes:4.0f} MiB  {fault}".rstrip(),
        flush=True,
    )
    return not fault


def check(name: str) -> bool:
    dimension = DIMENSIONS[name]
    if dimension.needs_root and subprocess.run([*WITH_TRACEFS, "true"], stderr=subprocess.DEVNULL).returncode:
        print(f"{name} skipped: it needs root")
        return True
    print(f"{name}: {dimension.n} and {FACTOR * dimension.n}", flush=True)
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        # In another process, since this one's peak memory is inherited by those that it starts.
        with multiprocessing.Pool(1) as pool:
            sizes = [(name, dimension.n, small), (name, FACTOR * dimension.n, large)]
            small_lines, large_lines = pool.starmap(make_input, sizes)
        return all([check_line(dimension, lines, (small, large)) for lines in zip(small_lines, large_lines)])


def check_all(names: list[str]) -> bool:
    """cohort and the tests' workloads must be on the PATH."""
    faulty = [name for name in names if not check(name)]
    print(f"growth: faults in {', '.join(faulty)}" if faulty else "growth: nothing outgrows its job")
    return not faulty
