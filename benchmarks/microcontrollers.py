"""Counts the instructions, flash and RAM of MLPerf Tiny's four architectures on emulated cores.

The networks have random weights, and LiteRT's converter quantises them to int8. Every output must
equal that of LiteRT's reference kernels. The counts are instructions on an emulator, not cycles.
"""

import argparse
import contextlib
import io
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import firmware
import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from keras import layers

SAMPLES = 3

# Millions of instructions that TensorFlow Lite Micro with CMSIS-NN takes for MLPerf's own files, on
# the same emulator: the better of gcc 12 and clang 22. This script does not build it.
PEER = {
    "cortex-m0plus": {"keywords": 25.0, "wake words": 74.6, "resnet": 97.6, "anomaly": 1.76},
    "cortex-m4": {"keywords": 7.70, "wake words": 24.1, "resnet": 29.9, "anomaly": 0.583},
    "cortex-m55": {"keywords": 1.72, "wake words": 6.14, "resnet": 4.51, "anomaly": 0.120},
}


def make_options(activation: str | None = "relu") -> dict[str, Any]:
    """These keep the size of a signal from layer to layer, as training would."""
    return {
        "activation": activation,
        "bias_initializer": keras.initializers.RandomNormal(stddev=0.1),
    }


def convolve(x: Any, channels: int, size: Any, stride: int = 1, **options: Any) -> Any:
    options = make_options(**options)
    return layers.Conv2D(channels, size, stride, "same", kernel_initializer="he_normal", **options)(
        x
    )


def separable(x: Any, channels: int, stride: int = 1) -> Any:
    spread = keras.initializers.RandomNormal(stddev=0.5)
    x = layers.DepthwiseConv2D(3, stride, "same", depthwise_initializer=spread, **make_options())(x)
    return convolve(x, channels, 1)


def classify(x: Any, classes: int) -> Any:
    x = layers.Reshape([-1])(layers.AveragePooling2D(x.shape[1:3])(x))
    return layers.Dense(classes, **make_options("softmax"))(x)


def keywords(x: Any) -> Any:
    x = convolve(x, 64, (10, 4), 2)
    for _ in range(4):
        x = separable(x, 64)
    return classify(x, 12)


def wake_words(x: Any) -> Any:
    x = separable(convolve(x, 8, 3, 2), 16)
    for channels, repeats in (32, 1), (64, 1), (128, 5), (256, 1):
        for stride in [2] + [1] * repeats:
            x = separable(x, channels, stride)
    return classify(x, 2)


def resnet(x: Any) -> Any:
    x = convolve(x, 16, 3)
    for channels, stride in (16, 1), (32, 2), (64, 2):
        y = convolve(convolve(x, channels, 3, stride), channels, 3, activation=None)
        if stride > 1:
            x = convolve(x, channels, 1, stride, activation=None)
        x = layers.ReLU()(x + y)
    return classify(x, 10)


def anomaly(x: Any) -> Any:
    for units in [128] * 4 + [8] + [128] * 4:
        x = layers.Dense(units, kernel_initializer="he_normal", **make_options())(x)
    return layers.Dense(640, **make_options(None))(x)


MODELS: dict[str, tuple[Callable[[Any], Any], tuple[int, ...]]] = {
    "keywords": (keywords, (49, 10, 1)),
    "wake words": (wake_words, (96, 96, 3)),
    "resnet": (resnet, (32, 32, 3)),
    "anomaly": (anomaly, (640,)),
}


def convert(name: str) -> bytes:
    build, shape = MODELS[name]
    keras.utils.set_random_seed(0)
    x = keras.Input(shape, batch_size=1)
    converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(x, build(x)))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    samples = np.random.default_rng(0).uniform(-1, 1, (8, 1, 1, *shape)).astype(np.float32)
    converter.representative_dataset = lambda: map(list, samples)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    # MLPerf's files are older than scales for each channel of a dense layer.
    converter._experimental_disable_per_channel_quantization_for_dense_layers = True
    with contextlib.redirect_stdout(io.StringIO()):
        return bytes(converter.convert())


def run_reference(source: Path, x: firmware.Array) -> firmware.Array:
    reference = Interpreter(str(source), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    reference.allocate_tensors()
    reference.set_tensor(reference.get_input_details()[0]["index"], x)
    reference.invoke()
    return reference.get_tensor(reference.get_output_details()[0]["index"])


def measure(name: str, source: Path, core: firmware.Core) -> dict[str, int]:
    model = source.with_name("model.o")
    command = [firmware.COMPILER, source, *core.flags, "-o", model]
    footprint = firmware.read_footprint(subprocess.check_output(command, text=True))
    inputs = np.random.default_rng(1).integers(-128, 128, (SAMPLES, 1, *MODELS[name][1]), np.int8)
    runs = firmware.run(core, model, [[x] for x in inputs])
    for x, run in zip(inputs, runs, strict=True):
        if not np.array_equal(run.outputs[0], run_reference(source, x)):
            sys.exit(f"{name}, {core.cpu}: the result is not that of LiteRT's reference kernels")
    return footprint | {
        "instructions": max(run.instructions for run in runs),
        "RAM": footprint["RAM"] + inputs[0].nbytes + runs[0].outputs[0].nbytes,
        "stack": max(run.stack_bytes for run in runs),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--core", nargs="+", choices=firmware.CORES, default=list(PEER))
    args = parser.parse_args()

    files = {name: convert(name) for name in args.model}
    print("| core | model | million instructions | of the peer's | code | flash | RAM | stack |")
    print("| --- " * 8 + "|")
    for core in args.core:
        ratios = []
        for name, contents in files.items():
            with tempfile.TemporaryDirectory() as folder:
                source = Path(folder, "model.tflite")
                source.write_bytes(contents)
                found = measure(name, source, firmware.CORES[core])
            millions = found["instructions"] / 1e6
            ratios.append(millions / PEER.get(core, {}).get(name, math.nan))
            sizes = " | ".join(f"{found[key]:,}" for key in ("code", "flash", "RAM", "stack"))
            print(f"| {core} | {name} | {millions:#.3g} | {ratios[-1]:.2f} | {sizes} |", flush=True)
        print(f"| {core} | geometric mean | | {math.prod(ratios) ** (1 / len(ratios)):.2f} |")


if __name__ == "__main__":
    main()
