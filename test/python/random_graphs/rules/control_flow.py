"""Branches, loops and lists."""

import functools

import numpy as np
import tensorflow as tf

from .picking import (
    MATRICES,
    VECTORS,
    filled,
    rule,
)


def choose_update(g):
    """Returns a function of two tensors whose result has the shape of the first."""
    return g.choose(
        [
            tf.subtract,
            lambda x, y: x,
            lambda x, y: tf.maximum(-x, y),
            lambda x, y: x - tf.reduce_max(tf.abs(x)) + y,
            lambda x, y: tf.reverse(x, [0]) + y,
            lambda x, y: tf.cond(tf.size(x) > 20, lambda: x + y, lambda: -x),
        ]
    )


@rule(2)
def branch(g):
    x, first, second = g.pick("fi", VECTORS, filled), choose_update(g), choose_update(g)
    stop = g.choose([None, 1])

    def function(flag, x, y):
        return tf.cond(flag > 0, lambda: first(x, y), lambda: second(x, y)[:stop])

    g.apply(function, g.fresh([], np.int32, constant=g.chance(0.2)), x, g.partner(x))


@rule(2)
def loop(g):
    x, update, grows = g.pick("fi", VECTORS, filled), choose_update(g), g.chance(0.3)

    def function(count, x, y):
        def body(i, current, history):
            updated = update(current, y)
            return i + 1, updated, tf.concat([history, current], 0) if grows else current

        unknown = tf.TensorShape([None] * x.shape.rank)
        _, last, history = tf.while_loop(
            lambda i, *_: i < count, body, (0, x, x), (tf.TensorShape([]), unknown, unknown)
        )
        return tf.concat([history, last], 0)

    g.apply(function, g.fresh([], np.int32, low=0), x, g.partner(x))


@rule()
def recur(g):
    x = g.pick("f", [3], filled)
    units = g.size()
    weights = [g.fresh([n, units], x.value.dtype, low=-1, high=1) for n in (x.shape[2], units)]
    backwards = g.chance()

    def function(x, inward, onward):
        start = tf.zeros([tf.shape(x)[1], units], x.dtype)

        def step(state, row):
            return tf.reshape(tf.tanh(row @ inward + state @ onward / units), tf.shape(state))

        return tf.scan(step, x, start, reverse=backwards, infer_shape=False)

    g.apply(function, x, *weights, rounds=True)


@rule()
def switch(g):
    x, updates = g.pick("fi", VECTORS, filled), [choose_update(g) for _ in range(3)]

    def function(index, x, y):
        return tf.switch_case(index, [functools.partial(update, x, y) for update in updates])

    g.apply(function, g.fresh([], np.int32, low=0), x, g.partner(x))


@rule()
def rewrite_list(g):
    x = g.pick("fi", MATRICES, filled)
    first, second = (g.fresh([], np.int32, low=0, high=x.shape[0] - 1) for _ in range(2))

    def function(x, first, second):
        ops, types = tf.raw_ops, {"element_shape": -1, "element_dtype": x.dtype}
        rows = ops.TensorListFromTensor(tensor=x, element_shape=-1)
        row = ops.TensorListGetItem(input_handle=rows, index=first, **types)
        changed = ops.TensorListSetItem(input_handle=rows, index=second, item=-row)
        changed = ops.TensorListPushBack(input_handle=changed, tensor=row)
        lists = [ops.TensorListStack(input_handle=each, **types) for each in (changed, rows)]
        return tf.concat(lists, 0)

    g.apply(function, x, first, second)
