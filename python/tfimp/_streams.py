"""The handles of CUDA streams."""

import ctypes
import numbers

from tfimp._errors import InputError

# `CU_STREAM_LEGACY`. PyTorch calls that stream 0, which the C interface takes for none.
_DEFAULT_STREAM = 1


def read_stream(handle: object, subject: str) -> int | None:
    """Returns a handle as the C interface takes it."""
    if handle is None:
        return None
    if not isinstance(handle, numbers.Integral) or not 0 <= int(handle) < 2**64:
        raise InputError(f"{subject} must be the handle of a CUDA stream, but is {handle!r}")
    return int(handle) or _DEFAULT_STREAM


def list_other_streams(
    streams: set[int | None], own: int | None, version: int
) -> ctypes.Array[ctypes.c_void_p] | None:
    """Returns the `other_streams` of a run on `own`, whose arrays belong to `streams`."""
    # With no stream of the caller's, the model's work follows the default stream's.
    others = streams - {None, own or _DEFAULT_STREAM}
    if not others:
        return None
    if version < 2:
        raise InputError(
            f"an array belongs to stream {others.pop()}: pass that one, or compile the model again"
        )
    return (ctypes.c_void_p * (len(others) + 1))(*others)
