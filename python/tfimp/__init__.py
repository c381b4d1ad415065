"""Compiles TensorFlow models to native code, and runs them on NumPy arrays."""

from tfimp._accuracy import Accuracy
from tfimp._compile import Files, compile
from tfimp._entries import Entry
from tfimp._errors import (
    CancelledError,
    CompileError,
    DeadlineExceededError,
    Error,
    FileError,
    InputError,
    LoadError,
    OutOfMemoryError,
    RunError,
)
from tfimp._model import Model, load
from tfimp._ops import deregister_op, register_op
from tfimp._session import Session
from tfimp._tensors import TensorSpec
from tfimp._verify import Difference, Verification, verify

__all__ = [
    "Accuracy",
    "CancelledError",
    "CompileError",
    "DeadlineExceededError",
    "Difference",
    "Entry",
    "Error",
    "FileError",
    "Files",
    "InputError",
    "LoadError",
    "Model",
    "OutOfMemoryError",
    "RunError",
    "Session",
    "TensorSpec",
    "Verification",
    "compile",
    "deregister_op",
    "load",
    "register_op",
    "verify",
]
