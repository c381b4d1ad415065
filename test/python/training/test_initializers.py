"""An init op runs once for an instance."""

import pickle

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from numpy.testing import assert_allclose

v1 = tf.compat.v1


def make_local(value, name):
    return v1.Variable(value, collections=[v1.GraphKeys.LOCAL_VARIABLES], name=name)


def make_table(keys, values):
    return v1.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), -1.0)


def computed_total(x):
    total = make_local(tf.range(3.0) + v1.Variable(4.0, name="stored").read_value(), "total")
    return total.assign_add(tf.fill([3], x))[2], total.initializer


def random_scale(x):
    scale = make_local(tf.random.normal([], seed=1), "scale")
    return x * scale, scale.initializer


def chained(x):
    first = make_local(tf.random.normal([], seed=1), "first")
    with tf.control_dependencies([first.initializer]):
        second = make_local(first.read_value() * 2, "second")
    return second.assign_add(x), second.initializer


def mutable_table(x):
    table = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, 0.0, checkpoint=False)
    with tf.control_dependencies([table.insert("seen", table.lookup("seen") + x)]):
        total = table.lookup("seen")
    return total, table.insert("seen", 100.0)


def random_table(x):
    table = make_table([1, 2], tf.random.normal([2], seed=1))
    return table.lookup(tf.constant(2)) * x, table.initializer


def table_from_a_variable(x):
    stored = v1.Variable([3.0, 4.0])
    table = make_table([1, 2], stored.read_value())
    return table.lookup(tf.constant(2)) + stored.assign_add([x, x])[0], table.initializer


def variable_from_a_table(x):
    table = make_table([1, 2], [5.0, 6.0])
    with tf.control_dependencies([table.initializer]):
        total = make_local(table.lookup(tf.constant(2)), "total")
    return total.assign_add(x) + table.lookup(tf.constant(1)), total.initializer


def in_a_function(x):
    total = make_local(0.0, "total")
    return total.assign_add(x), tf.function(lambda: total.assign(7.0), autograph=False)()


def save(build, path):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [], "x")
        y, init = build(x)
        signatures = {
            key: v1.saved_model.predict_signature_def({"x": x}, {"y": tf.identity(value, key)})
            for key, value in [("serving_default", y), ("negated", -tf.convert_to_tensor(y))]
        }
        session.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(str(path))
        builder.add_meta_graph_and_variables(session, ["serve"], signatures, main_op=tf.group(init))
        builder.save()
    return path


@pytest.mark.parametrize(
    "build",
    [
        computed_total,
        random_scale,
        chained,
        mutable_table,
        random_table,
        table_from_a_variable,
        variable_from_a_table,
        in_a_function,
    ],
)
def test_against_tensorflow(build, tmp_path):
    path, keys = save(build, tmp_path / "model"), ["serving_default", "negated"] * 2
    with tf.Graph().as_default(), v1.Session() as session:
        v1.saved_model.load(session, ["serve"], str(path))
        expected = [session.run(f"{key}:0", {"x:0": 1}) for key in keys]
    model = tfimp.compile(path, signatures=keys)
    assert list(model.entries) == keys[:2]
    for _ in range(2):
        assert_allclose([model.run({"x": 1}, signature=key)["y"] for key in keys], expected, 1e-6)
        model.reset_variables()
    ours = tfimp.Session(path)
    assert_allclose([ours.run(f"{key}:0", {"x:0": 1}) for key in keys], expected, 1e-6)


@pytest.mark.parametrize("target", ["cpu", "cuda-emulated"])
def test_what_the_caller_does_comes_after_it(tmp_path, target):
    path = save(computed_total, tmp_path / "model")
    model = tfimp.compile(path, target=target)
    assert model.get_variable("total").tolist() == [4, 5, 6]
    model.set_variable("total", [0, 0, 10])
    assert model(1.0) == 11
    model.save_variables(tmp_path / "ours")

    shared, restored = model.new_instance(), model.new_instance()
    shared.share_variables(model)
    restored.restore_variables(tmp_path / "ours")
    # TensorFlow's checkpoint has no local variables.
    restored.restore_variables(path / "variables" / "variables")
    assert [pickle.loads(pickle.dumps(model))(1.0), restored(1.0), shared(1.0)] == [12] * 3
    assert [model(1.0), model.new_instance()(1.0)] == [13, 7]


def test_a_constant_table_stays_in_the_weights(tmp_path):
    assert list(tfimp.compile(save(variable_from_a_table, tmp_path / "m")).variables) == ["total"]


def test_a_failure_is_reported_by_each_use(tmp_path):
    def failing(x):
        total = make_local(tf.gather([1.0], tf.random.uniform([], 5, 9, tf.int32)), "total")
        return total.assign_add(x), total.initializer

    model = tfimp.compile(save(failing, tmp_path / "model"))
    for use in lambda: model(1.0), lambda: model.get_variable("total"):
        with pytest.raises(tfimp.RunError, match="GatherV2"):
            use()


def test_a_custom_op_runs_once(tmp_path):
    def with_relu(x):
        total = make_local(tf.nn.relu(2.0), "total")
        return total.assign_add(x), total.initializer

    calls = []
    tfimp.register_op("Relu", lambda inputs, _: calls.append(1) or inputs[0] * np.float32(10))
    try:
        model = tfimp.compile(save(with_relu, tmp_path / "model"))
        assert [model(1.0), model(1.0), calls] == [21, 22, [1]]
    finally:
        tfimp.deregister_op("Relu")


def test_a_session_draws_once_for_all_its_runs(tmp_path):
    def tied(x):
        noise = tf.random.normal([])
        first, second = make_local(noise, "first"), make_local(noise, "second")
        return first + second + x, v1.local_variables_initializer()

    session = tfimp.Session(save(tied, tmp_path / "model"))
    assert session.run("first") == session.run("second")


def test_a_graph_with_no_init_op_fills_its_table_once():
    with tf.Graph().as_default() as graph:
        y, init = random_table(tf.constant(1.0))
    with v1.Session(graph=graph) as session:
        session.run(init)
        expected = session.run(y)
    model = tfimp.compile(graph, outputs=y.name)
    assert_allclose([model(), model()], [expected] * 2, 1e-6)
