use std::fmt;
use std::num::NonZero;
use std::path::Path;

use object::{Object, ObjectKind};
use symarc_model::{Binary, Convention, SymbolTable};

use crate::code_map::CodeMap;
use crate::companions::{self, Companion, Companions};
use crate::elf::{Elf, hex};
use crate::error::{Error, Result, damaged};
use crate::files::as_bytes;
use crate::{Files, Options, Warning, assemble, dwarf, elf_symbols, rocprof};

/// A thread is not worth starting for less of `.debug_info` than this.
const BYTES_PER_THREAD: u64 = 256 << 10;

/// A binary whose debug files have been found, but not yet read.
pub struct Extractor<'a> {
    elf: Elf<'a>,
    binary: Binary,
    companions: Companions,
    options: &'a Options,
    files: &'a dyn Files,
}

/// A binary's table, and why it knows less than it could.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Extraction {
    /// The table.
    pub table: SymbolTable,
    /// What was missing or damaged.
    pub warnings: Vec<Warning>,
}

impl<'a> Extractor<'a> {
    /// Checks an ELF file, and finds its debug files from its `path`. No DWARF is read yet.
    pub fn new(
        bytes: &'a [u8],
        path: &Path,
        options: &'a Options,
        files: &'a dyn Files,
    ) -> Result<Self, Error> {
        let elf = Elf::parse(bytes)?;
        let has_only_split_dwarf = elf.stored_size(".debug_info.dwo") > 0
            && elf.loaded_sections().iter().all(Option::is_none);
        match elf.file.kind() {
            _ if has_only_split_dwarf => return Err(Error::SplitDwarf),
            ObjectKind::Relocatable => return Err(Error::Unlinked),
            ObjectKind::Core => return Err(Error::CoreDump),
            _ => {}
        }
        if elf.file.sections().next().is_none() {
            return Err(damaged("the file has no section headers"));
        }
        let mut binary = Binary::default();
        binary.path = as_bytes(path).into();
        binary.build_id = hex(elf.build_id().unwrap_or_default()).into();
        binary.architecture = elf.architecture().into();
        let companions = companions::find(&elf, path, options, files)?;
        Ok(Self { elf, binary, companions, options, files })
    }

    /// The binary's path, build id and architecture.
    pub fn binary(&self) -> &Binary {
        &self.binary
    }

    /// What shapes the table besides the build id and `.dwo` files: the options, the symbol tables, and
    /// which debug files were found. A cache can key on it; it means nothing across releases.
    pub fn fingerprint(&self) -> Vec<u8> {
        self.companions.fingerprint(&self.elf, self.options)
    }

    /// Reads the table.
    pub fn run(self) -> Result<Extraction, Error> {
        self.run_with_progress(&|_, _| {})
    }

    /// Reads the table, and tells `progress`, from any thread, how much is done and of what total.
    pub fn run_with_progress(
        self,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Extraction, Error> {
        let debug = self.companions.debug.as_ref().map(Companion::elf).transpose()?;
        let dwarf_file = debug.as_ref().filter(|debug| debug.has_dwarf()).unwrap_or(&self.elf);
        let threads = match self.options.threads {
            0 => {
                let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
                cores.min((dwarf_file.stored_size(".debug_info") / BYTES_PER_THREAD) as usize + 1)
            }
            threads => threads,
        };
        let read = || self.read(debug.as_ref(), dwarf_file, progress);
        // Not the global pool: a profiler's process may fork, or count its threads.
        (rayon::ThreadPoolBuilder::new().num_threads(threads))
            .build_scoped(rayon::ThreadBuilder::run, |pool| pool.install(read))
            .map_err(|error| Error::Threads(error.to_string()))?
    }

    fn read(
        &self,
        debug: Option<&Elf<'_>>,
        dwarf_file: &Elf<'_>,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Extraction> {
        let Self { elf, companions, options, files, .. } = self;
        let mut warnings = companions.warnings.clone();
        let symbols =
            elf_symbols::read(&Vec::from_iter(debug.into_iter().chain([elf])), options.convention)?;
        let code = CodeMap::new(elf, &symbols);
        let units = match (options.needs_dwarf(), dwarf_file.has_dwarf()) {
            (true, true) => {
                let job = dwarf::Job { companions, options, files: *files, code: &code, progress };
                job.read(dwarf_file, &mut warnings)?
            }
            (needs_dwarf, _) => {
                warnings.extend(needs_dwarf.then_some(Warning::NoDebugInfo));
                Vec::new()
            }
        };
        let mut table = match options.convention {
            Convention::Rocprof => rocprof::table(symbols, &units),
            _ => assemble::table(symbols, &units, &code),
        }?;
        table.binary = self.binary.clone();
        Ok(Extraction { table, warnings })
    }
}

impl fmt::Debug for Extractor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Extractor").field("binary", &self.binary).finish_non_exhaustive()
    }
}
