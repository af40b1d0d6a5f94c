//! The text of `/proc/PID/maps`, as proc_pid_maps(5) describes it.
//!
//! A saved copy may also have a *pin* for each module, which is a line of our own:
//! `build-id START LOAD_ADDRESS BUILD_ID`, all in hex. START is that of the module's mapping of code.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use encoding_rs_io::DecodeReaderBytesBuilder;
use foldhash::HashMap;
use symarc_extract::FileMapping;
use symarc_formats::ErrorKind;
use symarc_model::AddressRange;

use crate::error::{Error, Result};
use crate::source::{FileId, Stamp};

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
    /// The path just as it was printed, if that differs. A file may really have such a name.
    pub(crate) literal_path: Option<PathBuf>,
    pub(crate) pin: Option<Box<Pin>>,
}

/// Which build a process had loaded at a mapping, and where.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Pin {
    pub(crate) load_address: u64,
    pub(crate) build_id: Vec<u8>,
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

    /// Takes the literal path if that is the file's. The kernel's marks and escapes can be part of a
    /// name, and so can the spaces that an editor may add. `stamp_at` looks a path up.
    pub(crate) fn settle_path(&mut self, stamp_at: impl Fn(&Path) -> Option<Stamp>) {
        if let Some(literal) = self.literal_path.take()
            && let Some(stamp) = stamp_at(&literal)
            && (stamp.file.inode == self.file.inode || stamp_at(&self.path).is_none())
        {
            (self.path, self.is_deleted) = (literal, false);
        }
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

/// Reads the end of a file. Its errors count the lines before that too.
pub(crate) fn read_listed(text: &[u8], lines_before: u64) -> Result<Vec<Mapping>> {
    read(Lines { number: lines_before, lines_before, ..Lines::new(text, b"\n") })
}

/// The mappings, in order of address.
fn read(mut lines: Lines<impl BufRead>) -> Result<Vec<Mapping>> {
    let (mut mappings, mut pins) = (Vec::new(), HashMap::default());
    // The latest mapping's line, while it has met only lone CRs, and the number of the first piece
    // after one. Such a CR is part of a path if the line goes on to a newline.
    let (mut unended, mut in_doubt) = (Vec::new(), None);
    while let Some(line) = lines.next_line()? {
        let text = line.strip_suffix(b"\n").unwrap_or(line).trim_ascii_start();
        let (has_newline, has_cr) = (line.ends_with(b"\n"), line.ends_with(b"\r"));
        if let Some(mapping) = parse_line(text).filter(|_| in_doubt.is_none()) {
            mappings.push(mapping);
            unended = if has_cr { text.to_vec() } else { Vec::new() };
        } else if let Some(pin) = parse_pin(text).filter(|_| in_doubt.is_none()) {
            pins.extend([pin]);
            unended.clear();
        } else if text.is_empty() && in_doubt.is_none() {
            unended.clear();
        } else {
            let goes_on = unended.contains(&b'/')
                && unended.len() < MAX_LINE_LENGTH
                && parse_line(text).is_none();
            unended.extend(line.strip_suffix(b"\n").unwrap_or(line));
            let number = *in_doubt.get_or_insert(lines.number);
            match (parse_line(&unended).filter(|_| goes_on), mappings.last_mut()) {
                (Some(whole), Some(last)) if has_newline => {
                    (*last, unended, in_doubt) = (whole, Vec::new(), None)
                }
                (Some(_), _) => {}
                (None, _) => return Err(Error::on_line(number, EXPECTED_LINE)),
            }
        }
    }
    if let Some(number) = in_doubt {
        return Err(Error::on_line(number, EXPECTED_LINE));
    }
    if mappings.is_empty() {
        return Err(Error::new(ErrorKind::Truncated, "it lists no mappings"));
    }
    mappings.sort_by_key(|mapping| mapping.address);
    for mapping in &mut mappings {
        mapping.pin = pins.remove(&mapping.address.low).map(Box::new);
    }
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
    let (path, is_deleted) = split_off_deleted(rest.trim_ascii_end());
    // A newline is the only byte of a path that the kernel escapes.
    let path = path.replace(r"\012", "\n");
    Some(Mapping {
        address: AddressRange::new(hex(low)?, hex(high)?).ok()?,
        is_private_data: *write == b'w' && *sharing == b'p',
        is_executable: *execute == b'x',
        offset: hex(offset)?,
        file: FileId { device, inode },
        literal_path: (path != rest && rest.starts_with(b"/")).then(|| rest.to_path_lossy().into()),
        path: path.to_path_lossy().into_owned(),
        is_deleted,
        pin: None,
    })
}

/// A pin, and the start of its mapping.
fn parse_pin(line: &[u8]) -> Option<(u64, Pin)> {
    let mut rest = line.strip_prefix(b"build-id ")?.trim_ascii();
    let (start, load_address) = (hex(take_field(&mut rest)?)?, hex(take_field(&mut rest)?)?);
    let build_id = hex::decode(rest).ok().filter(|id| !id.is_empty())?;
    Some((start, Pin { load_address, build_id }))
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
    /// How many lines of the file come before the maps.
    lines_before: u64,
    length_so_far: usize,
}

impl<R: BufRead> Lines<R> {
    fn new(text: R, line_ends: &'static [u8]) -> Self {
        Self { text, line_ends, line: Vec::new(), number: 0, lines_before: 0, length_so_far: 0 }
    }

    /// The next line with its end, or `None` after the last.
    fn next_line(&mut self) -> Result<Option<&[u8]>> {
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
        if self.line.ends_with(b"\r") && self.text.fill_buf()?.starts_with(b"\n") {
            self.text.consume(1);
            self.line.push(b'\n');
        }
        if self.line.is_empty() {
            return Ok(None);
        }
        self.length_so_far += self.line.len();
        if self.number - self.lines_before > MAX_LINES || self.length_so_far > MAX_TEXT_LENGTH {
            let message = format_args!("maps may have {MAX_LINES} lines and 256 MiB at most");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(Some(&self.line))
    }
}
