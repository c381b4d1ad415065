"""Winograd's method may change an output's rounding, and nothing else."""

import itertools
import re
import subprocess

import ml_dtypes
import numpy as np
import pytest
import tfimp
from kernel_graph import COMPILER, Graph, list_processors
from numpy.lib.stride_tricks import sliding_window_view

# The image's height, width and channels, and the window.
LAYERS = {
    "3x3": ((18, 21, 40), (3, 3)),
    "deep 3x3": ((15, 18, 128), (3, 3)),
    "staged": ((50, 49, 32), (3, 3)),
    "5x5": ((17, 20, 32), (5, 5)),
    "1x7": ((9, 19, 120), (1, 7)),
    "7x1": ((18, 9, 120), (7, 1)),
    "3x2": ((20, 20, 64), (3, 2)),
}
OUTPUTS = 83
PROCESSORS = [cpu for cpu in list_processors() if isinstance(cpu, str)]


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def convolve(x, w):
    """Returns what `SAME` padding gives, in double precision."""
    padding = [(0, 0), *(((taps - 1) // 2, taps // 2) for taps in w.shape[:2]), (0, 0)]
    windows = sliding_window_view(np.pad(x.astype(float), padding), w.shape[:2], (1, 2))
    with np.errstate(invalid="ignore"):
        return np.tensordot(windows, w.astype(float), [(4, 5, 3), (0, 1, 2)])


def build(folder, image, w, cpu="native", dynamic=False, options=()):
    """Returns the model, and whether it uses Winograd's method."""
    graph = Graph(dynamic)
    x = graph.input(np.zeros((1, *image), np.float32), static_axes=[3])
    y = graph.add("Conv2D", [x, graph.constant(w)], 0, strides=[1, 1, 1, 1], padding="SAME")
    source, library = folder / "graph.pbtxt", folder / "graph.so"
    source.write_text("\n".join(graph.lines))
    flags = [f"--input={x.name}={graph.shapes[x.name]}", f"--output={y.name}", f"--cpu={cpu}"]
    subprocess.run([COMPILER, source, "-o", library, *flags, *options], check=True)
    return tfimp.load(library), b"graph.winograd_" in library.read_bytes()


def changed(x, place, value):
    x = x.copy()
    x[place] = value
    return x


def list_hard_images(x):
    _, height, width, channels = x.shape
    for y in range(4):
        pixel = np.s_[0, height // 2 + y, width // 2 - y]
        for value in np.nan, np.inf, -np.inf, 1e3, 1e5, 1e8, 1e25:
            yield changed(x, (*pixel, 5), value)
        yield changed(x, pixel, 1e4 * x[pixel])
        yield changed(0 * x, pixel, x[pixel])
        yield changed(0 * x, (*pixel, channels - 1), 1)
        yield changed(x, np.s_[:, 2 + y : 7 + y, 3 + y : 10 + y], 0)
        yield changed(x, np.s_[:, :, : 8 + y], 1e-5 * x[:, :, : 8 + y])
    yield changed(x, np.s_[0, -1, -1, -1], np.nan)
    # The sums of these are finite, but those of the transforms would not be.
    yield np.float32(3e37) * np.sign(x) * (normal(*x.shape, seed=1) > 2)
    yield np.float32(1e-30) * x * (normal(1, height, width, 1) > 1)
    yield x * (normal(*x.shape, seed=2) > 2.5)
    yield x * 10 ** (3 * normal(1, height, width, 1))
    yield 0 * x


def check(model, x, w):
    """An error must be small beside the terms of the output's own window."""
    result, expected = model(x), convolve(x, w)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(result[~finite], expected[~finite])
    bound = 1e-5 * convolve(abs(x), abs(w))
    assert np.all(abs(result[finite] - expected[finite]) <= bound[finite])


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("cpu", PROCESSORS)
@pytest.mark.parametrize("layer", LAYERS)
def test_an_error_depends_on_its_own_window(layer, cpu, dynamic, tmp_path):
    image, window = LAYERS[layer]
    w = normal(*window, image[2], OUTPUTS, seed=3) / 16
    model, is_transformed = build(tmp_path, image, w, cpu, dynamic)
    assert is_transformed
    x = normal(1, *image)
    for hard in list_hard_images(x):
        check(model, hard, w)

    # Tiny images are computed directly, and usual ones are not: they round differently.
    for usual in x, np.maximum(x - 0.5, 0), x + 1000:
        check(model, usual, w)
        direct = model(usual * np.float32(2**-60)) * 2**60
        assert np.mean(np.any(model(usual) != direct, -1)) > 0.97


@pytest.mark.parametrize(
    "image, window, tile",
    [
        ((15, 18, 64), (3, 3), "4, 4"),
        ((15, 18, 128), (3, 3), "5, 3"),
        ((9, 9, 128), (3, 3), "3, 5"),
        ((18, 16, 64), (5, 5), "3, 2"),
        ((16, 18, 120), (1, 7), "1, 3"),
        ((16, 15, 256), (1, 3), "1, 5"),
    ],
)
def test_the_tile_fits_the_image(image, window, tile, tmp_path):
    w = normal(*window, image[2], OUTPUTS, seed=3) / 16
    model, _ = build(tmp_path, image, w, "x86-64")
    flags = ["--cpu=x86-64", "--input=Placeholder_0=1x{}x{}x{}".format(*image), "--emit=schedules"]
    text = subprocess.check_output([COMPILER, tmp_path / "graph.pbtxt", *flags], text=True)
    assert re.findall(r"winograd_output tile \[(.*?)\]", text) == [tile]
    for hard in list_hard_images(normal(1, *image)):
        check(model, hard, w)


@pytest.mark.skipif("x86-64-v3" not in PROCESSORS, reason="it is chosen only with AVX-512")
@pytest.mark.parametrize("image", [(7, 7, 256), (8, 8, 75), (4, 11, 160)], ids=str)
def test_a_small_image_takes_the_filter_as_it_is(image, tmp_path):
    w = normal(3, 3, image[2], OUTPUTS, seed=3) / 16
    model, _ = build(tmp_path, image, w)
    flags = ["--input=Placeholder_0=1x{}x{}x{}".format(*image), "--emit=schedules"]
    text = subprocess.check_output([COMPILER, tmp_path / "graph.pbtxt", *flags], text=True)
    assert "kernel.winograd_products" in text
    for hard in list_hard_images(normal(1, 14, 14, image[2])):
        check(model, hard[:, 5 : 5 + image[0], 3 : 3 + image[1]], w)
    x = normal(1, *image)
    direct = model(x * np.float32(2**-60)) * 2**60
    assert np.mean(np.any(model(x) != direct, -1)) > 0.97


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("image", [(30, 33, 64), (50, 49, 64)], ids=["whole", "staged"])
def test_bf16_adds_no_error_to_that_of_rounding(image, dynamic, tmp_path):
    def rounded(x):
        return x.astype(ml_dtypes.bfloat16).astype(np.float32)

    w = rounded(normal(3, 3, image[2], OUTPUTS, seed=3) / 16)
    model, is_transformed = build(tmp_path, image, w, "native", dynamic, ["--precision=bf16"])
    assert is_transformed
    x = rounded(normal(1, *image))
    for hard in itertools.islice(list_hard_images(x), 13):
        check(model, rounded(hard), w)
    direct = model(x * np.float32(2**-60)) * 2**60
    assert np.mean(np.any(model(x) != direct, -1)) > 0.97


def test_channels_count_by_their_weights(tmp_path):
    """Data that the filter ignores must not hide what the rest of a tile is like."""
    w = changed(normal(3, 3, 64, OUTPUTS) / 16, np.s_[:, :, :24], 0)
    model, is_transformed = build(tmp_path, (20, 20, 64), w)
    assert is_transformed
    for hard in list_hard_images(normal(1, 20, 20, 64)):
        check(model, changed(hard, np.s_[..., :24], 1e9), w)


@pytest.mark.parametrize("cpu", PROCESSORS)
def test_dead_channels_fill_no_window(cpu, tmp_path):
    """As in trained networks, a few outputs use channels that the rest all but ignore."""
    w = normal(3, 3, 64, OUTPUTS) / 16
    w[:, :, 3:15, 20:] *= 1e-9
    model, is_transformed = build(tmp_path, (20, 20, 64), w, cpu)
    assert is_transformed
    x = normal(1, 20, 20, 64)
    dead = np.s_[..., 3:15]
    for hard in list_hard_images(x):
        check(model, hard, w)
        # The outputs that use the channels see what they hold, and the others do not.
        check(model, changed(hard, dead, x[dead]), w)
        check(model, changed(x, dead, hard[dead]), w)
    direct = model(x * np.float32(2**-60)) * 2**60
    assert np.mean(np.any(model(x) != direct, -1)) > 0.97


def with_dead_channels(w, living):
    """Only the first output uses the first eight channels."""
    w = changed(w, np.s_[:, :, :8, 1:], 1e-9 * w[:, :, :8, 1:])
    return changed(w, np.s_[:, :, 8:], living(w[:, :, 8:]))


UNSAFE_FILTERS = {
    "ones": np.ones_like,
    "integers": lambda w: np.sign(w) * np.ceil(100 * abs(w)),
    "one channel of halves": lambda w: changed(w, np.s_[..., 7], 0.5),
    "a masked tap": lambda w: changed(w, np.s_[2, 2], 0),
    "a faint tap": lambda w: changed(w, np.s_[0, 1], 1e-4 * w[0, 1]),
    "pruned": lambda w: w * (abs(w) > 0.1),
    "groups": lambda w: changed(w, np.s_[:, :, :32, :20], 0),
    "many dead channels": lambda w: changed(w, np.s_[:, :, :20, 5:], 0),
    "an output of only dead channels": lambda w: with_dead_channels(
        w, lambda rest: changed(rest, np.s_[..., 0], 0)
    ),
    "ones but for dead channels": lambda w: with_dead_channels(w, np.ones_like),
    "an infinity": lambda w: changed(w, np.s_[1, 1, 1, 1], np.inf),
    "huge": lambda w: w * 1e30,
}


@pytest.mark.parametrize("name", UNSAFE_FILTERS)
def test_an_unsafe_filter_is_left_alone(name, tmp_path):
    w = normal(3, 3, 64, OUTPUTS)
    assert build(tmp_path, (20, 20, 64), w)[1]
    assert not build(tmp_path, (20, 20, 64), UNSAFE_FILTERS[name](w))[1]


def test_sums_of_short_numbers_are_exact(tmp_path):
    """The weights have 15 bits, as if they had been stored as halves."""
    w = normal(3, 3, 32, OUTPUTS)
    w = np.sign(w) * np.ceil(4096 * abs(w)) / 4096
    model, is_transformed = build(tmp_path, (20, 20, 32), w)
    assert is_transformed
    x = np.round(normal(1, 20, 20, 32))
    np.testing.assert_array_equal(model(x), convolve(x, w))
    check(model, normal(1, 20, 20, 32), w)
