//! From a build id alone to its symbols.

use std::path::Path;
use std::{fs, io};

use bstr::ByteSlice;
use rstest::rstest;
use symarc::{Cache, Convention, ErrorKind, ExtractOptions, Index, Loader, Source, SourceKind};
use symarc_conformance::{Scratch, assert_answers, bytes_of, recorded_answers};

const MESH: &str = "mesh-gcc-O2";

fn whole() -> Vec<u8> {
    bytes_of(format!("binaries/{MESH}"))
}

fn without_dwarf() -> Vec<u8> {
    whole().replace(".debug_", ".hidden")
}

fn build_id() -> Vec<u8> {
    object::Object::build_id(&object::File::parse(&whole()[..]).unwrap()).unwrap().unwrap().to_vec()
}

fn hex() -> String {
    build_id().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn in_debug_folder(ending: &str) -> String {
    format!("debug/.build-id/{}/{}{ending}", &hex()[..2], &hex()[2..])
}

fn loader(scratch: &Scratch) -> Loader {
    let options = ExtractOptions::default().debug_dir(scratch.path("debug"));
    Loader::new().extract_options(options).cache(Cache::at(scratch.path("cache")))
}

fn look_up_and_delete(loader: &Loader, path: &Path) -> Index {
    let index = loader.index(Source::open(path).unwrap()).unwrap();
    fs::remove_file(path).unwrap();
    index
}

#[track_caller]
fn assert_finds_all_frames(loader: &Loader) {
    assert_answers(&loader.index_by_build_id(&build_id()).unwrap(), &recorded_answers(MESH), MESH);
}

#[test]
fn an_index_in_memory_is_shared() {
    let (scratch, loader) = (Scratch::default(), Loader::new());
    let first = look_up_and_delete(&loader, &scratch.write("app", whole()));
    assert!(std::ptr::eq(
        first.as_bytes(),
        loader.index_by_build_id(&build_id()).unwrap().as_bytes()
    ));
}

#[rstest]
fn the_cache_gives_its_best_entry_of_a_deleted_binary(#[values(0, 1)] first: usize) {
    let scratch = Scratch::default();
    let variants = [whole(), without_dwarf()];
    for bytes in [&variants[first], &variants[1 - first]] {
        look_up_and_delete(&loader(&scratch), &scratch.write("app", bytes));
    }
    assert_finds_all_frames(&loader(&scratch));

    // The cache's entry also beats a lesser one in memory.
    let loader = loader(&scratch);
    look_up_and_delete(&loader, &scratch.write("app", without_dwarf()));
    assert_finds_all_frames(&loader);
    assert_eq!(loader.source_by_build_id(&build_id()).unwrap().kind(), SourceKind::Index);
}

#[test]
fn a_source_is_the_binary_itself_while_that_is_still_there() {
    let scratch = Scratch::default();
    let path = scratch.write("app", whole());
    loader(&scratch).index(Source::open(&path).unwrap()).unwrap();
    assert_eq!(loader(&scratch).source_by_build_id(&build_id()).unwrap().name(), path);

    scratch.write("app", bytes_of("binaries/mesh-clang-O2"));
    assert_eq!(loader(&scratch).source_by_build_id(&build_id()).unwrap().kind(), SourceKind::Index);
}

#[rstest]
#[case(ExtractOptions::default().inlines(false))]
#[case(ExtractOptions::default().remap("/", "/moved"))]
#[case(ExtractOptions::default().convention(Convention::Rocprof))]
fn an_entry_that_was_made_with_other_options_is_not_taken(#[case] options: ExtractOptions) {
    let scratch = Scratch::default();
    let other = || loader(&scratch).extract_options(options.clone());
    look_up_and_delete(&other(), &scratch.write("app", whole()));
    assert!(loader(&scratch).index_by_build_id(&build_id()).is_err());
    assert!(other().index_by_build_id(&build_id()).is_ok());
}

#[rstest]
fn a_debug_folder_beats_an_entry_that_has_only_names(#[values("", ".debug")] ending: &str) {
    let scratch = Scratch::default();
    let loader = loader(&scratch);
    let names_only = look_up_and_delete(&loader, &scratch.write("app", without_dwarf()));
    assert_eq!(loader.index_by_build_id(&build_id()).unwrap().as_bytes(), names_only.as_bytes());
    scratch.write(&in_debug_folder(ending), whole());
    assert_finds_all_frames(&loader);
}

#[test]
fn the_error_says_where_it_looked() {
    let scratch = Scratch::default();
    let wrong = scratch.write(&in_debug_folder(".debug"), bytes_of("binaries/mesh-clang-O2"));
    let error = loader(&scratch).index_by_build_id(&build_id()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io(io::ErrorKind::NotFound));
    for part in [
        format!("buildid:{}: ", hex()),
        format!("the cache {}", scratch.path("cache").display()),
        format!("{} (of another build)", wrong.display()),
        format!("/usr/lib/{}", in_debug_folder(".debug")),
    ] {
        assert!(error.to_string().contains(&part), "{error}");
    }
    assert!(loader(&scratch).index_by_build_id(&[]).is_err());
}

#[test]
fn a_store_does_not_grow_while_binaries_pass_through() {
    let loader = Loader::new()
        .extract_options(ExtractOptions::default().lines(false).inlines(false))
        .memory_budget(64 << 10);
    let original = bytes_of("binaries/plugin.so");
    let cycle = |numbers: std::ops::Range<u32>| {
        for number in numbers {
            // Bytes after its end make it another binary.
            let binary = [&original[..], &vec![0; number as usize]].concat();
            loader.index(Source::from_bytes("plugin.so", binary)).unwrap();
        }
    };
    cycle(0..100);
    // A key alone takes 72 bytes, so keeping anything of each binary would show.
    let growth = allocation_counter::measure(|| cycle(100..1100)).bytes_current;
    assert!(growth < 16_000, "{growth} bytes");
}
