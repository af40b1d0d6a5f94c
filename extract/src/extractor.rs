use std::fmt;
use std::num::NonZero;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use object::elf;
use symarc_model::Convention;
use symarc_model::stream::Provenance;

use crate::companions::Companions;
use crate::directory::Directory;
use crate::dwarf::{Aranges, Dwarf, Limits, Unit, UnitReader, Wanted};
use crate::elf::{Elf, Identity, segments_of};
use crate::error::{Error, Result, damaged};
use crate::files::Files;
use crate::go::{self, GoFunctions};
use crate::join::{Functions, Inputs, Units, Variables};
use crate::options::Options;
use crate::read::ReadAt;
use crate::symbols::{self, Named, Symbols};
use crate::threads::Threads;
use crate::warning::Warning;

/// A thread is not worth starting for less DWARF than this.
const BYTES_PER_THREAD: u64 = 512 << 10;

/// A binary whose debug files have been found. It keeps nothing that it reads.
///
/// [`read`](Self::read) takes the whole binary. For a few addresses, take the steps one by one and
/// keep what you can afford: [`open_dwarf`](Self::open_dwarf), [`directory`](Self::directory), and
/// [`functions`](Self::functions) for the window of each address. Each step fails if a file has
/// changed, and so does every later one.
pub struct Extractor {
    elf: Elf,
    provenance: Provenance,
    pub(crate) companions: Companions,
    pub(crate) options: Options,
}

/// What reading a binary takes, in bytes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Workload {
    /// The size of its units, once inflated.
    pub units: u64,
    /// What must be in memory whole before any window can be read: compressed sections, and Go's tables.
    pub bulk: u64,
    /// How many threads read it whole, the calling one included.
    pub threads: usize,
}

impl Extractor {
    /// Checks an ELF file, and finds its debug files from its `path`. Only headers are read.
    pub fn new(
        bytes: impl ReadAt + 'static,
        path: &Path,
        options: &Options,
        files: Arc<dyn Files>,
    ) -> Result<Self, Error> {
        let elf = Elf::open(Box::new(bytes))?;
        let loads_nothing = || elf.loaded_sections().iter().all(Option::is_none);
        match elf.headers.kind {
            _ if elf.has(".debug_info.dwo") && loads_nothing() => return Err(Error::SplitDwarf),
            elf::ET_CORE => return Err(Error::CoreDump),
            _ => {}
        }
        if !elf.has_section_headers() && loads_nothing() {
            return Err(damaged("the file has neither section headers nor segments"));
        }
        let binary = Identity::of(&elf).binary(path, &*files);
        let mut provenance = Provenance::new(binary, options.convention);
        provenance.segments = segments_of(&elf);
        let companions = Companions::find(&elf, path, options, files)?;
        Ok(Self { elf, provenance, companions, options: options.clone() })
    }

    /// Which binary it is, and its segments.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// Whether neither the binary nor its debug file has a full symbol table or DWARF. It may still
    /// have some names: dynamic symbols, MiniDebugInfo or Go's tables.
    pub fn is_stripped(&self) -> bool {
        self.symbol_files().all(|file| !file.has(".symtab") && !file.has_dwarf())
    }

    /// Whether it or its debug file may tell more than names: it has DWARF, or Go's tables.
    pub fn has_debug_info(&self) -> bool {
        self.symbol_files().any(Elf::has_dwarf) || go::may_be_go(&self.elf)
    }

    /// Whether some of its DWARF may lie in `.dwo` files, which are sought only as they are needed.
    pub fn may_be_split(&self) -> bool {
        self.dwarf_file().is_some_and(|file| file.has(".debug_addr"))
    }

    /// Whether it can be read a window at a time. The C++'s convention is defined on whole tables.
    pub fn has_windows(&self) -> bool {
        self.options.convention != Convention::Rocprof
    }

    /// The binary, and then each debug file that was found. `.dwo` files are not among them.
    pub fn files(&self) -> impl Iterator<Item = &dyn ReadAt> {
        let companions = self.companions.found().map(|companion| &companion.elf);
        [&self.elf].into_iter().chain(companions).map(|elf| elf.file.bytes())
    }

    /// The debug files that were passed over or missed.
    pub fn warnings(&self) -> &[Warning] {
        &self.companions.warnings
    }

    /// What reading it takes.
    pub fn workload(&self) -> Result<Workload, Error> {
        let dwarf = self.find_sections()?;
        let compressed = dwarf.sections().map(|section| section.size_to_inflate());
        let go_tables = if go::may_be_go(&self.elf) { self.elf.file.size() } else { 0 };
        let bulk = compressed.fold(go_tables, u64::saturating_add);
        let units = dwarf.size_of_units();
        self.confirmed(&dwarf, Ok(Workload { units, bulk, threads: self.threads_for(units).0 }))
    }

    /// Opens the debug sections, and inflates those that are compressed.
    pub fn open_dwarf(&self) -> Result<Dwarf, Error> {
        let dwarf = self.find_sections()?;
        let compressed = Vec::from_iter(dwarf.sections().filter(|section| section.is_deflated()));
        let threads = self.threads_for(compressed.iter().map(|section| section.size()).sum());
        threads.share(compressed.iter(), |sections| sections.for_each(|each| _ = each.inflate()));
        self.confirmed(&dwarf, Ok(()))?;
        Ok(dwarf)
    }

    /// Reads the symbols, and where each unit's code lies.
    pub fn directory(&self, dwarf: &Dwarf) -> Result<Directory, Error> {
        let directory = self.named().and_then(|mut named| {
            let (limits, aranges) =
                (self.limits(dwarf, &named.symbols, &named.go), Aranges::read(dwarf));
            let reader = self.unit_reader(dwarf, &named.symbols, &limits, Wanted::All);
            let mut units = Vec::new();
            for &listed in dwarf.units(&limits) {
                let reach = reader.reach(listed, None, &aranges);
                units.push((
                    listed,
                    reach.map_err(|damage| named.warnings.push(damage)).unwrap_or_default(),
                ));
            }
            limits.check()?;
            drop(reader);
            Ok(Directory::new(named, units))
        });
        self.confirmed(dwarf, directory)
    }

    /// Reads one unit of the `directory`. Rows and inlined calls are most of that work, so if a `window`
    /// is given, it takes only those there. The unit then serves no other window.
    pub fn unit(
        &self,
        dwarf: &Dwarf,
        directory: &Directory,
        number: usize,
        window: Option<usize>,
    ) -> Result<Unit, Error> {
        let limits = self.limits(dwarf, &directory.symbols, &directory.go);
        let addresses = window.map(|window| directory.addresses(window..window + 1));
        let wanted = addresses.map_or(Wanted::All, |each| Wanted::Within(each.into()));
        let reader = self.unit_reader(dwarf, &directory.symbols, &limits, wanted);
        let unit = reader.read(directory.units[number], None);
        self.confirmed(dwarf, limits.check().map(|()| unit))
    }

    /// Goes through all units for their variables, which is far less work than reading them.
    pub fn variables(&self, dwarf: &Dwarf, directory: &Directory) -> Result<Variables, Error> {
        let limits = self.limits(dwarf, &directory.symbols, &directory.go);
        let found =
            self.threads_for(dwarf.size_of_units()).share(directory.units.iter(), |units| {
                let reader =
                    self.unit_reader(dwarf, &directory.symbols, &limits, Wanted::Variables);
                let units = units.map(|&listed| reader.read(listed, None));
                Vec::from_iter(units.filter(|unit| !unit.variables.is_empty()))
            });
        let mut units = Vec::from_iter(found.into_iter().flatten());
        units.sort_by_key(|unit| unit.id);
        self.confirmed(dwarf, limits.check().map(|()| Variables::new(units.iter())))
    }

    /// What `make` makes of the functions of these `windows`, and the warnings about them. It asks
    /// `units` for what they need.
    pub fn functions<T, E: From<Error>>(
        &self,
        dwarf: &Dwarf,
        directory: &Directory,
        windows: Range<usize>,
        units: &mut dyn Units,
        make: impl FnOnce(Functions<'_>) -> Result<T, E>,
    ) -> Result<(T, Vec<Warning>), E> {
        let (limits, mut warnings) =
            (self.limits(dwarf, &directory.symbols, &directory.go), Vec::new());
        let inputs = self.inputs(dwarf, directory, &limits);
        let made = make(Functions { inputs, windows, units, warnings: &mut warnings });
        Ok((self.confirmed(dwarf, Ok(made))??, warnings))
    }

    /// The debug file, if there is one, and the binary.
    fn symbol_files(&self) -> impl Iterator<Item = &Elf> {
        self.companions.debug.iter().map(|debug| &debug.elf).chain([&self.elf])
    }

    fn dwarf_file(&self) -> Option<&Elf> {
        self.symbol_files().find(|file| file.has_dwarf()).filter(|_| self.options.needs_dwarf())
    }

    /// Nothing of them is read yet.
    pub(crate) fn find_sections(&self) -> Result<Dwarf> {
        let Companions { shared, package, .. } = &self.companions;
        let [shared, package] = [shared, package].map(|each| each.as_ref().map(|each| &each.elf));
        match self.dwarf_file() {
            Some(main) => Dwarf::new(main, shared, package),
            None => Dwarf::new(&Elf::empty(), None, None),
        }
    }

    pub(crate) fn named(&self) -> Result<Named> {
        let debug = self.companions.debug.as_ref().map(|debug| &debug.elf);
        let mut named = symbols::read(&self.elf, debug, &self.options)?;
        named.warnings.splice(..0, self.warnings().iter().cloned());
        if self.options.needs_dwarf() && self.dwarf_file().is_none() && named.go.is_none() {
            named.warnings.push(Warning::NoDebugInfo);
        }
        Ok(named)
    }

    pub(crate) fn limits(
        &self,
        dwarf: &Dwarf,
        symbols: &Symbols,
        go: &Option<GoFunctions>,
    ) -> Limits {
        dwarf.limits(symbols.memory() + go.as_ref().map_or(0, GoFunctions::memory))
    }

    pub(crate) fn unit_reader<'a>(
        &'a self,
        dwarf: &'a Dwarf,
        symbols: &'a Symbols,
        limits: &'a Limits,
        wanted: Wanted,
    ) -> UnitReader<'a> {
        UnitReader::new(dwarf, symbols, &self.companions, &self.options, limits, wanted)
    }

    pub(crate) fn inputs<'a>(
        &'a self,
        dwarf: &'a Dwarf,
        directory: &'a Directory,
        limits: &'a Limits,
    ) -> Inputs<'a> {
        Inputs { directory, dwarf, options: &self.options, files: &*self.companions.files, limits }
    }

    /// `result`, unless what it was read from cannot be trusted. That explains any other error.
    pub(crate) fn confirmed<T>(&self, dwarf: &Dwarf, result: Result<T>) -> Result<T> {
        self.elf.file.confirm()?;
        self.companions.found().try_for_each(|companion| companion.confirm())?;
        dwarf.sections().try_for_each(|section| section.check())?;
        result
    }

    /// For work on this many bytes of DWARF.
    pub(crate) fn threads_for(&self, bytes: u64) -> Threads {
        let worth_starting = (bytes / BYTES_PER_THREAD) as usize + 1;
        Threads(match self.options.threads {
            _ if worth_starting == 1 => 1,
            0 => std::thread::available_parallelism().map_or(1, NonZero::get).min(worth_starting),
            most => most.min(worth_starting),
        })
    }
}

impl fmt::Debug for Extractor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Extractor").field("binary", &self.provenance.binary).finish_non_exhaustive()
    }
}
