//! Large libraries as GSYM and as Breakpad, each read by its judge.

use breakpad_symbols::SymbolFile;
use symarc_conformance::interop::differences;
use symarc_conformance::{Scratch, from_environment};

use super::{assert_no_differences, breakpad, convert, gsymutil};
use crate::llvm::{answers_at, function_bytes};

/// The other two take minutes in a debug build. To try them, set `SYMARC_CONVERT="stdcxx ceph"`.
#[test]
#[ignore = "needs llvm-22, and the files of get-workloads in $SYMARC_WORKLOADS"]
fn each_of_20_000_seeded_addresses_has_llvm_symbolizers_lines() {
    let names = std::env::var("SYMARC_CONVERT").unwrap_or("libc".to_owned());
    names.split(' ').for_each(assert_lines);
}

fn assert_lines(name: &str) {
    let (scratch, binary) = (Scratch::default(), from_environment("SYMARC_WORKLOADS").join(name));
    let (bytes, mut random) = (function_bytes(&binary), fastrand::Rng::with_seed(9));
    let addresses = Vec::from_iter((0..20_000).map(|_| bytes[random.usize(..bytes.len())]));
    let (index, expected) = (symarc::open(&binary).unwrap(), answers_at(&binary, &addresses));

    let in_gsym = gsymutil::lookups(&convert(&binary, "gsym", &scratch), addresses.into_iter());
    assert_no_differences(&differences(&index, &expected, |at| in_gsym[&at].clone()), "GSYM");

    let file = SymbolFile::from_file(&convert(&binary, "sym", &scratch)).unwrap();
    let wrong = differences(&index, &expected, |address| breakpad::lookup(&file, address));
    assert_no_differences(&wrong, "Breakpad");
}
