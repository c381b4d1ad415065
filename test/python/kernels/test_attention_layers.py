"""However a library spells attention, it needs memory that is linear in the length."""

import keras
import numpy as np
import pytest
import tensorflow as tf
import tfimp
from keras import layers
from stablehlo_modules import call_exported, export, jax

LENGTH = 1024
# The scores alone would take 16 MB.
LIMITS = {"threads": 1, "memory_limit": 3 << 20}

pytestmark = pytest.mark.filterwarnings("ignore:Layer .* was passed an input with a mask")

KERAS = {
    "plain": lambda x: layers.MultiHeadAttention(4, 16)(x, x),
    # With dropout, Keras multiplies the keys by the queries.
    "dropout": lambda x: layers.MultiHeadAttention(4, 16, dropout=0.1)(x, x, use_causal_mask=True),
    "grouped": lambda x: layers.GroupQueryAttention(16, 4, 2, dropout=0.1)(x, x),
}


@pytest.fixture(autouse=True)
def seed_the_weights():
    keras.utils.set_random_seed(0)


@pytest.mark.parametrize("shape", [(1, LENGTH), (None, None)])
@pytest.mark.parametrize("name", KERAS)
def test_keras(name, shape):
    ids = keras.Input(batch_shape=shape, dtype="int32")
    model = keras.Model(ids, KERAS[name](layers.Embedding(50, 64, mask_zero=True)(ids)))
    x = np.random.default_rng(0).integers(50, size=(1, LENGTH), dtype=np.int32)
    function = tf.function(model, input_signature=[tf.TensorSpec(shape, tf.int32)])
    np.testing.assert_allclose(tfimp.compile(function, **LIMITS)(x), model(x), atol=1e-6)


def compile_for(function, x, is_static, **options):
    """Unless it `is_static`, only the last axis of `x` has a known size."""
    spec = tf.TensorSpec(x.shape if is_static else [None] * (x.ndim - 1) + [x.shape[-1]])
    return tfimp.compile(tf.function(function, input_signature=[spec]), **LIMITS, **options)


@pytest.mark.parametrize("is_static", [True, False])
@pytest.mark.parametrize(
    "shape, axes, is_masked",
    [
        ((1, 31, 33, 8), None, False),
        ((1, 31, 33, 8), None, True),
        ((1, 8, 9, 14, 8), None, False),
        ((1, 31, 2, 33, 8), (1, 3), False),
    ],
)
def test_keras_over_several_axes(shape, axes, is_masked, is_static):
    layer = layers.MultiHeadAttention(2, 16, attention_axes=axes)
    x = np.random.default_rng(0).uniform(-3, 3, shape).astype(np.float32)
    layer(x, x)

    def attend(x):
        # Half of the queries see no key.
        seen = x[..., 0] > 0
        mask = seen[:, :, :, None, None] & seen[:, None, None] if is_masked else None
        return layer(x, x, attention_mask=mask)

    np.testing.assert_allclose(compile_for(attend, x, is_static)(x), attend(x), atol=1e-5)


@pytest.mark.parametrize("is_static", [True, False])
@pytest.mark.parametrize(
    "options, tolerance",
    [({}, 1e-5), ({"target": "cuda-emulated"}, 1e-5), ({"precision": "bf16"}, 2**-6)],
)
def test_logsumexp_keeps_its_rounding(options, tolerance, is_static):
    """Keras 2 adds its mask. In a row that is all masked, each key then has the weight 1."""

    def attend(x):
        seen = tf.cast(x[..., 0] > 0.5, tf.float32)
        mask = seen[:, :, :, None, None] * tf.reduce_max(seen, 1)[:, None, None, None]
        logits = tf.einsum("bxyd,buvd->bxyuv", x, x) + (1 - mask) * -1e9
        weights = tf.exp(logits - tf.reduce_logsumexp(logits, (3, 4), keepdims=True))
        return tf.einsum("bxyuv,buvd->bxyd", weights, x)

    x = np.random.default_rng(0).uniform(0, 1, (1, 31, 33, 16)).astype(np.float32)
    x[0, :, ::4, 0] = 0
    result = compile_for(attend, x, is_static, **options)(x)
    np.testing.assert_allclose(result, attend(x), rtol=tolerance)
    np.testing.assert_allclose(result[0, 3, 4], x.sum((0, 1, 2), float), rtol=tolerance)


@pytest.mark.parametrize("is_static", [True, False])
@pytest.mark.parametrize("keys", [np.s_[:-1], np.s_[1:], np.s_[::2], np.s_[::-1]], ids=str)
def test_keys_that_are_dropped_after_the_softmax_still_count(keys, is_static):
    """An attention sink is such a key."""

    def attend(x):
        return tf.nn.softmax(tf.matmul(x, x, transpose_b=True))[:, keys] @ x[keys]

    x = np.random.default_rng(0).uniform(0, 1, (200, 16)).astype(np.float32)
    np.testing.assert_allclose(compile_for(attend, x, is_static)(x), attend(x), atol=1e-6)


def test_one_probability_that_is_spread_over_all_the_keys():
    @tf.function(input_signature=[tf.TensorSpec([None, 16])] * 2 + [tf.TensorSpec([None])])
    def attend(x, key, mask):
        return (tf.nn.softmax(tf.matmul(x, key, transpose_b=True)) * mask) @ x

    x = np.random.default_rng(0).uniform(0, 1, (200, 16)).astype(np.float32)
    result = tfimp.compile(attend)(x, x[:1], np.ones(200, np.float32))
    np.testing.assert_allclose(result, np.tile(x.sum(0, float), (200, 1)), rtol=1e-5)


def share_keys(heads, **options):
    return lambda x: jax.nn.dot_product_attention(x, x[:, :, :heads], x[:, :, -heads:], **options)


def attend_in_bfloat16(x):
    x = x.astype("bfloat16")
    weights = jax.nn.softmax(jax.numpy.einsum("bqhd,bkhd->bhqk", x / 4, x))
    return jax.numpy.einsum("bhqk,bkhd->bqhd", weights, x).astype("float32")


def attend_over_two_axes(x):
    x = x.reshape(*x.shape[:3], 2, 8)
    scores = jax.numpy.einsum("bqrhd,bklhd->bhqrkl", x[:, :, :2], x[:, :, 2:])
    powers = jax.numpy.exp(scores - jax.nn.logsumexp(scores, (4, 5), keepdims=True))
    return jax.numpy.einsum("bhqrkl,bklhd->bqrhd", powers, x[:, :, 2:])


@pytest.mark.parametrize("shapes", [None, "b, t, _, _"])
@pytest.mark.parametrize(
    "function, tolerance",
    [
        (share_keys(4), 1e-5),
        (share_keys(4, is_causal=True), 1e-5),
        (share_keys(2, is_causal=True), 1e-5),
        (share_keys(1), 1e-5),
        (attend_in_bfloat16, 2**-6),
        (attend_over_two_axes, 1e-5),
    ],
)
def test_jax(function, tolerance, shapes):
    x = np.random.default_rng(0).uniform(-1, 1, (1, LENGTH, 4, 16)).astype(np.float32)
    exported = export(function, [x], shapes)
    with tf.Graph().as_default() as graph:
        shape = [None, None, 4, 16] if shapes else x.shape
        call_exported(exported, [tf.compat.v1.placeholder(tf.float32, shape)])
    np.testing.assert_allclose(tfimp.compile(graph, **LIMITS)(x), function(x), atol=tolerance)
