//! Binaries that are cut off, damaged, or not to be read.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rstest::rstest;
use symarc::extract::{Error, Extractor, NoFiles, Warning};
use symarc::{
    Convention, ExtractOptions, FilterMode, Loader, Scope, ScopeFilter, Source, SymbolTable,
};
use symarc_conformance::{bytes_of, invariants, section_range, tree, with_section};

fn extract(bytes: &[u8], options: &ExtractOptions) -> Result<(SymbolTable, Vec<Warning>), Error> {
    let extractor =
        Extractor::new(bytes.to_vec(), Path::new("sample"), options, Arc::new(NoFiles))?;
    let symbols = extractor.read(&|_, _| {})?;
    Ok((symbols.table()?, symbols.warnings()))
}

#[test]
fn an_empty_or_cut_off_file_is_an_error() {
    let bytes = bytes_of("binaries/ledger-gcc-O2");
    for length in (0..bytes.len()).step_by(13).chain([bytes.len() - 1]) {
        let error = extract(&bytes[..length], &ExtractOptions::default()).unwrap_err();
        assert!(matches!(error, Error::NotElf | Error::Damaged(_)), "{length}: {error}");
    }
}

#[test]
fn symbols_alone_need_no_dwarf() {
    let mut bytes = bytes_of("binaries/plugin.so");
    let symbols_only = ExtractOptions::default().lines(false).inlines(false);
    let expected = extract(&bytes, &symbols_only).unwrap();
    let debug_info = section_range(&bytes, ".debug_info");
    bytes[debug_info].fill(0xee);
    assert_eq!(extract(&bytes, &symbols_only).unwrap(), expected);
    assert_eq!(expected.1, []);

    let warnings = extract(&bytes, &ExtractOptions::default()).unwrap().1;
    assert!(matches!(warnings[..], [Warning::DamagedUnit { offset: 0, .. }]), "{warnings:?}");
}

/// `walk.c` declares `total` on line 2. By llvm-dwarfdump, its line program starts at byte 0x43 of its
/// table, and its functions have their addresses from the second in `.debug_addr` on.
#[rstest]
#[case::rows(".debug_line", |bytes: &mut Vec<u8>| bytes[0x43..].fill(0))]
#[case::functions(".debug_addr", |bytes: &mut Vec<u8>| bytes.truncate(16))]
fn damage_to_a_units_code_leaves_its_variables(
    #[case] section: &str,
    #[case] damage: fn(&mut Vec<u8>),
) {
    let whole = bytes_of("profiles/walk-x86_64");
    let mut contents = whole[section_range(&whole, section)].to_vec();
    damage(&mut contents);
    let bytes = with_section(&whole, section, &contents);
    let (table, warnings) = extract(&bytes, &ExtractOptions::default()).unwrap();
    assert!(matches!(warnings[..], [Warning::DamagedUnit { offset: 0, .. }]), "{warnings:?}");
    let total = table.iter().find(|symbol| symbol.name == "total").unwrap();
    assert_eq!((&total.file, total.line), (&"/project/walk.c".into(), 2));
    invariants::lazy(&bytes);
}

/// It was linked with `-flto`, so its declarations lie in other units than its code and its variables.
#[test]
fn a_variable_beside_code_has_its_own_file() {
    let source = Source::open(tree().join("fuzz/findings/lazy/code-among-variables")).unwrap();
    let answer = Loader::new().lazy_index(source).unwrap().lookup(0x8b4);
    let symbol = answer.symbol().unwrap();
    assert_eq!((symbol.function, symbol.file), (&b"other"[..], &b"/project/other.cpp"[..]));
}

#[test]
fn units_that_claim_to_inflate_to_nothing_are_damaged() {
    let path = tree().join("fuzz/findings/relocatable/units-of-no-size");
    let error = symarc::open(path).unwrap_err().to_string();
    assert!(
        error.ends_with(".debug_info does not inflate to the 0 bytes that it claims"),
        "{error}"
    );
}

#[test]
fn a_binary_outside_the_scope_is_not_parsed() {
    let cut_off = |name| Source::from_bytes(name, bytes_of("binaries/plugin.so")[..100].to_vec());
    let filters = vec![ScopeFilter::new(FilterMode::Exclude, Scope::BINARY, "^/usr/").unwrap()];
    let loader = Loader::new().filters(filters, Convention::Symarc);
    assert_eq!(loader.table(cut_off("/usr/lib/plugin.so")).unwrap().symbols, []);
    assert_eq!(loader.index(cut_off("/usr/lib/plugin.so")).unwrap().symbols().count(), 0);
    assert!(loader.table(cut_off("/opt/plugin.so")).is_err());
}

#[test]
fn seeded_damage_gives_an_error_or_a_sound_table() {
    let bytes = bytes_of("binaries/ledger-clang-gc");
    let dwarf = section_range(&bytes, ".debug_abbrev")
        .start
        .min(section_range(&bytes, ".debug_info").start);
    assert_survives_damage(&bytes, dwarf..bytes.len());
}

#[rstest]
fn seeded_damage_to_gos_tables_gives_an_error_or_a_sound_table(
    #[values("go1.19.8-amd64", "go1.26.3-mips")] name: &str,
) {
    let bytes = bytes_of(format!("go/{name}"));
    assert_survives_damage(&bytes, section_range(&bytes, ".gopclntab"));
}

/// Extracts many copies of a binary, each with a few random bytes in `part`.
fn assert_survives_damage(binary: &[u8], part: Range<usize>) {
    for seed in 0..300 {
        let (mut damaged, mut random) = (binary.to_vec(), fastrand::Rng::with_seed(seed));
        for _ in 0..4 {
            damaged[random.usize(part.clone())] = random.u8(..);
        }
        invariants::extract(&damaged);
        invariants::lazy(&damaged);
    }
}
