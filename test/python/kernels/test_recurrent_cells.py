"""A recurrent step is one kernel, whose sums for the next step change no result."""

from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from numpy.testing import assert_allclose, assert_array_equal

FEATURES = 5
pytestmark = pytest.mark.skipif(
    "avx512f" not in Path("/proc/cpuinfo").read_text(), reason="cells need vectors of 64 bytes"
)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def check(function, folder, cells, spec=(1, None, FEATURES)):
    """Compares with TensorFlow for odd and even lengths, and among numbers of threads."""
    function = tf.function(function, [tf.TensorSpec(spec, name="x")])
    library = folder / "model.so"
    tfimp.compile(function, path=library).close()
    assert (b"model.cell_" in library.read_bytes()) == cells
    models = [tfimp.load(library, threads=threads) for threads in (1, 2, 3, 8)]
    for length in (1, 2, 9, 40):
        x = normal(spec[0], length, FEATURES, seed=length)
        # A masking layer skips this step.
        x[:, 3:4] = 0
        first, *others = [tf.nest.flatten(model(x)) for model in models]
        for result, expected in zip(first, tf.nest.flatten(function(x)), strict=True):
            assert_allclose(result, expected, atol=2e-5)
        for other in others:
            assert [result.tobytes() for result in other] == [each.tobytes() for each in first]


layers = tf.keras.layers
LAYERS = {
    "LSTM": lambda: [layers.LSTM(256, return_sequences=True, return_state=True)],
    "uneven shares": lambda: [layers.LSTM(352)],
    "GRU": lambda: [layers.GRU(320, return_sequences=True)],
    "one gate": lambda: [layers.SimpleRNN(512)],
    "masked": lambda: [layers.Masking(), layers.LSTM(128, return_state=True)],
    "both ways": lambda: [layers.Bidirectional(layers.GRU(128))],
    "two in a loop": lambda: [layers.RNN([layers.LSTMCell(256), layers.LSTMCell(256)])],
}


def build(make):
    tf.keras.utils.set_random_seed(0)
    result = start = tf.keras.Input((None, FEATURES))
    for layer in make():
        result = layer(result)
    model = tf.keras.Model(start, result)
    return lambda x: model(x)


@pytest.mark.filterwarnings("ignore:.*Downstream layers will not see the mask")
@pytest.mark.parametrize("name", LAYERS)
def test_keras_layers(name, tmp_path):
    check(build(LAYERS[name]), tmp_path, cells=True)


@pytest.mark.parametrize("units, batch", [(200, 1), (96, 1), (128, 2)])
def test_other_sizes_are_plain_products(units, batch, tmp_path):
    check(build(lambda: [layers.LSTM(units)]), tmp_path, False, (batch, None, FEATURES))


def run_loop(x, weights, step):
    """`step` takes the two gates, and gives the next state and something to sum."""
    state = total = tf.zeros([1, 256])
    for time in tf.range(tf.shape(x)[1]):
        sums = tf.matmul(state, weights(time)) + tf.matmul(x[:, time], normal(FEATURES, 512))
        state, term = step(sums)
        total += term
    return state, total


def gate(sums):
    return tf.tanh(sums[:, :256]) * tf.sigmoid(sums[:, 256:])


def read_before_the_end(sums):
    early = tf.tanh(sums[:, :256])
    term = tf.reverse(early, [1])
    with tf.control_dependencies([term]):
        return early * tf.sigmoid(sums[:, 256:]), term


def pass_through_other_types(sums):
    number = tf.complex(sums[:, :256], sums[:, 256:])
    is_large = tf.abs(number) > 1e6
    state = tf.where(is_large, 0.0, tf.tanh(tf.math.real(number * number) / 16))
    return state, tf.math.imag(tf.reverse(number, [1])) / 64 + tf.cast(is_large[:, ::-1], "float32")


STEPS = {
    "states of other types": (pass_through_other_types, True),
    "a gate is read elsewhere": (read_before_the_end, True),
    "units are mixed": (lambda sums: (tf.reverse(gate(sums), [1]), 0.0), False),
    "gates overlap": (lambda sums: (tf.tanh(sums[:, :256] * sums[:, 32:288] / 8), 0.0), False),
    "normalised": (lambda sums: (tf.nn.l2_normalize(gate(sums), 1), 0.0), False),
    "all the sums are read": (lambda sums: (gate(sums), tf.reduce_mean(sums)), False),
}
WEIGHTS = normal(256, 512, seed=1) / 32


@pytest.mark.parametrize("name", STEPS)
def test_a_unit_must_need_only_its_own_gates(name, tmp_path):
    step, is_cell = STEPS[name]
    check(lambda x: run_loop(x, lambda _: WEIGHTS, step), tmp_path, is_cell)


def test_a_gradient_through_the_loop(tmp_path):
    def differentiate(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            state, _ = run_loop(x, lambda _: WEIGHTS, lambda sums: (gate(sums), 0.0))
        return tape.gradient(state, x) / 64

    check(differentiate, tmp_path, cells=True)


def test_weights_that_change_in_the_loop(tmp_path):
    def weights(time):
        return WEIGHTS * tf.cos(tf.cast(time, tf.float32))

    check(lambda x: run_loop(x, weights, lambda sums: (gate(sums), 0.0)), tmp_path, cells=False)


def test_replaced_weights_leave_no_sums_behind(tmp_path):
    variable = tf.Variable(WEIGHTS, name="w")
    function = tf.function(
        lambda x: run_loop(x, lambda _: variable, lambda sums: (gate(sums), 0.0))[0],
        [tf.TensorSpec([1, None, FEATURES], name="x")],
    )
    model = tfimp.compile(function, keep_variables="*", path=tmp_path / "model.so")
    assert b"model.cell_" in (tmp_path / "model.so").read_bytes()
    x = normal(1, 7, FEATURES)
    for weights in WEIGHTS, -WEIGHTS[::-1]:
        variable.assign(weights)
        model.set_variable("w", weights)
        assert_allclose(model(x), function(x), atol=2e-5)

    # A NaN reaches every unit a step later, and no later call.
    x[0, 5, 0] = np.nan
    assert np.isnan(model(x)).all()
    assert_array_equal(np.isnan(model(x[:, :5])), False)
