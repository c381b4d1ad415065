"""The patterns that the compiler fuses or rewrites, with other steps between their own.

A matcher that looks through such a step must get it right, or else leave the pattern alone.
"""

import numpy as np
import tensorflow as tf
from tensorflow.compiler.tf2xla.python.xla import dynamic_update_slice

from . import elementwise, movement
from .picking import filled, rule


def mask(g):
    """Hides some elements, and perhaps whole rows. If there is any NaN, it hides just those."""
    x = g.pick("f", where=filled)
    shape = [1 if g.chance(0.4) else n for n in x.shape]
    seen, hidden = g.rng.random(shape) < 0.8, g.choose([0, -np.inf, -np.inf, -100])
    if np.isnan(x.value).any():
        seen, hidden = ~np.isnan(x.value), 0
    g.apply(lambda x: tf.where(seen, x, tf.cast(hidden, x.dtype)), x)


def crop(g):
    x = g.pick("f", where=lambda x: x.rank > 0)
    part = g.choose([np.s_[1:], np.s_[:-1], np.s_[::2], np.s_[::-1], np.s_[:1]])
    indices = (*[slice(None)] * g.choose([g.between(0, x.rank - 1), x.rank - 1]), part)
    g.apply(lambda x: x[indices], x)


def scale(g):
    x = g.pick("f")
    g.apply(tf.multiply, x, g.partner(x))


INTERRUPTIONS = [
    *[mask, mask, crop, scale] * 4,
    elementwise.binary,
    elementwise.binary,
    elementwise.select,
    elementwise.smooth,
    elementwise.unary,
    movement.concat,
    movement.pad,
    movement.rearrange,
    movement.reshape,
    movement.transpose,
    movement.transpose,
]


def interrupt(g, x, probability=0.5, where=lambda y: y.rank >= 2):
    while g.chance(probability):
        x = g.follow(x, g.choose(INTERRUPTIONS), lambda y: filled(y) and where(y))
    return x


def like(x):
    """Accepts a tensor that broadcasts to the shape of `x`."""
    return lambda y: (
        y.rank <= x.rank
        and all(n in (1, m) for n, m in zip(y.shape[::-1], x.shape[::-1], strict=False))
    )


def combine_rows(g, x, reduction, axes, combine):
    """Combines each element with its row's statistic, or with another row's."""
    terms = interrupt(g, x, 0.1, lambda y: y.shape == x.shape)
    statistic = g.apply(lambda x: reduction(x, axes, keepdims=True), terms, rounds=True)
    return g.apply(combine, x, interrupt(g, statistic, 0.2, like(x)), rounds=True)


def softmax(g, x, axes):
    if len(axes) == 1 and g.chance(0.7):
        return g.apply(tf.nn.softmax, x, rounds=True)
    if g.chance():
        return g.apply(
            lambda x: tf.exp(x - tf.reduce_logsumexp(x, axes, keepdims=True)), x, rounds=True
        )
    x = combine_rows(g, x, tf.reduce_max, axes, lambda x, top: tf.exp(x - top))
    return combine_rows(g, x, tf.reduce_sum, axes, tf.divide)


def small(g, shape, constant):
    """Its last size is always known, as that of channels is."""
    x = g.fresh(shape, constant=constant, low=-1, high=1)
    if x.declared:
        x.declared[-1] = shape[-1]
    return x


@rule(6)
def attention(g):
    if g.chance(0.3):
        queries, keys = ([g.between(2, 5), g.between(1, 6)] for _ in range(2))
    else:
        queries, keys = [g.choose([4, 9, 9, 30])], [g.choose([1, 9, 9, 17, 140, 270])]
    batch, depth, count = g.between(1, 3), g.choose([3, 8, 16]), len(keys)
    q, k = (small(g, [batch, *sizes, depth], constant=False) for sizes in (queries, keys))
    rows, columns = "qr"[:count], "kl"[:count]
    x = g.apply(lambda q, k: tf.einsum(f"b{rows}d,b{columns}d->b{rows}{columns}", q, k), q, k)
    x = interrupt(g, x, where=lambda y: y.rank == x.rank)
    x = softmax(g, x, list(range(-count, 0)))
    x = interrupt(g, x, where=lambda y: y.rank == x.rank)
    v = small(g, [x.shape[0], *x.shape[-count:], g.size()], constant=False)
    g.apply(lambda x, v: tf.einsum(f"b{rows}{columns},b{columns}e->b{rows}e", x, v), x, v)


@rule()
def normalization(g):
    side = g.choose([8, 16, 33])
    x = interrupt(g, g.fresh([g.choose([1, 3, side]), side, side], constant=False))
    axes = g.choose([[-1], [-1], [-1], [-2], [-2, -1]])
    if g.chance():
        interrupt(g, softmax(g, x, axes))
        return
    x = interrupt(g, combine_rows(g, x, tf.reduce_mean, axes, tf.subtract), 0.3)

    def spread(x, axes, keepdims):
        return tf.math.rsqrt(tf.reduce_mean(x * x, axes, keepdims) + 0.1)

    interrupt(g, combine_rows(g, x, spread, axes, tf.multiply))


def image_layer(g, x):
    size, stride, padding = g.choose([1, 3, 3, 4]), g.choose([1, 1, 2]), g.choose(["SAME", "VALID"])
    size, channels = min(size, *x.shape[1:3]), x.shape[3]
    match g.choose(["pointwise", "pointwise", "dense", "depthwise", "depthwise", "pool"]):
        case "pool":
            pool = g.choose([tf.nn.max_pool2d, tf.nn.avg_pool2d])
            return g.apply(lambda x: pool(x, size, stride, padding), x, rounds=True, specials=False)
        case "depthwise":
            w, strides = small(g, [size, size, channels, 1], True), [1, stride, stride, 1]
            return g.apply(lambda x, w: tf.nn.depthwise_conv2d(x, w, strides, padding), x, w)
        case kind:
            size = 1 if kind == "pointwise" else size
            w = small(g, [size, size, channels, g.choose([8, 24, 40])], True)
            return g.apply(lambda x, w: tf.nn.conv2d(x, w, stride, padding) / 4, x, w)


@rule()
def chain(g):
    with g.allowing_large():
        x = small(g, [g.between(1, 2), g.between(48, 52), g.between(48, 52), 16], constant=False)
        for _ in range(g.between(2, 4)):
            x = interrupt(g, image_layer(g, x), 0.4, lambda y: y.rank == 4)
            # The layer after it must not make an infinity of a rounding error.
            x = g.apply(lambda x: tf.clip_by_value(x, -3, 3), x)


@rule()
def cache(g):
    """A loop appends to a tensor, or to each of a stack of two. It may cut or overwrite that."""
    x, axis = g.fresh([2, g.between(1, 3), g.choose([1, 3, 16])]), g.between(-2, -1)
    order = g.choose([[0, 1], [0, 1], [0, 1, 1], [1, 0]])
    parts = g.choose([None, None, [0, 1], [0, 1], [1, 0], [0, 0]])

    def take(x, part):
        return x[..., part, :] if axis == -2 else x[..., part]

    def overwrite(x):
        return dynamic_update_slice(x, take(x, np.s_[-1:]), [0, 0, 0])

    def cut(x):
        return take(x, np.s_[: tf.minimum(tf.shape(x)[axis], 4)])

    changes = [overwrite, cut, lambda x: take(x, np.s_[1:]), lambda x: x[:, :, ::-1]]
    changes = [g.choose(changes) for _ in range(g.between(0, 2))]
    # Whether the loop reads what it began with, what has grown, or what it passes on.
    read = g.between(0, 2)

    def append(old):
        return tf.concat([[old, 1 - take(old, np.s_[-1:])][i] for i in order], axis)

    def body(i, old, total):
        grown = last = tf.stack([append(old[i]) for i in parts]) if parts else append(old)
        for change in changes:
            last = change(last)
        return i + 1, last, tf.reduce_sum(take([old, grown, last][read], np.s_[:1])) - total

    def function(count, x):
        sizes = [None if i == axis % 3 else size for i, size in enumerate(x.shape)]
        shapes = tf.TensorShape([]), tf.TensorShape(sizes), tf.TensorShape([])
        _, last, total = tf.while_loop(lambda i, *_: i < count, body, (0, x, 0.0), shapes)
        return last + total

    g.apply(function, g.fresh([], np.int32, low=0, high=6), x)
