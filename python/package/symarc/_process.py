"""Lookups in a whole process."""

import errno
import os
from collections.abc import Iterable, Mapping
from typing import Literal, Self, SupportsIndex, final

from symarc import _native
from symarc._arguments import BinaryFile, Path, Paths, Text, encode, name_and_content
from symarc._arrays import as_addresses
from symarc._columns import Column
from symarc._data import Answer, Location
from symarc._errors import Error, make_error
from symarc._options import MEMORY_BUDGET, LoadOptions, make_loader


def refresh_running(process: _native.Process, pid: SupportsIndex) -> None:
    """Reads the maps of a process, which may have ended."""
    try:
        process.refresh()
    except Error as error:
        # The maps of a process that has ended are empty until it is reaped, and then gone.
        if error.kind != "truncated" and not isinstance(error, FileNotFoundError):
            raise
        message = f"no program is running with the process id {pid}"
        raise make_error(message, errno.ESRCH, {"kind": "io", "path": error.path}) from error


@final
class Process:
    """Gives frames for the addresses of a process: its binaries, its JIT code and the kernel.

    It takes hold of a running process's binaries at once, so samples still get their names after
    the process has ended. A binary's symbols are read at its first lookup. `close`, or the end
    of a `with` block, lets go of them.

    Args:
        pid: The id of a running process.
        maps: In place of `pid`, the path of a saved `/proc/PID/maps`, or of what `save_maps`
            wrote. A binary that shows signs of a rebuild gives no names.
        sysroot: With `maps`, the folder under which the other machine's files lie.
        debug_dirs: As for `open`, and so are `debuginfod`, `remap` and `cache`.

    Raises:
        Error: The maps cannot be read. If the process has ended, it is a `ProcessLookupError` too.
    """

    __slots__ = ("_origin", "_pid", "_process")
    _process: _native.Process | None

    def __init__(
        self,
        pid: SupportsIndex | None = None,
        *,
        maps: Path | None = None,
        sysroot: Path | None = None,
        debug_dirs: Paths = (),
        debuginfod: bool = False,
        remap: Mapping[str, str] | None = None,
        cache: bool | Path = False,
    ) -> None:
        options = LoadOptions(
            debug_dirs=debug_dirs, debuginfod=debuginfod, remap=remap, sysroot=sysroot
        )
        loader = make_loader(options, cache)
        self._pid = pid
        if sysroot is not None and maps is None:
            raise TypeError("sysroot applies only to maps")
        if pid is not None and maps is None:
            self._process = _native.Agent(loader, MEMORY_BUDGET, False).process(pid)
            self._origin = f"pid={pid}"
        elif maps is not None and pid is None:
            self._process = _native.Process.saved(loader, MEMORY_BUDGET, os.fsencode(maps))
            self._origin = f"maps={os.fsdecode(maps)!r}"
        else:
            raise TypeError("give either pid or maps")
        self.refresh()

    def refresh(self) -> None:
        """Reads the maps again. Call it after the process has loaded or unloaded a library.

        Raises:
            Error: As for the constructor. Nothing changes then.
        """
        if self._pid is None:
            self._unless_closed().refresh()
        else:
            refresh_running(self._unless_closed(), self._pid)

    def save_maps(self, path: Path) -> None:
        """Saves a running process's maps with its modules' build ids, for `Process(maps=…)`.

        A binary that is rebuilt or removed meanwhile is then looked for as by `open_build_id`.
        """
        self._unless_closed()
        if self._pid is None:
            raise ValueError("only a running process has maps to save")
        maps = _native.Process.maps_with_build_ids(self._pid)
        with open(path, "wb") as file:
            file.write(maps)

    def add_module(
        self,
        source: Path | BinaryFile,
        *,
        low: SupportsIndex,
        high: SupportsIndex,
        load_address: SupportsIndex,
    ) -> None:
        """Adds a module that the maps do not show, such as a GPU code object.

        It takes the place of whatever lay at its addresses. If it cannot be read, lookups say so.

        Args:
            source: What `open` takes, so also the URI that ROCm reports.
            low: Its first address in the process.
            high: One past its last address.
            load_address: What was added to its own addresses, which ROCm calls the load delta.
        """
        self._unless_closed().add_module(name_and_content(source), low, high, load_address)

    def add_name(self, name: Text, *, low: SupportsIndex, high: SupportsIndex) -> None:
        """Names the addresses from `low` up to `high`, such as a JIT compiler's function.

        The name overrides earlier ones, the modules and the perf map.
        """
        self._unless_closed().add_name(encode(name), low, high)

    def add_jit_file(self, source: Path | BinaryFile) -> None:
        """Takes a saved perf map or jitdump, which names the addresses that no binary does."""
        self._unless_closed().add_jit_file(name_and_content(source))

    def provide(self, name: Path, source: Path | BinaryFile) -> None:
        """Says which file saved maps mean by `name`: see `Agent.provide`."""
        self._unless_closed().provide(os.fsencode(name), name_and_content(source))

    def lookup(
        self, address: SupportsIndex, *, kind: Literal["instruction", "return"] = "instruction"
    ) -> Answer:
        """The frames at an address, or the reason why there are none.

        An address of the kind `return` is moved back into its call.
        """
        return self._unless_closed().lookup_all((address,), kind, kind)[0]

    def lookup_all(
        self,
        addresses: Iterable[SupportsIndex],
        *,
        kind: Literal["instruction", "return"] = "instruction",
    ) -> list[Answer]:
        """`lookup` for each of many addresses, such as a numpy array's, with the GIL released."""
        return self._unless_closed().lookup_all(as_addresses(addresses), kind, kind)

    def lookup_columns(
        self,
        addresses: Iterable[SupportsIndex],
        *,
        kind: Literal["instruction", "return"] = "instruction",
    ) -> dict[str, Column]:
        """The frames at many addresses, in the columns that `symarc.lookup_columns` gives."""
        return self._unless_closed().lookup_columns(as_addresses(addresses), kind)

    def lookup_stack(self, addresses: Iterable[SupportsIndex]) -> list[Answer]:
        """`lookup` for each address of a call stack, which starts with the innermost.

        The first is taken for an instruction, and the others for return addresses.
        """
        return self._unless_closed().lookup_all(as_addresses(addresses), "instruction", "return")

    def locate(
        self, address: SupportsIndex, *, kind: Literal["instruction", "return"] = "instruction"
    ) -> Location:
        """The build id and the file offset of an address, to be named later or elsewhere.

        Unlike `lookup`, it reads no symbols.
        """
        return self._unless_closed().locate(address, kind)

    def close(self) -> None:
        """Lets go of the binaries and their symbols. Any further use raises `ValueError`.

        Answers stay valid, and a lookup that another thread has begun still ends as usual.
        """
        self._process = None

    def _unless_closed(self) -> _native.Process:
        process = self._process
        if process is None:
            raise ValueError("the Process is closed")
        return process

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"symarc.Process({self._origin})"
