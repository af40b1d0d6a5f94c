#![no_main]

symarc_fuzz::target!(symarc_conformance::invariants::cache_notes);
