"""Calls the C interface: on the process's one thread pool, and with an ear for signals."""

import atexit
import ctypes
import os
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any, NoReturn, cast

from tfimp import _capi, _native
from tfimp._errors import (
    CancelledError,
    DeadlineExceededError,
    Error,
    FileError,
    InputError,
    OutOfMemoryError,
    RunError,
)
from tfimp._library import Library

# By the value of `tfimp_status`. Any other failure is a `RunError`.
_EXCEPTIONS: dict[int, type[Error]] = {
    1: InputError,
    2: OutOfMemoryError,
    5: FileError,
    6: CancelledError,
    7: DeadlineExceededError,
}

# The address of an entry point, and the names of its inputs and of its outputs.
Layout = tuple[int, tuple[str, ...], tuple[str, ...]]

# Its `cause` is the exception with which a custom op has failed this thread's call.
failure = threading.local()

# The library whose threads all models use. They end with it, and another then takes its place.
_pool_owner: weakref.ref[Library] | None = None


def _find_pool_owner(candidate: Library) -> Library:
    global _pool_owner
    owner = _pool_owner() if _pool_owner else None
    if owner is None:
        owner, _pool_owner = candidate, weakref.ref(candidate)
    return owner


def _note_main_thread() -> None:
    global _main_thread
    _main_thread = threading.get_ident()


# Only this thread handles signals. In the child of a fork, it is the one that has forked.
_main_thread = threading.main_thread().ident
os.register_at_fork(after_in_child=_note_main_thread)


def _destroy(library: Library, handle: int) -> None:
    library.functions.destroy(handle)


class Instance:
    """A `tfimp_instance`. It keeps its library loaded."""

    def __init__(
        self, library: Library, threads: int, device: int, seed: int | None, memory_limit: int
    ) -> None:
        self.last_call = 0
        """The number of the model's last call that ran on it."""
        self._library = library
        self._functions = library.functions
        self._version = library.model.version
        options = _capi.Options(ctypes.sizeof(_capi.Options), threads, device)
        options.memory_limit = memory_limit
        if seed is not None and self._version >= 2:
            options.seed = seed | _capi.SEED_BIT
        self.handle: int = self._functions.create(ctypes.addressof(library.model), options)
        if not self.handle:
            raise OutOfMemoryError("out of memory: the instance could not be created")
        weakref.finalize(self, _destroy, library, self.handle).atexit = False
        self._pool_owner: Callable[[], Library | None] = lambda: None

    def call(self, function: str, *arguments: Any) -> None:
        """Calls one of the `Functions` that return a status, and raises if it fails."""
        if status := getattr(self._functions, function)(self.handle, *arguments):
            self._raise(status)

    def run(
        self,
        entry: int,
        output_names: tuple[str, ...],
        inputs: bytes | ctypes.Array[_capi.Tensor],
        outputs: ctypes.Array[_capi.Tensor] | None,
        stream: int | None,
        timeout_ms: int,
        cancelled: ctypes.c_int32,
        other_streams: int | None,
    ) -> dict[str, Any]:
        """Runs an entry point, until it ends or `cancelled` is set."""
        # The variable keeps the pool's code loaded during the run.
        _owner = self._pool_owner() or self._join_pool()
        results = _native.run(
            self.handle,
            entry,
            output_names,
            inputs,
            outputs,
            stream,
            timeout_ms,
            cancelled,
            _main_thread,
            other_streams,
        )
        if isinstance(results, int):
            self._raise(results)
        return results

    def run_arrays(
        self, layout: Layout, inputs: object, cancelled: ctypes.c_int32
    ) -> dict[str, Any] | None:
        """Like `run` with no options, in one step. Returns None unless `bind_arrays` would do."""
        _owner = self._pool_owner() or self._join_pool()
        results = _native.run_arrays(self.handle, layout, inputs, cancelled, _main_thread)
        if type(results) is dict or results is None:
            return results
        self._raise(cast(int, results))

    def _join_pool(self) -> Library:
        """Has the instance use the process's threads, and returns the library that they are in."""
        owner = self._library
        if self._version >= 2:
            owner = _find_pool_owner(self._library)
            self.call("set_thread_pool", owner.functions.thread_pool)
        self._pool_owner = weakref.ref(owner)
        return owner

    def _raise(self, status: int) -> NoReturn:
        message = self._functions.error(self.handle).decode(errors="backslashreplace")
        cause = vars(failure).pop("cause", None)
        if cause is not None and not isinstance(cause, Exception):
            raise cause
        raise _EXCEPTIONS.get(status, RunError)(message) from cause


class GPUInstance(Instance):
    """One whose runs may go on, and fail, after they have returned. Any thread may wait for it."""

    def __init__(self, *arguments: Any) -> None:
        self._lock = threading.RLock()
        super().__init__(*arguments)
        if self._version >= 2:
            _GPU_INSTANCES[id(self)] = self

    def call(self, function: str, *arguments: Any) -> None:
        with self._lock:
            super().call(function, *arguments)

    def run(self, *arguments: Any, **named: Any) -> dict[str, Any]:
        with self._lock:
            return super().run(*arguments, **named)

    def report_failure(self) -> None:
        """Prints what a run has left to report, unless another thread is still using it."""
        if not self._lock.acquire(blocking=False):
            return
        try:
            self.call("wait")
        except Error as error:
            print(f"tfimp: {error}", file=sys.stderr)
        finally:
            self._lock.release()


_GPU_INSTANCES: weakref.WeakValueDictionary[int, GPUInstance] = weakref.WeakValueDictionary()


@atexit.register
def _report_failures() -> None:
    """Instances are not destroyed at exit, which is when they would do this themselves."""
    for reference in _GPU_INSTANCES.valuerefs():
        if instance := reference():
            instance.report_failure()
