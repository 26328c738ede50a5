"""Measures cohort under load: load.py BUILD_FOLDER [CASE...].

The case `growth`, or growth-DIMENSION for a part of it, exits 1 when something grows faster than its job.
The others print figures, and judge none.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

import growth
from dimensions import DIMENSIONS
from timing import FOLDER, measure, prepared, run_once

PYTHON_JOB = ["/usr/bin/python3.11", str(FOLDER / "jobs/python_job.py")]
NODE_JOB = ["node", "--no-deprecation", str(FOLDER / "jobs/node_job.cjs")]


def cohort(arguments: str, *workload: str) -> list[str]:
    return ["cohort", *arguments.split(), *(["--", *workload] if workload else [])]


def report(arguments: str = "") -> Any:
    command = cohort(f"report --format json {arguments}")
    return json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def show_run(arguments: str, *workload: str) -> None:
    """The workload alone, under stat and under record, and then the report."""
    print(f"  alone  {measure(['env', *workload], '.')}")
    print(f"  stat   {measure(cohort('stat ' + arguments.removeprefix('-g'), *workload), '.')}")
    print(f"  record {run_once(cohort('record ' + arguments, *workload), '.')}")
    read = report("--sort tid --no-children --no-group")
    print(
        f"  report {measure(cohort('report --stdio -g none'), '.')}: {read['samples']} samples of",
        f"{len(read['tables'])} events in {len(read['tables'][0]['rows'])} threads, {read['lost']} lost",
    )


def threads() -> None:
    Path("go").touch()
    show_run("-g -e cpu-clock", "crowd", "2000", "3000000")


def processes() -> None:
    show_run("-g -e cpu-clock", "sh", "-c", "seq 10000 | xargs -P2 -n1 true")


def events() -> None:
    names = [f"{kind}/name=e{i},freq=1000/" for i, kind in enumerate(["cpu-clock", "page-faults"] * 25)]
    show_run("-e " + ",".join(names), "smear", "20", "5000", "100000000")


def size() -> None:
    """The benchmark's group.data and stacks.data: recorded for as long, and for ten times as long."""
    kinds = [
        ("-e {cpu-clock/period=40000/,page-faults/period=20/}", PYTHON_JOB, 25, "--group"),
        ("-e cpu-clock -c 50000 -g", NODE_JOB, 20, "-g none --no-inline"),
    ]
    for recorded, job, seconds, shown in kinds:
        for times in (1, 10):
            run_once(cohort(f"record {recorded}", *job, str(seconds * times)), ".")
            print(
                f"  {report('--sort comm --no-children')['samples']:9} samples,",
                f"{os.path.getsize('perf.data') / 1e6:5.0f} MB:",
                f"report {shown} {measure(cohort(f'report --stdio {shown}'), '.')},",
                f"script {measure(cohort('script --no-inline'), '.')}",
            )
            os.remove("perf.data")


def slowdown() -> None:
    """By the workload's own clock, so that a tool's start and end do not count.

    The ways take turns, and the fastest run of each counts, since a busy machine only ever adds time.
    """
    rounds = 31
    ways = ["stat -o /dev/null"]
    ways += [f"record -o perf.data -e cpu-clock {stacks}" for stacks in ("", "-g", "--call-graph dwarf")]
    tools = {"cohort": "cohort", "perf": prepared("peer-perf")}
    commands = {("", ""): ["env"]}
    commands |= {(way, name): [tool, *way.split()] for way in ways for name, tool in tools.items()}
    seconds: dict[tuple[str, str], list[float]] = {key: [] for key in commands}
    for _ in range(rounds):
        for key, command in commands.items():
            printed = subprocess.check_output([*command, "steady", "300000000"], stderr=subprocess.DEVNULL)
            seconds[key].append(float(printed))
            for name in ("perf.data", "perf.data.old"):
                Path(name).unlink(missing_ok=True)
    alone = min(seconds["", ""])
    for way in ways:
        slowed = {name: min(seconds[way, name]) / alone - 1 for name in tools}
        print(f"  {way:52}", *(f"{name} {share:+6.1%}" for name, share in slowed.items()))


def python() -> None:
    """A CPython program under cohort and under py-spy, at one rate; by its own clock, as in slowdown.

    COHORT_PYTHONS names the interpreters, and py-spy must be on the PATH.
    """
    rounds = 11
    for interpreter in os.environ.get("COHORT_PYTHONS", PYTHON_JOB[0]).split():
        for rate in (100, 1000):
            ours = f"record -q --runtimes -e cpu-clock -F {rate} --"
            commands = {
                "alone": ["env"],
                "cohort": cohort(ours),
                "cohort without trampolines": ["env", "PYTHONPERFSUPPORT=0", *cohort(ours)],
                "py-spy": f"py-spy record -r {rate} -f raw -o spy.txt --".split(),
            }
            seconds: dict[str, list[float]] = {name: [] for name in commands}
            for _ in range(rounds):
                for name, command in commands.items():
                    job = [interpreter, str(FOLDER / "jobs/timed_job.py")]
                    subprocess.run([*command, *job], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
                    seconds[name].append(float(Path("seconds").read_text()))
                    Path("seconds").unlink()
            alone = min(seconds.pop("alone"))
            slowed = (f"{name} {min(times) / alone - 1:+.1%}" for name, times in seconds.items())
            print(f"  {interpreter} at {rate} Hz:", ", ".join(slowed), flush=True)


def switches() -> None:
    """A million switches on one CPU, with the stack of each. As root."""
    ping_pong = ["taskset", "-c", "0", "waiting", "ping-pong", "500000"]
    run_once(cohort("waits -g -m 64M --save perf.data", *ping_pong), ".")
    read = json.loads(subprocess.check_output(cohort("waits --format json"), stderr=subprocess.DEVNULL))
    print(
        f"  {read['switches']} switches, {read['lost']} lost, {os.path.getsize('perf.data') / 1e6:.0f} MB:",
        f"waits {measure(cohort('waits'), '.')}",
    )


def losses() -> None:
    for name, tool in (("cohort", "cohort"), ("perf", prepared("peer-perf"))):
        run_once([tool, *"record -e cpu-clock --call-graph dwarf -F 20000 --".split(), *PYTHON_JOB, "5"], ".")
        read = report("--sort comm --no-children")
        told = subprocess.check_output(cohort("script --show-lost-events -F tid"), stderr=subprocess.DEVNULL)
        in_rings = sum(map(int, re.findall(rb"PERF_RECORD_LOST lost (\d+)", told)))
        taken = read["lost"] + read["samples"]
        print(
            f"  {name:6} lost {read['lost'] / taken:.2%} of its samples,",
            f"{in_rings / taken:.2%} to full rings,",
            f"and wrote {os.path.getsize('perf.data') / read['samples']:.0f} bytes for each of the rest",
        )


def trace() -> None:
    """A million system calls under cohort trace -s and strace -c; by the program's own clock, as in slowdown.

    It needs tracefs.
    """
    rounds = 3
    calls = 1_000_000
    commands = {
        "alone": ["env"],
        "cohort": cohort("trace -s --format json -o trace.json --"),
        "strace": "strace -c -o strace.txt".split(),
    }
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    counted = []
    lost = 0
    for _ in range(rounds):
        for name, command in commands.items():
            seconds[name].append(float(subprocess.check_output([*command, "syscalls", "count", str(calls)])))
        summary = json.loads(Path("trace.json").read_text())
        counted += [row["calls"] for row in summary["syscalls"] if row["name"] == "getppid"]
        lost += summary["lost"]
    best = {name: min(times) for name, times in seconds.items()}
    share = (best["cohort"] - best["alone"]) / (best["strace"] - best["alone"])
    print(" ", ", ".join(f"{name} {time:.2f} s" for name, time in best.items()))
    print(f"  cohort adds {share:.1%} of what strace does;", end=" ")
    print(f"it counted at least {min(counted)} of {calls} calls, and lost {lost} records")


def calls() -> None:
    """What a call costs under cohort calls and under perf's uprobes, by the program's own clock; as root.

    The ways take turns, and the fastest run of each counts. It needs tracefs.
    """
    rounds = 7
    count = "100000"
    shutil.copy(shutil.which("repeater") or "", "repeater")
    perf = prepared("peer-perf")
    for function in ("sealed", "calling"):
        probes = f"bench_{os.getpid()}:*"
        for name, place in (("entry", function), ("exit", f"{function}%return")):
            subprocess.check_call([perf, "probe", "-q", "-x", "./repeater", f"{probes[:-1]}{name}={place}"])
        commands = {"alone": ["env"], "perf": [perf, *"record -q -N -m 8M -o perf.data -e".split(), probes]}
        for means in ("best", "uretprobes", "breakpoints"):
            commands[means] = cohort(f"calls {function} --means {means} -o /dev/null --")
        times: dict[str, list[float]] = {name: [] for name in commands}
        try:
            for _ in range(rounds):
                for name, command in commands.items():
                    job = [*command, "./repeater", function, count]
                    times[name].append(float(subprocess.check_output(job, stderr=subprocess.DEVNULL)))
        finally:
            subprocess.check_call([perf, "probe", "-q", "-d", probes])
        print(f"  {function}:", ", ".join(f"{name} {min(each):.0f} ns" for name, each in times.items()))
    for count in ("1000000", "10000000"):
        command = cohort("calls sealed --format json -o calls.json", "./repeater", "sealed", count)
        run = run_once(command, ".")
        read = json.loads(Path("calls.json").read_text())
        print(f"  {read['functions'][0]['calls']} of {count} calls, {read['lost']} lost: {run}")


def top() -> None:
    """Ten minutes of one busy CPU, on which processes come and go."""
    churn = "while :; do gcc -fsyntax-only -w /usr/include/stdlib.h; done"
    command = cohort("top --stdio --duration 602", "sh", "-c", churn)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        for minutes in range(2, 11, 2):
            time.sleep(120)
            fields = Path(f"/proc/{process.pid}/stat").read_text().split()
            used = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK") / (60 * minutes)
            resident = int(fields[23]) * os.sysconf("SC_PAGE_SIZE") / 2**20
            print(f"  after {minutes:2} minutes: {used:.1%} of a core, {resident:.0f} MiB", flush=True)


CASES: list[Callable[[], None]] = [threads, processes, events, size, slowdown, python, switches, losses]
CASES += [trace, calls, top]


def main() -> int:
    cases = {case.__name__: case for case in CASES}
    known = [*cases, "growth", *(f"growth-{name}" for name in DIMENSIONS)]
    if len(sys.argv) < 2 or set(sys.argv[2:]) - set(known):
        sys.exit(f"{__doc__}\nCases: {' '.join(known)}")
    build = os.path.abspath(sys.argv[1])
    os.environ["PATH"] = f"{build}:{build}/tests/workloads:{os.environ['PATH']}"
    names = sys.argv[2:] or ["growth", *cases]
    dimensions = [name for name in DIMENSIONS if "growth" in names or f"growth-{name}" in names]
    holds = not dimensions or growth.check_all(dimensions)
    for name in filter(cases.__contains__, names):
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            print(name, flush=True)
            cases[name]()
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
