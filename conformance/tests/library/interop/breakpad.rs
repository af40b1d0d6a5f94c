//! Reading and writing Breakpad files.

use rstest::rstest;
use symarc::{AddressRange, Convention, Document, Loader, Output, Source, Symbol, SymbolTable};
use symarc_conformance::interop::converted;

use super::{assert_stacks, binary, index, load, refusal, saved_forms};

const MAC: &str = include_str!("../../../samples/mac.sym");
const OLD_INLINES: &str = include_str!("../../../samples/old-inlines.sym");

fn as_breakpad(source: Source) -> String {
    String::from_utf8(converted(source, "sym")).unwrap()
}

#[test]
fn each_kind_of_record_is_read() {
    let (index, warnings) = load(MAC).unwrap();
    assert_eq!(warnings, []);
    let main = "main(int, char**) /src/my app/main.cc";
    let outer = "outer(int, char) /src/my app/inl.h";
    assert_stacks(
        &index,
        &[
            (0x1000, &format!("{main}:11")),
            (0x1014, &format!("inner /src/my app/inl.h:30 < {outer}:21 < {main}:12")),
            (0x1020, "main(int, char**)"),
            (0x1037, &format!("{outer}:23 < {main}:12")),
            (0x1038, "main(int, char**) :13"),
            (0x1040, ""),
            (0x107f, "stub one"),
            (0x1100, "far from the next"),
            (0x1101, ""),
            (0x900001, ""),
        ],
    );
    assert_eq!(index.symbol_at(0x1080).unwrap().function, b"");
    let binary = index.binary();
    assert_eq!((&*binary.path, &*binary.architecture), (&b"My App"[..], &b"aarch64"[..]));
}

#[test]
fn in_the_old_form_a_call_lies_in_its_callers_file() {
    assert_stacks(
        &index(OLD_INLINES),
        &[
            (0x1014, "inner inner.h:30 < outer(int) outer.h:21 < main main.c:12"),
            (0x1028, "artificial main.c:14 < main main.c:13"),
        ],
    );
}

#[rstest]
#[case("Linux x86 20AD60B0B4C68177552708AA192E77390 a", "b060ad20c6b47781552708aa192e7739")]
#[case("Linux x86 20AD60B0B4C68177552708AA192E77390 a\nINFO CODE_ID B060AD20", "b060ad20")]
#[case("Linux x86 000000000000000000000000000000000 a", "")]
#[case("mac x86 67E9247C814E392BA027DBDE6748FCBF0 a", "67e9247c814e392ba027dbde6748fcbf")]
#[case(
    "windows x86 5A9EC5FA8DE834784C4C44205044422E1 a.pdb\nINFO CODE_ID 5FDB6A287100 a.dll",
    "5a9ec5fa8de834784c4c44205044422e1"
)]
fn each_system_has_its_id_and_keeps_it(#[case] records: &str, #[case] build_id: &str) {
    let text = format!("MODULE {records}\nFUNC 10 4 0 f\n");
    assert_eq!(index(&text).binary().build_id, build_id);
    assert_eq!(as_breakpad(Source::from_bytes("input", text.clone())), text);
}

#[test]
fn a_program_of_fixed_addresses_counts_from_its_first_segment() {
    // By readelf and nm, that is at 0x400000, and `main` has 0x44 bytes at 0x4022e4.
    let text = as_breakpad(binary("ledger-gcc-O0-dwarf4"));
    assert!(text.contains("\nFUNC 22e4 44 0 main\n"), "{text}");
    assert_eq!(index(&text).symbol_at(0x4022e4).unwrap().function, b"main");
    assert_eq!(as_breakpad(Source::from_bytes("input", text.clone())), text);

    let by_index = converted(binary("ledger-gcc-O0-dwarf4"), "symidx");
    assert!(as_breakpad(Source::from_bytes("input", by_index)).contains("\nFUNC 22e4 44 0 main\n"));
}

#[test]
fn a_name_cannot_start_a_record() {
    let symbol = Symbol::new(&b"a\nFUNC 0 9 0 b\xff"[..], AddressRange::new(0x10, 0x20).unwrap());
    let document = Document::from(SymbolTable::new(Convention::Symarc, vec![symbol]));
    let (output, mut bytes) = (Output::from_extension("sym").unwrap(), Vec::new());
    let saved = output.write("output", &mut bytes, &document).unwrap();
    assert_stacks(&index(bytes), &[(0, ""), (0x10, "a\u{fffd}FUNC 0 9 0 b\u{fffd}")]);
    assert!(saved.warnings[0].to_string().contains("line breaks"));
}

#[test]
fn a_conversion_names_the_records_that_it_drops() {
    let (sender, warnings) = std::sync::mpsc::channel();
    let loader = Loader::new().on_warning(move |it| sender.send(it.to_string()).unwrap());
    let output = Output::from_extension("json").unwrap();
    loader.convert_to_writer(Source::from_bytes("a.sym", MAC), "-", Vec::new(), &output).unwrap();
    let expected = "a.sym: the conversion drops: INFO records; PUBLIC records within functions; \
        the marks of folded functions; the sizes of parameters; unwind records";
    assert_eq!(Vec::from_iter(warnings.try_iter()), [expected]);
}

#[test]
fn a_file_is_the_same_however_it_was_saved() {
    for form in saved_forms(MAC) {
        assert_eq!(index(form).as_bytes(), index(MAC).as_bytes());
    }
}

#[rstest]
#[case("10 4 1 0", "2:1: expected a FUNC record before this one, found `10`")]
#[case("FUNK 10 4 0 f", "2:1: expected a Breakpad record, found `FUNK`")]
#[case("FUNC 10 4", "2:10: expected the size of the parameters in hex, found the end of the line")]
#[case("FUNC 1 4 0 f\nINLINE 1024 1 0 5 1 2", "3:8: inlined calls nest past the limit of 1024")]
#[case("FILE 1 a\nFILE 1 b", "3:6: expected a number that is not in use, found `1`")]
#[case("MODULE mac x86 0 b", "2:1: expected only one MODULE record, found `MODULE`")]
#[case("PUBLIC 10 0 ma\0\0\0\0tf", "2:15: expected text, found a NUL byte")]
fn a_file_that_cannot_be_used_is_an_error_with_its_place(
    #[case] records: &str,
    #[case] message: &str,
) {
    let error = refusal(format!("MODULE Linux x86 0 a\n{records}\n"));
    assert_eq!(error.to_string(), format!("input:{message}"));
}
