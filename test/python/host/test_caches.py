"""Decoding loops, whose caches of keys and values grow or change in place."""

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from numpy.testing import assert_allclose
from tensorflow.compiler.tf2xla.python.xla import dynamic_update_slice

HEADS, DEPTH = 3, 16


def attend(x, keys, values):
    return tf.tanh(tf.nn.softmax(tf.matmul(x, keys, transpose_b=True)) @ values + x)


def append(x, cache, _):
    keys, values = tf.unstack(cache, 2)
    keys, values = tf.concat([keys, x], 2), tf.concat([values, -x], 2)
    return attend(x, keys, values), tf.stack([keys, values])


def append_and_move(x, cache, step):
    """As Hugging Face's `generate` does, to keep the cache's size."""
    x, longer = append(x, cache, step)
    return x, dynamic_update_slice(longer[..., :-1, :], longer[..., -1:, :], [0, 0, 0, step, 0])


def overwrite(x, cache, step):
    keys, values = tf.unstack(cache, 2)
    keys = dynamic_update_slice(keys, x, [0, 0, step, 0])
    values = dynamic_update_slice(values, -x, [0, 0, step, 0])
    return attend(x, keys, values), tf.stack([keys, values])


def slide(x, cache, step):
    """The old cache is still needed after the new one is made."""
    y, longer = append(x, cache, step)
    return y + tf.reduce_mean(cache), longer[..., :9, :]


@pytest.mark.parametrize("batch, length", [(None, None), (2, 5)])
@pytest.mark.parametrize("decode", [append, append_and_move, overwrite, slide])
def test_a_loop_gives_what_tensorflow_does(decode, batch, length):
    shape = [2, batch, HEADS, length, DEPTH]

    def generate(x, cache, steps):
        def body(step, x, cache):
            y, cache = decode(x, cache, step)
            return step + 1, tf.ensure_shape(y, x.shape), cache

        invariants = [tf.TensorShape([]), x.shape, tf.TensorShape([2, batch, HEADS, None, DEPTH])]
        return tf.while_loop(lambda step, *_: step < steps, body, [0, x, cache], invariants)[1:]

    specs = [tf.TensorSpec([batch, HEADS, 1, DEPTH]), tf.TensorSpec(shape)]
    model = tfimp.compile(
        tf.function(generate).get_concrete_function(*specs, tf.TensorSpec([], tf.int32))
    )
    rng = np.random.default_rng(0)
    x = rng.standard_normal((2, HEADS, 1, DEPTH), np.float32)
    cache = rng.standard_normal((2, 2, HEADS, 5, DEPTH), np.float32)
    # Only XLA has a kernel for the update, so each step is compiled by itself.
    step_once = decode if decode in (append, slide) else tf.function(decode, jit_compile=True)
    expected = x, cache
    for steps in range(13):
        if steps in (0, 1, 12):
            for result, value in zip(model(x, cache, steps), expected, strict=True):
                assert_allclose(result, value, 1e-4, 1e-4)
        expected = step_once(*expected, tf.constant(steps))
