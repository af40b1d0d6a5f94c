//! What the fuzz targets share. Their checks are in `conformance/src`, where tests use them too.

mod confinement;

pub use confinement::confine;

/// A target that gives each input to `check`. `mutate` may say how an `archive` or an `elf` file is changed.
#[macro_export]
macro_rules! target {
    ($check:path) => {
        libfuzzer_sys::fuzz_target!(|input: &[u8]| {
            $crate::confine();
            $check(input);
        });
    };
    // The test kit knows the archives' structure, and mends their checksums.
    ($check:path, mutate: archive) => {
        $crate::target!($check);
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            symarc_testkit::mutate(data, size, max_size, seed, libfuzzer_sys::fuzzer_mutate)
        });
    };
    ($check:path, mutate: elf) => {
        $crate::target!($check);
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            let size = size.min(max_size);
            symarc_conformance::mutate_elf(&mut data[..size], seed, libfuzzer_sys::fuzzer_mutate);
            size
        });
    };
}
