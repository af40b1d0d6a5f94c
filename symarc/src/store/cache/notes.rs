//! What an entry needs besides its index: the warnings to repeat, and the state of the places where
//! `.dwo` files were missing. Fields end in NUL and come in pairs, behind a hash of them all.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use twox_hash::XxHash3_128;

use crate::error::path_bytes;
use crate::{Warning, WarningKind};

const KINDS: [(&[u8], WarningKind); 2] =
    [(b"no debug info", WarningKind::NoDebugInfo), (b"missing file", WarningKind::MissingFile)];

pub(super) fn encode(warnings: &[Warning], mut tried: Vec<PathBuf>) -> Vec<u8> {
    let mut body = Vec::new();
    let mut push = |key: &[u8], value: &[u8]| {
        body.extend([key, b"\0", &value.replace("\0", ""), b"\0"].concat())
    };
    for warning in warnings {
        KINDS
            .iter()
            .filter(|(_, kind)| *kind == warning.kind)
            .for_each(|(key, _)| push(key, warning.message.as_bytes()));
    }
    // An entry that lacks nothing stays good when the build folder is cleaned.
    if !warnings.is_empty() {
        tried.sort();
        tried.dedup();
        tried.iter().for_each(|path| push(state(path).as_bytes(), path_bytes(path)));
    }
    [&XxHash3_128::oneshot(&body).to_le_bytes(), &body[..]].concat()
}

/// The warnings; `None` if the notes are damaged, or if a file that they name has come or changed.
pub(super) fn decode_if_current(notes: &[u8], binary: &Path) -> Option<Vec<Warning>> {
    let (hash, body) = notes.split_first_chunk()?;
    if u128::from_le_bytes(*hash) != XxHash3_128::oneshot(body) {
        return None;
    }
    let mut warnings = Vec::new();
    let mut fields = body.split_str("\0");
    while let Some((key, value)) = fields.next().zip(fields.next()) {
        match KINDS.iter().find(|(known, _)| *known == key) {
            Some(&(_, kind)) => warnings.push(Warning::new(kind, binary, value.as_bstr())),
            None if key == state(&value.to_path_lossy()).as_bytes() => {}
            None => return None,
        }
    }
    Some(warnings)
}

fn state(path: &Path) -> String {
    format!("{:?}", path.metadata().ok().map(|file| (file.len(), file.modified().ok())))
}
