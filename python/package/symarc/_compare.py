"""Compares symbols with other symbols, or with their binary."""

from typing import Any, Literal, Unpack

from symarc import _native
from symarc._arguments import BinaryFile, Path, name_and_content
from symarc._documents import Document, as_input
from symarc._options import LoadOptions, make_loader
from symarc._ranges import AddressRange
from symarc._value import value


@value
class Change:
    """How one symbol differs between two sources.

    Attributes:
        kind: `moved` if it differs only in its address.
        function: Its name, demangled.
        mangled: That name as it is stored.
        old: Its range in the old source, unless it was added.
        new: Its range in the new source, unless it was removed.
        fields: What differs besides its address, such as `size` or `rows`.
    """

    kind: Literal["added", "removed", "moved", "changed"]
    function: str
    mangled: str
    old: AddressRange | None
    new: AddressRange | None
    fields: tuple[str, ...]


@value
class RunChange:
    """How a run, or one of its experiments or samples, differs between two causal profiles.

    Attributes:
        kind: What happened to it.
        item: What it is. The items of a run that was added or removed are not listed.
        startup_time: Which run it is.
        index: The profiler's number, for an experiment.
        name: The function or the file that an experiment or a sample is of.
        line: The line, if that is a file.
        fields: What differs, such as `duration`.
    """

    kind: Literal["added", "removed", "changed"]
    item: Literal["run", "experiment", "sample"]
    startup_time: int
    index: int | None
    name: str
    line: int | None
    fields: tuple[str, ...]


@value
class Checked:
    """What `check` has found. It is true if the source is intact and not stale.

    Attributes:
        intact: False if some of its debug information is damaged, or if it was salvaged.
        stale: Whether it does not belong to the binary, or None if none was given.
        by: What that rests on.
        skipped: What it holds that this release does not know.
    """

    intact: bool
    stale: bool | None
    by: Literal["build id", "ranges", "base address"] | None
    skipped: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.intact and not self.stale


def diff(
    a: Path | BinaryFile | Document[Any],
    b: Path | BinaryFile | Document[Any],
    **options: Unpack[LoadOptions],
) -> list[Change | RunChange]:
    """What was added, removed, moved or changed from `a` to `b`. It is empty if nothing was.

    Each is anything that `open` takes. Only what both can hold is compared: with an archive of the
    profiler's, what that saves; with an index, each symbol's range, kind and start. Two causal
    profiles are also compared run by run. The `options` say how both are read and filtered.

    Raises:
        Error: One of them cannot be read.
    """
    return _native.diff(make_loader(options), as_input(a), as_input(b))


def check(
    source: Path | BinaryFile | Document[Any],
    binary: Path | BinaryFile | None = None,
    **options: Unpack[LoadOptions],
) -> Checked:
    """Reads all of a source, and says whether it is intact and still belongs to `binary`.

    That goes by their build ids, or where one is missing by the symbols' ranges and lines.

    Raises:
        Error: One of them cannot be read at all, as when a checksum fails. Or they have nothing
            that could be compared.
    """
    given = None if binary is None else name_and_content(binary)
    return _native.check(make_loader(options), as_input(source), given)
