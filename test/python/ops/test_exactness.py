"""Graphs that a careless rewrite would change by more than rounding. None has a tolerance."""

import numpy as np
import tensorflow as tf
from harness import Graph, T, const, f32, f64, table

EXACT = {"rtol": 0, "atol": 0}


def whole(dtype, *shape, low=-3, high=3):
    return dtype(*shape, low=low, high=high).map(np.round)


def convolve(x, w):
    return tf.nn.conv2d(x, w, 1, "VALID")


def depthwise(x, w):
    return tf.nn.depthwise_conv2d(x, w, [1] * 4, "VALID")


def centred(op, product, x, w):
    """The product is near a large mean, so scaling it first would lose the difference."""
    mean = 1e6 * np.prod(w)
    return Graph(
        op,
        lambda x, w: (product(x, w) - float(mean)) / 3 + 1,
        whole(T, *x).map(lambda x: x + 1e6),
        const(T(*w, 1).map(np.ones_like)),
        over=(f32, f64),
        **EXACT,
    )


def scaled(x, weights, scale):
    return Graph("MatMul", lambda x, w: x @ w * scale, f32.of([x]), const(f32.of(weights)), **EXACT)


def normalize(x, w):
    statistics = [[value] for value in (1 / 3, 0.0, 4e6, 1.0 - 2**-10)]
    fused = tf.compat.v1.nn.fused_batch_norm
    return fused(convolve(x, w), *statistics, epsilon=2**-10, is_training=False)[0] > 1 / 3


test_scales = table(
    centred("MatMul", tf.matmul, (40, 4), (4,)),
    centred("Conv2D", convolve, (1, 6, 6, 1), (2, 2, 1)),
    centred("DepthwiseConv2dNative", depthwise, (1, 6, 6, 1), (2, 2, 1)),
    Graph(
        "Conv2D FusedBatchNormV3",
        normalize,
        whole(f32, 1, 9, 9, 4).map(lambda x: x + 1e6),
        const(np.ones([1, 1, 4, 1], np.float32)),
    ),
    # A tie is no majority.
    Graph(
        "MatMul",
        lambda votes, w: votes @ w / 14 > 0.5,
        whole(f32, 200, 14, low=0, high=1),
        const(np.ones([14, 1], np.float32)),
    ),
    # In the weights, these scales would make a term vanish or overflow.
    scaled([2.0**100], [[2.0**-100]], 2.0**-100),
    scaled([2.0**100, 2.0**100], [[1], [-1]], 2.0**40),
    # The product itself overflows.
    scaled([2.0**100], [[2.0**40]], 2.0**-40),
    scaled([2.0**100], [[2.0**40]], 0.0),
    # Two shifts are not one.
    Graph("MatMul", lambda x, w: x @ w + 2.0**24 - 2.0**24, f32(5, 1), const([[1.0]]), **EXACT),
)
