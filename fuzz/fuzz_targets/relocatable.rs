#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| symarc_conformance::invariants::relocatable(input));
