"""Checkpoints both ways with `tf.train.Saver`, and what a save keeps."""

import concurrent.futures
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from numpy.testing import assert_array_equal, assert_equal
from stateful_models import Net, build_renamed, v1

RELEASE = Path(__file__).parents[1] / "Inputs" / "969a4c9"
AFTER_FIRST = [2, 10, [[2, 3, 1, 1]] * 3]
AFTER_BOTH = [2, 11, [[2, 3, 4, 5]] * 3]


def read_in_tensorflow(prefix):
    graph, saver, fetches = build_renamed()
    with v1.Session(graph=graph) as session:
        saver.restore(session, str(prefix))
        return session.run(fetches)


def save_in_tensorflow(prefix, *steps):
    graph, saver, _ = build_renamed()
    with v1.Session(graph=graph) as session:
        for step in ("init", *steps):
            session.run(step)
        return saver.save(session, str(prefix))


def test_renamed_and_partitioned_variables(tmp_path):
    graph, _, fetches = build_renamed()
    session = tfimp.Session(graph)
    session.run("init")
    session.run("step_first")
    session.save_variables(tmp_path / "ours")
    assert_equal(read_in_tensorflow(tmp_path / "ours"), AFTER_FIRST)

    theirs = save_in_tensorflow(tmp_path / "theirs", "step_first", "step_second")
    assert tf.train.list_variables(str(tmp_path / "ours")) == tf.train.list_variables(theirs)
    session.restore_variables(theirs)
    assert_equal(session.run(fetches), AFTER_BOTH)
    assert_equal(tfimp.Session(graph, checkpoint=tmp_path / "ours").run(fetches), AFTER_FIRST)


def test_what_a_model_does_not_train_is_kept(tmp_path):
    prefix = save_in_tensorflow(tmp_path / "model")
    first, second = (tfimp.compile(f"{prefix}.meta", [], f"step_{x}") for x in ("first", "second"))
    first()
    second()
    # A new checkpoint is whole too.
    first.save_variables(tmp_path / "new")
    assert_equal(read_in_tensorflow(tmp_path / "new"), AFTER_FIRST)
    with concurrent.futures.ThreadPoolExecutor() as threads:
        list(threads.map(lambda model: model.save_variables(prefix), [first, second] * 4))
    assert_equal(read_in_tensorflow(prefix), AFTER_BOTH)


def test_a_restore_compares_the_parts_that_are_constant(tmp_path):
    prefix = save_in_tensorflow(tmp_path / "model")
    whole = build_renamed()[2][2].name
    model = tfimp.compile(f"{prefix}.meta", entries={"step": "step_first", "read": whole})
    model.restore_variables(save_in_tensorflow(tmp_path / "first", "step_first"))
    with pytest.raises(tfimp.InputError, match="another value for 'table'"):
        model.restore_variables(save_in_tensorflow(tmp_path / "second", "step_second"))
    assert_equal(model.run(signature="read")[whole], AFTER_FIRST[2])


@pytest.mark.parametrize("parts", [1, 3])
def test_parts_that_are_cut_differently(tmp_path, parts):
    value = np.arange(12, dtype=np.float32).reshape(3, 4)
    with tf.Graph().as_default(), v1.Session() as session:
        partitioner = v1.fixed_size_partitioner(parts) if parts > 1 else None
        table = v1.get_variable("table", [3, 4], partitioner=partitioner)
        pieces = list(table) if parts > 1 else [table]
        session.run([x.assign(y) for x, y in zip(pieces, np.split(value, parts), strict=True)])
        session.run([v1.Variable(5.0, name=name).initializer for name in "ab"])
        prefix = v1.train.Saver().save(session, str(tmp_path / "other"))
    model = tfimp.compile(save_in_tensorflow(tmp_path / "model") + ".meta", [], "step_first")
    model.restore_variables(prefix)
    model()
    model.save_variables(prefix)
    assert_equal(read_in_tensorflow(prefix), [6, 5, value + [1, 2, 0, 0]])


def test_a_graph_that_gets_its_saver_later(tmp_path):
    with tf.Graph().as_default() as graph:
        parts = v1.get_variable("table", [5, 2], partitioner=v1.fixed_size_partitioner(2))
        whole = tf.convert_to_tensor(parts)
        v1.Variable(0, collections=[v1.GraphKeys.LOCAL_VARIABLES])
        v1.global_variables_initializer()
    ours = tfimp.Session(graph)
    ours.run("init")
    ours.save_variables(tmp_path / "model")
    with graph.as_default(), v1.Session() as theirs:
        saver = v1.train.Saver()
        saver.restore(theirs, str(tmp_path / "model"))
        assert_array_equal(theirs.run(whole), ours.run(whole))
        theirs.run("init")
        ours.restore_variables(saver.save(theirs, str(tmp_path / "model")))
        assert_array_equal(theirs.run(whole), ours.run(whole))


def test_the_saver_of_most_variables_gives_the_keys(tmp_path):
    with tf.Graph().as_default() as graph:
        a, b = v1.Variable(1.0, name="a"), v1.Variable(2.0, name="b")
        v1.train.Saver({"b": a})
        v1.train.Saver({"new/a": a, "new/b": b})
        v1.global_variables_initializer()
    session = tfimp.Session(graph)
    session.run("init")
    session.save_variables(tmp_path / "model")
    assert tf.train.list_variables(str(tmp_path / "model")) == [("new/a", []), ("new/b", [])]


@pytest.mark.parametrize("sharded", [False, True])
def test_restores_v1_files(tmp_path, sharded):
    values = {
        "floats": np.float32([[1.5, -2], [3, 4]]),
        "doubles": np.float64(0.1),
        "halves": np.float16([1, -2]),
        "complex": np.complex64([1 + 2j]),
        "bytes": np.int8([-3, 4]),
        "longs": np.int64([-(2**40)]),
        "flags": np.array([True, False]),
        "words": np.array([b"", b"a\0"], object),
    }
    config = v1.ConfigProto(device_count={"CPU": 2})
    with tf.Graph().as_default() as graph, v1.Session(config=config) as theirs:
        variables = {}
        for number, (name, value) in enumerate(values.items()):
            with tf.device(f"/cpu:{number % 2}"):
                variables[name] = v1.Variable(value, name=name)
        parts = v1.get_variable("parts", [5, 2], partitioner=v1.fixed_size_partitioner(2))
        variables["parts"] = tf.convert_to_tensor(parts)
        theirs.run(v1.global_variables_initializer())
        saver = v1.train.Saver(write_version=v1.train.SaverDef.V1, sharded=sharded)
        prefix = saver.save(theirs, str(tmp_path / "model"))
        values["parts"] = theirs.run(variables["parts"])
    ours = tfimp.Session(graph)
    ours.restore_variables(prefix)
    assert_equal(ours.run(variables), values)
    assert_equal(tfimp.Session(graph, checkpoint=tmp_path).run(variables), values)


def test_a_save_keeps_other_shards_and_types(tmp_path):
    iterator = iter(tf.data.Dataset.range(5))
    next(iterator)
    tf.train.Checkpoint(iterator=iterator).write(str(tmp_path / "first"))
    save_in_tensorflow(tmp_path / "second")
    model = tfimp.compile(tmp_path / "second.meta", [], "step_first")
    prefix = str(tmp_path / "all" / "model")
    tf.raw_ops.MergeV2Checkpoints(
        checkpoint_prefixes=[str(tmp_path / name) for name in ("first", "second")],
        destination_prefix=prefix,
        delete_old_dirs=False,
    )
    model()
    model.save_variables(prefix)
    assert sorted(os.listdir(tmp_path / "all")) == ["model.data-00000-of-00001", "model.index"]
    assert_equal(read_in_tensorflow(prefix), AFTER_FIRST)
    fresh = iter(tf.data.Dataset.range(5))
    tf.train.Checkpoint(iterator=fresh).read(prefix)
    assert next(fresh) == 1


@pytest.mark.parametrize("damaged", ["model.index", "model.data-00000-of-00001"])
def test_a_save_that_cannot_keep_the_rest_changes_nothing(tmp_path, damaged):
    prefix = save_in_tensorflow(tmp_path / "model")
    model = tfimp.compile(f"{prefix}.meta", [], "step_first")
    (tmp_path / damaged).write_bytes((tmp_path / damaged).read_bytes()[:3])
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(tfimp.FileError, match=damaged):
        model.save_variables(prefix)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files


# The files in RELEASE are from that release. `renamed` is a session on `build_renamed` after "init"
# and both steps. `net` is a SavedModel of `Net` after a step of 1, and `net.mlir` is that
# SavedModel at the tfimp stage.


def test_checkpoints_of_969a4c9_go_by_names(tmp_path):
    graph, _, fetches = build_renamed()
    assert_equal(tfimp.Session(graph, checkpoint=RELEASE / "renamed").run(fetches), AFTER_BOTH)
    for path in RELEASE.glob("renamed.*"):
        shutil.copy(path, tmp_path)
    session = tfimp.Session(graph)
    session.restore_variables(tmp_path / "renamed")
    assert_equal(session.run(fetches), AFTER_BOTH)
    session.save_variables(tmp_path / "renamed")
    assert_equal(read_in_tensorflow(tmp_path / "renamed"), AFTER_BOTH)


def test_a_saved_model_with_files_of_969a4c9(tmp_path):
    net = Net()
    tf.saved_model.save(net, str(tmp_path), net.step)
    for model in tfimp.compile(tmp_path), tfimp.compile(RELEASE / "net.mlir"):
        model.restore_variables(RELEASE / "net")
        assert model(0.0).tolist() == [2, 11, 101, 1001, 2]
