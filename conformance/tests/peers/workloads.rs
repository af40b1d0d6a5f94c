//! Three large libraries, as Debian built them.

use rstest::rstest;
use symarc::{ExtractOptions, Loader, Source};
use symarc_conformance::{Scratch, assert_answers, assert_lazy_answers_with, from_environment};

use crate::llvm::{answers_at, function_bytes};

#[rstest]
#[ignore = "needs llvm-22, and the files of get-workloads in $SYMARC_WORKLOADS"]
fn each_of_100_000_seeded_addresses_has_llvms_frames(
    #[values("libc", "stdcxx", "ceph")] name: &str,
) {
    let binary = from_environment("SYMARC_WORKLOADS").join(name);
    let (bytes, mut random) = (function_bytes(&binary), fastrand::Rng::with_seed(7));
    let addresses = Vec::from_iter((0..100_000).map(|_| bytes[random.usize(..bytes.len())]));
    let whole = symarc::open(&binary).unwrap();
    assert_answers(&whole, &answers_at(&binary, &addresses), name);
    let singly = addresses.iter().map(|&address| whole.lookup(address));
    assert!(
        whole.lookup_all(&addresses).zip(singly).all(|(in_a_batch, alone)| in_a_batch.eq(alone))
    );

    // With compressed sections, a small budget would have the whole index built.
    let scratch = Scratch::default();
    scratch.shell(&format!("llvm-objcopy-22 --decompress-debug-sections {binary:?} plain"));
    let some = addresses[..if name == "ceph" { 6 } else { 20 }].to_vec();
    assert_lazy_answers_with(&ExtractOptions::default(), &scratch.path("plain"), &whole, some);

    // A first answer reads only a part of a large unit.
    for &address in &addresses[..30] {
        let resolver = Loader::new().lazy_index(Source::open(scratch.path("plain")).unwrap());
        assert!(
            resolver.unwrap().lookup(address).frames().eq(whole.lookup(address)),
            "{address:#x}"
        );
    }
}

#[test]
#[ignore = "needs the files of get-workloads in $SYMARC_WORKLOADS"]
fn our_threads_block_the_hosts_signals_and_one_thread_starts_none() {
    const SIGPROF: u32 = 27;
    for threads in [1, 3] {
        let (host, (sender, seen)) = (std::thread::current().id(), std::sync::mpsc::channel());
        let loader = Loader::new()
            .extract_options(ExtractOptions::default().threads(threads))
            .on_progress(move |_, _, _| {
                let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
                let mask = status.lines().find_map(|line| line.strip_prefix("SigBlk:\t")).unwrap();
                let is_blocked = u64::from_str_radix(mask, 16).unwrap() >> (SIGPROF - 1) & 1 == 1;
                sender.send((std::thread::current().id() != host, is_blocked)).unwrap();
            });
        loader
            .index(Source::open(from_environment("SYMARC_WORKLOADS").join("libc")).unwrap())
            .unwrap();
        let seen = Vec::from_iter(seen.try_iter());
        assert!(seen.iter().all(|(is_ours, is_blocked)| is_ours == is_blocked));
        assert_eq!(seen.iter().any(|&(is_ours, _)| is_ours), threads > 1);
    }
}

#[test]
#[ignore = "needs llvm-22, and the files of get-workloads in $SYMARC_WORKLOADS"]
fn a_crash_reports_addresses_are_answered_one_by_one_without_the_whole_index() {
    let binary = from_environment("SYMARC_WORKLOADS").join("libc");
    let (bytes, mut random) = (function_bytes(&binary), fastrand::Rng::with_seed(9));
    let addresses = Vec::from_iter((0..30).map(|_| bytes[random.usize(..bytes.len())]));
    let whole = symarc::open(&binary).unwrap();
    let loader = Loader::new();
    let resolver = loader.lazy_index(Source::open(&binary).unwrap()).unwrap();
    // The second time, each unit is one that was parsed before.
    for &address in addresses.iter().chain(&addresses[..5]) {
        assert_eq!(
            Vec::from_iter(resolver.lookup(address).frames()),
            Vec::from_iter(whole.lookup(address))
        );
    }
    assert_eq!(loader.counters().indexes_built, 0);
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

#[test]
#[ignore = "needs llvm-22, and the files of get-workloads in $SYMARC_WORKLOADS"]
fn units_that_do_not_fit_in_the_budget_give_way_to_one_index() {
    let binary = from_environment("SYMARC_WORKLOADS").join("stdcxx");
    let (bytes, mut random) = (function_bytes(&binary), fastrand::Rng::with_seed(10));
    let loader = Loader::new().memory_budget(4 << 20);
    let resolver = loader.lazy_index(Source::open(&binary).unwrap()).unwrap();
    for _ in 0..2000 {
        assert!(resolver.lookup(bytes[random.usize(..bytes.len())]).reason().is_none());
    }
    let counters = loader.counters();
    assert!(counters.evictions > 0 && counters.bytes_held <= 4 << 20, "{counters:?}");
    assert_eq!(counters.indexes_built, 1);
}

#[test]
#[ignore = "needs the files of get-workloads in $SYMARC_WORKLOADS"]
fn a_receiver_of_progress_on_any_thread_may_ask_for_the_same_index() {
    let source = || Source::open(from_environment("SYMARC_WORKLOADS").join("libc")).unwrap();
    let quiet = Loader::new().extract_options(ExtractOptions::default().threads(2));
    let (host, inner) =
        (std::thread::current().id(), std::sync::Arc::new(std::sync::OnceLock::new()));
    let asked = inner.clone();
    let loader = quiet.clone().on_progress(move |_, _, _| {
        if std::thread::current().id() != host {
            asked.get_or_init(|| quiet.index(source()).unwrap());
        }
    });
    assert!(loader.index(source()).unwrap().as_bytes() == inner.get().unwrap().as_bytes());
}
