"""Work on whole files, and on many of them at once."""

import os
from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeAlias, Unpack, overload

from symarc import _native
from symarc._arguments import BinaryFile, Path, Paths, WritableFile, encode_paths, name_and_content
from symarc._columns import Column
from symarc._data import Converted
from symarc._documents import (
    MERGED_NAME,
    CausalProfile,
    Document,
    Kind,
    SymbolTable,
    as_expected,
    wrap,
)
from symarc._errors import Error
from symarc._options import LoadOptions, make_loader, make_output

Inputs: TypeAlias = Paths | Document[Any] | Iterable[Document[Any]]
OnError: TypeAlias = Callable[[Error], object]


def make_job(
    inputs: Paths,
    on_error: OnError | None,
    symbols_only: bool,
    options: LoadOptions,
    left_out: list[Error] | None = None,
    force: bool = False,
) -> _native.Job:
    """A job on these files and folders. It adds the errors that `on_error` gets to `left_out`."""
    paths = encode_paths(inputs)
    if not paths:
        raise ValueError("there are no inputs")
    loader = make_loader(options, force=force)
    if on_error is None:
        return _native.Job(loader, paths, None, symbols_only)
    if not callable(on_error):
        raise TypeError(f"on_error must be callable, not {type(on_error).__name__}")

    def leave_out(error: Error) -> None:
        if left_out is not None:
            left_out.append(error)
        on_error(error)

    return _native.Job(loader, paths, leave_out, symbols_only)


def sort_out(inputs: Inputs, has_options: bool) -> tuple[list[Path], list[Document[Any]]]:
    """The inputs as paths, or else as documents. The other list is empty."""
    is_one = isinstance(inputs, str | bytes | os.PathLike | Document)
    items: list[Any] = list(inputs) if isinstance(inputs, Iterable) and not is_one else [inputs]
    documents = [item for item in items if isinstance(item, Document)]
    if not documents:
        return items, []
    if len(documents) < len(items):
        raise TypeError("the inputs must be all paths, or all documents")
    if has_options:
        raise TypeError("documents are taken as they are; only paths take options")
    return [], documents


def with_names(documents: list[Document[Any]]) -> list[tuple[_native.Document, bytes]]:
    """Documents as the native module takes them."""
    return [(document._document, document._name) for document in documents]


def columns(
    inputs: Inputs,
    table: Literal[
        "symbols", "rows", "inlines", "experiments", "progress-points", "samples", "speedups"
    ],
    *,
    on_error: OnError | None = None,
    **options: Unpack[LoadOptions],
) -> dict[str, Column]:
    """One flat table of all the inputs, which `pandas.DataFrame` and `pyarrow.table` take.

    The columns are those of `symarc export`. Addresses and hashes are integers, and stay exact
    beside missing values: see `Column`. Each experiment and sample of a run counts once, and a
    warning says how many repeats were left out.

    Args:
        inputs: One path or several. A folder stands for the archives under it, in order of name.
            Or one document or several, which take no options. The column `input` then has their
            names, and a merged one's is `<merged>`; give the paths to tell its files apart.
        table: What a row is: `symbols`, `rows`, `inlines`, `experiments`, `progress-points`,
            `samples` or `speedups`. Only causal profiles have the last three.
        on_error: Is called with the `Error` of each bad input, which is then left out. An
            exception that it raises ends the work. The default is to raise the first error.
        **options: How the inputs are read and filtered: see `LoadOptions`.

    Raises:
        Error: An input is bad, or with `on_error` all are.
    """
    paths, documents = sort_out(inputs, on_error is not None or bool(options))
    if documents:
        return _native.Document.columns(with_names(documents), table)
    return make_job(paths, on_error, False, options).columns(table)


@overload
def merge(inputs: Iterable[Kind]) -> Kind: ...
@overload
def merge(
    inputs: Inputs,
    *,
    expect: type[Kind],
    on_error: OnError | None = None,
    symbols_only: bool = False,
    **options: Unpack[LoadOptions],
) -> Kind: ...
@overload
def merge(
    inputs: Paths,
    *,
    symbols_only: Literal[True],
    on_error: OnError | None = None,
    **options: Unpack[LoadOptions],
) -> SymbolTable: ...
@overload
def merge(
    inputs: Inputs,
    *,
    expect: None = None,
    on_error: OnError | None = None,
    symbols_only: bool = False,
    **options: Unpack[LoadOptions],
) -> SymbolTable | CausalProfile: ...
def merge(
    inputs: Inputs,
    *,
    expect: type[Document[Any]] | None = None,
    on_error: OnError | None = None,
    symbols_only: bool = False,
    **options: Unpack[LoadOptions],
) -> SymbolTable | CausalProfile:
    """Makes one document of several causal profiles, or of several tables of one binary.

    Profiles give a record for each run, in order and under the first one's root key. A warning
    counts the repeated experiments and samples that were left out. Tables give their symbols:
    sorted, without exact duplicates, and with the pieces of a function joined.

    Args:
        inputs: Files and folders, or documents, as for `columns`.
        expect: As for `load`. A file of the other kind is a bad input.
        on_error: As for `columns`.
        symbols_only: Takes only the symbols of causal profiles.
        **options: How the inputs are read and filtered: see `LoadOptions`.

    Raises:
        Error: An input is bad, or does not go with those before it.
    """
    paths, documents = sort_out(inputs, on_error is not None or symbols_only or bool(options))
    if documents:
        merged = _native.Document.merge_all(with_names(documents))
        files = [path for document in documents for path in document._inputs or []]
    else:
        job = make_job(paths, on_error, symbols_only, options)
        if expect is SymbolTable:
            merged = job.merge_tables()
        elif expect is CausalProfile:
            merged = job.merge_profiles()
        else:
            merged = job.merge()
        files = [os.path.realpath(path) for path in encode_paths(paths)]
    return as_expected(wrap(merged, MERGED_NAME, files), expect)


def convert(
    source: Path | BinaryFile,
    target: Path | WritableFile,
    *,
    format: str | None = None,
    symbols_only: bool = False,
    compact: bool = False,
    class_version: Literal[0, 1] | None = None,
    xml_root: Literal["timemory_xml", "cereal"] = "timemory_xml",
    force: bool = False,
    **options: Unpack[LoadOptions],
) -> None:
    """Writes one file in another format. The arguments are as for `load` and `Document.save`.

    Prefer it to those two for making an index, GSYM or Breakpad of a binary. It takes far less
    time and memory, and keeps the binary's layout, which a table has no place for.

    Without `force`, it replaces no file that could not be made again: the source with a part of
    itself, another run's profile, another binary's symbols in the source's own format, a binary,
    or a file that you may not write.

    Raises:
        Error: The source cannot be read, or the file cannot be written or must not be replaced.
    """
    rocprof = bool(options.get("rocprof"))
    output = make_output(target, format, compact, class_version, xml_root, rocprof)
    make_loader(options, force=force).convert(name_and_content(source), output, symbols_only)


def convert_all(
    inputs: Paths,
    folder: Path,
    *,
    format: str,
    layout: Literal["breakpad", "build-id"] | None = None,
    on_error: OnError | None = None,
    symbols_only: bool = False,
    compact: bool = False,
    class_version: Literal[0, 1] | None = None,
    xml_root: Literal["timemory_xml", "cereal"] = "timemory_xml",
    force: bool = False,
    **options: Unpack[LoadOptions],
) -> Converted:
    """Writes each input to a file of its own under `folder`, with `format` as its extension.

    `layout` makes the folder a symbol store: `breakpad` for `NAME/DEBUG_ID/NAME.EXT`, or `build-id`
    for `.build-id/ab/cdef….EXT`. Without it, the layout below the deepest folder that holds all the
    inputs is kept. An output that is current stays, so a job that was stopped goes on.

    Nothing is written if two inputs would get one output, or if an output would replace another
    input. An input is bad if `convert` would refuse to write its output. The other arguments are
    those of `merge` and `Document.save`. Salvaged inputs are named in the result, and not in
    warnings.

    Raises:
        Error: An input is bad, or with `on_error` all are. Those before it have been written.
    """
    rocprof = bool(options.get("rocprof"))
    output = make_output(b"", format, compact, class_version, xml_root, rocprof)
    left_out: list[Error] = []
    job = make_job(inputs, on_error, symbols_only, options, left_out, force)
    return as_converted(*job.write_each(os.fsencode(folder), output, layout, False), left_out)


def extract_all(
    inputs: Paths,
    folder: Path,
    *,
    format: str,
    layout: Literal["breakpad", "build-id"] | None = None,
    on_error: OnError | None = None,
    compact: bool = False,
    class_version: Literal[0, 1] | None = None,
    xml_root: Literal["timemory_xml", "cereal"] = "timemory_xml",
    force: bool = False,
    **options: Unpack[LoadOptions],
) -> Converted:
    """As `convert_all`, but a folder stands for the binaries and the debug files under it.

    Each binary is read with its debug file, and a debug file without a binary stands for that.
    With `format="symidx"` and `layout="build-id"`, it makes a store for `lookup_columns`.
    """
    rocprof = bool(options.get("rocprof"))
    output = make_output(b"", format, compact, class_version, xml_root, rocprof)
    left_out: list[Error] = []
    job = make_job(inputs, on_error, False, options, left_out, force)
    return as_converted(*job.write_each(os.fsencode(folder), output, layout, True), left_out)


def as_converted(written: dict[str, str], salvaged: list[str], left_out: list[Error]) -> Converted:
    """The result of a job that has written files. An input may be salvaged, and then be bad."""
    return Converted(
        written=written,
        salvaged=tuple(path for path in salvaged if path in written),
        left_out=tuple(left_out),
    )
