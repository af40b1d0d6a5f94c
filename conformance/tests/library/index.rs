//! The index against a search of the table itself, on seeded tables.

use std::collections::BTreeSet;

use fastrand::Rng;
use rstest::rstest;
use symarc::stream::{Function, FunctionSink, FunctionSource, Provenance, Strings};
use symarc::{
    AddressRange, Binding, Convention, ErrorKind, ExtractOptions, Index, InlineCall, InlinedSymbol,
    LineRow, Loader, Source, Symbol, SymbolTable, Text,
};
use symarc_conformance::{
    Answer, BINARIES, assert_answers, frames_at, recorded, recorded_answers, table_of,
};

fn part_of(range: AddressRange, random: &mut Rng) -> AddressRange {
    let low = random.u64(range.low..range.high);
    AddressRange { low, high: random.u64(low + 1..=range.high) }
}

fn any_symbol(address: AddressRange, random: &mut Rng) -> Symbol {
    let mut symbol = Symbol::new(format!("at {}", address.low), address);
    for _ in 0..random.usize(..8) {
        symbol.rows.push(LineRow::new(part_of(address, random), "a.c", random.u32(..)));
    }
    let mut call = address;
    for depth in 0..random.u32(..4) {
        call = part_of(call, random);
        let mut inline = InlinedSymbol::new(format!("depth {depth}"), "b.h", 1);
        inline.calls.push(InlineCall::new(call, depth, "c.h", random.u32(..)));
        symbol.inlines.push(inline);
    }
    symbol
}

/// The symbol that starts last wins.
fn owner_by_search(symbols: &[Symbol], address: u64) -> Option<&Symbol> {
    let holding = symbols.iter().filter(|symbol| symbol.address.contains(address));
    holding.max_by_key(|symbol| symbol.address.low)
}

/// So does the row that starts last.
fn by_search(symbols: &[Symbol], address: u64) -> Answer {
    let Some(symbol) = owner_by_search(symbols, address) else { return Vec::new() };
    let row = symbol
        .rows
        .iter()
        .filter(|row| row.address.contains(address))
        .max_by_key(|row| row.address.low);
    let mut place = row.map_or("??:0:0".to_owned(), |row| format!("a.c:{}:0", row.line));
    let mut frames = Vec::new();
    for inline in symbol.inlines.iter().rev().filter(|each| each.calls[0].address.contains(address))
    {
        let call = format!("c.h:{}:0", inline.calls[0].line);
        frames.push((inline.function.to_string(), std::mem::replace(&mut place, call)));
    }
    frames.push((symbol.function.to_string(), place));
    frames
}

#[test]
fn lookups_agree_with_a_search() {
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let mut low =
            random.choice([0, 0x1000, u64::from(u32::MAX) - 300, u64::MAX - (1 << 45)]).unwrap();
        let symbols = Vec::from_iter((0..12).map(|_| {
            let [gap, size] =
                [(); 2].map(|()| random.choice([3, 40, 700, 1 << 17, 1 << 40]).unwrap());
            low += random.u64(1..gap);
            any_symbol(AddressRange { low, high: low + random.u64(1..size) }, &mut random)
        }));
        let index = Index::build(&SymbolTable::new(Convention::Symarc, symbols.clone())).unwrap();

        let mut asked = Vec::new();
        for symbol in &symbols {
            let calls = symbol.inlines.iter().map(|inline| inline.calls[0].address);
            let ranges =
                symbol.rows.iter().map(|row| row.address).chain(calls).chain([symbol.address]);
            for edge in
                ranges.flat_map(|range| [range.low, range.low.midpoint(range.high), range.high])
            {
                for address in [edge - 1, edge] {
                    assert_eq!(
                        frames_at(index.lookup(address)),
                        by_search(&symbols, address),
                        "seed {seed}"
                    );
                    let owner = owner_by_search(&symbols, address).map(|symbol| symbol.address);
                    assert_eq!(index.symbol_at(address).map(|symbol| symbol.address), owner);
                    asked.push(address);
                }
            }
        }
        random.shuffle(&mut asked);
        let expected = asked.iter().map(|&address| by_search(&symbols, address));
        assert!(index.lookup_all(&asked).map(frames_at).eq(expected), "seed {seed}");
    }
}

#[test]
fn calls_nested_too_deep_name_the_limit() {
    let mut symbol = Symbol::new("deep", AddressRange { low: 1, high: 9 });
    let mut inline = InlinedSymbol::new("again", "a.c", 1);
    inline.calls.extend((0..200_000).map(|depth| InlineCall::new(symbol.address, depth, "a.c", 1)));
    symbol.inlines.push(inline);
    let error = Index::build(&SymbolTable::new(Convention::Symarc, vec![symbol])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert_eq!(error.to_string(), "the inlined calls at 0x1 nest past the limit of 1024");
}

#[test]
fn of_aliases_the_familiar_name_answers() {
    let names = [
        ("a_local", Binding::Local),
        ("__libc_write", Binding::Global),
        ("write@OLD", Binding::Global),
        ("write@@NEW", Binding::Weak),
    ];
    let symbols = names.map(|(name, binding)| {
        let mut symbol = Symbol::new(name, AddressRange { low: 1, high: 9 });
        symbol.binding = binding;
        symbol
    });
    let index = Index::build(&SymbolTable::new(Convention::Symarc, symbols.into())).unwrap();
    assert_eq!(index.lookup(1).next().unwrap().function, b"write@@NEW");
}

/// Every line of `table` that has a row.
fn lines_of(table: &SymbolTable) -> BTreeSet<(&Text, u32)> {
    let rows = table.symbols.iter().flat_map(|symbol| &symbol.rows);
    rows.map(|row| (&row.file, row.line)).collect()
}

#[test]
fn an_index_streams_out_all_that_it_answers() {
    for binary in BINARIES {
        let table = table_of(format!("binaries/{binary}"), Convention::Symarc);
        let index = Index::build(&table).unwrap();
        let through_a_table = Index::build(&SymbolTable::from_source(&index)).unwrap();
        for again in [Index::from_source(&index).unwrap(), through_a_table] {
            assert_answers(&again, &recorded_answers(binary), binary);
            assert_eq!(again.binary(), &table.binary);
            assert!(again.symbols().eq(index.symbols()), "{binary}");
            for (file, line) in lines_of(&table) {
                assert_eq!(again.find_line(file, line), index.find_line(file, line), "{binary}");
            }
        }
    }
}

#[test]
fn a_source_that_is_out_of_order_is_refused() {
    struct Backwards;
    impl FunctionSource for Backwards {
        fn stream_into<S: FunctionSink>(self, mut sink: S) -> Result<S::Output, S::Error> {
            let mut strings = Strings::default();
            for (name, low) in [("high", 0x20), ("low", 0x10)] {
                let function =
                    Function::new(strings.intern(name.as_bytes()), AddressRange::at(low));
                sink.add(function, &strings)?;
            }
            sink.finish(Provenance::default(), &strings)
        }
    }
    assert_eq!(
        Index::from_source(Backwards).unwrap_err().to_string(),
        "the functions are out of order: low at 0x10 follows one at 0x20"
    );
}

#[rstest]
fn a_symbol_without_rows_has_its_own_place_throughout(
    #[values(Convention::Symarc, Convention::Rocprof)] convention: Convention,
) {
    let mut symbol = Symbol::new("jit", AddressRange { low: 16, high: 32 });
    (symbol.file, symbol.line) = ("a.py".into(), 7);
    let index = Index::build(&SymbolTable::new(convention, vec![symbol.clone()])).unwrap();
    for address in [16, 17, 31] {
        assert_eq!(frames_at(index.lookup(address)), [("jit".to_owned(), "a.py:7:0".to_owned())]);
    }
    assert_eq!(
        Vec::from_iter(index.find_line("a.py", 7).iter().map(|each| each.address)),
        [symbol.address]
    );
}

#[test]
fn in_a_binary_no_rows_means_no_known_place() {
    let options = ExtractOptions::default().lines(false);
    let source = Source::open(recorded("binaries/ledger-gcc-O2")).unwrap();
    let index = Loader::new().extract_options(options).index(source).unwrap();
    for index in [Index::from_source(&index).unwrap(), index] {
        let main = index.find_function("main")[0];
        let frame = index.lookup(main.address.high - 1).next().unwrap();
        assert_eq!((main.line, frame.start_line, frame.line), (32, 32, 0));
    }
}

#[test]
fn a_symbols_own_place_is_not_given_to_a_function_inlined_into_it() {
    let mut symbol = Symbol::new("outer", AddressRange { low: 16, high: 32 });
    (symbol.file, symbol.line) = ("a.py".into(), 7);
    symbol.inlines.push(InlinedSymbol::new("inner", "b.py", 1));
    symbol.inlines[0].calls.push(InlineCall::new(AddressRange { low: 20, high: 24 }, 0, "a.py", 8));
    let index = Index::build(&SymbolTable::new(Convention::Symarc, vec![symbol])).unwrap();
    let places =
        |address| Vec::from_iter(frames_at(index.lookup(address)).into_iter().map(|each| each.1));
    assert_eq!(places(20), ["??:0:0", "a.py:8:0"]);
    assert_eq!(places(24), ["a.py:7:0"]);
}

#[test]
fn places_far_from_their_functions_start_keep_every_bit() {
    let extremes = [0, 1, 127, 128, 255, 256, 257, 1 << 20, i32::MAX as u32];
    for start_line in [0, 300, u32::MAX] {
        let mut symbol = Symbol::new("f", AddressRange { low: 0x1f0, high: 0x1000 });
        (symbol.file, symbol.line) = ("a.c".into(), start_line);
        for distance in extremes.into_iter().flat_map(|far| [far, far.wrapping_neg()]) {
            for (file, column) in
                ["a.c", "b.h"].into_iter().flat_map(|file| extremes.map(|at| (file, at)))
            {
                let address = AddressRange::at(0x1f0 + symbol.rows.len() as u64);
                let mut row = LineRow::new(address, file, start_line.wrapping_add(distance));
                (row.column, row.discriminator) = (column as i32, distance);
                symbol.rows.push(row);
            }
        }
        let index =
            Index::build(&SymbolTable::new(Convention::Symarc, vec![symbol.clone()])).unwrap();
        for row in &symbol.rows {
            let frame = index.lookup(row.address.low).next().unwrap();
            assert_eq!(
                (frame.file, frame.line, frame.column, frame.discriminator, frame.start_line),
                (&*row.file, row.line, row.column as u32, row.discriminator, start_line)
            );
        }
    }
}
