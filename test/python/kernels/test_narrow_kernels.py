"""Checks the microkernels for bytes and bfloat16, and weights that are widened in registers."""

import itertools
import platform
import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from kernel_graph import EMULATOR, WASM, Graph, list_processors
from test_schedules import slide, tolerance

FLAGS = Path("/proc/cpuinfo").read_text().split()


def on(cpu, microkernel, *needed_flags, slow=False):
    runs = platform.machine() == "x86_64" and all(flag in FLAGS for flag in needed_flags)
    marks = [pytest.mark.skipif(not runs, reason=f"this machine cannot run {cpu}")]
    return pytest.param(cpu, microkernel, marks=marks + [pytest.mark.slow] * slow)


FOR_BYTES = [
    on("cascadelake", "avx512_vnni", "avx512_vnni"),
    on("alderlake", "avx_vnni", "avx_vnni", "gfni"),
    on("x86-64-v3", "x86_madd_i8", "avx2"),
    on("x86-64-v4", "x86_madd_i8", "avx512bw", slow=True),
    on("x86-64", "x86_madd_i8", slow=True),
    on("x86-64,diamondrapids", "x86_madd_i8"),
    on("neoverse-v2", "neon_sdot", slow=True),
    on("cortex-a53", "(mul_add_i32|unpack_i8)", slow=True),
    on(WASM, "wasm_dot_i8"),
]
FOR_BFLOATS = [
    on("cooperlake", "avx512_bf16", "avx512_bf16"),
    on("x86-64-v3", "(fma_f32|unpack_bf16)", "avx2"),
    on("x86-64,diamondrapids", "unpack_bf16", slow=True),
    on("neoverse-v2", "neon_bfdot", slow=True),
    on(WASM, "(fma_f32|unpack_bf16)", slow=True),
]
# The rows, the depth and the columns. The depths leave every remainder of a group.
PRODUCTS = [(1, 37, 131), (3, 1, 3), (53, 18, 96), (7, 3, 17), (13, 4099, 21)]
# The image, the filter, the stride and the dilation. The third has runs of a single channel.
CONVOLUTIONS = [
    ((2, 13, 11, 3), (3, 3, 3, 19), 2, 1),
    ((1, 9, 10, 12), (3, 2, 12, 32), 1, 1),
    ((1, 12, 9, 1), (2, 3, 1, 16), 1, 2),
    ((1, 6, 7, 10), (3, 2, 5, 18), 1, 1),
]
WINDOWS = [((2, 9, 19, 37), (3, 3), 1), ((1, 11, 6, 16), (5, 5), 2), ((1, 3, 4, 5), (2, 7), 1)]


@pytest.fixture(params=[False, True], ids=["static", "dynamic"])
def graph(request):
    return Graph(dynamic=request.param)


def cast(graph, x, dtype):
    dtype = np.dtype(dtype)
    return graph.add("Cast", [x], x.value, dtype, T=None, SrcT=x.dtype, DstT=dtype)


def extremes(graph, dtype, *shape):
    """Half of the bytes are at the ends of their range, where a sum of pairs would saturate."""
    limits = np.iinfo(dtype)
    values = graph.rng.integers(limits.min, limits.max + 1, shape)
    ends = graph.rng.choice([limits.min, limits.max], shape)
    return np.where(graph.rng.random(shape) < 0.5, values, ends).astype(dtype)


def is_instruction(microkernel):
    return microkernel.startswith(("avx", "neon"))


def expecting(microkernel):
    def check(text):
        for kind in ["contraction"] + ["window"] * is_instruction(microkernel):
            assert re.search(rf'cpu\.{kind}<[^>]*microkernel = "{microkernel}"', text)
        return text

    return check


def convolve(graph, x, w, stride, dilation):
    kernel = w.value.shape
    groups = x.value.shape[3] // kernel[2]
    windows = slide(x.value, kernel[:2], stride, dilation, "SAME", fill=0)
    parts = zip(np.split(windows, groups, 3), np.split(w.value, groups, 3), strict=True)
    sums = np.concatenate([np.einsum("nyxcij,ijck->nyxk", *part) for part in parts], 3)
    steps = {"strides": [1, stride, stride, 1], "dilations": [1, dilation, dilation, 1]}
    return graph.add("Conv2D", [x, w], sums, padding="SAME", **steps)


def add_layers(graph, make_input, make_weights, limits):
    for rows, depth, columns in PRODUCTS:
        x, w = make_input(rows, depth), make_weights(depth, columns)
        y = graph.add("MatMul", [x, w], x.value @ w.value)
        graph.expect(graph.runs_as(y, "contraction"), **limits(depth))
    for image, kernel, stride, dilation in CONVOLUTIONS:
        y = convolve(graph, make_input(*image), make_weights(*kernel), stride, dilation)
        graph.expect(graph.runs_as(y, "contraction"), **limits(np.prod(kernel[:3])))
    for image, window, stride in WINDOWS:
        y = convolve(graph, make_input(*image), make_weights(*window, 1, image[3]), stride, 1)
        graph.expect(graph.runs_as(y, "window"), **limits(np.prod(window)))


@pytest.mark.parametrize("cpu, microkernel", FOR_BYTES)
def test_bytes_are_exact(graph, cpu, microkernel, tmp_path):
    def make_input(*shape):
        dtype = [np.uint8, np.int8][len(graph.feeds) % 2]
        x = graph.input(extremes(graph, dtype, *shape), static_axes=[3])
        return cast(graph, x, np.int32)

    def make_weights(*shape):
        return cast(graph, graph.constant(extremes(graph, np.int8, *shape)), np.int32)

    add_layers(graph, make_input, make_weights, lambda terms: {})
    graph.check(tmp_path, cpu, edit=expecting(microkernel))


@pytest.mark.parametrize(
    "cpu, microkernel",
    [
        on("cascadelake", "avx512_vnni", "avx512_vnni"),
        on("x86-64", "unpack_i8"),
        on("x86-64-v3", "x86_madd_i8", "avx2"),
        on("neoverse-v2", "neon_usdot", slow=True),
    ],
)
def test_bytes_that_are_not_weights(graph, cpu, microkernel, tmp_path):
    """The right operand is copied to panels, in slabs that end inside a group."""
    pairs = [(np.uint8, np.int8)]
    if not is_instruction(microkernel):
        pairs += [(np.int8, np.int8), (np.uint8, np.uint8), (np.int8, np.uint8)]
    for (left, right), transposed in itertools.product(pairs, [False, True]):
        a, b = extremes(graph, left, 23, 203), extremes(graph, right, 203, 45)
        x = cast(graph, graph.input(a), np.int32)
        w = cast(graph, graph.input(b.T.copy() if transposed else b), np.int32)
        y = graph.add("MatMul", [x, w], x.value @ b, transpose_b=transposed)
        graph.expect(graph.runs_as(y, "contraction"))

    def edit(text):
        text = re.sub(r'microkernel = "\w+"', f'microkernel = "{microkernel}"', text)
        return re.sub(r"block_k = \d+", "block_k = 90", text)

    graph.check(tmp_path, cpu, edit=edit)


@pytest.mark.parametrize("cpu, microkernel", FOR_BFLOATS)
def test_bfloats(graph, cpu, microkernel, tmp_path):
    def make(source, *shape, **options):
        node = source(graph.random(*shape, dtype=ml_dtypes.bfloat16), **options)
        node.value = node.value.astype(float)
        return cast(graph, node, np.float32)

    def make_input(*shape):
        return make(graph.input, *shape, static_axes=[3])

    def make_weights(*shape):
        # Small constants would be widened when compiling.
        if np.prod(shape) > 4096:
            return make(graph.constant, *shape)
        return make(graph.input, *shape, static_axes=range(4))

    add_layers(graph, make_input, make_weights, lambda terms: {"atol": 1e-6 * terms})
    # An incomplete group is filled with zeros, and not with the infinity that follows it.
    x = make_input(9, 7)
    graph.feeds[list(graph.feeds)[-1]][1::2, [0, 5]] = np.inf
    x.value[1::2, [0, 5]] = np.inf
    w = make(graph.input, 7, 16)
    with np.errstate(invalid="ignore"):
        graph.expect(graph.add("MatMul", [x, w], x.value @ w.value), atol=1e-5)
    graph.check(tmp_path, cpu, edit=expecting(microkernel))


@pytest.mark.parametrize("cpu", [*list_processors(), EMULATOR])
def test_weights_are_widened_in_registers(graph, cpu, tmp_path):
    """One row reads the panels themselves, and many a copy. The last panel overhangs."""
    for rows, dtype, transposed in [
        (1, np.int8, False),
        (2, np.float16, True),
        (29, np.int8, True),
        (29, np.uint8, False),
    ]:
        x = graph.input(graph.random(rows, 75), static_axes=[1])
        shape = (203, 75) if transposed else (75, 203)
        if dtype == np.float16:
            w = cast(graph, graph.constant(graph.random(*shape, dtype=dtype)), np.float32)
        else:
            w = cast(graph, graph.constant(extremes(graph, dtype, *shape)), np.float32)
            scale = graph.random(*((203, 1) if transposed else (203,))) / 256
            w = graph.add("Mul", [w, graph.constant(scale)], w.value * scale)
        value = x.value @ (w.value.T if transposed else w.value)
        y = graph.add("MatMul", [x, w], value, transpose_b=transposed)
        on_gpu = "contraction" if graph.dynamic or rows >= 8 else "reduction"
        graph.expect(graph.runs_as(y, "contraction", on_gpu), **tolerance(x, 75))

    def edit(text):
        # No kernel stores the wide weights.
        assert len(re.findall(r"host\.launch @", text)) == 4 * len(str(cpu).split(","))
        return text

    graph.check(tmp_path, cpu, edit=edit)


@pytest.mark.parametrize("cpu", list_processors())
def test_rounding_to_bfloat16(cpu, tmp_path):
    graph = Graph(dynamic=False)
    ties = np.uint32([0x3F808000, 0x3F818000, 0x7F7FFFFF, 0xFF7F8000, 0x7F800001, 0xFFFFFFFF])
    values = np.concatenate([ties.view(np.float32), [np.inf, 0], graph.random(99)], dtype="f4")
    with np.errstate(invalid="ignore"):
        x = graph.input(values)
        x.value = values.astype(ml_dtypes.bfloat16).astype(float)
    bfloat = np.dtype(ml_dtypes.bfloat16)
    narrow = graph.add("Cast", [x], x.value, bfloat, T=None, SrcT=x.dtype, DstT=bfloat)
    narrow.value = x.value
    graph.expect(graph.runs_as(cast(graph, narrow, np.float32), "elementwise"))
    graph.check(tmp_path, cpu)
