"""Checks each schedule against NumPy, on shapes that leave remainders at every level."""

import math

import numpy as np
import pytest
from kernel_graph import EMULATOR, Graph, list_processors
from numpy.lib.stride_tricks import sliding_window_view


@pytest.fixture(params=[*list_processors(), EMULATOR])
def cpu(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["static", "dynamic"])
def graph(request):
    return Graph(dynamic=request.param)


def add_epilogue(graph, x):
    bias = graph.constant(graph.random(x.value.shape[-1], dtype=x.dtype))
    x = graph.add("BiasAdd", [x, bias], x.value + bias.value)
    return graph.add("Relu", [x], np.maximum(x.value, 0))


def tolerance(x, terms):
    """For a sum of this many products of numbers within 1."""
    return {"rtol": 2 * np.finfo(x.dtype).eps, "atol": 4 * np.finfo(x.dtype).eps * terms}


def slide(image, window, stride, dilation, padding, fill=0.0):
    """Returns the windows, as [batch, y, x, channel, window y, window x]."""
    spans = [(size - 1) * dilation + 1 for size in window]
    if padding == "SAME":
        totals = [
            max((-(-size // stride) - 1) * stride + span - size, 0)
            for size, span in zip(image.shape[1:3], spans, strict=True)
        ]
        amounts = [(total // 2, total - total // 2) for total in totals]
        image = np.pad(image, [(0, 0), *amounts, (0, 0)], constant_values=fill)
    windows = sliding_window_view(image, spans, axis=(1, 2))
    return windows[:, ::stride, ::stride, :, ::dilation, ::dilation]


def on_gpu(graph, rows, depth, columns, static=""):
    """Returns a product's schedule. Unknown sizes are taken to be large enough for tiles."""
    least = {"r": (rows, 8), "d": (depth, 4), "c": (columns, 8)}
    known = least.keys() if not graph.dynamic else static
    return "contraction" if all(least[axis][0] >= least[axis][1] for axis in known) else "reduction"


def test_products_with_weights(graph, cpu, tmp_path):
    for rows, depth, columns, dtype in [
        (1, 37, 131, np.float32),
        (2, 1, 3, np.float32),
        (301, 19, 50, np.float32),
        (403, 7, 96, np.float32),
        (59, 45, 24, np.float32),
        (38, 1100, 37, np.float32),
        (26, 13, 11, np.float64),
        (11, 2100, 96, np.float32),
        (13, 4099, 21, np.float32),
        (0, 5, 7, np.float32),
        (17, 23, 29, np.float64),
        (9, 33, 18, np.float16),
    ]:
        x = graph.input(graph.random(rows, depth, dtype=dtype))
        w = graph.constant(graph.random(depth, columns, dtype=dtype))
        y = graph.add("MatMul", [x, w], x.value @ w.value)
        if rows > 0:
            graph.runs_as(y, "contraction", on_gpu(graph, rows, depth, columns, static="dc"))
        graph.expect(add_epilogue(graph, y), **tolerance(x, depth))
    graph.check(tmp_path, cpu)


def test_products_of_inputs(graph, cpu, tmp_path):
    for batch, rows, depth, columns, adj_x, adj_y in [
        (3, 23, 17, 45, False, False),
        (2, 23, 1031, 70, False, True),
        (1, 270, 9, 5, True, False),
        (2, 1, 70, 33, False, True),
        (2, 33, 70, 1, False, False),
        (2, 5, 0, 3, False, False),
    ]:
        a, b = graph.random(batch, rows, depth), graph.random(batch, depth, columns)
        x = graph.input(a.swapaxes(1, 2).copy() if adj_x else a)
        y = graph.input(b.swapaxes(1, 2).copy() if adj_y else b)
        z = graph.add("BatchMatMulV2", [x, y], a.astype(float) @ b, adj_x=adj_x, adj_y=adj_y)
        if min(rows, depth, columns) > 2:
            graph.runs_as(z, "contraction", on_gpu(graph, rows, depth, columns))
        graph.expect(z, **tolerance(x, depth))
    graph.check(tmp_path, cpu)


def test_products_of_integers(graph, cpu, tmp_path):
    """The sums wrap."""
    x = graph.input(graph.rng.integers(-(2**20), 2**20, (29, 700), np.int32))
    for make in graph.constant, graph.input:
        w = make(graph.rng.integers(-(2**20), 2**20, (700, 37), np.int32))
        y = graph.add("MatMul", [x, w], x.value @ w.value)
        graph.expect(graph.runs_as(y, "contraction"))
    graph.check(tmp_path, cpu)


def test_deep_product(graph, tmp_path):
    x = graph.input(np.full((1_000_003, 4), 0.1, np.float32))
    y = graph.add("MatMul", [x, x], x.value.T @ x.value, transpose_a=True)
    graph.expect(graph.runs_as(y, "contraction"), rtol=1e-4)
    graph.check(tmp_path, "native")


def test_convolutions(graph, cpu, tmp_path):
    for image, kernel, stride, dilation, padding in [
        ((2, 13, 11, 3), (5, 5, 3, 19), 2, 1, "SAME"),
        ((1, 9, 10, 150), (3, 3, 150, 35), 1, 1, "SAME"),
        ((1, 12, 9, 7), (2, 3, 7, 70), 1, 2, "VALID"),
        ((3, 7, 5, 20), (1, 1, 20, 24), 2, 1, "VALID"),
        ((1, 8, 9, 21), (3, 3, 21, 1), 1, 1, "SAME"),
        ((1, 6, 7, 12), (3, 2, 4, 15), 1, 1, "SAME"),
    ]:
        x = graph.input(graph.random(*image), static_axes=[3])
        w = graph.constant(graph.random(*kernel))
        groups = image[3] // kernel[2]
        windows = slide(x.value, kernel[:2], stride, dilation, padding)
        parts = zip(np.split(windows, groups, 3), np.split(w.value, groups, 3), strict=True)
        y = graph.add(
            "Conv2D",
            [x, w],
            np.concatenate([np.einsum("nyxcij,ijck->nyxk", *part) for part in parts], 3),
            strides=[1, stride, stride, 1],
            dilations=[1, dilation, dilation, 1],
            padding=padding,
        )
        if kernel[3] // groups >= 8 and kernel[2] != 150:
            graph.runs_as(y, "contraction")
        graph.expect(add_epilogue(graph, y), **tolerance(x, math.prod(kernel[:3])))
    graph.check(tmp_path, cpu)


def convolve(graph, x, window, channels, padding):
    w = graph.constant(graph.random(*window, x.value.shape[3], channels))
    sums = np.tensordot(slide(x.value, window, 1, 1, padding), w.value, [(4, 5, 3), (0, 1, 2)])
    return graph.add("Conv2D", [x, w], sums, strides=[1, 1, 1, 1], padding=padding)


@pytest.mark.parametrize("cpu", list_processors())
def test_winograd(graph, cpu, tmp_path):
    for image, window, channels, padding in [
        ((2, 21, 30, 70), (3, 3), 83, "SAME"),
        ((1, 10, 10, 130), (3, 3), 96, "VALID"),
        ((1, 47, 51, 40), (3, 3), 48, "SAME"),
        ((1, 25, 27, 33), (5, 5), 41, "SAME"),
        ((1, 7, 17, 136), (1, 7), 128, "SAME"),
        ((1, 37, 15, 136), (7, 1), 134, "VALID"),
        ((1, 13, 14, 64), (2, 3), 64, "SAME"),
    ]:
        x = graph.input(graph.random(*image), static_axes=[3])
        y = graph.runs_as(convolve(graph, x, window, channels, padding), "winograd")
        y = add_epilogue(graph, y)
        graph.expect(y, **tolerance(x, math.prod(window) * image[3]))
    graph.check(tmp_path, cpu)


def test_windows(graph, cpu, tmp_path):
    for image, window, stride, padding in [
        ((2, 9, 19, 37), (3, 3), 1, "SAME"),
        ((1, 11, 6, 5), (5, 5), 2, "SAME"),
        ((1, 10, 23, 16), (2, 9), 1, "VALID"),
        ((1, 5, 40, 1), (2, 3), 2, "SAME"),
        ((1, 4, 7, 9), (3, 3), 1, "SAME"),
        # A task takes some of the channels of a band of rows, and the last of each is short.
        ((1, 11, 9, 333), (3, 3), 1, "SAME"),
    ]:
        x = graph.input(graph.random(*image), static_axes=[3])
        w = graph.constant(graph.random(*window, image[3], 1))
        geometry = {"strides": [1, stride, stride, 1], "padding": padding}
        windows = slide(x.value, window, stride, 1, padding)
        sums = np.einsum("nyxcij,ijc->nyxc", windows, w.value[..., 0])
        y = graph.add("DepthwiseConv2dNative", [x, w], sums, **geometry)
        graph.expect(add_epilogue(graph, y), **tolerance(x, math.prod(window)))
        peaks = slide(x.value, window, stride, 1, padding, -np.inf).max((4, 5))
        pooled = graph.add("MaxPool", [x], peaks, ksize=[1, *window, 1], **geometry)
        graph.expect(pooled)
        if window[1] <= 7 and image[3] > 1:
            for node in y, pooled:
                graph.runs_as(node, "window", "reduction")
    graph.check(tmp_path, cpu)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_padding_meets_an_infinite_weight(graph, cpu, tmp_path):
    x = graph.input(graph.random(1, 6, 17, 20), static_axes=[3])
    weights = graph.random(3, 3, 20, 1)
    weights[0, 1, 3], weights[2, 0, 18] = np.inf, np.nan
    sums = (slide(x.value, (3, 3), 1, 1, "SAME") * weights[..., 0].transpose(2, 0, 1)).sum((4, 5))
    operands = [x, graph.constant(weights)]
    y = graph.add("DepthwiseConv2dNative", operands, sums, strides=[1, 1, 1, 1], padding="SAME")
    graph.expect(graph.runs_as(y, "window", "reduction"), **tolerance(x, 9))
    graph.check(tmp_path, cpu)


def test_fused_reshape_of_high_rank(graph, cpu, tmp_path):
    x = graph.input(graph.random(3, 128, 16), static_axes=[2])
    x = graph.add("Abs", [x], abs(x.value))
    shape = [2, -1, 2, 2, 2, 2, 2, 2, 16]
    x = graph.add("Reshape", [x, graph.constant(shape)], x.value.reshape(shape))
    graph.expect(
        graph.runs_as(graph.add("Max", [x, graph.constant(0)], x.value.max(0)), "reduction")
    )
    graph.check(tmp_path, cpu)


def test_reductions(graph, cpu, tmp_path):
    x = graph.random(5, 37, 83)
    x[3, 20, 81] = np.nan
    x = graph.input(x)
    for axes in [(0,), (2,), (0, 2), (1, 2)]:
        operands = [x, graph.constant(axes)]
        graph.expect(
            graph.runs_as(graph.add("Sum", operands, x.value.sum(axes)), "reduction"), atol=1e-4
        )
        graph.expect(graph.add("Max", operands, x.value.max(axes)))
    # One running sum of these would be off by a hundredth.
    for shape in [(1_000_003,), (1_000_003, 2)]:
        long = graph.input(np.full(shape, 0.1, np.float32))
        graph.expect(graph.add("Sum", [long, graph.constant(0)], long.value.sum(0)), rtol=1e-4)
    empty = graph.input(graph.random(3, 0))
    graph.expect(graph.add("Prod", [empty, graph.constant(1)], np.ones(3)))
    flags = graph.input(graph.random(70, 41) > 0.97)
    for axis in [0, 1]:
        graph.expect(graph.add("Any", [flags, graph.constant(axis)], flags.value.any(axis), T=None))
    graph.check(tmp_path, cpu)


def test_reductions_whose_terms_threads_share(graph, cpu, tmp_path):
    """The sums of small integers are exact, so a term that is lost or repeated shows."""
    for shape, axes in [
        ((300_007,), (0,)),
        ((1, 61, 59, 40), (1, 2)),
        ((3, 7, 20_011), (0, 2)),
        ((2, 9001, 33), (0, 1)),
        ((5, 40), (0,)),
        ((0, 40), (0,)),
    ]:
        values = graph.rng.integers(-9, 10, shape)
        kept = [axis for axis in range(len(shape)) if axis not in axes]
        for dtype in [np.float32, np.int32]:
            x = graph.input(values.astype(dtype), static_axes=kept)
            total = graph.add("Sum", [x, graph.constant(axes)], x.value.sum(axes))
            graph.expect(graph.runs_as(total, "reduction") if values.size else total)

    x = graph.random(40_001, 5)
    x[-1, 0], x[20_000, 1], x[0, 2] = 2, np.nan, 3
    x = graph.input(x, static_axes=[1])
    graph.expect(graph.add("Max", [x, graph.constant(0)], x.value.max(0)))
    flags = graph.input(x.value > 1, static_axes=[1])
    graph.expect(graph.add("Any", [flags, graph.constant(0)], flags.value.any(0), T=None))
    graph.check(tmp_path, cpu)


def test_long_complex_sum(graph, tmp_path):
    x = graph.input(np.full(1_000_003, 0.1 + 0.1j, np.complex64))
    y = graph.add("Sum", [x, graph.constant(0)], x.value.sum(dtype=complex))
    graph.expect(graph.runs_as(y, "reduction"), rtol=1e-4)
    graph.check(tmp_path, "native")


def test_data_movement(graph, cpu, tmp_path):
    for dtype in [np.float32, np.int8]:
        x = graph.input((100 * graph.random(3, 21, 35)).astype(dtype))
        moved = graph.add("Transpose", [x, graph.constant([2, 0, 1])], x.value.transpose(2, 0, 1))
        graph.expect(graph.runs_as(moved, "transposition"))
        amounts = [[0, 1], [2, 0], [17, 3]]
        graph.expect(
            graph.add("Pad", [moved, graph.constant(amounts)], np.pad(moved.value, amounts))
        )
        amounts = [[1, 0], [2, 3], [0, 0]]
        graph.expect(graph.add("Pad", [x, graph.constant(amounts)], np.pad(x.value, amounts)))
        flipped = graph.add("ReverseV2", [x, graph.constant([2])], x.value[..., ::-1])
        joined = np.concatenate([x.value, flipped.value], 2)
        graph.expect(graph.add("ConcatV2", [x, flipped, graph.constant(2)], joined, N=2))
        graph.expect(graph.add("Pack", [x, x], np.stack([x.value] * 2, 3), N=2, axis=3))
        for shape in [(21, 1), (3, 1, 35)]:
            y = graph.input((100 * graph.random(*shape)).astype(dtype))
            graph.expect(
                graph.runs_as(graph.add("Less", [x, y], x.value < y.value, bool), "elementwise")
            )
    graph.check(tmp_path, cpu)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_functions(cpu, tmp_path):
    graph = Graph(dynamic=False)
    single = np.finfo(np.float32)
    every_magnitude = np.arange(0, 2**32, 20011, np.uint32).view(np.float32)
    special = [0, -0.0, np.inf, -np.inf, np.nan, 1, single.max, single.smallest_subnormal]
    dense = np.concatenate([np.linspace(-110, 90, 50001), np.linspace(-11, 11, 50001)])
    x = graph.input(np.concatenate([every_magnitude, special, dense], dtype=np.float32))
    for op, function in {
        "Exp": np.exp,
        "Expm1": np.expm1,
        "Log": np.log,
        "Log1p": np.log1p,
        "Tanh": np.tanh,
        "Erf": np.vectorize(math.erf),
        "Erfc": np.vectorize(math.erfc),
    }.items():
        expected = function(x.value).astype(np.float32)
        graph.expect(graph.add(op, [x], expected), 5 * single.eps, 2 * single.smallest_subnormal)
    sigmoid = graph.add("Sigmoid", [x], 1 / (1 + np.exp(-x.value)))
    graph.expect(graph.runs_as(sigmoid, "elementwise"), 5 * single.eps, single.smallest_normal)
    # A sigmoid that nothing else reads makes one function with its product.
    z = graph.input(x.value.astype(np.float32))
    swish = graph.add("Mul", [z, graph.add("Sigmoid", [z], 0)], z.value * sigmoid.value)
    graph.expect(swish, 5 * single.eps, 100 * single.smallest_normal)
    graph.check(tmp_path, cpu)
