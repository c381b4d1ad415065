"""How much memory calls take, and when they give it back."""

import pickle
import threading

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from numpy.testing import assert_allclose

v1 = tf.compat.v1

MB = 1 << 20


def get_resident_bytes():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmRSS")) << 10


def make_rows(count):
    return np.full((count, 256), 1 / 256, np.float32)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Layers of 1, 4, 1, 1, 4 and 1 KiB for each row. At most 5 KiB are needed at once."""
    with tf.Graph().as_default() as graph:
        y = v1.placeholder(tf.float32, [None, 256], "x")
        for width in 256, 1024, 256, 256, 1024, 256, 16:
            y = tf.nn.relu(y @ np.eye(y.shape[1], width, dtype="f4") + np.arange(width, dtype="f4"))
        tf.identity(y, "y")
    path = tmp_path_factory.mktemp("memory") / "layers.so"
    tfimp.compile(graph, path=path)
    return path


def assert_right(result):
    assert_allclose(result, np.broadcast_to(7 * np.arange(16) + 1 / 256, result.shape), 1e-6)


def test_tensors_of_unknown_size_share_memory(library):
    model, rows = tfimp.load(library), make_rows(8192)
    start = get_resident_bytes()
    for _ in range(2):
        assert_right(model(rows))
    assert 39 * MB < get_resident_bytes() - start < 60 * MB


def test_a_call_over_the_limit_fails_and_the_next_works(library):
    model = pickle.loads(pickle.dumps(tfimp.load(library, memory_limit=6 * MB))).new_instance()
    for _ in range(2):
        assert_right(model(make_rows(1024)))
        with pytest.raises(tfimp.OutOfMemoryError, match=f"node .* its limit is {6 * MB}"):
            model(make_rows(1300))


@pytest.mark.parametrize("limit", [0, -1, 1.5, 2**63])
def test_a_limit_is_a_positive_integer(library, limit):
    with pytest.raises(tfimp.InputError, match="memory_limit must be"):
        tfimp.load(library, memory_limit=limit)


def test_the_limit_covers_solvers():
    with tf.Graph().as_default() as graph:
        tf.reduce_max(tf.linalg.svd(v1.placeholder(tf.float32, [None, None]), compute_uv=False))
    model = tfimp.compile(graph, memory_limit=MB // 4)
    assert_allclose(model(3 * np.eye(8, dtype="f4")), 3)
    with pytest.raises(tfimp.OutOfMemoryError, match="Svd"):
        model(np.eye(400, dtype="f4"))


def test_memory_goes_back(library):
    model, small, large = tfimp.load(library), make_rows(1), make_rows(4096)
    model(small)
    start, barrier = get_resident_bytes(), threading.Barrier(4)

    def call():
        for _ in range(2):
            barrier.wait()
            model(large)

    callers = [threading.Thread(target=call) for _ in range(4)]
    for caller in callers:
        caller.start()
    for caller in callers:
        caller.join()
    assert get_resident_bytes() - start > 20 * MB
    for _ in range(100):
        assert_right(model(small))
    assert get_resident_bytes() - start < 8 * MB

    # The rest of the process may have given memory back meanwhile.
    start = get_resident_bytes()
    for _ in range(2):
        model(large)
    assert get_resident_bytes() - start > 19 * MB
    model.release_memory()
    assert get_resident_bytes() - start < 8 * MB
    assert_right(model(large))


def test_a_dataset_loop_with_a_break_keeps_one_copy_of_its_list():
    @tf.function(input_signature=[tf.TensorSpec([], tf.int32)])
    def fill(count):
        rows, i = tf.TensorArray(tf.float32, 1000, element_shape=[256]), 0
        for value in tf.data.Dataset.range(1000):
            if i >= count:
                break
            rows, i = rows.write(i, tf.fill([256], float(value))), i + 1
        return tf.reduce_sum(rows.stack())

    model = tfimp.compile(fill.get_concrete_function(), memory_limit=3 * MB // 2)
    assert model(10) == 45 * 256


def test_loops_free_the_strings_that_they_are_done_with():
    @tf.function(input_signature=[tf.TensorSpec([], tf.int32), tf.TensorSpec([], tf.string)])
    def label(count, filler):
        kept, last, matches = tf.TensorArray(tf.string, count), tf.constant(""), 0
        for i in tf.range(count):
            name = "item " + tf.strings.as_string(i)
            for j in tf.range(300):
                last = tf.strings.substr(name + tf.strings.as_string(j) + filler, 0, 12)
            kept = kept.write(i, last)
            # A string that has survived must still be found when it is made again.
            matches += tf.cast(
                kept.read(0) == tf.strings.substr("item 0299" + filler, 0, 12), "int32"
            )
        return kept.stack(), matches

    kept, matches = tfimp.compile(label.get_concrete_function(), memory_limit=2 * MB)(
        200, b"." * 1000
    )
    assert kept.tolist() == [(b"item %d299..." % i)[:12] for i in range(200)]
    assert matches == 200
