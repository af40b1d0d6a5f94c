"""Columns that hold their cells in one buffer, and lend that to numpy, pandas and Arrow.

Each of those is imported only when it asks for a column.
"""

import itertools
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any, SupportsIndex, final, overload

from symarc import _native
from symarc._arguments import encode

SHOWN_CELLS = 5


class Column(Sequence[Any]):
    """A column of numbers or of texts. It has no object for a row, and each distinct text once.

    It reads and compares as a list does, with None for a missing value, but cannot be changed.

    | given to | numbers become | texts become |
    |---|---|---|
    | `pandas.DataFrame` | plain numbers, or nullable ones beside gaps | a categorical |
    | `pyarrow.table` | plain numbers | a dictionary array |
    | `numpy.asarray` | a read-only view, or objects beside gaps | objects |

    Arrow takes only UTF-8, so there a text is escaped as `symarc export` escapes it.
    """

    __slots__ = ("_cells",)
    _cells: "memoryview[Any]"

    # pandas has no protocol by which another package's column becomes a categorical. It would make
    # a string for each row, which is gigabytes of C++ names. But if a column has this mark, which
    # is that of pandas' own wrapper of an array, it takes whatever `to_numpy` gives. Should a
    # release stop doing so, it gets the same values from `__array__`.
    _typ = "npy_extension"

    @abstractmethod
    def to_numpy(self) -> Any:
        """For pandas alone: the array that a frame should hold. Others call `numpy.asarray`."""

    @abstractmethod
    def _cell(self, row: int) -> Any: ...

    @abstractmethod
    def _as_numpy(self) -> Any: ...

    @abstractmethod
    def _as_arrow(self) -> Any: ...

    def __len__(self) -> int:
        return len(self._cells)

    @overload
    def __getitem__(self, row: SupportsIndex) -> Any: ...
    @overload
    def __getitem__(self, row: slice) -> list[Any]: ...
    def __getitem__(self, row: SupportsIndex | slice) -> Any:
        rows = range(len(self))
        return list(map(self._cell, rows[row])) if isinstance(row, slice) else self._cell(rows[row])

    def __iter__(self) -> Iterator[Any]:
        return map(self._cell, range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Column | list):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        array = self._as_numpy()
        return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))

    def __arrow_array__(self, type: Any = None) -> Any:
        return self._as_arrow() if type is None else self._as_arrow().cast(type)

    def __repr__(self) -> str:
        shown = [repr(cell) for cell in itertools.islice(self, SHOWN_CELLS)]
        shown += ["…"] * (len(self) > SHOWN_CELLS)
        return f"<symarc.Column of {len(self)}: {', '.join(shown)}>"


def arrow_view(cells: "memoryview[Any]") -> Any:
    """Numbers as an Arrow array, with no copy and without numpy."""
    pyarrow = import_module("pyarrow")
    names = {"?": "uint8", "H": "uint16", "i": "int32", "I": "uint32", "q": "int64", "Q": "uint64"}
    kind = pyarrow.type_for_alias(names.get(cells.format, "float64"))
    array = pyarrow.Array.from_buffers(kind, len(cells), [None, pyarrow.py_buffer(cells)])
    # Arrow has a bit for each flag.
    return array.cast("bool") if cells.format == "?" else array


@final
class Numbers(Column):
    """`format` is a letter of the module `struct`. `gaps` flags the missing rows, if any."""

    __slots__ = ("_gaps",)

    def __init__(self, cells: bytes, format: Any, gaps: bytes | None) -> None:
        self._cells, self._gaps = memoryview(cells).cast(format), gaps

    def _cell(self, row: int) -> Any:
        return None if self._gaps and self._gaps[row] else self._cells[row]

    def _numbers_and_gaps(self) -> tuple[Any, Any]:
        numpy = import_module("numpy")
        gaps = self._gaps and numpy.frombuffer(self._gaps, bool)
        # By its name: numpy tells `long long` from `int64`, and not every package knows both.
        return numpy.frombuffer(self._cells, numpy.dtype(self._cells.format).name), gaps

    def _as_numpy(self) -> Any:
        numbers, gaps = self._numbers_and_gaps()
        if gaps is None:
            return numbers
        # Floats would round an address.
        filler = float("nan") if self._cells.format == "d" else None
        return import_module("numpy").where(gaps, filler, numbers)

    def to_numpy(self) -> Any:
        numbers, gaps = self._numbers_and_gaps()
        if gaps is None or numbers.dtype.kind not in "iu":
            return self._as_numpy()
        return import_module("pandas").arrays.IntegerArray(numbers, gaps, copy=True)

    def _as_arrow(self) -> Any:
        if self._gaps is None:
            return arrow_view(self._cells)
        gaps = arrow_view(memoryview(self._gaps).cast("?"))
        return import_module("pyarrow.compute").if_else(gaps, None, arrow_view(self._cells))

    def __reduce__(self) -> tuple[Any, ...]:
        return Numbers, (self._cells.obj, self._cells.format, self._gaps)


@final
class Texts(Column):
    """Its cells are positions among the distinct `texts`, which are sorted, or else -1."""

    __slots__ = ("_texts",)

    def __init__(self, codes: bytes, texts: tuple[str, ...]) -> None:
        self._cells, self._texts = memoryview(codes).cast("i"), texts

    def _cell(self, row: int) -> str | None:
        code = self._cells[row]
        return None if code < 0 else self._texts[code]

    def _as_numpy(self) -> Any:
        numpy = import_module("numpy")
        return numpy.array([*self._texts, None], object)[numpy.asarray(self._cells)]

    def to_numpy(self) -> Any:
        pandas, codes = import_module("pandas"), import_module("numpy").asarray(self._cells)
        # As objects, the texts are not copied, and need not be UTF-8.
        column = pandas.Categorical.from_codes(codes, pandas.Index(self._texts, dtype=object))
        # A frame may change its codes, and pandas copies them only if fewer bits will do.
        return column.copy() if column.codes.dtype == codes.dtype else column

    def _as_arrow(self) -> Any:
        pyarrow, compute = import_module("pyarrow"), import_module("pyarrow.compute")
        codes = arrow_view(self._cells)
        texts = pyarrow.array([_native.escaped(encode(text)) for text in self._texts], "string")
        codes = compute.if_else(compute.less(codes, 0), None, codes)
        return pyarrow.DictionaryArray.from_arrays(codes, texts)

    def __reduce__(self) -> tuple[Any, ...]:
        return Texts, (self._cells.obj, self._texts)
