"""Turns the arguments that callers may give into the bytes that the native module takes."""

import os
from collections.abc import Iterable
from typing import Protocol, TypeAlias, runtime_checkable

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Paths: TypeAlias = Path | Iterable[Path]
Text: TypeAlias = str | bytes
Texts: TypeAlias = Text | Iterable[Text]

# Linux's PATH_MAX.
LONGEST_PATH = 4096


@runtime_checkable
class BinaryFile(Protocol):
    """A file that is open for reading bytes, such as an `io.BytesIO`."""

    def read(self) -> bytes: ...


@runtime_checkable
class WritableFile(Protocol):
    """A file that is open for writing bytes."""

    def write(self, content: bytes, /) -> object: ...


def encode(text: Text) -> bytes:
    """A name or an expression as bytes, which is the reverse of how names are given out."""
    if isinstance(text, bytes):
        return text
    if isinstance(text, str):
        return text.encode("utf-8", "surrogateescape")
    raise TypeError(f"expected str or bytes, not {type(text).__name__}")


def encode_all(texts: Texts) -> list[bytes]:
    """One text, or any number of them."""
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        return [encode(texts)]
    return [encode(text) for text in texts]


def encode_optional(path: Path | None) -> bytes | None:
    """A path that need not be given."""
    return None if path is None else os.fsencode(path)


def encode_paths(paths: Paths) -> list[bytes]:
    """One path, or any number of them."""
    if isinstance(paths, str | bytes | os.PathLike) or not isinstance(paths, Iterable):
        return [os.fsencode(paths)]
    return [os.fsencode(path) for path in paths]


def name_and_content(source: Path | BinaryFile) -> tuple[bytes, bytes | None]:
    """A path with no content, or an open file's name and all that is left in it."""
    if isinstance(source, bytes) and (b"\0" in source or len(source) > LONGEST_PATH):
        raise TypeError("bytes stand for a path; give a file's content as io.BytesIO(content)")
    if isinstance(source, os.PathLike) or not isinstance(source, BinaryFile):
        return os.fsencode(source), None
    # A text file would fail on its first byte that is not UTF-8, with no hint at the cause.
    if hasattr(source, "encoding"):
        raise TypeError("expected a file that is open in binary mode")
    name = getattr(source, "name", None)
    return os.fsencode(name if isinstance(name, str | bytes) and name else "<file>"), source.read()
