"""Lookups in one binary."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, SupportsIndex, final

from symarc import _native
from symarc._arguments import BinaryFile, Path, Paths, Text, encode, name_and_content
from symarc._data import Binary, Found, Frame
from symarc._documents import Document
from symarc._options import LoadOptions, make_loader


@final
class Index:
    """Gives the frames at an address of one binary, and the addresses of a function or a line.

    `open` makes one. Addresses are the binary's own, without any load address.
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
        return self._index.lookup_all(addresses, kind, kind)

    def lookup_stack(self, addresses: Iterable[SupportsIndex]) -> list[tuple[Frame, ...]]:
        """`lookup` for each address of a call stack, which starts with the innermost.

        The first is taken for an instruction, and the others for return addresses.
        """
        return self._index.lookup_all(addresses, "instruction", "return")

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

    def __repr__(self) -> str:
        return f"<symarc.Index of {self.binary!r}>"


def open(
    source: Path | BinaryFile | Document[Any],
    *,
    gpu: str | None = None,
    debug_file: Path | None = None,
    debug_dirs: Paths = (),
    debuginfod: bool = False,
    remap: Mapping[str, str] | None = None,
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
        salvage=salvage,
        threads=threads,
    )
    loader = make_loader(options, cache)
    if isinstance(source, Document):
        # As an archive, it gets the same remapping and the same warnings as its file would.
        return Index(_native.Index.open(loader, source._name, source.to_bytes("bincode")))
    return Index(_native.Index.open(loader, *name_and_content(source)))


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
