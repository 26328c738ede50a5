"""Times cohort beside perf 6.12, and samply if it is on the PATH: speed.py COHORT [CASE...].

A case holds when cohort is at least so many times faster, and against perf also gives the same answer and,
where a recording is read, peaks at half of its memory or less. Exits 1 when one falls short.
"""

import heapq
import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from typing import Iterable, NamedTuple, Optional

import cores
import tables
from timing import measure_in_turn, prepared, start


class Case(NamedTuple):
    floor: float
    arguments: str
    samply: Optional[str] = None  # its arguments, where it is the peer


CASES = {
    "group-report": Case(18, "report -i group.data --stdio --group"),
    "many-processes": Case(15, "report -i build.data --stdio -g none --no-children --no-inline"),
    "children": Case(90, "report -i stacks.data --stdio -g none --no-inline"),
    "call-graph": Case(150, "report -i stacks.data --stdio --no-inline"),
    "broken-stacks": Case(40, "report -i build.data --stdio --no-inline"),
    "large-flat": Case(15, "report -i large.data --stdio -g none --no-children --no-inline"),
    "large-children": Case(25, "report -i large.data --stdio -g none --no-inline"),
    "script": Case(35, "script -i stacks.data --no-inline"),
    "dwarf": Case(30, "script -i dwarf.data --no-inline"),
    "inline": Case(70, "script -i dwarf.data --inline"),
    "source-lines": Case(250, "report -i group.data --stdio --group --sort srcline"),
    "annotate": Case(7, "annotate -i group.data --stdio --group --no-source _PyEval_EvalFrameDefault"),
    "stat-start": Case(2, "stat -e task-clock -o /dev/null true"),
    "record-start": Case(20, "record -q -e cpu-clock -o {scratch}/true.data true"),
    **{
        f"firefox-{name}": Case(
            3,
            f"export -i {name}.data --format firefox -o {{scratch}}/ours.json",
            f"import --save-only -o {{scratch}}/theirs.json {name}.data",
        )
        for name in ("dwarf", "stacks")
    },
}

# Those whose work must divide among any number of cores: the case `cores`.
DIVIDED = ["call-graph", "dwarf", "large-flat", "large-children"]


def largest_percentages(lines: Iterable[bytes], columns: int) -> list[float]:
    """It keeps only ten for each column, since this process's peak memory is inherited by those it starts."""
    largest = [[0.0] * 10 for _ in range(columns)]
    for line in lines:
        row = re.match(rb"\s*(\d+\.\d\d)%?(?=\s)" * columns, line)
        if row and b"[unknown]" not in line:  # perf splits a garbage address into several rows
            for heap, value in zip(largest, row.groups()):
                heapq.heappushpop(heap, float(value))
    return [value for heap in largest for value in sorted(heap)]


def answer(command: list[str], scratch: str) -> list[float]:
    """A script's lines and named frames, or the ten largest percentages in each column. Also the warm-up."""
    with start(command, scratch, subprocess.PIPE) as process:
        output = process.stdout
        assert output
        if command[1] == "script":
            blocks = iter(partial(output.read, 1 << 20), b"")
            counts = [(block.count(b"\n"), block.count(b"+0x")) for block in blocks]
            return [sum(column) for column in zip(*counts)]
        return largest_percentages(output, 1 if "--no-children" in command else 2)


def agree(ours: list[float], theirs: list[float]) -> bool:
    return len(ours) == len(theirs) and all(abs(a - b) <= max(0.1, 0.02 * b) for a, b in zip(ours, theirs))


def run_case(name: str, cohort: str, perf: str) -> bool:
    case = CASES[name]
    # Debian's 6.12 crashes in annotate, so its packaged 6.1 is the peer there.
    peer = "samply" if case.samply else "perf" if name == "annotate" else perf
    if not shutil.which(peer):
        print(f"{name:15} skipped: {peer} is not installed")
        return True
    with tempfile.TemporaryDirectory() as scratch:
        ours = [cohort, *case.arguments.format(scratch=scratch).split()]
        theirs = [peer, *(case.samply or case.arguments).format(scratch=scratch).split()]
        is_same = agree(answer(ours, scratch), answer(theirs, scratch))
        own, other = measure_in_turn([ours, theirs], scratch)
    checks = {
        "answers differ": not is_same,
        "slow": other.seconds < case.floor * own.seconds,
        "memory": "-i" in ours and not case.samply and 2 * own.mebibytes > other.mebibytes,
    }
    faults = [fault for fault, is_found in checks.items() if is_found]
    print(
        f"{name:15} cohort {own}   {'samply' if case.samply else 'perf':6} {other}",
        f"{other.seconds / own.seconds:8.1f}x of {case.floor}x   {', '.join(faults) or 'holds'}",
        flush=True,
    )
    return not faults


def main() -> int:
    known = [*CASES, "tables", "cores", *(f"cores-{name}" for name in DIVIDED)]
    if len(sys.argv) < 2 or set(sys.argv[2:]) - set(known):
        sys.exit(f"{__doc__}\nCases: {' '.join(known)}")
    cohort = os.path.abspath(sys.argv[1])
    names = sys.argv[2:] or [*CASES, "tables", "cores"]
    verdicts = [tables.run_case(cohort)] if "tables" in names else []
    beside_peers = [name for name in names if name in CASES]
    divided = [name for name in DIVIDED if "cores" in names or f"cores-{name}" in names]
    if beside_peers or divided:
        os.chdir(prepared("make-recordings"))
    if beside_peers:
        perf = prepared("peer-perf")
        verdicts += [run_case(name, cohort, perf) for name in beside_peers]
    verdicts += [cores.run_case(name, cohort, CASES[name].arguments) for name in divided]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
