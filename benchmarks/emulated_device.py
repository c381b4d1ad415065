"""The driver of a model for the emulator, as a caller with its own tensors and streams uses it."""

import collections
import contextlib
import ctypes
import re
from collections.abc import Iterator
from ctypes import CFUNCTYPE, POINTER, byref, c_int, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
import tfimp
from numpy.typing import ArrayLike, DTypeLike, NDArray

HEADER = Path(__file__).resolve().parents[1] / "include/TFImport/Runtime/CUDADriver.h"
FUNCTIONS = re.findall(r"X\((\w+), cu", HEADER.read_text())
# What follows the functions in an `EmulatedDriver`.
COUNTERS = [*FUNCTIONS, "uploadedBytes", "downloadedBytes", "copiedBytes", "threads"]


class DriverError(Exception):
    """A function of the driver has failed."""


class Emulator:
    """Reaches the driver through the model's private `CompiledModel` and `DeviceCode`."""

    def __init__(self, model: tfimp.Model) -> None:
        self._library = model._get_library()
        description = self._library.model
        end = ctypes.addressof(description) + ctypes.sizeof(description)
        load_driver = POINTER(c_void_p).from_address(end)[1]
        self._table = CFUNCTYPE(POINTER(c_size_t), c_void_p)(load_driver)(None)

    def open(self) -> "Emulator":
        """Starts the driver, makes its context current for good, and creates `stream`."""
        context = c_void_p()
        self.call("init", c_uint(0))
        self.call("retainContext", byref(context), c_int(0))
        self.call("pushContext", context)
        self.stream = self.create_stream()
        return self

    def call(self, name: str, *arguments: Any) -> None:
        if result := CFUNCTYPE(c_int)(self._table[FUNCTIONS.index(name)])(*arguments):
            text = ctypes.c_char_p()
            self.call("getErrorString", result, byref(text))
            raise DriverError(f"{name}: {(text.value or b'').decode()}")

    def create(self, function: str, *arguments: Any) -> c_void_p:
        """Returns the handle or the address that `function` writes to its first argument."""
        handle = c_void_p()
        self.call(function, byref(handle), *arguments)
        return handle

    def create_stream(self) -> int:
        """Returns one that does not wait for the default stream, as PyTorch's own do not."""
        return self.create("createStream", c_uint(1)).value or 0

    def synchronize(self, stream: int) -> None:
        self.call("synchronizeStream", c_void_p(stream))

    def read_counters(self) -> collections.Counter[str]:
        values = self._table[len(FUNCTIONS) : len(FUNCTIONS) + len(COUNTERS)]
        return collections.Counter(dict(zip(COUNTERS, values, strict=True)))

    @contextlib.contextmanager
    def count(self) -> Iterator[collections.Counter[str]]:
        """Gives what the block has added to each of `COUNTERS`, once it has ended."""
        before, added = self.read_counters(), collections.Counter[str]()
        yield added
        added.update(self.read_counters() - before)


class DeviceArray:
    """`fields` go into its `__cuda_array_interface__`."""

    def __init__(
        self, emulator: Emulator, values: ArrayLike, dtype: DTypeLike = np.float32, **fields: Any
    ) -> None:
        self.emulator, self.host = emulator, np.array(values, dtype)
        self.size = c_size_t(self.host.nbytes)
        self.address = emulator.create("allocate", c_size_t(self.host.nbytes or 1))
        self.write(values, emulator.stream)
        emulator.synchronize(emulator.stream)
        self._fields = fields

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        data = self.address.value, False
        own = {"shape": self.host.shape, "typestr": self.host.dtype.str, "data": data}
        return own | {"version": 3} | self._fields

    def write(self, values: ArrayLike, stream: int) -> None:
        """Queues an upload from `host`."""
        self.host[...] = values
        source = c_void_p(self.host.ctypes.data)
        self.emulator.call("upload", self.address, source, self.size, c_void_p(stream))

    def read(self, stream: int | None = None) -> NDArray[Any]:
        """Returns what the array holds after the work on `stream`."""
        stream = self.emulator.stream if stream is None else stream
        values = np.empty_like(self.host)
        target = c_void_p(values.ctypes.data)
        self.emulator.call("download", target, self.address, self.size, c_void_p(stream))
        self.emulator.synchronize(stream)
        return values
