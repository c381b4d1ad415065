"""Runs models in another process, so that a crash fails one case and not the test run.

It is outside the harness so that the process does not import TensorFlow.
"""

import importlib
import multiprocessing
import os
import platform
import subprocess
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any
from unittest import mock

import carried
import ml_dtypes
import tfimp
from small_stack import use_small_stacks

SANITIZED_RUNTIME = Path(tfimp.__file__).parents[2] / "lib/Runtime/libTFImportSanitizedRuntime.a"


class Refusal(Exception):
    """The compiler or the model reported an error."""


class Crash(Exception):
    """The compiler or the model was killed by a signal."""


class Unsupported(Refusal):
    """The platform cannot run such a model, and says so. Its case is skipped."""


def _classify(error: tfimp.Error) -> Exception:
    return (Crash if "died of signal" in str(error) else Refusal)(str(error))


def _restore_types(results: dict[str, Any], types: dict[str, str]) -> dict[str, Any]:
    """The package widens bfloat16, since NumPy lacks the type."""
    return {
        name: value.astype(ml_dtypes.bfloat16) if types[name] == "bfloat16" else value
        for name, value in results.items()
    }


def _compile_and_run(
    path: Path, feeds: dict[str, Any], outputs: list[str], options: dict[str, Any]
) -> dict[str, Any]:
    # The sanitizers are for the model, and not for the compiler.
    os.environ.pop("LD_PRELOAD", None)
    try:
        model = tfimp.compile(path, inputs=list(feeds), outputs=outputs, **options)
        results = model.run(feeds)
    except tfimp.Error as error:
        raise _classify(error) from None
    return _restore_types(results, {name: spec.dtype for name, spec in model.outputs.items()})


def _find_library(name: str) -> str:
    return subprocess.check_output(["clang-22", f"-print-file-name={name}"], text=True).strip()


class Worker:
    cases_per_model = 100
    # The modes of the cases that it can run, or None for all.
    modes: list[str] | None = None

    def __init__(self, target: str, sanitize: bool) -> None:
        self._options: dict[str, Any] = {"target": target}
        self._environment = {}
        if sanitize:
            library = _find_library(f"libclang_rt.asan-{platform.machine()}.so")
            # The sanitized runtime does not hold these, as the usual one does.
            names = ["re2", "icuuc", "jpeg", "png16", "gif", "z", "stdc++"]
            others = map(_find_library, [*(f"lib{name}.so" for name in names), "libgcc_s.so.1"])
            self._options["link"] = [SANITIZED_RUNTIME, library, *others]
            checks = "detect_leaks=0:allocator_may_return_null=1"
            self._environment = {"LD_PRELOAD": library, "ASAN_OPTIONS": checks}
        self._prepare = use_small_stacks if target == "cpu" and not sanitize else None
        self._pool: ProcessPoolExecutor | None = None

    def run(self, path: Path, feeds: dict[str, Any], outputs: list[str]) -> dict[str, Any]:
        self._pool = self._pool or ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), self._prepare
        )
        try:
            # The first task starts the process.
            with mock.patch.dict(os.environ, self._environment):
                task = self._pool.submit(_compile_and_run, path, feeds, outputs, self._options)
            return task.result()
        except BrokenProcessPool:
            self.close()
            raise Crash("the compiled model crashed") from None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
        self._pool = None


class CarriedWorker(Worker):
    """Leaves it to a machine with a GPU to run the models."""

    def __init__(self) -> None:
        super().__init__("cuda", sanitize=False)

    def run(self, path: Path, feeds: dict[str, Any], outputs: list[str]) -> dict[str, Any]:
        def write_library(library: Path) -> None:
            tfimp.compile(path, list(feeds), outputs, "cuda", path=library).close()

        name = f"{path.parent.name}-{path.stem}-{len(outputs)}"
        try:
            (results,), types = carried.run(name, [feeds], write_library)
        except tfimp.Error as error:
            raise _classify(error) from None
        return _restore_types(results, types)


class PlatformWorker(Worker):
    """Runs models on another platform, with a module of test/python/platforms.

    The module for `cortex-m4` is `cortex_runner`. It has
    `run(platform, path, feeds, outputs, options)`, which compiles with the keywords `options`,
    returns the outputs by name, and raises this file's exceptions. It may also have `MODES` and
    `CASES_PER_MODEL`.
    """

    def __init__(self, name: str) -> None:
        super().__init__("cpu", sanitize=False)
        self._name = name
        self._module = importlib.import_module(f"{name.split('-')[0]}_runner")
        self.modes = getattr(self._module, "MODES", None)
        self.cases_per_model = getattr(self._module, "CASES_PER_MODEL", self.cases_per_model)

    def run(self, path: Path, feeds: dict[str, Any], outputs: list[str]) -> dict[str, Any]:
        results: dict[str, Any] = self._module.run(self._name, path, feeds, outputs, {})
        return results
