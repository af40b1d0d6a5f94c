#![no_main]

symarc_fuzz::target!(symarc_conformance::invariants::lazy, mutate: elf);
