"""Symbols, their line rows and their inlined functions, with the operations of the C++'s.

They never change: an operation gives a new one, and so does `dataclasses.replace`. `==` and `<`
go by every field. Where the C++'s operators differ, they are methods named `cpp_*`.

A range of addresses runs from `low` up to but not including `high`. A name or a path that is
not known is empty, and such a line or column is 0.
"""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import field
from typing import Literal, SupportsIndex

from symarc import _native
from symarc._arguments import Text, encode
from symarc._filters import Filters, compiled
from symarc._ranges import AddressRange
from symarc._value import value


class SameAsMangled(str):
    """The default of `Symbol.name`."""

    def __repr__(self) -> str:
        return "<mangled>"


SAME_AS_MANGLED = SameAsMangled()


def readable_name(mangled: Text) -> str:
    """A C++ or Rust name demangled, and any other as it is."""
    return _native.readable_name(encode(mangled))


def settle(frozen: object, **fields: object) -> None:
    """Sets fields of a value that is being made."""
    for name, item in fields.items():
        object.__setattr__(frozen, name, item)


@functools.total_ordering
@value
class LineRow:
    """One row of a line table: the code from `low` up to `high` is of this source place.

    `discriminator` tells apart the blocks of one line. The fields after it are DWARF's registers of
    those names, where `line_block` is `basic_block`. The profiler does not save them.
    """

    low: int
    high: int
    file: str = ""
    line: int = 0
    column: int = 0
    discriminator: int = 0
    begin_statement: bool = field(default=False, repr=False)
    end_sequence: bool = field(default=False, repr=False)
    line_block: bool = field(default=False, repr=False)
    prologue_end: bool = field(default=False, repr=False)
    epilogue_begin: bool = field(default=False, repr=False)
    vliw_op_index: int = field(default=0, repr=False)
    isa: int = field(default=0, repr=False)

    def __post_init__(self) -> None:
        _native.Row(self)
        _native.Range.check(self.low, self.high)

    def is_valid(self) -> bool:
        """Whether it names a file."""
        return _native.Row(self).is_valid()

    def cpp_eq(self, other: "LineRow") -> bool:
        """The C++'s `==`: every field but the flags."""
        return _native.Row(self).cpp_eq(_native.Row(other))

    def cpp_lt(self, other: "LineRow") -> bool:
        """The C++'s `<`: by address, file, line, column and discriminator."""
        return _native.Row(self).cpp_lt(_native.Row(other))

    def __lt__(self, other: "LineRow") -> bool:
        return _native.Row(self).precedes(_native.Row(other))


@value
class InlineCall:
    """A stretch of an inlined function's code, from `low` up to `high`, and its call's place.

    `depth` counts the inlined frames between this one and the symbol.
    """

    low: int
    high: int
    depth: int = 0
    file: str = ""
    line: int = 0
    column: int = 0

    def __post_init__(self) -> None:
        _native.Range.check(self.low, self.high)


@functools.total_ordering
@value
class InlinedSymbol:
    """A function in a symbol's `inlines`.

    Attributes:
        function: Its name, demangled. It follows from `mangled`.
        mangled: That name as it is stored.
        file: The file that declares it. In the `rocprof` convention, that of the call it makes.
        line: The line in that file.
        calls: Where its code was inlined. The `rocprof` convention has none.
    """

    function: str = field(init=False, compare=False)
    mangled: str
    file: str = ""
    line: int = 0
    calls: Sequence[InlineCall] = ()

    def __post_init__(self) -> None:
        settle(self, calls=tuple(self.calls))
        _native.Inline(self)
        settle(self, function=readable_name(self.mangled))

    def __lt__(self, other: "InlinedSymbol") -> bool:
        return _native.Inline(self).precedes(_native.Inline(other))


@value
class Section:
    """The ELF section that holds a symbol, such as `.text`, with its addresses."""

    name: str
    low: int
    high: int


@functools.total_ordering
@value
class Symbol:
    """A function or a variable, as its table stores it. It needs `low`, `high` and `mangled`.

    The profiler's own files follow the `rocprof` convention. There `function`, `file` and `line`
    are those of the innermost frame at the symbol's first byte, `inlines` are the callers of that
    frame, and the range is one byte longer than the code. They lack `name`, `kind`, `binding`,
    `visibility`, `section` and `breakpoints`.

    Attributes:
        low: Its first address in the binary.
        high: One past its last address.
        load_address: What the loader added to those, or 0.
        function: The function's name, demangled. It follows from `mangled`.
        mangled: That name as it is stored.
        file: The source file.
        line: The line in that file.
        outermost_function: The function that the symbol is, demangled, in either convention. It
            follows from the other fields.
        name: The ELF symbol's name. The default is `mangled`.
        kind: Code or data.
        inlines: Its inlined functions.
        rows: Its line rows.
        binding: The ELF symbol's binding.
        visibility: The ELF symbol's visibility.
        section: The section that holds it, if that is known.
        breakpoints: Where its prologue ends.
        convention: That of the table that it comes from. It is not compared.
    """

    low: int
    high: int
    load_address: int = 0
    function: str = field(init=False, compare=False)
    mangled: str
    file: str = ""
    line: int = 0
    outermost_function: str = field(init=False, compare=False, repr=False)
    name: str = field(default=SAME_AS_MANGLED, repr=False)
    kind: Literal["function", "data", "unknown"] = "unknown"
    inlines: Sequence[InlinedSymbol] = ()
    rows: Sequence[LineRow] = ()
    binding: Literal["local", "global", "weak", "unknown"] = field(default="unknown", repr=False)
    visibility: Literal["default", "internal", "hidden", "protected", "unknown"] = field(
        default="unknown", repr=False
    )
    section: Section | None = field(default=None, repr=False)
    breakpoints: Sequence[int] = field(default=(), repr=False)
    convention: Literal["symarc", "rocprof"] = field(default="symarc", compare=False, repr=False)

    def __post_init__(self) -> None:
        settle(
            self,
            name=self.mangled if self.name is SAME_AS_MANGLED else self.name,
            inlines=tuple(self.inlines),
            rows=tuple(self.rows),
            breakpoints=tuple(self.breakpoints),
        )
        outermost = _native.Symbol(self).outermost_function()
        _native.Range.check(self.low, self.high)
        settle(self, function=readable_name(self.mangled), outermost_function=outermost)

    def is_valid(self) -> bool:
        """Whether its range is valid, and it has a file, a function or a line."""
        return _native.Symbol(self).is_valid()

    def runtime_address(self) -> AddressRange:
        """Its addresses in the running process."""
        return _native.Symbol(self).runtime_address()

    def loaded_address(self) -> AddressRange:
        """The C++'s `ipaddr`, which makes a single address of a symbol that starts at 0."""
        return _native.Symbol(self).loaded_address()

    def merge(self, other: "Symbol") -> "Symbol":
        """This symbol with a contiguous piece of the same function: its range, inlines and rows.

        The lower binding and visibility stay. As in the C++, the other's breakpoints do not.

        Raises:
            ValueError: They are not contiguous, or differ in load address, function, file or line.
        """
        return _native.Symbol(self).merge(_native.Symbol(other))

    def attach_rows(self, rows: Iterable[LineRow]) -> "Symbol":
        """This symbol with those of the rows that lie in it too, sorted and without repeats.

        A row at a single address is made to run to the next row, or to the symbol's end.
        """
        return _native.Symbol(self).attach_rows(rows)

    def attach_breakpoints(self, addresses: Iterable[SupportsIndex]) -> "Symbol":
        """This symbol with those of the breakpoints that lie in it too, sorted."""
        return _native.Symbol(self).attach_breakpoints(addresses)

    def cpp_clone(self) -> "Symbol":
        """The C++'s `clone`: a copy without breakpoints, inlines and rows."""
        return _native.Symbol(self).cpp_clone()

    def cpp_eq(self, other: "Symbol") -> bool:
        """The C++'s `==`: by range and `name` alone."""
        return _native.Symbol(self).cpp_eq(_native.Symbol(other))

    def cpp_lt(self, other: "Symbol") -> bool:
        """The C++'s `<`. It is no total order where zero and other load addresses mix."""
        return _native.Symbol(self).cpp_lt(_native.Symbol(other))

    def matches(self, filters: Filters) -> bool:
        """Whether its function and its place pass, as the C++ reads the filters."""
        return _native.Symbol(self).matches(compiled(filters))

    def scoped_inlines(self, filters: Filters) -> tuple[InlinedSymbol, ...]:
        """Its inlined functions whose name and place pass."""
        return _native.Symbol(self).scoped_inlines(compiled(filters))

    def scoped_rows(self, filters: Filters) -> tuple[LineRow, ...]:
        """Its rows whose place passes. There are none unless its own function passes."""
        return _native.Symbol(self).scoped_rows(compiled(filters))

    def scoped_inlines_as_symbols(self, filters: Filters) -> tuple["Symbol", ...]:
        """Each of the `scoped_inlines`, as a `cpp_clone` with that function and place."""
        return _native.Symbol(self).scoped_inlines_as_symbols(compiled(filters))

    def scoped_rows_as_symbols(self, filters: Filters) -> tuple["Symbol", ...]:
        """Each of the `scoped_rows`, as a `cpp_clone` with that range and place."""
        return _native.Symbol(self).scoped_rows_as_symbols(compiled(filters))

    def __lt__(self, other: "Symbol") -> bool:
        return _native.Symbol(self).precedes(_native.Symbol(other))
