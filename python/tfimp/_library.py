"""Loads a compiled model into the process."""

import ctypes
import mmap
import os
import re
import shutil
import struct
import tempfile
import weakref
from typing import BinaryIO

from tfimp import _capi
from tfimp._tools import suggest_packages

_ELF_HEADER = struct.Struct("<4s12xH22xQ10xHH2x")
_SHARED_OBJECT = 3
# The names of the libraries that a model needs are this near its start.
_NAMES_END = 1 << 20

_dlclose = ctypes.CDLL(None).dlclose
_dlclose.argtypes = [ctypes.c_void_p]


def _create_memory_file() -> int:
    """Conda's builds of Python lack `os.memfd_create`, though the system has it."""
    close_on_exec = 1
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"tfimp-model", close_on_exec)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def _copy(source: BinaryIO, target: BinaryIO) -> None:
    """Checks the library as it goes: the loader would die of a signal on a truncated one."""
    header = source.read(_ELF_HEADER.size).ljust(_ELF_HEADER.size)
    magic, kind, sections_at, section_size, section_count = _ELF_HEADER.unpack(header)
    if magic != b"\x7fELF" or kind != _SHARED_OBJECT:
        raise OSError("it is not a shared library; make one with tfimp.compile")
    target.write(header)
    shutil.copyfileobj(source, target)
    target.flush()
    if target.tell() < sections_at + section_size * section_count:
        raise OSError("it is truncated")


def _open(descriptor: int, mode: int) -> ctypes.CDLL:
    # Given a path that it has seen, the loader returns the library that was there at the time.
    with tempfile.TemporaryDirectory(prefix="tfimp-") as folder:
        link = os.path.join(folder, "model.so")
        os.symlink(f"/proc/self/fd/{descriptor}", link)
        try:
            return ctypes.CDLL(link, mode)
        except OSError as error:
            message = str(error).removeprefix(f"{link}: ")
            if missing := re.match(r"(lib\S+\.so\.\S+): cannot open", message):
                message += f"; {suggest_packages([missing[1]])}"
            raise OSError(message) from None


class Library:
    """A compiled model. It is unloaded when nothing refers to it.

    It runs from a copy in memory, since a write to the file would change the code as it runs.
    """

    def __init__(self, source: BinaryIO) -> None:
        with open(_create_memory_file(), "wb") as copy:
            _copy(source, copy)
            self._bytes = mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ)
            # Libraries from the release 969a4c9 load the system's RE2, which must not bind to
            # the one that TensorFlow exports.
            needs_re2 = self._bytes.find(b"libre2.so", 0, _NAMES_END) >= 0
            library = _open(copy.fileno(), os.RTLD_DEEPBIND if needs_re2 else os.RTLD_LOCAL)
        # At exit, other threads may still be running the model.
        weakref.finalize(self, _dlclose, library._handle).atexit = False
        if not hasattr(library, "tfimp_get_model"):
            raise OSError("it was not made by tfimp-compile")
        library.tfimp_get_model.restype = ctypes.POINTER(_capi.Model)
        self.model: _capi.Model = library.tfimp_get_model().contents
        self.functions: _capi.Functions = self.model.functions.contents

    def read(self) -> bytes:
        """Returns the file that was loaded."""
        return self._bytes[:]
