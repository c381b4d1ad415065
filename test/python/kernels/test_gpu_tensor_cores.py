"""Checks on the emulator the GPU's products of bytes, of TF32 and of narrow weights."""

import itertools
import re

import numpy as np
import pytest
from kernel_graph import EMULATOR, Graph
from test_narrow_kernels import cast, convolve, extremes
from test_schedules import slide
from test_staged_kernels import add_cast, add_einsum, add_output, add_scores, add_softmax


def expecting(*patterns):
    def check(text):
        for pattern in patterns:
            assert re.search(pattern, text), pattern
        assert "tensor_cores = false" not in text
        return text

    return check


def round_to_tf32(numbers):
    bits = np.float32(numbers).view(np.uint32)
    return ((bits + 0x1000) & 0xFFFFE000).view(np.float32).astype(float)


def test_bytes_of_any_sign_and_order(tmp_path):
    graph = Graph(dynamic=False)
    signs = itertools.product([np.uint8, np.int8], repeat=2)
    orders = itertools.product([False, True], repeat=2)
    # The sizes allow copies of 16, 8 and 4 bytes, and none.
    sizes = [(48, 336, 48), (40, 72, 24), (20, 332, 36), (19, 131, 21)]
    for (left, right), (turns_a, turns_b), (m, k, n) in zip(signs, orders, sizes, strict=True):
        for turned_a, turned_b in (turns_a, turns_b), (not turns_a, not turns_b):
            a, b = extremes(graph, left, m, k), extremes(graph, right, k, n)
            x = cast(graph, graph.input(a.T.copy() if turned_a else a), np.int32)
            w = cast(graph, graph.input(b.T.copy() if turned_b else b), np.int32)
            product = a.astype(int) @ b
            y = graph.add("MatMul", [x, w], product, transpose_a=turned_a, transpose_b=turned_b)
            graph.expect(graph.runs_as(y, "contraction"))
    graph.check(tmp_path, EMULATOR, edit=expecting())


def add_convolution_with_zero_point(graph):
    """Threads write such padding themselves. The last step ends within the window."""
    x = graph.input(extremes(graph, np.int8, 2, 7, 6, 16), static_axes=[1, 2, 3])
    amounts, zero = [[0, 0], [1, 1], [2, 0], [0, 0]], np.int8(-77)
    padded = np.pad(x.value, amounts, constant_values=zero)
    x = graph.add("PadV2", [x, graph.constant(amounts), graph.constant(zero)], padded)
    w = cast(graph, graph.constant(extremes(graph, np.int8, 3, 3, 16, 24)), np.int32)
    sums = np.tensordot(slide(padded, (3, 3), 1, 1, "VALID"), w.value, [(4, 5, 3), (0, 1, 2)])
    y = graph.add("Conv2D", [cast(graph, x, np.int32), w], sums, strides=[1] * 4, padding="VALID")
    graph.expect(graph.runs_as(y, "contraction"))


def test_convolutions_of_bytes(tmp_path):
    graph = Graph(dynamic=True)
    for image, kernel, stride in [
        ((2, 13, 11, 3), (3, 3, 3, 16), 2),
        ((1, 9, 10, 64), (3, 2, 64, 136), 1),
        ((1, 6, 7, 48), (3, 2, 24, 32), 1),
    ]:
        x = graph.input(extremes(graph, np.uint8, *image), static_axes=[1, 2, 3])
        w = cast(graph, graph.constant(extremes(graph, np.int8, *kernel)), np.int32)
        graph.expect(
            graph.runs_as(convolve(graph, cast(graph, x, np.int32), w, stride, 1), "contraction")
        )

    add_convolution_with_zero_point(graph)
    graph.check(tmp_path, EMULATOR, edit=expecting("136x3x2x64xi8", "3x3x8x16xi8"))


TILES = [(128, 128, 64, 64), (128, 64, 64, 32), (64, 128, 32, 64), (128, 32, 32, 32)]
TILES += [(64, 64, 32, 32), (32, 64, 16, 32), (32, 32, 16, 32), (16, 32, 16, 16), (16, 16, 16, 16)]


@pytest.mark.parametrize(
    "tile, buffers",
    [
        pytest.param(
            tile, 8 if number == 8 else 4 - number % 3, marks=[pytest.mark.slow] * (0 < number < 8)
        )
        for number, tile in enumerate(TILES)
    ],
    ids=str,
)
def test_every_tile_and_ring(tile, buffers, tmp_path):
    """Each type has steps beyond the ring, a remainder along each axis, and one operand turned."""
    graph = Graph(dynamic=False)
    for dtype, wide, depth in [(np.int8, np.int32, 592), (np.float16, np.float32, 296)]:
        a, b = (graph.rng.integers(-9, 10, (depth, 144)).astype(dtype) for _ in range(2))
        x, w = (cast(graph, graph.input(each), wide) for each in (a.T.copy(), b))
        y = graph.add("MatMul", [x, w], a.T.astype(int) @ b.astype(int))
        graph.expect(graph.runs_as(y, "contraction"))
    x = graph.input(graph.rng.integers(-9, 10, (150, 132)).astype(np.float32))
    w = cast(graph, graph.constant(extremes(graph, np.int8, 150, 136)), np.float32)
    y = graph.add("MatMul", [x, w], x.value.T @ w.value, transpose_a=True)
    graph.expect(graph.runs_as(y, "contraction"))

    def edit(text):
        sizes = "tile_m = {}, tile_n = {}, warp_m = {}, warp_n = {}".format(*tile)
        text, count = re.subn(
            r"(?<=contraction<)tile_m = .*?buffers = \d",
            f"{sizes}, splits = 1, buffers = {buffers}",
            text,
        )
        assert count == 3
        return expecting()(text)

    graph.check(tmp_path, EMULATOR, "--allow-tf32", edit=edit)


def test_words_have_tiles_without_tensor_cores(tmp_path):
    graph = Graph(dynamic=False)
    x = graph.input(graph.rng.integers(-(2**31), 2**31, (37, 90), np.int32))
    w = cast(graph, graph.input(extremes(graph, np.uint8, 90, 44)), np.int32)
    graph.expect(graph.runs_as(graph.add("MatMul", [x, w], x.value @ w.value), "contraction"))
    graph.check(tmp_path, EMULATOR)


@pytest.mark.parametrize("flags", [[], ["--allow-tf32"]], ids=["exact", "tf32"])
def test_tf32_rounds_only_if_allowed(flags, tmp_path):
    graph = Graph(dynamic=False)
    numbers = graph.random(16, 16)
    numbers[0, :3] = 1 + 2**-11, -1 - 2**-11, 1 + 2**-11 - 2**-23
    expected = round_to_tf32(numbers) if flags else numbers
    identity = graph.input(np.eye(16, dtype=np.float32))
    x = graph.input(numbers)
    for operands in [x, identity], [identity, x], [identity, graph.constant(numbers)]:
        graph.expect(graph.runs_as(graph.add("MatMul", operands, expected), "contraction"))

    # Rounding must not carry a NaN into its sign, whatever its bits.
    special = np.ones((16, 16), np.float32)
    special.view(np.uint32)[range(4), range(4)] = 0x7FFFFFFF, 0xFFFFFFFF, 0x7F800000, 0xFF800000
    ones = graph.input(np.ones_like(special))
    for x in graph.input(special), graph.constant(special):
        for a, b in (x, ones), (ones, x):
            with np.errstate(invalid="ignore"):
                graph.expect(graph.add("MatMul", [a, b], a.value @ b.value))
    graph.check(tmp_path, EMULATOR, *flags)


def test_first_convolutions_get_a_fourth_channel(tmp_path):
    graph = Graph(dynamic=True)
    for source in graph.constant, lambda array: graph.input(array, static_axes=range(4)):
        image = graph.rng.integers(-3, 4, (2, 17, 12, 3)).astype(np.float32)
        # It must reach the windows that hold it, and no others.
        image[1, 8, 5, 0] = np.nan
        w = source(graph.rng.integers(-3, 4, (7, 7, 3, 24)).astype(np.float32))
        y = convolve(graph, graph.input(image, static_axes=[3]), w, 2, 1)
        graph.expect(graph.runs_as(y, "contraction"))
    graph.check(tmp_path, EMULATOR, "--allow-tf32", edit=expecting("24x7x7x4xf32"))


@pytest.mark.slow
def test_a_large_product_rounds_its_right_operand_first(tmp_path):
    graph = Graph(dynamic=False)
    x = graph.input(np.tile(np.eye(1024, dtype=np.float32), (2, 1)))
    w = graph.input(graph.random(1024, 1024))
    y = graph.add("MatMul", [x, w], np.tile(round_to_tf32(w.value), (2, 1)))
    graph.expect(graph.runs_as(y, "contraction"))
    graph.check(tmp_path, EMULATOR, "--allow-tf32", edit=expecting("gpu.transposition"))


@pytest.mark.parametrize(
    "flags",
    [
        ["--precision=f16", "--weights=int4"],
        ["--precision=bf16", "--weights=int8"],
        ["--allow-tf32", "--weights=f16"],
    ],
    ids=" ".join,
)
def test_narrow_weights(flags, tmp_path):
    """Each type holds these weights exactly, since every block of 32 has both ends of a grid."""
    graph = Graph(dynamic=True)
    low, high = (-8, 7) if "int4" in flags[1] else (-127, 127)
    for depth, columns, transposed in (288, 136, False), (160, 41, True):
        weights = graph.rng.integers(low, high + 1, (depth, columns)).astype(np.float32)
        weights[::32], weights[1::32] = low, high
        x = graph.input(graph.rng.integers(-3, 4, (21, depth)).astype(np.float32), static_axes=[1])
        w = graph.constant(weights.T.copy() if transposed else weights)
        y = graph.add("MatMul", [x, w], x.value @ weights, transpose_b=transposed)
        graph.expect(graph.runs_as(y, "contraction"))

    def edit(text):
        assert not re.search(r"memref<(288x136|41x160)xf32>", text)
        return expecting()(text)

    graph.check(tmp_path, EMULATOR, *flags, edit=edit)


def test_masked_attention_in_tf32(tmp_path):
    graph = Graph(dynamic=True)
    scores = add_scores(graph, 70, 150, 40)
    bias = 30 * graph.random(70, 150)
    # One query sees no key, one a NaN, and one only the last key.
    bias[0], bias[1, 7], bias[2, :-1] = -np.inf, np.nan, -np.inf
    logits = graph.add("AddV2", [scores, graph.input(bias)], scores.value + bias)
    y = add_output(graph, add_softmax(graph, logits), graph.random(2, 150, 3, 24))
    graph.expect(y, atol=2e-3)
    graph.check(tmp_path, EMULATOR, "--allow-tf32", edit=expecting())


@pytest.mark.parametrize(
    "dtype, flags, atol",
    [(np.float32, [], 1e-5), (np.float32, ["--allow-tf32"], 4e-3), (np.float16, [], 8e-3)],
    ids=["f32", "tf32", "f16"],
)
def test_attention_with_wide_heads_and_turned_operands(dtype, flags, atol, tmp_path):
    graph = Graph(dynamic=False)
    for depth, channels, queries, keys, values in [
        (512, 200, "hqd", "hkd", "hke"),
        (24, 40, "hdq", "hdk", "hek"),
    ]:
        sizes = {"h": 2, "q": 24, "k": 72, "d": depth, "e": channels}
        q, k, v = (
            add_cast(graph, graph.input(graph.random(*map(sizes.get, axes)) / scale), dtype)
            for axes, scale in [(queries, 4), (keys, 1), (values, 1)]
        )
        weights = add_softmax(graph, add_einsum(graph, f"{queries},{keys}->hqk", q, k))
        y = add_einsum(graph, f"hqk,{values}->hqe", weights, v)
        graph.expect(graph.runs_as(y, "attention"), atol=atol)
    graph.check(tmp_path, EMULATOR, *flags)
