"""A single filter, as the C++ has it."""

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias, final

from symarc import _native
from symarc._arguments import Text, Texts, encode
from symarc._options import encode_filter


@final
class ScopeFilter:
    """A regular expression that includes or excludes functions, source places or binaries.

    `Symbol.matches` and its kin take these. For a whole document, see `Document.filter`.

    Args:
        mode: `include` passes a text in which the expression is found, and `exclude` any other.
        scopes: What it applies to: one or several of `function`, `source` and `binary`.
        expressions: One in the profiler's ECMAScript dialect, or several that are alternatives.

    Raises:
        ValueError: An expression is malformed, or has an anchor that only Python knows.
    """

    __slots__ = ("_arguments", "_filter")

    def __init__(
        self,
        mode: Literal["include", "exclude"],
        scopes: Literal["function", "source", "binary"]
        | Iterable[Literal["function", "source", "binary"]],
        expressions: Texts,
    ) -> None:
        names: list[str] = [scopes] if isinstance(scopes, str) else list(scopes)
        self._arguments = mode, names, encode_filter(expressions)
        self._filter = _native.Filter(*self._arguments)

    def passes(self, text: Text) -> bool:
        """Whether it lets this text pass."""
        return self._filter.passes(encode(text))

    def __reduce__(self) -> tuple[Any, ...]:
        return ScopeFilter, self._arguments

    def __repr__(self) -> str:
        return f"ScopeFilter{self._arguments!r}"


Filters: TypeAlias = ScopeFilter | Iterable[ScopeFilter]


def compiled(filters: Filters) -> list[_native.Filter]:
    """One filter, or any number that must all pass, as the native module takes them."""
    listed = [filters] if isinstance(filters, ScopeFilter) else list(filters)
    for each in listed:
        if not isinstance(each, ScopeFilter):
            raise TypeError(f"expected symarc.ScopeFilter, not {type(each).__name__}")
    return [each._filter for each in listed]
