"""Writes a model's files, from which the engines start.

Usage: export.py MODEL FOLDER FILE...

A FILE is BATCH.FORMAT, as in 8.onnx; `any.pb` has unknown sizes. Where a converter refuses the
model, FILE.refused says why. The folder also gets eight inputs and TensorFlow's outputs.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from models import BUILDERS
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2


def write_graph(function: Any, path: Path) -> None:
    path.write_bytes(function.graph.as_graph_def().SerializeToString())


def write_onnx(function: Any, path: Path) -> None:
    import tf2onnx

    # Otherwise each of its passes keeps a copy of the weights, to go back to.
    os.environ["TF2ONNX_CATCH_ERRORS"] = "false"
    tf2onnx.convert.from_graph_def(
        function.graph.as_graph_def(),
        input_names=[tensor.name for tensor in function.inputs],
        output_names=[tensor.name for tensor in function.outputs],
        opset=17,
        output_path=str(path),
    )


def write_tflite(function: Any, path: Path) -> None:
    path.write_bytes(tf.lite.TFLiteConverter.from_concrete_functions([function]).convert())


def write_stablehlo(function: Any, path: Path) -> None:
    """Runs IREE's importer, which takes a SavedModel."""
    module = tf.Module()
    signature = [tf.TensorSpec.from_tensor(function.inputs[0], "x")]
    module.predict = tf.function(lambda x: function(x)[0], input_signature=signature)
    with tempfile.TemporaryDirectory() as folder:
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        tf.saved_model.save(module, folder, options=options)
        importer = Path(sys.executable).with_name("iree-import-tf")
        subprocess.run(
            [importer, "--tf-import-type=savedmodel_v2", "--tf-savedmodel-exported-names=predict"]
            + [folder, "-o", path],
            check=True,
        )


WRITERS = {
    ".pb": write_graph,
    ".onnx": write_onnx,
    ".tflite": write_tflite,
    ".mlirbc": write_stablehlo,
}


def write(function: Any, path: Path) -> None:
    try:
        WRITERS[path.suffix](function, path)
    except Exception as error:
        path.unlink(missing_ok=True)
        Path(f"{path}.refused").write_text(f"{error}\n")


def main(name: str, folder: Path, files: list[str]) -> None:
    keras.utils.set_random_seed(0)
    model, inputs = BUILDERS[name](np.random.default_rng(0))
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / "inputs.npy", inputs)
    np.save(folder / "expected.npy", model(inputs, training=False))

    frozen = {}
    for path in (folder / file for file in files):
        if path.stem not in frozen:
            shape = (
                [None, None, *inputs.shape[2:]] if inputs.ndim < 4 else [None, *inputs.shape[1:]]
            )
            if path.stem != "any":
                shape = [int(path.stem), *inputs.shape[1:]]
            traced = tf.function(lambda x: model(x, training=False)).get_concrete_function(
                tf.TensorSpec(shape, inputs.dtype, name="x")
            )
            frozen[path.stem] = convert_variables_to_constants_v2(traced, lower_control_flow=False)
        write(frozen[path.stem], path)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
