"""Linalg as other compilers write it. The oracle is upstream's own lowering to plain loops."""

import math
import re
import subprocess
from pathlib import Path

import ir_reference
import numpy as np
import pytest
from numpy.testing import assert_allclose

LLVM = ir_reference.find_llvm()
INPUTS = Path(__file__).parent / "Inputs"
# The size of each dynamic axis of an argument.
DYNAMIC = 5
TOSA_TO_LINALG = (
    "--pass-pipeline=builtin.module(func.func("
    "tosa-to-linalg-named{prefer-conv2d-kernel-layout-hwcf=%s},canonicalize,tosa-to-linalg,"
    "tosa-to-arith,tosa-to-tensor,cse))"
)
TO_LOOPS = [
    "--transform-interpreter",
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--scf-forall-to-for",
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]
# These three ops have no lowering to loops but through others.
DECOMPOSITIONS = """
transform.named_sequence @__transform_main(%root: !transform.any_op) {
  %softmax = transform.structured.match ops{["linalg.softmax"]} in %root
      : (!transform.any_op) -> !transform.any_op
  transform.structured.decompose_interface %softmax : (!transform.any_op) -> !transform.any_op
  %pack = transform.structured.match ops{["linalg.pack"]} in %root
      : (!transform.any_op) -> !transform.op<"linalg.pack">
  transform.structured.lower_pack %pack : (!transform.op<"linalg.pack">)
      -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">,
          !transform.op<"linalg.transpose">)
  %unpack = transform.structured.match ops{["linalg.unpack"]} in %root
      : (!transform.any_op) -> !transform.op<"linalg.unpack">
  transform.structured.lower_unpack %unpack : (!transform.op<"linalg.unpack">)
      -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">,
          !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
  transform.yield
}
"""
DTYPES = {"f32": np.float32, "i32": np.int32}


def opt(text, *flags):
    return subprocess.check_output([LLVM / "bin/mlir-opt", *flags], input=text, text=True)


def make_array(shape_and_type, rng):
    *sizes, element = shape_and_type.split("x")
    shape = [DYNAMIC if size == "?" else int(size) for size in sizes]
    values = rng.integers(-9, 10, shape) if element == "i32" else rng.uniform(-1, 1, shape)
    return np.asarray(values, DTYPES[element])


def write_elements(array):
    element = "i32" if array.dtype == np.int32 else "f32"
    tensor = f"tensor<{''.join(f'{size}x' for size in array.shape)}{element}>"
    elements = f'"0x{array.tobytes().hex()}"' if array.size else ""
    return f"dense<{elements}> : {tensor}", tensor


class Program:
    """A module, random arguments for its entry points, and what upstream makes of them."""

    def __init__(self, name, *flags):
        rng = np.random.default_rng(0)
        text = re.sub(
            r"random<(\w+)>",
            lambda weights: write_elements(make_array(weights[1], rng))[0],
            (INPUTS / name).read_text(),
        )
        self.text = opt(text, "--mlir-print-local-scope", *flags)
        self.signatures = {
            name: (re.findall(r"tensor<(.*?)>", arguments), re.findall(r"tensor<(.*?)>", results))
            for name, arguments, results in re.findall(r"func @(\w+)\((.*?)\) -> (.*)", self.text)
        }
        self.inputs = {
            name: [make_array(argument, rng) for argument in arguments]
            for name, (arguments, _) in self.signatures.items()
        }
        printed = iter(self.run_loops())
        self.expected = {
            name: [next(printed) for _ in results] for name, (_, results) in self.signatures.items()
        }

    def write_call(self, name):
        arguments, results = ([f"tensor<{t}>" for t in types] for types in self.signatures[name])
        for i, (array, declared) in enumerate(zip(self.inputs[name], arguments, strict=True)):
            elements, static = write_elements(array)
            yield f"%{name}.constant{i} = arith.constant {elements}"
            yield f"%{name}.copy{i} = bufferization.alloc_tensor() copy(%{name}.constant{i})"
            yield f"    : {static}"
            yield f"%{name}.in{i} = tensor.cast %{name}.copy{i} : {static} to {declared}"
        operands = ", ".join(f"%{name}.in{i}" for i in range(len(arguments)))
        yield f"%{name}:{len(results)} = call @{name}({operands})"
        yield f"    : ({', '.join(arguments)}) -> ({', '.join(results)})"
        for i, result in enumerate(results):
            element = result[-4:-1]
            unranked = f"tensor<*x{element}>"
            yield f"%{name}.out{i} = tensor.cast %{name}#{i} : {result} to {unranked}"
            yield f"call @printMemref{element.upper()}(%{name}.out{i}) : ({unranked}) -> ()"

    def run_loops(self):
        lines = ["module attributes {transform.with_named_sequence} {", DECOMPOSITIONS]
        lines += self.text.strip().splitlines()[1:-1]
        lines += [f"func.func private @printMemref{t.upper()}(tensor<*x{t}>)" for t in DTYPES]
        lines += ["func.func @print_all() {"]
        lines += [line for name in self.signatures for line in self.write_call(name)]
        lines += ["return } }"]
        lowered = opt("\n".join(lines), *TO_LOOPS)
        lowered = re.sub(r"  transform\.named_sequence.*?\n  }\n", "", lowered, count=1, flags=re.S)
        libraries = ",".join(f"{LLVM}/lib/libmlir_{c}runner_utils.so" for c in ("", "c_"))
        command = [LLVM / "bin/mlir-runner", "-e=print_all", "--entry-point-result=void"]
        output = subprocess.check_output(
            [*command, f"--shared-libs={libraries}"], input=lowered, text=True
        )
        for memref in output.split("Unranked Memref")[1:]:
            header, data = memref.split("data =")
            sizes = re.search(r"sizes = \[(.*?)\]", header)
            shape = [int(size) for size in re.findall(r"\d+", sizes[1] if sizes else "")]
            values = re.findall(r"[^\s\[\],]+", data)[: math.prod(shape)]
            yield np.array(values, float).reshape(shape)

    def check(self, model, name):
        feeds = {f"input{i}": array for i, array in enumerate(self.inputs[name])}
        found = model.run(feeds, signature=name).values()
        for array, expected in zip(found, self.expected[name], strict=True):
            assert array.shape == expected.shape, name
            # The oracle prints six digits.
            assert_allclose(array, expected, rtol=2e-5, atol=5e-5, err_msg=name)


@pytest.fixture(scope="module")
def program():
    return Program("upstream.mlir")


@pytest.fixture(scope="module")
def model(program, compile_linalg):
    return compile_linalg(program.text)


@pytest.mark.parametrize("name", re.findall(r"func @(\w+)", (INPUTS / "upstream.mlir").read_text()))
def test_op(program, model, name):
    program.check(model, name)


@pytest.mark.parametrize(
    "passes",
    ["--linalg-generalize-named-ops --canonicalize --linalg-fuse-elementwise-ops"]
    + ["--linalg-fold-unit-extent-dims --canonicalize --cse"],
)
def test_after_upstream_passes(program, compile_linalg, passes):
    model = compile_linalg(opt(program.text, *passes.split()))
    for name in program.signatures:
        program.check(model, name)


@pytest.mark.parametrize("hwcf", ["false", "true"])
def test_tosa(compile_linalg, hwcf):
    program = Program("tosa.mlir", TOSA_TO_LINALG % hwcf)
    assert "tosa." not in program.text
    model = compile_linalg(program.text)
    assert len(program.signatures) == 2
    for name in program.signatures:
        program.check(model, name)
