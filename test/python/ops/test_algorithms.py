"""Takes the runtime's algorithms through the sizes at which they change their method.

Each model has unknown sizes, so that it is compiled once. NumPy gives the right values.
"""

import base64

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from numpy.testing import assert_allclose, assert_array_equal


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def build(function, *inputs):
    """Each input is a type and a rank."""
    specs = [tf.TensorSpec([None] * rank, dtype) for dtype, rank in inputs]
    return tfimp.compile(tf.function(function, input_signature=specs, autograph=False))


def assert_near(result, expected, epsilons):
    assert result.shape == expected.shape
    limit = epsilons * np.finfo(result.dtype).eps * np.abs(expected).max()
    assert_allclose(result, expected, rtol=0, atol=limit)


# Each radix; large primes and their doubles; and lines too long to take eight at once.
LENGTHS = [*range(1, 20), 31, 37, 62, 64, 74, 105, 128, 400, 961, 1009, 2018, 4100, 6561, 2**15]


@pytest.mark.parametrize(
    ("real", "complex_"), [("float32", "complex64"), ("float64", "complex128")]
)
def test_fourier_transforms(rng, real, complex_):
    def transform(x, z):
        length = tf.shape(x)[1:]
        half = z[:, : length[0] // 2 + 1]
        signal = tf.signal
        both = signal.fft(z), signal.ifft(z), signal.fft2d(z)
        return *both, signal.rfft(x, length), signal.irfft(half, length)

    model = build(transform, (real, 2), (complex_, 2))
    for length in LENGTHS:
        for count in 1, 11:
            x = rng.normal(size=(count, length)).astype(real)
            z = (x + 1j * rng.normal(size=x.shape)).astype(complex_)
            wide = z.astype(complex)
            expected = [np.fft.fft(wide), np.fft.ifft(wide), np.fft.fft2(wide)]
            expected += [np.fft.rfft(wide.real), np.fft.irfft(wide, length)]
            for result, exact in zip(model(x, z), expected, strict=True):
                assert_near(result, exact, 2 if real == "float32" else 16)


def test_a_nan_stays_in_its_line_of_a_transform(rng):
    x = rng.normal(size=(9, 16)).astype("float32")
    x[[2, 8], 5] = np.nan
    spectrum = build(lambda x: tf.signal.rfft(x, [16]), ("float32", 2))(x)
    assert_array_equal(np.isnan(spectrum).any(1), np.isnan(x).any(1))


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_ranking(rng, dtype):
    def rank(x, k):
        nth = [tf.raw_ops.NthElement(input=x, n=k - 1, reverse=order) for order in (True, False)]
        return tf.math.top_k(x, k).indices, *nth

    model = build(rank, (dtype, 2), ("int32", 0))
    for width in 1, 8, 9, 32, 33, 64, 300, 5000:
        rising = np.arange(width) - width // 2
        rows = [rng.normal(0, scale, width) for scale in (1, 1e3, 1e17)]
        x = np.array([*rows, rng.integers(-2, 2, width), rising, -rising, rising * 0], dtype)
        order = np.argsort(-x, kind="stable")
        for k in {1, min(2, width), width // 40 + 1, width // 2 + 1, width}:
            positions, highest, lowest = model(x, k)
            assert_array_equal(positions, order[:, :k])
            assert_array_equal(highest, np.sort(x)[:, -k])
            assert_array_equal(lowest, np.sort(x)[:, k - 1])


def test_unique_and_where(rng):
    def find(x):
        rows = tf.raw_ops.UniqueV2(x=tf.stack([x % 2, x // 2], 1), axis=[0]).idx
        return *tf.unique(x), rows, tf.where(x % 3 == 0)

    model = build(find, ("int64", 1))
    for count, distinct in (0, 1), (1, 1), (600, 10**9), (30_000, 50), (30_000, 20_000):
        x = rng.integers(distinct, size=count) << 20
        values, numbers, rows, places = model(x)
        assert_array_equal(values, list(dict.fromkeys(x)))
        assert_array_equal(values[numbers], x)
        assert_array_equal(rows, numbers)
        assert_array_equal(places, np.argwhere(x % 3 == 0))


def test_decompositions(rng):
    def decompose(a, b):
        linalg = tf.linalg
        gram = tf.matmul(a, a, transpose_b=True)
        q, r = linalg.qr(b)
        s, u, v = linalg.svd(b)
        solutions = [linalg.triangular_solve(a, b, lower=lower) for lower in (True, False)]
        products = q @ r, tf.matmul(u * s, v, transpose_b=True)
        return linalg.solve(a[::-1], b), linalg.cholesky(gram), *solutions, *products

    model = build(decompose, ("float64", 2), ("float64", 2))
    for size, count in (1, 1), (7, 3), (9, 17), (33, 1), (70, 33), (200, 150), (40, 530):
        a = rng.normal(size=(size, size)) / size + 2 * np.eye(size)
        b = rng.normal(size=(size, count))
        expected = [np.linalg.solve(a[::-1], b), np.linalg.cholesky(a @ a.T)]
        expected += [np.linalg.solve(np.tril(a), b), np.linalg.solve(np.triu(a), b), b, b]
        for result, exact in zip(model(a, b), expected, strict=True):
            assert_near(result, exact, 200)


def test_decimals_are_rounded_once(rng):
    numbers = rng.normal(size=2000) * 10.0 ** rng.integers(-6, 9, 2000)
    texts = [f"{number:.{index % 12}f}" for index, number in enumerate(numbers)]
    texts += ["-0", ".5", "5.", "16777217", "8388608.5"]

    def parse(text):
        return tf.strings.to_number(text, tf.float32), tf.strings.to_number(text, tf.float64)

    model = build(parse, ("string", 1))
    for result, expected in zip(model(texts), parse(texts), strict=True):
        assert result.tobytes() == expected.numpy().tobytes()
    for text in ".", "-", "1.2.3", "1-":
        with pytest.raises(tfimp.RunError, match="cannot convert"):
            model([text])


def test_strings_of_every_length(rng):
    def encode(text):
        digits = tf.io.encode_base64(text, pad=True)
        return digits, tf.io.decode_base64(digits), tf.unique(text).idx

    texts = [rng.bytes(length) for length in range(100)]
    digits, decoded, numbers = build(encode, ("string", 1))(texts * 2)
    assert digits.tolist() == [base64.urlsafe_b64encode(text) for text in texts * 2]
    assert decoded.tolist() == texts * 2
    assert numbers.tolist() == [*range(100)] * 2
