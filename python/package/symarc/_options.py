"""The keyword arguments that say how files are read and written."""

import operator
import os
import re
from collections.abc import Mapping
from typing import TypedDict

from symarc import _native
from symarc._arguments import (
    Path,
    Paths,
    Texts,
    WritableFile,
    encode_all,
    encode_optional,
    encode_paths,
)

# The library takes as many threads as it is told to, and more than these never help.
MOST_THREADS = 255
# How many bytes are kept of what is read of many binaries, unless the caller says otherwise.
MEMORY_BUDGET = 1 << 30


class LoadOptions(TypedDict, total=False):
    """The keyword arguments of the functions that read whole files, such as `load` and `convert`.

    `open` describes `gpu`, `debug_file`, `debug_dirs`, `debuginfod`, `remap`, `sysroot`,
    `base_address`, `salvage` and `threads`. `Document.filter` describes the six filters.

    `lines=False` leaves out a binary's line rows, and `inlines=False` its inlined functions.

    `rocprof=True` gives the answers of rocprofiler-systems: a binary is read in its convention,
    filters are read as it reads them, and what is converted is what it can load.
    """

    gpu: str | None
    debug_file: Path | None
    debug_dirs: Paths
    debuginfod: bool
    remap: Mapping[str, str] | None
    sysroot: Path | None
    base_address: int | None
    lines: bool
    inlines: bool
    salvage: bool
    threads: int
    function_scope: Texts
    source_scope: Texts
    binary_scope: Texts
    function_exclude: Texts
    source_exclude: Texts
    binary_exclude: Texts
    rocprof: bool


def encode_filter(expressions: Texts) -> list[bytes]:
    """Refuses Python's anchors, which ECMAScript would silently read as letters."""
    encoded = encode_all(expressions)
    for expression in encoded:
        for escape in re.findall(rb"\\.", expression):
            if escape in (rb"\A", rb"\Z", rb"\z"):
                raise ValueError(
                    f"filters are ECMAScript regexes, which have no {escape.decode()}; use ^ or $"
                )
    return encoded


def make_loader(
    options: LoadOptions, cache: bool | Path | None = False, force: bool = False
) -> _native.Loader:
    """Checks the options, and gives what reads files by them."""
    for keyword in options:
        if keyword not in LoadOptions.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {keyword!r}")
    threads = operator.index(options.get("threads", 0))
    if threads < 0:
        raise ValueError("threads must not be negative")
    gpu = options.get("gpu")
    if not isinstance(gpu, str | None):
        raise TypeError(f"gpu must be a str such as 'gfx90a', not {type(gpu).__name__}")
    base_address = options.get("base_address")
    if base_address is not None and not 0 <= operator.index(base_address) < 2**64:
        raise OverflowError("base_address must be from 0 to 2**64 - 1")
    remap = dict(options.get("remap") or {})
    return _native.Loader(
        {
            "gpu": gpu,
            "debug_file": encode_optional(options.get("debug_file")),
            "debug_dirs": encode_paths(options.get("debug_dirs", ())),
            "debuginfod": bool(options.get("debuginfod")),
            "remaps": [(os.fsencode(old), os.fsencode(new)) for old, new in remap.items()],
            "sysroot": encode_optional(options.get("sysroot")),
            "base_address": base_address,
            "lines": bool(options.get("lines", True)),
            "inlines": bool(options.get("inlines", True)),
            "salvage": bool(options.get("salvage")),
            "force": bool(force),
            "threads": min(threads, MOST_THREADS),
            "uses_user_cache": cache is True,
            "cache_folder": None if isinstance(cache, bool) else encode_optional(cache),
            "function_scope": encode_filter(options.get("function_scope", ())),
            "source_scope": encode_filter(options.get("source_scope", ())),
            "binary_scope": encode_filter(options.get("binary_scope", ())),
            "function_exclude": encode_filter(options.get("function_exclude", ())),
            "source_exclude": encode_filter(options.get("source_exclude", ())),
            "binary_exclude": encode_filter(options.get("binary_exclude", ())),
            "rocprof": bool(options.get("rocprof")),
        }
    )


def make_output(
    target: Path | WritableFile,
    format: str | None,
    compact: bool,
    class_version: int | None,
    xml_root: str,
    rocprof: bool = False,
) -> _native.Output:
    """Checks the options, and gives what writes to this path or open file by them."""
    if isinstance(target, os.PathLike) or not isinstance(target, WritableFile):
        name, open_file = os.fsencode(target), None
    elif hasattr(target, "encoding"):
        raise TypeError("expected a file that is open in binary mode")
    elif format is None:
        # Its name is no guide: a file from `gzip.open` would be compressed twice.
        raise TypeError("an open file needs format=")
    else:
        name, open_file = b"<file>", target
    return _native.Output(name, open_file, format, compact, class_version, xml_root, rocprof)
