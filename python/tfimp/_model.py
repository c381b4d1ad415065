"""Runs a compiled model."""

import contextlib
import ctypes
import dataclasses
import io
import math
import numbers
import os
import threading
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar

from numpy.typing import ArrayLike

from tfimp import _capi, _native, _ops
from tfimp._accuracy import Accuracy
from tfimp._entries import (
    Entry,
    bind_inputs,
    bind_outputs,
    find_spec,
    list_names,
    read_entry,
    read_specs,
)
from tfimp._errors import DeadlineExceededError, Error, InputError, LoadError, RunError
from tfimp._instance import GPUInstance, Instance, Layout
from tfimp._library import Library
from tfimp._objects import Sources
from tfimp._streams import list_other_streams, read_stream
from tfimp._tensors import (
    Array,
    Destination,
    DeviceArray,
    DeviceTensor,
    Source,
    TensorSpec,
)

_T = TypeVar("_T")

# An instance is dropped once so many calls in a row have not needed it.
_MAX_IDLE_CALLS = 64


@dataclasses.dataclass(frozen=True)
class Origin:
    """What a model was compiled from, and how."""

    model: object
    flags: Sequence[str]
    samples: Sequence[Any]


def _read_variable(instance: Instance, spec: TensorSpec) -> Array:
    destination = Destination(spec)
    instance.call("get_variable", _capi.encode(spec.name), destination.tensor)
    return destination.collect(destination.tensor)


class _ForkGuard:
    """Makes `fork` wait for the calls that use variables, so that the child gets whole values."""

    def __init__(self) -> None:
        self._models: weakref.WeakSet[Model] = weakref.WeakSet()
        self._lock = threading.Lock()
        self._held = contextlib.ExitStack()
        os.register_at_fork(
            before=self._hold, after_in_parent=self._release, after_in_child=self._release
        )

    def add(self, model: "Model") -> None:
        with self._lock:
            self._models.add(model)

    def _hold(self) -> None:
        self._lock.acquire()
        for model in sorted(self._models, key=id):
            self._held.enter_context(model._lock)

    def _release(self) -> None:
        self._held.close()
        self._lock.release()


_FORK_GUARD = _ForkGuard()


class Model:
    """A compiled model and its variables. `compile` and `load` make one.

    Any thread may use it. Calls run at once if the model has no variables, and else in turn.
    """

    def __init__(
        self,
        library: Library,
        threads: int | None,
        device: int,
        seed: int | None,
        memory_limit: int | None = None,
    ) -> None:
        if threads is not None and not 1 <= threads < 2**31:
            raise InputError(f"threads must be positive, but is {threads}")
        if not 0 <= device < 2**31:
            raise InputError(f"device must not be negative, but is {device}")
        if seed is not None and not (isinstance(seed, numbers.Integral) and 0 <= seed < 2**63):
            raise InputError(f"seed must be an integer from 0 to 2**63 - 1, but is {seed!r}")
        if memory_limit is not None and not (
            isinstance(memory_limit, numbers.Integral) and 0 < memory_limit < 2**63
        ):
            raise InputError(f"memory_limit must be a positive integer, but is {memory_limit!r}")
        model = library.model
        if memory_limit and model.version < 2:
            raise InputError("this library takes no memory_limit; compile the model again")
        # A library of the first version always has the seed 0.
        if seed and model.version < 2:
            raise InputError("this library takes no seed; compile the model again")
        self.target: str = _capi.decode(model.target)
        """What runs the model."""
        entries = {}
        self._layouts: dict[str, Layout] = {}
        for entry in (pointer.contents for pointer in model.entries[: model.entry_count]):
            name = _capi.decode(entry.name)
            entries[name] = read_entry(entry, model.version)
            names = tuple(entries[name].inputs), tuple(entries[name].outputs)
            self._layouts[name] = ctypes.addressof(entry), *names
        only = next(iter(entries)) if len(entries) == 1 else None
        self._default_entry = entries.get("serving_default" if only is None else only)
        self.entries: Mapping[str, Entry] = entries
        """The entry points, by name."""
        self.variables: Mapping[str, TensorSpec] = read_specs(
            model.variables[: model.variable_count]
        )
        """The state that lasts between calls, by name."""
        self.accuracy: Accuracy | None = None
        """The errors on the samples, if `compile` was given any."""

        self._library: Library | None = library
        self._threads = threads
        self._device = device
        self._seed = None if seed is None else int(seed)
        self._memory_limit = memory_limit
        self._calls = 0
        self._sources = Sources()
        self._gpu_instances = weakref.WeakValueDictionary[int, Instance]()
        # With variables there is one instance, which stays in the list and which the lock guards.
        self._idle = [self._create_instance(library)]
        self._lock = threading.RLock()
        self._is_busy = False
        # The calls that have begun since the last `cancel` watch this flag.
        self._cancelled = ctypes.c_int32()
        self._origin: Origin | None = None
        # By signature, the entry points that need neither the lock nor a stream.
        self._plain_layouts: dict[str | None, Layout] = {}
        if self.target == "cpu" and not self.variables:
            self._plain_layouts.update(self._layouts.items())
            if self._default_entry:
                self._plain_layouts[None] = self._layouts[self._default_entry.name]
        if self.variables:
            _FORK_GUARD.add(self)

    def __repr__(self) -> str:
        def list_specs(specs: Mapping[str, TensorSpec]) -> str:
            return ", ".join(map(str, specs.values()))

        lines = [
            f"{entry.name}({list_specs(entry.inputs)}) -> ({list_specs(entry.outputs)})"
            for entry in self.entries.values()
        ]
        if self.variables:
            lines.append(f"variables: {list_specs(self.variables)}")
        return "<tfimp.Model " + "\n  ".join(lines) + ">"

    def __call__(self, /, *arguments: ArrayLike, **named: ArrayLike) -> Any:
        """Runs the default entry point. Returns its one output, or else a tuple of them all."""
        names = self._find_entry(None).inputs
        if len(arguments) > len(names):
            raise InputError(
                f"{len(arguments)} values are given, but the inputs are: {list_names(names)}"
            )
        inputs = dict(zip(names, arguments))  # noqa: B905 - a keyword makes `zip` slow.
        if named and (repeated := inputs.keys() & named.keys()):
            raise InputError(f"input '{min(repeated)}' is given twice")
        results = tuple(self.run(inputs | named if named else inputs).values())
        return results[0] if len(results) == 1 else results

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the code, the weights and the variables' values, and refers to no file."""
        values = {}
        infos = self._list_variable_infos()
        unseeded = {name for name in infos if infos[name].flags & _capi.VARIABLE_UNSEEDED}
        with self._lock:
            for name in self.variables:
                # Each copy draws its own numbers.
                if name in unseeded and self._seed is None:
                    continue
                try:
                    values[name] = self.get_variable(name)
                except RunError as error:
                    if "is uninitialised" not in str(error):
                        raise
        library = self._get_library().read()
        arguments = library, values, self._threads, self._device, self._seed, self._memory_limit
        return _unpickle, arguments, {"accuracy": self.accuracy} if self.accuracy else None

    @property
    def inputs(self) -> Mapping[str, TensorSpec]:
        """The inputs of the default entry point."""
        return self._find_entry(None).inputs

    @property
    def outputs(self) -> Mapping[str, TensorSpec]:
        """The outputs of the default entry point."""
        return self._find_entry(None).outputs

    def run(
        self,
        inputs: Mapping[str, ArrayLike | DeviceArray] | None = None,
        *,
        signature: str | None = None,
        out: Mapping[str, DeviceArray] | None = None,
        stream: int | None = None,
        timeout: float | None = None,
    ) -> dict[str, Any]:
        """Runs the entry point `signature`: by default the only one, or `serving_default`.

        After `timeout` seconds the call fails, and leaves the variables as they were.

        A model for a GPU also takes inputs that are on the device, writes the outputs that `out`
        names to those arrays on the device, and works on the CUDA stream with the handle `stream`,
        where 0 is the default stream. With a stream and no tensor on the host, the call returns
        once its work is queued, and `wait` tells whether that has failed.
        """
        # For a small model, each step of Python is a tenth of the call.
        layout, idle = self._plain_layouts.get(signature), self._idle
        if layout and out is None and stream is None and timeout is None and len(idle) == 1:
            try:
                instance = idle.pop()
            except IndexError:
                pass  # Another thread has just taken it.
            else:
                try:
                    results = instance.run_arrays(layout, inputs, self._cancelled)
                finally:
                    idle.append(instance)
                if results is not None:
                    return results
        return self._run(inputs, signature, out, stream, timeout)

    def _run(
        self,
        inputs: Mapping[str, ArrayLike | DeviceArray] | None,
        signature: str | None,
        out: Mapping[str, DeviceArray] | None,
        stream: int | None,
        timeout: float | None,
    ) -> dict[str, Any]:
        cancelled = self._cancelled
        deadline = None if timeout is None else self._find_deadline(timeout)
        entry = self._find_entry(signature)
        address, input_names, output_names = self._layouts[entry.name]
        # This keeps the code loaded while its description of the inputs is read.
        _library = self._get_library()
        arrays = _native.bind_arrays(address, input_names, inputs)
        sources = arrays or bind_inputs(entry, inputs or {})
        outputs, given = bind_outputs(entry, out) if out else (None, {})
        others = None
        if self.target != "cpu":
            stream = read_stream(stream, "stream")
            tensors = [*given.values(), *(() if arrays else sources[1].values())]
            streams = {each.stream for each in tensors if isinstance(each, DeviceTensor)}
            others = list_other_streams(streams, stream, _library.model.version)

        def compute(instance: Instance) -> dict[str, Any]:
            timeout_ms = 0
            if deadline is not None:
                timeout_ms = max(math.ceil(1000 * (deadline - time.monotonic())), 1)
            results = instance.run(
                address,
                output_names,
                sources[0],
                outputs,
                stream,
                timeout_ms,
                cancelled,
                None if others is None else ctypes.addressof(others),
            )
            if outputs is not None:
                for name, output in zip(output_names, outputs, strict=True):
                    if name in given:
                        results[name] = given[name].collect(output)
            return results

        if deadline is None or not self.variables:
            return self._use_instance(compute)
        # The wait for other threads' calls counts too.
        if not self._lock.acquire(timeout=max(deadline - time.monotonic(), 0)):
            raise DeadlineExceededError(f"other calls used the variables for all of {timeout} s")
        try:
            return self._use_instance(compute)
        finally:
            self._lock.release()

    def wait(self) -> None:
        """Waits for the runs that are still on a GPU's streams, and raises if one has failed."""
        if self._get_library().model.version < 2:
            raise Error("this library cannot wait for its runs; compile the model again")
        with self._lock:
            for reference in self._gpu_instances.valuerefs():
                if instance := reference():
                    instance.call("wait")

    def cancel(self) -> None:
        """Makes the runs that other threads have begun fail, and leave the variables alone."""
        self._check_interruptible()
        flag, self._cancelled = self._cancelled, ctypes.c_int32()
        flag.value = 1

    def get_variable(self, name: str) -> Array:
        """Returns a copy of a variable's value."""
        spec = find_spec("variable", self.variables, name)
        return self._use_instance(lambda instance: _read_variable(instance, spec))

    def set_variable(self, name: str, value: ArrayLike) -> None:
        """Copies `value` to a variable."""
        spec = find_spec("variable", self.variables, name)
        source = Source("variable", spec, value)
        self._call("set_variable", _capi.encode(spec.name), source.tensor)

    def reset_variables(self) -> None:
        """Gives each variable its initial value, or none if it has none. An init op runs again."""
        self._call("reset_variables")

    def save_variables(self, prefix: str | os.PathLike[str]) -> None:
        """Writes the variables to a TensorFlow V2 checkpoint, atomically, keeping its rest."""
        self._call("save_variables", os.fsencode(prefix))

    def restore_variables(self, prefix: str | os.PathLike[str]) -> None:
        """Sets all the variables from a checkpoint, or none of them."""
        self._call("restore_variables", os.fsencode(prefix))

    def share_variables(self, source: "Model", names: Mapping[str, str] | None = None) -> None:
        """Makes each variable one with the same variable in `source`, if that has it.

        With `names`, it makes just those variables one with the variables that they map to.
        """
        if source is self and not names:
            return
        pairs = self._pair_variables(source, names)
        # Locks are taken in one order, so that two threads cannot deadlock.
        first, second = sorted((self, source), key=id)
        with first._lock, second._lock:
            theirs = source._use_instance(lambda instance: instance)
            if pairs is None:
                self._call("share_variables", theirs.handle)
                return
            encoded = [None if name is None else _capi.encode(name) for name in pairs]
            self._call("pair_variables", theirs.handle, (ctypes.c_char_p * len(pairs))(*encoded))

    def new_instance(self) -> "Model":
        """Returns a model with the same code and weights, and fresh variables of its own."""
        model = Model(
            self._get_library(), self._threads, self._device, self._seed, self._memory_limit
        )
        model._sources = self._sources
        model.accuracy = self.accuracy
        return model

    def release_memory(self) -> None:
        """Gives back the working memory of earlier calls. Variables keep their values."""
        if self._get_library().model.version < 2:
            raise Error("this library cannot release its memory; compile the model again")
        del self._idle[:-1]
        self._call("release_memory")

    def close(self) -> None:
        """Frees the memory, and unloads the code, once the calls in progress have ended."""
        self._library = None
        self._idle = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _create_instance(self, library: Library) -> Instance:
        kind = Instance if self.target == "cpu" else GPUInstance
        instance = kind(
            library, self._threads or 0, self._device, self._seed, int(self._memory_limit or 0)
        )
        instance.call("set_op_handler", _ops.handler, None)
        if kind is GPUInstance:
            self._gpu_instances[id(instance)] = instance
        return instance

    def _get_library(self) -> Library:
        if library := self._library:
            return library
        raise Error("the model has been closed")

    def _list_variable_infos(self) -> dict[str, _capi.VariableInfo]:
        model = self._get_library().model
        pointers = model.variables[: model.variable_count] if model.version >= 2 else []
        infos = (ctypes.cast(each, ctypes.POINTER(_capi.VariableInfo))[0] for each in pointers)
        return {_capi.decode(info.tensor.name): info for info in infos}

    def _identify_variables(self) -> dict[str, tuple[int, str]]:
        """Tells which object of this process each variable is a copy of, and which part of it."""
        identities = {}
        for name, info in self._list_variable_infos().items():
            path = _capi.decode(info.path)
            if reference := self._sources.objects.get(path):
                identities[name] = id(reference), path.rpartition("/")[2]
        return identities

    def _pair_variables(
        self, source: "Model", names: Mapping[str, str] | None
    ) -> list[str | None] | None:
        """Returns the names for `tfimp_pair_variables`, unless the libraries can tell."""
        if names is not None:
            if self._get_library().model.version < 2:
                raise InputError("this library cannot pair variables; compile the model again")
            chosen = {
                find_spec("variable", self.variables, own).name: (
                    find_spec("variable", source.variables, theirs).name
                )
                for own, theirs in names.items()
            }
            return [chosen.get(name, "") for name in self.variables]
        own = self._identify_variables()
        theirs = {identity: name for name, identity in source._identify_variables().items()}
        # Two objects with no variable in common are taken for copies of one model.
        have_owners = self._sources.has_owner and source._sources.has_owner
        if not own or not theirs or (have_owners and theirs.keys().isdisjoint(own.values())):
            return None
        return [theirs.get(own[name], "") if name in own else None for name in self.variables]

    def _check_interruptible(self) -> None:
        if self._get_library().model.version < 2:
            raise Error("this library's runs cannot be interrupted; compile the model again")

    def _find_deadline(self, timeout: float) -> float:
        self._check_interruptible()
        if not timeout > 0:
            raise InputError(f"timeout must be positive, but is {timeout}")
        return time.monotonic() + min(timeout, threading.TIMEOUT_MAX)

    def _find_entry(self, name: str | None) -> Entry:
        if entry := self._default_entry if name is None else self.entries.get(name):
            return entry
        problem = "choose a signature" if name is None else f"there is no signature '{name}'"
        raise InputError(f"{problem}; the model's entry points are: {list_names(self.entries)}")

    def _call(self, function: str, *arguments: Any) -> None:
        self._use_instance(lambda instance: instance.call(function, *arguments))

    def _use_instance(self, work: Callable[[Instance], _T]) -> _T:
        """Not a context manager, which a KeyboardInterrupt could leave holding the lock."""
        idle, library = self._idle, self._get_library()
        if not self.variables:
            try:
                instance = idle.pop()
            except IndexError:
                instance = self._create_instance(library)
            try:
                return work(instance)
            finally:
                # The instances that a burst of callers has left sink to the start of the list.
                instance.last_call = self._calls = calls = self._calls + 1
                if (oldest := idle[:1]) and calls - oldest[0].last_call > _MAX_IDLE_CALLS:
                    del idle[:1]
                idle.append(instance)
        with self._lock:
            instance, was_busy = idle[0], self._is_busy
            if was_busy:
                # A signal handler has interrupted a call, whose results are still in the instance.
                instance = self._create_instance(library)
                instance.call("share_variables", idle[0].handle)
            try:
                self._is_busy = True
                return work(instance)
            finally:
                self._is_busy = was_busy


def load(
    path: str | os.PathLike[str],
    *,
    threads: int | None = None,
    device: int = 0,
    seed: int | None = None,
    memory_limit: int | None = None,
) -> Model:
    """Loads a shared library that the compiler has made.

    `threads` is how many threads work on one call; the default is one for each CPU. `device` is
    which GPU runs a model that is compiled for one. With a `seed`, random ops that have none give
    the same numbers in every instance. A call that needs more than `memory_limit` bytes of working
    memory raises `OutOfMemoryError`.
    """
    try:
        with open(path, "rb") as file:
            library = Library(file)
    except OSError as error:
        raise LoadError(f"cannot load '{os.fspath(path)}': {error.strerror or error}") from None
    return Model(library, threads, device, seed, memory_limit)


def _unpickle(
    library: bytes,
    values: Mapping[str, Array],
    threads: int | None,
    device: int,
    seed: int | None = None,
    memory_limit: int | None = None,
) -> Model:
    try:
        model = Model(Library(io.BytesIO(library)), threads, device, seed, memory_limit)
    except OSError as error:
        raise LoadError(f"cannot load the pickled model: {error.strerror or error}") from None
    for name, value in values.items():
        model.set_variable(name, value)
    return model
