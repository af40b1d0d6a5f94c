//! Extraction in our convention, against llvm-symbolizer's recorded frames.

use rstest::rstest;
use symarc::{
    Binding, Convention, ExtractOptions, Format, Index, Loader, Source, Symbol, SymbolKind,
    SymbolTable, Visibility,
};
use symarc_conformance::{
    BINARIES, assert_answers, index_of, recorded, recorded_answers, table_of, write,
};

fn extracted(binary: &str, options: ExtractOptions) -> SymbolTable {
    let source = Source::open(recorded("binaries").join(binary)).unwrap();
    Loader::new().extract_options(options).table(source).unwrap()
}

fn named<'a>(table: &'a SymbolTable, name: &str) -> &'a Symbol {
    table.symbols.iter().find(|symbol| symbol.name == name).unwrap()
}

#[test]
fn every_byte_of_every_function_has_llvms_frames() {
    for binary in BINARIES {
        assert_answers(&index_of(format!("binaries/{binary}")), &recorded_answers(binary), binary);
    }
}

#[rstest]
fn every_source_gives_the_same_index(
    #[values(Convention::Symarc, Convention::Rocprof)] convention: Convention,
) {
    for binary in BINARIES {
        let table = table_of(format!("binaries/{binary}"), convention);
        let from_binary = Index::build(&table).unwrap();
        for &format in Format::ARCHIVES.iter().chain(&[Format::Index]) {
            let saved = Source::from_bytes("saved", write(&table.clone().into(), format));
            let index = Loader::new().index(saved).unwrap();
            assert!(index.as_bytes() == from_binary.as_bytes(), "{binary} from {format}");
        }
    }
}

/// The values are readelf's, gdb's breakpoint, and lines of `ledger.c`.
#[test]
fn the_whole_model_is_filled() {
    let table = extracted("ledger-gcc-O0-dwarf4", ExtractOptions::default());
    assert_eq!(
        (table.binary.architecture.to_string(), table.convention),
        ("x86_64".into(), Convention::Symarc)
    );
    assert_eq!(table.binary.build_id, "dabbc4306f79b8a02e6436e0a6f18bcf25cba522");

    let describe = |name| {
        let Symbol { kind, binding, visibility, section, line, .. } = named(&table, name);
        (*kind, *binding, *visibility, section.name.to_string(), *line)
    };
    assert_eq!(
        describe("audit_alias"),
        (SymbolKind::Function, Binding::Weak, Visibility::Default, ".text".into(), 26)
    );
    assert_eq!(
        describe("audit"),
        (SymbolKind::Function, Binding::Global, Visibility::Protected, ".text".into(), 26)
    );
    assert_eq!(
        describe("balance"),
        (SymbolKind::Data, Binding::Global, Visibility::Default, ".data".into(), 4)
    );
    assert_eq!(
        describe("owner"),
        (SymbolKind::Data, Binding::Local, Visibility::Default, ".rodata".into(), 5)
    );

    let post = named(&table, "post");
    assert_eq!(post.breakpoints, [0x402253]);
    assert!(post.rows.iter().all(|row| row.begin_statement && !row.end_sequence));
}

#[test]
fn an_inlined_function_is_listed_where_it_is_declared() {
    let table = extracted("ledger-gcc-O2", ExtractOptions::default());
    let inlines = named(&table, "reserve").inlines.iter();
    let found = inlines.map(|each| {
        (each.function.to_string(), each.line, each.calls[0].depth, each.calls[0].line)
    });
    let expected = [("slack", 12, 0, 9), ("ceil_to", 8, 1, 13), ("floor_to", 4, 2, 9)];
    assert_eq!(Vec::from_iter(found), expected.map(|(name, a, b, c)| (name.to_owned(), a, b, c)));
}

#[test]
fn lines_and_inlines_can_each_be_left_out() {
    for (lines, inlines) in [(true, false), (false, true), (false, false)] {
        let table =
            extracted("ledger-gcc-O2", ExtractOptions::default().lines(lines).inlines(inlines));
        let reserve = named(&table, "reserve");
        assert_eq!((!reserve.rows.is_empty(), !reserve.inlines.is_empty()), (lines, inlines));
    }
}

#[test]
fn remapping_takes_whole_folders() {
    let options =
        ExtractOptions::default().remap("/proj", "/wrong").remap("/project/", "/home/src");
    assert_eq!(named(&extracted("ledger-gcc-O2", options), "main").file, "/home/src/ledger.c");
}
