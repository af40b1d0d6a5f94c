import json
import pickle
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

import symarc
from recordings import MESH, SAMPLES

MESH_COZ = SAMPLES / "causal/mesh.coz"


def profile(name, start, durations):
    """A run with three experiments on `a.c:1` at each speed-up, each of which has ten visits."""
    lines = [f"startup\ttime={start}"]
    for speedup, duration in durations.items():
        for noise in (-10, 0, 10):
            figures = f"speedup={speedup}\tduration={duration + noise}\tselected-samples=1"
            lines.append(f"experiment\tselected=a.c:1\t{figures}")
            lines.append("throughput-point\tname=step\tdelta=10")
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def test_a_gain_is_what_the_durations_say():
    report = symarc.report(profile("a.coz", 1, {0.0: 1000, 0.5: 800}))
    (curve,) = report.ranked
    assert (curve.selection, curve.rank, curve.verdict) == ("a.c:1", 1, "gain")
    # 20% for 50% is 4% for each 10%.
    assert curve.gain.low < curve.gain.value == pytest.approx(4) and curve.gain.high > 4
    assert [each.program_speedup.value for each in curve.speedups] == pytest.approx([0, 20])
    assert (report.runs, report.experiments, report.unranked, report.against) == (1, 6, (), None)
    assert "a.c:1" in str(report) and "+4.0%" in str(report)
    assert report == symarc.report(symarc.load("a.coz")) == pickle.loads(pickle.dumps(report))


def test_later_runs_are_set_against_earlier_ones():
    before = profile("before.coz", 1, {0.0: 1000, 0.5: 800})
    report = symarc.report(profile("after.coz", 2, {0.0: 500, 0.5: 475}), against=before)
    assert report.program_changes[0].speedup.value == pytest.approx(50)
    assert report.changes[0].change.value == pytest.approx(1 - 4)
    assert report.changes[0].before == report.against.ranked[0]


def test_a_notebook_gets_the_picture_that_is_saved():
    report = symarc.report(profile("a.coz", 1, {0.0: 1000, 0.5: 800}))
    picture = ElementTree.fromstring(report._repr_svg_())
    assert picture.tag.endswith("}svg") and "a.c:1" in "".join(picture.itertext())
    report.save("a.svg")
    assert Path("a.svg").read_text() == report._repr_svg_()
    with pytest.raises(symarc.Error, match="force=True"):
        report.save("a.coz")


def test_too_little_data_is_said():
    with pytest.warns(symarc.SymarcWarning, match="no baseline") as caught:
        report = symarc.report(profile("a.coz", 1, {0.5: 800}))
    assert caught[0].message.kind == "too-little-data"
    assert report.ranked == () and "at 0%" in report.unranked[0].missing
    with pytest.raises(ValueError, match="no experiments"):
        symarc.report(symarc.load(MESH))


@pytest.mark.command
def test_it_is_the_commands_report():
    def printed(*flags):
        return subprocess.check_output(["symarc", "report", MESH_COZ, *flags], text=True)

    report = symarc.report(MESH_COZ)
    assert (f"{report}\n", report.svg) == (printed("--all"), printed("-o", "-"))
    assert [(each.selection, each.gain.low, each.impact.value) for each in report.ranked] == [
        (each["selection"], each["gain"]["low"], each["impact"]["value"])
        for each in json.loads(printed("--json"))["ranked"]
    ]
