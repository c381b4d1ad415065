"""Rows for the ops inside an XlaCallModule."""

import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from stablehlo_modules import call_exported, call_module, export, has_64_bits, jax, serialize

from .rows import Graph


class Jax(Graph):
    """What JAX exports for `function`, compared with what JAX computes.

    shapes: makes the module polymorphic, as in "b, _".
    platforms: those to export for, if not just the CPU.
    """

    def __init__(
        self,
        label: str,
        function: Callable[..., Any],
        /,
        *operands: Any,
        shapes: Any = None,
        platforms: list[str] | None = None,
        **options: Any,
    ) -> None:
        def compute(*tensors: tf.Tensor) -> list[np.ndarray]:
            arrays = [tensor.numpy() for tensor in tensors]
            with jax.enable_x64(has_64_bits(arrays)):
                return [np.asarray(x) for x in jax.tree.leaves(jax.jit(function)(*arrays))]

        super().__init__("XlaCallModule", None, *operands, **{"reference": compute} | options)
        # The method takes its place, since a copy of the row has other operands.
        del self.build
        self.label = label
        self._export = functools.partial(export, function, shapes=shapes, platforms=platforms)

    @functools.cached_property
    def exported(self) -> Any:
        return self._export(self.values)

    @property
    def module(self) -> bytes:
        return self.exported.mlir_module_serialized

    def build(self, *tensors: tf.Tensor) -> Any:
        return call_exported(self.exported, tensors)


_TYPES = {"i1": "bool", "f32": "float32", "i32": "int32", "ui32": "uint32", "ui64": "uint64"}


class Text(Graph):
    """A module with the `main` that `text` ends in, compared with what TensorFlow computes.

    `<2xf32>` stands for `tensor<2xf32>`.
    """

    def __init__(
        self, label: str, text: str, /, *operands: Any, version: str = "1.8.0", **options: Any
    ) -> None:
        text = re.sub(r"(?<![\w!])<((?:[\d?]+x)*\w+)>", r"tensor<\1>", text)
        results = re.search(r"@main\(.*?\) -> (.*?){", text, re.S)[1]
        types = [_TYPES[name] for name in re.findall(r"[<x]([a-z]+\d+)>", results)]

        def build(*tensors: tf.Tensor) -> Any:
            return call_module(self.module, tensors, types)

        super().__init__("XlaCallModule", build, *operands, **options)
        self.label = label
        self._text = text, version

    @property
    def module(self) -> bytes:
        return serialize(*self._text)
