"""Layers that reach each schedule, on data that tells a rewrite from a change of rounding."""

import dataclasses
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from .picking import rule

# Beside this, float32 cannot hold a small integer.
OUTLIER = 2.0**27


@dataclasses.dataclass
class Layer:
    """A function that is linear in an input and in weights, and the shapes of those two."""

    function: Callable
    input: list[int]
    weights: list[int]


def dense(g):
    rows, columns = g.choose([1, 7, 50]), g.choose([1, 10, 64, 75])
    # The last of these takes several slabs.
    depth = g.choose([3, 14, 300, 9001])
    return Layer(tf.matmul, [rows, depth], [depth, columns])


def convolution(g):
    # Winograd's method takes the second of these in stages, and the third in three kernels.
    side, before, after = g.choose([(7, 3, 5), (50, 32, 32), (14, 64, 80)])
    window = g.choose([(3, 3), (3, 3), (3, 3), (1, 1), (5, 5), (1, 7), (3, 1)])
    stride, padding = g.choose([1, 1, 1, 2]), g.choose(["SAME", "VALID"])
    return Layer(
        lambda x, w: tf.nn.conv2d(x, w, stride, padding),
        [1, side, side + g.between(1, 3), before],
        [*window, before, after],
    )


def transposed_convolution(g):
    side, size, stride, channels = g.between(3, 20), g.between(1, 5), g.between(1, 3), g.size()
    shape = [1, side * stride, side * stride, g.size()]
    return Layer(
        lambda x, w: tf.nn.conv2d_transpose(x, w, shape, stride),
        [1, side, side, channels],
        [size, size, shape[3], channels],
    )


def depthwise(g):
    size, stride, channels = g.choose([3, 5]), g.between(1, 2), g.choose([8, 35, 96])
    padding = g.choose(["SAME", "VALID"])
    return Layer(
        lambda x, w: tf.nn.depthwise_conv2d(x, w, [1, stride, stride, 1], padding),
        [1, g.between(5, 30), g.between(5, 60), channels],
        [size, size, channels, 1],
    )


def weighted_sum(g):
    shape, axis = g.choose([[5, 40_001], [3001, 70], [70, 33]]), g.between(0, 1)
    return Layer(lambda x, w: tf.reduce_sum(x * w, axis), shape, shape[1:])


def rearranged(g):
    """The transposition is read twice, and so gets a kernel before the elementwise one."""

    def function(x, weights):
        turned = tf.transpose(x, [0, 2, 1])
        return (turned + tf.reverse(turned, [0])) * weights

    rows = g.between(20, 200)
    return Layer(function, [2, rows, g.between(20, 200)], [rows])


def choose_layer(g):
    kinds = [dense, dense, convolution, convolution, convolution, transposed_convolution]
    return g.choose([*kinds, depthwise, weighted_sum, rearranged])(g)


def draw(g, shape, low, high):
    return g.rng.integers(low, high + 1, shape).astype(np.float32)


def draw_weights(g, layer):
    """Returns small integers, or else fractions like a trained layer's, and whether sums round."""
    if g.chance(0.4):
        return draw(g, layer.weights, -1, 1), False
    # None is so small as to bring an outlier within range.
    signs = g.rng.choice([-1, 1], layer.weights)
    return np.float32(signs * g.rng.uniform(0.01, 0.1, layer.weights)), True


def apply(g, function, x, weights, rounds=False):
    """Applies `function` to arrays, and cuts off its large finite results."""

    def limited(x, weights):
        y = function(x, weights)
        return tf.where(tf.math.is_finite(y), tf.clip_by_value(y, -50, 50), y)

    with g.allowing_large():
        x, weights = g.source(x, constant=False), g.source(weights, constant=g.chance(0.85))
        weights.declared = weights.declared and list(weights.shape)
        g.apply(limited, x, weights, rounds=rounds)


@rule()
def spoilt_layer(g):
    layer = choose_layer(g)
    x, (weights, rounds) = draw(g, layer.input, -3, 3), draw_weights(g, layer)
    g.spoil(g.choose([x, x, weights]))
    activation = g.choose([tf.identity, tf.nn.relu6])
    apply(g, lambda x, w: activation(layer.function(x, w)), x, weights, rounds)


@rule()
def outlier(g):
    """The results that the outlier goes into are cut off. The others must not feel it."""
    layer = choose_layer(g)
    x, (weights, rounds) = draw(g, layer.input, -3, 3), draw_weights(g, layer)
    # The step itself enlarges this, since the tolerance grows with the operands.
    x.flat[g.rng.integers(x.size)] = 4
    apply(g, lambda x, w: layer.function(tf.where(x > 3, OUTLIER, x), w), x, weights, rounds)


@rule()
def large_mean(g):
    """The sums are exact, but would not be if they were scaled before they are centred."""
    layer = choose_layer(g)
    x, weights = draw(g, layer.input, -3, 3), draw(g, layer.weights, 0, 1)
    counts = layer.function(np.ones_like(x), weights).numpy()
    offset = float(2**23 // max(counts.max(), 1))
    mean = float(np.median(counts).round()) * offset
    apply(g, lambda x, w: (layer.function(x + offset, w) - mean) * 7 + 1, x, weights)


@rule()
def tie(g):
    """Compares shares of votes with one that occurs."""
    layer = choose_layer(g)
    x, weights = draw(g, layer.input, 0, 1), draw(g, layer.weights, g.between(0, 1), 1)
    voters = np.float32(g.between(3, 30))
    share = g.rng.choice(layer.function(x, weights).numpy().ravel()) / voters
    compare = g.choose([tf.greater, tf.greater_equal])

    def vote(x, weights):
        return tf.cast(compare(layer.function(x, weights) / voters, share), x.dtype)

    apply(g, vote, x, weights)


@rule()
def extreme_scale(g):
    """The results are within range, but the weights times the scale are not."""
    layer = choose_layer(g)
    x, weights = draw(g, layer.input, -3, 3), draw(g, layer.weights, -1, 1)
    large = 2.0**100

    def function(x, weights):
        return tf.abs(layer.function(x * large, weights / large) / large) * large

    apply(g, function, x, weights)
