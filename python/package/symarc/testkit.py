"""Seeded archives with verdicts, for testing and fuzzing your own reader of them.

A `Generator` makes cases. Each is one file with a verdict: a correct reader must accept it, or
must refuse it. The verdict follows from how the file was made, and from no reader.
"""

import dataclasses
import inspect
import json
import operator
import sys
import textwrap
import traceback
from collections.abc import Callable, Iterable
from typing import Any, Literal, SupportsIndex, final

from symarc import _native
from symarc._errors import Error
from symarc._items import Items
from symarc._value import counted, value

__all__ = ["Case", "Finding", "Generator", "Report"]


@value
class Case:
    """One file, and what is known of it from its making.

    Attributes:
        data: The file's bytes.
        format: `json`, `xml`, `bincode` or `msgpack`.
        kind: `realistic`, `edge` or `broken`.
        layout: `table`, or the profiles `omnitrace-1.8`, `omnitrace-1.10` and `rocprofsys`.
        verdict: Whether a correct reader must `accept` it or `refuse` it.
        reason: Why it has that verdict.
        field: The path of its defect, such as `symbols[3].line`, unless that is the whole file's.
        features: The names of all the values, spellings and defects that it has.
    """

    data: bytes = dataclasses.field(repr=False)
    format: Literal["json", "xml", "bincode", "msgpack"]
    kind: Literal["realistic", "edge", "broken"]
    layout: Literal["table", "omnitrace-1.8", "omnitrace-1.10", "rocprofsys"]
    verdict: Literal["accept", "refuse"]
    reason: str
    field: str | None
    features: tuple[str, ...]
    _expected: bytes | None = dataclasses.field(repr=False)

    @property
    def expected(self) -> dict[str, Any] | None:
        """What the file holds, as the profiler's JSON would be parsed. A broken file has None."""
        if self._expected is None:
            return None
        document: dict[str, Any] = json.loads(self._expected.decode("utf-8", "surrogateescape"))
        return document

    def check(self, document: object) -> None:
        """Asserts that a reader which has accepted the file has read it right.

        `document` is in the profiler's JSON, as a dict or as text. A dict's strings may be bytes.
        It is compared with `expected` by meaning: class versions, `dfunc`, unknown keys and keys
        at their defaults do not count.

        Raises:
            AssertionError: A value differs, or the file is a broken one.
        """
        if self._expected is None:
            raise AssertionError(f"the file must be refused: {self.reason}")
        if document is None:
            raise AssertionError("the reader has returned no document")
        output = _as_json(document)
        difference = _native.Generator.first_difference(self.layout, self._expected, output)
        if difference is not None:
            raise AssertionError(difference)


@value
class Finding:
    """One fault of a reader, with a minimized file that shows it.

    Attributes:
        problem: The reader has `accepted` a broken file, `refused` a valid one, `changed` a
            value, given `bad-output` that is not JSON, or met with a `crash`.
        cause: The features that the file could not do without.
        detail: What the reader raised or returned.
        traceback: For a crash, where the reader raised on the minimized file.
        count: How many of the files failed in this way.
        case: The minimized file.
    """

    problem: Literal["crash", "changed", "accepted", "refused", "bad-output"]
    cause: tuple[str, ...]
    detail: str
    traceback: str | None = dataclasses.field(repr=False)
    count: int
    case: Case

    def __str__(self) -> str:
        cause = ", ".join(self.cause) or f"an ordinary file of the layout {self.case.layout}"
        headline = f"{self.problem} ({self.case.format}, {counted(self.count, 'case')}): {cause}"
        details = self.traceback or self.detail
        if self.case.verdict == "refuse":
            details += f"\nthe file is broken: {self.case.reason}"
        return f"{headline}\n{textwrap.indent(details, '  ')}"


@value
class Report:
    """What `Generator.try_reader` has found. Print it to read it.

    Attributes:
        findings: One for each fault, the gravest first. A correct reader has none.
        cases: How many cases the reader was tried on.
        compared: For how many of them it returned a document whose values were compared. If
            that is 0, only its verdicts were checked.
    """

    findings: tuple[Finding, ...]
    cases: int
    compared: int

    def __str__(self) -> str:
        summary = (
            f"{counted(len(self.findings), 'finding')} in {counted(self.cases, 'case')}; "
            f"the values of {self.compared} were compared"
        )
        return "\n".join([*map(str, self.findings), summary])


@final
class Generator(Items[Case]):
    """The `count` cases that `symarc fuzz corpus` writes, to index or to loop over.

    A case depends only on the seed, its position and these settings, on every machine. Each
    setting that is a list takes one name or several, and an empty one narrows nothing.

    Args:
        seed: Any number from 0 to 2**64 - 1.
        count: How many cases there are. Every feature turns up within 150.
        formats: Only these formats. `Case` lists them, and the kinds and the layouts.
        kinds: Only these kinds.
        layouts: Only these layouts.
        class_version: 0 keeps to the keys that the profiler saves, and 1 adds symarc's. The
            default also has versions yet to come.
        utf8: Keeps every string, and the encoding of JSON and XML, to UTF-8.
        xml_root: Only this root element: `timemory_xml` or `cereal`.
        without: Leaves out these features, such as `deep-nesting`.

    Raises:
        ValueError: A name is not known. The message lists those that are.
    """

    __slots__ = ("_count", "_generator", "_seed")

    def __init__(
        self,
        seed: SupportsIndex = 0,
        *,
        count: SupportsIndex = 1000,
        formats: str | Iterable[str] = (),
        kinds: str | Iterable[str] = (),
        layouts: str | Iterable[str] = (),
        class_version: Literal[0, 1] | None = None,
        utf8: bool = False,
        xml_root: Literal["timemory_xml", "cereal"] | None = None,
        without: str | Iterable[str] = (),
    ) -> None:
        self._seed, self._count = operator.index(seed), operator.index(count)
        if not 0 <= self._count <= sys.maxsize:
            raise ValueError(f"count must be from 0 to {sys.maxsize}")
        self._generator = _native.Generator(
            seed=self._seed,
            formats=_names(formats),
            kinds=_names(kinds),
            layouts=_names(layouts),
            class_version=class_version,
            utf8=bool(utf8),
            xml_root=xml_root,
            without=_names(without),
        )

    def case_from_bytes(self, data: bytes | bytearray | memoryview) -> Case:
        """The case that a fuzzer's bytes stand for, such as those of atheris.

        They take the place of the seed and the position. A small change in them tends to make a
        small change in the file.
        """
        return self._generator.case_from_bytes(memoryview(data).tobytes())

    def try_reader(
        self,
        reader: Callable[[bytes, str], object],
        *,
        refusals: type[Exception] | tuple[type[Exception], ...] = (ValueError, Error),
    ) -> Report:
        """Tries a reader on every case, and reports one minimized finding for each fault.

        Args:
            reader: It is called with a file's bytes and its format, on this thread. It may return
                the document in the profiler's JSON, as a dict or as text, to have its values
                compared by meaning. Otherwise it returns None. Nothing stops it if it hangs.
            refusals: The exceptions by which it refuses a file. Any other counts as a crash.
        """
        _check_arguments(reader)

        def reply(data: bytes, format: str) -> tuple[str, bytes]:
            try:
                document = reader(data, format)
            except refusals as error:
                return "refused", _describe(error)
            except Exception as error:  # noqa: BLE001 - finding these is the point
                return "crashed", _describe(error)
            return "accepted", _as_json(document)

        report = self._generator.try_reader(reply, self._count)
        findings = tuple(_with_traceback(finding, reader) for finding in report.findings)
        return dataclasses.replace(report, findings=findings)

    def __len__(self) -> int:
        return self._count

    def _item(self, position: int) -> Case:
        return self._generator.case(position)

    def __repr__(self) -> str:
        return f"<symarc.testkit.Generator of {self._count} cases, seed {self._seed}>"


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _check_arguments(reader: Callable[[bytes, str], object]) -> None:
    """A reader that cannot be called would seem to crash on every file."""
    try:
        inspect.signature(reader).bind(b"", "json")
    except TypeError as error:
        raise TypeError(f"a reader is called as reader(data, format): {error}") from None
    except ValueError:
        # Some functions that are written in C do not tell their arguments.
        pass


def _with_traceback(finding: Finding, reader: Callable[[bytes, str], object]) -> Finding:
    """Repeats a crash. A trial has too many of them to keep the traceback of each."""
    if finding.problem == "crash":
        try:
            reader(finding.case.data, finding.case.format)
        except Exception:  # noqa: BLE001 - it is the crash
            # A report must print, whatever bytes the reader has put into its message.
            text = traceback.format_exc().encode("utf-8", "backslashreplace").decode()
            return dataclasses.replace(finding, traceback=text.rstrip())
    return finding


def _describe(error: Exception) -> bytes:
    return f"{type(error).__name__}: {error}".encode("utf-8", "backslashreplace")


def _as_json(document: object) -> bytes:
    if document is None:
        return b""
    if isinstance(document, bytes):
        return document
    if isinstance(document, str):
        return document.encode("utf-8", "surrogateescape")
    return json.dumps(document, default=_bytes_as_text).encode()


def _bytes_as_text(item: object) -> str:
    if not isinstance(item, bytes):
        name = type(item).__name__
        raise TypeError(f"a reader's document must be made of JSON's types and bytes, not {name}")
    return item.decode("utf-8", "surrogateescape")
