//! [`Notes`] as bytes.
//!
//! A 16-byte checksum is followed by records of three fields, each of which ends in NUL:
//!
//! | first field | second | third |
//! |---|---|---|
//! | `dwo_search` | the [`DwoSearch`], in hex | empty |
//! | a kind of warning | empty | the message |
//! | the topic of a question | its answer, in hex | the path |
//!
//! The checksum also covers the key and the start of the index, which holds the index's own checksum.
//! So notes are good only under their own name, and beside the index that they were written with.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;
use twox_hash::XxHash3_128;

use crate::error::path_bytes;
use crate::locate::{Answer, Question, Topic};
use crate::store::key::Key;
use crate::store::notes::{DwoSearch, Notes};
use crate::warning::{Warning, WarningKind};

const REACH: &str = "dwo_search";

const WARNINGS: [(&str, WarningKind); 2] =
    [("no debug info", WarningKind::NoDebugInfo), ("missing file", WarningKind::MissingFile)];

const TOPICS: [(&str, Topic); 4] = [
    ("file", Topic::File),
    ("fallback file", Topic::FallbackFile),
    ("real path", Topic::RealPath),
    ("fallback real path", Topic::FallbackRealPath),
];

/// How many of an index's first bytes the checksum covers. They include its header.
pub(super) const INDEX_HEAD_SIZE: usize = 64;

/// The entry that some notes belong to.
pub(super) struct Owner<'a> {
    pub(super) key: &'a Key,
    pub(super) index_head: &'a [u8],
    pub(super) index_size: u64,
}

impl Owner<'_> {
    fn checksum(&self, records: &[u8]) -> [u8; 16] {
        let mut hasher = XxHash3_128::new();
        hasher.write(format!("{} {} ", self.key, self.index_size).as_bytes());
        hasher.write(self.index_head);
        hasher.write(records);
        hasher.finish_128().to_le_bytes()
    }
}

pub(super) fn encode(notes: &Notes, owner: &Owner<'_>) -> Vec<u8> {
    let mut records = Vec::new();
    let mut push = |label: &str, number: &str, text: &[u8]| {
        records.extend(format!("{label}\0{number}\0").bytes());
        records.extend(text.iter().filter(|&&byte| byte != 0));
        records.push(0);
    };
    push(REACH, &format!("{:x}", notes.dwo_search.0), b"");
    for warning in &notes.warnings {
        push(label_of(&WARNINGS, warning.kind), "", warning.message.as_bytes());
    }
    for (question, answer) in &notes.report {
        let label = label_of(&TOPICS, question.topic);
        push(label, &format!("{:x}", answer.0), path_bytes(&question.path));
    }
    [&owner.checksum(&records), &records[..]].concat()
}

/// `None` if the bytes are damaged, or are another entry's.
pub(super) fn decode(bytes: &[u8], owner: &Owner<'_>) -> Option<Notes> {
    let (checksum, records) = bytes.split_first_chunk()?;
    if *checksum != owner.checksum(records) {
        return None;
    }
    let mut notes = Notes::default();
    let mut fields = records.strip_suffix(b"\0")?.split_str("\0");
    while let Some(label) = fields.next() {
        let (label, number) = (label.to_str().ok()?, fields.next()?.to_str().ok()?);
        let text = fields.next()?;
        if label == REACH {
            notes.dwo_search = DwoSearch(u64::from_str_radix(number, 16).ok()?);
        } else if let Some(kind) = labelled(&WARNINGS, label) {
            // Each who gets the index puts in the name by which they know the binary.
            notes.warnings.push(Warning::new(kind, Path::new(""), text.as_bstr()));
        } else {
            let topic = labelled(&TOPICS, label)?;
            let question = Question { topic, path: OsStr::from_bytes(text).into() };
            notes.report.insert(question, Answer(u128::from_str_radix(number, 16).ok()?));
        }
    }
    Some(notes)
}

/// A value without a label gets an empty one, which [`decode`] refuses.
fn label_of<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|(_, known)| *known == value).map_or("", |(label, _)| label)
}

fn labelled<T: Copy>(table: &[(&str, T)], label: &str) -> Option<T> {
    table.iter().find(|(known, _)| *known == label).map(|(_, value)| *value)
}
