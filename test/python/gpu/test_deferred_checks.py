"""Checks that the device makes with no wait. The emulator faults on any access out of bounds."""

import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from emulated_device import DeviceArray, Emulator
from numpy.testing import assert_array_equal

TABLE = np.arange(200, dtype=np.float32).reshape(100, 2)
IDS = tf.TensorSpec([None], tf.int32, "ids")


class Lookups(tf.Module):
    def __init__(self):
        self.total = tf.Variable(tf.zeros(2), name="total")

    @tf.function(input_signature=[IDS])
    def look_up(self, ids):
        return {"y": tf.gather(TABLE, ids, name="embed")}

    @tf.function(input_signature=[IDS])
    def two_tables(self, ids):
        return {"y": tf.gather(TABLE, ids, name="large") + tf.gather(TABLE[:9], ids, name="small")}

    @tf.function(input_signature=[IDS])
    def asserted(self, ids):
        tf.debugging.assert_less(ids, 50, "too large")
        return {"y": tf.gather(TABLE, ids)}

    @tf.function(input_signature=[IDS])
    def segments(self, ids):
        return {"y": tf.math.unsorted_segment_sum(tf.gather(TABLE, ids), ids - 1, 2)}

    @tf.function(input_signature=[IDS])
    def positions(self, ids):
        return {"y": tf.gather(TABLE, ids) + tf.gather(TABLE[:9], tf.range(len(ids)) ** 2)}

    @tf.function(input_signature=[IDS])
    def accumulate(self, ids):
        rows = tf.gather(TABLE, ids, name="embed")
        self.total.assign_add(tf.reduce_sum(rows, 0))
        return {"y": rows}

    @tf.function(input_signature=[IDS])
    def then_sort(self, ids):
        return {"y": tf.sort(tf.gather(TABLE, ids, name="embed"), 0)}

    @tf.function(input_signature=[IDS])
    def then_reshape(self, ids):
        return {"y": tf.reshape(tf.gather(TABLE, ids, name="embed"), [2, 2])}

    @tf.function(input_signature=[IDS, tf.TensorSpec([None, 2], tf.float32, "table")])
    def any_table(self, ids, table):
        return {"y": tf.gather(table, ids, name="embed")}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder, module = tmp_path_factory.mktemp("lookups"), Lookups()
    names = [name for name in vars(Lookups) if not name.startswith("_")]
    tf.saved_model.save(module, folder, {name: getattr(module, name) for name in names})
    tfimp.compile(
        folder, signatures=names, target="cuda-emulated", path=folder / "model.so"
    ).close()
    return folder / "model.so"


class Caller:
    """Runs on the default stream. Its arrays are made on another, with no wait for that one."""

    def __init__(self, library):
        self.model = tfimp.load(library)
        self.emulator = Emulator(self.model).open()
        self.y = DeviceArray(self.emulator, np.zeros((2, 2)))

    def queue(self, ids, signature="look_up"):
        """Returns how often the call has waited."""
        given = {"ids": DeviceArray(self.emulator, ids, np.int32)}
        with self.emulator.count() as calls:
            self.model.run(given, signature=signature, out={"y": self.y}, stream=0)
        return calls["synchronizeStream"]


@pytest.fixture
def caller(library):
    caller = Caller(library)
    # The first call waits for the weights.
    caller.queue([1, 2])
    caller.model.wait()
    return caller


def fails(message):
    return pytest.raises(tfimp.RunError, match=message)


@pytest.mark.parametrize("index", [100, -1, 2**31 - 1, -(2**31)])
def test_bad_index_outlasts_later_calls_and_is_reported_once(caller, index):
    waits = [caller.queue(ids) for ids in ([3, 4], [5, index], [7, 101], [3, 4])]
    assert waits == [0] * 4
    with fails(rf"^node '\S*embed' \(GatherV2\): index {index} is out of range \[0, 100\) \(in an"):
        caller.model.wait()
    assert caller.queue([8, 9]) == 0
    caller.model.wait()
    assert_array_equal(caller.y.read(), TABLE[[8, 9]])


def test_next_call_reports_what_the_device_has_found(caller):
    caller.queue([5, 100])
    caller.y.read(stream=0)
    with fails(r"embed.*index 100 .*in an earlier call that was not waited for"):
        caller.queue([1, 2])
    assert caller.queue([1, 2]) == 0
    caller.model.wait()


def test_call_that_waits_reports_at_once(caller):
    with fails(r"embed' \(GatherV2\): index 100 is out of range \[0, 100\)$"):
        caller.model.run({"ids": [100]}, signature="look_up")
    caller.queue([5, 200])
    with fails(r"index 200 .*in this call, or an earlier one"):
        caller.model.run({"ids": [1]}, signature="look_up")


@pytest.mark.parametrize(
    ("signature", "index", "message"),
    [
        ("two_tables", 9, r"small.*index 9 is out of range \[0, 9\)"),
        ("segments", 3, r"segment 2 is out of range \[0, 2\)"),
        ("positions", 100, r"index 100 is out of range \[0, 100\)"),
        ("asserted", 50, "assertion failed: too large"),
    ],
)
def test_other_checks_need_no_wait(caller, signature, index, message):
    caller.queue([1, 2], signature)
    caller.model.wait()
    assert caller.queue([1, index], signature) == 0
    with fails(message):
        caller.model.wait()


def test_failed_call_leaves_variables_alone(caller):
    caller.queue([1, 2], "accumulate")
    with fails("embed.*index 100"):
        caller.queue([1, 100], "accumulate")
    caller.queue([1, 2], "accumulate")
    assert_array_equal(caller.model.get_variable("total"), 2 * (TABLE[1] + TABLE[2]))


@pytest.mark.parametrize("signature", ["then_sort", "then_reshape"])
def test_only_the_node_of_the_check_is_blamed(caller, signature):
    """The first waits at another node, and the second fails at one."""
    with fails(r"^node '\S*embed' \(GatherV2\): index 100 is out of range \[0, 100\)$"):
        caller.model.run({"ids": [1, 100, 2]}, signature=signature)


@pytest.mark.parametrize("rows", [0, 3])
def test_size_of_table_is_in_the_message(caller, rows):
    with fails(rf"embed.*index 3 is out of range \[0, {rows}\)"):
        caller.model.run({"ids": [3], "table": TABLE[:rows]}, signature="any_table")


def test_closing_prints_the_failure(caller, capfd):
    caller.queue([5, 100])
    caller.model.close()
    assert "embed' (GatherV2): index 100" in capfd.readouterr().err


def test_exit_prints_the_failure(library):
    script = f"""
import sys
sys.path = {sys.path}
import tfimp
from emulated_device import DeviceArray, Emulator
model = tfimp.load({str(library)!r})
emulator = Emulator(model).open()
ids, y = DeviceArray(emulator, [100], "int32"), DeviceArray(emulator, [[0, 0]])
model.run({{"ids": ids}}, signature="look_up", out={{"y": y}}, stream=0)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stderr.count(b"embed' (GatherV2): index 100") == 1
