"""usage: fleet.py COHORT [cost] [scale]

cost    what `record --push` takes of a loaded cgroup's CPU time, and what it sends and stores
scale   reports through two ClickHouse shards, beside --merge of the same 1,000 recordings

It exits with 1 if a target is missed, or if the two ways give different totals.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fleet_recordings import FILES_PER_HOST, HOSTS, SERVICES, fleet_recordings
from fleet_server import TABLES, Cluster, Relay, address_at, ask, local_cluster
from timing import measure_in_turn, run_once

MOST_SHARE_OF_CPU = 0.01
DEFAULT_INTERVAL, INTERVALS = 60, 3
LEAST_GAIN = 10
REPORTS = {"flat": "--no-children -g none", "children": ""}


def show(title: str, text: str) -> None:
    print(f"{title:15} {text}", flush=True)


def show_sizes(cluster: Cluster, database: str) -> None:
    for table in TABLES:
        size = cluster.merged_size(database, table)
        show("", f"{table:8} {size.rows:11,} rows {size.bytes:13,} bytes")


# The cost of pushing.


def cgroup_root() -> Path | None:
    mounts = (line.split() for line in Path("/proc/self/mounts").read_text().splitlines())
    return next((Path(mount[1]) for mount in mounts if mount[2] == "cgroup2"), None)


def cpu_seconds_of(cgroup: Path) -> float:
    fields = dict(line.split() for line in (cgroup / "cpu.stat").read_text().splitlines())
    return int(fields["usage_usec"]) / 1e6


@contextmanager
def loaded_cgroup(root: Path, seconds: int) -> Iterator[Path]:
    """Every service runs in it for that long."""
    cgroup = root / f"cohort-bench-{os.getpid()}"
    cgroup.mkdir()
    inside = ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', str(cgroup)]
    jobs = [subprocess.Popen([*inside, *job, str(seconds)]) for job in SERVICES.values()]
    try:
        yield cgroup
    finally:
        (cgroup / "cgroup.kill").write_text("1")
        for job in jobs:
            job.wait()
        while (cgroup / "cgroup.procs").read_text():
            time.sleep(0.05)
        cgroup.rmdir()


def run_cost(cohort: str, cluster: Cluster, scratch: str) -> bool:
    root = cgroup_root()
    if not root or not os.access(root, os.W_OK):
        show("fleet-cost", "skipped: it needs root and cgroup v2, to make a cgroup")
        return True
    cluster.create(cohort, "cost")
    relay = Relay(cluster.ports[0])
    # It ends just within an interval, as the end brings a push of its own.
    seconds = INTERVALS * DEFAULT_INTERVAL - 1
    record = [cohort, "record", "--push", address_at(relay.port, "cost"), "--spool", f"{scratch}/spool"]
    with loaded_cgroup(root, 2 * seconds) as cgroup:
        recorder = run_once([*record, "-G", cgroup.name, "--duration", str(seconds)], scratch)
        load = cpu_seconds_of(cgroup)
    pushes, samples = ask(cluster.ports[0], "SELECT count(), sum(sample_count) FROM cost.profiles")
    share = recorder.cpu_seconds / load
    checks = {"pushes are missing": pushes < INTERVALS, "costly": share >= MOST_SHARE_OF_CPU}
    faults = [fault for fault, is_found in checks.items() if is_found]
    spent = f"{recorder.cpu_seconds:.2f} s of CPU time for the cgroup's {load:.0f} s"
    verdict = f"{share:.2%} of {MOST_SHARE_OF_CPU:.0%}   {', '.join(faults) or 'holds'}"
    show("fleet-cost", f"{spent}, {recorder.mebibytes:.0f} MiB   {verdict}")
    show("", f"{pushes} pushes in {seconds} s, with {samples:,} samples; {relay.sent:,} bytes sent")
    show_sizes(cluster, "cost")
    return not faults


# Reports at scale.


def totals_in(report: Path) -> Counter[str]:
    """Every event's and row's names, samples and periods. Rows that tie may stand in any order."""
    totals: Counter[str] = Counter()
    for table in json.loads(report.read_text())["tables"]:
        totals[json.dumps([table["setup"], table["events"]])] += 1
        for row in table["rows"]:
            totals[json.dumps([row.get(key) for key in ("comm", "dso", "symbol", "self", "children")])] += 1
    return totals


def compare_reports(name: str, cohort: str, folder: Path, address: str, scratch: str) -> bool:
    merged, served = Path(scratch, "merged.json"), Path(scratch, "served.json")
    report = [cohort, "report", *REPORTS[name].split(), "--format", "json"]
    ways = [[*report, "-i", address, "-o", str(served)], [*report, "--merge", str(folder), "-o", str(merged)]]
    server, files = measure_in_turn(ways, scratch)
    totals = totals_in(merged)
    checks = {
        "no rows": len(totals) <= 1,
        "totals differ": totals != totals_in(served),
        "slow": files.seconds < LEAST_GAIN * server.seconds,
    }
    faults = [fault for fault, is_found in checks.items() if is_found]
    show(
        f"fleet-{name}",
        f"server {server}   --merge {files} {files.seconds / server.seconds:6.1f}x of {LEAST_GAIN}x   "
        f"{', '.join(faults) or 'holds'}",
    )
    return not faults


def show_growth(cluster: Cluster) -> None:
    """Hosts share their stacks only in part, and that decides how the table of stacks grows."""
    for hosts in (2, 10, HOSTS):
        pushes = f"SELECT push FROM scale.profiles WHERE host < 'host{hosts:03}'"
        sql = f"SELECT count(), uniqExact(stack) FROM scale.samples WHERE push GLOBAL IN ({pushes})"
        rows, stacks = ask(cluster.ports[0], sql)
        show("", f"{hosts * FILES_PER_HOST:5,} recordings have {stacks:,} stacks in {rows:,} rows of samples")


def run_scale(cohort: str, cluster: Cluster, scratch: str) -> bool:
    folder = fleet_recordings(cohort)
    address = address_at(cluster.ports[0], "scale")
    cluster.create(cohort, "scale")
    pushing = run_once([cohort, "push", "--to", address, str(folder)], scratch)
    counts = "SELECT count(), uniqExact(host), sum(sample_count) FROM scale.profiles"
    pushes, hosts, samples = ask(cluster.ports[0], counts)
    show("fleet-scale", f"{pushes:,} recordings of {hosts} hosts, with {samples:,} samples")
    show("", f"pushed in {pushing.seconds:.0f} s")
    # Before OPTIMIZE, so that the tables are as pushes leave them.
    verdicts = [compare_reports(name, cohort, folder, address, scratch) for name in REPORTS]
    show_sizes(cluster, "scale")
    show_growth(cluster)
    return all(verdicts)


def main() -> int:
    parts = {"cost": run_cost, "scale": run_scale}
    if len(sys.argv) < 2 or set(sys.argv[2:]) - set(parts):
        sys.exit(__doc__)
    cohort = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch, local_cluster(f"{scratch}/clickhouse") as cluster:
        verdicts = [parts[name](cohort, cluster, scratch) for name in sys.argv[2:] or parts]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
