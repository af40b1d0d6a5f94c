"""The plain values that lookups and documents give. The native module makes them by keyword.

A range of addresses runs from `low` up to but not including `high`. A name or a path that is
not known is empty, and such a line or column is 0.
"""

import dataclasses
from typing import Any, Literal, TypeVar, dataclass_transform

from symarc._errors import Error

T = TypeVar("T")

HEX_FIELDS = {"address", "file_offset", "hash", "high", "load_address", "low", "symbol_address"}
# A symbol may have thousands of rows, so a repr only counts the items of these.
COUNTED_FIELDS = {
    "calls",
    "experiments",
    "inlines",
    "progress_points",
    "rows",
    "samples",
    "written",
}


def counted(count: int, noun: str) -> str:
    """Such as `1 record` or `2 records`."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _show(value: Any) -> str:
    shown = []
    for field in dataclasses.fields(value):
        item = getattr(value, field.name)
        if field.name in COUNTED_FIELDS:
            shown.append(f"{field.name}=<{len(item)}>")
        elif field.name in HEX_FIELDS and item is not None:
            shown.append(f"{field.name}={item:#x}")
        elif field.repr:
            shown.append(f"{field.name}={item!r}")
    return f"{type(value).__name__}({', '.join(shown)})"


@dataclass_transform(
    frozen_default=True, kw_only_default=True, field_specifiers=(dataclasses.field,)
)
def value(cls: type[T]) -> type[T]:
    """Makes a frozen dataclass, whose repr shows addresses in hex."""
    setattr(cls, "__repr__", _show)  # noqa: B010 - mypy lets no method be assigned
    return dataclasses.dataclass(frozen=True, slots=True, kw_only=True, repr=False)(cls)


@value
class Frame:
    """One function that an address is in, and the place in it.

    Attributes:
        function: The function's name, demangled.
        mangled: That name as the binary has it.
        file: The source file, or empty.
        line: The line, or 0.
        column: The column, or 0.
        inlined: Whether the function is inlined into that of the next frame.
        start_line: The line where the function starts, or 0.
        discriminator: Tells apart the blocks of one line, or 0.
    """

    function: str
    mangled: str
    file: str
    line: int
    column: int
    inlined: bool
    start_line: int = dataclasses.field(repr=False)
    discriminator: int = dataclasses.field(repr=False)


@value
class Answer:
    """What is known of one address of a process.

    Attributes:
        address: The address, as it was given.
        frames: The frames, innermost first.
        reason: Why there are no frames, or None if there are some: `no-module`, `unreadable`
            or `no-symbol`.
        error: Why the module is unreadable, if it is.
        module: The path of the binary that holds the address. JIT code has none.
        build_id: That binary's GNU build id in hex, if it has one.
        file_offset: The address's offset in that binary's file. With the build id, that is all
            that another machine needs: see `open_build_id`. A return address has already been
            moved into its call here, so look this offset up as an instruction.
        symbol_address: Where the outermost frame's symbol starts in the process. The address
            less this is the `0x1c` in `main+0x1c`.
    """

    address: int
    frames: tuple[Frame, ...]
    reason: Literal["no-module", "unreadable", "no-symbol"] | None
    error: Error | None = dataclasses.field(compare=False)
    module: str | None
    build_id: str | None
    file_offset: int | None
    symbol_address: int | None


@value
class Location:
    """Where an address of a process lies in a binary. The attributes are those of `Answer`.

    If it lies in none, or that binary cannot be read, it has only a `reason` and its `error`.
    """

    address: int
    reason: Literal["no-module", "unreadable"] | None
    error: Error | None = dataclasses.field(compare=False)
    module: str | None
    build_id: str | None
    file_offset: int | None


@value
class Found:
    """A range of code that `Index.find` has found.

    Attributes:
        low: Its first address.
        high: One past its last address.
        function: The function, demangled. For a line, it is the innermost one at `low`.
        mangled: That name as the binary has it.
        inlined_into: The symbol that the function is inlined into, demangled, if it is.
        file: The file of the line, of the function's start, or of an inlined copy's call.
        line: The line in that file.
    """

    low: int
    high: int
    function: str
    mangled: str
    inlined_into: str | None
    file: str
    line: int


@value
class Binary:
    """Which binary some symbols are of.

    Attributes:
        path: The path that it was read from, or empty.
        build_id: Its GNU build id in hex, or None.
        architecture: Its architecture, such as `x86_64` or `amdgcn`, or empty.
        name: Its soname, or else its file's name, or empty.
        system: `Linux`, unless a Breakpad file has named another.
        debug_id: Its GUID and age as Breakpad spells them, or None.
        code_id: What Breakpad has as its `CODE_ID`, or None.
        base_address: The address of its first segment, or None.
        is_relative: Whether the symbols' addresses count from that base, which is not known.
    """

    path: str
    build_id: str | None
    architecture: str
    name: str = ""
    system: str = "Linux"
    debug_id: str | None = None
    code_id: str | None = None
    base_address: int | None = None
    is_relative: bool = False


@value
class LineRow:
    """One row of a line table: the code from `low` up to `high` is of this source place.

    `discriminator` tells apart the blocks of one line. The `rows` table of `columns` also has
    DWARF's flags.
    """

    low: int
    high: int
    file: str
    line: int
    column: int
    discriminator: int


@value
class InlineCall:
    """A stretch of an inlined function's code, from `low` up to `high`, and its call's place.

    `depth` counts the inlined frames between this one and the symbol.
    """

    low: int
    high: int
    depth: int
    file: str
    line: int
    column: int


@value
class InlinedSymbol:
    """A function in a symbol's `inlines`.

    Attributes:
        function: Its name, demangled.
        mangled: That name as it is stored.
        file: The file that declares it. In the `rocprof` convention, that of the call it makes.
        line: The line in that file.
        calls: Where its code was inlined. The `rocprof` convention has none.
    """

    function: str
    mangled: str
    file: str
    line: int
    calls: tuple[InlineCall, ...]


@value
class Symbol:
    """A function or a variable, as its table stores it.

    The profiler's own files follow the `rocprof` convention. There `function`, `file` and `line`
    are those of the innermost frame at the symbol's first byte, `inlines` are the callers of that
    frame, and the range is one byte longer than the code.

    Attributes:
        low: Its first address in the binary.
        high: One past its last address.
        load_address: What the loader added to those, or 0.
        function: The function's name, demangled.
        mangled: That name as it is stored.
        file: The source file.
        line: The line in that file.
        outermost_function: The function that the symbol is, demangled, in either convention.
        name: The ELF symbol's name. The profiler does not save it.
        kind: `function`, `data` or `unknown`.
        inlines: Its inlined functions.
        rows: Its line rows.
    """

    low: int
    high: int
    load_address: int
    function: str
    mangled: str
    file: str
    line: int
    outermost_function: str = dataclasses.field(repr=False)
    name: str = dataclasses.field(repr=False)
    kind: Literal["function", "data", "unknown"]
    inlines: tuple[InlinedSymbol, ...]
    rows: tuple[LineRow, ...]


@value
class ProgressPoint:
    """A counter of the program's progress during an experiment.

    Attributes:
        name: Its name.
        hash: The profiler's hash of that name.
        delta: Visits, for a throughput point.
        arrival: Arrivals, for a latency point.
        departure: Departures, for a latency point.
        in_flight: The requests that were under way at the end. Only coz counts those.
    """

    name: str
    hash: int
    delta: int
    arrival: int
    departure: int
    in_flight: int | None


@value
class Experiment:
    """One virtual speed-up of one piece of code. Times are in nanoseconds.

    The `experiments` table of `columns` also has the profiler's delays and sampling settings.

    Attributes:
        index: The profiler's number for it.
        virtual_speedup: The speed-up, in percent.
        address: The sampled address in the process.
        symbol: The function or line that was sped up.
        start_time: When it started.
        end_time: When it ended.
        duration: How long it ran, less the delays.
        selected: How many samples fell in the code that was sped up.
        progress_points: The progress that the program made meanwhile.
    """

    index: int
    virtual_speedup: int
    address: int
    symbol: Symbol
    start_time: int
    end_time: int
    duration: int
    selected: int
    progress_points: tuple[ProgressPoint, ...]


@value
class Sample:
    """How often one place was sampled.

    Attributes:
        count: The number of samples.
        location: The profiler's label for the place.
        function: The innermost function, demangled.
        mangled: That name as it is stored.
        file: The source file.
        line: The line in that file.
        address: The address in the process. omnitrace 1.8 and 1.9 do not save it.
        module: The binary that `dladdr` found there. Nor do they save this.
        inlines: The function's callers by inlining.
        rows: The place's line rows.
    """

    count: int
    location: str
    function: str
    mangled: str
    file: str
    line: int
    address: int | None
    module: str | None
    inlines: tuple[InlinedSymbol, ...]
    rows: tuple[LineRow, ...]


@value
class Record:
    """One run of the profiled program. Times are in nanoseconds.

    Attributes:
        startup_time: When the run started.
        runtime: How long it ran.
        experiments: Its experiments.
        samples: Where it was sampled.
    """

    startup_time: int
    runtime: int
    experiments: tuple[Experiment, ...]
    samples: tuple[Sample, ...]


@value
class Converted:
    """What `convert_all` has made of its inputs.

    Attributes:
        written: For the path of each input that was converted, that of its output. Any other
            file in the folder is from before, such as the output of an input that is now bad.
        salvaged: Those of these inputs that were cut off, so that only a part was converted.
        left_out: The error of each bad input, which `on_error` has had too.
    """

    written: dict[str, str]
    salvaged: tuple[str, ...]
    left_out: tuple[Error, ...]
