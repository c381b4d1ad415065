"""--integer-only: models of several kinds against TensorFlow, on other data than their samples."""

import re
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from numpy.testing import assert_array_equal
from sklearn.datasets import load_digits

ROOT = Path(__file__).parents[3]
v1 = tf.compat.v1


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def weights(*shape, seed=0):
    return normal(*shape, seed=seed) / np.float32(np.sqrt(np.prod(shape[:-1])))


def rms_error(found, expected):
    return np.linalg.norm(np.float64(found) - expected) / np.linalg.norm(np.float64(expected))


def make_graph(body, **inputs):
    """`body` takes the placeholders, and returns `y` or a mapping from names to outputs."""
    with tf.Graph().as_default() as graph:
        specs = {k: v if hasattr(v, "dtype") else tf.TensorSpec(v) for k, v in inputs.items()}
        results = body(**{k: v1.placeholder(v.dtype, v.shape, k) for k, v in specs.items()})
        results = results if isinstance(results, dict) else {"y": results}
        graph.outputs = [tf.identity(value, f"out/{k}").op.name for k, value in results.items()]
    return graph


def compile_integers(graph, samples, **options):
    return tfimp.compile(
        graph, outputs=graph.outputs, integer_only=True, calibrate=samples, **options
    )


def quantize(spec, value):
    if not spec.scale:
        return value
    limits = np.iinfo(spec.dtype)
    steps = np.round(np.float64(value) / spec.scale) + spec.zero_point
    return np.clip(steps, limits.min, limits.max).astype(spec.dtype)


def run(model, **inputs):
    """Takes and returns real numbers."""
    results = model.run({name: quantize(model.inputs[name], x) for name, x in inputs.items()})
    assert all(value.dtype.kind in "iub" for value in results.values())
    return {
        name: (np.float64(results[name]) - spec.zero_point) * spec.scale
        if spec.scale
        else results[name]
        for name, spec in model.outputs.items()
    }


def run_tensorflow(graph, **inputs):
    with v1.Session(graph=graph) as session:
        fetches = {name: name + ":0" for name in graph.outputs}
        return session.run(fetches, {name + ":0": value for name, value in inputs.items()})


def measure(graph, model, **inputs):
    found, expected = run(model, **inputs), run_tensorflow(graph, **inputs)
    return {name.removeprefix("out/"): rms_error(found[name], expected[name]) for name in found}


def check(graph, samples, inputs, limit, **options):
    model = compile_integers(graph, samples, **options)
    errors = measure(graph, model, **inputs)
    assert {name: error for name, error in errors.items() if not error <= limit} == {}
    return model


def dense(x, outputs, seed=0, name=None):
    product = tf.matmul(x, weights(x.shape[-1], outputs, seed=seed), name=name)
    return product + 0.1 * normal(outputs, seed=seed)


def conv(x, outputs, size=3, stride=1, seed=0):
    kernel = weights(size, size, x.shape[-1], outputs, seed=seed)
    return tf.nn.conv2d(x, kernel, stride, "SAME") + 0.1 * normal(outputs, seed=seed)


def layer_norm(x, axes=(-1,)):
    mean, variance = tf.nn.moments(x, axes, keepdims=True)
    size = x.shape[-1]
    return tf.nn.batch_normalization(x, mean, variance, normal(size), 1 + normal(size) / 4, 1e-6)


# Single ops


def test_functions_of_one_tensor():
    def body(x):
        positive = x * x + 0.1
        return {
            "sigmoid": tf.sigmoid(x),
            "tanh": tf.tanh(x),
            "swish": tf.nn.silu(x),
            "gelu": tf.nn.gelu(x),
            "gelu_tanh": tf.nn.gelu(x, approximate=True),
            "mish": x * tf.tanh(tf.nn.softplus(x)),
            "selu": tf.nn.selu(x),
            "leaky": tf.nn.leaky_relu(x),
            "hard_swish": x * tf.nn.relu6(x + 3) / 6,
            "softsign": tf.nn.softsign(x),
            "exp": tf.exp(x / 4),
            "sin": tf.sin(x),
            "rsqrt": tf.math.rsqrt(positive),
            "log": tf.math.log(positive),
            "power": tf.abs(x) ** 0.3,
            "inverse": 1 / positive,
            "step": tf.where(x > 0.5, tf.tanh(x) + 2, -x),
            "reversed_clamp": 3 - 2 * tf.clip_by_value(-x, -1, 2),
        }

    graph = make_graph(body, x=[None, 16])
    check(graph, 3 * normal(64, 16), {"x": 3 * normal(64, 16, seed=1)}, 0.002)


def test_functions_of_several_tensors():
    def body(a, b):
        return {
            "add": a + b,
            "subtract": a - b / 100,
            "multiply": a * b,
            "divide": a / (tf.abs(b) + 1),
            "maximum": tf.maximum(a, b / 50),
            "channels": tf.nn.relu(a * normal(8) + normal(8, seed=1)) * normal(8, seed=2),
            "concat": tf.concat([a, b / 20, tf.ones_like(a)], 1),
            "pad": tf.pad(a + 5, [[0, 0], [1, 2]], constant_values=0.3),
            "gather": tf.gather(a + 5, [7, 0, 3], axis=1),
            "mean": tf.reduce_mean(a),
            "norm": tf.nn.l2_normalize(b, 1),
            "least": tf.reduce_min(a * normal(8), 1),
            "cumsum": tf.cumsum(b, 1),
            "segments": tf.math.unsorted_segment_sum(tf.transpose(a), [0, 2, 2, 0] * 2, 3),
            "highest": tf.math.segment_max(tf.transpose(a), [0, 0, 1, 1, 1, 2, 2, 2]),
            "softmax": tf.nn.softmax(4 * a),
            "log_softmax": tf.nn.log_softmax(4 * a),
            "gram": tf.matmul(a, b, transpose_a=True),
            "half": tf.cast(a, tf.float16) * tf.cast(b, tf.float16),
        }

    graph = make_graph(body, a=[None, 8], b=[None, 8])
    samples = {"a": normal(64, 8), "b": 50 * normal(64, 8, seed=1)}
    check(graph, samples, {"a": normal(12, 8, seed=2), "b": 50 * normal(12, 8, seed=3)}, 0.002)


def test_decisions_are_exact_on_what_the_input_holds():
    def body(x):
        scaled = x * np.float32([1, 2, 4, -1, 0.5, 8])
        return {
            "argmax": tf.argmax(scaled, 1),
            "top": tf.math.top_k(scaled, 3).indices,
            "positive": x > 0,
            "zero": tf.equal(tf.nn.relu(x), 0),
            "finite": tf.math.is_finite(x),
            "floor": tf.floor(x),
            "ceil": tf.math.ceil(x),
            "round": tf.round(x),
            "cast": tf.cast(x, tf.int32),
            "sign": tf.sign(x),
            "mod": x % 2,
            "row": tf.gather(np.arange(100) * 7, tf.cast(tf.abs(x), tf.int32)),
        }

    graph = make_graph(body, x=[None, 6])
    model = compile_integers(graph, 5 * normal(64, 6))
    x = np.round(20 * normal(200, 6, seed=1)) / 4
    found = run(model, x=x)
    for name, expected in run_tensorflow(graph, x=x).items():
        assert_array_equal(found[name], expected, name)


def test_what_is_far_outside_the_samples_saturates():
    def body(x):
        return {"sum": x[:, :1] * 3 + x[:, 1:], "square": x * x * x, "tanh": tf.tanh(x)}

    model = compile_integers(make_graph(body, x=[None, 2]), normal(32, 2))
    x = np.repeat(np.linspace(-100, 100, 4001)[:, None], 2, 1)
    for name, y in run(model, x=x).items():
        assert np.all(np.diff(y, axis=0) >= 0), name
        assert y[0, 0] <= -1 and y[-1, 0] >= 0.999, name


def test_a_softmax_whose_samples_hardly_differ():
    graph = make_graph(lambda x: tf.nn.softmax(x), x=[1, 1000])
    x = 5 * normal(1, 1000)
    check(graph, np.concatenate([x, x * np.float32(1.0001)]), {"x": x[:, ::-1] / 2}, 0.01)


# Whole models


def convolutional(image):
    x = tf.nn.relu(conv(image / 127.5 - 1, 16, stride=2))
    wide = tf.nn.silu(conv(x, 32, 1, seed=1))
    wide = tf.nn.depthwise_conv2d(wide, 5 * weights(3, 3, 32, 1), [1, 1, 1, 1], "SAME")
    wide = tf.nn.relu6(wide * (1 + normal(32) / 4) + normal(32, seed=1) / 4)
    wide *= tf.sigmoid(conv(tf.reduce_mean(wide, [1, 2], keepdims=True), 32, 1, seed=2))
    x = tf.nn.relu(x + conv(wide, 16, 1, seed=3))
    pooled = [tf.nn.max_pool2d(x, 3, 2, "SAME"), tf.nn.avg_pool2d(x, 3, 2, "SAME")]
    x = tf.nn.leaky_relu(layer_norm(conv(tf.concat(pooled, 3), 8, seed=4), (1, 2)))
    up = tf.nn.conv2d_transpose(x, weights(3, 3, 4, 8), [1, 8, 8, 4], 2)
    return {"map": tf.image.resize(up, [12, 12]), "logits": dense(tf.reshape(x, [1, -1]), 10)}


@pytest.mark.parametrize("target", ["cpu", "cuda-emulated"])
def test_a_convolutional_network(target):
    images = np.random.default_rng(0).integers(0, 256, (17, 16, 16, 3)).astype(np.float32)
    graph = make_graph(convolutional, image=[1, 16, 16, 3])
    model = check(graph, images[1:], {"image": images[:1]}, 0.06, target=target)
    spec = model.inputs["image"]
    assert (spec.dtype, spec.scale, spec.zero_point) == ("int8", 1, -128)


def transformer(ids, mask):
    x = layer_norm(tf.gather(normal(300, 32), ids))
    shape = tf.concat([tf.shape(ids), [2, 16]], 0)
    q, k, v = (tf.reshape(dense(x, 32, seed), shape) for seed in range(3))
    scores = tf.einsum("bqhd,bkhd->bhqk", q, k) / 4
    scores += (1 - tf.cast(mask, tf.float32)[:, None, None]) * np.finfo(np.float32).min
    mixed = tf.einsum("bhqk,bkhd->bqhd", tf.nn.softmax(scores), v)
    x = layer_norm(x + dense(tf.reshape(mixed, [shape[0], shape[1], 32]), 32, 3))
    x = layer_norm(x + dense(tf.nn.gelu(dense(x, 64, 4)), 32, 5))
    return {"tokens": x, "mean": tf.reduce_mean(x, 1)}


def test_a_transformer_of_any_length_whose_samples_mask_nothing():
    spec = tf.TensorSpec([1, None], tf.int32)
    graph = make_graph(transformer, ids=spec, mask=spec)
    ids = np.random.default_rng(0).integers(0, 300, (20, 12), np.int32)
    inputs = {"ids": ids.reshape(1, -1), "mask": np.int32([np.arange(240) % 7 < 2])}
    check(graph, {"ids": ids, "mask": np.ones_like(ids)}, inputs, 0.03)


def recurrent(x):
    def step(time, hidden, cell, outputs):
        gates = tf.split(2 * dense(tf.concat([x[:, time], hidden], 1), 64), 4, 1)
        cell = cell * tf.sigmoid(gates[0] + 1) + tf.sigmoid(gates[1]) * tf.tanh(gates[2])
        hidden = tf.sigmoid(gates[3]) * tf.tanh(cell)
        return time + 1, hidden, cell, outputs.write(time, hidden)

    length, zeros = tf.shape(x)[1], tf.zeros([1, 16])
    first = (0, zeros, zeros, tf.TensorArray(tf.float32, length, element_shape=[1, 16]))
    _, hidden, _, outputs = tf.while_loop(lambda time, *_: time < length, step, first)
    last = tf.cond(x[0, 0, 0] > 0, lambda: dense(hidden, 4), lambda: -10 * hidden[:, :4])
    return {"all": outputs.stack(), "last": last}


def test_an_lstm_in_a_loop_and_a_branch():
    graph = make_graph(recurrent, x=[1, None, 8])
    check(graph, normal(16, 10, 8), {"x": normal(1, 100, 8)}, 0.05)


def test_a_variable_that_lasts_between_calls():
    def body(x):
        state = v1.get_variable("state", [1, 4], use_resource=True)
        with tf.control_dependencies(
            [tf.cond(tf.equal(x[0, 0], 0), lambda: state.assign(x), lambda: x)]
        ):
            return state.assign(0.9 * state + x)

    x = np.concatenate([np.zeros((1, 4), np.float32), normal(40, 4)])
    graph = make_graph(body, x=[1, 4])
    model = compile_integers(graph, x)
    expected = np.zeros(4)
    for row in x:
        expected = 0.9 * expected + row
        np.testing.assert_allclose(run(model, x=row[None])["out/y"][0], expected, atol=0.01)


def test_the_digit_classifier(tmp_path):
    digits = load_digits()
    # These are the images that training held out, and a hundred others.
    order = np.random.default_rng(0).permutation(len(digits.target))[:460]
    images, labels = np.float32(digits.images[order, ..., None]), digits.target[order]
    arguments = ROOT / "examples/digits/digits.pb", {"image": (None, 8, 8, 1)}, "probs"
    model = tfimp.compile(
        *arguments, integer_only=True, calibrate=images[360:], path=tmp_path / "digits.so"
    )
    found, expected = run(model, image=images)["probs"], tfimp.compile(*arguments)(images)
    right, right_before = (np.mean((y.argmax(1) == labels)[:360]) for y in (found, expected))
    assert right > right_before - 0.01
    error = rms_error(found[360:], expected[360:])
    assert model.accuracy.outputs == {"probs": pytest.approx(error, rel=0.01)}
    header = (tmp_path / "digits.h").read_text()
    scale = re.search(r"digits_input_image_scale (\S+)f", header)[1]
    assert np.float32(scale) == np.float32(model.inputs["image"].scale)
    assert "const int8_t *in_image" in header


# Widths


def test_features_of_very_different_sizes_get_more_bits():
    sizes = np.float32(10.0 ** np.linspace(-2, 4, 8))

    def body(x):
        return dense(tf.nn.relu(tf.matmul(x, weights(8, 16) / sizes[:, None])), 3)

    graph = make_graph(body, x=[None, 8])
    model = check(graph, normal(64, 8) * sizes, {"x": normal(64, 8, seed=1) * sizes}, 0.03)
    assert model.inputs["x"].dtype == "int32"


def test_a_channel_that_the_samples_leave_faint_keeps_its_room():
    graph = make_graph(lambda x: dense(x, 8), x=[None, 16])
    samples = normal(64, 16) * np.float32([1] * 8 + [0.001] * 8)
    check(graph, samples, {"x": normal(64, 16, seed=1)}, 0.002, int16="*")


def test_ids_that_come_as_floats_stay_exact():
    graph = make_graph(lambda x: tf.cast(x, tf.int32) + 1, x=[None])
    model = compile_integers(graph, np.float32([0, 7, 30001, 250000]))
    assert_array_equal(run(model, x=np.float32([1, 249999]))["out/y"], [2, 250000])


LAYERS = make_graph(lambda x: dense(tf.nn.relu(dense(x, 32, name="first")), 8, 1), x=[None, 32])


def test_more_bits_on_request():
    x = normal(64, 32)
    plain, named, bounded = (
        compile_integers(LAYERS, x, **options)
        for options in [{}, {"int16": "first"}, {"max_error": 0.001}]
    )
    errors = [measure(LAYERS, model, x=x)["y"] for model in (plain, named, bounded)]
    assert 0.02 > errors[0] > errors[1] > 0.001 > errors[2]
    assert (plain.inputs["x"].dtype, named.inputs["x"].dtype) == ("int8", "int16")


def test_errors_that_show_only_in_the_outputs_get_more_bits():
    def body(x):
        kernel = weights(32, 32)
        return tf.matmul(x, kernel + 0.01 * weights(32, 32, seed=1)) - tf.matmul(x, kernel)

    graph, x = make_graph(body, x=[None, 32]), normal(64, 32)
    assert compile_integers(graph, x, max_error=10).accuracy.outputs["out/y"] > 0.5
    assert compile_integers(graph, x).accuracy.outputs["out/y"] < 0.1


# Refusals


def unreached(x):
    return tf.cond(x[0, 0] > 100, lambda: tf.tanh(x, name="rare") * x[::-1], lambda: x)


@pytest.mark.parametrize(
    "body, options, message",
    [
        (lambda x: tf.linalg.inv(x, name="bad"), {}, "^node 'bad'.*no integer form.*--output"),
        (lambda x: tf.reduce_prod(x, 1, name="bad"), {}, "^node 'bad'.*no integer form"),
        (lambda x: tf.bitcast(x, tf.int32, "bad"), {}, "^node 'bad'.*no integer form"),
        (lambda x: tf.sin(x * 1e4, "bad"), {}, "^node 'bad'.*bends too much"),
        (unreached, {}, "^node '.*rare'.*no sample reaches"),
        (tf.tanh, {"calibrate": None}, "^node 'x'.*give --calibrate"),
        (tf.tanh, {"calibrate": np.full((2, 2), np.nan, np.float32)}, "NaN"),
        (tf.tanh, {"precision": "int8"}, "--precision does not go with --integer-only"),
        (tf.tanh, {"int16": "nothing"}, "to give 16 bits matches 'nothing'"),
        (tf.tanh, {"max_error": 1e-9}, "--max-error 1e-09 cannot be met: with 16 bits"),
    ],
)
def test_refusals(body, options, message):
    graph = make_graph(body, x=[2, 2])
    options = {"calibrate": normal(8, 2), **options}
    with pytest.raises(tfimp.CompileError, match=message):
        tfimp.compile(graph, outputs=graph.outputs, integer_only=True, **options)
