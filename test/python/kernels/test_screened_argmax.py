"""An argmax that reads half of the weights must find what the whole product has."""

import subprocess

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from kernel_graph import COMPILER
from numpy.testing import assert_allclose, assert_array_equal

DEPTH, COUNT = 130, 16411


def compile_search(weights, folder, is_transposed=False):
    """Returns a model of `x` and `bias`: the best column, its logit, and that column's weights."""
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [1, DEPTH], "x")
        bias = tf.compat.v1.placeholder(tf.float32, [COUNT], "bias")
        stored = tf.constant(weights.T if is_transposed else weights)
        logits = tf.matmul(x, stored, transpose_b=is_transposed) + bias
        best = tf.argmax(logits, axis=1, name="best")
        tf.reduce_max(logits, name="logit")
        tf.gather(stored, best, axis=0 if is_transposed else 1, name="column")
    source, outputs = folder / "search.pb", ["best", "logit", "column"]
    source.write_bytes(graph.as_graph_def().SerializeToString())
    flags = [f"--output={name}" for name in outputs]
    library = folder / "search.so"
    subprocess.run([COMPILER, source, *flags, "--emit=prim", "-o", folder / "p.mlirbc"], check=True)
    text = subprocess.check_output(
        [
            COMPILER.with_name("tfimp-opt"),
            folder / "p.mlirbc",
            "--mlir-elide-resource-strings-if-larger=1",
        ]
    )
    assert b"prim.contract" not in text
    model = tfimp.compile(source, outputs=outputs, path=library)
    assert library.stat().st_size < 1.1 * weights.nbytes
    return model


def assert_finds_best(model, weights, x, bias):
    x, bias = np.float32([x]), np.broadcast_to(np.float32(bias), COUNT)
    logits = np.float32(x[0] @ weights.astype(float) + bias)
    best = np.argmax(np.where(np.isnan(logits), -np.inf, logits))
    results = model.run({"x": x, "bias": bias})
    assert results["best"] == best
    assert_allclose(results["logit"], logits.max(), rtol=1e-5)
    assert_array_equal(results["column"].ravel(), weights[:, best])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("is_transposed", [False, True])
def test_any_row_and_bias(is_transposed, tmp_path):
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(DEPTH, COUNT)).astype("f4")
    model = compile_search(weights, tmp_path, is_transposed)
    for scale in [1] * 20 + [0, 1e-30, 1e25]:
        assert_finds_best(model, weights, scale * rng.normal(size=DEPTH), 0)

    x = rng.normal(size=DEPTH)
    for odd in np.nan, np.inf, -np.inf:
        assert_finds_best(model, weights, np.where(np.arange(DEPTH) == 7, odd, x), 0)
        assert_finds_best(model, weights, x, np.where(rng.random(COUNT) < 0.5, odd, 0))
    assert_finds_best(model, weights, x, -np.inf)
    assert_finds_best(model, weights, x, 30 * rng.normal(size=COUNT))


def test_lower_halves_decide(tmp_path):
    """Each column's lower half lies along the row, which is the worst case of the bound."""
    rng = np.random.default_rng(0)
    weights = rng.uniform(0, 0.9, (DEPTH, COUNT)).astype("f4")
    step = 2**-7
    # The first rounds up and the others down, but their true sums are in the other order.
    weights[:, 5] = 1 + 0.51 * step
    weights[:, 9000] = weights[:, 12000] = 1 + 0.49 * step
    weights[:8, 9000] = weights[:8, 12000] = 1 + 1.49 * step
    model = compile_search(weights, tmp_path)
    for scale in 1, 2**-70, 2**62:
        x = np.full(DEPTH, scale, "f4")
        assert_finds_best(model, weights, x, 0)
        assert model.run({"x": x[None], "bias": np.zeros(COUNT, "f4")})["best"] == 9000
