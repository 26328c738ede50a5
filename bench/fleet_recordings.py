"""Makes the recordings of a made-up fleet, for fleet.py.

Each host is a run of its own of a real job, cut into files. No file is a copy, since a server would store
and send the stacks of copies only once. A high rate stands in for time: a file has about as many samples
as `record --push` takes of one busy CPU in a minute.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from timing import FOLDER

HOSTS, FILES_PER_HOST = 100, 10
SAMPLING = "-e {cpu-clock,page-faults} -F 10000 --call-graph dwarf --switch-output 1M"
MOST_SECONDS_PER_HOST = 60

# Each takes the seconds for which it runs.
SERVICES = {
    "python": ["/usr/bin/python3.11", f"{FOLDER}/jobs/python_job.py"],
    "node": ["node", "--no-deprecation", f"{FOLDER}/jobs/node_job.cjs"],
}


def record_host(cohort: str, folder: Path, number: int) -> None:
    host = f"host{number:03}"
    service = list(SERVICES)[number % len(SERVICES)]
    labels = ["--label", f"host={host}", "--label", f"service={service}"]
    job = [*SERVICES[service], str(MOST_SECONDS_PER_HOST)]
    command = [cohort, "record", "-q", "-N", *SAMPLING.split(), *labels, "-o", str(folder / host), "--", *job]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, process_group=0) as recorder:
        # The last file is still being written.
        while len(list(folder.glob(f"{host}.*"))) <= FILES_PER_HOST:
            if recorder.poll() is not None:
                sys.exit(f"ended too early: {' '.join(command)}")
            time.sleep(0.05)
        os.killpg(recorder.pid, signal.SIGTERM)
    for extra in sorted(folder.glob(f"{host}.*"))[FILES_PER_HOST:]:
        extra.unlink()


def fleet_recordings(cohort: str) -> Path:
    """Their folder. The first call makes them, which takes about 4 minutes and 1 GB."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    folder = Path(os.environ.get("BENCH_RECORDINGS", cache / "bench-recordings")) / "fleet"
    if folder.exists():
        return folder
    print(f"{'fleet':15} recording into {folder}", flush=True)
    unfinished = folder.with_suffix(".part")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    with ThreadPoolExecutor(len(SERVICES)) as pool:
        list(pool.map(lambda number: record_host(cohort, unfinished, number), range(HOSTS)))
    return unfinished.rename(folder)
