"""The package's exception and its warning. The native module makes them by the functions here."""

import inspect
import os
import warnings
from typing import Any, Literal


class Error(Exception):
    """A file cannot be read or written. The message names the file, the place and the cause.

    An error of the kind `io` is also the `OSError` that Python itself would raise, such as
    `FileNotFoundError`. A wrong argument raises `TypeError`, `ValueError` or `OverflowError`.

    Attributes:
        kind: `io`, `unrecognized`, `truncated`, `checksum`, `newer-version`, `malformed`,
            `limit` or `unsupported`. A later release may add others.
        path: The file, if the error is of one.
        line: The line in a text file, from 1.
        column: The byte in that line, from 1.
        offset: The offset in a binary file.
        field: The value that was being read, such as `symbols[3].line`.
    """

    kind: Literal[
        "io",
        "unrecognized",
        "truncated",
        "checksum",
        "newer-version",
        "malformed",
        "limit",
        "unsupported",
    ] = "unsupported"
    path: str | None = None
    line: int | None = None
    column: int | None = None
    offset: int | None = None
    field: str | None = None


class SymarcWarning(UserWarning):
    """Something that did not stop the work, but that you should know.

    A call gives its warnings when its work is done. So if a filter turns one into an exception,
    the call's files have been written.

    Attributes:
        kind: What it is about, such as `no-debug-info`, `salvaged` or `dropped`. Its type lists
            them all, and a later release may add others.
        path: The file or folder that it is about.
    """

    kind: Literal[
        "budget",
        "cache",
        "damaged",
        "dropped",
        "filter",
        "hidden-kernel",
        "missing-file",
        "mixed-modules",
        "mixed-profiles",
        "no-debug-info",
        "no-line-ending",
        "only-exported",
        "other",
        "perf-map",
        "relative-addresses",
        "too-little-data",
        "repeated-input",
        "replaced",
        "salvaged",
        "sampled-frames",
        "server",
        "skipped",
        "unreadable-module",
    ] = "other"
    path: str = ""


class _IOError(Error, OSError):
    """The base of the classes that are both an `Error` and one of Python's `OSError`s."""

    def __str__(self) -> str:
        return str(self.args[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return make_error, (str(self), self.errno, vars(self))


_io_error_classes: dict[type[OSError], type[_IOError]] = {}


def _io_error_class(errno: int) -> type[_IOError]:
    # Python picks the subclass that suits the number.
    builtin = type(OSError(errno, ""))
    if builtin not in _io_error_classes:
        # A traceback then shows the name that catches it.
        namespace = {"__module__": "builtins", "__doc__": Error.__doc__}
        _io_error_classes[builtin] = type(builtin.__name__, (_IOError, builtin), namespace)
    return _io_error_classes[builtin]


def make_error(message: str, errno: int | None, attributes: dict[str, Any]) -> Error:
    """The exception for an error of the library."""
    error = Error(message)
    if errno is not None:
        error = _io_error_class(errno)(message)
        error.errno, error.strerror, error.filename = errno, os.strerror(errno), attributes["path"]
    vars(error).update(attributes)
    return error


def warn(message: str, kind: str, path: str) -> None:
    """Issues a warning, from the line that has called into the package."""
    warning = SymarcWarning(message)
    vars(warning).update(kind=kind, path=path)
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(warning, stacklevel=level)
