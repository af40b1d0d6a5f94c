//! What must hold for any input, with one function per fuzz target.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use symarc::extract::{Extractor, NoFiles};
use symarc::formats::{self, from_reader, from_slice, to_vec};
use symarc::{
    AddressRange, CodeObject, Convention, Document, ErrorKind, ExtractOptions, FilterMode, Format,
    Index, Loader, Scope, ScopeFilter, Source, Symbol, SymbolTable, Symbolizer, Text, WriteOptions,
    XmlRoot, readable_name,
};
use symarc_testkit::Generator;

use crate::bundles::fits_in_an_id;
use crate::{on_small_stack, plain_bundle, read, sealed_bincode, sealed_index, write};

/// A document comes back equal from every format and style, and then gives the same bytes.
pub fn document(document: &Document) {
    let compact = WriteOptions::default().compact(true).xml_root(XmlRoot::Cereal);
    let plain = Format::ARCHIVES.iter().map(|&format| (format, WriteOptions::default()));
    for (format, style) in plain.chain([(Format::Json, compact.clone()), (Format::Xml, compact)]) {
        let bytes = to_vec(document, format, &style).unwrap();
        let back = from_slice(&bytes).unwrap_or_else(|error| panic!("{format}: {error}"));
        assert_eq!((&back.document, back.format, back.skipped), (document, format, vec![]));
        assert!(to_vec(&back.document, format, &style).unwrap() == bytes, "{format}");
    }

    let mut reduced = document.clone();
    reduced.reduce_to_class_version_0();
    assert_eq!(from_slice(&write(&reduced, Format::Json)).unwrap().version, 0);
    assert_eq!(reduced.reduce_to_class_version_0(), []);
    table(&document.clone().into_table());
    if let Document::Profile(profile) = document {
        table(&profile.lookup_table().table);
    }
}

/// A table has no differences from itself, and its index answers at each symbol.
fn table(table: &SymbolTable) {
    assert_eq!(table.diff(table), []);
    let index = match Index::build(table) {
        Ok(index) => Index::from_bytes(index.as_bytes().to_vec()).unwrap(),
        Err(error) => return assert_eq!(error.kind(), ErrorKind::Limit),
    };
    assert_eq!((index.binary(), index.convention()), (&table.binary, table.convention));
    let is_of_a_process = Document::from(table.clone()).has_several_modules();
    let ranges = table.iter().map(|each| match is_of_a_process {
        true => each.runtime_address(),
        false => each.address,
    });
    for range in ranges.filter(|each| each.is_range()) {
        for address in [range.low, range.high - 1] {
            assert!(index.lookup(address).last().is_some_and(|frame| !frame.is_inlined));
        }
    }
}

/// A slice and a reader agree, and what they accept is a sound [`document`].
pub fn archive(bytes: &[u8]) {
    let archive = from_slice(bytes).map_err(|error| error.to_string());
    assert_eq!(archive, from_reader(bytes).map_err(|error| error.to_string()));
    match archive {
        Ok(archive) => document(&archive.document),
        Err(message) => assert!(!message.contains(char::is_control), "{message:?}"),
    }
}

/// What is accepted comes back equal from its own format, and one input in 32 is a sound
/// [`archive`].
///
/// That check takes a document through JSON and XML a dozen times, which costs a hundred times as
/// much as to read it from bincode. Done for every input, it would leave the reader hardly fuzzed.
pub fn fuzzed_archive(bytes: &[u8]) {
    if choice(bytes, 32) == 0 {
        return archive(bytes);
    }
    match from_slice(bytes) {
        Ok(archive) => assert_eq!(read(write(&archive.document, archive.format)), archive.document),
        Err(error) => assert!(!error.to_string().contains(char::is_control), "{error:?}"),
    }
}

/// A number below `limit` that depends only on the input, so that a finding can be repeated.
fn choice(input: &[u8], limit: usize) -> usize {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(input) as usize % limit
}

/// Salvaging forgives a cut and nothing else, and what it takes from before a cut is the start of
/// the whole document.
pub fn salvage(bytes: &[u8]) {
    let (salvaged, is_archive) = (formats::salvage(bytes), formats::holds_archive(bytes));
    let whole = match from_slice(bytes) {
        Ok(whole) => whole,
        Err(error) => return assert!(error.kind() == ErrorKind::Truncated || salvaged.is_err()),
    };
    let salvaged = salvaged.unwrap();
    assert_eq!((&salvaged.archive, salvaged.is_cut_off, is_archive), (&whole, false, Some(true)));

    let Ok(part) = formats::salvage(&bytes[..choice(bytes, bytes.len())]) else { return };
    match (whole.document, part.archive.document) {
        (Document::Table(whole), Document::Table(part)) => {
            assert!(whole.symbols.starts_with(&part.symbols));
            assert!(whole.symbols.is_empty() || !part.symbols.is_empty());
        }
        (Document::Profile(whole), Document::Profile(part)) => {
            assert!(whole.profiler == part.profiler);
            let Some((last, before)) = part.records.split_last() else {
                return assert!(whole.records.is_empty());
            };
            let uncut = &whole.records[before.len()];
            assert!(whole.records.starts_with(before));
            assert!(uncut.experiments.starts_with(&last.experiments));
            assert!(uncut.samples.starts_with(&last.samples));
            assert!([0, uncut.startup_time].contains(&last.startup_time));
            assert!([0, uncut.runtime].contains(&last.runtime));
        }
        _ => panic!("the part is another kind of document"),
    }
}

/// [`archive`], for the body of a bincode file.
pub fn bincode(body: &[u8]) {
    archive(&sealed_bincode(body));
}

/// The file that the test kit makes of these bytes is accepted or refused as its verdict says, and
/// holds what the kit meant.
pub fn generated(bytes: &[u8]) {
    let case = Generator::new(0).case_from_bytes(bytes);
    match (from_slice(&case.bytes), &case.expected) {
        (Ok(archive), Some(expected)) => assert_eq!(archive.document, read(expected)),
        (Err(_), None) => {}
        (Ok(_), None) => panic!("accepted, though {}", case.reason),
        (Err(error), Some(_)) => panic!("a valid file was refused: {error}"),
    }
}

/// What the test kit has resealed passes its checksum, and needs no more resealing.
pub fn reseal(bytes: &[u8]) {
    let mut file = bytes.to_vec();
    if !symarc_testkit::reseal(&mut file) {
        return assert_eq!(file, bytes);
    }
    let mut again = file.clone();
    assert!(symarc_testkit::reseal(&mut again) && again == file);
    let errors = [from_slice(&file).err(), Index::from_bytes(file).err()];
    assert!(errors.iter().flatten().all(|error| error.kind() != ErrorKind::Checksum));
}

/// The body of an index, if it opens in either version, answers every question, and can be
/// indexed anew.
pub fn index(body: &[u8]) {
    for version in [1, 2] {
        if let Ok(index) = Index::from_bytes(sealed_index(version, body)) {
            open_index(&index);
        }
    }
}

fn open_index(index: &Index) {
    let symbols = Vec::from_iter(index.symbols().take(16));
    let addresses = symbols.iter().flat_map(|each| [each.address.low, each.address.high]);
    let addresses = Vec::from_iter(addresses.chain([0, 0x1200, u64::MAX]));
    for (&address, in_a_batch) in addresses.iter().zip(index.lookup_all(&addresses)) {
        assert!(index.lookup(address).count() <= index.as_bytes().len());
        assert!(in_a_batch.eq(index.lookup(address)));
        let _ = (index.symbol_at(address), index.address_at_offset(address));
    }
    for symbol in symbols.iter().take(2) {
        for name in [symbol.function, &readable_name(symbol.function)] {
            // Old versions come last.
            let found = index.find_function(name);
            let descents =
                found.windows(2).filter(|pair| pair[0].address > pair[1].address).count();
            let has_versions = index.symbols().any(|each| each.function.contains(&b'@'));
            assert!(if has_versions { descents <= 1 } else { found.is_sorted() });
        }
        assert!(index.find_line(symbol.file, symbol.line).is_sorted());
    }

    assert_eq!(SymbolTable::from_source(index).binary, *index.binary());
    // Damage may put the symbols out of order, which is an error and no panic.
    let _ = Index::from_source(index);
    let symbols = symbols.iter().map(|each| Symbol::new(each.function, each.address));
    table(&SymbolTable::new(index.convention(), symbols.collect()));
}

/// What is extracted from an ELF file is sorted, comes back from an archive, and can be indexed. A
/// resolver with no room to keep anything answers as that index does.
pub fn extract(bytes: &[u8]) {
    for convention in [Convention::Symarc, Convention::Rocprof] {
        let options = ExtractOptions::default().convention(convention).threads(1);
        let extractor =
            Extractor::new(bytes.to_vec(), Path::new("fuzzed"), &options, Arc::new(NoFiles));
        let Ok(extracted) = extractor.and_then(|extractor| extractor.read(&|_, _| {})?.table())
        else {
            return;
        };
        assert!(extracted.symbols.is_sorted());
        table(&extracted);
        let document = extracted.into();
        assert_eq!(read(write(&document, Format::Bincode)), document);
    }

    let loader =
        || Loader::new().extract_options(ExtractOptions::default().threads(1)).memory_budget(0);
    let source = || Source::from_bytes("fuzzed", bytes.to_vec());
    let (Ok(whole), Ok(resolver)) = (loader().index(source()), loader().lazy_index(source()))
    else {
        return;
    };
    let step = whole.symbols().count() / 4 + 1;
    for address in whole.symbols().step_by(step).map(|symbol| symbol.address.low) {
        let answer = resolver.lookup(address);
        assert!(
            resolver.error().is_some() || answer.frames().eq(whole.lookup(address)),
            "{address:#x}"
        );
    }
}

/// [`extract`], for these bytes as those of a file that is not linked yet.
pub fn relocatable(bytes: &[u8]) {
    const BYTE_ORDER: usize = 5;
    let mut bytes = bytes.to_vec();
    let relocatable = if bytes.get(BYTE_ORDER) == Some(&2) { [0, 1] } else { [1, 0] };
    if let Some(kind) = bytes.get_mut(16..18) {
        kind.copy_from_slice(&relocatable);
        extract(&bytes);
    }
}

/// A kpack archive is refused with a clean message, or else each code object has a target that is text,
/// and the size that is listed unless its own compression is damaged.
pub fn kpack(bytes: &[u8]) {
    let archive = [b"KPAK", bytes.get(4..).unwrap_or_default()].concat();
    let objects = match code_objects(&archive) {
        Ok(objects) => objects,
        Err(error) => return assert!(!error.to_string().contains(char::is_control), "{error:?}"),
    };
    for object in objects.iter().take(8) {
        assert!(object.target().bytes().all(|byte| (b' '..=b'~').contains(&byte)), "{object:?}");
        match object.read(archive.clone()) {
            Ok(contents) => assert_eq!(contents.len(), object.size()),
            Err(error) => assert!(object.is_compressed(), "{error}"),
        }
    }
}

/// The code objects in an offload bundle, or in an ELF file's bundles.
pub fn code_objects(bytes: &[u8]) -> Result<Vec<CodeObject>, symarc::extract::Error> {
    symarc::extract::embedded_code(bytes.to_vec())?.into_objects()
}

/// Each code object that is listed has a target that is text, can be read, and comes back from a
/// new bundle.
pub fn bundle(bytes: &[u8]) {
    let Ok(objects) = code_objects(bytes) else { return };
    for object in objects.iter().filter(|object| object.key().is_none()).take(8) {
        let found = object.target();
        assert!(found.bytes().all(|byte| (b' '..=b'~').contains(&byte)), "{found:?}");
        let contents = object.read(bytes.to_vec()).unwrap();
        assert_eq!(contents.len(), object.size());

        // An offload binary holds any target, and a plain bundle's id does not.
        let target = if fits_in_an_id(found) { found } else { "gfx90a" };
        let rebundled = plain_bundle(&[(target, contents.clone())]);
        let [again] = &code_objects(&rebundled).unwrap()[..] else { panic!("not one object") };
        assert_eq!((again.target(), again.read(rebundled).unwrap()), (target, contents));
    }
}

/// A name is demangled on a small stack, to no more than the stated limit, or else left as it is.
pub fn demangle(name: &[u8]) {
    on_small_stack(|| {
        let text = Text::from(name);
        assert!(text.demangled().len() <= 256 << 10 || text.demangled() == name);
        assert_eq!(text.readable(), readable_name(name));
    });
}

/// A maps file gives disjoint modules, which come back from maps that list them. None is opened.
pub fn maps(text: &[u8]) {
    let modules = |text: &[u8]| {
        let symbolizer = Symbolizer::new(Loader::new());
        symbolizer.set_maps("maps", text).ok()?;
        let modules = symbolizer.modules().into_iter();
        Some(Vec::from_iter(modules.map(|each| (each.address(), each.path().to_owned()))))
    };
    let Some(found) = modules(text) else { return };
    assert!(found.is_sorted_by(|(a, _), (b, _)| a.is_range() && a.high <= b.low));

    let mut listed = b"0-0 ---p 0 0:0 0\n".to_vec();
    for (inode, (AddressRange { low, high }, path)) in found.iter().enumerate() {
        let lines = path.as_os_str().as_bytes().split(|&byte| byte == b'\n');
        listed.extend(format!("{low:x}-{high:x} r-xp 0 0:0 {inode} ").bytes());
        listed.extend(Vec::from_iter(lines).join(&b"\\012"[..]));
        // The mark keeps a path that itself ends in it, or in a space, whole. On any other path it
        // could do harm: with it, `/dev/zero` stands for anonymous memory.
        let needs_mark = listed.ends_with(b" (deleted)") || listed.trim_ascii_end() != listed;
        listed.extend(if needs_mark { &b" (deleted)\n"[..] } else { b"\n" });
    }
    assert_eq!(modules(&listed), Some(found));
}

/// For an expression, a newline and a text: the two modes disagree, the filter's own expression
/// compiles to the same, and the text is found where it is added as an alternative.
pub fn filter(input: &[u8]) {
    let mut parts = input.splitn(2, |&byte| byte == b'\n');
    let (expression, text) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let Ok(include) = ScopeFilter::new(FilterMode::Include, Scope::FUNCTION, expression) else {
        return;
    };
    let exclude = ScopeFilter::new(FilterMode::Exclude, Scope::FUNCTION, include.expression());
    assert_eq!(exclude.unwrap().passes(text), include.passes(text).map(|found| !found));

    let literal = String::from_iter(text.iter().map(|byte| format!(r"\x{byte:02x}")));
    let either =
        ScopeFilter::any_of(FilterMode::Include, Scope::FUNCTION, [literal.as_bytes(), expression]);
    assert_ne!(either.and_then(|either| either.passes(text)), Ok(false));
}
