"""shares.py MODE ROUNDS [wait]: programs whose profiles are known.

With "wait" they start and end only when the recorder has caught up, for it can read frames only
while they live.
"""

import ctypes
import mmap
import os
import sys
import threading
import time
from typing import Callable, Iterator

STEPS = 20000


def heavy() -> None:
    for step in range(3 * STEPS):
        step * step  # heavy's line


def light() -> None:
    for step in range(STEPS):
        step * step


def first_caller() -> None:
    heavy()  # first_caller's line


def second_caller() -> None:
    light()


def after_comparison() -> None:
    """Debian's CPython 3.11 leaves the address of a comparison of strings on its C stack."""
    for character in "abcdefghij" * 1000:
        if character == " ":  # the comparison's line
            return
        character in "0123456789"
        character in "+-*/"
        character in "()[]"
        character in "<=>"
        character in ".,;"


def shares() -> None:
    first_caller()
    second_caller()


def brief_one() -> int:
    return sum((1, 2, 3))


def brief_two(a: int = 1, b: int = 2, c: int = 3) -> int:
    return a + b + c


def via_one() -> int:
    return brief_one()


def via_two() -> int:
    return brief_two()


def churn() -> None:
    """Each call is over long before it can be read, and another's frame takes its place."""
    for _ in range(STEPS):
        via_one()
        via_two()


def toucher() -> None:
    with mmap.mmap(-1, 200 * mmap.PAGESIZE) as pages:
        for page in range(200):
            pages[page * mmap.PAGESIZE] = 1


def faults() -> None:
    toucher()
    light()


def generator() -> Iterator[None]:
    for _ in range(60):
        yield heavy()


async def coroutine() -> None:
    for _ in generator():
        pass


class Größe:
    def __init__(self) -> None:
        __import__("asyncio").run(coroutine())


def thread_start() -> None:
    sorted([1], key=lambda _: bool(Größe()))


def kinds() -> None:
    thread = threading.Thread(target=thread_start)
    thread.start()
    thread.join()


def descend(depth: int) -> None:
    """Through C at each level, and so past the copy of the stack."""
    if depth:
        list(map(descend, [depth - 1]))
    else:
        for _ in range(60):
            heavy()


def deep() -> None:
    descend(200)


def is_recorded(name: bytes) -> bool:
    with open(os.environ.get("RECORDING", "perf.data"), "rb") as recording:
        return name in recording.read()


def forks() -> None:
    """A child is gone after a few samples, unless none of its kind has been read yet."""
    if os.fork() == 0:
        shares()
        deadline = time.monotonic() + 30
        while not is_recorded(b"first_caller") and time.monotonic() < deadline:
            shares()
        os.execv("/bin/true", ["true"])
    os.wait()


def new_function(name: str) -> Callable[[], None]:
    scope: dict[str, Callable[[], None]] = {}
    exec(compile(f"def {name}():\n for i in range({STEPS}): i * i", name + ".py", "exec"), scope)
    return scope[name]


def scribble() -> None:
    """Gives a new function a name and a file that are of no known kind of string."""
    victim = new_function(f"victim{time.monotonic_ns()}")
    state = ctypes.c_uint8.from_address(id(victim.__code__.co_filename) + 32)
    saved, state.value = state.value, 0
    victim()
    state.value = saved


def wait_for_recorder() -> None:
    """Runs a new function until the recording has its name, and so every sample before."""
    name = f"marker{time.monotonic_ns()}"
    marker = new_function(name)
    deadline = time.monotonic() + 60
    while not is_recorded(name.encode()):
        assert time.monotonic() < deadline, "the recorder reads no frames"
        for _ in range(50):
            marker()


def main() -> None:
    work = globals()[sys.argv[1]]
    waits = sys.argv[3:] == ["wait"]
    if waits:
        wait_for_recorder()
    for _ in range(int(sys.argv[2])):
        work()
    if waits:
        wait_for_recorder()


main()
