"""Checks on the emulator what the shapes of test_schedules.py are too small or too odd to reach."""

import math

import ml_dtypes
import numpy as np
import pytest
from kernel_graph import EMULATOR, Graph
from test_schedules import add_epilogue, slide, tolerance


@pytest.fixture(params=[False, True], ids=["static", "dynamic"])
def graph(request):
    return Graph(dynamic=request.param)


def cast(graph, x, dtype):
    dtype = np.dtype(dtype)
    if dtype == x.dtype:
        return x
    return graph.add("Cast", [x], x.value, dtype, T=None, SrcT=x.dtype, DstT=dtype)


@pytest.mark.parametrize("precision", ["float32", "float64", "tf32", "float16", "bfloat16"])
def test_tiles(precision, tmp_path):
    """Small integers multiply exactly in every precision. Unknown sizes get the largest tiles."""
    graph = Graph(dynamic=True)
    dtype = {"tf32": np.float32, "bfloat16": ml_dtypes.bfloat16}.get(precision, precision)
    # The operands' axes are named for the batch, rows, depth and columns.
    for rows, depth, columns, lhs, rhs, unknown in [
        (150, 104, 120, "brd", "bdc", "br"),
        (120, 40, 150, "bdr", "bcd", "bc"),
        (131, 27, 133, "bdr", "bdc", "brdc"),
        (260, 22, 62, "brd", "bcd", "br"),
        (60, 36, 250, "brd", "bcd", "bc"),
        (250, 16, 24, "brd", "bdc", "br"),
        (60, 70, 250, "brd", "bdc", "b"),
        (30, 70, 250, "bdr", "bdc", "b"),
        (32, 1000, 32, "brd", "bcd", ""),
        (9, 1650, 20, "brd", "bdc", "b"),
    ]:
        sizes = {"b": 2, "r": rows, "d": depth, "c": columns}
        x, y = (
            graph.input(
                graph.rng.integers(-2, 3, [sizes[name] for name in axes]).astype(np.float32),
                [axis for axis, name in enumerate(axes) if name not in unknown],
            )
            for axes in (lhs, rhs)
        )
        product = np.einsum(f"{lhs},{rhs}->brc", x.value, y.value).astype(dtype)
        operands = [cast(graph, operand, dtype) for operand in (x, y)]
        z = graph.add("BatchMatMulV2", operands, product, adj_x=lhs == "bdr", adj_y=rhs == "bcd")
        graph.expect(cast(graph, graph.runs_as(z, "contraction"), np.float32))
    graph.check(tmp_path, EMULATOR, *["--allow-tf32"] * (precision == "tf32"))


def test_padded_convolutions(graph, tmp_path):
    for image, kernel, stride, dtype in [
        ((3, 7, 9, 32), (3, 3, 32, 40), 1, np.float32),
        ((2, 9, 8, 12), (3, 2, 12, 16), 2, np.float32),
        ((2, 6, 7, 24), (3, 3, 24, 24), 1, np.float16),
        ((1, 9, 9, 3), (5, 5, 3, 9), 2, np.float16),
    ]:
        x = graph.random(*image, dtype=dtype)
        # It must reach the windows that hold it, and no others.
        x[0, 0, 0, 0] = np.nan
        x = graph.input(x, static_axes=[3])
        w = graph.input(graph.random(*kernel, dtype=dtype), static_axes=range(4))
        windows = slide(x.value, kernel[:2], stride, 1, "SAME")
        sums = np.tensordot(windows, w.value, [(4, 5, 3), (0, 1, 2)])
        y = graph.add("Conv2D", [x, w], sums, strides=[1, stride, stride, 1], padding="SAME")
        graph.runs_as(y, "contraction")
        graph.expect(add_epilogue(graph, y), **tolerance(x, math.prod(kernel[:3])))
    graph.check(tmp_path, EMULATOR)


def test_windows_of_several_pixels(tmp_path):
    graph = Graph(dynamic=True)
    x = graph.input(graph.random(2, 23, 24, 96), static_axes=[1, 2, 3])
    w = graph.constant(graph.random(3, 3, 96, 1))
    for stride in [1, 2]:
        geometry = {"strides": [1, stride, stride, 1], "padding": "SAME"}
        sums = np.einsum(
            "nyxcij,ijc->nyxc", slide(x.value, (3, 3), stride, 1, "SAME"), w.value[..., 0]
        )
        y = graph.add("DepthwiseConv2dNative", [x, w], sums, **geometry)
        graph.expect(add_epilogue(graph, graph.runs_as(y, "reduction")), **tolerance(x, 9))
        peaks = slide(x.value, (3, 3), stride, 1, "SAME", -np.inf).max((4, 5))
        graph.expect(graph.add("MaxPool", [x], peaks, ksize=[1, 3, 3, 1], **geometry))
    graph.check(tmp_path, EMULATOR)


def test_vectors(graph, tmp_path):
    for dtype in [np.float32, np.float16, np.float64, np.int8]:
        flat = graph.input((100 * graph.random(70_003)).astype(dtype))
        graph.expect(graph.runs_as(graph.add("Neg", [flat], -flat.value), "elementwise"))
        x = graph.input((50 * graph.random(1501, 48)).astype(dtype), static_axes=[1])
        row = graph.input((50 * graph.random(48)).astype(dtype), static_axes=[0])
        graph.expect(graph.add("Less", [x, row], x.value < row.value, bool))
        amounts = [[1, 0], [3, 5]]
        graph.expect(graph.add("Pad", [x, graph.constant(amounts)], np.pad(x.value, amounts)))
        odd = graph.input((50 * graph.random(1501, 3)).astype(dtype), static_axes=[1])
        joined = np.concatenate([odd.value, x.value], 1)
        graph.expect(graph.add("ConcatV2", [odd, x, graph.constant(1)], joined, N=2))
        ids = graph.input(graph.rng.integers(1501, size=1490, dtype=np.int32))
        types = {"T": None, "Tparams": x.dtype, "Tindices": ids.dtype, "Taxis": ids.dtype}
        graph.expect(
            graph.add("GatherV2", [x, ids, graph.constant(0)], x.value[ids.value], **types)
        )
    parts = [graph.input(graph.random(size, 5), static_axes=[1]) for size in range(0, 140, 7)]
    joined = np.concatenate([part.value for part in parts])
    graph.expect(graph.add("ConcatV2", [*parts, graph.constant(0)], joined, N=len(parts)))
    graph.check(tmp_path, EMULATOR)


def test_teams(graph, tmp_path):
    for shape, axis, dtype in [
        ((301, 12), 1, np.float32),
        ((7, 2052), 1, np.float64),
        ((3, 70_000), 1, np.int64),
        ((5, 1000), 1, np.int8),
        ((41, 4400), 0, np.float32),
        ((5001, 6), 0, np.float32),
        ((0, 9), 0, np.int32),
        ((9, 100), 1, np.complex64),
    ]:
        x = graph.input(graph.rng.integers(-9, 10, shape).astype(dtype))
        total = graph.add("Sum", [x, graph.constant(axis)], x.value.sum(axis))
        graph.expect(graph.runs_as(total, "reduction") if x.value.size else total)
        if x.value.size and x.dtype.kind != "c":
            graph.expect(graph.add("Min", [x, graph.constant(axis)], x.value.min(axis)))
    graph.check(tmp_path, EMULATOR)


def test_rows(graph, tmp_path):
    for shape, dtype in [
        ((3, 37, 10), np.float32),
        ((21, 128), np.float32),
        ((5, 1, 771), np.float64),
        ((3, 768), np.float16),
        ((2, 5004), np.float32),
    ]:
        x = graph.input(3 * graph.random(*shape, dtype=dtype), static_axes=[len(shape) - 1])
        powers = np.exp(x.value)
        softmax = graph.add("Softmax", [x], powers / powers.sum(-1, keepdims=True))
        graph.expect(
            graph.runs_as(softmax, "rows"),
            rtol=16 * np.finfo(dtype).eps,
            atol=np.finfo(dtype).smallest_subnormal,
        )

        def average(y):
            value = y.value.mean(-1, keepdims=True)
            return graph.add("Mean", [y, graph.constant(-1)], value, keep_dims=True)

        mean = average(x)
        centered = graph.add("Sub", [x, mean], x.value - mean.value)
        variance = average(graph.add("Square", [centered], centered.value**2))
        scale = graph.add("Rsqrt", [variance], variance.value**-0.5)
        normalized = graph.add("Mul", [centered, scale], centered.value * scale.value)
        graph.expect(add_epilogue(graph, normalized), atol=16 * np.finfo(dtype).eps)
    graph.check(tmp_path, EMULATOR)


def test_rows_of_unknown_length(tmp_path):
    """A warp takes each row, or a block, or many blocks. The kernel is the same."""
    graph = Graph(dynamic=True)
    for shape in (5, 70), (3, 5000), (2, 70_001), (4, 0):
        x = graph.input(9 * graph.random(*shape))
        powers = np.exp(x.value)
        softmax = graph.add("Softmax", [x], powers / powers.sum(-1, keepdims=True))
        graph.expect(graph.runs_as(softmax, "rows"), rtol=1e-5)
    graph.check(tmp_path, EMULATOR)


def test_scatters_and_scans(graph, tmp_path):
    for table, count in [((50, 37), 9), ((70,), 500), ((11, 3), 200), ((5, 4), 0)]:
        x = graph.input(graph.rng.integers(9, size=table).astype(np.float32))
        ids = graph.input(graph.rng.integers(table[0], size=(count, 1), dtype=np.int32))
        updates = graph.input(graph.rng.integers(9, size=(count, *table[1:])).astype(np.float32))
        sums, latest = x.value.copy(), x.value.copy()
        np.add.at(sums, ids.value[:, 0], updates.value)
        for (row,), update in zip(ids.value, updates.value, strict=True):
            latest[row] = update
        for op, expected in [("TensorScatterAdd", sums), ("TensorScatterUpdate", latest)]:
            y = graph.add(op, [x, ids, updates], expected, Tindices=ids.dtype)
            graph.expect(graph.runs_as(y, "update") if count else y)
    for shape, axis in [((3, 1001), 1), ((700, 2), 0), ((40, 9, 7), 1), ((3, 1), 1), ((3, 0), 1)]:
        x = graph.input(graph.rng.integers(-9, 10, shape).astype(np.float32))
        graph.expect(graph.add("Cumsum", [x, graph.constant(axis)], x.value.cumsum(axis)))
    graph.check(tmp_path, EMULATOR)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_library_functions(dtype, tmp_path):
    graph = Graph(dynamic=False)
    limits = np.finfo(dtype)
    special = np.array([0, np.inf, np.nan, 0.5, 1, 2, 3, limits.max, limits.smallest_subnormal])
    special = np.concatenate([special, -special])
    every_magnitude = np.frombuffer(graph.rng.bytes(20_000 * limits.bits // 8), dtype)
    ordinary = np.concatenate([graph.rng.normal(0, scale, 5000) for scale in (0.5, 3, 300)])
    x, y = (
        graph.input(np.concatenate([edges, order(every_magnitude), order(ordinary)], dtype=dtype))
        for edges, order in [
            (np.repeat(special, len(special)), np.asarray),
            (np.tile(special, len(special)), np.flip),
        ]
    )
    unary = ["Cos", "Cosh", "Exp", "Expm1", "Log", "Log1p", "Sin", "Sinh", "Tan", "Tanh"]
    functions = {op: getattr(np, op.lower()) for op in unary}
    for op in ["Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh"]:
        functions[op] = getattr(np, f"arc{op[1:]}")
    functions |= {"Erf": np.vectorize(math.erf), "Erfc": np.vectorize(math.erfc)}
    close = {"rtol": 5 * limits.eps, "atol": 2 * limits.smallest_subnormal}
    for op, function in functions.items():
        result = graph.add(op, [x], function(x.value).astype(dtype))
        graph.expect(graph.runs_as(result, "elementwise"), **close)
    for op, function in {"Atan2": np.arctan2, "Pow": np.power, "Mod": np.fmod}.items():
        graph.expect(graph.add(op, [x, y], function(x.value, y.value).astype(dtype)), **close)
    graph.check(tmp_path, EMULATOR)
