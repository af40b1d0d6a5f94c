//! Every line of `recorded/model`.

use serde_json::{Value, json};
use symarc::{
    AddressMultirange, AddressRange, FilterMode, InlinedSymbol, LineRow, Scope, ScopeFilter, Symbol,
};
use symarc_conformance::bytes_of;

/// Every key of a case is an input or is answered, so no recorded answer goes unchecked.
fn check(file: &str, inputs: &[&str], answer: impl Fn(&Value) -> Value) {
    let text = String::from_utf8(bytes_of(format!("model/{file}.jsonl"))).unwrap();
    assert!(text.lines().count() >= 20);
    for line in text.lines() {
        let mut case: Value = serde_json::from_str(line).unwrap();
        let ours = answer(&case);
        case.as_object_mut().unwrap().retain(|key, _| !inputs.contains(&key.as_str()));
        assert_eq!(ours, case, "{line}");
    }
}

fn number<T: TryFrom<u64, Error: std::fmt::Debug>>(value: &Value) -> T {
    value.as_u64().unwrap().try_into().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn list<T>(value: &Value, item: impl Fn(&Value) -> T) -> Vec<T> {
    value.as_array().unwrap().iter().map(item).collect()
}

fn range(value: &Value) -> AddressRange {
    AddressRange { low: number(&value[0]), high: number(&value[1]) }
}

fn range_json(range: AddressRange) -> Value {
    json!([range.low, range.high])
}

fn row(value: &Value) -> LineRow {
    let mut row =
        LineRow::new(range(&value["address"]), text(&value["file"]), number(&value["line"]));
    (row.column, row.discriminator) = (number(&value["col"]), number(&value["discriminator"]));
    row
}

fn row_json(row: &LineRow) -> Value {
    json!({
        "address": range_json(row.address), "file": row.file, "line": row.line,
        "col": row.column, "discriminator": row.discriminator,
    })
}

fn inline_json(inline: &InlinedSymbol) -> Value {
    json!({"func": inline.function, "file": inline.file, "line": inline.line})
}

fn symbol(value: &Value) -> Symbol {
    let mut symbol = Symbol::new(text(&value["name"]), range(&value["address"]));
    symbol.binding = number::<u8>(&value["binding"]).try_into().unwrap();
    symbol.visibility = number::<u8>(&value["visibility"]).try_into().unwrap();
    symbol.load_address = number(&value["load_address"]);
    (symbol.function, symbol.file) = (text(&value["func"]).into(), text(&value["file"]).into());
    symbol.line = number(&value["line"]);
    symbol.breakpoints = list(&value["breakpoints"], number);
    symbol.inlines = list(&value["inlines"], |each| {
        InlinedSymbol::new(text(&each["func"]), text(&each["file"]), number(&each["line"]))
    });
    symbol.rows = list(&value["dwarf_info"], row);
    symbol
}

fn symbol_json(symbol: &Symbol) -> Value {
    json!({
        "name": symbol.name, "binding": symbol.binding, "visibility": symbol.visibility,
        "address": range_json(symbol.address), "load_address": symbol.load_address,
        "func": symbol.function, "file": symbol.file, "line": symbol.line,
        "breakpoints": symbol.breakpoints,
        "inlines": Value::from_iter(symbol.inlines.iter().map(inline_json)),
        "dwarf_info": Value::from_iter(symbol.rows.iter().map(row_json)),
    })
}

#[test]
fn ranges() {
    check("range", &["range"], |case| {
        let range = range(&case["range"]);
        json!({
            "is_range": range.is_range(), "is_valid": range.is_valid(),
            "size": range.cpp_size(), "text": range.to_string(),
        })
    });
}

#[test]
fn ranges_with_addresses() {
    check("range-address", &["range", "address"], |case| {
        let (range, address) = (range(&case["range"]), number(&case["address"]));
        json!({
            "contains": range.contains(address),
            "add": range_json(range.shifted_up(address)),
            "sub": range_json(range.shifted_down(address)),
        })
    });
}

#[test]
fn pairs_of_ranges() {
    check("range-pair", &["a", "b"], |case| {
        let (a, b) = (range(&case["a"]), range(&case["b"]));
        json!({
            "eq": a == b, "lt": a.cpp_lt(b), "gt": a.cpp_gt(b), "contains": a.contains_range(b),
            "overlaps": a.cpp_overlaps(b), "contiguous": a.is_contiguous_with(b),
            "merged": a.merged(b).ok().map(range_json),
        })
    });
}

#[test]
fn multiranges() {
    check("multirange", &["added"], |case| {
        let mut multirange = AddressMultirange::default();
        for added in case["added"].as_array().unwrap() {
            match added.as_u64() {
                Some(address) => multirange.insert(address),
                None => multirange.insert_range(range(added)),
            }
        }
        json!({
            "coarse": range_json(multirange.coarse()),
            "ranges": Value::from_iter(multirange.ranges().map(range_json)),
            "contained_below_80": Value::from_iter((0..80).filter(|&at| multirange.contains(at))),
        })
    });
}

#[test]
fn pairs_of_rows() {
    check("entry-pair", &["a", "b"], |case| {
        let (a, b) = (row(&case["a"]), row(&case["b"]));
        json!({"a_valid": a.is_valid(), "eq": a.cpp_eq(&b), "lt": a.cpp_lt(&b)})
    });
}

#[test]
fn symbols() {
    check("symbol", &["symbol"], |case| {
        let symbol = symbol(&case["symbol"]);
        json!({
            "valid": symbol.is_valid(), "ipaddr": range_json(symbol.loaded_address()),
            "clone": symbol_json(&symbol.cpp_clone()),
        })
    });
}

#[test]
fn order_of_symbols() {
    check("symbol-order", &["a", "b"], |case| {
        let (a, b) = (symbol(&case["a"]), symbol(&case["b"]));
        json!({"eq": a.cpp_eq(&b), "a_lt_b": a.cpp_lt(&b), "b_lt_a": b.cpp_lt(&a)})
    });
}

#[test]
fn merging_symbols() {
    check("symbol-merge", &["a", "b"], |case| {
        let mut a = symbol(&case["a"]);
        let is_merged = a.merge(&symbol(&case["b"])).is_ok();
        assert!(is_merged || a == symbol(&case["a"]), "an error must change nothing");
        json!({"merged": is_merged.then(|| symbol_json(&a))})
    });
}

#[test]
fn attaching_rows_and_breakpoints() {
    check("symbol-attach", &["symbol", "entries", "breakpoints"], |case| {
        let mut symbol = symbol(&case["symbol"]);
        let rows = symbol.attach_rows(&list(&case["entries"], row));
        let breakpoints = symbol.attach_breakpoints(list(&case["breakpoints"], number));
        assert_eq!((rows, breakpoints), (symbol.rows.len(), symbol.breakpoints.len()));
        json!({"result": symbol_json(&symbol)})
    });
}

#[test]
fn filtering_symbols() {
    check("symbol-filter", &["symbol", "filters"], |case| {
        let symbol = symbol(&case["symbol"]);
        let filters = &list(&case["filters"], |each| {
            let mode =
                if each["mode"] == "include" { FilterMode::Include } else { FilterMode::Exclude };
            ScopeFilter::new(
                mode,
                Scope::from_bits(number(&each["scope"])),
                text(&each["expression"]),
            )
            .unwrap()
        });
        let symbols = |symbols: Vec<Symbol>| Value::from_iter(symbols.iter().map(symbol_json));
        json!({
            "matches": symbol.matches(filters).unwrap(),
            "inlines": Value::from_iter(symbol.scoped_inlines(filters).unwrap().iter().map(inline_json)),
            "inline_symbols": symbols(symbol.scoped_inlines_as_symbols(filters).unwrap()),
            "lines": Value::from_iter(symbol.scoped_rows(filters).unwrap().iter().map(row_json)),
            "line_symbols": symbols(symbol.scoped_rows_as_symbols(filters).unwrap()),
        })
    });
}

#[test]
fn patterns() {
    check("pattern", &["expression", "text"], |case| {
        match ScopeFilter::new(FilterMode::Include, Scope::SOURCE, text(&case["expression"])) {
            Ok(filter) => json!({"found": filter.passes(text(&case["text"]).as_bytes()).unwrap()}),
            Err(_) => json!({"found": "invalid"}),
        }
    });
}
