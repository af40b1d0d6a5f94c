//! The answer for one address, and its two printed forms.
//!
//! Both are written piece by piece into a buffer. Going through `format!` or a `serde_json::Value`
//! would cost several times what the lookup does.

use std::io::{self, Write};
use std::path::Path;

use symarc::{Frame, Frames, NameCache, printable};

use crate::json;

#[derive(Default)]
pub(super) struct Answer<'a> {
    /// `None` for a line that is no address.
    pub(super) address: Option<u64>,
    pub(super) module: Option<&'a Path>,
    pub(super) frames: Frames<'a>,
}

/// How answers are printed.
pub(super) struct Style {
    pub(super) is_json: bool,
    /// `None` if names are printed as they are in the binary.
    pub(super) demangled_names: Option<NameCache>,
}

impl Style {
    /// Appends one answer to `out`.
    pub(super) fn write(
        &self,
        answer: &Answer<'_>,
        frames: &[Frame<'_>],
        out: &mut Vec<u8>,
    ) -> io::Result<()> {
        if self.is_json {
            self.write_json(answer, frames, out)
        } else {
            self.write_text(frames, out)
        }
    }

    /// Writes the frames as llvm-symbolizer does.
    fn write_text(&self, frames: &[Frame<'_>], out: &mut Vec<u8>) -> io::Result<()> {
        if frames.is_empty() {
            out.extend_from_slice(b"??\n??:0:0\n");
        }
        for frame in frames {
            self.with_function(frame, |function| write_printable(function, out))?;
            out.push(b'\n');
            write_printable(frame.file, out)?;
            out.push(b':');
            write_number(frame.line, out);
            out.push(b':');
            write_number(frame.column, out);
            out.push(b'\n');
        }
        out.push(b'\n');
        Ok(())
    }

    fn write_json(
        &self,
        answer: &Answer<'_>,
        frames: &[Frame<'_>],
        out: &mut Vec<u8>,
    ) -> io::Result<()> {
        match answer.address {
            Some(address) => write!(out, r#"{{"address":"{address:#x}""#)?,
            None => out.extend_from_slice(br#"{"address":null"#),
        }
        out.extend_from_slice(br#","module":"#);
        match answer.module {
            Some(path) => write_json_string(path.as_os_str().as_encoded_bytes(), out)?,
            None => out.extend_from_slice(b"null"),
        }
        out.extend_from_slice(br#","frames":["#);
        for (position, frame) in frames.iter().enumerate() {
            if position > 0 {
                out.push(b',');
            }
            self.write_json_frame(frame, out)?;
        }
        out.extend_from_slice(b"]}\n");
        Ok(())
    }

    fn write_json_frame(&self, frame: &Frame<'_>, out: &mut Vec<u8>) -> io::Result<()> {
        out.extend_from_slice(br#"{"function":"#);
        self.with_function(frame, |function| write_json_string(function, out))?;
        out.extend_from_slice(br#","mangled":"#);
        write_json_string(frame.function, out)?;
        out.extend_from_slice(br#","file":"#);
        write_json_string(frame.file, out)?;
        out.extend_from_slice(br#","line":"#);
        write_number(frame.line, out);
        out.extend_from_slice(br#","column":"#);
        write_number(frame.column, out);
        if frame.is_inlined {
            out.extend_from_slice(br#","inlined":true}"#);
        } else {
            out.extend_from_slice(br#","inlined":false}"#);
        }
        Ok(())
    }

    fn with_function<T>(&self, frame: &Frame<'_>, take: impl FnOnce(&[u8]) -> T) -> T {
        match &self.demangled_names {
            Some(names) => names.with_readable_name(frame.function, take),
            None => take(frame.function),
        }
    }
}

fn write_number(number: u32, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

fn write_printable(text: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    if text.is_empty() {
        out.write_all(b"??")
    } else if is_plain(text) {
        out.write_all(text)
    } else {
        write!(out, "{}", printable(text))
    }
}

fn write_json_string(text: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    if is_plain(text) {
        out.push(b'"');
        out.extend_from_slice(text);
        out.push(b'"');
    } else {
        json::print(out, &json::text(text).into())?;
        // That has ended the line, which here goes on.
        out.pop();
    }
    Ok(())
}

/// Whether neither form escapes any byte of `text`. That holds for nearly every name and path.
fn is_plain(text: &[u8]) -> bool {
    const BLOCK: usize = 16;
    let is_plain_byte =
        |byte: &u8| (b' '..=b'~').contains(byte) & (*byte != b'"') & (*byte != b'\\');
    // `fold`, unlike `all`, has no early exit, and so checks a block with a few vector instructions.
    let is_plain_block =
        |block: &[u8; BLOCK]| block.iter().fold(true, |plain, byte| plain & is_plain_byte(byte));

    match text.last_chunk() {
        // The last block overlaps the one before it, so that no bytes are left over.
        Some(last) => text.as_chunks().0.iter().all(is_plain_block) && is_plain_block(last),
        None => text.iter().all(is_plain_byte),
    }
}
