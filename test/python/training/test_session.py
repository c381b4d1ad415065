"""Training graphs, against TensorFlow's own session."""

import collections
import os
import shutil
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from numpy.testing import assert_allclose, assert_array_equal

v1 = tf.compat.v1

OPTIMIZERS = {
    "descent": lambda: v1.train.GradientDescentOptimizer(0.1),
    "momentum": lambda: v1.train.MomentumOptimizer(0.05, 0.9),
    "adagrad": lambda: v1.train.AdagradOptimizer(0.1),
    "rmsprop": lambda: v1.train.RMSPropOptimizer(0.01, momentum=0.5),
    "adam": lambda: v1.train.AdamOptimizer(0.02),
}


def build_classifier(optimizer, is_resource):
    """Has an embedding, dropout, and a penalty that reads the weights a second time."""
    with tf.Graph().as_default() as graph, v1.variable_scope("", use_resource=is_resource):
        v1.set_random_seed(1)
        words = v1.placeholder(tf.int32, [None, 3], "words")
        labels = v1.placeholder(tf.int32, [None], "labels")
        features = tf.reshape(tf.gather(v1.get_variable("embedding", [20, 4]), words), [-1, 12])
        hidden = tf.nn.dropout(tf.tanh(features @ v1.get_variable("inner", [12, 8])), 0.1, seed=2)
        weights = v1.get_variable("outer", [8, 3])
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, hidden @ weights)
        loss = tf.add(tf.reduce_mean(losses), 0.01 * tf.nn.l2_loss(weights), "loss")
        with tf.control_dependencies([loss]):
            optimizer.minimize(loss, v1.train.get_or_create_global_step(), name="train")
        v1.global_variables_initializer()
    return graph


def make_batches(count):
    words = np.random.default_rng(0).integers(0, 20, (4, 16, 3))
    return [{"words:0": words[i % 4], "labels:0": words[i % 4, :, 0] % 3} for i in range(count)]


@pytest.mark.parametrize("is_resource", [False, True])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_loss_curve(optimizer, is_resource):
    graph = build_classifier(OPTIMIZERS[optimizer](), is_resource)
    curves = []
    for session in (v1.Session(graph=graph), tfimp.Session(graph.as_graph_def())):
        with session:
            assert session.run("init") is None
            curves.append([session.run(["loss:0", "train"], x)[0] for x in make_batches(40)])
            assert session.run(v1.train.get_global_step(graph)) == 40
    assert_allclose(curves[1], curves[0], rtol=1e-4)
    assert curves[1][-1] < 0.9 * curves[1][0]


def test_tensorflow_goes_on_from_our_checkpoint_and_back(tmp_path):
    graph = build_classifier(OPTIMIZERS["adam"](), is_resource=True)
    prefix, (batch,) = str(tmp_path / "model"), make_batches(1)
    with graph.as_default():
        variables, saver = v1.global_variables(), v1.train.Saver()
    with tfimp.Session(graph) as ours, v1.Session(graph=graph) as theirs:
        ours.run("init")
        ours.run("train", batch)
        ours.save_variables(prefix)
        saver.restore(theirs, prefix)
        for variable in variables:
            assert_array_equal(ours.get_variable(variable.name), theirs.run(variable))

        theirs.run("train", batch)
        saver.save(theirs, prefix)
        fresh = tfimp.Session(graph)
        fresh.restore_variables(prefix)
        for found, expected in zip(fresh.run(variables), theirs.run(variables), strict=True):
            assert_array_equal(found, expected)


def test_fetches_and_feeds(monkeypatch):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, None, "x")
        y = tf.multiply(x, 2, "y")
        z = tf.add(y, 1, "z")
    session = tfimp.Session(graph)
    Pair = collections.namedtuple("Pair", "first second")
    fetches = {"pair": Pair(z, "y:0"), "nodes": [z.op, "^y"]}
    expected = {"pair": Pair(7, 6), "nodes": [None, None]}
    assert session.run(fetches, {x: np.float64(3)}) == expected
    assert session.run("z", {"y": [1, 2]}).tolist() == [2, 3]

    with monkeypatch.context() as patch:
        patch.delattr("subprocess.run")
        assert session.run("z", {"y": [5]}).tolist() == [6]
    with pytest.raises(tfimp.CompileError, match="'zz' is not in the graph"):
        session.run("zz")
    session.close()
    with pytest.raises(tfimp.Error, match="closed"):
        session.run("z", {"y": [5]})


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_session_keeps_its_graph(tmp_path, monkeypatch):
    with tf.Graph().as_default() as graph:
        tf.constant(3, name="y")
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    monkeypatch.chdir(tmp_path)
    from_file, from_memory = tfimp.Session("graph.pb"), tfimp.Session(graph)
    monkeypatch.chdir("..")
    if not (child := os.fork()):
        from_memory.close()
        os._exit(0)
    os.waitpid(child, 0)
    assert [from_file.run("y"), from_memory.run("y")] == [3, 3]


def test_gradients_are_of_the_weights_before_any_update():
    with tf.Graph().as_default() as graph:
        a, b = (v1.Variable(x, use_resource=False, name=n) for n, x in [("a", 2.0), ("b", 3.0)])
        tf.group(a.assign_sub(b * 0.5), b.assign_sub(a * 0.5), name="step")
        v1.global_variables_initializer()
    session = tfimp.Session(graph)
    with pytest.raises(tfimp.RunError, match="uninitialised"):
        session.run("step")
    session.run("init")
    session.run("step")
    assert session.run([a, b]) == [0.5, 2]


def test_mutable_tables_are_saved(tmp_path):
    with tf.Graph().as_default() as graph:
        table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, -1.0, name="table")
        insert = table.insert(tf.constant([7], tf.int64), [2.5])
        found = table.lookup(tf.constant([7, 8], tf.int64))
    first, second = tfimp.Session(graph), tfimp.Session(graph)
    first.run(insert)
    first.save_variables(tmp_path / "model")
    second.restore_variables(tmp_path / "model")
    assert second.run(found).tolist() == [2.5, -1]


def test_a_session_keeps_the_files_that_it_was_opened_with(tmp_path):
    def write(value):
        (tmp_path / "words").mkdir(exist_ok=True)
        (tmp_path / "words" / "list.txt").write_text("".join(f"{i}\n" for i in range(value)))
        with tf.Graph().as_default(), v1.Session() as session:
            path = str(tmp_path / "words" / "list.txt")
            words = tf.lookup.TextFileInitializer(path, tf.string, -2, tf.int64, -1)
            tf.identity(v1.lookup.StaticHashTable(words, -1).size(), "size")
            tf.constant(value, name="constant")
            session.run(v1.Variable(value, name="stored").initializer)
            v1.train.Saver().save(session, str(tmp_path / "model"))

    write(2)
    sessions = [tfimp.Session(tmp_path / "model.meta", checkpoint=x) for x in (None, tmp_path)]
    write(3)
    for session in sessions:
        assert session.run(["size", "constant", "stored"]) == [2, 2, 2]


def test_a_session_outlasts_its_saved_model(tmp_path):
    (tmp_path / "words.txt").write_text("a\nb\n")
    module = tf.Module()
    words = tf.lookup.TextFileInitializer(str(tmp_path / "words.txt"), tf.string, -2, tf.int64, -1)
    module.table, module.offset = tf.lookup.StaticHashTable(words, -1), tf.Variable(np.int64(5))
    find = tf.function(lambda: {"y": module.table[tf.constant("b")] + module.offset}, [])
    tf.saved_model.save(module, str(tmp_path / "model"), find)
    session = tfimp.Session(tmp_path / "model")
    shutil.rmtree(tmp_path)
    assert session.run("y") == 6


@pytest.mark.parametrize(
    "source", ["placeholder", "variable", "fed constant", "second node", "function"]
)
def test_a_table_keeps_what_a_run_fills_it_with(source):
    with tf.Graph().as_default() as graph:
        values, feeds = tf.constant([1.0, 2.0]), {}
        if source in ("placeholder", "function"):
            values = v1.placeholder(tf.float32, [None])
        if source == "variable":
            values = v1.Variable([5.0, 6.0], name="source").read_value()
        elif source != "second node":
            feeds = {values: np.float32([5, 6])}
        table = v1.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(["a", "b"], values), -1.0
        )
        fill = table.initializer
        if source == "second node":
            fill = tf.lookup.KeyValueTensorInitializer(["b", "c"], [6.0, 7.0]).initialize(table)
        if source == "function":

            @tf.function(autograph=False)
            def fill_from(x):
                tf.raw_ops.LookupTableImportV2(
                    table_handle=table.resource_handle, keys=["a", "b"], values=x
                )

            fill_from(values)
            fill = graph.get_operations()[-1]
        found = table.lookup(tf.constant(["b", "z"]))
        v1.global_variables_initializer()
    for session in v1.Session(graph=graph), tfimp.Session(graph):
        session.run("init")
        session.run(fill, feeds)
        assert session.run(found).tolist() == [6, -1]
        # A table that has been filled stays as it is.
        session.run(fill, {key: value * 2 for key, value in feeds.items()})
        assert session.run(found).tolist() == [6, -1]
    if source != "fed constant":
        with pytest.raises(tfimp.RunError, match="not initialised"):
            tfimp.Session(graph).run(found)


def test_a_run_can_be_ended_early():
    with tf.Graph().as_default() as graph:
        step = v1.placeholder(tf.float32, [])
        (total,) = tf.while_loop(lambda x: x < 3, lambda x: [x + step], [0.0])
    with tfimp.Session(graph) as session, ThreadPoolExecutor(1) as pool:
        with pytest.raises(tfimp.DeadlineExceededError):
            session.run(total, {step: 0}, timeout=0.02)
        endless = pool.submit(session.run, total, {step: 0})
        while not wait([endless], timeout=0.01).done:
            session.cancel()
        assert isinstance(endless.exception(), tfimp.CancelledError)
        assert session.run(total, {step: 2}) == 4
