"""Downloads a model from Hugging Face, and writes the files from which the engines start.

Usage: export_transformers.py MODEL FOLDER FILE...

A FILE is `any.FORMAT`. For a decoder that is one step, and the SavedModel `generate` has the whole
loop. Each size of input gets a folder of its own, with the inputs and TensorFlow's outputs.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import transformers
from decoders import CACHE_SHAPE, NEW_TOKENS
from export import write
from numpy.typing import NDArray
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from transformers.activations_tf import ACT2FN

# The frozen function, what gives the right outputs, and inputs by their folders' names.
Export = tuple[Any, Callable[[Any], Any], dict[str, NDArray[Any]]]
RNG = np.random.default_rng(0)
# TensorFlow's own GELU has an Erfc, which the converters of ONNX and LiteRT lack.
ACT2FN["gelu"] = lambda x: x * 0.5 * (1 + tf.math.erf(x / 2**0.5))


def trace(function: Callable[..., Any], *specs: tf.TensorSpec) -> Any:
    traced = tf.function(function).get_concrete_function(*specs)
    return convert_variables_to_constants_v2(traced, lower_control_flow=False)


def export_minilm(_: Path) -> Export:
    model = transformers.TFAutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")

    def embed(x: Any) -> Any:
        mask = tf.cast(x != 0, tf.int32)
        states = model(input_ids=x, attention_mask=mask).last_hidden_state
        total = tf.reduce_sum(states * tf.expand_dims(tf.cast(mask, states.dtype), -1), axis=1)
        return tf.math.l2_normalize(total, axis=-1)

    # No token is padding, so no engine can skip any.
    inputs = {
        str(length): RNG.integers(1000, 30000, (16, length), np.int32) for length in [12, 128, 512]
    }
    return trace(embed, tf.TensorSpec([None, None], tf.int32, "x")), embed, inputs


def export_vit(_: Path) -> Export:
    model = transformers.TFAutoModelForImageClassification.from_pretrained(
        "google/vit-base-patch16-224"
    )
    images = RNG.uniform(-1, 1, (2, 3, 224, 224)).astype(np.float32)
    spec = tf.TensorSpec([1, *images.shape[1:]], name="x")

    def classify(x: Any) -> Any:
        return model(pixel_values=x).logits

    return trace(classify, spec), classify, {"224": images}


def export_distilgpt2(folder: Path) -> Export:
    model = transformers.TFAutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    # Every engine then makes the same number of tokens.
    model.generation_config.eos_token_id = None

    # Only XLA has kernels for the slices of its cache.
    @tf.function(jit_compile=True)
    def generate(x: Any) -> Any:
        mask = tf.ones_like(x)
        return model.generate(input_ids=x, attention_mask=mask, max_new_tokens=NEW_TOKENS)

    def step(x: Any, cache: Any) -> Any:
        result = model(input_ids=x, past_key_values=tf.unstack(cache), use_cache=True)
        return result.logits[:, -1], tf.stack(result.past_key_values)

    prompts = RNG.integers(1000, 10000, (2, 16), np.int32)
    whole = tf.function(lambda x: {"Identity": generate(x)}).get_concrete_function(
        tf.TensorSpec([1, prompts.shape[1]], tf.int32, "x")
    )
    tf.saved_model.save(
        tf.train.Checkpoint(weights=list(model.weights)), folder / "generate", whole
    )
    specs = tf.TensorSpec([1, None], tf.int32, "x"), tf.TensorSpec(CACHE_SHAPE, name="cache")
    return trace(step, *specs), generate, {"16": prompts}


EXPORTERS = {"minilm": export_minilm, "vit": export_vit, "distilgpt2": export_distilgpt2}


def main(name: str, folder: Path, files: list[str]) -> None:
    frozen, predict, inputs = EXPORTERS[name](folder)
    for size, samples in inputs.items():
        (folder / size).mkdir(parents=True, exist_ok=True)
        np.save(folder / size / "inputs.npy", samples)
        np.save(folder / size / "expected.npy", np.concatenate([predict(x[None]) for x in samples]))

    for file in files:
        write(frozen, folder / file)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
