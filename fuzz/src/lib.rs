//! What several fuzz targets share.

/// Mutates with the test kit, which knows the archives' structure and mends their checksums.
#[macro_export]
macro_rules! archive_mutator {
    () => {
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            symarc_testkit::mutate(data, size, max_size, seed, libfuzzer_sys::fuzzer_mutate)
        });
    };
}

/// The target of an archive format. The four differ only in their seeds and their dictionaries.
#[macro_export]
macro_rules! archive_target {
    () => {
        libfuzzer_sys::fuzz_target!(|file: &[u8]| {
            symarc_conformance::invariants::fuzzed_archive(file)
        });
        $crate::archive_mutator!();
    };
}
