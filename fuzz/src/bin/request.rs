//! One line from a person or a client. The command is no library, so its parsers are compiled in here.

#![no_main]

#[path = "../../../cli/src/address.rs"]
mod address;
#[path = "../../../cli/src/drop_in/addr2line/request.rs"]
mod gnu_request;
#[path = "../../../cli/src/commands/lookup/located_line.rs"]
mod located_line;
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
            let to_read = gnu_request::Request::parse(line).address_to_read();
            assert_eq!(to_read.unwrap_or(u64::MAX), address);
        }
        Some(Err(message)) => assert!(!message.contains(char::is_control), "{message:?}"),
        None => {}
    }
    if let Subject::Nonsense(Some(message)) = Request::parse(line, None).subject {
        assert!(!message.contains(char::is_control), "{message:?}");
    }
    if let gnu_request::Request::Symbol { name, offset } = gnu_request::Request::parse(line) {
        assert!(!name.contains(&b'+') && (offset == 0 || line.contains(&b'+')));
    }
    match located_line::parse_line(line, 1) {
        Some(Ok(Some(located))) => {
            let digits = String::from_utf8_lossy(line.trim_ascii()).to_lowercase();
            assert!(digits.ends_with(&format!("{:x}", located.file_offset)));
            assert!(!located.build_id.is_empty());
        }
        Some(Err(message)) => assert!(!message.contains(char::is_control), "{message:?}"),
        Some(Ok(None)) | None => {}
    }
    symarc_conformance::invariants::query(line);
}
