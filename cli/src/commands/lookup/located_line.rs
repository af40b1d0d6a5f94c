//! A line that `--locate` prints: `buildid:HEX OFFSET`, or `?? ??` for an address that could not be located.

use bstr::ByteSlice;

use crate::address::parse_address;

pub(super) struct Located {
    pub(super) build_id: Vec<u8>,
    pub(super) file_offset: u64,
}

/// A blank line counts for nothing.
pub(super) fn parse_line(line: &[u8], number: u64) -> Option<Result<Option<Located>, String>> {
    let words = Vec::from_iter(line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()));
    let located = match words[..] {
        [] => return None,
        [b"??", b"??"] => Ok(None),
        [source, offset] if let Some(hex) = source.strip_prefix(b"buildid:") => {
            parse_located(hex, offset).map(Some)
        }
        _ => Err("expected `buildid:HEX OFFSET`, as --locate prints it".to_owned()),
    };
    Some(located.map_err(|reason| format!("<stdin>:{number}: {reason}")))
}

fn parse_located(hex: &[u8], offset: &[u8]) -> Result<Located, String> {
    let build_id =
        symarc::parse_build_id(&hex.to_str_lossy()).map_err(|error| error.to_string())?;
    Ok(Located { build_id, file_offset: parse_address(offset)? })
}
