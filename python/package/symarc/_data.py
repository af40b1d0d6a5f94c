"""The plain values that lookups and documents give.

A range of addresses runs from `low` up to but not including `high`. A name or a path that is
not known is empty, and such a line or column is 0.
"""

import dataclasses
from typing import Literal

from symarc._errors import Error
from symarc._model import InlinedSymbol, LineRow, Symbol
from symarc._value import value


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
            or `no-symbol`. Only `Agent.try_lookup` gives `not-yet`, and only a file of
            `add_jit_file` gives `reused`.
        error: Why the module is unreadable, if it is.
        module: The path of the binary that holds the address. JIT code has none.
        build_id: That binary's GNU build id in hex, if it has one.
        file_offset: The address's offset in that binary's file. With the build id, that is all
            that another machine needs: see `lookup_columns`. A return address has already been
            moved into its call here, so look this offset up as an instruction.
        symbol_address: Where the outermost frame's symbol starts in the process. The address
            less this is the `0x1c` in `main+0x1c`.
    """

    address: int
    frames: tuple[Frame, ...]
    reason: Literal["no-module", "unreadable", "no-symbol", "not-yet", "reused"] | None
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
class Module:
    """A binary as a process has it, from `low` up to `high`.

    `load_address` is what was added to its own addresses. That and its GNU `build_id` are None
    while they are not known.
    """

    path: str
    low: int
    high: int
    load_address: int | None
    build_id: str | None


@value
class Counters:
    """What an `Agent` has read and kept.

    Attributes:
        bytes_held: How much of its memory budget is in use now.
        units_parsed: How often a unit of DWARF was parsed.
        evictions: How often something was dropped to keep the budget.
        cache_hits: How many indexes were taken from the cache on disk.
        indexes_built: How many whole indexes were built from binaries.
    """

    bytes_held: int
    units_parsed: int
    evictions: int
    cache_hits: int
    indexes_built: int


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

    path: str = ""
    build_id: str | None = None
    architecture: str = ""
    name: str = ""
    system: str = "Linux"
    debug_id: str | None = None
    code_id: str | None = None
    base_address: int | None = None
    is_relative: bool = False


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
    """What `convert_all` or `extract_all` has made of its inputs.

    Attributes:
        written: For the path of each input that was converted, that of its output. Any other
            file in the folder is from before, such as the output of an input that is now bad.
        salvaged: Those of these inputs that were cut off, so that only a part was converted.
        left_out: The error of each bad input, which `on_error` has had too.
    """

    written: dict[str, str]
    salvaged: tuple[str, ...]
    left_out: tuple[Error, ...]
