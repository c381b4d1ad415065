"""Compiles models to WebAssembly, and runs them in Node."""

import base64
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import ml_dtypes  # noqa: F401 (it teaches NumPy the name "bfloat16")
import numpy as np
import tfimp
from worker import Crash, Refusal, Unsupported

NODE = shutil.which("node")
# The typed array of each type that has none of its own name.
ARRAYS = {
    "bfloat16": "Uint16Array",
    "bool": "Uint8Array",
    "complex64": "Float32Array",
    "complex128": "Float64Array",
    "float16": "Uint16Array",
    "int64": "BigInt64Array",
    "uint64": "BigUint64Array",
}


def _encode(value):
    def encode(data):
        return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()

    value = np.asarray(value)
    if value.dtype.kind in "OSU":
        return {"shape": value.shape, "data": list(map(encode, value.ravel().tolist()))}
    # A quantized type is a record of one integer.
    name = (value.dtype[0] if value.dtype.names else value.dtype).name
    array = ARRAYS.get(name, f"{name.capitalize()}Array")
    return {"shape": value.shape, "data": encode(value.tobytes()), "array": array}


def _decode(dtype, shape, data):
    if dtype == "string":
        return np.array(list(map(base64.b64decode, data)), object).reshape(shape)
    return np.frombuffer(base64.b64decode(data), dtype.removeprefix("q")).reshape(shape)


def run_module(loader, feeds):
    """Returns the outputs of the model that the ES module `loader` loads."""
    request = json.dumps({name: _encode(value) for name, value in feeds.items()})
    command = [NODE, Path(__file__).with_suffix(".mjs"), loader]
    done = subprocess.run(command, input=request, capture_output=True, text=True, timeout=600)
    if done.returncode != 0:
        raise Crash(done.stderr)
    answer = json.loads(done.stdout)
    if "code" in answer:
        raise (Crash if answer["code"] in ("CRASHED", "LOAD_ERROR") else Refusal)(answer["message"])
    return {name: _decode(**tensor) for name, tensor in answer["outputs"].items()}


def run(platform, path, feeds, outputs, options):
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "model.wasm")
        try:
            tfimp.compile(path, list(feeds), outputs, triple=platform, path=module, **options)
        except tfimp.CompileError as error:
            message = str(error)
            if re.search("died of signal|LLVM ERROR|cannot link", message):
                raise Crash(message) from None
            raise (Unsupported if "carry for wasm32" in message else Refusal)(message) from None
        return run_module(module.with_suffix(".mjs"), feeds)
