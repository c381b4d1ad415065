"""Gives an exported function or Keras model the checkpoint keys of the user's own objects.

An export reaches the variables through a list, so its keys fit no `tf.train.Checkpoint` that the
user could make. TensorFlow has no public way to what is needed here, so where its internals are not
as expected, the export stays as it is.
"""

import contextlib
import dataclasses
import gc
import importlib
import inspect
import os
import re
import sys
import tempfile
import weakref
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

_GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"
_ATTRIBUTES = "/.ATTRIBUTES/"
# The compiler lets a checkpoint lack the keys in this collection.
_LOCAL_KEYS = "tfimp_local_keys"


@dataclasses.dataclass(frozen=True)
class Sources:
    """The objects in this process that a model's variables were copied from."""

    objects: Mapping[str, weakref.ref[Any]] = dataclasses.field(default_factory=dict)
    """By checkpoint key. An object has one weak reference, which outlives it."""
    has_owner: bool = False
    """Whether the keys are paths in one object, and so also fit a copy of that."""


def _is_trackable(value: Any) -> bool:
    return isinstance(value, sys.modules["tensorflow"].__internal__.tracking.Trackable)


def _unwrap(trackable: Any) -> Any:
    """A variable of Keras stands for one of TensorFlow."""
    variable = sys.modules["tensorflow"].Variable
    inner = getattr(trackable, "__dict__", {}).get("_value")
    return inner if isinstance(inner, variable) else trackable


def _find_paths(root: Any) -> dict[int, str]:
    """Returns the start of the key of each object that `root` leads to, by the object's `id`."""
    if isinstance(root, sys.modules["tensorflow"].train.Checkpoint):
        view = root._saver._graph_view
    else:
        view = importlib.import_module("tensorflow.python.checkpoint.graph_view").ObjectGraphView(
            root
        )
    util = importlib.import_module("tensorflow.python.checkpoint.util")
    paths = util.objects_ids_and_slot_variables_and_paths(view)[-1]
    return {id(_unwrap(trackable)): path for trackable, path in paths.items()}


def _find_python_function(function: Any) -> Any:
    if not hasattr(function, "python_function"):
        # A concrete function does not know the tf.function that has traced it.
        kind = type(sys.modules["tensorflow"].function(lambda: None))
        tracers = (each for each in gc.get_referrers(kind) if isinstance(each, kind))
        function = next(
            (
                tracer
                for tracer in tracers
                if any(trace is function for trace in tracer._function_cache.values())
            ),
            None,
        )
    return getattr(function, "python_function", None)


def _list_referred(python_function: Any) -> dict[str, Any]:
    """Returns the object that a function is a method of, or else those that it names."""
    if _is_trackable(python_function):
        return {"self": python_function}
    python_function = inspect.unwrap(python_function, stop=inspect.ismethod)
    if inspect.ismethod(python_function):
        owner: Any = python_function.__self__
        # A tf.function holds its object weakly, in a wrapper.
        return {"self": owner.target if type(owner).__name__ == "TfMethodTarget" else owner}
    if not inspect.isfunction(python_function):
        return {}
    names = inspect.getclosurevars(python_function)
    return {**names.globals, **names.nonlocals}


def _list_loaded() -> list[Any]:
    """Returns what `tf.saved_model.load` has returned, whose functions do not refer to it."""
    objects = (each for each in gc.get_objects() if type(each).__name__ == "_UserObject")
    return [each for each in objects if hasattr(each, "tensorflow_version")]


def find_owners(function: Any, captured: Sequence[Any]) -> dict[str, Any]:
    """Returns the objects that lead `function` to what it captures, by their names in Python."""
    wanted = {id(each) for each in captured}

    def leads_there(value: Any) -> bool:
        return _is_trackable(value) and not wanted.isdisjoint(_find_paths(value))

    if not wanted:
        return {}
    with contextlib.suppress(AttributeError, ImportError, TypeError, ValueError):
        referred = _list_referred(_find_python_function(function))
        if owners := {name: value for name, value in referred.items() if leads_there(value)}:
            return owners
        return next(({"self": root} for root in _list_loaded() if leads_there(root)), {})
    return {}


def _make_checkpoint(owners: Mapping[str, Any], held: Iterable[Any]) -> tuple[Any, bool, set[int]]:
    """Returns the checkpoint, whether it has a root, and the `id`s of what no owner leads to."""
    tf = sys.modules["tensorflow"]
    held_ids = {id(each) for each in held}
    roots = [name for name, owner in owners.items() if id(_unwrap(owner)) not in held_ids]
    children = dict(owners)
    root = children.pop(roots[0]) if len(roots) == 1 else None
    reached = _find_paths(tf.train.Checkpoint(root, **children))
    strays = [each for each in held if id(each) not in reached]
    for stray in strays:
        name = re.sub(r"\W", "_", str(stray.name).removesuffix(":0"))
        while name in children or hasattr(root, name) or hasattr(tf.train.Checkpoint, name):
            name += "_"
        children[name] = stray
    checkpoint = tf.train.Checkpoint(root, **children)
    return checkpoint, root is not None, {id(each) for each in strays}


def _rename_keys(path: str, keys: Mapping[str, str], local_keys: Iterable[str]) -> bytes:
    """Returns the SavedModel's graph, with a saver that uses the new `keys`."""
    messages = sys.modules["tensorflow.core.protobuf.saved_model_pb2"]
    saved_model = messages.SavedModel.FromString(Path(path, "saved_model.pb").read_bytes())
    meta_graph = saved_model.meta_graphs[0]
    renamed = {old.encode(): new.encode() for old, new in keys.items()}
    for function in meta_graph.graph_def.library.function:
        for node in function.node_def:
            if node.op == "Const" and node.name.endswith("/tensor_names"):
                names = node.attr["value"].tensor.string_val
                names[:] = [renamed.get(name, name) for name in names]
    meta_graph.collection_def[_LOCAL_KEYS].bytes_list.value.extend(map(str.encode, local_keys))
    return bytes(saved_model.SerializeToString())


def _rekey(path: str, objects: Mapping[str, Any], owners: Mapping[str, Any]) -> Sources:
    tf = sys.modules["tensorflow"]
    held = list({id(each): each for each in objects.values()}.values())
    checkpoint, has_root, strays = _make_checkpoint(owners, held)
    paths = _find_paths(checkpoint)
    keys = {
        key: paths[id(each)] + _ATTRIBUTES + key.partition(_ATTRIBUTES)[2]
        for key, each in objects.items()
    }
    local_keys = [keys[key] for key, each in objects.items() if has_root and id(each) in strays]
    graph = _rename_keys(path, keys, local_keys)
    with tempfile.TemporaryDirectory(dir=path) as folder:
        prefix = checkpoint.write(os.path.join(folder, "new", "variables"))
        if not set(keys.values()) <= {key for key, _ in tf.train.list_variables(prefix)}:
            raise ValueError("the objects are saved under other keys")
        os.rename(os.path.join(path, "variables"), os.path.join(folder, "old"))
        os.rename(os.path.dirname(prefix), os.path.join(path, "variables"))
    Path(path, "saved_model.pb").write_bytes(graph)
    return Sources({keys[key]: weakref.ref(each) for key, each in objects.items()}, has_root)


def _match_listed(path: str, name: str, listed: Sequence[Any]) -> dict[str, Any]:
    """Returns the object for each key of the export, or nothing unless all are among `listed`."""
    tf = sys.modules["tensorflow"]
    reader = tf.train.load_checkpoint(os.path.join(path, "variables", "variables"))
    objects = {}
    for key in sorted(reader.get_variable_to_shape_map().keys() - {_GRAPH_KEY}):
        place = re.match(rf"{name}/(\d+){re.escape(_ATTRIBUTES)}", key)
        if not place or int(place[1]) >= len(listed):
            return {}
        objects[key] = _unwrap(listed[int(place[1])])
        # The order of an export's list is not promised.
        if isinstance(objects[key], tf.Variable) and objects[key].dtype != tf.string:
            stored, own = np.asarray(reader.get_tensor(key)), objects[key].numpy()
            if stored.tobytes() != np.asarray(own).tobytes():
                return {}
    return objects


def use_own_keys(path: str, name: str, listed: Sequence[Any], owners: Mapping[str, Any]) -> Sources:
    """Rewrites the SavedModel at `path`, whose list `name` holds `listed`.

    Its keys become those of `tf.train.Checkpoint(owner)`, or of `tf.train.Checkpoint(**owners)` if
    there are several. Any other variable is a child of the root, under its own name.
    """
    tf = sys.modules["tensorflow"]
    failures = AttributeError, ImportError, KeyError, TypeError, ValueError, tf.errors.OpError
    objects: dict[str, Any] = {}
    with contextlib.suppress(*failures):
        objects = _match_listed(path, name, listed) if listed else {}
    # An owner may hold something that cannot be saved.
    for chosen in [owners, {}] if objects else []:
        with contextlib.suppress(*failures):
            return _rekey(path, objects, chosen)
    return Sources({key: weakref.ref(each) for key, each in objects.items()})
