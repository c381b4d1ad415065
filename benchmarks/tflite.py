"""Times the int8 .tflite file of each model, compiled and in LiteRT with XNNPACK."""

import argparse
import math
import sys
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from contest import (
    BUILD,
    MODELS,
    Entrant,
    compile_with_tfimport,
    export,
    hold,
    print_table,
    quantize,
)
from engines import OURS, load_tfimport

sys.path.insert(0, str(BUILD / "python"))
import tfimp

PEER = "LiteRT"
# LiteRT's converter crashes when it quantises the activations of these.
DYNAMIC_RANGE = ["lstm"]
# Such a model computes in floats between its products, where sums may be in another order.
FLOAT_TOLERANCE = 1e-3


def matches_reference(source: Path, library: Path, tolerance: float) -> bool:
    """Compares the result for one input with that of LiteRT's reference kernels."""
    x = np.load(source.with_name("inputs.npy"))[:1]
    reference = Interpreter(str(source), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    reference.allocate_tensors()
    reference.set_tensor(reference.get_input_details()[0]["index"], x)
    reference.invoke()
    expected = reference.get_tensor(reference.get_output_details()[0]["index"])
    found = load_tfimport(tfimp, str(library), threads=1)(x)
    return bool(np.abs(found - expected).max() <= tolerance * np.abs(expected).max())


def measure(model: str, args: argparse.Namespace) -> list[tuple[float, float]]:
    """Returns our milliseconds and LiteRT's, for each number of threads."""
    is_dynamic = model in DYNAMIC_RANGE
    file = "1.dynamic.tflite" if is_dynamic else "1.static.tflite"
    quantize(model, file)
    source = export(model, []) / file
    library = source.with_suffix(".so")
    cost = compile_with_tfimport(source, library, args.flag)
    if not matches_reference(source, library, FLOAT_TOLERANCE * is_dynamic):
        sys.exit(f"{model}: the result is not that of LiteRT's reference kernels")
    entrants = {OURS: Entrant(OURS, library, cost), PEER: Entrant(PEER, source)}
    times = []
    for threads in args.threads:
        results = hold(entrants, source.parent, 1, threads, args.rounds, "int8")
        if len(results) < len(entrants):
            sys.exit(1)
        times.append((results[OURS].milliseconds, results[PEER].milliseconds))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=5, help="turns that each engine takes")
    parser.add_argument("--flag", action="append", default=[], help="passed to tfimp-compile")
    args = parser.parse_args()

    times = {model: measure(model, args) for model in args.model}
    rows = [
        [model, *(f"{ours:#.3g}, {theirs:#.3g} ({ours / theirs:.2f})" for ours, theirs in pairs)]
        for model, pairs in times.items()
    ]
    means = [
        math.prod(ours / theirs for ours, theirs in column) ** (1 / len(column))
        for column in zip(*times.values(), strict=True)
    ]
    print_table(
        f"Milliseconds of {OURS} and of {PEER} on one file, and their ratio",
        ["model", *(f"{count} thread{'s' * (count > 1)}" for count in args.threads)],
        [*rows, ["geometric mean", *(f"{mean:.2f}" for mean in means)]],
    )


if __name__ == "__main__":
    main()
