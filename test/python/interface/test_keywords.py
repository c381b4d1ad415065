"""`tfimp.compile` does what the flags of `tfimp-compile` do."""

import inspect
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tfimp

COMPILER = Path(tfimp.__file__).parents[2] / "bin/tfimp-compile"

# These make something else than a model, or choose how the tool prints.
NOT_FOR_MODELS = {"describe", "emit", "errors-as-json", "export-graph", "quiet"}
NOT_FOR_MODELS |= {"help", "help-list", "version"}
# A keyword for a flag that is repeated takes them all.
PLURALS = {
    "entry": "entries",
    "input": "inputs",
    "keep-table": "keep_tables",
    "keep-variable": "keep_variables",
    "output": "outputs",
    "signature": "signatures",
}


def test_every_flag_is_a_keyword():
    listing = subprocess.check_output([COMPILER, "--help"], text=True)
    flags = set(re.findall(r"^  --([\w-]+)", listing, re.MULTILINE)) - NOT_FOR_MODELS
    assert "precision" in flags
    keywords = {PLURALS.get(flag, flag.replace("-", "_")) for flag in flags}
    assert keywords - inspect.signature(tfimp.compile).parameters.keys() == set()


def test_name_is_the_prefix_in_the_header(graph, tmp_path):
    model = tfimp.compile(graph, name="folder", path=tmp_path / "library.so")
    assert "folder_model" in (tmp_path / "library.h").read_text()
    assert model([1, 2]).tolist() == [[1, 2], [2, 4]]


def test_a_kept_table_lasts_between_calls():
    with tf.Graph().as_default() as graph:
        values = tf.compat.v1.placeholder(tf.float32, [2], name="values")
        table = tf.raw_ops.HashTableV2(key_dtype=tf.int64, value_dtype=tf.float32, name="table")
        keys = tf.constant([3, 4], tf.int64)
        tf.raw_ops.InitializeTableV2(table_handle=table, keys=keys, values=values, name="fill")
        tf.raw_ops.LookupTableFindV2(
            table_handle=table, keys=keys[::-1], default_value=-1.0, name="found"
        )
    entries = {"fill": "^fill", "find": "found"}
    model = tfimp.compile(graph, entries=entries, keep_tables="table")
    model.run({"values": [5, 6]}, signature="fill")
    assert model.run(signature="find")["found"].tolist() == [6, 5]


@pytest.mark.parametrize("keyword", ["no_winograd", "no_optimize"])
def test_a_direct_convolution_keeps_its_filter_small(keyword, tmp_path):
    """Winograd's method stores a 3x3 filter as 4x4 or more."""
    random = np.random.default_rng(0)
    weights = random.standard_normal((3, 3, 128, 128), np.float32)
    x = random.standard_normal((1, 28, 28, 128), np.float32)

    @tf.function(input_signature=[tf.TensorSpec(x.shape)])
    def convolve(x):
        return tf.nn.conv2d(x, weights, 1, "SAME")

    usual, direct = tmp_path / "usual.so", tmp_path / "direct.so"
    tfimp.compile(convolve, path=usual)
    model = tfimp.compile(convolve, path=direct, **{keyword: True})
    assert direct.stat().st_size < usual.stat().st_size - weights.nbytes / 2
    np.testing.assert_allclose(model(x), convolve(x), atol=1e-3)


def test_host_nodes_are_reported_each_time(tmp_path):
    @tf.function(input_signature=[tf.TensorSpec([4], tf.string)])
    def measure(x):
        return tf.strings.length(x, name="length")

    for _ in range(2):
        with pytest.warns(UserWarning, match="length.*runs on the host"):
            tfimp.compile(measure, target="cuda-emulated", report_host_nodes=True, cache=tmp_path)
