"""tamper.py FILE HOW NUMBER: changes a recording of cohort's to what a busy machine would have left.

running SHARE     the events were enabled for 100 seconds, and had a counter for this share of them
lost COUNT        so many samples did not fit in the ring buffer
throttled COUNT   the kernel throttled sampling so many times
unfinished 0      the recorder was killed before it wrote the totals
"""
import struct
import sys
from collections.abc import Iterator

LOST, THROTTLE, READ = 2, 5, 8
PIPE_HEADER_SIZE = 16
DATA_SECTION_AT, FEATURE_BITS_AT, FEATURE_BITS_SIZE = 40, 72, 32
TIMES_IN_READ = 24
ENABLED = 100 * 10**9
TRAILER_ROOM = 48

path, how, number = sys.argv[1:]
with open(path, "rb") as source:
    data = bytearray(source.read())
is_pipe = struct.unpack_from("<Q", data, 8)[0] == PIPE_HEADER_SIZE
start, size = struct.unpack_from("<QQ", data, DATA_SECTION_AT)
if is_pipe:
    start, size = PIPE_HEADER_SIZE, len(data) - PIPE_HEADER_SIZE


def totals() -> Iterator[int]:
    offset = start
    while offset < start + size:
        kind, _, length = struct.unpack_from("<IHH", data, offset)
        if kind == READ:
            yield offset
        offset += length


def append(kind: int, words: list[int], times: int) -> None:
    """The features after the records are dropped; the prologue has a copy of them."""
    body = struct.pack(f"<{len(words)}Q", *words) + bytes(TRAILER_ROOM)
    data[start + size:] = (struct.pack("<IHH", kind, 0, 8 + len(body)) + body) * times
    struct.pack_into("<QQ", data, DATA_SECTION_AT, start, len(data) - start)
    data[FEATURE_BITS_AT:FEATURE_BITS_AT + FEATURE_BITS_SIZE] = bytes(FEATURE_BITS_SIZE)


if how == "running":
    for total in totals():
        struct.pack_into("<QQ", data, total + TIMES_IN_READ, ENABLED, int(ENABLED * float(number)))
elif how == "lost":
    append(LOST, [0, int(number)], 1)
elif how == "throttled":
    append(THROTTLE, [0, 0, 0], int(number))
elif how == "unfinished":
    del data[next(totals()):]
    if not is_pipe:
        struct.pack_into("<QQ", data, DATA_SECTION_AT, start, 0)
else:
    sys.exit(__doc__)
with open(path, "wb") as target:
    target.write(data)
