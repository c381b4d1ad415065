"""Runs models on an emulated Cortex-M, for `--platform` and a core of benchmarks/firmware.py."""

import re
import subprocess
import tempfile
from pathlib import Path

import firmware
from worker import Crash, Refusal, Unsupported

# A microcontroller needs its shapes when compiling.
MODES = ["static", "constant"]


def compile_object(core, source, folder, flags=()):
    """Returns the object, and the bytes that the summary says it takes."""
    model = Path(folder, "model.o")
    command = [firmware.COMPILER, source, *core.flags, *flags, "-o", model]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode not in (0, 1):
        raise Crash(f"tfimp-compile ended with {done.returncode}: {done.stderr}")
    if done.returncode:
        is_limit = re.search("microcontroller|32-bit pointers cannot", done.stderr)
        raise (Unsupported if is_limit else Refusal)(done.stderr)
    return model, firmware.read_footprint(done.stdout)


def run_calls(platform, source, calls, flags=()):
    """Calls one instance with each list of inputs, and returns a `firmware.Run` for each."""
    core = firmware.CORES[platform]
    with tempfile.TemporaryDirectory() as folder:
        model, footprint = compile_object(core, source, folder, flags)
        try:
            runs = firmware.run(core, model, calls)
        except firmware.ModelError as error:
            raise Refusal(str(error)) from None
        except firmware.TooLarge as error:
            raise Unsupported(str(error)) from None
        except RuntimeError as error:
            raise Crash(str(error)) from None
    used = max(run.stack_bytes for run in runs)
    if used > footprint["stack"]:
        raise Crash(f"a run took {used} bytes of stack, but the summary says {footprint['stack']}")
    return runs


def run(platform, path, feeds, outputs, options):
    flags = [f"--input={name}" for name in feeds] + [f"--output={name}" for name in outputs]
    (result,) = run_calls(platform, path, [list(feeds.values())], flags)
    return dict(zip(outputs, result.outputs, strict=True))
