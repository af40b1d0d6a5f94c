"""Lookups in many processes."""

import os
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Final, Literal, Self, SupportsIndex, final

from symarc import _native
from symarc._arguments import BinaryFile, Path, Paths, Text, encode, name_and_content
from symarc._arrays import as_addresses
from symarc._columns import Column
from symarc._data import Answer, Counters, Location, Module
from symarc._options import MEMORY_BUDGET, LoadOptions, make_loader
from symarc._process import refresh_running


@final
class Agent:
    """Gives frames for the addresses of any number of processes, in bounded memory.

    It takes hold of each binary as soon as it learns of it, so samples still get their names after
    their process has ended. A binary's symbols are read as lookups need them, once for all the
    processes that have it. `close`, or the end of a `with` block, lets go of all of them.

    Args:
        recording: The records are those of a saved profile, perhaps from another machine. Process
            ids are then only keys, and no process, perf map or kernel of this machine is taken for
            the recording's, unless a build id proves it.
        sysroot: The folder under which the recorded machine's files lie. It implies `recording`.
        memory_budget: How many bytes are kept of what is read. The least recently used go first.
        debug_dirs: As for `open`, and so are `debuginfod`, `remap` and `cache`.

    Attributes:
        KERNEL: The process id for perf's records of the kernel, which hold for every process.
    """

    KERNEL: Final = _native.Agent.KERNEL

    __slots__ = ("_agent",)
    _agent: _native.Agent | None

    def __init__(
        self,
        *,
        recording: bool = False,
        sysroot: Path | None = None,
        memory_budget: int = MEMORY_BUDGET,
        debug_dirs: Paths = (),
        debuginfod: bool = False,
        remap: Mapping[str, str] | None = None,
        cache: bool | Path = False,
    ) -> None:
        options = LoadOptions(
            debug_dirs=debug_dirs, debuginfod=debuginfod, remap=remap, sysroot=sysroot
        )
        self._agent = _native.Agent(make_loader(options, cache), memory_budget, bool(recording))

    def set_process(self, pid: SupportsIndex) -> None:
        """Takes the modules that a running process has now.

        Call it again after a `dlopen`, a `dlclose` or an `exec`, unless you pass on perf's records.

        Raises:
            Error: Its maps cannot be read. If it has ended, this is a `ProcessLookupError` too.
        """
        refresh_running(self._process(pid), pid)

    def add_mapping(
        self,
        pid: SupportsIndex,
        *,
        path: Path,
        start: SupportsIndex,
        length: SupportsIndex,
        file_offset: SupportsIndex,
        build_id: str | bytes | None = None,
        inode: int = 0,
        generation: int = 0,
        mapped_before: datetime | None = None,
    ) -> None:
        """Adds an executable mapping, as perf's `MMAP2` record has it, over whatever lay there.

        If its file cannot be read, lookups say so. Pass on the records of anonymous memory too:
        they are the only sign that a library has gone from its place.

        Args:
            pid: The process, or `KERNEL`.
            path: The record's `filename`.
            start: Its `addr`.
            length: Its `len`.
            file_offset: Its `pgoff`, which is in bytes.
            build_id: A `str` in hex, or the id's own `bytes`. The names then come from that build,
                wherever it is found, or from none.
            inode: Its `ino`. Without a build id, no file with another inode is taken.
            generation: Its `ino_generation`, which tells apart the files that have had one inode.
            mapped_before: Without a build id, no file is taken that has changed since then.
        """
        if not isinstance(mapped_before, datetime | None):
            raise TypeError(f"mapped_before must be a datetime, not {type(mapped_before).__name__}")
        in_hex = build_id.hex() if isinstance(build_id, bytes) else build_id
        proof = in_hex or None, inode, generation, mapped_before and mapped_before.astimezone(UTC)
        place = start, length, file_offset
        self._unless_closed().add_mapping(pid, os.fsencode(path), place, proof)

    def add_module(
        self,
        pid: SupportsIndex,
        source: Path | BinaryFile,
        *,
        low: SupportsIndex,
        high: SupportsIndex,
        load_address: SupportsIndex,
    ) -> None:
        """Adds a module that no maps show, such as a GPU code object: see `Process.add_module`."""
        self._process(pid).add_module(name_and_content(source), low, high, load_address)

    def add_name(
        self, pid: SupportsIndex, name: Text, *, low: SupportsIndex, high: SupportsIndex
    ) -> None:
        """Names some addresses, such as those of a JIT compiler's function or of a BPF program."""
        self._process(pid).add_name(encode(name), low, high)

    def add_jit_file(self, pid: SupportsIndex, source: Path | BinaryFile) -> None:
        """Takes a saved perf map or jitdump, which names the addresses that no binary does.

        It overrides earlier files of that process.
        """
        self._process(pid).add_jit_file(name_and_content(source))

    def provide(self, name: Path, source: Path | BinaryFile) -> None:
        """Says which file a recording means by `name`. Call it before the first lookup.

        That may be any binary, which must still have its record's build id. `[vdso]` takes a copy
        of the vdso. `[kernel.kallsyms]` takes a saved kallsyms, the `vmlinux`, or one and then the
        other.
        """
        self._process(self.KERNEL).provide(os.fsencode(name), name_and_content(source))

    def remove_range(self, pid: SupportsIndex, *, low: SupportsIndex, high: SupportsIndex) -> None:
        """Forgets the modules and the added names at these addresses, as after a `munmap`."""
        self._unless_closed().remove_range(pid, low, high)

    def fork(self, parent: SupportsIndex, child: SupportsIndex) -> None:
        """Gives `child` the modules of `parent`. perf reports no mappings for a forked child."""
        self._unless_closed().fork(parent, child)

    def remove_process(self, pid: SupportsIndex) -> bool:
        """Forgets a process, after its last samples or at an `exec`. Says whether it was known."""
        return self._unless_closed().remove_process(pid)

    def lookup(
        self,
        pid: SupportsIndex,
        address: SupportsIndex,
        *,
        kind: Literal["instruction", "return"] = "instruction",
    ) -> Answer:
        """The frames at an address, or the reason why there are none.

        An address of the kind `return` is moved back into its call.
        """
        return self._process(pid).lookup_all((address,), kind, kind)[0]

    def try_lookup(
        self,
        pid: SupportsIndex,
        address: SupportsIndex,
        *,
        kind: Literal["instruction", "return"] = "instruction",
    ) -> Answer:
        """As `lookup`, but it reads no file and never waits. Its reason may then be `not-yet`."""
        return self._process(pid).try_lookup(address, kind)

    def prefetch(self, pid: SupportsIndex) -> None:
        """Reads all of a process's modules now, so that no lookup has to while they fit."""
        self._unless_closed().prefetch(pid)

    def lookup_all(
        self,
        pid: SupportsIndex,
        addresses: Iterable[SupportsIndex],
        *,
        kind: Literal["instruction", "return"] = "instruction",
    ) -> list[Answer]:
        """`lookup` for each of many addresses, such as a numpy array's."""
        return self._process(pid).lookup_all(as_addresses(addresses), kind, kind)

    def lookup_stack(self, pid: SupportsIndex, addresses: Iterable[SupportsIndex]) -> list[Answer]:
        """`lookup` for each address of a call stack. All but the first are return addresses."""
        return self._process(pid).lookup_all(as_addresses(addresses), "instruction", "return")

    def lookup_columns(
        self,
        pid: SupportsIndex,
        addresses: Iterable[SupportsIndex],
        *,
        kind: Literal["instruction", "return"] = "instruction",
    ) -> dict[str, Column]:
        """The frames at many addresses, in the columns that `symarc.lookup_columns` gives."""
        return self._process(pid).lookup_columns(as_addresses(addresses), kind)

    def locate(
        self,
        pid: SupportsIndex,
        address: SupportsIndex,
        *,
        kind: Literal["instruction", "return"] = "instruction",
    ) -> Location:
        """The build id and the file offset of an address. Unlike `lookup`, it reads no symbols."""
        return self._process(pid).locate(address, kind)

    def modules(self, pid: SupportsIndex) -> list[Module]:
        """A process's modules, in order of address."""
        return self._unless_closed().modules(pid)

    def counters(self) -> Counters:
        """What it has read and kept."""
        return self._unless_closed().counters()

    def close(self) -> None:
        """Lets go of all binaries and symbols. Any further use raises `ValueError`."""
        self._agent = None

    def _unless_closed(self) -> _native.Agent:
        agent = self._agent
        if agent is None:
            raise ValueError("the Agent is closed")
        return agent

    def _process(self, pid: SupportsIndex) -> _native.Process:
        return self._unless_closed().process(pid)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
