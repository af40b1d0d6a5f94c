import gzip
import io
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

import symarc
from recordings import LEDGER, RECORDED, SAMPLES, llvm_frames

PROFILES = RECORDED / "profiles"
WALK = {"/mnt/walk-x86_64": PROFILES / "walk-x86_64"}


@pytest.fixture(autouse=True)
def empty_store_of_perf(monkeypatch, tmp_path):
    monkeypatch.setenv("PERF_BUILDID_DIR", str(tmp_path))


def perfs_stacks(name):
    """For each event, how often `perf script` has given each stack of functions."""
    events = {}
    for line in (PROFILES / f"{name}.jsonl").read_text().splitlines()[1:]:
        sample = json.loads(line)
        stack = tuple(function for function, _ in sample["frames"])
        events.setdefault(sample["event"], Counter())[stack] += sample["count"]
    return events


@pytest.mark.parametrize("name", ["x86_64-dwarf", "x86_64-events"])
def test_each_event_has_perfs_stacks(name):
    profile = symarc.symbolize(PROFILES / f"{name}.data.gz", binaries=WALK)
    totals = {event.name: event.total for event in profile.events}
    for event, expected in perfs_stacks(name).items():
        ours = Counter()
        for stack in profile.stacks(event):
            ours[tuple(frame.function for frame in stack.frames)] += stack.value
        assert (ours, totals[event]) == (expected, expected.total())


def test_hotspots_and_outputs_count_perfs_samples():
    content = io.BytesIO((PROFILES / "x86_64-fp.data.gz").read_bytes())
    profile, (expected,) = (
        symarc.symbolize(content, binaries=WALK),
        perfs_stacks("x86_64-fp").values(),
    )
    innermost = Counter(stack[0] for stack in expected.elements())
    profile.save("walk.pb.gz")
    for named in (profile, symarc.symbolize("walk.pb.gz")):
        hottest = named.hottest_functions(named.events[0].name)
        assert {spot.function: spot.own for spot in hottest if spot.own} == innermost
    assert profile.hottest_lines("cpu-clock")[0].file == "/project/walk.c"
    assert "walk-x86_64" in dict(profile.stacks()[0].labels).values()

    profile.save("walk.folded")
    assert Path("walk.folded").read_bytes() == profile.to_bytes("folded")
    assert set(Path("walk.folded").read_text().splitlines()) == {
        f"walk-x86_64;{';'.join(reversed(stack))} {count}" for stack, count in expected.items()
    }


def test_the_summary_says_what_is_missing_and_a_sysroot_mends_it():
    summary = symarc.symbolize(PROFILES / "x86_64-fp.data.gz").summary
    gap = summary.gaps[0]
    assert (summary.named, gap.binary, gap.lacks) == (0, "/mnt/walk-x86_64", "name")
    assert gap.count == summary.total > 0

    Path("root/mnt").mkdir(parents=True)
    shutil.copy(PROFILES / "walk-x86_64", "root/mnt")
    mended = symarc.symbolize(PROFILES / "x86_64-fp.data.gz", sysroot="root").summary
    assert mended.named == summary.total


def test_a_cut_profile_is_refused_or_salvaged():
    whole = gzip.decompress((PROFILES / "x86_64-pipe.data.gz").read_bytes())
    Path("cut.data").write_bytes(whole[: len(whole) // 2 + 1])
    with pytest.raises(symarc.Error) as raised:
        symarc.symbolize("cut.data")
    assert (raised.value.kind, raised.value.path) == ("truncated", "cut.data")
    with pytest.warns(symarc.SymarcWarning, match="only the samples before"):
        profile = symarc.symbolize("cut.data", salvage=True, binaries=WALK)
    assert profile.summary.damage.offset == raised.value.offset > 0
    with pytest.raises(symarc.Error, match="force=True"):
        profile.save("cut.data", format="folded")


def test_a_log_gets_llvms_frames():
    log = symarc.symbolize_log(SAMPLES / "frames.log", binaries={"/binaries/ledger-gcc-O2": LEDGER})
    for function, file, line, column in llvm_frames(LEDGER.name)[0x21F0]:
        assert f"in {function} {file}:{line}:{column}" in log.text
    assert log.summary.named > 0


def test_a_bad_argument_is_refused():
    profile = symarc.symbolize(PROFILES / "x86_64-fp.data.gz")
    for call, expected, message in [
        (lambda: profile.stacks("cycles"), ValueError, "only cpu-clock:u"),
        (lambda: profile.save("a.txt"), ValueError, "folded"),
        (lambda: profile.save("a.svg"), ValueError, "flame graphs"),
        (lambda: symarc.symbolize("gone"), FileNotFoundError, "gone"),
        (lambda: symarc.symbolize("gone", kalsyms="a"), TypeError, "kalsyms"),
        (lambda: symarc.symbolize(SAMPLES / "frames.log"), symarc.Error, "neither"),
    ]:
        with pytest.raises(expected, match=message):
            call()
