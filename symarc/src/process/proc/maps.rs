//! The text of `/proc/PID/maps`, as proc_pid_maps(5) describes it.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use encoding_rs_io::DecodeReaderBytesBuilder;
use symarc_extract::FileMapping;
use symarc_formats::ErrorKind;
use symarc_model::AddressRange;

use crate::error::{Error, Result};
use crate::source::FileId;

/// Twice the highest `vm.max_map_count` that distributions set.
const MAX_LINES: u64 = 1 << 21;
/// Sixteen times the longest path that Linux opens.
const MAX_LINE_LENGTH: usize = 64 << 10;
const MAX_TEXT_LENGTH: usize = 256 << 20;

const EXPECTED_LINE: &str =
    "expected a line of /proc/PID/maps: START-END PERMS OFFSET DEVICE INODE [PATH]";

/// One line of the maps.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Mapping {
    pub(crate) address: AddressRange,
    /// Whether it is writable and private, as a binary's data is.
    pub(crate) is_private_data: bool,
    pub(crate) is_executable: bool,
    /// The offset in the file of its first byte.
    pub(crate) offset: u64,
    pub(crate) file: FileId,
    /// The file's path, a name such as `[heap]`, or empty.
    pub(crate) path: PathBuf,
    /// Whether the path no longer leads to the file.
    pub(crate) is_deleted: bool,
}

impl Mapping {
    /// Whether it is the small library that the kernel gives every process.
    pub(crate) fn is_vdso(&self) -> bool {
        self.path == Path::new("[vdso]")
    }

    /// The kernel lists anonymous memory that is shared, or on huge pages, as a deleted file.
    pub(crate) fn is_anonymous(&self) -> bool {
        let stand_ins = ["/dev/zero", "/anon_hugepage"].map(Path::new);
        !self.path.is_absolute() || (self.is_deleted && stand_ins.contains(&self.path.as_path()))
    }

    /// Which part of its file it shows, and where.
    pub(crate) fn part_of_file(&self) -> FileMapping {
        FileMapping {
            address: self.address,
            offset: self.offset,
            is_executable: self.is_executable,
        }
    }
}

/// Reads the kernel's own text, in which a carriage return can only be part of a path.
pub(crate) fn read_live(text: impl Read) -> Result<Vec<Mapping>> {
    read(Lines::new(BufReader::new(text), b"\n"))
}

/// Reads a copy, to which an editor may have given another encoding or other line ends.
pub(crate) fn read_saved(bytes: impl Read) -> Result<Vec<Mapping>> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    read(Lines::new(BufReader::new(text), b"\r\n"))
}

/// The mappings, in order of address.
fn read(mut lines: Lines<impl BufRead>) -> Result<Vec<Mapping>> {
    let mut mappings = Vec::new();
    while let Some(line) = lines.next_line()? {
        let line = line.trim_ascii();
        if line.is_empty() {
            continue;
        }
        match parse_line(line) {
            Some(mapping) => mappings.push(mapping),
            None => return Err(Error::on_line(lines.number, EXPECTED_LINE)),
        }
    }
    if mappings.is_empty() {
        return Err(Error::new(ErrorKind::Truncated, "it lists no mappings"));
    }
    mappings.sort_by_key(|mapping| mapping.address);
    Ok(mappings)
}

fn parse_line(mut rest: &[u8]) -> Option<Mapping> {
    // No path has a NUL. A block of zeros in one would hide the lines that it covers.
    if rest.contains(&0) {
        return None;
    }
    let (low, high) = take_field(&mut rest)?.split_once('-')?;
    let permissions = take_field(&mut rest)?.as_bytes();
    let offset = take_field(&mut rest)?;
    let (major, minor) = take_field(&mut rest)?.split_once(':')?;
    let inode = take_field(&mut rest)?.parse().ok()?;

    let [b'r' | b'-', write @ (b'w' | b'-'), execute @ (b'x' | b'-'), sharing] = permissions else {
        return None;
    };
    let device = libc::makedev(hex(major)?.try_into().ok()?, hex(minor)?.try_into().ok()?);
    let (path, is_deleted) = split_off_deleted(rest);
    Some(Mapping {
        address: AddressRange::new(hex(low)?, hex(high)?).ok()?,
        is_private_data: *write == b'w' && *sharing == b'p',
        is_executable: *execute == b'x',
        offset: hex(offset)?,
        file: FileId { device, inode },
        // A newline is the only byte of a path that the kernel escapes.
        path: path.replace(r"\012", "\n").to_path_lossy().into_owned(),
        is_deleted,
    })
}

/// A path as the kernel prints it, without the mark of a deleted file, and whether it had that.
pub(crate) fn split_off_deleted(path: &[u8]) -> (&[u8], bool) {
    match path.strip_suffix(b" (deleted)") {
        Some(path) => (path, true),
        None => (path, false),
    }
}

/// Takes the first word off `line`, with the space after it.
fn take_field<'a>(line: &mut &'a [u8]) -> Option<&'a str> {
    let end = line.find_byteset(" \t").unwrap_or(line.len());
    let (field, rest) = line.split_at(end);
    *line = rest.trim_ascii_start();
    field.to_str().ok()
}

fn hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}

/// Splits text into lines, and refuses text that goes on without end.
struct Lines<R> {
    text: R,
    /// Any one of these bytes ends a line.
    line_ends: &'static [u8],
    line: Vec<u8>,
    /// The number of `line`, counted from 1.
    number: u64,
    length_so_far: usize,
}

impl<R: BufRead> Lines<R> {
    fn new(text: R, line_ends: &'static [u8]) -> Self {
        Self { text, line_ends, line: Vec::new(), number: 0, length_so_far: 0 }
    }

    /// The next line with its end, or `None` after the last.
    fn next_line(&mut self) -> Result<Option<&[u8]>> {
        if self.line.ends_with(b"\r") && self.text.fill_buf()?.starts_with(b"\n") {
            self.text.consume(1);
        }
        self.line.clear();
        self.number += 1;
        loop {
            let available = self.text.fill_buf()?;
            let end = available.find_byteset(self.line_ends);
            let length = end.map_or(available.len(), |end| end + 1);
            self.line.extend_from_slice(&available[..length]);
            self.text.consume(length);
            if self.line.len() > MAX_LINE_LENGTH {
                let message = format_args!("{EXPECTED_LINE}, found a line of more than 64 KiB");
                return Err(Error::on_line(self.number, message));
            }
            if end.is_some() || length == 0 {
                break;
            }
        }
        if self.line.is_empty() {
            return Ok(None);
        }
        self.length_so_far += self.line.len();
        if self.number > MAX_LINES || self.length_so_far > MAX_TEXT_LENGTH {
            let message = format_args!("maps may have {MAX_LINES} lines and 256 MiB at most");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(Some(&self.line))
    }
}
