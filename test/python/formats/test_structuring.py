"""Conditionals and loops, in both of TensorFlow's forms."""

import random

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from model_files import check_graph, v1
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2


@pytest.fixture(params=["switch_and_merge", "functional"])
def graph(request):
    if request.param == "switch_and_merge":
        v1.disable_control_flow_v2()
    with tf.Graph().as_default() as graph:
        yield graph
    v1.enable_control_flow_v2()


def block(seed, depth, values, flag):
    """Returns two integers that are computed from `values`."""
    choose = random.Random(seed)
    values = list(values)
    for _ in range(3):
        a, b, first, second = *choose.choices(values, k=2), choose.random(), choose.random()
        kind = choose.choice(["sum", "cond", "cond", "loop"] if depth else ["sum"])

        def inner(seed, *more, outer=tuple(values)):
            return block(seed, depth - 1, [*outer, *more], flag)

        if kind == "sum":
            values.append((a + 3 * b + choose.randrange(9)) % 101)
        elif kind == "cond":
            predicate = choose.choice([flag, a < b, a % 2 < 1, tf.constant(first < 0.5)])
            values += v1.cond(predicate, lambda s=first: inner(s), lambda s=second: inner(s))
        else:
            values += v1.while_loop(
                lambda i, x, y, limit=a: i < limit % 4,
                lambda i, x, y, s=first: [i + 1, *inner(s, i, x, y)],
                [0, a, b],
            )[1:]
    return [tf.add_n(values[-3:]) % 101, tf.identity(choose.choice(values))]


@pytest.mark.parametrize("seed", range(4))
def test_random_program(graph, tmp_path, seed):
    inputs = [v1.placeholder(tf.int32, [], name) for name in "xy"]
    outputs = block(seed, 3, inputs, v1.placeholder(tf.bool, [], "flag"))
    feeds = [
        {"x:0": np.int32(x), "y:0": np.int32(40 - 3 * x), "flag:0": np.bool_(x % 3)}
        for x in range(12)
    ]
    check_graph(graph, tmp_path / "graph.pb", outputs, feeds)


def test_a_gradient_sees_the_random_numbers_of_its_branch(graph):
    x, flag = v1.placeholder(tf.float32, [64], "x"), v1.placeholder(tf.bool, [], "flag")
    y = v1.cond(flag, lambda: tf.nn.dropout(x, 0.5), lambda: x)
    (slope,) = tf.gradients(y, x)
    session = tfimp.Session(graph)
    for is_training, values in [(True, {0, 2}), (True, {0, 2}), (False, {1})]:
        found, gradient = session.run([y, slope], {x: np.ones(64), flag: is_training})
        assert set(found) == values
        assert gradient.tolist() == found.tolist()


@pytest.mark.parametrize("is_resource", [False, True])
def test_a_gradient_sees_the_value_that_its_branch_read(graph, is_resource):
    x, flag = v1.placeholder(tf.float32, [], "x"), v1.placeholder(tf.bool, [], "flag")
    weight = v1.Variable(3.0, use_resource=is_resource)
    y = v1.cond(flag, lambda: x * (weight.read_value() + 0), lambda: x)
    with tf.control_dependencies([y]):
        write = weight.assign(100.0)
    with tf.control_dependencies([write]):
        (slope,) = tf.gradients(y, x, tf.identity(1.0))
    session = tfimp.Session(graph)
    session.run(weight.initializer)
    assert session.run([y, slope, write], {x: 2, flag: True}) == [6, 3, 100]


@pytest.mark.parametrize("in_loop", [False, True])
def test_a_write_in_a_region_comes_after_unordered_reads(graph, in_loop):
    flag = v1.placeholder(tf.bool, [], "flag")
    weight = v1.Variable(3.0, use_resource=True)

    def write(i=0):
        with tf.control_dependencies([weight.assign_add(1.0)]):
            return tf.identity(i) + 1

    if in_loop:
        step = v1.while_loop(lambda i: flag & (i < 1), write, [0])
    else:
        step = v1.cond(flag, write, lambda: 0)
    # Fetches are sorted by name, so this read is on either side of the write.
    reads = [tf.identity(weight.read_value(), name) for name in ("a", "z")]
    session = tfimp.Session(graph)
    session.run(weight.initializer)
    assert session.run([step, *reads], {flag: True}) == [1, 3, 3]
    assert session.run(reads) == [4, 4]


def test_a_write_that_its_branch_does_not_need_is_dead(graph):
    flag = v1.placeholder(tf.bool, [], "flag")
    weight = v1.Variable(3.0, use_resource=True)
    y = v1.cond(flag, lambda: [weight.assign(9.0), tf.constant(1)][1], lambda: 0)
    read = weight.read_value()
    for session in (v1.Session(), tfimp.Session(graph)):
        session.run(weight.initializer)
        assert [session.run(y, {flag: True}), session.run(read)] == [1, 3]


def test_a_case_that_freezing_has_lowered(tmp_path):
    @tf.function(input_signature=[tf.TensorSpec([], tf.int32, "i"), tf.TensorSpec([2], name="x")])
    def choose(i, x):
        return tf.switch_case(i, [lambda: x + 1, lambda: x * 3, lambda: -x, lambda: x * x])

    frozen = convert_variables_to_constants_v2(choose.get_concrete_function())
    assert "_SwitchN" in {op.type for op in frozen.graph.get_operations()}
    feeds = [{"i:0": np.int32(i), "x:0": np.float32([2, 5])} for i in range(-1, 6)]
    check_graph(frozen.graph, tmp_path / "graph.pb", frozen.outputs, feeds)
