"""Flat tables as dicts of lists."""

import importlib
from typing import Any, TypeAlias

Columns: TypeAlias = dict[str, list[Any]]


class IntegersWithGaps(list[int | None]):
    """A list that numpy and pandas take as objects.

    pandas would make floats of a plain list of integers and None, and so round its addresses.
    """

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return importlib.import_module("numpy").array(
            list(self), dtype=object if dtype is None else dtype
        )


def keep_exact(columns: Columns) -> Columns:
    """Marks the columns that have both integers and missing values."""
    for name, cells in columns.items():
        if None in cells and type(next((cell for cell in cells if cell is not None), None)) is int:
            columns[name] = IntegersWithGaps(cells)
    return columns
