"""Checks that compile time grows in proportion to the graph.

    python benchmarks/scaling.py [--nodes 2000] [chain fan-out residual concat unstack]

Each graph is compiled at that size and at ten times it. Times are CPU seconds.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

COMPILER = Path(__file__).parents[1] / "build/bin/tfimp-compile"
MAX_RATIO = 13
WIDTH = 16
FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'


class Graph:
    """A text GraphDef whose input is `x`."""

    def __init__(self) -> None:
        self.nodes = ['node { name: "x" op: "Placeholder" }']

    def add(self, op: str, *inputs: str, attributes: str = FLOAT) -> str:
        name = f"n{len(self.nodes)}"
        fields = " ".join(f'input: "{tensor}"' for tensor in inputs)
        self.nodes.append(f'node {{ name: "{name}" op: "{op}" {fields} {attributes} }}')
        return name

    def add_weights(self, *shape: int) -> str:
        """No two are equal, so that nothing merges them."""
        sizes = " ".join(f"dim {{ size: {size} }}" for size in shape)
        values = f"float_val: [{1 / len(self.nodes)}, 0.01]"
        tensor = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {sizes} }} {values} }}"
        return self.add(
            "Const",
            attributes='attr { key: "dtype" value { type: DT_FLOAT } } '
            f'attr {{ key: "value" value {{ {tensor} }} }}',
        )


def build_chain(graph: Graph, count: int) -> str:
    x = "x"
    while len(graph.nodes) < count:
        x = graph.add("Tanh", graph.add("AddV2", x, graph.add_weights(WIDTH)))
    return x


def build_fan_out(graph: Graph, count: int) -> str:
    branches = []
    while len(graph.nodes) < count:
        branches.append(graph.add("Relu", graph.add("Mul", "x", graph.add_weights(WIDTH))))
    return graph.add("AddN", *branches, attributes=format_count("N", len(branches)))


def build_residual(graph: Graph, count: int) -> str:
    x = "x"
    while len(graph.nodes) < count:
        y = graph.add("MatMul", x, graph.add_weights(WIDTH, WIDTH))
        y = graph.add("Relu", graph.add("BiasAdd", y, graph.add_weights(WIDTH)))
        x = graph.add("AddV2", x, y)
    return x


def add_axis(graph: Graph) -> str:
    tensor = "tensor { dtype: DT_INT32 tensor_shape { } int_val: 1 }"
    dtype = 'attr { key: "dtype" value { type: DT_INT32 } }'
    return graph.add("Const", attributes=f'{dtype} attr {{ key: "value" value {{ {tensor} }} }}')


def format_count(name: str, count: int) -> str:
    return f'{FLOAT} attr {{ key: "{name}" value {{ i: {count} }} }}'


def build_concat(graph: Graph, count: int) -> str:
    features = []
    while len(graph.nodes) < count:
        features.append(graph.add("Tanh", graph.add("Mul", "x", graph.add_weights(WIDTH))))
    length = format_count("N", len(features))
    return graph.add("ConcatV2", *features, add_axis(graph), attributes=length)


def build_unstack(graph: Graph, count: int) -> str:
    steps = count // 2
    sequence = graph.add("Mul", "x", graph.add_weights(steps, 1, 1))
    rows = graph.add("Unpack", sequence, attributes=format_count("num", steps))
    terms = [graph.add("Mul", f"{rows}:{i}", graph.add_weights(WIDTH)) for i in range(steps)]
    return graph.add("AddN", *terms, attributes=format_count("N", steps))


BUILDERS: dict[str, Callable[[Graph, int], str]] = {
    "chain": build_chain,
    "fan-out": build_fan_out,
    "residual": build_residual,
    "concat": build_concat,
    "unstack": build_unstack,
}


def measure(kind: str, count: int, folder: Path) -> tuple[float, float]:
    """Returns the seconds and the peak megabytes of the quickest of three compilations."""
    graph = Graph()
    output = BUILDERS[kind](graph, count)
    path = folder / f"{kind}-{count}.pbtxt"
    path.write_text("\n".join(graph.nodes))
    tensors = [f"--input=x=4x{WIDTH}xf32", f"--output={output}"]
    command = [COMPILER, path, "-o", folder / "graph.so", *tensors]
    costs = []
    for _ in range(3):
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"the {kind} of {count} nodes does not compile")
        costs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(costs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(BUILDERS), metavar="KIND")
    parser.add_argument("--nodes", type=int, default=2000, help="the size of the smaller graph")
    arguments = parser.parse_args()
    small, large = arguments.nodes, 10 * arguments.nodes
    print(f"| graph | {small:,} nodes | {large:,} nodes | ratio | peak memory |")
    print("| --- | --- | --- | --- | --- |")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for kind in arguments.kinds:
            before, _ = measure(kind, small, Path(folder))
            after, megabytes = measure(kind, large, Path(folder))
            ratios.append(after / before)
            times = f"{before:.1f} s | {after:.1f} s"
            print(f"| {kind} | {times} | {ratios[-1]:.1f} | {megabytes:.0f} MB |", flush=True)
    return max(ratios) > MAX_RATIO


if __name__ == "__main__":
    sys.exit(main())
