import io
import shutil
import subprocess
import sys
from pathlib import Path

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
    stacks = saved_process(LEDGER).lookup_all(BASE + address for address in expected)
    assert [as_llvm(stack) for stack in stacks] == list(expected.values())
    assert [stack.file_offset for stack in stacks] == list(expected)
    assert {(stack.module, stack.build_id, stack.reason) for stack in stacks} == {
        (str(LEDGER), LEDGER_BUILD_ID, None)
    }


def test_a_return_address_is_moved_into_its_call():
    stack = saved_process(LEDGER).lookup(BASE + 0x1057, kind="return")
    assert as_llvm(stack.frames) == llvm_frames(LEDGER.name)[0x1056]
    assert (stack.address, stack.symbol_address) == (BASE + 0x1057, BASE + 0x1040)
    assert (len(stack), stack[0].function) == (1, "main")


def test_an_address_without_frames_has_a_reason():
    stacks = saved_process(LEDGER).lookup_all([1, BASE + 0x2FFF])
    assert [(stack.reason, bool(stack)) for stack in stacks] == [
        ("no-module", False),
        ("no-symbol", False),
    ]

    assert list(pandas.DataFrame(stacks)["reason"]) == ["no-module", "no-symbol"]

    with pytest.warns(symarc.SymarcWarning, match="gone") as caught:
        stack = saved_process(Path("gone").absolute()).lookup(BASE + 0x1040)
    assert (stack.reason, caught[0].message.kind) == ("unreadable", "unreadable-module")
    assert isinstance(stack.error, FileNotFoundError)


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
    stacks = process.lookup_all(load_address + address for address in expected)
    assert [as_llvm(stack) for stack in stacks] == list(expected.values())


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
    stack = process.lookup(address)
    # readelf shows `plugin_attach` there.
    assert as_llvm(stack) == llvm_frames("plugin.so")[0x1100]
    assert (stack.module, stack.file_offset) == (str(plugin), 0x1100)
