"""Checkpoints both ways with `tf.train.Checkpoint` and SavedModels, and who shares a variable."""

import keras
import numpy as np
import pytest
import tensorflow as tf
import tfimp
from numpy.testing import assert_allclose
from stateful_models import Net, v1

TRAINED = [2, 11, 101, 1001, 2]


def list_keys(prefix):
    return [key for key, _ in tf.train.list_variables(str(prefix))]


def read_net(prefix, make_checkpoint=tf.train.Checkpoint):
    fresh = Net(start=-50, frozen=-48.0)
    make_checkpoint(fresh).read(str(prefix)).assert_existing_objects_matched().expect_partial()
    return fresh.read()


def save_model(net, path, function="step"):
    tf.saved_model.save(net, str(path), getattr(net, function))
    return path


SOURCES = {
    "saved_model": save_model,
    "method": lambda net, _: net.step,
    "concrete": lambda net, _: net.step.get_concrete_function(),
    "closure": lambda net, _: tf.function(lambda x: net.step(x), [tf.TensorSpec([])]),
}


@pytest.mark.parametrize("source", SOURCES)
def test_both_ways(source, tmp_path):
    net = Net()
    model = tfimp.compile(SOURCES[source](net, tmp_path / "model"))
    assert model(1.0).tolist() == TRAINED
    model.save_variables(tmp_path / "ours")
    assert read_net(tmp_path / "ours") == TRAINED

    theirs = tf.train.Checkpoint(Net(start=20)).write(str(tmp_path / "theirs"))
    assert list_keys(tmp_path / "ours") == list_keys(theirs)
    model.restore_variables(theirs)
    assert model(0.0).tolist() == [21, 30, 120, 1020, 2]


def test_a_function_of_a_loaded_model(tmp_path):
    loaded = tf.saved_model.load(str(save_model(Net(), tmp_path / "model")))
    for number, function in enumerate([loaded.step, loaded.signatures["serving_default"]]):
        model = tfimp.compile(function)
        model(1.0)
        model.save_variables(tmp_path / str(number))
        assert read_net(tmp_path / str(number)) == TRAINED


def test_a_checkpoint_that_holds_the_model_among_other_things(tmp_path):
    def wrap(net, step=0):
        return tf.train.Checkpoint(model=net, epoch=tf.Variable(step))

    path = save_model(Net(), tmp_path / "model")
    theirs = wrap(Net(start=20), step=7).save(str(tmp_path / "run" / "ckpt"))
    model = tfimp.compile(path)
    model.restore_variables(theirs)
    assert model(1.0).tolist() == [22, 31, 121, 1021, 2]
    keys = list_keys(theirs)
    model.save_variables(theirs)
    assert list_keys(theirs) == keys
    assert read_net(theirs, wrap) == [22, 31, 121, 1021, 2]

    # Compiled with it, the model saves for both kinds of reader.
    model = tfimp.compile(path, checkpoint=tmp_path / "run")
    expected = [23, 32, 122, 1022, 2]
    assert model(1.0).tolist() == expected
    model.save_variables(tmp_path / "ours")
    assert list_keys(tmp_path / "ours") == keys
    assert read_net(tmp_path / "ours", wrap) == read_net(tmp_path / "ours") == expected
    assert tf.train.load_variable(str(tmp_path / "ours"), "epoch/.ATTRIBUTES/VARIABLE_VALUE") == 7
    assert tfimp.compile(path, checkpoint=tmp_path / "ours")(0.0).tolist() == expected


def test_a_restore_does_not_mix_two_sets_of_weights(tmp_path):
    path = save_model(Net(), tmp_path / "model")
    theirs = tf.train.Checkpoint(Net(start=20, frozen=5.0)).write(str(tmp_path / "theirs"))
    model = tfimp.compile(path)
    with pytest.raises(tfimp.InputError, match="another value for 'frozen/.*--keep-variable"):
        model.restore_variables(theirs)
    assert model(1.0).tolist() == TRAINED
    model = tfimp.compile(path, keep_variables="*")
    model.restore_variables(theirs)
    assert model(0.0).tolist() == [21, 30, 120, 1020, 5]


def test_two_copies_of_the_model_are_not_guessed_between(tmp_path):
    theirs = tf.train.Checkpoint(online=Net(3), target=Net(4)).write(str(tmp_path / "theirs"))
    model = tfimp.compile(save_model(Net(), tmp_path / "model"))
    with pytest.raises(tfimp.InputError, match="has no variable .*, whose key is"):
        model.restore_variables(theirs)

    model(1.0)
    model.save_variables(theirs)
    assert read_net(theirs) == TRAINED
    assert read_net(theirs, lambda net: tf.train.Checkpoint(target=net)) == Net(4).read()


def test_saving_into_a_saved_model(tmp_path):
    path = save_model(Net(), tmp_path / "model", "step_a")
    model = tfimp.compile(path)
    model(1.0)
    model.save_variables(path / "variables" / "variables")
    loaded = tf.saved_model.load(str(path))
    assert loaded.step(0.0)["y"].numpy().tolist() == [2, 10, 101, 1000, 2]
    assert tfimp.compile(path)(0.0).tolist() == [2, 101]


def test_models_that_save_only_their_state_add_to_one_checkpoint(tmp_path):
    for function in "step_a", "step_b":
        path = save_model(Net(), tmp_path / function, function)
        model = tfimp.compile(path, save_state_only=True)
        model(1.0)
        model.save_variables(tmp_path / "ours")
    fresh = Net(start=-50, frozen=-48.0)
    tf.train.Checkpoint(fresh).read(str(tmp_path / "ours")).expect_partial()
    assert fresh.read() == [*TRAINED[:-1], -48]


OTHERS = {"new": 100} | {str(number): number for number in range(50)}


class Counts(tf.Module):
    def __init__(self):
        self.seen, self.other = (
            tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0) for _ in range(2)
        )
        self.title = tf.Variable("none")

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "words")])
    def count(self, words):
        self.seen.insert(words, self.seen.lookup(words) + 1)
        return {"counts": self.seen.lookup(words) + self.other.lookup(words)}


@pytest.mark.parametrize("is_saved", [False, True])
def test_mutable_tables_and_strings(tmp_path, is_saved):
    counts = Counts()
    counts.count(["old"])
    counts.other.insert([*OTHERS], np.int64([*OTHERS.values()]))
    counts.title.assign("a\0title")
    model = tfimp.compile(save_model(counts, tmp_path / "m", "count") if is_saved else counts.count)
    # The first save is of tables that no call has touched.
    for expected in [2, 101], [3, 102]:
        model.save_variables(tmp_path / "ours")
        fresh = Counts()
        tf.train.Checkpoint(fresh).read(str(tmp_path / "ours")).assert_consumed()
        assert fresh.count(["old", "new"])["counts"].numpy().tolist() == expected
        assert fresh.title.numpy() == b"a\0title"
        assert model(["old", "new"]).tolist() == expected

    # The table that nothing writes has the same entries, in another order.
    fresh = Counts()
    fresh.other.insert([*OTHERS][::-1], np.int64([*OTHERS.values()][::-1]))
    model.restore_variables(tf.train.Checkpoint(fresh).write(str(tmp_path / "theirs")))
    assert model(["old"]).tolist() == [1]


def make_keras_model(seed):
    keras.utils.set_random_seed(seed)
    layers = keras.layers
    return keras.Sequential(
        [keras.Input([3]), layers.Dense(4, "tanh"), layers.Dropout(0.5), layers.Dense(1)]
    )


def test_a_keras_model(tmp_path):
    first, second, fresh = map(make_keras_model, range(3))
    x = np.ones((2, 3), np.float32)
    theirs = tf.train.Checkpoint(second).write(str(tmp_path / "theirs"))
    assert_allclose(tfimp.compile(first, checkpoint=theirs)(x), second(x), atol=1e-6)
    model = tfimp.compile(first, keep_variables="*")
    model.save_variables(tmp_path / "ours")
    tf.train.Checkpoint(fresh).read(str(tmp_path / "ours")).expect_partial()
    assert_allclose(fresh(x), first(x))
    model.restore_variables(theirs)
    assert_allclose(model(x), second(x), atol=1e-6)


def test_an_exported_keras_model_finds_its_weights_by_name(tmp_path):
    model, x = make_keras_model(0), np.ones((2, 3), np.float32)
    model.export(tmp_path / "model", verbose=False)
    model.set_weights(make_keras_model(1).get_weights())
    theirs = tf.train.Checkpoint(model=model).write(str(tmp_path / "theirs"))
    assert_allclose(tfimp.compile(tmp_path / "model", checkpoint=theirs)(x), model(x), atol=1e-6)


def make_training_step(model, optimizer):
    optimizer.build(model.trainable_variables)

    @tf.function(input_signature=[tf.TensorSpec([2, 3])])
    def step(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.square(model(x) - 1))
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return loss

    return step, tf.train.Checkpoint(model=model, optimizer=optimizer)


def test_tensorflow_goes_on_training(tmp_path):
    x = np.float32([[1, 2, 3], [0, -1, 1]])
    step, _ = make_training_step(make_keras_model(0), keras.optimizers.Adam(0.1))
    model = tfimp.compile(step)
    model(x)
    model.save_variables(tmp_path / "ours")
    other_step, checkpoint = make_training_step(make_keras_model(1), keras.optimizers.Adam(0.1))
    checkpoint.read(str(tmp_path / "ours")).assert_existing_objects_matched().expect_partial()
    assert_allclose([other_step(x) for _ in range(3)], [model(x) for _ in range(3)], rtol=1e-4)


def test_each_kind_of_model_reads_the_other_kind_of_checkpoint(tmp_path):
    module = tf.Module()
    module.total = tf.Variable(5.0, name="sum")
    module.step = tf.function(lambda: {"y": module.total.assign_add(1.0)}, [])
    by_objects = tf.train.Checkpoint(module).write(str(tmp_path / "objects"))
    with tf.Graph().as_default() as graph, v1.Session() as session:
        total = v1.Variable(70.0, name="sum")
        tf.identity(total.assign_add(1.0), "y")
        session.run(total.initializer)
        by_names = v1.train.Saver().save(session, str(tmp_path / "names"))

    path = save_model(module, tmp_path / "model")
    assert tfimp.compile(path, checkpoint=by_names)() == 71
    model = tfimp.compile(graph, outputs="y", checkpoint=by_objects)
    assert model() == 6
    model.save_variables(by_objects)
    model = tfimp.compile(path)
    model.restore_variables(by_objects)
    assert model() == 7
    model.restore_variables(by_names)
    assert model() == 71
    model.save_variables(by_names)
    assert tf.train.load_variable(by_names, "sum") == 71


@pytest.mark.parametrize("is_saved", [False, True])
def test_variables_of_one_name_are_shared_apart(tmp_path, is_saved):
    net = Net()
    whole, only_a, only_b = (
        tfimp.compile(save_model(net, tmp_path / name, name) if is_saved else getattr(net, name))
        for name in ("step", "step_a", "step_b")
    )
    only_b.share_variables(only_a)
    assert only_a(1.0).tolist() == [2, 101]
    assert only_b(2.0).tolist() == [12, 1002]
    whole.share_variables(only_a)
    whole.share_variables(only_b)
    assert whole(0.0).tolist() == [2, 12, 101, 1002, 2]


def test_functions_share_what_they_both_capture():
    def compile_counter(own, common):
        return tfimp.compile(tf.function(lambda: [own.assign_add(1), common.assign_add(1)], []))

    common = tf.Variable(100, name="w")
    first, second = (compile_counter(tf.Variable(x, name="w"), common) for x in (0, 10))
    second.share_variables(first)
    assert [first(), second()] == [(1, 101), (11, 102)]

    # The same names stand for the same roles in both.
    second.share_variables(first, {name: name for name in second.variables})
    assert second() == (2, 103)
    with pytest.raises(tfimp.InputError, match="no variable 'nothing'"):
        second.share_variables(first, {"w": "nothing"})


def test_copies_of_one_object_share():
    nets = Net(), Net(start=20, frozen=22.0)
    first, second = (tfimp.compile(net.step) for net in nets)
    second.share_variables(first)
    assert second(1.0).tolist() == [*TRAINED[:-1], 22]
