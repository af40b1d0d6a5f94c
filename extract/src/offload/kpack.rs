//! ROCm's kpack archives, into which its packaging moves the GPU code of its libraries. The format is
//! that of ROCm's `rocm-kpack`.
//!
//! A library keeps only a [`KpackReference`]. An archive has the code of many libraries for a few
//! targets. It is a header, the code objects, and last a *table of contents* in MessagePack. That has a
//! *key* for each bundle that a library once had, such as `lib/librocrand.so#3`, and under it each target.

use std::collections::BTreeMap;
use std::ops::Range;

use bytes::Bytes;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::entry::check_name;
use crate::error::{Error, Result, damaged};
use crate::read::File;
use crate::read::inflate::{self, Method};

pub(super) const MAGIC: &[u8] = b"KPAK";
pub(super) const REFERENCE_SECTION: &str = ".rocm_kpack_ref";

const VERSION: u32 = 1;
/// A table takes some 100 bytes for each code object.
const MAX_TABLE_SIZE: u64 = 16 << 20;
const MAX_CODE_OBJECTS: u32 = 1 << 20;
/// A key is a path, and each of its targets gets a copy.
const MAX_KEY_LENGTH: usize = 1024;
/// A table has four levels. Keys that we pass over may have a few more.
const MAX_DEPTH: usize = 16;
/// A code object may inflate to this many mebibytes however well it is compressed.
const ALLOWANCE_MIB: u64 = 64;

/// Where a library's GPU code has been moved to.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct KpackReference {
    /// What the archives call the library.
    #[serde(rename = "kernel_name")]
    pub name: String,
    /// The archives, from the library's folder. `@GFXARCH@` in one stands for any target id.
    #[serde(rename = "kpack_search_paths")]
    pub paths: Vec<String>,
}

/// A code object of an archive.
pub(super) struct Packed {
    pub(super) key: String,
    pub(super) target: String,
    pub(super) stored: Range<u64>,
    pub(super) is_compressed: bool,
    pub(super) size: u64,
}

#[derive(Deserialize)]
struct Table {
    toc: BTreeMap<String, BTreeMap<String, TableEntry>>,
    compression_scheme: String,
    #[serde(default)]
    blobs: Vec<Blob>,
    #[serde(default)]
    zstd_offset: u64,
    #[serde(default)]
    zstd_size: u64,
}

#[derive(Deserialize)]
struct TableEntry {
    #[serde(rename = "type")]
    kind: String,
    /// Its position among the stored code objects.
    ordinal: usize,
    original_size: u64,
}

#[derive(Deserialize)]
struct Blob {
    offset: u64,
    size: u64,
}

/// `section` is empty in a library that has its GPU code itself.
pub(super) fn read_reference(section: &[u8]) -> Result<Option<KpackReference>> {
    (!section.is_empty()).then(|| decode(section, REFERENCE_SECTION)).transpose()
}

/// The code objects by library, each library's in the order of its bundles.
pub(super) fn list(archive: &File) -> Result<Vec<Packed>> {
    let table = read_table(archive)?;
    let (places, is_compressed) = match &*table.compression_scheme {
        "none" => (Vec::from_iter(table.blobs.iter().map(|it| sized(it.offset, it.size))), false),
        "zstd-per-kernel" => (frames(archive, sized(table.zstd_offset, table.zstd_size))?, true),
        other => return Err(damaged(format_args!("its compression {other:?} is not known"))),
    };
    let mut objects = Vec::new();
    for (key, targets) in table.toc {
        // Portable code in SPIR-V has no addresses before a driver has compiled it.
        let is_code = |(target, entry): &(String, TableEntry)| {
            entry.kind == "hsaco" && target != "amdgcnspirv"
        };
        for (target, entry) in targets.into_iter().filter(is_code) {
            check_name(target.as_bytes(), "a target id")?;
            let fault = |what| damaged(format_args!("the code of {key:?} for {target} {what}"));
            let stored = places.get(entry.ordinal).filter(|place| place.end <= archive.size());
            let stored = stored.ok_or_else(|| fault("lies outside the archive"))?.clone();
            let (stored_size, size) = (stored.end - stored.start, entry.original_size);
            if !is_compressed && stored_size != size {
                return Err(fault("has two sizes"));
            }
            inflate::check_claim("a code object", size, stored_size as usize, ALLOWANCE_MIB)?;
            if key.len() > MAX_KEY_LENGTH {
                return Err(Error::Limit(format!("a key has over {MAX_KEY_LENGTH} bytes")));
            }
            objects.push(Packed { key: key.clone(), target, stored, is_compressed, size });
        }
    }
    objects.sort_by(|a, b| split_key(&a.key).cmp(&split_key(&b.key)));
    Ok(objects)
}

pub(super) fn inflate(frame: &[u8], size: u64) -> Result<Bytes> {
    inflate::inflate("a code object", inflate::decoder(Method::Zstd, frame, size), size)
}

/// The library's name, and the number of its bundle. The first archives had no numbers.
pub(super) fn split_key(key: &str) -> (&str, u64) {
    let split = key.rsplit_once('#').and_then(|(name, number)| Some((name, number.parse().ok()?)));
    split.unwrap_or((key, 0))
}

fn read_table(archive: &File) -> Result<Table> {
    let header = archive.read(0..16)?;
    let version = u32::from_le_bytes(header[4..8].try_into().expect("it has 16 bytes"));
    let start = u64::from_le_bytes(header[8..].try_into().expect("it has 16 bytes"));
    if !header.starts_with(MAGIC) {
        return Err(damaged("it is no kpack archive"));
    }
    if version != VERSION {
        return Err(damaged(format_args!("it has kpack version {version}, and not {VERSION}")));
    }
    match archive.size().checked_sub(start) {
        None => Err(damaged(format_args!("its table of contents at {start:#x} lies past its end"))),
        Some(size) if size > MAX_TABLE_SIZE => {
            Err(Error::Limit(format!("its table of contents has {size} bytes, over 16 MiB")))
        }
        Some(_) => {
            let what = format!("its table of contents at {start:#x}");
            decode(&archive.read(start..archive.size())?, &what)
        }
    }
}

/// The bytes `within` are a count, and then a size and a zstd frame for each code object.
fn frames(archive: &File, within: Range<u64>) -> Result<Vec<Range<u64>>> {
    let past_the_end = |at: u64| damaged(format_args!("the compressed code at {at:#x} is cut off"));
    let number_at = |at: u64| match archive.read(sized(at, 4))?.try_into() {
        Ok(bytes) if at + 4 <= within.end => Ok(u32::from_le_bytes(bytes)),
        _ => Err(past_the_end(at)),
    };
    let count = number_at(within.start)?;
    if count > MAX_CODE_OBJECTS {
        return Err(Error::Limit(format!("it has over {MAX_CODE_OBJECTS} code objects")));
    }
    let (mut frames, mut next) = (Vec::new(), within.start + 4);
    for _ in 0..count {
        let frame = sized(next + 4, number_at(next)?.into());
        if frame.end > within.end {
            return Err(past_the_end(next));
        }
        next = frame.end;
        frames.push(frame);
    }
    Ok(frames)
}

fn decode<T: DeserializeOwned>(bytes: &[u8], what: &str) -> Result<T> {
    let mut decoder = rmp_serde::Deserializer::from_read_ref(bytes);
    decoder.set_max_depth(MAX_DEPTH);
    T::deserialize(&mut decoder)
        .map_err(|error| damaged(format_args!("{what}: {}", error.to_string().escape_debug())))
}

fn sized(start: u64, size: u64) -> Range<u64> {
    start..start.saturating_add(size)
}
