import pickle
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy
import pandas
import pyarrow
import pytest

import symarc
from recordings import (
    ARCHIVES,
    BINARIES,
    LEDGER,
    LEDGER_BUILD_ID,
    PROFILE,
    SAMPLES,
    llvm_frames,
    llvm_rows,
    rows_of,
)

EXPECTED = llvm_frames(LEDGER.name)
MESH_BINARY = BINARIES / "mesh-clang-O2"


@pytest.mark.parametrize(
    "as_array",
    [
        iter,
        numpy.array,
        lambda it: numpy.array(it, "uint16"),
        lambda it: numpy.array(it, ">u8"),
        lambda it: numpy.array(it, object),
        lambda it: numpy.array(it, "uint64").repeat(2)[::2],
        lambda it: pyarrow.array([0, *it], "uint64")[1:],
        lambda it: pyarrow.chunked_array([it[:7], it[7:]]),
        lambda it: pandas.Series(it, dtype="UInt64"),
        lambda it: pandas.Series(it, dtype="int64[pyarrow]"),
    ],
)
def test_any_array_gives_llvms_frames(as_array):
    columns = symarc.open(LEDGER).lookup_columns(as_array([1, *EXPECTED]))
    assert list(columns) == ["position", "depth", "function", "file", "line", "column"]
    assert rows_of(columns) == llvm_rows([[], *EXPECTED.values()])


@pytest.mark.parametrize(
    ("addresses", "expected"),
    [
        (numpy.array([1, -1]), OverflowError),
        (pyarrow.array([1, -1]), OverflowError),
        (numpy.array([1.0]), TypeError),
        (numpy.array([[1, 2]]), TypeError),
        (pandas.DataFrame([1, 2]), TypeError),
        (numpy.ma.array([1, 2], mask=[False, True]), TypeError),
        (pyarrow.array([1, None]), TypeError),
        (pyarrow.array(["1"]), TypeError),
        (pandas.Series([1, None], dtype="UInt64"), TypeError),
        (bytes(8), TypeError),
    ],
)
def test_an_array_that_holds_no_addresses_is_refused(addresses, expected):
    with pytest.raises(expected):
        symarc.open(LEDGER).lookup_columns(addresses)


def test_pandas_arrow_numpy_and_a_pickle_have_the_same_cells():
    expected = llvm_frames(MESH_BINARY.name)
    index = pickle.loads(pickle.dumps(symarc.open(MESH_BINARY)))
    columns = index.lookup_columns(numpy.array(list(expected)) + 1, kind="return")
    for converted in (
        pandas.DataFrame(columns).to_dict("list"),
        pyarrow.table(columns).to_pydict(),
        {name: numpy.asarray(column) for name, column in columns.items()},
        pickle.loads(pickle.dumps(columns)),
    ):
        assert rows_of(converted) == llvm_rows(expected.values())


def test_a_frame_has_no_object_for_a_row_and_each_name_once():
    index, addresses = symarc.open(MESH_BINARY), list(llvm_frames(MESH_BINARY.name))
    pandas.DataFrame(index.lookup_columns(addresses))
    many = numpy.array(20 * addresses)
    tracemalloc.start()
    frame = pandas.DataFrame(index.lookup_columns(many))
    taken, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert taken < 24 * len(frame)
    assert list(frame["function"].cat.categories) == sorted(set(frame["function"]))


def test_a_frame_can_be_changed_and_leaves_its_columns_alone():
    columns = symarc.open(LEDGER).lookup_columns([0x21F0])
    frame = pandas.DataFrame(columns)
    frame.loc[0, ["function", "line"]] = "slack", 1
    assert rows_of(columns) == llvm_rows([EXPECTED[0x21F0]])


def test_a_column_reads_as_a_list():
    names = symarc.open(LEDGER).lookup_columns([0x21F0])["function"]
    assert names == ["ceil_to", "slack", "reserve"] != names[:2]
    assert (names[-1], names[::-2], "slack" in names) == ("reserve", ["reserve", "ceil_to"], True)
    assert repr(names) == "<symarc.Column of 3: 'ceil_to', 'slack', 'reserve'>"
    with pytest.raises(IndexError):
        names[3]


def test_no_addresses_give_columns_of_the_same_types():
    empty, full = (symarc.open(LEDGER).lookup_columns(it) for it in (numpy.array([]), [0x21F0]))
    assert len(pandas.DataFrame(empty)) == 0
    assert pyarrow.table(empty).schema == pyarrow.table(full).schema


@pytest.mark.parametrize(
    ("inputs", "table"),
    [
        ([PROFILE, ARCHIVES / "causal-omnitrace-1.8.json"], "samples"),
        (SAMPLES / "causal/profiler.coz", "speedups"),
        (LEDGER, "rows"),
    ],
)
def test_flat_tables_keep_their_gaps_and_flags(inputs, table):
    columns = symarc.columns(inputs, table)
    assert pyarrow.table(columns).to_pydict() == columns
    frame = pandas.DataFrame(columns).astype(object)
    assert frame.where(frame.notna(), None).to_dict("list") == columns


def test_a_name_that_is_not_utf8_stays_in_pandas_and_is_escaped_in_arrow():
    columns = symarc.columns(ARCHIVES / "raw-bytes.json", "symbols")
    assert "/project/caf\udce9.c" in list(pandas.DataFrame(columns)["file"])
    assert r"/project/caf\xe9.c" in pyarrow.table(columns)["file"].to_pylist()


@pytest.mark.parametrize(
    ("absent", "use"),
    [
        ("numpy pandas pyarrow", "list(index.lookup_columns([0x21F0])['line'])"),
        ("pandas pyarrow", "numpy.array(index.lookup_columns(numpy.array([0x21F0]))['line'])"),
        ("numpy pandas", "pyarrow.table(index.lookup_columns(pyarrow.array([0x21F0])))['line']"),
    ],
)
def test_no_other_package_is_needed(absent, use):
    script = f"""
import sys
sys.modules.update(dict.fromkeys({absent.split()}))
import symarc
numpy, pyarrow = (name in sys.modules or __import__(name) for name in ("numpy", "pyarrow"))
index = symarc.open(sys.argv[1])
assert [int(line) for line in {use}] == [9, 13, 9]
"""
    subprocess.run([sys.executable, "-c", script, LEDGER], check=True)


@pytest.mark.parametrize(
    "as_column",
    [
        list,
        lambda it: [each and bytes.fromhex(each) for each in it],
        lambda it: numpy.array(it, object),
        pandas.Series,
        lambda it: [each or float("nan") for each in it],
        lambda it: pandas.Series(it, dtype="string").to_numpy(),
        lambda it: pandas.Series(it, dtype="category"),
        pyarrow.array,
        lambda it: pyarrow.chunked_array([it[:2], it[2:]], "string").dictionary_encode(),
    ],
)
def test_a_fleets_sample_gets_frames_or_a_reason(as_column):
    symarc.extract_all([LEDGER, MESH_BINARY], "store", format="symidx", layout="build-id")
    mesh_id, (in_mesh, mesh_frames) = (
        symarc.open(MESH_BINARY).binary.build_id,
        llvm_frames(MESH_BINARY.name).popitem(),
    )
    build_ids = as_column([LEDGER_BUILD_ID, None, mesh_id, 20 * "ab", LEDGER_BUILD_ID])
    with pytest.warns(symarc.SymarcWarning, match="abab.*no file has this build id"):
        columns = symarc.lookup_columns(
            build_ids, numpy.array([0x21F0, 0, in_mesh, 1, 2**40]), debug_dirs="store"
        )
    named = [(*row, None) for row in llvm_rows([EXPECTED[0x21F0], [], mesh_frames])]
    reasons = {1: "no-module", 3: "unreadable", 4: "no-symbol"}
    unnamed = [(position, 0, None, None, 0, 0, reason) for position, reason in reasons.items()]
    assert rows_of(columns) == sorted(named + unnamed)


def test_a_fleets_lookups_fill_the_cache():
    file = Path(f"debug/.build-id/{LEDGER_BUILD_ID[:2]}/{LEDGER_BUILD_ID[2:]}.debug")
    file.parent.mkdir(parents=True)
    shutil.copy(LEDGER, file)
    first = symarc.lookup_columns([LEDGER_BUILD_ID], [0x21F0], debug_dirs="debug", cache="cache")
    file.unlink()
    again = symarc.lookup_columns([LEDGER_BUILD_ID], [0x21F0], debug_dirs="debug", cache="cache")
    assert first == again and again["line"] == [9, 13, 9]


@pytest.mark.filterwarnings("ignore:.*(drops|leaves out|unwind):symarc.SymarcWarning")
def test_a_symbol_file_without_offsets_gives_a_reason_and_no_guess():
    symarc.extract_all(LEDGER, "store", format="sym", layout="breakpad")
    with pytest.warns(symarc.SymarcWarning, match="where the binary's file is loaded"):
        columns = symarc.lookup_columns([LEDGER_BUILD_ID], [0x21F0], debug_dirs="store")
    assert columns["reason"] == ["unreadable"]


@pytest.mark.parametrize(
    ("build_ids", "expected", "message"),
    [
        (LEDGER_BUILD_ID, TypeError, "for each sample"),
        ([1], TypeError, "int"),
        (numpy.array([b"\xab\0"]), TypeError, "final zeros"),
        (["xyz"], ValueError, "xyz"),
        (2 * [LEDGER_BUILD_ID], ValueError, "2 build ids and 1 file offsets"),
    ],
)
def test_bad_build_ids_are_refused(build_ids, expected, message):
    with pytest.raises(expected, match=message):
        symarc.lookup_columns(build_ids, [1])
