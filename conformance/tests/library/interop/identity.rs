//! A module's name, ids and base address, on their way through each format.

use rstest::rstest;
use symarc::{Addressing, Evidence, Loader, Output, Source, SymbolTable, Verdict};
use symarc_conformance::interop::converted;
use symarc_conformance::{bytes_of, section_range};

use super::{binary, index, patched, recording};

/// By readelf and nm, its first segment is at 0x400000, and `main` at 0x4022e4.
const FIXED: &str = "ledger-gcc-O0-dwarf4";

fn source(bytes: impl Into<Vec<u8>>) -> Source {
    Source::from_bytes("input", bytes.into())
}

fn as_breakpad(source: Source) -> String {
    String::from_utf8(converted(source, "sym")).unwrap()
}

/// The program's file without its base, as dump_syms writes it.
fn relative_file() -> String {
    let ours = as_breakpad(binary(FIXED));
    ours.replace("INFO BASE_ADDRESS 400000\n", "")
}

fn verdict_on(file: Vec<u8>) -> Verdict {
    let found = Loader::new().examine(source(file)).unwrap();
    Loader::new().check_examined(&found, &binary(FIXED)).unwrap()
}

#[rstest]
#[case(
    "windows x86_64 0123456789ABCDEF00112233445566771 app.pdb\nINFO CODE_ID 5F001122A000 app.dll"
)]
#[case("windows x86 0123456789ABCDEF00112233445566772a c:/out/My App.pdb")]
#[case("windows x86_64 000000000000000000000000000000000 a.dll\nINFO CODE_ID 63CF138F21000 a.dll")]
#[case("mac arm64e 67E9247C814E392BA027DBDE6748FCBF0 My App")]
#[case(
    "Linux arm64 20AD60B0B4C68177552708AA192E77390 a\nINFO CODE_ID B060AD20C6B47781552708AA192E7739FAC7C84A"
)]
#[case("Linux x86 20AD60B0B4C68177552708AA192E77390 a\nINFO BASE_ADDRESS 8048000")]
#[case("Linux x86 20AD60B0B4C68177552708AA192E77390 a\nINFO BASE_ADDRESS 0\nINFO NO_BUILD_ID")]
fn a_module_comes_back_from_every_format(
    #[case] records: &str,
    #[values("json", "xml", "bincode", "msgpack", "symidx", "gsym")] format: &str,
) {
    let text = format!("MODULE {records}\nFUNC 1000 20 0 go\n");
    assert_eq!(as_breakpad(source(converted(source(text.clone()), format))), text);
}

#[rstest]
fn a_binarys_base_survives(#[values("json", "bincode", "symidx", "gsym")] format: &str) {
    let text = as_breakpad(source(converted(binary(FIXED), format)));
    assert!(text.contains("\nFUNC 22e4 44 0 main\n"), "{text}");
    assert_eq!(index(text).binary().base_address, Some(0x400000));
}

#[test]
fn llvms_file_tells_the_base_too() {
    let text = as_breakpad(source(recording(&format!("{FIXED}.gsym"))));
    assert!(text.contains("\nFUNC 22e4 44 0 main\n"), "{text}");
}

#[rstest]
fn relative_addresses_stay_so_until_the_base_is_given(
    #[values("xml", "msgpack", "symidx", "gsym", "sym")] format: &str,
) {
    let file = converted(source(relative_file()), format);
    let relative = index(&file);
    assert_eq!(relative.binary().addressing, Addressing::Relative);
    assert_eq!(relative.symbol_at(0x22e4).unwrap().function, b"main");

    let loader = Loader::new().base_address(0x400000);
    let own = loader.index(source(file.clone())).unwrap();
    assert_eq!(own.symbol_at(0x4022e4).unwrap().function, b"main");
    assert_eq!(
        own.lookup(0x4022f0).next().unwrap().line,
        relative.lookup(0x22f0).next().unwrap().line
    );

    let (output, mut based) = (Output::from_extension("sym").unwrap(), Vec::new());
    loader.convert_to_writer(source(file), "-", &mut based, &output).unwrap();
    assert_eq!(String::from_utf8(based).unwrap(), as_breakpad(binary(FIXED)));
}

#[test]
fn another_base_than_a_files_own_is_an_error() {
    let error = Loader::new().base_address(0x1000).index(source(as_breakpad(binary(FIXED))));
    assert_eq!(
        error.unwrap_err().to_string(),
        "input: its base address is 0x400000, and not 0x1000"
    );
}

#[rstest]
#[case("sym", false)]
#[case("bincode", false)]
#[case("symidx", false)]
#[case::whose_other_readers_are_not_told("gsym", true)]
fn shifted_addresses_pass_a_check_only_if_the_file_says_so(
    #[case] format: &str,
    #[case] is_stale: bool,
) {
    let verdict = verdict_on(converted(source(relative_file()), format));
    let evidence = if is_stale { Evidence::BaseAddress } else { Evidence::BuildId };
    assert_eq!((verdict.is_stale, verdict.evidence), (is_stale, evidence));
}

#[rstest]
fn a_wrong_base_fails_a_check(#[values("0", "401000")] base: &str) {
    let text =
        as_breakpad(binary(FIXED)).replace("BASE_ADDRESS 400000", &format!("BASE_ADDRESS {base}"));
    let verdict = verdict_on(text.into());
    assert_eq!((verdict.is_stale, verdict.evidence), (true, Evidence::BaseAddress));
}

#[rstest]
fn a_table_that_knows_the_base_gives_it_to_one_that_is_merged_with_it(
    #[values(0, 1)] first: usize,
) {
    let loader = Loader::new();
    let mut documents = [source(relative_file()), binary(FIXED)].map(|it| loader.load(it).unwrap());
    documents.swap(0, first);
    let merged = loader.merge(documents.map(|document| ("input", document))).unwrap().into_table();
    assert!(merged.iter().all(|symbol| symbol.address.low >= 0x400000));
}

/// As in 0.2.0's archives, which say nothing of the base.
fn without_base(source: Source) -> SymbolTable {
    let mut table = Loader::new().table(source).unwrap();
    (table.binary.base_address, table.binary.addressing) = (None, Addressing::Absolute);
    table
}

#[rstest]
fn a_given_base_moves_only_addresses_that_lie_below_it(
    #[values(source(relative_file()), binary(FIXED))] input: Source,
    #[values("bincode", "symidx", "gsym")] format: &str,
) {
    let (output, mut file) = (Output::from_extension(format).unwrap(), Vec::new());
    output.write("-", &mut file, &without_base(input).into()).unwrap();
    let index = Loader::new().base_address(0x400000).index(source(file)).unwrap();
    assert_eq!(index.symbol_at(0x4022e4).unwrap().function, b"main");
}

#[test]
fn the_right_base_does_not_excuse_shifted_addresses() {
    let mut table = without_base(source(relative_file()));
    table.binary.base_address = Some(0x400000);
    let verdict = Loader::new().check(&table, &binary(FIXED)).unwrap();
    assert_eq!((verdict.is_stale, verdict.evidence), (true, Evidence::BaseAddress));
}

#[rstest]
#[case(FIXED, false)]
#[case::whose_base_is_0("mesh-gcc-O2", true)]
fn without_a_base_relative_addresses_merge_only_with_equal_ones(
    #[case] name: &str,
    #[case] merges: bool,
    #[values(0, 1)] first: usize,
) {
    let text = as_breakpad(binary(name));
    let lines = text.split_inclusive('\n').filter(|line| !line.starts_with("INFO BASE_ADDRESS"));
    let relative = Loader::new().table(source(String::from_iter(lines))).unwrap();
    let mut tables = [relative, without_base(binary(name))];
    tables.swap(0, first);
    let [mut merged, other] = tables;
    match merged.merge(&other) {
        Ok(()) => assert!(merges && merged.binary.addressing == Addressing::Absolute),
        Err(error) => assert!(!merges && error.to_string().contains("in addressing"), "{error}"),
    }
}

#[test]
fn a_binary_without_a_build_id_is_known_by_its_first_code() {
    let whole = bytes_of(format!("binaries/{FIXED}"));
    let (note, text) =
        (section_range(&whole, ".note.gnu.build-id"), section_range(&whole, ".text"));
    // Breakpad folds the first page of `.text` into 16 bytes by exclusive or, and reads them as a GUID.
    let mut code = vec![0; text.len()];
    code[..16].copy_from_slice(&Vec::from_iter(0..16));
    code[16] = 0xf0;
    let file = patched(patched(whole, note.start, &vec![0; note.len()]), text.start, &code);

    let sym = as_breakpad(source(file));
    assert!(
        sym.starts_with("MODULE Linux x86_64 030201F00504070608090A0B0C0D0E0F0 input\n"),
        "{sym}"
    );
    assert!(index(sym).binary().build_id.is_empty());
}

#[rstest]
fn a_breakpad_file_of_a_binary_says_that_it_cannot_unwind(#[values("sym", "sym.gz")] format: &str) {
    let output = Output::from_extension(format).unwrap();
    let saved = Loader::new().convert_to_writer(binary(FIXED), "-", Vec::new(), &output).unwrap();
    let [dropped] = &saved.warnings[..] else { panic!("{saved:?}") };
    assert!(dropped.to_string().contains("; unwind information"), "{dropped}");
}
