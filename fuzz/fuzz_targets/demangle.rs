#![no_main]

libfuzzer_sys::fuzz_target!(|name: &[u8]| symarc_conformance::invariants::demangle(name));
