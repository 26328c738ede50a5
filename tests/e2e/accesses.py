"""accesses.py FILE [struct]: makes up a recording of memory accesses from lines on standard input.

map PID START LENGTH OFFSET PROTECTION PATH [shared|BUILD_ID]    PROTECTION is as in rw-
load|store NAME=NUMBER...                                         a sample; the names are those of DEFAULTS

With `struct` the samples have WEIGHT_STRUCT, and else WEIGHT. Every thread is named "app".
"""
import struct
import sys

ZEROS = "tid cpu ip addr weight ins_lat retire_lat source phys page_size"
DEFAULTS = dict.fromkeys(ZEROS.split(), 0) | {"pid": 100, "period": 1, "times": 1}
EVENTS = {"load": (1, 0x1CD), "store": (2, 0x2CD)}
IP, TID, TIME, ADDR, CPU, PERIOD, WEIGHT, DATA_SRC = 1, 2, 4, 8, 1 << 7, 1 << 8, 1 << 14, 1 << 15
IDENTIFIER, PHYS_ADDR, DATA_PAGE_SIZE, WEIGHT_STRUCT = 1 << 16, 1 << 19, 1 << 22, 1 << 24
COMM, SAMPLE, MMAP2 = 3, 9, 10
IN_KERNEL, IN_USER, MMAP_DATA, MMAP_BUILD_ID = 1, 2, 1 << 13, 1 << 14
MAP_SHARED, MAP_PRIVATE = 1, 2
TYPE_RAW, ATTR_SIZE, HEADER_SIZE, SAMPLE_ID_ALL = 4, 128, 104, 1 << 18

has_struct = sys.argv[2:] == ["struct"]
records = bytearray()
named_threads: set[int] = set()
inodes: dict[str, int] = {}


def padded(text: str) -> bytes:
    return text.encode() + bytes(8 - len(text) % 8)


def now() -> int:
    return 10**9 + len(records)


def add_record(kind: int, misc: int, body: bytes) -> None:
    records.extend(struct.pack("<IHH", kind, misc, 8 + len(body)) + body)


def add_side_band(kind: int, misc: int, pid: int, tid: int, body: bytes) -> None:
    ids = struct.pack("<II", pid, tid)
    add_record(kind, misc, ids + body + ids + struct.pack("<QQQ", now(), 0, 1))


def name_thread(pid: int, tid: int) -> None:
    if tid not in named_threads:
        named_threads.add(tid)
        add_side_band(COMM, 0, pid, tid, padded("app"))


def add_mapping(words: list[str]) -> None:
    pid, start, length, offset = (int(word, 0) for word in words[:4])
    letters, path = words[4:6]
    protection = sum(1 << bit for bit, letter in enumerate("rwx") if letter in letters)
    flags = MAP_SHARED if words[6:] == ["shared"] else MAP_PRIVATE
    inode = inodes.setdefault(path, len(inodes) + 1) if flags == MAP_SHARED else 0
    name_thread(pid, pid)
    misc = IN_USER if "x" in letters else IN_USER | MMAP_DATA
    identity = struct.pack("<IIQQ", 0, 0, inode, 0)
    if words[6:] and flags == MAP_PRIVATE:
        build_id = bytes.fromhex(words[6])
        identity = struct.pack("<I20s", len(build_id), build_id)
        misc |= MMAP_BUILD_ID
    body = struct.pack("<QQQ24sII", start, length, offset, identity, protection, flags) + padded(path)
    add_side_band(MMAP2, misc, pid, pid, body)


def add_sample(event: str, words: list[str]) -> None:
    told = DEFAULTS | {name: int(value, 0) for name, value in (word.split("=") for word in words)}
    if told.keys() != DEFAULTS.keys():
        sys.exit(__doc__)
    tid = told["tid"] or told["pid"]
    name_thread(told["pid"], tid)
    weight = told["weight"]
    if has_struct:
        weight |= told["ins_lat"] << 32 | told["retire_lat"] << 48
    mode = IN_KERNEL if told["ip"] >> 63 else IN_USER
    rest = [told["addr"], told["cpu"], told["period"], weight]
    rest += [told["source"], told["phys"], told["page_size"]]
    for _ in range(told["times"]):
        head = struct.pack("<QQIIQ", EVENTS[event][0], told["ip"], told["pid"], tid, now())
        add_record(SAMPLE, mode, head + struct.pack("<7Q", *rest))


def attr_of(config: int) -> bytes:
    fields = IDENTIFIER | IP | TID | TIME | ADDR | CPU | PERIOD | DATA_SRC | PHYS_ADDR | DATA_PAGE_SIZE
    fields |= WEIGHT_STRUCT if has_struct else WEIGHT
    attr = struct.pack("<IIQQQQQ", TYPE_RAW, ATTR_SIZE, config, 1, fields, 0, SAMPLE_ID_ALL)
    return attr.ljust(ATTR_SIZE, b"\0")


for line in sys.stdin:
    first, *others = line.split()
    if first == "map":
        add_mapping(others)
    else:
        add_sample(first, others)

ids = b"".join(struct.pack("<Q", event_id) for event_id, _ in EVENTS.values())
attrs = b"".join(
    attr_of(config) + struct.pack("<QQ", HEADER_SIZE + 8 * place, 8)
    for place, (_, config) in enumerate(EVENTS.values())
)
attrs_at = HEADER_SIZE + len(ids)
header = b"PERFILE2" + struct.pack(
    "<6Q", HEADER_SIZE, ATTR_SIZE + 16, attrs_at, len(attrs), attrs_at + len(attrs), len(records)
)
with open(sys.argv[1], "wb") as target:
    target.write(header.ljust(HEADER_SIZE, b"\0") + ids + attrs + records)
