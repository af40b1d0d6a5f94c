use std::num::NonZero;
use std::path::Path;
use std::{fmt, mem};

use object::{Object, ObjectKind, ObjectSegment};
use symarc_model::stream::Provenance;
use symarc_model::{Binary, Convention, SymbolTable};

use crate::companions::{self, Companion, Companions};
use crate::coverage::Coverage;
use crate::elf::{CodeMap, Elf, hex};
use crate::error::{Error, Result, damaged};
use crate::extracted::{Contents, ExtractedSymbols};
use crate::files::as_bytes;
use crate::focus::Focus;
use crate::functions::Functions;
use crate::names::{self, Names};
use crate::threads::Threads;
use crate::{Carryover, Files, Options, Warning, discarded, dwarf, go, rocprof};

/// A thread is not worth starting for less of `.debug_info` than this.
const BYTES_PER_THREAD: u64 = 256 << 10;

/// Even a focused reading that parses no new unit goes through all symbols and units.
const LEAST_SHARE: f64 = 0.01;
/// Go's functions are not carried over.
const LEAST_SHARE_WITH_GO: f64 = 0.2;

/// A binary whose debug files have been found, but not yet read.
///
/// ```no_run
/// use symarc_extract::{Extractor, NoFiles, Options};
///
/// let (bytes, options) = (std::fs::read("app")?, Options::default());
/// let extraction = Extractor::new(&bytes, "app".as_ref(), &options, &NoFiles)?.run()?;
/// println!("{} symbols, {} warnings", extraction.table.len(), extraction.warnings.len());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
        if !elf.has_section_headers() && elf.loaded_sections().is_empty() {
            return Err(damaged("the file has neither section headers nor segments"));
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

    /// The address of the binary's first segment, or 0. Some symbol files count addresses from it.
    pub fn base_address(&self) -> u64 {
        self.elf.file.segments().next().map_or(0, |segment| segment.address())
    }

    /// Whether neither the binary nor its debug file has a full symbol table or DWARF. It may still
    /// have some names: dynamic symbols, MiniDebugInfo or Go's tables.
    pub fn is_stripped(&self) -> Result<bool, Error> {
        let debug = self.companions.debug.as_ref().map(Companion::elf).transpose()?;
        let mut files = debug.iter().chain([&self.elf]);
        Ok(files.all(|file| file.stored_size(".symtab") == 0 && !file.has_dwarf()))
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
        let symbols = self.read(progress)?;
        let warnings = symbols.warnings().to_vec();
        Ok(Extraction { table: symbols.into_table(), warnings })
    }

    /// Reads the symbols for any sink, which takes far less memory than a table. `progress` is as in
    /// [`run_with_progress`](Self::run_with_progress).
    pub fn read(self, progress: &(dyn Fn(u64, u64) + Sync)) -> Result<ExtractedSymbols, Error> {
        let debug = self.companions.debug.as_ref().map(Companion::elf).transpose()?;
        let files = Vec::from_iter(debug.iter().chain([&self.elf]));
        let mut carryover = Carryover::default();
        let names =
            names::read(&self.elf, &files, self.options.convention, &mut carryover.strings)?;
        self.read_for(&files, names, None, &mut carryover, progress)
    }

    /// Like [`read`](Self::read), but it may leave out the symbols that do not hold any of
    /// `addresses`, and then parses only the units that describe the others. An index of the result
    /// answers at those addresses just as the whole one does. Give each call for one binary the same
    /// `carryover`, and the later ones do less.
    ///
    /// It gives `None` if nothing can be left out: with no debug information, in the C++'s convention,
    /// and for an address in a variable.
    pub fn read_around(
        self,
        addresses: &[u64],
        carryover: &mut Carryover,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Option<ExtractedSymbols>, Error> {
        // The C++'s convention gives a symbol rows from any unit, even from discarded code.
        if self.options.convention == Convention::Rocprof || !self.options.needs_dwarf() {
            return Ok(None);
        }
        let debug = self.companions.debug.as_ref().map(Companion::elf).transpose()?;
        let files = Vec::from_iter(debug.iter().chain([&self.elf]));
        let companions = self.companions.outline();
        if carryover.companions != companions {
            *carryover = Carryover { companions, ..Carryover::default() };
        }
        let names = carryover.names(&self.elf, &files, self.options.convention)?;
        if names.go.is_none() && !files.iter().any(|file| file.has_dwarf()) {
            return Ok(None);
        }
        let Some(focus) = Focus::on(addresses, &names.symbols) else { return Ok(None) };
        self.read_for(&files, names, Some(focus), carryover, progress).map(Some)
    }

    /// `symbol_files` are the debug file, if there is one, and the binary.
    fn read_for(
        &self,
        symbol_files: &[&Elf<'_>],
        names: Names<'_>,
        focus: Option<Focus>,
        carryover: &mut Carryover,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<ExtractedSymbols> {
        let Self { elf, binary, companions, options, files } = self;
        let Carryover { strings, dwarf: memo, .. } = carryover;
        let Names { symbols, go, warnings } = names;
        let mut warnings = [companions.warnings.clone(), warnings].concat();
        let go = go.filter(|_| options.needs_dwarf());
        let code = CodeMap::new(elf, &symbols, strings);

        let dwarf_file = symbol_files.iter().copied().find(|file| file.has_dwarf());
        let dwarf_file = dwarf_file.filter(|_| options.needs_dwarf());
        let threads = dwarf_file.map_or(Threads(1), |file| self.threads_for(file));
        let mut read = dwarf::Units::default();
        let least_share = if go.is_some() { LEAST_SHARE_WITH_GO } else { LEAST_SHARE };
        if let Some(file) = dwarf_file {
            let focus = focus.as_ref();
            let job = dwarf::Job {
                companions,
                options,
                files: *files,
                code: &code,
                focus,
                threads,
                progress,
            };
            read = job.read(file, strings, memo, &mut warnings)?;
        } else if options.needs_dwarf() && go.is_none() {
            warnings.push(Warning::NoDebugInfo);
        }

        for file in symbol_files {
            files.release(file.bytes());
        }

        let mut units = read.units;
        discarded::remove(&mut units, &symbols, strings);
        if !options.lines {
            // The rows were read only as evidence of what is live.
            units.iter_mut().for_each(|unit| unit.sequences.clear());
        }
        let mut coverage = Coverage::new(units);
        if let Some(go) = go {
            // DWARF also knows columns and prologues, so Go's tables only fill in for it.
            let is_wanted = |range| {
                coverage.claim(range).origin.is_none()
                    && focus.as_ref().is_none_or(|focus| focus.overlaps(range))
            };
            let unit = go.unit(is_wanted, options, strings);
            coverage = coverage.with_unit(names::or_warn(unit, go::NAME, &mut warnings));
        }

        let strings = if focus.is_some() { strings.clone() } else { mem::take(strings) };
        let contents = if options.convention == Convention::Rocprof {
            let mut table = rocprof::table(&symbols, &coverage, &strings)?;
            table.binary = binary.clone();
            Contents::Rocprof(table)
        } else {
            Contents::Functions(Functions::new(
                symbols,
                coverage,
                &code,
                focus.as_ref(),
                strings,
                threads,
            )?)
        };
        let mut provenance = Provenance::new(binary.clone(), options.convention);
        provenance.segments = elf.segments();
        let share_of_the_whole = focus.map(|_| read.share_of_the_work.max(least_share));
        Ok(ExtractedSymbols { contents, provenance, warnings, share_of_the_whole })
    }

    fn threads_for(&self, dwarf_file: &Elf<'_>) -> Threads {
        if self.options.threads != 0 {
            return Threads(self.options.threads);
        }
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let worth_starting = dwarf_file.stored_size(".debug_info") / BYTES_PER_THREAD;
        Threads(cores.min(worth_starting as usize + 1))
    }
}

impl fmt::Debug for Extractor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Extractor").field("binary", &self.binary).finish_non_exhaustive()
    }
}
