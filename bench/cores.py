"""How a command's work divides among threads: the case `cores` of speed.py.

The serial share is the CPU time spent while no other thread was running or runnable, by cohort's own
`waits`, so it can be measured at more threads than there are cores. That takes root, for tracefs.
The times on 16 and 64 cores are projected from it by Amdahl's law; they are not measured.
"""

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from timing import measure_in_turn, run_once

FEW, MANY = 2, 32
PROJECTED_CORES = (16, 64)
LEAST_GAIN_OF_SECOND_CORE = 1.6
MOST_SERIAL_SHARE = 0.10
MOST_GROWTH = 1.5  # of the work and the memory, from FEW threads to MANY
TRACES = 3

WITH_TRACEFS = ["unshare", "-m", "sh", "-c", 'mount -t tracefs none /sys/kernel/tracing; exec "$@"', "sh"]


def with_threads(count: int, command: list[str]) -> list[str]:
    return ["env", f"COHORT_THREADS={count}", *command]


def on_cores(count: int, command: list[str]) -> list[str]:
    cores = sorted(os.sched_getaffinity(0))[:count]
    return ["taskset", "-c", ",".join(map(str, cores)), *with_threads(count, command)]


def serial_share(cohort: str, command: list[str], scratch: str) -> float:
    summary = Path(scratch) / "waits.json"
    waits = [*WITH_TRACEFS, cohort, "waits", "-g", "--format", "json", "-o", str(summary), "--"]
    shares: list[float] = []
    for _ in range(TRACES):
        run_once([*waits, *command], scratch)
        work = json.loads(summary.read_text())["work_by_demand"]
        shares.append(work[1] / sum(work))
    return statistics.median(shares)


def can_see_wakings() -> bool:
    """Without them a thread that waits for a core seems to sleep, and the serial share reads too high."""
    check = [*WITH_TRACEFS, "test", "-r", "/sys/kernel/tracing/events/sched/sched_waking/id"]
    return subprocess.run(check, stderr=subprocess.DEVNULL).returncode == 0


def run_case(name: str, cohort: str, arguments: str) -> bool:
    title = f"cores-{name}"
    if len(os.sched_getaffinity(0)) < FEW or not can_see_wakings():
        print(f"{title} skipped: it needs two cores and the scheduler's tracepoints")
        return True
    command = [cohort, *arguments.split()]
    with tempfile.TemporaryDirectory() as scratch:
        ways = [on_cores(1, command), on_cores(FEW, command), with_threads(MANY, command)]
        one, few, many = measure_in_turn(ways, scratch)
        shares = [serial_share(cohort, way, scratch) for way in ways[1:]]
    gain = one.seconds / few.seconds
    checks = {
        "second core": gain < LEAST_GAIN_OF_SECOND_CORE,
        "serial": max(shares) >= MOST_SERIAL_SHARE,
        "work": many.cpu_seconds > MOST_GROWTH * few.cpu_seconds,
        "memory": many.mebibytes > MOST_GROWTH * few.mebibytes,
    }
    faults = [fault for fault, is_found in checks.items() if is_found]
    print(f"{title}: {', '.join(faults) or 'holds'}")
    print(f"  one core {one.seconds:.3f} s, two cores {few.seconds:.3f} s: {gain:.2f} times as fast")
    for threads, cost, share in zip((FEW, MANY), (few, many), shares):
        print(f"  {threads:2} threads: work {cost.cpu_seconds:.3f} s, {share:5.1%} of it serial,", end=" ")
        print(f"{cost.mebibytes:.0f} MiB")
    serial = shares[-1]
    times = (f"{n} cores {many.cpu_seconds * (serial + (1 - serial) / n):.3f} s" for n in PROJECTED_CORES)
    print("  projection, not measured:", ", ".join(times), flush=True)
    return not faults
