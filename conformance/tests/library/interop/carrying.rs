//! From Breakpad to Breakpad.

use std::sync::mpsc;

use rstest::rstest;
use symarc::{Convention, ExtractOptions, FilterMode, Loader, Output, Scope, ScopeFilter, Source};

use super::{assert_stacks, index, saved_forms};

const FILE: &str = "\
MODULE windows x86 5A9EC5FA8DE834784C4C44205044422E1 app.pdb
INFO CODE_ID 5FDB6A287100 app.dll
INFO GENERATOR typed 1.0
FILE 0 /build/a.c
FUNC m 1000 40 8 folded
1000 40 3 0
FUNC 1100 20 0 after
1100 20 9 0
PUBLIC m 1000 0 _folded
PUBLIC 1080 c stub
PUBLIC 1080 c stub_alias
PUBLIC 1200 0 last
STACK WIN 4 1000 40 1 0 8 0 0 0 1 $eip 4 + ^ =
STACK CFI INIT 1100 20 .cfa: $esp 4 +
";

/// The file that `loader` makes, and all that is said on the way.
fn rewritten(loader: Loader, file: impl Into<Vec<u8>>) -> (Vec<u8>, Vec<String>) {
    let (sender, said) = mpsc::channel();
    let loader = loader.on_warning(move |warning| sender.send(warning.clone()).unwrap());
    let (output, mut bytes) = (Output::from_extension("sym").unwrap(), Vec::new());
    let source = Source::from_bytes("a.sym", file.into());
    let saved = loader.convert_to_writer(source, "b.sym", &mut bytes, &output).unwrap();
    (bytes, said.try_iter().chain(saved.warnings).map(|it| it.to_string()).collect())
}

fn without(functions: &str) -> String {
    let filter = ScopeFilter::new(FilterMode::Exclude, Scope::FUNCTION, functions).unwrap();
    let (bytes, said) = rewritten(Loader::new().filters(vec![filter], Convention::Symarc), FILE);
    assert_eq!(said, [""; 0]);
    String::from_utf8(bytes).unwrap()
}

#[rstest]
fn a_file_comes_back_byte_for_byte(
    #[values(FILE, include_str!("../../../samples/mac.sym"), "FUNC 10 4 0 f\n10 4 -1 0\n")]
    text: &str,
) {
    assert_eq!(rewritten(Loader::new(), text), (text.into(), vec![]));
    for form in saved_forms(text) {
        assert_eq!(rewritten(Loader::new(), form.clone()).0, form);
    }
}

#[test]
fn a_remap_changes_only_paths() {
    let loader = Loader::new().extract_options(ExtractOptions::default().remap("/build", "/src"));
    assert_eq!(rewritten(loader, FILE), (FILE.replace("/build", "/src").into(), vec![]));
}

#[test]
fn a_base_address_adds_only_its_record() {
    let expected = FILE.replace("INFO GENERATOR", "INFO BASE_ADDRESS 400000\nINFO GENERATOR");
    assert_eq!(rewritten(Loader::new().base_address(0x400000), FILE), (expected.into(), vec![]));
}

#[test]
fn a_filter_takes_only_its_functions() {
    let expected = FILE.replace("FUNC m 1000 40 8 folded\n1000 40 3 0\n", "");
    assert_eq!(without("^folded"), expected.replace("PUBLIC m 1000 0 _folded\n", ""));
    assert_eq!(without("alias"), FILE.replace("PUBLIC 1080 c stub_alias\n", ""));
}

#[test]
fn a_public_does_not_run_over_a_function_that_is_filtered_out() {
    let text = without("after");
    assert!(text.contains("stub_alias\nPUBLIC 1100 0 <name omitted>\nPUBLIC 1200"), "{text}");
    assert_stacks(&index(&text), &[(0x10ff, "stub"), (0x1100, ""), (0x1200, "last")]);
    assert!(index(text).symbol_at(0x1100).is_none());
}
