"""Checks the kernels that have stages against NumPy: rows, attention and chains of layers."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from kernel_graph import EMULATOR, Graph, list_processors
from test_schedules import add_epilogue, slide


@pytest.fixture(params=[*list_processors(), EMULATOR])
def cpu(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["static", "dynamic"])
def graph(request):
    return Graph(dynamic=request.param)


def add_softmax(graph, x):
    with np.errstate(invalid="ignore"):
        powers = np.exp(x.value - x.value.max(-1, keepdims=True, initial=-np.inf))
        return graph.add("Softmax", [x], powers / powers.sum(-1, keepdims=True))


def add_mean(graph, x):
    mean = x.value.mean(-1, keepdims=True)
    return graph.add("Mean", [x, graph.constant([-1])], mean, keep_dims=True)


def test_rows(graph, cpu, tmp_path):
    for shape in (3, 5, 9), (70, 64), (2, 1333):
        values = 20 * graph.random(*shape)
        values[0, ..., 3] = -np.inf
        values[1, ..., 2] = np.nan
        y = add_softmax(graph, graph.input(values))
        graph.expect(graph.runs_as(y, "rows"), rtol=1e-5)

        x = graph.input(graph.random(*shape) + 3, static_axes=[len(shape) - 1])
        mean = add_mean(graph, x)
        centred = graph.add("Sub", [x, mean], x.value - mean.value)
        variance = add_mean(graph, graph.add("Square", [centred], centred.value**2))
        graph.runs_as(variance, "rows")
        scale = graph.add("Rsqrt", [variance], variance.value**-0.5)
        y = graph.add("Mul", [centred, scale], centred.value * scale.value)
        graph.expect(add_epilogue(graph, y), atol=1e-5)
    graph.check(tmp_path, cpu)


def add_einsum(graph, equation, x, y):
    with np.errstate(invalid="ignore"):
        expected = np.einsum(equation, x.value, y.value.astype(float))
    product = graph.add("Einsum", [x, y], expected, equation=equation, N=2)
    product.value = expected
    return product


def add_cast(graph, x, dtype):
    """The expected value is rounded, but stays in double precision."""
    dtype = np.dtype(dtype)
    y = graph.add("Cast", [x], x.value, dtype, T=None, SrcT=x.dtype, DstT=dtype)
    y.value = x.value.astype(dtype).astype(float)
    return y


def add_scores(graph, queries, keys, depth, dtype=np.float32):
    """Returns `[batch, head, query, key]`, for two batches of three heads."""
    q, k = (
        add_cast(graph, graph.input(graph.random(2, length, 3, depth), static_axes=[2, 3]), dtype)
        for length in (queries, keys)
    )
    return add_einsum(graph, "bqhd,bkhd->bhqk", q, k)


def add_output(graph, weights, values, dtype=np.float32):
    v = add_cast(graph, graph.input(values, static_axes=[2, 3]), dtype)
    return graph.runs_as(add_einsum(graph, "bhqk,bkhe->bqhe", weights, v), "attention")


def add_select(graph, mask, x, otherwise):
    other = graph.constant(np.float32(otherwise))
    expected = np.where(mask.value, x.value, otherwise)
    return graph.add("SelectV2", [mask, x, other], expected, np.float32, T=x.dtype)


def add_causal_mask(graph, length):
    steps = graph.input(np.arange(length, dtype=np.int32))
    column = graph.add("ExpandDims", [steps, graph.constant(1)], steps.value[:, None])
    return graph.add("GreaterEqual", [column, steps], column.value >= steps.value, bool)


def test_attention_of_any_size(graph, cpu, tmp_path):
    for queries, keys, depth, channels in (5, 3, 7, 2), (67, 301, 64, 80), (290, 128, 32, 32):
        scores = add_scores(graph, queries, keys, depth)
        bias = graph.input(5 * graph.random(1, 3, queries, keys), static_axes=[0, 1])
        logits = graph.add("AddV2", [scores, bias], scores.value + bias.value)
        y = add_output(graph, add_softmax(graph, logits), graph.random(2, keys, 3, channels))
        graph.expect(add_epilogue(graph, y), atol=1e-5)
    graph.check(tmp_path, cpu)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float16])
def test_attention_in_narrow_types(graph, cpu, dtype, tmp_path):
    for queries, keys, depth, channels in (13, 3, 3, 5), (29, 135, 33, 48):
        weights = add_softmax(graph, add_scores(graph, queries, keys, depth, dtype))
        y = add_output(graph, weights, graph.random(2, keys, 3, channels), dtype)
        graph.expect(add_cast(graph, y, np.float32), atol=4 * float(ml_dtypes.finfo(dtype).eps))
    graph.check(tmp_path, cpu)


def test_masks_skip_only_what_vanishes(graph, cpu, tmp_path):
    """Values that are masked still count if they are not finite, as they do in TensorFlow."""
    length = 300
    values = graph.random(2, length, 3, 20)
    values[0, -1, 0, 3] = np.inf
    values[1, 200, 1, 0] = np.nan
    for hidden in -1e9, -np.inf, -20:
        mask = add_causal_mask(graph, length)
        logits = add_select(graph, mask, add_scores(graph, length, length, 16), hidden)
        graph.expect(add_output(graph, add_softmax(graph, logits), values), atol=1e-5)

    # A score may be large enough to get past a mask that is only added to it.
    keys = graph.random(2, length, 3, 16)
    keys[0, 280] *= 1e5
    keys[1, 290, 2] = np.nan
    q = graph.input(graph.random(2, 20, 3, 16), static_axes=[2, 3])
    scores = add_einsum(graph, "bqhd,bkhd->bhqk", q, graph.input(keys, static_axes=[2, 3]))
    padding = graph.input(np.where(np.arange(length) < 100, 0, -1e3).astype(np.float32))
    logits = graph.add("AddV2", [scores, padding], scores.value + padding.value)
    y = add_output(graph, add_softmax(graph, logits), graph.random(2, length, 3, 20))
    graph.expect(y, atol=1e-5)
    graph.check(tmp_path, cpu)


def test_queries_that_see_few_keys_or_none(graph, cpu, tmp_path):
    seen = graph.rng.random((2, 1, 9, 270)) < 0.5
    seen[:, :, 0] = False
    seen[:, :, 1, :-1] = False
    seen[:, :, 1, -1] = True
    for hidden, masks_weights in itertools.product([-np.inf, -1e9], [False, True]):
        mask = graph.input(seen, static_axes=[1])
        weights = add_softmax(graph, add_select(graph, mask, add_scores(graph, 9, 270, 8), hidden))
        if masks_weights:
            weights = add_select(graph, mask, weights, 0)
        graph.expect(add_output(graph, weights, graph.random(2, 270, 3, 16)), atol=1e-5)
    graph.check(tmp_path, cpu)


def test_a_mask_after_the_softmax_drops_nan(graph, cpu, tmp_path):
    """Each odd logit spoils two rows. The first keeps one weight, and the second none."""
    bias = graph.random(8, 270)
    bias[0:2] = -np.inf
    bias[2:4, 5] = np.inf
    bias[4:6, 140] = np.nan
    kept = np.zeros(bias.shape, bool)
    kept[::2, -1] = True
    scores = add_scores(graph, 8, 270, 8)
    logits = graph.add("AddV2", [scores, graph.constant(bias)], scores.value + bias)
    weights = add_select(graph, graph.input(kept, static_axes=[1]), add_softmax(graph, logits), 0)
    y = add_output(graph, weights, graph.random(2, 270, 3, 16))
    assert np.isnan(y.value[:, 0:6:2]).all()
    assert not y.value[:, 1::2].any()
    graph.expect(y, atol=1e-5)
    graph.check(tmp_path, cpu)


def test_attention_whose_sizes_are_found_to_be_special(cpu, tmp_path):
    graph = Graph(dynamic=True)
    # One key's score is spread over all the keys of a bias.
    scores = add_scores(graph, 7, 1, 8)
    bias = graph.input(graph.random(150))
    logits = graph.add("AddV2", [scores, bias], scores.value + bias.value)
    y = add_output(graph, add_softmax(graph, logits), graph.random(2, 150, 3, 4))
    graph.expect(y, atol=1e-5)
    for queries, keys in (1, 40), (6, 0), (0, 6):
        weights = add_softmax(graph, add_scores(graph, queries, keys, 8))
        graph.expect(add_output(graph, weights, graph.random(2, keys, 3, 4)), atol=1e-5)
    graph.check(tmp_path, cpu)


def test_heads_that_share_their_keys(graph, cpu, tmp_path):
    q = graph.input(graph.random(2, 11, 2, 3, 16), static_axes=[2, 3, 4])
    k, v = (graph.input(graph.random(2, 140, 2, 16), static_axes=[2, 3]) for _ in range(2))
    weights = add_softmax(graph, add_einsum(graph, "btkgh,bskh->bkgts", q, k))
    y = add_einsum(graph, "bkgts,bskh->btkgh", weights, v)
    graph.expect(graph.runs_as(y, "attention"), atol=1e-5)
    graph.check(tmp_path, cpu)


@pytest.mark.parametrize("cpu", list_processors())
@pytest.mark.parametrize("dtype", [np.int8, np.int32])
def test_a_truncated_last_lane_stays_within_its_row(cpu, dtype, tmp_path):
    """Chains need that of their rings. Here a guard page follows each output."""
    graph = Graph(dynamic=False)
    wide = np.int32 if dtype == np.int8 else np.int64
    for size in 17, 25, 33, 897:
        x = graph.input(np.arange(size, dtype=wide) % 100)
        y = graph.add("Cast", [x], x.value, dtype, T=None, SrcT=x.dtype, DstT=np.dtype(dtype))
        graph.expect(graph.runs_as(y, "elementwise"))
    graph.check(tmp_path, cpu)


def add_layer(graph, x, op, size, stride, outputs=None, dilation=1):
    """Returns the layer's result, and its reduction."""
    channels = x.value.shape[-1]
    attributes = {"strides": [1, stride, stride, 1], "padding": "SAME"}
    if op == "MaxPool":
        windows = slide(x.value, (size, size), stride, 1, "SAME", -np.inf)
        y = graph.add(op, [x], windows.max((4, 5)), ksize=[1, size, size, 1], **attributes)
        return y, y
    windows = slide(x.value, (size, size), stride, dilation, "SAME")
    w = graph.constant(graph.random(size, size, channels, outputs or 1) / np.float32(size))
    if outputs:
        expected = np.tensordot(windows, w.value, [(4, 5, 3), (0, 1, 2)])
    else:
        expected = np.einsum("nyxcij,ijc->nyxc", windows, w.value[..., 0])
    y = graph.add(op, [x, w], expected, dilations=[1, dilation, dilation, 1], **attributes)
    return add_epilogue(graph, y), y


@pytest.mark.parametrize("cpu", list_processors())
def test_chains_of_layers(graph, cpu, tmp_path):
    depthwise = "DepthwiseConv2dNative"
    for size, stride, dilation in (3, 1, 1), (5, 2, 1), (3, 1, 2), (9, 1, 1):
        x = graph.input(graph.random(2, 61, 59, 12), static_axes=[1, 2, 3])
        y, _ = add_layer(graph, x, "Conv2D", 1, 1, outputs=72)
        y, _ = add_layer(graph, y, depthwise, size, stride, dilation=dilation)
        y, product = add_layer(graph, y, "Conv2D", 1, 1, outputs=12)
        if stride == 1:
            graph.runs_as(product, "chain")
            y = graph.add("AddV2", [x, y], x.value + y.value)
        graph.expect(y, atol=2e-4)

    # A stage that the next layer reads twice, beside a product of its own.
    x = graph.input(graph.random(1, 40, 41, 8), static_axes=[1, 2, 3])
    (gate, _), (y, _) = (add_layer(graph, x, "Conv2D", 1, 1, outputs=40) for _ in range(2))
    gated = graph.add("Mul", [gate, y], gate.value * y.value)
    graph.expect(graph.add("AddV2", [gated, gate], gated.value + gate.value), atol=1e-4)

    x = graph.input(graph.random(1, 150, 141, 3), static_axes=[1, 2, 3])
    y, _ = add_layer(graph, x, "Conv2D", 7, 2, outputs=40)
    y, _ = add_layer(graph, y, "MaxPool", 3, 2)
    graph.expect(graph.runs_as(y, "chain"), atol=1e-4)
    graph.check(tmp_path, cpu)
