"""Reductions and products."""

import tensorflow as tf

from .picking import MATRICES, VECTORS, filled, pick_with_axis, rule


@rule(4)
def reduce(g):
    x = g.pick("fi", VECTORS, filled)
    axes, keep = [axis for axis in range(x.rank) if g.chance()], g.chance()
    function = g.choose([tf.reduce_sum, tf.reduce_max, tf.reduce_min, tf.reduce_mean])
    g.apply(lambda x: function(x, axes, keep), x, rounds=function is tf.reduce_mean)


@rule()
def scan(g):
    x, axis = pick_with_axis(g, "fi")
    exclusive, reverse = g.chance(), g.chance()
    g.apply(lambda x: tf.cumsum(x, axis, exclusive, reverse), x)


@rule(2)
def normalize(g):
    x, axis = pick_with_axis(g, "f")

    def layer_norm(x):
        mean, variance = tf.nn.moments(x, [axis], keepdims=True)
        return (x - mean) * tf.math.rsqrt(variance + 0.1)

    functions = [layer_norm, lambda x: tf.nn.softmax(x, axis), tf.nn.log_softmax]
    g.apply(g.choose(functions), x, rounds=True)


@rule(4)
def matmul(g):
    x, flip_x, flip_y = g.pick("f", MATRICES), g.chance(0.3), g.chance(0.3)
    batch = [g.choose([n, 1]) for n in x.shape[:-2]] if g.chance() else []
    matrix = [x.shape[-1 - flip_x], g.size()][:: -1 if flip_y else 1]
    y = g.fresh(batch + matrix, x.value.dtype, low=-1, high=1)
    if flip_x != flip_y and g.chance(0.3):
        y = x
    g.apply(lambda x, y: tf.matmul(x, y, flip_x, flip_y), x, y)


@rule()
def einsum(g):
    x = g.pick("f", MATRICES)
    left = list("abcde"[: x.rank])
    right = [*(label for label in left if g.chance()), "z"]
    result = [label for label in [*left, "z"] if g.chance(0.7)]
    for labels in (right, result):
        g.rng.shuffle(labels)
    sizes = dict(zip(left, x.shape, strict=True), z=g.size())
    y = g.fresh([sizes[label] for label in right], x.value.dtype, low=-1, high=1)
    equation = f"{''.join(left)},{''.join(right)}->{''.join(result)}"
    g.apply(lambda x, y: tf.einsum(equation, x, y), x, y)


@rule()
def algorithm(g):
    x = g.pick("f", MATRICES, lambda x: filled(x) and x.shape[-2] <= 17)

    def solve(x):
        gram = tf.matmul(tf.tanh(x), tf.tanh(x), transpose_b=True)
        size = tf.cast(tf.size(x[..., :1, :]), x.dtype)
        return tf.linalg.solve(gram + size * tf.eye(tf.shape(x)[-2], dtype=x.dtype), x)

    g.apply(
        g.choose([solve, lambda x: tf.math.real(tf.signal.rfft(x))]), x, rounds=True, specials=False
    )
