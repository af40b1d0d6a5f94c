//! The SymCaches of Sentry's own tests.

use symarc_conformance::{Scratch, frames_at, from_environment, parse_symbolizer_output};

#[test]
#[ignore = "needs Python's symbolic, and its test data in $SYMARC_PROFILES/symbolic"]
fn we_find_sentrys_frames_in_its_file() {
    let path = from_environment("SYMARC_PROFILES").join("symbolic/linux.symc");
    let index = symarc::open(&path).unwrap();
    // Sentry lets the last symbol run on for ever, and we give it only its first byte.
    let end = index.symbols().last().unwrap().address.high;
    assert_eq!(end, 0x14ca5, "the file's last symbol starts at 0x14ca4");
    let command = format!("python3 $PEERS/symcache_peer.py answer {path:?} {end}");
    let answers = parse_symbolizer_output(&Scratch::default().shell(&command));
    assert!(answers.iter().filter(|(_, frames)| frames.len() > 1).count() > 10_000);
    for (address, expected) in answers {
        assert_eq!(frames_at(index.lookup(address)), expected, "{address:#x}");
    }
}

#[test]
#[ignore = "needs symbolic's test data in $SYMARC_PROFILES/symbolic"]
fn the_first_version_is_refused_by_name() {
    let error = symarc::open(from_environment("SYMARC_PROFILES").join("symbolic/v1.symc"));
    assert!(error.unwrap_err().to_string().contains("SymCache version 1 is not supported"));
}
