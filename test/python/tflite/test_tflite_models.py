"""Whole TFLite files: their structure, the tools, and what is refused."""

import json
import re
import subprocess

import numpy as np
import pytest
import tfimp
import tflite_models as models
from tfimp._tools import find_tool
from tflite_files import File, Tensor, const, invoke, open_in_litert
from tflite_rows import F32, Row, f32, quantized, steps, weights

IMAGES = np.random.default_rng(1).integers(-128, 128, (3, 8, 8, 3), np.int8)
X = np.float32([1, -2, 3])


def run_tool(name, *arguments, status=0, stdin=None):
    done = subprocess.run(
        [find_tool(name), *arguments], capture_output=True, text=True, errors="replace", input=stdin
    )
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    return models.classifier().write(tmp_path_factory.mktemp("classifier"))


@pytest.mark.parametrize(
    ("make", "inputs"),
    [
        (models.loops, [np.int32([0]), np.int32([7]), X]),
        (models.loops, [np.int32([3]), np.int32([2]), X]),
        (models.composite, [X]),
        (models.vocabulary, [np.int64([5, 4, 3, 5])]),
        (models.sparse, [np.ones((4, 6), np.float32)]),
    ],
)
def test_structure(make, inputs, tmp_path):
    file = make()
    model = tfimp.compile(file.write(tmp_path))
    found = model.run(dict(zip(model.entries["main"].inputs, inputs, strict=True)))
    expected = invoke(open_in_litert(bytes(file)), inputs)
    assert [each.tolist() for each in found.values()] == [each.tolist() for each in expected]


def test_signatures_share_a_variable(tmp_path):
    model = tfimp.compile(models.accumulator().write(tmp_path), signatures=["add", "clear"])
    seen = [model.run({"x": X}, signature=key)["before"] for key in ("add", "clear", "add", "add")]
    np.testing.assert_array_equal(seen, [[1, 2, 3], [2, 0, 6], X, 2 * X])
    assert list(model.variables) == ["total"]


def test_buffers_after_the_flatbuffer(tmp_path):
    file = File()
    graph = file.main
    graph.give(graph.apply("ADD", [graph.add(f32(3), "x"), graph.add(const(X))], F32))
    buffer = file.model.buffers[-1]
    buffer.data, buffer.offset, buffer.size = None, 1024, X.nbytes
    path = tmp_path / "model"
    path.write_bytes(bytes(file).ljust(1024, b"\0") + X.tobytes())
    np.testing.assert_array_equal(tfimp.compile(path)(X), 2 * X)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(tfimp.CompileError, match="12 bytes at offset 1024 are not within the file"):
        tfimp.compile(path)


def test_flex_op(tmp_path):
    np.testing.assert_array_equal(
        tfimp.compile(models.with_flex_op().write(tmp_path))(X), [1, -4, 3]
    )


def test_custom_op(tmp_path):
    path = models.with_custom_op().write(tmp_path)
    with pytest.raises(tfimp.CompileError, match="Scale in 'y'"):
        tfimp.compile(path)
    (tmp_path / "ops.mlir").write_text("""
        func.func @Scale(%x: tensor<*xf32>, %factor: tensor<f32> {tfimp.attribute = "factor"})
            -> tensor<*xf32> {
          %y = tfimp.Mul(%x, %factor) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
          return %y : tensor<*xf32>
        }""")
    np.testing.assert_array_equal(tfimp.compile(path, custom_ops=tmp_path / "ops.mlir")(X), X * 2.5)


def test_scales_in_python_and_in_the_header(classifier, tmp_path):
    run_tool("tfimp-compile", classifier, "-o", tmp_path / "net.so")
    entry = tfimp.load(tmp_path / "net.so").entries["main"]
    image, scores = entry.inputs["image"], entry.outputs["scores"]
    assert (image.scale, image.zero_point) == (models.SCALE, models.ZERO_POINT)
    assert (scores.scale, scores.zero_point, image.shape[0]) == (1 / 256, -128, None)
    constants = dict(
        re.findall(r"#define net_(\w+) \(?([-\d.e]+)", (tmp_path / "net.h").read_text())
    )
    assert np.float32(constants["input_image_scale"]) == models.SCALE
    assert int(constants["input_image_zero_point"]) == models.ZERO_POINT
    assert float(constants["output_scores_scale"]) == 1 / 256


def test_an_integer_model_needs_no_floats_and_no_heap(classifier, tmp_path):
    shape = "--input=image=1x8x8x3"
    code = run_tool("tfimp-compile", classifier, shape, "--emit=prim")
    assert "prim.convolution" in code
    assert not re.search(r"[x<]f(16|32|64)>", code)
    run_tool("tfimp-compile", classifier, shape, "--no-heap", "-o", tmp_path / "net.o")


def test_describe_and_draw(classifier, tmp_path):
    summary = json.loads(run_tool("tfimp-compile", classifier, "--describe=json"))
    (image,), (scores,) = summary["inputs"], summary["outputs"]
    assert (summary["format"], summary["ops"]["CONV_2D"]) == ("TFLite model", 1)
    assert (image["scale"], image["zero_point"]) == (models.SCALE, models.ZERO_POINT)
    assert (scores["shape"], summary["errors"]) == ([None, 5], [])
    assert "scale 0.00390625, zero point -128" in run_tool(
        "tfimp-compile", classifier, "--describe"
    )
    run_tool("tfimp-compile", classifier, "-o", tmp_path / "net.dot")
    picture = (tmp_path / "net.dot").read_text()
    assert "<b>conv_2d</b>" in picture
    assert "storage_cast" not in picture
    assert picture.count("->") == 10


def test_the_imported_ir_compiles(classifier, tmp_path):
    text = run_tool("tfimp-translate", "--import-tflite", classifier)
    assert "!quant.uniform<i8:f32:0, {" in text
    (tmp_path / "net.mlir").write_text(run_tool("tfimp-opt", "--tfimp-infer-shapes", stdin=text))
    expected = tfimp.compile(classifier)(IMAGES)
    np.testing.assert_array_equal(tfimp.compile(tmp_path / "net.mlir")(IMAGES), expected)


def test_verify(classifier, tmp_path):
    assert (
        repr(tfimp.verify(classifier, {"image": IMAGES})) == "all the outputs agree with LiteRT's"
    )
    assert tfimp.verify(classifier, {"image": IMAGES}, outputs=["swish"])
    assert tfimp.verify(models.accumulator().write(tmp_path), {"x": X}, signature="clear")
    (tmp_path / "wrong.mlir").write_text("""
        func.func @LOGISTIC(%x: tensor<*xi8>) -> tensor<*xi8> { return %x : tensor<*xi8> }""")
    verdict = tfimp.verify(classifier, {"image": IMAGES}, custom_ops=tmp_path / "wrong.mlir")
    assert (bool(verdict), verdict.node, verdict.op) == (False, "gate", "LOGISTIC")


def test_unknown_ops_are_named_in_one_error(tmp_path):
    file = File()
    graph = file.main
    x = graph.add(f32(3))
    for op in "SKIP_GRAM", "Homemade", "ABS":
        x = graph.apply(op, [x], F32)
    file.model.operatorCodes[-1].builtinCode = 900
    graph.give(x)
    message = run_tool("tfimp-compile", file.write(tmp_path), "-o", tmp_path / "m.so", status=1)
    assert re.findall(r"  (.*) in 't\d'", message) == [
        "Homemade",
        "SKIP_GRAM",
        "the builtin op 900",
    ]


def change(path, value):
    """Returns what sets the field at `path`, such as `subgraphs.0.inputs`, in a model."""

    def apply(table):
        *steps, last = path.split(".")
        for step in steps:
            table = table[int(step)] if step.isdigit() else getattr(table, step)
        setattr(table, last, value)

    return apply


def make_sparse_scalar(model):
    """Leaves a tensor no axes, and its sparse format no fields."""
    tensor = model.subgraphs[0].tensors[0]
    tensor.shape, tensor.sparsity = [], type(tensor.sparsity)()


FIRST_OP, FILTER = "subgraphs.0.operators.0", "subgraphs.0.tensors.1"


@pytest.mark.parametrize(
    ("make", "damage", "message"),
    [
        (models.classifier, change("version", 4), "version 4 of the schema"),
        (models.classifier, change(f"{FIRST_OP}.opcodeIndex", 99), "no operator code 99"),
        (models.classifier, change(f"{FIRST_OP}.inputs", [0, 77]), "operator 0 .* no tensor 77"),
        (
            models.classifier,
            change(f"{FIRST_OP}.inputs", [0, -1, 2]),
            "'conv' .* 1 cannot be left out",
        ),
        (
            models.classifier,
            change(f"{FIRST_OP}.inputs", [4, 1]),
            "'gate'.* read before it has a value",
        ),
        (
            models.classifier,
            change(f"{FIRST_OP}.builtinOptions.strideW", 0),
            "'conv' .* positive strides",
        ),
        (
            models.classifier,
            change(f"{FIRST_OP}.builtinOptions.padding", 9),
            "'conv' .*'padding' is .9",
        ),
        (models.classifier, change(f"{FILTER}.buffer", 50), "no buffer 50"),
        (models.classifier, change(f"{FILTER}.shape", [16, 3, 3, 9]), "tensor 1 .*432"),
        (models.classifier, change(f"{FILTER}.shape", [1] * 65), "rank 65 is over the limit"),
        (models.classifier, change(f"{FILTER}.type", 21), "FLOAT8_E4M3FN is not supported"),
        (models.classifier, change(f"{FILTER}.quantization.quantizedDimension", 1), "16 scales"),
        (models.classifier, change(f"{FILTER}.quantization.zeroPoint", [300]), "300 does not fit"),
        (
            models.classifier,
            change(f"{FILTER}.quantization.scale", [np.nan] * 16),
            "not a positive",
        ),
        (models.classifier, change("signatureDefs.0.subgraphIndex", 3), "no subgraph 3"),
        (models.loops, change(f"{FIRST_OP}.builtinOptions.bodySubgraphIndex", 0), "1 body results"),
        (
            models.loops,
            change("subgraphs.2.operators.2.builtinOptions.thenSubgraphIndex", 9),
            "no subgraph 9",
        ),
        (models.sparse, change("subgraphs.0.tensors.0.shape", [4, 4]), "indices are out of range"),
        (
            models.sparse,
            change("subgraphs.0.tensors.0.shape", [2**20, 2**20]),
            "which is the limit",
        ),
        (models.sparse, make_sparse_scalar, "sparse format does not fit"),
        (models.with_flex_op, change(f"{FIRST_OP}.customOptions", [1, 2, 3]), "Flex op is corrupt"),
    ],
)
def test_bad_files(make, damage, message, tmp_path):
    file = make()
    damage(file.model)
    path = file.write(tmp_path)
    assert re.search(message, run_tool("tfimp-compile", path, "-o", tmp_path / "m.so", status=1))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (Row("ADD", [quantized("int8", 3), f32(3)]), "have one type"),
        (Row("SQUARE", [quantized("int8", 3)]), "cannot be compiled for quantised tensors"),
        (Row("FULLY_CONNECTED", [f32(2, 5), weights(4, 3)]), r"\[2, 5\] has no rows of 3"),
        (
            Row("FULLY_CONNECTED", [quantized("int8", 2, 3), const(f32(4, 3))]),
            "type of its weights",
        ),
        (Row("SOFTMAX", [f32()]), "must not be a scalar"),
        (Row("RESHAPE", [f32(4), [2, 2]], Tensor("int32")), "int32"),
        (Row("DIV", [const([4, 2]), const([2, 0])]), "divides by zero"),
        (Row("RSQRT", [const(quantized("int8", 99))], steps("int8")), "root of a negative number"),
    ],
)
def test_bad_ops(row, message, tmp_path):
    file = File()
    row.add_to(file.main)
    with pytest.raises(tfimp.CompileError, match=rf"(?i)\({row.op}\): .*{message}"):
        tfimp.compile(file.write(tmp_path))
