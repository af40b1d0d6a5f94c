//! What the addresses are looked up in: one binary, or a whole process.

use std::io::{self, Write};

use symarc::{AddressKind, Agent, Location, Reason, Resolver, Stack, Symbolizer};

use super::answer::{Answer, Holder};
use super::printer::Printer;
use crate::failure::Outcome;
use crate::terminal;

pub(super) enum Target {
    Binary(Binary),
    Process(Box<Process>),
}

pub(super) struct Binary {
    pub(super) resolver: Resolver,
    /// What has been added to its addresses.
    pub(super) load_address: u64,
    /// Whether its "addresses" are offsets in its file.
    pub(super) is_by_offset: bool,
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
        &self,
        batch: Batch<'_>,
        printer: &mut Printer,
        out: &mut dyn Write,
    ) -> Outcome<bool> {
        let binary = match self {
            Self::Process(process) => return Ok(process.answer(batch, printer, out)?),
            Self::Binary(binary) => binary,
        };
        let own = Vec::from_iter(
            batch.addresses.iter().map(|&address| binary.own_address(address?, batch.kind)),
        );
        let found = binary.resolver.lookup_all(&Vec::from_iter(own.iter().flatten().copied()));
        if let Some(error) = binary.resolver.error() {
            return Err(error.clone().into());
        }
        printer.speller.keep_alive(&found);
        let mut found = found.iter();
        let found = Vec::from_iter(own.iter().map(|address| address.and_then(|_| found.next())));
        let answer = |position: usize| Answer {
            address: batch.addresses[position],
            holder: binary.holder(found[position]),
        };
        Ok(printer.print(batch.addresses.len(), &answer, out)?)
    }

    /// Has [`save`] take each binary that was asked.
    pub(super) fn save(&self) {
        let modules = match self {
            Self::Binary(binary) => return save(&binary.resolver),
            Self::Process(process) => match &**process {
                Process::Saved { symbolizer } => symbolizer.modules(),
                Process::Live { agent, pid } => agent.modules(*pid),
            },
        };
        modules.iter().filter_map(|module| module.resolver()).for_each(save);
    }
}

/// Puts a binary's whole index into the cache, so that the next run reads no DWARF.
pub(super) fn save(resolver: &Resolver) {
    if resolver.error().is_none()
        && let Err(error) = resolver.save()
    {
        terminal::say("warning", format_args!("{error}; it is not cached"));
    }
}

impl Binary {
    /// The binary's own address for a given one.
    pub(super) fn own_address(&self, given: u64, kind: AddressKind) -> Option<u64> {
        let address =
            if self.is_by_offset { self.resolver.address_at_offset(given)? } else { given };
        kind.binary_address(address, self.load_address, self.resolver.binary())
    }

    pub(super) fn holder<'a>(&'a self, found: Option<&'a symarc::Answer>) -> Holder<'a> {
        let Self { resolver, load_address, is_by_offset } = self;
        Holder::Binary { resolver, found, load_address: *load_address, is_by_offset: *is_by_offset }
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
