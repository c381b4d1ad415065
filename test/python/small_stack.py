"""Makes this process's models run on a stack of 32 KiB. A call that needs more kills it."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

from tfimp._instance import Instance

ROOT = Path(__file__).parents[2]


def use_small_stacks():
    with tempfile.NamedTemporaryFile(suffix=".so") as library:
        command = ["clang-22", "-shared", "-fPIC", "-xc", "-o", library.name]
        source = ROOT / "test/python/Inputs/small_stack.h"
        subprocess.run([*command, f"-I{ROOT}/include", source], check=True)
        run_on_small_stack = ctypes.CDLL(library.name).runOnSmallStack
    run_on_small_stack.argtypes = 4 * [ctypes.c_void_p]

    def run(instance, entry, inputs, outputs, options, cancelled):
        if status := run_on_small_stack(instance.handle, entry, inputs, outputs):
            instance._raise(status)

    Instance.run = run
