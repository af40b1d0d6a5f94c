import lzma
import pickle
import threading
from pathlib import Path

import pandas
import pytest

import symarc
from recordings import (
    ARCHIVES,
    LEDGER,
    LEDGER_BUILD_ID,
    MESH,
    PROFILE,
    of_rank,
    parsed,
    saved_records,
)

RECORDS = saved_records(PROFILE)


def test_profiles_merge_in_order(run):
    merged = symarc.merge(run)
    assert [record.startup_time for record in merged] == [
        int(f"{rank}{each['startup_time']}") for rank in (1, 2, 10) for each in RECORDS
    ]
    files = [run / f"rank-{rank}/experiments.json" for rank in (1, 2, 10)]
    assert merged == symarc.merge(files, threads=1) == symarc.merge(map(symarc.load, files))


@pytest.mark.parametrize("read", [str, symarc.load])
def test_a_run_counts_once(read):
    twice = [read(PROFILE), read(PROFILE.with_suffix(".xml"))]
    for pool in (symarc.merge, lambda inputs: symarc.columns(inputs, "samples")):
        with pytest.warns(symarc.SymarcWarning, match="out 8 experiments and 8 samples") as caught:
            pooled = pool(twice)
        assert pooled == pool(PROFILE)
        assert [each.message.kind for each in caught] == ["repeated-input"]


def test_a_merge_is_saved_over_an_input_only_with_all_of_it(run):
    output = run / "all.json"
    symarc.merge(run).save(output)
    first_result = output.read_bytes()
    with pytest.warns(symarc.SymarcWarning, match="left out 24 experiments"):
        again = symarc.merge(run)
    again.save(output)

    part = again.filter(source_scope="project")
    for merged in (part, symarc.merge([part]), pickle.loads(pickle.dumps(part))):
        with pytest.raises(symarc.Error, match=r"would lose \d+ experiments"):
            merged.save(output)
    assert output.read_bytes() == first_result
    part.save(output, force=True)
    assert symarc.load(output) == part


def test_a_conversion_replaces_another_run_only_by_force(run):
    first, second = (run / f"rank-{rank}/experiments.json" for rank in (1, 2))
    with pytest.raises(symarc.Error, match=r"would lose 2 runs.*force=True"):
        symarc.convert(first, second)
    with pytest.raises(symarc.Error, match="would lose 2 runs"):
        symarc.convert_all(first, second.parent, format="json")
    with first.open("rb") as file, pytest.raises(symarc.Error, match="would lose"):
        symarc.convert(file, first, source_scope="project")
    assert [first.read_bytes(), second.read_bytes()] == [of_rank(PROFILE, 1), of_rank(PROFILE, 2)]

    symarc.convert_all(first, second.parent, format="json", force=True)
    symarc.convert(PROFILE, first, force=True)
    assert [first.read_bytes(), second.read_bytes()] == [PROFILE.read_bytes(), of_rank(PROFILE, 1)]


def test_a_file_of_another_kind_is_left_out_even_if_it_comes_first():
    errors = []
    merged = symarc.merge([MESH, PROFILE], expect=symarc.CausalProfile, on_error=errors.append)
    assert merged == symarc.load(PROFILE)
    assert [error.path for error in errors] == [str(MESH)]


def test_the_parts_of_a_table_merge_into_it():
    table = symarc.load(MESH)
    parts = [table.filter(function_scope="mesh"), table.filter(function_exclude="mesh"), table]
    assert 0 < len(parts[0]) < len(table)
    assert {each.low for each in symarc.merge(parts)} == {
        each["address"]["low"] for each in parsed(MESH)["symbols"]
    }
    assert symarc.merge(parts) == symarc.merge(MESH)


def test_only_symbols_merge_across_layouts():
    paths = [PROFILE, ARCHIVES / "causal-omnitrace-1.8.json"]
    for inputs in (paths, map(symarc.load, paths)):
        with pytest.raises(symarc.Error, match="cannot merge"):
            symarc.merge(inputs)
    with pytest.warns(symarc.SymarcWarning, match="sampled frames"):
        assert isinstance(symarc.merge(paths, symbols_only=True), symarc.SymbolTable)


def test_mixed_root_keys_are_warned_of(run):
    paths = [run / "rank-1/experiments.json", ARCHIVES / "causal-omnitrace-1.10.json"]
    with pytest.warns(symarc.SymarcWarning, match="root key is `omnitrace`") as caught:
        assert symarc.merge(paths) == symarc.merge(map(symarc.load, paths))
    of_files, of_documents = (each.message for each in caught)
    assert (str(of_documents), vars(of_documents)) == (str(of_files), vars(of_files))


def test_bad_inputs_are_salvaged_or_left_out(run):
    cut, empty = run / "rank-1/experiments.json", run / "rank-2/experiments.json"
    cut.write_bytes(cut.read_bytes()[:-100])
    empty.write_bytes(b"")
    with pytest.raises(symarc.Error) as raised:
        symarc.merge(run)
    assert (raised.value.kind, raised.value.path) == ("truncated", str(cut))

    errors = []
    with pytest.warns(symarc.SymarcWarning) as caught:
        merged = symarc.merge(run, salvage=True, on_error=errors.append)
    assert [len(record.samples) for record in merged] == [4, 3, 4, 4]
    assert [(each.message.kind, each.message.path) for each in caught] == [("salvaged", str(cut))]
    assert [(error.kind, error.path) for error in errors] == [("unrecognized", str(empty))]


def test_an_input_that_does_not_go_with_the_others_is_left_out():
    errors = []
    assert len(symarc.merge([PROFILE, MESH], on_error=errors.append)) == len(RECORDS)
    assert [error.path for error in errors] == [str(MESH)]


def test_on_error_can_end_the_work():
    seen = []

    def give_up(error):
        seen.append(error.path)
        raise RuntimeError("enough")

    with pytest.raises(RuntimeError, match="enough"):
        symarc.columns([PROFILE, "gone.json", "lost.json"], "samples", on_error=give_up)
    assert seen == ["gone.json"]


def test_many_files_convert_in_their_layout(run):
    symarc.convert_all(run, "packed", format="xml.xz")
    files = sorted(Path("packed").glob("rank-*/experiments.xml.xz"))
    assert [lzma.decompress(file.read_bytes()) for file in files] == [
        of_rank(PROFILE.with_suffix(".xml"), rank) for rank in (1, 10, 2)
    ]


def test_a_conversion_says_what_became_of_each_input(run):
    cut, empty, whole = (run / f"rank-{rank}/experiments.json" for rank in (1, 2, 10))
    assert len(symarc.convert_all(run, "before", format="xml").written) == 3
    cut.write_bytes(PROFILE.read_bytes()[:-100])
    empty.write_bytes(b"")

    # Warnings are errors here, and on_error may use the package too.
    result = symarc.convert_all(
        run, "out", format="xml", salvage=True, on_error=lambda error: symarc.load(MESH)
    )
    assert result.written == {
        str(cut): "out/rank-1/experiments.xml",
        str(whole): "out/rank-10/experiments.xml",
    }
    assert result.salvaged == (str(cut),)
    assert [error.path for error in result.left_out] == [str(empty)]


def test_pandas_takes_the_columns(run):
    frame = pandas.DataFrame(symarc.columns(run, "progress-points"))
    saved = [
        point
        for record in RECORDS
        for each in record["experiments"]
        for point in each["progress_points"]
    ]
    for name in ("name", "hash", "delta"):
        assert list(frame[name]) == 3 * [point[name] for point in saved]
    assert [Path(path).parent.name for path in frame["input"].unique()] == [
        "rank-1",
        "rank-2",
        "rank-10",
    ]


@pytest.mark.parametrize(
    "table", ["symbols", "rows", "inlines", "experiments", "progress-points", "samples"]
)
def test_a_document_has_the_columns_of_its_file(table):
    path = ARCHIVES / "causal-omnitrace-1.8.json"
    columns = symarc.columns(symarc.load(path), table)
    assert columns == symarc.columns(path, table)
    both = [path, Path("other.json")]
    both[1].write_bytes(of_rank(path, 1))
    assert symarc.columns(map(symarc.load, both), table) == symarc.columns(both, table)
    assert len(pandas.DataFrame(columns)) == len(columns["input"]) > 0


def test_addresses_stay_exact_in_pandas():
    path = ARCHIVES / "edge-values.json"
    frame = pandas.DataFrame(symarc.columns(path, "symbols"))
    assert list(frame["low"]) == [each["address"]["low"] for each in parsed(path)["symbols"]]


def test_addresses_stay_exact_beside_missing_ones():
    old = str(RECORDS[0]["samples"][0]["info"]["address"]).encode()
    Path("high.json").write_bytes(PROFILE.read_bytes().replace(old, b"%d" % (2**62 + 1)))
    columns = symarc.columns(["high.json", ARCHIVES / "causal-omnitrace-1.8.json"], "samples")
    addresses = pandas.DataFrame(columns)["address"]
    assert int(addresses.iloc[0]) == columns["address"][0] == 2**62 + 1
    assert addresses.iloc[-1] is pandas.NA and columns["address"][-1] is None


def test_on_error_is_called_on_the_callers_thread():
    threads = []
    symarc.merge([PROFILE, "gone.json"], on_error=lambda _: threads.append(threading.get_ident()))
    assert threads == [threading.get_ident()]


@pytest.mark.filterwarnings("ignore::symarc.SymarcWarning")
def test_binaries_go_into_a_store_and_that_into_another():
    # A debug id is the start of the build id, with its first three fields reversed, and an age.
    place = "first/ledger-gcc-O2/E951C6D930688FC97BF7D0218C2C647B0/ledger-gcc-O2.sym"
    made = symarc.extract_all(LEDGER, "first", format="sym", layout="breakpad")
    assert made.written == {str(LEDGER): place}
    made = symarc.convert_all("first", "second", format="gsym", layout="build-id")
    assert made.written == {place: f"second/.build-id/d9/{LEDGER_BUILD_ID[2:]}.gsym"}
    index = symarc.open_build_id(LEDGER_BUILD_ID, debug_dirs="second")
    assert [frame.line for frame in index.lookup(0x21F0)] == [9, 13, 9]
    with pytest.raises(ValueError, match="breakpad, build-id"):
        symarc.convert_all("first", "third", format="sym", layout="flat")


def test_lines_and_inlines_can_be_left_out():
    table = symarc.load(LEDGER, lines=False, inlines=False)
    assert len(table) > 0 and not any(symbol.rows or symbol.inlines for symbol in table)


@pytest.mark.filterwarnings("ignore::symarc.SymarcWarning")
def test_relative_addresses_get_their_base():
    Path("app.sym").write_text("MODULE Linux x86 0 app\nFUNC 1000 20 0 main\n")
    symarc.convert("app.sym", "app.symidx", base_address=0x400000)
    for index in (symarc.open("app.symidx"), symarc.open("app.sym", base_address=0x400000)):
        assert index.lookup(0x401010)[0].function == "main"
    with pytest.raises(OverflowError, match="base_address"):
        symarc.load("app.sym", base_address=-1)


def test_speedups_are_of_all_documents_together():
    path = ARCHIVES / "../../samples/causal/mesh.coz"
    columns = symarc.columns(path, "speedups")
    assert columns == symarc.columns(symarc.load(path), "speedups")
    assert sum(columns["experiments"]) == path.read_text().count("selected=")
