"""Prepares a model for several engines, checks their outputs, and times them in turns."""

import contextlib
import dataclasses
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
MODELS = ["resnet50", "mobilenetv2", "efficientnet-b0", "inception-v3", "bert-base", "lstm"]
# The largest error in f32, as a part of how much the output changes with the input.
TOLERANCE = 1e-3
# The limit of `measure_error` in a narrow type. No output that ignores its input gets below it.
NARROW_TOLERANCE = 1.0
SECONDS_PER_TURN = {"f32": 0.4, "bf16": 0.3, "int8": 0.2}
ENVIRONMENT = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3", "PYTHONPATH": str(BUILD / "python")}


@dataclasses.dataclass(frozen=True)
class Cost:
    seconds: float = 0
    megabytes: float = 0


@dataclasses.dataclass(frozen=True)
class Entrant:
    engine: str
    path: Path
    compilation: Cost = Cost()
    # The program that runs it, as engines.py does.
    server: tuple[str | Path, ...] = (sys.executable, HERE / "engines.py")


@dataclasses.dataclass(frozen=True)
class Result:
    milliseconds: float
    error: float
    # Of loading the model and making the first call.
    start: Cost
    compilation: Cost


def export(model: str, files: Iterable[str], script: str = "export.py") -> Path:
    """Returns the model's folder, with each of `files` that its converter can make."""
    folder = BUILD / "benchmarks" / model
    if missing := [file for file in dict.fromkeys(files) if not any(folder.glob(f"{file}*"))]:
        print(f"Exporting {model}: {', '.join(missing)}", file=sys.stderr)
        command = [sys.executable, HERE / script, model, folder, *missing]
        # tf2onnx rewrites each weight many times, and native protobuf would keep every copy.
        environment = ENVIRONMENT | {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python"}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stderr)
    return folder


def quantize(model: str, file: str) -> None:
    """Has a peer's tools make `file`, once. If they fail, FILE.refused says how."""
    folder = export(model, ["1.onnx" if file.endswith(".onnx") else "1.pb"])
    refusal = folder / f"{file}.refused"
    if not (folder / file).exists() and not refusal.exists():
        print(f"Quantising {model}: {file}", file=sys.stderr)
        command = [sys.executable, HERE / "quantize.py", model, folder, file]
        done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
        if done.returncode != 0:
            refusal.write_text(f"{done.stderr}\nExit status {done.returncode}\n")


def measure_command(command: Sequence[str | Path], log: TextIO | None = None) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise subprocess.CalledProcessError(status, command)
    return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)


def compile_with_tfimport(graph: Path, library: Path, flags: Sequence[str]) -> Cost:
    compiler = BUILD / "bin/tfimp-compile"
    return measure_command([compiler, graph, "-o", library, "--output=Identity", *flags])


def compile_with_iree(source: Path, module: Path) -> Cost:
    """It takes minutes, so the result is kept with its cost."""
    record = module.with_suffix(".cost")
    if not record.exists():
        command = (
            [str(Path(sys.executable).with_name("iree-compile")), str(source), "-o", str(module)]
            + ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
            + ["--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O3", "--iree-opt-data-tiling"]
        )
        with module.with_suffix(".log").open("w") as log:
            cost = measure_command(command, log)
        record.write_text(json.dumps(dataclasses.asdict(cost)))
    return Cost(**json.loads(record.read_text()))


def measure_error(outputs: NDArray[Any], expected: NDArray[Any]) -> float:
    """Returns the RMS error over the RMS distance of the right outputs from their mean.

    What all outputs have in common, which is most of a classifier's, so earns nothing.
    """
    squares = np.square(outputs - expected[: len(outputs)], dtype=np.float64)
    return float(np.sqrt(squares.mean() / expected.var(axis=0, dtype=np.float64).mean()))


def check(name: str, folder: Path, outputs: NDArray[Any], precision: str = "f32") -> bool:
    """Tells whether `outputs` are near enough to TensorFlow's, for the first inputs."""
    expected = np.load(folder / "expected.npy")
    if outputs.shape != expected[: len(outputs)].shape:
        print(f"{folder.name}: {name} gives the shape {outputs.shape}", file=sys.stderr)
        return False
    if precision == "f32":
        error = np.abs(outputs - expected[: len(outputs)]).max() / np.std(expected[0] - expected[1])
    else:
        error = measure_error(outputs, expected)
    if error < (TOLERANCE if precision == "f32" else NARROW_TOLERANCE):
        return True
    print(f"{folder.name}: {name} is off by {error:.3g} of the signal", file=sys.stderr)
    return False


def hold(
    entrants: Mapping[str, Entrant],
    folder: Path,
    batch: int,
    threads: int,
    rounds: int,
    precision: str = "f32",
) -> dict[str, Result]:
    """Returns the results of the entrants that run the model and give the right output."""
    with contextlib.ExitStack() as stack:
        answer = Path(stack.enter_context(tempfile.TemporaryDirectory()), "outputs.npy")
        workers, starts, errors = {}, {}, {}
        for name, entrant in entrants.items():
            log = folder / f"{name}.log"
            worker = stack.enter_context(
                subprocess.Popen(
                    [*entrant.server, entrant.engine, entrant.path]
                    + [str(batch), str(threads), folder / "inputs.npy", answer],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=stack.enter_context(log.open("w")),
                    env=ENVIRONMENT,
                    text=True,
                )
            )
            assert worker.stdin and worker.stdout
            if not (line := worker.stdout.readline()):
                print(f"{folder.name}: {name} fails; see {log}", file=sys.stderr)
            elif check(name, folder, outputs := np.load(answer), precision):
                workers[name] = worker.stdin, worker.stdout
                starts[name] = Cost(**json.loads(line))
                errors[name] = measure_error(outputs, np.load(folder / "expected.npy"))

        # The engines take turns, so that a change in the machine's load meets them all.
        times: dict[str, list[float]] = {name: [] for name in workers}
        for _ in range(rounds):
            for name, (requests, answers) in workers.items():
                # The last engine's threads stop spinning meanwhile.
                time.sleep(0.1)
                print(SECONDS_PER_TURN[precision], file=requests, flush=True)
                times[name].append(float(answers.readline()))
    return {
        name: Result(
            float(np.median(turns)), errors[name], starts[name], entrants[name].compilation
        )
        for name, turns in times.items()
    }


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(row)} |", flush=True)
