//! What the addresses are looked up in: one binary, or a whole process.

use std::io::{self, Write};

use symarc::{AddressKind, Agent, Index, LazyIndex, Location, Reason, Stack, Symbolizer};

use super::answer::{Answer, Holder};
use super::printer::Printer;
use crate::failure::Outcome;

pub(super) enum Target {
    /// One binary, whose addresses have `load_address` added.
    Binary {
        index: BinaryIndex,
        load_address: u64,
    },
    /// One binary, whose "addresses" are offsets in its file.
    BinaryFile {
        index: Box<Index>,
    },
    Process(Box<Process>),
}

pub(super) enum BinaryIndex {
    Lazy(LazyIndex),
    Whole(Box<Index>),
}

pub(super) enum Process {
    Saved {
        symbolizer: Symbolizer,
    },
    /// An agent holds the process's binaries, so that answers go on after it has ended.
    Live {
        agent: Agent,
        pid: u32,
    },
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
    pub(super) fn refresh(&self) {
        if let Self::Process(process) = self
            && let Process::Live { agent, pid } = &**process
        {
            // That fails once the process has ended, and then its last maps are the right ones.
            let _ = agent.set_process(*pid);
        }
    }

    /// Prints the answers, and says whether any of them has frames.
    pub(super) fn answer(
        &mut self,
        batch: Batch<'_>,
        printer: &mut Printer,
        out: &mut dyn Write,
    ) -> Outcome<bool> {
        let (index, binary_addresses) = match self {
            Self::Process(process) => return Ok(process.answer(batch, printer, out)?),
            Self::Binary { index, load_address } => index.prepare(&batch, *load_address)?,
            Self::BinaryFile { index } => {
                let in_binary = |offset| {
                    batch.kind.binary_address(index.address_at_offset(offset)?, 0, index.binary())
                };
                (Index::clone(index), batch.converted(in_binary))
            }
        };
        let load_address = match self {
            Self::Binary { load_address, .. } => *load_address,
            Self::BinaryFile { .. } | Self::Process(_) => 0,
        };
        let is_by_offset = matches!(self, Self::BinaryFile { .. });

        printer.speller.follow_index(&index);
        let answer = |position: usize| {
            let address = binary_addresses[position];
            let holder = Holder::Binary { index: &index, address, load_address, is_by_offset };
            Answer { address: batch.addresses[position], holder }
        };
        Ok(printer.print(batch.addresses.len(), &answer, out)?)
    }
}

impl Batch<'_> {
    fn converted(&self, convert: impl Fn(u64) -> Option<u64>) -> Vec<Option<u64>> {
        self.addresses.iter().map(|address| convert((*address)?)).collect()
    }
}

impl BinaryIndex {
    /// The batch's addresses as the binary's own, and an index that answers at them.
    fn prepare(
        &mut self,
        batch: &Batch<'_>,
        load_address: u64,
    ) -> Outcome<(Index, Vec<Option<u64>>)> {
        let binary = match self {
            Self::Lazy(lazy) => lazy.binary(),
            Self::Whole(index) => index.binary(),
        };
        let addresses =
            batch.converted(|address| batch.kind.binary_address(address, load_address, binary));
        let index = match self {
            Self::Lazy(lazy) => {
                lazy.index_for(&Vec::from_iter(addresses.iter().flatten().copied()))?
            }
            Self::Whole(index) => Index::clone(index),
        };
        Ok((index, addresses))
    }
}

impl Process {
    pub(super) fn locate(&self, address: u64, kind: AddressKind) -> Result<Location, Reason> {
        match self {
            Self::Saved { symbolizer } => symbolizer.locate(address, kind),
            Self::Live { agent, pid } => agent.locate(*pid, address, kind),
        }
    }

    fn answer(
        &self,
        Batch { addresses, kind }: Batch<'_>,
        printer: &mut Printer,
        out: &mut dyn Write,
    ) -> io::Result<bool> {
        // Modules are opened here, on one thread, so that their warnings come in the addresses' order.
        let asked = addresses.iter().flatten().map(|&address| (address, kind));
        let mut found = match self {
            Self::Saved { symbolizer } => symbolizer.lookup_all(asked),
            Self::Live { agent, pid } => agent.lookup_all(*pid, asked),
        }
        .into_iter();
        let stacks: Vec<Option<Stack>> =
            addresses.iter().map(|address| address.and_then(|_| found.next())).collect();

        // The texts of the last batch may have been freed, and others may lie in their places.
        printer.speller.forget_spellings();
        let answer = |position: usize| Answer {
            address: addresses[position],
            holder: stacks[position].as_ref().map_or(Holder::Nothing, Holder::Process),
        };
        printer.print(addresses.len(), &answer, out)
    }
}
