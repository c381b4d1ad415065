"""Any schedule that the compiler accepts gives the right result."""

import re

import numpy as np
import pytest
from kernel_graph import EMULATOR, Graph
from test_schedules import add_epilogue, convolve, slide, tolerance


@pytest.fixture(params=[False, True], ids=["static", "dynamic"])
def graph(request):
    return Graph(dynamic=request.param)


def replacing(kind, write):
    """Returns an edit of the IR that gives each schedule of `kind` the text `write(old)`."""

    def edit(text):
        edited, count = re.subn(rf"#kernel\.{kind}<[^<>]*>", lambda old: write(old[0]), text)
        assert count > 0
        return edited

    return edit


@pytest.mark.parametrize("seed", range(3))
def test_tiles_and_blocks(seed, graph, tmp_path):
    rng = np.random.default_rng(seed)
    for rows, depth, columns in (1, 9, 50), (75, 37, 41), (400, 5, 9):
        x = graph.input(graph.random(rows, depth))
        for make in graph.constant, graph.input:
            w = make(graph.random(depth, columns))
            y = graph.add("MatMul", [x, w], x.value @ w.value)
            graph.expect(add_epilogue(graph, y), **tolerance(x, depth))
    x = graph.input(graph.random(2, 9, 8, 5), static_axes=[3])
    y = graph.runs_as(convolve(graph, x, (3, 3), 21, "SAME"), "contraction")
    graph.expect(y, **tolerance(x, 45))

    def write(old):
        # Half of the time the weights are still packed for it.
        rows, columns = rng.integers(1, 8), 4 * rng.integers(1, 5)
        columns = rng.choice([columns, int(re.search(r"tile_n = (\d+)", old)[1])])
        return (
            f'#kernel.cpu.contraction<microkernel = "fma_f32", tile_m = {rows}, '
            f"tile_n = {columns}, block_m = {rows * rng.integers(1, 6)}, block_n = {columns}, "
            f"block_k = {rng.integers(1, 50)}, columns_outer = {rng.choice(['true', 'false'])}>"
        )

    graph.check(tmp_path, "x86-64", edit=replacing(r"cpu\.contraction", write))


@pytest.mark.parametrize(
    "cpu, schedule",
    [
        ("native", "cpu.window<pixels = 1, lanes = 1>"),
        ("native", "cpu.window<pixels = 11, lanes = 32>"),
        ("native", "cpu.window<pixels = 3, lanes = 4, channels = 7>"),
        ("native", "cpu.reduction<result_lanes = 4, term_lanes = 1>"),
    ],
)
def test_windows(cpu, schedule, graph, tmp_path):
    x = graph.input(graph.random(2, 7, 13, 19), static_axes=[3])
    peaks = slide(x.value, (3, 3), 1, 1, "SAME", -np.inf).max((4, 5))
    y = graph.add("MaxPool", [x], peaks, ksize=[1, 3, 3, 1], strides=[1] * 4, padding="SAME")
    graph.expect(graph.runs_as(y, re.match(r"cpu\.(\w+)", schedule)[1]))
    graph.check(tmp_path, cpu, edit=replacing(r"cpu\.window", lambda old: f"#kernel.{schedule}"))


@pytest.mark.parametrize(
    "cpu, schedule",
    [
        ("native", "cpu.reduction<result_lanes = 128, term_lanes = 1>"),
        ("native", "cpu.reduction<result_lanes = 1, term_lanes = 2>"),
        (EMULATOR, "gpu.reduction<team = 1>"),
        (EMULATOR, "gpu.reduction<team = 256>"),
    ],
)
def test_reductions(cpu, schedule, graph, tmp_path):
    x = graph.input(graph.rng.integers(-9, 10, (37, 301)).astype(np.float32))
    y = graph.add("Sum", [x, graph.constant(1)], x.value.sum(1))
    graph.expect(graph.runs_as(y, "reduction"))
    graph.check(tmp_path, cpu, edit=replacing(r"\w+\.reduction", lambda old: f"#kernel.{schedule}"))


def test_plain_loops_on_a_kernel_with_stages(graph, tmp_path):
    x = graph.input(graph.random(1, 50, 49, 32), static_axes=[3])
    y = graph.runs_as(convolve(graph, x, (3, 3), 48, "SAME"), "winograd")
    graph.expect(y, **tolerance(x, 9 * 32))

    def edit(text):
        assert "kernel.stage" in text
        return re.sub(r"winograd<lanes = \d+", "winograd<lanes = 1", text)

    graph.check(tmp_path, "native", edit=edit)
