"""Prints what can be counted of the GPU's speed without a GPU, and fails if a goal is missed.

It needs `ptxas` of the CUDA toolkit, and `nvdisasm`. Nothing here is timed.
"""

import argparse
import importlib
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from architectures import WORKLOADS, Builder, TensorFlowLayers
from driver_calls import count_driver_calls
from machine_code import NVDISASM, PTXAS, Function, assemble, list_kernels, write_schedules

SIDE = 4096
FLAGS = {
    "f32": [],
    "tf32": ["--allow-tf32"],
    "f16": ["--precision=f16"],
    "bf16": ["--precision=bf16"],
    "int8": ["--precision=int8"],
    **{f"f16, {of} weights": ["--precision=f16", f"--weights={of}"] for of in ("int8", "int4")},
}
# The most instructions that the main loop of a large product may have, for 64 of tensor cores.
LOOP_GOALS = {"f16": 140, "bf16": 140, "int8": 140, "tf32": 170}

# Its cells, and whether it meets its goals.
Row = tuple[Sequence[object], bool]
tf = importlib.import_module("tensorflow")


def export(path: Path, build: Callable[..., Any], *inputs: tuple[Any, Sequence[Any]]) -> Path:
    """Writes a graph whose inputs have these types and shapes."""
    with tf.Graph().as_default() as graph:
        tf.identity(build(*(tf.compat.v1.placeholder(*each, "x") for each in inputs)), "y")
    path.write_bytes(graph.as_graph_def().SerializeToString())
    return path


def make_builder() -> Builder:
    return Builder(TensorFlowLayers(), small=False)


def find_product(model: Path, precision: str) -> Function:
    """Returns the one function of the model that loops on tensor cores."""
    functions = assemble(model, *FLAGS[precision])
    (function,) = (each for each in functions.values() if each.main_loop)
    return function


def describe_loop(case: str, precision: str, function: Function, goal: int | None) -> Row:
    loop = function.main_loop
    assert loop
    length = round(64 * len(loop.instructions) / loop.products)
    cells = [case, precision, length, goal or "", loop.lead, function.registers]
    meets_goal = not goal or (length <= goal and loop.lead > 0)
    return [*cells, function.spilled_bytes], meets_goal and not function.spilled_bytes


def count_loops(folder: Path) -> Iterator[Row]:
    square = (tf.float32, (SIDE, SIDE))
    model = export(
        folder / "loop.pb", lambda x: WORKLOADS["matmul"].build(make_builder())(x), square
    )
    for precision in list(FLAGS)[1:]:
        function = find_product(model, precision)
        yield describe_loop(f"{SIDE}³, weights", precision, function, LOOP_GOALS.get(precision))
    for precision, dtype in (("tf32", tf.float32), ("f16", tf.float16)):
        model = export(model, tf.matmul, *[(dtype, (SIDE, SIDE))] * 2)
        function = find_product(model, precision)
        yield describe_loop(f"{SIDE}³, two inputs", precision, function, LOOP_GOALS[precision])
    images = (tf.float32, (32, 224, 224, 3))
    model = export(model, lambda x: make_builder().conv(7, 3, 64, 2)(x), images)
    for precision in ("tf32", "f16"):
        yield describe_loop("ResNet-50's stem", precision, find_product(model, precision), None)


def describe_model(model: Path, *flags: str) -> Row:
    kernels, functions = list_kernels(write_schedules(model, *flags)), assemble(model, *flags)
    fast = [each for each in kernels if functions[each.launches[0][0]].uses_tensor_cores]
    narrow = [each for each in kernels if each.result_type in ("f16", "bf16", "i8")]

    def get_share(part: Sequence[Any], field: str) -> str:
        some, total = (sum(k.calls * getattr(k, field) for k in each) for each in (part, kernels))
        return f"{some / total:.0%}" if total else ""

    idle = [f"{each.name} ({each.launches[0][1]})" for each in kernels if each.leaves_idle]
    spilled = sum(function.spilled_bytes for function in functions.values())
    launches = sum(each.calls * len(each.launches) for each in kernels)
    shares = get_share(fast, "multiplications"), get_share(narrow, "result_bytes")
    return [launches, *shares, ", ".join(idle) or "none", spilled], not idle and not spilled


def count_models(folder: Path, args: argparse.Namespace) -> Iterator[Row]:
    for name in args.workload or WORKLOADS:
        workload = WORKLOADS[name]
        for batch in args.batch or workload.batches:
            x = workload.make_input(np.random.RandomState(0), batch, False)
            model, samples = folder / "model.pb", folder / "samples.npz"
            export(model, lambda x, w=workload: w.build(make_builder())(x), (x.dtype, x.shape))
            np.savez(samples, x=x)
            usual = [*workload.precisions, *["int8"] * ("f16" in workload.precisions)]
            for precision in args.precision or usual:
                calibration = [f"--calibrate={samples}"] * (precision == "int8")
                cells, is_met = describe_model(model, *FLAGS[precision], *calibration)
                yield [name, batch, precision, *cells], is_met


def attend_causally(queries: Any, keys: Any, values: Any) -> Any:
    steps = tf.range(tf.shape(queries)[2])
    scores = tf.matmul(queries, keys, transpose_b=True) / 8
    return tf.nn.softmax(tf.where(steps[:, None] >= steps, scores, -1e9)) @ values


def count_calls(folder: Path) -> Iterator[Row]:
    for case, build, shapes in (
        ("softmax of unknown length", tf.nn.softmax, [(None, None)]),
        ("causal attention of 128 tokens", attend_causally, [(1, 12, 128, 64)] * 3),
        ("causal attention of unknown length", attend_causally, [(None, 12, None, 64)] * 3),
    ):
        model = export(folder / "op.pb", build, *((tf.float32, shape) for shape in shapes))
        count = write_schedules(model).read_text().count("host.launch @")
        yield [case, "kernels", count, 1], count == 1
    for case, what, count, goal in count_driver_calls():
        yield [case, what, count, "" if goal is None else goal], goal is None or count <= goal


def print_table(columns: Sequence[str], rows: Iterator[Row]) -> bool:
    """Returns whether all the rows meet their goals."""
    print(f"\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")
    results = []
    for cells, is_met in rows:
        print(f"| {' | '.join(map(str, cells))} |{'' if is_met else ' MISSED'}", flush=True)
        results.append(is_met)
    return all(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", action="append", choices=["loops", "models", "calls"])
    parser.add_argument("--workload", action="append", choices=WORKLOADS, help="default: all")
    parser.add_argument("--batch", action="append", type=int, help="default: 1 and 32")
    parser.add_argument(
        "--precision", action="append", choices=FLAGS, help="default: tf32, f16 and int8"
    )
    args = parser.parse_args()
    if not PTXAS or not NVDISASM:
        sys.exit("This needs ptxas of the CUDA toolkit, and nvdisasm: see requirements-dev.txt")

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        loops = ["product", "precision", "instructions for 64 products", "goal"]
        loops += ["products between a load and its use", "registers", "bytes spilled"]
        models = ["workload", "batch", "precision", "launches", "multiplications on tensor cores"]
        models += [
            "narrow bytes stored",
            "kernels that leave multiprocessors idle",
            "bytes spilled",
        ]
        tables = {
            "loops": (loops, count_loops(folder)),
            "models": (models, count_models(folder, args)),
            "calls": (["case", "what is counted", "count", "goal"], count_calls(folder)),
        }
        results = [print_table(*tables[name]) for name in args.table or tables]
    if not all(results):
        sys.exit("Some goals are missed")


if __name__ == "__main__":
    main()
