//! Finds the GPU code that a host binary embeds.
//!
//! - A **code object** is an ELF file of AMDGPU code. Its **target id** names the processor and the
//!   features that it was built for, such as `gfx90a:xnack+`.
//! - A **bundle** wraps code objects together with their target ids. LLVM has three layouts, each
//!   with a file here. HIP uses clang's [`plain`] and [`compressed`] offload bundles, and OpenMP
//!   uses the [`offload_binary`].
//! - A **container** is a host binary, which keeps its bundles in [`SECTIONS`], or a file of
//!   nothing but bundles. The linker joins the bundles of all source files, with zeros between.
//! - A [`kpack`] archive is a container too. A library whose code was moved there only refers to it.

mod compressed;
mod entry;
mod fields;
mod kpack;
mod offload_binary;
mod plain;

use std::ops::Range;
use std::path::{Path, PathBuf};

use bytes::Bytes;

use crate::elf::Elf;
use crate::error::{Error, Result, damaged};
use crate::paths::shown;
use crate::read::{File, ReadAt};
use compressed::Allowance;
use entry::Bundle;
pub use kpack::KpackReference;

const SECTIONS: [&str; 2] = [".hip_fatbin", ".llvm.offloading"];
/// A failed try can cost as much as reading the whole section, so their number needs a bound.
const MAX_FAILED_TRIES: usize = 256;

/// A GPU code object inside a host binary or a bundle file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeObject {
    target: String,
    is_compressed: bool,
    size: usize,
    offset: Option<u64>,
    place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Place {
    Bundle {
        /// `None` in a file of bundles.
        section: Option<&'static str>,
        /// Where the bundle starts in that section or file.
        bundle_at: usize,
        /// Where the code object lies in the bundle, once that is inflated.
        range: Range<usize>,
    },
    Kpack {
        /// `None` if the archive is the container that was listed.
        archive: Option<PathBuf>,
        key: String,
        stored: Range<u64>,
    },
}

impl CodeObject {
    /// Its target id, such as `gfx90a` or `gfx90a:xnack+`.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// Its size in bytes, once inflated.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether it is compressed, alone or with its bundle.
    pub fn is_compressed(&self) -> bool {
        self.is_compressed
    }

    /// Where it starts in its container. `None` if it is compressed, and so lies nowhere as it is.
    pub fn offset(&self) -> Option<u64> {
        self.offset
    }

    /// In a kpack archive, its library and the number of the bundle that it came from, as in
    /// `lib/librocrand.so#3`.
    pub fn key(&self) -> Option<&str> {
        if let Place::Kpack { key, .. } = &self.place { Some(key) } else { None }
    }

    /// The path of its container, if a [`KpackReference`] has led there.
    pub fn archive(&self) -> Option<&Path> {
        if let Place::Kpack { archive, .. } = &self.place { archive.as_deref() } else { None }
    }

    /// Its ELF file, out of the `container` that it was found in.
    pub fn read(&self, container: impl ReadAt + 'static) -> Result<Vec<u8>, Error> {
        let file = File::new(Box::new(container));
        let bytes = self.read_from(&file);
        file.confirm().and(bytes)
    }

    fn read_from(&self, file: &File) -> Result<Vec<u8>> {
        if let Some(offset) = self.offset {
            return file.read(offset..offset + self.size() as u64);
        }
        let (section, bundle_at, range) = match &self.place {
            Place::Bundle { section, bundle_at, range } => (*section, *bundle_at, range),
            Place::Kpack { stored, .. } => {
                return Ok(kpack::inflate(&file.read(stored.clone())?, self.size as u64)?.into());
            }
        };
        let bundles: Bytes = match section {
            Some(name) => Elf::of(file.clone())?.contents(name)?,
            None => file.read(0..file.size())?.into(),
        };
        let bundle = fields::tail(&bundles, bundle_at)?;
        if self.is_compressed {
            return compressed::read(bundle, range.clone(), &mut Allowance::new(&bundles));
        }
        Ok(fields::slice(bundle, range)?.to_vec())
    }

    fn packed(packed: kpack::Packed, archive: Option<&Path>) -> Self {
        let kpack::Packed { key, target, stored, is_compressed, size } = packed;
        let offset = (!is_compressed).then_some(stored.start);
        let place = Place::Kpack { archive: archive.map(PathBuf::from), key, stored };
        Self { target, is_compressed, size: size as usize, offset, place }
    }
}

impl KpackReference {
    /// The library's code objects in the `archive` that lies at `path`.
    pub fn code_in(
        &self,
        path: &Path,
        archive: impl ReadAt + 'static,
    ) -> Result<Vec<CodeObject>, Error> {
        let file = File::new(Box::new(archive));
        let all = kpack::list(&file);
        let all =
            file.confirm().and(all).map_err(|error| placed(error, &shown(path).to_string()))?;
        let own = all.into_iter().filter(|packed| kpack::split_key(&packed.key).0 == self.name);
        Ok(own.map(|packed| CodeObject::packed(packed, Some(path))).collect())
    }
}

/// The GPU code of a container: what can be read, and what cannot.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EmbeddedCode {
    /// The AMDGPU code objects of the sound bundles, in order.
    pub objects: Vec<CodeObject>,
    /// Why the other bundles were left out. Neighbouring ones share the first one's error.
    pub errors: Vec<Error>,
    /// The archives that have the rest of its code.
    pub kpack: Option<KpackReference>,
}

/// Whether `head`, a file's first 24 bytes or more, is the start of an offload bundle, of an
/// offload binary or of a kpack archive.
pub fn is_offload_bundle(head: &[u8]) -> bool {
    starts_a_bundle(head) || head.starts_with(kpack::MAGIC)
}

fn starts_a_bundle(head: &[u8]) -> bool {
    [plain::MAGIC, compressed::MAGIC, offload_binary::MAGIC]
        .iter()
        .any(|magic| head.starts_with(magic))
}

/// The AMDGPU code objects in an ELF file's `.hip_fatbin` and `.llvm.offloading`, or in a file of
/// bundles or a kpack archive, and an error for the bundles that cannot be read. It fails only if the file around the
/// bundles cannot be read.
///
/// ```no_run
/// let library: std::sync::Arc<[u8]> = std::fs::read("libsaxpy.so")?.into();
/// for object in symarc_extract::embedded_code(library.clone())?.into_objects()? {
///     println!("{}: {} bytes", object.target(), object.read(library.clone())?.len());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn embedded_code(container: impl ReadAt + 'static) -> Result<EmbeddedCode, Error> {
    let (file, mut code) = (File::new(Box::new(container)), EmbeddedCode::default());
    let added = code.add_container(&file);
    file.confirm().and(added).map(|()| code)
}

impl EmbeddedCode {
    /// The code objects. A bundle that cannot be read is an error only if none is left.
    pub fn into_objects(self) -> Result<Vec<CodeObject>, Error> {
        match self.errors.into_iter().next() {
            Some(error) if self.objects.is_empty() => Err(error),
            _ => Ok(self.objects),
        }
    }

    fn add_container(&mut self, file: &File) -> Result<()> {
        let head = file.read(0..file.size().min(24))?;
        if head.starts_with(kpack::MAGIC) {
            self.objects
                .extend(kpack::list(file)?.into_iter().map(|it| CodeObject::packed(it, None)));
            return Ok(());
        }
        if starts_a_bundle(&head) {
            self.add_bundles(&file.read(0..file.size())?, None, Some(0));
            return Ok(());
        }
        let elf = Elf::of(file.clone())?;
        for name in SECTIONS {
            let bundles = elf.section(name)?;
            let start = bundles.offset().map(|offset| offset as usize);
            self.add_bundles(&bundles.whole()?, Some(name), start);
        }
        match kpack::read_reference(&elf.contents(kpack::REFERENCE_SECTION)?) {
            Ok(reference) => self.kpack = reference,
            Err(error) => self.errors.push(error),
        }
        Ok(())
    }

    /// `start` is the offset of `bundles` in the container, unless they were inflated.
    fn add_bundles(&mut self, bundles: &[u8], section: Option<&'static str>, start: Option<usize>) {
        let mut allowance = Allowance::new(bundles);
        let mut failed_tries = 0;
        let mut follows_failure = false;
        let mut next = after_padding(bundles, 0);
        while let Some(bundle_at) = next {
            let bytes = &bundles[bundle_at..];
            match list(bytes, &mut allowance) {
                Ok(bundle) => {
                    let is_compressed = bytes.starts_with(compressed::MAGIC);
                    let start = start.filter(|_| !is_compressed);
                    self.objects.extend(bundle.entries.into_iter().map(|entry| CodeObject {
                        target: entry.target,
                        is_compressed,
                        size: entry.range.len(),
                        offset: start.map(|start| (start + bundle_at + entry.range.start) as u64),
                        place: Place::Bundle { section, bundle_at, range: entry.range },
                    }));
                    follows_failure = false;
                    next = after_padding(bundles, bundle_at + bundle.stored_size);
                }
                Err(_) if failed_tries == MAX_FAILED_TRIES => {
                    let limit = format!("past the limit of {MAX_FAILED_TRIES} bad bundles");
                    self.errors.push(placed(Error::Limit(limit), &bundle_name(section, bundle_at)));
                    return;
                }
                Err(error) => {
                    // After a failure, a magic number may be mere data of the bad bundle.
                    if !follows_failure {
                        self.errors.push(placed(error, &bundle_name(section, bundle_at)));
                    }
                    failed_tries += 1;
                    follows_failure = true;
                    // The sizes in a bad bundle cannot be trusted to lead to the next one.
                    next = (bundle_at + 1..bundles.len())
                        .find(|&offset| starts_a_bundle(&bundles[offset..]));
                }
            }
        }
    }
}

/// The offset of the first byte from `start` on that is not zero.
fn after_padding(bundles: &[u8], start: usize) -> Option<usize> {
    (start..bundles.len()).find(|&offset| bundles[offset] != 0)
}

/// Lists the bundle at the start of `bytes`, whatever its layout.
fn list(bytes: &[u8], allowance: &mut Allowance) -> Result<Bundle> {
    if bytes.starts_with(compressed::MAGIC) {
        compressed::list(bytes, allowance)
    } else if bytes.starts_with(offload_binary::MAGIC) {
        offload_binary::list(bytes)
    } else {
        plain::list(bytes)
    }
}

fn bundle_name(section: Option<&str>, bundle_at: usize) -> String {
    match section {
        Some(name) => format!("the offload bundle at {bundle_at:#x} in {name}"),
        None => format!("the offload bundle at {bundle_at:#x}"),
    }
}

/// Adds to an error which bundle or archive it is about.
fn placed(error: Error, place: &str) -> Error {
    match error {
        Error::Damaged(what) => damaged(format_args!("{place}: {what}")),
        Error::Limit(what) => Error::Limit(format!("{place}: {what}")),
        other => other,
    }
}
