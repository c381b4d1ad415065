"""Runs models as firmware, on emulated Cortex-M cores. Each run also checks the stated stack."""

import re
import subprocess
import sys

import cortex_runner
import firmware
import numpy as np
import pytest
import tensorflow as tf
from worker import Refusal

sys.path.append(str(firmware.ROOT / "test/python/tflite"))
from tflite_rows import File, Row, bias, check_rows_on, const, f32, quantized, steps, weights

# Between them they have each microkernel.
CORES = ["cortex-m0plus", pytest.param("cortex-m3", marks=pytest.mark.slow), "cortex-m4f"]
CORES += ["cortex-m55"]
SAME, VALID, RELU = 0, 1, 1


def layer(op, options, shape, filter_shape, axis=0, dtype="int8", **fields):
    x = f32(*shape) if dtype == "float32" else quantized(dtype, *shape)
    filters = weights(*filter_shape, axis=axis)
    if dtype == "float32":
        filters = const(f32(*filter_shape))
    elif dtype == "uint8":
        filters = const(quantized(dtype, *filter_shape, reach=1))
    depth = np.prod(filter_shape) / filter_shape[axis]
    out = x if dtype == "float32" else steps(dtype, 3 * depth**0.5)
    inputs = [x, filters, bias(x, filters, filter_shape[axis])]
    return Row(op, inputs, out, options, atol=1e-4, **fields)


def convolution(shape, filter_shape, stride=1, **fields):
    return layer("CONV_2D", "Conv2D", shape, filter_shape, strideH=stride, strideW=stride, **fields)


def depthwise(shape, size, stride=1, multiplier=1, **fields):
    filter_shape = (1, *size, shape[-1] * multiplier)
    return layer("DEPTHWISE_CONV_2D", "DepthwiseConv2D", shape, filter_shape, axis=3,
                 strideH=stride, strideW=stride, depthMultiplier=multiplier, **fields)  # fmt: skip


def dense(rows, depth, columns, **fields):
    return layer("FULLY_CONNECTED", "FullyConnected", (rows, depth), (columns, depth), **fields)


def check(core, rows):
    for number, error in enumerate(check_rows_on(core, rows)):
        assert error is None, (number, rows[number].inputs[0].shape, rows[number].inputs[1].shape)


@pytest.mark.parametrize("core", CORES)
def test_layers(core):
    rows = [
        # Rows are copied byte by byte, with no loop and with one, and then by words.
        convolution((1, 7, 6, 3), (5, 3, 3, 3), stride=2),
        convolution((1, 9, 5, 1), (8, 10, 4, 1), fusedActivationFunction=RELU),
        convolution((2, 5, 5, 16), (6, 3, 3, 16), dilationHFactor=2),
        # The rows of a full tile would take too much RAM.
        convolution((1, 3, 3, 96), (4, 3, 3, 96)),
        convolution((1, 4, 4, 8), (6, 2, 2, 4), padding=VALID),
        convolution((1, 5, 5, 8), (7, 1, 1, 8), stride=2, dtype="uint8"),
        convolution((1, 5, 3, 4), (5, 2, 2, 4), dtype="int16"),
        convolution((1, 5, 5, 3), (7, 3, 3, 3), dtype="float32"),
        # Depths with no loop, with only a loop, and with both; and ones that must be padded.
        *(dense(1, depth, 7) for depth in (3, 16, 128, 147)),
        dense(5, 48, 9),
        dense(1, 20, 11, dtype="float32"),
        depthwise((1, 6, 7, 6), (3, 3)),
        depthwise((1, 7, 10, 8), (5, 3), stride=2),
        depthwise((1, 4, 4, 3), (2, 2), multiplier=2),
    ]
    check(core, rows)


@pytest.mark.slow
@pytest.mark.parametrize("core", firmware.CORES)
def test_random_layers(core):
    random = np.random.default_rng(list(firmware.CORES).index(core))

    def pick(*choices):
        return int(random.choice(choices))

    def draw():
        channels, size = pick(1, 2, 3, 4, 8, 12, 16, 33), [pick(1, 2, 3, 5) for _ in range(2)]
        shape = (pick(1, 1, 2), pick(5, 6, 9), pick(5, 7, 12), channels)
        fields = {"dtype": str(random.choice(["int8"] * 4 + ["uint8", "int16", "float32"]))}
        sliding = {"stride": pick(1, 2, 3), "padding": pick(SAME, VALID), **fields}
        return [
            convolution(shape, (pick(1, 2, 3, 4, 9, 16), *size, channels), **sliding),
            depthwise(shape, size, **sliding),
            dense(pick(1, 2, 3, 7), int(random.integers(1, 300)), pick(1, 3, 4, 10), **fields),
        ]

    for _ in range(4):
        check(core, [row for _ in range(6) for row in draw()])


def run_graph(core, folder, build, *arrays):
    """Returns our results and TensorFlow's for the list of tensors that `build` makes."""
    with tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
        inputs = [tf.compat.v1.placeholder(x.dtype, x.shape) for x in arrays]
        outputs = build(*inputs)
        path = folder / "graph.pb"
        path.write_bytes(graph.as_graph_def().SerializeToString())
        feeds = {tensor.name: x for tensor, x in zip(inputs, arrays, strict=True)}
        found = cortex_runner.run(core, path, feeds, [y.name for y in outputs], {})
        return list(found.values()), session.run(outputs, feeds)


def draw_floats(count):
    """Returns floats of every size, and those at which arithmetic changes its ways."""
    bits = np.random.default_rng(0).integers(0, 2**32, count, np.uint32)
    special = [0, -0.0, np.inf, -np.inf, np.nan, 1e-45, -1e-39, 2.0**-126, 3.4e38, 1, -1, 0.3]
    return np.concatenate([np.float32(special), bits.view(np.float32)])


@pytest.mark.parametrize("core", ["cortex-m0plus", "cortex-m4"])
def test_floats_without_an_fpu_are_exact(core, tmp_path):
    x = draw_floats(4000)
    pairs = [np.tile(x[:40], 40), np.repeat(x[:40], 40)]
    divisors = np.float32([0.3, -7, 1 + 2**-23, 2 - 2**-23, 1e-37, 3e38])
    tests = ["less", "less_equal", "greater", "greater_equal", "equal", "not_equal"]

    def build(x, a, b):
        return [x / d for d in divisors] + [getattr(tf, name)(a, b) for name in tests]

    found, _ = run_graph(core, tmp_path, build, x, *pairs)
    # TensorFlow takes denormals for zero, and NumPy does not.
    with np.errstate(all="ignore"):
        expected = [x / d for d in divisors] + [getattr(np, name)(*pairs) for name in tests]
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_halves(tmp_path):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    finite = halves[np.isfinite(halves)].astype(np.float64)
    ties = (finite[:-1:7] + finite[1::7]) / 2
    x = np.concatenate([draw_floats(2000), np.float32(ties), np.float32([65519.99, 65520, 2**-25])])

    def build(halves, x):
        return [tf.cast(halves, tf.float32), tf.cast(x, tf.float16)]

    for ours, theirs in zip(*run_graph("cortex-m0plus", tmp_path, build, halves, x), strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("core", ["cortex-m0plus", "cortex-m55"])
def test_other_ops(core, tmp_path):
    def build(x, large):
        z = tf.complex(tf.cast(x, tf.float64), tf.constant(0.5, tf.float64))
        _, total = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y * 2 - 1), (0, x))
        return [
            # Helium gathers the first two.
            tf.reduce_sum(x, [0, 2]),
            tf.cumsum(x, 2, reverse=True),
            tf.nn.softmax(x),
            # Its comparisons with a scalar must not hold for a NaN.
            tf.nn.relu(tf.sqrt(x)),
            tf.cast(tf.sqrt(x) < 0.5, tf.int32),
            tf.cast(tf.cast(x * 64, tf.int32), tf.float32) * 0.25,
            tf.reduce_mean(tf.cast(x * 9, tf.int8), 0),
            tf.pow(tf.cast(x * 0, tf.float64), tf.cast(x, tf.float64)),
            total,
            # These come from the runtime, and from its libm.
            *tf.math.top_k(tf.reshape(x, [-1]), 3),
            tf.random.stateless_normal([9], tf.cast(large[:2] % 100, tf.int32)),
            tf.sin(z),
            tf.math.floormod(x, 0.7),
            # Indices have 64 bits, whatever pointers have.
            large * 3 // 7,
            tf.one_hot(large, 4),
        ]

    x = np.random.default_rng(0).normal(size=(3, 4, 5)).astype(np.float32)
    large = np.int64([2**32 + 1, 2, -(2**40)])
    for ours, theirs in zip(*run_graph(core, tmp_path, build, x, large), strict=True):
        if theirs.dtype.kind == "i":
            np.testing.assert_array_equal(ours, theirs)
        else:
            np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6)


def test_an_open_batch_is_the_files_default(tmp_path):
    row, file = dense(2, 9, 5), File()
    row.add_to(file.main, any_size=True)
    runs = cortex_runner.run_calls("cortex-m4", file.write(tmp_path), [row.feeds] * 2)
    row.check([run.outputs for run in runs])


def test_a_failure_keeps_its_cause_after_a_long_name(tmp_path):
    def build(x, indices):
        return [tf.gather(x, indices, name="lookup" * 999)]

    with pytest.raises(Refusal, match=r"^node 'lookuplookup.*-4294967295.*\b5\b"):
        run_graph("cortex-m4", tmp_path, build, np.zeros(5, np.float32), np.int64([1 - 2**32]))


def test_integers_only(tmp_path):
    digits = firmware.ROOT / "examples/digits"
    samples = np.loadtxt(digits / "samples.txt", np.float32)
    labels, images = samples[:, 0], samples[:, 1:].reshape(-1, 1, 8, 8, 1)
    np.savez(tmp_path / "samples.npz", image=images[:, 0])
    core = firmware.CORES["cortex-m0plus"]

    def measure(encode, *flags):
        flags = ["--input=image=1x8x8x1", "--output=probs", *flags]
        model, _ = cortex_runner.compile_object(core, digits / "digits.pb", tmp_path, flags)
        runs = firmware.run(core, model, [[x] for x in encode(model.with_suffix(".h").read_text())])
        assert [run.outputs[0].argmax() for run in runs] == list(labels)
        helpers = subprocess.check_output(["arm-none-eabi-nm", "-u", model], text=True)
        return sum(run.instructions for run in runs), re.findall(
            r"__aeabi_(?:[fd]|\w+2[fd])", helpers
        )

    def quantize(header):
        scale, zero = re.findall(r"input_image_(?:scale|zero_point) \(?([-+\d.e]+)", header)
        return np.int8(np.round(images / float(scale)) + int(zero))

    with_floats, float_helpers = measure(lambda _: images)
    assert float_helpers
    with_integers, float_helpers = measure(
        quantize, "--integer-only", f"--calibrate={tmp_path}/samples.npz"
    )
    assert not float_helpers
    assert with_integers < with_floats / 10


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m55"])
def test_example(cpu, tmp_path):
    """The manual's test runs it on the M4."""
    command = ["make", "-sC", firmware.EXAMPLE, "run", f"CPU={cpu}", f"OUT={tmp_path}"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    samples = (firmware.ROOT / "examples/digits/samples.txt").read_text().splitlines()
    assert done.stderr.splitlines() == [f"label {x[0]}: predicted {x[0]}" for x in samples]
    assert firmware.read_footprint(done.stdout)["stack"] < 2048


@pytest.mark.slow
def test_benchmark():
    """It fails by itself on a wrong output. Instructions, unlike times, never vary."""
    script = firmware.ROOT / "benchmarks/microcontrollers.py"
    table = subprocess.check_output([sys.executable, script], text=True)
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]
    assert len(rows) == 15
    for core, model, _, ratio, *_ in rows:
        assert float(ratio) <= (0.7 if (core, model) == ("cortex-m4", "geometric mean") else 1)
