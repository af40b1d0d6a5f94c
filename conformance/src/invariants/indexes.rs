//! Indexes: those that are built of any table, and those that are read from any bytes.

use symarc::{Document, ErrorKind, Index, Symbol, SymbolTable, readable_name};

use crate::sealed_index;

/// A table has no differences from itself, and its index answers at each symbol.
pub(super) fn table(table: &SymbolTable) {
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
