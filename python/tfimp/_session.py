"""Runs any part of a graph by name, as a session of TensorFlow 1 does."""

import contextlib
import dataclasses
import functools
import os
import shutil
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tfimp import _compile, _ops, _snapshot
from tfimp._errors import CompileError, Error, FileError, InputError
from tfimp._export import export, make_folder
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


def _copy_files(paths: Any, folder: str) -> list[str]:
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    try:
        return [
            shutil.copyfile(path, os.path.join(folder, f"{number}-{os.path.basename(path)}"))
            for number, path in enumerate(paths or ())
        ]
    except OSError as error:
        raise FileError(f"cannot read '{error.filename}': {error.strerror}") from None


def _cast(value: Any, spec: TensorSpec) -> Any:
    """A session gives an array of numbers the declared type, where a `Model` would refuse it."""
    if not isinstance(value, np.ndarray | np.generic) or value.dtype.kind not in "biuf":
        return value
    if spec.dtype == "string" or spec.dtype.startswith("q"):
        return value
    return value.astype("float32" if spec.dtype == "bfloat16" else spec.dtype, copy=False)


class Session:
    """A graph and its variables. Each combination of fetches and feeds is compiled once.

    It keeps a copy of the files that it is opened with.

    Args:
        graph: A model's path, a `GraphDef`, or anything else that `tfimp.compile` takes.
        checkpoint: The prefix of a checkpoint with the variables' first values.
        options: Other keywords of `tfimp.compile`, such as `target`, `threads` and `seed`.
    """

    def __init__(self, graph: Any, *, checkpoint: _Path | None = None, **options: Any) -> None:
        self._options = {"keep_variables": "*", **options}
        # Compiling comes later, perhaps in another working directory.
        self._options["link"] = _make_absolute(options.get("link"))
        self._models: dict[object, Model] | None = {}
        self._kept_tables = {"*"}
        self._lock = threading.RLock()
        with contextlib.ExitStack() as stack:
            folder = stack.enter_context(make_folder())
            with export(graph) as files:
                flags = _compile.make_import_flags(options.get("tags"), checkpoint)
                self._files, self._options["checkpoint"] = _snapshot.take(files, flags, folder)
            self._options["custom_ops"] = _copy_files(options.get("custom_ops"), folder)
            self._remove_files = weakref.finalize(self, stack.pop_all().close)

    def run(
        self,
        fetches: Any,
        feed_dict: Mapping[Any, ArrayLike] | None = None,
        *,
        timeout: float | None = None,
    ) -> Any:
        """Returns the values of `fetches`: a name, or lists, tuples and dictionaries of names.

        A node that has no outputs, or is written as `^node`, is run and gives None. `timeout` is as
        for `Model.run`, and does not count the time to compile.
        """
        feeds = {_get_name(key): value for key, value in (feed_dict or {}).items()}
        names: set[str] = set()
        _map_fetches(names.add, fetches)
        results = {}
        if names:
            model = self._get_model(names, {name: np.ndim(x) for name, x in feeds.items()})
            values = {name: _cast(x, model.inputs[name]) for name, x in feeds.items()}
            results = model.run(values, timeout=timeout)
        return _map_fetches(lambda name: results[name][()] if name in results else None, fetches)

    def cancel(self) -> None:
        """Makes the runs that other threads have compiled and begun fail, as a `Model` does."""
        # The lock would wait for a compilation.
        for model in list((self._models or {}).values()):
            model.cancel()

    def get_variable(self, name: str) -> Array:
        """Returns a copy of a variable's value."""
        return self._get_store().get_variable(name)

    def set_variable(self, name: str, value: ArrayLike) -> None:
        """Copies `value` to a variable."""
        self._get_store().set_variable(name, value)

    def save_variables(self, prefix: _Path) -> None:
        """Writes all the graph's variables and mutable tables to a TensorFlow V2 checkpoint."""
        self._get_store().save_variables(prefix)

    def restore_variables(self, prefix: _Path) -> None:
        """Sets all the graph's variables from a checkpoint, or none of them."""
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

    def _compile_part(self, inputs: Any, outputs: list[str]) -> Model:
        flags = [f"--keep-table={name}" for name in sorted(self._kept_tables)]
        files = dataclasses.replace(self._files, flags=flags)
        # Only the store saves.
        is_store = set(outputs) == vars(self).get("_variable_nodes")
        options = self._options if is_store else {**self._options, "save_state_only": True}
        model: Model = _compile.compile(files, inputs, outputs, **options)
        # A table whose constants were fed is not constant for later runs either.
        self._kept_tables |= {
            name.removesuffix("-keys") for name in model.variables if name.endswith("-keys")
        }
        return model

    def _build(self, outputs: list[str], ranks: Mapping[str, int]) -> Model:
        def find_unranked() -> set[str]:
            inputs = self._describe(list(ranks), outputs)["inputs"] if ranks else []
            return {each["name"] for each in inputs if each["shape"] is None} & ranks.keys()

        # Only an input with no declared rank takes that of its value.
        try:
            model = self._compile_part(list(ranks), outputs)
        except CompileError:
            if not (unranked := find_unranked()):
                raise
        else:
            fits = all(len(model.inputs[name].shape) == rank for name, rank in ranks.items())
            if fits or not (unranked := find_unranked()):
                return model
        shapes = {name: [None] * rank if name in unranked else None for name, rank in ranks.items()}
        return self._compile_part(shapes, outputs)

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
