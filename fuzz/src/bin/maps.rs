//! What `/proc` says. No public function takes its lesser files, so their parsers are compiled in here.

#![no_main]

#[expect(dead_code, reason = "only its parser is used")]
#[path = "../../../symarc/src/process/proc/identity.rs"]
mod identity;
#[path = "../../../symarc/src/process/kernel/module_line.rs"]
mod module_line;

use identity::Identity;

symarc_fuzz::target!(check);

/// Whatever a process calls itself, it stays the same one.
fn check(text: &[u8]) {
    let named = |name: &[u8]| {
        let stat = [b"7 (", name, b") S", " 5".repeat(49).as_bytes()].concat();
        Identity::parse(7, &stat, b"Uid:\t1\t1\t1\t1\nNStgid:\t7\t2\n").unwrap()
    };
    assert!(named(text) == named(b"app"));
    if let Some(identity) = Identity::parse(7, text, text) {
        assert!(!identity.is_another_program_than(identity));
        identity.started_at();
    }
    if let Some((_, address)) = module_line::parse_module(&String::from_utf8_lossy(text)) {
        assert!(address.low <= address.high);
    }
    symarc_conformance::invariants::maps(text);
}
