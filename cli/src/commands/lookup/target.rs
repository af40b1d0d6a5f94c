//! What the addresses are looked up in: one binary, or a whole process.

use std::io::{self, Write};
use std::sync::Arc;

use symarc::{AddressKind, Frames, LazyIndex, Symbolizer};

use super::answer::Answer;
use super::printer::Printer;
use crate::failure::Outcome;

pub(super) enum Target {
    Binary { index: LazyIndex, load_address: u64 },
    SavedProcess { symbolizer: Box<Symbolizer> },
    LiveProcess { symbolizer: Box<Symbolizer>, pid: u32 },
}

/// Addresses that are answered together.
pub(super) struct Batch<'a> {
    /// `None` stands for a line that is no address. It gets an empty answer, so that a program on
    /// the pipe stays in step.
    pub(super) addresses: &'a [Option<u64>],
    pub(super) kind: AddressKind,
}

impl Target {
    /// Takes a live process's maps again, since it may have loaded or replaced a library.
    /// Says whether that changed its modules.
    pub(super) fn refresh(&self) -> bool {
        let Self::LiveProcess { symbolizer, pid } = self else { return false };
        let before = symbolizer.modules();
        // That fails once the process has ended, and then its last maps are the right ones.
        if symbolizer.set_process(*pid).is_err() {
            return false;
        }
        before.iter().map(Arc::as_ptr).ne(symbolizer.modules().iter().map(Arc::as_ptr))
    }

    /// Prints the answers, and says whether any of them has frames.
    pub(super) fn answer(
        &mut self,
        batch: Batch<'_>,
        printer: &mut Printer,
        out: &mut dyn Write,
    ) -> Outcome<bool> {
        match self {
            Self::Binary { index, load_address } => {
                answer_from_binary(index, *load_address, batch, printer, out)
            }
            Self::SavedProcess { symbolizer } | Self::LiveProcess { symbolizer, .. } => {
                Ok(answer_from_process(symbolizer, batch, printer, out)?)
            }
        }
    }
}

fn answer_from_binary(
    index: &mut LazyIndex,
    load_address: u64,
    Batch { addresses, kind }: Batch<'_>,
    printer: &mut Printer,
    out: &mut dyn Write,
) -> Outcome<bool> {
    let in_binary =
        |address: &Option<u64>| kind.binary_address((*address)?, load_address, index.binary());
    let binary_addresses: Vec<Option<u64>> = addresses.iter().map(in_binary).collect();
    let index = index.index_for(&Vec::from_iter(binary_addresses.iter().flatten().copied()))?;
    printer.speller.follow_index(&index);

    let answer = |position: usize| {
        let frames = match binary_addresses[position] {
            Some(binary_address) => index.lookup(binary_address),
            None => Frames::default(),
        };
        Answer { address: addresses[position], module: None, frames }
    };
    Ok(printer.print(addresses.len(), &answer, out)?)
}

fn answer_from_process(
    symbolizer: &Symbolizer,
    Batch { addresses, kind }: Batch<'_>,
    printer: &mut Printer,
    out: &mut dyn Write,
) -> io::Result<bool> {
    // Modules are opened here, on one thread, so that their warnings come in the addresses' order.
    let mut stacks = Vec::with_capacity(addresses.len());
    for address in addresses {
        stacks.push(address.map(|address| symbolizer.lookup(address, kind)));
    }
    let answer = |position: usize| {
        let Some(stack) = &stacks[position] else { return Answer::default() };
        let module = stack.module().map(|module| module.path().as_os_str().as_encoded_bytes());
        Answer { address: addresses[position], module, frames: stack.frames() }
    };
    printer.print(addresses.len(), &answer, out)
}
