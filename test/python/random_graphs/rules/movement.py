"""Shapes and data movement."""

import tensorflow as tf

from .picking import ANY, MATRICES, VECTORS, filled, known_size, pick_with_axis, resized, rule


@rule(3)
def reshape(g):
    x, axis = pick_with_axis(g)
    axis %= x.rank
    factor = g.choose(n for n in range(1, x.shape[axis] + 1) if x.shape[axis] % n == 0)
    functions = [
        lambda x: tf.reshape(x, tf.concat([tf.shape(x)[:axis], [-1]], 0)),
        lambda x: tf.reshape(x, [-1, tf.shape(x)[-1]]),
        lambda y: tf.reshape(y, [*x.shape[:axis], -1, factor, *x.shape[axis + 1 :]]),
        lambda x: tf.expand_dims(x, axis),
    ]
    g.apply(g.choose(functions), x)


@rule(3)
def transpose(g):
    x = g.pick(ANY, MATRICES)
    order = g.rng.permutation(x.rank).tolist()
    g.apply(lambda x: tf.transpose(x, order), x)


@rule(3)
def strided_slice(g):
    x = g.pick(ANY, VECTORS, filled)

    def index(size):
        start, stop = (g.choose([None, g.between(-size, size)]) for _ in range(2))
        part = slice(start, stop, g.choose([1, 1, 2, -1]))
        return g.choose([slice(None), slice(None), part, g.between(-size, size - 1)])

    indices = tuple(map(index, x.shape))
    g.apply(lambda x: x[indices], x)


@rule(2)
def pad(g):
    x = g.pick("fi", VECTORS, filled)
    mode = g.choose(["CONSTANT", "CONSTANT", "SYMMETRIC", "REFLECT"])
    amounts = [[g.between(0, min(n - 1, 2)) * g.chance() for _ in range(2)] for n in x.shape]
    value = g.choose([0, 0, 2]) if mode == "CONSTANT" else 0
    g.apply(lambda x, amounts: tf.pad(x, amounts, mode, value), x, known_size(g, amounts))


@rule(2)
def concat(g):
    x, axis = pick_with_axis(g)
    other = g.fresh(resized(x.shape, axis, g.between(0, 5)), x.value.dtype)
    parts = [g.choose([x, x, other]) for _ in range(g.between(2, 3))]
    g.apply(lambda *parts: tf.concat(parts, axis), *parts)


@rule(2)
def rearrange(g):
    x, axis = pick_with_axis(g)
    count, size = g.between(1, 3), x.shape[axis]
    first = g.between(0, size)
    functions = [
        lambda x: tf.reverse(x, [axis]),
        lambda x: tf.roll(x, count, axis),
        lambda y: tf.tile(y, resized([1] * x.rank, axis, count)),
        lambda x: tf.stack([x] * count, axis),
        lambda x: tf.unstack(x, size, axis)[first % size],
        lambda x: tf.split(x, [first, -1], axis)[count % 2],
        lambda x: tf.broadcast_to(x, tf.concat([[count], tf.shape(x)], 0)),
    ]
    g.apply(g.choose(functions), x)


@rule()
def generate(g):
    x, axis = pick_with_axis(g)
    functions = [
        lambda x: tf.range(tf.shape(x)[axis]),
        lambda x: tf.fill(tf.shape(x), 2.0),
        lambda x: tf.cast(tf.shape(x), tf.float32),
        tf.zeros_like,
    ]
    g.apply(g.choose(functions), x)


@rule()
def blocks(g):
    x = g.pick("f", [4], filled)
    amounts = [[n % 2, 0] for n in x.shape[1:3]]
    functions = [
        lambda x: tf.space_to_batch(x, [2, 2], amounts),
        lambda x: tf.nn.space_to_depth(tf.pad(x, [[0, 0], *amounts, [0, 0]]), 2),
        lambda x: tf.linalg.band_part(x, 1, 0),
        tf.linalg.diag_part,
    ]
    g.apply(g.choose(functions), x)
