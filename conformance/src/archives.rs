use symarc::formats::{Error, from_reader, from_slice, to_vec};
use symarc::{Document, Format, WriteOptions, printable};

/// The document in these bytes.
#[track_caller]
pub fn read(bytes: impl AsRef<[u8]>) -> Document {
    from_slice(bytes.as_ref()).unwrap_or_else(|error| panic!("{error}")).document
}

/// A document's bytes, in the default style.
#[track_caller]
pub fn write(document: &Document, format: Format) -> Vec<u8> {
    to_vec(document, format, &WriteOptions::default()).unwrap()
}

/// The error that these bytes give, from a slice and from a reader alike.
#[track_caller]
pub fn refusal(bytes: impl AsRef<[u8]>) -> Error {
    let error = from_slice(bytes.as_ref()).expect_err("it must be refused");
    assert_eq!(from_reader(bytes.as_ref()).unwrap_err().to_string(), error.to_string());
    error
}

/// On failure shows the first difference, not both files.
#[track_caller]
pub fn assert_same_bytes(ours: &[u8], expected: &[u8], what: impl std::fmt::Debug) {
    let at = ours.iter().zip(expected).take_while(|(a, b)| a == b).count();
    let around = |bytes: &[u8]| {
        printable(&bytes[at.saturating_sub(80)..bytes.len().min(at + 80)]).to_string()
    };
    assert!(ours == expected, "{what:?} at byte {at}:\n{}\n{}", around(ours), around(expected));
}
