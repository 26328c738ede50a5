"""holds.py KIND OLD NEW: fails unless the file NEW has all that a release wrote to OLD. It may have more.

json    one or more JSON documents, with the same values
shape   the same for two different runs: the same keys, with values of the same types
csv     lines of separated values; more columns may follow the old ones
"""
import csv
import json
import math
import re
import sys
from collections.abc import Iterator
from typing import Any

# Their words are for people, and may change.
SENTENCES = {"withheld", "reason"}
LISTS_OF_SENTENCES = {"notes", "diagnostics"}

# Code with no symbol goes by the start of its function, where the first release gave each address a row.
NAMELESS = re.compile(r"0x[0-9a-f]{16}")


def type_name(value: Any) -> str:
    return "number" if type(value) in (int, float) else type(value).__name__


def same_scalar(old: Any, new: Any) -> bool:
    if isinstance(old, float) or isinstance(new, float):
        return math.isclose(old, new, rel_tol=1e-9)
    if isinstance(old, str) and NAMELESS.fullmatch(old) and NAMELESS.fullmatch(new):
        return int(new, 16) <= int(old, 16)
    return bool(old == new)


def value_faults(old: Any, new: Any, path: str, key: str = "") -> Iterator[str]:
    if type_name(old) != type_name(new):
        yield f"{path} was {old!r:.80}, and is {new!r:.80}"
    elif key in SENTENCES | LISTS_OF_SENTENCES:
        return
    elif isinstance(old, dict):
        for name in old:
            if name in new:
                yield from value_faults(old[name], new[name], f"{path}.{name}", name)
            else:
                yield f"{path}.{name} is gone"
    elif isinstance(old, list):
        if key.endswith("metrics"):
            known = {metric["name"] for metric in old}
            new = [metric for metric in new if metric.get("name") in known]
        if len(old) != len(new):
            yield f"{path} had {len(old)} items, and has {len(new)}"
        for index, (old_item, new_item) in enumerate(zip(old, new)):
            yield from value_faults(old_item, new_item, f"{path}[{index}]")
    elif not same_scalar(old, new):
        yield f"{path} was {old!r}, and is {new!r}"


def shapes(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Each path with its type. Whether a value is null may differ from run to run."""
    yield path, "key"
    if value is not None:
        yield path, type_name(value)
    if isinstance(value, dict):
        for name, member in value.items():
            if name in LISTS_OF_SENTENCES:
                member = member[:0]
            yield from shapes(member, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from shapes(item, f"{path}[]")


def shape_faults(old: Any, new: Any) -> Iterator[str]:
    for path, kind in sorted(set(shapes(old)) - set(shapes(new))):
        yield f"{path} is no longer a {kind}"


def documents(text: str) -> list[Any]:
    try:
        return [json.loads(text)]
    except json.JSONDecodeError:
        return [json.loads(line) for line in text.splitlines()]


def rows(text: str) -> list[list[str]]:
    return list(csv.reader(line for line in text.splitlines() if line and not line.startswith("#")))


def faults(kind: str, old_text: str, new_text: str) -> Iterator[str]:
    read = rows if kind == "csv" else documents
    old = read(old_text)
    new = read(new_text)
    if not any(old):
        yield "the release wrote nothing"
    elif kind == "shape":
        yield from shape_faults(old, new)
    elif kind == "csv":
        shortened = [new_row[:len(old_row)] for old_row, new_row in zip(old, new)]
        yield from value_faults(old, shortened + new[len(old):], "line")
    else:
        yield from value_faults(old, new, "document")


def main() -> None:
    kind, old_path, new_path = sys.argv[1:]
    if kind not in ("json", "shape", "csv"):
        sys.exit(__doc__)
    with open(old_path) as old, open(new_path) as new:
        found = list(faults(kind, old.read(), new.read()))
    if found:
        sys.exit("\n".join(found[:20]))


main()
