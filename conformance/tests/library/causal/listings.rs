//! The profiler's listings.

use rstest::rstest;
use symarc::interop::{Caveat, read_listing};
use symarc::{Convention, InlinedSymbol, Loader, Remedy, Source, SymbolTable};
use symarc_conformance::{bytes_of, table_of};

use super::{sample, saved_forms};

fn tables_of(bytes: impl Into<Vec<u8>>) -> Vec<SymbolTable> {
    Loader::new().tables(Source::from_bytes("listing", bytes.into())).unwrap()
}

#[test]
fn the_recorded_listing_has_the_symbols_of_the_recorded_archive() {
    let listed = table_of("archives/mesh.txt", Convention::Symarc);
    assert_eq!(listed.rocprof_listing().to_string().as_bytes(), bytes_of("archives/mesh.txt"));

    let saved = table_of("archives/mesh.json", Convention::Symarc);
    assert_eq!(listed.len(), saved.len());
    for (listed, saved) in listed.iter().zip(&saved) {
        assert_eq!((listed.address, &listed.file), (saved.address, &saved.file));
        assert_eq!((&*listed.function, listed.line), (saved.function.demangled(), saved.line));
        assert_eq!(listed.inlines.len(), saved.inlines.len());
        assert_eq!(listed.rows.len(), saved.rows.len());
    }
}

#[test]
fn each_binary_becomes_a_table() {
    let [program, library] = &tables_of(sample("experiments-binary.txt"))[..] else { panic!() };
    assert_eq!(program.binary.path, "/opt/my app/solver");
    let [code, data] = &program.symbols[..] else { panic!() };
    assert_eq!((code.load_address, code.address), (0x55d0_0000_0000, (0x1100..0x1141).into()));
    assert_eq!(code.function, "Grid::operator[](int) [clone .cold]");
    assert_eq!((&*code.file, code.line), (&b"/src/grid [old].h"[..], 3));
    assert_eq!(code.inlines, [InlinedSymbol::new("main", "/src/main.cpp", 9)]);
    assert_eq!((code.rows.len(), data.rows.len(), program.unattached_rows.len()), (2, 0, 1));
    assert!(data.file.is_empty() && data.function == "data_start");

    assert_eq!(library.binary.path, "/opt/lib/libfft.so.3");
    assert!(library.symbols[1].function.is_empty());
    assert_eq!(library.symbols[1].file, library.binary.path);
}

#[test]
fn one_table_needs_a_choice_and_an_index_does_not() {
    let source = || Source::from_bytes("listing", sample("experiments-binary.txt"));
    assert_eq!(Loader::new().table(source()).unwrap_err().remedy(), Some(Remedy::PickBinary));

    let process = Loader::new().index(source()).unwrap();
    assert_eq!(process.lookup(0x7f00_0000_1104).next().unwrap().function, b"fft");
    let library = Loader::new().index(source().loaded_at(0x7f00_0000_0000)).unwrap();
    assert_eq!(library.lookup(0x1104).next().unwrap().function, b"fft");
}

#[test]
fn listings_without_mappings_stay_apart_when_they_are_joined() {
    let one = bytes_of("archives/mesh.txt");
    assert_eq!(tables_of(one.repeat(2)), [tables_of(one.clone()), tables_of(one)].concat());
}

#[test]
fn a_listing_is_read_as_people_save_it() {
    let text = sample("experiments-binary.txt");
    let indented = [text.replace("\n        ", "\n\t"), text.replace("    ", "\t")];
    for form in saved_forms(&text).into_iter().chain(indented.map(String::into_bytes)) {
        assert_eq!(tables_of(form), tables_of(text.clone()));
    }
}

#[test]
fn a_cut_at_any_line_end_is_noticed() {
    let text = sample("experiments-binary.txt");
    for (end, _) in text.trim_end().match_indices('\n') {
        assert_eq!(read_listing(&text.as_bytes()[..=end]).unwrap().caveats, [Caveat::CutListing]);
    }
    for whole in [text.into_bytes(), bytes_of("archives/mesh.txt")] {
        assert_eq!(read_listing(&whole).unwrap().caveats, []);
    }
}

#[rstest]
#[case("    0x2-0x3 [0x2-0xz] :: a\n", "2:5: expected `RANGE [RANGE] :: FILE:LINE")]
#[case("    0x2 :: a.c\n", "2:5: expected `RANGE [RANGE] :: FILE:LINE")]
#[case("0x2-0x3 [0x2-0x3] :: a\n", "2:1: expected spaces before a symbol")]
#[case("        a.c:3 [f]\n", "2:9: an inline follows no symbol")]
#[case("the end\n", "2:1: expected `PATH [LOW - HIGH]` or `/proc/PID/maps`")]
fn a_bad_line_is_refused_with_its_place(#[case] line: &str, #[case] message: &str) {
    let error = read_listing(format!("/app [1 - 2]\n{line}").as_bytes()).unwrap_err().to_string();
    assert!(error.starts_with(message), "{error}");
}
