//! A small file is refused before it takes much memory, whichever reader it is for.

use allocation_counter::measure;
use rstest::rstest;
use symarc::formats::{self, MemoryLimit};
use symarc::interop::within;
use symarc::{
    ErrorKind, Format, InlineCall, InlinedSymbol, Loader, Output, Source, Symbol, SymbolTable, Text,
};
use symarc_conformance::interop::converted;
use symarc_conformance::{bytes_of, recorded, sealed_bincode, sealed_index, write};

const MODULE: &str = "MODULE Linux x86 0 a\n";
const MEMORY: &str = "need memory past the limit of 256 MiB and 128 times its size";

/// A zstd stream of `head`, then `piece` up to `mib` MiB, and then `tail`.
fn repeated(head: &[u8], piece: &[u8], mib: usize, tail: &[u8]) -> Source {
    let [head, block, tail] = [head, &piece.repeat((1 << 20) / piece.len()), tail].map(compressed);
    Source::from_bytes("small", [head, block.repeat(mib), tail].concat())
}

fn compressed(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

#[track_caller]
fn assert_refused<T>(cause: &str, work: impl FnOnce() -> Result<T, symarc::Error>) {
    let mut error = None;
    let peak = measure(|| error = work().err()).bytes_max;
    let error = error.expect("it was accepted");
    assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
    assert!(error.to_string().contains(cause), "{error}");
    assert!(peak < 1 << 30, "{peak} bytes");
}

fn convert(source: Source, extension: &str) -> Result<symarc::Saved, symarc::Error> {
    let output = Output::from_extension(extension).unwrap();
    Loader::new().convert_to_writer(source, "output", std::io::sink(), &output)
}

#[rstest]
#[case::breakpad(MODULE, "FUNC 1 1 0 a\n")]
#[case::name_list("", "00001000 t a\n")]
fn lines_that_repeat_are_refused(#[case] head: &str, #[case] line: &str) {
    let source = repeated(head.as_bytes(), line.as_bytes(), 120, b"");
    assert_refused(MEMORY, || Loader::new().index(source));
}

#[test]
fn a_list_of_a_binary_archive_is_refused_by_its_length() {
    // One string; a table of the C++'s convention; 2^21 symbols of 17 bytes.
    let head = b"\x01\0\0\0\0\0\0\xfc\0\0\x20\0";
    let file = sealed_bincode(&[&head[..], &vec![0; (17 << 21) + 1]].concat());
    assert_refused(MEMORY, || Loader::new().load(Source::from_bytes("small", compressed(&file))));
}

#[rstest]
fn an_index_is_refused_where_it_would_be_unpacked(#[values(true, false)] as_table: bool) {
    // Version 1, whose ninth table has the symbols. A row without columns takes one byte.
    let row_counts = [1, 0, 0, 0, 0, 0, 0, 0, 1 << 21, 0, 0, 0];
    let descriptors = row_counts.map(|count: u32| [&count.to_le_bytes()[..], &[0; 8]].concat());
    let file = sealed_index(1, &[descriptors.concat(), vec![0; 1 + (1 << 21) + 40]].concat());
    let source = || Source::from_bytes("small", compressed(&file));
    assert_eq!(Loader::new().index(source()).unwrap().lookup(0).count(), 0);
    match as_table {
        true => assert_refused(MEMORY, || Loader::new().table(source())),
        false => assert_refused(MEMORY, || convert(source(), "gsym")),
    }
}

#[rstest]
#[case::json_string(r#"{"symbols": [{"func": ""#, "a")]
#[case::json_number(r#"{"symbols": [{"line": 1."#, "1")]
#[case::xml_text("<cereal><a>", "a")]
#[case::xml_comment("<cereal><symbols/></cereal><!--", "a")]
fn an_endless_value_is_refused(#[case] head: &str, #[case] piece: &str) {
    let source = repeated(head.as_bytes(), piece.as_bytes(), 100, b"");
    assert_refused("a value passes the limit of 32 MiB", || Loader::new().load(source));
}

#[test]
fn names_that_are_huge_once_demangled_are_refused() {
    let groups = String::from_iter("0123456789AB".chars().map(|k| format!("S_IS{k}_S{k}_E")));
    let lines = (1..4000).map(|n| format!("{:08x} t _Z5f{n:04}1AIiiE{groups}\n", 0xa000 + n));
    let source = Source::from_bytes("small", compressed(String::from_iter(lines).as_bytes()));
    assert_refused(MEMORY, || convert(source, "bincode"));
}

/// Each reader of a real file, with what a hostile one would have left of the limit.
#[rstest]
fn each_reader_pays_for_what_it_keeps(
    #[values("json", "xml", "bincode", "msgpack", "gsym", "sym", "symcache", "perf map")]
    kind: &str,
) {
    let binary = || Source::open(recorded("binaries/mesh-gcc-O2")).unwrap();
    let bytes = match kind {
        "symcache" => bytes_of("other-formats/mesh-gcc-O2.v9.symc"),
        "perf map" => {
            Vec::from_iter((1..200).flat_map(|n| format!("{n:x}0 10 f{n}\n").into_bytes()))
        }
        extension => converted(binary(), extension),
    };
    let outcome = |left: usize| {
        let limit = MemoryLimit::for_size(0);
        limit.spend((256 << 20) - left).unwrap();
        let foreign = match kind {
            "gsym" => within::read_gsym,
            "sym" => within::read_breakpad,
            "symcache" => within::read_symcache,
            "perf map" => within::read_list,
            _ => {
                let archive = formats::from_reader_within(&bytes[..], &limit);
                return archive.map(|it| it.document.into_table()).map_err(|error| error.kind());
            }
        };
        foreign(&bytes, &limit).map(SymbolTable::from_source).map_err(|error| error.kind())
    };
    let mut table = None;
    let kept = measure(|| table = outcome(1 << 20).ok()).bytes_current;
    assert!(!table.unwrap().is_empty());
    assert_eq!(outcome(kept as usize / 2), Err(ErrorKind::Limit));
}

#[test]
fn salvage_pays_for_the_text_that_it_holds() {
    let limit = MemoryLimit::for_size(0);
    limit.spend(255 << 20).unwrap();
    let text = format!(r#"{{"symbols": [{}"#, " ".repeat(2 << 20));
    assert_eq!(
        formats::salvage_within(text.as_bytes(), &limit).unwrap_err().kind(),
        ErrorKind::Limit
    );
}

fn saved(symbols: impl IntoIterator<Item = Symbol>) -> Source {
    let table = SymbolTable::from_iter(symbols);
    Source::from_bytes("small", write(&table.into(), Format::Bincode))
}

#[test]
fn a_shared_name_is_not_spelt_out_without_end() {
    let name = Text::from("a".repeat(1 << 20));
    let source = saved((1..3000).map(|low| Symbol::new(name.clone(), (low..low + 1).into())));
    assert_refused("repeated names pass the limit of 256 MiB", || convert(source, "sym"));
}

#[rstest]
fn deep_calls_are_not_repeated_for_each_piece_without_end(#[values("sym", "gsym")] format: &str) {
    let mut outer = Symbol::new("outer", (0..1 << 20).into());
    let mut inlined = InlinedSymbol::new("inlined", "", 0);
    inlined.calls.extend((0..1000).map(|depth| InlineCall::new(outer.address, depth, "", 1)));
    outer.inlines.push(inlined);
    let nested = (1..20_000).map(|at| Symbol::new("nested", (2 * at..2 * at + 1).into()));
    assert_refused("a million more", || convert(saved(nested.chain([outer])), format));
}

/// Each outer call makes a new stack of every call within it.
#[rstest]
fn crossing_calls_do_not_multiply_without_end(#[values(1, 100)] function_count: u64) {
    let size = 100_000 / function_count;
    let function = |number| {
        let mut symbol = Symbol::new("outer", (number * size..(number + 1) * size).into());
        let (mut inlined, code) = (InlinedSymbol::new("inlined", "", 0), symbol.address);
        inlined.calls.extend((1..15).map(|depth| InlineCall::new(code, depth, "", 1)));
        let outer = |at| InlineCall::new((at..at + 1).into(), 0, "", at as u32);
        inlined.calls.extend((code.low..code.high).map(outer));
        symbol.inlines.push(inlined);
        symbol
    };
    let source = saved((0..function_count).map(function));
    assert_refused("stacks past the limit of a million", || Loader::new().index(source));
}
