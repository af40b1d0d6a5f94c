//! Merging and comparing whole documents.

use std::iter::repeat_n;

use allocation_counter::measure;
use symarc::model::{Likeness, Merger};
use symarc::{
    AddressRange, ChangeKind, Convention, Document, Format, LineRow, Symbol, SymbolTable, Text,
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

fn table(symbols: Vec<Symbol>) -> SymbolTable {
    SymbolTable::new(Convention::Symarc, symbols)
}

fn appended(tables: impl IntoIterator<Item = SymbolTable>) -> SymbolTable {
    let mut merger = Merger::default();
    for each in tables {
        merger.add(each.into()).unwrap();
    }
    merger.finish().unwrap().into_table()
}

fn range_at(position: u64) -> AddressRange {
    AddressRange { low: 32 * position, high: 32 * position + 16 }
}

// The next three have inputs so large that work of the square of their size would not go unnoticed.

#[test]
fn very_many_tables_merge_in_order() {
    let symbols = Vec::from_iter((0..100_000).map(|position| Symbol::new("f", range_at(position))));
    let parts = symbols.iter().rev().map(|symbol| table(vec![symbol.clone()]));
    assert!(appended(parts) == table(symbols.clone()));
}

#[test]
fn very_many_copies_of_a_symbol_give_one_with_all_their_rows() {
    let mut whole = Symbol::new("f", AddressRange { low: 0, high: 1 << 40 });
    whole.rows.extend((0..100_000).map(|position| LineRow::new(range_at(position), "a.c", 1)));
    let copies = whole.rows.iter().map(|row| {
        let mut copy = whole.cpp_clone();
        copy.rows.push(row.clone());
        copy
    });
    assert!(appended([table(copies.collect())]) == table(vec![whole.clone()]));
}

#[test]
fn huge_shared_names_that_differ_at_their_ends_are_told_apart() {
    const COUNT: u64 = 50_000;
    let name = |end: u8| Text::from([vec![b'x'; 16 << 20], vec![end]].concat());
    let sharing = |name: Text| {
        let symbols = (0..COUNT).map(|position| Symbol::new(name.clone(), range_at(position)));
        let built = table(symbols.collect());
        // Reading a file must not compare the name once for each symbol either.
        read(write(&built.into(), Format::Bincode)).into_table()
    };
    let old = sharing(name(b'b'));
    let mut new = sharing(name(b'b'));
    new.symbols[7] = Symbol::new(name(b'a'), range_at(7));

    let changes = old.diff(&new);
    let ends = changes.iter().map(|change| (change.name.len(), change.name.last(), change.kind));
    let length = (16 << 20) + 1;
    assert_eq!(
        Vec::from_iter(ends),
        [(length, Some(&b'a'), ChangeKind::Added), (length, Some(&b'b'), ChangeKind::Removed)]
    );

    // Only their build id makes the two names aliases.
    assert!(matches!(old.likeness(&new), Likeness::Different(_)));
    let merged = appended([old, new].map(|mut table| {
        table.binary.build_id = "01".into();
        table
    }));
    let ends = merged.symbols[6..10].iter().map(|symbol| symbol.name[length - 1]);
    assert_eq!((merged.symbols.len() as u64, Vec::from_iter(ends)), (COUNT + 1, b"babb".to_vec()));
}

#[test]
fn equal_tables_do_not_pile_up_as_they_are_appended() {
    let part = table((0..100).map(|position| Symbol::new("f", range_at(position))).collect());
    let peak = |count| measure(|| drop(appended(repeat_n(&part, count).cloned()))).bytes_max;
    assert!(peak(1000) < 2 * peak(50));
}

#[test]
fn stubs_are_compared_only_if_both_tables_have_some() {
    let whole = table_of("binaries/ledger-gcc-O2", Convention::Symarc);
    let mut without = whole.clone();
    without.symbols.retain(|symbol| !symbol.name.ends_with(b"@plt"));
    assert!(without.symbols.len() < whole.symbols.len());
    assert_eq!((changes(&without, &whole), changes(&whole, &without)), (vec![], vec![]));

    let mut more = whole.clone();
    more.symbols.push(Symbol::new("new@plt", AddressRange::at(1)));
    assert_eq!(changes(&whole, &more), [("new@plt".to_owned(), ChangeKind::Added, vec![])]);
}
