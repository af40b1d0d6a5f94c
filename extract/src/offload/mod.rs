//! clang's offload bundles, which hold the GPU code objects of a HIP binary.
//!
//! The layouts are those of clang's `ClangOffloadBundler` documentation. All numbers are
//! little-endian.

use std::ops::Range;

use bstr::ByteSlice;

use crate::elf::{Elf, is_elf};
use crate::error::{Error, Result, damaged};
use crate::inflate::{Contents, Method, inflate};

const PLAIN_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";

/// A GPU code object inside a host binary or a bundle file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeObject {
    target: String,
    is_compressed: bool,
    bundle_at: usize,
    range: Range<usize>,
}

impl CodeObject {
    /// Its target id, such as `gfx90a` or `gfx90a:xnack+`.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// Its size in bytes, once inflated.
    pub fn size(&self) -> usize {
        self.range.len()
    }

    /// Whether its bundle is compressed.
    pub fn is_compressed(&self) -> bool {
        self.is_compressed
    }

    /// Its ELF file, out of the `container` that [`code_objects`] found it in.
    pub fn read(&self, container: &[u8]) -> Result<Vec<u8>, Error> {
        let bundles = bundles_in(container)?;
        let (bundle, _) = unpack(bundles.get(self.bundle_at..).unwrap_or_default())?;
        bundle.get(self.range.clone()).map(<[u8]>::to_vec).ok_or_else(cut_off)
    }
}

/// Whether `head`, a file's first 24 bytes or more, is the start of an offload bundle.
pub fn is_offload_bundle(head: &[u8]) -> bool {
    head.starts_with(PLAIN_MAGIC) || head.starts_with(COMPRESSED_MAGIC)
}

/// The AMDGPU code objects in an ELF file's `.hip_fatbin`, or in a file of bundles, in order.
pub fn code_objects(container: &[u8]) -> Result<Vec<CodeObject>, Error> {
    let bundles = bundles_in(container)?;
    let mut objects = Vec::new();
    let mut next = 0;
    // The linker joins one bundle per source file, with zeros between them.
    while let Some(padding) = bundles[next..].iter().position(|&byte| byte != 0) {
        let bundle_at = next + padding;
        let placed = |error| match error {
            Error::Damaged(what) => {
                damaged(format_args!("the offload bundle at {bundle_at:#x}: {what}"))
            }
            other => other,
        };
        let (bundle, compressed_size) = unpack(&bundles[bundle_at..]).map_err(placed)?;
        let (entries, size) = entries(&bundle).map_err(placed)?;
        let is_compressed = compressed_size.is_some();
        objects.extend(entries.into_iter().map(|(target, range)| CodeObject {
            target,
            is_compressed,
            bundle_at,
            range,
        }));
        next = bundle_at + compressed_size.unwrap_or(size);
    }
    Ok(objects)
}

fn bundles_in(container: &[u8]) -> Result<Contents<'_>> {
    if is_offload_bundle(container) {
        Ok(Contents::Stored(container))
    } else {
        Elf::parse(container)?.section(".hip_fatbin")
    }
}

/// The plain bundle at the start of `bytes`, and its size there if it is compressed.
fn unpack(bytes: &[u8]) -> Result<(Contents<'_>, Option<usize>)> {
    let Some(mut rest) = bytes.strip_prefix(COMPRESSED_MAGIC) else {
        return Ok((Contents::Stored(bytes), None));
    };
    let (version, method) = (number::<2>(&mut rest)?, number::<2>(&mut rest)?);
    let (total, size) = match version {
        1 => (None, number::<4>(&mut rest)?),
        2 => (Some(number::<4>(&mut rest)?), number::<4>(&mut rest)?),
        3 => (Some(number::<8>(&mut rest)?), number::<8>(&mut rest)?),
        _ => {
            return Err(damaged(format_args!(
                "version {version} of compressed bundles is not known"
            )));
        }
    };
    let method = match method {
        0 => Method::Zlib,
        1 => Method::Zstd,
        _ => return Err(damaged(format_args!("compression method {method} is not known"))),
    };
    let hash = rest.split_off(..8).ok_or_else(cut_off)?;
    let end = total.unwrap_or(bytes.len());
    let mut stream = bytes.get(bytes.len() - rest.len()..end).ok_or_else(cut_off)?;
    let plain = inflate("the compressed bundle", method, &mut stream, size as u64)?;
    // clang's zstd frames have no checksum of their own.
    if !<md5::Md5 as md5::Digest>::digest(&*plain).starts_with(hash) {
        return Err(damaged("its hash does not match"));
    }
    Ok((plain, Some(total.unwrap_or(end - stream.len()))))
}

type Entry = (String, Range<usize>);

/// The GPU entries of a plain bundle, and the bundle's size.
fn entries(bundle: &[u8]) -> Result<(Vec<Entry>, usize)> {
    let mut rest =
        bundle.strip_prefix(PLAIN_MAGIC).ok_or_else(|| damaged("it does not start as one"))?;
    let (mut entries, mut end) = (Vec::new(), 0);
    for _ in 0..number::<8>(&mut rest)? {
        let (offset, size, id_length) =
            (number::<8>(&mut rest)?, number::<8>(&mut rest)?, number::<8>(&mut rest)?);
        let id = rest.split_off(..id_length).ok_or_else(cut_off)?;
        let range = offset..offset.saturating_add(size);
        let contents = bundle.get(range.clone()).ok_or_else(cut_off)?;
        end = end.max(range.end);
        // `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`: the kind, a triple of three or four parts, the target.
        if is_elf(contents)
            && let Some((_, target)) = id.split_once_str("-amdgcn-amd-amdhsa-")
        {
            let start = target.find("gfx").or_else(|| target.find_not_byteset("-"));
            let target = &target[start.unwrap_or(target.len())..];
            entries.push((symarc_model::printable(target).to_string(), range));
        }
    }
    Ok((entries, end.max(bundle.len() - rest.len())))
}

fn number<const N: usize>(rest: &mut &[u8]) -> Result<usize> {
    let mut bytes = [0; 8];
    bytes[..N].copy_from_slice(rest.split_off(..N).ok_or_else(cut_off)?);
    usize::try_from(u64::from_le_bytes(bytes)).map_err(|_| cut_off())
}

fn cut_off() -> Error {
    damaged("it ends too soon")
}
