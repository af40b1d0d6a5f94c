//! From a function's name to its symbols and its inlined copies.

use foldhash::HashSet;

use super::name_query::{Closeness, NameQuery, plain_name};
use super::search::{Found, Search};
use super::{fortran, versions};
use crate::index::IndexedSymbol;
use crate::index::records::Tables;

pub(super) fn find<'a>(tables: &dyn Tables<'a>, name: &[u8]) -> Vec<Found<'a>> {
    let mut is_wanted = wanted_functions(tables, name);

    let mut found = Vec::new();
    for symbol in (0..).map_while(|row| tables.symbol(row)) {
        if is_wanted.get(symbol.function as usize) == Some(&true) {
            let IndexedSymbol { address, function, file, line, .. } =
                IndexedSymbol::new(symbol, tables);
            found.push(Found { address, function, inlined_into: None, file, line });
        }
    }

    let old = versions::superseded(found.iter().map(|each| (each.address.low, each.function)));

    // gcc calls the inlined copies of a static function by its plain name.
    let plain_names: HashSet<_> =
        found.iter().filter_map(|each| plain_name(each.function)).collect();
    for (function, is_wanted) in (0..).zip(&mut is_wanted) {
        *is_wanted |= plain_names.contains(tables.name(function));
    }
    if is_wanted.contains(&true) {
        add_inlined_copies(&mut found, &Search::new(tables), &is_wanted);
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

/// For each function, whether its name is the one that was asked for.
fn wanted_functions(tables: &dyn Tables<'_>, name: &[u8]) -> Vec<bool> {
    let query = NameQuery::new(name);
    let functions = 0..tables.function_count();
    let closeness =
        Vec::from_iter(functions.map(|function| query.closeness(tables.name(function))));

    // An inlined copy may have a plain name, so only a symbol's name is known to be whole.
    let symbols = || (0..).map_while(|row| tables.symbol(row));
    if symbols().any(|symbol| closeness.get(symbol.function as usize) == Some(&Closeness::Exact)) {
        return closeness.into_iter().map(|closeness| closeness == Closeness::Exact).collect();
    }

    let mut is_wanted = Vec::from_iter(closeness.into_iter().map(|it| it >= Closeness::Abridged));
    for symbol in symbols() {
        let number = symbol.function as usize;
        let IndexedSymbol { function, file, .. } = IndexedSymbol::new(symbol, tables);
        if let Some(is_wanted) = is_wanted.get_mut(number) {
            *is_wanted |= fortran::is_source_name(name, function, file);
        }
    }
    is_wanted
}

fn add_inlined_copies<'a>(found: &mut Vec<Found<'a>>, search: &Search<'_, 'a>, is_wanted: &[bool]) {
    for run in search.inlined_code(|copy| is_wanted.get(copy.function as usize) == Some(&true)) {
        if let Some(call) = search.instances[run.instance as usize].called_from {
            found.extend(search.found(&run, call.place.source_line()));
        }
    }
}
