"""Compares compiled random graphs with TensorFlow, and shrinks those that fail.

Usage: campaign.py FIRST_SEED COUNT [--path NAME...] [--in-turn] [--patterns] [--keep FOLDER]
                   [--tools FOLDER]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# TensorFlow reads these when it is imported. Its oneDNN kernels corrupt the heap on some graphs.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"

import numpy as np
from generator import Program, agree_on_specials, finite_part
from rules import PATTERNS, RULES

TOOLS = Path(__file__).resolve().parents[3] / "build/bin"
# The flags of each way to compile.
PATHS = {
    "tuned": [],
    "unoptimized": ["--no-optimize"],
    "emulated": ["--target=cuda-emulated"],
}


class Failure(Exception):
    pass


def run_tool(tool, *arguments):
    command = [TOOLS / tool, *arguments]
    done = subprocess.run(command, capture_output=True, timeout=300, check=False)
    if done.returncode != 0:
        raise Failure(f"{tool} ends with {done.returncode}: {done.stderr.decode()[:1000]}")
    return done.stdout


def write(program, folder):
    """Writes the graph and its inputs, and returns the flags that name its outputs."""
    graph, feeds = program.build()
    (folder / "graph.pb").write_bytes(graph.SerializeToString())
    for name, value in feeds.items():
        np.save(folder / f"{name}.npy", value)
    return [f"--input={name}" for name in feeds] + [f"--output={x.name}" for x in program.outputs]


def run(program, folder, flags, threads=2):
    """Returns the compiled model's outputs."""
    ports = write(program, folder)
    run_tool("tfimp-compile", folder / "graph.pb", "-o", folder / "graph.so", *ports, *flags)
    files = [f"{port}={folder}/{port.partition('=')[2]}.npy" for port in ports]
    run_tool("tfimp-run", folder / "graph.so", f"--threads={threads}", *files)
    return [np.load(folder / f"{node.name}.npy") for node in program.outputs]


def check(program, folder, flags):
    for node, found in zip(program.outputs, run(program, folder, flags), strict=True):
        if (found.shape, found.dtype) != (node.shape, node.value.dtype):
            raise Failure(f"{node.name} is {found.dtype}{found.shape}, not {node.shape}")
        if not agree_on_specials(found, node.value):
            raise Failure(f"{node.name} has NaN or infinities in other places")
        error = np.abs(finite_part(found).astype(float) - finite_part(node.value)).max(initial=0)
        if not error <= node.tolerance:
            raise Failure(f"{node.name} is off by {error:.3g}, but may be by {node.tolerance:.3g}")


def find_failure(program, folder, flags):
    try:
        check(program, folder, flags)
    except Failure as failure:
        return str(failure)
    return None


def investigate(program, folder, flags):
    """Returns None, or describes the smallest failing program and leaves it in `folder`."""
    if not find_failure(program, folder, flags):
        return None
    smallest = program.shrink(lambda simpler: find_failure(simpler, folder, flags))
    steps = " ".join(node.name for node in smallest.list_nodes())
    return f"{find_failure(smallest, folder, flags)}\n  in {steps}"


def main():
    global TOOLS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--path", nargs="+", choices=PATHS, default=list(PATHS))
    parser.add_argument("--in-turn", action="store_true", help="give each graph one of the paths")
    parser.add_argument("--patterns", action="store_true", help="use only the rules of patterns")
    parser.add_argument("--keep", type=Path, default=TOOLS.parent / "random-graphs")
    parser.add_argument("--tools", type=Path, default=TOOLS, help="another build's bin folder")
    args = parser.parse_args()
    TOOLS = args.tools
    args.keep.mkdir(parents=True, exist_ok=True)
    failures = 0
    for seed in range(args.first, args.first + args.count):
        program = Program.random(seed, PATTERNS if args.patterns else RULES)
        for path in [args.path[seed % len(args.path)]] if args.in_turn else args.path:
            with tempfile.TemporaryDirectory(dir=args.keep) as folder:
                if report := investigate(program, Path(folder), PATHS[path]):
                    failures += 1
                    kept = Path(folder).rename(tempfile.mkdtemp("", f"{seed}-{path}-", args.keep))
                    print(f"{kept}: {report}", flush=True)
    print(f"{args.count} graphs, {failures} failures")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
