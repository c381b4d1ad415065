"""Times a model that Keras exports on JAX, beside the same model exported on TensorFlow."""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
from contest import BUILD, ENVIRONMENT, HERE, Entrant, compile_with_tfimport, hold, print_table
from engines import OURS

MODELS = ["resnet50", "mobilenetv2", "transformer"]
BACKENDS = ["tensorflow", "jax"]


def export(model: str) -> Path:
    folder = BUILD / "benchmarks" / f"keras-{model}"
    for backend in BACKENDS:
        if not (folder / backend).exists():
            print(f"Exporting {model} on {backend}", file=sys.stderr)
            environment = ENVIRONMENT | {"KERAS_BACKEND": backend}
            command = [sys.executable, HERE / "export_keras.py", model, folder]
            subprocess.run(command, env=environment, check=True)
    return folder


def measure(model: str, batch: str, threads: int, rounds: int) -> list[str]:
    folder = export(model)
    _, *sizes = np.load(folder / "inputs.npy").shape
    flags = ["--signature=serve", "--input=x=" + "x".join([batch, *map(str, sizes)])]
    entrants = {backend: Entrant(OURS, folder / f"{backend}.so") for backend in BACKENDS}
    for backend, entrant in entrants.items():
        compile_with_tfimport(folder / backend, entrant.path, flags)
    results = hold(entrants, folder, batch=1, threads=threads, rounds=rounds)
    if len(results) < len(entrants):
        raise SystemExit(1)
    own, other = (results[backend].milliseconds for backend in BACKENDS)
    return [model, batch, f"{own:.3g}", f"{other:.3g}", f"{other / own:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--batch", nargs="+", choices=["1", "?"], default=["1", "?"])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5, help="turns that each library takes")
    args = parser.parse_args()
    print_table(
        f"Milliseconds at batch 1, on {args.threads} thread(s)",
        ["model", "compiled for batch", "from TensorFlow", "from JAX", "ratio"],
        [
            measure(model, batch, args.threads, args.rounds)
            for model in args.model
            for batch in args.batch
        ],
    )


if __name__ == "__main__":
    main()
