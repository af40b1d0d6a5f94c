import errno
import functools
import io
import pickle
import warnings
from pathlib import Path

import pytest

import symarc
from recordings import LEDGER, MESH, PROFILE
from symarc.testkit import Generator


@pytest.mark.parametrize(
    "call",
    [
        symarc.open,
        symarc.load,
        symarc.merge,
        lambda path: symarc.columns(path, "symbols"),
        lambda path: symarc.Process(maps=path),
        lambda path: symarc.load(MESH).save(path),
    ],
)
def test_a_missing_file_is_pythons_own_error_too(call):
    with pytest.raises(FileNotFoundError) as raised:
        call("gone/caf\udce9.json")
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert isinstance(error, symarc.Error)
        assert (error.kind, error.errno) == ("io", errno.ENOENT)
        assert error.path == error.filename == "gone/caf\udce9.json"
        assert str(error).startswith("gone/caf")


def test_a_folder_is_no_source():
    with pytest.raises(IsADirectoryError):
        symarc.load(".")


def test_an_error_has_its_place():
    lines = MESH.read_text().split("\n")
    position = lines.index('   "line": 733,')
    lines[position] = '   "line": [],'
    Path("bad.json").write_text("\n".join(lines))
    with pytest.raises(symarc.Error, match=rf"^bad\.json:{position + 1}:") as raised:
        symarc.load("bad.json")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.kind, error.path, error.field) == ("malformed", "bad.json", "symbols[1].line")
    assert (error.line, error.offset) == (position + 1, None)
    assert lines[position].index("[") <= error.column <= len(lines[position])
    assert not isinstance(error, OSError)


def test_a_changed_byte_fails_the_checksum():
    content = symarc.load(MESH).to_bytes("bincode").replace(b"mesh.cpp", b"mash.cpp")
    with pytest.raises(symarc.Error) as raised:
        symarc.load(io.BytesIO(content))
    assert raised.value.kind == "checksum"


def test_a_warning_names_the_callers_line_and_can_be_an_error():
    Path("cut.json").write_bytes(PROFILE.read_bytes()[:-100])
    with pytest.warns(symarc.SymarcWarning, match="salvaged 1 whole record") as caught:
        symarc.load("cut.json", salvage=True)
    assert [each.filename for each in caught] == [__file__]
    with warnings.catch_warnings(action="error"):
        with pytest.raises(symarc.SymarcWarning):
            symarc.load("cut.json", salvage=True)
        symarc.load(PROFILE)


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        (-1, OverflowError),
        (2**64, OverflowError),
        (1.0, TypeError),
        ("0x10", TypeError),
        (None, TypeError),
    ],
)
def test_a_bad_address_is_refused(address, expected):
    Path("maps").write_text(f"1000-3000 r-xp 1000 08:02 41 {LEDGER}\n")
    for target in (symarc.open(LEDGER), symarc.Process(maps="maps")):
        with pytest.raises(expected):
            target.lookup(address)
        with pytest.raises(expected):
            target.lookup_all([0x1040, address])


@pytest.mark.parametrize(
    ("call", "expected", "message"),
    [
        (lambda: symarc.open(3), TypeError, "PathLike"),
        (lambda: symarc.open(io.StringIO()), TypeError, "binary mode"),
        (lambda: symarc.load(MESH.read_bytes()), TypeError, "BytesIO"),
        (lambda: symarc.open("a\0b"), symarc.Error, "NUL"),
        (lambda: symarc.open(LEDGER, threads=-1), ValueError, "threads"),
        (lambda: symarc.open(LEDGER, gpu=90), TypeError, "gpu"),
        (lambda: symarc.open(LEDGER).lookup(1, kind="call"), ValueError, "instruction, return"),
        (lambda: symarc.open(LEDGER).lookup_all(1), TypeError, "iterable"),
        (lambda: symarc.open(LEDGER).lookup_all(bytes(8)), TypeError, "not bytes"),
        (lambda: symarc.open(LEDGER).lookup_all(""), TypeError, "not str"),
        (lambda: symarc.open(LEDGER).lookup_stack(bytearray(8)), TypeError, "not bytearray"),
        (lambda: symarc.open(LEDGER).find(1), TypeError, "str or bytes"),
        (lambda: symarc.open_build_id("xyz"), ValueError, "xyz"),
        (lambda: symarc.Index(LEDGER), TypeError, "symarc.open"),
        (lambda: symarc.Process(), TypeError, "pid or maps"),
        (lambda: symarc.Process(-1), OverflowError, None),
        (lambda: symarc.Process(2**32 - 1), ProcessLookupError, None),
        (lambda: symarc.load(MESH, salvge=True), TypeError, "salvge"),
        (lambda: symarc.load(MESH, function_scope="("), ValueError, "filter"),
        (lambda: symarc.load(MESH).save("mesh.txt"), ValueError, "names no format"),
        (lambda: symarc.load(MESH).save(io.BytesIO()), TypeError, "format="),
        (lambda: symarc.load(MESH).save(io.StringIO(), format="json"), TypeError, "binary mode"),
        (lambda: symarc.load(MESH).to_bytes("yaml"), ValueError, "bincode"),
        (lambda: symarc.load(MESH).to_bytes("json", class_version=-1), ValueError, "0, 1"),
        (lambda: symarc.columns(MESH, "symbol"), ValueError, "progress-points"),
        (lambda: symarc.merge(MESH, on_error="skip"), TypeError, "callable"),
        (lambda: symarc.merge([]), ValueError, "no inputs"),
        (lambda: symarc.merge([MESH, symarc.load(MESH)]), TypeError, "all paths"),
        (lambda: symarc.merge([symarc.load(MESH)], salvage=True), TypeError, "only paths"),
        (lambda: Generator().try_reader(lambda data: None), TypeError, "data, format"),
        (lambda: Generator().try_reader(None), TypeError, "not a callable"),
        (lambda: Generator(-1), OverflowError, None),
        (lambda: Generator(count=2**64), ValueError, "count"),
        (lambda: Generator(formats="symidx"), ValueError, "msgpack"),
        (lambda: Generator(without="cuts"), ValueError, "deep-nesting"),
        (lambda: Generator().case_from_bytes("text"), TypeError, "bytes"),
    ],
)
def test_a_bad_argument_is_refused(call, expected, message):
    with pytest.raises(expected, match=message):
        call()


def test_an_option_that_would_do_nothing_is_refused():
    for call in (symarc.open, symarc.load, functools.partial(symarc.convert, target="out.xml")):
        with pytest.raises(ValueError, match="only to a binary"):
            call(MESH, debug_file=LEDGER)
    symarc.convert(LEDGER, "ledger.symidx")
    with pytest.raises(ValueError, match="does not apply to an index"):
        symarc.open("ledger.symidx", remap={"/project": "/src"})
