//! Decides where the symbols of a name list end, and which of them name anything.

use symarc_model::stream::{Place, StringId, Strings};
use symarc_model::{AddressRange, Binding, SymbolKind};

use super::special_names::{is_marker, is_stand_in};
use crate::symbols::MAX_GUESSED_SIZE;

/// The smallest page of any architecture.
const PAGE_SIZE: u64 = 4096;

/// A symbol of a name list. Until its end is known, it is a single address.
#[derive(Clone, Copy)]
pub(super) struct Listed {
    pub(super) address: AddressRange,
    /// Empty for a line of which only the address can be used. That acts as a marker.
    pub(super) name: StringId,
    pub(super) kind: SymbolKind,
    pub(super) binding: Binding,
    /// Its kernel module, or empty.
    pub(super) module: StringId,
    pub(super) start: Place,
    /// A symbol that the list lacks may start anywhere after this one.
    pub(super) may_precede_unlisted: bool,
}

/// Adds to `placed` those of one file's symbols that name something, in order and with their ends.
pub(super) fn set_extents(
    listed: &mut [Listed],
    has_sizes: bool,
    strings: &Strings,
    placed: &mut Vec<Listed>,
) {
    listed.sort_by_key(|symbol| symbol.address.low);
    let listed = without_per_cpu_offsets(listed, strings);

    let mut sized_code_end = 0;
    let mut groups = listed.chunk_by(|a, b| a.address.low == b.address.low).peekable();
    while let Some(aliases) = groups.next() {
        let low = aliases[0].address.low;
        let is_within_code = low < sized_code_end;
        let guessed_end = match aliases.iter().any(|alias| alias.may_precede_unlisted) {
            true => low,
            false => guessed_end(&aliases[0], groups.peek().map(|next| &next[0])),
        };
        let stated_end =
            aliases.iter().map(|alias| alias.address.high).filter(|&end| end > low).max();
        let has_data = aliases.iter().any(|alias| alias.kind == SymbolKind::Data);
        // Sizes count before the loop, since a label may be listed before its function.
        if stated_end.is_some() {
            let names = names_among(aliases, strings);
            for code in names.filter(|each| each.kind == SymbolKind::Function) {
                sized_code_end = sized_code_end.max(code.address.high);
            }
        }

        for mut symbol in names_among(aliases, strings) {
            let is_sized = symbol.address.is_range();
            // `W` is the type of any weak symbol that is not known to be a variable.
            if symbol.binding == Binding::Weak && has_data && !is_sized {
                symbol.kind = SymbolKind::Data;
            }
            // Amid code, a variable is a thread-local, whose value is an offset. And where variables
            // have sizes, one that has none is a label.
            if symbol.kind == SymbolKind::Data && (is_within_code || (has_sizes && !is_sized)) {
                continue;
            }
            // A label in a function stays a single address. So does `_init`, because the PLT follows it
            // and has no symbols.
            let is_label = symbol.kind == SymbolKind::Function && low < sized_code_end;
            if !is_sized && !is_label && strings.get(symbol.name) != b"_init" {
                symbol.address.high = stated_end.unwrap_or(guessed_end);
            }
            placed.push(symbol);
        }
    }
}

/// The aliases at one address, without markers, and without stand-ins if any other name is left.
fn names_among(aliases: &[Listed], strings: &Strings) -> impl Iterator<Item = Listed> {
    let is_name = |symbol: &&Listed| {
        symbol.name != StringId::EMPTY
            && (symbol.address.is_range() || !is_marker(strings.get(symbol.name), symbol.kind))
    };
    let is_own_name = |symbol: &Listed| !is_stand_in(strings.get(symbol.name));
    let has_own_name = aliases.iter().filter(is_name).any(is_own_name);
    aliases.iter().filter(is_name).copied().filter(move |each| !has_own_name || is_own_name(each))
}

/// Where a symbol without a size ends. That is its own address if nothing tells.
fn guessed_end(symbol: &Listed, next: Option<&Listed>) -> u64 {
    let low = symbol.address.low;
    let next_start = next.map_or(u64::MAX, |next| next.address.low);
    let is_same_module = next.is_some_and(|next| next.module == symbol.module);
    if is_same_module && next_start - low <= MAX_GUESSED_SIZE {
        return next_start;
    }
    if symbol.module == StringId::EMPTY {
        return low;
    }
    // As in perf's `symbols__fixup_end`, a module's last symbol gets at least one whole page.
    let end = low.saturating_add(PAGE_SIZE).checked_next_multiple_of(PAGE_SIZE);
    end.unwrap_or(u64::MAX).min(next_start)
}

/// On x86-64 before Linux 6.15, a per-CPU variable's value is an offset from 0.
fn without_per_cpu_offsets<'a>(listed: &'a [Listed], strings: &Strings) -> &'a [Listed] {
    let address_of = |name: &[u8]| {
        let name = strings.find(name)?;
        Some(listed.iter().find(|symbol| symbol.name == name)?.address.low)
    };
    match (address_of(b"__per_cpu_start"), address_of(b"__per_cpu_end")) {
        (Some(0), Some(end)) => &listed[listed.partition_point(|each| each.address.low <= end)..],
        _ => listed,
    }
}
