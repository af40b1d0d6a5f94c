"""Lookups in one binary, and in binaries that are known by their build ids."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, SupportsIndex, final

from symarc import _native
from symarc._arguments import BinaryFile, Path, Paths, Text, encode
from symarc._arrays import as_addresses, factorized
from symarc._columns import Column
from symarc._data import Binary, Found, Frame
from symarc._documents import Document, as_input
from symarc._options import MEMORY_BUDGET, LoadOptions, make_loader


@final
class Index:
    """Gives the frames at an address of one binary, and the addresses of a function or a line.

    `open` makes one. Addresses are the binary's own, without any load address. A pickle holds the
    whole index, and needs no file.
    """

    __slots__ = ("_index",)

    def __init__(self, index: _native.Index, /) -> None:
        if not isinstance(index, _native.Index):
            raise TypeError("an Index is made by symarc.open")
        self._index = index

    @property
    def binary(self) -> Binary:
        """The binary that it describes."""
        return self._index.binary()

    def lookup(
        self, address: SupportsIndex, *, kind: Literal["instruction", "return"] = "instruction"
    ) -> tuple[Frame, ...]:
        """The frames at an address, innermost first. There are none if no symbol holds it.

        An address of the kind `return` is moved back into its call.
        """
        return self._index.lookup(address, kind)

    def lookup_all(
        self,
        addresses: Iterable[SupportsIndex],
        *,
        kind: Literal["instruction", "return"] = "instruction",
    ) -> list[tuple[Frame, ...]]:
        """`lookup` for each of many addresses, such as a numpy array's, with the GIL released."""
        return self._index.lookup_all(as_addresses(addresses), kind, kind)

    def lookup_columns(
        self,
        addresses: Iterable[SupportsIndex],
        *,
        kind: Literal["instruction", "return"] = "instruction",
    ) -> dict[str, Column]:
        """The frames at many addresses, for `pandas.DataFrame` or `pyarrow.table`.

        It takes a numpy or Arrow array, or any integers, and makes no object for a frame.

        Returns:
            A row for each frame, so none for an address that no symbol holds. `position` is that of
            its address, from 0, and `depth` is 0 for the innermost frame there. `function`, `file`,
            `line` and `column` are as in a `Frame`.
        """
        return self._index.lookup_columns(as_addresses(addresses), kind)

    def lookup_stack(self, addresses: Iterable[SupportsIndex]) -> list[tuple[Frame, ...]]:
        """`lookup` for each address of a call stack, which starts with the innermost.

        The first is taken for an instruction, and the others for return addresses.
        """
        return self._index.lookup_all(as_addresses(addresses), "instruction", "return")

    def find(self, query: Text) -> list[Found]:
        """The ranges of a function or of a line, inlined copies included, in order of address.

        `query` is a name, mangled or not, such as `Grid::add`. Or it is a line with its file's
        path or the end of that, such as `mesh.cpp:28`. This scans the whole index.
        """
        return self._index.find(encode(query))

    def address_at_offset(self, file_offset: SupportsIndex) -> int | None:
        """The address of the byte at this offset in the binary's file, as perf records it.

        It is None for a byte that is not loaded, and in an index that was made from an archive.
        """
        return self._index.address_at_offset(file_offset)

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickle, (self._index.to_bytes(),)

    def __repr__(self) -> str:
        return f"<symarc.Index of {self.binary!r}>"


def unpickle(content: bytes) -> Index:
    """Stored pickles name this function, so it must stay here."""
    return Index(_native.Index.open(make_loader({}), (b"<pickle>", content)))


def open(
    source: Path | BinaryFile | Document[Any],
    *,
    gpu: str | None = None,
    debug_file: Path | None = None,
    debug_dirs: Paths = (),
    debuginfod: bool = False,
    remap: Mapping[str, str] | None = None,
    sysroot: Path | None = None,
    base_address: int | None = None,
    cache: bool | Path = False,
    salvage: bool = False,
    threads: int = 0,
) -> Index:
    """Reads the symbols of a binary, an archive, an index or another tool's file, for lookups.

    Args:
        source: A path, a code object's URI as ROCm reports it, a file that is open in binary
            mode, or a document. A file's kind and its compression are told by its content.
        gpu: Reads the embedded GPU code for this target, such as `gfx90a`. `gfx90a@2` picks the
            second of several.
        debug_file: Takes the debug information from this file. Only a binary takes one.
        debug_dirs: Looks for debug files in these folders too, before `/usr/lib/debug`.
        debuginfod: Asks the servers in `$DEBUGINFOD_URLS` for debug files that are missing.
        remap: Replaces folders at the start of source paths, as in `{"/build": "/src"}`. The
            first match counts. It is refused for an index file, which keeps its paths.
        sysroot: The folder under which the file of a `file://` URI lies.
        base_address: What a symbol file's relative addresses count from, as in dump_syms' files.
        cache: Keeps a binary's index in this folder, so that its DWARF is read only once. True
            stands for the folder that the `symarc` command uses.
        salvage: Takes the whole records or symbols from JSON or XML that is cut off.
        threads: How many threads read. 0 chooses by the cores and the size.

    Raises:
        Error: The source cannot be read.
    """
    options = LoadOptions(
        gpu=gpu,
        debug_file=debug_file,
        debug_dirs=debug_dirs,
        debuginfod=debuginfod,
        remap=remap,
        sysroot=sysroot,
        base_address=base_address,
        salvage=salvage,
        threads=threads,
    )
    return Index(_native.Index.open(make_loader(options, cache), as_input(source)))


def open_build_id(
    build_id: str,
    *,
    debug_dirs: Paths = (),
    debuginfod: bool = False,
    remap: Mapping[str, str] | None = None,
    cache: bool | Path = False,
) -> Index:
    """Finds the binary with this GNU build id, in hex, and reads it for lookups.

    It is sought in the cache, in the debug folders and on debuginfod's servers. `open` describes
    those options. With `Index.address_at_offset`, this names samples from another machine.

    Raises:
        Error: No such binary is found, or it cannot be read.
    """
    options = LoadOptions(debug_dirs=debug_dirs, debuginfod=debuginfod, remap=remap)
    return Index(_native.Index.open_build_id(make_loader(options, cache), build_id))


def lookup_columns(
    build_ids: Iterable[str | bytes | None],
    file_offsets: Iterable[SupportsIndex],
    *,
    kind: Literal["instruction", "return"] = "instruction",
    debug_dirs: Paths = (),
    debuginfod: bool = False,
    remap: Mapping[str, str] | None = None,
    cache: bool | Path = False,
    memory_budget: int = MEMORY_BUDGET,
) -> dict[str, Column]:
    """The frames of a fleet's samples, each of which is a build id and a file offset.

    One binary after another is found as by `open_build_id`. A warning says why one cannot be had.
    Any number of processes may share the cache and the folders, so this can be a cluster's task.

    Args:
        build_ids: For each sample, its build id: a `str` in hex, the id's own `bytes`, or missing.
        file_offsets: For each sample, its offset in that binary's file, as `Process.locate` gives
            it. None may be missing. Both may be columns of numpy, pandas or Arrow.
        kind: `return` if the offsets are those of return addresses. `locate`'s never are.
        debug_dirs: As for `open`, and so are `debuginfod`, `remap` and `cache`. A store may hold
            binaries, debug files or indexes. Other symbol files know no file offsets.
        memory_budget: How many bytes are kept of what is read of binaries.

    Returns:
        The columns of `Index.lookup_columns`, and `reason`. A sample without frames has one row
        too, with no function and no file. Only that has a reason, which is one of `Answer`'s.
    """
    options = LoadOptions(debug_dirs=debug_dirs, debuginfod=debuginfod, remap=remap)
    distinct, codes = factorized(build_ids)
    in_hex = [each.hex() if isinstance(each, bytes) else each for each in distinct]
    return make_loader(options, cache).lookup_columns(
        [None if each == "" else each for each in in_hex],
        as_addresses(codes),
        as_addresses(file_offsets),
        kind,
        memory_budget,
    )
