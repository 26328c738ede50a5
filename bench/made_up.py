"""Writes recordings of any size and shape, for growth.py. Time advances by itself with each record."""

import struct
from pathlib import Path
from typing import Sequence

IP, TID, TIME, ADDR, CALLCHAIN, CPU, PERIOD = 1, 2, 4, 8, 32, 128, 256
WEIGHT, DATA_SRC, IDENTIFIER = 1 << 14, 1 << 15, 1 << 16
LOST, COMM, EXIT, FORK, SAMPLE, MMAP2, SWITCH, KSYMBOL, FINISHED_ROUND = 2, 3, 4, 7, 9, 10, 14, 17, 68
KERNEL, USER, SWITCH_OUT, COMM_EXEC = 1, 2, 1 << 13, 1 << 13
CONTEXTS = {KERNEL: 2**64 - 128, USER: 2**64 - 512}
SOFTWARE, CPU_CLOCK, PAGE_FAULTS = 1, 0, 2
SAMPLE_ID_ALL, CONTEXT_SWITCH = 1 << 18, 1 << 26
CONTENDED_LOAD = 0x2 | (0x2 | 0x40) << 5 | 0x10 << 19  # it hit L3, and another core had changed the line
HEADER_SIZE, ATTR_SIZE = 104, 128
NO_PID = 2**32 - 1
PID = 5_100_000  # above any that the kernel gives
CODE = 0x10000000
STEP = 10_000  # nanoseconds from one record to the next


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def text(value: str) -> bytes:
    return value.encode() + bytes(8 - len(value.encode()) % 8)


class Recording:
    """It begins with one process, PID, which has anonymous code at CODE. `with` finishes the file."""

    def __init__(self, path: str = "perf.data", events: int = 1, of_memory: bool = False) -> None:
        self.file = open(path, "wb")
        self.time = 10**9
        self.events = events
        self.of_memory = of_memory
        fields = IDENTIFIER | IP | TID | TIME | CPU | PERIOD | CALLCHAIN
        fields |= ADDR | WEIGHT | DATA_SRC if of_memory else 0
        self.file.write(bytes(HEADER_SIZE) + words(*range(1, events + 1)))
        for event in range(events):
            attr = struct.pack("<II", SOFTWARE, ATTR_SIZE)
            config = PAGE_FAULTS if event else CPU_CLOCK
            attr += words(config, STEP, fields, 0, SAMPLE_ID_ALL | CONTEXT_SWITCH)
            self.file.write(attr.ljust(ATTR_SIZE, b"\0") + words(HEADER_SIZE + 8 * event, 8))
        self.data_start = self.file.tell()
        self.name("program")
        self.map(CODE, 1 << 28)

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *_: object) -> None:
        data = (self.data_start, self.file.tell() - self.data_start)
        attrs = (HEADER_SIZE + 8 * self.events, (ATTR_SIZE + 16) * self.events)
        self.file.seek(0)
        self.file.write(b"PERFILE2" + words(HEADER_SIZE, ATTR_SIZE + 16, *attrs, *data))
        self.file.close()

    def record(self, kind: int, misc: int, body: bytes) -> None:
        self.file.write(struct.pack("<IHH", kind, misc, 8 + len(body)) + body)
        self.time += STEP

    def side_band(self, kind: int, misc: int, body: bytes, pid: int, tid: int) -> None:
        self.record(kind, misc, body + struct.pack("<II", pid, tid) + words(self.time, 0, 1))

    def name(self, name: str, pid: int = PID, tid: int = 0, is_exec: bool = False) -> None:
        body = struct.pack("<II", pid, tid or pid) + text(name)
        self.side_band(COMM, COMM_EXEC if is_exec else 0, body, pid, tid or pid)

    def fork(self, pid: int, tid: int, parent: int = PID) -> None:
        self.side_band(FORK, 0, struct.pack("<IIIIQ", pid, parent, tid, parent, self.time), pid, tid)

    def exit(self, pid: int, tid: int, parent: int = PID) -> None:
        self.side_band(EXIT, 0, struct.pack("<IIIIQ", pid, parent, tid, parent, self.time), pid, tid)

    def map(self, start: int, size: int, path: str = "//anon", pid: int = PID) -> None:
        read_and_execute, private = 5, 2
        body = struct.pack("<II", pid, pid) + words(start, size, 0, 0, 0, 0)
        body += struct.pack("<II", read_and_execute, private) + text(path)
        self.side_band(MMAP2, KERNEL if pid == NO_PID else USER, body, pid, pid)

    def kernel_program(self, start: int, size: int, name: str) -> None:
        self.side_band(KSYMBOL, 0, struct.pack("<QIHH", start, size, 1, 0) + text(name), PID, PID)

    def switch(self, tid: int, is_out: bool, pid: int = PID) -> None:
        self.side_band(SWITCH, SWITCH_OUT if is_out else 0, b"", pid, tid)

    def lose(self, count: int) -> None:
        self.side_band(LOST, 0, words(1, count), PID, PID)

    def end_round(self) -> None:
        self.record(FINISHED_ROUND, 0, b"")

    def sample(
        self, stack: Sequence[int], pid: int = PID, tid: int = 0, event: int = 0, cpu: int = 0, data: int = 0
    ) -> None:
        mode = KERNEL if stack[0] >> 63 else USER
        body = struct.pack("<QQIIQ", event + 1, stack[0], pid, tid or pid, self.time)
        body += words(data) if self.of_memory else b""
        body += words(cpu, STEP, 1 + len(stack), CONTEXTS[mode], *stack)
        body += words(100, CONTENDED_LOAD) if self.of_memory else b""
        self.record(SAMPLE, mode, body)


def function(number: int) -> int:
    """An address within one of those that name_functions names."""
    return CODE + 64 * number + 8


def name_functions(count: int) -> None:
    """In a perf map of PID, which `--symfs .` finds."""
    Path("tmp").mkdir(exist_ok=True)
    with open(f"tmp/perf-{PID}.map", "w") as file:
        file.writelines(f"{CODE + 64 * number:x} 40 f{number}\n" for number in range(count))


class Jitdump:
    """The jitdump of PID in a recording, whose clock it shares. Each load has 16 bytes of code."""

    def __init__(self, recording: Recording) -> None:
        magic, version, header_size, x86_64 = 0x4A695444, 1, 40, 62
        path = Path(f"jit-{PID}.dump").resolve()
        self.recording = recording
        self.loads = 0
        self.file = open(path, "wb")
        self.file.write(struct.pack("<6IQQ", magic, version, header_size, x86_64, 0, PID, recording.time, 0))
        recording.map(0x1000, 4096, str(path))

    def __enter__(self) -> "Jitdump":
        return self

    def __exit__(self, *_: object) -> None:
        self.file.close()

    def load(self, address: int, name: str) -> None:
        code = b"\x90" * 16
        body = struct.pack("<II", PID, PID) + words(address, address, len(code), self.loads)
        body += name.encode() + b"\0" + code
        self.file.write(struct.pack("<IIQ", 0, 16 + len(body), self.recording.time) + body)
        self.recording.time += STEP
        self.loads += 1
