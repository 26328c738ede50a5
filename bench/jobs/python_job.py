"""CPython parses, compiles and pickles its own library in two processes, for so many seconds."""

import ast
import glob
import os
import pickle
import sys
import time

end = time.time() + float(sys.argv[1])
child = os.fork()
while time.time() < end:
    for name in sorted(glob.glob("/usr/lib/python3.11/*.py"))[:40]:
        with open(name, encoding="utf-8") as file:
            tree = ast.parse(file.read())
        compile(tree, name, "exec")
        pickle.loads(pickle.dumps(ast.dump(tree).split(",")))
if child:
    os.wait()
