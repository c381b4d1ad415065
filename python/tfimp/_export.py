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
from tfimp._objects import Sources, find_owners, use_own_keys


@dataclasses.dataclass(frozen=True)
class ModelFiles:
    """A model on disk."""

    path: str
    inputs: Sequence[str] = ()
    """The signature's keys in the order of the function's arguments, which the files lose."""
    outputs: Sequence[str] = ()
    sources: Sources = dataclasses.field(default_factory=Sources)
    flags: Sequence[str] = ()
    """More for the compiler's command line."""


def _simplify(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _describe_saved_model(path: str, input_names: Sequence[str], sources: Sources) -> ModelFiles:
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
        sources,
    )


def _count(key: str) -> str:
    """Sorts `output_2` before `output_10`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(10), key)


def _save_function(function: Any, original: Any, path: str) -> ModelFiles:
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
    # TensorFlow lists the variables in another order in each process.
    positions = {id(handle): number for number, handle in enumerate(function.captured_inputs)}
    variables = sorted(function.variables, key=lambda each: positions.get(id(each.handle), -1))
    captured = [*variables, *(owner() for owner in owners if owner)]
    root = tf.Module()
    root.captured = list(captured)
    signature = tf.function(serve, autograph=False).get_concrete_function(*specs)
    tf.saved_model.save(root, path, signatures=signature)
    sources = use_own_keys(path, "captured", captured, find_owners(original, captured))
    return _describe_saved_model(path, [spec.name for spec in specs], sources)


def _save_keras_model(model: Any, path: str) -> ModelFiles:
    # Keras 3 and tf.keras disagree on how to be silent.
    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
        model.export(path)
    sources = use_own_keys(path, "variables", model.variables, {"self": model})
    names = [each.name for each in getattr(model, "inputs", None) or ()]
    return _describe_saved_model(path, names, sources)


def _describe_graph(graph: Any) -> Any:
    """Only a MetaGraph says which variables are local, and which are parts of one."""
    graph_def = graph.as_graph_def()
    if not hasattr(graph, "get_collection"):
        return graph_def
    collections = {
        "variables": [
            each
            for each in graph.get_collection("variables")
            if getattr(each, "_save_slice_info", None)
        ],
        "local_variables": graph.get_collection("local_variables"),
    }
    if not any(collections.values()):
        return graph_def
    meta_graph = sys.modules["tensorflow"].compat.v1.MetaGraphDef(graph_def=graph_def)
    meta_graph.meta_info_def.SetInParent()
    for key, variables in collections.items():
        with graph.as_default():
            items = [each.to_proto().SerializeToString() for each in variables]
        meta_graph.collection_def[key].bytes_list.value.extend(items)
    return meta_graph


def _save(model: Any, path: str) -> ModelFiles:
    original = model
    if hasattr(model, "as_graph_def"):
        model = _describe_graph(model)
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
        return _save_function(model, original, path)
    if hasattr(model, "layers") and hasattr(model, "export"):
        return _save_keras_model(model, path)
    raise CompileError(
        f"cannot compile an object of type {type(model).__name__}: expected a path, a GraphDef, "
        "a MetaGraphDef, a tf.Graph, a concrete tf.function or a Keras model"
    )


@contextlib.contextmanager
def make_folder() -> Iterator[str]:
    """Yields a temporary folder. The child of a fork leaves it to its parent to remove."""
    folder, owner = tempfile.mkdtemp(prefix="tfimp-"), os.getpid()
    try:
        yield folder
    finally:
        if os.getpid() == owner:
            shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def export(model: object) -> Iterator[ModelFiles]:
    """Yields the files of anything that `compile` takes. Those that it writes last until exit."""
    if isinstance(model, ModelFiles):
        yield model
    elif isinstance(model, str | os.PathLike):
        yield ModelFiles(os.fspath(model))
    else:
        with make_folder() as folder:
            try:
                files = _save(model, os.path.join(folder, type(model).__name__))
            except (AssertionError, TypeError, ValueError) as error:
                raise CompileError(f"TensorFlow cannot save the model: {error}") from error
            yield files
