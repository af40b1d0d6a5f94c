"""Takes the arrays of numpy, pandas and Arrow whole, and not one object after another.

None of those is imported here: whoever has one of their arrays has done that.
"""

import math
import sys
from collections.abc import Iterable
from typing import Any, SupportsIndex


def as_addresses(values: Iterable[SupportsIndex]) -> Iterable[SupportsIndex]:
    """A view of 64-bit integers, if `values` is an array of addresses.

    Anything else stays as it is. The native module then refuses its first item that is no address.
    """
    numpy = sys.modules.get("numpy")
    # As a plain array, a masked one would show what its mask hides.
    if (
        numpy is None
        or not hasattr(values, "__array__")
        or isinstance(values, numpy.ma.MaskedArray)
    ):
        return values
    array = numpy.asarray(values)
    # To loop over a data frame would give the labels of its columns.
    if array.ndim != 1:
        raise TypeError(f"expected an array of one dimension, not of {array.ndim}")
    if array.dtype.kind not in "iu" or array.min(initial=0) < 0:
        return values
    return memoryview(numpy.require(array, numpy.uint64, ["C_CONTIGUOUS", "ALIGNED"]))


def factorized(values: Any) -> tuple[list[Any], Iterable[SupportsIndex]]:
    """The distinct values, with None for a missing one, and each value's position among those."""
    if isinstance(values, str | bytes):
        raise TypeError(f"expected a build id for each sample, not one {type(values).__name__}")
    if hasattr(values, "dictionary_encode"):  # Arrow
        whole = values.combine_chunks() if hasattr(values, "chunks") else values
        encoded = whole.dictionary_encode()
        distinct = encoded.dictionary.to_pylist()
        return [*distinct, None], encoded.indices.cast("int64").fill_null(len(distinct))
    if hasattr(values, "factorize"):  # pandas, whose code for a missing value is -1
        codes, distinct = values.factorize()
        return [None, *distinct], codes + 1
    if getattr(getattr(values, "dtype", None), "kind", None) == "S":
        raise TypeError("numpy's bytes lose their final zeros; give build ids as hex or as objects")
    positions: dict[Any, int] = {}
    codes = [positions.setdefault(value, len(positions)) for value in values]
    return [None if is_missing(value) else value for value in positions], codes


def is_missing(value: object) -> bool:
    """pandas' marks for a gap stay in a list or a numpy array that is made of its column."""
    pandas_mark = getattr(sys.modules.get("pandas"), "NA", None)
    return value is pandas_mark or (isinstance(value, float) and math.isnan(value))
