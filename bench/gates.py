#!/usr/bin/env python3
"""How often diff's gate raises a false alarm on real programs, and how often it catches a doubling.

Each program is recorded many times as it is, and as often with one part of its work doubled. Each comparison
draws its runs from those at random, with a fixed seed. A comparison of equals is a false alarm if
--fail-above 0, the strictest gate, exits with 2. The next column also counts what is called clearly smaller.
A doubling is caught if --fail-above 25 exits with 2 and names what was doubled.
It needs Debian's xz-utils, gzip, python3, perl and sqlite3.
"""
import argparse
import json
import random
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

PYTHON = """
import json, re, sys, zlib
text = json.dumps([{"id": i, "name": f"item {i}", "tags": list(range(i % 9))} for i in range(4000)])
block = bytes(1 << 20)
for _ in range(8):
    items = sorted(json.loads(text), key=lambda item: item["name"])
    words = {word: len(word) for word in re.findall(r"\\w+", json.dumps(items))}
    for _ in range(12 * int(sys.argv[1])):
        zlib.crc32(block)
"""
PERL = """
my ($text, %seen) = ("abcdefgh" x 100000);
for my $round (1 .. 40) {
    $seen{"key" . $_ * $round % 5003} += length sprintf("%x", $_) for 1 .. 10000;
    $text = reverse $text for 1 .. 2 * $ARGV[0];
}
"""
SQL = """
create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 100000)
    select i, i * 7919 % 10007 as k, 'row ' || i as name from n;
create index by_key on t(k, name);
select count(*) from (select k, max(name) from t group by k);
"""


@dataclass
class Program:
    name: str
    command: list[str]
    doubled_command: list[str] | None = None
    doubled_part: str = ""  # as the gate names it


def list_programs() -> list[Program]:
    python = ["/usr/bin/python3", "-c", PYTHON]
    perl = ["/usr/bin/perl", "-e", PERL]
    xz = ["xz", "-0", "-T1", "-c"]
    text = "/usr/bin/perl"
    return [
        Program("python3", [*python, "1"], [*python, "2"], "crc32_z"),
        Program("perl", [*perl, "1"], [*perl, "2"], "Perl_pp_reverse"),
        Program("xz", [*xz, text], [*xz, text, text], "the total"),
        Program("gzip", ["gzip", "-c", text]),
        Program("sqlite3", ["sqlite3", ":memory:", SQL]),
    ]


def record(options: argparse.Namespace, command: list[str], path: Path) -> Path:
    if not path.exists():
        recorder = [options.cohort, "record", "-q", "-e", options.event, "-o", str(path), "--"]
        subprocess.run([*recorder, *command], stdout=subprocess.DEVNULL, check=True)
    return path


@dataclass
class Verdict:
    regressions: list[str]
    has_clear_change: bool


def judge(cohort: str, old: list[Path], new: list[Path], terms: str, limit: int) -> Verdict:
    sides = [f"--old={path}" for path in old] + [f"--new={path}" for path in new]
    command = [cohort, "diff", *sides, f"--compute={terms}", f"--fail-above={limit}", "--format=json"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    regressions = [line for line in result.stderr.splitlines() if "regression:" in line]
    if result.returncode != (2 if regressions else 0):
        raise SystemExit(result.stderr)
    tables = json.loads(result.stdout)["tables"]
    totals = [total for table in tables for total in table["events"]]
    cells = [cell for table in tables for row in table["rows"] for cell in row["self"] + row["metrics"]]
    return Verdict(regressions, any(change["clear"] for change in totals + cells))


def measure_equals(options: argparse.Namespace, plain: list[Path], terms: str) -> str:
    chance = random.Random(terms)
    alarms = 0
    changes = 0
    for _ in range(options.equals):
        draw = chance.sample(plain, 2 * options.runs)
        verdict = judge(options.cohort, draw[:options.runs], draw[options.runs:], terms, 0)
        alarms += bool(verdict.regressions)
        changes += verdict.has_clear_change
    return f"{alarms} of {options.equals} | {changes}"


def measure_doublings(options: argparse.Namespace, plain: list[Path], doubled: list[Path], terms: str,
                      part: str) -> str:
    chance = random.Random(terms)
    caught = 0
    for _ in range(options.doublings):
        old = chance.sample(plain, options.runs)
        new = chance.sample(doubled, options.runs)
        caught += any(part in line for line in judge(options.cohort, old, new, terms, 25).regressions)
    return f"{caught} of {options.doublings} ({part})"


def measure(options: argparse.Namespace, program: Program, folder: Path) -> None:
    plain: list[Path] = []
    doubled: list[Path] = []
    for i in range(options.recordings):
        plain.append(record(options, program.command, folder / f"{program.name}-{i}.data"))
        if program.doubled_command:
            path = folder / f"{program.name}-doubled-{i}.data"
            doubled.append(record(options, program.doubled_command, path))
    for terms in ("delta-abs", "absolute"):
        equals = measure_equals(options, plain, terms)
        caught = measure_doublings(options, plain, doubled, terms, program.doubled_part) if doubled else ""
        print(f"| {program.name} | {terms} | {equals} | {caught} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help="their names (default: all)")
    parser.add_argument("--cohort", default=str(Path(__file__).parent.parent / "build/cohort"))
    parser.add_argument("--event", default="cpu-clock")
    parser.add_argument("--recordings", type=int, default=20, help="of each program")
    parser.add_argument("--runs", type=int, default=3, help="on each side of a comparison")
    parser.add_argument("--equals", type=int, default=200, help="comparisons of a program with itself")
    parser.add_argument("--doublings", type=int, default=50, help="comparisons with its doubled form")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the recordings for the next time")
    options = parser.parse_args()
    programs = [each for each in list_programs() if not options.programs or each.name in options.programs]
    if len(programs) < len(set(options.programs)):
        parser.error("the programs are " + ", ".join(each.name for each in list_programs()))

    print("| program | terms | false alarms | with any clear change | doublings caught |")
    print("| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for program in programs:
            measure(options, program, folder)


if __name__ == "__main__":
    main()
