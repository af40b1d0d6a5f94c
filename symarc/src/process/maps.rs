//! `/proc/PID/maps`, as proc_pid_maps(5) describes it.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bstr::ByteSlice;
use encoding_rs_io::DecodeReaderBytesBuilder;
use symarc_formats::ErrorKind;
use symarc_model::AddressRange;

use super::Module;
use crate::error::{Error, Result};

/// Where maps come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Listing {
    /// The process with this id.
    Live(u32),
    /// A copy, and when it was made if that is known.
    Saved(Option<SystemTime>),
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Mapping {
    pub(super) address: AddressRange,
    is_executable: bool,
    pub(super) offset: u64,
    pub(super) inode: u64,
    pub(super) path: PathBuf,
    pub(super) is_deleted: bool,
}

impl Mapping {
    pub(super) fn is_vdso(&self) -> bool {
        self.path == Path::new("[vdso]")
    }
}

pub(super) fn modules(maps: impl Read, listing: Listing) -> Result<Vec<Module>> {
    let is_live = matches!(listing, Listing::Live(_));
    let mut text = Vec::new();
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(maps)
        .read_to_end(&mut text)?;
    // An editor may end lines with CR. In the kernel's own text it can only be part of a path.
    if !is_live {
        text = text.replace("\r\n", "\n").replace("\r", "\n");
    }
    let mut mappings = Vec::new();
    for (line, number) in text.split_str("\n").zip(1..) {
        if !line.trim_ascii().is_empty() {
            let expected =
                "expected a line of /proc/PID/maps: START-END PERMS OFFSET DEVICE INODE [PATH]";
            mappings
                .push(parse(line.trim_ascii()).ok_or_else(|| Error::on_line(number, expected))?);
        }
    }
    if mappings.is_empty() {
        return Err(Error::new(ErrorKind::Truncated, "it lists no mappings"));
    }
    mappings.sort_by_key(|mapping| mapping.address);

    let mut modules = Vec::new();
    for run in mappings.chunk_by(|a, b| (&a.path, a.inode) == (&b.path, b.inode)) {
        let has_file = run[0].path.is_absolute() || (run[0].is_vdso() && is_live);
        let code: Vec<_> = run.iter().filter(|mapping| has_file && mapping.is_executable).collect();
        // With several, the file may be loaded twice, and it is not known whose data is whose.
        let whole = AddressRange { low: run[0].address.low, high: run[run.len() - 1].address.high };
        let extent = |mapping: &Mapping| if code.len() == 1 { whole } else { mapping.address };
        modules.extend(
            code.iter().map(|&mapping| Module::listed(mapping.clone(), extent(mapping), listing)),
        );
    }
    Ok(modules)
}

fn parse(mut line: &[u8]) -> Option<Mapping> {
    let mut field = || {
        let field = line.split_off(..line.find_byteset(" \t").unwrap_or(line.len()))?;
        line = line.trim_ascii_start();
        field.to_str().ok().filter(|field| !field.is_empty())
    };
    let hex = |digits| u64::from_str_radix(digits, 16).ok();
    let ((low, high), permissions) = (field()?.split_once('-')?, field()?.as_bytes());
    let (offset, _device, inode) =
        (hex(field()?)?, field()?.split_once(':')?, field()?.parse().ok()?);
    let [b'r' | b'-', b'w' | b'-', execute @ (b'x' | b'-'), _] = permissions else { return None };
    let undeleted = line.strip_suffix(b" (deleted)");
    Some(Mapping {
        address: AddressRange::new(hex(low)?, hex(high)?).ok()?,
        is_executable: *execute == b'x',
        offset,
        inode,
        path: undeleted.unwrap_or(line).replace(r"\012", "\n").to_path_lossy().into_owned(),
        is_deleted: undeleted.is_some(),
    })
}
