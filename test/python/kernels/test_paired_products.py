"""Winograd's inner product may change a sum's rounding, and nothing else."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tfimp
from kernel_graph import COMPILER, Graph
from test_winograd import changed, convolve, normal

CPU_INFO = Path("/proc/cpuinfo").read_text()
pytestmark = pytest.mark.skipif(
    "AuthenticAMD" not in CPU_INFO
    or "avx512f" not in CPU_INFO
    or not re.search(r"cpu family\s*: 26\n", CPU_INFO),
    reason="only code for Zen 5 pairs, and that may use instructions that others lack",
)

# The image's height, width and channels, the window, and the outputs. The depths leave every
# remainder of a period, and the last is cut into slabs.
LAYERS = {
    "shallow": ((7, 11, 98), (1, 1), 200),
    "tall": ((33, 31, 131), (1, 1), 256),
    "window": ((5, 17, 23), (1, 9), 250),
    "rows": ((19, 3, 20), (9, 1), 288),
    "odd": ((1, 43, 199), (1, 1), 160),
    "uneven blocks": ((17, 17, 260), (1, 1), 192),
    "deep": ((3, 9, 2500), (1, 1), 192),
}


def build(folder, image, w, dynamic=False, options=(), cpu="native"):
    """Returns the model on one thread and on three, and whether it pairs."""
    graph = Graph(dynamic)
    x = graph.input(np.zeros((1, *image), np.float32), static_axes=[3])
    y = graph.add("Conv2D", [x, graph.constant(w)], 0, strides=[1, 1, 1, 1], padding="SAME")
    source, schedules, library = (folder / f"graph.{kind}" for kind in ["pbtxt", "mlirbc", "so"])
    source.write_text("\n".join(graph.lines))
    flags = [f"--input={x.name}={graph.shapes[x.name]}", f"--output={y.name}", f"--cpu={cpu}"]
    subprocess.run(
        [COMPILER, source, "-o", schedules, "--emit=schedules", *flags, *options], check=True
    )
    subprocess.run([COMPILER, schedules, "-o", library], check=True)
    models = [tfimp.load(library, threads=threads) for threads in [1, 3]]
    return models, b"paired_f32" in schedules.read_bytes()


def check(models, x, w):
    """An error must be small beside the output's own terms, with any number of threads."""
    result, expected = models[0](x), convolve(x, w)
    assert result.tobytes() == models[1](x).tobytes()
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(result[~finite], expected[~finite])
    bound = 1e-5 * convolve(abs(x), abs(w))
    assert np.all(abs(result[finite] - expected[finite]) <= bound[finite])


def compare_with_plain(model, x, w):
    """Tiny rows get plain steps. Usual ones must round otherwise, but hardly more."""
    result, plain = model(x), model(x * np.float32(2**-60)) * np.float32(2**60)
    assert np.mean(np.any(result != plain, -1)) > 0.7
    expected = convolve(x, w)
    assert np.linalg.norm(result - expected) < 2.5 * np.linalg.norm(plain - expected)


def list_hard_images(x):
    _, height, width, channels = x.shape
    pixel = np.s_[0, height // 2, width // 2]
    for value in np.nan, np.inf, -np.inf, 1e2, 1e4, 1e8, 1e25:
        for channel in 0, 4, channels - 1:
            yield changed(x, (*pixel, channel), value)
    yield changed(0 * x, (*pixel, 3), 0.3)
    yield changed(x, pixel, 0)
    yield x * 10 ** (4 * normal(1, height, width, 1, seed=4))
    yield x * 10 ** (2 * normal(channels, seed=5))
    yield x * (normal(*x.shape, seed=2) > 2)
    yield x * np.float32(1e-25)
    yield x * np.float32(1e30)
    yield 0 * x


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("layer", LAYERS)
def test_an_error_depends_on_its_own_terms(layer, dynamic, tmp_path):
    image, window, outputs = LAYERS[layer]
    w = normal(*window, image[2], outputs, seed=3) / 16
    models, is_paired = build(tmp_path, image, w, dynamic)
    assert is_paired
    x = normal(1, *image)
    for hard in list_hard_images(x):
        check(models, hard, w)
    for usual in x, np.maximum(x, 0), x + 1000, x / 3000:
        check(models, usual, w)
        compare_with_plain(models[0], usual, w)


def list_hard_weights(w):
    yield changed(w, np.s_[..., 7], 0)
    yield changed(w, np.s_[..., 7], 1e-4 * w[..., 7])
    yield changed(w, np.s_[..., 7], 1e4 * w[..., 7])
    yield changed(w, np.s_[..., 5, 7], np.inf)
    yield changed(w, np.s_[..., :70, :], 1e-6 * w[..., :70, :])
    yield w * (normal(*w.shape, seed=1) > 1.5)
    yield w * np.float32(1e-30)


def test_weights_that_are_unlike_the_rest(tmp_path):
    x = normal(1, 4, 9, 192)
    for number, w in enumerate(list_hard_weights(normal(1, 1, 192, 256, seed=3))):
        folder = tmp_path / str(number)
        folder.mkdir()
        models, _ = build(folder, x.shape[1:], w)
        check(models, x, w)
        check(models, changed(x, np.s_[..., :70], 1e6 * x[..., :70]), w)


@pytest.mark.parametrize("bits", [(1, 15), (15, 1), (8, 8)], ids=str)
def test_sums_of_integers_stay_exact(bits, tmp_path):
    rng = np.random.default_rng(0)
    x, w = (
        rng.integers(-(2**count), 2**count, shape).astype(np.float32)
        for count, shape in zip(bits, [(1, 4, 9, 192), (1, 1, 192, 256)], strict=True)
    )
    models, _ = build(tmp_path, x.shape[1:], w)
    np.testing.assert_array_equal(models[0](x), convolve(x, w))


def test_an_object_for_several_processors(tmp_path):
    w = normal(1, 1, 192, 256, seed=3)
    models, is_paired = build(tmp_path, (4, 9, 192), w, cpu="x86-64-v3,znver5")
    assert is_paired
    check(models, normal(1, 4, 9, 192), w)


def test_no_winograd_turns_it_off(tmp_path):
    image, window, outputs = LAYERS["shallow"]
    _, is_paired = build(
        tmp_path, image, normal(*window, image[2], outputs), options=["--no-winograd"]
    )
    assert not is_paired
