//! A short value that stands for a binary, its companions and the options that they are read with.

use std::hash::{Hash, Hasher};

use object::{Object, ObjectSection};
use twox_hash::XxHash3_128;

use super::{Companion, Companions};
use crate::Options;
use crate::elf::Elf;

/// The sections that may change while the build id stays. GNU ld leaves the symbol table out of the
/// build id, so renaming a static function keeps the id, and objcopy adds the links afterwards.
const BEYOND_THE_BUILD_ID: [&str; 5] =
    [".symtab", ".strtab", ".gnu_debugdata", ".gnu_debugaltlink", ".debug_sup"];

impl Companions {
    /// See [`Extractor::fingerprint`](crate::Extractor::fingerprint).
    pub(crate) fn fingerprint(&self, binary: &Elf<'_>, options: &Options) -> Vec<u8> {
        // The options that say where to look count through what was found there.
        let mut digest = Digest(XxHash3_128::new());
        options.fingerprint().hash(&mut digest);

        digest.add_sections(binary);
        for companion in [&self.debug, &self.shared, &self.package] {
            companion.is_some().hash(&mut digest);
            if let Some(companion) = companion {
                digest.add_companion(companion);
            }
        }
        for warning in &self.warnings {
            warning.to_string().hash(&mut digest);
        }
        digest.0.finish_128().to_le_bytes().to_vec()
    }
}

/// Lets `Hash` feed a 128-bit hash, with each value's bounds kept apart.
struct Digest(XxHash3_128);

impl Digest {
    /// A build id is trusted to stand for a file's DWARF, which then need not be read. A file
    /// without one, such as a `.dwp`, is known by all of its bytes.
    fn add_companion(&mut self, companion: &Companion) {
        match companion.elf() {
            Ok(elf) if elf.build_id().is_some() => {
                elf.build_id().hash(self);
                self.add_sections(&elf);
            }
            _ => companion.bytes().hash(self),
        }
    }

    /// Tells apart the files of one build: strip, objcopy and dwz all keep the build id.
    fn add_sections(&mut self, elf: &Elf<'_>) {
        elf.file.sections().count().hash(self);
        for section in elf.file.sections() {
            let name = section.name_bytes().ok();
            (name, section.address(), section.file_range()).hash(self);
        }
        for name in BEYOND_THE_BUILD_ID {
            elf.section(name).ok().as_deref().hash(self);
        }
    }
}

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.finish_128() as u64
    }
}
