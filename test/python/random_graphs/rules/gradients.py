"""TensorFlow's backward graphs."""

import tensorflow as tf

from .picking import filled, rule

DIFFERENTIABLE = (
    *("unary", "smooth", "binary", "select", "add_many", "reshape", "transpose", "strided_slice"),
    *("pad", "concat", "rearrange", "gather", "segments", "reduce", "scan", "normalize", "matmul"),
    *("einsum", "attend", "convolve", "pool", "resize"),
)


@rule(5)
def differentiate(g):
    """Takes an earlier step's gradient. That may jump, so the step's operands must be exact."""

    def is_fit(y):
        kind = y.name.rpartition("_")[0]
        # TensorFlow's depthwise gradient multiplies weights by zeros of its own.
        if kind == "convolve" and not y.operands[1].is_finite:
            return False
        is_plain = kind in DIFFERENTIABLE and filled(y)
        return is_plain and all(x.is_exact and filled(x) for x in y.operands)

    y = g.pick(where=is_fit)
    index = g.choose(i for i, x in enumerate(y.operands) if x.is_float)

    def gradient(seed, *operands):
        operands = [tf.identity(x) for x in operands]
        with tf.GradientTape() as tape:
            tape.watch(operands[index])
            result = y.function(*operands)
        return tf.convert_to_tensor(tape.gradient(result, operands[index], seed, "zero"))

    g.apply(gradient, g.fresh(y.shape, y.value.dtype, low=-1, high=1), *y.operands, rounds=True)
