"""Elementwise arithmetic, in all the types of numbers."""

import numpy as np
import tensorflow as tf

from .picking import ANY, VECTORS, exact, filled, rule


@rule(3)
def unary(g):
    functions = [tf.negative, tf.abs, tf.square, tf.nn.relu, lambda x: x * 2 - 1]
    g.apply(g.choose(functions), g.pick("fi"))


@rule(3)
def smooth(g):
    functions = [tf.tanh, tf.sigmoid, tf.nn.softplus, tf.nn.elu, tf.nn.relu6, tf.nn.leaky_relu]
    functions += [tf.math.erf, tf.sin, tf.nn.softsign, lambda x: x * tf.sigmoid(x)]
    functions += [lambda x: tf.math.rsqrt(x * x + 1), lambda x: tf.math.log1p(tf.exp(-tf.abs(x)))]
    g.apply(g.choose(functions), g.pick(), rounds=True)


@rule(5)
def binary(g):
    functions = [tf.add, tf.add, tf.subtract, tf.multiply, tf.maximum, tf.minimum]
    x = g.pick("fi")
    operands = [x, g.partner(x)]
    g.apply(g.choose([*functions, tf.math.squared_difference]), *operands[:: g.choose([1, -1])])


@rule()
def divide(g):
    x = g.pick("fi", where=exact)
    function = g.choose([tf.math.floordiv, tf.math.floormod])
    g.apply(lambda x, y: function(x, tf.abs(y) + 1), x, g.partner(x, exact=True))


@rule()
def compare(g):
    x = g.pick("fi", where=lambda x: x.is_exact)
    g.apply(g.choose([tf.less, tf.equal, tf.greater_equal]), x, g.partner(x, exact=True))


@rule()
def select(g):
    x = g.pick("fi")
    g.apply(tf.where, g.partner(g.fresh(x.shape, bool)), x, g.partner(x))


@rule(2)
def cast(g):
    dtype = g.choose([tf.float32, tf.float32, tf.float32, tf.float64, tf.int32, tf.int64, tf.bool])
    g.apply(lambda x: tf.cast(x, dtype), g.pick(ANY, where=exact))


@rule()
def complex_product(g):
    x = g.pick()
    part = g.choose([tf.math.real, tf.math.imag, tf.abs])
    y = g.fresh(x.shape, x.value.dtype)
    g.apply(
        lambda x, y: part(tf.complex(x, y) * tf.complex(y, -x)), x, y, rounds=True, specials=False
    )


@rule()
def add_many(g):
    x = g.pick("fi")
    alike = [y for y in g.nodes if (y.shape, y.value.dtype) == (x.shape, x.value.dtype)]
    g.apply(lambda *terms: tf.add_n(terms), x, *(g.choose(alike) for _ in range(g.between(1, 4))))


@rule()
def quantize(g):
    functions = [tf.floor, tf.math.ceil, tf.round, tf.sign, lambda x: tf.clip_by_value(x, -1, 1)]
    function = g.choose(functions)
    g.apply(lambda x: function(x / 4), g.pick(where=exact))


@rule()
def logic(g):
    x = g.pick("b")
    function = g.choose([tf.logical_and, tf.logical_or, tf.math.logical_xor, tf.equal])
    g.apply(function, x, g.partner(x))


@rule(2)
def wrap(g):
    """Computes in a type that overflows."""
    x = g.pick("fi", where=exact)
    dtype = g.choose([tf.int8, tf.uint8, tf.int16, tf.uint16, tf.uint32, tf.uint64])
    functions = [tf.multiply, tf.subtract, tf.maximum, tf.bitwise.bitwise_xor, tf.less]
    functions += [tf.bitwise.left_shift, tf.bitwise.right_shift, lambda x, y: ~x & y]
    function = g.choose(functions)

    def narrow(x):
        return tf.cast(tf.cast(x, tf.int32), dtype)

    def compute(x, y):
        return tf.cast(tf.cast(function(narrow(x), narrow(y)), tf.int64) % 11, x.dtype)

    g.apply(compute, x, g.partner(x, exact=True), specials=False)


@rule()
def halve(g):
    """Computes in 16 bits, which hold these integers exactly."""
    x = g.pick("f", VECTORS, lambda x: exact(x) and filled(x))
    dtype = g.choose([tf.float16, tf.bfloat16])
    functions = [tf.add, tf.multiply, tf.minimum, lambda x, y: tf.reduce_max(x - y, -1)]
    function = g.choose([*functions, lambda x, y: tf.transpose(tf.nn.relu(x + y))])

    def compute(x, y):
        return tf.cast(function(tf.cast(x, dtype), tf.cast(y, dtype)), x.dtype)

    g.apply(compute, x, g.partner(x, exact=True))


@rule()
def noise(g):
    seed = g.fresh([2], np.int32)
    seed.declared = seed.declared and [2]
    function = g.choose([tf.random.stateless_uniform, tf.random.stateless_normal])

    def add_noise(x, seed):
        return x + function(tf.shape(x), seed, dtype=x.dtype)

    g.apply(add_noise, g.pick(), seed, rounds=True)
