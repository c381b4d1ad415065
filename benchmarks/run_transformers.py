"""Times pretrained transformers beside other engines, and compares the memory that they take."""

import argparse
import math
import sys

from contest import Entrant, Result, compile_with_tfimport, export, hold, print_table
from engines import DECODERS, ENGINES, OURS
from run import format_ratio, format_time

# TensorFlow gives these frozen graphs other outputs than it gives the models.
WHOLE = ["ONNX Runtime", "OpenVINO", "LiteRT"]
# Each model's peers, and its batches and sizes. One file serves all the sizes.
MODELS = {
    "minilm": (WHOLE, [(batch, size) for batch in [1, 16] for size in [12, 128, 512]]),
    "vit": (WHOLE, [(1, 224)]),
    "distilgpt2": (list(DECODERS), [(1, 16)]),
}


def format_row(title: str, results: dict[str, Result], peers: list[str]) -> list[str]:
    theirs = [results[name] for name in peers if name in results]
    times = [result.milliseconds for result in theirs]
    memories = [result.start.megabytes for result in theirs]
    cells = [
        f"{format_time(results[name].milliseconds)}, {results[name].start.megabytes:.0f}"
        if name in results
        else "-"
        for name in [OURS, *peers]
    ]
    ours = results[OURS]
    return [
        title,
        *cells,
        format_ratio(ours.milliseconds / min(times, default=math.nan)),
        format_ratio(ours.start.megabytes / min(memories, default=math.nan)),
    ]


def measure(model: str, args: argparse.Namespace) -> None:
    peers, settings = MODELS[model]
    suffixes = {name: (ENGINES | DECODERS)[name].suffix for name in peers}
    files = {name: f"any{suffix}" for name, suffix in suffixes.items() if suffix}
    folder = export(model, files.values(), "export_transformers.py")
    files |= dict.fromkeys(suffixes.keys() - files.keys(), "generate")
    source = folder / ("generate" if "generate" in files.values() else "any.pb")
    library = folder / "any.so"
    entrants = {OURS: Entrant(OURS, library, compile_with_tfimport(source, library, []))}
    for name, file in files.items():
        if (folder / file).exists():
            entrants[name] = Entrant(name, folder / file)
        else:
            print(f"{model}: {name} has no file; see {folder / file}.refused", file=sys.stderr)

    rows = []
    for batch, size in settings:
        results = hold(entrants, folder / str(size), batch, args.threads, args.rounds)
        if OURS not in results:
            sys.exit(1)
        rows.append(format_row(f"{batch}×{size}", results, peers))
    header = ["input", OURS, *peers, "time over the fastest", "memory over the leanest"]
    print_table(f"{model}, as ms and MB", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3, help="turns that each engine takes")
    args = parser.parse_args()
    for model in args.model:
        measure(model, args)


if __name__ == "__main__":
    main()
