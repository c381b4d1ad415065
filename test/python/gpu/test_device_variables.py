"""Variables that stay on the device, and processes that fork."""

import lzma
import multiprocessing
import pickle
import platform
import threading
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from emulated_device import DeviceArray, Emulator
from numpy.testing import assert_array_equal

SHAPE = (500, 4)
IDS = tf.TensorSpec([None], tf.int64, "ids")
ROWS = tf.TensorSpec([None, 4], tf.float32, "rows")


class Updates(tf.Module):
    def __init__(self):
        self.v = tf.Variable(tf.zeros(SHAPE), name="v")

    @tf.function(input_signature=[])
    def step(self):
        return {"y": tf.reduce_max(self.v.assign(2 * self.v + 1))}

    @tf.function(input_signature=[IDS, ROWS])
    def add_rows(self, ids, rows):
        return {"y": tf.reduce_sum(tf.gather(self.v.scatter_add(tf.IndexedSlices(rows, ids)), ids))}

    @tf.function(input_signature=[IDS, ROWS])
    def set_rows(self, ids, rows):
        self.v.scatter_update(tf.IndexedSlices(rows, ids))
        return {"y": tf.size(ids)}

    @tf.function(input_signature=[])
    def negated(self):
        return {"y": -self.v}

    @tf.function(input_signature=[])
    def itself(self):
        return {"y": tf.identity(self.v)}


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder, module = tmp_path_factory.mktemp("updates"), Updates()
    names = [name for name in vars(Updates) if not name.startswith("_")]
    tf.saved_model.save(module, folder, {name: getattr(module, name) for name in names})
    paths = {target: folder / f"{target}.so" for target in ("cpu", "cuda-emulated")}
    for target, path in paths.items():
        tfimp.compile(folder, signatures=names, target=target, path=path).close()
    return paths


@pytest.fixture
def model(libraries):
    return tfimp.load(libraries["cuda-emulated"])


def step(model, times=1):
    return [model.run(signature="step")["y"] for _ in range(times)]


def test_value_crosses_only_when_the_host_needs_it(model):
    emulator = Emulator(model).open()
    y = DeviceArray(emulator, 0)
    step(model)
    with emulator.count() as calls:
        for _ in range(3):
            model.run(signature="step", out={"y": y}, stream=emulator.stream)
    assert calls["uploadedBytes"] == calls["downloadedBytes"] == calls["synchronizeStream"] == 0
    with emulator.count() as calls:
        for _ in range(2):
            assert_array_equal(model.get_variable("v"), np.full(SHAPE, 15))
        assert step(model) == [31]
    assert (calls["uploadedBytes"], calls["downloadedBytes"]) == (0, 4 * np.prod(SHAPE) + 4)


def test_checkpoint_pickle_and_reset(model, tmp_path):
    step(model, 2)
    model.save_variables(tmp_path / "saved")
    step(model)
    copy = pickle.loads(pickle.dumps(model))
    model.restore_variables(tmp_path / "saved")
    assert step(model) == [7] and step(copy) == [15]
    model.reset_variables()
    assert step(model) == [1]


@pytest.mark.parametrize("target", ["cpu", "cuda-emulated"])
def test_shared_value_outlives_the_model_that_computed_it(libraries, target):
    first, second = tfimp.load(libraries["cuda-emulated"]), tfimp.load(libraries[target])
    step(first)
    second.share_variables(first)
    assert step(second) + step(first) + step(second) + step(first) == [3, 7, 15, 31]
    first.close()
    assert step(second) == [63]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the old library is for x86-64")
@pytest.mark.parametrize("is_old_first", [False, True])
def test_library_of_the_first_release_shares_them(tmp_path, is_old_first):
    release = Path(__file__).parents[1] / "Inputs/969a4c9"
    (tmp_path / "net.so").write_bytes(lzma.decompress((release / "net.so.xz").read_bytes()))
    old = tfimp.load(tmp_path / "net.so")
    new = tfimp.compile(release / "net.mlir", target="cuda-emulated")
    (old if is_old_first else new)(1.0)
    if is_old_first:
        new.share_variables(old)
    else:
        old.share_variables(new)
    assert [each(1.0)[2] for each in (old, new, new, old)] == [102, 103, 104, 105]


def test_sharing_another_variable_leaves_the_old_one_its_value(model, libraries):
    old, new = tfimp.load(libraries["cpu"]), tfimp.load(libraries["cpu"])
    model.share_variables(old)
    step(model, 2)
    model.share_variables(new)
    assert step(model) == [1] and step(old) == [7]


def test_reader_on_another_thread_sees_whole_values(model, libraries):
    reader = tfimp.load(libraries["cpu"])
    reader.share_variables(model)
    trainer = threading.Thread(target=step, args=(model, 100))
    trainer.start()
    while trainer.is_alive():
        value = reader.get_variable("v")
        assert (value == value[0, 0]).all()
    assert_array_equal(reader.get_variable("v"), np.full(SHAPE, 2.0**100, np.float32))


def test_any_order_of_uses_agrees_with_numpy(model, libraries):
    models = [model, model.new_instance(), tfimp.load(libraries["cpu"])]
    for other in models[1:]:
        other.share_variables(model)
    random, v = np.random.default_rng(0), np.zeros(SHAPE, np.float32)
    for _ in range(400):
        user = models[random.choice(3, p=[0.8, 0.1, 0.1])]
        ids = random.integers(8, size=random.integers(6))
        given = {"ids": ids, "rows": random.integers(9, size=(len(ids), 4)).astype(np.float32)}
        match random.integers(8):
            case 0 if v.max() < 1000:
                step(user)
                v = 2 * v + 1
            case 0 | 1:
                v = random.integers(9, size=SHAPE).astype(np.float32)
                user.set_variable("v", v)
            case 2:
                np.add.at(v, ids, given["rows"])
                assert user.run(given, signature="add_rows")["y"] == v[ids].sum()
            case 3:
                user.run(given, signature="set_rows")
                for index, row in zip(ids, given["rows"], strict=True):
                    v[index] = row
            case 4:
                with pytest.raises(tfimp.RunError, match="index 500 is out of range"):
                    user.run({"ids": [1, 500], "rows": v[:2] + 1}, signature="add_rows")
            case 5:
                assert_array_equal(user.run(signature="itself")["y"], v)
            case _:
                assert_array_equal(user.run(signature="negated")["y"], -v)


def test_table_that_grows_and_shrinks():
    class Table(tf.Module):
        @tf.function(input_signature=[IDS, ROWS])
        def insert(self, ids, rows):
            self.table.insert(ids, rows)
            self.table.remove(ids[:1] + 1)
            return self.table.lookup(tf.range(60, dtype=tf.int64))

    module, random = Table(), np.random.default_rng(0)
    module.table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, [-1.0] * 4)
    model = tfimp.compile(module.insert, target="cuda-emulated")
    for _ in range(40):
        ids, rows = random.integers(60, size=3), random.normal(size=(3, 4)).astype(np.float32)
        assert_array_equal(model(ids, rows), module.insert(ids, rows))


def test_scatters_into_a_tensor_do_not_copy_it():
    @tf.function(input_signature=[tf.TensorSpec([1000, 64], name="x"), IDS])
    def scatter_often(x, ids):
        for i in tf.range(20):
            x = tf.tensor_scatter_nd_add(x, ids[:, None], tf.ones([len(ids), 64]) * float(i))
        return x

    model, x = tfimp.compile(scatter_often, target="cuda-emulated"), np.zeros((1000, 64), "f")
    with Emulator(model).count() as calls:
        y = model(x, [3, 5, 3])
    x[3], x[5] = 380, 190
    assert_array_equal(y, x)
    assert calls["copiedBytes"] <= 2 * x.nbytes and calls["threads"] < x.size


def run_in_child(work):
    """Returns what `work` returns or raises in a fork."""
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()

    def report():
        try:
            results.put(work())
        except tfimp.Error as error:
            results.put(error)

    child = context.Process(target=report)
    child.start()
    child.join()
    assert child.exitcode == 0
    return results.get()


def test_loading_and_unpickling_leave_the_driver_to_a_child(model):
    model.set_variable("v", np.ones(SHAPE, np.float32))
    copy = pickle.loads(pickle.dumps(model))
    for each in (model, copy):
        assert not Emulator(each).read_counters().total()
        assert run_in_child(lambda each=each: step(each)) == [3]


def test_init_op_leaves_the_driver_alone(tmp_path):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        v = tf.compat.v1.Variable(tf.zeros(SHAPE), name="v", collections=["local_variables"])
        noise = tf.random.uniform(SHAPE, seed=1)
        init = v.assign(tf.cumsum(tf.nn.softmax(noise), 1)).op
        builder = tf.compat.v1.saved_model.Builder(str(tmp_path / "model"))
        x = tf.compat.v1.placeholder(tf.float32, [], "x")
        signature = tf.compat.v1.saved_model.predict_signature_def({"x": x}, {"y": v[:, 3] * x})
        builder.add_meta_graph_and_variables(
            session, ["serve"], {"serving_default": signature}, main_op=init
        )
        builder.save()
    model = tfimp.compile(tmp_path / "model", target="cuda-emulated")
    model.reset_variables()
    assert not Emulator(model).read_counters().total()
    np.testing.assert_allclose(model(2), np.full(SHAPE[0], 2), rtol=1e-5)


def test_child_of_a_user_is_told_why_it_fails(model):
    step(model)
    for work in (
        lambda: step(model),
        lambda: step(model.new_instance()),
        lambda: model.get_variable("v"),
    ):
        assert "forked from one that had used it" in str(run_in_child(work))
    assert run_in_child(model.close) is None
    assert step(model) == [3]
