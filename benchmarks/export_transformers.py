"""Downloads a model from Hugging Face, and writes the files from which the engines start.

Usage: export_transformers.py MODEL FOLDER FILE...

A FILE is `any.FORMAT`, or for one step of decoding `any.step.FORMAT`. Each size of input gets a
folder of its own, with the inputs and TensorFlow's outputs.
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

# Frozen functions by their files' stems, and inputs by their folders' names.
Export = tuple[dict[str, Any], dict[str, NDArray[Any]]]
RNG = np.random.default_rng(0)


def trace(function: Callable[..., Any], *specs: tf.TensorSpec) -> Any:
    traced = tf.function(function).get_concrete_function(*specs)
    return convert_variables_to_constants_v2(traced, lower_control_flow=False)


def export_minilm() -> Export:
    model = transformers.TFAutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")

    def embed(x: Any) -> Any:
        mask = tf.cast(x != 0, tf.int32)
        states = model(input_ids=x, attention_mask=mask).last_hidden_state
        total = tf.reduce_sum(states * tf.cast(mask, states.dtype)[..., None], axis=1)
        return tf.math.l2_normalize(total, axis=-1)

    # No token is padding, so no engine can skip any.
    inputs = {
        str(length): RNG.integers(1000, 30000, (16, length), np.int32) for length in [12, 128, 512]
    }
    return {"any": trace(embed, tf.TensorSpec([None, None], tf.int32, "x"))}, inputs


def export_vit() -> Export:
    model = transformers.TFAutoModelForImageClassification.from_pretrained(
        "google/vit-base-patch16-224"
    )
    images = RNG.uniform(-1, 1, (2, 3, 224, 224)).astype(np.float32)
    spec = tf.TensorSpec([1, *images.shape[1:]], name="x")
    return {"any": trace(lambda x: model(pixel_values=x).logits, spec)}, {"224": images}


def export_distilgpt2() -> Export:
    model = transformers.TFAutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    # Every engine then makes the same number of tokens.
    model.generation_config.eos_token_id = None

    def generate(x: Any) -> Any:
        mask = tf.ones_like(x)
        return model.generate(input_ids=x, attention_mask=mask, max_new_tokens=NEW_TOKENS)

    def step(x: Any, cache: Any) -> Any:
        result = model(input_ids=x, past_key_values=tf.unstack(cache), use_cache=True)
        return result.logits[:, -1], tf.stack(result.past_key_values)

    prompts = RNG.integers(1000, 10000, (2, 16), np.int32)
    functions = {
        "any": trace(generate, tf.TensorSpec([1, prompts.shape[1]], tf.int32, "x")),
        "any.step": trace(
            step, tf.TensorSpec([1, None], tf.int32, "x"), tf.TensorSpec(CACHE_SHAPE, name="cache")
        ),
    }
    return functions, {"16": prompts}


EXPORTERS = {"minilm": export_minilm, "vit": export_vit, "distilgpt2": export_distilgpt2}


def main(name: str, folder: Path, files: list[str]) -> None:
    functions, inputs = EXPORTERS[name]()
    # Only XLA has kernels for the slices of `generate`.
    predict = tf.function(lambda x: functions["any"](x)[0], jit_compile="any.step" in functions)
    for size, samples in inputs.items():
        (folder / size).mkdir(parents=True, exist_ok=True)
        np.save(folder / size / "inputs.npy", samples)
        np.save(folder / size / "expected.npy", np.concatenate([predict(x[None]) for x in samples]))

    for path in (folder / file for file in files):
        write(functions[path.stem], path)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
