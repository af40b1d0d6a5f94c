//! Extraction in the C++'s convention gives the C++'s recorded tables.

use std::collections::BTreeSet;
use std::path::PathBuf;

use bstr::ByteSlice;
use rstest::rstest;
use symarc::{Convention, Symbol, SymbolKind, Text};
use symarc_conformance::{bytes_of, table_of};

/// The sources existed during the recording, so the C++'s `realpath` took out `.` steps.
fn real(path: &Text) -> String {
    path.to_str().unwrap().replace("/./", "/")
}

type Stack = Vec<(Text, String, u32)>;

fn stack(symbol: &Symbol) -> Stack {
    let callers =
        symbol.inlines.iter().map(|each| (each.function.clone(), real(&each.file), each.line));
    [(symbol.function.clone(), real(&symbol.file), symbol.line)]
        .into_iter()
        .chain(callers)
        .collect()
}

/// Takes libbfd's mistakes out of a recorded stack.
fn corrected(mut stack: Stack, binary: &str, ours: &Symbol) -> Stack {
    let (function, file, _) = &mut stack[0];
    // A data symbol gets a neighbour's name; on aarch64 that is a `$d` marker, with its file.
    if ours.kind == SymbolKind::Data {
        if function.starts_with(b"$d") {
            file.clear();
        }
        function.clone_from(&ours.name);
    }
    // What has no debug information gets the binary's own path.
    if *file == format!("/samples/{binary}") {
        file.clear();
    }
    // libbfd keeps this plain name only because the function's `.cold` part was looked up first.
    if binary == "libtally-gcc-O2.so" && stack[0].0 == "checked" {
        stack[0].0.clone_from(&ours.name);
    }
    // The inlined calls of one function are missed. gcc's build of the same source has them.
    if binary == "ledger-aarch64" && ours.name == "reserve" {
        let by_gcc = table_of("binaries/expected/ledger-gcc-O2.json", Convention::Rocprof);
        return self::stack(by_gcc.symbols.iter().find(|each| each.function == "ceil_to").unwrap());
    }
    stack
}

#[rstest]
fn the_table_is_the_cpps(#[files("recorded/binaries/expected/*.json")] path: PathBuf) {
    let binary = path.file_stem().unwrap().to_str().unwrap();
    let ours = table_of(format!("binaries/{binary}"), Convention::Rocprof).symbols;
    let saved = table_of(&path, Convention::Rocprof).symbols;
    let unsaved = String::from_utf8(bytes_of(path.with_extension("tsv"))).unwrap();
    assert_eq!(saved.len(), unsaved.lines().count() - 1);
    // How many copies of an alias the C++ keeps depends on the order that `std::sort` leaves.
    let mut seen = BTreeSet::new();
    let mut recorded = Vec::from_iter(saved.iter().zip(unsaved.lines().skip(1)));
    recorded.retain(|&(_, line)| seen.insert(line));
    assert_eq!(recorded.len(), ours.len());

    let rows = |symbol: &Symbol| {
        let rows = symbol.rows.iter();
        Vec::from_iter(
            rows.map(|row| (row.address, real(&row.file), row.line, row.column, row.discriminator)),
        )
    };
    for (position, (expected, line)) in recorded.into_iter().enumerate() {
        // Symbols that are equal in address and binding come in any order.
        let name = line.rsplit('\t').next().unwrap();
        let symbol = ours.iter().find(|each| each.name == name).unwrap();
        assert_eq!(
            (ours[position].address, ours[position].binding),
            (expected.address, symbol.binding)
        );

        let Symbol { address, binding, visibility, .. } = symbol;
        let (binding, visibility) = (u8::from(*binding), u8::from(*visibility));
        assert_eq!(
            format!("{}\t{}\t{binding}\t{visibility}\t{name}", address.low, address.high),
            line
        );
        assert_eq!(stack(symbol), corrected(stack(expected), binary, symbol), "{name}");
        assert_eq!(rows(symbol), rows(expected), "{name}");
        assert_eq!(symbol.breakpoints, [0u64; 0]);
    }
}
