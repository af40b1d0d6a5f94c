#![no_main]

libfuzzer_sys::fuzz_target!(init: assert!(symarc::use_libstdcxx_demangler()), |name: &[u8]| {
    symarc_fuzz::confine();
    symarc_conformance::invariants::demangle(name)
});
