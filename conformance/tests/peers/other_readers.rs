//! Files that others wrote, and others who read ours.

use std::path::PathBuf;

use rstest::rstest;
use symarc::Format;
use symarc_conformance::{Scratch, assert_same_bytes, bytes_of, from_environment, read, write};

#[rstest]
#[ignore = "needs omnitrace's three sample profiles in $SYMARC_PROFILES"]
fn a_real_profile_comes_back_byte_for_byte(#[values(1, 2, 3)] number: u8) {
    let original =
        bytes_of(from_environment("SYMARC_PROFILES").join(format!("experiments{number}.json")));
    for &through in Format::ARCHIVES {
        let document = read(write(&read(&original), through));
        assert_same_bytes(&write(&document, Format::Json), &original, through);
    }
}

#[rstest]
#[ignore = "needs python3-msgpack"]
fn python_reads_our_msgpack(#[files("recorded/archives/*.json")] path: PathBuf) {
    let scratch = Scratch::default();
    scratch.write("ours", write(&read(bytes_of(&path)), Format::MessagePack));
    // Debian's package is for Debian's Python, which need not be the first on the path.
    scratch.shell(&format!("/usr/bin/python3 $PEERS/msgpack_peer.py ours {path:?}"));
}
