"""Compares a compiled model with TensorFlow, or a TFLite model with LiteRT."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tfimp._compile import build, compile, run_compiler
from tfimp._entries import Entry, find_spec
from tfimp._errors import Error
from tfimp._export import ModelFiles, export, make_folder
from tfimp._litert import LiteRT, is_tflite
from tfimp._model import Model, Origin
from tfimp._reference import Reference
from tfimp._tensors import Array

# The default `rtol` for each type that is not compared exactly.
_TOLERANCES = {
    "bfloat16": 5e-2, "float16": 1e-2, "float32": 1e-4, "float64": 1e-9,
    "complex64": 1e-4, "complex128": 1e-9,
}  # fmt: skip


@dataclasses.dataclass(frozen=True)
class Difference:
    """A tensor on which the compiled model and its oracle disagree."""

    tensor: str
    problem: str
    found: Array = dataclasses.field(repr=False)
    expected: Array = dataclasses.field(repr=False)


@dataclasses.dataclass(frozen=True, repr=False)
class Verification:
    """What `verify` found. It is true if all the outputs agree."""

    outputs: Sequence[Difference]
    """The outputs that differ."""
    first: Difference | None = None
    """The first tensor that differs when every tensor is kept."""
    op: str | None = None
    """The type of `node`."""
    oracle: str = Reference.name
    """What the model was compared with."""

    @property
    def node(self) -> str | None:
        """The name of the node that gives `first`."""
        return self.first.tensor.rpartition(":")[0] if self.first else None

    def __bool__(self) -> bool:
        return not self.outputs

    def __repr__(self) -> str:
        if self:
            return f"all the outputs agree with {self.oracle}'s"
        lines = [f"output '{each.tensor}' differs: {each.problem}" for each in self.outputs]
        cause = (
            f"node '{self.node}' ({self.op}) is the first that differs: {self.first.problem}"
            if self.first
            else "no node differs when every tensor is kept, so an optimisation is the cause"
        )
        return "\n".join([cause, *lines])


@dataclasses.dataclass(frozen=True)
class _Comparer:
    rtol: float | None
    atol: float | None
    oracle: str

    def compare(self, name: str, dtype: str, found: Array, value: Any) -> Difference | None:
        expected = np.asarray(value, object if dtype == "string" else None)
        if expected.dtype.names:
            expected = expected[expected.dtype.names[0]]
        expected = expected.astype(found.dtype)
        if found.shape != expected.shape:
            problem = (
                f"its shape is {list(found.shape)}, but {self.oracle}'s {list(expected.shape)}"
            )
            return Difference(name, problem, found, expected)
        errors = self._measure(dtype, found, expected)
        if not errors.any():
            return None
        worst = np.unravel_index(errors.argmax(), errors.shape)
        problem = (
            f"{np.count_nonzero(errors)} of {errors.size} elements are off; "
            f"at {[int(i) for i in worst]} "
            f"it gives {found[worst]!s}, but {self.oracle} {expected[worst]!s}"
        )
        return Difference(name, problem, found, expected)

    def _measure(self, dtype: str, found: Array, expected: Array) -> Array:
        """Returns how far off each element is, or 0 where it is close enough."""
        if dtype not in _TOLERANCES:
            return np.asarray(found != expected)
        wide = np.result_type(found, np.float64)
        found, expected = found.astype(wide), expected.astype(wide)
        rtol = _TOLERANCES[dtype] if self.rtol is None else self.rtol
        atol = self.atol
        if atol is None:
            # The rounding error of a sum follows the size of its terms, not that of the result.
            sizes = np.abs(expected[np.isfinite(expected)])
            atol = rtol * float(np.sum(sizes / max(sizes.size, 1)))
        with np.errstate(all="ignore"):
            errors = np.nan_to_num(np.abs(found - expected), nan=np.inf)
            return np.where(np.isclose(found, expected, rtol, atol, equal_nan=True), 0, errors)


def _compare(
    model: Model,
    entry: Entry,
    files: ModelFiles,
    origin: Origin,
    inputs: Mapping[str, ArrayLike],
    reference: Reference | LiteRT,
    comparer: _Comparer,
) -> Verification:
    flags = origin.flags
    found = model.new_instance().run(inputs, signature=entry.name)
    feeds = {find_spec("input", entry.inputs, name).name: inputs[name] for name in inputs}
    if unknown := [name for name in entry.outputs if name not in reference.outputs]:
        raise Error(f"{reference.name} cannot be asked for the output '{unknown[0]}'")
    expected = reference.run([reference.outputs[name] for name in entry.outputs], feeds)
    outputs = [
        difference
        for name, value in zip(entry.outputs, expected, strict=True)
        if (difference := comparer.compare(name, entry.outputs[name].dtype, found[name], value))
    ]
    if not outputs:
        return Verification([], oracle=reference.name)

    # Keeping every tensor prevents fusion, which is why the outputs were compared without it.
    detailed_flags = [*dict.fromkeys([*flags, "--keep-intermediates"])]
    with build(files, detailed_flags, samples=origin.samples) as detailed:
        found = detailed.run(inputs, signature=entry.name)
        specs = detailed.entries[entry.name].outputs
    taps = reference.tap(specs)
    for tap, value in zip(taps, reference.run([tap.reference for tap in taps], feeds), strict=True):
        if first := comparer.compare(tap.name, specs[tap.name].dtype, found[tap.name], value):
            return Verification(outputs, first, tap.op, reference.name)
    return Verification(outputs, oracle=reference.name)


def verify(
    model: object,
    inputs: Mapping[str, ArrayLike],
    *,
    signature: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    **options: Any,
) -> Verification:
    """Runs a model compiled and in TensorFlow. If they differ, finds the first node that does.

    A TFLite model runs in LiteRT instead, on its reference kernels.

    Args:
        model: What `compile` returned; or what it takes, to compile for the shapes of `inputs`.
        inputs: The values to feed, by name.
        signature: The signature to run.
        rtol: The error allowed in an element, as a part of it. The default is 1e-4 for float32.
        atol: The error allowed on top of that. The default is `rtol` times the tensor's mean
            magnitude.
        options: More arguments for `compile`, if `model` is not compiled yet.
    """
    source = model
    if isinstance(model, Model):
        if options:
            raise TypeError(f"the model is compiled already, so {', '.join(options)} has no effect")
        if model._origin is None:
            raise Error("a loaded model holds no graph for TensorFlow; verify the original")
        source = model._origin.model
    with export(source) as files, make_folder() as folder:
        if not isinstance(model, Model):
            shapes = {name: np.shape(value) for name, value in inputs.items()}
            model, signature = compile(files, shapes, signatures=signature, **options), None
        assert model._origin
        entry = model._find_entry(signature)
        if derived := [name for name in entry.outputs if name.startswith("grad(")]:
            raise Error(f"the graph has no tensor '{derived[0]}' for TensorFlow to compute")
        flags = model._origin.flags
        if "--integer-only" in flags and model._origin.samples:
            raise Error("an integer-only model differs from its graph by design; see `accuracy`")
        reference: Reference | LiteRT
        if is_tflite(files.path):
            chosen = [flag.removeprefix("--signature=") for flag in flags]
            reference = LiteRT(files.path, [entry.name, *chosen, "serving_default"])
        else:
            graphs = os.path.join(folder, "graphs")
            run_compiler(files, [*flags, f"--export-graph={graphs}"])
            reference = Reference(graphs, entry.name)
        comparer = _Comparer(rtol, atol, reference.name)
        return _compare(model, entry, files, model._origin, inputs, reference, comparer)
