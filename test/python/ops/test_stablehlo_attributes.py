"""Draws the attributes of StableHLO's most general ops at random, and compares with JAX."""

import os

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from stablehlo_modules import call_exported, export, jax

lax = jax.lax
# TFIMP_TEST_SEEDS=200 makes a campaign of it.
SEEDS = range(int(os.environ.get("TFIMP_TEST_SEEDS", "1")))


class Draw:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def between(self, low, high, count=None):
        return self.rng.integers(low, high + 1, count).tolist()

    def choose(self, *options):
        return options[self.between(0, len(options) - 1)]

    def often(self, usual, low, high, count):
        return [self.choose(usual, self.between(low, high)) for _ in range(count)]

    def order(self, count):
        return tuple(self.rng.permutation(count).tolist())

    def subset(self, items):
        return tuple(item for item in items if self.choose(True, False))

    def array(self, shape):
        """Small integers make every sum exact."""
        return np.float32(self.rng.integers(-3, 4, shape))


def place(sizes, axes):
    return [sizes[axes.index(axis)] for axis in range(len(axes))]


def with_gradient(draw, function):
    """Half of the time, also returns gradients, whose ops have other attributes again."""

    def both(*arrays):
        y, backward = jax.vjp(function, *arrays)
        return y, *backward(jax.numpy.arange(y.size, dtype=y.dtype).reshape(y.shape) % 5)

    return draw.choose(function, both)


def convolution(draw):
    rank, groups = draw.between(1, 3), draw.choose(1, 1, 2, 3)
    features, batches = draw.choose((groups, 1), (groups, 1), (1, groups))
    numbers = lax.ConvDimensionNumbers(*(draw.order(rank + 2) for _ in range(3)))
    depth = draw.between(1, 3)
    x = [batches * draw.between(1, 2), features * depth, *draw.between(2, 7, rank)]
    w = [groups * draw.between(1, 3), depth, *draw.between(1, 3, rank)]
    strides, spreads, dilations = (draw.often(1, 1, 3, rank) for _ in range(3))
    padding = [tuple(draw.often(0, -1, 4, 2)) for _ in range(rank)]

    def function(x, w):
        return lax.conv_general_dilated(
            x, w, strides, padding, spreads, dilations, numbers, features, batches
        )

    arrays = draw.array(place(x, numbers.lhs_spec)), draw.array(place(w, numbers.rhs_spec))
    return with_gradient(draw, function), *arrays


def window(draw):
    rank = draw.between(1, 4)
    sizes, strides = (draw.often(1, 1, 3, rank) for _ in range(2))
    padding = [tuple(draw.often(0, 0, 2, 2)) for _ in range(rank)]
    dilations = [draw.often(1, 1, 2, rank) for _ in range(draw.choose(0, 2))]
    start, combine = draw.choose((0.0, lax.add), (-np.inf, lax.max), (np.inf, lax.min))

    def function(x):
        return lax.reduce_window(x, start, combine, sizes, strides, padding, *dilations)

    x = draw.array(draw.between(3, 7, rank))
    return function if dilations else with_gradient(draw, function), x


def product(draw):
    batch, depth, rows, columns = (draw.between(1, 5, draw.between(0, 2)) for _ in range(4))
    shapes = [batch + depth + rows, batch + depth + columns]
    orders = [draw.order(len(shape)) for shape in shapes]
    numbers = (
        tuple(order[len(batch) :][: len(depth)] for order in orders),
        tuple(order[: len(batch)] for order in orders),
    )
    arrays = [draw.array(place(*pair)) for pair in zip(shapes, orders, strict=True)]
    return with_gradient(draw, lambda x, y: lax.dot_general(x, y, numbers)), *arrays


def pad(draw):
    rank = draw.between(1, 3)
    amounts = [(*draw.often(0, -2, 3, 2), draw.choose(0, 1, 2)) for _ in range(rank)]
    x = draw.array(draw.between(4, 6, rank))
    return with_gradient(draw, lambda x, value: lax.pad(x, value, amounts)), x, draw.array([])


def draw_gather(draw):
    """Returns an operand, indices that may be out of bounds, dimension numbers and slice sizes."""
    shape = draw.between(1, 6, draw.between(1, 4))
    axes = draw.order(len(shape))
    count = draw.between(1, len(axes))
    indexed, batching = axes[:count], tuple(sorted(draw.subset(axes[count:])))
    collapsed = tuple(sorted(draw.subset(indexed)))
    sizes = [
        1 if axis in collapsed + batching else draw.between(1, size)
        for axis, size in enumerate(shape)
    ]
    batch = [shape[axis] for axis in batching] + draw.between(1, 3, draw.between(0, 2))
    order = draw.order(len(batch))
    kept = len(shape) - len(collapsed + batching)
    offsets = tuple(sorted(draw.order(kept + len(batch))[:kept]))
    indices = np.int32(draw.between(-1, 5, [*place(batch, order), count]))
    numbers = offsets, collapsed, indexed, batching, order[: len(batching)]
    return draw.array(shape), indices, numbers, sizes


def gather(draw):
    x, indices, numbers, sizes = draw_gather(draw)
    numbers, mode = lax.GatherDimensionNumbers(*numbers), draw.choose("clip", "fill")
    return lambda x, at: lax.gather(x, at, numbers, sizes, mode=mode), x, indices


def scatter(draw):
    x, indices, numbers, sizes = draw_gather(draw)
    updates = draw.array(lax.gather(x, indices, lax.GatherDimensionNumbers(*numbers), sizes).shape)
    numbers, mode = lax.ScatterDimensionNumbers(*numbers), draw.choose("clip", "drop")
    combine = draw.choose(lax.scatter_add, lax.scatter_max, lax.scatter_min, lax.scatter_mul)
    return lambda *arrays: combine(*arrays, numbers, mode=mode), x, indices, updates


def slices(draw):
    shape = draw.between(1, 6, draw.between(1, 3))
    sizes = [draw.between(1, size) for size in shape]

    def function(x, source, target):
        return lax.dynamic_update_slice(x, -lax.dynamic_slice(x, source, sizes), target)

    return function, draw.array(shape), *np.int32(draw.between(-7, 7, [2, len(shape)]))


def along_an_axis(draw):
    x = draw.array(draw.between(1, 9, draw.between(1, 3)))
    x.flat[draw.between(0, x.size - 1, 2)] = draw.choose(np.nan, np.inf, -np.inf, -0.0, 1)
    axis, flag, numpy = draw.between(0, x.ndim - 1), draw.choose(True, False), jax.numpy
    function = draw.choose(
        lambda x: (numpy.argmax(x, axis), numpy.argmin(x, axis), x.max(axis)),
        lambda x: (numpy.sort(x, axis), numpy.argsort(x, axis, descending=flag)),
        lambda x: (lax.cummax(x, axis, flag), lax.cumsum(x, axis, flag)),
        lambda x: lax.top_k(x, (x.shape[-1] + 1) // 2),
    )
    return function, x


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "kind", [convolution, window, product, pad, gather, scatter, slices, along_an_axis]
)
def test_agrees_with_jax(kind, seed):
    draw, feeds, expected = Draw(seed), {}, {}
    with tf.Graph().as_default() as graph:
        for _ in range(8):
            function, *arrays = kind(draw)
            inputs = [tf.compat.v1.placeholder(x.dtype, x.shape) for x in arrays]
            feeds |= {port.op.name: x for port, x in zip(inputs, arrays, strict=True)}
            outputs = call_exported(export(function, arrays), inputs)
            values = jax.tree.leaves(jax.jit(function)(*arrays))
            expected |= {tf.identity(y).op.name: x for y, x in zip(outputs, values, strict=True)}
    results = tfimp.compile(graph, inputs=list(feeds), outputs=list(expected)).run(feeds)
    for name, value in expected.items():
        np.testing.assert_array_equal(results[name], value, name, strict=True)
