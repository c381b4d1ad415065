"""Converts between NumPy's arrays and the tensors of the C interface."""

import contextlib
import ctypes
import dataclasses
import math
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tfimp import _capi, _native
from tfimp._errors import InputError
from tfimp._streams import read_stream

Array = NDArray[Any]

# TensorFlow's name for each value of `tfimp_dtype`.
_NAMES = {
    1: "float32", 2: "float64", 3: "int32", 4: "uint8", 5: "int16", 6: "int8", 7: "string",
    8: "complex64", 9: "int64", 10: "bool", 11: "qint8", 12: "quint8", 13: "qint32",
    14: "bfloat16", 15: "qint16", 16: "quint16", 17: "uint16", 18: "complex128", 19: "float16",
    22: "uint32", 23: "uint64",
}  # fmt: skip
_NUMBERS = {name: number for number, name in _NAMES.items()}

# The NumPy type with the same bytes, for each type of number.
_STORAGE: dict[str, np.dtype[Any]] = {
    name: np.dtype("uint16" if name == "bfloat16" else name.removeprefix("q"))
    for name in _NUMBERS
    if name != "string"
}
_RETURNED = _STORAGE | {"string": np.dtype(object), "bfloat16": np.dtype("float32")}
_native.set_dtypes(tuple(_RETURNED.get(_NAMES.get(n, "")) for n in range(max(_NAMES) + 1)))

# A `tfimp_string`.
_STRING = np.dtype([("data", np.uintp), ("size", np.uintp)])


@dataclasses.dataclass(frozen=True)
class TensorSpec:
    """What a model declares for an input, an output or a variable."""

    name: str
    dtype: str
    """TensorFlow's name for the element type."""
    shape: tuple[int | str | None, ...]
    """Each dimension's size, or else its name, or else None."""
    scale: float | None = None
    """If the tensor is quantised, an integer `q` stands for `(q - zero_point) * scale`."""
    zero_point: int = 0

    def __str__(self) -> str:
        sizes = ", ".join("?" if size is None else str(size) for size in self.shape)
        steps = f", scale {self.scale:.9g}, zero point {self.zero_point}" if self.scale else ""
        return f"{self.name}: {self.dtype} [{sizes}]{steps}"


def read_spec(info: _capi.TensorInfo) -> TensorSpec:
    shape = tuple(
        info.shape[axis] if info.shape[axis] >= 0 else _capi.decode(info.dim_names[axis]) or None
        for axis in range(info.rank)
    )
    return TensorSpec(_capi.decode(info.name), _NAMES[info.dtype], shape)


def _round_to_bfloat16(array: Array) -> Array:
    """Rounds to the nearest, and from halfway to the even one."""
    bits = array.view(np.uint32).astype(np.uint64)
    rounded = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
    return np.where(np.isnan(array), (bits >> 16) | 0x40, rounded).astype(np.uint16)


def _convert_literal(value: ArrayLike, spec: TensorSpec) -> Array:
    """Gives Python's numbers, and lists of them, the declared type where no value is lost."""
    array = np.asarray(value)
    wanted = np.dtype("float32") if spec.dtype == "bfloat16" else _STORAGE[spec.dtype]
    if array.size == 0 or (wanted.kind in "fc" and np.can_cast(array.dtype, wanted, "same_kind")):
        return array.astype(wanted)
    is_integral = array.dtype.kind in "iu"
    if wanted.kind in "iu" and array.dtype.kind in "fO":
        # NumPy finds no integer type for a list such as [2**63, 1].
        items = np.asarray(value, object)
        if is_integral := all(isinstance(item, int) for item in items.flat):
            array = items
    if wanted.kind in "iu" and is_integral:
        limits = np.iinfo(wanted.name)
        if int(array.min()) < limits.min or int(array.max()) > limits.max:
            raise ValueError(f"a value is out of the range of {spec.dtype}")
        return array.astype(wanted)
    return array


def _convert_to_array(value: Any, spec: TensorSpec) -> Array:
    """Shares the memory of whatever has some."""
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        # What DLPack cannot express, NumPy's other protocols may.
        with contextlib.suppress(BufferError, RuntimeError):
            return np.from_dlpack(value)
        return np.asarray(value)
    is_typed = hasattr(value, "dtype") or isinstance(value, memoryview)
    return np.asarray(value) if is_typed else _convert_literal(value, spec)


class Source:
    """A value as a `tensor` for the model to read. It keeps the memory of that alive."""

    def __init__(self, kind: str, spec: TensorSpec, value: ArrayLike) -> None:
        try:
            if spec.dtype == "string":
                array, dtype = self._convert_strings(value), spec.dtype
            else:
                array, dtype = self._convert_numbers(value, spec)
        except (TypeError, ValueError) as error:
            raise InputError(f"{kind} '{spec.name}': {error}") from None
        self._array = array
        shape = (ctypes.c_int64 * array.ndim)(*array.shape)
        self.tensor = _capi.Tensor(array.ctypes.data, shape, array.ndim, _NUMBERS[dtype])

    def _convert_strings(self, value: ArrayLike) -> Array:
        # As objects, strings keep the NULs at their ends.
        items = np.asarray(value, dtype=object)
        self._texts = items.reshape(-1).tolist()
        return np.frombuffer(_native.locate_strings(self._texts), _STRING).reshape(items.shape)

    @staticmethod
    def _convert_numbers(value: ArrayLike, spec: TensorSpec) -> tuple[Array, str]:
        """An array keeps its type, for the model to check: a silent cast would hide mistakes."""
        array = _convert_to_array(value, spec)
        # TensorFlow gives quantized numbers as records, whose one field has the type's name.
        if array.dtype.names == (spec.dtype,):
            array = array[spec.dtype]
        if not array.dtype.isnative:
            array = array.astype(array.dtype.newbyteorder())
        dtype = array.dtype.name
        if dtype not in _STORAGE:
            raise TypeError(f"found type {array.dtype}, but the model expects {spec.dtype}")
        if spec.dtype == "bfloat16" and dtype == "float32":
            array, dtype = _round_to_bfloat16(array), spec.dtype
        if not (array.flags.c_contiguous and array.flags.aligned):
            array = array.copy()
        return array, dtype


class DeviceArray(Protocol):
    """An array in a GPU's memory, such as PyTorch's and CuPy's."""

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...


class DeviceTensor:
    """A `tensor` that refers to a `DeviceArray`, to read or to receive a result."""

    def __init__(self, kind: str, spec: TensorSpec, array: DeviceArray) -> None:
        self._array, self._subject = array, f"{kind} '{spec.name}'"
        try:
            fields = array.__cuda_array_interface__
        except AttributeError:
            raise InputError(f"{self._subject} has no __cuda_array_interface__") from None
        self._shape = tuple(fields["shape"])
        dtype = np.dtype(fields["typestr"])
        address, is_read_only = fields["data"]
        name = "bfloat16" if dtype.str == "|V2" else dtype.name

        if name not in (spec.dtype, spec.dtype.removeprefix("q")) or not dtype.isnative:
            raise InputError(
                f"{self._subject} has type {dtype}, but the model expects {spec.dtype}"
            )
        if not _is_dense(self._shape, fields.get("strides"), dtype.itemsize) or fields.get("mask"):
            raise InputError(f"{self._subject} is on the device, and so must be C-contiguous")
        if kind == "output" and is_read_only:
            raise InputError(f"{self._subject} is read-only")
        self.stream = read_stream(fields.get("stream"), f"the stream of {self._subject}")
        """The stream on which its owner works with it, if the array tells."""

        sizes = (ctypes.c_int64 * len(self._shape))(*self._shape)
        capacity = math.prod(self._shape) * dtype.itemsize
        self.tensor = _capi.Tensor(
            address, sizes, len(sizes), _NUMBERS[name], capacity, _capi.ON_DEVICE
        )

    def collect(self, tensor: _capi.Tensor) -> DeviceArray:
        if (shape := tuple(tensor.shape[: tensor.rank])) != self._shape:
            raise InputError(f"{self._subject} has shape {shape}, but its array has {self._shape}")
        return self._array


def _is_dense(shape: tuple[int, ...], strides: tuple[int, ...] | None, itemsize: int) -> bool:
    return (
        strides is None
        or 0 in shape
        or all(
            size == 1 or stride == itemsize * math.prod(shape[axis + 1 :])
            for axis, (size, stride) in enumerate(zip(shape, strides, strict=True))
        )
    )


class Destination:
    """A `tensor` that receives a result: straight in a new array, if its shape is known."""

    def __init__(self, spec: TensorSpec) -> None:
        self._array: Array | None = None
        self.tensor = _capi.Tensor()
        sizes = [size for size in spec.shape if isinstance(size, int)]
        if spec.dtype not in ("string", "bfloat16") and len(sizes) == len(spec.shape):
            self._array = np.empty(sizes, _STORAGE[spec.dtype])
            self.tensor.data = self._array.ctypes.data
            self.tensor.capacity = self._array.nbytes

    def collect(self, tensor: _capi.Tensor) -> Array:
        """Returns the result that `tensor` describes, in memory of its own."""
        return _native.read_tensor(tensor) if self._array is None else self._array


def get_dtype_name(tensor: _capi.Tensor) -> str:
    return _NAMES[tensor.dtype]
