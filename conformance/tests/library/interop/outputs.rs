//! The one way to write any format, and what GSYM and Breakpad keep of a stream.

use rstest::rstest;
use symarc::{
    AddressRange, Compression, Convention, FilterMode, Format, InlineCall, InlinedSymbol, LineRow,
    Loader, Output, OutputFormat, Scope, ScopeFilter, Source, Symbol, SymbolKind, SymbolTable,
};
use symarc_conformance::interop::{converted, converts, differences};
use symarc_conformance::{
    BINARIES, Scratch, bytes_of, frames_at, index_of, read, recorded, recorded_answers,
};

use super::{binary, index};

#[rstest]
#[case("a.b/c.d.json", Some((Format::Json.into(), None)))]
#[case("A.SYM.GZ", Some((OutputFormat::Breakpad, Some(Compression::Gzip))))]
#[case("a.gsym.zst", Some((OutputFormat::Gsym, Some(Compression::Zstd))))]
#[case("a.symidx.xz", Some((Format::Index.into(), Some(Compression::Xz))))]
#[case("json.gz", None)]
#[case("a.json.gz.gz", None)]
fn a_path_names_an_output(
    #[case] path: &str,
    #[case] expected: Option<(OutputFormat, Option<Compression>)>,
) {
    let output = Output::from_path(path);
    assert_eq!(output.as_ref().map(|it| (it.format(), it.compression())), expected);
    assert_eq!(output.as_ref().and_then(|it| Output::from_extension(&it.to_string())), output);
}

#[rstest]
fn each_binary_keeps_llvm_symbolizers_frames(#[values("gsym", "sym")] format: &str) {
    for name in BINARIES {
        let (own, ours) = (index_of(format!("binaries/{name}")), converted(binary(name), format));
        let ours = index(ours);
        let wrong = differences(&own, &recorded_answers(name), |at| frames_at(ours.lookup(at)));
        assert_eq!(wrong, [], "{name}");
    }
}

#[test]
fn symbols_rows_and_calls_that_overlap_at_random_answer_as_in_an_index() {
    fn range(random: &mut fastrand::Rng) -> AddressRange {
        let low = random.u64(..48);
        AddressRange { low, high: low + random.u64(..24) }
    }
    let random = &mut fastrand::Rng::with_seed(3);
    let (names, files) = (["", "a", "b c", "7 d"], ["", "/a.c", "/x//b.h", "C:\\x/c.h", "d/"]);
    for _ in 0..150 {
        let mut table = SymbolTable::new(Convention::Symarc, Vec::new());
        for _ in 0..random.usize(..5) {
            let mut symbol = Symbol::new(names[random.usize(..4)], range(random));
            (symbol.file, symbol.line) = (files[random.usize(..5)].into(), random.u32(..2));
            symbol.kind = if random.u8(..5) == 0 { SymbolKind::Data } else { SymbolKind::Function };
            for _ in 0..random.usize(..5) {
                let line = [0, 1, 9, 300, u32::MAX][random.usize(..5)];
                symbol.rows.push(LineRow::new(range(random), files[random.usize(..5)], line));
            }
            for _ in 0..random.usize(..6) {
                let mut inlined = InlinedSymbol::new(names[random.usize(..4)], "", 0);
                let (address, depth, file) =
                    (range(random), random.u32(..3), files[random.usize(..5)]);
                inlined.calls.push(InlineCall::new(address, depth, file, random.u32(..3)));
                symbol.inlines.push(inlined);
            }
            table.symbols.push(symbol);
        }
        converts(&table);
    }
}

#[test]
fn a_saved_file_comes_with_what_it_drops() {
    let (scratch, output) = (Scratch::default(), Output::new(OutputFormat::Gsym));
    let saved = Loader::new().convert(binary("mesh-gcc-O2"), scratch.path("a"), &output).unwrap();
    let [warning] = &saved.warnings[..] else { panic!("{saved:?}") };
    for thing in ["columns", "variables", "aliases", "the binary's path"] {
        assert!(warning.to_string().contains(thing), "{warning}");
    }
    assert_eq!(scratch.read("a"), converted(binary("mesh-gcc-O2"), "gsym"));
}

#[test]
fn the_profilers_table_does_not_know_its_base_address() {
    let table = read(bytes_of("binaries/expected/ledger-gcc-O0-dwarf4.json"));
    let saved = Output::new(OutputFormat::Breakpad).write("-", Vec::new(), &table).unwrap();
    assert!(
        saved.warnings.iter().any(|it| it.to_string().contains("base address is not known")),
        "{saved:?}"
    );
}

#[test]
fn filters_apply_and_the_base_address_stays() {
    let filter = ScopeFilter::new(FilterMode::Include, Scope::FUNCTION, "^main$").unwrap();
    let loader = Loader::new().filters(vec![filter], Convention::Symarc);
    let as_breakpad = Source::from_bytes("a.sym", converted(binary("ledger-gcc-O0-dwarf4"), "sym"));
    for source in [binary("ledger-gcc-O0-dwarf4"), as_breakpad] {
        let (output, mut bytes) = (Output::new(OutputFormat::Breakpad), Vec::new());
        loader.convert_to_writer(source, "-", &mut bytes, &output).unwrap();
        let text = String::from_utf8(bytes).unwrap();
        let functions = Vec::from_iter(text.lines().filter(|line| line.starts_with("FUNC")));
        assert_eq!(functions, ["FUNC 22e4 44 0 main"]);
    }
}

#[test]
fn a_profile_gives_its_symbols_and_says_so() {
    let source = Source::open(recorded("archives/causal-omnitrace-1.8.json")).unwrap();
    let (output, mut bytes) = (Output::new(OutputFormat::Gsym), Vec::new());
    let saved = Loader::new().convert_to_writer(source, "-", &mut bytes, &output).unwrap();
    assert!(saved.warnings.iter().any(|it| it.to_string().contains("only the profile's symbols")));
    assert!(!saved.is_empty && index(bytes).symbols().count() > 0);
}

#[test]
fn an_input_that_fails_leaves_the_old_file() {
    let scratch = Scratch::default();
    let (path, source) =
        (scratch.write("a.gsym", "old"), Source::from_bytes("bad", "MODULE a b 0 c\n?"));
    let error = Loader::new().convert(source, path, &Output::new(OutputFormat::Gsym)).unwrap_err();
    assert!(error.to_string().starts_with("bad:2:1: "), "{error}");
    assert_eq!(scratch.read("a.gsym"), b"old");
}
