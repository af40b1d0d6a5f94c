//! The `PUBLIC` records. Each runs to the next symbol, and counts only where no `FUNC` does.

use symarc_model::SymbolKind;
use symarc_model::stream::{Function, StringId};

use crate::caveat::Losses;
use crate::symbols::guessed_range;

#[derive(Default)]
pub(super) struct Publics {
    /// Their addresses and names, in the file's order.
    records: Vec<(u64, StringId)>,
    /// The addresses past which none may run, because a symbol may start there that was left out.
    stops: Vec<u64>,
}

impl Publics {
    /// One without a name only ends the symbol before it.
    pub(super) fn add(&mut self, address: u64, name: StringId) {
        if name == StringId::EMPTY {
            self.stops.push(address);
        } else {
            self.records.push((address, name));
        }
    }

    /// Keeps the code of a symbol that is left out from getting the name before it. Records are
    /// written in order, so one without an address lies somewhere after the latest.
    pub(super) fn lose_symbol(&mut self, address: Option<u64>) {
        let after_latest = self.records.last().map(|&(latest, _)| latest.saturating_add(1));
        self.stops.extend(address.or(after_latest));
    }

    pub(super) fn add_to(mut self, functions: &mut Vec<Function>, losses: &mut Losses) {
        let mut sized = Vec::from_iter(functions.iter().map(|function| function.address));
        sized.sort_unstable();
        self.records.sort_by_key(|&(low, _)| low);
        let mut stops = self.stops;
        stops.extend(self.records.iter().map(|&(low, _)| low));
        stops.sort_unstable();

        let mut sized = sized.into_iter().peekable();
        let mut covered_to = 0;
        for (low, name) in self.records {
            while let Some(function) = sized.next_if(|function| function.low <= low) {
                covered_to = covered_to.max(function.high);
            }
            if low < covered_to {
                losses.add("PUBLIC records within functions");
                continue;
            }
            let next_stop = stops.get(stops.partition_point(|&stop| stop <= low)).copied();
            let next_function = sized.peek().map(|function| function.low);
            let address = guessed_range(low, next_stop.into_iter().chain(next_function).min());
            let mut public = Function::new(name, address);
            public.kind = SymbolKind::Function;
            functions.push(public);
        }
    }
}
