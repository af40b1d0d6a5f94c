"""Symbol tables and causal profiles, held in the library's own form."""

import io
import os
from collections.abc import Callable, Iterable
from typing import Any, Literal, Self, TypeVar, Unpack, final, overload

from symarc import _native
from symarc._arguments import BinaryFile, Path, Texts, WritableFile, name_and_content
from symarc._data import Binary, Record
from symarc._errors import make_error
from symarc._items import Item_co, Items
from symarc._model import Symbol
from symarc._options import LoadOptions, make_loader, make_output
from symarc._value import counted

MERGED_NAME = b"<merged>"


class Document(Items[Item_co]):
    """What an archive holds: a `SymbolTable` or a `CausalProfile`.

    A document never changes. It can be indexed and looped over, and a slice of it is a plain
    list; `filter` gives a part that can be saved. Its items are made each time that they are
    asked for, so `columns` is the quicker way to look at all of a large one.
    """

    __slots__ = ("_document", "_inputs", "_name")

    _document: _native.Document
    _name: bytes
    # The files and folders that it was merged from, or None if it is no merge.
    _inputs: list[bytes] | None

    def __init__(self) -> None:
        raise TypeError(f"a {type(self).__name__} is made by symarc.load or symarc.merge")

    @classmethod
    def _of(cls, document: _native.Document, name: bytes, inputs: list[bytes] | None) -> Self:
        made = cls.__new__(cls)
        made._document, made._name, made._inputs = document, name, inputs
        return made

    def _with(self, document: _native.Document) -> Self:
        return self._of(document, self._name, self._inputs)

    def filter(
        self,
        predicate: Callable[[Item_co], object] | None = None,
        *,
        function_scope: Texts = (),
        source_scope: Texts = (),
        binary_scope: Texts = (),
        function_exclude: Texts = (),
        source_exclude: Texts = (),
        binary_exclude: Texts = (),
        rocprof: bool = False,
    ) -> Self:
        """A document with only the symbols, experiments and samples that pass.

        Each filter is a regular expression in the profiler's ECMAScript dialect, or several
        that are alternatives. It is searched for anywhere in a text.

        Args:
            predicate: Keeps only the items for which it is true, of those that the filters leave.
            function_scope: Keeps only functions whose demangled name matches.
            source_scope: Keeps only source places whose `FILE` or `FILE:LINE` matches.
            binary_scope: Keeps only binaries whose path matches.
            function_exclude: Drops the functions that match.
            source_exclude: Drops the source places that match.
            binary_exclude: Drops the binaries that match.
            rocprof: Reads the filters as rocprofiler-systems does, in its convention.

        Raises:
            ValueError: An expression is malformed, or has an anchor that only Python knows.
        """
        options = LoadOptions(
            function_scope=function_scope,
            source_scope=source_scope,
            binary_scope=binary_scope,
            function_exclude=function_exclude,
            source_exclude=source_exclude,
            binary_exclude=binary_exclude,
            rocprof=rocprof,
        )
        if predicate is not None and not callable(predicate):
            raise TypeError(f"predicate must be callable, not {type(predicate).__name__}")
        scoped = self._with(self._document.filter(make_loader(options), self._name))
        if predicate is None:
            return scoped
        return self._with(scoped._document.select([bool(predicate(item)) for item in scoped]))

    def merge(self, other: Self) -> Self:
        """This document with the other's items too. For many at once, `symarc.merge` is faster.

        Tables must be of one binary. Their symbols are sorted, without exact duplicates, and
        `join_pieces` is left to the caller. Of profiles, each run counts once.

        Raises:
            ValueError: They do not go together.
        """
        if type(other) is not type(self):
            raise TypeError(f"expected a {type(self).__name__}, not {type(other).__name__}")
        inputs = [*(self._inputs or []), *(other._inputs or [])]
        return self._of(self._document.merge(other._document), MERGED_NAME, inputs)

    def save(
        self,
        target: Path | WritableFile,
        *,
        format: str | None = None,
        compact: bool = False,
        class_version: Literal[0, 1] | None = None,
        xml_root: Literal["timemory_xml", "cereal"] = "timemory_xml",
        force: bool = False,
    ) -> None:
        """Writes a file. A warning says what its format leaves out.

        What `merge` has made replaces only what `convert` would. Any other document replaces
        whatever file you may write, even the one that it was loaded from.

        Args:
            target: A path, at which the file appears whole or not at all. Or a file that is open
                in binary mode, which needs `format`.
            format: `json`, `xml`, `bincode`, `msgpack`, `symidx`, `gsym` or `sym`. A further
                `.gz`, `.zst` or `.xz` compresses it. The default is told by the path's extensions.
            compact: Writes JSON or XML without indentation.
            class_version: 0 keeps only what rocprofiler-systems saves, in its convention. The
                default is the lowest version that loses nothing.
            xml_root: The profiler's root element, or `cereal` for stock cereal.
            force: Replaces a file even if that loses data, or if the file is read-only.

        Raises:
            Error: The file cannot be written or must not be replaced, or its format cannot hold
                a value.
        """
        output = make_output(target, format, compact, class_version, xml_root)
        if self._inputs is None and not force:
            self._document.save(output)
        else:
            job = _native.Job(make_loader({}, force=force), self._inputs or [], None, False)
            job.save(self._document, output)

    def to_bytes(
        self,
        format: str,
        *,
        compact: bool = False,
        class_version: Literal[0, 1] | None = None,
        xml_root: Literal["timemory_xml", "cereal"] = "timemory_xml",
    ) -> bytes:
        """What `save` would write. To read that, give `load` an `io.BytesIO`."""
        file = io.BytesIO()
        self.save(
            file, format=format, compact=compact, class_version=class_version, xml_root=xml_root
        )
        return file.getvalue()

    def __len__(self) -> int:
        return len(self._document)

    def _item(self, position: int) -> Item_co:
        item: Item_co = self._document.item(position)
        return item

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Document):
            return NotImplemented
        return self._document.equals(other._document)

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickle, (self.to_bytes("bincode"), self._name, self._inputs)


@final
class SymbolTable(Document[Symbol]):
    """The symbols of one binary. Its items are of the class `Symbol`.

    Args:
        symbols: They stay in this order.
        binary: The binary that they come from, if that is known.
        convention: What their fields mean. The default is what they say themselves.

    Raises:
        ValueError: They follow different conventions, and none is given.
    """

    __slots__ = ()

    def __init__(
        self,
        symbols: Iterable[Symbol] = (),
        *,
        binary: Binary | None = None,
        convention: Literal["symarc", "rocprof"] | None = None,
    ) -> None:
        symbols = list(symbols)
        if convention is None:
            said = {symbol.convention for symbol in symbols if isinstance(symbol, Symbol)}
            if len(said) > 1:
                raise ValueError("the symbols follow different conventions; give convention=")
            convention = said.pop() if said else "symarc"
        binary = Binary() if binary is None else binary
        self._document = _native.Document.of_symbols(symbols, binary, convention)
        self._name, self._inputs = b"<symbols>", None

    def sorted(self, *, rocprof: bool = False) -> Self:
        """The table in the order of `Symbol`'s `<`, without exact duplicates.

        `rocprof=True` gives the C++'s `sort`, which also drops the symbols that are not valid, and
        the neighbours that are `cpp_eq`.
        """
        return self._with(self._document.sorted(bool(rocprof)))

    def join_pieces(self) -> Self:
        """The table sorted, with one symbol for the contiguous pieces of each function.

        So it has for copies that differ only in their rows and inlines, as filters leave them.
        """
        return self._with(self._document.join_pieces())

    @property
    def binary(self) -> Binary:
        """The binary that they come from. The profiler's own files do not say."""
        return self._document.binary()

    @property
    def convention(self) -> Literal["symarc", "rocprof"]:
        """What the symbols' fields mean: see `Symbol`."""
        return self._document.convention()

    def __repr__(self) -> str:
        return f"<symarc.SymbolTable {os.fsdecode(self._name)!r}: {counted(len(self), 'symbol')}>"


@final
class CausalProfile(Document[Record]):
    """The profiler's `experiments.json`. Its items are a `Record` for each run."""

    __slots__ = ()

    @property
    def profiler(self) -> Literal["omnitrace", "rocprofsys"]:
        """The profiler that wrote it, whose name is the archive's root key."""
        return self._document.profiler()

    def __repr__(self) -> str:
        experiments, samples = self._document.counts()
        return (
            f"<symarc.CausalProfile {os.fsdecode(self._name)!r}: {counted(len(self), 'record')}, "
            f"{counted(experiments, 'experiment')}, {counted(samples, 'sample')}>"
        )


Kind = TypeVar("Kind", SymbolTable, CausalProfile)
NOUNS: dict[type, str] = {SymbolTable: "a symbol table", CausalProfile: "a causal profile"}


def wrap(
    document: _native.Document, name: bytes, inputs: list[bytes] | None = None
) -> SymbolTable | CausalProfile:
    """Gives a native document its class. `name` is for messages and for the column `input`."""
    kind = CausalProfile if document.is_profile() else SymbolTable
    return kind._of(document, name, inputs)


def as_expected(
    document: SymbolTable | CausalProfile, expect: type[Document[Any]] | None
) -> SymbolTable | CausalProfile:
    """The document, unless it is not of the class that was asked for."""
    if expect is None or type(document) is expect:
        return document
    if expect not in NOUNS:
        raise TypeError("expect must be symarc.SymbolTable or symarc.CausalProfile")
    path = os.fsdecode(document._name)
    message = f"{path}: expected {NOUNS[expect]}, found {NOUNS[type(document)]}"
    raise make_error(message, None, {"kind": "unrecognized", "path": path})


def as_input(source: Path | BinaryFile | Document[Any]) -> tuple[bytes, bytes | None]:
    """As `name_and_content`. A document becomes an archive, and so is read as its file would be."""
    if isinstance(source, Document):
        return source._name, source.to_bytes("bincode")
    return name_and_content(source)


def unpickle(
    content: bytes, name: bytes, inputs: list[bytes] | None
) -> SymbolTable | CausalProfile:
    """Stored pickles name this function, so it must stay here."""
    return wrap(load(io.BytesIO(content))._document, name, inputs)


@overload
def load(
    source: Path | BinaryFile,
    *,
    expect: type[Kind],
    symbols_only: bool = False,
    **options: Unpack[LoadOptions],
) -> Kind: ...
@overload
def load(
    source: Path | BinaryFile, *, symbols_only: Literal[True], **options: Unpack[LoadOptions]
) -> SymbolTable: ...
@overload
def load(
    source: Path | BinaryFile,
    *,
    expect: None = None,
    symbols_only: bool = False,
    **options: Unpack[LoadOptions],
) -> SymbolTable | CausalProfile: ...
def load(
    source: Path | BinaryFile,
    *,
    expect: type[Document[Any]] | None = None,
    symbols_only: bool = False,
    **options: Unpack[LoadOptions],
) -> SymbolTable | CausalProfile:
    """Reads the document in an archive, or the table of a binary or of another tool's file.

    Args:
        source: A path, or a file that is open in binary mode. Its format and its compression
            are told by its content.
        expect: `SymbolTable` or `CausalProfile`. The other is then an error, and a type checker
            knows which one you get.
        symbols_only: Always gives a table. Of a causal profile that is its symbols, with load
            addresses zeroed and exact duplicates dropped. An index loads only in this way.
        **options: How it is read and filtered, such as `salvage=True`: see `LoadOptions`.

    Raises:
        Error: The source cannot be read.
    """
    loader = make_loader(options)
    name, content = name_and_content(source)
    document = wrap(_native.Document.load(loader, (name, content), symbols_only), name)
    return as_expected(document, expect)
