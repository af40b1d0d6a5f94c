//! Merging and comparing whole documents.

use symarc::{
    AddressRange, ChangeKind, Convention, Document, Format, LineRow, Symbol, SymbolTable,
};
use symarc_conformance::{bytes_of, read, table_of, write};

fn changes(old: &SymbolTable, new: &SymbolTable) -> Vec<(String, ChangeKind, Vec<&'static str>)> {
    old.diff(new)
        .into_iter()
        .map(|change| (change.name.to_string(), change.kind, change.fields))
        .collect()
}

#[test]
fn overlapping_parts_of_a_table_merge_to_the_whole_with_its_aliases() {
    let mut whole = table_of("binaries/expected/ledger-gcc-O2.json", Convention::Rocprof);
    let part = |symbols: &[Symbol]| SymbolTable::new(Convention::Rocprof, symbols.to_vec());
    // In the C++'s archive two aliases are one symbol twice, unless their functions differ.
    whole.symbols[8].function = "audit_alias".into();
    let mut merged = part(&whole.symbols[5..]);
    merged.merge(&part(&whole.symbols[..10])).unwrap();
    merged.join_pieces();
    assert_eq!(merged, whole);
}

#[test]
fn contiguous_pieces_of_one_function_are_joined() {
    let piece = |name, low, high| {
        let mut symbol = Symbol::new(name, AddressRange { low, high });
        symbol.rows.push(LineRow::new(symbol.address, "a.c", 1));
        symbol
    };
    let pieces =
        vec![piece("a", 20, 30), piece("b", 15, 20), piece("a", 10, 20), piece("a", 31, 40)];
    let mut table = SymbolTable::new(Convention::Symarc, pieces);
    table.join_pieces();
    let joined =
        table.symbols.iter().map(|each| (each.address.low, each.address.high, each.rows.len()));
    assert_eq!(Vec::from_iter(joined), [(10, 30, 2), (15, 20, 1), (31, 40, 1)]);
}

#[test]
fn profiles_merge_record_by_record() {
    let [Document::Profile(first), Document::Profile(second)] = ["omnitrace-1.10", "rocprofsys"]
        .map(|name| read(bytes_of(format!("archives/causal-{name}.json"))))
    else {
        panic!("not profiles")
    };
    let mut merged = first.clone();
    merged.merge(&second).unwrap();
    assert_eq!(merged.records, [first.records, second.records].concat());
}

#[test]
fn what_does_not_belong_together_is_refused_and_nothing_changes() {
    let load = |name: &str| match name.strip_prefix("causal") {
        Some(_) => read(bytes_of(format!("archives/{name}.json"))),
        None => table_of(name, Convention::Symarc).into(),
    };
    for (a, b, difference) in [
        ("binaries/mesh-gcc-O2", "archives/mesh.json", "convention"),
        ("binaries/plugin.so", "binaries/plugin-shifted.so", "build id"),
        ("archives/mesh.json", "causal-rocprofsys", "kind"),
        ("causal-omnitrace-1.8", "causal-rocprofsys", "layout"),
    ] {
        let mut merged = load(a);
        let error = merged.merge(&load(b)).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("cannot merge: they differ in {difference}")),
            "{error}"
        );
        assert_eq!(merged, load(a));
    }
}

#[test]
fn a_rebuild_shows_what_was_added_removed_and_moved() {
    let [plain, shifted] = ["plugin.so", "plugin-shifted.so"]
        .map(|name| table_of(format!("binaries/{name}"), Convention::Symarc));
    let of_plugin = |old, new| {
        let changes =
            changes(old, new).into_iter().filter(|(name, ..)| name.starts_with("plugin_"));
        Vec::from_iter(changes.map(|(_, kind, _)| kind))
    };
    assert_eq!(
        of_plugin(&plain, &shifted),
        [ChangeKind::Moved, ChangeKind::Moved, ChangeKind::Added]
    );
    assert_eq!(
        of_plugin(&shifted, &plain),
        [ChangeKind::Moved, ChangeKind::Moved, ChangeKind::Removed]
    );
}

#[test]
fn a_change_names_its_fields() {
    let old = table_of("../frozen/1/table.json", Convention::Symarc);
    let mut new = old.clone();
    new.symbols[0].address.high += 1;
    new.symbols[0].rows[1].line += 1;
    assert_eq!(
        changes(&old, &new),
        [("solve@V1".into(), ChangeKind::Changed, vec!["size", "rows"])]
    );
}

#[test]
fn a_table_does_not_differ_from_its_own_class_version_0() {
    let table = table_of("binaries/mesh-gcc-O2", Convention::Symarc);
    let mut reduced = Document::from(table.clone());
    reduced.reduce_to_class_version_0();
    assert_eq!(changes(&table, &read(write(&reduced, Format::Xml)).into_table()), []);
}
