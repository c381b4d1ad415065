"""Makes this process's models run on a stack of 32 KiB. A call that needs more kills it."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

from tfimp import _capi, _native

ROOT = Path(__file__).parents[2]


def use_small_stacks():
    with tempfile.NamedTemporaryFile(suffix=".so") as library:
        command = ["clang-22", "-shared", "-fPIC", "-xc", "-o", library.name]
        source = ROOT / "test/python/Inputs/small_stack.h"
        subprocess.run([*command, f"-I{ROOT}/include", source], check=True)
        run_on_small_stack = ctypes.CDLL(library.name).runOnSmallStack
    run_on_small_stack.argtypes = 4 * [ctypes.c_void_p]

    run = _native.run
    run_type = dict(_capi.Functions._fields_)["run"]

    def run_through_stand_in(instance, *arguments):
        @run_type
        def forward(_, entry, inputs, input_count, outputs, output_count, options):
            return run_on_small_stack(instance, entry, inputs, outputs)

        model = _capi.Model(functions=ctypes.pointer(_capi.Functions(run=forward)))
        stand_in = ctypes.pointer(model)
        return run(ctypes.addressof(stand_in), *arguments)

    _native.run = run_through_stand_in
