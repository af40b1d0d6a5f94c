#![no_main]

libfuzzer_sys::fuzz_target!(|input: symarc::Document| {
    symarc_fuzz::confine();
    symarc_conformance::invariants::document(&input)
});
