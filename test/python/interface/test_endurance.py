"""Runs the runtime for long, and under the sanitizers."""

import platform
import subprocess
from pathlib import Path

import pytest
import tfimp

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[3]
INPUTS = ROOT / "test/Runtime/Inputs"
TOOLS = Path(tfimp.__file__).parents[2] / "bin"
RUNTIME = ROOT / "lib/Runtime"
SOURCES = [
    *sorted(RUNTIME.glob("Core/*.cpp")),
    *sorted(RUNTIME.glob("Hosted/*.cpp")),
    *sorted(RUNTIME.glob("Checkpoint/*.cpp")),
    *sorted(RUNTIME.glob("Platforms/Linux/*.cpp")),
    *sorted(RUNTIME.glob("Platforms/POSIX/*.cpp")),
    RUNTIME / "Platforms/Format.cpp",
    RUNTIME / f"Platforms/{platform.machine()}.cpp",
]


def run(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def build(program, *arguments):
    """Builds one of the C programs of the lit tests."""
    source = INPUTS / f"{program.name}.c"
    folders = [f"-I{ROOT}/include", f"-I{program.parent}"]
    run("clang-22", "-g", "-fuse-ld=lld", *folders, source, *arguments, "-o", program)
    return program


def test_a_minute_of_calls_and_a_thousand_loads(service, tmp_path):
    run(build(tmp_path / "stress"), service, "60", "1000")


@pytest.mark.parametrize("sanitizers", ["address,undefined", "thread"])
def test_sanitizers(sanitizers, service_source, tmp_path):
    """The model goes through LLVM IR, to meet a runtime that is built here."""
    flags = [f"-fsanitize={sanitizers}", "-fno-sanitize=vptr,function", "-fno-sanitize-recover=all"]
    stage, code, library = (tmp_path / f"service.{suffix}" for suffix in ["mlir", "ll", "so"])
    run(TOOLS / "tfimp-compile", service_source, "--emit=llvm", "-o", stage)
    run(TOOLS / "tfimp-translate", stage, "--mlir-to-llvmir", "-o", code)
    run(TOOLS / "tfimp-translate", stage, "--mlir-to-header", "-o", tmp_path / "service.h")
    run(
        *["clang++-22", "-std=c++20", "-O1", "-gline-tables-only", "-fno-exceptions", "-fno-rtti"],
        *[*flags, f"-I{ROOT}/include", "-shared", "-fPIC", "-nostdlib++", "-fuse-ld=lld"],
        *["-Wl,--defsym=tfimp_get_model=service_get_model", code, *SOURCES, "-o", library],
    )
    run(build(tmp_path / "interface", *flags, library))
    run(build(tmp_path / "stress", *flags), library, "10", "20")
