"""Declares rules, and helps them to pick operands."""

import numpy as np

ANY = "fib"
MATRICES = range(2, 6)
VECTORS = range(1, 6)


def rule(weight=1):
    """Marks a function as a rule, which is chosen in proportion to its weight."""

    def mark(function):
        function.weight = weight
        return function

    return mark


def exact(x):
    """Whether any op may take `x`, even one that jumps, sorts or converts to integers."""
    return x.is_exact and x.is_finite


def filled(x):
    return x.value.size > 0


def pick_with_axis(g, kinds=ANY, where=filled):
    x = g.pick(kinds, VECTORS, where)
    return x, g.between(-x.rank, x.rank - 1)


def resized(shape, axis, size):
    shape = list(shape)
    shape[axis] = size
    return shape


def known_size(g, integers):
    node = g.source(np.int32(integers), constant=g.chance(0.8))
    node.declared = node.declared and list(node.shape)
    return node
