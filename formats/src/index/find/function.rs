//! From a function's name to its symbols and its inlined copies.

use foldhash::HashSet;

use super::name_query::{Closeness, NameQuery, plain_name};
use super::search::{Found, Search};
use crate::index::IndexedSymbol;
use crate::index::records::Tables;

pub(super) fn find<'a>(tables: &dyn Tables<'a>, name: &[u8]) -> Vec<Found<'a>> {
    let mut is_wanted = wanted_functions(tables, &NameQuery::new(name));

    let mut found = Vec::new();
    for symbol in (0..).map_while(|row| tables.symbol(row)) {
        if is_wanted.get(symbol.function as usize) == Some(&true) {
            let IndexedSymbol { address, function, file, line, .. } =
                IndexedSymbol::new(symbol, tables);
            found.push(Found { address, function, inlined_into: None, file, line });
        }
    }

    // gcc calls the inlined copies of a static function by its plain name.
    let plain_names: HashSet<_> =
        found.iter().filter_map(|each| plain_name(each.function)).collect();
    for (function, is_wanted) in (0..).zip(&mut is_wanted) {
        *is_wanted |= plain_names.contains(tables.name(function));
    }
    if is_wanted.contains(&true) {
        add_inlined_copies(&mut found, &Search::new(tables), &is_wanted);
    }

    found.sort_unstable();
    // Aliases, such as a constructor's two names, would list one range twice.
    found.dedup_by_key(|each| (each.address, each.inlined_into));
    found
}

/// For each function, whether its name is the one that was asked for.
fn wanted_functions(tables: &dyn Tables<'_>, query: &NameQuery<'_>) -> Vec<bool> {
    let functions = 0..tables.function_count();
    let closeness =
        Vec::from_iter(functions.map(|function| query.closeness(tables.name(function))));

    // An inlined copy may have a plain name, so only a symbol's name is known to be whole.
    let mut symbols = (0..).map_while(|row| tables.symbol(row));
    let has_exact_symbol =
        symbols.any(|symbol| closeness.get(symbol.function as usize) == Some(&Closeness::Exact));
    let close_enough = if has_exact_symbol { Closeness::Exact } else { Closeness::Abridged };
    closeness.into_iter().map(|closeness| closeness >= close_enough).collect()
}

fn add_inlined_copies<'a>(found: &mut Vec<Found<'a>>, search: &Search<'_, 'a>, is_wanted: &[bool]) {
    for run in search.inlined_code(|copy| is_wanted.get(copy.function as usize) == Some(&true)) {
        if let Some(call) = search.instances[run.instance as usize].called_from {
            found.extend(search.found(&run, call.place.source_line()));
        }
    }
}
