//! `.debug_aranges`, which says where each unit's code lies (DWARF 5, section 6.1.2).

use foldhash::HashMap;

use super::file::Dwarf;
use super::ranges::Piece;

/// The pieces of code of the units that the section lists, by a unit's offset.
#[derive(Default)]
pub(crate) struct Aranges(HashMap<u64, Vec<Piece>>);

impl Aranges {
    /// A damaged section counts as none, since each unit says the same of itself. So does one that clang
    /// may have had a part in: it lists only the code that some entry starts in, and so omits most of
    /// what `-fbasic-block-sections` splits off.
    pub(crate) fn read(dwarf: &Dwarf) -> Self {
        let sections = &dwarf.main.sections;
        if sections.has_clang_code {
            return Self::default();
        }
        let bytes = sections.aranges.whole().unwrap_or_default();
        Self::parse(&gimli::DebugAranges::new(&bytes, sections.endian)).unwrap_or_default()
    }

    fn parse(
        section: &gimli::DebugAranges<impl gimli::Reader<Offset = usize>>,
    ) -> gimli::Result<Self> {
        let (mut units, mut headers) = (Self::default(), section.headers());
        while let Some(header) = headers.next()? {
            let pieces = units.0.entry(header.debug_info_offset().0 as u64).or_default();
            let mut entries = header.entries();
            while let Some(entry) = entries.next_raw()? {
                pieces.push(Piece::new(
                    entry.address(),
                    entry.length(),
                    header.encoding().address_size,
                ));
            }
        }
        Ok(units)
    }

    pub(super) fn of_unit(&self, offset: u64) -> Option<&[Piece]> {
        self.0.get(&offset).map(Vec::as_slice)
    }
}
