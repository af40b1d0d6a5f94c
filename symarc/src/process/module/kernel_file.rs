//! The binary of a part of the kernel, and where that lies in one boot.
//!
//! A part's "file offsets" count from its *start*: the image's from `_stext`, and a module's from its
//! first byte of code. Its binary's segments say the same, so the two give the load address.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use symarc_extract::{Segments, symbol_value};
use symarc_formats::ErrorKind;
use symarc_model::SymbolKind;

use super::binary::{Binaries, HeldBinary, LoadedBinary};
use crate::error::{Error, Result, path_bytes};
use crate::loader::KernelList;
use crate::{Loader, Resolver, Source, Warning, WarningKind};

/// All that is known of the image, or of one loadable module.
#[derive(Clone)]
pub(crate) struct KernelPart {
    /// As the list spells it: `[ext4]`, or empty for the image.
    pub(super) name: Vec<u8>,
    /// It is empty if it is not known.
    pub(super) build_id: Vec<u8>,
    pub(super) start: Option<u64>,
    /// A symbol of the image and its address, where the start is not known.
    reference: Option<(Vec<u8>, u64)>,
    /// Some of a module's functions and their addresses, for a binary that has no segments.
    landmarks: Vec<(Vec<u8>, u64)>,
}

impl KernelPart {
    pub(crate) fn image(build_id: &[u8], start: Option<u64>) -> Self {
        let (name, reference, landmarks) = Default::default();
        Self { name, build_id: build_id.into(), start, reference, landmarks }
    }

    pub(crate) fn image_by_symbol(build_id: &[u8], symbol: &[u8], address: u64) -> Self {
        let start = (symbol == b"_stext").then_some(address);
        Self { reference: Some((symbol.into(), address)), ..Self::image(build_id, start) }
    }

    /// `path` is the module's file or its name, with or without brackets.
    pub(crate) fn module(path: &Path, build_id: &[u8], start: u64) -> Self {
        Self { name: listed_name(path_bytes(path)), ..Self::image(build_id, Some(start)) }
    }

    /// Takes note of what a list of this very boot says of it.
    pub(crate) fn listed_in(self, list: &KernelList) -> Self {
        const MAX_LANDMARKS: usize = 8;
        // Code that the loader makes may come first, and has no symbols.
        const MAX_GAP: u64 = 64 << 10;
        const STEP: usize = 64;
        let (mut landmarks, start) = (Vec::new(), self.start.unwrap_or(0));
        for address in (start..start.saturating_add(MAX_GAP)).step_by(STEP) {
            if self.name.is_empty() || landmarks.len() == MAX_LANDMARKS {
                break;
            }
            let Some(answer) = list.lookup(address) else { continue };
            let own = answer.symbol().filter(|symbol| symbol.file == self.name);
            let function = own.filter(|symbol| symbol.kind == SymbolKind::Function);
            landmarks.extend(function.map(|it| (it.function.to_vec(), it.address.low)));
            landmarks.dedup();
        }
        Self { landmarks, ..self }
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        (&self.name, &self.build_id, self.start) == (&other.name, &other.build_id, other.start)
    }

    /// `path` is what the recording calls it.
    pub(super) fn locate(&self, path: &Path, binaries: &Binaries) -> Result<LoadedBinary> {
        let held = self.find(path, binaries)?;
        let resolver = held.resolver(&binaries.loader)?;
        let load_address = self.load_address(&held, &resolver, &binaries.loader)?;
        let unknown = || Error::new(ErrorKind::Unrecognized, "it is not known where it was loaded");
        Ok(LoadedBinary { load_address: load_address.ok_or_else(unknown)?, held })
    }

    fn find(&self, path: &Path, binaries: &Binaries) -> Result<Arc<HeldBinary>> {
        let is_this_build = |source: &Source| {
            source.elf_identity().is_ok_and(|it| it.build_id.as_ref() == Some(&self.build_id))
        };
        let hold = |source: Source| Ok(binaries.hold(&source, Segments::default(), 0)?.held);
        // All parts of the running kernel have the path of its image.
        let is_own_path = self.name.is_empty() || path.is_absolute();
        let given = binaries.given.source(if is_own_path {
            path
        } else {
            OsStr::from_bytes(&self.name).as_ref()
        });
        if let Some(given) = given {
            if self.build_id.is_empty() || is_this_build(&given) {
                return hold(given);
            }
            let fault =
                format_args!("it is passed over, since {} is another build", path.display());
            binaries.loader.warn(&Warning::new(WarningKind::MissingFile, given.name(), fault));
        }
        if self.build_id.is_empty() {
            return Err(Error::not_found(
                "its build id is not known, so it needs a copy of its kallsyms or its binary",
            ));
        }
        let (loader, build_id) = (&binaries.loader, &self.build_id);
        let in_usual_place = if self.name.is_empty() {
            loader.kernel_image_by_build_id(build_id)
        } else {
            let installed =
                if path.is_absolute() { Some(path.into()) } else { self.installed_path() };
            installed.and_then(|installed| loader.kernel_module_at(&installed, build_id))
        };
        in_usual_place.map_or_else(|| binaries.by_build_id(path, build_id), hold)
    }

    /// The module's file for the running kernel, as depmod(8) has listed it.
    fn installed_path(&self) -> Option<PathBuf> {
        let release = fs::read_to_string("/proc/sys/kernel/osrelease").ok()?;
        let folder = Path::new("/lib/modules").join(release.trim());
        let listing = fs::read(folder.join("modules.dep")).ok()?;
        let mut files = listing.lines().filter_map(|line| Some(line.split_once_str(":")?.0));
        Some(folder.join(OsStr::from_bytes(files.find(|file| listed_name(file) == self.name)?)))
    }

    fn load_address(
        &self,
        held: &HeldBinary,
        resolver: &Resolver,
        loader: &Loader,
    ) -> Result<Option<u64>> {
        if let Some((start, own)) = self.start.zip(resolver.address_at_offset(0)) {
            return Ok(Some(start.wrapping_sub(own)));
        }
        if let Some((symbol, address)) = &self.reference {
            let own = symbol_value(held.source(loader)?.bytes()?.clone(), symbol)?;
            return Ok(own.map(|own| address.wrapping_sub(own)));
        }
        for (name, address) in &self.landmarks {
            let index = resolver.index()?;
            let mut found = index.symbols().filter(|symbol| symbol.function == name);
            if let (Some(only), None) = (found.next(), found.next()) {
                return Ok(Some(address.wrapping_sub(only.address.low)));
            }
        }
        Ok(None)
    }
}

/// `[snd_hda]` for `/lib/modules/6.1/snd-hda.ko.xz`.
fn listed_name(path: &[u8]) -> Vec<u8> {
    let file = path.rsplit_str("/").next().unwrap_or(path);
    let name = file.split_str(".ko").next().unwrap_or(file).trim_with(|it| it == '[' || it == ']');
    [b"[", &name.replace("-", "_")[..], b"]"].concat()
}
