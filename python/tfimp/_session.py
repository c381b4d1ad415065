"""Runs any part of a graph by name, as a session of TensorFlow 1 does."""

import contextlib
import functools
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tfimp import _compile, _ops
from tfimp._errors import CompileError, Error, InputError
from tfimp._export import export
from tfimp._model import Model
from tfimp._tensors import Array, TensorSpec

_Path = str | os.PathLike[str]


def _get_name(item: Any) -> str:
    """Takes a name, or a tensor, a variable or an operation of TensorFlow."""
    if isinstance(item, str):
        return item
    if not isinstance(name := getattr(item, "name", None), str):
        raise InputError(f"expected the name of a tensor or a node, but found {item!r}")
    if not hasattr(item, "dtype"):
        return f"^{name}"
    # What a resource variable's `assign` returns has the write's name, and stands for a read.
    if ":" not in name and hasattr(item, "_as_graph_element"):
        return _get_name(item._as_graph_element())
    return name


def _map_fetches(function: Callable[[str], Any], fetches: Any) -> Any:
    if isinstance(fetches, Mapping):
        return {key: _map_fetches(function, item) for key, item in fetches.items()}
    if not isinstance(fetches, list | tuple):
        return function(_get_name(fetches))
    items = [_map_fetches(function, item) for item in fetches]
    return getattr(fetches, "_make", type(fetches))(items)


def _make_absolute(paths: Any) -> Any:
    if isinstance(paths, str | os.PathLike):
        return os.path.join(os.getcwd(), paths)
    return None if paths is None else [_make_absolute(path) for path in paths]


def _cast(value: Any, spec: TensorSpec) -> Any:
    """A session gives an array of numbers the declared type, where a `Model` would refuse it."""
    if not isinstance(value, np.ndarray | np.generic) or value.dtype.kind not in "biuf":
        return value
    if spec.dtype == "string" or spec.dtype.startswith("q"):
        return value
    return value.astype("float32" if spec.dtype == "bfloat16" else spec.dtype, copy=False)


class Session:
    """A graph and its variables. Each combination of fetches and feeds is compiled once.

    Args:
        graph: A model's path, a `GraphDef`, or anything else that `tfimp.compile` takes.
        checkpoint: The prefix of a checkpoint with the variables' first values.
        options: Other keywords of `tfimp.compile`, such as `target` and `threads`.
    """

    def __init__(self, graph: Any, *, checkpoint: _Path | None = None, **options: Any) -> None:
        self._options = {"checkpoint": checkpoint, "keep_variables": "*", **options}
        # Compiling comes later, perhaps in another working directory.
        for key in self._options.keys() & {"checkpoint", "custom_ops", "link"}:
            self._options[key] = _make_absolute(self._options[key])
        if isinstance(graph, str | os.PathLike):
            graph = _make_absolute(graph)
        self._models: dict[object, Model] | None = {}
        self._lock = threading.RLock()
        exported = contextlib.ExitStack()
        self._files = exported.enter_context(export(graph))
        self._remove_files = weakref.finalize(self, exported.close)

    def run(self, fetches: Any, feed_dict: Mapping[Any, ArrayLike] | None = None) -> Any:
        """Returns the values of `fetches`: a name, or lists, tuples and dictionaries of names.

        A node that has no outputs, or is written as `^node`, is run and gives None.
        """
        feeds = {_get_name(key): value for key, value in (feed_dict or {}).items()}
        names: set[str] = set()
        _map_fetches(names.add, fetches)
        results = {}
        if names:
            model = self._get_model(names, {name: np.ndim(x) for name, x in feeds.items()})
            results = model.run({name: _cast(x, model.inputs[name]) for name, x in feeds.items()})
        return _map_fetches(lambda name: results[name][()] if name in results else None, fetches)

    def get_variable(self, name: str) -> Array:
        """Returns a copy of a variable's value."""
        return self._get_store().get_variable(name)

    def set_variable(self, name: str, value: ArrayLike) -> None:
        """Copies `value` to a variable."""
        self._get_store().set_variable(name, value)

    def save_variables(self, prefix: _Path) -> None:
        """Writes all the graph's variables and mutable tables as a TensorFlow V2 checkpoint."""
        self._get_store().save_variables(prefix)

    def restore_variables(self, prefix: _Path) -> None:
        """Sets all the graph's variables from a V2 checkpoint, or none of them."""
        self._get_store().restore_variables(prefix)

    def close(self) -> None:
        """Frees the compiled code and the variables."""
        self._models = None
        self._remove_files()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _describe(self, inputs: Iterable[str] = (), outputs: Iterable[str] = ()) -> Any:
        options = {key: self._options.get(key) for key in ("tags", "checkpoint", "custom_ops")}
        flags = _compile.make_port_flags(inputs, outputs) + _compile.make_import_flags(**options)
        return _compile.describe(self._files, flags)

    @functools.cached_property
    def _variable_nodes(self) -> set[str]:
        graph = self._describe()
        nodes = [each["tensor"].removesuffix(":0") for each in graph["variables"]]
        return {f"^{node}" for node in nodes + graph["mutable_tables"]}

    def _get_store(self) -> Model:
        """Returns a model that has all the variables, and is never run."""
        if not self._variable_nodes:
            raise InputError("the graph has no variables")
        return self._get_model(self._variable_nodes, {})

    def _build(self, outputs: list[str], ranks: Mapping[str, int]) -> Model:
        try:
            return _compile.compile(self._files, list(ranks), outputs, **self._options)
        except CompileError:
            # Only an input with no declared rank takes that of its value.
            inputs = self._describe(list(ranks), outputs)["inputs"] if ranks else []
            unranked = {each["name"] for each in inputs if each["shape"] is None} & ranks.keys()
            if not unranked:
                raise
        shapes = {name: [None] * rank if name in unranked else None for name, rank in ranks.items()}
        return _compile.compile(self._files, shapes, outputs, **self._options)

    def _get_model(self, outputs: set[str], ranks: Mapping[str, int]) -> Model:
        key = (frozenset(outputs), frozenset(ranks.items()), _ops.declare_ops())
        with self._lock:
            if (models := self._models) is None:
                raise Error("the session has been closed")
            if key not in models:
                model = self._build(sorted(outputs), ranks)
                for earlier in models.values():
                    model.share_variables(earlier)
                models[key] = model
            return models[key]
