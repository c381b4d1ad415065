"""Compiles models to libraries for another system, and has load.c run them there."""

import atexit
import io
import itertools
import math
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
import tfimp
from worker import Crash, Refusal, Unsupported

ROOT = Path(__file__).parents[3]
BUILD = Path(tfimp.__file__).parents[2]


def encode(array):
    array = np.asarray(array)
    is_text = array.dtype.kind in "OSU"
    parts = map(tf.compat.as_bytes, array.flat) if is_text else [array.tobytes()]
    sized = (np.int64(len(part)).tobytes() + part for part in parts)
    return np.int64([array.ndim, *array.shape]).tobytes() + b"".join(sized)


def read_number(stream):
    return int.from_bytes(stream.read(8), "little", signed=True)


def decode(stream):
    dtype = tf.as_dtype(read_number(stream))
    shape = [read_number(stream) for _ in range(read_number(stream))]
    if dtype != tf.string:
        return np.frombuffer(stream.read(read_number(stream)), dtype.as_numpy_dtype).reshape(shape)
    strings = [stream.read(read_number(stream)) for _ in range(math.prod(shape))]
    return np.array(strings, object).reshape(shape)


class Loader:
    def __init__(self, triple, suffix, c_compiler, launcher=(), libraries=()):
        """`launcher` is the command that runs a program of `c_compiler`'s."""
        self._triple, self._suffix = triple, suffix
        self._folder = Path(tempfile.mkdtemp(prefix="tfimp-loader-"))
        self._command = [*launcher, self._folder / "load.exe"]
        self._numbers = itertools.count()
        self._process = None
        atexit.register(self._close)
        source = Path(__file__).with_name("load.c")
        flags = ["-O1", f"-I{ROOT}/include", "-o", self._command[-1]]
        subprocess.run([*c_compiler, *flags, source, *libraries], check=True)

    def _close(self):
        if self._process:
            self._process.communicate()
        shutil.rmtree(self._folder)

    def _compile(self, path, feeds, outputs, library):
        ports = [f"--input={name}" for name in feeds] + [f"--output={name}" for name in outputs]
        command = [BUILD / "bin/tfimp-compile", path, *ports, "--triple", self._triple]
        done = subprocess.run(
            [*command, "--quiet", "-o", library], capture_output=True, check=False
        )
        message = done.stderr.decode(errors="backslashreplace")
        if done.returncode < 0:
            raise Crash(f"the compiler died of signal {-done.returncode}\n{message}")
        if done.returncode:
            raise (Unsupported if "; compile for Linux" in message else Refusal)(message)

    def _load(self, name):
        # One process serves many models, since Wine and QEMU are slow to start.
        self._process = self._process or subprocess.Popen(
            self._command, cwd=self._folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._process.stdin.write(f"./{name}\n".encode())
        self._process.stdin.flush()
        if self._process.stdout.readline().strip() != b"done":
            self._process.communicate()
            status, self._process = self._process.returncode, None
            raise Crash(f"the program that loads {name} ended with status {status}")

    def run(self, path, feeds, outputs):
        stem = f"model{next(self._numbers)}"
        name = stem + self._suffix
        outputs = list(dict.fromkeys(outputs))
        self._compile(path, feeds, outputs, self._folder / name)
        (self._folder / f"{name}.in").write_bytes(b"".join(map(encode, feeds.values())))
        self._load(name)
        stream = io.BytesIO((self._folder / f"{name}.out").read_bytes())
        for file in self._folder.glob(f"{stem}.*"):
            file.unlink()
        if read_number(stream):
            raise Refusal(stream.read().decode(errors="backslashreplace"))
        return {output: decode(stream) for output in outputs}
