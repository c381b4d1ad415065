"""Checks and times compiled models on a GPU, beside PyTorch.

`pack` needs TensorFlow and the compiler, and fills a folder to carry to the GPU machine.
`run`, in that folder, needs only NumPy, the NVIDIA driver and, for the comparison, PyTorch.
"""

import argparse
import gzip
import importlib
import importlib.util
import itertools
import json
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tfimp
from architectures import WORKLOADS, Array, Builder, PyTorchLayers, TensorFlowLayers

HERE = Path(__file__).resolve().parent
MAX_FOLDER_BYTES = 60 << 20
# How many elements of an output are kept to compare with.
SAMPLES = 50_021
# The largest error, as a part of how much the output changes with the input.
TOLERANCES = {"f32": 1e-3, "tf32": 5e-2, "f16": 1e-1}
# The first call uploads the weights, and TFImport and `torch.compile` make graphs by the third.
WARM_UP_CALLS = 4
PEERS = {"eager": "PyTorch", "graph": "with a CUDA graph", "compile": "torch.compile"}


@dataclass(frozen=True)
class Case:
    workload: str
    batch: int
    precision: str
    small: bool

    @property
    def name(self) -> str:
        """Cases of one name differ only in their precision."""
        return f"{self.workload}-{self.batch}"

    @property
    def library(self) -> str:
        return f"{self.name}-{self.precision}.so.gz"

    def make_input(self, seed: int = 0) -> Array:
        random = np.random.RandomState(seed)
        return WORKLOADS[self.workload].make_input(random, self.batch, self.small)

    def build(self, layers: TensorFlowLayers | PyTorchLayers) -> Callable[[Any], Any]:
        return WORKLOADS[self.workload].build(Builder(layers, self.small))


def sample(output: Array) -> Array:
    positions = np.linspace(0, output.size - 1, min(output.size, SAMPLES)).astype(np.int64)
    return output.reshape(-1)[positions]


def export(case: Case, path: Path) -> Array:
    """Writes the GraphDef, and returns TensorFlow's outputs for two inputs."""
    layers = TensorFlowLayers()
    tf, inputs = layers.tf, [case.make_input(seed) for seed in (0, 1)]
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(inputs[0].dtype, inputs[0].shape, name="x")
        y = tf.identity(case.build(layers)(x), name="y")
    path.write_bytes(graph.as_graph_def().SerializeToString())
    with tf.compat.v1.Session(graph=graph) as session:
        return np.stack([sample(session.run(y, {x: value})) for value in inputs])


def pack(args: argparse.Namespace) -> None:
    folder: Path = args.folder
    cases = [
        Case(name, batch, precision, args.small)
        for name in args.workload or WORKLOADS
        for batch in args.batch or WORKLOADS[name].batches
        for precision in args.precision or WORKLOADS[name].precisions
    ]
    shutil.copytree(
        Path(tfimp.__file__).parent,
        folder / "tfimp",
        ignore=shutil.ignore_patterns("__pycache__"),
        dirs_exist_ok=True,
    )
    for script in ("gpu.py", "architectures.py"):
        shutil.copy(HERE / script, folder)
    for name, (first, *others) in itertools.groupby(cases, lambda case: case.name):
        print(f"Compiling {name}...", file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            graph, library = Path(scratch, "model.pb"), Path(scratch, "model.so")
            np.save(folder / f"{name}.npy", export(first, graph))
            for case in (first, *others):
                tfimp.compile(
                    graph,
                    target=args.target,
                    allow_tf32=case.precision != "f32",
                    precision="f16" if case.precision == "f16" else None,
                    path=library,
                ).close()
                (folder / case.library).write_bytes(gzip.compress(library.read_bytes(), 6))
    (folder / "cases.json").write_text(json.dumps([asdict(case) for case in cases]))

    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(f"{folder} holds {size / 2**20:.1f} MiB. On the GPU machine: python3 gpu.py run")
    if size > MAX_FOLDER_BYTES:
        sys.exit(f"That is over {MAX_FOLDER_BYTES >> 20} MiB: pack fewer workloads")


def load(case: Case) -> tfimp.Model:
    with tempfile.TemporaryDirectory() as scratch:
        library = Path(scratch, "model.so")
        library.write_bytes(gzip.decompress((HERE / case.library).read_bytes()))
        return tfimp.load(library)


@dataclass(frozen=True)
class Engine:
    # Starts the model.
    call: Callable[[], object]
    # Runs the model, and returns its output on the host.
    compute: Callable[[], Array]


def tfimport_engine(model: tfimp.Model, x: Array, torch: Any) -> Engine:
    """With `torch` to hold them, the input and the output stay on the device, as PyTorch's do."""
    if not torch:
        return Engine(lambda: model.run({"x": x}), lambda: model.run({"x": x})["y"])
    inputs = {"x": torch.from_numpy(x).cuda()}
    outputs = {"y": torch.empty(model.outputs["y"].shape, device="cuda")}

    stream = torch.cuda.Stream()
    torch.cuda.synchronize()

    def call() -> None:
        model.run(inputs, out=outputs, stream=stream.cuda_stream)

    def compute() -> Any:
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            outputs["y"].fill_(np.nan)
            call()
            model.wait()
            return outputs["y"].cpu().numpy()

    return Engine(call, compute)


def capture(function: Callable[[], Any], torch: Any) -> Callable[[], Any]:
    """Returns what replays `function` as a CUDA graph."""
    # Libraries choose their kernels and allocate on first use, which a capture must not see.
    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        for _ in range(WARM_UP_CALLS):
            function()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = function()

    def replay() -> Any:
        graph.replay()
        return result

    return replay


def pytorch_engines(
    case: Case, x: Array, torch: Any, device: str, args: argparse.Namespace
) -> dict[str, Engine]:
    """Returns the peers that work here, warmed up. Inputs and outputs have TFImport's types."""
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = case.precision != "f32"
    torch.backends.cuda.matmul.allow_tf32 = case.precision != "f32"
    layers = PyTorchLayers(device, "float16" if case.precision == "f16" else "float32")
    network, source = case.build(layers), torch.from_numpy(x).to(device)

    def model(given: Any) -> Any:
        return network(given.to(layers.dtype) if given.is_floating_point() else given).float()

    def prepare(peer: str) -> Callable[[], Any]:
        if peer != "compile":
            return (
                capture(lambda: model(source), torch) if peer == "graph" else lambda: model(source)
            )
        torch.compiler.reset()
        # This spares its graph a copy of the input.
        torch._dynamo.mark_static_address(source)
        compiled = torch.compile(model, mode=args.compile_mode, dynamic=False)
        return lambda: compiled(source)

    def start(peer: str) -> Engine:
        call = prepare(peer)
        for _ in range(WARM_UP_CALLS):
            call()
        return Engine(call, lambda: call().cpu().numpy())

    engines = {}
    for peer in args.peer or PEERS:
        if peer == "graph" and device != "cuda":
            continue
        try:
            engines[peer] = start(peer)
        except Exception as error:
            # `torch.compile` needs Triton and a C compiler, which a machine may lack.
            print(f"{case.name}: no time for {PEERS[peer]}: {error}", file=sys.stderr)
    return engines


def measure_error(case: Case, output: Array) -> float:
    expected, for_other_input = np.load(HERE / f"{case.name}.npy")
    return float(np.abs(sample(output) - expected).max() / np.std(expected - for_other_input))


def time_round(engine: Engine, calls: int, wait: Callable[[], None]) -> float:
    """Returns the milliseconds that one call takes."""
    wait()
    start = time.perf_counter()
    for _ in range(calls):
        engine.call()
    wait()
    return 1000 * (time.perf_counter() - start) / calls


def measure(case: Case, torch: Any, args: argparse.Namespace) -> bool:
    """Prints the case's row, and returns whether the outputs are right."""
    x = case.make_input()
    with load(case) as model:
        is_real = model.target == "cuda"
        # The first call fails with a clear message if there is no GPU.
        first = model.run({"x": x})["y"]
        engines = {"tfimport": tfimport_engine(model, x, torch if is_real else None)}
        for _ in range(WARM_UP_CALLS):
            engines["tfimport"].call()
        if torch:
            engines |= pytorch_engines(case, x, torch, "cuda" if is_real else "cpu", args)
        error, *peer_errors = (measure_error(case, each.compute()) for each in engines.values())
        errors = [float(np.max([error, measure_error(case, first)]))]
        errors += [float(np.max(peer_errors, initial=0))] if torch else []
        wait = torch.cuda.synchronize if torch and is_real else lambda: None
        # The engines take turns, so that a GPU that warms up or is shared slows them all.
        rounds = [
            {name: time_round(engine, args.calls, wait) for name, engine in engines.items()}
            for _ in range(args.rounds)
        ]
    times = {name: statistics.median(each[name] for each in rounds) for name in engines}

    own = times.pop("tfimport")
    cells = [f"{own:.3f}"]
    if torch:
        cells += [f"{times[peer]:.3f}" if peer in times else "-" for peer in PEERS]
        cells.append(f"{own / min(times.values()):.2f}" if times else "-")
    cells += [f"{each:.0e}" for each in errors]
    is_right = all(error <= TOLERANCES[case.precision] for error in errors)
    row = [case.workload, str(case.batch), model.target, case.precision, *cells]
    print("|", " | ".join([*row, "ok" if is_right else "WRONG"]), "|", flush=True)
    return is_right


def run(args: argparse.Namespace) -> None:
    if not (HERE / "cases.json").exists():
        sys.exit("Use the copy of this script in a folder that `pack` has filled")
    cases = [Case(**fields) for fields in json.loads((HERE / "cases.json").read_text())]
    torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
    if not torch:
        print("PyTorch is not installed, so the times include the copies to and from the device.")
    elif torch.cuda.is_available():
        print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")

    columns = ["workload", "batch", "target", "precision", "TFImport, ms"]
    peers = [*PEERS.values(), "ratio to the fastest"]
    columns += [*peers, "error", "PyTorch's error"] if torch else ["error"]
    for row in ([*columns, "check"], ["---"] * (len(columns) + 1)):
        print("|", " | ".join(row), "|")
    chosen = [
        case
        for case in cases
        if case.workload in (args.workload or WORKLOADS)
        and case.batch in (args.batch or [case.batch])
        and case.precision in (args.precision or TOLERANCES)
    ]
    try:
        results = [measure(case, torch, args) for case in chosen]
    except tfimp.Error as error:
        sys.exit(f"error: {error}")
    if not results:
        sys.exit("The folder holds no such case")
    if not all(results):
        sys.exit("Some outputs differ from TensorFlow's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    packer, runner = commands.add_parser("pack"), commands.add_parser("run")
    for command, function in ((packer, pack), (runner, run)):
        command.set_defaults(function=function)
        command.add_argument("--workload", action="append", choices=WORKLOADS, help="default: all")
        command.add_argument("--batch", action="append", type=int, help="default: 1 and 32")
        command.add_argument(
            "--precision", action="append", choices=TOLERANCES, help="default: tf32 and f16"
        )
    packer.add_argument("folder", type=Path)
    packer.add_argument("--target", choices=["cuda", "cuda-emulated"], default="cuda")
    packer.add_argument("--small", action="store_true", help="tiny models, to try the script")
    runner.add_argument("--peer", action="append", choices=PEERS, help="default: all")
    runner.add_argument("--compile-mode", default="reduce-overhead", help="of torch.compile")
    runner.add_argument("--calls", type=int, default=10, help="calls that are queued together")
    runner.add_argument("--rounds", type=int, default=20, help="how often that is timed")
    args = parser.parse_args()
    args.function(args)


if __name__ == "__main__":
    main()
