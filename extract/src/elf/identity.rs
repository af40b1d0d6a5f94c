//! What tells one ELF file from another, and what symbol stores call it.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use object::{Endianness, elf};
use symarc_model::{AddressRange, Binary, ModuleId, Text};

use super::{Elf, dynamic};
use crate::error::Error;
use crate::files::Files;
use crate::paths::{as_bytes, as_path};
use crate::read::ReadAt;

/// How much of `.text` Breakpad's tools hash for a binary without a build id.
const HASHED_TEXT_SIZE: u64 = 4096;

/// What an ELF file's headers and notes say.
///
/// ```
/// let identity = symarc_extract::Identity::read(std::fs::read(std::env::current_exe()?)?)?;
/// println!("{:02x?}", identity.build_id);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Identity {
    /// Its GNU build id.
    pub build_id: Option<Vec<u8>>,
    /// Its processor, named as in a [`Binary`].
    pub architecture: String,
    /// The address of its first segment, or 0. Some symbol files count addresses from it.
    pub base_address: u64,
    /// The addresses from the start of its first code to the end of its last.
    pub code: AddressRange,
    /// Whether its numbers have their highest byte first.
    pub is_big_endian: bool,
    /// Whether it has DWARF of its own.
    pub has_dwarf: bool,
    /// Whether it has a full symbol table.
    pub has_symbol_table: bool,
    /// Whether it says how to unwind the stack.
    pub has_unwind_tables: bool,
    /// What it is for.
    pub role: Role,
    /// The name that it gives its debug file.
    pub debug_link: Option<PathBuf>,
    soname: Option<Vec<u8>>,
    /// What stands in for a missing build id.
    text_hash: Option<[u8; 16]>,
}

/// What an ELF file is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// A program, a library, a kernel module or a GPU code object.
    Binary,
    /// What was stripped from one, without its code.
    DebugFile,
    /// An object file, a core dump, split DWARF or dwz's shared file.
    Other,
}

impl Identity {
    /// Reads nothing else of the file.
    pub fn read(elf: impl ReadAt + 'static) -> Result<Self, Error> {
        Ok(Self::of(&Elf::open(Box::new(elf))?))
    }

    pub(crate) fn of(elf: &Elf) -> Self {
        let sections = elf.loaded_sections().into_iter().flatten();
        let code = sections.filter(|section| section.is_code).map(|section| section.address);
        let span = |all: AddressRange, next: AddressRange| AddressRange {
            low: all.low.min(next.low),
            high: all.high.max(next.high),
        };
        Self {
            build_id: elf.build_id.clone(),
            architecture: elf.architecture(),
            base_address: elf.headers.segments().next().map_or(0, |first| first.address.low),
            code: code.reduce(span).unwrap_or_default(),
            is_big_endian: elf.headers.endian == Endianness::Big,
            has_dwarf: elf.has_dwarf(),
            has_symbol_table: elf.has(".symtab"),
            has_unwind_tables: [".eh_frame", ".debug_frame", ".ARM.exidx"]
                .iter()
                .any(|name| elf.has(name)),
            role: role_of(elf),
            debug_link: elf.debug_link().map(|(name, _)| name),
            soname: dynamic::soname(elf),
            text_hash: elf.build_id.is_none().then(|| text_hash(elf)).flatten(),
        }
    }

    /// The binary that the file at `path` is, or is the debug file of. `files` follows the links of a
    /// file that lies under its build id.
    pub fn binary(&self, path: &Path, files: &dyn Files) -> Binary {
        let mut binary = Binary::default();
        binary.path = as_bytes(path).into();
        binary.build_id = hex::encode(self.build_id.as_deref().unwrap_or_default()).into();
        binary.architecture = self.architecture.as_str().into();
        binary.base_address = Some(self.base_address);
        let name = self.name(path, &binary.build_id, files);
        binary.set_module_id(ModuleId { name, debug_id: self.debug_id(), ..binary.module_id() });
        binary
    }

    /// That which dump_syms gives it.
    fn debug_id(&self) -> Text {
        let id = self.build_id.as_deref().or(self.text_hash.as_ref().map(|hash| &hash[..]));
        let digits = hex::encode_upper(id.unwrap_or_default());
        if self.is_big_endian {
            // The fields of the GUID are in the right order already.
            format!("{digits:0<32.32}0").into()
        } else {
            ModuleId::debug_id_of(digits.as_bytes())
        }
    }

    /// The soname, or else the first of its files' names that says more than the build id.
    fn name(&self, path: &Path, build_id: &Text, files: &dyn Files) -> Text {
        if let Some(soname) = &self.soname {
            return soname[..].into();
        }
        let name_in = |path: &Path| {
            let name = as_bytes(Path::new(path.file_name()?));
            let name = name.strip_suffix(b".debug").unwrap_or(name);
            let is_end_of_id = name.len() + 2 == build_id.len() && build_id.ends_with(name);
            let is_in_folder_of_id =
                path.parent().and_then(Path::file_name).is_some_and(|folder| {
                    !build_id.is_empty() && as_bytes(Path::new(folder)) == build_id.as_bytes()
                });
            // debuginfod's client calls every file so.
            let is_download = is_in_folder_of_id && matches!(name, b"executable" | b"debuginfo");
            (!name.is_empty() && !is_end_of_id && !is_download).then(|| Text::from(name))
        };
        name_in(path)
            .or_else(|| name_in(&files.real_path(path)?))
            // Fedora links the binary beside its debug file.
            .or_else(|| name_in(&files.real_path(&path.with_extension(""))?))
            .or_else(|| name_in(self.debug_link.as_ref()?))
            .unwrap_or_else(|| build_id.clone())
    }
}

impl Elf {
    /// The name and the checksum that a binary gives its debug file.
    pub(crate) fn debug_link(&self) -> Option<(PathBuf, u32)> {
        let link = self.contents(".gnu_debuglink").ok()?;
        let length = link.find_byte(0)?;
        let checksum = link.get((length + 1).next_multiple_of(4)..)?.get(..4)?;
        Some((as_path(&link[..length]), gimli::Endianity::read_u32(self.endian(), checksum)))
    }

    /// Whether its sections of code are left out, as in a debug file.
    pub(super) fn lacks_its_code(&self) -> bool {
        let mut left_out = self.headers.sections.iter().filter(|each| each.kind == elf::SHT_NOBITS);
        left_out.any(|section| section.flags.contains(elf::SHF_EXECINSTR))
    }
}

fn role_of(elf: &Elf) -> Role {
    let is_linked = matches!(elf.headers.kind, elf::ET_EXEC | elf::ET_DYN);
    if !(is_linked || elf.is_kernel_module()) || elf.loaded_sections().iter().all(Option::is_none) {
        Role::Other
    } else if elf.lacks_its_code() {
        Role::DebugFile
    } else {
        Role::Binary
    }
}

fn text_hash(elf: &Elf) -> Option<[u8; 16]> {
    let text = &elf.headers_named(".text").next()?.in_file;
    let end = text.end.min(text.start.saturating_add(HASHED_TEXT_SIZE));
    let mut hash = [0; 16];
    for (position, byte) in elf.file.read(text.start..end).ok()?.into_iter().enumerate() {
        hash[position % 16] ^= byte;
    }
    Some(hash)
}
