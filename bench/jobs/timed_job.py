"""Fixed work in the standard library, most of it in Python. It writes the time taken to ./seconds."""

import ast
import difflib
import io
import json
import time
import tokenize
from pathlib import Path

SOURCE = Path(difflib.__file__).read_text()


def work() -> None:
    tree = ast.parse(SOURCE)
    rewritten = ast.unparse(tree)
    ast.dump(tree)
    list(tokenize.generate_tokens(io.StringIO(SOURCE).readline))
    list(difflib.unified_diff(SOURCE.splitlines()[:600], rewritten.splitlines()[:600]))
    json.dumps([{"number": number, "list": [1, 2]} for number in range(2000)], indent=1)


start = time.monotonic()
for _ in range(12):
    work()
Path("seconds").write_text(str(time.monotonic() - start))
