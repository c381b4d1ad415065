"""Whole models in Node. `pytest test/python/ops --platform wasm32` runs the tables of ops."""

import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf
import tfimp
from wasm32_runner import run_module
from wasm_modules import DIGITS, ROOT, compile_module, needs_node, run_script

pytestmark = needs_node


SAMPLE = ["test_complex.py", "test_control_flow.py", "test_strings.py", "-k", "dynamic"]


def trace(function, **specs):
    return tf.function(function).get_concrete_function(**specs)


def test_digits(tmp_path):
    samples = np.loadtxt(DIGITS / "samples.txt", np.float32)
    image = samples[:, 1:].reshape(-1, 8, 8, 1)
    loader = compile_module(DIGITS / "digits.pb", tmp_path, inputs="image", outputs="probs")
    probs = run_module(loader, {"image": image})["probs"]
    assert probs.argmax(1).tolist() == samples[:, 0].tolist()
    native = tfimp.compile(DIGITS / "digits.pb", "image", "probs")
    np.testing.assert_allclose(probs, native(image), rtol=1e-4)


@pytest.mark.parametrize(
    "options",
    [{"weights": name} for name in ["f16", "bf16", "int8", "int4"]]
    + [{"precision": name} for name in ["bf16", "int8"]],
    ids=str,
)
def test_narrow_types(tmp_path, options):
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(128, 70)).astype(np.float32)
    x = rng.normal(size=(9, 128)).astype(np.float32)
    # One row widens the weights in registers, and more rows in a panel.
    model = trace(
        lambda x: {"y": tf.concat([x[:1] @ weights, x @ weights], 0)}, x=tf.TensorSpec([None, 128])
    )
    if options == {"precision": "int8"}:
        options = options | {"calibrate": x}
    (result,) = run_module(compile_module(model, tmp_path, **options), {"x": x}).values()
    native = tfimp.compile(model, **options)(x)
    assert np.abs(native[1:] - x @ weights).max() > 1e-3, "the weights are not narrow"
    np.testing.assert_allclose(result, native, atol=1e-4)


@pytest.mark.parametrize("half", [np.float16, ml_dtypes.bfloat16])
def test_every_half_converts(tmp_path, half):
    halves = np.arange(1 << 16, dtype=np.uint16).view(half)
    with np.errstate(all="ignore"):
        wide = halves.astype(np.float32)
        middles = wide[:-1] + (wide[1:] - wide[:-1]) / 2
        extremes = np.float32([65519.99, 65520, 1e5, 3.39e38, 3.4e38, 1e-45])
        floats = np.concatenate(
            [wide, middles, np.nextafter(middles, 0), np.nextafter(middles, 2 * middles), extremes]
        )
        expected = {"wide": wide, "narrow": floats.astype(half).astype(np.float32)}
    model = trace(
        lambda halves, floats: {
            "wide": tf.cast(halves, tf.float32),
            "narrow": tf.cast(floats, half),
        },
        halves=tf.TensorSpec([None], half),
        floats=tf.TensorSpec([None]),
    )
    results = run_module(compile_module(model, tmp_path), {"halves": halves, "floats": floats})
    for name, values in expected.items():
        result, is_number = results[name].astype(np.float32), ~np.isnan(values)
        np.testing.assert_array_equal(result, values)
        np.testing.assert_array_equal(np.signbit(result[is_number]), np.signbit(values[is_number]))


def test_timeout(tmp_path):
    def count(limit):
        step = lambda i: [i + 1]  # noqa: E731
        return {"count": tf.while_loop(lambda i: i != limit, step, [0.0])[0]}

    run_script(
        compile_module(trace(count, limit=tf.TensorSpec([])), tmp_path),
        """
        const model = await load();
        const count = (limit, options) =>
          model.run({ limit: tensor(Float32Array, [], limit) }, options);
        fails(() => count(-1, { timeoutMs: 20 }), "DEADLINE_EXCEEDED", /timeout of 20 ms/);
        assert.equal(count(1000).count.data[0], 1000);
        """,
    )


def test_sizes_beyond_the_address_space(tmp_path):
    """None may wrap around to a small one."""
    model = trace(
        lambda size: {"y": tf.cumsum(tf.fill(size[None], 1.0))},
        size=tf.TensorSpec([], tf.int64),
    )
    run_script(
        compile_module(model, tmp_path),
        """
        const model = await load(), limited = await load({ memoryLimit: 1 << 20 });
        const run = (model, size) => model.run({ size: tensor(BigInt64Array, [], BigInt(size)) }).y;
        for (const size of [2 ** 29, 2 ** 30 + 2, 2 ** 32 + 2, 2 ** 50])
          fails(() => run(model, size), "OUT_OF_MEMORY", /^node '/);
        fails(() => run(limited, 1 << 20), "OUT_OF_MEMORY", /limit/);
        for (const each of [model, limited])
          assert.deepEqual(run(each, 3), tensor(Float32Array, [3], 1, 2, 3));
        """,
    )


def test_an_algorithm_runs_out_of_memory(tmp_path):
    """It is left by an exception, which must give back its memory and its stack."""
    model = trace(lambda x: {"y": tf.linalg.qr(x)[1]}, x=tf.TensorSpec([None, None], tf.float64))
    run_script(
        compile_module(model, tmp_path),
        """
        const model = await load({ memoryLimit: 90000 });
        const x = { data: new Float64Array(64 * 64), shape: [64, 64] };
        for (let i = 0; i < 3000; i++) fails(() => model.run({ x }), "OUT_OF_MEMORY", /Qr/);
        assert.equal(Math.abs(model.run({ x: tensor(Float64Array, [2, 1], 3, 4) }).y.data[0]), 5);
        """,
    )


def test_seeds(tmp_path):
    # The raw op ignores a global seed that another test has set.
    model = trace(lambda: {"y": tf.raw_ops.RandomUniform(shape=[4], dtype=tf.float32)})
    printed = run_script(
        compile_module(model, tmp_path),
        """
        const draw = async (options) => (await load(options)).run().y.data;
        assert.notDeepEqual(await draw(), await draw());
        console.log((await draw({ seed: 7 })).join(" "));
        """,
    )
    assert list(map(float, printed.split())) == tfimp.compile(model, seed=7)().tolist()


@pytest.mark.parametrize(
    "tables",
    [
        pytest.param(SAMPLE, id="sample"),
        pytest.param(["-n", "auto", "--dist=loadfile"], id="all", marks=pytest.mark.slow),
    ],
)
def test_tables_of_ops(tables):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--platform=wasm32"]
    done = subprocess.run(
        [*command, *tables], cwd=ROOT / "test/python/ops", capture_output=True, text=True
    )
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout[-5000:]
