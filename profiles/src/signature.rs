//! What the first bytes of a file tell, short of which kind of profile it is.

use bstr::ByteSlice;
use symarc::formats::Heading;

use crate::error::{Error, Result};

pub(crate) const MAGIC: &[u8] = b"PERFILE2";
pub(crate) const BIG_ENDIAN_MAGIC: &[u8] = b"2ELIFREP";
pub(crate) const ROOT_KEY: &str = "rocprofiler-sdk-tool";

pub(crate) fn is_cut_in_magic(whole: &[u8]) -> bool {
    whole.starts_with(b"PERF") && whole.len() < MAGIC.len() && MAGIC.starts_with(whole)
}

/// Whether the text has rocprofv3's first key, or may get it as it goes on.
pub(crate) fn may_have_root_key(head: &[u8]) -> bool {
    let Some(rest) = head.trim_ascii_start().strip_prefix(b"{") else { return false };
    let key = format!("\"{ROOT_KEY}");
    rest.trim_ascii_start().iter().zip(key.as_bytes()).all(|(byte, wanted)| byte == wanted)
}

/// rocprofv3's CSV and a causal profile would otherwise pass for logs.
pub(crate) fn refuse_other_output(head: &[u8]) -> Result<()> {
    let has_columns = |line: &[u8]| {
        ["Sample_Timestamp", "Exec_Mask", "Dispatch_Id"].iter().all(|name| line.contains_str(name))
    };
    if head.lines().take(8).any(has_columns) {
        let message = "rocprofv3's CSV has no addresses; record with `--output-format json`";
        return Err(Error::unsupported(message));
    }
    if Heading::of(head).is_some_and(|heading| heading.is_profile) {
        let message = "it is a causal profile, which has its names and is ready for a report";
        return Err(Error::unsupported(message));
    }
    Ok(())
}
