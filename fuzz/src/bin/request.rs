//! One line from a person or a client. The command is no library, so its parsers are compiled in here.

#![no_main]

#[path = "../../../cli/src/address.rs"]
mod address;
#[expect(dead_code, reason = "only its parser is used")]
#[path = "../../../cli/src/drop_in/llvm/request.rs"]
mod request;

use request::{Request, Subject};

symarc_fuzz::target!(check);

/// An address comes back from its digits, and a message is clean.
fn check(line: &[u8]) {
    match address::parse_line(line, 1) {
        Some(Ok(address)) => {
            let digits = String::from_utf8_lossy(line.trim_ascii()).to_lowercase();
            assert!(digits.ends_with(&format!("{address:x}")));
        }
        Some(Err(message)) => assert!(!message.contains(char::is_control), "{message:?}"),
        None => {}
    }
    if let Subject::Nonsense(Some(message)) = Request::parse(line, None).subject {
        assert!(!message.contains(char::is_control), "{message:?}");
    }
    symarc_conformance::invariants::query(line);
}
