//! The rule for whether two tables describe one binary, where they have no build ids.

use rstest::rstest;
use symarc::model::{Difference, Likeness};
use symarc::{
    Convention, Document, FilterMode, Index, Loader, Output, Scope, ScopeFilter, Source, Symbol,
    SymbolTable,
};
use symarc_conformance::{BINARIES, recorded, table_of};

/// The ways in which a binary's table may have been saved without its id.
#[derive(Clone, Copy, Debug)]
enum Form {
    Ours,
    ClassVersion0,
    Rocprof,
}

fn saved(binary: &str, form: Form) -> SymbolTable {
    let convention =
        if let Form::Rocprof = form { Convention::Rocprof } else { Convention::Symarc };
    let mut table = table_of(format!("binaries/{binary}"), convention);
    table.binary.build_id = "".into();
    let mut document = Document::from(table);
    if !matches!(form, Form::Ours) {
        document.reduce_to_class_version_0();
    }
    document.into_table()
}

fn is_different(one: &SymbolTable, other: &SymbolTable) -> bool {
    let [forth, back] = [one.likeness(other), other.likeness(one)];
    assert_eq!(matches!(forth, Likeness::Different(_)), matches!(back, Likeness::Different(_)));
    matches!(forth, Likeness::Different(_))
}

fn is_stale(table: &SymbolTable, binary: &str) -> bool {
    let binary = Source::open(recorded("binaries").join(binary)).unwrap();
    Loader::new().check(table, &binary).unwrap().is_stale
}

#[rstest]
fn each_of_the_cpps_archives_goes_with_its_own_binarys_tables_alone(
    #[values(Form::Ours, Form::ClassVersion0, Form::Rocprof)] form: Form,
) {
    let tables = BINARIES.map(|binary| (binary, saved(binary, form)));
    for own in BINARIES {
        let cpps = table_of(format!("binaries/expected/{own}.json"), Convention::Rocprof);
        for (binary, table) in &tables {
            // Programs that are linked for other addresses may have nothing to compare.
            let overlaps = |symbol: &Symbol| {
                !symbol.rows.is_empty()
                    && table
                        .iter()
                        .any(|it| !it.rows.is_empty() && it.address.overlaps(symbol.address))
            };
            match cpps.likeness(table) {
                Likeness::Same => assert_eq!(own, *binary),
                Likeness::Different(difference) => assert_ne!(own, *binary, "{difference}"),
                Likeness::Unknown => {
                    assert!(own != *binary && !cpps.iter().any(overlaps), "{own} {binary}")
                }
            }
        }
    }
}

/// Such parts have aliases apart, and only some of a function's rows and inlines.
#[rstest]
fn no_two_parts_of_one_table_contradict(
    #[values(Form::Ours, Form::ClassVersion0, Form::Rocprof)] form: Form,
) {
    let mut random = fastrand::Rng::with_seed(3);
    for binary in BINARIES {
        let whole = saved(binary, form);
        for _ in 0..10 {
            let (mut one, mut other) = (whole.clone(), whole.clone());
            for part in [&mut one, &mut other] {
                part.symbols.retain(|_| random.bool());
                for symbol in part.iter_mut().filter(|symbol| !symbol.rows.is_empty()) {
                    let line = symbol.rows[random.usize(..symbol.rows.len())].line;
                    symbol.rows.retain(|row| row.line == line);
                    if let Form::Ours = form {
                        symbol.inlines.retain(|_| random.bool());
                    }
                }
            }
            assert!(!is_different(&one, &other), "{binary}: {:?}", one.likeness(&other));
            assert!(!is_different(&one, &whole), "{binary}: {:?}", one.likeness(&whole));
        }
    }
}

/// A filter cuts rows and drops frames, and more is lost on the way to class version 0 or an index.
#[rstest]
fn what_filters_leave_of_a_binary_belongs_to_it(
    #[values("ledger-gcc-O2", "mesh-clang-O2", "libtally-gcc-O2.so")] binary: &str,
    #[values(Form::Ours, Form::ClassVersion0, Form::Rocprof)] form: Form,
) {
    let whole = saved(binary, if let Form::Rocprof = form { form } else { Form::Ours });
    let (loader, source) =
        (Loader::new(), Source::open(recorded("binaries").join(binary)).unwrap());
    for (scope, expression) in [
        (Scope::FUNCTION, "^std::|_to$|^_init"),
        (Scope::SOURCE, r"\.h$"),
        (Scope::SOURCE, ":.?9$"),
    ] {
        let parts = [FilterMode::Include, FilterMode::Exclude].map(|mode| {
            let filters = [ScopeFilter::new(mode, scope, expression).unwrap()];
            let mut part =
                Document::from(whole.clone().scoped(&filters, whole.convention).unwrap());
            if let Form::ClassVersion0 = form {
                part.reduce_to_class_version_0();
            }
            part.into_table()
        });
        assert!(!is_different(&parts[0], &parts[1]), "{expression}");
        for part in parts.iter().filter(|part| !part.is_empty()) {
            assert!(!is_stale(part, binary), "{expression}");
            let index = Index::build(part).unwrap().as_bytes().to_vec();
            let found = loader.examine(Source::from_bytes("index", index)).unwrap();
            assert!(!loader.check_examined(&found, &source).unwrap().is_stale, "{expression}");
        }
    }
}

#[rstest]
fn a_file_in_any_format_is_stale_if_its_lines_have_moved(
    #[values("symidx", "gsym", "sym")] format: &str,
) {
    let (loader, binary) =
        (Loader::new(), Source::open(recorded("binaries/ledger-gcc-O2")).unwrap());
    for shift in [0, 3] {
        let mut table = saved("ledger-gcc-O2", Form::Ours);
        table.iter_mut().flat_map(|symbol| &mut symbol.rows).for_each(|row| row.line += shift);
        let mut bytes = Vec::new();
        Output::from_extension(format).unwrap().write("saved", &mut bytes, &table.into()).unwrap();
        let found = loader.examine(Source::from_bytes("saved", bytes)).unwrap();
        assert_eq!(loader.check_examined(&found, &binary).unwrap().is_stale, shift != 0);
    }
}

fn rename(symbol: &mut Symbol) {
    let callers = symbol.inlines.iter_mut().map(|inline| &mut inline.function);
    for name in callers.chain([&mut symbol.name, &mut symbol.function]) {
        if *name == "reserve" {
            *name = "renamed".into();
        }
    }
}

fn move_last_line(symbol: &mut Symbol) {
    // By the recording, line 10 has the function's last instruction.
    symbol.rows.iter_mut().filter(|row| row.line == 10).for_each(|row| row.line = 11);
}

fn rename_inlined(symbol: &mut Symbol) {
    let inlined = symbol.inlines.iter_mut().map(|inline| &mut inline.function);
    for name in inlined.chain([&mut symbol.function]).filter(|name| **name == "ceil_to") {
        *name = "round_up".into();
    }
}

#[rstest]
#[case::name(rename, |difference: &Difference| matches!(difference, Difference::Layout(_)))]
#[case::size(|symbol: &mut Symbol| symbol.address.high -= 3, |difference: &Difference| matches!(difference, Difference::Layout(_)))]
#[case::line(move_last_line, |difference: &Difference| matches!(difference, Difference::Lines(_)))]
#[case::inlined(rename_inlined, |difference: &Difference| matches!(difference, Difference::Inlines(_)))]
fn one_edit_of_a_function_shows_in_a_merge_and_in_a_check(
    #[case] edit: fn(&mut Symbol),
    #[case] is_expected: fn(&Difference) -> bool,
    #[values(Form::Ours, Form::ClassVersion0, Form::Rocprof)] form: Form,
) {
    let original = saved("ledger-gcc-O2", form);
    let mut edited = original.clone();
    let convention = edited.convention;
    edited.iter_mut().filter(|symbol| *symbol.own_function(convention) == "reserve").for_each(edit);

    let likeness = original.likeness(&edited);
    assert!(matches!(&likeness, Likeness::Different(it) if is_expected(it)), "{likeness:?}");
    assert!(original.clone().merge(&edited).is_err());
    assert_eq!([&original, &edited].map(|it| is_stale(it, "ledger-gcc-O2")), [false, true]);
}

#[test]
fn another_name_shows_without_lines_too() {
    let mut original = saved("ledger-gcc-O0-dwarf4", Form::Rocprof);
    original.iter_mut().for_each(|symbol| (symbol.line, symbol.rows) = (0, Vec::new()));
    let mut edited = original.clone();
    edited.iter_mut().for_each(rename);
    assert!(is_different(&original, &edited));
    assert_eq!([&original, &edited].map(|it| is_stale(it, "ledger-gcc-O0-dwarf4")), [false, true]);
}

#[test]
fn a_global_function_lies_in_one_place() {
    let original = saved("plugin.so", Form::Ours);
    let mut moved = original.clone();
    for symbol in &mut moved {
        symbol.address = symbol.address.moved_to(symbol.address.low + 0x40_0000);
    }
    assert!(is_different(&original, &moved));
}

#[rstest]
#[case::cut("000102030405060708090a0b0c0d0e0f10111213", "000102030405060708090a0b0c0d0e0f")]
#[case::padded("0001020304050607", "00010203040506070000000000000000")]
#[case::missing("0001020304050607", "")]
fn a_merge_takes_a_shortened_id_and_keeps_the_whole(#[case] whole: &str, #[case] short: &str) {
    for ids in [[whole, short], [short, whole]] {
        let [mut merged, other] = ids.map(|id| {
            let mut table = SymbolTable::default();
            table.binary.build_id = id.into();
            table
        });
        merged.merge(&other).unwrap();
        assert_eq!(merged.binary.build_id, whole);
    }
}
