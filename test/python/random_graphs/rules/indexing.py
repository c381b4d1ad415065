"""Gathers, scatters and searches."""

import numpy as np
import tensorflow as tf

from .picking import MATRICES, VECTORS, exact, filled, pick_with_axis, rule


@rule(2)
def gather(g):
    x, axis = pick_with_axis(g)
    shape = [g.size() for _ in range(g.between(0, 2))]
    indices = g.fresh(shape, np.int32, low=0, high=x.shape[axis] - 1)
    g.apply(lambda x, indices: tf.gather(x, indices, axis=axis), x, indices)


@rule()
def scatter(g):
    x, count = g.pick("fi", VECTORS, filled), g.between(1, 6)
    indices = g.fresh([count], np.int32, low=0, high=x.shape[0] - 1)
    updates = g.fresh([count, *x.shape[1:]], x.value.dtype)
    function = g.choose([tf.tensor_scatter_nd_add, tf.tensor_scatter_nd_max])
    g.apply(lambda x, i, updates: function(x, i[:, None], updates), x, indices, updates)


@rule()
def segments(g):
    x = g.pick("fi", VECTORS, filled)
    ids = g.fresh(x.shape[:1], np.int32, low=-1, high=3)
    g.apply(lambda x, ids: tf.math.unsorted_segment_sum(x, ids, 4), x, ids)


@rule()
def search(g):
    x, axis = pick_with_axis(g, "fi", lambda x: exact(x) and filled(x))
    k = g.between(1, x.shape[-1])
    functions = [
        lambda x: tf.argmax(x, axis),
        lambda x: tf.math.top_k(x, k)[k % 2],
        lambda x: tf.gather_nd(x, tf.where(x > 0)),
        lambda x: tf.unique(tf.reshape(tf.cast(x, tf.int32), [-1]))[k % 2],
        lambda x: tf.one_hot(tf.cast(x, tf.int32), 3, axis=axis % x.shape.rank),
    ]
    g.apply(g.choose(functions), x)


@rule()
def order(g):
    x, axis = pick_with_axis(g, "fi", lambda x: exact(x) and filled(x))
    functions = [
        lambda x: tf.sort(x, axis),
        lambda x: tf.searchsorted(tf.sort(x), x, "right"),
        lambda x: tf.math.bincount(tf.abs(tf.cast(x, tf.int32))),
        lambda x: tf.boolean_mask(x, x < 1),
        lambda x: tf.dynamic_partition(x, tf.cast(x > 0, tf.int32), 2)[axis % 2],
    ]
    g.apply(g.choose(functions), x)


@rule()
def by_row(g):
    x = g.pick("fi", MATRICES, filled)
    functions = [
        lambda x, i: tf.gather(x, i % tf.shape(x)[1], batch_dims=1),
        lambda x, i: tf.reverse_sequence(x, i, seq_axis=1, batch_axis=0),
        lambda x, i: tf.math.segment_sum(x, tf.sort(i)),
        lambda x, i: tf.RaggedTensor.from_tensor(x, i).to_tensor(),
    ]
    g.apply(g.choose(functions), x, g.fresh(x.shape[:1], np.int32, low=0, high=x.shape[1]))


@rule()
def sparse_product(g):
    x = g.pick("f", [2], lambda x: exact(x) and filled(x))
    y = g.fresh([x.shape[1], g.size()], x.value.dtype, low=-1, high=1)
    g.apply(lambda x, y: tf.sparse.sparse_dense_matmul(tf.sparse.from_dense(x), y), x, y)
