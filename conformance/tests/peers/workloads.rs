//! Three large libraries, as Debian built them.

use rstest::rstest;
use symarc::{ExtractOptions, Loader, Source};
use symarc_conformance::{assert_answers, assert_lazy_answers, from_environment};

use crate::llvm::{answers_at, function_bytes};

#[rstest]
#[ignore = "needs llvm-22, and the files of get-workloads in $SYMARC_WORKLOADS"]
fn each_of_100_000_seeded_addresses_has_llvms_frames(
    #[values("libc", "stdcxx", "ceph")] name: &str,
) {
    let binary = from_environment("SYMARC_WORKLOADS").join(name);
    let (bytes, mut random) = (function_bytes(&binary), fastrand::Rng::with_seed(7));
    let addresses = Vec::from_iter((0..100_000).map(|_| bytes[random.usize(..bytes.len())]));
    assert_answers(&symarc::open(&binary).unwrap(), &answers_at(&binary, &addresses), name);
}

#[rstest]
#[ignore = "needs llvm-22, and the files of get-workloads in $SYMARC_WORKLOADS"]
fn a_first_answer_is_that_of_the_whole_index(#[values("libc", "stdcxx")] name: &str) {
    let binary = from_environment("SYMARC_WORKLOADS").join(name);
    let (bytes, mut random) = (function_bytes(&binary), fastrand::Rng::with_seed(8));
    assert_lazy_answers(&binary, (0..20).map(|_| bytes[random.usize(..bytes.len())]));
}

#[test]
#[ignore = "needs llvm-22, and the files of get-workloads in $SYMARC_WORKLOADS"]
fn a_crash_reports_addresses_are_answered_one_by_one_without_the_whole_index() {
    let binary = from_environment("SYMARC_WORKLOADS").join("libc");
    let (bytes, mut random) = (function_bytes(&binary), fastrand::Rng::with_seed(9));
    let addresses = Vec::from_iter((0..30).map(|_| bytes[random.usize(..bytes.len())]));
    let whole = symarc::open(&binary).unwrap();
    let mut lazy = Loader::new().lazy_index(Source::open(&binary).unwrap()).unwrap();
    // The second time, each unit is one that was parsed before.
    for &address in addresses.iter().chain(&addresses[..5]) {
        let part = lazy.index_for(&[address]).unwrap();
        assert_eq!(Vec::from_iter(part.lookup(address)), Vec::from_iter(whole.lookup(address)));
        assert!(part.symbols().count() < 50);
    }
}

#[test]
#[ignore = "needs the files of get-workloads in $SYMARC_WORKLOADS"]
fn any_number_of_threads_gives_the_same_table() {
    let [one, three, eight] = [1, 3, 8].map(|threads| {
        let source = Source::open(from_environment("SYMARC_WORKLOADS").join("stdcxx")).unwrap();
        Loader::new()
            .extract_options(ExtractOptions::default().threads(threads))
            .table(source)
            .unwrap()
    });
    assert!(one == three && one == eight);
}
