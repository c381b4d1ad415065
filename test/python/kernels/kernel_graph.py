"""Writes text GraphDefs whose nodes carry their expected values, and checks them."""

import hashlib
import os
import pickle
import platform
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import carried
import numpy as np
import pytest
import tfimp
from programs import ARM_PROCESSORS, run_guarded
from wasm32_runner import run_module

COMPILER = Path(tfimp.__file__).parents[2] / "bin/tfimp-compile"
# Stands among the processors for the GPU's kernels. TFIMP_TEST_GPU=cuda runs them on a driver.
EMULATOR = os.environ.get("TFIMP_TEST_GPU", "cuda-emulated")
# Likewise for WebAssembly, in Node.
WASM = "wasm32"
PTXAS = shutil.which("ptxas")
DTYPES = {
    "bfloat16": "DT_BFLOAT16",
    "bool": "DT_BOOL",
    "complex64": "DT_COMPLEX64",
    "float16": "DT_HALF",
    "float32": "DT_FLOAT",
    "float64": "DT_DOUBLE",
    "int8": "DT_INT8",
    "int32": "DT_INT32",
    "int64": "DT_INT64",
    "uint8": "DT_UINT8",
}


def list_processors():
    """This machine's processor, those whose code it can run, and emulated ones."""
    if platform.machine() != "x86_64":
        return ["native"]
    flags = Path("/proc/cpuinfo").read_text().split()
    # On most machines the older of two variants runs, on weights that are packed for both.
    slow = ["x86-64,diamondrapids", "x86-64-v3,diamondrapids", *ARM_PROCESSORS, WASM]
    quick = ["native", "x86-64"] + ["x86-64-v3"] * ("avx512f" in flags)
    return quick + [pytest.param(cpu, marks=pytest.mark.slow) for cpu in slow]


def compile_to_ptx(model, *flags):
    """Returns files beside the model with the PTX that its object holds, by their architecture."""
    binary, files = model.with_suffix(".o"), {}
    subprocess.run([COMPILER, model, "-o", binary, *flags], check=True)
    for text, target in re.findall(rb"(\.version \S+\s+\.target (\w+)[^\0]*)", binary.read_bytes()):
        files[target.decode()] = model.with_suffix(f".{target.decode()}.ptx")
        files[target.decode()].write_bytes(text)
    assert files.keys() == {"sm_80", "sm_90a"}
    return files


def assemble(ptx, architecture, *flags):
    subprocess.run(
        [PTXAS, ptx, f"-arch={architecture}", "-o", ptx.with_suffix(".cubin"), "-Werror", *flags],
        check=True,
    )


@dataclass
class Node:
    name: str
    dtype: np.dtype
    # Floats are held in double precision.
    value: np.ndarray


def format_attribute(value):
    match value:
        case np.dtype():
            return f"type: {DTYPES[value.name]}"
        case bool():
            return f"b: {str(value).lower()}"
        case int():
            return f"i: {value}"
        case str():
            return f's: "{value}"'
        case list():
            return "list { " + " ".join(map(format_attribute, value)) + " }"
    shape = " ".join(f"dim {{ size: {size} }}" for size in value.shape)
    content = "".join(f"\\{byte:03o}" for byte in value.tobytes())
    return (
        f"tensor {{ dtype: {DTYPES[value.dtype.name]} tensor_shape {{ {shape} }} "
        f'tensor_content: "{content}" }}'
    )


class Graph:
    """With `dynamic`, the sizes of inputs are unknown until the model runs."""

    def __init__(self, dynamic):
        self.dynamic = dynamic
        self.rng = np.random.default_rng(0)
        self.lines = []
        self.feeds = {}
        self.shapes = {}
        self.outputs = {}
        self.schedules = {}

    def add(self, op, inputs, expected, /, result=None, **attributes):
        name = f"{op}_{len(self.lines)}"
        if inputs:
            attributes.setdefault("T", inputs[0].dtype)
        fields = [f'input: "{node.name}"' for node in inputs] + [
            f'attr {{ key: "{key}" value {{ {format_attribute(value)} }} }}'
            for key, value in attributes.items()
            if value is not None
        ]
        self.lines.append(f'node {{ name: "{name}" op: "{op}" {" ".join(fields)} }}')
        dtype = np.dtype(result or inputs[0].dtype)
        return Node(name, dtype, np.asarray(expected, float if dtype.kind == "f" else dtype))

    def random(self, *shape, dtype=np.float32):
        return self.rng.uniform(-1, 1, shape).astype(dtype)

    def constant(self, array):
        array = np.asarray(array, getattr(array, "dtype", np.int32))
        return self.add("Const", [], array, array.dtype, dtype=array.dtype, value=array)

    def input(self, array, static_axes=()):
        node = self.add("Placeholder", [], array, array.dtype, dtype=array.dtype)
        self.feeds[node.name] = array
        self.shapes[node.name] = "x".join(
            "?" if self.dynamic and axis not in static_axes else str(size)
            for axis, size in enumerate(array.shape)
        )
        return node

    def expect(self, node, rtol=0.0, atol=0.0):
        self.outputs[node.name] = (node, rtol, atol)

    def runs_as(self, node, on_cpu, on_gpu=None):
        """Expects a kernel of `node` to have this schedule, and returns the node."""
        self.schedules[node.name] = (on_cpu, on_gpu or on_cpu)
        return node

    def check_schedules(self, text, cpu):
        assert self.schedules, "a test of kernels must say which schedules it tests"
        kinds = dict(re.findall(r"func\.func private (@\w+).*?#kernel\.[cg]pu\.(\w+)", text))
        launches = re.findall(r"host\.launch (@\w+).*?loc(.*)", text)
        aliases = dict(re.findall(r"^(#loc\d*) = (.*)", text, re.MULTILINE))

        def expand(place):
            return re.sub(r"#loc\d*", lambda alias: expand(aliases[alias[0]]), place)

        launches = [(kernel, expand(place)) for kernel, place in launches]
        for name, expected in self.schedules.items():
            found = [kinds[kernel] for kernel, place in launches if f'"{name}"' in place]
            assert expected[cpu == EMULATOR] in found, (name, found)

    def run(self, library, cpu, threads):
        if cpu == WASM:
            return run_module(library.with_suffix(".mjs"), self.feeds)
        if cpu != EMULATOR:
            dtypes = [node.dtype for node, _, _ in self.outputs.values()]
            results = run_guarded(
                library, self.feeds.values(), dtypes, threads, cpu in ARM_PROCESSORS
            )
            return dict(zip(self.outputs, results, strict=True))
        with tfimp.load(library, threads=threads) as model:
            return model.run(self.feeds)

    def run_carried(self, library):
        """Returns the results of a first call, and those of one that replays a CUDA graph."""
        name = hashlib.sha256(library.read_bytes() + pickle.dumps(self.feeds)).hexdigest()[:16]
        try:
            calls, _ = carried.run(name, [self.feeds] * 3, lambda path: shutil.copy(library, path))
        except carried.Packed as packed:
            pytest.skip(str(packed))
        return calls[0], calls[-1]

    def compare(self, results, again):
        for name, (node, rtol, atol) in self.outputs.items():
            result = results[name]
            assert (result.shape, result.dtype) == (node.value.shape, node.dtype), name
            np.testing.assert_allclose(result, node.value, rtol, atol, err_msg=name)
            assert result.tobytes() == again[name].tobytes(), name

    def check(self, folder, cpu, *flags, edit=str):
        """`edit` may change the text of the IR, once the kernels have schedules."""
        path = folder / "graph.pbtxt"
        path.write_text("\n".join([*self.lines, "versions { producer: 1000 }"]))
        library = folder / ("graph.wasm" if cpu == WASM else "graph.so")
        if cpu in ARM_PROCESSORS:
            flags = (*flags, "--triple=aarch64-linux-gnu")
        flags = (
            *flags,
            *(f"--input={name}={shape}" for name, shape in self.shapes.items()),
            *(f"--output={name}" for name in self.outputs),
        )
        machine = {EMULATOR: "--target", WASM: "--triple"}.get(cpu, "--cpu") + f"={cpu}"
        emit = ["--emit=schedules", "--quiet"]
        text = subprocess.check_output([COMPILER, path, machine, *flags, *emit], text=True)
        text = edit(text)
        self.check_schedules(text, cpu)
        path.with_suffix(".mlir").write_text(text)
        subprocess.run([COMPILER, path.with_suffix(".mlir"), "-o", library], check=True)
        # The emulator skips the NVPTX back end.
        if cpu == EMULATOR and PTXAS:
            for_device = path.with_name("device.mlir")
            for_device.write_text(text.replace('"cuda-emulated"', '"cuda"'))
            for architecture, ptx in compile_to_ptx(for_device).items():
                assemble(ptx, architecture, "-O0")
        if cpu == "cuda" and carried.folder:
            self.compare(*self.run_carried(library))
            return
        self.compare(*(self.run(library, cpu, threads) for threads in [1, 3]))
        if cpu == "cuda-emulated" and "hopper = " in text:
            with mock.patch.dict(os.environ, TFIMP_EMULATED_GPU="sm_90"):
                self.compare(*(self.run(library, cpu, threads) for threads in [1, 3]))
