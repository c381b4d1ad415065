import numpy as np
import tensorflow as tf
from harness import (
    FLOATS,
    NUMBERS,
    REALS,
    Graph,
    Row,
    T,
    boolean,
    c64,
    f16,
    f32,
    f64,
    fixed,
    i8,
    i16,
    i32,
    i64,
    table,
    u8,
    u16,
    u32,
)


def reduction(op, dtype, types=()):
    """The rows that every reduction along a list of axes has."""
    return [
        Row(op, T(3, 4), 1, over=types or [dtype], modes="static constant"),
        Row(op, dtype(2, 3, 4), i64.literal([-1, 0]), keep_dims=True),
        Row(op, dtype(2, 3), [], modes="static constant"),
        Row(op, dtype(2, 0), [1]),
    ]


def rank_from(total):
    """A tensor whose rank comes from sizes, which works only if `total` folds."""
    return lambda x: tf.zeros(tf.ones([total(tf.raw_ops.Shape(input=x)[1:])], tf.int32))


def undo_broadcast(gradient, x):
    axes, _ = tf.raw_ops.BroadcastGradientArgs(s0=tf.shape(x), s1=tf.shape(gradient))
    return tf.reshape(tf.reduce_sum(gradient, axes), tf.shape(x))


test_rows = table(
    reduction("Sum", f32, NUMBERS),
    reduction("Prod", f32, NUMBERS),
    reduction("Mean", f32, NUMBERS),
    reduction("EuclideanNorm", f32, (f16, f32, f64, i32, c64)),
    reduction("Max", f32, REALS),
    reduction("Min", i32, REALS),
    reduction("All", boolean),
    reduction("Any", boolean),
    Row("Sum", f32(), []),
    Row("Sum", f32(2, 3, 1, 4, 5), [3, 0]),
    Row("Sum", f32(70, 300), 0, atol=1e-4),
    Row("Sum", f32(2, 3, 4), i32.of([2, 0]), keep_dims=True),
    Row(
        "Sum",
        f32(2, 3, 4),
        i32.of([2, 0]),
        modes="dynamic",
        refused="number of axes",
        limit="Without `keep_dims`, it needs a static number of axes, or to be only reshaped.",
    ),
    Graph("Sum", undo_broadcast, f32(2, 3, 4), f32(3, 1)),
    Graph("Sum", undo_broadcast, f32(1, 3), f32(1, 3)),
    Row("Sum", f32(2, 3), [0, -2], refused="axis 0 is given more than once"),
    Row("Sum", f32(2, 3), [0, -3], refused="axis -3 is out of range"),
    Row("Sum", f32(2, 3), [[0], [1]], refused="reduction_indices|operand #1", modes="static"),
    Row("Sum", f32(), 0, refused="out of range|too many"),
    Row("Mean", T.edges(), 0, over=(i8, u8, i16, i32, u32)),
    Row("Mean", T(2, 0), 1, over=(i32, c64)),
    # TensorFlow's own total stops growing at 2048.
    Row("Mean", f16.of(np.ones((5000, 2))), 0, reference=lambda *_: np.ones(2, np.float16)),
    [Row(op, f32.of([[1, np.nan, 2], [1, np.inf, -np.inf]]), 1) for op in ("Max", "Min")],
    Graph("Prod", rank_from(tf.reduce_prod), fixed(f32(4, 1, 2), 1, 2)),
    Graph("Cumsum", rank_from(lambda sizes: tf.cumsum(sizes)[1]), fixed(f32(4, 1, 2), 1, 2)),
    Row("L2Loss", T(2, 3), over=FLOATS),
    Row("L2Loss", f32(0)),
    [
        row
        for op in ("ArgMax", "ArgMin")
        for row in (
            Row(op, T(3, 20), -1, over=(*REALS, boolean), modes="static constant"),
            Row(op, f32(2, 3, 4), i64.literal(1), output_type=i32),
            Row(
                op, f32.of([[np.nan, 1, 2, 1, 2], [np.nan] * 5, [0, np.inf, -np.inf, np.nan, 0]]), 1
            ),
            Row(op, f32(0, 2), 1),
            Row(op, f32(0, 2), 0, refused="empty"),
        )
    ],
    # TensorFlow's kernel reads past the end of an int16 axis.
    Row(
        "ArgMax",
        f32(5),
        i16.literal(0),
        output_type=u16,
        reference=lambda x, _: np.uint16(np.argmax(x)),
    ),
    Row("ArgMax", f32(2, 3), 2, refused="out of range"),
    [
        row
        for op in ("Cumsum", "Cumprod")
        for row in (
            Row(op, T(5), 0, over=NUMBERS, modes="static constant"),
            Row(op, f32(2, 3, 4), -2, exclusive=True),
            Row(op, i32(3, 4), i64.literal(1), reverse=True),
            Row(op, f32.of([2, np.inf, 3]), 0, exclusive=True, reverse=True),
            Row(op, f32(2, 0), 1, exclusive=True),
        )
    ],
    Row("Cumsum", f32(2), 1, refused="out of range"),
)
