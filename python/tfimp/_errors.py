"""The package's exceptions."""

from collections.abc import Sequence


class Error(Exception):
    """The base of the package's exceptions."""


class CompileError(Error):
    """The compiler refused a model. `command` is the command line that reproduces it."""

    def __init__(self, message: str, command: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.command = list(command)


class LoadError(Error):
    """A file is not a compiled model."""


class FileError(Error, OSError):
    """A checkpoint cannot be read or written, or is corrupt."""


class InputError(Error, ValueError):
    """A name, a type or a shape is not one that the model takes."""


class RunError(Error):
    """A call failed on the values that it was given, or its device failed."""


class CancelledError(RunError):
    """`Model.cancel` has ended the call."""


class DeadlineExceededError(RunError, TimeoutError):
    """A call took longer than its timeout."""


class OutOfMemoryError(RunError, MemoryError):
    """A call could not allocate its memory."""
