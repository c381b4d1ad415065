"""Exports a Keras model as a SavedModel, on the back end that KERAS_BACKEND names.

Usage: export_keras.py MODEL FOLDER

The first export into FOLDER leaves its weights, eight inputs and their outputs for the others.
"""

import sys
from pathlib import Path

import jax
import keras
import numpy as np
import tensorflow as tf
from inputs import DISTRIBUTIONS, VOCABULARY
from models import BUILDERS, Workload


def transformer(rng: np.random.Generator) -> Workload:
    """Four layers of BERT-base's size, of Keras's own layers."""
    ids = DISTRIBUTIONS["bert-base"](rng, 8)
    tokens = keras.Input(ids.shape[1:], dtype=ids.dtype.name)
    x = keras.layers.LayerNormalization()(keras.layers.Embedding(VOCABULARY, 768)(tokens))
    for _ in range(4):
        x = keras.layers.LayerNormalization()(x + keras.layers.MultiHeadAttention(12, 64)(x, x))
        wide = keras.layers.Dense(3072, "gelu")(x)
        x = keras.layers.LayerNormalization()(x + keras.layers.Dense(768)(wide))
    return keras.Model(tokens, x), ids


def main(name: str, folder: Path) -> None:
    # TensorFlow 2.19 cannot save the calling convention that JAX now defaults to.
    jax.config.update("jax_export_calling_convention_version", 9)
    keras.utils.set_random_seed(0)
    model, inputs = (BUILDERS | {"transformer": transformer})[name](np.random.default_rng(0))
    weights = folder / "model.weights.h5"
    if weights.exists():
        model.load_weights(weights)
    else:
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / "inputs.npy", inputs)
        np.save(folder / "expected.npy", model(inputs, training=False))
        model.save_weights(weights)
    archive = keras.export.ExportArchive()
    archive.track(model)
    signature = [tf.TensorSpec([None, *inputs.shape[1:]], inputs.dtype, name="x")]
    archive.add_endpoint("serve", lambda x: {"Identity": model(x, training=False)}, signature)
    archive.write_out(str(folder / keras.backend.backend()), verbose=False)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
