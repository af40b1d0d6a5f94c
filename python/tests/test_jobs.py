import lzma
import os
import pickle
import signal
import threading
from pathlib import Path

import pandas
import pytest

import symarc
from recordings import ARCHIVES, MESH, PROFILE, parsed, saved_records

RECORDS = saved_records(PROFILE)


def test_profiles_merge_in_order(run):
    merged = symarc.merge(run)
    assert [record.startup_time for record in merged] == 3 * [
        each["startup_time"] for each in RECORDS
    ]
    assert (
        merged
        == symarc.merge(run.glob("*/*.json"), threads=1)
        == symarc.merge(3 * [symarc.load(PROFILE)])
    )


def test_a_merge_is_not_saved_over_a_file_that_it_has_read(run):
    output = run / "all.json"
    with pytest.warns(symarc.SymarcWarning, match="would count its data twice"):
        symarc.merge(run).save(output)
    first_result = output.read_bytes()
    again = symarc.merge(run)
    pickled = pickle.loads(pickle.dumps(again))
    for merged in (again, again.filter(source_scope="project"), symarc.merge([again]), pickled):
        with pytest.raises(symarc.Error, match="would be read as an input"):
            merged.save(output)
    assert output.read_bytes() == first_result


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


def test_mixed_root_keys_are_warned_of():
    paths = [PROFILE, ARCHIVES / "causal-omnitrace-1.10.json"]
    with pytest.warns(symarc.SymarcWarning, match="root key is `omnitrace`") as caught:
        assert symarc.merge(paths) == symarc.merge(map(symarc.load, paths))
    of_files, of_documents = (each.message for each in caught)
    assert (str(of_documents), vars(of_documents)) == (str(of_files), vars(of_files))


def test_bad_inputs_are_salvaged_or_left_out(run):
    cut, empty = run / "rank-1/experiments.json", run / "rank-2/experiments.json"
    cut.write_bytes(PROFILE.read_bytes()[:-100])
    empty.write_bytes(b"")
    with pytest.raises(symarc.Error) as raised:
        symarc.merge(run)
    assert (raised.value.kind, raised.value.path) == ("truncated", str(cut))

    errors = []
    with pytest.warns(symarc.SymarcWarning) as caught:
        merged = symarc.merge(run, salvage=True, on_error=errors.append)
    assert len(merged) == 2 * len(RECORDS) - 1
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
    files = list(Path("packed").glob("rank-*/experiments.xml.xz"))
    assert [lzma.decompress(file.read_bytes()) for file in files] == 3 * [
        PROFILE.with_suffix(".xml").read_bytes()
    ]


def test_a_conversion_says_what_became_of_each_input(run):
    cut, empty, whole = (run / f"rank-{rank}/experiments.json" for rank in (1, 2, 10))
    assert len(symarc.convert_all(run, "out", format="xml").written) == 3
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
    assert symarc.columns(2 * [symarc.load(path)], table) == symarc.columns(2 * [path], table)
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
    assert (int(addresses.iloc[0]), addresses.iloc[-1]) == (2**62 + 1, None)


def test_ctrl_c_stops_a_job_between_inputs(run):
    first = run / "rank-1/experiments.json"
    first.unlink()
    os.mkfifo(first)

    def interrupt_and_feed():
        with first.open("wb") as pipe:
            signal.raise_signal(signal.SIGINT)
            pipe.write(PROFILE.read_bytes())

    # Python installs no handler if the tests are started in the background.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_and_feed, daemon=True).start()
    inputs = [run / f"rank-{rank}/experiments.json" for rank in (1, 2, 10)]
    with pytest.raises(KeyboardInterrupt):
        symarc.convert_all(inputs, "out", format="bincode", threads=1, on_error=print)
    signal.signal(signal.SIGINT, handler)
    assert Path("out/rank-1").exists()
    assert not Path("out/rank-10").exists()
