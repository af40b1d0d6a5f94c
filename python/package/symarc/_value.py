"""The decorator of the package's plain values."""

import dataclasses
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")

HEX_FIELDS = {"address", "file_offset", "hash", "high", "load_address", "low", "symbol_address"}
# A symbol may have thousands of rows, so a repr only counts the items of these.
COUNTED_FIELDS = {
    "calls",
    "changes",
    "experiments",
    "inlines",
    "progress_points",
    "ranked",
    "rows",
    "samples",
    "speedups",
    "unranked",
    "written",
}


def counted(count: int, noun: str) -> str:
    """Such as `1 record` or `2 records`."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _show(value: Any) -> str:
    shown = []
    for field in dataclasses.fields(value):
        item = getattr(value, field.name)
        if field.name in COUNTED_FIELDS and not isinstance(item, int):
            shown.append(f"{field.name}=<{len(item)}>")
        elif field.name in HEX_FIELDS and item is not None:
            shown.append(f"{field.name}={item:#x}")
        elif field.repr:
            shown.append(f"{field.name}={item!r}")
    return f"{type(value).__name__}({', '.join(shown)})"


def _restore(value: Any, state: list[Any]) -> None:
    """An earlier release's pickle lacks the last fields, which then get their defaults."""
    fields = dataclasses.fields(value)
    for field, item in zip(
        fields, state + [each.default for each in fields[len(state) :]], strict=True
    ):
        object.__setattr__(value, field.name, item)


@dataclass_transform(
    frozen_default=True, kw_only_default=True, field_specifiers=(dataclasses.field,)
)
def value(cls: type[T]) -> type[T]:
    """Makes a frozen dataclass, whose repr shows addresses in hex."""
    made = dataclasses.dataclass(frozen=True, slots=True, kw_only=True, repr=False)(cls)
    # mypy lets no method be assigned.
    setattr(made, "__repr__", _show)  # noqa: B010
    setattr(made, "__setstate__", _restore)  # noqa: B010
    return made
