"""Whole modules from JAX: their versions, how they are called, and what is refused."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tfimp
from model_files import floats
from stablehlo_modules import call_exported, call_module, export, jax, serialize

STORED = sorted(Path(__file__).parents[1].glob("Inputs/jax/*.npz"))
TOOLS = Path(tfimp.__file__).parents[2] / "bin"
VECTOR = "tensor<3xf32>"


def write_graph(path, build, shape=(3,)):
    """Returns the names of the outputs."""
    with tf.Graph().as_default() as graph:
        results = build(tf.compat.v1.placeholder(tf.float32, shape, "x"))
    path.write_bytes(graph.as_graph_def().SerializeToString())
    return [result.name for result in results]


@pytest.fixture
def compile_graph(tmp_path):
    def compile_it(build, shape=(3,)):
        outputs = write_graph(tmp_path / "graph.pb", build, shape)
        model = tfimp.compile(tmp_path / "graph.pb", outputs=outputs)
        return lambda x: [model.run({"x": x})[name] for name in outputs]

    return compile_it


def main_of(body, others=""):
    return f"{others} func.func @main(%x: {VECTOR}) -> {VECTOR} {{ {body} return %y : {VECTOR} }}"


def calling(module, **attributes):
    module = serialize(module) if isinstance(module, str) else module
    return lambda x: call_module(module, [x], [tf.float32], **attributes)


NEGATE = main_of(f"%y = stablehlo.negate %x : {VECTOR}")


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_other_releases_of_jax(compile_graph, path):
    stored = np.load(path)
    names = [name for name in stored if name != "x" and "." not in name]
    expected = {
        name: [stored[key] for key in stored if key.startswith(f"{name}.")] for name in names
    }

    def build(x):
        return [
            result
            for name, results in expected.items()
            for result in call_module(stored[name].tobytes(), [x], [y.dtype for y in results])
        ]

    found = compile_graph(build, [None, 3, 4])(stored["x"])
    for got, want in zip(found, sum(expected.values(), []), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5, strict=True)


def test_each_version_of_the_format(compile_graph):
    """They differ in MLIR's bytecode, and in the versions of these ops."""
    text = main_of(f"""%i = stablehlo.constant dense<[[2], [0], [0]]> : tensor<3x1xi32>
        %g = "stablehlo.gather"(%x, %i) {{slice_sizes = array<i64: 1>, dimension_numbers =
            #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0],
                              index_vector_dim = 1>}} : ({VECTOR}, tensor<3x1xi32>) -> {VECTOR}
        %e = stablehlo.exponential %g : {VECTOR}
        %y = stablehlo.dot_general %e, %x, batching_dims = [0] x [0], contracting_dims = [] x []
            : ({VECTOR}, {VECTOR}) -> {VECTOR}""")
    versions = [f"0.{minor}.0" for minor in range(9, 21)] + [f"1.{minor}.0" for minor in range(18)]
    modules = [serialize(text, version) for version in versions]
    x = floats(3)
    found = compile_graph(lambda x: [calling(module)(x)[0] for module in modules])(x)
    np.testing.assert_allclose(found, [np.exp(x[[2, 0, 0]]) * x] * len(versions), rtol=1e-6)


def test_sizes_as_arguments(compile_graph):
    text = """func.func @main(%n: tensor<i32>, %x: tensor<2x?xf32>) -> tensor<f32> {
      %y = stablehlo.convert %n : (tensor<i32>) -> tensor<f32>
      return %y : tensor<f32> }"""
    run = compile_graph(calling(text, version=4, dim_args_spec=["0.1"]), [2, None])
    assert run(floats(2, 7)) == [7]


def test_a_failed_shape_assertion_gives_its_values(compile_graph):
    exported = export(lambda x: x.reshape(2, -1), [floats(4)], "2 * half")
    run = compile_graph(lambda x: call_exported(exported, [x]), [None])
    assert run(floats(6))[0].shape == (2, 3)
    with pytest.raises(tfimp.RunError, match=r"XlaCallModule/shape_assertion.*had remainder 1 "):
        run(floats(5))


def test_random_numbers_without_a_key(compile_graph):
    exported = export(lambda x: jax.lax.rng_uniform(x[0], x[1], (4000,)), [floats(2)])
    run = compile_graph(lambda x: call_exported(exported, [x]), [2])
    (first,), (second,) = run(np.float32([2, 5])), run(np.float32([2, 5]))
    np.testing.assert_allclose(np.quantile(first, [0, 0.5, 1]), [2, 3.5, 5], atol=0.2)
    assert (first != second).any()


def test_collectives_on_one_device(compile_graph):
    mesh = jax.sharding.Mesh(jax.devices()[:1], "all")

    @jax.shard_map(mesh=mesh, in_specs=jax.P("all"), out_specs=jax.P("all"))
    def total(x):
        return jax.lax.psum(x, "all") + jax.lax.all_gather(x, "all")[0] + jax.lax.axis_index("all")

    x = floats(3)
    found = compile_graph(lambda tensor: call_exported(export(total, [x]), [tensor]))(x)
    np.testing.assert_array_equal(found, [2 * x])


def test_our_gradient_of_a_module(tmp_path):
    def loss(x):
        pooled = jax.lax.reduce_window(x * x, -np.inf, jax.lax.max, (2,), (2,), "VALID")
        return jax.nn.softmax(pooled)[0]

    x = floats(6)
    exported = export(loss, [x])
    (y,) = write_graph(tmp_path / "graph.pb", lambda x: call_exported(exported, [x]), [6])
    model = tfimp.compile(tmp_path / "graph.pb", outputs=[f"grad({y},x)"])
    np.testing.assert_allclose(*model.run({"x": x}).values(), jax.grad(loss)(x), atol=1e-6)


def test_the_stored_stage_reads_back(tmp_path):
    x = floats(3)
    exported = export(lambda x: jax.lax.cumlogsumexp(jax.numpy.sort(x)), [x])
    (y,) = write_graph(tmp_path / "graph.pb", lambda x: call_exported(exported, [x]))
    command = [TOOLS / "tfimp-translate", "--import-graphdef", "graph.pb", "-o", "text.mlir"]
    subprocess.run(command, cwd=tmp_path, check=True)
    command = [TOOLS / "tfimp-opt", "text.mlir", "--emit-bytecode", "-o", "binary.mlirbc"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert "hlo.sort" in (tmp_path / "text.mlir").read_text()
    found = tfimp.compile(tmp_path / "binary.mlirbc").run({"x": x})
    np.testing.assert_allclose(*found.values(), np.logaddexp.accumulate(np.sort(x)), rtol=1e-6)


KERAS = """
import sys, jax, keras, numpy as np
from keras import layers
jax.config.update("jax_export_calling_convention_version", 9)
keras.utils.set_random_seed(0)
image = keras.Input((8, 8, 3), name="image")
x = layers.BatchNormalization()(layers.Conv2D(4, 3, padding="same", activation="relu")(image))
x = layers.Reshape((-1, 4))(layers.Conv2DTranspose(4, 2, 2)(layers.MaxPool2D(3, 2)(x)))
x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 3)(x, x, use_causal_mask=True))
model = keras.Model(image, layers.Dense(5, "softmax")(layers.Bidirectional(layers.GRU(6))(x)))
model.export(sys.argv[1] + "/model", verbose=False)
x = np.random.default_rng(0).standard_normal((3, 8, 8, 3), np.float32)
np.savez(sys.argv[1] + "/data", x=x, y=model(x))
"""


@pytest.mark.slow
def test_keras_on_jax(tmp_path):
    environment = os.environ | {"KERAS_BACKEND": "jax"}
    subprocess.run([sys.executable, "-c", KERAS, tmp_path], env=environment, check=True)
    data = np.load(tmp_path / "data.npz")
    found = tfimp.compile(tmp_path / "model").run({"image": data["x"]})
    np.testing.assert_allclose(found["output_0"], data["y"], atol=1e-5)


def test_all_that_is_unknown_is_in_one_error(compile_graph):
    text = main_of(f"""%a = stablehlo.custom_call @first(%x) : ({VECTOR}) -> {VECTOR}
        %b = stablehlo.convert %a : ({VECTOR}) -> tensor<3xf8E5M2>
        %c = stablehlo.custom_call @second(%b) : (tensor<3xf8E5M2>) -> {VECTOR}
        %y = stablehlo.negate %c : {VECTOR}""")
    future = serialize(text).replace(b"_v1.8.0", b"_v9.8.0").replace(b"negate_v1", b"negate_v7")
    with pytest.raises(tfimp.CompileError) as error:
        compile_graph(lambda x: [tf.raw_ops.Timestamp(), *calling(future, version=11)(x)])
    assert re.findall(r"^  (.*) in 'XlaCallModule'", str(error.value), re.M) == [
        "StableHLO op 'vhlo.negate_v7'",
        "StableHLO type 'f8E5M2'",
        "StableHLO version 9.8.0 (newer than 1.27)",
        "XlaCallModule version 11 (newer than 10)",
        "custom call 'first'",
        "custom call 'second'",
    ]


def nest_calls(count):
    call = f"%y = call @f{{}}(%x) : ({VECTOR}) -> {VECTOR}"
    functions = [main_of(call.format(i + 1)).replace("@main", f"@f{i}") for i in range(count)]
    return main_of(call.format(0), "".join(functions) + NEGATE.replace("@main", f"@f{count}"))


UNKNOWN_CALL = main_of(f"%y = stablehlo.custom_call @gpu_only(%x) : ({VECTOR}) -> {VECTOR}")
SEVERAL_DEVICES = main_of(f"""%y = "stablehlo.all_gather"(%x) {{all_gather_dim = 0,
    replica_groups = dense<[[0], [1]]> : tensor<2x1xi64>}} : ({VECTOR}) -> {VECTOR}""")


@pytest.mark.parametrize(
    "build, message",
    [
        (calling(b"module {}"), "not portable StableHLO"),
        (calling(NEGATE, version=3), "at least 4"),
        (calling(serialize(NEGATE)[:-9]), "damaged: it ends too soon"),
        (calling(NEGATE.replace("@main", "@other")), "no function 'main'"),
        (calling(NEGATE.replace("3x", "4x")), r"\[3\].*\[4\]"),
        (calling(NEGATE.replace("f32", "f64")), "is float32, but the module takes float64"),
        (calling(NEGATE, platforms=["CPU", "TPU"]), "2 arguments to a function that takes 1"),
        (calling(NEGATE, dim_args_spec=["1.0"]), "no axis of an input"),
        (lambda x: call_module(serialize(NEGATE), [x], [tf.int32]), "'Tout' says int32"),
        (calling(main_of(f"%y = call @main(%x) : ({VECTOR}) -> {VECTOR}")), "calls itself"),
        (calling(nest_calls(300)), "nested more than 200"),
        (calling(SEVERAL_DEVICES), "several devices"),
        (
            calling(
                UNKNOWN_CALL.replace("(%x:", "(%p: tensor<i32>, %x:"), platforms=["TPU", "CPU"]
            ),
            "custom call 'gpu_only' is not supported",
        ),
    ],
)
def test_refusals(compile_graph, build, message):
    with pytest.raises(tfimp.CompileError, match=message) as error:
        compile_graph(build)
    assert "XlaCallModule" in str(error.value)


def test_damaged_modules_are_refused_or_read(tmp_path):
    """A few seeded mutations. scripts/fuzz tries many."""
    module = np.load(STORED[-1])["mix"]
    types = [y.dtype for key, y in np.load(STORED[-1]).items() if key.startswith("mix.")]
    rng = np.random.default_rng(0)
    statuses = set()
    for _ in range(40):
        damaged = module.copy()
        # Most of the rest is names.
        damaged[rng.integers(len(module) // 2)] = rng.integers(256)
        build = lambda x, data=damaged: call_module(data.tobytes(), [x], types)  # noqa: E731
        write_graph(tmp_path / "graph.pb", build, [2, 3, 4])
        command = [TOOLS / "tfimp-compile", "graph.pb", "--emit=prim", "-o", "out.mlir"]
        statuses.add(subprocess.run(command, cwd=tmp_path, capture_output=True).returncode)
    assert statuses == {0, 1}


@pytest.mark.parametrize("shapes", [None, "n"])
@pytest.mark.parametrize(
    "function, primitive",
    [(jax.nn.silu, "logistic"), (lambda x: jax.nn.gelu(x, approximate=False), "erfc")],
)
def test_activations_become_primitives(tmp_path, function, primitive, shapes):
    x = np.append(np.linspace(-12, 12, 97), [np.nan, np.inf]).astype(np.float32)
    exported = export(function, [x], shapes)
    path = tmp_path / "graph.pb"
    write_graph(path, lambda x: call_exported(exported, [x]), [None] if shapes else x.shape)
    command = [TOOLS / "tfimp-compile", path, "--emit=prim", "-o", "-"]
    code = subprocess.check_output(command, text=True)
    assert f"prim.unary {primitive}" in code and "prim.unary exp" not in code
    np.testing.assert_allclose(tfimp.compile(path)(x), function(x), rtol=2e-5, atol=1e-30)
