"""make_up.py FILE PROGRAM KIND <SAMPLES: writes a recording that takes hardware which the tests do not have.

PROGRAM is linked at a fixed address, with a build id. KIND is one of:

lbr        LBR call stacks, from an LBR of 8 entries
branches   plain branch records
aarch64    chains of frame pointers with the link register

Each line is a sample, with these fields. A place is a symbol, a number, or their sum, as in main+4.

chain=PLACE,...               the call chain, innermost first; kernel addresses come first
branches=FROM>TO[>FLAGS],...  newest first; FLAGS is the third word of a perf_branch_entry
lr=PLACE                      the link register

A line "record TYPE HEX" is a record of the kernel's with that body.
"""
import os
import re
import struct
import subprocess
import sys

IP, TID, TIME, CALLCHAIN, PERIOD, BRANCH_STACK, REGS_USER = 1, 2, 4, 32, 256, 2048, 4096
BRANCH_USER, BRANCH_ANY, BRANCH_CALL_STACK, BRANCH_HW_INDEX = 1, 8, 1 << 11, 1 << 17
COMM, SAMPLE, MMAP2 = 3, 9, 10
KERNEL, USER, HAS_BUILD_ID = 1, 2, 1 << 14
CONTEXTS = {KERNEL: 2**64 - 128, USER: 2**64 - 512}
ARCH, BRANCH_FEATURE, CPU_PMU_CAPS = 6, 15, 28
LINK_REGISTER, ABI_64 = 30, 2
HEADER_SIZE, ATTR_SIZE = 104, 96
PID, LOAD_ADDRESS, LBR_DEPTH = 100, 0x400000, 8

path, program, kind = sys.argv[1:]
program = os.path.abspath(program)
listing = subprocess.check_output(["nm", "--defined-only", program], text=True)
symbols = {name: int(value, 16) for value, _, name in map(str.split, listing.splitlines())}


def address(place: str) -> int:
    return sum(symbols[part] if part in symbols else int(part, 0) for part in place.split("+"))


def mode_of(place: int) -> int:
    return KERNEL if place >> 63 else USER


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def text(value: str) -> bytes:
    return value.encode() + bytes(8 - len(value.encode()) % 8)


def sized_text(value: str) -> bytes:
    return struct.pack("<I", len(text(value))) + text(value)


def record(record_type: int, misc: int, body: bytes) -> bytes:
    return struct.pack("<IHH", record_type, misc, 8 + len(body)) + body


def process() -> bytes:
    notes = subprocess.check_output(["readelf", "-n", program], text=True)
    build_id = bytes.fromhex(re.findall(r"Build ID: (\w+)", notes)[0])
    task = struct.pack("<II", PID, PID)
    mapping = words(LOAD_ADDRESS, 1 << 20, 0) + struct.pack("<I20sII", len(build_id), build_id, 5, 2)
    name = record(COMM, 0, task + text(os.path.basename(program)))
    return name + record(MMAP2, USER | HAS_BUILD_ID, task + mapping + text(program))


def call_chain(places: list[int]) -> bytes:
    chain: list[int] = []
    for place in places:
        if CONTEXTS[mode_of(place)] not in chain:
            chain.append(CONTEXTS[mode_of(place)])
        chain.append(place)
    return words(len(chain), *chain)


def branch_stack(field: str) -> bytes:
    branches = [(branch + ">0").split(">")[:3] for branch in field.split(",") if branch]
    return words(len(branches), 0, *(address(word) for branch in branches for word in branch))


def sample(line: str, time: int) -> bytes:
    if line.startswith("record "):
        _, record_type, content = line.split(maxsplit=2)
        return record(int(record_type), KERNEL, bytes.fromhex(content))
    fields = dict(field.split("=") for field in line.split())
    chain = [address(place) for place in fields["chain"].split(",")]
    body = words(chain[0]) + struct.pack("<II", PID, PID) + words(time, 1000)
    if kind != "branches":
        body += call_chain(chain)
    if kind == "aarch64":
        body += words(ABI_64, address(fields["lr"]))
    else:
        body += branch_stack(fields.get("branches", ""))
    return record(SAMPLE, mode_of(chain[0]), body)


def attr() -> bytes:
    fields, branch_types, registers = {
        "lbr": (CALLCHAIN | BRANCH_STACK, BRANCH_USER | BRANCH_CALL_STACK | BRANCH_HW_INDEX, 0),
        "branches": (BRANCH_STACK, BRANCH_ANY | BRANCH_HW_INDEX, 0),
        "aarch64": (CALLCHAIN | REGS_USER, 0, 1 << LINK_REGISTER),
    }[kind]
    fields |= IP | TID | TIME | PERIOD
    type_and_size = struct.pack("<II", 0, ATTR_SIZE)
    return type_and_size + words(0, 1000, fields, 0, 0, 0, 0, 0, branch_types, registers, 0)


def features() -> dict[int, bytes]:
    bodies = {ARCH: sized_text("aarch64" if kind == "aarch64" else "x86_64")}
    if kind == "branches":
        bodies[BRANCH_FEATURE] = b""
    if kind == "lbr":
        bodies[CPU_PMU_CAPS] = struct.pack("<I", 1) + sized_text("branches") + sized_text(str(LBR_DEPTH))
    return bodies


def feature_sections(bodies: list[bytes], offset: int) -> bytes:
    offset += 16 * len(bodies)
    table = b""
    for body in bodies:
        table += words(offset, len(body))
        offset += len(body)
    return table + b"".join(bodies)


attrs = attr() + words(0, 0)
data = process() + b"".join(sample(line, 10**9 + 1000 * number) for number, line in enumerate(sys.stdin))
data_offset = HEADER_SIZE + len(attrs)
header = b"PERFILE2" + words(HEADER_SIZE, len(attrs), HEADER_SIZE, len(attrs), data_offset, len(data), 0, 0)
header += words(sum(1 << number for number in features()), 0, 0, 0)
with open(path, "wb") as target:
    target.write(header + attrs + data + feature_sections(list(features().values()), data_offset + len(data)))
