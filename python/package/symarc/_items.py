"""The base of the collections whose items are made when they are asked for."""

import operator
from abc import abstractmethod
from collections.abc import Collection, Iterator
from typing import SupportsIndex, TypeVar, overload

Item_co = TypeVar("Item_co", covariant=True)


class Items(Collection[Item_co]):
    """It has a length, and can be indexed and looped over. A slice of it is a plain list.

    It is no `Sequence`, whose methods `count` and `index` would seem to mean something else here.
    """

    __slots__ = ()

    @abstractmethod
    def _item(self, position: int) -> Item_co: ...

    @overload
    def __getitem__(self, position: SupportsIndex) -> Item_co: ...
    @overload
    def __getitem__(self, position: slice) -> list[Item_co]: ...
    def __getitem__(self, position: SupportsIndex | slice) -> Item_co | list[Item_co]:
        if isinstance(position, slice):
            return [self._item(each) for each in range(len(self))[position]]
        if not -len(self) <= operator.index(position) < len(self):
            raise IndexError(f"{type(self).__name__} index out of range")
        return self._item(operator.index(position) % len(self))

    def __iter__(self) -> Iterator[Item_co]:
        return map(self._item, range(len(self)))

    def __contains__(self, item: object) -> bool:
        return any(each == item for each in self)
