"""Times cohort beside perf 6.12, and samply if it is on the PATH: speed.py COHORT [CASE...].

A case holds when cohort is at least so many times faster, and against perf also gives the same answer and,
where a recording is read, peaks at half of its memory or less. Exits 1 when one falls short.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from typing import NamedTuple, Optional

import tables
from timing import measure_in_turn, prepared, start


class Case(NamedTuple):
    floor: float
    arguments: str
    samply: Optional[str] = None  # its arguments, where it is the peer


CASES = {
    "group-report": Case(10, "report -i group.data --stdio --group"),
    "many-processes": Case(8, "report -i build.data --stdio -g none --no-children --no-inline"),
    "children": Case(50, "report -i stacks.data --stdio -g none --no-inline"),
    "call-graph": Case(50, "report -i stacks.data --stdio --no-inline"),
    "script": Case(12, "script -i stacks.data --no-inline"),
    "dwarf": Case(15, "script -i dwarf.data --no-inline"),
    "inline": Case(15, "script -i dwarf.data --inline"),
    "source-lines": Case(50, "report -i group.data --stdio --group --sort srcline"),
    "annotate": Case(5, "annotate -i group.data --stdio --group --no-source _PyEval_EvalFrameDefault"),
    "stat-start": Case(1.5, "stat -e task-clock -o /dev/null true"),
    "record-start": Case(8, "record -q -e cpu-clock -o {scratch}/true.data true"),
    **{
        f"firefox-{name}": Case(
            3,
            f"export -i {name}.data --format firefox -o {{scratch}}/ours.json",
            f"import --save-only -o {{scratch}}/theirs.json {name}.data",
        )
        for name in ("dwarf", "stacks")
    },
}


def answer(command: list[str], scratch: str) -> list[float]:
    """A script's lines and named frames, or the ten largest percentages in each column. Also the warm-up."""
    with start(command, scratch, subprocess.PIPE) as process:
        output = process.stdout
        assert output
        if command[1] == "script":
            blocks = iter(partial(output.read, 1 << 20), b"")
            counts = [(block.count(b"\n"), block.count(b"+0x")) for block in blocks]
            return [sum(column) for column in zip(*counts)]
        pattern = rb"\s*(\d+\.\d\d)%?(?=\s)" * (1 if "--no-children" in command else 2)
        rows = [row.groups() for line in output if (row := re.match(pattern, line))]
        return [value for column in zip(*rows) for value in sorted(map(float, column), reverse=True)[:10]]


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
    known = [*CASES, "tables"]
    if len(sys.argv) < 2 or set(sys.argv[2:]) - set(known):
        sys.exit(f"{__doc__}\nCases: {' '.join(known)}")
    cohort = os.path.abspath(sys.argv[1])
    names = sys.argv[2:] or known
    verdicts = [tables.run_case(cohort)] if "tables" in names else []
    beside_peers = [name for name in names if name in CASES]
    if beside_peers:
        perf = prepared("peer-perf")
        os.chdir(prepared("make-recordings"))
        verdicts += [run_case(name, cohort, perf) for name in beside_peers]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
