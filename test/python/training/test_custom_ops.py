"""Ops that Python functions compute."""

import contextlib

import numpy as np
import pytest
import tensorflow as tf
import tfimp

v1 = tf.compat.v1


@pytest.fixture
def register():
    with contextlib.ExitStack() as stack:

        def register_op(name, *arguments, **keywords):
            tfimp.register_op(name, *arguments, **keywords)
            stack.callback(tfimp.deregister_op, name)

        yield register_op


def make_session(build, dtype=tf.float32):
    with tf.Graph().as_default() as graph:
        build(v1.placeholder(dtype, [None, None], "x"))
    return tfimp.Session(graph)


def test_replaces_a_built_in_op_until_it_is_deregistered():
    session = make_session(lambda x: tf.nn.leaky_relu(x, 0.5, name="y"))
    tfimp.register_op("LeakyRelu", lambda inputs, attributes: inputs[0] + attributes["alpha"])
    try:
        assert session.run("y", {"x": [[-2]]}) == -1.5
    finally:
        tfimp.deregister_op("LeakyRelu")
    assert session.run("y", {"x": [[-2]]}) == -1
    with pytest.raises(tfimp.InputError, match="no op 'LeakyRelu'"):
        tfimp.deregister_op("LeakyRelu")


def test_strings_attributes_and_sizes_that_the_op_decides(register):
    def decode(inputs, attributes):
        assert attributes["OUT_TYPE"] == ["string", "int32"]
        assert (attributes["use_quote_delim"], attributes["select_cols"]) == (True, [])
        rows = [row.decode().split(attributes["field_delim"]) for row in inputs[0].flat if row]
        return [name for name, _ in rows], [int(age) for _, age in rows]

    register("DecodeCSV", decode, "string[...], * -> string[?], int32[?]")
    session = make_session(lambda x: tf.io.decode_csv(x, ["", 0], ";", name="y"), tf.string)
    names, ages = session.run(["y:0", "y:1"], {"x": [["a;1", ""], ["b;2", "c;3"]]})
    assert (names.tolist(), ages.tolist()) == ([b"a", b"b", b"c"], [1, 2, 3])


def test_named_results_in_a_loop(register):
    def build(x):
        def step(i, total):
            indices, distances = tf.raw_ops.NearestNeighbors(points=total, centers=total, k=1)
            return i + 1, tf.ensure_shape(distances + tf.cast(indices, tf.float32), total.shape)

        tf.identity(tf.while_loop(lambda i, _: i < 2, step, (0, x))[1], "y")

    def split(inputs, _):
        return inputs[0].astype(np.int64), 10 * inputs[0]

    operands = "T[n, n], T[n, n], int64[]"
    results = "nearest_center_indices: int64[n, n], nearest_center_distances: T[n, n]"
    register("NearestNeighbors", split, f"{operands} -> {results}")
    session = make_session(build)
    assert session.run("y", {"x": [[1]]}) == 121
    with pytest.raises(tfimp.RunError, match=r"has the shape \[1, 2\], but .* says \[1, 1\]"):
        session.run("y", {"x": [[1, 2]]})
    tfimp.register_op("NearestNeighbors", split, f"{operands} -> int64[n, n], T[n, n]")
    with pytest.raises(tfimp.CompileError, match="NearestNeighbors to name a result"):
        session.run("y", {"x": [[1]]})


def test_gradients(register):
    def find_top(inputs, _):
        x, k = inputs
        indices = np.argsort(-x)[:, :k].astype(np.int32)
        return np.take_along_axis(x, indices, 1), indices

    def spread(inputs, results, gradients, attributes):
        assert attributes["sorted"] and not gradients[1].any()
        gradient = np.zeros_like(inputs[0])
        np.put_along_axis(gradient, results[1], gradients[0], 1)
        return gradient

    signature = "T[rows, n], int32[] -> T[rows, ?], int32[rows, ?]"
    session = make_session(lambda x: tf.square(tf.nn.top_k(3 * x, 2, name="top").values, "y"))
    register("TopKV2", find_top, signature, gradient=spread)
    assert session.run("grad(y,x)", {"x": [[2, 1, 4]]}).tolist() == [[36, 0, 72]]
    tfimp.register_op("TopKV2", find_top, signature)
    with pytest.raises(tfimp.CompileError, match="'top'.*has no gradient"):
        session.run("grad(y,x)", {"x": [[2, 1, 4]]})


def test_failures_name_the_node(register):
    outcomes = [
        (np.zeros((1, 3), np.float32), r"result 0 is float32\[1, 3\], but .* float32\[1, 2\]"),
        (np.zeros((1, 2)), "result 0 is float64"),
        (None, "expected 1 results, but got 0"),
        ("text", "expects float32"),
    ]
    results = (result for result, _ in outcomes)
    register("Relu", lambda *_: next(results))
    session = make_session(lambda x: tf.nn.relu(x, "y"))
    for _, message in [*outcomes, (None, "StopIteration")]:
        with pytest.raises(tfimp.RunError, match=f"node 'y' .*{message}") as caught:
            session.run("y", {"x": [[1, 2]]})
    assert isinstance(caught.value.__cause__, StopIteration)
