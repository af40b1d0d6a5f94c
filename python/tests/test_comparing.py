import dataclasses
import io
from pathlib import Path

import pytest

import symarc
from recordings import ARCHIVES, BINARIES, LEDGER, MESH, PROFILE, RECORDED, of_rank, saved_records
from symarc import AddressRange, Symbol, SymbolTable

PLUGIN = BINARIES / "plugin.so"
SAVED_PLUGIN = BINARIES / "expected/plugin.so.json"


def test_the_same_symbols_in_any_form_do_not_differ():
    symarc.convert(LEDGER, "ledger.symidx")
    assert symarc.diff(MESH, ARCHIVES / "mesh.xml") == []
    assert symarc.diff(symarc.load(LEDGER), io.BytesIO(LEDGER.read_bytes())) == []
    assert symarc.diff("ledger.symidx", LEDGER) == []
    assert symarc.diff(SAVED_PLUGIN, PLUGIN) == []


def test_each_kind_of_change_is_listed_and_filtered():
    f, g, h = (Symbol(low=16, high=32, mangled=f"_Z1{name}v") for name in "fgh")
    old = SymbolTable([f, g, h])
    moved, changed = dataclasses.replace(f, low=32, high=48), dataclasses.replace(g, line=7)
    new = SymbolTable([moved, changed, Symbol(low=1, high=2, mangled="i")])
    changes = symarc.diff(old, new)
    assert [(each.function, each.kind, each.fields) for each in changes] == [
        ("f()", "moved", ()),
        ("g()", "changed", ("line",)),
        ("h()", "removed", ()),
        ("i", "added", ()),
    ]
    assert (changes[0].new, changes[2].new) == (AddressRange(low=32, high=48), None)
    assert symarc.diff(old, new, function_scope="^g") == changes[1:2]


def test_profiles_differ_run_by_run():
    changes = symarc.diff(PROFILE, io.BytesIO(of_rank(PROFILE, 1)))
    times = [record["startup_time"] for record in saved_records(PROFILE)]
    assert {(each.kind, each.item, each.startup_time) for each in changes} == {
        *(("removed", "run", time) for time in times),
        *(("added", "run", int(f"1{time}")) for time in times),
    }


def test_gpu_picks_the_code_of_the_side_that_has_some():
    library = RECORDED / "gpu/libsaxpy.so"
    symarc.convert(library, "kernels.bincode", gpu="gfx90a")
    assert symarc.diff("kernels.bincode", library, gpu="gfx90a") == []
    assert symarc.check("kernels.bincode", library, gpu="gfx90a")


def test_check_tells_stale_symbols():
    assert symarc.check(MESH) == symarc.Checked(intact=True, stale=None, by=None, skipped=())
    for saved, binary, by in [
        (symarc.load(PLUGIN), PLUGIN, "build id"),
        (SAVED_PLUGIN, PLUGIN, "ranges"),
    ]:
        fresh, stale = symarc.check(saved, binary), symarc.check(saved, LEDGER)
        assert (bool(fresh), fresh.by, bool(stale), stale.stale) == (True, by, False, True)


def test_check_tells_damage():
    Path("cut.json").write_bytes(MESH.read_bytes()[:-100])
    with pytest.raises(symarc.Error, match=r"cut\.json"):
        symarc.check("cut.json")
    with pytest.warns(symarc.SymarcWarning, match="salvaged"):
        assert not symarc.check("cut.json", salvage=True)
    with pytest.warns(symarc.SymarcWarning, match="colour"):
        (skipped,) = symarc.check(io.BytesIO(b'{"symbols": [], "colour": 1}')).skipped
    assert "colour" in skipped
