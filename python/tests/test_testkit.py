import io
import json
import random
import subprocess
import threading
from pathlib import Path

import pytest

import symarc
from recordings import parsed
from symarc.testkit import Generator

pytestmark = pytest.mark.filterwarnings("ignore::symarc.SymarcWarning")


def symarcs_reader(data, format):
    return symarc.load(io.BytesIO(data)).to_bytes("json")


def verdict_of(data):
    try:
        symarc.load(io.BytesIO(data))
    except symarc.Error:
        return "refuse"
    return "accept"


@pytest.mark.command
@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("", {}),
        (
            "--format xml --xml-root cereal --utf8",
            {"formats": "xml", "xml_root": "cereal", "utf8": True},
        ),
        ("--kind edge,broken --layout table", {"kinds": ["edge", "broken"], "layouts": "table"}),
        ("--class-version 0 --without cut,nul", {"class_version": 0, "without": ["cut", "nul"]}),
    ],
)
def test_cases_are_the_commands_files(flags, settings):
    subprocess.run(f"symarc fuzz corpus . --seed 7 --count 20 {flags}".split(), check=True)
    manifest = map(json.loads, Path("manifest.jsonl").read_text().splitlines())
    for case, entry in zip(Generator(7, count=20, **settings), manifest, strict=True):
        assert case.data == Path(entry["file"]).read_bytes()
        for key in ("format", "kind", "layout", "verdict", "reason", "field"):
            assert getattr(case, key) == entry[key]
        assert list(case.features) == entry["features"]
        assert case.expected == (entry["expected"] and parsed(Path(entry["expected"])))


def test_tables_read_as_they_are_expected_to():
    cases = Generator(3, count=150, layouts="table", without=["long-list", "long-string"])
    for case in cases:
        assert verdict_of(case.data) == case.verdict, case
        if case.verdict == "refuse":
            assert case.expected is None
            continue
        assert [
            (each.low, each.mangled, each.file) for each in symarc.load(io.BytesIO(case.data))
        ] == [
            (each["address"]["low"], each["func"], each["file"])
            for each in case.expected["symbols"]
        ]


def test_a_generator_is_indexed_and_its_settings_narrow_it():
    cases = Generator(1, count=6, formats="json", kinds="broken", layouts=["rocprofsys"])
    assert {(case.format, case.verdict, case.layout) for case in cases} == {
        ("json", "refuse", "rocprofsys")
    }
    assert (len(cases), cases[-1], cases[1:3]) == (6, cases[5], [cases[1], cases[2]])
    assert not hasattr(cases, "count")
    assert Generator(1)[0] == Generator(1)[0] != Generator(2)[0]


def test_a_fuzzers_bytes_give_cases_with_verdicts():
    generator, dice = Generator(without="long-list"), random.Random(0)
    cases = [generator.case_from_bytes(dice.randbytes(length)) for length in range(0, 200, 10)]
    assert [verdict_of(case.data) for case in cases] == [case.verdict for case in cases]
    assert {case.verdict for case in cases} == {"accept", "refuse"}


def test_a_correct_reader_has_no_findings():
    cases = Generator(count=15)
    valid = sum(case.verdict == "accept" for case in cases)
    report = cases.try_reader(symarcs_reader)
    assert (report.findings, report.cases, report.compared) == ((), 15, valid)


def test_a_report_shows_that_no_values_were_compared():
    report = Generator(count=3, kinds="realistic").try_reader(lambda data, format: None)
    assert str(report) == "0 findings in 3 cases; the values of 0 were compared"


def test_a_changed_value_is_found():
    def reader(data, format):
        assert threading.current_thread() is threading.main_thread()
        table = json.loads(data)
        for symbol in table["symbols"]:
            symbol["line"] += 1
        return table

    cases = Generator(count=3, formats="json", kinds="realistic", layouts="table")
    report = cases.try_reader(reader)
    (finding,) = report.findings
    assert (finding.problem, finding.count, len(finding.case.expected["symbols"])) == (
        "changed",
        3,
        1,
    )
    assert "symbols[0].line" in finding.detail
    assert str(report).split("\n") == [
        "changed (json, 3 cases): an ordinary file of the layout table",
        f"  {finding.detail}",
        "1 finding in 3 cases; the values of 3 were compared",
    ]


@pytest.mark.parametrize(("refusals", "problem"), [(KeyError, "refused"), (ValueError, "crash")])
def test_only_some_exceptions_are_refusals(refusals, problem):
    cases = Generator(count=1, kinds="realistic", layouts="table")
    (finding,) = cases.try_reader(lambda data, format: {}["symbols"], refusals=refusals).findings
    assert (finding.problem, finding.cause) == (problem, ())
    assert "KeyError: 'symbols'" in finding.detail
    assert (finding.traceback is not None) == (__file__ in str(finding)) == (problem == "crash")


def test_ctrl_c_ends_a_trial():
    def reader(data, format):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Generator(count=10**12).try_reader(reader)


@pytest.mark.parametrize("case", Generator(count=4, kinds="realistic"))
def test_a_case_checks_a_readers_document(case):
    case.check(symarcs_reader(case.data, case.format))
    for wrong in ({}, "not JSON", None):
        with pytest.raises(AssertionError):
            case.check(wrong)


def test_a_check_compares_by_meaning():
    def without_extras(members):
        return {
            key: value for key, value in members if key not in ("cereal_class_version", "dfunc")
        }

    (case,) = Generator(count=1, formats="json", kinds="realistic", layouts="table")
    table = json.loads(case.data, object_pairs_hook=without_extras)
    assert table != case.expected
    case.check(table)
    line = table["symbols"][0]["line"]
    table["symbols"][0]["line"] += 1
    with pytest.raises(AssertionError, match=rf"symbols.0..line: {line} came back as {line + 1}"):
        case.check(table)


def test_no_document_is_right_for_a_broken_file():
    with pytest.raises(AssertionError, match="must be refused"):
        Generator(kinds="broken")[0].check({"symbols": []})


def test_a_readers_strings_may_be_bytes():
    def with_bytes(item):
        if isinstance(item, dict):
            return {key: with_bytes(member) for key, member in item.items()}
        if isinstance(item, list):
            return list(map(with_bytes, item))
        return item.encode("utf-8", "surrogateescape") if isinstance(item, str) else item

    cases = Generator(count=60, kinds="edge")
    assert any("not-utf8" in case.features for case in cases)
    for case in cases:
        case.check(with_bytes(case.expected))
    with pytest.raises(TypeError, match="not set"):
        cases[0].check({"symbols": set()})


def test_a_printed_finding_says_what_is_broken_in_its_file():
    report = Generator(count=5, kinds="broken", without="deep-nesting").try_reader(lambda *_: None)
    assert report.findings
    for finding in report.findings:
        assert finding.case.reason in str(finding)
