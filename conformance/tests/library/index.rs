//! The index against a search of the table itself, on seeded tables.

use std::collections::BTreeSet;

use fastrand::Rng;
use symarc::stream::{Function, FunctionSink, FunctionSource, Provenance, Strings};
use symarc::{
    AddressRange, Binding, Convention, ErrorKind, Index, InlineCall, InlinedSymbol, LineRow,
    Symbol, SymbolTable, Text,
};
use symarc_conformance::{Answer, BINARIES, assert_answers, frames_at, recorded_answers, table_of};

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

/// The symbol and the row that start last win.
fn by_search(symbols: &[Symbol], address: u64) -> Answer {
    let holding = symbols.iter().filter(|symbol| symbol.address.contains(address));
    let Some(symbol) = holding.max_by_key(|symbol| symbol.address.low) else { return Vec::new() };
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
                }
            }
        }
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
