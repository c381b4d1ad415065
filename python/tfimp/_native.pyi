"""The compiled module of python/Native.cpp. It trusts the addresses that it is given."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfimp import _capi

def set_dtypes(dtypes: tuple[np.dtype[Any] | None, ...], /) -> None:
    """Gives the type in which each value of `tfimp_dtype` is returned."""

def bind_arrays(entry: int, names: tuple[str, ...], values: object, /) -> tuple[Any, ...] | None:
    """Returns the inputs' tensors, and then the arrays that those refer to.

    It returns None unless `values` is a dict of just those names, whose arrays need no conversion.
    """

def locate_strings(texts: list[Any], /) -> bytes:
    """Returns a `tfimp_string` for each `bytes` or `str`, which points into that object."""

def read_tensor(tensor: _capi.Tensor, /) -> NDArray[Any]:
    """Returns a copy of a tensor of the model's."""

def run(
    instance: int,
    entry: int,
    output_names: tuple[str, ...],
    inputs: bytes | ctypes.Array[_capi.Tensor],
    outputs: ctypes.Array[_capi.Tensor] | None,
    stream: int | None,
    timeout_ms: int,
    cancelled: ctypes.c_int32,
    main_thread: int | None,
    other_streams: int | None,
    /,
) -> dict[str, Any] | int:
    """Returns the results, or the status of a failure.

    Those that `outputs` sends to a device are None, and are described there.
    """

def run_arrays(
    instance: int,
    layout: tuple[int, tuple[str, ...], tuple[str, ...]],
    values: object,
    cancelled: ctypes.c_int32,
    main_thread: int | None,
    /,
) -> dict[str, Any] | int | None:
    """Is `bind_arrays` and then `run`, for an entry point and the names of its tensors."""
