"""Links a model into firmware, and runs that under qemu-system-arm. The tests use it too."""

import dataclasses
import functools
import io
import re
import struct
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples/bare-metal"
COMPILER = ROOT / "build/bin/tfimp-compile"

Array = np.ndarray[Any, Any]

# By their numbers in tfimp.h.
DTYPES = dict(
    enumerate(
        [None, "f4", "f8", "i4", "u1", "i2", "i1", None, "c8", "i8", "?", "i1", "u1", "i4"]
        + [ml_dtypes.bfloat16, "i2", "u2", "u2", "c16", "f2", None, None, "u4", "u8"]
    )
)


@dataclasses.dataclass(frozen=True)
class Core:
    triple: str
    cpu: str
    float_abi: str
    # QEMU's flags.
    board: str
    # Where the board has 2 MiB for the program, and 4 MiB of RAM.
    flash: int = 0x1000
    ram: int = 0x2000_0000

    @property
    def flags(self) -> list[str]:
        """Those for tfimp-compile."""
        return ["--triple", self.triple, "--cpu", self.cpu]


# This board's core is an M0, which faults on what an M0+ could not run.
_M0 = "microbit -global nrf51-soc.flash-size=0x400000 -global nrf51-soc.sram-size=0x400000"
_M55 = ("mps3-an547", 0x0100_0000, 0x2100_0000)
CORES = {
    "cortex-m0plus": Core("thumbv6m-none-eabi", "cortex-m0plus", "soft", _M0),
    "cortex-m3": Core("thumbv7m-none-eabi", "cortex-m3", "soft", "mps2-an385"),
    "cortex-m4": Core("thumbv7em-none-eabi", "cortex-m4", "soft", "mps2-an386"),
    "cortex-m4f": Core("thumbv7em-none-eabihf", "cortex-m4", "hard", "mps2-an386"),
    "cortex-m7f": Core("thumbv7em-none-eabihf", "cortex-m7", "hard", "mps2-an500"),
    # The M55's board stands in, whose memory is easier to reach.
    "cortex-m33f": Core("thumbv8m.main-none-eabihf", "cortex-m33", "hard", *_M55),
    "cortex-m55": Core("thumbv8.1m.main-none-eabihf", "cortex-m55", "hard", *_M55),
}


class ModelError(Exception):
    """The model returned a failure, with this message."""


class TooLarge(Exception):
    """The model does not fit the board."""


@dataclasses.dataclass
class Run:
    outputs: list[Array]
    instructions: int
    stack_bytes: int


def read_footprint(summary: str) -> dict[str, int]:
    """Returns the bytes of `flash`, `code`, `RAM` and `stack` that tfimp-compile has printed."""
    patterns = {
        "flash": r"flash: ([\d,]+)",
        "code": r"([\d,]+) of code",
        "RAM": r"RAM: ([\d,]+)",
        "stack": r"stack: at most ([\d,]+)",
    }
    return {key: int(re.findall(x, summary)[0].replace(",", "")) for key, x in patterns.items()}


def _run_gcc(core: Core, *arguments: str | Path) -> None:
    machine = [f"-mcpu={core.cpu}", "-mthumb", f"-mfloat-abi={core.float_abi}"]
    command = ["arm-none-eabi-gcc", *machine, "-nostdlib", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if "overflowed" in done.stderr:
        raise TooLarge("the board has too little flash")
    if done.returncode or done.stderr:
        raise RuntimeError(done.stderr)


@functools.cache
def _build_runner(core: Core) -> tempfile.TemporaryDirectory[str]:
    """Returns a folder with all of the firmware but the model."""
    folder = tempfile.TemporaryDirectory(prefix="tfimp-firmware-")
    sources = [Path(__file__).with_suffix(".c"), EXAMPLE / "startup.c"]
    includes = [f"-I{EXAMPLE}", f"-I{ROOT}/include/TFImport/Runtime"]
    _run_gcc(core, "-O1", "-ffreestanding", "-r", *includes, *sources, f"-o{folder.name}/runner.o")
    Path(folder.name, "board.ld").write_text(
        f"""MEMORY {{
          VECTORS : ORIGIN = 0, LENGTH = 4K
          FLASH : ORIGIN = {core.flash}, LENGTH = 2M
          RAM : ORIGIN = {core.ram}, LENGTH = 4M
        }}
        INCLUDE "{EXAMPLE}/sections.ld"
        """
    )
    return folder


def _read_run(reply: io.BytesIO) -> Run:
    ticks, ticks_of_million, stack_bytes, count = struct.unpack("4I", reply.read(16))
    outputs = []
    for _ in range(count):
        dtype, rank, size = struct.unpack("3I", reply.read(12))
        shape = np.frombuffer(reply.read(8 * rank), np.int64)
        outputs.append(np.frombuffer(reply.read(size), DTYPES[dtype]).reshape(shape))
    return Run(outputs, round(ticks * 1e6 / ticks_of_million), stack_bytes)


def run(core: Core, model: Path, calls: Sequence[Sequence[Array]]) -> list[Run]:
    """Calls one instance of the object `model`, whose name is `model`, with each list of inputs."""
    runner = _build_runner(core).name
    program = model.with_suffix(".elf")
    _run_gcc(core, f"-T{runner}/board.ld", f"{runner}/runner.o", model, "-lgcc", f"-o{program}")

    header = model.with_suffix(".h").read_text()
    memory_size = int(re.findall(r"#define model_memory_size (\d+)", header)[0])
    inputs = b"".join(np.asarray(x).tobytes() for call in calls for x in call)
    model.with_name("request").write_bytes(struct.pack("2I", memory_size, len(calls)) + inputs)
    # With -icount, the board's clock advances by a nanosecond for each instruction.
    flags = f"-M {core.board} -display none -semihosting -icount shift=0,align=off,sleep=off"
    command = ["qemu-system-arm", *flags.split(), "-kernel", program.name]
    done = subprocess.run(command, cwd=model.parent, capture_output=True, timeout=600, check=False)
    if done.returncode:
        error = {4: TooLarge, 5: ModelError}.get(done.returncode, RuntimeError)
        raise error(done.stderr.decode(errors="replace"))
    reply = io.BytesIO(model.with_name("reply").read_bytes())
    return [_read_run(reply) for _ in calls]
