import io
import os
import pickle
import shutil
from pathlib import Path

import numpy
import pytest

import symarc
from recordings import (
    BINARIES,
    LEDGER,
    LEDGER_BUILD_ID,
    MESH,
    RECORDED,
    as_llvm,
    llvm_frames,
    parsed,
)

RESERVE = 0x21F0


@pytest.mark.parametrize("name", ["ledger-gcc-O2", "ledger-aarch64", "mesh-clang-O2"])
def test_every_address_has_llvms_frames(name):
    index, expected = symarc.open(BINARIES / name), llvm_frames(name)
    batch = index.lookup_all(expected)
    assert [as_llvm(frames) for frames in batch] == list(expected.values())
    assert batch == [index.lookup(address) for address in expected]


def test_gpu_code_is_picked_by_its_target():
    index = symarc.open(RECORDED / "gpu/libsaxpy-compressed.so", gpu="gfx1030")
    expected = llvm_frames("libsaxpy-compressed.so.gfx1030")
    assert [as_llvm(frames) for frames in index.lookup_all(expected)] == list(expected.values())
    assert index.binary.architecture == "amdgcn"
    with pytest.raises(symarc.Error, match="gfx90a"):
        symarc.open(RECORDED / "gpu/libsaxpy.so", gpu="gfx1100")


def test_names_are_demangled_as_the_cpp_does():
    index = symarc.open(MESH)
    mangled = [each for each in parsed(MESH)["symbols"] if each["func"].startswith("_ZN")]
    assert mangled
    for saved in mangled:
        innermost = index.lookup(saved["address"]["low"])[0]
        assert (innermost.mangled, innermost.function) == (saved["func"], saved["dfunc"])


def test_a_frame_is_a_plain_value():
    frames = symarc.open(LEDGER).lookup(RESERVE)
    assert [frame.inlined for frame in frames] == [True, True, False]
    source = (BINARIES / "src/ledger.c").read_text().split("\n")
    assert " reserve(" in source[frames[-1].start_line - 1]
    assert repr(frames[0]) == (
        "Frame(function='ceil_to', mangled='ceil_to', file='/project/align.h', "
        "line=9, column=5, inlined=True)"
    )
    assert len({frames, pickle.loads(pickle.dumps(frames))}) == 1
    with pytest.raises(AttributeError):
        frames[0].line = 1


def test_an_address_in_no_symbol_has_no_frames():
    assert symarc.open(LEDGER).lookup_all([0, 2**64 - 1]) == [(), ()]


@pytest.mark.parametrize(("name", "call_size"), [("ledger-gcc-O2", 1), ("ledger-aarch64", 4)])
def test_a_return_address_is_moved_into_its_call(name, call_size):
    expected = llvm_frames(name)
    returns = [address + call_size for address in expected]
    answers = symarc.open(BINARIES / name).lookup_all(returns, kind="return")
    assert [as_llvm(frames) for frames in answers] == list(expected.values())


@pytest.mark.parametrize("dtype", ["uint64", "int64", "uint16"])
def test_numpy_gives_addresses(dtype):
    index, addresses = symarc.open(LEDGER), numpy.array([RESERVE], dtype=dtype)
    assert as_llvm(index.lookup_all(addresses)[0]) == llvm_frames(LEDGER.name)[RESERVE]
    assert index.lookup(addresses[0]) == index.lookup(RESERVE)


@pytest.mark.parametrize(
    "as_source", [str, os.fsencode, Path, lambda path: io.BytesIO(path.read_bytes())]
)
def test_a_source_is_any_path_or_an_open_file(as_source):
    assert symarc.open(as_source(LEDGER)).binary.build_id == LEDGER_BUILD_ID


def test_find_takes_a_function_or_a_line():
    index, expected = symarc.open(LEDGER), llvm_frames(LEDGER.name)

    def addresses(query):
        return {address for found in index.find(query) for address in range(found.low, found.high)}

    assert addresses("slack") == {
        at for at, frames in expected.items() if any(each[0] == "slack" for each in frames)
    }
    line_10 = {at for at, frames in expected.items() if frames[0][1:3] == ("/project/ledger.c", 10)}
    assert addresses("ledger.c:10") == addresses("ledger.c:10:1") == line_10 != set()
    assert "reserve" in {found.inlined_into for found in index.find("slack")}
    assert index.find("no_such_function") == []


def test_remap_replaces_folders():
    index = symarc.open(LEDGER, remap={"/project": Path("/home/src")})
    assert index.lookup(RESERVE)[0].file == "/home/src/align.h"


def test_a_build_id_is_found_in_a_debug_folder():
    file = Path(f"debug/.build-id/{LEDGER_BUILD_ID[:2]}/{LEDGER_BUILD_ID[2:]}.debug")
    file.parent.mkdir(parents=True)
    shutil.copy(LEDGER, file)
    index = symarc.open_build_id(LEDGER_BUILD_ID, debug_dirs="debug")
    assert as_llvm(index.lookup(RESERVE)) == llvm_frames(LEDGER.name)[RESERVE]
    # readelf shows this segment at the offset 0x3e00 and the address 0x4e00.
    assert index.address_at_offset(0x3E08) == 0x4E08
    with pytest.raises(FileNotFoundError):
        symarc.open_build_id(LEDGER_BUILD_ID)


def test_a_debug_file_of_another_build_is_refused():
    with pytest.raises(symarc.Error, match="mesh-gcc-O2"):
        symarc.open(LEDGER, debug_file=BINARIES / "mesh-gcc-O2")


@pytest.mark.parametrize(("cache", "folder"), [(True, "user-cache"), ("mine", "mine")])
def test_the_cache_is_used_only_when_asked_for(cache, folder):
    symarc.open(LEDGER)
    assert os.listdir() == []
    symarc.open(LEDGER, cache=cache)
    assert os.listdir() == [folder]
    assert symarc.open_build_id(LEDGER_BUILD_ID, cache=cache).lookup(RESERVE)[0].line == 9


def test_an_index_outlasts_its_file():
    symarc.convert(LEDGER, "ledger.symidx")
    index = symarc.open("ledger.symidx")
    Path("ledger.symidx").write_bytes(b"")
    assert as_llvm(index.lookup(RESERVE)) == llvm_frames(LEDGER.name)[RESERVE]


def test_a_document_is_opened_for_lookups():
    index, expected = symarc.open(symarc.load(LEDGER)), llvm_frames(LEDGER.name)
    assert [as_llvm(frames) for frames in index.lookup_all(expected)] == list(expected.values())
    assert index.binary.build_id == LEDGER_BUILD_ID
