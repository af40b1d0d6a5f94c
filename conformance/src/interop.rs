//! What must hold for any input to the readers of other tools' files, with one function per fuzz
//! target, and what the tests of those files share.

use std::collections::HashMap;
use std::io::Cursor;

use symarc::interop::{self, BreakpadWriter, GsymWriter, Symbols};
use symarc::stream::FunctionSource;
use symarc::{ErrorKind, Index, Loader, Output, Source, SymbolKind, SymbolTable};

use crate::Answer;

/// A GSYM file is refused with a clean message, or else [`converts`].
pub fn gsym(bytes: &[u8]) {
    read(interop::read_gsym(bytes));
}

/// The same, for a Breakpad file.
pub fn breakpad(bytes: &[u8]) {
    read(interop::read_breakpad(bytes));
}

/// The same, for a SymCache.
pub fn symcache(bytes: &[u8]) {
    read(interop::read_symcache(bytes));
}

/// The same, for `nm` output, kallsyms or a perf map. A perf map's functions do not overlap.
pub fn list(bytes: &[u8]) {
    read(interop::read_list(bytes));
    if let Ok(symbols) = interop::read_perf_map(bytes) {
        assert!(symbols.reused().is_sorted_by(|a, b| a.high < b.low));
        let symbols = SymbolTable::from_source(symbols).symbols;
        assert!(symbols.is_sorted_by(|a, b| a.address.high <= b.address.low));
    }
}

/// The same, for a jitdump. Its symbols have the frames of the last code that lay at each address, and
/// an address that is not reused has had no others.
pub fn jitdump(bytes: &[u8]) {
    read(interop::read_jitdump(bytes));
    let (Ok(symbols), Ok(all)) = (interop::read_jitdump(bytes), interop::read_jit_code(bytes))
    else {
        return;
    };
    let reused = symbols.reused().to_vec();
    let Ok(index) = Index::from_source(symbols) else { return };
    let ranges = all.iter().map(|code| code.address).filter(|range| range.is_range());
    for address in ranges.take(64).flat_map(|range| [range.low, range.high - 1]) {
        let mut there =
            all.iter().filter(|code| code.address.is_range() && code.address.contains(address));
        let last = there.next_back();
        if !reused.iter().any(|range| range.contains(address)) {
            let frame = last.map(|code| code.frame_at(address));
            assert!(there.all(|code| Some(code.frame_at(address)) == frame), "{address:#x}");
        }
        let expected = last.filter(|code| !code.name.is_empty()).map(|code| code.frame_at(address));
        let [ours, expected] = [index.lookup(address).next(), expected]
            .map(|frame| frame.map(|frame| (frame.function, frame.line)));
        assert_eq!(ours, expected, "{address:#x}");
    }
}

/// Compressed bytes give the same in memory and as a stream: an error, or a document.
pub fn compressed(bytes: &[u8]) {
    let in_memory = Source::from_bytes("fuzzed", bytes.to_vec());
    if in_memory.compression().is_none() {
        return;
    }
    let streamed = Source::from_reader("fuzzed", Cursor::new(bytes.to_vec()));
    let [one, other] = [Ok(in_memory), streamed]
        .map(|source| source.and_then(Source::read_archive).map_err(|error| error.to_string()));
    assert_eq!(one, other);
}

fn read(result: Result<Symbols, interop::Error>) {
    match result {
        Ok(symbols) => converts(&SymbolTable::from_source(symbols)),
        Err(error) => assert!(!error.to_string().contains(char::is_control), "{error:?}"),
    }
}

/// As GSYM in both byte orders and as Breakpad, a table's code has the frames that its index gives.
pub fn converts(table: &SymbolTable) {
    // A damaged file may state a base that lies past its functions.
    let mut table = table.clone();
    table.binary.base_address = None;
    let mut code = table.clone();
    code.symbols.retain(|symbol| symbol.kind != SymbolKind::Data);
    let expected = match Index::build(&code) {
        Ok(index) => index,
        Err(error) => return assert_eq!(error.kind(), ErrorKind::Limit),
    };
    let files = [
        table.stream_into(GsymWriter::default()),
        table.stream_into(GsymWriter::big_endian()),
        table.stream_into(BreakpadWriter::default()),
    ];
    for written in files {
        let bytes = match written {
            Ok(written) => written.bytes,
            Err(error) => return assert_eq!(error.kind(), ErrorKind::Limit),
        };
        let back = Loader::new().index(Source::from_bytes("written", bytes)).unwrap();
        for address in edges(&code) {
            assert_same_frames(&back, &expected, address);
        }
    }
}

/// The addresses on both sides of where symbols, rows and calls start and end.
fn edges(table: &SymbolTable) -> Vec<u64> {
    let mut edges = Vec::new();
    for symbol in &table.symbols {
        let rows = symbol.rows.iter().map(|row| row.address);
        let calls = symbol.inlines.iter().flat_map(|each| &each.calls).map(|call| call.address);
        for range in rows.chain(calls).chain([symbol.address]) {
            edges.extend([
                range.low.wrapping_sub(1),
                range.low,
                range.high.wrapping_sub(1),
                range.high,
            ]);
        }
    }
    edges.sort_unstable();
    edges.dedup();
    edges.truncate(2000);
    edges
}

fn assert_same_frames(index: &Index, expected: &Index, address: u64) {
    // The formats have no way to write some texts.
    let is_plain = |text: &[u8]| {
        let is_printable = text.iter().all(|byte| (b' '..=b'~').contains(byte));
        is_printable && text.trim_ascii() == text && text != b"<name omitted>"
    };
    assert_eq!(index.lookup(address).count(), expected.lookup(address).count(), "{address:#x}");
    for (ours, expected) in index.lookup(address).zip(expected.lookup(address)) {
        let is_same = ours.line == expected.line
            && (ours.function == expected.function || !is_plain(expected.function))
            && (ours.file == expected.file || !is_plain(expected.file));
        assert!(is_same, "{address:#x}: {ours:?}, not {expected:?}");
    }
}

/// What a source becomes in the format with these extensions.
#[track_caller]
pub fn converted(source: Source, extensions: &str) -> Vec<u8> {
    let (output, mut bytes) = (Output::from_extension(extensions).unwrap(), Vec::new());
    Loader::new().convert_to_writer(source, "output", &mut bytes, &output).unwrap();
    bytes
}

/// The addresses where `answer_at` differs from llvm-symbolizer's `expected` in more than columns,
/// each with both answers. Of several names for one function of `binary`, either may have any.
pub fn differences(
    binary: &Index,
    expected: &[(u64, Answer)],
    mut answer_at: impl FnMut(u64) -> Answer,
) -> Vec<(u64, Answer, Answer)> {
    assert!(!expected.is_empty(), "there is nothing to compare");
    let mut starts = HashMap::<_, Vec<u64>>::new();
    for symbol in binary.symbols() {
        starts.entry(symbol.function).or_default().push(symbol.address.low);
    }
    let starts_of = |name: &str| starts.get(name.as_bytes()).map_or(&[][..], Vec::as_slice);

    let mut differences = Vec::new();
    for (address, expected) in expected {
        let (mut answer, mut expected) = (answer_at(*address), expected.clone());
        for (_, place) in &mut expected {
            *place = format!("{}:0", place.rsplit_once(':').unwrap().0);
        }
        if let Some(((name, _), (other, _))) = answer.last_mut().zip(expected.last())
            && starts_of(name).iter().any(|start| starts_of(other).contains(start))
        {
            name.clone_from(other);
        }
        if answer != expected {
            differences.push((*address, answer, expected));
        }
    }
    differences
}
