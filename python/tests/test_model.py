"""Every line of `recorded/model`, and tables that are built in Python."""

import dataclasses
import json
import pickle

import pytest

import symarc
from recordings import ARCHIVES, LEDGER, MESH, PROFILE, RECORDED, parsed
from symarc import (
    AddressMultirange,
    AddressRange,
    InlineCall,
    InlinedSymbol,
    LineRow,
    ScopeFilter,
    Symbol,
    SymbolTable,
)

# In the order of the C++'s numbers.
BINDINGS = ["local", "global", "weak", "unknown"]
VISIBILITIES = ["default", "internal", "hidden", "protected", "unknown"]
SCOPE_BITS = {"binary": 2, "source": 4, "function": 8}


def span(saved):
    return AddressRange(low=saved[0], high=saved[1])


def row(saved):
    (low, high), column = saved["address"], saved["col"]
    place = {key: saved[key] for key in ("file", "line", "discriminator")}
    return LineRow(low=low, high=high, column=column, **place)


def inline(saved):
    return InlinedSymbol(mangled=saved["func"], file=saved["file"], line=saved["line"])


def symbol(saved):
    return Symbol(
        low=saved["address"][0],
        high=saved["address"][1],
        mangled=saved["func"],
        binding=BINDINGS[saved["binding"]],
        visibility=VISIBILITIES[saved["visibility"]],
        inlines=map(inline, saved["inlines"]),
        rows=map(row, saved["dwarf_info"]),
        **{key: saved[key] for key in ("name", "load_address", "file", "line", "breakpoints")},
    )


def scope_filter(saved):
    scopes = [name for name, bit in SCOPE_BITS.items() if saved["scope"] & bit]
    return ScopeFilter(saved["mode"], scopes, saved["expression"])


def each(read):
    return lambda saved: tuple(map(read, saved))


def unless_refused(call, otherwise=None):
    try:
        return call()
    except ValueError:
        return otherwise


def of_range(range):
    range = span(range)
    return {
        "is_range": range.is_range(),
        "is_valid": range.is_valid(),
        "size": range.cpp_size(),
        "text": str(range),
    }


def of_range_and_address(range, address):
    range = span(range)
    return {
        "contains": address in range,
        "add": range.shifted_up(address),
        "sub": range.shifted_down(address),
    }


def of_ranges(a, b):
    a, b = span(a), span(b)
    return {
        "eq": a == b,
        "lt": a.cpp_lt(b),
        "gt": a.cpp_gt(b),
        "contains": b in a,
        "overlaps": a.cpp_overlaps(b),
        "contiguous": a.is_contiguous_with(b),
        "merged": unless_refused(lambda: a.merge(b)),
    }


def of_multirange(added):
    ranges = AddressMultirange(it if isinstance(it, int) else span(it) for it in added)
    contained = [address for address in range(80) if address in ranges]
    return {"coarse": ranges.coarse, "ranges": ranges.ranges, "contained_below_80": contained}


def of_rows(a, b):
    a, b = row(a), row(b)
    return {"a_valid": a.is_valid(), "eq": a.cpp_eq(b), "lt": a.cpp_lt(b)}


def of_symbol(saved):
    it = symbol(saved)
    return {"valid": it.is_valid(), "ipaddr": it.loaded_address(), "clone": it.cpp_clone()}


def of_order(a, b):
    a, b = symbol(a), symbol(b)
    return {"eq": a.cpp_eq(b), "a_lt_b": a.cpp_lt(b), "b_lt_a": b.cpp_lt(a)}


def of_merge(a, b):
    a, b = symbol(a), symbol(b)
    return {"merged": unless_refused(lambda: a.merge(b))}


def of_attaching(saved, entries, breakpoints):
    return {"result": symbol(saved).attach_rows(map(row, entries)).attach_breakpoints(breakpoints)}


def of_filters(saved, filters):
    it, filters = symbol(saved), each(scope_filter)(filters)
    return {
        "matches": it.matches(filters),
        "inlines": it.scoped_inlines(filters),
        "inline_symbols": it.scoped_inlines_as_symbols(filters),
        "lines": it.scoped_rows(filters),
        "line_symbols": it.scoped_rows_as_symbols(filters),
    }


def of_pattern(expression, text):
    def found():
        return ScopeFilter("include", "source", expression).passes(text)

    return {"found": unless_refused(found, "invalid")}


SCOPED = {"inlines": each(inline), "lines": each(row)}
SCOPED |= dict.fromkeys(["inline_symbols", "line_symbols"], each(symbol))
# For each file: the keys of its inputs, our answers, and how to read the C++'s that are objects.
CASES = {
    "range": ("range", of_range, {}),
    "range-address": ("range address", of_range_and_address, {"add": span, "sub": span}),
    "range-pair": ("a b", of_ranges, {"merged": span}),
    "multirange": ("added", of_multirange, {"coarse": span, "ranges": each(span)}),
    "entry-pair": ("a b", of_rows, {}),
    "symbol": ("symbol", of_symbol, {"ipaddr": span, "clone": symbol}),
    "symbol-order": ("a b", of_order, {}),
    "symbol-merge": ("a b", of_merge, {"merged": symbol}),
    "symbol-attach": ("symbol entries breakpoints", of_attaching, {"result": symbol}),
    "symbol-filter": ("symbol filters", of_filters, SCOPED),
    "pattern": ("expression text", of_pattern, {}),
}


@pytest.mark.parametrize("path", sorted(RECORDED.glob("model/*.jsonl")), ids=lambda it: it.stem)
def test_the_cpps_answers(path):
    inputs, answer, readers = CASES[path.stem]
    lines = path.read_text().splitlines()
    assert len(lines) >= 20
    for line in lines:
        case = json.loads(line)
        ours = answer(*map(case.pop, inputs.split()))
        for key, read in readers.items():
            case[key] = None if case[key] is None else read(case[key])
        assert ours == case, line


@pytest.mark.parametrize("name", ["mesh", "edge-values", "raw-bytes", "empty"])
def test_a_table_is_built_again_of_its_symbols_to_the_cpps_bytes(name):
    path = ARCHIVES / f"{name}.json"
    table = symarc.load(path)
    assert SymbolTable(table, convention="rocprof").to_bytes("json") == path.read_bytes()


def test_no_field_of_a_binarys_symbols_is_lost_on_the_way():
    table = symarc.load(LEDGER)
    copies = [dataclasses.replace(each) for each in table]
    assert [dataclasses.astuple(it) for it in copies] == [dataclasses.astuple(it) for it in table]
    built = SymbolTable(copies, binary=table.binary)
    assert (list(built), built.binary, symarc.diff(built, table)) == (copies, table.binary, [])
    # As readelf shows it.
    (main,) = (each for each in built if each.name == "main")
    assert (main.binding, main.visibility, main.section.name) == ("global", "default", ".text")


def test_symbols_bring_their_convention():
    saved, extracted = symarc.load(MESH), symarc.load(LEDGER)
    assert SymbolTable(saved) == saved and SymbolTable(extracted).convention == "symarc"
    assert dataclasses.replace(saved[1], line=1).outermost_function == "main" != saved[1].function
    with pytest.raises(ValueError, match="different conventions"):
        SymbolTable([saved[0], extracted[0]])


def test_a_built_table_answers_lookups():
    call = InlineCall(low=0x10, high=0x15, file="area.c", line=3)
    area = Symbol(
        low=0x10,
        high=0x18,
        mangled="_Z4areai",
        inlines=[InlinedSymbol(mangled="_Z6squarei", calls=[call])],
        rows=[LineRow(low=0x10, high=0x15, file="math.h", line=1)],
    )
    assert (area.function, area.name, area.rows[0].line) == ("area(int)", "_Z4areai", 1)
    assert dataclasses.replace(area, mangled="_Z1fv").function == "f()"
    assert len({area, pickle.loads(pickle.dumps(area)), SymbolTable([area])[0]}) == 1
    frames = symarc.open(SymbolTable([area])).lookup(0x12)
    assert [(each.function, each.file, each.line) for each in frames] == [
        ("square(int)", "math.h", 1),
        ("area(int)", "area.c", 3),
    ]


def test_a_table_sorts_as_its_symbols_do_and_as_the_cpp_has_saved_it():
    symbols = list(symarc.load(MESH))
    shuffled = SymbolTable(2 * symbols[::-1])
    assert list(shuffled.sorted()) == sorted(set(symbols))
    saved = [each["address"]["low"] for each in parsed(MESH)["symbols"]]
    assert [each.low for each in shuffled.sorted(rocprof=True)] == sorted(set(saved))


def test_a_predicate_keeps_items_and_all_else_of_a_document():
    table, profile = symarc.load(LEDGER), symarc.load(PROFILE)
    kept = table.filter(lambda it: it.kind == "function", function_scope="^(main|.*_edata)$")
    assert ([each.name for each in kept], kept.binary) == (["main"], table.binary)
    assert table.filter(lambda it: True) == table
    assert list(profile.filter(lambda it: it != profile[0])) == profile[1:]
    with pytest.raises(ZeroDivisionError):
        table.filter(lambda it: 1 / 0)


def test_tables_merge_and_join_their_pieces():
    head, tail = (SymbolTable([Symbol(low=low, high=low + 8, mangled="f")]) for low in (8, 16))
    merged = tail.merge(head).merge(tail)
    assert list(merged) == [*head, *tail]
    assert list(merged.join_pieces()) == [Symbol(low=8, high=24, mangled="f")]
    with pytest.raises(ValueError, match="convention"):
        head.merge(symarc.load(MESH))


def test_a_row_that_release_0_2_pickled_still_loads():
    stored = b"csymarc\nLineRow\n)\x81](K\x01K\x02Va.c\nK\x03K\x04K\x05eb."
    assert pickle.loads(stored) == LineRow(
        low=1, high=2, file="a.c", line=3, column=4, discriminator=5
    )


ONE = Symbol(low=1, high=2, mangled="f")


@pytest.mark.parametrize(
    ("call", "expected", "message"),
    [
        (lambda: Symbol(low=-1, high=2, mangled="f"), OverflowError, "Symbol.low"),
        (lambda: Symbol(low=2, high=1, mangled="f"), ValueError, "ends before it starts"),
        (lambda: Symbol(low=1, high=2, mangled=b"f"), TypeError, "Symbol.mangled"),
        (lambda: Symbol(low=1, high=2, mangled="f", line=2**32), OverflowError, "Symbol.line"),
        (lambda: Symbol(low=1, high=2, mangled="f", kind="code"), ValueError, "function, data"),
        (lambda: Symbol(low=1, high=2, mangled="f", rows=[ONE]), TypeError, "symarc.LineRow"),
        (lambda: Symbol(low=1, high=2, mangled="f", function="g"), TypeError, "function"),
        (lambda: LineRow(low=1, high=2, line="3"), TypeError, "LineRow.line"),
        (lambda: ONE.merge(None), TypeError, "symarc.Symbol"),
        (lambda: ONE < 1, TypeError, "symarc.Symbol"),
        (lambda: ONE.matches("f"), TypeError, "ScopeFilter"),
        (lambda: ScopeFilter("keep", "source", "a"), ValueError, "include, exclude"),
        (lambda: SymbolTable([1]), TypeError, "symarc.Symbol"),
        (lambda: SymbolTable(convention="amd"), ValueError, "rocprof"),
        (lambda: SymbolTable(binary="app"), TypeError, "symarc.Binary"),
        (lambda: SymbolTable().filter("main"), TypeError, "callable"),
        (lambda: SymbolTable().merge(symarc.load(PROFILE)), TypeError, "SymbolTable"),
        (symarc.CausalProfile, TypeError, "symarc.load"),
    ],
)
def test_a_bad_argument_is_refused(call, expected, message):
    with pytest.raises(expected, match=message):
        call()
