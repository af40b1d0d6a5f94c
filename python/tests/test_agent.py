import ctypes
import io
import os
import shutil
from datetime import datetime
from pathlib import Path

import numpy
import pytest

import symarc
from recordings import (
    BINARIES,
    LEDGER,
    LEDGER_BUILD_ID,
    SAMPLES,
    as_llvm,
    llvm_frames,
    llvm_rows,
    rows_of,
)

BASE = 0x7F00_0000_0000
EXPECTED = llvm_frames(LEDGER.name)
RESERVE = BASE + 0x21F0
# No process can have an id above 2**22.
PID = 2**23


def with_ledger(agent, path=LEDGER, **proof):
    agent.add_mapping(
        PID, path=path, start=BASE + 0x1000, length=0x2000, file_offset=0x1000, **proof
    )
    return agent


def test_a_record_gives_llvms_frames_in_each_form():
    agent, addresses = with_ledger(symarc.Agent()), BASE + numpy.array(list(EXPECTED))
    answers = agent.lookup_all(PID, addresses)
    assert [as_llvm(answer.frames) for answer in answers] == list(EXPECTED.values())
    assert answers == [agent.lookup(PID, address) for address in addresses]
    assert [each.frames for each in agent.lookup_stack(PID, [RESERVE, RESERVE + 1])] == 2 * [
        agent.lookup(PID, RESERVE).frames
    ]
    assert rows_of(agent.lookup_columns(PID, [*addresses, 1])) == [
        *((*row, None) for row in llvm_rows(EXPECTED.values())),
        (len(addresses), 0, None, None, 0, 0, "no-module"),
    ]
    located = agent.locate(PID, RESERVE)
    assert (located.build_id, located.file_offset) == (LEDGER_BUILD_ID, 0x21F0)


def test_processes_fork_unmap_and_end():
    agent = with_ledger(symarc.Agent())
    agent.fork(PID, PID + 1)
    agent.remove_range(PID, low=BASE, high=BASE + 0x3000)
    assert agent.lookup(PID, RESERVE).reason == "no-module"
    assert as_llvm(agent.lookup(PID + 1, RESERVE).frames) == EXPECTED[0x21F0]
    (module,) = agent.modules(PID + 1)
    assert (module.path, module.low, module.load_address) == (str(LEDGER), BASE + 0x1000, BASE)
    assert [agent.remove_process(PID + 1), agent.remove_process(PID + 1)] == [True, False]
    assert agent.lookup(PID + 1, RESERVE).reason == "no-module"


def test_a_running_process_is_taken_and_an_ended_one_is_not_found():
    with symarc.Agent() as agent:
        agent.set_process(os.getpid())
        address = ctypes.cast(ctypes.CDLL(None).getpid, ctypes.c_void_p).value
        assert "libc" in agent.locate(os.getpid(), address).module
        with pytest.raises(ProcessLookupError):
            agent.set_process(PID)
    with pytest.raises(ValueError, match="closed"):
        agent.lookup(PID, 1)


def test_a_lookup_that_must_not_wait_answers_after_a_prefetch():
    agent = with_ledger(symarc.Agent())
    assert agent.try_lookup(PID, RESERVE).reason == "not-yet"
    agent.prefetch(PID)
    assert as_llvm(agent.try_lookup(PID, RESERVE).frames) == EXPECTED[0x21F0]
    assert agent.counters().indexes_built == 1


def test_a_recordings_binary_is_provided_or_lies_under_the_sysroot():
    provided = symarc.Agent(recording=True)
    provided.provide("/opt/app", io.BytesIO(LEDGER.read_bytes()))
    Path("root/opt").mkdir(parents=True)
    shutil.copy(LEDGER, "root/opt/app")
    for agent in (provided, symarc.Agent(sysroot="root")):
        answer = with_ledger(agent, "/opt/app", build_id=LEDGER_BUILD_ID).lookup(PID, RESERVE)
        assert as_llvm(answer.frames) == EXPECTED[0x21F0]


@pytest.mark.parametrize(
    "proof",
    [
        {"build_id": 20 * b"\xab"},
        {"inode": LEDGER.stat().st_ino + 1},
        {"mapped_before": datetime(2000, 1, 1)},
    ],
)
def test_another_file_than_the_recorded_one_gives_no_names(proof):
    with pytest.warns(symarc.SymarcWarning):
        answer = with_ledger(symarc.Agent(recording=True), **proof).lookup(PID, RESERVE)
    assert (answer.frames, answer.reason) == ((), "unreadable")


def test_a_recordings_kernel_and_jit_code_are_named():
    agent = symarc.Agent(recording=True)
    agent.provide("[kernel.kallsyms]", SAMPLES / "kallsyms.txt")
    agent.add_jit_file(PID, SAMPLES / "perf-map.txt")
    agent.add_name(agent.KERNEL, "bpf_prog", low=2**64 - 0x100, high=2**64 - 0x80)
    answers = agent.lookup_all(PID, [0xFFFF_FFFF_8100_0410, 0x7F3F_CF52_975A, 2**64 - 0x100])
    names = [answer.frames[0].function for answer in answers]
    assert names == ["__stop_tty", "py::bar:/run/t.py", "bpf_prog"]


def test_a_code_object_is_added():
    agent, expected = symarc.Agent(), llvm_frames("saxpy-gfx90a.hsaco")
    code = BINARIES / "saxpy-gfx90a.hsaco"
    agent.add_module(PID, code, low=BASE, high=BASE + 0x10000, load_address=BASE)
    answers = agent.lookup_all(PID, [BASE + address for address in expected])
    assert [as_llvm(answer.frames) for answer in answers] == list(expected.values())


def test_saved_maps_take_a_recordings_files_too():
    Path("maps").write_text("501000-503000 r-xp 1000 08:02 41 /opt/app\n")
    process = symarc.Process(maps="maps")
    process.provide("/opt/app", LEDGER)
    process.add_jit_file(SAMPLES / "perf-map.txt")
    process.add_name("stub", low=0x10, high=0x20)
    names = process.lookup_columns([0x5021F0, 0x7F3F_CF52_975A, 0x10])["function"]
    assert names == ["ceil_to", "slack", "reserve", "py::bar:/run/t.py", "stub"]


def test_a_name_that_is_added_overrides_an_answer_that_was_given():
    agent = with_ledger(symarc.Agent())
    assert agent.lookup(PID, RESERVE).frames[-1].function == "reserve"
    agent.add_name(PID, "patched", low=RESERVE, high=RESERVE + 1)
    assert agent.lookup(PID, RESERVE).frames[-1].function == "patched"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: symarc.Agent(memory_budget=-1), OverflowError),
        (lambda: symarc.Agent().lookup(-1, 1), OverflowError),
        (lambda: symarc.Agent().lookup("1", 1), TypeError),
        (lambda: symarc.Agent().add_name(PID, "f", low=2, high=1), ValueError),
        (lambda: symarc.Agent().provide("[vdso]", "gone"), FileNotFoundError),
        (lambda: with_ledger(symarc.Agent(), build_id="xyz"), ValueError),
        (lambda: with_ledger(symarc.Agent(), mapped_before=1.5), TypeError),
    ],
)
def test_a_bad_argument_is_refused(call, expected):
    with pytest.raises(expected):
        call()
