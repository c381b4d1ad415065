"""A tensor map that a loop changes is searched through an index."""

import numpy as np
import pytest
import tensorflow as tf
import tfimp

raw = tf.raw_ops


def make_pair(number):
    return tf.stack([tf.cast(number, tf.float32), 0.5])


@pytest.mark.parametrize("make_key", [tf.identity, tf.as_string, make_pair])
def test_inserts_and_erasures_in_a_loop(make_key):
    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32)])
    def toggle(numbers):
        total, first = 0, make_key(tf.constant(-1))
        entries = raw.TensorMapInsert(input_handle=raw.EmptyTensorMap(), key=first, value=0)
        for number in numbers:
            tf.autograph.experimental.set_loop_options(
                shape_invariants=[(entries, tf.TensorShape(None))]
            )
            key = make_key(number)
            if tf.ensure_shape(raw.TensorMapHasKey(input_handle=entries, key=key), []):
                value = raw.TensorMapLookup(input_handle=entries, key=key, value_dtype=tf.int32)
                total += tf.ensure_shape(value, [])
                entries = raw.TensorMapErase(input_handle=entries, key=key, value_dtype=tf.int32)
            else:
                entries = raw.TensorMapInsert(input_handle=entries, key=key, value=number + 1)
        return total, raw.TensorMapSize(input_handle=entries)

    numbers = np.random.default_rng(0).integers(0, 300, 2000, np.int32)
    counts = np.bincount(numbers)
    total, size = tfimp.compile(toggle.get_concrete_function())(numbers)
    assert total == counts // 2 @ np.arange(1, len(counts) + 1)
    assert size == 1 + np.sum(counts % 2)
