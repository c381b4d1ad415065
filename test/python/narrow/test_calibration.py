"""Samples, and the errors that the compiler measures on them."""

import pickle
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from numpy.testing import assert_array_equal

ROOT = Path(__file__).parents[3]
COMPILER = Path(tfimp.__file__).parents[2] / "bin/tfimp-compile"
v1 = tf.compat.v1


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def rms_error(found, expected):
    return np.linalg.norm(np.float64(found) - expected) / np.linalg.norm(np.float64(expected))


def make_graph(body, **inputs):
    """`body` takes the placeholders, each given as a shape or a spec, and returns `y`."""
    with tf.Graph().as_default() as graph:
        specs = {k: v if hasattr(v, "dtype") else tf.TensorSpec(v) for k, v in inputs.items()}
        tensors = {k: v1.placeholder(v.dtype, v.shape, k) for k, v in specs.items()}
        tf.identity(body(**tensors), "y")
    return graph


def dense(x, name, seed=0, outputs=32):
    inputs = x.shape[-1]
    return tf.matmul(x, normal(inputs, outputs, seed=seed) / inputs**0.5, name=name)


def two_layers(x):
    return dense(tf.nn.relu(dense(x, "first")), "second", 1)


def sensitive(x):
    """An offset, which is taken off again, leaves few steps for the input of `MatMul`."""
    hidden = dense(x, "first")
    hidden = dense(hidden + 100, "MatMul", 1) - 100 * normal(32, 32, seed=1).sum(0) / 32**0.5
    return dense(dense(hidden, "third/MatMul", 2), "last", 3)


X = normal(24, 32)
LAYERS = make_graph(two_layers, x=[None, 32])
SENSITIVE = make_graph(sensitive, x=[4, 32])


def compile_int8(graph, samples, **options):
    return tfimp.compile(graph, outputs="y", precision="int8", calibrate=samples, **options)


def run_in_batches(model, x):
    return np.concatenate([model(batch) for batch in x.reshape(-1, 4, 32)])


@pytest.mark.parametrize(
    "options, limit",
    [
        ({"precision": "int8"}, 0.03),
        ({"precision": "bf16"}, 0.006),
        ({"precision": "f16"}, 0.001),
        ({"weights": "int8"}, 0.02),
        ({"weights": "int4"}, 0.2),
    ],
    ids=str,
)
def test_the_reported_error_is_the_real_one(options, limit):
    model = tfimp.compile(LAYERS, outputs="y", calibrate=X, report_errors=True, **options)
    error = rms_error(model(X), tfimp.compile(LAYERS, outputs="y")(X))
    assert limit / 10 < error < limit
    assert model.accuracy.outputs == {"y": pytest.approx(error, rel=0.01)}
    # Independent errors add in squares.
    assert model.accuracy.layers.keys() == {"first", "second"}
    assert np.hypot(*model.accuracy.layers.values()) == pytest.approx(error, rel=0.15)


def test_outputs_that_are_not_floats_or_not_finite():
    def body(x):
        logits = two_layers(x)
        tf.greater(logits, 0, "sign")
        tf.strings.as_string(logits > 0, name="text")
        return tf.where(x > 0, logits, -np.inf)

    graph, x = make_graph(body, x=[None, 32]), normal(200, 32)
    outputs = ["sign", "text", "y"]
    model = tfimp.compile(graph, outputs=outputs, precision="int8", calibrate=x)
    (sign, _, y), (right_sign, _, right_y) = model(x), tfimp.compile(graph, outputs=outputs)(x)
    share = np.mean(sign != right_sign)
    assert share > 0
    assert model.accuracy.outputs == pytest.approx(
        {"sign": share, "text": share, "y": rms_error(y[x > 0], right_y[x > 0])}, rel=0.01
    )


def test_outputs_too_large_to_keep():
    def body(x):
        return tf.tile(two_layers(x), [1, 2**15])

    model = compile_int8(make_graph(body, x=[1, 32]), X)
    assert model.accuracy.outputs == pytest.approx(compile_int8(LAYERS, X).accuracy.outputs, 0.01)


def test_every_form_of_samples_gives_the_same_model(tmp_path):
    np.savez_compressed(tmp_path / "rest.npz", x=X[10:])
    expected = compile_int8(LAYERS, X)(X)
    for samples in {"x:0": X}, [X[:5], {"x": tf.constant(X[5:10])}, tmp_path / "rest.npz"]:
        assert_array_equal(compile_int8(LAYERS, samples)(X), expected)
    assert not np.array_equal(compile_int8(LAYERS, X[:5])(X), expected)


def test_values_outside_the_range_saturate():
    graph = make_graph(lambda x: tf.matmul(x, np.float32([[1], [2]])), x=[None, 2])
    model = compile_int8(graph, np.float32([[-1, -1], [3, 3]]))
    found = model([[1e9, 0], [-1e9, 0], [np.nan, 0], [0.5, 0]])
    assert found[:, 0] == pytest.approx([3, -1, -1, 0.5], abs=0.03)


def compile_wide_layers(samples, body=lambda x: dense(x, "dense")):
    """Returns the int8 and the f32 model. The products do not read the input itself."""
    graph = make_graph(lambda x: body(-x), x=[1, *samples.shape[1:]])
    return compile_int8(graph, samples), tfimp.compile(graph, outputs="y")


def test_a_large_token_leaves_the_others_their_steps():
    x = normal(40, 8, 128)
    x[:, 0] *= 100
    model, exact = compile_wide_layers(x[1:])
    assert rms_error(model(x[:1])[0, 1:], exact(x[:1])[0, 1:]) < 0.03


def test_a_large_channel_with_small_weights_leaves_the_others_their_steps():
    x, weights = normal(40, 8, 128), normal(128, 32)
    x[:, 0] *= 4
    x[..., 5] *= 50
    weights[5] /= 50
    model, exact = compile_wide_layers(x[1:], lambda x: tf.matmul(x, weights))
    assert rms_error(model(x[:1]), exact(x[:1])) < 0.025


@pytest.mark.parametrize("count, saturates", [(127, False), (128, True)])
def test_fewer_rows_than_channels_give_no_fixed_range(count, saturates):
    model, exact = compile_wide_layers(normal(count, 128))
    x = 10 * normal(1, 128)
    error = rms_error(model(x), exact(x))
    assert error > 0.5 if saturates else error < 0.015


def test_a_cheap_convolution_of_a_dominant_channel_stays_wide():
    def body(x):
        x = tf.nn.conv2d(x, normal(1, 1, 16, 16) * (np.arange(16) > 0)[:, None], 1, "SAME")
        return tf.nn.conv2d(x, normal(3, 3, 16, 32), 1, "SAME", name="large")

    x = normal(8, 6, 6, 16)
    x[..., 0] *= 1000
    model = compile_int8(make_graph(body, x=[1, 6, 6, 16]), x, report_errors=True)
    assert 0.003 < model.accuracy.outputs["y"] < 0.02
    assert model.accuracy.layers.keys() == {"large"}


def test_a_kept_convolution_reads_a_wide_tensor_through_pooling():
    def body(x):
        # The offset leaves few steps for what is pooled.
        x = tf.nn.max_pool2d(tf.nn.conv2d(x, normal(1, 1, 4, 4), 1, "SAME") + 500, 2, 2, "VALID")
        weights = normal(1, 1, 4, 4, seed=1)
        x = tf.nn.conv2d(x, weights, 1, "SAME", name="kept") - 500 * weights.sum((0, 1, 2))
        return tf.nn.conv2d(x, normal(1, 1, 4, 4, seed=2), 1, "SAME")

    model = compile_int8(make_graph(body, x=[1, 6, 6, 4]), normal(8, 6, 6, 4), keep_f32=["kept"])
    assert model.accuracy.outputs["y"] < 0.04


@pytest.mark.parametrize("calibrated", [False, True])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_normalised_image_is_not_rounded_again(channels, calibrated):
    mean, deviation = np.float32([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]])[:, :channels]

    def body(image):
        x = (tf.cast(image, tf.float32) - mean) / deviation
        return tf.nn.conv2d(x, normal(3, 3, channels, 16), 1, "SAME")

    graph = make_graph(body, image=tf.TensorSpec([1, 8, 8, channels], tf.uint8))
    rng = np.random.default_rng(0)
    samples = rng.integers(256, size=(64, 8, 8, channels), dtype=np.uint8)
    model = compile_int8(graph, samples if calibrated else None)
    exact = tfimp.compile(graph, outputs="y")
    assert rms_error(model(samples[:1]), exact(samples[:1])) < 0.015
    # Faint detail counts in full. Two corners give the image its whole range.
    plain = np.full_like(samples[:1], 100)
    plain[0, 0, 0], plain[0, -1, -1] = 0, 255
    faint = plain.copy()
    faint[0, 1:-1] += rng.integers(2, size=(6, 8, channels), dtype=np.uint8)
    assert rms_error(model(faint) - model(plain), exact(faint) - exact(plain)) < 0.015


def test_strings_integers_and_scalars():
    def body(words, ids, gain):
        buckets = tf.strings.to_hash_bucket_fast(words, 50)
        table = tf.constant(normal(50, 32))
        return two_layers(gain * (tf.gather(table, buckets) + tf.gather(table, ids)))

    graph = make_graph(
        body, words=tf.TensorSpec([None], tf.string), ids=tf.TensorSpec([2], tf.int32), gain=[]
    )
    samples = {"words": list("αβγδεζη"), "ids": np.arange(7, dtype=np.int32), "gain": np.float32(3)}
    model = compile_int8(graph, samples)
    inputs = {"words": ["ζ", "η"], "ids": [5, 6], "gain": 3}
    expected = tfimp.compile(graph, outputs="y").run(inputs)["y"]
    assert 0 < rms_error(model.run(inputs)["y"], expected) < 0.03


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16], ids=lambda dtype: dtype.name)
def test_a_graph_of_16_bit_floats(dtype):
    weights = normal(32, 32).astype(dtype.as_numpy_dtype)
    graph = make_graph(lambda x: x @ weights, x=tf.TensorSpec([None, 32], dtype))
    x = X.astype(dtype.as_numpy_dtype)
    model = compile_int8(graph, x)
    error = rms_error(model(x), tfimp.compile(graph, outputs="y")(x))
    assert 0.003 < error < 0.02
    assert model.accuracy.outputs["y"] == pytest.approx(error, rel=0.05)


def test_branches_and_loops():
    def body(x, steps):
        def step(i, state):
            return i + 1, tf.cond(
                i < 2, lambda: dense(state, "early"), lambda: dense(state, "late", 1)
            )

        return tf.while_loop(lambda i, _: i < steps, step, (0, x))[1]

    graph = make_graph(body, x=[None, 32], steps=tf.TensorSpec([], tf.int32))
    model = compile_int8(graph, {"x": X, "steps": np.int32(4)}, report_errors=True)
    assert (
        0 < rms_error(model(x=X, steps=4), tfimp.compile(graph, outputs="y")(x=X, steps=4)) < 0.06
    )
    assert {node.rpartition("/")[2] for node in model.accuracy.layers} == {"early_0", "late_0"}
    assert min(model.accuracy.layers.values()) > 0

    short = {"x": X, "steps": np.int32(2)}
    with pytest.raises(tfimp.CompileError, match=r"late_0' \(MatMul\).*no sample reaches") as error:
        compile_int8(graph, short)
    flag, node = shlex.split(str(error.value).partition("or give ")[2])
    assert flag == "--keep-f32"
    assert compile_int8(graph, short, keep_f32=node).accuracy.outputs["y"] < 0.03


def test_entry_points_take_the_files_that_fit():
    with tf.Graph().as_default() as graph:
        tf.identity(dense(v1.placeholder(tf.float32, [None, 32], "a"), "left"), "p")
        tf.identity(dense(v1.placeholder(tf.float32, [None, 8], "b"), "right"), "q")
    options = {"entries": {"one": "p", "two": "q"}, "precision": "int8"}
    model = tfimp.compile(graph, calibrate=[{"a": X}, {"b": 100 * X[:, :8]}], **options)
    errors = model.accuracy.signatures
    assert 0 < errors["one"]["p"] < 0.02
    assert 0 < errors["two"]["q"] < 0.02
    with pytest.raises(
        tfimp.CompileError, match=r"(?s)'right'.*fits the inputs of signature 'two'"
    ):
        tfimp.compile(graph, calibrate={"a": X}, **options)
    with pytest.raises(tfimp.CompileError, match="for signature 'two', array 'b' has the shape"):
        tfimp.compile(graph, calibrate={"a": X, "b": X}, **options)


def test_the_model_starts_from_its_stored_state():
    total = tf.Variable(np.ones((1, 32), np.float32))
    function = tf.function(lambda x: two_layers(total.assign_add(x)), [tf.TensorSpec([1, 32])])
    model = tfimp.compile(function, precision="int8", calibrate=X)
    (name,) = model.variables
    assert_array_equal(model.get_variable(name), np.ones((1, 32)))
    found = [model(x[None]) for x in X]
    error = rms_error(found, [function(x[None]) for x in X])
    assert error < 0.03
    assert model.accuracy.outputs == {"output_0": pytest.approx(error, rel=0.01)}


def test_an_init_op_runs(tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        gain = v1.Variable(1.0, name="gain")
        x = v1.placeholder(tf.float32, [None, 32], "x")
        y = two_layers(x * gain)
        session.run(gain.initializer)
        builder = v1.saved_model.Builder(str(tmp_path / "model"))
        signature = v1.saved_model.predict_signature_def({"x": x}, {"y": y})
        builder.add_meta_graph_and_variables(
            session, ["serve"], {"serving_default": signature}, main_op=gain.assign(50.0).op
        )
        builder.save()
    model = tfimp.compile(tmp_path / "model", precision="int8", calibrate=X)
    assert rms_error(model(X), 50 * tfimp.compile(LAYERS, outputs="y")(X)) < 0.03


def test_random_ops_give_the_same_ranges(tmp_path):
    graph = make_graph(lambda x: two_layers(x + tf.random.normal([1, 32])), x=[1, 32])
    paths = [tmp_path / "a.so", tmp_path / "b.so"]
    first, second = (compile_int8(graph, X, path=path, seed=1) for path in paths)
    assert_array_equal(first(X[:1]), second(X[:1]))
    assert first.accuracy.outputs["y"] < 0.03


@pytest.mark.parametrize("kind", ["-c", "-shared"])
def test_custom_ops(kind, tmp_path):
    graph = make_graph(lambda x: dense(tf.nn.softsign(x, "clip"), "dense"), x=[None, 32])
    graph = graph.as_graph_def()
    (node,) = (node for node in graph.node if node.name == "clip")
    node.op, node.attr["limit"].f = "SoftClip", 2
    examples, code = ROOT / "examples/custom-ops", tmp_path / "clip"
    soname = ["-Wl,-soname,libclip.so.1", "-lm"] if kind == "-shared" else []
    subprocess.run(
        ["cc", kind, "-fPIC", f"-I{ROOT}/include", examples / "soft_clip.c", "-o", code, *soname],
        check=True,
    )
    (tmp_path / "graph.pb").write_bytes(graph.SerializeToString())
    np.savez(tmp_path / "x.npz", X)
    command = [COMPILER, "graph.pb", "-o", "m.so", "--precision=int8", "--calibrate=x.npz"]
    command += [f"--custom-ops={examples}/ops.mlir", "--link=clip"]
    summary = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert 0 < float(summary.partition("error of y: ")[2].split()[0]) < 0.02

    tfimp.register_op("SoftClip", lambda inputs, _: inputs[0])
    try:
        with pytest.raises(tfimp.CompileError, match=r"'clip'.*cannot call the Python function"):
            compile_int8(graph, X)
    finally:
        tfimp.deregister_op("SoftClip")


def test_the_ranking_is_what_each_layer_alone_gives():
    layers = compile_int8(SENSITIVE, X, report_errors=True).accuracy.layers
    assert list(layers.values()) == sorted(layers.values(), reverse=True)
    assert next(iter(layers)) == "MatMul"
    assert len(layers) == 4
    for node, error in layers.items():
        alone = compile_int8(SENSITIVE, X, keep_f32=layers.keys() - {node}, report_errors=True)
        assert alone.accuracy.outputs["y"] == pytest.approx(error, rel=0.05)
        assert list(alone.accuracy.layers) == [node]


def test_the_ranking_has_convolutions_gathers_and_attention():
    def body(image, ids):
        x = tf.nn.max_pool2d(image, 2, 2, "SAME")
        x = tf.nn.conv2d(x, normal(3, 3, 4, 32), 1, "SAME", name="convolution")
        keys = tf.tanh(tf.gather(normal(64, 32), ids, name="table"))
        return tf.matmul(tf.reshape(tf.tanh(x), [-1, 32]), keys, transpose_b=True, name="scores")

    graph = make_graph(body, image=[None, None, None, 4], ids=tf.TensorSpec([None], tf.int32))
    samples = {"image": normal(3, 6, 5, 4), "ids": np.arange(21, dtype=np.int32).reshape(3, 7)}
    for options, nodes in [
        ({"precision": "int8"}, {"convolution", "scores"}),
        ({"precision": "bf16"}, {"convolution", "scores"}),
        ({"weights": "int8"}, {"convolution", "table"}),
    ]:
        model = tfimp.compile(graph, outputs="y", calibrate=samples, report_errors=True, **options)
        layers = model.accuracy.layers
        assert layers.keys() == nodes
        total = np.linalg.norm(list(layers.values()))
        assert total == pytest.approx(model.accuracy.outputs["y"], rel=0.2)


def test_a_budget_keeps_the_worst_layers():
    expected = run_in_batches(tfimp.compile(SENSITIVE, outputs="y"), X)
    loose, tight = (compile_int8(SENSITIVE, X, max_error=budget) for budget in (0.03, 0.012))
    assert compile_int8(SENSITIVE, X, max_error=10).accuracy.kept == []
    assert loose.accuracy.kept == ["MatMul"]
    assert len(tight.accuracy.kept) > 1
    assert 0.012 < rms_error(run_in_batches(loose, X), expected) <= 0.03
    assert 0.001 < rms_error(run_in_batches(tight, X), expected) <= 0.012
    with pytest.raises(tfimp.CompileError, match="1e-05 cannot be met: with 3 of 4 layers kept"):
        compile_int8(SENSITIVE, X, max_error=1e-5)


def test_the_choice_can_be_pasted(tmp_path):
    graph = SENSITIVE.as_graph_def()
    for node in graph.node:
        node.name = node.name.replace("MatMul", "it's $[x]*")
        node.input[:] = [name.replace("MatMul", "it's $[x]*") for name in node.input]
    (tmp_path / "graph.pb").write_bytes(graph.SerializeToString())
    np.savez(tmp_path / "x.npz", x=X)

    def run(flags):
        command = f"{COMPILER} graph.pb -o m.so --precision int8 --calibrate x.npz {flags}"
        summary = subprocess.check_output(command, shell=True, cwd=tmp_path, text=True)
        return summary, (tmp_path / "m.so").read_bytes()

    summary, library = run("--max-error 0.03")
    flags = summary.partition("kept to meet --max-error:")[2]
    assert shlex.split(flags) == ["--keep-f32=it's $[x]*"]
    assert run(flags)[1] == library


def test_the_cache_and_a_pickle_hold_the_errors(tmp_path):
    def compile_with(samples):
        return compile_int8(SENSITIVE, samples, max_error=0.05, report_errors=True, cache=tmp_path)

    model = compile_with(X)
    assert compile_with(X.copy()).accuracy == model.accuracy
    assert len(list(tmp_path.glob("llvmcache-*"))) == 1
    assert compile_with(X[:8]).accuracy != model.accuracy

    copy = pickle.loads(pickle.dumps(model))
    assert copy.accuracy == model.new_instance().accuracy == model.accuracy
    assert_array_equal(copy(X[:4]), model(X[:4]))
    assert tfimp.compile(LAYERS, precision="int8").accuracy is None


def test_verify():
    options = {"outputs": "y", "precision": "int8", "calibrate": X}
    assert tfimp.verify(SENSITIVE, {"x": X[:4]}, rtol=0.1, max_error=0.03, **options)
    assert tfimp.verify(SENSITIVE, {"x": X[:4]}, keep_f32="first", **options).node == "MatMul"


@pytest.mark.parametrize(
    "samples, kind, message",
    [
        ([], tfimp.InputError, "an empty list"),
        ([[1.0] * 32], tfimp.InputError, "an object of type list"),
        ({"x": [None]}, tfimp.InputError, "the samples for 'x': found type NoneType"),
        ({"x": [b"a\0"]}, tfimp.InputError, "ends in a NUL byte"),
        ([X, np.float64(X)], tfimp.CompileError, r"^the samples 'calibrate\[1\]': .* is float64"),
        ({"z": X}, tfimp.CompileError, "no array for the input 'x'; the arrays are: 'z'"),
    ],
)
def test_bad_samples(samples, kind, message):
    with pytest.raises(kind, match=message):
        compile_int8(LAYERS, samples)
