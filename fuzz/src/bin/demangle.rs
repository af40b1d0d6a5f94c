#![no_main]

symarc_fuzz::target!(symarc_conformance::invariants::demangle);
