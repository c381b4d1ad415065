"""The structs of tfimp.h."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int32, c_int64, c_size_t, c_uint64, c_void_p


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("shape", POINTER(c_int64)),
        ("rank", c_int32),
        ("dtype", c_int32),
        ("capacity", c_size_t),
        ("flags", c_uint64),
        ("reserved", c_uint64 * 3),
    ]


class TensorInfo(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("shape", POINTER(c_int64)),
        ("dim_names", POINTER(c_char_p)),
        ("rank", c_int32),
        ("dtype", c_int32),
    ]


class VariableInfo(ctypes.Structure):
    _fields_ = [
        ("tensor", TensorInfo),
        ("key", c_char_p),
        ("slice", c_char_p),
        ("path", c_char_p),
        ("label", c_char_p),
        ("flags", c_uint64),
    ]


VARIABLE_UNSEEDED = 4


class Quantization(ctypes.Structure):
    _fields_ = [("scale", ctypes.c_float), ("zero_point", c_int32)]


class Entry(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("inputs", POINTER(POINTER(TensorInfo))),
        ("outputs", POINTER(POINTER(TensorInfo))),
        ("input_count", c_int32),
        ("output_count", c_int32),
        # From version 2.
        ("input_quantization", POINTER(Quantization)),
        ("output_quantization", POINTER(Quantization)),
    ]


class Options(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("threads", c_int32),
        ("device", c_int32),
        ("timeout_ms", c_int64),
        ("seed", c_uint64),
        ("memory_limit", c_uint64),
    ]


# It tells the seed 0 from none.
SEED_BIT = 1 << 63


ON_DEVICE = 2

_Tensors = POINTER(Tensor)


class OpCall(ctypes.Structure):
    pass


OpCall._fields_ = [
    ("op", c_char_p),
    ("inputs", _Tensors),
    ("outputs", _Tensors),
    ("attribute_names", POINTER(c_char_p)),
    ("attributes", _Tensors),
    ("input_count", c_int32),
    ("output_count", c_int32),
    ("attribute_count", c_int32),
    ("data", c_void_p),
    ("set_output", CFUNCTYPE(c_int32, POINTER(OpCall), c_int32, _Tensors)),
    ("fail", CFUNCTYPE(c_int32, POINTER(OpCall), c_char_p)),
]
OpFunction = CFUNCTYPE(c_int32, POINTER(OpCall))


class Functions(ctypes.Structure):
    """ctypes releases the GIL while one of these runs."""

    _fields_ = [
        ("create", CFUNCTYPE(c_void_p, c_void_p, POINTER(Options))),
        ("destroy", CFUNCTYPE(None, c_void_p)),
        ("error", CFUNCTYPE(c_char_p, c_void_p)),
        (
            "run",
            CFUNCTYPE(c_int32, c_void_p, c_void_p, _Tensors, c_int32, _Tensors, c_int32, c_void_p),
        ),
        ("get_variable", CFUNCTYPE(c_int32, c_void_p, c_char_p, _Tensors)),
        ("set_variable", CFUNCTYPE(c_int32, c_void_p, c_char_p, _Tensors)),
        ("reset_variables", CFUNCTYPE(c_int32, c_void_p)),
        ("share_variables", CFUNCTYPE(c_int32, c_void_p, c_void_p)),
        ("export_variable", c_void_p),
        ("save_variables", CFUNCTYPE(c_int32, c_void_p, c_char_p)),
        ("restore_variables", CFUNCTYPE(c_int32, c_void_p, c_char_p)),
        ("set_op_handler", CFUNCTYPE(c_int32, c_void_p, OpFunction, c_void_p)),
        # From version 2.
        ("cancel", c_void_p),
        ("thread_pool", c_void_p),
        ("set_thread_pool", CFUNCTYPE(c_int32, c_void_p, c_void_p)),
        ("pair_variables", CFUNCTYPE(c_int32, c_void_p, c_void_p, POINTER(c_char_p))),
        ("release_memory", CFUNCTYPE(c_int32, c_void_p)),
        ("wait", CFUNCTYPE(c_int32, c_void_p)),
    ]


class Model(ctypes.Structure):
    _fields_ = [
        ("version", c_int64),
        ("functions", POINTER(Functions)),
        ("name", c_char_p),
        ("target", c_char_p),
        ("entries", POINTER(POINTER(Entry))),
        ("variables", POINTER(POINTER(TensorInfo))),
        ("entry_count", c_int32),
        ("variable_count", c_int32),
    ]


def decode(name: bytes) -> str:
    """Returns a name from a model, which may be any bytes."""
    return name.decode(errors="surrogateescape")


def encode(name: str) -> bytes:
    return name.encode(errors="surrogateescape")
