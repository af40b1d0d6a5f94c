"""Ranges of addresses, with the operations of the C++'s.

Where the C++'s operator would surprise, it is a method named `cpp_*`.
"""

import functools
from collections.abc import Iterable
from typing import Any, SupportsIndex, final

from symarc import _native
from symarc._value import value


@functools.total_ordering
@value
class AddressRange:
    """The addresses from `low` up to `high`, or the single address `low` if `high` is not above it.

    `in` takes an address or a range. Ranges sort by `low`, and there before a single address.
    """

    low: int
    high: int

    def __post_init__(self) -> None:
        _native.Range(self)

    def is_range(self) -> bool:
        """Whether it is more than a single address."""
        return _native.Range(self).is_range()

    def is_valid(self) -> bool:
        """Whether its ends are in order, and `low` is neither 0 nor 2**64 - 1."""
        return _native.Range(self).is_valid()

    def size(self) -> int:
        """Its length in bytes. A single address has none."""
        return _native.Range(self).size()

    def cpp_size(self) -> int:
        """The distance between its ends, plus one."""
        return _native.Range(self).cpp_size()

    def overlaps(self, other: "AddressRange") -> bool:
        """Whether some address is in both."""
        return _native.Range(self).overlaps(_native.Range(other))

    def cpp_overlaps(self, other: "AddressRange") -> bool:
        """The C++'s `overlaps`, which is false if this one contains the other."""
        return _native.Range(self).cpp_overlaps(_native.Range(other))

    def is_contiguous_with(self, other: "AddressRange") -> bool:
        """Whether either ends where the other starts."""
        return _native.Range(self).is_contiguous_with(_native.Range(other))

    def merge(self, other: "AddressRange") -> "AddressRange":
        """The two as one. It raises `ValueError` unless they are contiguous."""
        return _native.Range(self).merge(_native.Range(other))

    def shifted_up(self, offset: SupportsIndex) -> "AddressRange":
        """Both ends moved up. As in the C++, an invalid range becomes the address `offset`."""
        return _native.Range(self).shifted_up(offset)

    def shifted_down(self, offset: SupportsIndex) -> "AddressRange":
        """Both ends moved down. As in the C++, an invalid range becomes the address `offset`."""
        return _native.Range(self).shifted_down(offset)

    def cpp_lt(self, other: "AddressRange") -> bool:
        """The C++'s `<`, which lets two single addresses at one `low` tie."""
        return _native.Range(self).cpp_lt(_native.Range(other))

    def cpp_gt(self, other: "AddressRange") -> bool:
        """The C++'s `>`: neither `cpp_lt` nor equal."""
        return _native.Range(self).cpp_gt(_native.Range(other))

    def __lt__(self, other: "AddressRange") -> bool:
        return _native.Range(self).precedes(_native.Range(other))

    def __contains__(self, other: "SupportsIndex | AddressRange") -> bool:
        return _native.Range(self).contains(other)

    def __str__(self) -> str:
        return _native.Range(self).text()


@final
class AddressMultirange:
    """A set of ranges and single addresses. `in` asks whether any one has an address or range."""

    __slots__ = ("_members", "_multirange")

    def __init__(self, members: Iterable[SupportsIndex | AddressRange] = ()) -> None:
        self._members = list(members)
        self._multirange = _native.Multirange(self._members)

    @property
    def coarse(self) -> AddressRange:
        """One range over all of them."""
        return self._multirange.coarse()

    @property
    def ranges(self) -> tuple[AddressRange, ...]:
        """The members, in order and each once."""
        return self._multirange.ranges()

    def __contains__(self, other: SupportsIndex | AddressRange) -> bool:
        return self._multirange.contains(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return AddressMultirange, (self._members,)

    def __repr__(self) -> str:
        return f"AddressMultirange({self._members!r})"
