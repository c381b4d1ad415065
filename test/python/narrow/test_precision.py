"""What --precision and --weights do to results and to sizes."""

import re
import subprocess

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from numpy.testing import assert_allclose, assert_array_equal
from test_calibration import COMPILER, make_graph, normal, rms_error


def conv(x, size, outputs, stride=1, groups=1, name=None):
    w = normal(size, size, x.shape[-1] // groups, outputs, seed=stride)
    y = tf.nn.conv2d(x, w / np.sqrt(w[..., 0].size), stride, "SAME", name=name)
    return y * (1 + normal(outputs) / 4) + normal(outputs, seed=1) / 4


def network(x, activation=tf.nn.relu):
    """Has padding, pooling, a residual sum, a depthwise layer and a concatenation."""
    x = tf.nn.max_pool2d(activation(conv(x, 3, 16)), 3, 2, "SAME")
    inner = tf.nn.relu6(conv(activation(conv(x, 1, 48)), 3, 48, groups=48))
    x = activation(conv(x, 1, 24) + conv(inner, 1, 24))
    x = tf.concat([conv(x, 3, 32, groups=2), tf.nn.max_pool2d(x, 2, 1, "SAME")], 3)
    return conv(x, 1, 10, stride=2)


IMAGES = normal(12, 15, 14, 3)


def compile_with_flags(folder, graph, *flags, samples=IMAGES):
    (folder / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    np.savez(folder / "samples.npz", x=samples)
    command = [COMPILER, "graph.pb", "--output=y", "--quiet", *flags]
    return subprocess.check_output(command, cwd=folder, text=True)


def exact(graph, x):
    with tf.compat.v1.Session(graph=graph) as session:
        return session.run("y:0", {"x:0": x})


@pytest.mark.parametrize("shape", [[12, 15, 14, 3], [None, None, None, 3]], ids=str)
@pytest.mark.parametrize(
    "options, limit",
    [
        ({"precision": "int8", "calibrate": IMAGES}, 0.04),
        ({"precision": "int8"}, 0.03),
        ({"precision": "bf16"}, 0.007),
        ({"precision": "f16"}, 0.001),
        ({"precision": "int8", "calibrate": IMAGES, "target": "cuda-emulated"}, 0.04),
        ({"precision": "int8", "target": "cuda-emulated"}, 0.03),
        ({"precision": "f16", "target": "cuda-emulated"}, 0.001),
    ],
    ids=["calibrated", "rows", "bf16", "f16", "gpu", "gpu-rows", "gpu-f16"],
)
def test_convolutional_network(shape, options, limit):
    graph = make_graph(lambda x: network(x, tf.nn.silu), x=shape)
    error = rms_error(tfimp.compile(graph, outputs="y", **options)(IMAGES), exact(graph, IMAGES))
    assert limit / 10 < error < limit


def test_int8_is_the_same_on_every_processor(tmp_path):
    graph = make_graph(network, x=[12, 15, 14, 3])
    results = []
    cpus = [f"--cpu={cpu}" for cpu in ["native", "x86-64", "x86-64,x86-64-v3"]]
    for flag in ["--no-optimize", *cpus, "--target=cuda-emulated"]:
        name = f"{len(results)}.so"
        flags = ["--precision=int8", "--calibrate=samples.npz", flag, "-o", name]
        compile_with_flags(tmp_path, graph, *flags)
        results.append(tfimp.load(tmp_path / name)(IMAGES))
        assert_array_equal(results[-1], results[0])


def test_signed_inputs_give_the_same(tmp_path):
    """The primitives for Arm, which run anywhere."""
    graph = make_graph(network, x=[12, 15, 14, 3])
    results = []
    for triple, byte in ("x86_64-linux-gnu", "ui8"), ("aarch64-linux-gnu", "i8"):
        flags = ["--precision=int8", "--calibrate=samples.npz", f"--triple={triple}"]
        text = compile_with_flags(tmp_path, graph, *flags, "--emit=prim")
        assert set(re.findall(r"prim\.convolution.*? : tensor<[\dx]+(\w+)>", text)) == {byte}
        (tmp_path / "prim.mlir").write_text(text)
        command = [COMPILER, "prim.mlir", "--no-optimize", "--quiet", "-o", f"{byte}.so"]
        subprocess.run(command, cwd=tmp_path, check=True)
        results.append(tfimp.load(tmp_path / f"{byte}.so")(IMAGES))
    assert_array_equal(*results)


@pytest.mark.parametrize("precision, narrow", [("int8", "i8"), ("bf16", "bf16")])
def test_tensors_stay_narrow_between_kernels(precision, narrow, tmp_path):
    graph = make_graph(network, x=[12, 15, 14, 3])
    flags = [f"--precision={precision}", "--calibrate=samples.npz", "--emit=schedules"]
    text = compile_with_flags(tmp_path, graph, *flags)
    stored = re.findall(r"func\.func private .*memref<[\dx]+(\w+)>(?: loc\(\S+\))?\) attr", text)
    assert len(stored) > 8
    assert stored == [narrow] * (len(stored) - 1) + ["f32"]


@pytest.mark.parametrize(
    "equation, x_shape, w_shape",
    [
        ("bsd,dnh->bsnh", (2, 5, 64), (64, 4, 8)),
        ("bsnh,nhd->sbd", (2, 5, 4, 32), (4, 32, 24)),
        ("ds,nd->sn", (64, 7), (40, 64)),
        ("bsd,bdn->bsn", (3, 5, 32), (3, 32, 40)),
        ("sd,nd->ns", (9, 96), (20, 96)),
    ],
)
def test_any_layout_of_a_product(equation, x_shape, w_shape):
    # Each index of each axis has a size of its own, so a scale on a wrong axis shows.
    def uneven(shape):
        values = normal(*shape)
        for axis, size in enumerate(shape):
            values *= np.linspace(1, 2, size).reshape([-1] + [1] * (len(shape) - axis - 1))
        return values

    x, w = uneven(x_shape), uneven(w_shape)
    graph = make_graph(lambda x: tf.einsum(equation, x, w), x=x_shape)
    for options, limit in [
        ({"precision": "int8"}, 0.02),
        ({"precision": "int8", "calibrate": x[None]}, 0.025),
        ({"precision": "int8", "weights": "int4"}, 0.15),
        ({"weights": "int4"}, 0.12),
    ]:
        found = tfimp.compile(graph, outputs="y", **options)(x)
        assert limit / 10 < rms_error(found, np.einsum(equation, x, w)) < limit, options


def test_values_outside_the_range_saturate():
    w = np.abs(normal(32, 8))
    graph = make_graph(lambda x: x @ w, x=[None, 32])
    samples = np.repeat(np.linspace(-1, 3, 16, dtype=np.float32)[:, None], 32, 1)
    model = tfimp.compile(graph, outputs="y", precision="int8", calibrate=samples)
    outside = np.float32([[3.5], [1e9], [np.inf], [-2], [-np.inf], [np.nan]])
    clamped = np.float32([[3], [3], [3], [-1], [-1], [-1]])
    assert_allclose(model(np.repeat(outside, 32, 1)), clamped * w.sum(0), rtol=0.02)


def test_each_row_has_its_own_range():
    w = normal(32, 8)
    x = normal(6, 32) * np.float32([[1e-20], [1], [1e30], [0], [1], [1]])
    x[4, 7] = np.nan
    found = tfimp.compile(make_graph(lambda x: x @ w, x=[6, 32]), outputs="y", precision="int8")(x)
    for row in 0, 1, 2, 5:
        assert rms_error(found[row], np.float64(x[row]) @ w) < 0.02
    assert_array_equal(found[3], 0)
    assert np.isnan(found[4]).all()


@pytest.mark.parametrize("depth", [33_000, 70_000, 300_000])
@pytest.mark.parametrize("calibrated", [False, True])
def test_sums_never_wrap(depth, calibrated):
    w = 1 + normal(depth, 2) / 1000
    x = np.ones((2, depth), np.float32)
    options = {"calibrate": x} if calibrated else {}
    model = tfimp.compile(
        make_graph(lambda x: x @ w, x=[2, depth]), outputs="y", precision="int8", **options
    )
    assert_allclose(model(x), np.full((2, 2), depth), rtol=0.005)


@pytest.mark.parametrize(
    "options",
    [{"precision": "int8"}, {"precision": "f16"}, {"weights": "int4"}, {"weights": "f16"}],
)
def test_weights_that_the_type_cannot_hold_stay_wide(options):
    w = normal(64, 96)
    w[3, 5] = np.inf
    x = np.round(normal(4, 64) * 8) + 0.5
    found = tfimp.compile(make_graph(lambda x: x @ w, x=[4, 64]), outputs="y", **options)(x)
    assert_allclose(found, x @ w, atol=1e-3)


def test_rounding_errors_do_not_add_up_over_equal_inputs():
    w, x = normal(512, 24), np.ones((1, 512), np.float32)
    found = tfimp.compile(make_graph(lambda x: x @ w, x=[1, 512]), outputs="y", weights="int8")(x)
    steps = abs(found - x @ w) / (abs(w).max(0) / 127)
    assert 0.1 < steps.max() < 0.51


@pytest.mark.parametrize("smoothness, most", [(0, 1.1), (1, 0.5)])
def test_rounding_errors_cancel_over_alike_pixels(smoothness, most):
    """Beside rounding each weight to the nearest step. The pixels are exact in bytes."""
    y, x = np.mgrid[:32, :32, :1][:2] / 32
    waves = np.sin(normal(8, 1, 1, 1) * 9 * x + normal(8, 1, 1, 1, seed=1) * 9 * y)
    noise = np.random.default_rng(0).uniform(-1, 1, (8, 32, 32, 3))
    pixels = np.round((smoothness * waves + (1 - smoothness) * noise + 1) * 127.5)
    pixels = pixels.astype(np.float32)
    w = normal(5, 5, 3, 32)
    steps = abs(w).max((0, 1, 2)) / 127
    graph = make_graph(lambda x: tf.nn.conv2d(x, w, 1, "VALID"), x=pixels.shape)
    found = tfimp.compile(graph, outputs="y", precision="int8", calibrate=pixels)(pixels)
    nearest = tf.nn.conv2d(pixels, np.round(w / steps) * steps, 1, "VALID").numpy()
    deviation = [np.std(y - exact(graph, pixels), (0, 1, 2)).mean() for y in (found, nearest)]
    assert 0 < deviation[0] < most * deviation[1]


def test_weights_that_were_integers_get_them_back():
    rng = np.random.default_rng(0)
    w = np.float32(rng.integers(-90, 91, (64, 24)) * 0.37)
    x = np.float32(rng.integers(0, 256, (5, 64)))
    x[:, 0] = 255
    found = tfimp.compile(make_graph(lambda x: x @ w, x=[5, 64]), outputs="y", precision="int8")(x)
    assert_allclose(found, np.float64(x) @ w, atol=0.1)


@pytest.mark.parametrize(
    "function", [tf.nn.silu, tf.nn.gelu, lambda x: x * (1 + tf.math.erf(x / 2**0.5)) / 2]
)
def test_cheap_activations_are_within_a_step(function):
    identity = np.eye(16, dtype=np.float32)
    x = np.linspace(-12, 4, 4096, dtype=np.float32).reshape(-1, 16)
    graph = make_graph(lambda x: function(x) @ identity, x=x.shape)
    found = tfimp.compile(graph, outputs="y", precision="int8", calibrate=x)(x)
    expected = exact(graph, x)
    assert np.abs(found - expected).max() < 0.56 * np.ptp(expected) / 255


def test_cheap_swish_at_the_extremes():
    x = np.float32([[value] for value in [-3e38, -200, -88, -20, 0, 20, 88, 200, 3e38, np.nan]])
    graph = make_graph(lambda x: tf.nn.silu(x) @ [[1.0]], x=x.shape)
    found = tfimp.compile(graph, outputs="y", precision="bf16")(x)
    assert_allclose(found, exact(graph, x), rtol=0.005, atol=1e-35)


TABLE = normal(4096, 128)


def tied(x):
    """The table is gathered, and multiplied in a batch of one and by a single row."""
    table = tf.constant(TABLE)
    hidden = tf.gather(table, x)
    return tf.matmul(hidden, table, transpose_b=True) + tf.linalg.matvec(table, hidden[0, 0])


@pytest.mark.parametrize(
    "options, share, limit",
    [
        ({}, 1, 1e-6),
        ({"weights": "f16"}, 1 / 2, 0.001),
        ({"weights": "bf16"}, 1 / 2, 0.004),
        ({"weights": "int8"}, 1 / 4, 0.015),
        ({"weights": "int4"}, 1 / 4, 0.015),
        ({"precision": "int8"}, 1 / 4, 0.02),
        ({"precision": "bf16"}, 1 / 2, 0.005),
    ],
    ids=str,
)
def test_a_table_is_stored_once(options, share, limit, tmp_path):
    graph = make_graph(tied, x=tf.TensorSpec([1, None], tf.int32))
    ids = np.int32([[5, 4095, 0, 77, 64]])
    model = tfimp.compile(graph, outputs="y", path=tmp_path / "m.so", **options)
    assert rms_error(model(ids), exact(graph, ids)) < limit
    assert (tmp_path / "m.so").stat().st_size < share * TABLE.nbytes + 350_000


@pytest.mark.parametrize("rows", [1, 2, 19])
def test_int4(rows, tmp_path):
    """Weights that are multiples of each block's scale lose nothing."""
    rng = np.random.default_rng(0)
    nibbles = rng.integers(-8, 8, (32, 32, 1000))
    nibbles[:, 0] = -8
    w = np.float32(nibbles * 2.0 ** rng.integers(-3, 3, (32, 1, 1000))).reshape(1024, 1000)
    graph = make_graph(lambda x: x @ w, x=[None, 1024])
    model = tfimp.compile(graph, outputs="y", weights="int4", path=tmp_path / "m.so")
    x = normal(rows, 1024)
    assert rms_error(model(x), np.float64(x) @ w) < 1e-6
    assert (tmp_path / "m.so").stat().st_size < w.size * 0.57 + 250_000


def test_strides_move_up_a_residual_block():
    def body(x):
        shortcut = conv(x, 3, 8)
        y = tf.nn.silu(shortcut + conv(tf.nn.relu(conv(shortcut, 3, 5)), 1, 8))
        return conv(y, 1, 6, stride=2) + conv(y * 2, 1, 6, stride=2)

    graph = make_graph(body, x=[None, 15, 14, 3])
    assert_allclose(tfimp.compile(graph, outputs="y")(IMAGES), exact(graph, IMAGES), atol=2e-5)


def test_channels_with_large_weights_get_finer_steps():
    """With no samples, and beside rounding each row and each column as it is."""
    sizes = np.float32([8] * 4 + [1] * 252)
    x, w = normal(64, 256) / sizes, normal(256, 32, seed=1) * sizes[:, None]
    graph = make_graph(lambda x: tf.sin(x) @ w, x=x.shape)
    rows = np.sin(x)
    steps, weight_steps = np.ptp(rows, 1, keepdims=True) / 255, abs(w).max(0) / 127
    plain = (np.round(rows / steps) * steps) @ (np.round(w / weight_steps) * weight_steps)
    found = tfimp.compile(graph, outputs="y", precision="int8")(x)
    assert 0 < rms_error(found, rows @ w) < 0.7 * rms_error(plain, rows @ w)
