"""Small files that ask for much, and output files that cannot be written."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tfimp

COMPILER = Path(tfimp.__file__).parents[2] / "bin/tfimp-compile"
MEGA = 1 << 20


def node(name, op, *inputs, **attributes):
    fields = [f'input: "{tensor}"' for tensor in inputs]
    for key, value in attributes.items():
        text = f"i: {value}" if isinstance(value, int) else value
        fields.append(f'attr {{ key: "{key}" value {{ {text} }} }}')
    return f'node {{ name: "{name}" op: "{op}" {" ".join(fields)} }}\n'


def list_sizes(shape):
    return " ".join(f"dim {{ size: {size} }}" for size in shape)


def constant(name, shape, values, dtype="FLOAT"):
    field = {"INT32": "int"}.get(dtype, dtype.lower())
    tensor = f"dtype: DT_{dtype} tensor_shape {{ {list_sizes(shape)} }} {field}_val: {values}"
    return node(name, "Const", dtype=f"type: DT_{dtype}", value=f"tensor {{ {tensor} }}")


def placeholder(name, shape, dtype="FLOAT"):
    sizes = f"shape {{ {list_sizes(shape)} }}"
    return node(name, "Placeholder", dtype=f"type: DT_{dtype}", shape=sizes)


def add_all(names):
    return node("y", "AddN", *names, N=len(names))


def make_command(folder, graph, output="graph.so"):
    (folder / "graph.pbtxt").write_text(graph + "versions { producer: 1000 }")
    return [COMPILER, folder / "graph.pbtxt", "--output=y", "-o", folder / output]


def run_capped(command, file_bytes=resource.RLIM_INFINITY):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))

    return subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)


def compile_capped(folder, graph, file_bytes=resource.RLIM_INFINITY, output="graph.so"):
    return run_capped(make_command(folder, graph, output), file_bytes)


def share_branches(depth):
    """Two conditionals at each level, which both need the next level."""
    graph = placeholder("x", [1]) + node(f"r{depth}", "Neg", f"s{depth - 1}:1")
    for i in range(depth):
        graph += placeholder(f"p{i}", [], "BOOL")
        graph += node(f"s{i}", "Switch", f"s{i - 1}:1" if i else "x", f"p{i}")
        graph += node(f"m{i}", "Merge", f"s{i}", f"r{i + 1}")
        graph += node(f"t{i}", "Switch", f"m{i}", f"p{i}")
        graph += node(f"a{i}", "AddV2", f"t{i}:1", f"r{i + 1}")
        graph += node(f"r{i}", "Merge", f"t{i}", f"a{i}")
    return graph + node("y", "Neg", "r0")


AXIS = constant("axis", [], [0], "INT32")
REFUSALS = {
    "' is not in the graph": placeholder("a" * MEGA, [1]) + node("y", "Neg", "a" * MEGA + "b"),
    "a tensor of rank 100000 is over the limit of 64": placeholder("y", [1] * 100000),
    "node 'y' (Reshape): a tensor of rank 60000": placeholder("x", [1])
    + constant("shape", [60000], [1], "INT32")
    + node("y", "Reshape", "x", "shape"),
    "node 'g6' (GatherV2): a tensor of rank 65": placeholder("g0", [1, 1], "INT32")
    + AXIS
    + "".join(node(f"g{i + 1}", "GatherV2", f"g{i}", f"g{i}", "axis") for i in range(30))
    + node("y", "Neg", "g30"),
    "1048576 results are over the limit of 16384": placeholder("x", [MEGA])
    + node("y", "Unpack", "x", num=MEGA),
    "more than the limit of 500000 nodes": placeholder("x", [16384])
    + "".join(node(f"u{i}", "Unpack", "x", num=16384) for i in range(200))
    + add_all([f"u{i}" for i in range(200)]),
    "are repeated more than 20000 times": share_branches(30),
    "has too many elements": placeholder("y", [1 << 31, 1 << 31]),
    "[1048576, 500], which is too large to fill": constant("y", [MEGA, 500], [1, 2]),
    "[1048576], which is too large to fill": constant("y", [MEGA], ["", "b" * 9999], "STRING"),
    "together over the limit of 256 MiB": "".join(
        constant(f"w{i}", [MEGA, 16], [i, 2]) for i in range(100)
    )
    + add_all([f"w{i}" for i in range(100)]),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals(tmp_path, message):
    result = compile_capped(tmp_path, REFUSALS[message])
    assert result.returncode == 1
    assert message in result.stderr


def test_unused_results_are_not_all_listed(tmp_path):
    graph = placeholder("x", [MEGA])
    graph += "".join(node(f"u{i}", "Unpack", "x", num=MEGA) for i in range(1000))
    (tmp_path / "graph.pbtxt").write_text(graph)
    result = run_capped([COMPILER, tmp_path / "graph.pbtxt", "-o", tmp_path / "graph.so"])
    assert "node 'u0' (Unpack): its 1048576 results are over the limit" in result.stderr


def test_loops_that_each_change_a_size_inside_the_last(tmp_path):
    def nest(x, depth):
        def body(i, y):
            return i + 1, tf.concat([y, nest(tf.ones(1), depth - 1) if depth else y], 0)

        invariants = [tf.TensorShape([]), tf.TensorShape([None])]
        return tf.while_loop(lambda i, _: i < count, body, [0, x], invariants)[1]

    with tf.Graph().as_default() as graph:
        count = tf.compat.v1.placeholder(tf.int32, [])
        tf.identity(nest(tf.ones(1), 16), "y")
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    result = run_capped([COMPILER, tmp_path / "graph.pb", "--output=y", "-o", tmp_path / "y.so"])
    assert "would be built over 1024 times" in result.stderr


def test_a_terabyte_is_not_expanded(tmp_path):
    graph = constant("w", [MEGA, MEGA // 4], [1.5]) + node("y", "Neg", "w")
    assert compile_capped(tmp_path, graph).returncode == 0
    assert (tmp_path / "graph.so").stat().st_size < MEGA


def test_folding_stops_at_its_budget(tmp_path):
    """Forty doublings would make two terabytes."""
    graph = constant("w0", [2], [False, True], "BOOL") + AXIS + node("y", "Identity", "w40")
    graph += "".join(node(f"w{i + 1}", "ConcatV2", f"w{i}", f"w{i}", "axis") for i in range(40))
    assert compile_capped(tmp_path, graph).returncode == 0
    assert (tmp_path / "graph.so").stat().st_size < 100 * MEGA


@pytest.mark.parametrize("output", ["graph.so", "graph.o"])
def test_a_full_disk_leaves_the_earlier_files(tmp_path, output):
    def read_files():
        return {path: path.read_bytes() for path in tmp_path.iterdir() if path.suffix != ".pbtxt"}

    assert compile_capped(tmp_path, placeholder("y", [1]), output=output).returncode == 0
    earlier = read_files()
    graph = constant("y", [4 * MEGA], [1, 2])
    # The header, the linker's inputs and the linker's output fail in turn.
    for file_bytes in [1000, MEGA, 16 * MEGA + 4096]:
        result = compile_capped(tmp_path, graph, file_bytes, output)
        assert result.returncode == 1
        assert "File too large" in result.stderr
        assert read_files() == earlier


def test_a_kill_leaves_the_earlier_file(tmp_path):
    assert compile_capped(tmp_path, placeholder("y", [1])).returncode == 0
    earlier = (tmp_path / "graph.so").read_bytes()
    # The compiler opens its outputs, and then waits for the model.
    os.mkfifo(pipe := tmp_path / "pipe")
    process = subprocess.Popen([COMPILER, pipe, "-o", tmp_path / "graph.so"])
    with pipe.open("w"):
        process.kill()
    assert process.wait() == -signal.SIGKILL
    assert (tmp_path / "graph.so").read_bytes() == earlier


@pytest.mark.slow
@pytest.mark.parametrize("is_static", [True, False])
def test_more_than_2_31_elements(tmp_path, is_static):
    rows, columns = 32771, 65539
    graph = placeholder("x", [rows, columns] if is_static else [-1, -1], "INT8") + AXIS
    graph += constant("flat", [1], [-1], "INT32") + placeholder("at", [2], "INT64")
    graph += node("y", "Neg", "x") + node("line", "Reshape", "y", "flat")
    graph += node("picked", "GatherV2", "line", "at", "axis") + node("sums", "Sum", "x", "axis")
    graph += node("best", "ArgMax", "line", "axis")
    (tmp_path / "graph.pbtxt").write_text(graph)
    x = np.zeros((rows, columns), np.int8)
    x[0, 1], x[-1, -2] = 3, -7
    with tfimp.compile(tmp_path / "graph.pbtxt", outputs=["y", "picked", "sums", "best"]) as model:
        results = model.run({"x": x, "at": np.int64([1, x.size - 2])})
    assert results["picked"].tolist() == [-3, 7]
    assert results["best"] == x.size - 2
    assert np.array_equal(results["sums"], x[0] + x[-1])
    assert np.array_equal(results["y"][-1], -x[-1])
    assert np.count_nonzero(results["y"]) == 2


@pytest.mark.slow
def test_over_2_gb_of_weights(tmp_path):
    # One tensor is over 2 GB by itself, and the other lies beyond it.
    table = np.zeros((2_200_000, 256), np.float32)
    table[[0, -1]] = np.random.default_rng(0).random((2, 256))
    matrix = np.random.default_rng(1).random((256, 64), np.float32)
    module = tf.Module()
    module.table, module.matrix = tf.Variable(table), tf.Variable(matrix)
    embed = tf.function(
        lambda ids: {"y": tf.gather(module.table, ids) @ module.matrix},
        input_signature=[tf.TensorSpec([2], tf.int32)],
    )
    tf.saved_model.save(module, tmp_path / "model", embed)
    ids = np.int32([0, len(table) - 1])
    with tfimp.compile(tmp_path / "model", path=tmp_path / "model.so") as model:
        np.testing.assert_allclose(model.run({"ids": ids})["y"], table[ids] @ matrix, rtol=1e-5)
