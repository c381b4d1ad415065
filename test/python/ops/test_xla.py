"""XLA's ops as nodes of a graph."""

import numpy as np
import tensorflow as tf
from harness import Graph, Row, T, bf16, c64, const, f32, f64, i8, i32, i64, table, u8, u32, u64
from tensorflow.compiler.tf2xla.ops import gen_xla_ops as ops
from tensorflow.compiler.tf2xla.python import xla
from tensorflow.compiler.xla import xla_data_pb2 as messages


def function(body, *types):
    specs = [tf.TensorSpec([], dtype) for dtype in types or [tf.float32] * 2]
    return tf.function(body, autograph=False).get_concrete_function(*specs)


def compiled(ops, build, *operands, **options):
    """TensorFlow runs most of these ops only under XLA."""

    def reference(*tensors):
        return tf.function(lambda: build(*tensors), jit_compile=True, autograph=False)()

    return Graph(ops, build, *operands, **{"reference": reference} | options)


DOT = messages.DotDimensionNumbers(
    lhs_batch_dimensions=[1],
    rhs_batch_dimensions=[0],
    lhs_contracting_dimensions=[0],
    rhs_contracting_dimensions=[2],
)
CHANNELS_FIRST = messages.ConvolutionDimensionNumbers(
    input_feature_dimension=1,
    input_spatial_dimensions=[2],
    kernel_input_feature_dimension=1,
    kernel_spatial_dimensions=[2],
    output_batch_dimension=2,
    output_spatial_dimensions=[1],
)
ROWS = messages.GatherDimensionNumbers(
    offset_dims=[1], collapsed_slice_dims=[0], start_index_map=[0, 1], index_vector_dim=1
)
INTO_ROWS = messages.ScatterDimensionNumbers(
    update_window_dims=[1],
    inserted_window_dims=[0],
    scatter_dims_to_operand_dims=[0],
    index_vector_dim=1,
)


def numbers(message):
    return {"dimension_numbers": message.SerializeToString(), "precision_config": ""}


def convolving(op, groups, **options):
    return lambda x, w: op(
        x, w, [2], [[1, 2]], [2], [1], groups, **numbers(CHANNELS_FIRST), **options
    )


def scattering(body):
    return lambda x, i, y: xla.scatter(x, i, y, function(body), INTO_ROWS, False)


def pick_larger(a, i, b, j):
    return tf.maximum(a, b), tf.where(a > b, i, j)


def reduce_pairs(x, i):
    body = function(pick_larger, *[tf.float32, tf.int32] * 2)
    return ops.xla_variadic_reduce_v2([x, i], [-np.inf, 0], [1], body)


def add_and_multiply(x, y):
    body = function(lambda a, b, c, d: (a + c, b * d), *[tf.float32] * 4)
    return ops.xla_variadic_reduce([x, y], [0.0, 1.0], [0], body)


def sorting(body):
    comparator = function(body, tf.int32, tf.int32, tf.float32, tf.float32)
    return lambda i, x: xla.variadic_sort([i, x], 0, comparator, True)


def select_and_add(x, source):
    keeps, add = function(lambda a, b: a >= b), function(lambda a, b: a + b)
    return xla.select_and_scatter(x, [2, 3], [2, 2], [[0, 1], [1, 1]], source, 0.0, keeps, add)


def branch(flag, x):
    sine, cosine = (function(body, tf.float32) for body in (tf.sin, tf.cos))
    return ops.xla_if(flag > 0, [x], sine, cosine, [tf.float32])


def sine_or_cosine(flag, x):
    return tf.sin(x) if flag > 0 else tf.cos(x)


def double_until_large(x):
    test, body = (function(f, tf.float32) for f in (lambda a: a < 100, lambda a: 2 * a))
    return ops.xla_while([x], test, body)


def sum_first(x, size):
    first = ops.xla_set_dynamic_dimension_size(x, 1, ops.xla_set_bound(size, 5))
    return tf.reduce_mean(first, 1), ops.xla_remove_dynamic_dimension_size(first + 1, 1)


def rebuild_hermitian(lower):
    def build(x):
        values, vectors = xla.self_adjoint_eig(x, lower, 50, 1e-7)
        return values, tf.matmul(vectors * values[:, None], vectors, transpose_b=True)

    return build


def rebuild_singular(x):
    s, u, v = xla.svd(x, 50, 1e-7)
    return s, tf.matmul(u[:, :3] * s, v, transpose_b=True), tf.matmul(u, u, transpose_b=True)


def generating(algorithm, dtype):
    return lambda state: ops.xla_rng_bit_generator(algorithm, state, [3, 5], dtype)


def adding(a, b):
    return a + b


KEYS = f32.of([[2, -0.0, np.nan, 0, -np.inf, 1]])
LOOSE = {"rtol": 1e-4, "atol": 1e-4}

test_rows = table(
    compiled("XlaSharding", ops.xla_sharding, f32(2)),
    compiled("XlaOptimizationBarrier", xla.optimization_barrier, f32(2), i32(3)),
    compiled(
        "XlaSetDynamicDimensionSize XlaRemoveDynamicDimensionSize XlaSetBound",
        sum_first,
        f32(2, 5),
        i32.of(3),
        # XLA does not define what is in the padding.
        post=lambda mean, whole: (mean, whole[:, :3], whole.shape[1]),
    ),
    Row("XlaSetDynamicDimensionSize", f32(2), 0, 3, refused="from 0 to 2"),
    compiled(
        "XlaBroadcastHelper", lambda x, y: ops.xla_broadcast_helper(x, y, [1]), f32(3), f32(2, 3, 4)
    ),
    compiled(
        "XlaBroadcastHelper",
        lambda x, y: ops.xla_broadcast_helper(x, y, np.int32([])),
        f32(2),
        f32(),
    ),
    Row("XlaBroadcastHelper", f32(2), f32(2, 2), const([2]), refused="distinct axes"),
    compiled(
        "XlaReducePrecision",
        lambda x: xla.reduce_precision(x, 4, 3),
        T(9),
        over=[f32, bf16],
        rtol=0,
        atol=0,
    ),
    [
        compiled(
            "XlaDequantize",
            lambda x, flip=flip: ops.xla_dequantize(x, -1, 3, "MIN_COMBINED", flip),
            u32(2, 3, high=2**32 - 1),
        )
        for flip in [False, True]
    ],
    [
        compiled("XlaRngBitGenerator", generating(algorithm, dtype), u64.of(state))
        for algorithm, state in [(1, [7, 2**64 - 2, 9]), (2, [7, 8]), (3, [7, 8, 9])]
        for dtype in [tf.uint32, tf.uint64]
    ],
    Row("XlaRngBitGenerator", 4, u64(3), [2], dtype=u32, refused="no algorithm 4"),
    compiled("XlaPad", xla.pad, T(2, 3), T(), [1, -1], [0, 2], [2, 1], over=[f32, u8]),
    Row("XlaPad", f32(2), f32(), [0], [0], [-1], refused="interior"),
    Row("XlaPad", f32(2), f32(), [-3], [0], [0], refused="negative"),
    compiled(
        "XlaGather",
        lambda x, i: xla.gather(x, i, ROWS, tf.constant([1, 2], i.dtype)),
        f32(4, 5),
        T(6, 2),
        over=[i32, i64],
    ),
    Row("XlaGather", f32(4), i32(1), [1], dimension_numbers=b"\x0a\x05", refused="malformed"),
    Row("XlaGather", f32(4, 5), i32(3, 1), [1, 2], **numbers(ROWS), refused="index vector has 1"),
    [
        compiled("XlaScatter", scattering(body), f32(4, 3), i32.of([[1], [7], [1]]), f32(3, 3))
        for body in [adding, lambda a, b: a * a - b]
    ],
    compiled("XlaSort", xla.sort, T(2, 9), over=[f32, i8]),
    compiled("XlaKeyValueSort", xla.key_value_sort, KEYS, i32(1, 6)),
    [
        compiled("XlaVariadicSort", sorting(body), i32(13, 2), f32(13, 2))
        for body in [lambda a, b, x, y: a > b, lambda a, b, x, y: x - y < 0]
    ],
    compiled(
        "XlaDot",
        lambda x, y: ops.xla_dot(x, y, **numbers(DOT)),
        T(4, 2, 3),
        T(2, 5, 4),
        over=[f32, c64],
    ),
    compiled(
        "XlaDotV2",
        lambda x, y: xla.dot_general(x, y, DOT, None, tf.int32),
        i8(4, 2, 3),
        i8(2, 5, 4),
    ),
    Row("XlaDot", f32(4), f32(4), **numbers(DOT), refused="distinct axes"),
    compiled("XlaConv", convolving(ops.xla_conv, 2), f32(2, 4, 5), f32(6, 2, 3)),
    compiled(
        "XlaConvV2",
        convolving(ops.xla_conv_v2, 1, preferred_element_type=tf.float64, batch_group_count=2),
        f64(2, 4, 5),
        f64(6, 4, 3),
    ),
    compiled("XlaEinsum", lambda x, y: ops.xla_einsum(x, y, "ab,cb->ca"), f32(2, 3), f32(4, 3)),
    [
        compiled("XlaSelfAdjointEig", rebuild_hermitian(lower), f32(2, 3, 3), **LOOSE)
        for lower in [True, False]
    ],
    compiled("XlaSvd", rebuild_singular, f32(4, 3), **LOOSE),
    [
        compiled(
            "XlaReduce",
            lambda x, body=body: xla.reduce(x, 0.0, [0, 2], function(body)),
            f32(3, 2, 5),
        )
        for body in [adding, lambda a, b: tf.sqrt(a * a + b * b)]
    ],
    Graph(
        "XlaReduce",
        lambda x: xla.reduce(x, 0.0, [0], function(lambda a, b: a > b)),
        f32(3),
        refused="must take 2 scalars",
    ),
    Graph(
        "XlaReduce",
        lambda x: xla.reduce(
            x, 0.0, [0], function(lambda a, b: tf.cond(a > b, lambda: a, lambda: -b))
        ),
        f32(3),
        refused="elementwise",
    ),
    compiled("XlaVariadicReduce", add_and_multiply, f32(5, 2), f32(5, 2)),
    compiled("XlaVariadicReduceV2", reduce_pairs, f32(2, 7), i32(2, 7)),
    compiled(
        "XlaReduceWindow",
        lambda x: xla.reduce_window(
            x, 0.0, function(adding), [2, 3], [1, 2], [2, 1], [1, 2], [[1, 0], [2, 2]]
        ),
        f32(4, 9),
    ),
    compiled("XlaSelectAndScatter", select_and_add, f32(5, 6), f32(3, 3)),
    # TensorFlow cannot run an XlaIf that it has not made itself.
    [Graph("XlaIf", branch, i32.of(flag), f32(), reference=sine_or_cosine) for flag in [0, 1]],
    compiled("XlaWhile", double_until_large, f32.of(3)),
)
