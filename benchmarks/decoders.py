"""Greedy decoding with distilgpt2 in other engines, most of which run one step at a time.

A step takes the new tokens `x` and a `cache` of every layer's keys and values. It returns the last
token's logits and the longer cache.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

NEW_TOKENS = 32
# Layers, keys and values, batch, heads, tokens, channels.
CACHE_SHAPE = (6, 2, 1, 12, None, 64)

Generate = Callable[[NDArray[Any]], NDArray[Any]]


def loop(step: Callable[[NDArray[Any], NDArray[Any]], Sequence[NDArray[Any]]]) -> Generate:
    def generate(prompt: NDArray[Any]) -> NDArray[Any]:
        cache = np.zeros([size or 0 for size in CACHE_SHAPE], np.float32)
        tokens = [prompt]
        for _ in range(NEW_TOKENS):
            logits, cache = sorted(step(tokens[-1], cache), key=np.ndim)
            tokens.append(logits.argmax(axis=-1, keepdims=True).astype(np.int32))
        return np.concatenate(tokens, axis=1)

    return generate


def load_xla(tf: Any, path: str, threads: int) -> Generate:
    """It runs the model's own loop."""
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    model = tf.saved_model.load(path)
    return lambda x: model.signatures["serving_default"](x=x)["Identity"].numpy()


def load_onnx_runtime(onnxruntime: Any, path: str, threads: int) -> Generate:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return loop(lambda x, cache: session.run(None, {"x:0": x, "cache:0": cache}))


def load_openvino(openvino: Any, path: str, threads: int) -> Generate:
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
    }
    request = openvino.Core().compile_model(path, "CPU", settings).create_infer_request()
    return loop(
        lambda x, cache: request.infer({"x:0": x, "cache:0": cache}, share_inputs=True).to_tuple()
    )


def load_litert(module: Any, path: str, threads: int) -> Generate:
    interpreter = module.Interpreter(path, num_threads=threads)
    inputs = {source["name"]: source["index"] for source in interpreter.get_input_details()}
    outputs = [result["index"] for result in interpreter.get_output_details()]

    def step(x: NDArray[Any], cache: NDArray[Any]) -> list[NDArray[Any]]:
        feeds = {inputs["x"]: x, inputs["cache"]: cache}
        for index, array in feeds.items():
            interpreter.resize_tensor_input(index, array.shape)
        interpreter.allocate_tensors()
        for index, array in feeds.items():
            interpreter.set_tensor(index, array)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in outputs]

    return loop(step)
