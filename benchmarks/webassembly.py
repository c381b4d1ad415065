"""Times WebAssembly in Node beside native SSE code on one thread, after checking both."""

import argparse
import math
import sys
import tempfile
from pathlib import Path

from contest import HERE, MODELS, Entrant, Result, compile_with_tfimport, export, hold, print_table
from engines import OURS
from inputs import write_samples

NATIVE, WASM = "SSE", "WebAssembly"


def measure(model: str, precision: str, args: argparse.Namespace) -> dict[str, Result]:
    folder = export(model, ["1.pb"])
    flags = ["--quiet", *args.flag]
    if precision != "f32":
        flags.append(f"--precision={precision}")
    if precision == "int8":
        flags.append(f"--calibrate={write_samples(model, folder)}")
    with tempfile.TemporaryDirectory() as scratch:
        library, module = Path(scratch, "native.so"), Path(scratch, "model.wasm")
        native = compile_with_tfimport(folder / "1.pb", library, [*flags, "--cpu=x86-64-v2"])
        wasm = compile_with_tfimport(folder / "1.pb", module, [*flags, "--triple=wasm32"])
        entrants = {
            NATIVE: Entrant(OURS, library, native),
            WASM: Entrant(OURS, module, wasm, server=(args.node, HERE / "webassembly.mjs")),
        }
        return hold(entrants, folder, batch=1, threads=1, rounds=args.rounds, precision=precision)


def run_precision(precision: str, args: argparse.Namespace) -> bool:
    """Prints the table of one precision. Returns whether all the outputs were right."""
    rows, ratios = [], []
    for model in args.model:
        results = measure(model, precision, args)
        if len(results) < 2:
            rows.append([model, *"-" * 5])
            ratios.append(math.nan)
            continue
        native, wasm = results[NATIVE], results[WASM]
        ratios.append(wasm.milliseconds / native.milliseconds)
        rows.append(
            [model, f"{native.milliseconds:.1f}", f"{wasm.milliseconds:.1f}", f"{ratios[-1]:.2f}"]
            + [f"{1000 * wasm.start.seconds:.0f}", f"{wasm.start.megabytes:.0f}"]
        )
    mean = math.prod(ratios) ** (1 / len(ratios))
    print_table(
        f"Batch 1, 1 thread, {precision}, in ms",
        ["model", NATIVE, WASM, "ratio", "loading and the first call", "peak memory, MB"],
        [*rows, ["geometric mean", "", "", f"{mean:.2f}", "", ""]],
    )
    return not math.isnan(mean)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--precision", nargs="+", choices=["f32", "int8"], default=["f32"])
    parser.add_argument("--rounds", type=int, default=3, help="turns that each takes")
    parser.add_argument("--flag", action="append", default=[], help="passed to tfimp-compile")
    parser.add_argument("--node", default="node", help="the program that runs JavaScript")
    args = parser.parse_args()
    succeeded = [run_precision(precision, args) for precision in args.precision]
    sys.exit(0 if all(succeeded) else 1)


if __name__ == "__main__":
    main()
