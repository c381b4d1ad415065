"""A model's entry points, and how values are given to their tensors by name."""

import ctypes
import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, cast

from numpy.typing import ArrayLike

from tfimp import _capi
from tfimp._errors import InputError
from tfimp._tensors import DeviceArray, DeviceTensor, Source, TensorSpec, read_spec


@dataclasses.dataclass(frozen=True)
class Entry:
    """One function of a model."""

    name: str
    inputs: Mapping[str, TensorSpec]
    outputs: Mapping[str, TensorSpec]


def read_specs(pointers: Iterable[Any], quantization: Any = None) -> dict[str, TensorSpec]:
    specs = [read_spec(pointer.contents) for pointer in pointers]
    for index, steps in enumerate(quantization[: len(specs)] if quantization else ()):
        if steps.scale:
            specs[index] = dataclasses.replace(
                specs[index], scale=steps.scale, zero_point=steps.zero_point
            )
    return {spec.name: spec for spec in specs}


def read_entry(entry: Any, version: int) -> Entry:
    """Reads a `tfimp_entry` of a library with that version of the interface."""
    inputs, outputs = entry.inputs[: entry.input_count], entry.outputs[: entry.output_count]
    return Entry(
        _capi.decode(entry.name),
        read_specs(inputs, entry.input_quantization if version >= 2 else None),
        read_specs(outputs, entry.output_quantization if version >= 2 else None),
    )


def list_names(names: Iterable[str]) -> str:
    listed, max_listed = [*map(repr, names)], 20
    rest = f" and {len(listed) - max_listed} more" if len(listed) > max_listed else ""
    return ", ".join(listed[:max_listed]) + rest or "none"


def find_spec(kind: str, specs: Mapping[str, TensorSpec], name: str) -> TensorSpec:
    """`x` and `x:0` are one tensor, unless the model has both."""
    alias = name.removesuffix(":0") if name.endswith(":0") else name + ":0"
    if spec := specs.get(name) or specs.get(alias):
        return spec
    raise InputError(f"the model has no {kind} '{name}'; its {kind}s are: {list_names(specs)}")


def bind_inputs(entry: Entry, values: Mapping[str, ArrayLike | DeviceArray]) -> tuple[Any, ...]:
    """Returns the tensors, and then what keeps their memory alive."""
    sources: dict[str, Source | DeviceTensor] = {}
    for name, value in values.items():
        spec = find_spec("input", entry.inputs, name)
        if spec.name in sources:
            raise InputError(f"input '{spec.name}' is given twice")
        if hasattr(value, "__cuda_array_interface__"):
            sources[spec.name] = DeviceTensor("input", spec, cast(DeviceArray, value))
        else:
            sources[spec.name] = Source("input", spec, value)
    if missing := [name for name in entry.inputs if name not in sources]:
        raise InputError(f"these inputs need a value: {list_names(missing)}")
    tensors = (_capi.Tensor * len(sources))(*(sources[name].tensor for name in entry.inputs))
    return tensors, sources


def bind_outputs(
    entry: Entry, arrays: Mapping[str, DeviceArray]
) -> tuple[ctypes.Array[_capi.Tensor], dict[str, DeviceTensor]]:
    """Returns a tensor for each output, which is blank unless it is one of `arrays`."""
    specs = {find_spec("output", entry.outputs, name): array for name, array in arrays.items()}
    given = {spec.name: DeviceTensor("output", spec, specs[spec]) for spec in specs}
    tensors = [given[name].tensor if name in given else _capi.Tensor() for name in entry.outputs]
    return (_capi.Tensor * len(tensors))(*tensors), given
