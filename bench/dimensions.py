"""The ways in which cohort's input can be large, for growth.py.

Each function makes, in the current folder, an input whose size follows `n`, and returns the command lines
to try on it. Lists in options grow together with the recording, so that a search through them shows.
"""

import os
import random
import subprocess
from pathlib import Path
from typing import Callable, Iterable, NamedTuple

from made_up import CODE, NO_PID, PID, STEP, Jitdump, Recording, function, name_functions

Maker = Callable[[int], list[str]]


class Dimension(NamedTuple):
    make: Maker
    n: int
    needs_root: bool


DIMENSIONS: dict[str, Dimension] = {}


def dimension(n: int, needs_root: bool = False) -> Callable[[Maker], Maker]:
    def register(make: Maker) -> Maker:
        DIMENSIONS[make.__name__.replace("_", "-")] = Dimension(make, n, needs_root)
        return make

    return register


REPORT = "report --stdio --symfs ."
SCRIPT = "script --symfs ."
DIFF = "diff --symfs . perf.data perf.data"
INJECT = "inject -i perf.data -o -"
EXPORTS = [f"export --symfs . --format {form} -o -" for form in ("folded", "svg", "pprof", "firefox")]
READERS = [REPORT, f"{REPORT} --format json", SCRIPT, DIFF, "flame --symfs . -o -", *EXPORTS, f"{INJECT} -b"]
STACK_VIEWS = [
    f"{REPORT} -H",
    f"{REPORT} --peek f1",
    f"{REPORT} -g callee --no-children",
    f"{REPORT} --focus 1 --ignore 23 --hide 4",
    f"{REPORT} --parent 7$ -g none",
    f"{DIFF} --format html",
]
KERNEL_START, MODULES_START = 0xFFFFFFFF81000000, 0xFFFFFFFFA0000000


def shuffled(n: int) -> list[int]:
    return random.Random(1).sample(range(n), n)


def listed(values: Iterable[object]) -> str:
    return ",".join(map(str, values))


def sample_each_function(n: int, path: str = "perf.data") -> None:
    name_functions(n)
    with Recording(path) as recording:
        for i in shuffled(n):
            recording.sample([function(i), function(i // 10), function(1)])


@dimension(5_000)
def symbols(n: int) -> list[str]:
    sample_each_function(n)
    return [*READERS, *STACK_VIEWS]


@dimension(5_000)
def stacks(n: int) -> list[str]:
    name_functions(100)
    generator = random.Random(1)
    with Recording() as recording:
        for _ in range(n):
            recording.sample([function(generator.randrange(100)) for _ in range(8)])
    return [*READERS, *STACK_VIEWS]


@dimension(30_000)
def samples(n: int) -> list[str]:
    name_functions(100)
    with Recording() as recording:
        for i in range(n):
            recording.sample([function(i % 100), function(i % 7), function(1)])
    return [*READERS, f"{REPORT} --sort time --time-quantum 1ms"]


@dimension(600)
def depth(n: int) -> list[str]:
    """One long line of calls, which every sample shares. Each row would show the rest of it as its graph."""
    name_functions(n + 200)
    with Recording() as recording:
        for i in range(200):
            recording.sample([function(n + i), *map(function, range(n))])
    return [line.replace("report", "report -g none") for line in READERS] + STACK_VIEWS[1:3]


@dimension(600)
def recursion(n: int) -> list[str]:
    name_functions(3)
    with Recording() as recording:
        for i in range(200):
            recording.sample([function(level % 3) for level in range(n - i)])
    return [*READERS, *STACK_VIEWS]


@dimension(3_000)
def threads(n: int) -> list[str]:
    """They all live at once."""
    name_functions(100)
    tids = range(PID + 1, PID + 1 + n)
    with Recording() as recording:
        for tid in tids:
            recording.fork(PID, tid)
            recording.name(f"t{tid}", tid=tid)
        for tid in [*tids, *tids]:
            recording.switch(tid, is_out=False)
            recording.sample([function(tid % 100), function(1)], tid=tid)
            recording.switch(tid, is_out=True)
        for tid in tids:
            recording.exit(PID, tid)
    views = ["--sort tid", "-H", "--tasks", "--latency", "--peek f1"]
    return [*READERS, *(f"{REPORT} {view}" for view in views), "waits --top 0", "waits --format json"]


def start_processes(n: int, parent_of: Callable[[int], int]) -> list[str]:
    name_functions(100)
    pids = range(PID + 1, PID + 1 + n)
    with Recording() as recording:
        for pid in pids:
            recording.fork(pid, pid, parent_of(pid))
            recording.switch(pid, is_out=False, pid=pid)
            recording.name(f"p{pid}", pid, is_exec=True)
            recording.map(2 * CODE, 4096, "/missing/program", pid)
            recording.map(3 * CODE, 4096, pid=pid)
            recording.sample([2 * CODE, function(pid % 100)], pid)
            recording.switch(pid, is_out=True, pid=pid)
        for pid in reversed(pids):
            recording.switch(pid, is_out=False, pid=pid)
            recording.exit(pid, pid, parent_of(pid))
    return [*READERS, f"{REPORT} --sort pid", "waits", "waits --format json"]


@dimension(2_000)
def processes(n: int) -> list[str]:
    return [*start_processes(n, lambda _: PID), f"{REPORT} --mmaps"]


@dimension(2_000)
def generations(n: int) -> list[str]:
    """Each process starts the next."""
    return start_processes(n, lambda pid: pid - 1)


@dimension(20_000)
def mappings(n: int) -> list[str]:
    """In no order, and then some forks."""
    with Recording() as recording:
        for i in shuffled(n):
            recording.map(2 * CODE + 8192 * i, 4096)
            recording.sample([2 * CODE + 8192 * i])
        for pid in range(PID + 1, PID + 201):
            recording.fork(pid, pid)
            recording.exit(pid, pid)
    return [f"{REPORT} --sort dso", SCRIPT, f"{REPORT} --tasks", f"{INJECT} -b"]


def map_binaries(paths: Iterable[str], offset: int) -> list[str]:
    with Recording() as recording:
        for i, path in enumerate(paths):
            recording.map(2 * CODE + (i << 20), 1 << 20, path)
            recording.sample([2 * CODE + (i << 20) + offset])
    return [*READERS, f"{REPORT} -H", "buildid-list"]


@dimension(2_000)
def missing_binaries(n: int) -> list[str]:
    """Half of them have one name."""
    return map_binaries((f"/missing/{i}/lib{i % 2 * i}.so" for i in range(n)), 8)


def compile_library(source: str, path: str, *options: str) -> None:
    """Its code is at the same offset in the file as in memory, from 0x1000 on."""
    Path("source.c").write_text(source)
    subprocess.check_call(["cc", "-shared", "-nostdlib", *options, "-o", path, "source.c"])


@dimension(300)
def binaries(n: int) -> list[str]:
    compile_library("int f(int x) { return x + 1; }", "library.so", "-g", "-Wl,--build-id=none")
    for i in range(n):
        Path(f"lib{i}.so").write_bytes(Path("library.so").read_bytes())
    return map_binaries((f"/lib{i}.so" for i in range(n)), 0x1001)


def sample_library(size: int, step: int) -> list[str]:
    with Recording() as recording:
        recording.map(2 * CODE, 1 << 28, "/library.so")
        for offset in range(0x1000, 0x1000 + size, step):
            recording.sample([2 * CODE + offset])
    return [REPORT, f"{REPORT} --sort srcline", f"{SCRIPT} --inline", "annotate --stdio --symfs . f0"]


@dimension(10_000)
def elf_symbols(n: int) -> list[str]:
    lines = (f'asm(".type f{i}, %function; f{i}: .fill 16, 1, 0x90; .size f{i}, 16");\n' for i in range(n))
    compile_library("".join(lines), "library.so")
    return sample_library(16 * n, 16)


@dimension(1_000)
def inlined_calls(n: int) -> list[str]:
    """All in one function."""
    source = "static inline __attribute__((always_inline)) void inner(void) { asm(\".fill 16, 1, 0x90\"); }\n"
    compile_library(source + "void f0(void) {\n" + "inner();\n" * n + "}\n", "library.so", "-g")
    return sample_library(16 * n, 4)


@dimension(20_000)
def jit_loads(n: int) -> list[str]:
    with Recording() as recording, Jitdump(recording) as dump:
        for i in shuffled(n):
            dump.load(CODE + 32 * i, f"f{i}")
            if i % 4 == 0:
                recording.sample([CODE + 32 * i])
    return ["report --stdio", "script"]


@dimension(10_000)
def jit_reloads(n: int) -> list[str]:
    """One address is loaded again and again, beside code that stays and a gap."""
    with Recording() as recording, Jitdump(recording) as dump:
        dump.load(CODE, "staying")
        for i in range(n):
            dump.load(CODE + 32, f"f{i % 10}")
            recording.sample([CODE + 32, CODE + 8, CODE + 72])
    return ["report --stdio", "script"]


@dimension(300)
def jit_images(n: int) -> list[str]:
    jit_loads(n)
    return [f"{INJECT} --jit"]


@dimension(800)
def events(n: int) -> list[str]:
    name_functions(100)
    with Recording(events=n) as recording:
        for i in range(10 * n):
            recording.sample([function(i % 97), function(1)], event=i % n)
    views = ["", "--format json", "--format csv", "-H", "--peek f1"]
    return [*(f"{REPORT} {view}" for view in views), SCRIPT, DIFF, "evlist", f"{INJECT} -b"]


@dimension(400)
def cpus(n: int) -> list[str]:
    """In each round each CPU has its own stretch of the file, and their times interleave."""
    name_functions(100)
    with Recording() as recording:
        for _ in range(5):
            start = recording.time
            for cpu in range(n):
                recording.time = start + cpu
                for i in range(10):
                    recording.sample([function(i)], cpu=cpu)
            recording.end_round()
    return [f"{REPORT} --sort cpu", SCRIPT, f"{REPORT} --cpu {listed(range(0, n, 2))}"]


@dimension(60)
def modules(n: int) -> list[str]:
    with Recording() as recording, open("kallsyms", "w") as kallsyms:
        recording.map(KERNEL_START, 1 << 24, "[kernel.kallsyms]_text", NO_PID)
        kallsyms.write(f"{KERNEL_START:x} T _text\n")
        for module in range(n):
            start = MODULES_START + (module << 16)
            recording.map(start, 1 << 16, f"[m{module}]", NO_PID)
            kallsyms.writelines(f"{start + 64 * i:x} t m{module}_f{i}\t[m{module}]\n" for i in range(300))
            recording.sample([start + 8])
    return [f"{REPORT} --kallsyms kallsyms"]


@dimension(3_000)
def kernel_programs(n: int) -> list[str]:
    with Recording() as recording:
        for i in shuffled(n):
            recording.kernel_program(MODULES_START + 256 * i, 128, f"bpf_prog_{i}")
            recording.sample([MODULES_START + 256 * i])
    return [REPORT, SCRIPT]


@dimension(5_000)
def data_addresses(n: int) -> list[str]:
    """Half of the loads are of a line each, and half are of one line, from a function each."""
    name_functions(n)
    with Recording(of_memory=True) as recording:
        for i in range(2 * n):
            data = 2 * CODE + (64 * (i // 4) if i % 4 < 2 else 0)
            recording.sample([function(i // 2)], tid=PID + i % 2, cpu=i % 2, data=data)
    return [f"mem {view} --symfs ." for view in ("report", "report -D", "sharing", "sharing --format json")]


@dimension(1_200)
def option_lists(n: int) -> list[str]:
    """An argument is at most 128 KB long."""
    name_functions(n)
    with Recording() as recording:
        for i in range(n):
            recording.name(f"p{i}", PID + 1 + i)
            recording.map(CODE, 4096, f"/missing/l{i}", PID + 1 + i)
        start = recording.time
        for i in range(20 * n):
            recording.sample([function(i % n)] if i % 2 else [CODE], PID if i % 2 else PID + 1 + i // 2 % n)
    pids = listed(range(PID + 1, PID + 1 + n))
    starts = range(start, recording.time, 50 * STEP)
    times = (f"{time / 1e9:.5f},{(time + STEP) / 1e9:.5f}" for time in starts)
    lists = [f"--pid {pids}", f"--tid {pids}", f"--time '{' '.join(times)}'"]
    for option, letter in (("symbols", "f"), ("comms", "p"), ("dsos", "l")):
        lists.append(f"--{option} {listed(f'{letter}{i}' for i in range(n))}")
    return [f"{command} {option}" for command in (REPORT, SCRIPT) for option in lists]


@dimension(16)
def diff_runs(n: int) -> list[str]:
    """So many on each side."""
    for side in ("old", "new"):
        os.mkdir(side)
        for run in range(n):
            sample_each_function(500, f"{side}/{run}.data")
    series = " ".join(f"old/{run}.data" for run in range(n))
    return ["diff --symfs . --old old --new new", f"diff --symfs . {series}"]


@dimension(30)
def compared_commands(n: int) -> list[str]:
    compare = "compare -e task-clock -w 0"
    return [f"{compare} -r 3 -P n 1 {n} 'true {{n}}'", f"{compare} -r {2 * n} true 'true 2'"]


@dimension(20_000, needs_root=True)
def system_calls(n: int) -> list[str]:
    return [f"trace {view} -m 64M -o /dev/stdout -- syscalls count {n}" for view in ("", "-s")]


@dimension(200, needs_root=True)
def traced_threads(n: int) -> list[str]:
    Path("go").touch()
    return [f"{command} -- crowd {n} 10" for command in ("trace -S -o /dev/stdout", "waits -g")]


@dimension(10_000, needs_root=True)
def function_calls(n: int) -> list[str]:
    save = f"calls sealed --save perf.data -- repeater sealed {n}"
    return [save, f"calls -i perf.data --slowest {n // 100}"]
