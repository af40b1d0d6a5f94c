//! From a function's name to its symbols and its inlined copies.

use bstr::ByteSlice;
use foldhash::HashSet;

use super::name_query::{Closeness, NameQuery, plain_name};
use super::names::{Names, first_word};
use super::{Found, Inverse, fortran, versions};
use crate::index::IndexedSymbol;
use crate::index::records::Tables;

pub(super) fn find<'a>(tables: &dyn Tables<'a>, inverse: &Inverse, name: &[u8]) -> Vec<Found<'a>> {
    let names = inverse.names(tables);
    let mut wanted = wanted_functions(tables, names, name);

    let mut found = Vec::new();
    for &function in &wanted {
        found.extend(symbols(tables, names, function).map(
            |IndexedSymbol { address, function, file, line, .. }| Found {
                address,
                function,
                inlined_into: None,
                file,
                line,
            },
        ));
    }
    let old = versions::superseded(found.iter().map(|each| (each.address.low, each.function)));

    // gcc calls the inlined copies of a static function by its plain name.
    for plain in HashSet::from_iter(found.iter().filter_map(|each| plain_name(each.function))) {
        wanted.extend(
            names.with_word(&plain).iter().filter(|&&function| tables.name(function) == plain),
        );
    }
    let copies =
        Vec::from_iter(wanted.iter().flat_map(|&function| names.copies_of(function)).copied());
    if !copies.is_empty() {
        let code = inverse.code(tables);
        found.extend(code.of_inlined(tables, copies).iter().filter_map(|run| {
            code.found(tables, run, tables.instance(run.instance)?.called_from?.place.source_line())
        }));
    }

    found.sort_unstable_by_key(|each| {
        let is_old = each.inlined_into.is_none() && old.contains(&each.address.low);
        // An old version is shown with its version.
        (is_old, each.address, is_old && !each.function.contains(&b'@'), *each)
    });
    // Aliases, such as a constructor's two names, would list one range twice.
    found.dedup_by_key(|each| (each.address, each.inlined_into));
    found
}

/// The functions whose name is the one that was asked for.
fn wanted_functions(tables: &dyn Tables<'_>, names: &Names, name: &[u8]) -> Vec<u32> {
    let query = NameQuery::new(name);
    // A name that starts with the query itself has its first word.
    let mut candidates =
        match query.words().map(|word| names.with_word(word)).min_by_key(|all| all.len()) {
            Some(fewest) => [fewest, names.with_word(first_word(name))].concat(),
            None => Vec::from_iter(0..tables.function_count()),
        };
    candidates.sort_unstable();
    candidates.dedup();
    let (mut exact, mut wanted) = (Vec::new(), Vec::new());
    for function in candidates {
        match query.closeness(tables.name(function)) {
            Closeness::Exact => exact.push(function),
            Closeness::Abridged => wanted.push(function),
            Closeness::None => {}
        }
    }

    // An inlined copy may have a plain name, so only a symbol's name is known to be whole.
    if exact.iter().any(|&function| !names.symbols_of(function).is_empty()) {
        return exact;
    }
    wanted.append(&mut exact);
    let in_fortran = name.split_once_str("::").map_or(name, |(_, rest)| rest).to_ascii_lowercase();
    for &function in names.with_word(&in_fortran) {
        let mut symbols = symbols(tables, names, function);
        if symbols.any(|symbol| fortran::is_source_name(name, symbol.function, symbol.file)) {
            wanted.push(function);
        }
    }
    wanted.sort_unstable();
    wanted.dedup();
    wanted
}

fn symbols<'a>(
    tables: &dyn Tables<'a>,
    names: &Names,
    function: u32,
) -> impl Iterator<Item = IndexedSymbol<'a>> {
    let rows = names.symbols_of(function).iter();
    rows.filter_map(|&row| Some(IndexedSymbol::new(tables.symbol(row)?, tables)))
}
