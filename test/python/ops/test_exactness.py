"""Graphs that a careless rewrite would change by more than rounding. None has a tolerance."""

import numpy as np
import tensorflow as tf
from harness import FLOATS, Graph, Row, T, const, f32, f64, fixed, i32, table, u8

EXACT = {"rtol": 0, "atol": 0}
NAN, INF = np.nan, np.inf


def whole(dtype, *shape, low=-3, high=3):
    return dtype(*shape, low=low, high=high).map(np.round)


def spoil(operand, *values, every=41):
    """Puts `values` in turn at every so many elements."""

    def function(x):
        places = x.reshape(-1)[every // 2 :: every]
        places[:] = np.resize(values, places.size)
        return x

    return operand.map(function)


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


def transposed(size, stride, padding, x=(), w=()):
    """A transposed convolution with the values `x` in its image and `w` in its filter."""
    side = 5 * stride if padding == "SAME" else 4 * stride + size
    image, weights = whole(f32, 1, 5, 5, 4), whole(f32, size, size, 3, 4)
    return Row(
        "Conv2DBackpropInput",
        [1, side, side, 3],
        spoil(weights, *w) if w else fixed(weights),
        spoil(image, *x) if x else image,
        strides=[1, stride, stride, 1],
        padding=padding,
        **EXACT,
    )


test_transposed_convolutions = table(
    [
        transposed(size, stride, padding, **special)
        for size, stride in [(1, 2), (3, 1), (3, 2), (4, 2), (5, 3)]
        for padding in ["SAME", "VALID"]
        for special in [{"x": [NAN, INF]}, {"w": [INF]}]
    ],
    Row(
        "Conv3DBackpropInputV2",
        [1, 6, 6, 6, 2],
        fixed(whole(f32, 3, 3, 3, 2, 2)),
        spoil(whole(f32, 1, 3, 3, 3, 2), NAN),
        strides=[1, 2, 2, 2, 1],
        padding="SAME",
        **EXACT,
    ),
    Row(
        "DepthwiseConv2dNativeBackpropInput",
        [1, 10, 10, 4],
        fixed(whole(f32, 3, 3, 4, 1)),
        spoil(whole(f32, 1, 5, 5, 4), NAN, INF),
        strides=[1, 2, 2, 1],
        padding="SAME",
        **EXACT,
    ),
    Row(
        "Conv2D",
        whole(f32, 1, 6, 6, 3),
        spoil(whole(f32, 3, 3, 3, 4), INF),
        strides=[1, 2, 2, 1],
        padding="SAME",
        gradient=1,
        **EXACT,
    ),
)


def with_holes(dtype, *shape):
    return spoil(whole(dtype, *shape), NAN, -INF, NAN, NAN, INF, every=2)


# Some windows of this hold only NaN and minus infinity.
IMAGE = with_holes(T, 2, 5, 7, 3).map(lambda x: np.where(x < 2, -INF, x))
WINDOW = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "padding": "SAME"}
SEGMENTS = [0, 0, 0, 1, 3, 3, 3, 3, 4, 4]

test_extrema = table(
    Row("MaxPool", IMAGE, **WINDOW, over=FLOATS, **EXACT),
    Row("MaxPool", IMAGE, **WINDOW, over=[f32], gradient=1, **EXACT),
    Row("MaxPool", IMAGE, ksize=[1, 1, 1, 3], strides=[1, 1, 1, 3], padding="VALID", over=[f32]),
    Row("MaxPoolV2", IMAGE, [1, 3, 2, 1], [1, 2, 1, 1], padding="SAME", over=[f32], **EXACT),
    Row("MaxPoolWithArgmax", IMAGE, **WINDOW, over=[f32], **EXACT),
    Row("MaxPoolGrad", IMAGE, T(2, 3, 7, 3), whole(T, 2, 3, 7, 3), **WINDOW, over=[f32], **EXACT),
    # Padding must not take the gradient of an equal element.
    Row("MaxPoolGrad", u8(1, 3, 3, 1, high=0), u8(1, 2, 3, 1), u8(1, 2, 3, 1), **WINDOW),
    [
        Row(f"TensorScatter{kind}", with_holes(f32, 5, 3), [[0], [3], [3]], with_holes(f32, 3, 3))
        for kind in ["Max", "Min"]
    ],
    [Row(f"Segment{kind}", with_holes(f32, 10), SEGMENTS) for kind in ["Max", "Min"]],
    [
        Row(f"UnsortedSegment{kind}", with_holes(f32, 10, 9), [-1, *SEGMENTS[:0:-1]], 6)
        for kind in ["Max", "Min"]
    ],
)

PIXELS = spoil(whole(f32, 1, 4, 4, 5), INF, NAN)

test_formulas = table(
    [Row("ResizeBilinear", PIXELS, size, **EXACT) for size in [[4, 4], [4, 8]]],
    Row("ResizeBilinearGrad", PIXELS, f32(1, 2, 2, 5), half_pixel_centers=True, **EXACT),
    Row("Cumprod", f32.of([2, 0, INF]), 0, gradient=1, **EXACT),
    Row("L2Loss", f32.of([1.5 * 2.0**63] * 2), **EXACT),
)


def from_size(function, dtype=tf.int32):
    return Graph(
        "Shape", lambda x: function(tf.raw_ops.Shape(input=x, out_type=dtype)[0]), f32(60_000, 0)
    )


test_sizes_that_wrap = table(
    from_size(lambda n: n * n // 7),
    from_size(lambda n: tf.truncatemod(n * n, 7)),
    from_size(lambda n: n * 100_000 % 1000),
    from_size(lambda n: n * n > 0),
    from_size(lambda n: tf.maximum(n * n, 0)),
    from_size(lambda n: tf.abs(n * n)),
    from_size(lambda n: tf.cast(n * n, tf.int64)),
    from_size(lambda n: tf.cast(n * n * 2**22, tf.bool)),
    from_size(lambda n: tf.cast(n * n, tf.int32) // 7, tf.int64),
    from_size(lambda n: n * n * n * n // 3, tf.int64),
    Graph(
        "Shape",
        lambda x, y: y[: tf.shape(x)[0] * tf.shape(x)[0]],
        f32(60_000, 0),
        i32(3),
        modes="dynamic",
        refused="does not fit int32",
    ),
)
