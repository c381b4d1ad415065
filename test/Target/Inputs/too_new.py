"""Lists what an object needs that glibc 2.28 lacks: `OBJECT LIBRARY...`."""

import re
import subprocess
import sys


def list_symbols(*arguments):
    return subprocess.check_output(["llvm-nm", *arguments], text=True)


first = {}
for library in sys.argv[2:]:
    defined = list_symbols("--dynamic", "--defined-only", library)
    for name, version in re.findall(r" (\w+)@+GLIBC_([\d.]+)$", defined, re.M):
        release = tuple(map(int, version.split(".")))
        first[name] = min(first.get(name, release), release)

needed = set(re.findall(r" U (\w+)", list_symbols("--undefined-only", sys.argv[1])))
needed.discard("_GLOBAL_OFFSET_TABLE_")
print("all", len(needed))
print("missing or newer than 2.28:", sorted(n for n in needed if first.get(n, (3,)) > (2, 28)))
