//! Gives addresses to the sections of a *relocatable* file: a `.o` file, or a kernel module.
//!
//! All its sections start at 0 until a linker or the kernel places them. Here they follow one another as
//! in Linux's `layout_sections`, so that one load address holds for all of a module's lasting code. The
//! code comes first, so an address in `.text` is as a rule the one that objdump shows.

use object::elf;
use symarc_model::AddressRange;
use symarc_model::stream::Segment;

use super::headers::SectionHeader;

/// On some architectures the kernel fills these with stubs, and so changes their sizes.
const MADE_BY_THE_KERNEL: [&[u8]; 3] = [b".plt", b".plt.idx", b".text.ftrace_trampoline"];

/// The groups of sections, in order of address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    LastingCode,
    Stubs,
    /// The kernel loads it elsewhere, and frees it once the module has started.
    InitCode,
    Data,
}

/// Sets the address of each section. Those that are not loaded get 0. `names` is the section of their names.
pub(super) fn place_sections(sections: &mut [SectionHeader], names: &[u8]) {
    let mut order = Vec::from_iter(sections.iter().map(|each| group_of(each, names)).zip(0..));
    order.sort_unstable();
    let mut end = 0_u64;
    for (group, index) in order {
        let section = &mut sections[index];
        let size = section.address.high - section.address.low;
        let aligned = end.checked_next_multiple_of(section.alignment.max(1));
        let low = if group.is_some() { aligned.unwrap_or(u64::MAX) } else { 0 };
        section.address = AddressRange { low, high: low.saturating_add(size) };
        end = if group.is_some() { section.address.high } else { end };
    }
}

/// The code of a kernel module whose distance from the module's start is known, with that for its "file
/// offset". `None` if stubs of unknown size come first.
pub(super) fn segment_of_module(sections: &[SectionHeader], names: &[u8]) -> Option<Segment> {
    let grouped = sections.iter().map(|section| (group_of(section, names), section));
    let before_stubs = grouped.take_while(|(group, _)| *group != Some(Group::Stubs));
    let code = before_stubs.filter(|(group, _)| *group == Some(Group::LastingCode));
    let high = code.map(|(_, section)| section.address.high).max().filter(|&high| high > 0)?;
    Some(Segment::new(AddressRange { low: 0, high }, 0))
}

fn group_of(section: &SectionHeader, names: &[u8]) -> Option<Group> {
    let name = section.name_in(names);
    section.flags.contains(elf::SHF_ALLOC).then(|| {
        if !section.flags.contains(elf::SHF_EXECINSTR) {
            Group::Data
        } else if name.starts_with(b".init") {
            Group::InitCode
        } else if MADE_BY_THE_KERNEL.contains(&name) {
            Group::Stubs
        } else {
            Group::LastingCode
        }
    })
}
