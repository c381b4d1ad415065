"""Calls the C interface: on the process's one thread pool, and with an ear for signals."""

import ctypes
import threading
import weakref
from collections.abc import Generator
from typing import Any

from tfimp import _capi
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


def _run_signal_handlers(raised: list[BaseException]) -> Generator[bool, object, None]:
    """Each time that this is resumed, Python runs the handlers of the signals that have come.

    In a function they would raise before its `try` had begun, and ctypes would drop the exception.
    """
    try:
        while True:
            yield False
    except GeneratorExit:
        raise
    except BaseException as error:
        raised.append(error)
    while True:
        yield True


class _SignalWatch:
    """A `should_stop` that ends a run once a signal's handler raises, as that of Ctrl-C does."""

    def __init__(self) -> None:
        self.raised: list[BaseException] = []
        handlers = _run_signal_handlers(self.raised)
        next(handlers)
        self._callback = _capi.ShouldStop(handlers.send)
        self.address = ctypes.cast(self._callback, ctypes.c_void_p).value


def _destroy(library: Library, handle: int) -> None:
    library.functions.destroy(handle)


class Instance:
    """A `tfimp_instance`. It keeps its library loaded."""

    def __init__(self, library: Library, threads: int, device: int, seed: int | None) -> None:
        self._library = library
        self._functions = library.functions
        self._version = library.model.version
        options = _capi.Options(ctypes.sizeof(_capi.Options), threads, device)
        if seed is not None and self._version >= 2:
            options.seed = seed | _capi.SEED_BIT
        self.handle: int = self._functions.create(ctypes.addressof(library.model), options)
        if not self.handle:
            raise OutOfMemoryError("out of memory: the instance could not be created")
        weakref.finalize(self, _destroy, library, self.handle).atexit = False
        self._pool_owner = weakref.ref(library)
        self._watch: _SignalWatch | None = None

    def call(self, function: str, *arguments: Any) -> None:
        """Calls one of the `Functions` that return a status, and raises if it fails."""
        if status := getattr(self._functions, function)(self.handle, *arguments):
            self._raise(status)

    def run(
        self,
        entry: int,
        inputs: ctypes.Array[_capi.Tensor],
        outputs: ctypes.Array[_capi.Tensor],
        options: _capi.RunOptions,
        cancelled: ctypes.c_int32,
    ) -> None:
        """Runs an entry point, until it ends or `cancelled` is set."""
        if self._version >= 2:
            # The variable keeps the pool's code loaded during the run.
            owner = _find_pool_owner(self._library)
            if self._pool_owner() is not owner:
                self.call("set_thread_pool", owner.functions.thread_pool)
                self._pool_owner = weakref.ref(owner)
            options.cancelled = ctypes.addressof(cancelled)
            # Only the main thread handles signals.
            if threading.get_ident() == threading.main_thread().ident:
                if self._watch is None or self._watch.raised:
                    self._watch = _SignalWatch()
                options.should_stop = self._watch.address
        status = self._functions.run(
            self.handle, entry, inputs, len(inputs), outputs, len(outputs), ctypes.byref(options)
        )
        if self._watch and self._watch.raised:
            raised, self._watch = self._watch.raised, None
            raise raised.pop()
        if status:
            self._raise(status)

    def _raise(self, status: int) -> None:
        message = self._functions.error(self.handle).decode(errors="backslashreplace")
        cause = vars(failure).pop("cause", None)
        if cause is not None and not isinstance(cause, Exception):
            raise cause
        raise _EXCEPTIONS.get(status, RunError)(message) from cause
