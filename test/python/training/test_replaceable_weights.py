"""Weights that stay variables, and the packed copies that the runtime makes of them."""

import threading

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from numpy.testing import assert_allclose, assert_array_equal

v1 = tf.compat.v1

SHAPES = {"filter": (3, 3, 16, 19), "scale": (19,), "variance": (19,), "dense": (37, 19)}
IMAGE = np.random.default_rng(0).standard_normal((2, 20, 20, 16), np.float32)


def network(image, weights):
    y = tf.nn.conv2d(image, weights["filter"], 1, "SAME")
    y = tf.nn.batch_normalization(y, 0.0, weights["variance"] ** 2, None, weights["scale"], 0.1)
    y = tf.matmul(tf.reshape(tf.tanh(y), [-1, 19]), weights["dense"], transpose_b=True)
    return tf.matmul(y, weights["dense"] * 0.5)


def draw_weights(seed):
    rng = np.random.default_rng(seed)
    return {name: rng.standard_normal(shape, np.float32) / 8 for name, shape in SHAPES.items()}


def assert_computes(result, weights):
    assert_allclose(result, network(IMAGE, weights), 1e-4, 1e-4)


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    prefixes = [str(tmp_path_factory.mktemp("weights") / "saved") for _ in range(2)]
    for seed, prefix in enumerate(prefixes):
        names, values = zip(*draw_weights(seed).items(), strict=True)
        tf.raw_ops.SaveV2(
            prefix=prefix, tensor_names=names, shape_and_slices=[""] * 4, tensors=values
        )
    return prefixes


@pytest.fixture(scope="module")
def compile_network(checkpoints):
    with tf.Graph().as_default() as graph:
        weights = {name: v1.Variable(tf.zeros(shape), name=name) for name, shape in SHAPES.items()}
        tf.identity(network(v1.placeholder(tf.float32, IMAGE.shape, "image"), weights), "y")
    return lambda **options: tfimp.compile(
        graph, "image", "y", checkpoint=checkpoints[0], keep_variables="*", **options
    )


@pytest.fixture(scope="module")
def compiled(compile_network):
    return compile_network()


def test_each_change_takes_effect(compiled, checkpoints):
    model, other = compiled.new_instance(), compiled.new_instance()
    assert model.variables.keys() == SHAPES.keys()
    assert_computes(model(IMAGE), draw_weights(0))
    model.restore_variables(checkpoints[1])
    assert_computes(model(IMAGE), draw_weights(1))
    assert_computes(other(IMAGE), draw_weights(0))

    other.share_variables(model)
    model.set_variable("dense", draw_weights(2)["dense"])
    assert_computes(other(IMAGE), draw_weights(1) | {"dense": draw_weights(2)["dense"]})
    other.reset_variables()
    assert_computes(model(IMAGE), draw_weights(0))


def test_weights_outlive_the_library_that_they_came_from(compiled, compile_network):
    model, source = compiled.new_instance(), compile_network()
    model.share_variables(source)
    source.close()
    assert_computes(model(IMAGE), draw_weights(0))


def test_a_call_sees_all_of_a_restore_or_none(compiled, checkpoints):
    model, server = compiled.new_instance(), compiled.new_instance()
    server.share_variables(model)
    expected = []
    for prefix in checkpoints:
        model.restore_variables(prefix)
        expected.append(server(IMAGE).tobytes())
    restorer = threading.Thread(
        target=lambda: [model.restore_variables(prefix) for prefix in checkpoints * 100]
    )
    restorer.start()
    while restorer.is_alive():
        assert server(IMAGE).tobytes() in expected


def test_narrow_weights_are_derived_too(compile_network, checkpoints):
    model = compile_network(precision="bf16")
    model.restore_variables(checkpoints[1])
    assert_allclose(model(IMAGE), network(IMAGE, draw_weights(1)), atol=0.02)


def compile_layer(weights, image_shape):
    variable = tf.Variable(weights, name="w")
    function = tf.function(
        lambda x: tf.nn.conv2d(x, variable, 1, "SAME"), [tf.TensorSpec(image_shape, name="x")]
    )
    return tfimp.compile(function, keep_variables="*")


@pytest.mark.parametrize(
    "size, filter_shape",
    [(24, (3, 3, 32, 32)), (8, (3, 3, 128, 40)), (24, (1, 1, 192, 256))],
    ids=str,
)
def test_fast_methods_check_each_new_value(size, filter_shape):
    """These are Winograd's convolution and, where the processor gains by it, his inner product."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((1, size, size, filter_shape[2]), np.float32)
    dense = [rng.standard_normal(filter_shape, np.float32) for _ in range(2)]
    model = compile_layer(dense[0], x.shape)
    constant = tfimp.compile(
        tf.function(lambda x: tf.nn.conv2d(x, dense[1], 1, "SAME"), [tf.TensorSpec(x.shape)])
    )
    model.set_variable("w", dense[1])
    assert_array_equal(model(x), constant(x))

    # Plain sums are exact with one weight in a column, and those of both methods are not.
    picks = np.zeros(filter_shape, np.float32)
    outputs = np.arange(filter_shape[3])
    picks[0, 0, outputs % filter_shape[2], outputs] = 1
    model.set_variable("w", picks)
    assert_array_equal(model(x), tf.nn.conv2d(x, picks, 1, "SAME"))
