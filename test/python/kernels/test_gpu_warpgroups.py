"""Checks the products that Hopper computes with `wgmma`."""

import itertools
import re

import ml_dtypes
import numpy as np
import pytest
from kernel_graph import EMULATOR, Graph
from test_gpu_tensor_cores import add_convolution_with_zero_point, round_to_tf32
from test_narrow_kernels import cast, convolve, extremes

TILES = [(256, 128), (128, 256), (128, 192), (128, 128), (128, 64), (64, 128), (64, 64)]


def using(rows, columns, splits, buffers):
    """Gives every product this tile on Hopper."""
    tile = f"tile_m = {rows}, tile_n = {columns}, splits = {splits}, buffers = {buffers}"

    def edit(text):
        text, count = re.subn(r"(gpu\.contraction<.*?= true)(, hopper = <.*?>)?", r"\1@@", text)
        assert count > 0
        return text.replace("@@", f", hopper = <{tile}>")

    return edit


def multiply(graph, a, b, wide, turns_a=False, turns_b=False):
    x = cast(graph, graph.input(a.T.copy() if turns_a else a, static_axes=[1]), wide)
    w = cast(graph, graph.input(b.T.copy() if turns_b else b, static_axes=[0, 1]), wide)
    product = a.astype(float) @ b.astype(float)
    y = graph.add("MatMul", [x, w], product, transpose_a=turns_a, transpose_b=turns_b)
    graph.expect(graph.runs_as(y, "contraction"))


@pytest.mark.parametrize("tile", TILES, ids=str)
def test_every_tile(tile, tmp_path):
    """Each has steps beyond the ring, a remainder along each axis, and either order."""
    graph = Graph(dynamic=False)
    a, b = (graph.rng.integers(-9, 10, shape) for shape in [(136, 328), (328, 264)])
    for turns in False, True:
        multiply(graph, np.float16(a), np.float16(b), np.float32, turns, turns)
    graph.check(tmp_path, EMULATOR, edit=using(*tile, splits=1, buffers=4))


@pytest.mark.parametrize("splits, buffers", [(1, 2), (1, 3), (1, 6), (3, 2), (3, 5)])
def test_every_ring(splits, buffers, tmp_path):
    graph = Graph(dynamic=False)
    a, b = (graph.rng.integers(-9, 10, shape) for shape in [(70, 808), (808, 72)])
    multiply(graph, a.astype(ml_dtypes.bfloat16), b.astype(ml_dtypes.bfloat16), np.float32)
    graph.check(tmp_path, EMULATOR, edit=using(64, 64, splits, buffers))


@pytest.mark.parametrize("dynamic", [False, True])
def test_bytes_of_any_sign(dynamic, tmp_path):
    graph = Graph(dynamic)
    signs = itertools.product([np.uint8, np.int8], repeat=2)
    # The last depth allows copies of only 8 bytes.
    for (left, right), depth in zip(signs, [16, 128, 4112, 200], strict=True):
        a, b = extremes(graph, left, 67, depth), extremes(graph, right, depth, 75)
        multiply(graph, a, b, np.int32, turns_b=True)
    graph.check(tmp_path, EMULATOR, edit=using(64, 128, splits=1, buffers=3))


def test_floats_are_rounded_to_the_nearest_tf32(tmp_path):
    """Tensor cores would truncate them, and these positive errors would add up."""
    graph = Graph(dynamic=False)
    a, b = abs(graph.random(70, 200)), abs(graph.random(200, 72))
    a[3, 5], a[4, 6] = np.nan, np.inf
    product = round_to_tf32(a) @ round_to_tf32(b)
    for w, turned in (graph.constant(b), False), (graph.input(b.T.copy()), True):
        y = graph.add("MatMul", [graph.input(a), w], product, transpose_b=turned)
        graph.expect(graph.runs_as(y, "contraction"), rtol=2e-5)
    graph.check(tmp_path, EMULATOR, "--allow-tf32", edit=using(128, 64, splits=1, buffers=4))


def test_convolutions(tmp_path):
    graph = Graph(dynamic=True)
    x = graph.input(extremes(graph, np.uint8, 2, 9, 10, 48), static_axes=[1, 2, 3])
    w = cast(graph, graph.constant(extremes(graph, np.int8, 3, 2, 48, 72)), np.int32)
    y = convolve(graph, cast(graph, x, np.int32), w, 2, 1)
    graph.expect(graph.runs_as(y, "contraction"))
    add_convolution_with_zero_point(graph)
    graph.check(tmp_path, EMULATOR, edit=using(64, 64, splits=1, buffers=4))
