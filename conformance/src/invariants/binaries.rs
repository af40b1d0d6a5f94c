//! ELF files with their DWARF, Go tables and relocations.

use std::io;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use object::{Object, ObjectSection};
use symarc::extract::{
    Directory, Dwarf, Error, Extractor, Files, Identity, NoFiles, ReadAt, Unit, Units, Variables,
};
use symarc::stream::{FunctionSink, Provenance, TableBuilder};
use symarc::{Convention, ExtractOptions, Format, Index, Loader, Resolver, Source};

use super::choice;
use super::indexes::table;
use crate::{bytes_of, read, with_section, write};

/// What is extracted from an ELF file is sorted, comes back from an archive, and can be indexed.
///
/// Whichever debug file it asks for, it gets what its own section `.companion` holds.
pub fn extract(bytes: &[u8]) {
    let companion = Arc::new(Companion::of(bytes));
    if let Ok(identity) = Identity::read(bytes.to_vec()) {
        identity.binary(Path::new("fuzzed"), &*companion);
    }
    for convention in [Convention::Symarc, Convention::Rocprof] {
        let options = ExtractOptions::default().convention(convention).threads(1);
        let extractor =
            Extractor::new(bytes.to_vec(), Path::new("fuzzed"), &options, companion.clone());
        let Ok(extracted) = extractor.and_then(|extractor| extractor.read(&|_, _| {})?.table())
        else {
            return;
        };
        assert!(extracted.symbols.is_sorted());
        table(&extracted);
        let document = extracted.into();
        assert_eq!(read(write(&document, Format::Bincode)), document);
    }
}

struct Companion(Option<Vec<u8>>);

impl Companion {
    fn of(elf: &[u8]) -> Self {
        let file = object::File::parse(elf).ok();
        let section = file.as_ref().and_then(|file| file.section_by_name(".companion"));
        Self(section.and_then(|section| section.data().ok()).map(<[u8]>::to_vec))
    }
}

impl Files for Companion {
    fn open(&self, _: &Path) -> io::Result<Box<dyn ReadAt>> {
        Ok(Box::new(self.0.clone().ok_or(io::ErrorKind::NotFound)?))
    }
}

/// If a binary has a whole index, resolvers give that index's answers, whatever they were asked before,
/// and whether they have room for everything or for nothing.
pub fn lazy(bytes: &[u8]) {
    let loader = || Loader::new().extract_options(ExtractOptions::default().threads(1));
    let source = || Source::from_bytes("fuzzed", bytes.to_vec());
    let open = |budget| loader().memory_budget(budget).lazy_index(source());
    let Ok(whole) = loader().load_as_index(source()) else {
        // The fault may lie where a resolver need not look.
        return drop(open(usize::MAX).map(|resolver| resolver.lookup(0x1100)));
    };

    let mut addresses = edges(&whole);
    fastrand::Rng::with_seed(choice(bytes, usize::MAX) as u64).shuffle(&mut addresses);
    // With no room, each answer is read anew.
    for (budget, count) in [(usize::MAX, addresses.len()), (0, 2)] {
        let resolver = open(budget).unwrap();
        for &address in addresses.iter().take(count) {
            assert_same_answer(&resolver, &whole, address);
        }
    }
    first_window(bytes, addresses[0]).unwrap();
}

/// For its first answer, a resolver reads of a large unit only what that window needs. The units here are
/// too small for that, so this takes the steps itself.
fn first_window(bytes: &[u8], address: u64) -> Result<(), Error> {
    let (options, files) = (ExtractOptions::default().threads(1), Arc::new(NoFiles));
    let extractor = &Extractor::new(bytes.to_vec(), Path::new("fuzzed"), &options, files)?;
    let dwarf = &extractor.open_dwarf()?;
    let directory = &extractor.directory(dwarf)?;
    let window = directory.window_at(address);
    let read = |only_window| {
        let (units, mut list) =
            (&mut FreshUnits { extractor, dwarf, directory, only_window }, Vec::new());
        let (strings, _) =
            extractor.functions(dwarf, directory, window..window + 1, units, |all| {
                all.for_each(|function, _| -> Result<(), Error> {
                    list.push(function);
                    Ok(())
                })
            })?;
        let mut table = TableBuilder::default();
        let Ok(()) = list.into_iter().try_for_each(|function| table.add(function, &strings));
        Ok::<_, Error>(table.finish(Provenance::default(), &strings))
    };
    assert_eq!(read(Some(window))?, read(None)?, "{address:#x}");
    Ok(())
}

struct FreshUnits<'a> {
    extractor: &'a Extractor,
    dwarf: &'a Dwarf,
    directory: &'a Directory,
    only_window: Option<usize>,
}

impl Units for FreshUnits<'_> {
    fn unit(&mut self, number: usize) -> Result<Arc<Unit>, Error> {
        self.extractor.unit(self.dwarf, self.directory, number, self.only_window).map(Arc::new)
    }

    fn variables(&mut self) -> Result<Arc<Variables>, Error> {
        self.extractor.variables(self.dwarf, self.directory).map(Arc::new)
    }
}

/// Addresses on both sides of where symbols start and end, and some within each.
fn edges(index: &Index) -> Vec<u64> {
    let mut addresses = vec![0, u64::MAX];
    for range in index.symbols().take(256).map(|symbol| symbol.address) {
        let step = range.high.saturating_sub(range.low) / 8 + 1;
        addresses.extend((range.low..range.high).step_by(step as usize));
        addresses.extend([range.low.wrapping_sub(1), range.high.wrapping_sub(1), range.high]);
    }
    addresses
}

fn assert_same_answer(resolver: &Resolver, whole: &Index, address: u64) {
    let answer = resolver.lookup(address);
    assert_eq!(
        (Vec::from_iter(answer.frames()), answer.symbol()),
        (Vec::from_iter(whole.lookup(address)), whole.symbol_at(address)),
        "{address:#x}: {:?}",
        answer.reason()
    );
}

/// [`extract`] and [`lazy`], for these bytes as the line tables of a small program.
pub fn line_program(bytes: &[u8]) {
    static PROGRAM: LazyLock<Vec<u8>> = LazyLock::new(|| bytes_of("profiles/walk-x86_64"));
    let program = with_section(&PROGRAM, ".debug_line", bytes);
    extract(&program);
    lazy(&program);
}

/// [`extract`] and [`lazy`], for these bytes as those of a file that is not linked yet.
pub fn relocatable(bytes: &[u8]) {
    const BYTE_ORDER: usize = 5;
    let mut bytes = bytes.to_vec();
    let relocatable = if bytes.get(BYTE_ORDER) == Some(&2) { [0, 1] } else { [1, 0] };
    if let Some(kind) = bytes.get_mut(16..18) {
        kind.copy_from_slice(&relocatable);
        extract(&bytes);
        lazy(&bytes);
    }
}
