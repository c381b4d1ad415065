"""Reads what a model for a GPU would run, with no GPU: its kernels' grids and their machine code.

`ptxas` of the CUDA toolkit assembles the PTX, as the driver would, and `nvdisasm` lists the result.
This is the PTX for any device, and not Hopper's own.
"""

import importlib.util
import math
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import tfimp

TOOLS = Path(tfimp.__file__).parents[2] / "bin"
TENSOR_OPCODES = ("HMMA", "IMMA")
MULTIPROCESSORS = 132
# With either, a kernel has work for them all.
ENOUGH_MULTIPLICATIONS, ENOUGH_BYTES = 1 << 24, 1 << 20


def find_nvdisasm() -> str | None:
    """NVIDIA's wheel keeps it in its package."""
    package = importlib.util.find_spec("nvidia")
    folders = (package.submodule_search_locations or []) if package else []
    carried = (str(path) for folder in folders for path in Path(folder).glob("*/bin/nvdisasm"))
    return next(carried, shutil.which("nvdisasm"))


PTXAS, NVDISASM = shutil.which("ptxas"), find_nvdisasm()


def run(*command: str | Path | None) -> str:
    """Returns all that a command prints."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if result.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{result.stderr}")
    return result.stdout + result.stderr


@dataclass(frozen=True)
class Loop:
    instructions: list[str]

    @property
    def opcodes(self) -> Counter[str]:
        return Counter(re.split(r"[. ]", text)[0] for text in self.instructions)

    @property
    def products(self) -> int:
        """How many of the instructions are for tensor cores."""
        return sum(self.opcodes[opcode] for opcode in TENSOR_OPCODES)

    @property
    def lead(self) -> int:
        """The fewest products between a load from shared memory and the first use of its result."""
        leads = []
        for start, text in enumerate(self.instructions):
            if not (load := re.match(r"LDSM\S* R(\d+)", text)):
                continue
            registers = "|".join(str(int(load[1]) + offset) for offset in range(4))
            count = 0
            for later in self.instructions[start + 1 :] + self.instructions[:start]:
                if re.search(rf",.*\bR({registers})\b", later):
                    break
                count += later.startswith(TENSOR_OPCODES)
            leads.append(count)
        return min(leads, default=0)


@dataclass(frozen=True)
class Function:
    """What one launch runs."""

    registers: int
    spilled_bytes: int
    # Of the loops that use tensor cores, the one that also copies the tiles.
    main_loop: Loop | None
    uses_tensor_cores: bool


def rank(loop: Loop) -> tuple[bool, int]:
    return loop.opcodes["LDGSTS"] + loop.opcodes["LDG"] > 0, len(loop.instructions)


def parse_function(listing: str, report: str) -> Function:
    instructions: list[str] = []
    labels, loops = {}, []
    for line in listing.splitlines():
        if label := re.match(r"(\.L_\w+):", line):
            labels[label[1]] = len(instructions)
        elif found := re.match(r"\s+/\*\w+\*/\s+(?:@!?\w+ )?(.*?)\s*;", line):
            instructions.append(found[1])
            if (branch := re.match(r"BRA.*\((\.L_\w+)\)", found[1])) and branch[1] in labels:
                loops.append(Loop(instructions[labels[branch[1]] :]))
    loops = [loop for loop in loops if loop.products]
    return Function(
        registers=int(re.findall(r"Used (\d+) registers", report)[0]),
        spilled_bytes=int(re.findall(r"(\d+) bytes stack frame", report)[0]),
        main_loop=max(loops, key=rank, default=None),
        uses_tensor_cores=Loop(instructions).products > 0,
    )


def assemble(model: Path, *flags: str) -> dict[str, Function]:
    """Compiles a model, and returns its functions as they are for sm_90."""
    binary, ptx, cubin = (model.with_suffix(suffix) for suffix in (".o", ".ptx", ".cubin"))
    run(TOOLS / "tfimp-compile", model, "--target=cuda", *flags, "-o", binary)
    ptx.write_bytes(re.findall(rb"\.version \S+\s+\.target sm_80[^\0]*", binary.read_bytes())[0])

    def split(pattern: str, text: str) -> dict[str, str]:
        parts = re.split(pattern, text, flags=re.MULTILINE)
        return dict(zip(parts[1::2], parts[2::2], strict=True))

    reports = split(
        r"Compiling entry function '(\w+)'",
        run(PTXAS, ptx, "-arch=sm_90", "-v", "-o", cubin),
    )
    listings = split(r"^\.text\.(\w+):", run(NVDISASM, "--print-code", cubin))
    return {name: parse_function(listings[name], report) for name, report in reports.items()}


@dataclass(frozen=True)
class Kernel:
    """A kernel of a model whose sizes are all known."""

    name: str
    schedule: str
    # How often a call of the model runs it.
    calls: int
    # Of its tensors, but for those that it only picks elements of, and of its result.
    bytes: int
    result_bytes: int
    result_type: str
    multiplications: int
    # The function and the blocks of each launch.
    launches: list[tuple[str, int]]

    @property
    def has_enough_work(self) -> bool:
        return self.multiplications >= ENOUGH_MULTIPLICATIONS or self.bytes >= ENOUGH_BYTES

    @property
    def leaves_idle(self) -> bool:
        """Whether it has work for all of an H100's multiprocessors, and blocks for fewer."""
        return self.has_enough_work and self.launches[0][1] < MULTIPROCESSORS


def parse_type(text: str) -> tuple[list[int], str]:
    *sizes, element = text.split("x")
    return list(map(int, sizes)), element


def count_bytes(text: str) -> int:
    shape, element = parse_type(text)
    return math.prod(shape) * math.ceil(int(re.sub(r"\D", "", element) or 64) / 8)


def count_multiplications(body: str) -> int:
    """Adds up the iterations of the reductions of two tensors."""
    total = 0
    for line in re.findall(r'linalg\.generic .*"reduction".*', body):
        maps = re.findall(r"-> \((.*?)\)>", line)
        shapes = [parse_type(text)[0] for text in re.findall(r"tensor<(\w+)>", line)]
        loops = {
            index: size
            for indices, shape in zip(maps, shapes, strict=False)
            for index, size in zip(indices.split(", "), shape, strict=False)
            if re.fullmatch(r"d\d+", index)
        }
        total += math.prod(loops.values()) if len(maps) == 3 else 0
    return total


def list_kernels(schedules: Path) -> list[Kernel]:
    """Takes what `--emit schedules` wrote, and returns the kernels that run on the device."""

    def read_functions(*passes: str) -> tuple[str, dict[str, str]]:
        text = run(TOOLS / "tfimp-opt", schedules, *passes, "--mlir-print-local-scope")
        pattern = r"^  func\.func private @(\w+)(.*?)^  }"
        return text, dict(re.findall(pattern, text, re.MULTILINE | re.DOTALL))

    module, bodies = read_functions()
    launched, emitted = read_functions("--tfimp-gpu-emit-kernels")
    for_hopper = re.findall(r"gpu\.func @(\w+).*kernel\.on_hopper = true", launched)
    kernels = []
    for name, body in bodies.items():
        header = body.partition("\n")[0]
        if not (schedule := re.search(r"#kernel\.gpu\.(\w+(<.*?>)?)", header)):
            continue
        *inputs, result = re.findall(r"memref<(\w+)>", header)
        tables = re.findall(r"tensor\.extract .* : tensor<(\w+)>", body)
        sizes = [count_bytes(text) for text in [*inputs, result] if text not in tables]
        launches = re.findall(r"gpu\.launch_func +\S*::@(\w+) +blocks in \(%c(\d+)", emitted[name])
        kernels.append(
            Kernel(
                name,
                schedule[1],
                calls=len(re.findall(rf"host\.launch @{name}\(", module)),
                bytes=sum(sizes),
                result_bytes=count_bytes(result),
                result_type=parse_type(result)[1],
                multiplications=count_multiplications(body),
                launches=[
                    (each, int(blocks)) for each, blocks in launches if each not in for_hopper
                ],
            )
        )
    return kernels


def write_schedules(model: Path, *flags: str) -> Path:
    """Returns a file beside the model, with its kernels and their schedules but no weights."""
    schedules = model.with_suffix(".mlir")
    printing = ["--emit=schedules", "--mlir-elide-resource-strings-if-larger=0"]
    run(TOOLS / "tfimp-compile", model, "--target=cuda", *flags, *printing, "-o", schedules)
    return schedules
