"""Names the frames of saved profiles and of logs."""

import os
from collections.abc import Mapping
from dataclasses import field
from typing import Any, Literal, TypedDict, Unpack, final

from symarc import _native
from symarc._arguments import BinaryFile, Path, Paths, encode_optional, name_and_content
from symarc._errors import Error
from symarc._options import MEMORY_BUDGET, LoadOptions, make_loader
from symarc._value import value


class SymbolizeOptions(TypedDict, total=False):
    """The keyword arguments of `symbolize` and `symbolize_log`.

    Attributes:
        binaries: For what the input calls a binary, such as a path or `[vdso]`, its file here.
        kallsyms: The recorded machine's `/proc/kallsyms`.
        vmlinux: Its kernel with debug information, for lines.
        jit_dir: The folder of its `perf-PID.map` and `jit-PID.dump` files.
        sysroot: The folder under which its files lie.
        salvage: Of a profile that is cut off or damaged, takes the samples before that place.
        memory_budget: How many bytes are kept of what is read of binaries.
        debug_dirs: As for `open`, and so are `debuginfod`, `remap` and `cache`.
    """

    binaries: Mapping[Any, Path]
    kallsyms: Path | None
    vmlinux: Path | None
    jit_dir: Path | None
    sysroot: Path | None
    salvage: bool
    memory_budget: int
    debug_dirs: Paths
    debuginfod: bool
    remap: Mapping[str, str] | None
    cache: bool | Path


@value
class Gap:
    """Something that one binary's samples lack, for one cause.

    Attributes:
        binary: Its path as it was recorded, or a name in brackets. `binaries=` takes this name.
        build_id: Its build id, if that is known.
        lacks: `callers` if stacks could not be unwound past it.
        count: How many samples lack that in any frame.
        innermost: How many of those lack it in their innermost frame.
        cause: Why, in words.
    """

    binary: str
    build_id: str | None
    lacks: Literal["name", "callers", "line"]
    count: int
    innermost: int
    cause: str


@value
class Summary:
    """How well the naming went. It counts a profile's samples, or a log's frames.

    Attributes:
        total: How many there are.
        named: How many have a name, at least in their innermost frame.
        gaps: What the others lack, and why.
        notes: What else the input has or lacks, such as samples that the kernel has dropped.
        damage: Where a salvaged profile is cut off or damaged.
    """

    total: int
    named: int
    gaps: tuple[Gap, ...]
    notes: tuple[str, ...]
    damage: Error | None = field(compare=False)


@value
class Event:
    """Something that a profile measures, such as `cycles`, and the sum of its values."""

    name: str
    unit: str
    total: int


@value
class Hotspot:
    """A function or a line, with its share of an event. An inlined function counts as any other.

    Attributes:
        function: The function. Frames with no name count as their binary, in brackets.
        binary: The path of its binary, or empty.
        file: A line's file. It is empty for a function.
        line: A line's number. It is 0 for a function.
        own: The sum over the samples whose innermost frame it is.
        total: The sum over the samples that have it in any frame.
    """

    function: str
    binary: str
    file: str
    line: int
    own: int
    total: int


@value
class StackFrame:
    """A frame of a `Stack`: what a `Frame` has, its binary, and its address in some process."""

    function: str
    file: str
    line: int
    column: int
    inlined: bool
    binary: str
    address: int


@value
class Stack:
    """Samples with the same frames and labels.

    Attributes:
        frames: The frames, innermost first.
        value: The samples' sum for one event.
        labels: Pairs of a key and a value, such as the command's name or a stall reason.
    """

    frames: tuple[StackFrame, ...]
    value: int
    labels: tuple[tuple[str, str | int], ...]


@value
class Log:
    """A log with its frames named, and how well that went."""

    text: str
    summary: Summary


@final
class Profile:
    """A profile with its frames named. `symbolize` makes one.

    `event=` names one of its `events`, and the default is the first. Any other raises `ValueError`.
    """

    __slots__ = ("_profile",)

    def __init__(self, profile: _native.Profile, /) -> None:
        if not isinstance(profile, _native.Profile):
            raise TypeError("a Profile is made by symarc.symbolize")
        self._profile = profile

    @property
    def events(self) -> tuple[Event, ...]:
        """What it measures."""
        return self._profile.events()

    @property
    def summary(self) -> Summary:
        """What could not be named, and why."""
        return self._profile.summary()

    def hottest_functions(self, event: str | None = None) -> list[Hotspot]:
        """All functions, with the greatest `own` value first. `pandas.DataFrame` takes the list."""
        return self._profile.hottest(event, False)

    def hottest_lines(self, event: str | None = None) -> list[Hotspot]:
        """The same for each function's source lines."""
        return self._profile.hottest(event, True)

    def stacks(self, event: str | None = None) -> list[Stack]:
        """The samples of an event. Those with the same frames and labels may be added up."""
        return self._profile.stacks(event)

    def save(
        self,
        path: Path,
        *,
        format: Literal["pprof", "folded"] | None = None,
        event: str | None = None,
        force: bool = False,
    ) -> None:
        """Writes pprof (`.pb.gz`, `.pprof`) with all events, or one's folded stacks (`.folded`).

        Without `force`, it replaces neither its input, a causal profile nor a binary.
        """
        self._profile.save(make_loader({}, force=force), os.fsencode(path), format, event)

    def to_bytes(self, format: Literal["pprof", "folded"], *, event: str | None = None) -> bytes:
        """What `save` would write, uncompressed."""
        return self._profile.to_bytes(format, event)

    def __repr__(self) -> str:
        name, summary = self._profile.name(), self.summary
        return f"<symarc.Profile {name!r}: {summary.named} of {summary.total} samples named>"


def make_naming(options: SymbolizeOptions) -> _native.Naming:
    """Checks the options, and gives what names an input by them."""
    for keyword in options:
        if keyword not in SymbolizeOptions.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {keyword!r}")
    finding = LoadOptions(
        debug_dirs=options.get("debug_dirs", ()),
        debuginfod=options.get("debuginfod", False),
        remap=options.get("remap"),
        sysroot=options.get("sysroot"),
    )
    binaries = dict(options.get("binaries", {}))
    kernel_files = options.get("kallsyms"), options.get("vmlinux")
    return _native.Naming(
        make_loader(finding, options.get("cache", False)),
        options.get("memory_budget", MEMORY_BUDGET),
        [(os.fsencode(name), os.fsencode(file)) for name, file in binaries.items()],
        [os.fsencode(file) for file in kernel_files if file is not None],
        encode_optional(options.get("jit_dir")),
        bool(options.get("salvage")),
    )


def symbolize(source: Path | BinaryFile, **options: Unpack[SymbolizeOptions]) -> Profile:
    """Reads perf.data, pprof or rocprofv3's JSON of PC samples, and names its frames.

    A binary that cannot be had is no error: its samples stay, and the summary says why.

    Raises:
        Error: The source is none of those, or cannot be read.
    """
    return Profile(make_naming(options).profile(name_and_content(source)))


def symbolize_log(source: Path | BinaryFile, **options: Unpack[SymbolizeOptions]) -> Log:
    """Names the frames in a text: a sanitizer's, LLVM's markup, and those of `backtrace_symbols`.

    All other text, and a frame that cannot be named, stays as it is.

    Raises:
        Error: The source is a profile, or cannot be read.
    """
    return make_naming(options).log(name_and_content(source))
