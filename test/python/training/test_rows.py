"""Reading and writing a few rows of a large variable or table.

Each model has a memory limit that a copy of its state would exceed.
"""

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from numpy.testing import assert_array_equal

v1 = tf.compat.v1

ROWS = 50_000
LIMIT = 100_000
WORDS = np.array([b"word %d" % i for i in range(ROWS)], object)


def in_order(*steps):
    """Builds each step after the one before it. Returns the last one's result."""
    result = tf.no_op()
    for step in steps:
        with tf.control_dependencies([result]):
            result = step()
    return result


def test_updates_of_any_depth_follow_each_other():
    with tf.Graph().as_default() as graph:
        table = v1.Variable(tf.zeros([ROWS, 3, 2]), name="table", use_resource=True)
        rows = v1.placeholder(tf.int32, [4], "rows")
        values = v1.placeholder(tf.float32, [4, 3, 2], "values")
        allows = v1.placeholder(tf.bool, [], "allows")
        pairs = tf.stack([rows, rows % 3], 1)
        taken = in_order(
            lambda: table.scatter_add(tf.IndexedSlices(values, rows)).op,
            lambda: table.scatter_nd_sub(pairs, values[:, 0]).op,
            lambda: table[rows[1], :, 1].assign(values[2, :, 0]).op,
            lambda: table.scatter_mul(tf.IndexedSlices(values[:1], rows[3:])).op,
            lambda: tf.Assert(allows, ["refused"]),
            lambda: tf.gather(table, rows) + tf.gather_nd(table.read_value(), pairs)[:, None],
        )
        tf.identity(taken, "taken")
    model = tfimp.compile(graph, entries={"step": "taken"}, memory_limit=LIMIT)
    expected = np.zeros((ROWS, 3, 2), np.float32)
    model.set_variable("table", expected)

    rng = np.random.default_rng(0)
    for step in range(30):
        at = rng.choice([0, 1, 2, ROWS - 1], 4).astype(np.int32)
        given = rng.integers(-1, 2, (4, 3, 2)).astype(np.float32)
        inputs = {"rows": at, "values": given, "allows": step % 4 != 3}
        if not inputs["allows"]:
            with pytest.raises(tfimp.RunError, match="refused"):
                model.run(inputs)
            continue
        np.add.at(expected, at, given)
        np.subtract.at(expected, (at, at % 3), given[:, 0])
        expected[at[1], :, 1] = given[2, :, 0]
        expected[at[3]] *= given[0]
        assert_array_equal(model.run(inputs)["taken"], expected[at] + expected[at, at % 3, None])
    assert_array_equal(model.get_variable("table"), expected)


def test_indices_outside_can_be_ignored():
    with tf.Graph().as_default() as graph:
        table = v1.Variable(tf.zeros([ROWS, 2]), name="table", use_resource=True)
        tf.raw_ops.ResourceScatterNdAdd(
            ref=table.handle,
            indices=v1.placeholder(tf.int32, [None, 2], "at"),
            updates=v1.placeholder(tf.float32, [None], "values"),
            bad_indices_policy="IGNORE",
            name="add",
        )
    model = tfimp.compile(graph, entries={"add": "add"}, memory_limit=LIMIT)
    expected = np.zeros((ROWS, 2), np.float32)
    model.set_variable("table", expected)
    model.run({"at": [[0, 2], [1, 1], [ROWS, 0], [1, -1], [1, 1]], "values": [1, 2, 4, 8, 16]})
    expected[1, 1] = 18
    assert_array_equal(model.get_variable("table"), expected)


def test_a_few_strings_of_a_constant():
    with tf.Graph().as_default() as graph:
        words = tf.constant(WORDS.reshape(-1, 2))
        at = v1.placeholder(tf.int32, [2], "at")
        tf.gather(words, at, name="rows")
        tf.gather_nd(words, at, name="one")
        tf.identity(words[at[0], ::-1], "reversed")
    model = tfimp.compile(graph, outputs=["rows", "one", "reversed"], memory_limit=LIMIT)
    rows, one, reversed_row = model([7, 1])
    assert_array_equal(rows, WORDS.reshape(-1, 2)[[7, 1]])
    assert one == b"word 15"
    assert_array_equal(reversed_row, WORDS[[15, 14]])
    with pytest.raises(tfimp.RunError, match="index 25000 is out of range"):
        model([ROWS // 2, 0])


def test_a_few_strings_of_a_variable():
    with tf.Graph().as_default() as graph:
        words = v1.Variable(tf.fill([ROWS], ""), name="words", use_resource=True)
        at = v1.placeholder(tf.int32, [2], "at")
        taken = in_order(
            lambda: (
                words.scatter_update(
                    tf.IndexedSlices(tf.gather(words, at[1:]) + "x" * 300, at[:1])
                ).op
            ),
            lambda: tf.gather(words, at),
        )
        tf.identity(taken, "taken")
    model = tfimp.compile(graph, entries={"step": "taken"}, memory_limit=LIMIT)
    expected = WORDS.copy()
    model.set_variable("words", expected)
    # This is enough text to fill the variable's room for it more than once.
    for target, source in np.random.default_rng(0).integers(0, 100, (1000, 2)):
        expected[target] = expected[source] + b"x" * 300
        assert_array_equal(model([target, source]), expected[[target, source]])
    assert_array_equal(model.get_variable("words"), expected)


@pytest.mark.parametrize("dtype", [tf.int64, tf.string])
def test_a_mutable_table_follows_a_dictionary(dtype):
    def encode(numbers):
        return WORDS[numbers] if dtype == tf.string else np.asarray(numbers, np.int64)

    with tf.Graph().as_default() as graph:
        missing = encode([ROWS - 1])[0]
        table = tf.lookup.experimental.MutableHashTable(dtype, dtype, missing, name="table")
        added, values, removed, late, wanted = (
            v1.placeholder(dtype, [None], name)
            for name in ("added", "values", "removed", "late", "wanted")
        )
        allows = v1.placeholder(tf.bool, [], "allows")
        found = in_order(
            lambda: table.insert(added, values),
            lambda: table.remove(removed),
            lambda: table.insert(late, late),
            lambda: tf.Assert(allows, ["refused"]),
            lambda: tf.identity(table.lookup(wanted), "found"),
        )
        in_order(lambda: found, lambda: tf.identity(table.size(), "size"))
        tf.identity(table.lookup(wanted), "looked_up")
    entries = {"step": ["found", "size"], "look_up": "looked_up"}
    model = tfimp.compile(graph, entries=entries, memory_limit=LIMIT)
    reader = model.new_instance()
    reader.share_variables(model)
    first = encode(np.arange(30, ROWS // 2))
    expected = dict(zip(first, first, strict=True))
    for name in model.variables:
        model.set_variable(name, first)

    rng = np.random.default_rng(0)
    # The entries at the end move when others are removed.
    keys = encode([*range(60), *range(ROWS // 2 - 60, ROWS // 2)])
    for step in range(300):
        inputs = {name: rng.choice(keys, rng.integers(9)) for name in ("added", "removed", "late")}
        inputs |= {"values": rng.choice(keys, len(inputs["added"])), "wanted": keys}
        if step % 7 == 0:
            with pytest.raises(tfimp.RunError, match="refused"):
                model.run(inputs | {"allows": False}, signature="step")
            continue
        results = model.run(inputs | {"allows": True}, signature="step")
        expected.update(zip(inputs["added"], inputs["values"], strict=True))
        for key in inputs["removed"]:
            expected.pop(key, None)
        expected.update(zip(inputs["late"], inputs["late"], strict=True))
        answers = [expected.get(key, missing) for key in keys]
        assert results["found"].tolist() == answers
        assert results["size"] == len(expected)
        assert reader.run({"wanted": keys}, signature="look_up")["looked_up"].tolist() == answers
    columns = (model.get_variable(name) for name in sorted(model.variables))
    assert dict(zip(*columns, strict=True)) == expected


@pytest.mark.parametrize("dtype", [tf.int64, tf.string])
def test_a_dense_table_has_the_buckets_of_tensorflow(dtype):
    def encode(numbers):
        return WORDS[numbers] if dtype == tf.string else np.asarray(numbers, np.int64) * 64

    with tf.Graph().as_default() as graph:
        table = tf.lookup.experimental.DenseHashTable(
            dtype, tf.int32, -1, *encode([0, 1]), initial_num_buckets=8, name="table"
        )
        added, removed = (v1.placeholder(dtype, [None], name) for name in ("added", "removed"))
        in_order(
            lambda: tf.identity(table.size(), "size"),
            lambda: table.insert(added, tf.range(tf.size(added))),
            lambda: table.remove(removed),
            lambda: tf.identity(table.lookup(tf.concat([added, removed], 0)), "found"),
        )
        buckets = table.export()[0]
    model = tfimp.compile(graph, entries={"step": ["size", "found"]})
    rng = np.random.default_rng(0)
    with v1.Session(graph=graph) as session:
        for _ in range(60):
            feeds = {
                "added:0": encode(rng.integers(2, 200, 9)),
                "removed:0": encode(rng.integers(2, 200, 2)),
            }
            size, found = session.run(["size:0", "found:0"], feeds)
            results = model.run(feeds)
            assert results["size"] == size
            assert_array_equal(results["found"], found)
        assert_array_equal(model.get_variable("table-keys"), session.run(buckets))
