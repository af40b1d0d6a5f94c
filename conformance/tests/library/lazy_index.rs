//! Answers from the part of a binary that they need.

use std::sync::mpsc;

use symarc::{Cache, ErrorKind, Loader, Source, SymbolKind};
use symarc_conformance::{
    BINARIES, Scratch, assert_answers, assert_lazy_answers, bytes_of, index_of, recorded,
    recorded_answers,
};

fn mesh() -> Source {
    Source::open(recorded("binaries/mesh-gcc-O2")).unwrap()
}

#[test]
fn a_first_answer_is_llvms() {
    for binary in BINARIES {
        for expected in recorded_answers(binary).chunks(1).step_by(97) {
            let source = Source::open(recorded(format!("binaries/{binary}"))).unwrap();
            let index = Loader::new().lazy_index(source).unwrap().index_for(&[expected[0].0]);
            assert_answers(&index.unwrap(), expected, binary);
        }
    }
}

#[test]
fn at_the_edges_of_code_and_data_it_is_that_of_the_whole_index() {
    for binary in ["ledger-clang-gc", "ledger-aarch64", "libtally-gcc-O2.so"] {
        let path = recorded(format!("binaries/{binary}"));
        let whole = index_of(&path);
        let edges = whole.symbols().flat_map(|symbol| [symbol.address.low, symbol.address.high]);
        assert_lazy_answers(&path, edges.chain([0, u64::MAX]));
    }
}

#[test]
fn after_many_rounds_the_whole_index_is_built() {
    let whole = index_of("binaries/mesh-gcc-O2");
    let main = whole.find_function("main")[0].address.low;
    let mut lazy = Loader::new().lazy_index(mesh()).unwrap();
    assert_eq!(lazy.binary(), whole.binary());
    assert_eq!(lazy.index_for(&[]).unwrap().symbols().count(), 0);
    assert_eq!(lazy.index_for(&[main]).unwrap().symbols().count(), 1);
    for _ in 0..110 {
        lazy.index_for(&[main]).unwrap();
    }
    assert!(lazy.index_for(&[main]).unwrap().as_bytes() == whole.as_bytes());
}

#[test]
fn many_addresses_or_a_variable_get_the_whole_index_at_once_and_store_it() {
    let whole = index_of("binaries/mesh-gcc-O2");
    let main = whole.find_function("main")[0].address.low;
    let variable = whole.symbols().find(|symbol| symbol.kind == SymbolKind::Data).unwrap();
    for addresses in [vec![main; 1000], vec![variable.address.low]] {
        let scratch = Scratch::default();
        let loader = Loader::new().cache(Cache::at(scratch.folder()));
        let index = loader.lazy_index(mesh()).unwrap().index_for(&addresses).unwrap();
        assert!(index.as_bytes() == whole.as_bytes());
        assert!(std::ptr::eq(index.as_bytes(), loader.index(mesh()).unwrap().as_bytes()));
        assert_eq!(Cache::at(scratch.folder()).entries().unwrap().len(), 1);
    }
}

#[test]
fn a_cache_answers_if_it_has_the_binary_and_is_not_waited_for_otherwise() {
    let (whole, scratch) = (index_of("binaries/mesh-gcc-O2"), Scratch::default());
    let main = whole.find_function("main")[0].address.low;
    let loader = || Loader::new().cache(Cache::at(scratch.folder()));
    let first_answer = || loader().lazy_index(mesh()).unwrap().index_for(&[main]).unwrap();
    assert_eq!(first_answer().symbols().count(), 1);
    assert_eq!(Cache::at(scratch.folder()).entries().unwrap(), []);

    loader().index(mesh()).unwrap();
    assert!(first_answer().as_bytes() == whole.as_bytes());
}

#[test]
fn a_warning_is_given_once() {
    let mut bytes = bytes_of("binaries/ledger-gcc-O2");
    let entries = symarc_conformance::section_range(&bytes, ".debug_info");
    // The version of the only unit.
    bytes[entries.start + 4] = 99;
    let (sender, warnings) = mpsc::channel();
    let loader = Loader::new().on_warning(move |warning| sender.send(warning.clone()).unwrap());
    let mut lazy = loader.lazy_index(Source::from_bytes("damaged", bytes)).unwrap();
    for _ in 0..10 {
        assert_eq!(lazy.index_for(&[0x21f0]).unwrap().lookup(0x21f0).count(), 1);
    }
    assert_eq!(warnings.try_iter().count(), 1);
}

#[test]
fn a_binary_that_is_rewritten_between_two_rounds_gives_an_error() {
    let scratch = Scratch::default();
    let path = scratch.write("app", bytes_of("binaries/ledger-gcc-O2"));
    let mut lazy = Loader::new().lazy_index(Source::open(&path).unwrap()).unwrap();
    scratch.write("app", "");
    let error = lazy.index_for(&[0x21f0]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Malformed);
    assert!(error.to_string().ends_with("app: it was rewritten while it was in use"), "{error}");
}
