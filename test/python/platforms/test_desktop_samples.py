"""One model of many kinds of op on each desktop system. The slow tier runs the whole tables."""

import importlib
import platform
import shutil

import numpy as np
import pytest
import tensorflow as tf


def needs(program, name, *marks):
    is_missing = not shutil.which(program) or platform.machine() != "x86_64"
    skip = pytest.mark.skipif(is_missing, reason=f"needs {program}, on x86-64")
    return pytest.param(name, marks=[skip, *marks])


def compute_anywhere(x, halves, words):
    z = tf.complex(x[:4], x[4:8])
    return [
        tf.nn.softmax(x @ tf.transpose(x)),
        tf.math.top_k(x, 3).indices,
        tf.math.lgamma(tf.cast(x, tf.float64)) + tf.math.erfc(tf.cast(x, tf.float64)),
        tf.tanh(z) + tf.sqrt(z) * tf.exp(z) - tf.math.log(z) + tf.sin(z),
        tf.signal.fft(z),
        tf.round(tf.cast(halves, tf.float64)) - tf.cast(tf.round(-halves), tf.float64),
        tf.random.stateless_normal([9], [1, 2]),
        tf.cast(tf.cast(halves, tf.float32) * 3, tf.float16),
        tf.cast(tf.cast(x * 1e3, tf.bfloat16), tf.float32),
        tf.strings.as_string(tf.cast(x[0] * 1e12, tf.int64)),
        tf.strings.as_string(x[1], precision=3, scientific=True),
        tf.strings.as_string(words, width=8, fill="0"),
        tf.strings.to_number(words),
    ]


def compute_on_linux(x, halves, words):
    image = tf.cast(tf.abs(x[:, :, None]) * 50, tf.uint8)
    return [
        *compute_anywhere(x, halves, words),
        tf.strings.regex_replace(words, r"\d+", "<\\0>"),
        tf.strings.upper(words, "utf-8"),
        tf.strings.to_hash_bucket_fast(words, 1000),
        tf.io.decode_png(tf.io.encode_png(image)),
        tf.linalg.cholesky(x @ tf.transpose(x) + tf.eye(len(FEEDS["x"]))),
    ]


FEEDS = {
    "x": np.random.default_rng(0).normal(size=(24, 40)).astype(np.float32),
    # Every finite half.
    "halves": np.arange(0x7C00, dtype=np.uint16).view(np.float16),
    "words": np.array([b"1.5", b"-2e-30", b"0.12345678901234567"], object),
}


@pytest.mark.parametrize(
    "name",
    [
        needs("wine", "windows"),
        needs("musl-gcc", "linux-musl"),
        needs("qemu-aarch64", "linux-aarch64", pytest.mark.slow),
        needs("micromamba", "linux-glibc2.28", pytest.mark.slow),
        needs("micromamba", "linux-glibc2.28-aarch64", pytest.mark.slow),
    ],
)
def test_sample(name, tmp_path):
    compute = compute_anywhere if name == "windows" else compute_on_linux
    with tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
        inputs = [tf.compat.v1.placeholder(x.dtype, x.shape, key) for key, x in FEEDS.items()]
        outputs = [tf.identity(tensor).name for tensor in compute(*inputs)]
        expected = session.run(outputs, dict(zip(inputs, FEEDS.values(), strict=True)))
    path = tmp_path / "graph.pb"
    path.write_bytes(graph.as_graph_def().SerializeToString())

    runner = importlib.import_module(f"{name.split('-')[0]}_runner")
    results = runner.run(name, path, FEEDS, outputs, {})
    for output, wanted in zip(outputs, expected, strict=True):
        if wanted.dtype.kind in "fc" and wanted.dtype != np.float16:
            np.testing.assert_allclose(results[output], wanted, 1e-4, 1e-4, err_msg=output)
        else:
            np.testing.assert_array_equal(results[output], wanted, err_msg=output)
