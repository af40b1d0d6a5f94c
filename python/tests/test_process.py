import ctypes
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy
import pandas
import pytest

import symarc
from recordings import BINARIES, LEDGER, LEDGER_BUILD_ID, as_llvm, llvm_frames

BASE = 0x7F00_0000_0000
LOAD_WHEN_ASKED = """
import ctypes
print(flush=True)
plugin = ctypes.CDLL(input())
print(ctypes.cast(plugin.plugin_attach, ctypes.c_void_p).value, flush=True)
input()
"""


def saved_process(binary):
    Path("maps").write_text(f"7f0000001000-7f0000003000 r-xp 1000 08:02 41 {binary}\n")
    return symarc.Process(maps="maps")


def test_saved_maps_give_llvms_frames():
    expected = llvm_frames(LEDGER.name)
    answers = saved_process(LEDGER).lookup_all(BASE + address for address in expected)
    assert [as_llvm(answer.frames) for answer in answers] == list(expected.values())
    assert [answer.file_offset for answer in answers] == list(expected)
    assert {(answer.module, answer.build_id, answer.reason) for answer in answers} == {
        (str(LEDGER), LEDGER_BUILD_ID, None)
    }


def test_a_return_address_is_moved_into_its_call():
    answer = saved_process(LEDGER).lookup(BASE + 0x1057, kind="return")
    assert as_llvm(answer.frames) == llvm_frames(LEDGER.name)[0x1056]
    assert (answer.address, answer.symbol_address) == (BASE + 0x1057, BASE + 0x1040)
    assert answer.file_offset == 0x1056


def test_an_address_is_located_or_has_a_reason():
    process = saved_process(LEDGER)
    located = process.locate(BASE + 0x1057, kind="return")
    assert (located.module, located.build_id) == (str(LEDGER), LEDGER_BUILD_ID)
    assert (located.file_offset, located.reason) == (0x1056, None)
    assert (process.locate(1).reason, process.locate(1).file_offset) == ("no-module", None)

    located = saved_process(Path("gone").absolute()).locate(BASE + 0x1040)
    assert located.reason == "unreadable" and isinstance(located.error, FileNotFoundError)


def test_an_address_without_frames_has_a_reason():
    answers = saved_process(LEDGER).lookup_all([1, BASE + 0x2FFF])
    assert [(answer.reason, answer.frames) for answer in answers] == [
        ("no-module", ()),
        ("no-symbol", ()),
    ]
    assert all(answers) and numpy.array(answers).shape == (2,)
    assert list(pandas.DataFrame(answers)["reason"]) == ["no-module", "no-symbol"]

    with pytest.warns(symarc.SymarcWarning, match="gone") as caught:
        answer = saved_process(Path("gone").absolute()).lookup(BASE + 0x1040)
    assert (answer.reason, caught[0].message.kind) == ("unreadable", "unreadable-module")
    assert isinstance(answer.error, FileNotFoundError)


@pytest.mark.parametrize("load_address", [BASE + 0x10_0000, -0x1000])
@pytest.mark.parametrize(
    "as_source", [lambda path: f"file://{path}", lambda path: io.BytesIO(path.read_bytes())]
)
def test_a_code_object_is_added(as_source, load_address):
    process, expected = saved_process(LEDGER), llvm_frames("saxpy-gfx90a.hsaco")
    low, high = load_address + min(expected), load_address + max(expected) + 1
    process.add_module(
        as_source(BINARIES / "saxpy-gfx90a.hsaco"), low=low, high=high, load_address=load_address
    )
    answers = process.lookup_all(load_address + address for address in expected)
    assert [as_llvm(answer.frames) for answer in answers] == list(expected.values())


def test_a_running_process_is_refreshed_and_answers_after_its_end():
    plugin = Path(shutil.copy(BINARIES / "plugin.so", ".")).absolute()
    command = [sys.executable, "-c", LOAD_WHEN_ASKED]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        child.stdout.readline()
        process = symarc.Process(child.pid)
        print(plugin, file=child.stdin, flush=True)
        address = int(child.stdout.readline())
        process.refresh()
        child.communicate("\n")
    plugin.unlink()

    with pytest.raises(symarc.Error):
        process.refresh()
    answer = process.lookup(address)
    # readelf shows `plugin_attach` there.
    assert as_llvm(answer.frames) == llvm_frames("plugin.so")[0x1100]
    assert (answer.module, answer.file_offset) == (str(plugin), 0x1100)


def test_only_the_first_address_of_a_call_stack_is_an_instruction():
    expected = llvm_frames(LEDGER.name)
    assert expected[0x1057] != expected[0x1056]
    in_binary = symarc.open(LEDGER).lookup_stack(3 * [0x1057])
    in_process = saved_process(LEDGER).lookup_stack(3 * [BASE + 0x1057])
    for stack in (in_binary, [answer.frames for answer in in_process]):
        assert list(map(as_llvm, stack)) == [expected[0x1057], expected[0x1056], expected[0x1056]]


def test_closing_lets_go_of_the_files():
    def is_held():
        return os.path.realpath(shutil.which("cat")) in Path("/proc/self/maps").read_text()

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        # Once it has answered, its binary is loaded.
        os.write(child.stdin.fileno(), b"\n")
        child.stdout.readline()
        with symarc.Process(child.pid) as process:
            assert is_held()
        assert not is_held()
    process.close()
    for call in (process.refresh, lambda: process.lookup(BASE)):
        with pytest.raises(ValueError, match="closed"):
            call()


def test_a_process_that_has_ended_is_not_found_whether_reaped_or_not():
    child = subprocess.Popen(["true"])
    for wait in (lambda: os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT), child.wait):
        wait()
        with pytest.raises(ProcessLookupError, match=str(child.pid)) as raised:
            symarc.Process(child.pid)
        assert isinstance(raised.value, symarc.Error)


def test_saved_maps_have_build_ids_and_lead_under_a_sysroot(tmp_path):
    address = ctypes.cast(ctypes.CDLL(None).getpid, ctypes.c_void_p).value
    live = symarc.Process(os.getpid())
    live.save_maps(tmp_path / "maps")
    build_id = live.locate(address).build_id
    assert f" {build_id}\n" in (tmp_path / "maps").read_text()
    assert symarc.Process(maps=tmp_path / "maps", sysroot="/").locate(address).build_id == build_id

    (tmp_path / "app").write_bytes(b"no binary")
    (tmp_path / "maps").write_text("1000-2000 r-xp 0 f0:02 41 /app\n")
    location = symarc.Process(maps=tmp_path / "maps", sysroot=tmp_path).locate(0x1000)
    assert location.error.kind == "unrecognized"
