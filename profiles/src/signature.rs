//! What the first bytes of a file tell, short of which kind of profile it is.

use bstr::ByteSlice;
use symarc::formats::Heading;
use symarc::interop::recording::{PERF_MAGIC, ROCPROFV3_KEY};

use crate::error::{Error, Result};

pub(crate) fn is_cut_in_magic(whole: &[u8]) -> bool {
    whole.starts_with(b"PERF") && whole.len() < PERF_MAGIC.len() && PERF_MAGIC.starts_with(whole)
}

/// Whether the text has rocprofv3's first key, or may get it as it goes on.
pub(crate) fn may_have_root_key(head: &[u8]) -> bool {
    let Some(rest) = head.trim_ascii_start().strip_prefix(b"{") else { return false };
    let key = format!("\"{ROCPROFV3_KEY}");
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
