import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf
import tfimp
from model_files import assert_same, floats, v1


def test_keras_export(tmp_path):
    model = keras.Sequential([keras.Input([5], name="x"), keras.layers.Dense(3, "tanh")])
    model.export(tmp_path, verbose=False)
    x = floats(2, 5)
    assert_same(tfimp.compile(tmp_path).run({"x": x}), {"output_0": model(x)})
    shutil.rmtree(tmp_path / "variables")
    with pytest.raises(tfimp.CompileError, match="variables.index', which is missing"):
        tfimp.compile(tmp_path)


def test_keras_layer_in_a_module(tmp_path):
    """The saver restores copies of its variables, and the signature reads the originals."""
    module = tf.Module()
    module.layer = keras.layers.Dense(3, "tanh", bias_initializer="random_normal")
    x = floats(2, 5)
    expected = module.layer(x)
    function = tf.function(lambda x: {"y": module.layer(x)})
    signature = function.get_concrete_function(tf.TensorSpec([None, 5], name="x"))
    tf.saved_model.save(module, tmp_path, signature)
    assert_same(tfimp.compile(tmp_path).run({"x": x}), {"y": expected})


@pytest.mark.parametrize("is_anonymous", [False, True])
def test_dense_table(tmp_path, is_anonymous):
    """It starts as the checkpoint has it, and TensorFlow finds what a call has added."""
    module = tf.Module()
    module.table = tf.lookup.experimental.DenseHashTable(
        tf.string, tf.int64, -1, "<empty>", "<deleted>", 4, experimental_is_anonymous=is_anonymous
    )
    module.table.insert(["a", "b"], tf.constant([1, 2], tf.int64))
    keys = tf.TensorSpec([None], tf.string, "keys")

    @tf.function(input_signature=[keys])
    def find(keys):
        return {"found": module.table.lookup(keys)}

    @tf.function(input_signature=[keys])
    def add(keys):
        module.table.insert(keys, tf.cast(tf.strings.length(keys), tf.int64))
        return {"size": module.table.size()}

    tf.saved_model.save(module, str(tmp_path), {"find": find, "add": add})
    asked = np.array([b"b", b"three", b"a", b"four"], object)
    found = tfimp.compile(tmp_path, signatures="find").run({"keys": asked})
    assert_same(found, {"found": np.int64([2, -1, 1, -1])})

    model = tfimp.compile(tmp_path, signatures="add")
    assert_same(model.run({"keys": asked[1::2]}), {"size": np.int64(4)})
    model.save_variables(tmp_path / "grown")
    tf.train.Checkpoint(table=module.table).read(str(tmp_path / "grown")).expect_partial()
    assert module.table.lookup(asked).numpy().tolist() == [2, 5, 1, 4]


def test_loop_over_a_dataset_writes_variables(tmp_path):
    module = tf.Module()
    module.total = tf.Variable(1.0)

    @tf.function(input_signature=[tf.TensorSpec([None], name="x")])
    def add(x):
        for batch in tf.data.Dataset.from_tensor_slices(x).batch(2):
            module.total.assign(module.total * 2 + tf.reduce_sum(batch))
        return {"total": module.total.read_value()}

    tf.saved_model.save(module, str(tmp_path), add)
    model = tfimp.compile(tmp_path)
    for x in (floats(5), floats(2)):
        assert_same(model.run({"x": x}), add(x))


def test_signatures_share_state(tmp_path):
    module = tf.Module()
    module.total = tf.Variable(10.0)
    add = tf.function(lambda by: {"total": module.total.assign_add(by)})
    get = tf.function(lambda: {"twice": module.total * 2})
    signatures = {
        "add": add.get_concrete_function(tf.TensorSpec([], name="by")),
        "get": get.get_concrete_function(),
    }
    tf.saved_model.save(module, str(tmp_path), signatures)

    model = tfimp.compile(tmp_path / "saved_model.pb", signatures=["add", "get"])
    assert_same(model.run({"by": np.float32(2)}, signature="add"), {"total": np.float32(12)})
    assert_same(model.run({}, signature="get"), {"twice": np.float32(24)})
    with pytest.raises(tfimp.CompileError, match="choose among 'add', 'get' with --signature"):
        tfimp.compile(tmp_path)
    with pytest.raises(tfimp.CompileError, match="no signature 'put'; it has 'add', 'get'"):
        tfimp.compile(tmp_path, signatures="put")


@pytest.mark.parametrize("as_text", [False, True])
def test_tags_and_keys(tmp_path, as_text):
    builder = v1.saved_model.Builder(str(tmp_path / "model"))
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None], "x")
        scale = v1.Variable(3.0, use_resource=False)
        local = v1.Variable(5.0, collections=[v1.GraphKeys.LOCAL_VARIABLES])
        session.run(scale.initializer)

        def signature(y):
            return {"serving_default": v1.saved_model.predict_signature_def({"in": x}, {"y": y})}

        builder.add_meta_graph_and_variables(session, ["train", "gpu"], signature(x + scale))
        tf.negative(x, "y")
        builder.add_meta_graph(["serve"], signature(x * scale + local), main_op=local.initializer)
    builder.save(as_text)

    path, x = tmp_path / "model", floats(4)
    served = tfimp.compile(path, outputs=["y", "y:0"])
    assert_same(served.run({"in": x}), {"y": x * 3 + 5, "y:0": -x})
    assert_same(tfimp.compile(path, tags=["gpu", "train"]).run({"in": x}), {"y": x + 3})
    with pytest.raises(tfimp.CompileError, match="among 'gpu,train', 'serve' with --tags"):
        tfimp.compile(path, tags="eval")


def test_large_local_variable_keeps_its_value(tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [1000], "x")
        total = v1.Variable(tf.zeros([1000]), collections=[v1.GraphKeys.LOCAL_VARIABLES])
        y = tf.convert_to_tensor(total.assign_add(x))
        v1.saved_model.simple_save(
            session, str(tmp_path / "model"), {"x": x}, {"y": y}, total.initializer
        )
    model, x = tfimp.compile(tmp_path / "model"), floats(1000)
    for calls in 1, 2:
        assert_same(model.run({"x": x}), {"y": x * calls})


@pytest.fixture
def lookup_model(tmp_path):
    """A model that looks words up by their line, and by a column."""
    (tmp_path / "words.txt").write_bytes(b"one,0.5\r\ntwo,-2\r\n")
    asset = tf.saved_model.Asset(str(tmp_path / "words.txt"))
    module = tf.Module()
    module.tables = [
        tf.lookup.StaticHashTable(
            tf.lookup.TextFileInitializer(asset, tf.string, 0, dtype, index, delimiter=","), 7
        )
        for dtype, index in [(tf.int64, tf.lookup.TextFileIndex.LINE_NUMBER), (tf.float32, 1)]
    ]
    find = tf.function(lambda w: {"id": module.tables[0][w], "score": module.tables[1][w]})
    signature = find.get_concrete_function(tf.TensorSpec([None], tf.string, "w"))
    tf.saved_model.save(module, str(tmp_path / "model"), signature)
    return tmp_path / "model"


def test_vocabulary(lookup_model):
    got = tfimp.compile(lookup_model).run({"w": np.array([b"two", b"six", b"one"])})
    assert_same(got, {"id": [1, 7, 0], "score": np.float32([-2, 7, 0.5])})


@pytest.mark.parametrize("learns", [False, True])
def test_mutable_table(tmp_path, learns):
    module = tf.Module()
    module.table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)
    module.table.insert(["a", "b"], tf.constant([10, 20], tf.int64))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "w")])
    def count(words):
        counts = module.table.lookup(words)
        if learns:
            module.table.insert(words, counts + 1)
        return {"counts": counts}

    tf.saved_model.save(module, str(tmp_path), count.get_concrete_function())
    model = tfimp.compile(tmp_path)
    assert len(model.variables) == 2 * learns
    for words in ([b"b", b"new"], [b"new", b"a", b"b"]):
        assert_same(model.run({"w": np.array(words)}), count(words))


def test_frozen_graph_with_a_table(tmp_path):
    with tf.Graph().as_default() as graph:
        words = tf.lookup.KeyValueTensorInitializer(["a", "b"], [4, 5])
        table = v1.lookup.StaticHashTable(words, -1)
        ids = table.lookup(v1.placeholder(tf.string, [None], "w")).name
        v1.tables_initializer()
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    model = tfimp.compile(tmp_path / "graph.pb", outputs=[ids])
    assert_same(model.run({"w": np.array([b"b", b"c"])}), {ids: [5, -1]})


def test_absolute_path_inside_the_folder(tmp_path):
    (tmp_path / "target").mkdir()
    (tmp_path / "target" / "words.txt").write_text("b\na\n")
    (tmp_path / "words.txt").write_text("a\nb\n")
    with tf.Graph().as_default() as graph:
        path = str(tmp_path / "target" / "words.txt")
        words = tf.lookup.TextFileInitializer(path, tf.string, -2, tf.int64, -1)
        table = v1.lookup.StaticHashTable(words, -1)
        ids = table.lookup(v1.placeholder(tf.string, [None], "w")).name
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    model = tfimp.compile(tmp_path / "graph.pb", outputs=[ids])
    assert_same(model.run({"w": np.array([b"a", b"b"])}), {ids: [1, 0]})


def test_bad_vocabulary(lookup_model):
    asset = lookup_model / "assets" / "words.txt"
    asset.write_text("one,0.5\ntwo,many\n")
    with pytest.raises(tfimp.CompileError, match="line 2 of 'assets/words.txt' has 'many'"):
        tfimp.compile(lookup_model)
    asset.unlink()
    with pytest.raises(tfimp.CompileError, match="cannot read .*assets/words.txt"):
        tfimp.compile(lookup_model)
    asset.symlink_to(lookup_model.parent / "words.txt")
    with pytest.raises(tfimp.CompileError, match="outside its folder"):
        tfimp.compile(lookup_model)


def make_text_table(folder, text, key_type, value_type, **attributes):
    (folder / "table.txt").write_text(text)
    with tf.Graph().as_default() as graph:
        table = tf.raw_ops.HashTableV2(key_dtype=key_type, value_dtype=value_type)
        tf.raw_ops.InitializeTableFromTextFileV2(
            table_handle=table, filename=str(folder / "table.txt"), name="fill", **attributes
        )
        keys = tf.constant([0, 1, 5, 6, 100, 101, 105, 106], key_type)
        tf.raw_ops.LookupTableFindV2(
            table_handle=table, keys=keys, default_value=tf.constant(-1, value_type), name="y"
        )
    (folder / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    return graph


@pytest.mark.parametrize(
    ("key_type", "key_index", "value_type"),
    [(tf.int32, 0, tf.int32), (tf.int64, 0, tf.int64), (tf.int64, -1, tf.int32)],
)
def test_the_offset_of_a_text_table(tmp_path, key_type, key_index, value_type):
    attributes = {"key_index": key_index, "value_index": 1, "offset": 100}
    graph = make_text_table(tmp_path, "5\t7\n6\t8\n", key_type, value_type, **attributes)
    with v1.Session(graph=graph) as session:
        session.run("fill")
        expected = session.run({"y": "y:0"})
    assert_same(tfimp.compile(tmp_path / "graph.pb", outputs="y").run({}), expected)


@pytest.mark.parametrize(
    ("text", "size", "message"), [("", -1, "is empty"), ("5\n", 0, "is read with a 'vocab_size'")]
)
def test_an_empty_vocabulary(tmp_path, text, size, message):
    attributes = {"key_index": 0, "value_index": -1, "vocab_size": size}
    graph = make_text_table(tmp_path, text, tf.int64, tf.int64, **attributes)
    with v1.Session(graph=graph) as session, pytest.raises(tf.errors.OpError):
        session.run("fill")
    with pytest.raises(tfimp.CompileError, match=f"'fill'.*table.txt' {message}"):
        tfimp.compile(tmp_path / "graph.pb", outputs="y")
