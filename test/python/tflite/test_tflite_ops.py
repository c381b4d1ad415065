"""A row for each of TFLite's builtin ops, in each type that LiteRT runs it in."""

import re
from pathlib import Path

import numpy as np
import pytest
from flatbuffers import flexbuffers
from tflite_files import USUAL, Tensor, const
from tflite_rows import (
    BOOL,
    F32,
    I32,
    I64,
    NARROW,
    ROWS,
    Row,
    bias,
    boolean,
    data,
    every,
    f32,
    i32,
    i64,
    quantized,
    random,
    run_rows,
    state,
    steps,
    table,
    weights,
)

NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)
SAME, VALID = range(2)
SIGNED = ("int8", "int16")
BYTES = ("int8", "uint8")
ANY = ("float32", *NARROW)


def real(dtype, *shape, **options):
    return f32(*shape) if dtype == "float32" else quantized(dtype, *shape, **options)


def result(dtype, reach=4.0, zero=None):
    return F32 if dtype == "float32" else steps(dtype, reach, zero)


def fixed(dtype, scale, zero):
    """Returns a type of which an op dictates the scale. `zero` is that of int8."""
    if dtype == "int16":
        return Tensor(dtype, scale=2**-15)
    return Tensor(dtype, scale=scale, zero=zero + 128 * (dtype == "uint8"))


def positive(dtype, reach=4.0):
    x = every(dtype, reach, zero=-128)
    return x.but(values=np.maximum(x.values, x.zero).astype(dtype))


def nonzero(x):
    return x.but(values=np.where(x.values == x.zero, x.zero + 1, x.values).astype(x.dtype))


def all_pairs(dtype):
    if dtype == "int16":
        return [quantized(dtype, 64, 64), quantized(dtype, 64, reach=1.5)]
    x = every(dtype)
    return [x.but(shape=(256, 1), values=x.values[:, None]), every(dtype, 1.5)]


test_unary = table(
    [
        Row(op, [f32(3, 17)])
        for op in [
            "ABS",
            "CEIL",
            "COS",
            "ELU",
            "EXP",
            "FLOOR",
            "HARD_SWISH",
            "LOGISTIC",
            "NEG",
            "RELU",
            "RELU6",
            "RELU_0_TO_1",
            "RELU_N1_TO_1",
            "ROUND",
            "SIGN",
            "SIN",
            "SQUARE",
            "TANH",
        ]
    ],
    [Row(op, [f32(3, 17, low=0.1, high=9)]) for op in ("LOG", "SQRT", "RSQRT")],
    [Row(op, [i32(20)]) for op in ("ABS", "NEG", "SIGN")],
    Row("LOGICAL_NOT", [boolean(9)]),
    [Row(op, [data("complex64", 5)], F32) for op in ("REAL", "IMAG", "COMPLEX_ABS")],
    [Row("RELU", [every(dtype)], steps(dtype, 3)) for dtype in NARROW],
    [Row("RELU6", [every(dtype, 9)], steps(dtype, 7)) for dtype in NARROW],
    [Row(op, [every(t)], steps(t, 1.5)) for op in ("RELU_N1_TO_1", "RELU_0_TO_1") for t in BYTES],
    [Row(op, [every("int8", 9)]) for op in ("RELU", "RELU6")],
    [
        Row(
            "LEAKY_RELU",
            [f32(99) if t == "float32" else every(t)],
            result(t),
            "LeakyRelu",
            alpha=alpha,
        )
        for t in ANY
        for alpha in (0.2, -1.5)
    ],
    [Row("HARD_SWISH", [every(t, r)], steps(t, r)) for t in BYTES for r in (1, 4, 60)],
    [Row("LOGISTIC", [every(t, r)], fixed(t, 1 / 256, -128)) for t in NARROW for r in (2, 14)],
    [Row("TANH", [every(t, r)], fixed(t, 1 / 128, 0)) for t in NARROW for r in (2, 14)],
    [
        Row(op, [every("int16").but(scale=scale)], fixed("int16", 0, 0))
        for op in ("LOGISTIC", "TANH")
        for scale in (2**-12, 2**-11)
    ],
    [
        Row("GELU", [x], result(x.dtype), "Gelu", approximate=approximate)
        for x in (f32(99), *map(every, NARROW))
        for approximate in (False, True)
    ],
    Row("ELU", [every("int8")], steps("int8")),
    [Row("EXP", [every(t, 2)], steps(t, 8)) for t in SIGNED],
    [Row("LOG", [every(t)], steps(t)) for t in SIGNED],
    [Row("ABS", [every(t)], steps(t, 3)) for t in SIGNED],
    [Row("SQRT", [positive(t)], steps(t, 3)) for t in SIGNED],
    [Row("RSQRT", [positive(t, r)], steps(t, 5)) for t in SIGNED for r in (0.3, 40)],
)

HALVES = Tensor("float32", (600,), values=np.arange(-300, 300, dtype=np.float32) / 4)

test_types = table(
    [Row("QUANTIZE", [f32(999, low=-6, high=6)], steps(t)) for t in NARROW],
    Row("QUANTIZE", [HALVES], Tensor("int8", scale=0.5, zero=3)),
    Row("QUANTIZE", [f32(9, 3)], Tensor("int8", (9, 3), [0.1, 0.02, 0.03], [1, 2, 3], axis=1)),
    [
        Row("QUANTIZE", [every(source)], steps(target, 3))
        for source, target in [(a, b) for a in NARROW for b in NARROW]
        if (source, target) != ("int16", "uint8")
    ],
    Row("QUANTIZE", [every("int16")], Tensor("int32", scale=1e-5)),
    [Row("DEQUANTIZE", [every(t)], F32, atol=0) for t in NARROW],
    Row("DEQUANTIZE", [weights(4, 3, 5, axis=1)], F32, atol=0),
    Row("DEQUANTIZE", [weights(5, 3, dtype="int4")], F32, atol=0),
    Row("DEQUANTIZE", [data("float16", 9)], F32, atol=0),
    Row("FAKE_QUANT", [f32(99)], F32, "FakeQuant", min=-1.1, max=1.7, numBits=8),
    [Row("CAST", [x], out) for x in (f32(9), i64(9), boolean(9)) for out in (F32, I32, BOOL)],
    Row("CAST", [quantized("uint8", 9)], F32),
    Row("BITCAST", [f32(3, 2)], I32),
    Row("BITCAST", [i32(3, 2)], Tensor("uint8")),
)

ARITHMETIC = {"ADD": "Add", "SUB": "Sub", "MUL": "Mul"}
COMPARISONS = ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]

test_binary = table(
    [
        Row(op, [x(3, 1, 5), nonzero(x(4, 5))], None, name, fusedActivationFunction=activation)
        for op, name in {**ARITHMETIC, "DIV": "Div"}.items()
        for x, activation in ((f32, NONE), (f32, RELU6), (i32, RELU), (i32, NONE))
    ],
    [Row(op, [i64(7), i64(7)], None, name) for op, name in ARITHMETIC.items()],
    [
        Row(op, all_pairs(t), steps(t, 5), name, fusedActivationFunction=activation)
        for op, name in ARITHMETIC.items()
        for t in NARROW
        for activation in (NONE, RELU)
    ],
    # These are too small for the search for a cheaper sum.
    [
        Row(op, [quantized(t, 40, 50), quantized(t, 50, reach=9)], steps(t), ARITHMETIC[op])
        for op in ("ADD", "SUB")
        for t in BYTES
    ],
    [
        Row(op, [x.but(scale=2**-12), y.but(scale=2**-14)], x.but(scale=2**-12), ARITHMETIC[op])
        for op in ("ADD", "SUB")
        for x, y in [(quantized("int16", 999), quantized("int16", 999))]
    ],
    # With a coarser result, LiteRT shifts by more than 31 bits for the smallest quotients.
    [
        Row("DIV", [x, nonzero(y)], steps(x.dtype, 9 if x.dtype == "int16" else 0.9), "Div")
        for x, y in map(all_pairs, NARROW)
    ],
    Row("SQUARED_DIFFERENCE", [f32(3, 4), f32(4)]),
    Row("SQUARED_DIFFERENCE", [i32(3, 4), i32(4)]),
    Row("SQUARED_DIFFERENCE", all_pairs("int8"), steps("int8", 12, zero=-128)),
    Row("PRELU", [f32(2, 3, 3, 4), const(f32(1, 1, 4))]),
    [Row("PRELU", [quantized(t, 99, 256), every(t, 1)], steps(t)) for t in BYTES],
    [Row(op, [x(5, 9), x(9)], BOOL) for op in COMPARISONS for x in (f32, i32)],
    [Row(op, all_pairs(t), BOOL) for op in COMPARISONS for t in BYTES],
    [Row(op, [x, x]) for op in ("MAXIMUM", "MINIMUM") for x in (real(t, 9) for t in ANY)],
    [Row(op, [f32(4, 9), f32(9)]) for op in ("MAXIMUM", "MINIMUM")],
    [Row(f"STABLEHLO_{op}", [f32(9), f32(9)]) for op in ("ADD", "MULTIPLY", "MAXIMUM", "MINIMUM")],
    [Row(op, [x(4, 9), nonzero(x(9))]) for op in ("FLOOR_DIV", "FLOOR_MOD") for x in (f32, i32)],
    Row("POW", [f32(4, 9, low=0.1), f32(9)]),
    Row("POW", [i32(9, low=-5, high=5), i32(9, low=0, high=6)]),
    Row("ATAN2", [f32(9), f32(9)]),
    Row("ADD_N", [f32(9), f32(9), f32(9)]),
    [Row(op, [boolean(4, 9), boolean(9)]) for op in ("LOGICAL_AND", "LOGICAL_OR")],
    Row("BITWISE_XOR", [i32(9), i32(9)]),
    Row("RIGHT_SHIFT", [i32(9), i32(9, low=0, high=7)]),
)


def reduction(op, x, axes, out=None, keep=False):
    return Row(op, [x, axes], out, "Reducer", keepDims=keep)


test_reductions = table(
    [
        reduction(op, x(3, 4, 5), axes, keep=keep)
        for op in ["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"]
        for x, axes, keep in ((f32, [0, -1], False), (i32, 1, True))
    ],
    reduction("REDUCE_PROD", f32(3, 4), [1]),
    [reduction(op, boolean(9, 2), [1]) for op in ("REDUCE_ANY", "REDUCE_ALL")],
    [reduction(op, quantized(t, 3, 9), [1]) for op in ("REDUCE_MAX", "REDUCE_MIN") for t in NARROW],
    [
        reduction(op, quantized(t, 9, 7, 5, 33), axes, steps(t, reach), keep)
        for op, reach in (("MEAN", 1), ("SUM", 40))
        for t in NARROW
        for axes, keep in (([1, 2], True), ([2, 1], False), ([0, -1, 3], False))
    ],
    [reduction("MEAN", quantized(t, 9, 7, 7, 33), [1, 2]) for t in NARROW],
    [
        Row(op, [real(t, 5, 9), [1]], out, name, outputType=number)
        for op, name in (("ARG_MAX", "ArgMax"), ("ARG_MIN", "ArgMin"))
        for t, out, number in (("float32", I64, 4), ("int8", I32, 2))
    ],
    Row("CUMSUM", [f32(3, 9), 1], None, "Cumsum", exclusive=True, reverse=True),
    [Row("TOPK_V2", [x, 3], [x, I32]) for x in (f32(4, 9), quantized("int8", 4, 90))],
    Row("SEGMENT_SUM", [f32(4, 3), [0, 0, 1, 1]]),
    [
        Row(f"UNSORTED_SEGMENT_{name}", [f32(4, 3), [2, 0, -1, 2], 4])
        for name in ("MAX", "MIN", "PROD", "SUM")
    ],
    Row("SOFTMAX", [f32(4, 9)], None, "Softmax", beta=0.7),
    [
        Row("SOFTMAX", [quantized(t, 99, n, reach=r)], fixed(t, 1 / 256, -128), "Softmax", beta=b)
        for t in NARROW
        for n, r, b in ((10, 4, 1), (3, 40, 0.7), (200, 9, 1))
    ],
    Row("SOFTMAX", [quantized("int8", 99, 9)], Tensor("int16", scale=2**-16, zero=-32768),
        "Softmax", beta=1),
    Row("LOG_SOFTMAX", [f32(4, 9)]),
    [
        Row("LOG_SOFTMAX", [quantized(t, 99, n, reach=r)], fixed(t, 1 / 16, 127))
        for t in BYTES
        for n, r in ((10, 4), (40, 30))
    ],
    Row("L2_NORMALIZATION", [f32(4, 9)], None, "L2Norm"),
    [Row("L2_NORMALIZATION", [quantized(t, 99, 9)], fixed(t, 1 / 128, 0), "L2Norm") for t in BYTES],
    # The reference kernel leaves out the last channel of each window.
    Row("LOCAL_RESPONSE_NORMALIZATION", [f32(1, 2, 3, 9)], None, "LocalResponseNormalization",
        radius=2, bias=1.5, alpha=0.3, beta=0.7, kernels=USUAL),
)  # fmt: skip


def pool(op, x, window, strides, padding, activation=NONE):
    return Row(op, [x], None, "Pool2D", filterHeight=window[0], filterWidth=window[1],
               strideH=strides[0], strideW=strides[1], padding=padding,
               fusedActivationFunction=activation)  # fmt: skip


PLACEMENTS = [{}, {"alignCorners": True}, {"halfPixelCenters": True}]

test_images = table(
    [
        pool(op, real(t, 2, 11, 12, 19), *form)
        for op in ("AVERAGE_POOL_2D", "MAX_POOL_2D")
        for t in ANY
        for form in (((3, 2), (2, 1), SAME), ((11, 12), (1, 1), VALID), ((2, 2), (2, 3), VALID, 2))
    ],
    pool("L2_POOL_2D", f32(2, 5, 6, 3), (3, 2), (2, 1), SAME, RELU6),
    [
        Row(op, [real(t, 2, 5, 7, 3), [9, 4]], None, name, **placement)
        for op, name in (
            ("RESIZE_BILINEAR", "ResizeBilinear"),
            ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor"),
        )
        for t in ANY
        for placement in PLACEMENTS
    ],
    Row("RFFT2D", [f32(2, 4, 9), [4, 8]], Tensor("complex64")),
)


def layer(scheme, shape, filter_shape, axis, per_channel=True, depth=20):
    """Returns an input, weights, a bias and a result, for a product of about `depth` terms."""
    count = filter_shape[axis]
    x = f32(*shape) if scheme in ("float32", "hybrid") else quantized(scheme, *shape)
    if scheme == "float32":
        filters = const(f32(*filter_shape))
    elif scheme == "uint8":
        filters = const(quantized("uint8", *filter_shape, reach=1))
    else:
        filters = weights(*filter_shape, axis=axis if per_channel else None)
    return x, filters, bias(x, filters, count), result(x.dtype, 3 * depth**0.5)


def convolution(scheme, shape, filter_shape, op="CONV_2D", per_channel=True, **options):
    is_depthwise = op == "DEPTHWISE_CONV_2D"
    depth = np.prod(filter_shape[1:3]) * (1 if is_depthwise else filter_shape[3])
    *inputs, out = layer(scheme, shape, filter_shape, 3 * is_depthwise, per_channel, depth)
    options = {"strideH": 1, "strideW": 1, **options}
    name = "DepthwiseConv2D" if is_depthwise else "Conv2D"
    return Row(op, inputs, out, name, atol=1e-4, **options)


def transposed(scheme, size, padding, has_bias=True, **options):
    x, filters, offsets, out = layer(scheme, (1, 5, 4, 6), (7, 3, 4, 6), 0)
    inputs = [[1, *size, 7], filters, x, *[offsets] * has_bias]
    return Row("TRANSPOSE_CONV", inputs, out, "TransposeConv", atol=1e-4, padding=padding,
               strideH=2, strideW=3, **options)  # fmt: skip


def with_bias(row, values):
    row.inputs[2] = row.inputs[2].but(values=np.asarray(values, row.inputs[2].dtype))
    return row


SCHEMES = (*ANY, "hybrid")
SLIDES = [
    {"fusedActivationFunction": RELU6},
    {"padding": VALID, "strideH": 2, "strideW": 3},
    {"dilationHFactor": 2, "dilationWFactor": 3, "fusedActivationFunction": RELU},
]
STRIDES_3D = {"strideD": 2, "strideH": 1, "strideW": 2}

test_convolutions = table(
    [convolution(s, (2, 9, 11, 5), (19, 3, 2, 5), **slide) for s in SCHEMES for slide in SLIDES],
    [convolution(s, (1, 9, 9, 8), (6, 3, 3, 4)) for s in ("float32", "int8")],
    [convolution(s, (1, 9, 9, 4), (6, 3, 3, 4), per_channel=False) for s in ("int8", "hybrid")],
    convolution("int8", (1, 14, 14, 64), (96, 1, 1, 64)),
    # These sums leave no spare bits.
    with_bias(convolution("int8", (1, 9, 9, 4), (3, 1, 1, 4)), [2**30, -(2**30), 7]),
    [
        convolution(s, (2, 9, 11, 20), (1, 3, 3, 20), "DEPTHWISE_CONV_2D", **slide)
        for s in SCHEMES
        for slide in SLIDES
    ],
    [convolution(s, (1, 9, 7, 3), (1, 5, 2, 6), "DEPTHWISE_CONV_2D") for s in SCHEMES],
    [transposed(s, (10, 12), SAME, fusedActivationFunction=RELU) for s in SCHEMES],
    [transposed(s, (11, 13), VALID, has_bias=False) for s in ("float32", "int8")],
    Row("CONV_3D", [f32(1, 5, 4, 6, 3), const(f32(2, 3, 2, 3, 4)), const(f32(4))], None, "Conv3D",
        dilationHFactor=2, **STRIDES_3D),
    Row("CONV_3D_TRANSPOSE", [[1, 6, 4, 5, 3], const(f32(2, 3, 2, 3, 4)), f32(1, 3, 4, 3, 4)], F32,
        "Conv3D", **STRIDES_3D),
)  # fmt: skip


def dense(scheme, shape=(70, 40), units=130, per_channel=False, change=None, **options):
    *inputs, out = layer(scheme, shape, (units, 40), 0, per_channel, depth=40)
    inputs = change(*inputs) if change else inputs
    return Row("FULLY_CONNECTED", inputs, out, "FullyConnected", atol=1e-4, **options)


def with_int4(x, filters, offsets):
    return x, filters.but(dtype="int4", values=filters.values // 16), offsets


def batched(x, y, out, **options):
    return Row("BATCH_MATMUL", [x, y], out, "BatchMatMul", atol=1e-4, **options)


test_products = table(
    [dense(s, fusedActivationFunction=a) for s in SCHEMES for a in (NONE, RELU)],
    [dense(s, per_channel=True, asymmetricQuantizeInputs=True) for s in (*SIGNED, "hybrid")],
    dense("hybrid", asymmetricQuantizeInputs=True),
    [dense(s, (2, 3, 40), keepNumDims=keep) for s in ("float32", "int8") for keep in (False, True)],
    dense("float32", (2, 4, 20)),
    [dense(s, change=lambda x, w, _: (x, w, None)) for s in SCHEMES],
    [dense(s, change=with_int4) for s in ("int8", "hybrid")],
    dense("int16", change=lambda x, w, _: (x, w, bias(x, w, 130, "int32"))),
    dense("int8", change=lambda x, w, b: (x, w.but(role="fed"), b.but(role="fed"))),
    # The factor is a power of two, so sums fall on ties.
    Row("FULLY_CONNECTED", [quantized("int8", 99, 2).but(scale=0.5), weights(9, 2).but(scale=0.25),
        None], Tensor("int8", scale=16.0, zero=5), "FullyConnected"),
    [
        batched(real(t, 2, 3, 17, 20), real(t, *shape), result(t, 50), adjY=adjoint)
        for t in ("float32", *SIGNED)
        for shape, adjoint in (((2, 3, 20, 19), False), ((3, 19, 20), True))
    ],
    batched(quantized("int8", 2, 20, 7), weights(20, 9), steps("int8", 20), adjX=True),
    batched(quantized("int8", 2, 7, 20), quantized("int8", 2, 20, 3), I32),
    [
        batched(f32(2, 7, 20), weights(20, 9), F32, asymmetricQuantizeInputs=asymmetric)
        for asymmetric in (False, True)
    ],
)  # fmt: skip


def lstm_weights(scheme, inputs, cells, width, coupled=False, peephole=False):
    """Returns the 17 operands after an LSTM's input. With `width`, it has a projection."""

    def matrix(*shape):
        return const(f32(*shape, low=-0.6, high=0.6)) if scheme == "float32" else weights(*shape)

    def offsets(count):
        return const(i32(count, low=-3000, high=3000) if scheme == "int8" else f32(count))

    def gates(make):
        return [None if coupled else make(), make(), make(), make()]

    def peek():
        if not peephole:
            return None
        return weights(cells, dtype="int16") if scheme == "int8" else matrix(cells)

    return [
        *gates(lambda: matrix(cells, inputs)),
        *gates(lambda: matrix(cells, width or cells)),
        *[None if coupled else peek(), peek(), peek()],
        *gates(lambda: offsets(cells)),
        *([matrix(width, cells), offsets(width)] if width else [None, None]),
    ]


def lstm(scheme, shape, width=None, norm=False, coupled=False, peephole=False, **options):
    is_integer, cells = scheme == "int8", 12
    x = quantized("int8", *shape, reach=1) if is_integer else f32(*shape)
    out = steps("int8", 2 if width else 1) if is_integer else F32
    cell = Tensor("int16", scale=2**-11) if is_integer else F32
    batch = shape[1] if options.get("timeMajor") else shape[0]
    inputs = [x, *lstm_weights(scheme, shape[-1], cells, width, coupled, peephole)]
    inputs += [state(out, batch, width or cells), state(cell, batch, cells)]
    for is_missing in (coupled, False, False, False):
        gain = weights(cells, dtype="int16") if is_integer else const(f32(cells))
        inputs.append(gain if norm and not is_missing else None)
    hidden = steps("int8", 1) if width else out
    gates = [Tensor("int16", (0,), scale=2.3e-4, role="result")] * 4
    intermediates = [*gates, hidden.but(shape=(0,), role="result")] if is_integer else ()
    op, name = ("LSTM", "LSTM")
    if len(shape) == 3:
        op, name = "UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM"
    return Row(op, inputs, out, name, intermediates=intermediates, atol=1e-4,
               fusedActivationFunction=TANH, **options)  # fmt: skip


def rnn_weights(scheme, batch):
    def matrix(*shape):
        return const(f32(*shape, low=-0.5, high=0.5)) if scheme == "float32" else weights(*shape)

    return [matrix(6, 5), matrix(6, 6), const(f32(6)), state(F32, batch, 6)]


def svdf(scheme, **options):
    if scheme == "int8":
        x, out, memory = quantized("int8", 3, 9), steps("int8", 40), steps("int16", 20)
        times, offsets = weights(8, 5, dtype="int16", reach=0.7), const(i32(4))
        times = times.but(values=times.values // 8, scale=times.scale * 8)
    else:
        x, out, memory, offsets = f32(3, 9), F32, F32, const(f32(4))
        times = const(f32(8, 5)) if scheme == "float32" else weights(8, 5)
    features = const(f32(8, 9)) if scheme == "float32" else weights(8, 9)
    inputs = [x, features, times, offsets, state(memory, 3, 40)]
    return Row("SVDF", inputs, out, "SVDF", rank=2, fusedActivationFunction=RELU, atol=1e-4,
               **options)  # fmt: skip


RECURRENT = ("float32", "hybrid")

test_recurrent = table(
    [lstm(s, (2, 5, 7)) for s in (*RECURRENT, "int8")],
    # LiteRT's integer peepholes take the size of the projection for the number of cells.
    [
        lstm(s, (5, 2, 7), 12 if s == "int8" else 9, norm=True, peephole=True, timeMajor=True,
             cellClip=0.9, projClip=1.1)
        for s in (*RECURRENT, "int8")
    ],
    lstm("int8", (40, 50, 7)),
    lstm("int8", (20, 30, 7), 9, projClip=1.1),
    lstm("int8", (20, 30, 7), norm=True),
    lstm("int8", (20, 30, 7), peephole=True, cellClip=0.9),
    [lstm(s, (3, 7), coupled=True, asymmetricQuantizeInputs=True) for s in (*RECURRENT, "int8")],
    [
        Row("RNN", [f32(2, 5), *rnn_weights(s, 2)], None, "RNN", fusedActivationFunction=RELU)
        for s in RECURRENT
    ],
    [
        Row("UNIDIRECTIONAL_SEQUENCE_RNN", [f32(3, 3, 5), *rnn_weights(s, 3)], None, "SequenceRNN",
            fusedActivationFunction=TANH, timeMajor=is_time_major)
        for s, is_time_major in zip(RECURRENT, (False, True), strict=True)
    ],
    Row("BIDIRECTIONAL_SEQUENCE_RNN",
        [f32(2, 4, 5), *rnn_weights("float32", 2), *rnn_weights("float32", 2), None, None, None],
        [F32, F32], "BidirectionalSequenceRNN", fusedActivationFunction=TANH),
    Row("BIDIRECTIONAL_SEQUENCE_LSTM",
        [f32(4, 2, 5), *lstm_weights("float32", 5, 6, None), *lstm_weights("float32", 5, 6, None),
         *[state(F32, 2, 6)] * 4, *[None] * 9],
        F32, "BidirectionalSequenceLSTM", fusedActivationFunction=TANH, mergeOutputs=True),
    [svdf(s) for s in (*RECURRENT, "int8")],
)  # fmt: skip


def moves(dtype):
    def x(*shape):
        return data(dtype, *shape, scale=None if dtype == "float32" else 0.1, zero=-7)

    like = x()
    return [
        Row("RESHAPE", [x(2, 6), [3, -1]]),
        Row("RESHAPE", [x(2, 6)], None, "Reshape", newShape=[-1, 4]),
        Row("SQUEEZE", [x(2, 1, 3, 1)], None, "Squeeze", squeezeDims=[-1]),
        Row("EXPAND_DIMS", [x(2, 3), -1]),
        Row("TRANSPOSE", [x(2, 3, 4), [2, 0, -2]]),
        Row("SLICE", [x(4, 5), [1, 2], [-1, 2]]),
        Row("STRIDED_SLICE", [x(4, 5, 6), [1, 4, 0], [3, 0, 0], [1, -2, 2]], None, "StridedSlice",
            endMask=4, shrinkAxisMask=1),
        Row("STRIDED_SLICE", [x(9), [2], [3], [1]], None, "StridedSlice", offset=True),
        Row("CONCATENATION", [x(2, 3), x(2, 1)], None, "Concatenation", axis=-1),
        Row("PACK", [x(2, 3), x(2, 3)], None, "Pack", valuesCount=2, axis=1),
        Row("UNPACK", [x(3, 2)], [like] * 2, "Unpack", num=2, axis=1),
        Row("SPLIT", [1, x(3, 4)], [like] * 2, "Split", numSplits=2),
        Row("SPLIT_V", [x(3, 5), [2, -1], [1]], [like] * 2, "SplitV", numSplits=2),
        Row("TILE", [x(2, 3), [2, 2]]),
        Row("PAD", [x(2, 3), [[1, 0], [2, 1]]]),
        Row("PADV2", [x(2, 3), [[1, 0], [2, 1]], const(x(1))]),
        Row("MIRROR_PAD", [x(3, 4), [[1, 0], [2, 1]]], None, "MirrorPad", mode=1),
        Row("REVERSE_V2", [x(3, 4), [1]]),
        Row("GATHER", [x(3, 5, 2), i32(3, 4, low=0, high=4)], None, "Gather", axis=1, batchDims=1),
        Row("GATHER_ND", [x(3, 5, 2), i64(4, 2, low=0, high=2)]),
        Row("SPACE_TO_DEPTH", [x(1, 4, 6, 2)], None, "SpaceToDepth", blockSize=2),
        Row("DEPTH_TO_SPACE", [x(1, 2, 3, 8)], None, "DepthToSpace", blockSize=2),
        Row("SPACE_TO_BATCH_ND", [x(1, 3, 5, 2), [2, 3], [[1, 0], [0, 1]]]),
        Row("BATCH_TO_SPACE_ND", [x(6, 2, 2, 2), [2, 3], [[1, 0], [0, 1]]]),
        Row("BROADCAST_TO", [x(3, 1), [2, 3, 4]], version=3),
        Row("FILL", [[2, 3], x()], like),
        Row("SELECT", [boolean(3), x(3, 4), x(3, 4)], like),
        Row("SELECT_V2", [boolean(4), x(3, 1), x(3, 4)], like),
        Row("DYNAMIC_UPDATE_SLICE", [x(4, 5), x(2, 2), i32(2, low=-1, high=5)], static=True),
        Row("MATRIX_DIAG", [x(2, 3)]),
        Row("MATRIX_SET_DIAG", [x(2, 3, 3), x(2, 3)]),
        Row("SCATTER_ND", [[[2], [0]], x(2, 3), [4, 3]], like),
        Row("SPARSE_TO_DENSE", [[[0, 1], [2, 0]], [3, 2], x(2), x()], like, "SparseToDense"),
        Row("SHAPE", [x(2, 3)], I32, "Shape", outType=2),
        Row("RANK", [x(2, 3)], I32),
    ]  # fmt: skip


def detection(encodings, predictions, **options):
    anchors = np.hstack([random.uniform(0.2, 0.8, (60, 2)), random.uniform(0.1, 0.5, (60, 2))])
    options = {
        "num_classes": 3, "max_detections": 8, "max_classes_per_detection": 1,
        "nms_score_threshold": 0.3, "nms_iou_threshold": 0.4,
        "y_scale": 10, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0, **options,
    }  # fmt: skip
    anchors = const(np.float32(anchors))
    if encodings.scale:
        anchors = anchors.but(dtype="uint8", scale=1 / 255, values=np.uint8(anchors.values * 255))
    return Row("TFLite_Detection_PostProcess", [encodings, predictions, anchors], [F32] * 4,
               custom=bytes(flexbuffers.Dumps(options)))  # fmt: skip


def suppression(version, *thresholds):
    inputs = [f32(20, 4, low=0, high=1), f32(20, low=0, high=1), 6, *thresholds]
    return Row(f"NON_MAX_SUPPRESSION_V{version}", inputs, [I32, *[F32] * (version - 4), I32])


def spread(values):
    """LiteRT draws other numbers, so only these are compared."""
    return [
        np.round(np.array([values.mean(), values.std()]) * 5 + 0.2).astype(int),
        np.int32(values.shape),
    ]


test_moves = table(
    moves("float32"),
    moves("int8"),
    Row("CONCATENATION", [every("uint8"), every("uint8", 9)], steps("uint8", 6), "Concatenation"),
    Row("CONCATENATION", [i32(2), i32(3)], None, "Concatenation"),
    [
        Row("EMBEDDING_LOOKUP", [i32(7, low=0, high=4), rows], F32)
        for rows in (const(f32(5, 3)), weights(5, 3), weights(5, 4, axis=0, dtype="int4"))
    ],
    [Row("EMBEDDING_LOOKUP", [i32(7, low=0, high=4), rows], rows) for rows in [weights(5, 3)]],
    Row("REVERSE_SEQUENCE", [f32(2, 5), [3, 5]], None, "ReverseSequence", seqDim=1),
    Row("ONE_HOT", [i32(5, low=-1, high=3), 4, 2.0, -1.0], F32, "OneHot", axis=0),
    Row("RANGE", [2, 17, 3]),
    Row("ZEROS_LIKE", [f32(2, 3)]),
    Row("WHERE", [boolean(4, 3)], I64),
    Row("UNIQUE", [i32(19, low=0, high=6)], [I32, I32], "Unique"),
    Row("BROADCAST_ARGS", [[2, 1, 3], [4, 1]]),
    Row("BUCKETIZE", [f32(19)], I32, "Bucketize", boundaries=[-1.0, 0.2, 1.0]),
    suppression(4, 0.3, 0.2),
    suppression(5, 0.9, 0.2, 0.5),
    detection(f32(1, 60, 4), f32(1, 60, 4, low=0, high=1)),
    detection(f32(1, 60, 6), f32(1, 60, 3, low=0, high=1), max_classes_per_detection=2),
    detection(f32(1, 60, 4), f32(1, 60, 4, low=0, high=0.31), use_regular_nms=True,
              detections_per_class=2),
    detection(quantized("uint8", 1, 60, 4), quantized("uint8", 1, 60, 4), use_regular_nms=1),
    [
        Row(op, [[200, 100]], F32, "Random", seed=1, seed2=2, post=spread)
        for op in ("RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL")
    ],
    Row("MULTINOMIAL", [[[0.0, 1.0]], 20000], I64, "Random", seed=1, seed2=2, post=spread),
)  # fmt: skip


def test_every_op_has_a_row():
    root = Path(__file__).parents[3]
    source = root / "lib/Import/TFLite/BuiltinTable.cpp"
    supported = set(re.findall(r'\{"(\w+)"', source.read_text()))
    # These need more than one op, and test_tflite_models.py has them.
    elsewhere = {"DENSIFY", "HASHTABLE_FIND", "HASHTABLE_SIZE"}
    assert supported - elsewhere == {row.op for row in ROWS}
    assert supported <= set(re.findall(r"`(\w+)`", (root / "docs/tflite.md").read_text()))


def test_integer_only_needs_no_samples_and_changes_no_bit():
    # The factor is just under 1/6, but a product of doubles is rounded up to the tie.
    sixths = [every("int16").but(scale=0.5), const(np.int8([[1]])).but(scale=0.25), None]
    rows = [
        Row("FULLY_CONNECTED", sixths, Tensor("int16", scale=0.75), "FullyConnected"),
        *(dense(scheme, per_channel=True) for scheme in SIGNED),
        Row("QUANTIZE", [every("int16")], steps("int8")),
    ]
    for row, runs in zip(rows, run_rows(rows, integer_only=True), strict=True):
        row.check(runs)


@pytest.mark.parametrize("cpu", ["x86-64-v2", "x86-64-v4"])
def test_tables_on_other_processors(cpu):
    """These read a table in other ways."""
    if cpu == "x86-64-v4" and "avx512bw" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this machine has no AVX-512")
    rows = [
        Row("TANH", [every("int8")], fixed("int8", 1 / 128, 0)),
        Row("SOFTMAX", [quantized("int8", 9, 70)], fixed("int8", 1 / 256, -128), "Softmax", beta=1),
        convolution("int8", (1, 9, 9, 8), (20, 3, 3, 8)),
    ]
    for row, runs in zip(rows, run_rows(rows, cpu=cpu), strict=True):
        row.check(runs)
