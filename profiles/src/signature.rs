//! The first bytes by which perf.data and rocprofv3's files are told.

use bstr::ByteSlice;

use crate::error::{Error, Result};

pub(crate) const MAGIC: &[u8] = b"PERFILE2";
pub(crate) const BIG_ENDIAN_MAGIC: &[u8] = b"2ELIFREP";
pub(crate) const ROOT_KEY: &str = "rocprofiler-sdk-tool";

pub(crate) fn has_magic(head: &[u8]) -> bool {
    head.starts_with(MAGIC) || head.starts_with(BIG_ENDIAN_MAGIC)
}

pub(crate) fn is_cut_in_magic(whole: &[u8]) -> bool {
    whole.starts_with(b"PERF") && whole.len() < MAGIC.len() && MAGIC.starts_with(whole)
}

pub(crate) fn has_root_key(head: &[u8]) -> bool {
    let key = head.trim_ascii_start().strip_prefix(b"{").map(<[u8]>::trim_ascii_start);
    key.and_then(|key| key.strip_prefix(b"\""))
        .is_some_and(|key| key.starts_with(ROOT_KEY.as_bytes()))
}

/// Whether the text has that key, or may get it as it goes on.
pub(crate) fn may_have_root_key(head: &[u8]) -> bool {
    let Some(rest) = head.trim_ascii_start().strip_prefix(b"{") else { return false };
    let key = format!("\"{ROOT_KEY}");
    rest.trim_ascii_start().iter().zip(key.as_bytes()).all(|(byte, wanted)| byte == wanted)
}

/// rocprofv3's CSV would otherwise pass for a log.
pub(crate) fn refuse_other_output(head: &[u8]) -> Result<()> {
    let has_columns = |line: &[u8]| {
        ["Sample_Timestamp", "Exec_Mask", "Dispatch_Id"].iter().all(|name| line.contains_str(name))
    };
    if head.lines().take(8).any(has_columns) {
        let message = "rocprofv3's CSV has no addresses; record with `--output-format json`";
        return Err(Error::unsupported(message));
    }
    Ok(())
}
