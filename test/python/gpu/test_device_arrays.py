"""Arrays that are on the device, which here is the emulator's."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tfimp
from emulated_device import DeviceArray, Emulator
from numpy.testing import assert_array_equal

MODEL = Path(__file__).parents[2] / "Runtime/CUDA/Inputs/model.mlir"


@pytest.fixture(scope="module")
def model():
    with tfimp.compile(MODEL, target="cuda-emulated") as model:
        yield model


@pytest.fixture(scope="module")
def emulator(model):
    return Emulator(model).open()


@pytest.mark.parametrize("has_stream", [False, True])
def test_inputs_and_outputs_on_either_side(model, emulator, has_stream):
    stream = emulator.stream if has_stream else None
    for x in ([1, 2, 3], DeviceArray(emulator, [1, 2, 3], stream=stream)):
        on_host = model.run({"input0": x}, signature="reverse", stream=stream)
        assert_array_equal(on_host["output0"], [3, 2, 1])
        out = {"output0": DeviceArray(emulator, [0, 0, 0])}
        assert model.run({"input0": x}, signature="reverse", out=out, stream=stream) == out
        assert_array_equal(out["output0"].read(), [3, 2, 1])


def test_stream_0_is_the_default_stream(model, emulator):
    x, y = DeviceArray(emulator, [0, 0, 0], stream=1), DeviceArray(emulator, [0, 0, 0])
    x.write([1, 2, 3], stream=0)
    with emulator.count() as calls:
        model.run({"input0": x}, signature="reverse", out={"output0": y}, stream=0)
    assert calls["synchronizeStream"] == 0
    assert_array_equal(y.read(stream=0), [3, 2, 1])


@pytest.mark.parametrize("own", [None, 0, "another"])
@pytest.mark.parametrize("theirs", [2, "another"])
def test_run_is_ordered_with_the_streams_of_its_arrays(model, emulator, own, theirs):
    own, first = (emulator.create_stream() if each == "another" else each for each in (own, theirs))
    second = emulator.create_stream()
    x = DeviceArray(emulator, [0, 0, 0], stream=first)
    y = DeviceArray(emulator, [0, 0, 0], stream=second)
    x.write([1, 2, 3], first)
    y.write([7, 7, 7], second)
    model.run({"input0": x}, signature="reverse", out={"output0": y}, stream=own)
    assert_array_equal(y.read(second), [3, 2, 1])


def test_handle_of_no_stream_is_reported(model):
    with pytest.raises(tfimp.RunError, match="no such stream .CUDA_ERROR_INVALID_HANDLE"):
        model.run({"input0": [1]}, signature="reverse", stream=64)
    with pytest.raises(tfimp.InputError, match="stream must be the handle of a CUDA stream"):
        model.run({"input0": [1]}, signature="reverse", stream="default")


def test_working_memory_is_released(model, emulator):
    model.run({"input0": [1, 2]}, signature="reverse")
    with emulator.count() as calls:
        model.release_memory()
    assert calls["deallocate"] >= 2
    assert_array_equal(model.run({"input0": [1, 2]}, signature="reverse")["output0"], [2, 1])


@pytest.mark.parametrize(
    ("values", "fields", "message"),
    [
        ([0, 0, 0], {"dtype": np.int32}, "has type int32, but the model expects float32"),
        ([0, 0, 0], {"strides": (8,)}, "must be C-contiguous"),
        ([0, 0, 0], {"stream": -1}, "must be the handle of a CUDA stream, but is -1"),
        ([0, 0, 0], {"data": (256, True)}, "is read-only"),
        ([0, 0], {}, "needs 12 bytes, but its buffer has 8"),
        ([0, 0, 0, 0], {}, r"has shape \(3,\), but its array has \(4,\)"),
    ],
)
def test_unsuitable_array_is_refused(model, emulator, values, fields, message):
    out = {"output0": DeviceArray(emulator, values, **fields)}
    with pytest.raises(tfimp.InputError, match=f"output 'output0' .*{message}"):
        model.run({"input0": [1, 2, 3]}, signature="reverse", out=out)


def test_cpu_model_refuses_device_arrays(emulator):
    with pytest.raises(tfimp.InputError, match="'input0' is in device memory"):
        tfimp.compile(MODEL).run({"input0": DeviceArray(emulator, [1])}, signature="reverse")


def test_missing_device_is_reported():
    model = tfimp.compile(MODEL, target="cuda-emulated", device=1)
    assert model.target == "cuda-emulated"
    with pytest.raises(tfimp.RunError, match="there is no CUDA device 1"):
        model.run({"input0": [1]}, signature="reverse")


def test_host_cannot_touch_device_memory():
    script = """
import ctypes, tfimp
from test_device_arrays import MODEL, DeviceArray, Emulator
model = tfimp.compile(MODEL, target="cuda-emulated")
array = DeviceArray(Emulator(model).open(), [1])
print(array.read(), flush=True)
ctypes.string_at(array.address, 4)"""
    script = f"import sys; sys.path = {sys.path}" + script
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert done.stdout == b"[1.]\n" and done.returncode < 0
