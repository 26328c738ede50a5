"""What vendors' tables add to the start of a command: the case `tables` of speed.py.

The CPU is made up, so that any machine can run this. Its PMU has Intel's terms, but is the software one,
which ignores config1 and so counts every event as cpu-clock.
The tables are those in COHORT_TABLES, or else those of the kernel that scripts/x86-guest has unpacked.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from timing import measure_in_turn


class Command(NamedTuple):
    most_ms: float  # of CPU time that it may take beyond what BASELINE takes with no tables
    arguments: str


BASELINE = "-e cpu/event=2/"
COMMANDS = [
    Command(2, BASELINE),  # nothing, and the noise
    Command(30, "-e mem_load_retired.l3_miss"),
    Command(30, "-M tma_memory_bound"),
    Command(30, "-M TopdownL2"),
]

# Cascade Lake has the largest of perf's tables, and Sapphire Rapids the most metrics of Intel's.
CPUS = ["GenuineIntel-6-55-7", "GenuineIntel-6-8F-8"]
UNCORE_UNITS = 150  # about what a server has
FORMAT = {"event": "0-7", "umask": "8-15", "edge": "18", "any": "21", "inv": "23", "cmask": "24-31"}
TOPDOWN = "retiring bad-spec fe-bound be-bound heavy-ops br-mispredict fetch-lat mem-bound".split()


def make_up_sysfs(root: Path) -> None:
    pmu = "bus/event_source/devices/cpu"
    files = {
        "devices/system/cpu/online": "0",
        f"{pmu}/type": "1",
        f"{pmu}/events/slots": "event=2",
        **{f"{pmu}/events/topdown-{name}": "event=5" for name in TOPDOWN},
        **{f"{pmu}/format/{term}": f"config1:{bits}" for term, bits in FORMAT.items()},
    }
    for unit in range(UNCORE_UNITS):
        uncore = f"bus/event_source/devices/uncore_cha_{unit}"
        files |= {f"{uncore}/type": str(1000 + unit), f"{uncore}/cpumask": "0"}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def table_folders() -> list[str]:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    kernel = Path(os.environ.get("X86_GUEST_CACHE", cache / "x86-guest")) / "linux-source-6.12"
    named = os.environ.get("COHORT_TABLES", str(kernel))
    return [folder for folder in named.split(":") if os.path.exists(folder)]


def has_table(cohort: str, folder: str, cpu: str, scratch: str) -> bool:
    environment = {"COHORT_TABLES": folder, "COHORT_CPUID": cpu, "XDG_DATA_HOME": scratch}
    listing = subprocess.check_output(
        [cohort, "tables", "--format", "json"], env=environment, stderr=subprocess.DEVNULL
    )
    return any(table["matches"] for table in json.loads(listing)["tables"])


def run_commands(cohort: str, folder: str, cpu: str, scratch: str) -> bool:
    def stat(tables: str, arguments: str) -> list[str]:
        machine = [f"COHORT_SYSFS={scratch}/sys", f"COHORT_CPUID={cpu}", f"XDG_DATA_HOME={scratch}"]
        return ["env", *machine, f"COHORT_TABLES={tables}", cohort, "stat", *arguments.split(), "true"]

    lines = [stat("", BASELINE), *(stat(folder, command.arguments) for command in COMMANDS)]
    baseline, *costs = measure_in_turn(lines, scratch)
    print(f"{'tables':15} {cpu} in {folder}")
    verdicts = []
    for command, cost in zip(COMMANDS, costs):
        more_ms = 1000 * (cost.seconds - baseline.seconds)
        more_cpu_ms = 1000 * (cost.cpu_seconds - baseline.cpu_seconds)
        verdicts.append("holds" if more_cpu_ms < command.most_ms else "slow")
        print(
            f"{'':15} stat {command.arguments:28} {more_ms:+5.1f} ms elapsed",
            f"{more_cpu_ms:+5.1f} ms of CPU time, of {command.most_ms:2}   {verdicts[-1]}",
            flush=True,
        )
    return "slow" not in verdicts


def run_case(cohort: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        make_up_sysfs(Path(scratch) / "sys")
        verdicts = [
            run_commands(cohort, folder, cpu, scratch)
            for folder in table_folders()
            for cpu in CPUS
            if has_table(cohort, folder, cpu, scratch)
        ]
    if not verdicts:
        print(f"{'tables':15} skipped: COHORT_TABLES has none for {' or '.join(CPUS)}")
    return all(verdicts)
