"""Convolutions and other windows."""

import numpy as np
import tensorflow as tf

from .picking import filled, rule


def pick_image(g):
    x = g.pick("f", [4], lambda x: filled(x) and x.value.dtype == np.float32)
    window = [g.choose([n for n in (1, 2, 3, 3, 3, 5, 7) if n <= size]) for size in x.shape[1:3]]
    return x, window, g.choose([1, 1, 2]), g.choose(["SAME", "VALID"])


@rule(4)
def convolve(g):
    x, window, stride, padding = pick_image(g)
    function, outputs = g.choose([(tf.nn.conv2d, g.size()), (tf.nn.depthwise_conv2d, 1)])
    weights = g.fresh([*window, x.shape[3], outputs], constant=g.chance(0.8), low=-1, high=1)
    weights.declared = weights.declared and list(weights.shape)
    strides = [1, stride, stride, 1]
    y = g.apply(lambda x, w: function(x, w, strides, padding), x, weights)
    if g.chance():
        terms = [g.fresh(y.shape[3:], constant=True, low=1) for _ in range(4)]
        normalize = tf.compat.v1.nn.fused_batch_norm
        g.apply(lambda *inputs: normalize(*inputs, is_training=False)[0], y, *terms, rounds=True)


@rule(2)
def pool(g):
    x, window, stride, padding = pick_image(g)
    function = g.choose([tf.nn.max_pool2d, tf.nn.avg_pool2d])
    g.apply(lambda x: function(x, window, stride, padding), x, rounds=function is tf.nn.avg_pool2d)


@rule()
def resize(g):
    size, method = [g.between(1, 12), g.between(1, 12)], g.choose(["bilinear", "nearest"])
    g.apply(lambda x: tf.image.resize(x, size, method), pick_image(g)[0], rounds=True)


@rule(2)
def convolve_otherwise(g):
    x, window, stride, padding = pick_image(g)
    channels, strides = x.shape[3], [1, stride, stride, 1]
    explicit = [[0, 0], *([g.between(0, 2), g.between(0, 2)] for _ in window), [0, 0]]

    def transposed(x, w):
        shape = tf.concat([tf.shape(x)[:1], tf.shape(x)[1:3] * stride, [w.shape[3]]], 0)
        return tf.nn.conv2d_transpose(x, tf.transpose(w, [0, 1, 3, 2]), shape, strides)

    function, outputs = g.choose(
        [
            (lambda x, w: tf.nn.conv2d(x, w, strides, explicit), g.size()),
            (lambda x, w: tf.nn.conv2d(x, w, 1, "SAME", dilations=2), g.size()),
            (lambda x, w: tf.nn.atrous_conv2d(x, w, 2, "SAME"), g.size()),
            (lambda x, w: tf.nn.depthwise_conv2d(x, w, strides, padding), 2),
            (lambda x, w: tf.nn.conv3d(x[None], w[None], [1, *strides], padding)[0], g.size()),
            (transposed, g.size()),
        ]
    )
    weights = g.fresh([*window, channels, outputs], constant=g.chance(0.8), low=-1, high=1)
    weights.declared = weights.declared and list(weights.shape)
    g.apply(function, x, weights)


@rule()
def patches(g):
    x, window, stride, padding = pick_image(g)
    sizes, strides = [1, *window, 1], [1, stride, stride, 1]
    g.apply(lambda x: tf.image.extract_patches(x, sizes, strides, [1] * 4, padding), x)
