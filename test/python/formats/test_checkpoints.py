import shutil

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from google.protobuf import text_format
from model_files import assert_same, flip_byte, floats, v1
from tensorflow.python.training.checkpoint_state_pb2 import CheckpointState

TABLE = floats(300, 4)
BIAS = np.array([1.5, -2.0, 0.25], np.float64)
OUTPUTS = {"rows": TABLE, "columns": TABLE * 2, "bias_out": BIAS}


def save(folder, resources=False, **saver_options):
    """Saves variables that are split along either axis, and one under another key."""
    config = v1.ConfigProto(device_count={"CPU": 2})
    with tf.Graph().as_default() as graph, v1.Session(config=config) as session:

        def variable(name, value, **options):
            return v1.get_variable(
                name,
                value.shape,
                value.dtype,
                initializer=lambda shape, dtype, partition_info=None: value[
                    tuple(
                        slice(start, start + size)
                        for start, size in zip(
                            partition_info.var_offset if partition_info else [0],
                            shape,
                            strict=True,
                        )
                    )
                ],
                use_resource=resources,
                **options,
            )

        rows = variable("by_rows", TABLE, partitioner=v1.fixed_size_partitioner(3))
        columns = variable("by_columns", TABLE * 2, partitioner=v1.fixed_size_partitioner(2, 1))
        with tf.device("/cpu:1"):
            bias = variable("bias", BIAS)
        for name, value in zip(OUTPUTS, [rows, columns, bias], strict=True):
            tf.identity(tf.convert_to_tensor(value), name)
        keys = {"by_rows": list(rows), "by_columns": list(columns), "renamed": bias}
        saver = v1.train.Saver(keys, **saver_options)
        session.run(v1.global_variables_initializer())
        saver.save(session, str(folder / "model"))
        (folder / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())


def run(model, checkpoint=None):
    return tfimp.compile(model, outputs=list(OUTPUTS), checkpoint=checkpoint).run({})


@pytest.mark.parametrize("sharded", [False, True])
@pytest.mark.parametrize("version", [v1.train.SaverDef.V1, v1.train.SaverDef.V2])
def test_versions(tmp_path, version, sharded):
    save(tmp_path, write_version=version, sharded=sharded)
    assert_same(run(tmp_path / "model.meta", tmp_path / "model"), OUTPUTS)
    assert_same(run(tmp_path / "model.meta"), OUTPUTS)


def test_meta_graph_that_was_never_trained(tmp_path):
    with tf.Graph().as_default():
        tf.identity(v1.Variable(tf.range(3.0) + 1, name="w"), "out")
        v1.global_variables_initializer()
        v1.train.Saver().export_meta_graph(str(tmp_path / "model.meta"))
    with pytest.raises(tfimp.CompileError, match="'w'.*checkpoint"):
        tfimp.compile(tmp_path / "model.meta", outputs="out")
    session = tfimp.Session(tmp_path / "model.meta")
    session.run("init")
    assert session.run("out").tolist() == [1, 2, 3]


def test_saver_that_reshapes(tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        plain, average = v1.Variable([1.0], name="w"), v1.Variable([9.0])
        tf.identity(plain, "out")
        session.run(v1.global_variables_initializer())
        v1.train.Saver({"w": plain, "average": average}).save(session, str(tmp_path / "model"))
        v1.train.Saver({"average": plain}, reshape=True).export_meta_graph(
            str(tmp_path / "model.meta")
        )
    model = tfimp.compile(tmp_path / "model.meta", outputs="out")
    assert_same(model.run({}), {"out": np.float32([9])})


def test_ways_to_name_the_files(tmp_path):
    save(tmp_path, resources=True)
    assert_same(run(tmp_path / "model.meta"), OUTPUTS)
    assert_same(run(tmp_path / "graph.pb", tmp_path / "model.index"), OUTPUTS)
    assert_same(run(tmp_path / "graph.pb", tmp_path), OUTPUTS)


def test_warm_start_does_not_choose_the_key(tmp_path):
    with tf.Graph().as_default() as graph, v1.Session() as session:
        a, b = (v1.get_variable(name, initializer=0.0) for name in "ab")
        session.run([a.assign(5.0), b.assign(7.0)])
        tf.identity(b, "out")
        with tf.Graph().as_default(), v1.Session() as earlier:
            earlier.run(v1.Variable(1.0, name="a").initializer)
            v1.train.Saver().save(earlier, str(tmp_path / "earlier"))
        v1.train.init_from_checkpoint(str(tmp_path / "earlier"), {"a": b})
        v1.train.Saver().save(session, str(tmp_path / "model"))
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    model = tfimp.compile(tmp_path / "graph.pb", outputs="out", checkpoint=tmp_path / "model")
    assert_same(model.run({}), {"out": np.float32(7)})


def test_graph_without_saver(tmp_path):
    words = np.array([b"", b"a\0b", b"c" * 200], object)
    with tf.Graph().as_default() as graph, v1.Session() as session:
        variable = v1.Variable(words, name="words")
        tf.identity(variable, "out")
        (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
        session.run(variable.initializer)
        v1.train.Saver().save(session, str(tmp_path / "model"))
        v1.train.Saver({"other": variable}).save(session, str(tmp_path / "other"))
    model = tfimp.compile(tmp_path / "graph.pb", outputs="out", checkpoint=tmp_path / "model")
    assert_same(model.run({}), {"out": words})
    with pytest.raises(tfimp.CompileError, match="the checkpoint has no variable 'words'"):
        tfimp.compile(tmp_path / "graph.pb", outputs="out", checkpoint=tmp_path / "other")


def test_parts_of_a_larger_variable(tmp_path):
    for size in 4, 6:
        with tf.Graph().as_default(), v1.Session() as session:
            parts = v1.get_variable("e", [size], partitioner=v1.fixed_size_partitioner(2))
            tf.identity(tf.convert_to_tensor(parts), "out")
            session.run(v1.global_variables_initializer())
            v1.train.Saver().save(session, str(tmp_path / f"model{size}"))
    with pytest.raises(tfimp.CompileError, match=r"its shape is \[6\], but the saver's slice"):
        tfimp.compile(tmp_path / "model4.meta", outputs="out", checkpoint=tmp_path / "model6")


def ruin_footer(path):
    data = path.read_bytes()
    path.write_bytes(data[:-48] + b"\xff\xff\xff\xff\xff\x7f" * 4 + data[-24:])


DATA = "model.data-00000-of-00001"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / DATA).unlink(), f"cannot read .*{DATA}"),
        (lambda folder: (folder / DATA).write_bytes(b"short"), f"{DATA}' is truncated"),
        (lambda folder: flip_byte(folder / DATA, 20), f"'by_columns' .*{DATA}' is corrupt"),
        (lambda folder: flip_byte(folder / "model.index", 20), "model.index' is truncated, corr"),
        (lambda folder: ruin_footer(folder / "model.index"), "does not end as a table does"),
        (lambda folder: (folder / "model.index").unlink(), "name that with --checkpoint"),
    ],
)
def test_damage(tmp_path, damage, message):
    save(tmp_path)
    damage(tmp_path)
    with pytest.raises(tfimp.CompileError, match=message):
        run(tmp_path / "model.meta")


@pytest.fixture
def two_saves(tmp_path):
    """A folder with the checkpoints `model`, of 1, and `bést/model`, of 2."""
    folder = tmp_path / "run"
    with tf.Graph().as_default() as graph, v1.Session() as session:
        variable = v1.Variable(0, name="w")
        tf.identity(variable, "out")
        saver = v1.train.Saver()
        for value, name in enumerate(["model", "bést/model"], start=1):
            session.run(variable.assign(value))
            saver.save(session, str(folder / name))

    def read(latest, place=folder):
        state = CheckpointState(
            model_checkpoint_path=str(latest),
            all_model_checkpoint_paths=[str(folder / "model"), str(latest)],
        )
        (place / "checkpoint").write_text(text_format.MessageToString(state, as_utf8=False))
        return tfimp.compile(graph, outputs="out", checkpoint=place)()

    return folder, read


def test_a_folder_stands_for_its_latest_checkpoint(two_saves, tmp_path):
    folder, read = two_saves
    for latest in "bést/model", folder / "bést/model":
        assert read(latest) == 2
        assert tf.train.latest_checkpoint(str(folder)) == str(folder / "bést/model")
    (tmp_path / "elsewhere").mkdir()
    assert read("../run/bést/model", tmp_path / "elsewhere") == 2
    with pytest.raises(tfimp.CompileError, match="cannot find the checkpoint 'gone/model'"):
        read("gone/model")


def test_a_folder_that_was_moved(two_saves, tmp_path):
    folder, read = two_saves
    moved = folder.rename(tmp_path / "moved")
    assert read(folder / "bést/model", moved) == 2
    shutil.rmtree(moved / "bést")
    with pytest.raises(tfimp.CompileError, match="cannot find the checkpoint"):
        read(folder / "bést/model", moved)
