//! What the facade's errors and warnings tell a program.

use std::error::Error as _;
use std::os::unix::fs::symlink;
use std::{fs, io};

use symarc::{ErrorKind, Format, Loader, Output, Remedy, Source};
use symarc_conformance::{Scratch, index_of, plain_bundle};

#[test]
fn an_error_leads_to_its_cause() {
    let scratch = Scratch::default();
    let missing = symarc::open(scratch.path("missing")).unwrap_err();
    let cause = missing.source().unwrap().downcast_ref::<io::Error>().unwrap();
    assert_eq!(cause.kind(), io::ErrorKind::NotFound);

    let cut_off = symarc::open(scratch.write("a.json", "{")).unwrap_err();
    assert!(cut_off.source().unwrap().is::<symarc::formats::Error>());
    let damaged = symarc::open(scratch.write("a.so", b"\x7fELF")).unwrap_err();
    assert!(damaged.source().unwrap().is::<symarc::extract::Error>());
    assert_eq!(damaged.kind(), ErrorKind::Malformed);
}

#[test]
fn an_open_choice_has_a_remedy_and_names_no_flag() {
    let error = Loader::new().load(Source::from_bytes("bundle", plain_bundle(&[]))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert_eq!(error.remedy(), Some(Remedy::PickCodeObject));
    assert!(!error.to_string().contains(" --"), "{error}");
}

#[test]
fn saving_follows_a_link_and_refuses_a_loop() {
    let (scratch, index) = (Scratch::default(), index_of("binaries/plugin.so"));
    for (link, target) in [("link", "target"), ("a", "b"), ("b", "a")] {
        symlink(target, scratch.path(link)).unwrap();
    }
    let (loader, output) = (Loader::new(), Output::new(Format::Index));
    let save = |name| {
        let source = Source::from_bytes("index", index.as_bytes().to_vec());
        loader.convert(source, scratch.path(name), &output)
    };
    save("link").unwrap();
    assert_eq!(scratch.read("target"), index.as_bytes());

    let error = save("a").unwrap_err();
    assert!(error.to_string().contains("/a: Too many levels of symbolic links"), "{error}");
    assert!(["link", "a", "b"].iter().all(|name| fs::read_link(scratch.path(name)).is_ok()));
}

#[test]
fn a_debug_file_that_is_missing_is_not_found() {
    let options = symarc::ExtractOptions::default().debug_file("/no/such.debug");
    let binary = Source::open(symarc_conformance::recorded("binaries/ledger-gcc-O2")).unwrap();
    let error = Loader::new().extract_options(options).index(binary).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io(std::io::ErrorKind::NotFound));
}

/// docs/json-output.md lists these names.
#[test]
fn a_reason_has_its_documented_name() {
    use symarc::Reason::{NoModule, NoSymbol, OutOfScope, UnknownProcess, Unreadable};

    let error = symarc::Error::from(std::io::Error::other("gone"));
    let reasons = [UnknownProcess, NoModule, OutOfScope, Unreadable(error.into()), NoSymbol];
    let names = ["no-module", "no-module", "out-of-scope", "unreadable", "no-symbol"];
    assert_eq!(reasons.map(|reason| reason.name()), names);
}

#[test]
fn an_error_that_leaves_main_prints_as_its_message() {
    let error = symarc::open("missing.json").unwrap_err();
    assert_eq!(format!("{error:?}"), "missing.json: No such file or directory (os error 2)");
    assert!(format!("{error:#?}").contains("NotFound"));
}
