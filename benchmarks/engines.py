"""Each engine at its best settings for a precision. Run as a program, it serves one model.

Usage: engines.py ENGINE FILE BATCH THREADS INPUTS.npy OUTPUTS.npy

It saves the outputs of every whole batch, and prints a line of JSON with the seconds and the memory
of loading and the first call. Then, for each number on standard input, it runs the first batch for
that many seconds and prints the median call's milliseconds.
"""

import dataclasses
import functools
import importlib
import json
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import decoders
import numpy as np
from numpy.typing import NDArray

Predict = Callable[[NDArray[Any]], Any]


def load_tfimport(tfimp: Any, path: str, threads: int) -> Predict:
    model = tfimp.load(path, threads=threads)
    return lambda x: model.run({"x": x})["Identity"]


def load_onnx_runtime(onnxruntime: Any, path: str, threads: int) -> Predict:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda x: session.run(None, {"x:0": x})[0]


def load_openvino(openvino: Any, path: str, threads: int, floats: str | None = "f32") -> Predict:
    """Without `floats`, what is not quantised runs in the type that OpenVINO finds fastest."""
    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads}
    if floats:
        settings["INFERENCE_PRECISION_HINT"] = floats
    request = openvino.Core().compile_model(path, "CPU", settings).create_infer_request()
    return lambda x: request.infer([x], share_inputs=True, share_outputs=True)[0]


def load_litert(module: Any, path: str, threads: int) -> Predict:
    interpreter = module.Interpreter(path, num_threads=threads)
    interpreter.allocate_tensors()
    (source,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
    shape = tuple(source["shape"])

    def predict(x: NDArray[Any]) -> Any:
        nonlocal shape
        if x.shape != shape:
            shape = x.shape
            interpreter.resize_tensor_input(source["index"], shape)
            interpreter.allocate_tensors()
        interpreter.set_tensor(source["index"], x)
        interpreter.invoke()
        return interpreter.get_tensor(result["index"])

    return predict


def load_tensorflow(tf: Any, path: str, threads: int, xla: bool = False) -> Predict:
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    graph = tf.compat.v1.GraphDef.FromString(Path(path).read_bytes())
    imported = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph, name=""), [])
    pruned = imported.prune("x:0", "Identity:0")
    function = tf.function(lambda x: pruned(x), jit_compile=xla)
    return lambda x: function(x).numpy()


def load_iree(runtime: Any, path: str, threads: int) -> Predict:
    runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
    driver = "local-task" if threads > 1 else "local-sync"
    module = runtime.load_vm_flatbuffer_file(path, driver=driver)
    return lambda x: module.predict(x).to_host()


@dataclasses.dataclass(frozen=True)
class Engine:
    # What follows the batch size in the name of the file that it starts from.
    suffix: str
    module: str
    load: Callable[[Any, str, int], Predict]
    precision: str = "f32"
    # The models that it is tried on, if not all.
    models: tuple[str, ...] | None = None


OURS = "TFImport"
ENGINES = {
    OURS: Engine(".pb", "tfimp", load_tfimport),
    "ONNX Runtime": Engine(".onnx", "onnxruntime", load_onnx_runtime),
    "OpenVINO": Engine(".pb", "openvino", load_openvino),
    "LiteRT": Engine(".tflite", "ai_edge_litert.interpreter", load_litert),
    "TensorFlow": Engine(".pb", "tensorflow", load_tensorflow),
    "XLA": Engine(".pb", "tensorflow", lambda *arguments: load_tensorflow(*arguments, xla=True)),
    "IREE": Engine(".mlirbc", "iree.runtime", load_iree),
    "ONNX Runtime static": Engine(".static.onnx", "onnxruntime", load_onnx_runtime, "int8"),
    # Its manual advises this for transformers and recurrent models, and not for convolutions.
    "ONNX Runtime dynamic": Engine(
        ".dynamic.onnx", "onnxruntime", load_onnx_runtime, "int8", ("bert-base", "lstm")
    ),
    "OpenVINO static": Engine(
        ".static.xml", "openvino", functools.partial(load_openvino, floats=None), "int8"
    ),
    "LiteRT static": Engine(".static.tflite", "ai_edge_litert.interpreter", load_litert, "int8"),
    "LiteRT dynamic": Engine(".dynamic.tflite", "ai_edge_litert.interpreter", load_litert, "int8"),
    "OpenVINO bf16": Engine(
        ".pb", "openvino", functools.partial(load_openvino, floats="bf16"), "bf16"
    ),
}
DECODERS = {
    "XLA's loop": Engine("", "tensorflow", decoders.load_xla),
    # These cannot run a graph's own decoding loop, so Python calls a model of one step.
    "ONNX Runtime by steps": Engine(".onnx", "onnxruntime", decoders.load_onnx_runtime),
    "OpenVINO by steps": Engine(".pb", "openvino", decoders.load_openvino),
    "LiteRT by steps": Engine(".tflite", "ai_edge_litert.interpreter", decoders.load_litert),
}


def import_without_telemetry(module: str) -> Any:
    # Without this package, OpenVINO and NNCF send no usage statistics.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    return importlib.import_module(module)


def read_megabytes(field: str) -> float:
    (kilobytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024 / 1e6


def time_calls(predict: Predict, x: NDArray[Any], seconds: float) -> float:
    times: list[float] = []
    while sum(times) < seconds or len(times) < 2:
        start = time.perf_counter()
        predict(x)
        times.append(time.perf_counter() - start)
    # The first call meets caches that another engine has filled.
    return 1000 * statistics.median(times[1:])


def serve(engine: Engine, path: str, batch: int, threads: int, source: str, result: str) -> None:
    # Some engines size a pool by the CPUs that they see, whatever they are told.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    module = import_without_telemetry(engine.module)
    inputs = np.load(source)
    batches = [inputs[i : i + batch] for i in range(0, len(inputs) - batch + 1, batch)]
    resident, start = read_megabytes("VmRSS"), time.perf_counter()
    predict = engine.load(module, path, threads)
    predict(batches[0])
    cost = {"seconds": time.perf_counter() - start, "megabytes": read_megabytes("VmHWM") - resident}
    # An engine may write each output over the last, so each is copied.
    np.save(result, np.concatenate([np.array(predict(x)) for x in batches]))
    print(json.dumps(cost), flush=True)
    for line in sys.stdin:
        print(time_calls(predict, batches[0], float(line)), flush=True)


if __name__ == "__main__":
    serve(
        (ENGINES | DECODERS)[sys.argv[1]],
        sys.argv[2],
        int(sys.argv[3]),
        int(sys.argv[4]),
        *sys.argv[5:],
    )
