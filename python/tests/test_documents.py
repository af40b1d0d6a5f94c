import copy
import gzip
import io
import os
import pickle
from pathlib import Path

import pytest

import symarc
from recordings import (
    ARCHIVES,
    BINARIES,
    LEDGER,
    LEDGER_BUILD_ID,
    MESH,
    PROFILE,
    RECORDED,
    as_llvm,
    llvm_frames,
    parsed,
    saved_records,
)

PROFILES = ["causal-omnitrace-1.8", "causal-omnitrace-1.10", "causal-rocprofsys"]


def assert_same_place(ours, saved):
    assert (ours.mangled, ours.file, ours.line) == (saved["func"], saved["file"], saved["line"])
    assert [(each.mangled, each.file, each.line) for each in ours.inlines] == [
        (each["func"], each["file"], each["line"]) for each in saved["inlines"]
    ]
    assert [
        (row.low, row.high, row.file, row.line, row.column, row.discriminator) for row in ours.rows
    ] == [
        (
            row["address"]["low"],
            row["address"]["high"],
            row["file"],
            row["line"],
            row["col"],
            row["discriminator"],
        )
        for row in saved["dwarf_info"]
    ]


def assert_same_symbol(ours, saved):
    assert_same_place(ours, saved)
    assert (ours.low, ours.high) == (saved["address"]["low"], saved["address"]["high"])
    assert ours.load_address == saved["load_address"]


def assert_same_fields(ours, saved, names):
    assert {name: getattr(ours, name) for name in names.split()} == {
        name: saved[name] for name in names.split()
    }


@pytest.mark.parametrize("name", ["mesh", "edge-values", "raw-bytes"])
def test_a_table_has_the_saved_symbols(name):
    table = symarc.load(ARCHIVES / f"{name}.xml")
    for symbol, saved in zip(table, parsed(ARCHIVES / f"{name}.json")["symbols"], strict=True):
        assert_same_symbol(symbol, saved)
    assert table.convention == "rocprof"


@pytest.mark.parametrize("name", PROFILES)
def test_a_profile_has_the_saved_records(name):
    path = ARCHIVES / f"{name}.json"
    profile = symarc.load(path)
    assert [profile.profiler] == list(parsed(path))
    for record, saved_record in zip(profile, saved_records(path), strict=True):
        assert_same_fields(record, saved_record, "startup_time runtime")
        for experiment, saved in zip(record.experiments, saved_record["experiments"], strict=True):
            assert_same_fields(
                experiment, saved, "index virtual_speedup start_time end_time duration selected"
            )
            assert experiment.address == saved["selection"]["address"]
            assert_same_symbol(experiment.symbol, saved["selection"]["info"])
            for point, saved_point in zip(
                experiment.progress_points, saved["progress_points"], strict=True
            ):
                assert_same_fields(point, saved_point, "name hash delta arrival departure")
        for sample, saved in zip(record.samples, saved_record["samples"], strict=True):
            assert_same_fields(sample, saved, "count location")
            assert_same_place(sample, saved["info"])
            if "dlinfo" in saved:
                assert sample.address == saved["info"]["address"]
                assert sample.module == saved["dlinfo"]["location"]["name"]
            else:
                assert (sample.address, sample.module) == (None, None)


def test_a_binarys_table_has_its_inlined_calls():
    table = symarc.load(LEDGER)
    assert (table.convention, table.binary.build_id) == ("symarc", LEDGER_BUILD_ID)
    assert symarc.load(MESH).binary.build_id is None
    (reserve,) = (symbol for symbol in table if symbol.name == "reserve")
    assert (reserve.kind, reserve.outermost_function) == ("function", "reserve")
    (slack,) = (each for each in reserve.inlines if each.function == "slack")
    call = slack.calls[0]
    assert call.depth == 0
    for address in (call.low, call.high - 1):
        assert ("reserve", call.file, call.line, call.column) == llvm_frames(LEDGER.name)[address][
            -1
        ]


def test_rocprof_reads_a_binary_as_the_cpp_does():
    saved = parsed(BINARIES / "expected/plugin.so.json")["symbols"]
    table = symarc.load(BINARIES / "plugin.so", rocprof=True)
    assert {(each.low, each.high) for each in table} == {
        (each["address"]["low"], each["address"]["high"]) for each in saved
    }


def test_a_document_is_indexed_and_looped_over():
    table = symarc.load(MESH)
    symbols = list(table)
    assert len(table) == len(parsed(MESH)["symbols"])
    assert (table[-1], table[1:5:2], list(reversed(table))) == (
        symbols[-1],
        symbols[1:5:2],
        symbols[::-1],
    )
    assert symbols[1] in table and not hasattr(table, "index")
    for position in (len(table), -len(table) - 1, 2**70):
        with pytest.raises(IndexError):
            table[position]
    assert table == symarc.load(ARCHIVES / "mesh.min.xml") != symarc.load(PROFILE)
    assert not symarc.load(ARCHIVES / "empty.json")
    assert table[1].outermost_function == "main"
    assert repr(table) == f"<symarc.SymbolTable {str(MESH)!r}: {len(table)} symbols>"
    assert repr(table[0]) == (
        "Symbol(low=0x37c, high=0x39c, load_address=0x0, function='__abi_tag', "
        "mangled='__abi_tag', file='', line=0, kind='unknown', inlines=<0>, rows=<0>)"
    )


@pytest.mark.parametrize("path", [PROFILE, LEDGER])
def test_a_document_can_be_pickled(path):
    document = symarc.load(path)
    assert pickle.loads(pickle.dumps(document)) == copy.deepcopy(document) == document


@pytest.mark.parametrize(
    "format", ["json", "xml", "bincode", "msgpack", "json.gz", "xml.xz", "bincode.zst"]
)
def test_a_profile_comes_back_byte_for_byte(format):
    symarc.load(PROFILE).save(f"saved.{format}")
    assert symarc.load(f"saved.{format}").to_bytes("json") == PROFILE.read_bytes()


def test_styles_give_the_cpps_bytes():
    table = symarc.load(io.BytesIO(MESH.read_bytes()))
    assert table.to_bytes("xml") == (ARCHIVES / "mesh.xml").read_bytes()
    table.save("mesh.txt.gz", format="json", compact=True)
    assert (
        gzip.decompress(Path("mesh.txt.gz").read_bytes())
        == (ARCHIVES / "mesh.min.json").read_bytes()
    )
    assert b"<cereal>" in table.to_bytes("xml", xml_root="cereal")


def test_class_version_0_says_what_it_drops_and_changes_nothing():
    table = symarc.load(LEDGER)
    with pytest.warns(symarc.SymarcWarning, match="class version 0 drops") as caught:
        table.save("old.json", class_version=0)
    assert (caught[0].message.kind, caught[0].message.path) == ("dropped", "old.json")
    assert set(parsed(Path("old.json"))["symbols"][0]) == set(parsed(MESH)["symbols"][0])
    assert table == symarc.load(LEDGER)


@pytest.mark.filterwarnings("ignore::symarc.SymarcWarning")
@pytest.mark.parametrize("format", ["symidx", "gsym", "sym", "bincode"])
def test_other_formats_answer_as_the_binary_does(format):
    symarc.convert(LEDGER, f"converted.{format}")
    symarc.load(LEDGER).save(f"saved.{format}")
    expected = [frame[:3] for frame in llvm_frames(LEDGER.name)[0x21F0]]
    for name in (f"converted.{format}", f"saved.{format}"):
        assert [frame[:3] for frame in as_llvm(symarc.open(name).lookup(0x21F0))] == expected
        assert "reserve" in [symbol.function for symbol in symarc.load(name, symbols_only=True)]


def test_open_files_are_saved_and_converted_to():
    with gzip.open("saved.json.gz", "wb") as file:
        symarc.load(MESH).save(file, format="json")
    assert gzip.decompress(Path("saved.json.gz").read_bytes()) == MESH.read_bytes()

    converted = io.BytesIO()
    symarc.convert(io.BytesIO(MESH.read_bytes()), converted, format="xml")
    assert converted.getvalue() == (ARCHIVES / "mesh.xml").read_bytes()
    converted.close()
    with pytest.raises(ValueError, match="closed file"):
        symarc.convert(MESH, converted, format="xml")


def test_convert_takes_only_the_symbols_of_a_profile():
    path = ARCHIVES / "causal-omnitrace-1.8.json"
    symarc.convert(path, "symbols.json", symbols_only=True)
    saved = set()
    for record in saved_records(path):
        saved.update(each["selection"]["info"]["func"] for each in record["experiments"])
        saved.update(each["info"]["func"] for each in record["samples"])
    assert {each["func"] for each in parsed(Path("symbols.json"))["symbols"]} == saved


def test_convert_does_not_replace_a_binary():
    Path("app").write_bytes(LEDGER.read_bytes())
    with pytest.raises(symarc.Error, match="would lose a binary"):
        symarc.convert("app", "./app", format="json")
    assert Path("app").read_bytes() == LEDGER.read_bytes()


@pytest.mark.parametrize(
    ("name", "filters"),
    [
        ("project-sources", {"source_scope": "^/project/"}),
        ("no-library-functions", {"function_exclude": ["^(std|__gnu_cxx)::", "^_"]}),
        ("anchored-exclude", {"source_exclude": r"stl_vector\.h$"}),
    ],
)
def test_filters_give_the_cpps_table(name, filters):
    expected = (RECORDED / f"scoped/{name}.json").read_bytes()
    assert symarc.load(MESH).filter(**filters, rocprof=True).to_bytes("json") == expected
    assert symarc.load(MESH, **filters, rocprof=True).to_bytes("json") == expected


def test_each_filter_has_its_own_scope():
    table = symarc.load(LEDGER)
    assert [symbol.function for symbol in table.filter(function_scope="^main$")] == ["main"]
    assert len(table.filter(binary_scope="ledger")) == len(table) > 0
    for filters in ({"binary_exclude": "ledger"}, {"binary_scope": "mesh"}):
        with pytest.warns(symarc.SymarcWarning, match="keep none of its symbols"):
            assert len(table.filter(**filters)) == 0


def test_bytes_that_are_not_utf8_go_both_ways():
    name = os.fsdecode(b"caf\xe9.json")
    symarc.load(ARCHIVES / "raw-bytes.xml").save(name)
    assert os.listdir(b".") == [b"caf\xe9.json"]
    assert Path(name).read_bytes() == (ARCHIVES / "raw-bytes.json").read_bytes()

    (symbol,) = symarc.load(name).filter(source_scope="caf\udce9")
    assert symbol.file.encode("utf-8", "surrogateescape") == b"/project/caf\xe9.c"
    index = symarc.open(name)
    assert index.find("half\udcf0\udc9f") == index.find(b"half\xf0\x9f")
    assert index.lookup(index.find(b"half\xf0\x9f")[0].low)[0].function == "half\udcf0\udc9f"


@pytest.mark.parametrize("expression", [r"\A/", r"cpp\Z", r"cpp\z", r"\\\Z"])
def test_pythons_anchors_are_refused(expression):
    with pytest.raises(ValueError, match="ECMAScript"):
        symarc.load(MESH, source_scope=["mesh", expression])
    with pytest.raises(ValueError, match="ECMAScript"):
        symarc.load(MESH).filter(function_exclude=expression)


def test_a_backslash_before_a_letter_can_be_sought():
    with pytest.warns(symarc.SymarcWarning, match="matches nothing"):
        assert len(symarc.load(MESH, source_exclude=r"\\Zeta")) == len(parsed(MESH)["symbols"])


def test_a_profiles_repr_counts_what_a_filter_leaves():
    profile, records = symarc.load(PROFILE), saved_records(PROFILE)
    experiments = sum(len(record["experiments"]) for record in records)
    samples = sum(len(record["samples"]) for record in records)
    assert repr(profile).endswith(f": 2 records, {experiments} experiments, {samples} samples>")
    with pytest.warns(symarc.SymarcWarning, match="keep none of its experiments"):
        emptied = profile.filter(function_scope="no such function")
    assert repr(emptied).endswith(": 2 records, 0 experiments, 0 samples>")


@pytest.mark.parametrize("read", [symarc.load, symarc.merge])
def test_the_other_kind_than_the_expected_one_is_an_error(read):
    assert len(read(PROFILE, expect=symarc.CausalProfile)) == len(saved_records(PROFILE))
    assert len(read(MESH, expect=symarc.SymbolTable)) > 0
    with pytest.raises(symarc.Error, match="expected a causal profile, found a symbol table"):
        read(MESH, expect=symarc.CausalProfile)
    with pytest.raises(symarc.Error, match="expected a symbol table, found a causal profile"):
        read(PROFILE, expect=symarc.SymbolTable)
    with pytest.raises(TypeError, match="expect must be"):
        read(MESH, expect="table")
