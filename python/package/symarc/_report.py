"""What to optimize, by causal profiles. All speed-ups are in percent."""

import os
from dataclasses import field
from typing import Literal, Unpack

from symarc import _native
from symarc._arguments import Path, encode_paths
from symarc._jobs import Inputs, OnError, make_job, sort_out, with_names
from symarc._options import LoadOptions, make_loader
from symarc._value import value


@value
class Figure:
    """An estimate, and its 95% confidence interval unless it rests on a single experiment."""

    value: float
    low: float | None
    high: float | None


@value
class Speedup:
    """The experiments of a `Curve` at one virtual speed-up.

    Attributes:
        virtual_speedup: How much faster the selection seemed.
        experiments: How many there are.
        visits: Their visits to the progress point, or the arrivals of their requests.
        period: The nanoseconds between two visits, or that a request takes.
        program_speedup: How much shorter that is than at 0%, if there are experiments at 0%.
        spread: The standard deviation of the single experiments' program speed-ups.
    """

    virtual_speedup: int
    experiments: int
    visits: int
    period: float
    program_speedup: Figure | None
    spread: float | None


@value
class Curve:
    """The effect of one line or function on one progress point.

    Attributes:
        selection: What was sped up: `FILE:LINE`, or the demangled function.
        is_function: Whether that is a whole function.
        function: Its function, demangled, or empty.
        file: Its source file, or empty.
        line: The line in that file, or 0.
        progress_point: Where progress was measured.
        kind: What that point measures.
        experiments: How many experiments it has.
        rank: Its place among the curves of its point, from 1. With too little data this is None,
            and so are `verdict` and `gain`.
        verdict: Which side of 0 the gain's interval lies on.
        gain: The program's speed-up for each 10% that the selection gets faster.
        missing: The experiments that it still needs to be ranked, in words.
        impact: AMD's figure: the area under the curve.
        disagreement: How the inputs differ by more than their noise explains, in words.
        speedups: Its experiments, by virtual speed-up.
    """

    selection: str
    is_function: bool = field(repr=False)
    function: str = field(repr=False)
    file: str = field(repr=False)
    line: int = field(repr=False)
    progress_point: str
    kind: Literal["throughput", "latency"]
    experiments: int
    rank: int | None
    verdict: Literal["gain", "unclear", "loss"] | None
    gain: Figure | None
    missing: str | None = field(repr=False)
    impact: Figure | None = field(repr=False)
    disagreement: str | None = field(repr=False)
    speedups: tuple[Speedup, ...]


@value
class ProgramChange:
    """How much faster the program really is than in the earlier runs, by the experiments at 0%."""

    progress_point: str
    kind: Literal["throughput", "latency"]
    speedup: Figure
    experiments: int


@value
class CurveChange:
    """One curve in the earlier runs and in the later. `change` is that of its gain, if known."""

    before: Curve | None
    after: Curve | None
    change: Figure | None


@value
class Report:
    """What to optimize. It prints as `symarc report --all` does, and a notebook shows its picture.

    Attributes:
        ranked: The curves of each progress point, with the surest gain first.
        unranked: Those with too little data.
        runs: How many runs were pooled.
        experiments: How many experiments those have.
        impossible: How many of those are left out, for a duration or a count that cannot be.
        against: The report of the earlier runs, if some were given.
        program_changes: Against those, the program's speed-up at each progress point.
        changes: Against those, the change of each curve.
        svg: A picture with a chart for each curve.
    """

    ranked: tuple[Curve, ...]
    unranked: tuple[Curve, ...]
    runs: int
    experiments: int
    impossible: int
    against: "Report | None"
    program_changes: tuple[ProgramChange, ...]
    changes: tuple[CurveChange, ...]
    svg: str = field(repr=False)
    _text: str = field(repr=False)
    _paths: tuple[bytes, ...] = field(repr=False, compare=False)

    def save(self, path: Path, *, force: bool = False) -> None:
        """Writes the picture as SVG. Without `force`, it replaces no input, profile or binary."""
        loader = make_loader({}, force=force)
        _native.save_picture(loader, os.fsencode(path), list(self._paths), self.svg)

    def _repr_svg_(self) -> str:
        return self.svg

    def __str__(self) -> str:
        return self._text.rstrip("\n")


def report(
    inputs: Inputs,
    *,
    against: Inputs | None = None,
    on_error: OnError | None = None,
    **options: Unpack[LoadOptions],
) -> Report:
    """Ranks the lines and functions of causal profiles by how much faster they make the program.

    A run counts once. If no figure can be had, a warning says how to record a profile with some.

    Args:
        inputs: Files and folders, or documents, as for `columns`.
        against: Earlier runs to compare with. A run that is on both sides counts as earlier.
        on_error: As for `columns`.
        **options: How the inputs are read and filtered: see `LoadOptions`.

    Raises:
        Error: An input is bad, or with `on_error` all are.
    """
    all_paths: list[bytes] = []

    def side(given: Inputs) -> _native.Job | list[tuple[_native.Document, bytes]]:
        paths, documents = sort_out(given, on_error is not None or bool(options))
        all_paths.extend(os.path.abspath(path) for path in encode_paths(paths))
        return with_names(documents) if documents else make_job(paths, on_error, False, options)

    return _native.report(side(inputs), None if against is None else side(against), all_paths)
