"""Graphs that are simplified or fused. lit tests show that they are."""

import tensorflow as tf
from harness import Graph, T, const, f32, f64, fixed, table


def normalize(y, mean, variance, offset, scale):
    return tf.nn.relu(tf.nn.batch_normalization(y, mean, variance, offset, scale, 1e-3))


def statistics(dtype, channels):
    variance = dtype(channels, low=0.5, high=2)
    return map(const, [dtype(channels), variance, dtype(channels), dtype(channels)])


def conv_norm(x, w, bias, *rest):
    return normalize(tf.nn.bias_add(tf.nn.conv2d(x, w, 1, "SAME"), bias), *rest)


def depthwise_norm(x, w, *rest):
    return normalize(tf.nn.depthwise_conv2d(x, w, [1, 2, 2, 1], "SAME"), *rest)


def dense_norm(x, w, *rest):
    return normalize(tf.tensordot(x, w, 1), *rest)


def attention(q, k, v):
    q, k, v = (tf.transpose(x, [0, 2, 1, 3]) for x in (q, k, v))
    weights = tf.nn.softmax(tf.matmul(q, tf.transpose(k, [0, 1, 3, 2])) * 0.5)
    return tf.transpose(tf.matmul(weights, v), [0, 2, 1, 3])


def channels_first_residual(x, w, scale):
    def convolve(y):
        y = tf.nn.conv2d(tf.transpose(y, [0, 2, 3, 1]), w, 1, "SAME")
        return tf.transpose(y, [0, 3, 1, 2]) * scale

    y = tf.nn.relu(convolve(x))
    return convolve(y) + y


def padded_twice(x, w):
    return tf.nn.conv2d(tf.pad(x, [[0, 0], [1, 2], [0, 1], [0, 0]]), w, 2, "SAME")


def small(dtype, *shape):
    return const(dtype(*shape, low=-0.3, high=0.3))


test_rows = table(
    Graph(
        "Conv2D",
        conv_norm,
        fixed(T(2, 5, 4, 3), -1),
        small(T, 3, 3, 3, 20),
        const(T(20)),
        *statistics(T, 20),
        over=(f32, f64),
    ),
    Graph(
        "DepthwiseConv2dNative",
        depthwise_norm,
        fixed(f32(2, 5, 4, 3), -1),
        small(f32, 3, 3, 3, 2),
        *statistics(f32, 6),
    ),
    Graph("MatMul", dense_norm, fixed(f32(2, 3, 8), -1), small(f32, 8, 5), *statistics(f32, 5)),
    Graph(
        "MatMul",
        lambda w, x, scale: tf.matmul(w, x) / scale - scale,
        small(f32, 4, 3),
        fixed(f32(3, 5)),
        const(f32(4, 1, low=1, high=2)),
    ),
    Graph(
        "MatMul",
        lambda x, w, scale: tf.matmul(x, w) * scale,
        f32(2, 3),
        small(f32, 3, 3),
        const(f32.of([2, float("inf"), 0])),
    ),
    Graph("BatchMatMulV2", attention, f32(2, 5, 3, 4), f32(2, 6, 3, 4), f32(2, 6, 3, 4)),
    Graph(
        "Conv2D",
        channels_first_residual,
        fixed(f32(2, 4, 5, 6), 1),
        small(f32, 3, 3, 4, 4),
        const(f32(4, 1, 1)),
    ),
    Graph("Conv2D", padded_twice, f32(1, 4, 5, 2), small(f32, 3, 3, 2, 3)),
    Graph("Pow", lambda x: [x**1, x**2, x**3], T.edges(), over=(f32, f64)),
)
