"""Writes a model that is in memory to files that the compiler reads.

Whoever has one of TensorFlow's objects has imported TensorFlow, so this module never does.
"""

import contextlib
import dataclasses
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tfimp._errors import CompileError


@dataclasses.dataclass(frozen=True)
class ModelFiles:
    """A model on disk."""

    path: str
    inputs: Sequence[str] = ()
    """The signature's keys in the order of the function's arguments, which the files lose."""
    outputs: Sequence[str] = ()


def _simplify(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _describe_saved_model(path: str, input_names: Sequence[str]) -> ModelFiles:
    saved_model = sys.modules["tensorflow.core.protobuf.saved_model_pb2"].SavedModel.FromString(
        Path(path, "saved_model.pb").read_bytes()
    )
    signature = saved_model.meta_graphs[0].signature_def["serving_default"]
    # TensorFlow makes identifiers of the names that are not.
    exact = {name: position for position, name in enumerate(input_names)}
    similar = {_simplify(name): position for name, position in exact.items()}

    def locate(key: str) -> tuple[int, str]:
        return exact.get(key, similar.get(_simplify(key), 0)), _count(key)

    return ModelFiles(
        path,
        sorted(signature.inputs, key=locate),
        sorted(signature.outputs, key=_count),
    )


def _count(key: str) -> str:
    """Sorts `output_2` before `output_10`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(10), key)


def _save_function(function: Any, path: str) -> ModelFiles:
    tf = sys.modules["tensorflow"]
    tensors = function.inputs[: len(function.inputs) - len(function.captured_inputs)]
    specs = [tf.TensorSpec(tensor.shape, tensor.dtype, tensor.op.name) for tensor in tensors]
    structure: Any = function.structured_input_signature or (specs, {})

    # A signature takes and returns flat tensors only.
    def serve(*flat: Any) -> Any:
        values = iter(flat)
        arguments, keywords = tf.nest.map_structure(
            lambda leaf: next(values) if isinstance(leaf, tf.TensorSpec) else leaf,
            structure,
            expand_composites=True,
        )
        results = function(*arguments, **keywords)
        if isinstance(results, dict) and all(
            isinstance(key, str) and isinstance(value, tf.Tensor) for key, value in results.items()
        ):
            return results
        leaves = tf.nest.flatten(results, expand_composites=True)
        return [leaf for leaf in leaves if leaf is not None]

    # Only what the saved object leads to is saved. The handle of a table knows its table.
    owners = [getattr(handle, "_parent_trackable", None) for handle in function.captured_inputs]
    root = tf.Module()
    root.captured = [*function.variables, *(owner() for owner in owners if owner)]
    signature = tf.function(serve, autograph=False).get_concrete_function(*specs)
    tf.saved_model.save(root, path, signatures=signature)
    return _describe_saved_model(path, [spec.name for spec in specs])


def _save_keras_model(model: Any, path: str) -> ModelFiles:
    # Keras 3 and tf.keras disagree on how to be silent.
    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
        model.export(path)
    return _describe_saved_model(path, [each.name for each in getattr(model, "inputs", None) or ()])


def _save(model: Any, path: str) -> ModelFiles:
    if hasattr(model, "as_graph_def"):
        model = model.as_graph_def()
    if hasattr(model, "SerializeToString"):
        Path(path).write_bytes(model.SerializeToString())
        return ModelFiles(path)
    if hasattr(model, "get_concrete_function"):
        if model.input_signature is None:
            raise CompileError(
                "the tf.function has no input_signature; give it one, or compile "
                "function.get_concrete_function(tf.TensorSpec(...))"
            )
        model = model.get_concrete_function()
    if hasattr(model, "structured_input_signature"):
        return _save_function(model, path)
    if hasattr(model, "layers") and hasattr(model, "export"):
        return _save_keras_model(model, path)
    raise CompileError(
        f"cannot compile an object of type {type(model).__name__}: expected a path, a GraphDef, "
        "a MetaGraphDef, a tf.Graph, a concrete tf.function or a Keras model"
    )


@contextlib.contextmanager
def export(model: object) -> Iterator[ModelFiles]:
    """Yields the files of anything that `compile` takes. Those that it writes last until exit."""
    if isinstance(model, ModelFiles):
        yield model
    elif isinstance(model, str | os.PathLike):
        yield ModelFiles(os.fspath(model))
    else:
        folder, owner = tempfile.mkdtemp(prefix="tfimp-"), os.getpid()
        try:
            try:
                files = _save(model, os.path.join(folder, type(model).__name__))
            except (AssertionError, TypeError, ValueError) as error:
                raise CompileError(f"TensorFlow cannot save the model: {error}") from error
            yield files
        finally:
            # A session still needs its files when the child of a fork ends.
            if os.getpid() == owner:
                shutil.rmtree(folder, ignore_errors=True)
