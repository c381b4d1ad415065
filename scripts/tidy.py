"""Runs clang-tidy on the project's sources, or on those named, skipping the ones known clean.

A source is known clean if it passed with the same flags, configuration and headers.
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tfimport" / "tidy"
DATABASE = BUILD / "tidy"
TIDY = "clang-tidy-22"
PLUGIN_SOURCE = ROOT / "scripts/TidyScope.cpp"
PLUGIN = DATABASE / "TidyScope.so"
# The programs that include a compiled model's header, and a lit test that writes it.
HEADER_WRITERS = {
    "examples/bare-metal/main.c": "Target/bare-metal.test",
    "examples/digits/main.c": "Pipelines/digits-example.test",
    "examples/jpeg-classifier/main.c": "Pipelines/jpeg-classifier-example.test",
    "examples/training/main.c": "Pipelines/training-example.test",
    "test/Runtime/CUDA/Inputs/calls.cpp": "Runtime/CUDA/calls.test",
    "test/Runtime/CUDA/Inputs/main.c": "Runtime/CUDA/driver.test",
    "test/Runtime/Inputs/interface.c": "Runtime/interface.test",
    "test/Runtime/Inputs/memory.c": "Runtime/memory.test",
    "test/Runtime/Inputs/no-heap.c": "Runtime/no-heap.test",
    "test/Target/Inputs/two-models.c": "Target/link.test",
    "test/python/Inputs/codecs.c": "Runtime/own-allocator.test",
    "test/python/Inputs/run.c": "Runtime/own-allocator.test",
    "test/python/Inputs/text.c": "Target/system-libraries.test",
}
# The programs for a microcontroller.
FIRMWARE = ("benchmarks/firmware.c", "examples/bare-metal/")


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout


@functools.cache
def digest(path: Path) -> str:
    # Generated files name the checkout, which should not matter.
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).hexdigest()


def read_dependencies() -> dict[Path, list[Path]]:
    """Returns the project's own files that each source was compiled from."""
    dependencies = {}
    for record in output_of("ninja", "-C", "build", "-t", "deps").split("\n\n"):
        names = [line.strip() for line in record.splitlines()[1:]]
        paths = [Path(os.path.normpath(BUILD / name)) for name in names]
        own = [path for path in paths if path.is_relative_to(ROOT) and path.suffix != ".pch"]
        # An object that the usual build leaves out may be from files that have moved since.
        if all(path.exists() for path in own):
            dependencies.update({path: own for path in own if path.suffix == ".cpp"})
    return dependencies


def list_program_flags(source: Path) -> list[str]:
    """What the build does not compile is a program that uses the project's headers."""
    foreign = [Path(output_of("llvm-config-22", "--includedir").strip()), BUILD / "lib/Formats"]
    if writer := HEADER_WRITERS.get(str(source.relative_to(ROOT))):
        test = BUILD / "test" / writer
        foreign.append(test.parent / "Output" / f"{test.name}.tmp")
    own = [ROOT / "include", ROOT / "lib", BUILD / "include"]
    target = []
    if str(source.relative_to(ROOT)).startswith(FIRMWARE):
        own += [ROOT / "examples/bare-metal", ROOT / "include/TFImport/Runtime"]
        target = ["--target=thumbv7em-none-eabi", "-ffreestanding", "-nostdlibinc"]
    return [
        *target,
        "-std=gnu11" if source.suffix == ".c" else "-std=c++20",
        *(f"-I{folder}" for folder in own),
        *(f"-isystem{folder}" for folder in foreign),
    ]


def check(source: Path, inputs: list[str] | None) -> bool:
    """Returns whether `source` is clean. `inputs` holds all that decides this, if it is known."""
    marker = CACHE / hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
    if inputs and marker.exists():
        return True
    command = [TIDY, "--quiet", f"--load={PLUGIN}", str(source)]
    command += ["-p", str(DATABASE)] if inputs else ["--", *list_program_flags(source)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    elif inputs:
        marker.touch()
    return result.returncode == 0


def write_database() -> list[dict[str, str]]:
    """Writes one command for each source. CMake's list lacks those for other platforms."""
    own = json.loads((BUILD / "compile_commands.json").read_text())
    every = json.loads(output_of("ninja", "-C", "build", "-t", "compdb"))
    others = [entry for entry in every if "/Runtime/Platforms/" in entry["file"]]
    for entry in others:
        entry["command"] = re.sub(r"^.*?\bccache ", "", entry["command"])
    entries = list({entry["file"]: entry for entry in others + own}.values())
    DATABASE.mkdir(exist_ok=True)
    (DATABASE / "compile_commands.json").write_text(json.dumps(entries))
    return entries


def build_plugin() -> None:
    flags = output_of("llvm-config-22", "--cxxflags").split()
    command = ["clang++-22", "-shared", "-fPIC", *flags, str(PLUGIN_SOURCE), "-o", str(PLUGIN)]
    subprocess.run(command, check=True)


def main() -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    names = sys.argv[1:] or output_of("git", "ls-files", "*.c", "*.cpp").splitlines()
    database = write_database()
    build_plugin()
    commands = {Path(entry["file"]): entry["command"].replace(str(ROOT), "") for entry in database}
    dependencies = read_dependencies()
    version = output_of(TIDY, "--version").splitlines()[0]
    setup = [version, digest(ROOT / ".clang-tidy"), digest(PLUGIN_SOURCE)]

    def inputs_of(source: Path) -> list[str] | None:
        if source not in dependencies or source not in commands:
            return None
        return [*setup, commands[source], *sorted(map(digest, dependencies[source]))]

    sources = [ROOT / name for name in names]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = list(pool.map(check, sources, map(inputs_of, sources)))
    print(f"clang-tidy: {sum(clean)} of {len(clean)} files are clean")
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
