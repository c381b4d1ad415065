"""Models that are in memory."""

import keras
import numpy as np
import pytest
import tensorflow as tf
import tfimp
from model_files import floats, v1
from numpy.testing import assert_allclose, assert_array_equal


def test_graphs():
    with tf.Graph().as_default() as graph:
        tf.add(v1.placeholder(tf.int32, [None], "x"), 2, "y")
        meta_graph = v1.train.export_meta_graph()
    for model in graph, graph.as_graph_def(), meta_graph:
        assert_array_equal(tfimp.compile(model)([1, 2]), [3, 4])


def test_a_function_keeps_its_order_and_what_it_captures():
    weights, offset = tf.Variable(floats(3)), tf.constant(floats(3))
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [7]), -1)

    @tf.function
    def function(Zeta, pair, scale):
        return [Zeta * weights * scale + offset - pair[0], *(table[pair[1]] + i for i in range(11))]

    specs = tf.TensorSpec([None]), (tf.TensorSpec([]), tf.TensorSpec([2], tf.string))
    model = tfimp.compile(function.get_concrete_function(*specs, scale=2.0))
    expected = function(floats(3), (tf.constant(1.0), tf.constant(["a", "b"])), 2.0)
    for found, value in zip(model(floats(3), 1.0, ["a", "b"]), expected, strict=True):
        assert_allclose(found, value, rtol=1e-6)


def test_arguments_with_similar_names_keep_their_order():
    function = tf.function(lambda x_1, x1: x_1 - x1, input_signature=[tf.TensorSpec([])] * 2)
    assert tfimp.compile(function)(3, 1) == 2


def test_a_function_with_a_signature_and_state():
    total = tf.Variable(10)
    specs = [tf.TensorSpec(None, tf.int32), tf.TensorSpec(None, tf.int32)]
    function = tf.function(lambda b, a: {"total": total.assign_add(b - a)}, input_signature=specs)
    model = tfimp.compile(function, {"a": [], "b": []})
    assert [model(3, 1), model.run({"a": tf.constant(0), "b": 1})["total"]] == [12, 13]
    assert total.numpy() == 10


def test_a_keras_model(capsys):
    keras.utils.set_random_seed(0)
    second, first = keras.Input([3], name="second"), keras.Input([2], name="first")
    hidden = keras.layers.Dropout(0.5)(keras.layers.Dense(2)(second))
    model = keras.Model([second, first], hidden - first)
    inputs = [floats(4, 3), floats(4, 2)]
    assert_allclose(tfimp.compile(model)(*inputs), model(inputs), atol=1e-6)
    assert capsys.readouterr().out == ""


def test_the_cache_sees_new_weights(tmp_path):
    module = tf.Module()
    module.weights = tf.Variable(np.zeros(1000, np.float32))
    module.serve = tf.function(lambda x: x + module.weights, input_signature=[tf.TensorSpec([])])
    path = tmp_path / "model"
    tf.saved_model.save(module, path, module.serve)
    assert tfimp.compile(path, cache=tmp_path / "cache")(1.0)[-1] == 1
    module.weights[-1].assign(5.0)
    tf.train.Checkpoint(module).write(path / "variables/variables")
    assert tfimp.compile(path, cache=tmp_path / "cache")(1.0)[-1] == 6


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: 3, "cannot compile an object of type int: expected a path"),
        (lambda: tf.function(lambda x: x), "has no input_signature"),
        (lambda: keras.Sequential([keras.layers.Dense(1)]), "TensorFlow cannot save the model"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(tfimp.CompileError, match=message):
        tfimp.compile(make())
