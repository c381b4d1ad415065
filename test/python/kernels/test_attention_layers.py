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


@pytest.mark.parametrize("shape", [(1, LENGTH), (None, None)])
@pytest.mark.parametrize("name", KERAS)
def test_keras(name, shape):
    ids = keras.Input(batch_shape=shape, dtype="int32")
    model = keras.Model(ids, KERAS[name](layers.Embedding(50, 64, mask_zero=True)(ids)))
    x = np.random.default_rng(0).integers(50, size=(1, LENGTH), dtype=np.int32)
    function = tf.function(model, input_signature=[tf.TensorSpec(shape, tf.int32)])
    np.testing.assert_allclose(tfimp.compile(function, **LIMITS)(x), model(x), atol=1e-6)


def share_keys(heads, **options):
    return lambda x: jax.nn.dot_product_attention(x, x[:, :, :heads], x[:, :, -heads:], **options)


def attend_in_bfloat16(x):
    x = x.astype("bfloat16")
    weights = jax.nn.softmax(jax.numpy.einsum("bqhd,bkhd->bhqk", x / 4, x))
    return jax.numpy.einsum("bhqk,bkhd->bqhd", weights, x).astype("float32")


@pytest.mark.parametrize("shapes", [None, "b, t, _, _"])
@pytest.mark.parametrize(
    "function, tolerance",
    [
        (share_keys(4), 1e-5),
        (share_keys(4, is_causal=True), 1e-5),
        (share_keys(2, is_causal=True), 1e-5),
        (share_keys(1), 1e-5),
        (attend_in_bfloat16, 2**-6),
    ],
)
def test_jax(function, tolerance, shapes):
    x = np.random.default_rng(0).uniform(-1, 1, (1, LENGTH, 4, 16)).astype(np.float32)
    exported = export(function, [x], shapes)
    with tf.Graph().as_default() as graph:
        shape = [None, None, 4, 16] if shapes else x.shape
        call_exported(exported, [tf.compat.v1.placeholder(tf.float32, shape)])
    np.testing.assert_allclose(tfimp.compile(graph, **LIMITS)(x), function(x), atol=tolerance)
