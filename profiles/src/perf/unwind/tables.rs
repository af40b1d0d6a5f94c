//! A binary's call frame information, as section 6.4 of DWARF 5 defines it.

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, DebugFrame, EhFrame, Encoding, EndianSlice, Expression,
    LittleEndian, Register, RegisterRule, UnwindContext, UnwindExpression, UnwindSection, Vendor,
};
use symarc::ModuleFile;

use super::architecture::Architecture;
use super::sections::{self, Section};

pub(super) type Bytes<'a> = EndianSlice<'a, LittleEndian>;

pub(super) struct Tables {
    eh_frame: Table,
    /// Go's linker writes only this one.
    debug_frame: Table,
    load_address: u64,
    vendor: Vendor,
}

#[derive(Default)]
struct Table {
    section: Section,
    /// The first address of each function's entry, and its offset in the section. In order of address.
    entries: Vec<(u64, usize)>,
}

/// Where the caller's registers are, at one instruction.
pub(super) struct Rule {
    /// The *canonical frame address*: the caller's stack pointer, which the others count from.
    pub(super) frame_address: CfaRule<usize>,
    /// A register that is not listed keeps its value.
    pub(super) registers: Vec<(Register, RegisterRule<usize>)>,
    pub(super) return_register: Register,
    /// Whether its "caller" is the code that a signal has interrupted.
    pub(super) is_signal_frame: bool,
    pub(super) encoding: Encoding,
    is_of_debug_frame: bool,
}

impl Rule {
    pub(super) fn of_return_address(&self) -> Option<&RegisterRule<usize>> {
        self.registers
            .iter()
            .find(|(register, _)| *register == self.return_register)
            .map(|(_, rule)| rule)
    }

    /// Whether the return address is still in its register.
    pub(super) fn leaves_return_address(&self) -> bool {
        matches!(self.of_return_address(), None | Some(RegisterRule::SameValue))
    }
}

impl Tables {
    pub(super) fn read(file: ModuleFile, architecture: Architecture) -> Option<Self> {
        let [eh_frame, debug_frame] =
            sections::read(&file)?.map(|section| Table { section, entries: Vec::new() });
        let vendor =
            if architecture == Architecture::AArch64 { Vendor::AArch64 } else { Vendor::Default };
        let mut tables = Self { eh_frame, debug_frame, load_address: file.load_address(), vendor };
        tables.eh_frame.entries = tables.eh_frame.list_entries(&tables.as_eh_frame());
        tables.debug_frame.entries = tables.debug_frame.list_entries(&tables.as_debug_frame());
        Some(tables)
    }

    /// `address` is a process's.
    pub(super) fn rule_at(&self, address: u64) -> Option<Rule> {
        let address = address.wrapping_sub(self.load_address);
        self.eh_frame.rule_at(&self.as_eh_frame(), address).or_else(|| {
            let rule = self.debug_frame.rule_at(&self.as_debug_frame(), address)?;
            Some(Rule { is_of_debug_frame: true, ..rule })
        })
    }

    /// The operations of an expression in one of its rules.
    pub(super) fn operations(
        &self,
        rule: &Rule,
        expression: &UnwindExpression<usize>,
    ) -> Option<Expression<Bytes<'_>>> {
        if rule.is_of_debug_frame {
            expression.get(&self.as_debug_frame()).ok()
        } else {
            expression.get(&self.as_eh_frame()).ok()
        }
    }

    fn as_eh_frame(&self) -> EhFrame<Bytes<'_>> {
        let mut section = EhFrame::new(&self.eh_frame.section.bytes, LittleEndian);
        section.set_address_size(8);
        section.set_vendor(self.vendor);
        section
    }

    fn as_debug_frame(&self) -> DebugFrame<Bytes<'_>> {
        let mut section = DebugFrame::new(&self.debug_frame.section.bytes, LittleEndian);
        section.set_address_size(8);
        section.set_vendor(self.vendor);
        section
    }
}

impl Table {
    fn bases(&self) -> BaseAddresses {
        BaseAddresses::default().set_eh_frame(self.section.address)
    }

    /// Damage ends the list, and the code after it then has no rules.
    fn list_entries<'a, S: UnwindSection<Bytes<'a>>>(&self, section: &S) -> Vec<(u64, usize)> {
        let (bases, mut list) = (self.bases(), Vec::new());
        let mut entries = section.entries(&bases);
        while let Ok(Some(entry)) = entries.next() {
            // A linker leaves the entries of the functions that it has discarded at address 0.
            if let CieOrFde::Fde(partial) = entry
                && let Ok(entry) = partial.parse(S::cie_from_offset)
                && entry.initial_address() != 0
                && entry.len() != 0
            {
                list.push((entry.initial_address(), entry.offset()));
            }
        }
        list.sort_unstable();
        list
    }

    fn rule_at<'a, S: UnwindSection<Bytes<'a>>>(&self, section: &S, address: u64) -> Option<Rule> {
        let before = self.entries.partition_point(|&(start, _)| start <= address).checked_sub(1)?;
        let (bases, mut context) = (self.bases(), UnwindContext::new());
        let offset = self.entries[before].1.into();
        let entry = section.fde_from_offset(&bases, offset, S::cie_from_offset).ok()?;
        let row = entry.unwind_info_for_address(section, &bases, &mut context, address).ok()?;
        Some(Rule {
            frame_address: row.cfa().clone(),
            registers: row.registers().cloned().collect(),
            return_register: entry.cie().return_address_register(),
            is_signal_frame: entry.is_signal_trampoline(),
            encoding: entry.cie().encoding(),
            is_of_debug_frame: false,
        })
    }
}
